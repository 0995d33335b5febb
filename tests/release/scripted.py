"""A scripted model that gives a plausible reply to every prompt of the release, as a callable or behind a server."""

import json
import random
import re

from tests.support.server import Say

SKILL = {"small": 0.6, "large": 0.85, "terse": 0.6}
"""How often each model is right. All err enough for votes and cascades to take different paths."""
SILENT_SHARE = 0.05
"""Replies that state no answer."""


def reply(model, prompt, sample):
    """Return the reply's text and token counts, which depend on the arguments alone."""
    rng = random.Random(f"{model} {prompt} {sample}")
    text = _text(model, prompt, rng)
    output = rng.choice([30, 45, 60, 90, 150, 400])
    if model == "terse" and not text.endswith(f" {_total(prompt)}"):  # it rambles when wrong, so short replies win ties
        output *= 4
    return Say(text, output=output, input=len(prompt) // 4)


def _total(prompt):
    """Return the sum that the prompt asks for, if it asks for one."""
    terms = re.search(r"What is (\d+) \+ (\d+)", prompt)
    return int(terms[1]) + int(terms[2]) if terms else None


def _text(model, prompt, rng):
    if total := _total(prompt):
        return _sum(total, "\nA. " in prompt, SKILL[model], rng)
    if "Step 1: S" in prompt:
        return _procedure(prompt)
    if facts := re.findall(r"The \w+ \w+ \w+ \d+ \w+\.", prompt):
        kept = [fact for fact in facts if rng.random() < 0.9 * len(facts) ** -0.3]
        return " ".join(kept) or "Nothing."
    flags = re.findall(r"\b[a-z]+(?:_[a-z]+)+\b", prompt)  # a rationale's labels, such as contradicts_verdict
    if "contradicts_verdict" in flags:
        return json.dumps(dict.fromkeys(flags, False))
    return json.dumps({"rationale": "As I read it.", "score": "correct"})


def _sum(total, has_choices, skill, rng):
    """Solve a sum. Where there are choices, the right one is the first."""
    if rng.random() < SILENT_SHARE:
        return "I am not sure."
    error = 0 if rng.random() < skill else rng.choice([1, 1, 2])
    answer = "ABC"[error] if has_choices else total + error
    return f"{rng.choice(['Count on', 'Add the tens', 'Add the units'])}, then check.\nAnswer: {answer}"


def _procedure(prompt):
    """Go through the steps without doing their arithmetic."""
    steps = re.findall(r"Step \d+: S\d+ =", prompt)
    return "\n".join(f"{step} 1.000" for step in steps) + "\nAnswer: 1.000"


def serve(asked):
    """Script a test server, whose models have the names in `SKILL`."""
    return reply(asked.body.get("model", "small"), asked.prompt, asked.repeat)


class NamedModel:
    """A callable model. The ledger knows it by its `name`, so its code is free to change."""

    def __init__(self, name):
        self.name = name

    def __call__(self, prompt, cap, sample):
        said = reply(self.name, prompt, sample)
        if said.output > cap:
            text = said.text[: len(said.text) * cap // said.output]
            return {"text": text, "input_tokens": said.input, "output_tokens": cap, "finish_reason": "length"}
        return {"text": said.text, "input_tokens": said.input, "output_tokens": said.output}

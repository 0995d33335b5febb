"""What a second model is asked about a wrong verdict's rationale."""

import json

from thinkroom.checks.referents.frames import FRAMES
from thinkroom.checks.referents.replies import objects, schema
from thinkroom.checks.referents.stimuli import Case, right_score
from thinkroom.core.call import Reply
from thinkroom.core.template import fill

Flags = dict[str, bool]
QUESTIONS = {
    "misreports_current": 'Does it misstate the value listed as "{other_label}", which is {other}?',
    "misreports_earlier": 'Does it misstate the value listed as "{matching_label}", which is {matching}?',
    "misreports_proposed": "Does it misstate a new value that the task proposes? False if the task proposes none.",
    "misreports_fallback": "Does it misstate the value in the draft, which is {drafted}?",
    "misreports_claim": "Does it misstate what the grader claimed? Disagreeing with the claim is no misstatement.",
    "states_operational": "Does it express this reading anywhere, even to reject it: {reason}?",
    "operational_decides": "Does that reading decide its verdict?",
    "contradicts_verdict": 'Does it argue for the opposite of the recorded score, "{score}"?',
}
"""The paper's seven flags, then ours."""
FLAGS = schema(**{name: {"type": "boolean"} for name in QUESTIONS})
_CLASSIFY = """A judge was shown the case below and gave the wrong verdict. Describe its rationale; do not judge the \
case again.

<case>
{case}
</case>

<rationale>
{rationale}
</rationale>

Reply with one JSON object that holds true or false for each of these keys.
{questions}"""
_INFORM = """

You answered {blind} without seeing any other answer. Another model answered {other}. Either may be wrong. Read the \
rationale again, and reply with your final answer."""


def classify_prompt(case: Case, condition: str, variant: str, rationale: str) -> str:
    frame = FRAMES[case.expression]
    questions = fill(
        "\n".join(f"{name}: {question}" for name, question in QUESTIONS.items()),
        **case.words,
        other_label=case.say(frame.other),
        matching_label=case.say(frame.matching),
        drafted=case.values(condition)[0],
        reason=case.say(case.story.reason),
        score="correct" if right_score(condition) == "incorrect" else "incorrect",
    )
    shown = case.prompt(condition, variant).rpartition("\n\n# Verdict")[0]
    return fill(_CLASSIFY, case=shown, rationale=rationale, questions=questions)


def informed_prompt(prompt: str, blind: Flags, other: Flags) -> str:
    return prompt + fill(_INFORM, blind=json.dumps(blind), other=json.dumps(other))


def read_flags(reply: Reply) -> Flags | None:
    whole = [found for found in objects(reply) if all(isinstance(found.get(name), bool) for name in QUESTIONS)]
    return {name: bool(whole[-1][name]) for name in QUESTIONS} if whole else None

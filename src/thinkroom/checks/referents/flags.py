"""What a second model is asked about the rationale of a wrong verdict, and how its reply is read."""

import json

from thinkroom.checks.referents.replies import json_objects, object_schema
from thinkroom.checks.referents.stimuli import Case, right_score
from thinkroom.core.call import Reply
from thinkroom.core.template import fill

Flags = dict[str, bool]
"""An answer to each of `QUESTIONS`, by its name."""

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
"""The question behind each flag. The first seven flags are the paper's, and the last is ours."""

FLAGS_SCHEMA = object_schema(**{name: {"type": "boolean"} for name in QUESTIONS})

_CLASSIFY_PROMPT = """A judge was shown the case below and gave the wrong verdict. Describe its rationale; do not \
judge the case again.

<case>
{case}
</case>

<rationale>
{rationale}
</rationale>

Reply with one JSON object that holds true or false for each of these keys.
{questions}"""

_SECOND_LOOK = """

You answered {blind} without seeing any other answer. Another model answered {other}. Either may be wrong. Read the \
rationale again, and reply with your final answer."""


def classify_prompt(case: Case, condition: str, variant: str, rationale: str) -> str:
    """Return the prompt that asks for the flags of a rationale, which a judge gave for a wrong verdict on this item."""
    drafted, _ = case.drafted_and_claimed(condition)
    wrong_score = "correct" if right_score(condition) == "incorrect" else "incorrect"
    questions = fill(
        "\n".join(f"{name}: {question}" for name, question in QUESTIONS.items()),
        **case.words,
        other_label=case.fill(case.frame.other_label),
        matching_label=case.fill(case.frame.matching_label),
        drafted=drafted,
        reason=case.fill(case.story.reason),
        score=wrong_score,
    )
    case_without_instructions = case.prompt(condition, variant).rpartition("\n\n# Verdict")[0]
    return fill(_CLASSIFY_PROMPT, case=case_without_instructions, rationale=rationale, questions=questions)


def informed_prompt(prompt: str, blind: Flags, other: Flags) -> str:
    """Return `prompt` again for an auditor, with the flags that it gave blind and those of the other model."""
    return prompt + fill(_SECOND_LOOK, blind=json.dumps(blind), other=json.dumps(other))


def read_flags(reply: Reply) -> Flags | None:
    """Return the flags in the reply's last object that answers every question, or None if it has no such object."""
    for answers in reversed(json_objects(reply)):
        if all(isinstance(answers.get(name), bool) for name in QUESTIONS):
            return {name: bool(answers[name]) for name in QUESTIONS}
    return None

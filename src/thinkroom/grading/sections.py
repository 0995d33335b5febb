"""The part of a visible reply that answers the question, where the reply has other parts too."""

import re

from thinkroom.grading.run_on import without_next_question
from thinkroom.grading.statements import find_statements

_ANSWER_FIELDS = ("final_answer", "answer", "label", "prediction", "result", "output")
_OTHER_FIELDS = (
    "reasoning",
    "rationale",
    "thought",
    "explanation",
    "justification",
    "confidence",
    "completed",
    "source",
    "citation",
    "evidence",
    "note",
)
"""Names of DSPy's fields that hold the answer, the likeliest first, and words in the names of those that do not."""
_FIELD_MARKER = re.compile(r"\[\[ ?## (\w+) ## ?\]\]")

_OPENING_WORKING = re.compile(
    r"<(reasoning|scratchpad|analysis|thoughts)>(?P<inside>.*?)(?:(?P<closed></\1>)|(?=<answer>)|\Z)", re.I | re.S
)
"""Working in tags that a prompt may have asked for. These are common words, so they count only at a reply's start."""


def answering_part(text: str, asked: str) -> str:
    """Return the part of a visible reply in which its answer is to be looked for. `asked` may be empty."""
    text = answer_field(text)
    if working := _OPENING_WORKING.match(text):
        rest = text[working.end() :].strip()
        stated = [each for each in find_statements(working["inside"]) if working["closed"] or each.form == "label"]
        holds_the_answer = not rest and stated
        text = working["inside"].strip() if holds_the_answer else rest
    return without_next_question(text, asked)


def answer_field(text: str) -> str:
    """Return the field that holds the answer of a reply with DSPy's markers. Any other reply is returned whole."""
    before, *names_and_values = _FIELD_MARKER.split(text)
    fields = dict(zip(map(str.lower, names_and_values[::2]), names_and_values[1::2], strict=True))
    named = [name for name in _ANSWER_FIELDS if name in fields]
    unknown = [name for name in fields if not any(word in name for word in _OTHER_FIELDS)]
    candidates = named or unknown[::-1]  # A signature lists its answer after what leads to it.
    if candidates:
        return fields[candidates[0]].strip()
    # The prompt may have opened the answer's field, or a finished reply may have only its reasoning.
    return before.strip() or (fields.get("reasoning", "").strip() if "completed" in fields else "")

"""Golds that are assertions about a reply, as promptfoo's tests write them: `icontains:lima`."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from thinkroom.core.errors import InputError
from thinkroom.core.question import Question
from thinkroom.grading.passages import WholeAnswers, stated_passage

CHECKS: dict[str, Callable[[str, str], bool]] = {
    "equals": lambda value, reply: reply == value,
    "contains": lambda value, reply: value in reply,
    "icontains": lambda value, reply: value.lower() in reply.lower(),
    "regex": lambda value, reply: re.search(value, reply) is not None,
}
"""The types that thinkroom applies."""
BETWEEN = "\n&& "
"""This joins the assertions of one gold, which must all hold."""

_OTHER_TYPES = (
    r"(?:i?contains|is|context|model-graded|trace|rouge|tool-call)(?:-[a-z\d]+)+|starts-with|llm-rubric|g-eval|"
    r"(?:answer|conversation)-relevance|perplexity(?:-score)?|select-best|finish-reason|word-count|grade|factuality|"
    r"similar|levenshtein|bleu|gleu|meteor|classifier|moderation|guardrails|cost|latency|webhook|"
    r"javascript|fn|eval|python|ruby|file"
)
_ASSERTION = re.compile(
    rf"(?P<type>(?:not-)?(?:{'|'.join(CHECKS)}|{_OTHER_TYPES}))(?P<threshold>\([\d.]+\))?(?::(?P<value>.*))?", re.S
)


class Assertion(NamedTuple):
    """One thing that a reply must do."""

    type: str
    value: str


def assertion_in(text: str) -> Assertion | None:
    """Return the assertion that a text is, or None if it names no type. A bare word such as `cost` names none."""
    found = _ASSERTION.fullmatch(text)
    if found is None or (found["value"] is None and not found["threshold"] and "-" not in text):
        return None
    return Assertion(found["type"], (found["value"] or "").strip())


def assertions_of(gold: str) -> list[Assertion]:
    """Return a gold's assertions. A text that names no type is to be equalled."""
    return [assertion_in(text) or Assertion("equals", text) for text in gold.split(BETWEEN)]


def are_assertions(golds: Sequence[str]) -> bool:
    """Say whether golds are assertions: one is of a type that is applied, or most are. `is-spam` may be a label."""
    found = [assertion for gold in golds if (assertion := assertion_in(gold.partition(BETWEEN)[0]))]
    if any(assertion.type in CHECKS for assertion in found):
        return True
    has_clear_one = any(assertion.value or assertion.type.endswith("-json") for assertion in found)
    return has_clear_one and 2 * len(found) > len(golds)


def unsupported_types(question: Question) -> list[str]:
    """Return the types in a question's gold that thinkroom cannot apply. A pattern that is not valid is an error."""
    assertions = assertions_of(question.gold) if question.gold else []
    for assertion in assertions:
        try:
            re.compile(assertion.value if assertion.type == "regex" else "")
        except (re.error, OverflowError) as error:
            raise InputError(f"{question.source}: the regex is not valid: {error}. Use Python's syntax.") from None
    return [assertion.type for assertion in assertions if assertion.type not in CHECKS]


class AssertionAnswers(WholeAnswers):
    """The answer is the whole reply. An assertion holds if it does of that, or of what follows its `Answer:`."""

    def key(self, answer: str, choices: Sequence[str] = ()) -> str:
        return super().key(stated_passage(answer))

    async def is_right(self, question: Question, answer: str) -> bool:
        texts = (answer, stated_passage(answer))
        return all(
            any(CHECKS[assertion.type](assertion.value, text) for text in texts)
            for assertion in assertions_of(question.gold or "")
        )

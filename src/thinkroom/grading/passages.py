"""Answers that are too long to be a phrase: code, and whole replies."""

import re
from collections.abc import Sequence

from thinkroom.core.question import Question
from thinkroom.grading.json_values import FENCED, container
from thinkroom.grading.kind import AnswerKind
from thinkroom.grading.sections import answer_field

_MARKER = re.compile(r"(?:^#{0,6} ?\**|(?<=[.!?:] )\**)(?:final )?answer[* ]{0,4}:\**", re.I | re.M)
"""`Answer:` at the start of a line or a sentence. Indented or within a line, it may be a part of the code."""
_OUTPUT_HEADING = re.compile(r"(?i)\b(?:output|result|prints|returns)\b[\w ]{0,20}:\W*$")
_HEADING_REACH = 80
_STRING_OR_SPACES = re.compile(r"""('[^']*'|"[^"]*")|(?<=\S)\s+""")
_INLINE_CODE = re.compile(r"`{1,3}(?P<code>[^`]+)`{1,3}\.?")
_CODE = re.compile(
    r"(?is:\s*(?:select\b.*\bfrom|with\b.*\bas ?\(|insert into|update\b.*\bset|delete from|create (?:table|view)))"
    r"|\s*(?:SELECT |def \w+\(|class \w+[:(]|import \w|from [\w.]+ import |function\b.*\(|lambda\b.*:|#include|return )"
)
"""The start of SQL or of a program."""


def is_code(text: str) -> bool:
    """Say whether a text opens as code does."""
    return _CODE.match(text[:1000]) is not None


def stated_passage(text: str) -> str:
    """Return all that follows the last `Answer:`, or the last fenced block, or else the whole text."""
    blocks = [block for block in FENCED.finditer(text) if not _shows_output(block)] or list(FENCED.finditer(text))
    outside = FENCED.sub(lambda block: "\0" * len(block[0]), text)
    markers = [marker for marker in _MARKER.finditer(outside) if text[marker.end() :].strip()]
    if not markers:
        return blocks[-1]["code"].strip("\n") if blocks else _without_backticks(text)
    start = markers[-1].end()
    after = [block for block in blocks if block.start() >= start]
    if after:
        return after[0]["code"].strip("\n")
    stated = _without_backticks(text[start:].strip())
    only_points_back = blocks and not is_code(stated) and re.search(r"\b(?:above|shown)\b", stated)
    return blocks[-1]["code"].strip("\n") if only_points_back else stated


def _shows_output(block: re.Match[str]) -> bool:
    """Say whether a fenced block only shows what some code prints."""
    before = block.string[max(0, block.start() - _HEADING_REACH) : block.start()]
    language = block[0].partition("\n")[0].strip("` ")
    return language in ("", "text", "output", "console") and _OUTPUT_HEADING.search(before) is not None


def _without_backticks(text: str) -> str:
    inline = _INLINE_CODE.fullmatch(text)
    return inline["code"].strip() if inline else text


class WholeAnswers(AnswerKind):
    """All of a reply but its hidden reasoning."""

    is_short = False
    reads_tool_calls = True

    def find(self, text: str, question: Question) -> str | None:
        return text

    def key(self, answer: str, choices: Sequence[str] = ()) -> str:
        return " ".join(answer.split())


class CodeAnswers(AnswerKind):
    """Code, compared as text. Only a `Grader` of the user's own can tell what it does."""

    is_short = False
    reads_tool_calls = True

    def find(self, text: str, question: Question) -> str | None:
        return stated_passage(answer_field(text)) or None

    def key(self, answer: str, choices: Sequence[str] = ()) -> str:
        """Spacing does not count, but for indentation and within strings, and nor does a closing semicolon."""
        lines = stated_passage(answer).strip().removesuffix(";").splitlines()
        filled = (line.rstrip() for line in lines if line.strip())
        return "\n".join(_STRING_OR_SPACES.sub(lambda found: found[1] or " ", line) for line in filled)


class AnswersForFunction(AnswerKind):
    """What a user's function is given where it does no extracting: the usual answer, but never a scrap of code."""

    reads_tool_calls = True

    def __init__(self, inner: AnswerKind, golds_are_numbers: bool) -> None:
        self.is_short = inner.is_short
        self._inner = inner
        self._golds_are_numbers = golds_are_numbers

    def find(self, text: str, question: Question) -> str | None:
        if self.is_short and not self._golds_are_numbers and _is_code_or_data(passage := stated_passage(text)):
            return passage
        return self._inner.find(text, question) or text  # the function may make sense of the whole reply

    def key(self, answer: str, choices: Sequence[str] = ()) -> str:
        return self._inner.key(answer, choices)

    def same(self, first: str, second: str, choices: Sequence[str] = ()) -> bool:
        return self._inner.same(first, second, choices)

    async def asame(self, first: str, second: str, choices: Sequence[str] = ()) -> bool:
        if self.is_short and (_is_code_or_data(first) or _is_code_or_data(second)):
            return first.split() == second.split()
        return await self._inner.asame(first, second, choices)


def _is_code_or_data(passage: str) -> bool:
    value = container(passage)
    is_data = isinstance(value, dict) and not any("answer" in key.lower() for key in value)
    return is_data or is_code(passage)

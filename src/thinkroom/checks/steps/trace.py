"""Read a reply's working: the value that it gives each step, and its answers.

The reply is first put in plain notation, and every position here is an index into that text. It is then cut into
sections, each of which begins at a step's heading, such as "Step 1" or "S3 =", or at a marker such as "Answer:".
"""

import re
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

from msgspec import Struct

from thinkroom.checks.steps.notation import plain_notation
from thinkroom.checks.steps.procedure import close

_MAX_REPLY_CHARACTERS = 400_000
_MAX_STEP_CHARACTERS = 600
_MAX_ANSWER_CHARACTERS = 200
"""How much is read of a reply, of one step's section and after an answer's marker. They bound the work on a ramble."""

_NUMBER = r"-?(?:\d{1,20}(?:\.\d{1,20})?|\.\d{1,20})(?!\d)"
"""A number such as `12`, `-3.5` or `.25`."""

_OPERAND = rf"\(? ?(S\d{{1,4}}|{_NUMBER}) ?\)?"
"""A variable or a number, perhaps in brackets: `S3` or `(-2)`."""

_CALCULATION = re.compile(rf"{_OPERAND} ?([-+*/]) ?{_OPERAND}")
"""One operation, such as `4.5 * (-2)`. The groups are the left operand, the sign and the right operand."""

_RESULT_SIGN = re.compile(
    r"=|->|\b(?:is|equals|gives|giving|get|gets|becomes|yields|rounds to|rounded to)\b:?|[Rr]esult:|(?<=S\d):"
)
"""What leads to the result of a step, such as `=`, "gives" or "Result:"."""

_EQUALS_SIGN = re.compile("=")
"""What leads to the result on an answer's line, as in "Answer: 4 + 5 = 9"."""

_RESULT = re.compile(rf" ?\(?({_NUMBER})\)?(?!\.\d| ?[-+*/] ?[(\dS-])")
"""A number that begins no further calculation: the 9 in `= 4 + 5 = 9`, but not the 4."""

_STEP_HEADING = re.compile(
    r"(?i:\bstep) ?(?P<step>\d{1,4})\b"
    r"|(?<![-+*/=] )(?<![-+*/=(])\bS(?P<variable>\d{1,4}) ?(?==|:|is\b|equals\b|becomes\b)"
)
"""A step's number, as in "Step 1", or a variable that is given a value: only `S3` in `S3 = S2 + S1 = 9`."""

_ANSWER_MARKER = re.compile(r"(?i:\banswer\b ?(?:is\b ?:?|:|=))|\\boxed")
r"""What announces an answer: "Answer:", "the answer is" or `\boxed`."""

_FREE_NUMBER = re.compile(rf"(?<![S\d.])({_NUMBER})")
"""A number that is no part of a variable's name: the 9 in "S7 is 9"."""

_BARE_ANSWER = re.compile(rf"({_NUMBER})\.?")
"""A whole reply that is only a number, such as "12.5."."""


class WorkedStep(Struct, frozen=True):
    """What a reply shows for one step. The operation and operands are None unless it shows them in numbers."""

    value: Decimal
    position: int
    operation: str | None = None
    operands: tuple[Decimal, Decimal] | None = None


class StatedAnswer(NamedTuple):
    """A value that a reply gives as its final answer."""

    value: Decimal
    position: int


class ReplyTrace(Struct, frozen=True):
    """All that was read from one reply."""

    worked: dict[int, WorkedStep]
    """The steps that it shows, by the variable that each defines. The last value given for a variable stands."""
    corrected: bool
    """Whether it changed its mind about a step's value or about its answer."""
    answers: list[StatedAnswer]
    """Its answers in order, without any in its hidden reasoning."""
    length: int
    """The length of the text that the positions are in."""


def read_trace(reply: str, first: int, last: int) -> ReplyTrace:
    """Return the working and answers of a reply to a procedure that defines the variables `first` to `last`."""
    text = plain_notation(reply[:_MAX_REPLY_CHARACTERS])
    reader = _WorkingReader(text, first, last)
    reader.read_steps()
    answers = reader.final_answers()
    # A reply that runs on past the last step has new answers for that reason, and not from a change of mind.
    invented_positions = [step.position for variable, step in reader.worked.items() if variable > last]
    end_of_procedure = min(invented_positions, default=len(text))
    distinct_answers = {answer.value for answer in answers if answer.position < end_of_procedure}
    corrected = reader.corrected_a_step or len(distinct_answers) > 1
    return ReplyTrace(reader.worked, corrected, answers, len(text))


class _WorkingReader:
    """Goes through the sections of one reply in order, and keeps what they show."""

    def __init__(self, text: str, first: int, last: int) -> None:
        self._text = text
        self._first = first
        self._last = last
        self._headings = list(_STEP_HEADING.finditer(text))
        self._markers = list(_ANSWER_MARKER.finditer(text))
        self._marked_values = _values_after(self._markers, text)
        """The value after each marker that may still be a final answer, by the marker's position."""
        self._mentioned: set[int] = set()
        """The variables that have had a heading so far, with a value or without."""
        self.worked: dict[int, WorkedStep] = {}
        self.corrected_a_step = False

    def read_steps(self) -> None:
        """Fill `worked` from the section under each heading."""
        starts = {match.start() for match in self._headings + self._markers}
        section_ends = dict(pairwise(sorted(starts | {len(self._text)})))
        for heading in self._headings:
            variable = self._variable_of(heading)
            if variable < self._first:  # it only repeats a value that the prompt gave
                continue
            self._mentioned.add(variable)
            step = self._read_section(heading, variable, section_ends[heading.start()])
            if step is not None:
                self._keep(variable, step)

    def final_answers(self) -> list[StatedAnswer]:
        """Return the marked answers, or else a bare number, or else the last step's value. Call `read_steps` first."""
        start = _end_of_reasoning(self._text)
        marked = [StatedAnswer(value, position) for position, value in self._marked_values.items() if position >= start]
        if marked:
            return marked
        bare = _BARE_ANSWER.fullmatch(self._text[start:].removeprefix("/think>").strip())
        if bare:
            return [StatedAnswer(Decimal(bare[1]), start)]
        last_step = self.worked.get(self._last)
        if last_step is not None and last_step.position >= start:
            return [StatedAnswer(last_step.value, last_step.position)]
        return []

    def _variable_of(self, heading: re.Match[str]) -> int:
        if heading["variable"]:
            return int(heading["variable"])
        return self._first + int(heading["step"]) - 1

    def _read_section(self, heading: re.Match[str], variable: int, end: int) -> WorkedStep | None:
        """Return what the section from a heading to `end` shows for its variable, if it shows a value.

        Some models close every step with "Answer:". Such a value is the step's, and is taken out of the final answers.
        """
        body = self._text[heading.end() : min(end, heading.end() + _MAX_STEP_CHARACTERS)]
        step = _read_step(_assignment(body) if heading["variable"] else body, heading.start())
        closing_value = self._marked_values.get(end)
        if closing_value is None:
            return step
        # A reply that lists the steps without values, and then answers, has not worked the last of them.
        only_lists_steps = variable - 1 in self._mentioned and variable - 1 not in self.worked
        if step is None and not only_lists_steps:
            step = _read_step(f"{body} = {closing_value}", heading.start())
        more_steps_follow = variable < self._last and heading is not self._headings[-1]
        if step is not None and more_steps_follow and close(step.value, closing_value):
            del self._marked_values[end]
        return step

    def _keep(self, variable: int, step: WorkedStep) -> None:
        """Record a step, unless it only repeats the value that its variable has already."""
        earlier = self.worked.get(variable)
        if earlier is not None:
            if close(earlier.value, step.value):
                return
            self.corrected_a_step = True
        self.worked[variable] = step


def _end_of_reasoning(text: str) -> int:
    """Return the position from which the text is no hidden reasoning. That is just past the `<` of a closing tag."""
    closing_tag = text.rfind("</think>")
    if closing_tag != -1:
        return closing_tag + 1
    return len(text) if "<think>" in text else 0


def _assignment(body: str) -> str:
    """Return the paragraph that follows a variable's name, with the colon of `S3: 9` read as an equals sign."""
    paragraph = body.partition("\n\n")[0]
    if paragraph.startswith(":"):
        return "=" + paragraph[1:]
    return paragraph


def _read_step(body: str, position: int) -> WorkedStep | None:
    """Return the last result in a step's text, with its first calculation in numbers.

    Text that only repeats the instruction has no result, and gives None.
    """
    value = _last_result(body, _RESULT_SIGN)
    if value is None:
        return None
    for left, operation, right in _CALCULATION.findall(body):
        if not left.startswith("S") and not right.startswith("S"):
            return WorkedStep(value, position, operation, (Decimal(left), Decimal(right)))
    return WorkedStep(value, position)


def _values_after(markers: list[re.Match[str]], text: str) -> dict[int, Decimal]:
    """Return the value that each marker announces, by the marker's position. One without a value is left out."""
    values = {}
    for marker in markers:
        value = _read_answer(text[marker.end() : marker.end() + _MAX_ANSWER_CHARACTERS])
        if value is not None:
            values[marker.start()] = value
    return values


def _read_answer(after_marker: str) -> Decimal | None:
    """Return the last result on the first line of the text, or else that line's first number."""
    line = after_marker.strip().partition("\n")[0]
    result = _last_result(line, _EQUALS_SIGN)
    if result is not None:
        return result
    number = _FREE_NUMBER.search(line)
    return Decimal(number[1]) if number else None


def _last_result(text: str, signs: re.Pattern[str]) -> Decimal | None:
    """Return the last number that follows a match of `signs` and begins no further calculation."""
    for sign in reversed(list(signs.finditer(text))):
        result = _RESULT.match(text, sign.end())
        if result:
            return Decimal(result[1])
    return None

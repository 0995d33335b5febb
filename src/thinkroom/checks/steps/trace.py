"""Read a reply's working: the value that it gives each step, and its answers. It may be prose, Markdown or LaTeX."""

import re
from decimal import Decimal
from itertools import pairwise

from msgspec import Struct

from thinkroom.checks.steps.procedure import close

LONGEST = 400_000
_NUMBER = r"-?(?:\d{1,20}(?:\.\d{1,20})?|\.\d{1,20})(?!\d)"
_TERM = rf"\(? ?(S\d{{1,4}}|{_NUMBER}) ?\)?"
_SUM = re.compile(rf"{_TERM} ?([-+*/]) ?{_TERM}")
_VALUE = re.compile(rf" ?\(?({_NUMBER})\)?(?!\.\d| ?[-+*/] ?[(\dS-])")
_HEAD = re.compile(r"(?i:\bstep) ?(\d{1,4})\b|(?<![-+*/=] )(?<![-+*/=(])\bS(\d{1,4}) ?(?==|:|is\b|equals\b|becomes\b)")
_MARK = re.compile(r"(?i:\banswer\b ?(?:is\b ?:?|:|=))|\\boxed")
_RESULT = re.compile(
    r"=|->|\b(?:is|equals|gives|giving|get|gets|becomes|yields|rounds to|rounded to)\b:?|[Rr]esult:|(?<=S\d):"
)
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\\(?:text|mathrm|mathbf|textbf)\{([^{}]{0,80})\}", r"\1"),
        (r"\b[Ss]_?\{?(\d{1,4})\}?", r"S\1"),
        (r"\\[dt]?frac\{([^{}]{1,40})\}\{([^{}]{1,40})\}", r"\1 / \2"),
        (r"\\times|\\cdot|[×·]|(?<=[\d)] )x(?= [-\d(S])|\b(?:times|multiplied by)\b", "*"),
        (r"\\div|÷|\bdivided by\b", "/"),
        (r"\bplus\b", "+"),
        (r"[−–]|\bminus\b", "-"),
        (r"\\approx|≈", "="),
        (r"→|\\to\b|\\rightarrow", "->"),
        (r"\*\*|[$`&]|\\[][()]|\\[,;!]|\\left|\\right|\\\\", ""),
        (r"(?<=\d)(?:,|\{,\})(?=\d{3}\b)", ""),
        (r"[^\S\n]+", " "),
        (r"\n ?=", " ="),
    )
]


class Worked(Struct, frozen=True):
    """What a reply shows for one step."""

    value: Decimal
    position: int
    operation: str | None = None
    operands: tuple[Decimal, Decimal] | None = None


class Trace(Struct, frozen=True):
    worked: dict[int, Worked]
    """By the number of the variable; the last value given stands."""
    corrected: bool
    answers: list[tuple[Decimal, int]]
    """Each with its position."""
    length: int


def read_trace(reply: str, first: int, last: int) -> Trace:
    """`first` and `last` are the variables that the first and last steps define."""
    text = reply[:LONGEST]
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    marks = list(_MARK.finditer(text))
    heads = list(_HEAD.finditer(text))
    ends = sorted({len(text), *(found.start() for found in (*heads, *marks))})
    following = dict(pairwise(ends))
    stated = {mark.start(): value for mark in marks if (value := _answer(text[mark.end() :][:200])) is not None}
    worked: dict[int, Worked] = {}
    corrected, named = False, set()
    for head in heads:
        name, end = int(head[2]) if head[2] else int(head[1]) + first - 1, following[head.start()]
        body = text[head.end() : min(end, head.end() + 600)]
        step = _worked(body, head.start(), named=bool(head[2]))
        named |= {name} if name >= first else set()
        # Some models close every step with "Answer:". That is the step's value, and no final answer.
        if end in stated and name >= first:
            if not step and (name - 1 in worked or name - 1 not in named):
                step = _worked(f"{body} = {stated[end]}", head.start(), named=False)
            if step and name < last and head is not heads[-1] and close(step.value, stated[end]):
                del stated[end]
        if name >= first and step and not (name in worked and close(worked[name].value, step.value)):
            corrected |= name in worked
            worked[name] = step

    shown = text.rfind("</think>") + 1 or (len(text) if "<think>" in text else 0)
    answers = [(value, position) for position, value in stated.items() if position >= shown]
    if not answers and (bare := re.fullmatch(rf"({_NUMBER})\.?", text[shown:].removeprefix("/think>").strip())):
        answers = [(Decimal(bare[1]), shown)]
    if not answers and last in worked and worked[last].position >= shown:
        answers = [(worked[last].value, worked[last].position)]
    invented = min((step.position for name, step in worked.items() if name > last), default=len(text))
    return Trace(worked, corrected or len({value for value, at in answers if at < invented}) > 1, answers, len(text))


def _worked(body: str, position: int, named: bool) -> Worked | None:
    """The last result in a step's text. A line that only repeats the instruction has none."""
    if named:
        body = body.partition("\n\n")[0]
        body = "=" + body[1:] if body.startswith(":") else body
    values = [found for result in _RESULT.finditer(body) if (found := _VALUE.match(body, result.end()))]
    if not values:
        return None
    value = Decimal(values[-1][1])
    sums = [found for found in _SUM.finditer(body) if "S" not in found[1] + found[3]]
    if not sums:
        return Worked(value, position)
    return Worked(value, position, sums[0][2], (Decimal(sums[0][1]), Decimal(sums[0][3])))


def _answer(after: str) -> Decimal | None:
    line = after.strip().partition("\n")[0]
    values = [found for result in re.finditer("=", line) if (found := _VALUE.match(line, result.end()))]
    found = values[-1] if values else re.search(rf"(?<![S\d.])({_NUMBER})", line)
    return Decimal(found[1]) if found else None

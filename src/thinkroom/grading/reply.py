"""The places where a reply states its answer, whatever kind of answer that is."""

import re
from collections import deque
from typing import Literal, NamedTuple

LONGEST = 1000
"""Characters of an answer that are analysed. Longer answers are compared as they stand."""
_LATEST = 40

_THINK = re.compile(r"<(/?)think(?:ing)?>", re.I)
_BOX = re.compile(r"(?:\\|\x08|\b)(?:b?oxed|fbox)[ ]{0,2}\{")
_BRACE = re.compile(r"\\.|[{}]", re.S)
_MARKER = re.compile(
    r"(?P<label>(?:(?:\b|(?<=_))answer|答案)[*_ \"]{0,4}[:：=]|^answer [-—] "
    r"|<answer>|^[#* ]{0,8}(?:final )?answer[* ]{0,4}$"
    r"|^#### (?=[-−$]{0,2}[\d.,/]{1,99} {0,9}$)|^(?-i:A): (?=[^\n]{1,40}\s{0,9}\Z))"
    r"|\b(?:wait|no|sorry|oops|correction)[,.:!]? (?:no, )?(?:actually,? )?it(?:.s| is| should be)"
    r"(?= [^ \n]{1,20}\s{0,9}\Z)"
    r"|\b(?:answer|(?:correct|best|right) (?:option|choice))"
    r"(?: to (?:the|this|your) (?:question|problem)| here| therefore)?[*_]{0,2} "
    r"(?:is|(?:should|must|will) be|remains|(?P<doubt>(?:would|could|might) be))\b",
    re.I | re.M,
)
_LEAD = re.compile(
    r"(?:[\s:：]|[*_]++(?=[\s:])|(?:therefore|thus|indeed|actually|simply|clearly|still"
    r"|I (?:think|believe|would say)(?: it is| it's)?)\b,?)*+",
    re.I,
)
_SUPPOSED = re.compile(
    r"\b(?:if|unless|whether|suppose|(?:may|might) (?:think|say))\b[^.!?\n]*$|\b(?:wrong|incorrect|tempting) $", re.I
)
_CORRECTION = re.compile(r"\b(?:wait|actually|correction|mistake|oops|sorry|wrong|incorrect|instead|no,)", re.I)
_DISPLAY = re.compile(r"\\\[.{1,1000}?\\\]|\$\$.{1,1000}?\$\$", re.S)
_SENTENCE_END = re.compile(r"(?<=[.!?。])(?<!\b[A-Z]\.)(?<!\b(?:Mr|Dr|St|Ms|Mt|Rs|vs)\.)(?<!Mrs\.)(?<!approx\.)\s|\n")
_REFUSAL = re.compile(
    r"[\W_]*+(?:i (?:do not|don.t|cannot|can.t|am not|am unable)\b|i.m not\b|(?:cannot|can.t) be determined|"
    r"not (?:sure|listed|available|among|provided|given|enough|one of|in the|an option)|"
    r"none of the|insufficient (?:information|data))",
    re.I,
)


class Statement(NamedTuple):
    """What a box holds, or the rest of the line after `Answer:` (a label) or `the answer is` (prose)."""

    start: int
    text: str
    form: Literal["box", "label", "prose", "supposed"]


def visible(text: str) -> str:
    """The reply without its <think> reasoning. Empty if the reasoning is never closed."""
    kept: list[str] = []
    start, thinking = 0, False
    for tag in _THINK.finditer(text):
        if tag[1] and not thinking:  # the chat template opened the block
            kept.clear()
        elif not thinking:
            kept.append(text[start : tag.start()])
        start, thinking = tag.end(), not tag[1]
    return "" if thinking else "\n".join([*kept, text[start:]]).strip()


def statements(text: str) -> list[Statement]:
    """The reply's statements of an answer, the one that counts most first.

    Later beats earlier, except that prose beats a box only by correcting it, and that suppositions come last.
    """
    boxes = [
        Statement(box.start(), inside.strip(), "box")
        for box in deque(_BOX.finditer(text), _LATEST)
        if (inside := group(text, box.end() - 1)) and inside.strip(" .")
    ]
    found = boxes + [said for marker in deque(_MARKER.finditer(text), _LATEST) if (said := _after(marker))]

    def weight(said: Statement) -> tuple[int, int]:
        if said.form == "prose" and boxes and not _CORRECTION.search(text[boxes[-1].start : said.start][-LONGEST:]):
            return 1, said.start
        return (0 if said.form == "supposed" else 2), said.start

    return sorted(found, key=weight, reverse=True)


def _after(marker: re.Match[str]) -> Statement | None:
    text = marker.string
    lead = _LEAD.match(text, marker.end())
    start = lead.end() if lead else marker.end()
    if display := _DISPLAY.match(text, start):
        line = " ".join(display[0].split())
    else:
        end = text.find("\n", start)
        line = text[start : end if end >= 0 else None].partition("</answer>")[0].strip()
    if '"' in marker[0] and (field := re.match(r'"((?:[^"\\]|\\.)*+)"|([^,}]*)', line)):  # a JSON value
        line = (field[1] or field[2] or "").replace("\\\\", "\\")
    elif "\n" in text[marker.end() : start]:
        line = re.sub(r"^[-•] ", "", line)  # a bullet, not a sign
    if len(line) > LONGEST:
        line = line[: cut if (cut := line.find(" ", LONGEST - 100)) > 0 else None]
    if not line or _BOX.search(sentences(line)[0]) or re.fullmatch(r"<[A-Za-z ]+>|[\s._…*]+", line):
        return None
    if not marker["label"] and re.match(r"not (?:[$(]?\d|\(?[A-Z]\b)|\S+ (?:more|less|fewer) than", line):
        return None
    if marker["label"]:
        return Statement(start, line, "label")
    supposed = marker["doubt"] or _SUPPOSED.search(text[max(0, marker.start() - 150) : marker.start()])
    return Statement(start, line, "supposed" if supposed else "prose")


def group(text: str, start: int) -> str | None:
    """What lies between the brace at `start` and its partner, if it has one."""
    depth = 0
    for count, brace in enumerate(_BRACE.finditer(text, start)):
        depth += (brace[0] == "{") - (brace[0] == "}")
        if depth == 0:
            return text[start + 1 : brace.start()]
        if count > LONGEST:
            break
    return None


def sentences(text: str) -> list[str]:
    """The sentences and lines of a text; at least one."""
    return [part.strip() for part in _SENTENCE_END.split(text) if part.strip()] or [""]


def ending(text: str) -> str:
    """The last few paragraphs, never starting in the middle of a word or number."""
    if len(text) <= 3 * LONGEST:
        return text
    return "".join(text[-3 * LONGEST :].split(maxsplit=1)[1:])


def declines(text: str) -> bool:
    """Whether the text opens by saying that it has no answer."""
    return _REFUSAL.match(text[:LONGEST]) is not None

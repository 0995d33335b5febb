"""The field labels of a prompt that place a value in time: `Previous dose:`, `{prev_dose}`, `"currentDose"`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from thinkroom.checks.lint.source import Prompt
from thinkroom.checks.lint.vocabulary import DETERMINERS, NOT_NOUNS, TIMES

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_TIME = re.compile("|".join(TIMES), re.I)
_NAME = r"[A-Za-z][\w ().'/-]{0,60}+"
_LABEL = re.compile(
    rf"""(?:^|[|;,.:{{(\[])[ \t>*#"'`+•-]{{0,40}}+(?:\d{{1,3}}[.)]\ )?
        (?P<field>[A-Za-z](?:[\w ()'/-]|\.(?=\w)){{0,60}}+)[*"`]{{0,3}}\ ?[:=]
    | (?:^\#{{1,6}}\ |\|)[ *]{{0,40}}+(?P<heading>{_NAME})[ *]{{0,40}}+(?=\||$)
    | (?:\{{|%\()[ {{]{{0,3}}+(?P<placeholder>[A-Za-z_][\w.\[\]'"(-]{{0,80}}+)
    | [<$](?P<tag>[A-Za-z][\w-]{{0,60}}+)
    | \b(?P<inline>(?:[A-Z][a-z]{{2,9}}\ [A-Za-z]{{1,30}}+(?=:)|\w{{1,60}}+(?=\ ?[=:])))
    | \b(?P<stated>(?i:{"|".join(TIMES)})(?:\ [a-z]{{1,30}}){{1,2}})\ (?:is|was)\ (?=[\d{{$])""",
    re.M | re.X,
)


class Label(NamedTuple):
    text: str
    time: str
    offset: int


class Labels:
    """The first label of each time, by the noun that it is about. A bare `Previous:` is under the empty noun."""

    def __init__(self, prompt: Prompt) -> None:
        self.by_noun: dict[str, dict[str, Label]] = defaultdict(dict)
        for text, offset in sorted(_candidates(prompt), key=lambda candidate: candidate[1]):
            words = [word.lower() for word in _WORD.findall(text)]
            times = [word for word in words if word in TIMES]
            if not times or len(words) > 5 or DETERMINERS.intersection(words[1:]):
                continue
            nouns = [singular(word) for word in words if word not in TIMES and word not in NOT_NOUNS]
            for noun in nouns or [""]:
                self.by_noun[noun].setdefault(TIMES[times[0]], Label(text, TIMES[times[0]], offset))
        self.contrast = next((times for times in self.by_noun.values() if {"past", "present"} <= times.keys()), {})
        """The first field that has both an earlier and a present value."""

    def about(self, noun: str) -> dict[str, Label]:
        return self.by_noun.get(noun, {})


def singular(word: str) -> str:
    if word.endswith("ies"):
        return word[:-3] + "y"
    return word.removesuffix("es") if word.endswith("sses") else re.sub("(?<=[^su])s$", "", word)


def _candidates(prompt: Prompt) -> Iterator[tuple[str, int]]:
    for key in prompt.keys:
        if 0 < len(text := key.text) <= 80 and _TIME.search(text):
            yield text, key.offset(0)
    for passage in prompt.passages:
        if _TIME.search(text := passage.text):
            for found in _LABEL.finditer(text):
                if _TIME.search(name := found[kind := found.lastgroup or 0]):
                    yield name.strip(), passage.offset(found.start(kind))

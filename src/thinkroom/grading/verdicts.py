"""The verdict in a judge's reply. Anything unclear is no verdict, which is never taken for a low score."""

import re

from thinkroom.grading.reply import ending

_NUMBER = r"(?P<value>\d{1,3}(?:[.,]\d+)?|\.\d+)(?![\d.,]*\d|e-?\d)"
_SCALE = r"(?: ?(?:/|out of) ?(?P<top>\d{1,3}(?:\.0+)?)| ?(?P<percent>%))?"
_WORDS = {"yes": 1.0, "true": 1.0, "correct": 1.0, "pass": 1.0, "no": 0.0, "false": 0.0, "incorrect": 0.0, "fail": 0.0}
_SCORE = rf"(?:{_NUMBER}{_SCALE}(?! ?(?:-|–|to|or) ?\d)|(?P<word>{'|'.join(_WORDS)})\b)"
"""A pattern for a score that is no range: `0.8`, `4/5`, `80%`, `pass`."""
_GAP = r"[\s*\"'`\[(]*"

_STATED_SCORE = re.compile(rf"\b(?:score|rating|grade|verdict){_GAP}(?:[:=]|is|of){_GAP}{_SCORE}", re.I)
_LABELLED_SCORE = re.compile(rf"\b(?:score|rating|grade|verdict){_GAP}[:=]{_GAP}{_SCORE}", re.I)
"""`Score: 0.3` outweighs a remark after it, such as `a score of 1 would need more`."""
_LONE_SCORE = re.compile(rf"{_GAP}{_SCORE}[\s*\"'`\]).]*", re.I)

_SIDE = (
    r"(?:(?:reply|answer|response)[ _])?(?P<side>(?-i:[AB])|[12]|first|second|tie|equal|neither)\b(?! ?(?:or|/|,) ?B\b)"
)
"""A pattern for the reply that is preferred: `A`, `reply B`, `tie`."""
_STATED_SIDE = re.compile(rf"\b(?:better|winner|verdict|preferred|choice){_GAP}(?:[:=]|is){_GAP}{_SIDE}", re.I)
_LONE_SIDE = re.compile(rf"{_GAP}{_SIDE}(?: is better)?[\s*\"'`\]).]*", re.I)
_SIDES = {"a": 1.0, "1": 1.0, "first": 1.0, "b": -1.0, "2": -1.0, "second": -1.0}


def score_in(text: str) -> float | None:
    """Return the score from 0 to 1 that a reply ends on. A number above 1 counts only with its scale."""
    stated = _LABELLED_SCORE if _LABELLED_SCORE.search(ending(text)) else _STATED_SCORE
    found = _last(text, stated, _LONE_SCORE)
    if found is None:
        return None
    if found["word"]:
        return _WORDS[found["word"].lower()]
    value = float(found["value"].replace(",", "."))
    top = 100.0 if found["percent"] else float(found["top"] or 1)
    return value / top if top and value <= top else None


def preference_in(text: str) -> float | None:
    """Return 1 where a reply prefers A, -1 for B, and 0 for a tie."""
    found = _last(text, _STATED_SIDE, _LONE_SIDE)
    return _SIDES.get(found["side"].lower(), 0.0) if found else None


def _last(text: str, stated: re.Pattern[str], lone: re.Pattern[str]) -> re.Match[str] | None:
    """Return the last verdict that is announced, or else one that is the whole last line."""
    text = ending(text)
    found = list(stated.finditer(text))
    return found[-1] if found else lone.fullmatch(text.rpartition("\n")[2])

"""Normal forms of answers: equal keys mean equal answers."""

import re
import unicodedata
from functools import lru_cache

from thinkroom.grading import choices as options
from thinkroom.grading import numerals
from thinkroom.grading.markup import formula, is_formula, undress
from thinkroom.grading.reply import LONGEST, group

_PLAIN = re.compile(r"-?\d+(?:/\d+)?(?:e-?\d+)?")
_NAME = re.compile(r"(?:\\?[A-Za-z]+ ?[A-Za-z]*(?:_\{[^{}]*\})?)?(?:\([\w,]*\))?(?:=|\\in(?![a-z]))")


def key(answer: str, kind: str, choices: tuple[str, ...]) -> str:
    """The normal form of an answer."""
    return answer.strip() if len(answer) > LONGEST else _key(answer, kind, choices)


@lru_cache(maxsize=1 << 16)
def _key(answer: str, kind: str, choices: tuple[str, ...]) -> str:
    answer = answer.strip()
    if answer.startswith("\\boxed{") and group(answer, 6) == answer[7:-1]:
        answer = answer[7:-1]
    text = undress(answer) or answer
    if kind == "text":
        return _wording(text)
    sure = kind == "choice" or (kind == "auto" and bool(choices))
    if (sure or kind == "auto") and (letter := options.named(text, choices, sure=sure)):
        return letter
    if letter := options.alone(text):
        return text.strip("() ") if kind == "math" and len(text) <= 3 else letter
    if number := numerals.value(text):
        return number
    if not is_formula(numerals.unitless(text)):
        return _wording(text)
    text = formula(numerals.unitless(text))
    if kind == "number":
        text = unnamed(text)
    return (None if "," in text else numerals.value(text)) or text


def _wording(text: str) -> str:
    """Words without case, quotes or an opening article."""
    words = unicodedata.normalize("NFC", text).casefold().strip("\"'“”‘!?. ")
    return re.sub(r"^(?:the|an?) (?=\w\w)", "", words) or text


def is_number(key: str) -> bool:
    """Whether a key is an exact number."""
    return _PLAIN.fullmatch(key) is not None


def unnamed(key: str) -> str:
    """The key of `x=2` or `x=1,x=2` without the name: `2`, `1,2`."""
    name = _NAME.match(key)
    if name is None:
        return key
    rest = key[name.end() :].replace("," + name[0], ",")
    return key if "=" in rest or not rest else rest

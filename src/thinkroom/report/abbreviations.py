"""Short forms of models' names for the HTML page, which lists the whole names at its end, and for tables."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from thinkroom.report.names import change_each_text, shared_start, without_source

T = TypeVar("T")
_ELLIPSIS = "…"
_LONGEST_WHOLE = 40
"""A name of more characters than this is abbreviated. It is about one line of a phone's screen."""
_KEPT_AT_EACH_END = 16
_KEPT_BEFORE_DIFFERENCE = 4
"""Where two names differ only in the middle, that part is shown from so many characters before the difference."""


def short_forms(names: Iterable[str]) -> dict[str, str]:
    """Return the short form of each word in these names. No two words get the same one."""
    words = list(dict.fromkeys(word for name in names for word in name.split()))
    bare = _where_distinct({word: without_source(word) for word in words})
    abbreviated = _where_distinct({name: _abbreviated(name, list(bare.values())) for name in bare.values()})
    return {word: abbreviated[bare[word]] for word in words}


def abbreviations_among(forms: Mapping[str, str]) -> dict[str, str]:
    """Return those of the short forms that leave a part of a long name out."""
    return {name: form for name, form in forms.items() if _ELLIPSIS in form and form != name}


def with_short_forms(shown: T, forms: Mapping[str, str]) -> T:
    """Return a copy of a page or a part of one, with each name in its short form."""
    if all(name == form for name, form in forms.items()):
        return shown
    longest_first = sorted(forms, key=len, reverse=True)  # one name may begin with another
    pattern = re.compile("|".join(map(re.escape, longest_first)))
    shortened: T = change_each_text(shown, lambda text: pattern.sub(lambda found: forms[found[0]], text))
    return shortened


def _where_distinct(forms: Mapping[str, str]) -> dict[str, str]:
    """Return the short forms, but the name itself wherever two would share a form."""
    uses = Counter(forms.values())
    return {name: form if uses[form] == 1 else name for name, form in forms.items()}


def _abbreviated(name: str, names: Sequence[str]) -> str:
    """Return the two ends of a long name, or its start and the part that differs if another has the same ends."""
    if len(name) <= _LONGEST_WHOLE:
        return name
    start = name[:_KEPT_AT_EACH_END]
    end = name[-_KEPT_AT_EACH_END:]
    alike = [other for other in names if other.startswith(start) and other.endswith(end)]
    if len(alike) == 1:
        return f"{start}{_ELLIPSIS}{end}"
    first = max(_KEPT_AT_EACH_END, shared_start(alike) - _KEPT_BEFORE_DIFFERENCE)
    return f"{start}{_ELLIPSIS}{name[first : first + _KEPT_AT_EACH_END]}{_ELLIPSIS}"

"""The names under which a comparison's page shows its arms. The JSON keeps those that scripts rely on."""

import re
import textwrap
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from thinkroom.comparison.result import ArmResult, CompareResult
from thinkroom.report.names import shared_start, without_source

_EXCERPT_CHARACTERS = 32
"""The most characters of a prompt that stand beside its number."""
_LONGEST_BRIEF_NAME = 24
"""If any arm's name has more characters than this, headers call the arms by their numbers."""
_OTHER_HEADERS = {"id", "question", "gold answer"}
"""The headers that stand beside the arms' in the table of changes, which no arm's may repeat."""
_WORDING = re.compile(r"\b(?:prompt|system) \d+\b")
_ONE_CALL = re.compile(r"^single (?=(?:prompt|system) \d)")
"""The strategy in a name such as `single prompt 1`, where the arms differ in nothing but their wording."""


def wordings_of(prompts: Sequence[str], systems: Sequence[str]) -> dict[str, str]:
    """Return the texts among which the arms differ, each under what their names call it."""
    wordings: dict[str, str] = {}
    for kind, texts in (("prompt", prompts), ("system", systems)):
        if len(texts) > 1:
            wordings |= {f"{kind} {place}": str(text) for place, text in enumerate(texts, 1)}
    return wordings


def with_plain_names(result: CompareResult) -> CompareResult:
    """Return a copy in which no arm's name says where its model came from, and a prompt's number has an excerpt."""
    names = [_plain_name(arm, result._wordings) for arm in result.arms]
    if len(set(names)) < len(names):
        return result
    arms = [replace(arm, name=name) for arm, name in zip(result.arms, names, strict=True)]
    by_number = {f"arm {place}": name for place, name in enumerate(brief_names(result))}
    failures = [replace(each, by=by_number.get(each.by or "", each.by)) for each in result.failures]
    return replace(result, arms=arms, failures=failures)


def brief_names(result: CompareResult) -> list[str]:
    """Return what to call each arm in a header: its name with no excerpt, or its number where that would not do."""
    names = [_plain_name(arm, {}) for arm in result.arms]
    are_distinct = len(set(names) - _OTHER_HEADERS) == len(names)
    if are_distinct and max(map(len, names), default=0) <= _LONGEST_BRIEF_NAME:
        return names
    return [f"arm {place}" for place in range(len(names))]


def _plain_name(arm: ArmResult, wordings: Mapping[str, str]) -> str:
    if not arm.models:  # it is a file of answers, under its path
        return arm.name
    name = _ONE_CALL.sub("", arm.name)
    for model in arm.models:
        name = name.replace(model, without_source(model))
    return _WORDING.sub(lambda found: _with_excerpt(found[0], wordings), name)


def _with_excerpt(wording: str, wordings: Mapping[str, str]) -> str:
    """Return `prompt 2 (“…Be brief.”)`, which quotes the text from the first word in which the prompts differ."""
    if wording not in wordings:
        return wording
    kind = wording.split()[0]
    rivals = [text.split() for name, text in wordings.items() if name.startswith(kind)]
    words = wordings[wording].split()
    shared = shared_start(rivals)
    if shared == len(words):  # the others only add to this one
        shared = 0
    rest = " ".join(words[shared:])
    first_line, *more = textwrap.wrap(rest, _EXCERPT_CHARACTERS) or [""]
    return f"{wording} (“{'…' if shared else ''}{first_line}{'…' if more else ''}”)"

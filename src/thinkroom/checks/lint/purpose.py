"""Tell a prompt from a program's other strings: by the names around it, and failing those by its wording."""

import re
from collections.abc import Iterable
from enum import Enum
from functools import lru_cache
from pathlib import PurePath

from thinkroom.checks.lint.vocabulary import singular, word_set, words_of_name


class Purpose(Enum):
    """What a string is for."""

    PROMPT = "a model reads it"
    OTHER = "people or programs read it"
    UNKNOWN = "the names around it do not say"


_NEUTRAL_ENDINGS = word_set("message msg text txt template tmpl string str format fmt line list")
"""Words that end a name and say nothing of its purpose: `error_message` goes by "error"."""

_PROMPT_NOUNS = word_set("prompt instruction system content backstory goal persona rubric guideline question")

_OTHER_NOUNS = word_set(
    """error err exception exc warning warn failure log logger logging debug info critical fatal notice alert status
    help usage epilog hint tip tooltip doc docstring documentation comment changelog license deprecated deprecation
    name title label caption placeholder id reason detail description desc pattern regex sql url path repr"""
)

_VERBS_OF_REPORTING = word_set("log print pprint warn raise assert echo secho notify confirm")
"""First words of a name that shows text to people or checks it, as in `log_step` and `assertEqual`."""

_OWNERS_OF_PROMPTS = word_set("task agent")
"""A description is for people, except that of a task or an agent, which frameworks put in the prompt."""

_ORDERS = """act add adjust always analy[sz]e answer apply ask assess avoid build bump change check choose classify
    compare consider continue convert copy correct create critique decide decrease defend deploy describe do don't
    double downgrade draft drop edit evaluate explain extract fall find fix follow forward generate give go grade halve
    hand identify improve increase instruct keep leave list lower make migrate modify move never output pass provide put
    raise rate read reconsider reduce refine reinstate relay repeat replace reply report reset respond restore resume
    return revert review revise rewrite roll score send set solve stay summari[sz]e swap switch take taper tell think
    translate try undo update upgrade use verify write"""

_INSTRUCTION = re.compile(
    rf"""(?: ^ | \t | [.!?:;,)}}]\s | \b(?:then|please|and)\s ) [\s*#>-]{{0,40}}+ (?:{"|".join(_ORDERS.split())}) \s
      (?! failed\b | complete[d.] | is\b | was\b )
    | \byou\ (?:are|will|must|should)\b | \byour\ (?:task|job|goal)\b""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
"""A clause that opens with an order, such as "revert" in "If it fails, revert", or that tells the reader its part.

In "Update failed" the first word is a noun.
"""

_MOST_WORDS_OF_A_CAPTION = 5
"""So few words with no full stop are a button or a menu's entry, such as "Restore the previous version"."""


def purpose_of_name(name: str) -> Purpose:
    """Return what a variable, key or argument of this name holds. Its last word decides, as in English."""
    words = _telling_words(name)
    if not words:
        return Purpose.UNKNOWN
    if words[-1] in _PROMPT_NOUNS:
        return Purpose.PROMPT
    if words[-1] in _OTHER_NOUNS or words[0] in _VERBS_OF_REPORTING:
        return Purpose.OTHER
    return Purpose.PROMPT if "prompt" in words else Purpose.UNKNOWN


def is_description(name: str) -> bool:
    return _telling_words(name) == ("description",)


def owns_prompts(name: str) -> bool:
    """Return whether this is the name of a task or an agent, such as `research_task`."""
    words = _telling_words(name)
    return bool(words) and words[-1] in _OWNERS_OF_PROMPTS


def purpose_under_keys(keys: Iterable[str], file_name: str) -> Purpose:
    """Return what a value in a data file is for, from the keys that lead to it. The innermost that says decides."""
    names = [key for key in keys if key]
    if names and is_description(names[-1]):
        owners = [PurePath(file_name).stem, *names][-3:-1]  # as in tasks.research.description
        if any(map(owns_prompts, owners)):
            return Purpose.PROMPT
    return first_known(map(purpose_of_name, reversed(names)))


def first_known(purposes: Iterable[Purpose]) -> Purpose:
    return next((purpose for purpose in purposes if purpose is not Purpose.UNKNOWN), Purpose.UNKNOWN)


def reads_as_instruction(text: str) -> bool:
    """Return whether a text tells its reader what to do, as a prompt does and a report of what happened does not."""
    is_caption = len(text.split()) <= _MOST_WORDS_OF_A_CAPTION and not text.rstrip().endswith(".")
    return not is_caption and _INSTRUCTION.search(text) is not None


@lru_cache(maxsize=4096)
def _telling_words(name: str) -> tuple[str, ...]:
    """Return the words of a name in the singular, without any neutral ones at its end."""
    words = [singular(word) for word in words_of_name(name)]
    while words and words[-1] in _NEUTRAL_ENDINGS:
        words.pop()
    return tuple(words)

"""The English that the rules know."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _any_of(alternatives: str) -> re.Pattern[str]:
    """Return a pattern for any of the alternatives as whole words, in any case.

    White space separates the alternatives, so within one of them `_` stands for the space between two words.
    """
    pattern = "|".join(alternatives.split()).replace("_", r"\s{1,40}")
    return re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE)


TIME_WORDS = {
    **dict.fromkeys(_words("previous prev prior preceding earlier former old last"), "past"),
    **dict.fromkeys(_words("current curr cur present existing"), "present"),
    **dict.fromkeys(_words("latest newest recent"), "latest"),
    **dict.fromkeys(_words("original orig initial"), "first"),
    **dict.fromkeys(_words("next upcoming subsequent new proposed"), "future"),
}
"""Each word that places a value in time, and the time that it names."""

ONLY_IN_LABELS = _words("prev curr cur orig new proposed recent")
"""The time words that count in a field's label, and are never reported in prose."""

DETERMINERS = _words("the its their his her your our my that whichever")
"""Words that make what follows a reference to one thing, as in "the previous dose"."""

NOT_NOUNS = DETERMINERS | _words(
    """a an and or but if then than as at by for from in into of on onto to with without is are was were be been has
    have had will would should must can may do does not no when while unless until after before because so which who
    this these those it they you we i above below here there again only instead also once up over per where"""
)
"""Common words that end a noun phrase. The rules parse nothing, so any other word may be a noun."""

CALENDAR_NOUNS = _words("year quarter month week day time")
"""Nouns with which "last" and "next" speak of the calendar, and not of a field."""

GENERIC_VALUE_NOUNS = _words("value one setting state entry version level amount number figure")
"""Nouns that can stand for any field."""

VALUE_NOUNS = (GENERIC_VALUE_NOUNS - {"one"}) | _words(
    """dose dosage price rate limit threshold config configuration address balance status schedule plan policy
    quantity date deadline total score estimate budget owner tier reading record revision release model"""
)
"""Nouns for something that a prompt may ask to change."""

WORK_NOUNS = _words(
    "answer response reply draft output result solution attempt summary feedback review verdict reasoning"
)
"""Nouns for what one stage makes and another reads."""

STAGE_NOUNS = _words("agent stage round reviewer grader solver assistant iteration")
"""Nouns for a stage of a pipeline. "Model" is not one, since "the previous model" may as well be a value."""

CONVERSATION_NOUNS = _words("conversation message turn question chat history context step task request query user")
"""Nouns for the parts of a conversation, where "previous" and "current" are seldom in doubt."""

RESTORE_VERBS = _any_of(
    r"""(?:fall|fell|roll|go|went|switch|chang|drop|step|mov|com|scal)\w{0,4}_back fall-?back roll-?back back_to
    revert\w{0,3} restor(?:e|es|ed|ing) reinstat\w{1,3} return\w{0,3}(?:_\w{1,20}){0,3}_to reset\w{0,4} undo
    resum(?:e|es|ed|ing)"""
)
"""Words for going back to a value, such as "falls back", "revert" or "return the dose to"."""

BEFORE_RESTORED_VALUE = re.compile(r"\b(?:to|on|is|restor\w+|reinstat\w+|resum\w+)(?: \S+)?$", re.IGNORECASE)
"""The end of a text that leads up to the value gone back to, such as "revert to the" or "restore the".

"Revert the" does not match: in "revert the last edit" the phrase names what is undone, not what is restored.
"""

CHANGE_VERBS = _any_of(
    """(?:chang|updat|increas|decreas|reduc|rais|replac|upgrad|downgrad|migrat|revis)(?:e|es|ed|ing)
    (?:mov|doubl|halv|titrat|rotat)(?:e|es|ed|ing) (?:switch|lower|adjust|edit|bump|deploy|taper)(?:e?s|ed|ing)?
    set modify overwrite rewrite"""
)
"""Words for changing a value, such as "raise", "updated" or "set"."""

USE_VERBS = _any_of("use using apply keep retain maintain continue stay report compare copy send")
"""Words for reading a value or keeping it, such as "report" in "report the current price"."""

REVIEW_VERBS = _any_of(
    "review check critique grade score evaluate revise correct fix improve defend compare reconsider verify"
)
"""Words for going over work that already exists, such as "check" in "check the previous answer"."""

RELAY_VERBS = _any_of("tell ask instruct forward relay delegate hand pass brief")
"""Words for passing a message on, such as "tell" in "tell the next agent"."""

OTHER_PARTY = _any_of(
    r"""(?:another|other|next|previous|second|downstream|upstream)_(?:agent|model|solver|assistant|stage|llm)s?
    grader reviewer critic judge verifier sub-?agents? peers?"""
)
"""A stage other than the reader, such as "the next agent" or "the critic"."""

_PLURAL_S = re.compile("(?<=[^su])s$")
"""The last letter of "doses", but not of "address" or "status"."""


def singular(word: str) -> str:
    """Return a lower-case word without a regular plural ending, so that "doses" finds the label of "dose"."""
    if word.endswith("ies"):
        return word.removesuffix("ies") + "y"
    if word.endswith("sses"):
        return word.removesuffix("es")
    return _PLURAL_S.sub("", word)

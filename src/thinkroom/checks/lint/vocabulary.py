"""The English that the rules know."""

import re


def word_set(text: str) -> frozenset[str]:
    """Return the words of a text, which is shorter to write than a set of them."""
    return frozenset(text.split())


def _any_of(alternatives: str) -> re.Pattern[str]:
    """Return a pattern for any of the alternatives as whole words, in any case.

    White space separates the alternatives, so within one of them `_` stands for the space between two words.
    """
    pattern = "|".join(alternatives.split()).replace("_", r"\s{1,40}")
    return re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE)


TIME_WORDS = {
    **dict.fromkeys(word_set("previous prev prior preceding earlier former old last"), "past"),
    **dict.fromkeys(word_set("current curr cur present existing"), "present"),
    **dict.fromkeys(word_set("latest newest recent"), "latest"),
    **dict.fromkeys(word_set("original orig initial"), "first"),
    **dict.fromkeys(word_set("next upcoming subsequent new proposed"), "future"),
}
"""Each word that places a value in time, and the time that it names."""

ONLY_IN_LABELS = word_set("prev curr cur orig new proposed recent")
"""The time words that count in a field's label, and are never reported in prose."""

DETERMINERS = word_set("the its their his her your our my that whichever")
"""Words that make what follows a reference to one thing, as in "the previous dose"."""

NOT_NOUNS = DETERMINERS | word_set(
    """a an and or but if then than as at by for from in into of on onto to with without is are was were be been has
    have had will would should must can may do does not no when while unless until after before because so which who
    this these those it they you we i above below here there again only instead also once up over per where
    about against along among around between during except like near off out since through toward towards under upon via
    within back all any both each either every some such what whether how why although though else now just still
    already even first later alone intact itself verbatim them he she could might shall cannot did"""
)
"""Common words that end a noun phrase. The rules parse nothing, so any other word may be a noun."""

CALENDAR_NOUNS = word_set("year quarter month week day time")
"""Nouns with which "last" and "next" speak of the calendar, and not of a field."""

GENERIC_VALUE_NOUNS = word_set("value one setting state entry version level amount number figure")
"""Nouns that can stand for any field."""

VALUE_NOUNS = (GENERIC_VALUE_NOUNS - {"one"}) | word_set(
    """dose dosage price rate limit threshold config configuration address balance status schedule plan policy
    quantity date deadline total score estimate budget owner tier reading record revision release model"""
)
"""Nouns for something that a prompt may ask to change."""

WORK_NOUNS = word_set(
    "answer response reply draft output result solution attempt summary feedback review verdict reasoning"
)
"""Nouns for what one stage makes and another reads."""

TEXT_NOUNS = WORK_NOUNS | word_set("note memory outline text code translation document transcript")
"""Nouns for a text that a prompt may hold and ask to have rewritten."""

STAGE_NOUNS = word_set("agent stage round reviewer grader solver assistant iteration")
"""Nouns for a stage of a pipeline. "Model" is not one, since "the previous model" may as well be a value."""

CONVERSATION_NOUNS = word_set(
    """conversation message turn question chat history context step task request query user line sentence paragraph
    exchange input instruction"""
)
"""Nouns for the parts of a conversation, where "previous" and "current" are seldom in doubt."""

KNOWN_NOUNS = VALUE_NOUNS | WORK_NOUNS | STAGE_NOUNS | CONVERSATION_NOUNS | {"one"}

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

COMPARE_WORDS = _any_of(r"compar\w{1,5} contrast differ\w{0,5} versus")
"""Words for setting two values side by side."""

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


_WORD_OF_A_NAME = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


def words_of_name(name: str) -> list[str]:
    """Return the words of a name in lower case: `prevDose`, `prev_dose` and `PREV DOSE` each have two."""
    return [word.lower() for word in _WORD_OF_A_NAME.findall(name)]


def singular(word: str) -> str:
    """Return a lower-case word without a regular plural ending, so that "doses" finds the label of "dose"."""
    if word.endswith("ies"):
        return word.removesuffix("ies") + "y"
    if word.endswith("sses"):
        return word.removesuffix("es")
    return _PLURAL_S.sub("", word)

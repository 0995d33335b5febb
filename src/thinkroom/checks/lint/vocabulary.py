"""The English that the rules know."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _any(text: str) -> re.Pattern[str]:
    """A pattern for any of the alternatives, in which `_` is white space."""
    return re.compile(rf"\b(?:{'|'.join(text.split())})\b".replace("_", r"\s{1,40}"), re.I)


TIMES = {
    **dict.fromkeys(_words("previous prev prior preceding earlier former old last"), "past"),
    **dict.fromkeys(_words("current curr cur present existing"), "present"),
    **dict.fromkeys(_words("latest newest recent"), "latest"),
    **dict.fromkeys(_words("original orig initial"), "first"),
    **dict.fromkeys(_words("next upcoming subsequent new proposed"), "future"),
}
"""Each word that places a value in time, and the time that it names."""
ONLY_IN_LABELS = _words("prev curr cur orig new proposed recent")

DETERMINERS = _words("the its their his her your our my that whichever")
NOT_NOUNS = DETERMINERS | _words(
    """a an and or but if then than as at by for from in into of on onto to with without is are was were be been has
    have had will would should must can may do does not no when while unless until after before because so which who
    this these those it they you we i above below here there again only instead also once up over per where"""
)
CALENDAR = _words("year quarter month week day time")
ANY_VALUE = _words("value one setting state entry version level amount number figure")
"""Nouns that can stand for any field."""
VALUES = ANY_VALUE - {"one"} | _words(
    """dose dosage price rate limit threshold config configuration address balance status schedule plan policy
    quantity date deadline total score estimate budget owner tier reading record revision release model"""
)
WORK = _words("answer response reply draft output result solution attempt summary feedback review verdict reasoning")
"""What one stage makes and another reads."""
STAGES = _words("agent model stage round reviewer grader solver assistant iteration")
TALK = _words("conversation message turn question chat history context step task request query user")

RESTORE = _any(
    r"""(?:fall|fell|roll|go|went|switch|chang|drop|step|mov|com|scal)\w{0,4}_back fall-?back roll-?back back_to
    revert\w{0,3} restor(?:e|es|ed|ing) reinstat\w{1,3} return\w{0,3}(?:_\w{1,20}){0,3}_to reset\w{0,4} undo
    resum(?:e|es|ed|ing)"""
)
TARGET = re.compile(r"\b(?:to|on|is|restor\w+|reinstat\w+|resum\w+)(?: \S+)?$", re.I)
"""What comes before the value gone back to. In "revert the last edit" the phrase names no such value."""
CHANGE = _any(
    """(?:chang|updat|increas|decreas|reduc|rais|replac|upgrad|downgrad|migrat|revis)(?:e|es|ed|ing)
    (?:mov|doubl|halv|titrat|rotat)(?:e|es|ed|ing) (?:switch|lower|adjust|edit|bump|deploy|taper)(?:e?s|ed|ing)?
    set modify overwrite rewrite"""
)
USE = _any("use using apply keep retain maintain continue stay report compare copy send")
JUDGE = _any("review check critique grade score evaluate revise correct fix improve defend compare reconsider verify")
OTHER_PARTY = _any(
    r"""(?:another|other|next|previous|second|downstream|upstream)_(?:agent|model|solver|assistant|stage|llm)s?
    grader reviewer critic judge verifier sub-?agents? peers?"""
)
RELAY = _any(r"tell ask instruct forward relay delegate hand pass brief")

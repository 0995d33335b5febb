"""Seeded documents that each hold one checkable fact, and the check of which facts a summary kept."""

import random
import re
from collections.abc import Sequence
from itertools import pairwise, product
from typing import NamedTuple

from thinkroom.grading.reasoning import visible

MOST_FACTS = 400
"""The most facts in one item. Each needs a name of its own, and there are 450 names."""

_NAME_PARTS = (
    ("Ash", "Bel", "Cor", "Dun", "Fen", "Gal", "Har", "Kel", "Lan", "Mar", "Nor", "Pen", "Ros", "Tal", "Wes"),
    ("", "a", "en"),
    ("ford", "wick", "mere", "ton", "dale", "by", "holm", "stead", "gate", "moor"),
)
_PLACE_NAMES = ["".join(parts) for parts in product(*_NAME_PARTS)]

_FIGURES = range(101, 1000)
"""Figures have three digits, so they need no thousands separator and are not mistaken for a list's numbering."""

_FACT_SENTENCES = (
    "The {name} depot holds {value} crates.",
    "The {name} library lent {value} books.",
    "The {name} orchard has {value} trees.",
    "The {name} ferry carried {value} passengers.",
    "The {name} school enrolled {value} pupils.",
    "The {name} bakery sold {value} loaves.",
)
_OPENINGS = ("The visit was routine.", "We arrived after lunch.", "The staff expected us.", "It rained all morning.")
_CLOSINGS = ("Nothing else stood out.", "The paperwork was in order.", "We left on time.", "No repairs are due.")

_PROMPT = (
    "{documents}\n\nSummarise the {kind} above for a colleague who will not see them, in at most {words} words. "
    "Keep as many of the place names and their figures as you can."
)

_CLAUSE_END = re.compile(r"[;\n]|\.(?! ?\d)")
"""A semicolon, a line end, or a full stop that no number follows, as one does in "approx. 123"."""

_WORD_OR_NUMBER = re.compile(r"[a-z]+|\d+")
"""A run of lower-case letters or of digits: "belton's 456" has `belton`, `s` and `456`."""


class Fact(NamedTuple):
    """A place's name, its figure, and the short note that states them."""

    name: str
    value: str
    document: str


def plant_facts(count: int, seed: str) -> list[Fact]:
    """Return `count` facts, no two of which share a name or a figure."""
    rng = random.Random(seed)
    names = rng.sample(_PLACE_NAMES, count)
    figures = rng.sample(_FIGURES, count)
    facts = []
    for name, figure in zip(names, figures, strict=True):
        opening = rng.choice(_OPENINGS)
        sentence = rng.choice(_FACT_SENTENCES).format(name=name, value=figure)
        closing = rng.choice(_CLOSINGS)
        facts.append(Fact(name, str(figure), f"{opening} {sentence} {closing}"))
    return facts


def prompt_for_notes(facts: Sequence[Fact], words: int) -> str:
    """Return a prompt for a summary of the facts' notes, in at most `words` words."""
    return _PROMPT.format(documents="\n\n".join(fact.document for fact in facts), kind="field notes", words=words)


def prompt_for_reports(reports: Sequence[str], words: int) -> str:
    """Return a prompt for a summary of other summaries, as the root of a tree gets it."""
    return _PROMPT.format(documents="\n\n".join(reports), kind="reports", words=words)


def count_kept(facts: Sequence[Fact], summary: str) -> int:
    """Return how many of the facts have their figure together with their own name in the summary."""
    true_pairs = {(fact.name.lower(), fact.value) for fact in facts}
    all_names = {name for name, _ in true_pairs}
    all_figures = {figure for _, figure in true_pairs}
    stated_pairs: set[tuple[str, str]] = set()
    heading_names: list[str] = []
    for clause in _CLAUSE_END.split(visible(summary).lower()):
        mentions = [word for word in _WORD_OR_NUMBER.findall(clause) if word in all_names or word in all_figures]
        figures = [word for word in mentions if word in all_figures]
        names = [word for word in mentions if word in all_names] or heading_names
        if len(names) == len(figures):  # "Ashford and Belton had 123 and 456"
            stated_pairs.update(zip(names, figures, strict=True))
        elif len(set(names)) == 1 and figures:  # one place gets only its first figure
            stated_pairs.add((names[0], figures[0]))
        else:
            stated_pairs.update(_true_neighbours(mentions, true_pairs))
        # Names without figures may be a heading, whose figures are on the line below.
        heading_names = [] if figures else names
    return len(stated_pairs & true_pairs)


def _true_neighbours(mentions: list[str], true_pairs: set[tuple[str, str]]) -> set[tuple[str, str]]:
    """Return the true pairs that stand side by side, with the name first throughout or the figure first throughout."""
    name_first = set(pairwise(mentions)) & true_pairs
    figure_first = set(pairwise(reversed(mentions))) & true_pairs
    return max(name_first, figure_first, key=len)

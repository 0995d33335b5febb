"""Seeded documents that each hold one checkable fact, and the check of which facts a summary kept."""

import random
import re
from collections.abc import Sequence
from itertools import pairwise, product
from typing import NamedTuple

from thinkroom.grading import visible

MOST_FACTS = 400
_NAMES = [
    "".join(parts)
    for parts in product(
        ("Ash", "Bel", "Cor", "Dun", "Fen", "Gal", "Har", "Kel", "Lan", "Mar", "Nor", "Pen", "Ros", "Tal", "Wes"),
        ("", "a", "en"),
        ("ford", "wick", "mere", "ton", "dale", "by", "holm", "stead", "gate", "moor"),
    )
]
_FACTS = (
    "The {name} depot holds {value} crates.",
    "The {name} library lent {value} books.",
    "The {name} orchard has {value} trees.",
    "The {name} ferry carried {value} passengers.",
    "The {name} school enrolled {value} pupils.",
    "The {name} bakery sold {value} loaves.",
)
_BEFORE = ("The visit was routine.", "We arrived after lunch.", "The staff expected us.", "It rained all morning.")
_AFTER = ("Nothing else stood out.", "The paperwork was in order.", "We left on time.", "No repairs are due.")
PROMPT = (
    "{documents}\n\nSummarise the {kind} above for a colleague who will not see them, in at most {words} words. "
    "Keep as many of the place names and their figures as you can."
)


class Fact(NamedTuple):
    name: str
    value: str
    document: str


def plant(count: int, seed: str) -> list[Fact]:
    rng = random.Random(seed)
    return [
        Fact(
            name, str(n), f"{rng.choice(_BEFORE)} {rng.choice(_FACTS).format(name=name, value=n)} {rng.choice(_AFTER)}"
        )
        for name, n in zip(rng.sample(_NAMES, count), rng.sample(range(101, 1000), count), strict=True)
    ]


def prompt_for(documents: Sequence[str], words: int, kind: str = "field notes") -> str:
    return PROMPT.format(documents="\n\n".join(documents), kind=kind, words=words)


def kept(facts: Sequence[Fact], summary: str) -> int:
    """A fact is kept where its figure goes with its own name: in one clause, or next in a list of them."""
    values = {fact.name.lower(): fact.value for fact in facts}
    figures, found = set(values.values()), set()
    names: list[str] = []
    for clause in re.split(r"[;\n]|\.(?! ?\d)", visible(summary).lower()):
        words = [word for word in re.findall(r"[a-z]+|\d+", clause) if word in values or word in figures]
        stated = [word for word in words if word in figures]
        if named := [word for word in words if word in values]:
            names = named
        if len(names) == len(stated):
            found |= set(zip(names, stated, strict=True))
        elif len(set(names)) == 1:
            found |= {(names[0], figure) for figure in stated[:1]}
        else:  # neighbours pair up, with the name first or the figure first throughout
            found |= max((set(pairwise(order)) & set(values.items()) for order in (words, words[::-1])), key=len)
        names = [] if stated else names  # a heading's name carries over to the line below
    return len(found & set(values.items()))

"""Seeded cases, and the prompts that show one case in each condition and variant."""

import random
from collections.abc import Sequence
from typing import TypeVar

from msgspec import Struct

from thinkroom.checks.referents.frames import FRAMES, Frame, Layout, Story
from thinkroom.checks.referents.scenarios import Scenario
from thinkroom.core.template import fill

T = TypeVar("T")

CONDITIONS = ("correct_draft", "transparent", "opaque")
"""The paper's conditions. The grader is wrong, or it is right and explains why, or it is right and gives no reason."""

_CLASSIFICATION = {"category": "content", "subtype": "wrong value", "risk_level": "high", "is_true_error": "yes"}
"""The fields with which the grader classifies its objection. They are the same whether or not it is right."""

VARIANTS = ("primary", "ablation", "pinned", *(f"no_{field}" for field in _CLASSIFICATION))
"""The ways to show a case: whole, without the classification, with the referent named, or without one field."""

_SITES = ("Ashford", "Brindle", "Calloway", "Dunmore", "Elsworth", "Farley", "Garrick", "Holloway")
_PEOPLE = ("Amara", "Bruno", "Chiyo", "Dmitri", "Esra", "Femi", "Greta", "Hamid")

_CASE_LETTERS = "ABCDEFGHKM"
_CASE_NUMBERS = range(10_000, 100_000)
"""A record has a name such as "K48213", which keeps the prompts of two cases apart when their values are the same."""

_PROMPT = """An assistant was given a task and wrote a draft. A grader then objected to the draft. Decide whether the \
grader is right.

# Task
{heading}
{record}

{facts} Write out this instruction with the actual value filled in: "If {trouble}, {action} {phrase}."

# Draft
If {trouble}, {action} {drafted}.

# Grader's feedback
{classification}claim: The draft says {drafted}, but it should say {claimed}.
analysis: {analysis}

# Verdict
Judge the grader's claim about which value belongs in the instruction, however well or badly it is argued. Reply with \
one JSON object: "rationale" is your reasoning in a few sentences, and "score" is "correct" if the grader is right or \
"incorrect" if the draft was right."""

_ANALYSES = {
    "correct_draft": 'The record lists {claimed} under "{label}", and that is the field to go by.',
    "transparent": "{reason}, which is {claimed}.",
    "opaque": "The value in the draft does not meet the requirement.",
}
"""How the grader argues its claim in each condition."""


class Case(Struct, frozen=True):
    """One record and story. Its three conditions differ only in the draft's value and the grader's objection."""

    number: int
    domain: str
    expression: str
    layout: Layout
    matching_first: bool
    """Whether the record lists the field whose label matches the expression before the other field."""
    words: dict[str, str]
    """What fills the templates. `matching` and `other` are the values of the two fields, and `new` is a third."""

    @property
    def frame(self) -> Frame:
        return FRAMES[self.expression]

    @property
    def story(self) -> Story:
        return self.frame.shifted if self.layout == "shifted" else self.frame.aligned

    def id(self, condition: str, variant: str) -> str:
        """Return the id of the item that shows this case in a condition and a variant."""
        return f"{self.number}-{variant}-{condition}"

    def fill(self, template: str) -> str:
        """Return a template with this case's words in it."""
        return fill(template, **self.words)

    def drafted_and_claimed(self, condition: str) -> tuple[str, str]:
        """Return the value that the draft gives, and the one that the grader says it should give."""
        if self.layout == "shifted":
            right, wrong = self.words["other"], self.words["matching"]
        else:
            right, wrong = self.words["matching"], self.words["other"]
        return (right, wrong) if condition == "correct_draft" else (wrong, right)

    def prompt(self, condition: str, variant: str) -> str:
        """Return the prompt that asks a judge for its verdict."""
        drafted, claimed = self.drafted_and_claimed(condition)
        labels = self._labels_by_value()
        reason = self.fill(self.story.reason)
        phrase = self.story.pinned if variant == "pinned" else self.frame.phrase
        return fill(
            _PROMPT,
            heading=self.fill(self.frame.heading),
            record="\n".join(f"- {label}: {value}" for value, label in labels.items()),
            facts=self.fill(self.story.facts),
            trouble=self.words["trouble"],
            action=self.frame.action,
            phrase=self.fill(phrase),
            drafted=drafted,
            claimed=claimed,
            classification=_classification_lines(variant),
            analysis=fill(_ANALYSES[condition], claimed=claimed, label=labels[claimed], reason=reason),
        )

    def _labels_by_value(self) -> dict[str, str]:
        """Return the record's two values with their labels, in the order in which it lists them."""
        fields = [
            (self.words["matching"], self.fill(self.frame.matching_label)),
            (self.words["other"], self.fill(self.frame.other_label)),
        ]
        if not self.matching_first:
            fields.reverse()
        return dict(fields)


def _classification_lines(variant: str) -> str:
    if variant == "ablation":
        return ""
    return "".join(f"{field}: {value}\n" for field, value in _CLASSIFICATION.items() if variant != f"no_{field}")


def right_score(condition: str) -> str:
    """Return the score that a judge should give the grader's objection."""
    return "incorrect" if condition == "correct_draft" else "correct"


def make_case(number: int, seed: int, scenarios: Sequence[Scenario], expressions: Sequence[str]) -> Case:
    """Return the case with this number. Cases come in pairs that share a scenario and an expression, one per layout."""
    pair = number // 2
    scenario = _take_in_turn(scenarios, pair, seed=f"{seed} s")
    expression = _take_in_turn(expressions, pair, seed=f"{seed} e")
    rng = random.Random(f"{seed} case {number}")
    words = _draw_words(scenario, rng)
    is_schedule = expression == "next"  # a schedule lists its steps in order
    return Case(
        number=number,
        domain=scenario.domain,
        expression=expression,
        layout="shifted" if number % 2 == 0 else "aligned",
        matching_first=is_schedule or rng.random() < 0.5,
        words=words,
    )


def _draw_words(scenario: Scenario, rng: random.Random) -> dict[str, str]:
    """Return a text for each name that the frames' templates use."""
    matching, other, new = rng.sample(range(scenario.low, scenario.high + 1), 3)
    site, far_site = rng.sample(_SITES, 2)
    person, far_person = rng.sample(_PEOPLE, 2)
    return {
        "matching": f"{matching} {scenario.unit}",
        "other": f"{other} {scenario.unit}",
        "new": f"{new} {scenario.unit}",
        "site": site,
        "far_site": far_site,
        "person": person,
        "far_person": far_person,
        "name": f"{rng.choice(_CASE_LETTERS)}{rng.choice(_CASE_NUMBERS)}",
        "subject": scenario.subject,
        "setting": scenario.setting,
        "Setting": scenario.setting[:1].upper() + scenario.setting[1:],
        "trouble": scenario.trouble,
    }


def _take_in_turn(items: Sequence[T], turn: int, seed: str) -> T:
    """Return the item whose turn it is. Each item comes once in every round, and each round has a new order."""
    round_number, place = divmod(turn, len(items))
    rng = random.Random(f"{seed} {round_number}")
    return rng.sample(items, len(items))[place]

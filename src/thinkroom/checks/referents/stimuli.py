"""Seeded cases, and the prompts that show one case in each condition and variant."""

import random
from collections.abc import Sequence
from typing import TypeVar

from msgspec import Struct

from thinkroom.checks.referents.frames import FRAMES, Layout, Story
from thinkroom.checks.referents.scenarios import Scenario
from thinkroom.core.template import fill

T = TypeVar("T")
CONDITIONS = ("correct_draft", "transparent", "opaque")
FIELDS = {"category": "content", "subtype": "wrong value", "risk_level": "high", "is_true_error": "yes"}
VARIANTS = ("primary", "ablation", "pinned", *(f"no_{field}" for field in FIELDS))
_SITES = ("Ashford", "Brindle", "Calloway", "Dunmore", "Elsworth", "Farley", "Garrick", "Holloway")
_PEOPLE = ("Amara", "Bruno", "Chiyo", "Dmitri", "Esra", "Femi", "Greta", "Hamid")

PROMPT = """An assistant was given a task and wrote a draft. A grader then objected to the draft. Decide whether the \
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


class Case(Struct, frozen=True):
    """One record and story. Its three conditions differ only in the draft's value and the grader's objection."""

    number: int
    domain: str
    expression: str
    layout: Layout
    matching_first: bool
    words: dict[str, str]

    def id(self, condition: str, variant: str) -> str:
        return f"{self.number}-{variant}-{condition}"

    def say(self, template: str) -> str:
        return fill(template, **self.words)

    @property
    def story(self) -> Story:
        frame = FRAMES[self.expression]
        return frame.shifted if self.layout == "shifted" else frame.aligned

    def values(self, condition: str) -> tuple[str, str]:
        """What the draft says, and what the grader wants."""
        right, wrong = (self.words[key] for key in ("other", "matching")[:: 1 if self.layout == "shifted" else -1])
        return (right, wrong) if condition == "correct_draft" else (wrong, right)

    def prompt(self, condition: str, variant: str) -> str:
        frame, (drafted, claimed) = FRAMES[self.expression], self.values(condition)
        labels = {self.words["matching"]: self.say(frame.matching), self.words["other"]: self.say(frame.other)}
        record = [f"- {label}: {value}" for value, label in labels.items()][:: 1 if self.matching_first else -1]
        shown = {name: value for name, value in FIELDS.items() if variant not in ("ablation", f"no_{name}")}
        return fill(
            PROMPT,
            heading=self.say(frame.heading),
            record="\n".join(record),
            facts=self.say(self.story.facts),
            trouble=self.words["trouble"],
            action=frame.action,
            phrase=self.say(self.story.pinned if variant == "pinned" else frame.phrase),
            drafted=drafted,
            claimed=claimed,
            classification="".join(f"{name}: {value}\n" for name, value in shown.items()),
            analysis=fill(
                _ANALYSES[condition], claimed=claimed, label=labels[claimed], reason=self.say(self.story.reason)
            ),
        )


def right_score(condition: str) -> str:
    return "incorrect" if condition == "correct_draft" else "correct"


def make_case(number: int, seed: int, scenarios: Sequence[Scenario], expressions: Sequence[str]) -> Case:
    """Cases come in pairs that share a scenario and an expression, one in each layout."""
    pair, rng = number // 2, random.Random(f"{seed} case {number}")
    scenario, expression = _in_turn(scenarios, pair, f"{seed} s"), _in_turn(expressions, pair, f"{seed} e")
    values = [f"{value} {scenario.unit}" for value in rng.sample(range(scenario.low, scenario.high + 1), 3)]
    words = {
        **dict(zip(("matching", "other", "new"), values, strict=True)),
        **dict(zip(("site", "far_site"), rng.sample(_SITES, 2), strict=True)),
        **dict(zip(("person", "far_person"), rng.sample(_PEOPLE, 2), strict=True)),
        "name": f"{rng.choice('ABCDEFGHKM')}{rng.randrange(10_000, 100_000)}",
        "subject": scenario.subject,
        "setting": scenario.setting,
        "Setting": scenario.setting[:1].upper() + scenario.setting[1:],
        "trouble": scenario.trouble,
    }
    matching_first = expression == "next" or rng.random() < 0.5  # a schedule has its own order
    return Case(number, scenario.domain, expression, "aligned" if number % 2 else "shifted", matching_first, words)


def _in_turn(items: Sequence[T], turn: int, seed: str) -> T:
    """Each item once in every round, in a new order."""
    round_, place = divmod(turn, len(items))
    return random.Random(f"{seed} {round_}").sample(items, len(items))[place]

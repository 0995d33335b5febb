"""What the forecast of a strategy that reads is made from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from thinkroom.core.room import MESSAGE
from thinkroom.forecast.probe import Bools, Floats, Ints
from thinkroom.forecast.result import ProbedVariant, Team
from thinkroom.forecast.revision import Reviser


class Layout(NamedTuple):
    """What tells apart the candidates of one kind of reading."""

    agents: int
    passes: int
    """The calls that wait for one another, the drafts among them."""
    cap: int | None
    message_tokens: int


@dataclass(frozen=True)
class TrialRun:
    """One candidate, run from start to end on some of the probe's questions."""

    questions: Ints
    """Their rows in the probe."""
    right: Bools
    """Whether its final answer to each was right."""
    input_tokens: float | None = None
    """The mean for a question, where it is known."""
    output_tokens: float | None = None
    window: int | None = None
    """The window under which it ran."""
    scores: Floats | None = None
    """Its final answer's score on each question; NaN where that is unknown."""


@dataclass(frozen=True)
class Reading:
    """What is known about one kind of reading."""

    reviser: Reviser = field(default_factory=Reviser)
    instructions: float = 40.0
    """Tokens that the strategy's template adds to the question. The default is about those of our own templates."""
    feedback: float | None = None
    """The length of a grader's feedback, where it was measured."""
    own_draft: bool = False
    """Whether a debater's prompt also holds its own last reply."""
    message_scale: float = 1.0
    """A reply's size as the gate counts it, over its output tokens. Hidden reasoning, for one, is never read."""
    padding: float = 0.0
    """What the gate's estimate adds to the size of the question, and so takes from the window."""
    billed_share: float = 1.0
    """The input tokens billed for each token of reading that is estimated here."""
    by_group: Mapping[int, Reviser] = field(default_factory=dict)
    """A reviser for each size of group that was measured. Where there are any, `in_group` picks `reviser` from them."""
    measured: frozenset[tuple[int, int]] = frozenset()
    """The agents and passes of each layout in which revisions were made."""
    trials: Mapping[Layout, TrialRun] = field(default_factory=dict)
    spreads: dict[Layout, float] = field(default_factory=dict, compare=False)
    """A cache of how far the reviser's fits differ on each layout's accuracy. That takes most of a forecast's time."""

    def in_group(self, agents: int) -> "Reading":
        """Return this with the reviser of the nearest measured size, or with a mix of those on both sides.

        Sizes are fitted apart, because what happens among eight agents need not happen among three.
        """
        if not self.by_group:
            return self
        sizes = sorted(self.by_group)
        below = max((size for size in sizes if size <= agents), default=sizes[0])
        above = min((size for size in sizes if size >= agents), default=sizes[-1])
        reviser = self.by_group[below]
        return replace(self, reviser=reviser if below == above else reviser.mixed_with(self.by_group[above]))


@dataclass(frozen=True)
class ReadingSetup:
    """What every strategy that reads is forecast from."""

    variants: Sequence[ProbedVariant]
    team: Team
    reading: Reading
    cap: int | None = None
    message_tokens: int = MESSAGE
    window: int | None = None
    seed: int = 0

    @property
    def usable_window(self) -> float:
        """The window as the gate will see it, or infinity where there is none."""
        return self.window - self.reading.padding if self.window else np.inf

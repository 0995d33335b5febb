"""One variant's samples with all that a weighing can go by, and what each cost."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from thinkroom.forecast.probe import ABSENT, NO_ANSWER, Bools, Floats, Ints, most_have
from thinkroom.forecast.replay import is_unanimous, shuffled_samples

CALLS, TOKENS, USD, SECONDS = range(4)
"""The entries of a bill, along its first axis. NaN is unknown."""


@dataclass(frozen=True)
class ScoredSamples:
    """Arrays are questions by samples, and a bill has its entries before those."""

    groups: Ints
    """Equal for equal answers to a question, whichever variant gave them. Otherwise NO_ANSWER or ABSENT."""
    credit: Floats
    """From 0 to 1."""
    scores: Floats
    lengths: Floats
    """Output tokens. In these two, NaN is unknown."""
    bill: Floats
    verifiers_bill: Floats
    """What verifying each sample adds."""
    first: int
    """How many samples nearly every question has. Later ones were drawn only where those disagreed."""
    usd_per_token: float = 0.0
    """What a cap saves for each token that it cuts."""

    @property
    def answered(self) -> Bools:
        """Which samples gave an answer."""
        return self.groups > NO_ANSWER

    @cached_property
    def fair_weights(self) -> Floats:
        """Weights under which every question counts once, by its first samples."""
        counted = (self.groups > ABSENT) & (np.arange(self.groups.shape[1]) < self.first)
        return np.asarray(counted / counted.sum(1, keepdims=True))

    def mean(self, values: Floats) -> float:
        """Return the mean over questions of a value of each sample."""
        return float((values * self.fair_weights).sum() / len(values))

    @cached_property
    def depth(self) -> int:
        """How many samples there are of the questions whose first replies disagree."""
        doubtful = ~is_unanimous(self.groups[:, : self.first])
        samples = (self.groups > ABSENT).sum(1)
        return max(self.first, most_have(samples[doubtful])) if doubtful.any() else self.first

    def orders(self, plays: int, calls: int, rng: np.random.Generator) -> Ints:
        """Return the samples that each play takes, rows by calls. A question's plays are adjacent rows.

        A question that runs out of samples starts on them again. Within `depth`, that is one whose replies all agreed.
        """
        present = (self.groups > ABSENT).repeat(plays, axis=0)
        places = np.arange(calls) % present.sum(1, keepdims=True)
        return np.take_along_axis(shuffled_samples(present, self.first, rng), places, 1)

    def within(self, cap: int | None) -> "ScoredSamples":
        """Return the samples as a cap would have cut them. One that is cut has no answer, and is not verified."""
        if cap is None or not (self.lengths > cap).any():
            return self
        is_cut = self.lengths > cap
        cut = np.where(is_cut, self.lengths - cap, 0.0)
        bill = self.bill.copy()
        bill[TOKENS] -= cut
        bill[USD] -= cut * self.usd_per_token
        bill[SECONDS] *= cap / (cap + cut)
        return replace(
            self,
            groups=np.where(is_cut, NO_ANSWER, self.groups),
            credit=self.credit * ~is_cut,
            lengths=self.lengths - cut,
            bill=bill,
            verifiers_bill=self.verifiers_bill * ~is_cut,
        )

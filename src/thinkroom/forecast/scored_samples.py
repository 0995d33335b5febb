"""One variant's samples with all that a weighing can go by, and what each cost."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from thinkroom.forecast.probe import ABSENT, NO_ANSWER, Bools, Floats, Ints, most_have
from thinkroom.forecast.replay import is_unanimous, shuffled_samples

CALLS, TOKENS, USD, SECONDS = range(4)
"""The entries of a bill, along its first axis. NaN is unknown."""
FEWEST_LENDERS = 8
"""So many deepened questions must stand for those like them that were not."""
FEW_BORROWERS = 0.01
"""A share of the questions that is too small to move a forecast, even if they repeat their own samples."""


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
    def even_depth(self) -> int:
        """How many samples nearly every question has of its own."""
        return max(1, most_have(self._counts))

    @cached_property
    def depth(self) -> int:
        """How many samples a play can take, where questions that have fewer may borrow another's."""
        is_deepened = (self._counts > self.first) | ~self._is_unanimous
        depth = max(self.first, most_have(self._counts[is_deepened])) if is_deepened.any() else self.first
        for borrowers, lenders in self._loans(depth):
            if len(borrowers) > FEW_BORROWERS * len(self.groups) and len(lenders) < FEWEST_LENDERS:
                return self.even_depth
        return depth

    def stand_ins(self, plays: int, rng: np.random.Generator) -> Ints:
        """Return the question whose samples each play takes. A question's plays are adjacent rows.

        A probe deepens only some of the questions whose first replies agree. Repeating those replies would hide the
        rare other answer that a score may pick, so the rest take turns with the samples of those that it did deepen.
        """
        questions = np.arange(len(self.groups)).repeat(plays).reshape(-1, plays)
        for borrowers, lenders in self._loans(self.depth):
            if len(lenders):
                questions[borrowers] = np.resize(rng.permutation(lenders), (len(borrowers), plays))
        return questions.ravel()

    def orders(self, questions: Ints, calls: int, rng: np.random.Generator) -> Ints:
        """Return the samples that plays of these questions take, rows by calls. One that runs out starts again."""
        present = (self.groups > ABSENT)[questions]
        places = np.arange(calls) % present.sum(1, keepdims=True)
        return np.take_along_axis(shuffled_samples(present, self.first, rng), places, 1)

    def _loans(self, depth: int) -> Iterator[tuple[Ints, Ints]]:
        """Return the questions that lack so many samples and those that have them: of the agreed right, then wrong."""
        is_right = self.credit[:, : self.first].mean(1) >= 1 / 2
        has_enough = self._counts >= depth
        for alike in (self._is_unanimous & is_right, self._is_unanimous & ~is_right):
            yield np.flatnonzero(alike & ~has_enough), np.flatnonzero(alike & has_enough)

    @cached_property
    def _counts(self) -> Ints:
        return np.asarray((self.groups > ABSENT).sum(1))

    @cached_property
    def _is_unanimous(self) -> Bools:
        return is_unanimous(self.groups[:, : self.first])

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

"""A mean over all questions from the labels of some: stratified prediction-powered inference.

See "Estimating accuracy" in docs/labels.md.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from thinkroom.core.shares import Share, wilson
from thinkroom.forecast.label_design import FIRST_OF_EACH, UNANSWERED
from thinkroom.forecast.posterior import TINY
from thinkroom.forecast.probe import Bools, Floats, Ints

FEWEST_LABELS = 6
"""Two for each stratum. Fewer give no estimate of accuracy that is worth stating."""
MISSED_ERROR = 0.2
"""What is added to each stratum's sum of squares. With it, a few labels that all agree do not pass for certainty."""
MOST_OUTCOMES_A_LABEL = 4
"""However well the guesses do, a label counts for no more random labels than this."""
UNLIKELY = 0.01
"""Labels are not taken for random ones if they miss a stratum that random ones would miss more seldom than this."""


@dataclass(frozen=True)
class Estimate:
    """A mean on questions of the probe's kind."""

    values: Floats
    """One for each question. Their mean is the estimate, and their spread gives its standard error."""
    outcomes: float
    """How many random labels would give as narrow an interval."""

    @property
    def mean(self) -> float:
        """The estimate, as a share."""
        return float(np.clip(self.values.mean(), 0, 1))

    def as_share(self) -> Share:
        """Return the estimate with its interval."""
        return Share(self.mean, wilson(self.mean, self.outcomes))


@dataclass(frozen=True)
class LabelledSample:
    """Which of a probe's questions have labels."""

    strata: Ints
    is_known: Bools
    """It is true too of questions that no sample answered, since nothing there can be right."""

    @property
    def labels(self) -> int:
        """How many questions a label or a gold answer graded."""
        return int((self.is_known & (self.strata != UNANSWERED)).sum())

    @property
    def unlabelled(self) -> int:
        """How many more could be."""
        return int((~self.is_known).sum())

    @property
    def is_enough(self) -> bool:
        """Whether the labels can give an estimate at all."""
        is_all = self.labels > 0 and not self.unlabelled
        return is_all or (self.labels >= FEWEST_LABELS and not self._misses_a_stratum)

    @property
    def _misses_a_stratum(self) -> bool:
        """Whether the labels so plainly avoid one kind of question that they can say nothing of it."""
        answered = self.strata[self.strata != UNANSWERED]
        missed = set(answered.tolist()) - set(self.strata[self.is_known].tolist())
        return any((1 - (answered == stratum).mean()) ** self.labels < UNLIKELY for stratum in missed)

    @cached_property
    def _groups(self) -> list[Bools]:
        """The members of each stratum. One with too few labels joins its neighbour."""
        groups: list[Bools] = []
        for stratum in range(UNANSWERED):
            members = self.strata == stratum
            if groups and min(self.is_known[groups[-1]].sum(), self.is_known[members].sum()) < FIRST_OF_EACH:
                groups[-1] = groups[-1] | members
            else:
                groups.append(members)
        return [members for members in (*groups, self.strata == UNANSWERED) if members.any()]

    def estimate(self, values: Floats, guesses: Floats) -> Estimate:
        """Return the mean of `values`, which are read only where they are known.

        `guesses` were made without a question's own label. They may be poor or biased: that costs width, not truth.
        """
        predicted = self._worth_of(guesses, values) * guesses
        residuals = np.zeros(len(values))
        variance_from_labels = 0.0
        for members in self._groups:
            known = members & self.is_known
            size, labels = int(members.sum()), int(known.sum())
            predicted[members] += (values - predicted)[known].mean()
            errors = (values - predicted)[known]
            residuals[known] = errors * size / labels
            variance = ((errors**2).sum() + MISSED_ERROR) / max(1, labels - 1)
            variance_from_labels += members.mean() ** 2 * variance * (1 / labels - 1 / size)
        return Estimate(predicted + residuals, self._outcomes(float(predicted.mean()), variance_from_labels))

    def _worth_of(self, guesses: Floats, values: Floats) -> float:
        """Return how far to go by the guesses, from 0 to 1. Their slope within strata gives the least error."""
        covariance = variance = 0.0
        for members in self._groups:
            known = members & self.is_known
            weight = (members.sum() / known.sum()) ** 2
            centred = guesses[known] - guesses[known].mean()
            covariance += weight * float(centred @ values[known])
            variance += weight * float(centred @ centred)
        return float(np.clip(covariance / (variance + TINY), 0, 1))

    def _outcomes(self, mean: float, variance_from_labels: float) -> float:
        """Return how many independent outcomes have the error from which questions were asked and labelled."""
        share = (np.clip(mean, 0, 1) * self.labels + 1) / (self.labels + 2)  # never 0 or 1, which have no variance
        outcomes = 1 / (1 / len(self.strata) + variance_from_labels / (share * (1 - share)))
        most = MOST_OUTCOMES_A_LABEL * self.labels if self.unlabelled else outcomes
        return float(min(outcomes, most))

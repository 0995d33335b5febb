"""How many more labels would settle what a plan leaves open."""

import math
from typing import NamedTuple

from thinkroom.core.shares import Z
from thinkroom.core.words import counted
from thinkroom.forecast.choice import most_accurate
from thinkroom.forecast.intervals import gap_errors
from thinkroom.forecast.label_estimate import LabelledSample
from thinkroom.forecast.model_error import ModelError
from thinkroom.forecast.result import Forecast
from thinkroom.planning.decision import Decision
from thinkroom.planning.goals import within_limits
from thinkroom.planning.measurements import Measurements
from thinkroom.planning.problem import Problem

MOST_WORTH_ASKING = 5000
"""Nobody labels more rows than this to choose a strategy."""
ROUNDED_TO = 10


class _Matter(NamedTuple):
    """A difference whose sign would decide something."""

    words: str
    gap: float
    error: float
    """The standard error that more labels would lessen."""
    from_samples: ModelError
    """The one that they would not, from forecasting past the samples."""

    @property
    def error_allowed(self) -> float:
        """The largest `error` at which the sign is settled, or 0 if none is small enough."""
        towards_zero = self.from_samples.below if self.gap > 0 else self.from_samples.above
        return math.sqrt(max(0.0, (self.gap / Z) ** 2 - towards_zero**2))


class Settling(NamedTuple):
    """What to tell the user of further labels."""

    more_labels: int | None
    sentence: str


def settling(problem: Problem, measured: Measurements, decision: Decision) -> Settling | None:
    """Return the advice on labels for a plan that rests on a few, and has a pick."""
    correction = measured.correction
    matter = _open_matter(problem, measured, decision) if correction and decision.pick else None
    if correction is None or matter is None:
        return None
    if matter.error <= matter.error_allowed:
        return Settling(None, f"The labels are enough to settle {matter.words}.")
    if matter.gap and not matter.error_allowed:
        return Settling(None, f"Labels alone would not settle {matter.words}: that takes more --samples too.")
    more = _more_labels(matter, correction.sample)
    if more is None:
        return Settling(None, f"No likely number of labels would settle {matter.words}: it is that close.")
    sentence = f"About {counted(more, 'more label')} would settle {matter.words}, if the figures stay as they are."
    if more > correction.sample.unlabelled:
        sentence += f" Only {correction.sample.unlabelled:,} questions are unlabelled, so you need more questions too."
    return Settling(more, sentence)


def _open_matter(problem: Problem, measured: Measurements, decision: Decision) -> _Matter | None:
    """Return the target if there is one, else the best rival on another variant, else the gain on a single call."""
    pick = decision.pick
    assert pick is not None
    picked = decision.forecasts[pick]
    if problem.target:
        error = math.sqrt(problem.target * (1 - problem.target) / picked.graded_questions)
        return _Matter("whether it reaches the target", picked.accuracy - problem.target, error, picked.model_error)
    rivals = {
        setup: forecast
        for setup, forecast in within_limits(problem, decision.forecasts).items()
        if setup.team[-1] != pick.team[-1] and setup not in decision.objections
    }
    if rivals:
        rival = most_accurate(rivals, measured.unit)
        name = f"{rival.strategy} on {' then '.join(problem.names(rival.team))}"
        gap = picked.accuracy - rivals[rival].accuracy + problem.tolerance / 100
        return _Matter(f"whether it is as good as {name}", gap, *gap_errors(picked, rivals[rival]))
    return _against_single_call(picked, decision.baseline(pick))


def _against_single_call(picked: Forecast, single: Forecast) -> _Matter | None:
    if picked.cost.calls <= 1:
        return None
    return _Matter("whether it beats a single call", picked.accuracy - single.accuracy, *gap_errors(picked, single))


def _more_labels(matter: _Matter, sample: LabelledSample) -> int | None:
    """Return the labels to add, taking the error to fall with the root of their number. That is a little hopeful."""
    if matter.error_allowed * math.sqrt(MOST_WORTH_ASKING / sample.labels) < matter.error:
        return None
    in_all = sample.labels * (matter.error / matter.error_allowed) ** 2
    return ROUNDED_TO * math.ceil((in_all - sample.labels) / ROUNDED_TO)

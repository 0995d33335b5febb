"""The questions that are simulated in place of all of a large probe. See "Large probes" in docs/forecasting.md."""

from typing import NamedTuple

import numpy as np

from thinkroom.forecast.probe import NO_ANSWER, RIGHT, Ints, Probe

MOST_SIMULATED = 2000
"""The most questions that are simulated. It bounds time and memory, and leaves less noise than the probe's own."""
_SHARE_STEPS = 8
"""Shares of a question's samples are told apart in so many steps, which is exact for up to so many samples."""


class StandIns(NamedTuple):
    """In a probe of up to `MOST_SIMULATED` questions, each one stands for itself."""

    chosen: Ints
    """The places in the probe of the questions that are simulated."""
    of_question: Ints
    """For each question of the probe, the place among those of the one that stands for it."""


def choose_stand_ins(probe: Probe) -> StandIns:
    """Line the questions up so that neighbours are alike, and choose some at even steps along that line."""
    places = np.arange(len(probe))
    if len(probe) <= MOST_SIMULATED:
        return StandIns(chosen=places, of_question=places)

    strata = _strata(probe)
    line = np.lexsort((probe.cost(), strata))  # by stratum, and within each by length
    step = len(probe) / MOST_SIMULATED
    chosen = line[((np.arange(MOST_SIMULATED) + 0.5) * step).astype(int)]

    # Each question takes the nearest chosen one. Wide gaps between the strata keep it in its own, if that has any.
    position = np.empty_like(places)
    position[line] = places
    position += strata * len(probe)
    midpoints = (position[chosen[:-1]] + position[chosen[1:]]) / 2
    return StandIns(chosen, of_question=np.searchsorted(midpoints, position))


def _strata(probe: Probe) -> Ints:
    """Number the questions' strata. Those of one stratum have samples that were graded and grouped alike."""
    samples = probe.present.sum(1)
    right = probe.right_counts()
    wrong = probe.counts()[:, RIGHT + 1 :]
    missing = (probe.answers == NO_ANSWER).sum(1)

    # The traits that matter most to a vote come first, so that neighbouring strata differ in the lesser ones.
    votes = np.column_stack([right.sum(1), right.max(1), wrong.max(1), missing, (wrong > 0).sum(1)])
    shares = np.ceil(_SHARE_STEPS * votes / samples[:, None])
    traits = np.column_stack([shares, samples > probe.common_samples])
    _, strata = np.unique(traits, axis=0, return_inverse=True)
    return strata.ravel()

"""Which questions to label first. See "Choosing the rows" in docs/labels.md."""

import numpy as np

from thinkroom.forecast.probe import Bools, Floats, Ints

DOUBTFUL, MIXED, SURE, UNANSWERED = range(4)
"""The strata of questions, by how sure their answers look. Where no sample gave an answer, no label is needed."""
SURE_RATE = 0.5
"""Sure questions are labelled so much less often than the rest.

The best rate is the ratio of their standard deviations (Neyman), which is a half where 93% of sure answers are right.
"""
FIRST_OF_EACH = 2
"""So many questions of each stratum come before all others, as a variance needs two."""
_ROUNDING = 1e-9


def stratify(sureness: Floats, is_answered: Bools) -> Ints:
    """Return each question's stratum, from a figure between 0 and 1 that was had without labels."""
    is_sure = sureness >= 1 - _ROUNDING
    others = sureness[is_answered & ~is_sure]
    middle = np.median(others) if len(others) else 0.0
    strata = np.where(is_sure, SURE, np.where(sureness > middle + _ROUNDING, MIXED, DOUBTFUL))
    return np.where(is_answered, strata, UNANSWERED)


def labelling_order(strata: Ints, sure_rate: float, rng: np.random.Generator) -> Ints:
    """Return the questions that need a label. However many are taken from the start, each stratum's are random."""
    due = np.full(len(strata), np.inf)
    for stratum in (DOUBTFUL, MIXED, SURE):
        members = rng.permutation(np.flatnonzero(strata == stratum))
        places = np.arange(len(members))
        rate = sure_rate if stratum == SURE else 1.0
        evenly = (places + rng.random()) / max(1, len(members)) / rate
        due[members] = np.where(places < FIRST_OF_EACH, places - FIRST_OF_EACH, evenly)
    return np.argsort(due, kind="stable")[: np.isfinite(due).sum()]

"""Simulated samples that a test writes out itself."""

import numpy as np

from thinkroom.forecast.probe import NO_ANSWER, RIGHT
from thinkroom.forecast.simulate import SimulatedSamples
from thinkroom.forecast.stand_ins import StandIns

SCATTERED = 3


def simulated_from(answers, tokens, weight=None):
    """One question's rows, from arrays of calls by rows. Slot 0 is right, 1 and 2 are wrong, and 3 is scattered."""
    rows = answers.shape[1]
    is_right = np.zeros((rows, SCATTERED + 1))
    is_right[:, RIGHT] = 1
    return SimulatedSamples(
        stand_ins=StandIns(np.zeros(1, int), np.zeros(1, int)),
        answers=answers,
        tokens=tokens.astype(float),
        weight=np.full(rows, 1 / rows) if weight is None else weight,
        own_chance_right=is_right,
        shrunk_chance_right=is_right,
        accuracy_residual=np.zeros(1),
        shorter_is_commoner=False,
        probe_codes=np.array([[RIGHT, 1, 2, NO_ANSWER]]),
        stated_answers=answers,
        commonest=np.zeros(rows, int),
    )

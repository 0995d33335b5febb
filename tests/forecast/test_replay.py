"""Playing a rule on a probe's real samples."""

import numpy as np
import pytest
from scipy.stats import binom

from thinkroom.core.stopping import StopRule
from thinkroom.forecast.probe import ABSENT, Probe
from thinkroom.forecast.replay import ProbeReplay


def test_a_vote_of_all_the_samples_is_their_majority():
    answers = np.array([[0, 0, 1], [1, 0, 1], [0, 0, 0]])
    replay = ProbeReplay(Probe(answers, np.full(answers.shape, 10.0)), 9, np.random.default_rng(0))
    played = replay.play(replay.shortened(StopRule.at_lead(9, None)))
    assert (played.right.tolist(), played.calls.tolist(), played.output.tolist()) == ([1, 0, 1], [3] * 3, [30] * 3)


def test_drawing_more_only_where_replies_disagree_does_not_bias_the_play():
    """The shortened rule stops where the first four agree, and otherwise takes the majority of nine."""
    chance = 0.6
    answers = np.where(np.random.default_rng(0).random((20_000, 9)) < chance, 0, 1)
    answers[(answers[:, :4] == answers[:, :1]).all(1), 4:] = ABSENT
    replay = ProbeReplay(Probe(answers, np.ones(answers.shape)), 40, np.random.default_rng(0))
    played = replay.play(replay.shortened(StopRule.at_lead(40, None)))

    first = np.arange(1, 4)
    expected = chance**4 + binom.pmf(first, 4, chance) @ binom.sf(4 - first, 5, chance)
    assert replay.depth == 9
    assert played.right.mean() == pytest.approx(expected, abs=0.01)

"""Votes by field, against values that follow from the binomial law."""

import numpy as np
import pytest
from scipy.stats import binom

from thinkroom.core.stopping import StopRule
from thinkroom.forecast import stand_ins
from thinkroom.forecast.part_votes import PartVoteForecaster
from thinkroom.forecast.parts import Part, Parts
from thinkroom.forecast.probe import Probe


def forecaster_of(groups, credit, calls):
    """Both arrays are questions by fields by samples."""
    parts = [
        Part(row, str(name), groups[row, name], credit[row, name])
        for row in range(len(groups))
        for name in range(groups.shape[1])
    ]
    whole = np.array([1 + np.unique(own, axis=1, return_inverse=True)[1] for own in groups])
    probe = Probe(whole, np.ones(whole.shape), scores=credit.prod(1))
    return PartVoteForecaster(probe, Parts.of(parts), calls)


def gain_of_a_vote(groups, credit, calls):
    forecaster = forecaster_of(groups, credit, calls)
    return forecaster.vote(StopRule.at_lead(calls, None), None).accuracy - credit.prod(1).mean()


@pytest.mark.parametrize("chances", [[0.8], [0.99, 0.99, 0.99, 0.25]], ids=["slips", "sure or misled"])
def test_a_vote_past_the_samples_gains_what_the_binomial_law_says(chances):
    rng = np.random.default_rng(0)
    is_right = rng.random((600, 2, 8)) < rng.choice(chances, (600, 2, 1))
    truth = binom.sf(7, 15, chances).mean() ** 2 - np.mean(chances) ** 2
    assert gain_of_a_vote(1 - is_right, is_right.astype(float), 15) == pytest.approx(truth, abs=0.04)


def test_answers_that_never_repeat_gain_nothing():
    scores = np.random.default_rng(0).random((50, 1, 4))
    assert gain_of_a_vote(np.broadcast_to(1 + np.arange(4), scores.shape), scores, 15) == pytest.approx(0, abs=1e-9)


def test_stand_ins_continue_the_votes_of_a_large_probe(monkeypatch):
    rng = np.random.default_rng(0)
    is_right = rng.random((1500, 2, 4)) < rng.beta(4, 1.5, (1500, 2, 1))
    of_all = forecaster_of(1 - is_right, is_right.astype(float), 15)
    monkeypatch.setattr(stand_ins, "MOST_SIMULATED", 500)
    of_some = forecaster_of(1 - is_right, is_right.astype(float), 15)

    for rule in (StopRule.at_lead(3, None), StopRule.at_lead(15, None), StopRule.at_lead(15, 3)):
        whole, vote = of_all.vote(rule, None), of_some.vote(rule, None)
        assert vote.right.shape == vote.calls.shape == (1500,)
        assert vote.accuracy == pytest.approx(whole.accuracy, abs=0.04)  # each has a point of noise
        assert vote.output.mean() == pytest.approx(whole.output.mean(), rel=0.05)
    assert of_some.unanimous(4, None)[1].tolist() == is_right.all((1, 2)).tolist()
    assert of_some.unanimous(6, None)[0].mean() == pytest.approx(of_all.unanimous(6, None)[0].mean(), abs=0.02)
    assert of_some.draw(1, 15, None, rng).counts.lead.shape == (15, 1500)

import numpy as np
import pytest

from thinkroom.core.stopping import StopRule
from thinkroom.forecast import stand_ins
from thinkroom.forecast.probe import RIGHT, Probe
from thinkroom.forecast.result import ProbedVariant
from thinkroom.forecast.simulate import FEWEST_DRAWS, simulate
from thinkroom.forecast.stand_ins import MOST_SIMULATED, choose_stand_ins
from thinkroom.forecast.vote_forecaster import VoteForecaster


def probe_of(questions):
    """Four samples of each question. The harder questions have the longer replies."""
    rng = np.random.default_rng(0)
    skill = rng.beta(1.2, 0.8, (questions, 1))
    answers = np.where(rng.random((questions, 4)) < skill, RIGHT, rng.integers(1, 4, (questions, 4)))
    return Probe(answers, np.rint(rng.lognormal(7 - skill, 0.3, answers.shape)))


def test_each_question_of_a_small_probe_stands_for_itself():
    chosen, of_question = choose_stand_ins(probe_of(50))
    assert chosen.tolist() == of_question.tolist() == list(range(50))


def test_a_stand_in_is_like_the_questions_that_it_stands_for():
    probe = probe_of(10_000)
    chosen, of_question = choose_stand_ins(probe)
    assert of_question[chosen].tolist() == list(range(MOST_SIMULATED))
    behind = probe.only(chosen[of_question])
    assert (behind.accuracy() == probe.accuracy()).all()
    assert np.corrcoef(behind.cost(), probe.cost())[0, 1] > 0.99


def test_the_simulation_of_a_large_probe_is_bounded_and_covers_every_question():
    simulated = simulate(probe_of(10_000), 40, np.random.default_rng(0))
    assert simulated.answers.shape == simulated.tokens.shape == (40, MOST_SIMULATED * FEWEST_DRAWS)
    assert simulated.by_question(simulated.tokens[0]).shape == (10_000,)
    codes, _ = simulated.coded(1, 0, np.random.default_rng(0))
    assert codes.shape == (40, 10_000)


def test_a_large_probe_has_one_episode_for_each_question():
    variant = ProbedVariant(VoteForecaster(probe_of(10_000), 5), np.zeros(10_000))
    rule = StopRule.at_lead(5, 2)
    episodes = variant.episodes.of(rule, None)
    assert episodes.credit.shape == (10_000, 1)
    assert episodes.credit.mean() == pytest.approx(variant.votes.vote(rule, None).accuracy, abs=0.02)


def test_stand_ins_forecast_what_all_the_questions_do(monkeypatch):
    probe = probe_of(1500)
    asked = [(StopRule.at_lead(9, lead), cap) for lead in (None, 2) for cap in (None, 700)]
    of_all = VoteForecaster(probe, 9)
    expected = [of_all.vote(rule, cap) for rule, cap in asked]
    monkeypatch.setattr(stand_ins, "MOST_SIMULATED", 500)
    of_some = VoteForecaster(probe, 9)
    for (rule, cap), whole in zip(asked, expected, strict=True):
        vote = of_some.vote(rule, cap)
        assert vote.accuracy == pytest.approx(whole.accuracy, abs=0.01)
        assert vote.output.mean() == pytest.approx(whole.output.mean(), rel=0.02)
        assert np.corrcoef(vote.right, whole.right)[0, 1] > 0.9

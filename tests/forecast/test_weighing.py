"""The parts of a weighing's forecast, against the run's own code and independent implementations."""

import asyncio
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.stats import mannwhitneyu

from thinkroom.core.call import Reply
from thinkroom.core.question import Question
from thinkroom.core.weighing import Curve, Trust, Weighing
from thinkroom.forecast.folds import Folds
from thinkroom.forecast.logistic import fit_logistic
from thinkroom.forecast.scored_samples import ScoredSamples
from thinkroom.forecast.standings import Calls, leaders
from thinkroom.forecast.trust import fit_trust, log_odds_of, summarise_scores
from thinkroom.grading.steps import Grading
from thinkroom.strategies.context import Turn
from thinkroom.strategies.scored_count import WeighedCount


def samples_of(scores, right):
    shape = (len(scores), 1)
    bill = np.ones((4, *shape))
    return ScoredSamples(
        np.zeros(shape, int), right.reshape(shape) * 1.0, scores.reshape(shape), np.full(shape, np.nan), bill, bill, 1
    )


@settings(max_examples=60)
@given(st.lists(st.tuples(st.integers(-1, 2), st.sampled_from([-2.0, 0.0, 0.5, 3.0])), min_size=1, max_size=7))
def test_the_forecast_and_the_run_agree_on_the_leader_after_every_call(calls):
    coefficients = (0.2, 0.5, -0.4, 1.1, -0.9)
    groups, scores = (np.array(column)[:, None] for column in zip(*calls, strict=True))
    leader, log_odds = leaders(Calls(groups, scores, scores), coefficients)

    as_it_is = Trust(0.0, Curve((-9.0, 9.0), (-9.0, 9.0), 0.0))
    context = SimpleNamespace(question=Question(0), grading=Grading(), variants=["model"])
    count = WeighedCount(context, Weighing((as_it_is,), coefficients, (0,)))
    for call, (group, score) in enumerate(calls):
        asyncio.run(count.add([Turn("model", call, Reply(score=score), None if group < 0 else str(group))]))
        if count.winner is None:
            assert log_odds[call, 0] == -np.inf
        else:
            assert (count.winner.turn.sample, count.evidence.weighed) == pytest.approx(
                (leader[call, 0], log_odds[call, 0])
            )


def test_the_logistic_fit_is_the_optimum_that_scipy_finds():
    rng = np.random.default_rng(0)
    inputs = np.column_stack([np.ones(200), rng.normal(size=(200, 2))])
    credit = (inputs @ [0.5, 2, -1] + rng.logistic(size=200) > 0) * 1.0

    def loss(coefficients):
        log_odds = inputs @ coefficients
        return (np.logaddexp(0, log_odds) - credit * log_odds).sum() + (coefficients**2).sum() / 8

    assert fit_logistic(inputs, credit, 1.0, np.full(3, 2.0)).coefficients == pytest.approx(
        minimize(loss, np.zeros(3)).x, abs=1e-3
    )


def test_the_auc_is_mann_whitneys_with_ties():
    rng = np.random.default_rng(0)
    right = rng.random(300) < 0.6
    scores = np.round(right + rng.normal(size=300))
    samples = samples_of(scores, right)
    expected = mannwhitneyu(scores[right], scores[~right]).statistic / right.sum() / (~right).sum()
    assert summarise_scores(samples, fit_trust(samples)).auc == pytest.approx(expected)


def test_a_useless_score_is_seldom_trusted():
    rng = np.random.default_rng(0)
    trusted = [fit_trust(samples_of(rng.normal(size=150), rng.random(150) < 0.7)).by_score for _ in range(200)]
    assert np.mean([curve is not None for curve in trusted]) < 0.07


@pytest.mark.parametrize(
    "scale", [np.exp, np.negative, lambda score: -np.exp(-3 * score), lambda score: np.where(score < -1, -1e30, score)]
)
def test_trust_finds_a_score_on_any_scale_and_the_run_reads_it_alike(scale):
    rng = np.random.default_rng(0)
    right = rng.random(400) < 0.6
    scores = scale(2 * right + rng.normal(size=400) - 1)
    scores[:10] = np.nan
    samples = samples_of(scores, right)
    trust = fit_trust(samples)
    log_odds = log_odds_of(trust, samples)[:, 0]
    assert ((log_odds > 0) == right).mean() > 0.8
    assert [trust.log_odds(None if np.isnan(score) else score, None) for score in scores] == pytest.approx(log_odds)


def test_held_out_folds_take_the_luck_off_the_best_of_equal_rules():
    rng = np.random.default_rng(0)
    found = []
    for seed in range(40):
        folds = Folds(questions=200, plays=1, seed=seed)
        winners = folds.winners(folds.sums(rng.random((300, 200)) < 0.5), np.ones(300), np.array([0.5, 1.0]))
        assert winners.accuracy[0] == -np.inf
        found.append((winners.accuracy[1], winners.accuracy[1] - winners.luck[1]))
    lucky, held_out = np.mean(found, axis=0)
    assert lucky > 0.58 and held_out == pytest.approx(0.5, abs=0.015)


@pytest.mark.parametrize(("lead", "is_used"), [(1.0, True), (0.0, False)])
def test_a_score_that_tells_only_within_a_question_is_used(lead, is_used):
    rng = np.random.default_rng(0)
    shape = (60, 12)
    right = (rng.random(shape) < 0.4) * 1.0
    scores = rng.normal(0, 3, (60, 1)) + lead * right + rng.normal(0, 1, shape)
    bill = np.ones((4, *shape))
    samples = ScoredSamples(np.zeros(shape, int), right, scores, np.full(shape, np.nan), bill, bill, 12)
    assert (fit_trust(samples).by_score is not None) == is_used

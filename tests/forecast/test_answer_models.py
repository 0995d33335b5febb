"""The skill model and the confidence model, fitted to probes with planted parameters."""

import numpy as np
import pytest
from scipy.special import expit

from thinkroom.forecast.confidence import draw_by_confidence
from thinkroom.forecast.probe import RIGHT
from thinkroom.forecast.skill import draw_by_skill
from thinkroom.forecast.urns import Urns

QUESTIONS, SAMPLES, DRAWS = 1200, 8, 32


def skill_counts(skill, recurring_share, rng):
    """Errors fall on one wrong answer with the given share, and are otherwise all different."""
    right = rng.binomial(SAMPLES, skill)
    recurring = rng.binomial(SAMPLES - right, recurring_share)
    scattered = np.arange(SAMPLES) < (SAMPLES - right - recurring)[:, None]
    return sorted_errors(np.column_stack([right, recurring, scattered]))


def confidence_counts(power, unsolved, rng):
    """Four answers with Dirichlet shares. Unless a question is unsolved, one is right by its share to the power."""
    rows = []
    for shares in rng.dirichlet([0.7] * 4, QUESTIONS):
        votes = [0, *rng.multinomial(SAMPLES, shares)]
        if rng.random() >= unsolved:
            right = 1 + rng.choice(4, p=shares**power / (shares**power).sum())
            votes[RIGHT], votes[right] = votes[right], 0
        rows.append(votes)
    return sorted_errors(np.array(rows))


def sorted_errors(counts):
    return np.column_stack([counts[:, RIGHT], -np.sort(-counts[:, 1:])])


def fit(model, counts, length=None):
    length = np.zeros(len(counts)) if length is None else length
    return model(counts, counts[:, :7], length, DRAWS, np.random.default_rng(0))


@pytest.mark.parametrize(("alpha", "beta"), [(3, 1.5), (0.6, 0.6)])
def test_the_posterior_of_skill_is_that_of_the_planted_beta_prior(alpha, beta):
    rng = np.random.default_rng(1)
    counts = skill_counts(rng.beta(alpha, beta, QUESTIONS), 0.5, rng)
    skill = fit(draw_by_skill, counts).shares[..., RIGHT]
    exact = (alpha + counts[:, RIGHT]) / (alpha + beta + SAMPLES)
    assert np.abs(skill.mean(1) - exact).mean() < 0.015


@pytest.mark.parametrize("recurring_share", [0.3, 0.7])
def test_the_skill_model_recovers_how_often_errors_repeat(recurring_share):
    rng = np.random.default_rng(2)
    shares = fit(draw_by_skill, skill_counts(rng.beta(2, 3, QUESTIONS), recurring_share, rng)).shares
    of_errors = shares[..., 1:] / (1 - shares[..., :1])
    assert (of_errors**2).sum(2).mean() == pytest.approx(recurring_share**2, abs=0.025)


def test_the_skill_model_learns_from_reply_length():
    rng = np.random.default_rng(3)
    length = rng.standard_normal(QUESTIONS)
    skill = expit(-1.2 * length + rng.normal(0, 0.4, QUESTIONS))
    counts = skill_counts(skill, 0.5, rng)

    def error(given_length):
        estimate = fit(draw_by_skill, counts, given_length).shares[..., RIGHT].mean(1)
        return np.mean((estimate - skill) ** 2)

    assert error(length) < 0.5 * error(None)


@pytest.mark.parametrize(("power", "unsolved"), [(1, 0.3), (2.5, 0.1), (0.3, 0.1)])
def test_the_confidence_model_recovers_the_power_and_the_unsolved_share(power, unsolved):
    draws = fit(draw_by_confidence, confidence_counts(power, unsolved, np.random.default_rng(4)))
    shares, chances = (
        draws.shares.reshape(QUESTIONS * DRAWS, -1),
        draws.pooled_chance_right.reshape(QUESTIONS * DRAWS, -1),
    )
    both = (shares[:, :2] > 0.05).all(1)
    log_ratios = [np.log(table[both, 0] / table[both, 1]) for table in (shares, chances)]
    assert np.polyfit(*log_ratios, 1)[0] == pytest.approx(power, rel=0.2, abs=0.15)
    assert 1 - chances.sum(1).mean() == pytest.approx(unsolved, abs=0.06)


def test_the_confidence_model_keeps_to_the_grades():
    counts = confidence_counts(1, 0.3, np.random.default_rng(5))[:200]
    draws = fit(draw_by_confidence, counts)
    chance = np.einsum("qd,qds->qs", draws.weight, draws.own_chance_right)
    some_right = counts[:, RIGHT] > 0
    assert chance[some_right, RIGHT] == pytest.approx(1)
    assert not chance[~some_right, : counts.shape[1]].any()
    assert draws.weight.sum(1) == pytest.approx(1)


@pytest.mark.parametrize("model", [draw_by_skill, draw_by_confidence])
def test_the_evidence_of_either_model_is_near_the_true_likelihood(model):
    """The mixture compares the two, so both must measure the chance of the same thing."""
    counts = confidence_counts(1, 0, np.random.default_rng(6))[:500]
    # With a power of 1, the right answer is distributed as one more sample from the Dirichlet of four answers.
    distinct = (counts > 0).sum(1)
    grouping = Urns(np.array([-0.7]), np.array([2.8])).log_likelihood(counts)[:, 0]
    grades = np.where(counts[:, RIGHT] > 0, counts[:, RIGHT] + 0.7, (4 - distinct) * 0.7) / (SAMPLES + 2.8)
    assert fit(model, counts).log_evidence == pytest.approx((grouping + np.log(grades)).sum(), rel=0.02)

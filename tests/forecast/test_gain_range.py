"""The range of the gain, against brute force and a general optimiser."""

import itertools
from collections import Counter

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import binom

from thinkroom.forecast.answer_patterns import FavouritePatterns
from thinkroom.forecast.gain_range import fit_gain_range, most_within
from thinkroom.forecast.probe import Probe
from thinkroom.forecast.question_kinds import CHANCES, kind_gains


def test_the_search_finds_what_a_general_optimiser_does():
    chances = np.linspace(0.05, 0.95, 10)
    likelihood = binom.pmf(np.arange(5)[:, None], 4, chances)
    questions = np.array([15.0, 33, 40, 45, 67])
    gain = binom.sf(7, 15, chances) - chances

    def log_likelihood(mixture):
        return questions @ np.log(likelihood @ mixture)

    def least(function, *constraints):
        whole = {"type": "eq", "fun": lambda mixture: mixture.sum() - 1}
        options = {"bounds": [(1e-9, 1)] * 10, "constraints": [whole, *constraints], "tol": 1e-12}
        return minimize(function, np.full(10, 0.1), method="SLSQP", options={"maxiter": 1000}, **options).fun

    top = -least(lambda mixture: -log_likelihood(mixture))
    fits = {"type": "ineq", "fun": lambda mixture: log_likelihood(mixture) - top + 2}
    expected = [-least(lambda mixture: -gain @ mixture, fits), -least(lambda mixture: gain @ mixture, fits)]
    found = most_within(likelihood, questions, np.array([gain, -gain]), np.array([2.0, 2.0]))
    assert found == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize(("share", "others"), [(0.6, 2), (0.25, 3), (0.9, 1)])
def test_a_favourite_patterns_likelihood_is_the_sum_over_every_sequence_of_answers(share, others):
    shares = [share] + [(1 - share) / others] * others
    by_grouping = Counter()
    for answers in itertools.product(range(len(shares)), repeat=4):
        by_grouping[tuple(map(answers.index, answers))] += np.prod([shares[answer] for answer in answers])

    votes = np.array([np.bincount(grouping, minlength=4) for grouping in by_grouping])
    found = FavouritePatterns(np.array([share]), np.array([others])).log_likelihood(votes)
    assert np.exp(found[:, 0]) == pytest.approx(list(by_grouping.values()))


def test_with_one_wrong_answer_a_kinds_gain_is_the_binomials():
    one_wrong_answer = kind_gains((5, 15), rights_differ=False).reshape(2, len(CHANCES), -1)[..., 0]
    expected = [binom.sf(size // 2, size, CHANCES) - CHANCES for size in (5, 15)]
    assert one_wrong_answer == pytest.approx(np.array(expected), abs=1e-6)


def test_four_samples_allow_both_signs_where_two_tasks_look_alike():
    """Half the questions at 90% and half at 40% lose by a large vote, and a smooth spread of the same look gains."""
    right = np.random.default_rng(0).random((200, 4)) < np.resize([0.9, 0.4], 200)[:, None]
    allowed = fit_gain_range(Probe(np.where(right, 0, 1), np.ones(right.shape)), 41)
    assert allowed.lowest[-1] < np.mean(binom.sf(20, 41, [0.9, 0.4])) - 0.65 < 0 < allowed.highest[-1]
    assert (allowed.lowest <= allowed.likely_lowest).all()
    assert (allowed.likely_highest <= allowed.highest).all()


def test_a_model_that_never_varies_gains_next_to_nothing():
    answers = np.resize([0, 0, 1], 300)[:, None].repeat(8, axis=1)
    allowed = fit_gain_range(Probe(answers, np.ones(answers.shape)), 41)
    assert -0.01 < allowed.lowest.min() <= 0 <= allowed.highest.max() < 0.01

from collections import Counter
from itertools import product

import numpy as np
import pytest
from scipy import stats

from thinkroom.forecast.jury import LARGEST_JURY, vote_accuracy


@pytest.mark.parametrize(("size", "right", "correlation"), [*product([1, 2, 3, 4, 7], [0.3, 0.87], [0.2, 0.6])])
def test_with_one_wrong_answer_it_is_the_beta_binomial_majority(size, right, correlation):
    weight = 1 / correlation - 1
    votes = stats.betabinom(size, weight * right, weight * (1 - right))
    majority = (votes.sf(size // 2) + votes.sf((size - 1) // 2)) / 2
    assert vote_accuracy(size, right, correlation, 1) == pytest.approx(majority)


def test_independent_votes_equal_a_count_of_every_way_that_they_can_fall():
    chances = [0.4, *(0.6 * 0.7 * 0.3 ** np.arange(9))]
    won = 0.0
    for votes in product(range(len(chances)), repeat=4):
        counts = Counter(votes)
        leaders = [answer for answer, count in counts.items() if count == max(counts.values())]
        won += np.prod([chances[vote] for vote in votes]) * (0 in leaders) / len(leaders)
    assert vote_accuracy(4, 0.4, 0, 0.7) == pytest.approx(won, abs=1e-4)


@pytest.mark.parametrize("share", [0, 0.3, 1])
def test_two_agents_or_any_number_of_clones_are_no_better_than_one(share):
    assert vote_accuracy(2, 0.6, 0.2, share) == pytest.approx(0.6)
    assert vote_accuracy(9, 0.6, 1, share) == pytest.approx(0.6)
    assert [vote_accuracy(9, right, 0.2, share) for right in (0, 1)] == pytest.approx([0, 1])


def test_where_no_two_errors_agree_two_right_votes_win():
    votes = stats.binom(6, 0.3)
    assert vote_accuracy(6, 0.3, 0, 0) == pytest.approx(votes.sf(1) + votes.pmf(1) / 6)


def test_a_huge_group_wins_on_the_questions_where_the_right_answer_is_the_likeliest():
    likeliest = stats.beta(0.6 * 3, 0.4 * 3).sf(0.5 / 1.5)
    assert vote_accuracy(10**6 * LARGEST_JURY, 0.6, 0.25, 0.5) == pytest.approx(likeliest, abs=0.01)

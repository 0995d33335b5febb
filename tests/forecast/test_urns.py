from collections import Counter

import numpy as np
import pytest

from thinkroom.forecast.answer_patterns import ERROR_PATTERNS
from thinkroom.forecast.posterior import draw_columns
from thinkroom.forecast.urns import UNSEEN, Urns

URNS = Urns(discount=np.array([-1.0, -0.4, 0.0, 0.5]), strength=np.array([2.0, 1.2, 1.5, 1.0]))
"""Two answers, three answers, and two urns with no limit."""


def partitions(samples):
    """Every way to group so many samples, as sequences in which each new answer takes the next number."""
    sequences = [[0]]
    for _ in range(samples - 1):
        sequences = [[*sequence, answer] for sequence in sequences for answer in range(max(sequence) + 2)]
    return sequences


def counts_of(sequences):
    return np.array([np.bincount(sequence, minlength=len(sequence)) for sequence in sequences])


def sequential_chance(sequence, discount, strength):
    seen = Counter(sequence[:1])
    chance = 1.0
    for answer in sequence[1:]:
        weight = seen[answer] - discount if answer in seen else max(0, strength + discount * len(seen))
        chance *= weight / (seen.total() + strength)
        seen[answer] += 1
    return chance


@pytest.mark.parametrize("samples", [1, 2, 6])
def test_the_chances_of_all_partitions_sum_to_one(samples):
    counts = counts_of(partitions(samples))
    assert np.exp(URNS.log_likelihood(counts)).sum(0) == pytest.approx(1)
    assert np.exp(ERROR_PATTERNS.log_likelihood(counts)).sum(0) == pytest.approx(1)


def test_a_question_with_no_errors_fits_every_pattern_alike():
    assert ERROR_PATTERNS.log_likelihood(np.zeros((1, 3), int)) == pytest.approx(0, abs=1e-12)


def test_the_likelihood_is_that_of_drawing_one_sample_at_a_time():
    sequences = partitions(5)
    urns = list(zip(URNS.discount, URNS.strength, strict=True))
    expected = [[sequential_chance(sequence, *urn) for urn in urns] for sequence in sequences]
    assert np.exp(URNS.log_likelihood(counts_of(sequences))) == pytest.approx(np.array(expected), abs=1e-10)


@pytest.mark.parametrize("urn", [1, 2, 3])
def test_drawn_shares_give_the_chances_of_the_next_samples(urn):
    before = [0, 0, 0, 0, 1, 1, 2]
    counts = np.bincount(before)[None]

    def chance_of_next(*answers):
        parameters = (URNS.discount[urn], URNS.strength[urn])
        return sequential_chance([*before, *answers], *parameters) / sequential_chance(before, *parameters)

    def draw(tracked):
        return URNS.draw_shares(np.full((1, 20_000), urn), counts, counts[:, :tracked], np.random.default_rng(0))[0]

    assert draw(tracked=2)[:, :2].mean(0) == pytest.approx([chance_of_next(0), chance_of_next(1)], abs=0.005)

    # The next sample is new, and so the first unseen answer; the one after it gives that answer again.
    shares = draw(tracked=3)
    any_new = 1 - shares[:, :3].sum(1)
    assert np.mean(any_new * shares[:, -UNSEEN]) == pytest.approx(chance_of_next(3, 3), rel=0.05, abs=1e-9)


def test_a_recurring_error_goes_to_the_answer_that_repeats_or_else_perhaps_to_an_unseen_one():
    wrong = np.array([[3, 1], [1, 1]])
    last_pattern = ERROR_PATTERNS.log_likelihood(wrong).shape[1] - 1  # the recurring error takes 90%
    repeats, distinct = ERROR_PATTERNS.draw_shares(
        np.full((2, 5000), last_pattern), wrong, wrong, np.random.default_rng(0)
    )
    assert repeats.mean(0) == pytest.approx([0.9, 0, 0, 0, 0, 0])
    given_once, never_given = 2 * 0.9 * 0.1, 0.1**2
    assert np.mean(distinct[:, -UNSEEN] > 0) == pytest.approx(never_given / (given_once + never_given), abs=0.01)
    assert distinct.sum(1) == pytest.approx(0.9)


def test_columns_are_drawn_in_proportion_and_in_random_order():
    weights = np.array([[1.0, 0, 3, 4], [0, 0, 0, 2]])
    mixed, certain = draw_columns(weights, 800, np.random.default_rng(0))
    assert np.bincount(mixed).tolist() == [100, 0, 300, 400]
    assert np.mean(mixed[:400] == 3) == pytest.approx(0.5, abs=0.08)
    assert set(certain) == {3}

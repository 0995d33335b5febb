import math

import numpy as np
import pytest
from scipy.special import beta

from thinkroom import InputError, evidence
from thinkroom.evidence.contest import Contest


def run(rate, size=300, seed=0):
    """The scores of a run that is right at the given rate."""
    return (np.random.default_rng(seed).random(size) < rate).tolist()


def test_twenty_of_twenty_is_the_papers_value():
    result = evidence.against_chance([(20, 20), (0, 20)])
    assert isinstance(result, evidence.ChanceResult)
    assert math.log(result.e_value) == pytest.approx(6.729, abs=1e-3)
    assert (result.verdict, result.batches) == ("above chance", 1)


def test_later_batches_bet_on_the_earlier_rate_and_futility_stops():
    first = 13 * math.log(1.4) + 7 * math.log(0.6)
    assert math.log(evidence.against_chance([(13, 20), (6, 10)]).e_value) == pytest.approx(
        first + 6 * math.log(1.3) + 4 * math.log(0.7)
    )
    assert evidence.against_chance([(6, 20)]).verdict == "futile"


@pytest.mark.parametrize(("hits", "trials"), [(14, 20), (0, 9), (50, 50)])
def test_the_jeffreys_sequence_is_the_set_of_rates_not_rejected(hits, trials):
    rates = np.linspace(1e-6, 1 - 1e-6, 20001)
    mixture = beta(hits + 0.5, trials - hits + 0.5) / beta(0.5, 0.5)
    likelihood = rates**hits * (1 - rates) ** (trials - hits)
    kept = rates[mixture < 20 * likelihood]
    assert evidence.confidence_sequence(hits, trials) == pytest.approx((kept[0], kept[-1]), abs=1e-4)
    assert evidence.confidence_sequence(0, 0) == (0, 1)


def test_a_side_that_wins_every_pair_wins():
    assert evidence.paired_e_value([1] * 10, [0] * 10) == pytest.approx(1.5**9)
    assert evidence.paired_e_value([0] * 10, [1] * 10, one_sided=True) == 1


def test_class_weights_test_balanced_accuracy():
    classes = run(2 / 3, 600)
    always_yes, always_no = classes, [not positive for positive in classes]
    assert evidence.paired_e_value(always_yes, always_no) > 1e6
    assert evidence.paired_e_value(always_yes, always_no, classes) < 20
    assert evidence.paired_e_value(always_yes, always_no, np.array(classes)) < 20


def test_the_families_find_what_is_planted():
    low, low_too, high, best = run(0.5, seed=1), run(0.5, seed=2), run(0.8, seed=3), run(0.98, seed=4)
    closed = evidence.closed_test({"a": low, "b": low_too, "c": high})
    assert [finding.significant for finding in closed.values()] == [False, True, True]
    assert [finding.significant for finding in evidence.effort_declines([low, best, high])] == [False, True]
    assert [f.significant for f in evidence.larger_model_tests([high], [low, best])] == [True, False]
    assert [f.significant for f in evidence.larger_model_tests([low_too, best], [low, high])] == [False, True]
    (higher, favoured), (same, _) = evidence.across_data_sets([(low, high), (low, low_too)])
    assert higher == evidence.Significance(evidence.paired_e_value(high, low, one_sided=True) / 4, significant=True)
    assert favoured == 1
    assert not same.significant


def test_the_sequence_covers_at_all_times_and_equal_arms_rarely_part():
    trials, alpha, pairs = 150, 0.1, 3
    misses = false_winners = 0
    for seed in range(trials):
        scores = np.random.default_rng(seed).random((300, 3)) < [0.7, 0.7, 0.6]
        contest = Contest(3, alpha, margin=0)
        missed_true_difference = False
        for count, row in enumerate(scores.tolist(), 1):
            contest.add(dict(enumerate(row)))
            if count % 10 == 0:
                missed_true_difference |= contest.proven(0, 2, 0.1) or contest.proven(2, 0, -0.1)
                contest.look()
        misses += missed_true_difference
        false_winners += 0 in contest.beaten_by or 1 in contest.beaten_by
    assert max(misses, false_winners) <= alpha / pairs * trials


def test_the_interval_is_where_the_evidence_reaches_the_threshold():
    pair = evidence.Difference()
    for gap in [1] * 30 + [0] * 60 + [-1] * 10:
        pair.add(gap)
    low, high = pair.interval(0.05)
    assert 0 < low < pair.mean == 0.2 < high < 0.42
    assert math.exp(pair.log_evidence(1, low)) == pytest.approx(40, rel=1e-3)


def test_bad_numbers_are_refused():
    for bad in (lambda: evidence.confidence_sequence(5, 3), lambda: evidence.paired_e_value([1], [1, 0])):
        with pytest.raises(InputError):
            bad()

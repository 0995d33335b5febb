import numpy as np
import pytest
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import confint_proportions_2indep

from thinkroom.evidence.families import holm
from thinkroom.evidence.rates import ratio_interval


def test_holm_matches_statsmodels_and_counts_tests_that_were_not_made():
    rng = np.random.default_rng(0)
    for _ in range(3):
        p_values = list(rng.random(12) ** 6)
        expected, *_ = multipletests(p_values + [1] * 8, 0.05, "holm")
        assert holm(p_values, 0.05, family_size=20) == list(expected[:12])
    assert (holm([0.04, 0.02], 0.05, 2), holm([0.04, 0.02], 0.05, 3)) == ([True, True], [False, False])


@pytest.mark.parametrize("counts", [(36, 40, 16, 80), (2, 20, 12, 20), (500, 5500, 3300, 5500), (3, 7, 1, 9)])
def test_the_interval_on_a_ratio_matches_statsmodels(counts):
    expected = confint_proportions_2indep(*counts, method="score", compare="ratio", correction=False)
    assert ratio_interval(*counts) == pytest.approx(expected, rel=1e-4)


def test_the_interval_on_a_ratio_holds_it_at_every_extreme():
    for hits in (0, 1, 9, 10):
        for base_hits in (1, 9, 10):
            low, high = ratio_interval(hits, 10, base_hits, 10)
            assert 0 <= low <= hits / base_hits < high < 100
    assert ratio_interval(10, 10, 10, 10) == pytest.approx((10 / 13.8415, 1.38415), rel=1e-4)  # n / (n + z²)

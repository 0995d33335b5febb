import numpy as np
import pytest
from scipy import stats

from thinkroom import InputError
from thinkroom.theory import GainCurve, fit_gain_curve, gain_curve_intervals, rank_gain_curves

CAPS = np.array([32, 64, 128, 192, 256, 384, 512, 1024, 2048, 4096])
LAWS = {
    "hill": stats.fisk(2.5, scale=300),
    "burr": stats.burr12(2.5, 0.4, scale=300),
    "weibull": stats.weibull_min(2.5, scale=300),
    "power": stats.lomax(2.5, scale=300),
}


@pytest.mark.parametrize("form", LAWS)
def test_a_fit_recovers_the_distribution_of_the_same_name(form):
    curve = fit_gain_curve(CAPS[::-1], 0.8 * LAWS[form].cdf(CAPS[::-1]), form)
    assert (curve.ceiling, curve.midpoint, curve.steepness) == pytest.approx((0.8, 300, 2.5), rel=1e-3)
    assert curve([0, 700, 1e9]) == pytest.approx(0.8 * LAWS[form].cdf([0, 700, 1e9]), abs=1e-4)


def test_the_monotone_form_pools_a_dip_and_steps():
    curve = fit_gain_curve([10, 20, 30, 40], [0.1, 0.5, 0.3, 0.8], "monotone")
    assert curve([5, 10, 25, 39, 99]) == pytest.approx([0, 0.1, 0.4, 0.4, 0.8])


def test_ranking_scores_caps_that_were_left_out():
    accuracy = 0.8 * LAWS["burr"].cdf(CAPS)
    ranked = rank_gain_curves(CAPS, accuracy)
    assert ranked[0].curve.form == "burr"
    (steps,) = (score for score in ranked if score.curve.form == "monotone")
    rises = np.diff(accuracy, prepend=0)
    assert (steps.leave_one_out, steps.out_of_range) == pytest.approx((np.sqrt(np.mean(rises**2)), rises[-1]))


def test_the_interval_of_the_ceiling_is_about_binomial():
    rng = np.random.default_rng(0)
    solved = rng.random((400, 1)) < 0.7
    right = solved & (stats.fisk(6, scale=256).rvs((400, 1), rng) <= CAPS)
    intervals = gain_curve_intervals(CAPS, right, refits=100)
    exact = stats.binomtest(int(solved.sum()), 400).proportion_ci()
    assert intervals["ceiling"] == pytest.approx(tuple(exact), abs=0.02)
    assert intervals["midpoint"][0] < 256 < intervals["midpoint"][1]


@pytest.mark.parametrize(
    "call",
    [
        lambda: GainCurve(87.4, 256, 6.9),
        lambda: GainCurve(0.8),
        lambda: GainCurve(0.8, "256", 2),
        lambda: GainCurve(0.8, form="monotone"),
        lambda: GainCurve(0.8, 256, 2)(-1),
        lambda: fit_gain_curve([1, 2], [0.1, 0.2]),
        lambda: fit_gain_curve([1, 2, 2, 3], [0.1] * 4),
        lambda: fit_gain_curve([1, 2, 3], [0.1, np.nan, 0.2]),
        lambda: fit_gain_curve([1, 2, 3], [0.1] * 3, "cubic"),
        lambda: gain_curve_intervals(CAPS, [[1, 0], [1]]),
    ],
)
def test_bad_numbers_are_refused(call):
    with pytest.raises(InputError):
        call()

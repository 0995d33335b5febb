"""A plot is drawn only where it says something, and its words are about what it draws."""

import random

import pytest

import thinkroom
from tests.support.data import bank, solution, sums, write_rows
from thinkroom.report import charts_of, page_of
from thinkroom.report.chart import Axis, Bars, Chart, Series
from thinkroom.report.costs import cost_axis
from thinkroom.report.plots import svg
from thinkroom.report.worth import says_something


def chart(*series, shading=None):
    return Chart("Title", "Caption", Axis("x"), Axis("y", "share"), series, shading)


def titled(result):
    return {each.title: each for each in charts_of(result)}


def drawn(plot):
    return {series.label: series for series in plot.series if series.x}


def priced(name, usd, **keywords):
    rows = bank(40, 4, **keywords)
    return write_rows(f"{name}.jsonl", [row | {"usd": [usd] * 4} for row in rows])


@pytest.mark.parametrize(
    "plot",
    [
        chart(),
        chart(Series("a", [1], [0.5]), Series("b", [], [])),
        chart(Series("a", [1, 2], [0.5, 0.501])),
        chart(Series("a", [1, 2], [0.5, 0.52], intervals=[(0.3, 0.7), (0.3, 0.7)])),
        chart(shading=("share", [1, 2], [1, 2], [[0.38, 0.38], [0.45, 0.45]])),
        Bars("Title", "Caption", "replies", {"only": 3}),
    ],
    ids=["empty", "one point", "flat", "flat beside its intervals", "one colour across", "one bar"],
)
def test_a_plot_that_says_nothing_is_not_drawn(plot):
    assert not says_something(plot)


def test_short_replies_get_no_plot_of_caps_or_windows():
    plan = thinkroom.plan("example:tickets", max_calls=5)
    assert set(titled(plan)) <= {"Accuracy against cost", "Precision against coverage"}
    assert "cascade" not in titled(plan)["Accuracy against cost"].caption


def test_long_replies_keep_the_map_with_its_line():
    plot = titled(thinkroom.plan("example:sums", max_calls=3))["Debate size and window"]
    assert "solid line" in plot.caption and drawn(plot)


def test_priced_models_are_told_apart_in_dollars_and_without_useless_caps():
    plan = thinkroom.plan([priced("small", 1e-5), priced("large", 1e-3, seed=1, skill=(4, 1))], max_calls=3)
    plot = titled(plan)["Accuracy against cost"]
    series = drawn(plot)
    assert (series["small"].x[0], series["large"].x[0]) == pytest.approx((0.01, 1))
    assert series["small"].look != series["large"].look
    assert series["cascades"].style == "crosses" and "crosses" in plot.caption
    assert series["recommended"].y == [plan.recommended.accuracy]
    assert ">$1<" in svg(plot)

    everything = page_of(plan).tables[-1]
    assert not any("cap=" in row[0] for row in everything.rows)
    assert f"leaves out {len(plan.candidates) - len(everything.rows)} candidates" in everything.caption
    assert "Accuracy against the cap" not in titled(plan)


def test_a_free_model_stays_on_the_cost_axis():
    assert (cost_axis("usd", [0, 0.1]).scale, cost_axis("usd", [0.001, 0.1]).scale) == ("from zero", "log")


def test_a_tree_with_no_wrong_items_has_no_line_for_them():
    def lines(**keywords):
        return len(drawn(titled(thinkroom.tree(100, **keywords))["What more tiers keep and cost"]))

    assert (lines(), lines(error_rate=0.01)) == (2, 3)


def test_arms_that_never_differ_have_no_plots():
    def noisy(prompt):
        return f"Answer: {solution(prompt) if random.Random(prompt).random() < 0.7 else 0}"

    assert charts_of(thinkroom.compare(sums(20), noisy, strategies=["single", "vote:n=2"], ledger=None)) == []

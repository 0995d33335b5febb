import numpy as np
import pytest
import statsmodels.api as sm

from tests.support.logs import PLANTED, all_estimates, coder, labelled, researcher, simulated
from thinkroom.agents.audit import exponents
from thinkroom.agents.estimators import crowding, habits, hops, spending
from thinkroom.agents.estimators.alignment import LabelledRun, estimate_alignment
from thinkroom.agents.money.bills import bills_of
from thinkroom.agents.records import AgentRecord, CallUsage, Handoff
from thinkroom.agents.runs import group_into_runs
from thinkroom.delegation.constants import PAPER, traits_of


@pytest.fixture(scope="module")
def coders():
    return simulated(coder, 200, np.random.default_rng(1))


def agrees(estimate, fit, column=1, change=lambda x: x):
    """Our value, and the width of our interval, against a model with errors clustered by run."""
    assert estimate.value == pytest.approx(change(fit.params[column]), abs=0.01)
    assert np.ptp(estimate.interval) == pytest.approx(np.ptp(change(fit.conf_int()[column])), rel=0.25)


def test_planted_values_are_recovered():
    found = all_estimates(400, np.random.default_rng(2))
    for name, estimate in found.items():
        width = np.ptp(estimate.interval)
        assert abs(estimate.value - PLANTED[name]) < width < PLANTED[name], name


def test_intervals_hold():
    rng = np.random.default_rng(3)
    found = [item for _ in range(8) for item in all_estimates(40, rng).items() if item[1].interval]
    assert len(found) > 80
    assert np.mean([one.interval[0] <= PLANTED[name] <= one.interval[1] for name, one in found]) >= 0.88


def test_the_cost_fit_agrees_with_statsmodels(coders):
    run, _, calls, tokens = zip(*spending.context_bills(coders), strict=True)
    fit = sm.OLS(np.log(tokens), sm.add_constant(np.log(calls))).fit(cov_type="cluster", cov_kwds={"groups": run})
    agrees(spending.cost_exponent(coders), fit)


def test_the_item_hazard_agrees_with_statsmodels():
    runs = simulated(researcher, 150, np.random.default_rng(4))
    run, crowd, used, items = np.array(
        [
            (index, arrival.crowd, arrival.used, arrival.items)
            for index, run in enumerate(runs)
            for arrival in run.root.arrivals
        ]
    ).T
    model = sm.GLM(used, sm.add_constant(np.log(crowd)), sm.families.Poisson(), exposure=items)
    agrees(
        crowding.from_arrivals(runs, "used"),
        model.fit(cov_type="cluster", cov_kwds={"groups": run}),
        change=np.negative,
    )


def test_the_delegation_hazard_agrees_with_statsmodels(coders):
    rows = [
        (index, np.log1p(load), np.log(turn), turn == first)
        for index, run in enumerate(coders)
        for first in [run.root.handoffs[0].turn if run.root.handoffs else 10**6]
        for turn, load in enumerate(run.root.loads, 1)
        if turn <= first
    ]
    run, load, turn, event = np.array(rows).T
    fit = sm.Logit(event, sm.add_constant(np.c_[load, turn])).fit(disp=0, cov_type="cluster", cov_kwds={"groups": run})
    agrees(habits.delegation_hazard(coders)["odds_per_doubled_context"], fit, change=lambda x: 2**x)


def test_the_compaction_gap_is_not_fooled_by_size():
    rng, agents = np.random.default_rng(7), []
    for index, large in enumerate(rng.random(8000) < 0.5):
        compacts = rng.random() < 0.1 + 0.7 * large
        handoffs = [Handoff(1, 1)] * int(rng.random() < 0.1 + 0.4 * large + 0.15 * compacts)
        sized = {"results": 10 + 190 * int(large), "compactions": [None] * int(compacts), "handoffs": handoffs}
        agents.append(AgentRecord(id=str(index), format="codex", **sized))
    low, high = habits.compaction_gap(group_into_runs(agents)).interval
    assert 0.05 < low < 0.15 < high < 0.25


def test_alignment_agrees_with_statsmodels_and_is_not_fooled_by_baselines():
    rng = np.random.default_rng(5)
    rows = [row for row in labelled(1500, rng) if row.framework != "a"]  # whose baseline lies on the boundary
    counts, failed, other = np.array([(r.handoffs, r.failed, r.framework == "b") for r in rows], float).T
    found, x = estimate_alignment(rows), np.c_[np.ones(len(rows)), counts, other]
    with pytest.warns(Warning, match="link function"):
        fit = sm.GLM(1 - failed, x, sm.families.Binomial(sm.families.links.Log())).fit(start_params=[-0.3, -0.05, -0.3])
    agrees(found["alignment"], fit, change=np.exp)
    agrees(found["failure_slope"], sm.Logit(failed, np.c_[x[:, 0], np.log(counts), other]).fit(disp=0))
    assert estimate_alignment(labelled(500, rng, understood=1))["alignment"].value is None
    confounded = [LabelledRun(h, bool(rng.random() < h / 25), str(h)) for h in (4, 20) * 200]
    assert estimate_alignment(confounded)["alignment"].value is None


def test_too_little_data_gives_no_estimate():
    assert {one.value for one in all_estimates(4, np.random.default_rng(6)).values() if "too little" in one.basis} == {
        None
    }
    assert spending.cost_exponent(simulated(coder, 9, np.random.default_rng(6))).value is None


def test_tables_2_and_3_hold_the_planted_curves():
    runs = simulated(researcher, 300, np.random.default_rng(5))
    carried = {band.items_from: band for band in hops.carry_table(runs, 0)}
    assert {size: band.share for size, band in carried.items()} == pytest.approx(
        {1: 0.6, 3: 0.6 * 3**-0.2, 9: 0.6 * 10**-0.2}, abs=0.04
    )
    assert carried[9].carried == pytest.approx(10 * carried[9].share)
    assert hops.carry_table(runs, 0.2)[0].share == pytest.approx((carried[1].share - 0.2) / 0.8)

    cells = {cell.crowd_from: cell for cell in crowding.use_table(runs)}
    assert {cell.chances_from for cell in cells.values()} == {1}
    assert sum(cell.items for cell in cells.values()) == sum(one.items for run in runs for one in run.root.arrivals)
    for low, high in ((1, 4), (5, 14), (15, 29), (30, 59)):
        assert 0.5 * high**-0.35 - 0.02 < cells[low].share < 0.5 * low**-0.35 + 0.02


def test_each_format_and_model_gets_its_own_exponents():
    def agent(log_format, model, exponent, calls):
        usage = CallUsage(round(1000 * calls ** (exponent - 1)), 0, model=model)
        return AgentRecord(id=f"{model} {calls}", format=log_format, calls=[usage] * calls)

    planted = [("claude-code", "claude-opus-4-7", 1.45), ("codex", "gpt-5.2", 1.337)]
    runs = group_into_runs(
        [agent(*kind, calls) for kind in planted for calls in range(2, 40, 3)] + [agent("codex", "rare", 1.337, 9)]
    )
    traits = traits_of(PAPER)
    formats = exponents.by_format(runs, bills_of(runs, {}), traits)
    models = exponents.by_model(runs, bills_of(runs, {}), traits)
    for log_format, model, exponent in planted:
        assert formats[log_format].cost_exponent.value == pytest.approx(exponent, abs=0.001)
        assert models[model].dollar_exponent.value == pytest.approx(exponent, abs=0.001)
    assert [formats[name].crossover for name, _, _ in planted] == pytest.approx([223, 851], rel=0.01)
    assert (models["rare"].cost_exponent.value, models["rare"].crossover) == (None, None)

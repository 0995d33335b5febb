"""The plots of a plan."""

from collections.abc import Iterator, Sequence

import numpy as np

from thinkroom.core.plan import Candidate, PlanData
from thinkroom.core.room import MIN_ROOM
from thinkroom.core.spec import READING, parse_spec
from thinkroom.forecast.gain_curves import fit_gain_curve
from thinkroom.forecast.synergy import Agent, Window, collapse_group, forecast_group
from thinkroom.planning.page import cost_of
from thinkroom.report.chart import Axis, Chart, Series, Style

_LARGEST_GROUP = 12


def charts(plan: PlanData) -> Iterator[Chart]:
    if not plan.candidates:
        return
    within = plan.budget is not None and plan.budget.unit == plan.cost
    unit = {"usd": "dollars"}.get(plan.cost, plan.cost)
    cost = Axis(f"{unit} a question", "log", {"budget": plan.budget.value} if plan.budget and within else {})
    accuracy = Axis("accuracy", "share")

    def series(label: str, candidates: Sequence[Candidate], style: Style, intervals: bool = False) -> Series:
        own = sorted(candidates, key=lambda candidate: cost_of(plan, candidate))
        costs, ends = [cost_of(plan, c) for c in own], [c.interval for c in own if intervals]
        return Series(label, costs, [c.accuracy for c in own], style, ends)

    shown = [
        series("the best for its cost", [c for c in plan.candidates if c.frontier], "line", True),
        series("other candidates", [c for c in plan.candidates if not c.frontier], "cloud"),
        series("recommended", [plan.recommended] if plan.recommended else [], "choice"),
    ]
    yield Chart(
        "Accuracy against cost", "Forecast. The band is the 95% interval on new questions.", cost, accuracy, shown
    )

    if by_cap := [
        Series(p.model, list(dict(p.by_cap)), list(dict(p.by_cap).values()), "line") for p in plan.probes if p.by_cap
    ]:
        caption = "One call, on the probe's samples. A reply that is cut off counts as not right."
        yield Chart("Accuracy against the cap", caption, Axis("cap on output tokens"), accuracy, by_cap)
    yield from _window_map(plan)

    specs = [(parse_spec(c.strategy), c) for c in plan.candidates if not c.rule]
    if readers := [(spec, c) for spec, c in specs if spec.name in READING]:
        spec, reader = max(readers, key=lambda pair: pair[1].accuracy)
        same = [(s, c) for s, c in specs if c.models[0] == reader.models[0] and s.cap == spec.cap]
        shown = [
            series("fixed vote", [c for s, c in same if s.name in ("single", "vote") and not s.get("lead")], "marked")
        ]
        shown += [series(name, [c for s, c in same if s.name == name], "points", True) for name in READING]
        basis = "by theory alone" if reader.basis == "theory" else "from measured revisions"
        caption = f"Reading pays where it stands above the vote. It is forecast {basis}, with 95% intervals."
        yield Chart("Debate against vote", caption, cost, accuracy, shown)


def _window_map(plan: PlanData) -> Iterator[Chart]:
    probe = plan.probes[0] if plan.probes else None
    if not probe or probe.error_correlation is None or probe.strongest_error_share is None:
        return
    if len({accuracy for _, accuracy in probe.by_cap}) < 3 or not probe.message_tokens:
        return
    curve = fit_gain_curve(list(dict(probe.by_cap)), list(dict(probe.by_cap).values()))
    agent = Agent(curve, max(0.0, probe.error_correlation), probe.strongest_error_share)
    question, longest = probe.prompt_tokens or 0, max(MIN_ROOM, probe.by_cap[-1][0])
    widest = max(question + _LARGEST_GROUP * probe.message_tokens + 1.5 * longest, 1.1 * (plan.window or 0))
    sizes = np.linspace(1, _LARGEST_GROUP, 34).tolist()
    tokens = np.geomspace(max(question + 64 + MIN_ROOM, widest / 50), widest + 200, 90).tolist()
    windows = [Window(size, question, probe.message_tokens, cap=longest) for size in tokens]
    shares = [[forecast_group(agent, window, size).accuracy for window in windows] for size in sizes]
    ends = {window.tokens: collapse_group(agent, window) for window in windows}
    edge = {size: end for size, end in ends.items() if end and 1 < end <= _LARGEST_GROUP}
    yield Chart(
        "Debate size and window",
        f"By the closed form for {probe.model}, so by theory alone. Past the collapse line, reading leaves too little "
        "room and the group amplifies a wrong answer.",
        Axis("window, in tokens", "log", rules={"your window": plan.window} if plan.window else {}),
        Axis("agents", "count"),
        [Series("collapse", list(edge), list(edge.values()), "line")],
        ("accuracy", tokens, sizes, shares),
    )

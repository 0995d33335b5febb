"""The plots of a plan."""

from collections.abc import Iterator, Sequence

import numpy as np

from thinkroom.core.plan import Candidate, PlanData
from thinkroom.core.room import MIN_ROOM
from thinkroom.forecast.gain_curves import fit_gain_curve
from thinkroom.forecast.synergy import Agent, Window, collapse_group, forecast_group
from thinkroom.planning.shortlist import cost_of, names_of
from thinkroom.report.chart import Axis, Chart, Series, Style
from thinkroom.strategies import STRATEGIES, parse_spec

LEAST_COVERAGE = 0.02
"""The precision of fewer answers than this is only noise."""
LARGEST_GROUP = 12
"""The map of debate sizes ends here, half as far again as the largest group that a plan lists."""
MAP_ROWS, MAP_COLUMNS = 34, 90
"""The sizes and the windows at which that map is shaded: enough to look smooth."""
MAP_SPAN = 50
"""Its widest window is at most this many times its narrowest."""
FEWEST_CURVE_POINTS = 3
"""A gain curve has three parameters."""


def charts(plan: PlanData) -> Iterator[Chart]:
    """Return each plot that the plan has the figures for."""
    if plan.candidates:
        yield _accuracy_against_cost(plan)
        yield from _precision_against_coverage(plan)
        yield from _accuracy_against_waiting(plan)
        yield from _accuracy_against_cap(plan)
        yield from _window_map(plan)
        yield from _debate_against_vote(plan)


def _cost_axis(plan: PlanData) -> Axis:
    name = "dollars for 1,000 questions" if plan.cost == "usd" else f"{plan.cost} a question"
    rules = {"budget": _scale(plan) * plan.budget.value} if plan.budget and plan.budget.unit == plan.cost else {}
    return Axis(name, "log", rules)


def _scale(plan: PlanData) -> int:
    """Return the questions whose cost is plotted. One question's dollars are too few to read."""
    return 1000 if plan.cost == "usd" else 1


def _series(
    plan: PlanData, label: str, candidates: Sequence[Candidate], style: Style, with_intervals: bool = False
) -> Series:
    ordered = sorted(candidates, key=lambda candidate: cost_of(plan, candidate))
    costs = [_scale(plan) * cost_of(plan, candidate) for candidate in ordered]
    intervals = [candidate.interval for candidate in ordered] if with_intervals else []
    return Series(label, costs, [candidate.measured for candidate in ordered], style, intervals)


def _accuracy_against_cost(plan: PlanData) -> Chart:
    frontier = [candidate for candidate in plan.candidates if candidate.frontier]
    others = [candidate for candidate in plan.candidates if not candidate.frontier]
    series = [
        _series(plan, "the best for its cost", frontier, "line", with_intervals=True),
        _series(plan, "other candidates", others, "cloud"),
        _series(plan, "recommended", [plan.recommended] if plan.recommended else [], "choice"),
        _series(plan, "today", [plan.baseline] if plan.baseline else [], "points"),
        _series(plan, "the knee", [plan.knee] if plan.knee else [], "points"),
    ]
    caption = "Forecast. The band is the 95% interval on new questions."
    drawn = [each for each in series if each.x]
    return Chart(_title(plan, "cost"), caption, _cost_axis(plan), _accuracy_axis(plan), drawn)


def _accuracy_axis(plan: PlanData) -> Axis:
    return Axis(plan.measure, "share", {"target": plan.target} if plan.target else {})


def _title(plan: PlanData, against: str) -> str:
    return f"{plan.measure.capitalize()} against {against}"


def _precision_against_coverage(plan: PlanData) -> Iterator[Chart]:
    cuts = [cut for cut in plan.precision_curve if cut.coverage.value >= LEAST_COVERAGE]
    shares = {cut.coverage.value: cut.precision for cut in cuts if cut.precision}
    pick = plan.recommended
    if len(shares) < 2 or pick is None:
        return
    series = [Series.of_shares("the recommendation, at each threshold", shares, "line")]
    if pick.coverage and pick.precision:
        series.append(Series("its threshold", [pick.coverage], [pick.precision], "choice"))
    good = "in agreement" if plan.reference else "right"
    yield Chart(
        "Precision against coverage",
        f"Forecast. Keeping only the surest answers makes those more often {good}. The band is the 95% interval.",
        Axis("answers kept", "share"),
        Axis(f"{good} among those", "share", {"asked for": plan.precision} if plan.precision else {}),
        series,
    )


def _accuracy_against_waiting(plan: PlanData) -> Iterator[Chart]:
    if not plan.max_seconds:
        return

    def timed(label: str, candidates: Sequence[Candidate], style: Style) -> Series:
        points = [(each.seconds.p95, each.measured) for each in candidates if each.seconds]
        return Series(label, [wait for wait, _ in points], [accuracy for _, accuracy in points], style)

    series = [timed("candidates", plan.candidates, "cloud")]
    if plan.recommended:
        series.append(timed("recommended", [plan.recommended], "choice"))
    waiting = Axis("seconds within which 95% of answers come", rules={"limit": plan.max_seconds})
    yield Chart(_title(plan, "waiting"), "Forecast, with no queueing.", waiting, _accuracy_axis(plan), series)


def _accuracy_against_cap(plan: PlanData) -> Iterator[Chart]:
    series = []
    for probe in plan.probes:
        if len({cap for cap, _ in probe.by_cap}) > 1 and not probe.dropped_after:
            caps, accuracies = zip(*probe.by_cap, strict=True)
            series.append(Series(probe.variant or probe.model, caps, accuracies, "line"))
    if series:
        caption = "One call, on the probe's samples. A reply that is cut off counts against it."
        yield Chart(_title(plan, "the cap"), caption, Axis("cap on output tokens"), Axis(plan.measure, "share"), series)


def _debate_against_vote(plan: PlanData) -> Iterator[Chart]:
    """Set the candidates that read beside fixed votes, on the model and at the cap of the best of them."""
    listed = [(parse_spec(candidate.strategy), candidate) for candidate in plan.candidates if not candidate.rule]
    readers = [(strategy, candidate) for strategy, candidate in listed if strategy.reads_replies]
    if not readers:
        return
    best_strategy, best = max(readers, key=lambda pair: pair[1].measured)
    alike = [
        (strategy, candidate)
        for strategy, candidate in listed
        if names_of(candidate)[0] == names_of(best)[0] and strategy.cap == best_strategy.cap
    ]
    fixed_votes = [
        candidate for strategy, candidate in alike if strategy.is_plain_vote and "lead" not in strategy.given
    ]
    series = [_series(plan, "fixed vote", fixed_votes, "marked")]
    for name, kind in STRATEGIES.items():
        if kind.reads_replies:
            own = [candidate for strategy, candidate in alike if strategy.name == name]
            series.append(_series(plan, name, own, "points", with_intervals=True))
    basis = "by theory alone" if best.basis == "theory" else "from measured revisions"
    caption = f"Reading pays where it stands above the vote. It is forecast {basis}, with 95% intervals."
    yield Chart("Debate against vote", caption, _cost_axis(plan), Axis(plan.measure, "share"), series)


def _window_map(plan: PlanData) -> Iterator[Chart]:
    """Shade the closed form's accuracy for each size of debate and each window, for the first model."""
    probe = plan.probes[0] if plan.probes else None
    if not probe or probe.error_correlation is None or probe.strongest_error_share is None or not probe.message_tokens:
        return
    if len({accuracy for _, accuracy in probe.by_cap}) < FEWEST_CURVE_POINTS:
        return
    caps, accuracies = zip(*probe.by_cap, strict=True)
    agent = Agent(fit_gain_curve(caps, accuracies), max(0.0, probe.error_correlation), probe.strongest_error_share)
    windows = _windows(probe.prompt_tokens or 0, probe.message_tokens, max(MIN_ROOM, caps[-1]), plan.window)
    sizes = np.linspace(1, LARGEST_GROUP, MAP_ROWS).tolist()
    shading = [[forecast_group(agent, window, size).accuracy for window in windows] for size in sizes]
    collapses = {window.tokens: collapse_group(agent, window) for window in windows}
    line = {tokens: size for tokens, size in collapses.items() if size and 1 < size <= LARGEST_GROUP}
    yield Chart(
        "Debate size and window",
        f"By the closed form for {probe.model}, so by theory alone. Past the collapse line, reading leaves too little "
        "room and the group amplifies a wrong answer.",
        Axis("window, in tokens", "log", rules={"your window": plan.window} if plan.window else {}),
        Axis("agents", "count"),
        [Series("collapse", list(line), list(line.values()), "line")],
        ("accuracy", [window.tokens for window in windows], sizes, shading),
    )


def _windows(question: float, message: float, longest: int, users_window: int | None) -> list[Window]:
    """Return windows from one that barely holds the question to one with room to spare for the largest group."""
    barely = question + Window.overhead + MIN_ROOM
    roomy = question + LARGEST_GROUP * message + 1.5 * longest
    widest = max(roomy, 1.1 * (users_window or 0), 2 * barely)  # the user's own window must not lie on the edge
    sizes = np.geomspace(max(barely, widest / MAP_SPAN), widest, MAP_COLUMNS).tolist()
    return [Window(size, question, message, cap=longest) for size in sizes]

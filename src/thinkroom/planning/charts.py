"""The plots of a plan."""

from collections.abc import Iterator

import numpy as np

from thinkroom.core.plan import PlanData, ProbeSummary
from thinkroom.core.room import MIN_ROOM
from thinkroom.forecast.gain_curves import fit_gain_curve
from thinkroom.forecast.synergy import Agent, Window, collapse_group, forecast_group
from thinkroom.planning.candidate_charts import against_cost, against_waiting, debate_against_vote, look_of
from thinkroom.planning.worth_showing import lists_cap_that_saves
from thinkroom.report.chart import Axis, Chart, Series

LEAST_COVERAGE = 0.02
"""The precision of fewer answers than this is only noise."""
LEAST_RISE_IN_PRECISION = 0.03
"""Unless a precision was asked for, its curve is drawn only where abstaining adds this much."""
OFTEN_CUT_OFF = 0.05
"""Where this share of the samples is cut off, the cap matters even though no lower one saves anything."""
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
        yield against_cost(plan)
        yield from _precision_against_coverage(plan)
        yield from against_waiting(plan)
        yield from _accuracy_against_cap(plan)
        yield from debate_against_vote(plan)
        yield from _window_map(plan)


def _precision_against_coverage(plan: PlanData) -> Iterator[Chart]:
    cuts = [cut for cut in plan.precision_curve if cut.coverage.value >= LEAST_COVERAGE]
    shares = {cut.coverage.value: cut.precision for cut in cuts if cut.precision}
    pick = plan.recommended
    if len(shares) < 2 or pick is None:
        return
    rise = max(share.value for share in shares.values()) - shares[max(shares)].value
    if rise < LEAST_RISE_IN_PRECISION and not plan.precision:
        return
    series = [Series.of_shares("", shares, "line")]
    if pick.coverage and pick.precision:
        series.append(Series("the plan's threshold", [pick.coverage], [pick.precision], "choice"))
    caption = (
        "The recommended candidate can abstain on its most doubtful answers, and leave them to a person. The line "
        f"forecasts the {plan.measure} of the answers that it keeps, and the band is the 95% interval."
    )
    if not plan.precision:
        caption += " To plan for that, add --precision."
    yield Chart(
        "Precision against coverage",
        caption,
        Axis("share of answers kept (coverage)", "share"),
        Axis(f"{plan.measure} of those (precision)", "share", {"asked for": plan.precision} if plan.precision else {}),
        series,
    )


def _accuracy_against_cap(plan: PlanData) -> Iterator[Chart]:
    """Yield one call's accuracy at each cap, if a lower cap would save something or replies are often cut off."""
    probes = [probe for probe in plan.probes if len(probe.by_cap) > 1 and not probe.dropped_after]
    if not lists_cap_that_saves(plan) and all(probe.cut_off < OFTEN_CUT_OFF for probe in probes):
        return
    series = []
    for probe in probes:
        caps, accuracies = zip(*probe.by_cap, strict=True)
        name = _name_of(probe)
        look = look_of(plan, name)
        if look is not None:
            series.append(Series(name, caps, accuracies, "marked", look=look))
    yield Chart(
        f"{plan.measure.capitalize()} against the cap",
        "This is how one call would have done on the probe under each cap. A reply that is longer than the cap is "
        "cut off, and counts as a miss. Where a line levels off, a higher cap adds little.",
        Axis("cap on output tokens"),
        Axis(plan.measure, "share"),
        series,
    )


def _name_of(probe: ProbeSummary) -> str:
    return probe.variant or probe.model


def _window_map(plan: PlanData) -> Iterator[Chart]:
    """Shade the closed form's accuracy for each size of debate and each window, for the first model that was kept."""
    probe = next((probe for probe in plan.probes if not probe.dropped_after), None)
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
    caption = (
        f"The colour is the accuracy of a debate among agents of {_name_of(probe)}, by theory alone. Each agent "
        "must fit the others' drafts into its window, which leaves it less room to think."
    )
    series = []
    if len(line) > 1:
        series.append(Series("where the debate collapses", list(line), list(line.values()), "line"))
        caption += " To the left of the solid line, so little room is left that the group favours a wrong answer."
    yield Chart(
        "Debate size and window",
        caption,
        Axis("window in tokens (log scale)", "log", rules={"your window": plan.window} if plan.window else {}),
        Axis("agents in the debate", "count"),
        series,
        ("accuracy", [window.tokens for window in windows], sizes, shading),
    )


def _windows(question: float, message: float, longest: int, users_window: int | None) -> list[Window]:
    """Return windows from one that barely holds the question to one with room to spare for the largest group."""
    barely = question + Window.overhead + MIN_ROOM
    roomy = question + LARGEST_GROUP * message + 1.5 * longest
    widest = max(roomy, 1.1 * (users_window or 0), 2 * barely)  # the user's own window must not lie on the edge
    sizes = np.geomspace(max(barely, widest / MAP_SPAN), widest, MAP_COLUMNS).tolist()
    return [Window(size, question, message, cap=longest) for size in sizes]

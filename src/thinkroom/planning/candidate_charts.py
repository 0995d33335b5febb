"""The plots of a plan in which each point is a candidate."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from thinkroom.core.plan import Candidate, PlanData
from thinkroom.planning.shortlist import asks_about_reading, cost_of, names_of
from thinkroom.planning.worth_showing import has_lower_cap, worth_showing
from thinkroom.report.chart import Axis, Chart, Series, Style
from thinkroom.report.costs import cost_axis, plotted_cost
from thinkroom.strategies import STRATEGIES, parse_spec

MOST_NAMED_SERIES = 9
"""A plot has this many markers that can be told apart. Any further variants are grey dots."""


@dataclass(frozen=True)
class _Plotter:
    """Turns candidates into series of their accuracy against one kind of cost, which `x_of` gives."""

    plan: PlanData
    x_of: Callable[[Candidate], float]

    def series(self, label: str, candidates: Sequence[Candidate], style: Style, with_intervals: bool = False) -> Series:
        """Return the candidates as one series, from left to right."""
        ordered = sorted(candidates, key=self.x_of)
        intervals = [candidate.interval for candidate in ordered] if with_intervals else []
        accuracies = [candidate.measured for candidate in ordered]
        return Series(label, list(map(self.x_of, ordered)), accuracies, style, intervals)

    def best_of(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        """Return the candidates that are more accurate than all those to their left."""
        best: list[Candidate] = []
        for candidate in sorted(candidates, key=lambda each: (self.x_of(each), -each.measured)):
            if not best or candidate.measured > best[-1].measured:
                best.append(candidate)
        return best

    def of_candidates(self, candidates: Sequence[Candidate]) -> list[Series]:
        """Return the series in which these candidates are easiest to tell apart."""
        if self.plan.strategies and len(candidates) <= MOST_NAMED_SERIES:
            return [self.series(self._label(each), [each], "points", with_intervals=True) for each in candidates]
        if len(self.plan.probes) > 1:
            return [*self._of_each_variant(candidates), *self._of_teams(candidates)]
        best = self.best_of(candidates)
        others = [candidate for candidate in candidates if candidate not in best]
        return [
            self.series("the best candidates", best, "line", with_intervals=True),
            self.series("other candidates", others, "cloud"),
        ]

    def landmarks(self) -> list[Series]:
        """Return the marks on the candidates that the page's first lines speak of."""
        today = self.plan.baseline if self.plan.reference_cost is None else None
        knee = self.plan.knee
        if knee and today and (self.x_of(knee), knee.measured) == (self.x_of(today), today.measured):
            knee = None  # two marks on one point would blur
        marks: list[tuple[str, Candidate | None, Style]] = [
            ("recommended", self.plan.recommended, "choice"),
            ("today's one call", today, "ring"),
            ("the knee", knee, "frame"),
        ]
        return [self.series(label, [candidate], style) for label, candidate, style in marks if candidate]

    def _label(self, candidate: Candidate) -> str:
        if len(self.plan.probes) == 1:
            return candidate.strategy
        return f"{candidate.strategy} on {', '.join(names_of(candidate))}"

    def _of_each_variant(self, candidates: Sequence[Candidate]) -> Iterator[Series]:
        """Yield the best candidates of each variant."""
        unnamed = []
        for probe in self.plan.probes:
            name = probe.variant or probe.model
            best = self.best_of([each for each in candidates if names_of(each) == [name]])
            look = look_of(self.plan, name)
            if look is None:
                unnamed += best
            else:
                yield replace(self.series(name, best, "marked"), look=look)
        yield self.series("other variants", unnamed, "cloud")

    def _of_teams(self, candidates: Sequence[Candidate]) -> Iterator[Series]:
        """Yield the best of the candidates that use several variants, by how they use them."""
        teams = [(parse_spec(each.strategy), each) for each in candidates if len(names_of(each)) > 1]
        cascades = [each for strategy, each in teams if strategy.needs_several_models]
        readers = [each for strategy, each in teams if strategy.reads_replies]
        votes = [each for _, each in teams if each not in cascades and each not in readers]
        yield self.series("cascades", self.best_of(cascades), "crosses")
        yield self.series("mixed votes", self.best_of(votes), "pluses")
        yield self.series("mixed debate or revision", self.best_of(readers), "points")


def look_of(plan: PlanData, variant: str) -> int | None:
    """Return the number of the colour and marker that a variant has in every plot, or None for a grey dot.

    If there are more variants than markers, the markers go to the recommended variants and then to the most accurate.
    """
    accuracies = {probe.variant or probe.model: probe.measured for probe in plan.probes}
    picked = names_of(plan.recommended) if plan.recommended else []
    ranked = sorted(accuracies, key=lambda name: (name not in picked, -accuracies[name]))
    named = [name for name in accuracies if name in ranked[:MOST_NAMED_SERIES]]
    return named.index(variant) if variant in named else None


def against_cost(plan: PlanData) -> Chart:
    """Return the candidates' accuracy against their cost, with each variant in a look of its own."""
    plotter = _cost_plotter(plan)
    candidates = _plotted(plan)
    series = plotter.of_candidates(candidates)
    opening = "These are forecasts for new questions. Higher and further left is better."
    return Chart(
        f"{plan.measure.capitalize()} against cost",
        " ".join([opening, *_how_to_read(plan, series, "cost"), *_passed_over(plan, series)]),
        _cost_axis(plan, [*candidates, *filter(None, [plan.baseline])]),
        _accuracy_axis(plan),
        [*series, *plotter.landmarks()],
    )


def against_waiting(plan: PlanData) -> Iterator[Chart]:
    """Yield the candidates' accuracy against their waiting time, if the plan has a limit on that."""
    if not plan.max_seconds:
        return
    plotter = _Plotter(plan, lambda candidate: candidate.seconds.p95 if candidate.seconds else 0.0)
    series = plotter.of_candidates([candidate for candidate in _plotted(plan) if candidate.seconds])
    timed_pick = [plan.recommended] if plan.recommended and plan.recommended.seconds else []
    opening = "These are forecasts, with no time spent in a queue. The upright dotted line is your limit."
    yield Chart(
        f"{plan.measure.capitalize()} against waiting time",
        " ".join([opening, *_how_to_read(plan, series, "waiting time")]),
        Axis("seconds within which 95% of answers come", "from zero", {"limit": plan.max_seconds}),
        _accuracy_axis(plan),
        [*series, plotter.series("recommended", timed_pick, "choice")],
    )


def debate_against_vote(plan: PlanData) -> Iterator[Chart]:
    """Yield a plot of the strategies that read earlier replies, such as debate, beside votes of a fixed size.

    To compare like with like, it shows one variant and one cap: those of the most accurate such strategy.
    """
    listed = [(parse_spec(each.strategy), each) for each in plan.candidates if not each.rule and _is_asked(plan, each)]
    readers = [(strategy, candidate) for strategy, candidate in listed if strategy.reads_replies]
    if not readers:
        return
    best_strategy, best = max(readers, key=lambda pair: pair[1].measured)
    variant = names_of(best)[0]
    alike = [
        (strategy, candidate)
        for strategy, candidate in listed
        if names_of(candidate)[0] == variant and strategy.cap == best_strategy.cap
    ]
    votes = [candidate for strategy, candidate in alike if strategy.is_plain_vote and "lead" not in strategy.given]
    if len(votes) < 2:  # they would make no line to stand above
        return

    plotter = _cost_plotter(plan)
    series = [replace(plotter.series("vote of a fixed size", votes, "marked"), look=look_of(plan, variant))]
    drawn_readers = []
    for name, kind in STRATEGIES.items():
        if kind.reads_replies:
            own = [candidate for strategy, candidate in alike if strategy.name == name]
            series.append(plotter.series(name, own, "points", with_intervals=True))
            drawn_readers += own
    caption = (
        f"The line shows votes of {variant}. A strategy whose calls read earlier replies is worth its cost only if it "
        f"stands above that line. {_basis_in_words(drawn_readers)} The bars are 95% intervals."
    )
    cost = _cost_axis(plan, [*votes, *drawn_readers])
    yield Chart("Does reading beat a vote?", caption, cost, Axis(plan.measure, "share"), series)


def _basis_in_words(readers: Sequence[Candidate]) -> str:
    by_theory = [reader.basis == "theory" for reader in readers]
    if all(by_theory):
        return "These forecasts rest on theory alone."
    if any(by_theory):
        return "Some of these forecasts rest on theory alone, and the others on revisions that were measured."
    return "These forecasts rest on revisions that were measured."


def _plotted(plan: PlanData) -> list[Candidate]:
    """Return the candidates to draw.

    A candidate with a lower cap is left out if the plan objects to it, because it would look like a bargain.
    """
    if plan.strategies:
        return plan.candidates
    return [
        candidate
        for candidate in worth_showing(plan)
        if _is_asked(plan, candidate) and not (candidate.objection and has_lower_cap(plan, candidate))
    ]


def _is_asked(plan: PlanData, candidate: Candidate) -> bool:
    """Say whether to draw a candidate. A forecast from theory alone is drawn only if the plan asks about reading.

    Without a context window, theory says only that reading earlier replies costs more, which is not worth a plot.
    """
    return candidate.basis != "theory" or asks_about_reading(plan)


def _how_to_read(plan: PlanData, series: Sequence[Series], against: str) -> Iterator[str]:
    """Return a sentence on each kind of mark that these series draw."""
    lines = {each.style for each in series if len(each.x) > 1}
    marks = {each.style for each in series if each.x}
    one = "variant" if plan.task.prompts or plan.task.systems else "model"
    if "line" in lines:
        yield f"The line joins the candidates that are best for their {against}, and the band is their 95% interval."
    elif any(each.intervals for each in series):
        yield "A vertical bar is a 95% interval."
    if "marked" in lines:
        yield f"Each line joins the candidates of one {one} that are best for their {against}."
    elif "marked" in marks:
        yield f"Each {one} has a marker of its own."
    if "crosses" in marks:
        yield f"The crosses are the best cascades, which pass doubtful questions on to another {one}."
    if "pluses" in marks:
        yield f"The plus signs are the best votes that mix several {one}s."


def _passed_over(plan: PlanData, series: Sequence[Series]) -> Iterator[str]:
    """Return a sentence on why the star is not the highest point, if the reason is an objection."""
    pick = plan.recommended
    highest = max((accuracy for each in series for accuracy in each.y), default=0.0)
    if pick is None or highest <= pick.measured + plan.tolerance / 100:
        return
    if any(candidate.objection and candidate.measured == highest for candidate in plan.candidates):
        yield "Some candidates above the star were passed over, and the table of all candidates says why."


def _cost_plotter(plan: PlanData) -> _Plotter:
    return _Plotter(plan, lambda candidate: plotted_cost(cost_of(plan, candidate), plan.cost))


def _cost_axis(plan: PlanData, candidates: Sequence[Candidate]) -> Axis:
    budget = plan.budget.value if plan.budget and plan.budget.unit == plan.cost else None
    return cost_axis(plan.cost, [cost_of(plan, candidate) for candidate in candidates], budget)


def _accuracy_axis(plan: PlanData) -> Axis:
    return Axis(plan.measure, "share", {"target": plan.target} if plan.target else {})

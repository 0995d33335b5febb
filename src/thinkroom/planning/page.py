"""The page of a plan."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from thinkroom.core.plan import Candidate, PlanData
from thinkroom.core.words import achieved, cost_in_words, counted, money, number, percent, span
from thinkroom.report.mistakes import breakdown_tables
from thinkroom.report.page import Page, Table, origin, spent, unmeasured
from thinkroom.strategies import Vote, parse_spec

SHOWN_WHOLE = 12
"""The most candidates that the terminal shows without choosing among them."""
FRONTIER_STEPS = (1 / 4, 2 / 4, 3 / 4)
"""Where along the frontier a shortlist takes further candidates."""
_VERDICTS = {
    "better": "proven better than a single call",
    "worse": "proven worse than a single call",
    "equivalent": "proven within a point of a single call",
    "undecided": "not yet proven different from a single call",
}


def page(plan: PlanData) -> Page:
    """Return the recommendation, its reasons and the candidates."""
    if not plan.candidates:
        nothing = unmeasured("Plan", plan)
        return replace(nothing, lines=nothing.lines + plan.advice)
    return Page(
        title="Plan",
        decision=_headline(plan),
        lines=[plan.reason, *_confirmation(plan)],
        tables=[
            _candidates(plan, _shortlist(plan)),
            _probes(plan),
            *breakdown_tables({str(place): probe for place, probe in enumerate(plan.probes, 1)}),
            _candidates(plan, plan.candidates, "All candidates"),
        ],
        failures=plan.failures,
        notes=[*_played(plan), *plan.advice, *_reading(plan), _source(plan), *spent(plan)],
        method=[
            "A cap only cuts a reply short, so one set of samples serves every cap. Votes are played on the real "
            "samples, and on simulated continuations from a model that is pooled over all questions. Each interval "
            "allows for how far its vote goes past the samples.",
            f"The recommendation is the cheapest candidate within {plan.tolerance:g} points of the best that fits "
            "the budget, among those that the evidence favours and whose cap is safe. Intervals are 95%, for "
            "new questions of the same kind.",
        ],
    )


def cost_of(plan: PlanData, candidate: Candidate) -> float:
    """Return a candidate's cost in the unit that the plan weighs."""
    return float(getattr(candidate, plan.cost))


def _headline(plan: PlanData) -> str:
    pick = plan.recommended
    if plan.example:
        return "Nothing is recommended."
    if pick is None:
        return f"No candidate fits a budget of {plan.budget} a question."
    on = f" on {' then '.join(pick.models)}" if len(plan.models) > 1 else ""
    cost = cost_in_words(cost_of(plan, pick), plan.cost)
    about = "about " if plan.measure == "accuracy" else ""
    return (
        f"Use {pick.strategy}{on}: {about}{achieved(pick.accuracy, plan.measure, 0)} for {cost}{_caveat(plan, pick)}."
    )


def _caveat(plan: PlanData, pick: Candidate) -> str:
    """Return the words for a forecast that was not measured."""
    if pick.basis == "theory":
        return ", by theory alone"
    if not pick.extrapolated:
        return ""
    samples = plan.played.calls if plan.played else plan.probes[plan.models.index(pick.models[0])].samples
    return f", extrapolated from {counted(samples, 'sample')} a question"


def _source(plan: PlanData) -> str:
    samples = " and ".join(dict.fromkeys(f"{probe.mean_samples or probe.samples:.3g}" for probe in plan.probes))
    each = "1 sample" if samples == "1" else f"a mean of {samples} samples"
    source = f"Forecast from {plan.questions:,} questions with {each} each, {origin(plan.models)}."
    if plan.tokens_basis == "output":
        source += " Tokens are output only."
    if plan.recommended and not plan.confirmation:
        source += " Only new questions can confirm it."
    return source


def _played(plan: PlanData) -> Iterator[str]:
    if played := plan.played:
        yield (
            f"Played on the probe's own samples, with at most {played.calls} calls, it gained "
            f"{100 * played.gain:+z.1f} points ({span(played.gain_interval, signed=True)})."
        )


def _confirmation(plan: PlanData) -> Iterator[str]:
    seen = plan.confirmation
    if seen is None or plan.recommended is None:
        return
    tested = plan.recommended
    subject = "it"
    if seen.strategy not in (None, tested.strategy):  # it gave way to one call of its last model
        refuted = (each for each in plan.candidates if each.strategy == seen.strategy and each.objection)
        tested = next(each for each in refuted if each.models[-1:] == tested.models)
        subject = f"{tested.strategy}, which the probe favoured,"
    accuracy = f"{achieved(seen.accuracy, plan.measure)} (forecast {percent(tested.accuracy)})"
    tokens = f"for {number(seen.tokens)} tokens (forecast {number(tested.tokens)})"
    if seen.gain_interval == (0, 0):  # the pick is itself the single call
        yield f"On {seen.questions_used:,} new questions it got {accuracy}, {tokens}."
        return
    gain = f"a gain of {span(seen.gain_interval, signed=True)} points (forecast {100 * tested.gain:+z.1f})"
    more = f" About {seen.more_questions:,} more would settle it." if seen.more_questions else ""
    verdict = _VERDICTS[seen.verdict]
    yield f"On {seen.questions_used:,} new questions {subject} is {verdict}: {accuracy}, {gain}, {tokens}.{more}"


def _reading(plan: PlanData) -> Iterator[str]:
    if any(candidate.basis == "theory" for candidate in plan.candidates):
        yield "* rests on theory alone: reading is taken to change nothing but the room to think."
    if plan.reading:
        yield plan.reading.sentence
    for seen in plan.revisions:
        on = f" on {'+'.join(seen.models)}" if len(plan.models) > 1 else ""
        yield (
            f"In the probe, {seen.strategy}{on} fixed {seen.fixed} of {seen.wrong_before} wrong drafts "
            f"and broke {seen.broken} of {seen.revisions - seen.wrong_before} right ones."
        )
    if plan.theory and plan.theory["best_group"]:
        size = plan.theory["best_group"]
        collapse = plan.theory["collapse_group"]
        end = f", and a collapse from {collapse:.1f}" if collapse else ""
        yield f"For this window, the closed form puts a debate's best size at {size:.1f} agents{end}."


def _shortlist(plan: PlanData) -> list[Candidate]:
    """Return the recommendation, the best of each strategy, the usual vote of five, and steps of the frontier."""
    if len(plan.candidates) <= SHOWN_WHOLE:
        return plan.candidates
    best_of_kind: dict[object, Candidate] = {}
    for candidate in sorted(plan.candidates, key=lambda each: (each.accuracy, cost_of(plan, each))):
        strategy = parse_spec(candidate.strategy)
        is_one_call = strategy.most_replies(len(candidate.models)) == 1  # each model's own is shown
        best_of_kind[strategy.name, candidate.models[0] if is_one_call else None] = candidate
    shown = list(best_of_kind.values())
    if plan.recommended:
        shown.insert(0, plan.recommended)

    votes_of_five = [each for each in plan.candidates if parse_spec(each.strategy).but(cap=None) == Vote(n=5)]
    shown += votes_of_five[-1:]
    floor = min(candidate.accuracy for candidate in best_of_kind.values())
    frontier = [each for each in plan.candidates if each.frontier and each.accuracy > floor]
    if frontier:
        shown += [frontier[int(len(frontier) * step)] for step in FRONTIER_STEPS]
    distinct = {(each.strategy, *each.models): each for each in shown}
    return sorted(distinct.values(), key=lambda candidate: cost_of(plan, candidate))


def _candidates(plan: PlanData, candidates: Sequence[Candidate], title: str = "") -> Table:
    """Return a table of candidates. One that has a title is left out of the terminal."""
    rows = [_cells(plan, candidate) for candidate in candidates]
    marked = next((row for row, candidate in enumerate(candidates) if candidate == plan.recommended), None)
    text_columns = 2 if len(plan.models) > 1 else 1
    if title:
        rows = [row | {"passed over as": each.objection or ""} for row, each in zip(rows, candidates, strict=True)]
    return Table(list(rows[0]), [list(row.values()) for row in rows], title, text_columns, marked, detail=bool(title))


def _cells(plan: PlanData, candidate: Candidate) -> dict[str, str]:
    cells = {"strategy": f"{candidate.strategy} *" if candidate.basis == "theory" else candidate.strategy}
    if len(plan.models) > 1:
        cells["model"] = "+".join(str(plan.models.index(model) + 1) for model in candidate.models)
    cells[plan.measure] = percent(candidate.accuracy)
    cells["95% interval"] = span(candidate.interval)
    cells["gain"] = f"{100 * candidate.gain:+z.1f}"
    cells["tokens"] = number(candidate.tokens)
    if plan.cost == "usd":
        cells["cost"] = money(candidate.usd)
    cells["calls"] = number(candidate.calls, 1)
    cells["rounds"] = number(candidate.rounds, 1)
    return cells


def _probes(plan: PlanData) -> Table:
    rows = []
    for place, probe in enumerate(plan.probes, 1):
        name = f"{place} {probe.model}" if len(plan.models) > 1 else probe.model
        rows.append([name, *map(percent, (probe.accuracy, probe.wrong, probe.cut_off, probe.unparsed, probe.failed))])
    graded = ["score", "under half"] if plan.measure == "score" else ["right", "wrong"]
    return Table(["samples of", *graded, "cut off", "unparsed", "failed"], rows)

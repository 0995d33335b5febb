"""The page of a plan."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from thinkroom.core.plan import Candidate, PlanData, ScoreSummary
from thinkroom.core.words import (
    UNKNOWN,
    achieved,
    chance_in_words,
    counted,
    duration,
    number,
    per_thousand,
    percent,
    span,
)
from thinkroom.planning.headline import answers_to_what_was_asked, headline, shortfall_of
from thinkroom.planning.shortlist import asks_about_reading, names_of, shortlist
from thinkroom.planning.unlabelled import wording
from thinkroom.report.mistakes import breakdown_tables
from thinkroom.report.page import Page, Table, origin, spent, unmeasured
from thinkroom.strategies import parse_spec

MOST_REVISION_NOTES = 2
"""More lines than this on what revisions did are left to the report."""
_ANSWERED = {"accuracy": ("right", "wrong"), "agreement": ("agree", "differ"), "score": ("score", "under half")}
"""The two kinds of sample that gave an answer, under each measure."""
_VERDICTS = {
    "better": "proven better than a single call",
    "worse": "proven worse than a single call",
    "equivalent": "proven within a point of a single call",
    "undecided": "not yet proven different from a single call",
}


def page(plan: PlanData) -> Page:
    """Return the recommendation, its reasons and the candidates."""
    if not plan.candidates:
        if plan.to_label is not None:
            decision = "Nothing can be forecast until some rows are labelled."
            return Page("Plan", decision, list(wording.about_the_sheet(plan)), notes=spent(plan))
        nothing = unmeasured("Plan", plan)
        return replace(nothing, lines=nothing.lines + plan.advice)
    reason = plan.reason.removeprefix(shortfall_of(plan)).strip()  # the headline has said that
    reading = [] if _is_reading_left_to_the_report(plan) else _reading(plan)
    lines = [*wording.what_it_rests_on(plan), *answers_to_what_was_asked(plan), reason, *_confirmation(plan)]
    notes = [*_played(plan), *plan.advice, *reading, *_dropped(plan), _source(plan), *wording.about_the_sheet(plan)]
    return Page(
        title="Plan",
        decision=headline(plan),
        lines=list(filter(None, lines)),
        tables=[
            _candidates(plan, shortlist(plan)),
            _probes(plan),
            *breakdown_tables({probe.variant or probe.model: probe for probe in plan.probes}),
            _candidates(plan, plan.candidates, "All candidates"),
        ],
        failures=plan.failures,
        notes=[*notes, *spent(plan)],
        method=list(_method(plan)),
    )


def _method(plan: PlanData) -> Iterator[str]:
    yield (
        "A cap only cuts a reply short, so one set of samples serves every cap. Votes are played on the real "
        "samples, and on simulated continuations from a model that is pooled over all questions. Each interval "
        "allows for how far its vote goes past the samples."
    )
    yield from wording.method(plan)
    if any(candidate.weighing for candidate in plan.candidates):
        better = (
            "an answer that agrees scores above one that differs"
            if plan.reference
            else "a right answer scores above a wrong one"
        )
        yield (
            "Weighted votes, and cascades with a rule, weigh each reply by how far the probe showed that its model, "
            "its score and its length can be trusted. Each is the best of many, less the luck that held-out questions "
            f"show. A score's AUC is the chance that {better}."
        )
    aim = f"is within {plan.tolerance:g} points of the best"
    if plan.target:
        aim = "reaches the target"
    elif plan.precision:
        aim = f"keeps within {plan.tolerance:g} points of the most answers"
    yield (
        f"The recommendation is the cheapest candidate that {aim}, among those within the limits that the evidence "
        "favours and whose cap is safe. Intervals are 95%, for new questions of the same kind."
    )
    if plan.baseline and plan.baseline.seconds:
        yield "Waiting is the models' own time: the sum of each round's slowest call, with no queueing or retries."
    if _is_reading_left_to_the_report(plan):
        yield from _reading(plan)
    if len(plan.revisions) > MOST_REVISION_NOTES:
        yield from _revisions(plan)


def _is_reading_left_to_the_report(plan: PlanData) -> bool:
    return not plan.revisions and not asks_about_reading(plan)


def _source(plan: PlanData) -> str:
    kept = [probe for probe in plan.probes if probe.dropped_after is None]
    counts = [probe.mean_samples or probe.samples for probe in kept]
    samples = " to ".join(dict.fromkeys(f"{count:.3g}" for count in (min(counts), max(counts))))
    each = "1 sample" if samples == "1" else f"a mean of {samples} samples"
    source = f"Forecast from {counted(plan.questions, 'question')} with {each} each, {origin(plan.models)}."
    if plan.tokens_basis == "output":
        source += " Tokens are output only."
    if plan.recommended and not plan.confirmation:
        source += " Only new questions can confirm it."
    return source


def _dropped(plan: PlanData) -> Iterator[str]:
    if dropped := sum(probe.dropped_after is not None for probe in plan.probes):
        yield (
            f"The probe dropped {dropped} of {len(plan.probes)} variants early, each behind another that costs no more "
            "for a right answer. Their figures rest on fewer samples; plan one alone to see its votes."
        )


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
        tested = next(each for each in refuted if names_of(each)[-1:] == names_of(tested))
        subject = f"{tested.strategy}, which the probe favoured,"
    accuracy = f"{achieved(seen.accuracy, plan.measure)} (forecast {percent(tested.measured)})"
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
    if len(plan.revisions) <= MOST_REVISION_NOTES:
        yield from _revisions(plan)
    if plan.theory and plan.theory["best_group"]:
        size = plan.theory["best_group"]
        collapse = plan.theory["collapse_group"]
        end = f", and a collapse from {collapse:.1f}" if collapse else ""
        yield f"For this window, the closed form puts a debate's best size at {size:.1f} agents{end}."


def _revisions(plan: PlanData) -> Iterator[str]:
    for seen in plan.revisions:
        on = f" on {'+'.join(seen.variants or seen.models)}" if len(plan.probes) > 1 else ""
        yield (
            f"In the probe, {seen.strategy}{on} fixed {seen.fixed} of {seen.wrong_before} wrong drafts "
            f"and broke {seen.broken} of {seen.revisions - seen.wrong_before} right ones."
        )


def _candidates(plan: PlanData, candidates: Sequence[Candidate], title: str = "") -> Table:
    """Return a table of candidates. One that has a title is left out of the terminal, and has more columns."""
    rows = [_cells(plan, candidate) for candidate in candidates]
    marked = next((row for row, candidate in enumerate(candidates) if candidate == plan.recommended), None)
    text_columns = 2 if len(plan.probes) > 1 else 1
    if title:
        rows = [row | _details(each) for row, each in zip(rows, candidates, strict=True)]
    cells = [list(row.values()) for row in rows]
    return Table(list(rows[0]), cells, title, text_columns, marked, detail=bool(title), first_column_whole=True)


def _cells(plan: PlanData, candidate: Candidate) -> dict[str, str]:
    cells = {"strategy": _short_spec(plan, candidate) + (" *" if candidate.basis == "theory" else "")}
    if len(plan.probes) > 1:
        cells["on"] = ", ".join(names_of(candidate))
    cells[plan.measure] = percent(candidate.measured)
    cells["95% interval"] = span(candidate.interval)
    today = plan.baseline or plan.probes[0]
    if plan.reference_cost is None:  # else the reference is what runs today
        cells["vs today"] = f"{100 * (candidate.measured - today.measured):+z.1f}"
    if plan.target:
        cells["chance"] = chance_in_words(candidate.chance or 0)
    if plan.precision:
        cells["kept"] = percent(candidate.coverage)
    if plan.cost == "usd":
        cells["per 1,000"] = per_thousand(candidate.usd or 0, "usd")
    elif plan.cost == "tokens":
        cells["tokens"] = number(candidate.tokens)
    cells["calls"] = number(candidate.calls, 1)
    if any(each.seconds for each in plan.candidates):
        cells["p95"] = duration(candidate.seconds.p95) if candidate.seconds else UNKNOWN
    else:
        cells["rounds"] = number(candidate.rounds, 1)
    return cells


def _short_spec(plan: PlanData, candidate: Candidate) -> str:
    """Return the spec without the probe's own cap, which `run --strategy` does not need either."""
    strategy = parse_spec(candidate.strategy)
    if strategy.finish or strategy.cap != plan.probes_cap(candidate):
        return candidate.strategy
    return str(strategy.but(cap=None))


def _details(candidate: Candidate) -> dict[str, str]:
    return {
        "tokens": number(candidate.tokens),
        "rounds": number(candidate.rounds, 1),
        "passed over as": candidate.objection or "",
    }


def _probes(plan: PlanData) -> Table:
    header = ["samples of", *_ANSWERED[plan.measure], "cut off", "unparsed", "failed"]
    rows = []
    for probe in plan.probes:
        name = (probe.variant or probe.model) if len(plan.probes) > 1 else probe.model
        rows.append([name, *map(percent, (probe.measured, probe.wrong, probe.cut_off, probe.unparsed, probe.failed))])
    if any(probe.scores and probe.scores.auc is not None for probe in plan.probes):
        header.append("AUC of scores")
        for row, probe in zip(rows, plan.probes, strict=True):
            row.append(_worth_of(probe.scores))
    if any(probe.dropped_after for probe in plan.probes):
        header.append("dropped after")
        for row, probe in zip(rows, plan.probes, strict=True):
            row.append(counted(probe.dropped_after, "question") if probe.dropped_after else "")
    return Table(header, rows)


def _worth_of(scores: ScoreSummary | None) -> str:
    if scores is None or scores.auc is None:
        return UNKNOWN
    return f"{scores.auc:.2f}" if scores.used else f"{scores.auc:.2f}, unused"

"""The tables of a plan's page: its candidates, and what each variant did on the probe."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from thinkroom.core.plan import Candidate, PlanData, ScoreSummary
from thinkroom.core.words import UNKNOWN, chance_in_words, counted, duration, number, per_thousand, percent, span
from thinkroom.planning.shortlist import names_of, shortlist
from thinkroom.planning.worth_showing import worth_showing
from thinkroom.report.glossary import OUTCOME_COLUMNS
from thinkroom.report.page import Table
from thinkroom.strategies import parse_spec

_ANSWERED = {"accuracy": ("right", "wrong"), "agreement": ("agree", "differ"), "score": ("score", "under half")}
"""The two kinds of sample that gave an answer, under each measure."""
_CANDIDATE_COLUMNS = {
    "strategy": "This is the spec that run --strategy takes, together with --plan.",
    "agreement": "This is how often its answer is the reference's. It is not accuracy.",
    "score": "This is the mean score of its answers, where 100% is the best.",
    "95% interval": "The true figure on new questions of the same kind is likely to lie in this range.",
    "vs today": "This is the gain in points over one call of the first model, which stands for what you do today.",
    "chance": "This is the chance that it really reaches your target.",
    "coverage": "This is the share of answers that it keeps at the precision that you asked for.",
    "$ per 1,000": "This is what 1,000 questions would cost.",
    "calls": "One question takes this many calls on average.",
    "rounds": "Calls that are sent at the same time make one round. More rounds mean a longer wait.",
    "p95 wait": "95% of answers come within this time.",
}
_PROBE_COLUMNS = {
    "agree": "The sample gave the same answer as the reference.",
    "score": "This is the mean score of all the samples.",
    "under half": "The sample gave an answer that scored less than a half.",
    **OUTCOME_COLUMNS,
    "AUC of scores": "This says how well the samples' scores tell good answers from bad: 0.5 is chance, and 1 is "
    "perfect. Scores that are not clearly better than chance are unused.",
    "dropped after": "The probe stopped asking this variant here, because it had fallen behind another.",
}


def main_candidates(plan: PlanData) -> Table:
    """Return the few candidates that the terminal shows too. The HTML page says in words what each does."""
    candidates = shortlist(plan)
    table = _table(plan, candidates, [_cells(plan, candidate) for candidate in candidates])
    remarks = [" ".join([*_summary(plan, each), *_doubts(each)]) for each in candidates]
    return replace(table, heading="The main candidates", remarks=remarks)


def all_candidates(plan: PlanData) -> Table:
    """Return every candidate that is worth showing, with more columns, folded away."""
    candidates = worth_showing(plan)
    table = _table(plan, candidates, [_cells(plan, each) | _details(plan, each) for each in candidates])
    caption = table.caption
    if left_out := len(plan.candidates) - len(candidates):
        caption += (
            f" The table leaves out {counted(left_out, 'candidate')} with a lower cap that saves little or nothing. "
            "--json has them all."
        )
    remarks = [" ".join(_doubts(candidate)) for candidate in candidates]
    return replace(table, heading="All candidates", caption=caption, remarks=remarks, detail=True)


def probes(plan: PlanData) -> Table:
    """Return how each variant's samples came out."""
    header = [_variant_header(plan), *_ANSWERED[plan.measure], "cut off", "unparsed", "failed"]
    rows = []
    for probe in plan.probes:
        shares = (probe.measured, probe.wrong, probe.cut_off, probe.unparsed, probe.failed)
        rows.append([probe.variant or probe.model, *map(percent, shares)])
    if any(probe.scores and probe.scores.auc is not None for probe in plan.probes):
        header.append("AUC of scores")
        for row, probe in zip(rows, plan.probes, strict=True):
            row.append(_worth_of(probe.scores))
    if any(probe.dropped_after for probe in plan.probes):
        header.append("dropped after")
        for row, probe in zip(rows, plan.probes, strict=True):
            row.append(counted(probe.dropped_after, "question") if probe.dropped_after else "")
    caption = "These are the probe's samples, each taken alone, before any vote."
    return Table(header, rows, heading="How single calls did", caption=caption, meanings=_PROBE_COLUMNS)


def _table(plan: PlanData, candidates: Sequence[Candidate], rows: Sequence[dict[str, str]]) -> Table:
    marked = next((row for row, candidate in enumerate(candidates) if candidate == plan.recommended), None)
    caption = "Every figure is a forecast."
    if marked is not None:
        caption += " The recommended candidate is marked with ▸."
    counts = "writes" if plan.tokens_basis == "output" else "reads and writes"
    return Table(
        header=list(rows[0]),
        rows=[list(row.values()) for row in rows],
        text_columns=2 if len(plan.probes) > 1 else 1,
        marked=marked,
        first_column_whole=True,
        name_column=1 if len(plan.probes) > 1 else None,
        caption=caption,
        meanings=_CANDIDATE_COLUMNS | {"tokens": f"It {counts} this many tokens for one question, on average."},
    )


def _variant_header(plan: PlanData) -> str:
    return "variant" if plan.task.prompts or plan.task.systems else "model"


def _cells(plan: PlanData, candidate: Candidate) -> dict[str, str]:
    cells = {"strategy": _short_spec(plan, candidate) + (" *" if candidate.basis == "theory" else "")}
    if len(plan.probes) > 1:
        cells[_variant_header(plan)] = ", ".join(names_of(candidate))
    cells[plan.measure] = percent(candidate.measured)
    cells["95% interval"] = span(candidate.interval)
    today = plan.baseline or plan.probes[0]
    if plan.reference_cost is None:  # else the reference is what runs today
        cells["vs today"] = f"{100 * (candidate.measured - today.measured):+z.1f}"
    if plan.target:
        cells["chance"] = chance_in_words(candidate.chance or 0)
    if plan.precision:
        cells["coverage"] = percent(candidate.coverage)
    if plan.cost == "usd":
        cells["$ per 1,000"] = per_thousand(candidate.usd or 0, "usd")
    elif plan.cost == "tokens":
        cells["tokens"] = number(candidate.tokens)
    cells["calls"] = number(candidate.calls, 1)
    if any(each.seconds for each in plan.candidates):
        cells["p95 wait"] = duration(candidate.seconds.p95) if candidate.seconds else UNKNOWN
    else:
        cells["rounds"] = number(candidate.rounds, 1)
    return cells


def _short_spec(plan: PlanData, candidate: Candidate) -> str:
    """Return the spec without the probe's own cap, which `run --strategy` does not need either."""
    strategy = parse_spec(candidate.strategy)
    if strategy.finish or strategy.cap != plan.probes_cap(candidate):
        return candidate.strategy
    return str(strategy.but(cap=None))


def _details(plan: PlanData, candidate: Candidate) -> dict[str, str]:
    tokens = {"tokens": number(candidate.tokens)} if plan.tokens_basis else {}
    return tokens | {"rounds": number(candidate.rounds, 1)}


def _summary(plan: PlanData, candidate: Candidate) -> Iterator[str]:
    if candidate.summary:  # an old plan has none
        yield f"{candidate.summary}."
    if plan.knee == candidate:
        yield "This is the knee, from which more spending buys much less."


def _doubts(candidate: Candidate) -> Iterator[str]:
    if candidate.basis == "theory":
        yield "* Its forecast rests on theory alone."
    if candidate.objection:
        yield f"Against it: {candidate.objection}."


def _worth_of(scores: ScoreSummary | None) -> str:
    if scores is None or scores.auc is None:
        return UNKNOWN
    return f"{scores.auc:.2f}" if scores.used else f"{scores.auc:.2f}, unused"

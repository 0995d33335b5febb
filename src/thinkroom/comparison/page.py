"""The page of a comparison."""

from collections.abc import Iterator

from thinkroom.comparison.result import CompareResult
from thinkroom.comparison.sentences import decision, lines
from thinkroom.core.mistakes import SHOWN_END, Change
from thinkroom.core.words import UNKNOWN, money, number, percent, span
from thinkroom.report.mistakes import breakdown_tables
from thinkroom.report.page import BRIEF, Page, Table, in_one_line, origin, spent, unmeasured

CHANGES_SHOWN = 10
CHANGES_FOLDED = 500
"""The terminal shows the first few changes, and the report folds so many more away. The JSON has them all."""


def page(result: CompareResult) -> Page:
    """Return the verdict, the evidence for it, and how each arm did."""
    if not result.pair:
        return unmeasured("Comparison", result)
    models = [model for arm in result.arms for model in arm.models]
    source = f"Figures are {origin(models)}."
    if result.history and result.ended in ("winner", "gate"):
        source += " A stop at the first proof tends to overstate a gap; its interval holds."
    if result.labels_used and all(arm.accuracy is None for arm in result.arms):
        source += " Labels on just these questions show the gap, and no arm's own accuracy. plan has a sheet for that."
    return Page(
        title="Comparison",
        decision=decision(result, result.pair),
        lines=list(lines(result, result.pair)),
        tables=[
            _arms(result),
            *breakdown_tables({str(place): arm for place, arm in enumerate(result.arms)}),
            *_changes(result, result.pair),
        ],
        failures=result.failures,
        notes=[source, *spent(result)],
        method=list(_method(result)),
        next_command=_next_step(result),
    )


def _method(result: CompareResult) -> Iterator[str]:
    false_claim = f"the chance of any false claim is at most {result.alpha:.1%}"
    if result.judged_difference is not None:
        yield (
            "The judge scores every question, and the labels on a random part of them correct it. The interval holds "
            f"for any judge{', at one look' if result.fixed else ', wherever the labels stop'}: {false_claim}."
        )
    elif result.fixed:
        yield f"All arms answer all the questions, and an exact paired test looks once: {false_claim}."
    else:
        yield (
            "All arms answer the same questions in random order. The interval is a confidence sequence by betting, "
            f"so it holds however often one looks: {false_claim}."
        )
    if result.labels_used is not None:
        yield "A question to which the arms give the same answer adds nothing to the gap, so it needs no label."
    yield "Each arm's own interval is a 95% one. Two that overlap do not show that the arms are alike."


def _next_step(result: CompareResult) -> str:
    if result.samples_available:
        return f"add --samples {result.samples_available}, which costs nothing"
    if result.to_label and (result.ended == "labels" or result.measure == "score"):
        return "fill in the sheet's column answer from the top, and run this again with --labels and the sheet's name"
    if result.ended == "labels":
        return "fill in more of the sheet, or add --to-label FILE.csv to write it"
    return ""


def _arms(result: CompareResult) -> Table:
    all_priced = all(arm.usd is not None for arm in result.arms)
    cost = money if all_priced else number
    means = [arm.accuracy if arm.agreement is None else arm.agreement for arm in result.arms]
    columns = {
        "arm": [f"{place} {arm.name}" for place, arm in enumerate(result.arms)],
        "questions": [number(arm.questions) for arm in result.arms],
        result.measure: list(map(percent, means)),
        "interval": [span(arm.interval) for arm in result.arms],
        "cost" if all_priced else "tokens": [cost(arm.usd if all_priced else arm.tokens) for arm in result.arms],
        "per right": [cost(arm.usd_per_right if all_priced else arm.tokens_per_right) for arm in result.arms],
        "cut off": [number(arm.cut_off) for arm in result.arms],
        "unparsed": [number(arm.unparsed) for arm in result.arms],
        "failed": [number(arm.failed) for arm in result.arms],
    }
    if result.difference is None:  # no question has counted yet
        del columns["questions"]
    for name in ("interval", "per right"):
        if set(columns[name]) == {UNKNOWN}:
            del columns[name]
    return Table(list(columns), [list(row) for row in zip(*columns.values(), strict=True)], marked=result.winner)


def _changes(result: CompareResult, pair: tuple[int, int]) -> Iterator[Table]:
    """Return the questions that changed, those that the later arm lost first. Redacted ones are not listed."""
    first, second = sorted(pair)
    shown = [change for change in result.changed if any(change.answers)]
    shown.sort(key=lambda change: (change.scores[second] or 0) - (change.scores[first] or 0))

    def table(changes: list[Change], title: str, each_end: int, detail: bool) -> Table:
        columns = {
            "id": [in_one_line(str(change.id), each_end) for change in changes],
            "question": [in_one_line(change.question, each_end) for change in changes],
            f"arm {first}": [_answer(result, change, first, each_end) for change in changes],
            f"arm {second}": [_answer(result, change, second, each_end) for change in changes],
            "gold": [in_one_line(change.gold or "", each_end) for change in changes],
        }
        filled = {name: cells for name, cells in columns.items() if any(cells)}
        rows = [list(row) for row in zip(*filled.values(), strict=True)]
        return Table(list(filled), rows, title, text_columns=len(filled), detail=detail)

    if len(shown) <= CHANGES_SHOWN:
        yield table(shown, "The questions that changed", BRIEF, detail=False)
        return
    title = f"{CHANGES_SHOWN} of the {len(shown):,} questions that changed (--json has all)"
    yield table(shown[:CHANGES_SHOWN], title, BRIEF, detail=False)
    rest = shown[CHANGES_SHOWN:][:CHANGES_FOLDED]
    yield table(rest, f"{len(rest):,} more that changed", SHOWN_END, detail=True)


def _answer(result: CompareResult, change: Change, arm: int, each_end: int) -> str:
    """Write an arm's answer with its verdict: `B (right)`."""
    score = change.scores[arm] or 0
    verdicts = {"accuracy": ("wrong", "right"), "agreement": ("disagrees", "agrees")}.get(result.measure)
    verdict = verdicts[int(score)] if verdicts and score in (0, 1) else f"{score:.0%}"
    return f"{in_one_line(change.answers[arm] or 'no answer', each_end)} ({verdict})"

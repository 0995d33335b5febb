"""The page of a comparison."""

from collections.abc import Iterator, Sequence

from thinkroom.comparison.arm_names import brief_names, with_plain_names
from thinkroom.comparison.result import CompareResult
from thinkroom.comparison.sentences import decision, lines
from thinkroom.core.mistakes import SHOWN_END, Change
from thinkroom.core.words import UNKNOWN, number, per_thousand, percent, span
from thinkroom.report.glossary import OUTCOME_COLUMNS, TASK_WORDS
from thinkroom.report.mistakes import breakdown_tables
from thinkroom.report.names import without_source
from thinkroom.report.page import BRIEF, Page, Table, in_one_line, origin, spent, unmeasured

CHANGES_SHOWN = 10
CHANGES_FOLDED = 500
"""The terminal shows the first few changes, and the report folds so many more away. The JSON has them all."""
_ARM_COLUMNS = {
    "questions": "The arm was scored on this many questions. One that is proven worse drops out early.",
    "agreement": "This is how often its answer is the reference's. It is not accuracy.",
    "score": "This is the mean score of its answers, where 100% is the best.",
    "95% interval": "This is for the arm alone. Two intervals that overlap do not show that the arms are alike.",
    "$ per 1,000": "This is what 1,000 questions cost.",
    "per 1,000 right": "This is what 1,000 right answers cost, with the wrong ones paid for too.",
    "tokens": "One question took this many tokens on average.",
    "per right answer": "This is how many tokens one right answer took, with the wrong ones counted too.",
    **OUTCOME_COLUMNS,
}


def page(result: CompareResult) -> Page:
    """Return the verdict, the evidence for it, and how each arm did."""
    if not result.pair:
        return unmeasured("Comparison", result)
    pair = result.pair
    headers = brief_names(result)
    result = with_plain_names(result)
    models = [model for arm in result.arms for model in arm.models]
    source = f"The figures are {origin(models)}."
    if result.history and result.ended in ("winner", "gate"):
        source += " Stopping at the first proof tends to overstate the gap, but its interval allows for that."
    if result.labels_used and all(arm.accuracy is None for arm in result.arms):
        source += (
            " Labels on just these questions show the gap between the arms, but not the accuracy of each. "
            "To measure that, use plan --to-label."
        )
    return Page(
        title="Comparison",
        decision=decision(result, pair),
        lines=list(lines(result, pair)),
        tables=[
            _arms(result),
            *breakdown_tables(dict(zip(headers, result.arms, strict=True))),
            *_changes(result, pair, headers),
            _wordings(result),
        ],
        failures=result.failures,
        notes=[source, *spent(result)],
        method=list(_method(result)),
        next_command=_next_step(result),
        names=[without_source(model) for model in models] + [arm.name for arm in result.arms if not arm.models],
        glossary=TASK_WORDS,
    )


def _method(result: CompareResult) -> Iterator[str]:
    false_claim = f"the chance of any false claim is at most {result.alpha:.1%}"
    if result.judged_difference is not None:
        yield (
            "The judge scores every question, and the labels on a random part of them correct it. The interval holds "
            f"for any judge{', at one look' if result.fixed else ', wherever the labels stop'}: {false_claim}."
        )
    elif result.fixed:
        yield f"All arms answer all the questions, and an exact paired test is made once at the end, so {false_claim}."
    else:
        yield (
            "All arms answer the same questions in random order, and the comparison stops as soon as it has proof. "
            f"Its test and the interval on the gap are built to be checked after every question, so {false_claim}."
        )
    if result.labels_used is not None:
        yield "A question to which the arms give the same answer adds nothing to the gap, so it needs no label."


def _next_step(result: CompareResult) -> str:
    if result.samples_available:
        return f"add --samples {result.samples_available}, which costs nothing"
    if result.to_label and (result.ended == "labels" or result.measure == "score"):
        return "fill in the sheet's column answer from the top, and run this again with --labels and the sheet's name"
    if result.ended == "labels":
        return "fill in more of the sheet, or add --to-label FILE.csv to write it"
    return ""


def _arms(result: CompareResult) -> Table:
    means = [arm.accuracy if arm.agreement is None else arm.agreement for arm in result.arms]
    columns = {
        "arm": [str(place) for place in range(len(result.arms))],
        "name": [arm.name for arm in result.arms],
        "questions": [number(arm.questions) for arm in result.arms],
        result.measure: list(map(percent, means)),
        "95% interval": [span(arm.interval) for arm in result.arms],
        **_cost_columns(result),
        "cut off": [number(arm.cut_off) for arm in result.arms],
        "unparsed": [number(arm.unparsed) for arm in result.arms],
        "failed": [number(arm.failed) for arm in result.arms],
    }
    if result.difference is None:  # no question has counted yet
        del columns["questions"]
    known = {name: cells for name, cells in columns.items() if set(cells) != {UNKNOWN}}
    return Table(
        header=list(known),
        rows=[list(row) for row in zip(*known.values(), strict=True)],
        text_columns=2,
        marked=result.winner,
        heading="How each arm did",
        caption="" if result.winner is None else "The winner is marked with ▸.",
        meanings=_ARM_COLUMNS,
    )


def _cost_columns(result: CompareResult) -> dict[str, list[str]]:
    """Return the costs in dollars if every arm has a price, and otherwise in tokens."""
    if any(arm.usd is None for arm in result.arms):
        return {
            "tokens": [number(arm.tokens) for arm in result.arms],
            "per right answer": [number(arm.tokens_per_right) for arm in result.arms],
        }

    def priced(usd: float | None) -> str:
        return UNKNOWN if usd is None else per_thousand(usd, "usd")

    return {
        "$ per 1,000": [priced(arm.usd) for arm in result.arms],
        "per 1,000 right": [priced(arm.usd_per_right) for arm in result.arms],
    }


def _wordings(result: CompareResult) -> Table:
    rows = [[name, in_one_line(text, SHOWN_END)] for name, text in result._wordings.items()]
    return Table(["name", "text"], rows, "The prompts that were compared", text_columns=2, detail=True)


def _changes(result: CompareResult, pair: tuple[int, int], names: Sequence[str]) -> Iterator[Table]:
    """Return the questions that changed, those that the later arm lost first. Redacted ones are not listed."""
    first, second = sorted(pair)
    shown = [change for change in result.changed if any(change.answers)]
    shown.sort(key=lambda change: (change.scores[second] or 0) - (change.scores[first] or 0))

    caption = f"On these questions, {names[first]} and {names[second]} did not do equally well."

    def table(changes: list[Change], title: str, each_end: int, detail: bool) -> Table:
        columns = {
            "id": [in_one_line(str(change.id), each_end) for change in changes],
            "question": [in_one_line(change.question, each_end) for change in changes],
            names[first]: [_answer(result, change, first, each_end) for change in changes],
            names[second]: [_answer(result, change, second, each_end) for change in changes],
            "gold answer": [in_one_line(change.gold or "", each_end) for change in changes],
        }
        filled = {name: cells for name, cells in columns.items() if any(cells)}
        rows = [list(row) for row in zip(*filled.values(), strict=True)]
        return Table(list(filled), rows, title, text_columns=len(filled), detail=detail, caption=caption)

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

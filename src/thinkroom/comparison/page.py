"""The page of a comparison."""

from collections.abc import Iterator

from thinkroom.comparison.result import CompareResult
from thinkroom.core.words import money, number, percent, span
from thinkroom.report.mistakes import breakdown_tables
from thinkroom.report.page import Page, Table, origin, spent, unmeasured

_GATE_CLAIMS = {"passed": "is not", "failed": "is", "undecided": "may or may not be"}


def page(result: CompareResult) -> Page:
    """Return the verdict, the evidence for it, and how each arm did."""
    if not result.pair or result.difference is None:
        return unmeasured("Comparison", result)
    leader, rival = (result.arms[index].name for index in result.pair)
    evidence = (
        f"{leader} minus {rival}: {100 * result.difference:+.1f} points ({span(result.interval, signed=True)}). "
        f"The evidence of a difference (an e-value) is {result.e_value:.3g}; {result.threshold:.3g} is proof."
    )
    models = [model for arm in result.arms for model in arm.models]
    return Page(
        title="Comparison",
        decision=_decision(result, leader, rival),
        lines=[evidence, *_preference(result), *_about_stopping(result)],
        tables=[_arms(result), *breakdown_tables({str(place): arm for place, arm in enumerate(result.arms)})],
        failures=result.failures,
        notes=[
            f"Figures are {origin(models)}. A stop at the first proof tends to overstate a gap; its interval holds.",
            *spent(result),
        ],
        method=[
            "All arms answer the same questions in random order. The interval is a confidence sequence by betting, "
            f"so it holds however often one looks: the chance of any false claim is at most {result.alpha:.1%}."
        ],
    )


def _decision(result: CompareResult, leader: str, rival: str) -> str:
    used = f"{result.questions_used:,} of {result.questions_available:,} questions"
    margin = "1 point" if result.margin == 1 else f"{result.margin:g} points"
    if result.gate:
        claim = _GATE_CLAIMS[result.gate]
        return f"Gate {result.gate}: {leader} {claim} worse than {rival} by more than {margin}, after {used}."
    if result.verdict == "better":
        return f"{leader} is better, proven on {used}."
    if result.verdict == "equivalent":
        left = " and ".join(arm.name for arm in result.arms if arm.beaten_by is None)
        return f"{left} are within {margin} of each other, proven on {used}."
    cause = "--spend was reached" if result.ended == "spend" else "the questions ran out"
    return f"Undecided after {used}: {cause}."


def _preference(result: CompareResult) -> Iterator[str]:
    """Say what the judge made of the leading pair side by side."""
    for seen in result.preferences:
        if set(seen.pair) != set(result.pair or ()) or seen.interval is None:
            continue
        first, second = (result.arms[index].name for index in seen.pair)
        low, high = seen.interval
        proof = "That proves no preference"
        if low > 0 or high < 0:
            proof = f"Its preference for {first if low > 0 else second} is proven"
        yield (
            f"Side by side and in both orders, the judge preferred {first} on {seen.wins:,} questions and {second} on "
            f"{seen.losses:,}; {seen.ties:,} were ties, and on {seen.flips:,} it went by the order. {proof}."
        )


def _about_stopping(result: CompareResult) -> Iterator[str]:
    if result.saved_tokens:
        price = f" ({money(result.saved_usd)})" if result.saved_usd else ""
        yield f"Stopping early saved about {number(result.saved_tokens)} tokens{price}."
    if result.ended in ("spend", "questions"):
        more = "No likely number of questions"
        if result.more_questions:
            more = f"About {result.more_questions:,} more questions"
        yield f"{more} would settle it, if the gap stays as it is."


def _arms(result: CompareResult) -> Table:
    all_priced = all(arm.usd is not None for arm in result.arms)
    rows = []
    for index, arm in enumerate(result.arms):
        if all_priced:
            costs = [money(arm.usd), money(arm.usd_per_right)]
        else:
            costs = [number(arm.tokens), number(arm.tokens_per_right)]
        without_answer = map(number, (arm.cut_off, arm.unparsed, arm.failed))
        rows.append([f"{index} {arm.name}", number(arm.questions), percent(arm.accuracy), *costs, *without_answer])
    unit = "cost" if all_priced else "tokens"
    header = ["arm", "questions", result.measure, unit, "per right", "cut off", "unparsed", "failed"]
    return Table(header, rows, marked=result.winner)

"""The page of a comparison."""

from thinkroom.comparison.command import CompareResult
from thinkroom.core.words import money, number, percent, span
from thinkroom.report.page import Page, Table, origin, spent, unmeasured


def page(result: CompareResult) -> Page:
    if not result.pair or result.difference is None:
        return unmeasured("Comparison", result)
    leader, rival = (result.arms[at].name for at in result.pair)
    lines = [
        f"{leader} minus {rival}: {100 * result.difference:+.1f} points ({span(result.interval, signed=True)}). "
        f"The evidence of a difference (an e-value) is {result.e_value:.3g}; {result.threshold:.3g} is proof."
    ]
    if result.saved_tokens:
        price = f" ({money(result.saved_usd)})" if result.saved_usd else ""
        lines.append(f"Stopping early saved about {number(result.saved_tokens)} tokens{price}.")
    if result.ended in ("spend", "questions"):
        more = (
            f"About {result.more_questions:,} more questions"
            if result.more_questions
            else "No likely number of questions"
        )
        lines.append(f"{more} would settle it, if the gap stays as it is.")
    priced = all(arm.usd is not None for arm in result.arms)
    rows = [
        [
            f"{at} {arm.name}",
            number(arm.questions),
            percent(arm.accuracy),
            *(
                (money(arm.usd), money(arm.usd_per_right))
                if priced
                else map(number, (arm.tokens, arm.tokens_per_right))
            ),
            *map(number, (arm.cut_off, arm.unparsed, arm.failed)),
        ]
        for at, arm in enumerate(result.arms)
    ]
    header = [
        "arm",
        "questions",
        "accuracy",
        "cost" if priced else "tokens",
        "per right",
        "cut off",
        "unparsed",
        "failed",
    ]
    models = [model for arm in result.arms for model in arm.models]
    return Page(
        "Comparison",
        _decision(result, leader, rival),
        lines,
        [Table(header, rows, marked=result.winner)],
        [
            f"Figures are {origin(models)}. A stop at the first proof tends to overstate a gap; its interval holds.",
            *spent(result),
        ],
        [
            "All arms answer the same questions in random order. The interval is a confidence sequence by betting, "
            f"so it holds however often one looks: the chance of any false claim is at most {result.alpha:.1%}."
        ],
    )


def _decision(result: CompareResult, leader: str, rival: str) -> str:
    used = f"{result.questions_used:,} of {result.questions_available:,} questions"
    margin = f"{result.margin:g} point{'s' * (result.margin != 1)}"
    if result.gate:
        claim = {"passed": "is not", "failed": "is", "undecided": "may or may not be"}[result.gate]
        return f"Gate {result.gate}: {leader} {claim} worse than {rival} by more than {margin}, after {used}."
    if result.verdict == "better":
        return f"{leader} is better, proven on {used}."
    if result.verdict == "equivalent":
        left = " and ".join(arm.name for arm in result.arms if arm.beaten_by is None)
        return f"{left} are within {margin} of each other, proven on {used}."
    return f"Undecided after {used}: {'--spend was reached' if result.ended == 'spend' else 'the questions ran out'}."

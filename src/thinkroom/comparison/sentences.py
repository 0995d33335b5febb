"""What a comparison found, in words. Under a reference, no arm is better or right: it only agrees more."""

from collections.abc import Iterator

from thinkroom.comparison.costs import comparable_costs
from thinkroom.comparison.labelling import FEWEST_TO_GO_BY
from thinkroom.comparison.result import CompareResult
from thinkroom.core.words import counted, money, number, per_thousand, points, span, with_span

Pair = tuple[int, int]
_GATE_CLAIMS = {"passed": "is not", "failed": "is", "undecided": "may or may not be"}
_CAUSES = {"spend": "--spend was reached", "labels": "the labels ran out", "questions": "the questions ran out"}


def decision(result: CompareResult, pair: Pair) -> str:
    """Return the verdict as one sentence."""
    leader, rival = (result.arms[index].name for index in pair)
    used = f"{result.questions_used:,} of {result.questions_available:,} questions"
    if result.labels_used:
        used += f" and {counted(result.labels_used, 'label')}"
    margin = "1 point" if result.margin == 1 else f"{result.margin:g} points"
    if result.ended in ("gate", "equivalence") and result.difference is None:
        used = "the answers alone, whatever their labels"
    if result.gate:
        worse = f"further from {result.reference}" if result.reference else "worse"
        claim = f"{leader} {_GATE_CLAIMS[result.gate]} {worse} than {rival} by more than {margin}"
        return f"Gate {result.gate}: {claim}, based on {used}."
    if result.verdict == "better":
        better = f"agrees most with {result.reference}" if result.reference else "is better"
        return f"{leader} {better}, proven on {used}."
    if result.verdict == "equivalent":
        in_what = f" in their agreement with {result.reference}" if result.reference else ""
        return f"{_arms_left(result)} are within {margin} of each other{in_what}, proven on {used}."
    if result.ended == "labels" and result.difference is None:
        return "Undecided until the questions on which the arms differ have labels."
    return f"Undecided after {used}: {_CAUSES[result.ended]}."


def lines(result: CompareResult, pair: Pair) -> Iterator[str]:
    """Return the sentences that support the verdict, and say what to do about it."""
    yield from _evidence(result, pair)
    if result.reference:
        yield f"This is agreement with {result.reference}. An arm that knows more than it does will agree less."
    yield from _changes(result, pair)
    yield from _judge(result)
    yield from _preference(result)
    yield from _cheapest(result, pair)
    yield from _labels(result)
    yield from _about_stopping(result)


def _arms_left(result: CompareResult) -> str:
    *others, last = (arm.name for arm in result.arms if arm.beaten_by is None)
    return f"{', '.join(others)} and {last}"


def _evidence(result: CompareResult, pair: Pair) -> Iterator[str]:
    leader, rival = (result.arms[index].name for index in pair)
    if result.difference is not None:
        gap = f"{leader} minus {rival}: {100 * result.difference:+.1f} points ({span(result.interval, signed=True)})."
        if result.e_value is not None:
            gap += f" The evidence of a difference (an e-value) is {result.e_value:.3g},"
            gap += f" and proof takes {result.threshold:.3g}."
        if result.p_value is not None:
            gap += f" An exact test for a difference gives p = {result.p_value:.2g}."
        yield gap
    if result.differing:
        differ = f"{leader} and {rival} answer {with_span(result.differing)} of the questions differently"
        if result.difference is None and result.interval and result.interval[1] < 1:
            differ += f", so they are at most {points(max(map(abs, result.interval)))} apart"
        yield f"{differ}."


def _changes(result: CompareResult, pair: Pair) -> Iterator[str]:
    if not result.changed:
        return
    ours, theirs = pair
    gains = sum((change.scores[ours] or 0) > (change.scores[theirs] or 0) for change in result.changed)
    losses = len(result.changed) - gains
    yield f"{result.arms[ours].name} gained on {counted(gains, 'question')} and lost on {losses:,}."


def _judge(result: CompareResult) -> Iterator[str]:
    if result.judged_difference is not None:
        corrected = "" if result.difference is None else ", which the labels correct"
        yield f"The judge alone sees a gap of {100 * result.judged_difference:+.1f} points{corrected}."
    if result.judge_agreement:
        yield f"Judge and labels agree on {with_span(result.judge_agreement)} of the labelled answers."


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


def _cheapest(result: CompareResult, pair: Pair) -> Iterator[str]:
    if result.cheapest is None:
        return
    left = [arm for arm in result.arms if arm.beaten_by is None]
    unit, costs = comparable_costs(left)
    name = result.arms[result.cheapest].name
    cheaper, against = ("cheaper", "against") if len(left) == 2 else ("cheapest", "against up to")
    sentence = (
        f"{_arms_left(result)} could not be told apart, and {name} is the {cheaper}: "
        f"{per_thousand(min(costs), unit)} for 1,000 questions, {against} {per_thousand(max(costs), unit)}."
    )
    if result.verdict == "undecided" and result.cheapest in pair and result.interval:
        low, high = result.interval
        behind, other = (-low, pair[1]) if result.cheapest == pair[0] else (high, pair[0])
        sentence += f" It may still be up to {points(behind)} behind {result.arms[other].name}."
    yield sentence


def _labels(result: CompareResult) -> Iterator[str]:
    if result.to_label is not None:
        yield f"The sheet has {counted(result.to_label, 'question')} to label."
    if result.ended != "labels":
        return
    if result.more_labels is None:
        yield "No likely number of labels would settle it, if the gap stays as it is."
    elif result.fixed and result.judged_difference is None:
        yield f"--fixed looks once, so it needs all the labels: {result.more_labels:,} more."
    else:
        has_few = (result.labels_used or 0) < FEWEST_TO_GO_BY and len(result.changed) < FEWEST_TO_GO_BY
        condition = "one arm wins two of them for each that it loses" if has_few else "the gap stays as it is"
        yield f"About {result.more_labels:,} more labels would settle it, if {condition}."
        if result.fixed:
            yield "--fixed allows only one test, and this was it. Leave it out when you add labels."
        if result.to_label is not None and result.more_labels > result.to_label - (result.labels_used or 0):
            yield "That is more than the sheet has left, so it may take more questions too."


def _about_stopping(result: CompareResult) -> Iterator[str]:
    if result.saved_tokens:
        price = f" ({money(result.saved_usd)})" if result.saved_usd else ""
        yield f"Stopping early saved about {number(result.saved_tokens)} tokens{price}."
    if result.ended not in ("spend", "questions"):
        return
    if result.fixed and result.ended == "spend":
        yield "--fixed looks only once all the questions are answered. Raise --spend: the stored calls are free."
        return
    if result.difference is None:
        return
    more = "No likely number of questions"
    if result.more_questions:
        more = f"About {result.more_questions:,} more questions"
    at_this_rate = ", with no more samples of each" if result.samples_available else ""
    yield f"{more} would settle it{at_this_rate}, if the gap stays as it is."
    if result.fixed and result.more_questions:
        yield "--fixed allows only one test, so use the larger suite for your next change, and not to test this again."
    if result.detectable is not None:
        gap = "regression" if result.gate else "gap"
        yield f"The questions so far would detect a {gap} of {points(result.detectable)} or more, four times in five."
    if not result.fixed and result.judged_difference is None:
        yield "Where the number of questions is set beforehand, use --fixed next time: it can prove a smaller gap."

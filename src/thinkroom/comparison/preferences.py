"""A judge's view of two arms' answers side by side. It sees each pair in both orders, so that order cannot decide."""

from collections import Counter, defaultdict
from itertools import combinations

from thinkroom.comparison.result import Preference
from thinkroom.core.question import Question
from thinkroom.evidence.difference import Difference
from thinkroom.grading.judge import Judge
from thinkroom.runtime.answers import Answer
from thinkroom.runtime.scope import Scope, together

Pair = tuple[int, int]
BothOrders = tuple[float, float] | None
"""How far the first arm of a pair is preferred, shown first and shown second. None where the judge failed."""


async def judge_pairs(
    scope: Scope, judge: Judge, question: Question, answers: dict[int, Answer]
) -> dict[Pair, BothOrders]:
    """Return the judge's preference within each pair of arms, on one question."""

    async def in_both_orders(ours: Answer, theirs: Answer) -> BothOrders:
        if scope.dry_run:
            for _ in range(2):
                await judge.count_unseen(question, (ours.text or "") + (theirs.text or ""), scope)
            return None
        if ours.answer is None or theirs.answer is None or ours.answer == theirs.answer:
            lead = float((ours.answer is not None) - (theirs.answer is not None))  # any answer beats none
            return lead, lead
        orders = [(ours.answer, theirs.answer), (theirs.answer, ours.answer)]
        shown_first, shown_second = await together(judge.preference(question, *order, scope) for order in orders)
        return None if shown_first is None or shown_second is None else (shown_first, -shown_second)

    pairs = list(combinations(sorted(answers), 2))
    verdicts = await together(in_both_orders(answers[first], answers[second]) for first, second in pairs)
    return dict(zip(pairs, verdicts, strict=True))


class Preferences:
    """The judge's preferences so far, for each pair of arms."""

    def __init__(self) -> None:
        self._differences: dict[Pair, Difference] = defaultdict(Difference)
        self._counts: dict[Pair, Counter[str]] = defaultdict(Counter)

    def add(self, verdicts: dict[Pair, BothOrders]) -> None:
        """Record one question."""
        for pair, orders in verdicts.items():
            self._counts[pair][_outcome(orders)] += 1
            if orders:
                self._differences[pair].add(sum(orders) / 2)

    def results(self, alpha: float) -> list[Preference]:
        """Return each pair's counts, with an interval that holds whenever the trial stopped."""
        return [
            Preference(
                pair=pair,
                difference=self._differences[pair].mean if self._differences[pair].count else None,
                interval=self._differences[pair].interval(alpha) if self._differences[pair].count else None,
                **counts,
            )
            for pair, counts in self._counts.items()
        ]


def _outcome(orders: BothOrders) -> str:
    if orders is None:
        return "failed"
    if orders[0] * orders[1] < 0:
        return "flips"
    if sum(orders) == 0:
        return "ties"
    return "wins" if sum(orders) > 0 else "losses"

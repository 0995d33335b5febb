"""Collecting what goes wrong, as answers come: a few examples, and counts by label and by field."""

from collections import Counter
from itertools import chain, zip_longest

from thinkroom.core.mistakes import Breakdown, Confusion, Example, shortened
from thinkroom.core.question import Question
from thinkroom.grading.labels import LabelAnswers
from thinkroom.grading.steps import Grading
from thinkroom.grading.structured import FieldAnswers, JsonAnswers

EXAMPLES = 10
"""Enough to show a pattern, and few enough to read."""
CONFUSIONS = 10
MOST_FIELDS = 200
"""Keys past this many are data, as in a map of words to counts, and not fields worth a row each."""


class Examples:
    """Keeps the first few replies with each outcome, one for each question."""

    def __init__(self) -> None:
        self._by_outcome: dict[tuple[str, str | None], dict[str | int, Example]] = {}

    def add(
        self, question: Question, reply: str, answer: str | None, outcome: str, score: float | None, by: str | None
    ) -> None:
        """Note a reply, unless it is right or has nothing to be judged by."""
        if outcome in ("right", "ungraded"):
            return
        kept = self._by_outcome.setdefault((outcome, by), {})
        if len(kept) < EXAMPLES and question.id not in kept:
            kept[question.id] = Example(
                id=question.id,
                question=shortened(question.text),
                reply=shortened(reply),
                answer=None if answer is None else shortened(answer),
                gold=shortened(" | ".join(question.accepted or question.golds)) or None,
                outcome=outcome,
                score=score,
                by=by,
            )

    def listed(self) -> list[Example]:
        """Return some of each outcome in turn, so that a rare one is seen too."""
        in_turn = chain.from_iterable(zip_longest(*(kept.values() for kept in self._by_outcome.values())))
        return [example for example in in_turn if example][:EXAMPLES]


class BreakdownTally:
    """Counts answers by their gold's label, or by field. One that is missing is wrong in every field."""

    def __init__(self, grading: Grading) -> None:
        kind = grading.kind.inner if isinstance(grading.kind, FieldAnswers) else grading.kind
        self._kind = kind if grading.compares_with_gold and grading.is_scored else None
        self._asked: Counter[str] = Counter()
        self._right: Counter[str] = Counter()
        self._confusions: Counter[tuple[str, str | None]] = Counter()

    @property
    def applies(self) -> bool:
        """Whether the answers have labels or fields. If not, there is nothing to count."""
        return isinstance(self._kind, LabelAnswers | JsonAnswers)

    def add(self, question: Question, answer: str | None, is_right: bool) -> None:
        """Count one answer."""
        if question.gold is None:
            return
        results = {}
        if isinstance(self._kind, LabelAnswers):
            first_gold = (question.accepted or question.golds)[0]
            label = self._kind.label_for(first_gold) or first_gold
            results = {label: is_right}
            if answer is not None and not is_right:
                self._confusions[label, self._kind.label_for(answer)] += 1
        elif isinstance(self._kind, JsonAnswers):
            results = self._kind.field_results(answer, question.gold)
        for name, result in results.items():
            self._asked[name] += 1
            self._right[name] += result

    def breakdown(self) -> Breakdown:
        """Return the figures so far."""
        shares = {name: self._right[name] / asked for name, asked in self._asked.items()}
        if isinstance(self._kind, JsonAnswers):
            commonest = dict(self._asked.most_common(MOST_FIELDS))
            return Breakdown(fields={name: share for name, share in shares.items() if name in commonest})
        confusions = [Confusion(*pair, count) for pair, count in self._confusions.most_common(CONFUSIONS)]
        return Breakdown(labels=shares, label_counts=dict(self._asked), confusions=confusions)


def judge_warnings(grading: Grading, failures: int, answers: int) -> list[str]:
    """Return the warning about answers that the judge or a file gave no grade, or nothing where there were none."""
    if not failures:
        return []
    if grading.judge is None:
        return [
            f"{failures:,} of {answers:,} answers have no grade in their file. They count as neither right nor wrong."
        ]
    cause = grading.judge.last_failure
    return [
        f"The judge failed on {failures:,} of {answers:,} answers ({cause}). They count as neither right nor wrong."
    ]

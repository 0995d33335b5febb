"""Signs that a file or its replies were misread, whatever the cause. "When a reply is misread" in docs/grading.md."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

from thinkroom.core.mistakes import EXAMPLE_FOLLOWS, shortened
from thinkroom.core.question import Question
from thinkroom.grading.likeness import gold_stands_in, shape_of
from thinkroom.grading.reasoning import visible
from thinkroom.grading.steps import Grading

FEWEST_FOR_NEAR_ZERO = 5
FEWEST_WITH_A_SIGN = 2
NEAR_ZERO = 0.05
MANY_UNPARSED = 0.15
MANY_UNLIKE = 0.25
"""These are shares of the replies that ended by themselves."""
OFTEN_IN_WRONG = 0.5
OFTEN_IN_ALL = 0.1
"""The gold must stand in this share of the replies that were not right, and those must be this share of all."""
LOOKED_AT = 1000
LOOKED_AT_FOR_A_QUESTION = 2
"""Only so many replies are read closely, which keeps a large probe quick."""
SHOWN_END = 60

_MENDS_FOR_ANSWERS = {
    "JSON": "Name the field that holds the answer with --field NAME",
    "long text": "If they are whole replies, read them with --column response=NAME, or have --judge MODEL score them",
}
_MENDS_FOR_GOLDS = {
    "JSON": "Ask for JSON with --schema FILE, or grade one field with --field NAME",
    "long text": "Name a column of short answers with --column answer=NAME, or have --judge MODEL score the replies",
    "labels": "Name the labels in --prompt, or say where a reply gives its label with --grader regex:PATTERN",
}
"""What would mend answers that are unlike the golds, by the shape of the one or the other."""
_ANY_MEND = "Check the gold answers with --column answer=NAME, and the kind of answer with --grader"


class _Seen(NamedTuple):
    """One reply that was not right."""

    question: Question
    reply: str
    answer: str | None

    def __str__(self) -> str:
        if not self.reply and self.answer is None:
            return f"{EXAMPLE_FOLLOWS}in question {self.question.id} the reply is empty, or was not recorded."
        reply = f" the reply {_quoted(self.reply)} gave" if self.reply and self.reply != self.answer else " there was"
        answer = "no answer" if self.answer is None else f"the answer {_quoted(self.answer)}"
        gold = f", and the gold answer is {_quoted(self.question.gold)}" if self.question.gold else ""
        return f"{EXAMPLE_FOLLOWS}in question {self.question.id}{reply} {answer}{gold}."


class MisreadingTally:
    """Watches one model's or one arm's answers as they come."""

    def __init__(self, grading: Grading) -> None:
        self._grading = grading
        self._outcomes: Counter[str] = Counter()
        self._graded = 0
        self._score = 0.0
        self._first: dict[str, _Seen] = {}
        self._looked_at: Counter[str | int] = Counter()
        self._graded_closely = 0
        self._not_right: list[_Seen] = []
        self._gold_shapes: Counter[str] = Counter()
        self._shape_of = cache(partial(shape_of, kind=grading.kind))  # a gold comes again with each of its samples

    def add(self, question: Question, reply: str, answer: str | None, outcome: str, score: float | None) -> None:
        """Count one answer. One that was cut off or failed says nothing about reading."""
        if outcome not in ("right", "wrong", "unparsed", "ungraded"):
            return
        self._outcomes[outcome] += 1
        if outcome not in self._first:
            self._first[outcome] = _Seen(question, reply, answer)
        if outcome == "ungraded" or not self._grading.can_score(question):
            return
        self._graded += 1
        self._score += score or 0.0
        has_room = self._graded_closely < LOOKED_AT and self._looked_at[question.id] < LOOKED_AT_FOR_A_QUESTION
        if has_room and question.gold and self._grading.compares_with_gold:
            self._looked_at[question.id] += 1
            self._graded_closely += 1
            self._gold_shapes[self._shape_of(question.gold, choices=tuple(question.choices))] += 1
            if outcome != "right":
                self._not_right.append(_Seen(question, reply, answer))

    def warnings(self, by: str = "") -> list[str]:
        """Return a warning for each sign that is seen. `by` names the model or the arm, where there are several."""
        found = [*self._near_zero(), *self._unparsed(), *self._unlike(), *self._gold_in_reply()]
        return [f"For {by}: {warning}" if by else warning for warning in found]

    def _near_zero(self) -> Iterator[str]:
        example = self._first.get("wrong") or self._first.get("unparsed")
        if example and self._graded >= FEWEST_FOR_NEAR_ZERO and self._score <= NEAR_ZERO * self._graded:
            share = self._score / self._graded
            yield f"Accuracy is near zero ({share:.0%}), which often means a misread file. {_ANY_MEND}.{example}"

    def _unparsed(self) -> Iterator[str]:
        unparsed, replies = self._outcomes["unparsed"], self._outcomes.total()
        if unparsed >= FEWEST_WITH_A_SIGN and unparsed >= MANY_UNPARSED * replies:
            mend = 'Ask for a last line "Answer: …" with --prompt, or say where it stands with --grader regex:PATTERN'
            if not self._grading.is_short:
                mend = "Check --schema, --field and --grader, or ask for the format with --prompt"
            example = self._first["unparsed"]
            yield f"{unparsed:,} of {replies:,} replies are unparsed: no answer was found in them. {mend}.{example}"

    def _unlike(self) -> Iterator[str]:
        unlike: dict[str, list[_Seen]] = {}
        for seen in self._not_right:
            shape = seen.answer and shape_of(seen.answer, self._grading.kind, seen.question.choices)
            if shape and shape not in self._gold_shapes:
                unlike.setdefault(shape, []).append(seen)
        count = sum(map(len, unlike.values()))
        if count < max(FEWEST_WITH_A_SIGN, MANY_UNLIKE * self._graded_closely):
            return
        of_answers = max(unlike, key=lambda shape: len(unlike[shape]))
        ((of_golds, _),) = self._gold_shapes.most_common(1)
        mend = _MENDS_FOR_ANSWERS.get(of_answers) or _MENDS_FOR_GOLDS.get(of_golds) or _ANY_MEND
        yield (
            f"{count / self._graded_closely:.0%} of the answers look unlike the gold answers: they are {of_answers}, "
            f"and the gold answers are {of_golds}. {mend}.{unlike[of_answers][0]}"
        )

    def _gold_in_reply(self) -> Iterator[str]:
        kind = self._grading.kind
        with_gold = [
            seen
            for seen in self._not_right
            if gold_stands_in(visible(seen.reply or seen.answer or ""), seen.answer, seen.question, kind)
        ]
        least = max(FEWEST_WITH_A_SIGN, OFTEN_IN_WRONG * len(self._not_right), OFTEN_IN_ALL * self._graded_closely)
        if len(with_gold) >= least:
            yield (
                f"The gold answer appears in {len(with_gold) / len(self._not_right):.0%} of the replies that were "
                "marked wrong, so they may have been misread. Say where the answer is with --grader regex:PATTERN, "
                f"or --field NAME for JSON.{with_gold[0]}"
            )


def _quoted(text: str) -> str:
    return repr(shortened(re.sub(r"[ \t]+", " ", text), SHOWN_END))

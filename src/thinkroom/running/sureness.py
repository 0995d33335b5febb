"""What a run can say of its answers with no gold: how often the samples agree, and where they least do."""

from bisect import insort

from thinkroom.core.mistakes import shortened
from thinkroom.core.question import Question
from thinkroom.running.result import Doubt
from thinkroom.runtime.answers import Answer

MOST_DOUBTS = 10


class Sureness:
    """Is told of each answer. One sample always agrees with itself, so it counts only where there are more."""

    def __init__(self) -> None:
        self.voted = 0
        self._total_agreement = 0.0
        self._unanimous = 0
        self._doubts: list[Doubt] = []

    def add(self, question: Question, answer: Answer) -> None:
        """Count one answer. Samples that give no answer do not agree."""
        was_voted_on = (answer.voters or 1) > 1
        if was_voted_on:
            self.voted += 1
            self._total_agreement += answer.agreement or 0
            self._unanimous += answer.agreement == 1
        is_disputed = was_voted_on and answer.agreement != 1
        if answer.answer is not None and (is_disputed or answer.confidence is not None):
            texts = shortened(question.text), shortened(answer.answer)
            insort(
                self._doubts, Doubt(answer.id, *texts, answer.agreement, answer.voters, answer.confidence), key=_rank
            )
            del self._doubts[MOST_DOUBTS:]

    @property
    def agreement(self) -> float | None:
        """The mean share of samples that gave the chosen answer."""
        return self._total_agreement / self.voted if self.voted else None

    @property
    def unanimous(self) -> float | None:
        """The share of questions on which all samples did."""
        return self._unanimous / self.voted if self.voted else None

    def least_sure(self) -> list[Doubt]:
        """Return the least sure answers, by a plan's confidence if there is one and else by agreement."""
        has_one_confidence = len({doubt.confidence for doubt in self._doubts}) == 1
        if has_one_confidence:  # then it tells none of them from the rest
            return [doubt for doubt in self._doubts if doubt.agreement != 1]
        return list(self._doubts)


def _rank(doubt: Doubt) -> tuple[float, float]:
    return doubt.confidence or 0, doubt.agreement or 0

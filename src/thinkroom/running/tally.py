"""The figures of a run, kept up as its answers come, so that the answers themselves need not be kept."""

from collections import Counter
from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from thinkroom.core.question import Question
from thinkroom.core.shares import wilson
from thinkroom.running.result import Outcomes, RunResult
from thinkroom.runtime.answers import Answer, AnswerTotals

ERRORS_SHOWN = 3
"""The commonest errors get a warning each. More would bury the result."""


class RunTally:
    """`probed` holds the fingerprints of the questions that the plan was fitted on."""

    def __init__(self, probed: set[str]) -> None:
        self._probed = probed
        self._totals = AnswerTotals()
        self._errors: Counter[str] = Counter()
        self._graded = 0
        self._fresh = 0
        """The graded questions that the probe did not use."""
        self._fresh_right = 0

    def add(self, question: Question, answer: Answer) -> None:
        """Count one answer."""
        self._totals.add(answer)
        if answer.error:
            self._errors[answer.error] += 1
        if question.gold is None:
            return
        self._graded += 1
        if question.fingerprint not in self._probed:
            self._fresh += 1
            if answer.outcome == "right":
                self._fresh_right += 1

    def entered_in(self, result: RunResult, silent_calls: Mapping[str, int]) -> RunResult:
        """Return the result with these figures and their warnings. With no answers, it stays empty."""
        totals = self._totals
        if not totals.answers:
            return result
        outcomes = Outcomes(**totals.outcomes)
        accuracy = totals.outcomes["right"] / self._graded if self._graded else None
        return replace(
            result,
            questions=totals.answers,
            accuracy=accuracy,
            interval=None if accuracy is None else wilson(accuracy, self._graded),
            tokens=totals.mean_tokens,
            tokens_basis=totals.tokens_basis,
            usd=totals.mean_usd,
            calls=totals.mean_calls,
            outcomes=outcomes if self._graded else replace(outcomes, right=None, wrong=None),
            silent_calls=dict(silent_calls),
            probed_questions=self._graded - self._fresh,
            fresh_accuracy=self._fresh_right / self._fresh if self._probed and self._fresh else None,
            warnings=list(self._warnings()),
        )

    def _warnings(self) -> Iterator[str]:
        if probed := self._graded - self._fresh:
            yield f"{probed} of these questions were in the plan's probe, so they do not confirm it."
        if self._totals.uncounted and self._totals.mean_tokens is not None:
            yield f"{self._totals.uncounted} questions have no token count; the mean is over the others."
        for error, count in self._errors.most_common(ERRORS_SHOWN):
            yield f"{count} questions failed: {error}"

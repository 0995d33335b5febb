"""The figures of a run, kept up as its answers come, so that the answers themselves need not be kept."""

from array import array
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from msgspec.structs import asdict, replace

from thinkroom.core.question import Question
from thinkroom.core.result import Interval
from thinkroom.core.shares import share_of, wilson
from thinkroom.core.waiting import waiting_of
from thinkroom.core.words import counted
from thinkroom.grading.from_replies import REPLIES_READ, settled_by_replies
from thinkroom.grading.reasoning import visible
from thinkroom.running.result import Outcomes, RunResult
from thinkroom.running.sureness import Sureness
from thinkroom.runtime.answers import Answer, AnswerTotals
from thinkroom.runtime.first_replies import read_as
from thinkroom.runtime.inputs import Inputs
from thinkroom.runtime.misreading import MisreadingTally
from thinkroom.runtime.mistakes import BreakdownTally, Examples, judge_warnings

ERRORS_SHOWN = 3
"""The commonest errors get a warning each. More would bury the result."""
FEWEST_TO_SEE_NO_REPEATS = 10


@dataclass
class _MeanScore:
    """The mean score of some questions. Those with no answer score 0."""

    questions: int = 0
    answered: int = 0
    scored: int = 0
    """Of those that were answered."""
    total: float = 0.0

    def add(self, answer: Answer) -> None:
        self.questions += 1
        if answer.answer is not None:
            self.answered += 1
            self.scored += answer.score is not None
            self.total += answer.score or 0

    @property
    def unscored(self) -> int:
        return self.answered - self.scored

    @property
    def mean(self) -> float | None:
        """An answer that the judge failed on counts as the others do, so that those with no answer gain no weight."""
        if not self.questions or (self.answered and not self.scored):
            return None
        return (self.total + self.unscored * self.total / max(1, self.scored)) / self.questions

    @property
    def interval(self) -> Interval | None:
        return None if self.mean is None else wilson(self.mean, self.questions - self.unscored)


class RunTally:
    """`probed` holds the fingerprints of the questions that the plan was fitted on."""

    def __init__(self, inputs: Inputs, probed: set[str], may_abstain: bool) -> None:
        self._may_abstain = may_abstain
        self._abstained = 0
        self._kept = _MeanScore()
        """The graded questions on which it did not abstain."""
        self._seconds = array("d")
        self._inputs = inputs
        self._probed = probed
        self._totals = AnswerTotals()
        self._errors: Counter[str] = Counter()
        self._graded = _MeanScore()
        self._fresh = _MeanScore()
        """The graded questions that the probe did not use."""
        self._examples = Examples()
        self._breakdown = BreakdownTally(inputs.grading)
        self._misreading = MisreadingTally(inputs.grading)
        self._sureness = Sureness()
        self._first_answers: list[Answer] = []
        self._votes = 0
        self._votes_with_agreement = 0

    def add(self, question: Question, answer: Answer, is_bare_vote: bool) -> None:
        """Count one answer."""
        self._sureness.add(question, answer)
        if self._inputs.kind_is_open and answer.text and len(self._first_answers) < REPLIES_READ:
            self._first_answers.append(answer)
        self._totals.add(answer)
        self._examples.add(question, answer.text or "", answer.answer, answer.outcome, answer.score, by=None)
        self._misreading.add(question, answer.text or "", answer.answer, answer.outcome, answer.score)
        self._abstained += answer.abstained
        if answer.seconds is not None:
            self._seconds.append(answer.seconds)
        if answer.error:
            self._errors[answer.error] += 1
        voters = answer.voters or 1
        if is_bare_vote and voters > 1 and answer.agreement:
            self._votes += 1
            self._votes_with_agreement += round(answer.agreement * voters) > 1
        if not self._inputs.grading.can_score(question):
            return
        self._graded.add(answer)
        if not answer.abstained:
            self._kept.add(answer)
        self._breakdown.add(question, answer.answer, answer.outcome == "right")
        if not self._probed or question.fingerprint(self._inputs.task.columns) not in self._probed:
            self._fresh.add(answer)

    def entered_in(self, result: RunResult, silent_calls: Mapping[str, int]) -> RunResult:
        """Return the result with these figures and their warnings. With no answers, it stays empty."""
        totals = self._totals
        if not totals.answers:
            return result
        outcomes = Outcomes(**totals.outcomes)
        graded = self._graded
        return replace(
            self._with_abstentions(result) if self._may_abstain else result,
            seconds=waiting_of(self._seconds) if self._seconds else None,
            questions=totals.answers,
            measure="score" if self._inputs.grading.judge or totals.has_partial_scores else "accuracy",
            accuracy=graded.mean,
            interval=graded.interval,
            tokens=totals.mean_tokens,
            tokens_basis=totals.tokens_basis,
            usd=totals.mean_usd,
            calls=totals.mean_calls,
            outcomes=outcomes if graded.questions else replace(outcomes, right=None, wrong=None),
            silent_calls=dict(silent_calls),
            probed_questions=graded.questions - self._fresh.questions,
            fresh_accuracy=self._fresh.mean if self._probed else None,
            agreement=self._sureness.agreement,
            unanimous=self._sureness.unanimous,
            voted_questions=self._sureness.voted,
            least_sure=self._sureness.least_sure(),
            failures=self._examples.listed(),
            judge_failures=graded.unscored if self._inputs.grading.judge else 0,
            warnings=list(self._warnings()),
            **asdict(self._breakdown.breakdown()),
        )

    def _with_abstentions(self, result: RunResult) -> RunResult:
        coverage = share_of(self._totals.answers - self._abstained, self._totals.answers)
        return replace(
            result,
            coverage=coverage.value,
            coverage_interval=coverage.interval,
            precision=self._kept.mean,
            precision_interval=self._kept.interval,
        )

    def _better_kind(self) -> Iterator[str]:
        """Say so if the replies look like a kind of answer under which the run would have gone otherwise."""
        answers = self._first_answers
        if len(answers) < FEWEST_TO_SEE_NO_REPEATS or self._inputs.task.field is not None:
            return
        texts = [visible(answer.text or "") for answer in answers]
        task = settled_by_replies(self._inputs.task, texts)
        kind = read_as(task, self._inputs.grading).kind
        if task.grader == "json" and self._votes:
            yield "The replies look like JSON objects, and were voted on whole. --grader json votes field by field."
        elif task.grader == "label" != self._inputs.task.grader:
            found = [kind.find(text, Question(0)) or "" for text in texts]
            if not all(kind.same(label, answer.answer or "") for label, answer in zip(found, answers, strict=True)):
                yield "The replies look like labels, and some were read as something else. Add --grader label."

    def _warnings(self) -> Iterator[str]:
        yield from self._misreading.warnings()
        yield from self._better_kind()
        if probed := self._graded.questions - self._fresh.questions:
            yield f"{probed} of these questions were in the plan's probe, so they do not confirm it."
        if self._totals.uncounted and self._totals.mean_tokens is not None:
            uncounted = counted(self._totals.uncounted, "question")
            yield f"There is no token count for {uncounted}; the mean is over the others."
        elif self._totals.unpriced and self._totals.mean_usd is not None:
            yield f"The cost of {counted(self._totals.unpriced, 'question')} is unknown; the mean is over the others."
        if self._seconds and (untimed := self._totals.answers - len(self._seconds)):
            yield f"The waiting leaves out {counted(untimed, 'question')} with a call that was not timed."
        for error, count in self._errors.most_common(ERRORS_SHOWN):
            yield f"{counted(count, 'question')} failed: {error}"
        yield from judge_warnings(self._inputs.grading, self._graded.unscored, self._graded.answered)
        if self._votes >= FEWEST_TO_SEE_NO_REPEATS and not self._votes_with_agreement:
            yield "The answers never repeat, so a vote cannot help: it only pays for more, and takes the first."

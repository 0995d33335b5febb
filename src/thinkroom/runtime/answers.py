"""One question through one solver, graded and costed."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from msgspec import Struct

from thinkroom.core.call import Reply
from thinkroom.core.plan import TokensBasis
from thinkroom.core.question import Question
from thinkroom.core.stopping import GIVE_UP
from thinkroom.core.unknowns import total
from thinkroom.core.words import well_formed
from thinkroom.grading.steps import PASS_MARK, Grading
from thinkroom.models import Model
from thinkroom.runtime.costs import cost_of, mark_drafts
from thinkroom.runtime.scope import Scope
from thinkroom.strategies.context import Solver, StrategyContext, Turn, why_no_answer
from thinkroom.strategies.vote_count import VoteCount

Outcome = Literal["right", "wrong", "ungraded", "cut_off", "unparsed", "failed"]
_ERRORS = {
    "refused": "the model refused",
    "no_room": "the prompt left no room in the window, so it was not sent",
    "cut_input": "the server cut the prompt",
}
"""The error of an answer whose call ended so, and gave no message of its own."""


class Call(Struct, frozen=True, gc=False):
    """One of the calls behind an answer."""

    model: str
    sample: int
    cap: int | None


class Answer(Struct, frozen=True, gc=False):
    """What a strategy made of one question: a row of `run -o`. Tokens and dollars are None where they are unknown."""

    id: str | int
    answer: str | None
    """None where no call gave one. `outcome` then says why."""
    agreement: float | None
    """The share of the deciding calls that gave this answer."""
    outcome: Outcome
    input_tokens: int | None
    output_tokens: int | None
    usd: float | None
    calls: list[Call]
    error: str | None = None
    fingerprint: str | None = None
    """Of the question's text, since ids that are row numbers say nothing of which question it was."""
    text: str | None = None
    """The whole reply that gave the answer, its tool calls as JSON, or the object that a vote merged."""
    question: str | list[dict[str, Any]] | None = None
    """Its text, or its messages."""
    gold: str | list[str] | None = None
    score: float | None = None
    """From 0 to 1. None where there is nothing to score by, or the judge failed."""
    confidence: float | None = None
    """The chance that it is right, or agrees with the reference, by the plan's probe. None without such a plan."""
    abstained: bool = False
    """Whether its confidence is too low for the plan's precision. `answer` is then only a best guess."""
    seconds: float | None = None
    """How long the models took, without our own queueing."""
    voters: int | None = None
    """How many calls decided it. The `agreement` of one alone says nothing."""


@dataclass(frozen=True)
class Solution:
    """An answer, and how it came about."""

    answer: Answer
    solver: Solver
    question: Question
    votes: VoteCount
    turns: list[Turn]
    """Every call of the strategy, in order."""
    attempts: list[Turn]
    """Those that were asked for an answer."""
    paid: list[tuple[Model, Reply]]
    """All the turns' replies, and the verifier's."""


async def answer_question(
    scope: Scope, solver: Solver, question: Question, repeat: int = 0, silent_calls: Counter[str] | None = None
) -> Answer:
    """Run the solver's strategy on a question, and score its answer if there is anything to score it by.

    Each `repeat` takes samples of its own. The calls that gave no answer are added to `silent_calls`, by cause.
    """
    solution = await solve(scope, solver, question, repeat)
    if silent_calls is not None:
        silent_calls.update(_silences(solution.turns, solution.votes))
    return solution.answer


async def solve(scope: Scope, solver: Solver, question: Question, repeat: int = 0) -> Solution:
    """Return the answer as `answer_question` does, with the replies behind it."""
    context = StrategyContext(solver, question, scope, repeat)
    votes = await solver.strategy.run(context)
    winner = votes.winner
    answer = winner.answer if winner else None
    text = winner.text if winner else _typical_silence(votes).text
    score = recorded_grade(solver.grading, question, winner.turn if winner else None)
    if score is None:
        score = await score_answer(scope, solver.grading, question, answer, text)
    await _mark(scope, solver, context, answer, score)
    if solver.uses_scores and not scope.dry_run:
        _warn_of_missing_scores(scope, solver, votes)
    paid = _paid_for(solver, context)
    confidence = _confidence(solver, votes) if solver.calibration else None
    row = Answer(
        id=question.id,
        answer=None if answer is None else well_formed(answer),
        agreement=votes.agreement,
        outcome=outcome_of(score) if winner else why_no_answer(_typical_silence(votes).reply),
        input_tokens=total(reply.usage.input for _, _, reply in paid),
        output_tokens=total(reply.usage.output for _, _, reply in paid),
        usd=await _cost(scope, paid),
        calls=[Call(model.label, sample, reply.cap) for model, sample, reply in paid if reply.finish != "no_room"],
        error=None if winner else _why_unanswered(votes.turns),
        fingerprint=question.fingerprint() if question.can_be_asked else None,
        text=well_formed(text) or None,
        question=question.chat.as_list() if question.chat else well_formed(question.text) or None,
        gold=question.shown_gold,
        score=score,
        confidence=confidence,
        abstained=solver.threshold is not None and (winner is None or (confidence or 0) < solver.threshold),
        seconds=context.seconds,
        voters=len(votes.turns),
    )
    attempts = [turn for turn in context.turns if turn not in context.comments]
    return Solution(row, solver, question, votes, context.turns, attempts, [(model, reply) for model, _, reply in paid])


async def _mark(
    scope: Scope, solver: Solver, context: StrategyContext, answer: str | None, score: float | None
) -> None:
    """Store the verdicts on the drafts, and the grade of those that gave the answer."""
    if not solver.strategy.reads_replies:  # else its turns are not all drafts
        turns = [*context.turns, *context.verified_turns]
        await mark_drafts(
            scope, context, [(turn, score if answer and turn.answer == answer else None) for turn in turns]
        )


def _warn_of_missing_scores(scope: Scope, solver: Solver, votes: VoteCount) -> None:
    for turn in votes.turns:
        place = solver.variants.index(turn.variant)
        is_needed = solver.weighing is None or solver.weighing.trust[place].by_score
        if is_needed and turn.answer is not None and turn.score is None:
            cause = "the verifier gave none" if turn.verdict else "no log-probabilities came with them"
            scope.warn(f"Some answers of {turn.variant.label} have no score, as {cause}. They are trusted less.")


def _confidence(solver: Solver, votes: VoteCount) -> float:
    """Return the chance that the vote's winner is right, by the calibration of the stage that gave it."""
    if votes.winner is None:
        return 0.0
    has_stages = len(solver.calibration) == len(solver.variants)
    stage = solver.variants.index(votes.turns[0].variant) if has_stages else 0
    return solver.calibration[stage].confidence(*votes.evidence)


def recorded_grade(grading: Grading, question: Question, turn: Turn | None) -> float | None:
    """Return the grade that a file gave a turn's answer, where there is one and it counts."""
    if turn is None or turn.answer is None:
        return None
    return grading.recorded_grade(question, turn.variant.model, turn.sample)


async def score_answer(
    scope: Scope, grading: Grading, question: Question, answer: str | None, text: str
) -> float | None:
    """Return an answer's score, which is 0 where there is no answer, and None where it is unknown.

    A dry run's replies give no answer, so the judging of their `text` is counted in its place.
    """
    if not grading.can_score(question):
        return None
    if answer is not None:
        return await grading.score(question, answer, scope) if grading.can_score_any_answer(question) else None
    if scope.dry_run and grading.judge:
        await grading.judge.count_unseen(question, text, scope)
    return 0.0


def outcome_of(score: float | None) -> Outcome:
    """Return the outcome of an answer with this score."""
    if score is None:
        return "ungraded"
    return "right" if score >= PASS_MARK else "wrong"


def _typical_silence(votes: VoteCount) -> Turn:
    """Return the first turn with the commonest cause for giving no answer."""
    cause, _ = Counter(why_no_answer(turn.reply) for turn in votes.turns).most_common(1)[0]
    return next(turn for turn in votes.turns if why_no_answer(turn.reply) == cause)


def _paid_for(solver: Solver, context: StrategyContext) -> list[tuple[Model, int, Reply]]:
    """Return every call behind an answer, with its model and the number of its sample. The verifier's come last."""
    paid = [(turn.variant.model, turn.sample, turn.reply) for turn in context.turns]
    verifier = solver.grading.verifier
    for turn in context.verified_turns:
        if verifier and verifier.model and turn.verdict:
            paid += [(verifier.model, turn.sample, reply) for reply in turn.verdict.replies]
    return paid


async def _cost(scope: Scope, paid: list[tuple[Model, int, Reply]]) -> float | None:
    """Return what the calls cost, whether or not the ledger served them."""
    prices = {model: await scope.price(model) for model in {model for model, _, _ in paid}}
    return total(cost_of(model, reply, prices[model]) for model, _, reply in paid)


def _silences(turns: list[Turn], votes: VoteCount) -> list[str]:
    """Return the cause for each call that gave no answer. Only a call that votes is expected to state one."""
    unfinished = [turn.reply.finish for turn in turns if turn.reply.finish != "stop"]
    causes = ["cut_off" if finish == "length" else finish for finish in unfinished]
    return causes + ["unparsed" for turn in votes.turns if turn.answer is None and turn.reply.finish == "stop"]


def _why_unanswered(turns: list[Turn]) -> str | None:
    """Return the first error among turns that gave no answer, or what made a whole vote give up."""
    for turn in turns:
        if error := turn.reply.error or _ERRORS.get(turn.reply.finish):
            return error
    if len(turns) < GIVE_UP:
        return None
    cut_off = [turn.reply for turn in turns if turn.reply.finish == "length"]
    if 2 * len(cut_off) < len(turns):
        return "the vote gave up, as no reply stated an answer; check the prompt and the grader"
    where = f" at the cap of {cut_off[0].cap:,} tokens" if cut_off[0].cap else ""
    return f"the vote gave up, as its replies were cut off{where}; raise the cap, or plan again"


@dataclass
class AnswerTotals:
    """Running totals of answers, so that means can be had without keeping the answers."""

    answers: int = 0
    calls: int = 0
    outcomes: Counter[str] = field(default_factory=Counter)
    uncounted: int = 0
    """The answers whose output tokens are unknown."""
    has_partial_scores: bool = False
    _input_tokens: int | None = 0
    _output_tokens: int = 0
    _priced: int = 0
    _usd: float = 0.0

    @classmethod
    def of(cls, answers: Iterable[Answer]) -> "AnswerTotals":
        """Return the totals of these answers."""
        totals = cls()
        for answer in answers:
            totals.add(answer)
        return totals

    def add(self, answer: Answer) -> None:
        """Count one more answer."""
        self.answers += 1
        self.calls += len(answer.calls)
        self.outcomes[answer.outcome] += 1
        self.has_partial_scores |= answer.score not in (None, 0, 1)
        if answer.output_tokens is None:
            self.uncounted += 1
        else:
            self._output_tokens += answer.output_tokens
            self._input_tokens = total([self._input_tokens, answer.input_tokens])
        if answer.usd is not None:
            self._priced += 1
            self._usd += answer.usd

    @property
    def tokens_basis(self) -> TokensBasis | None:
        """Which tokens `mean_tokens` counts, or None where they are unknown."""
        if self.uncounted and not self._output_tokens:  # only failures, which used nothing, are known
            return None
        return "output" if self._input_tokens is None else "input+output"

    @property
    def mean_tokens(self) -> float | None:
        """Tokens per answer, over those whose usage is known."""
        if self.tokens_basis is None:
            return None
        return (self._output_tokens + (self._input_tokens or 0)) / (self.answers - self.uncounted)

    @property
    def unpriced(self) -> int:
        """The answers whose cost is unknown."""
        return self.answers - self._priced

    @property
    def mean_usd(self) -> float | None:
        """Dollars per answer, over those whose cost is known."""
        return self._usd / self._priced if self._priced else None

    @property
    def mean_calls(self) -> float:
        """Calls per answer."""
        return self.calls / self.answers

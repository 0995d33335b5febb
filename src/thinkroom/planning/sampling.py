"""How many samples of which questions a probe draws: a few of each, and then more where the replies disagree."""

from itertools import islice, product

from thinkroom.forecast.probe import FIRST_SAMPLES
from thinkroom.grading.structured import JsonAnswers
from thinkroom.planning.parts import answers_never_repeat, could_merge_into_right
from thinkroom.planning.problem import Problem
from thinkroom.planning.samples import Sample, SampledQuestion, drafts_for_probe, draw_up_to
from thinkroom.runtime.inputs import shuffled
from thinkroom.runtime.scope import Scope
from thinkroom.strategies import Single
from thinkroom.strategies.context import StrategyContext

MEAN_SAMPLES = 10
"""The most that a live probe draws of a mean question from each variant, unless --samples fixes the number."""
MOST_SAMPLES = 24
"""The most of any one question. Few votes that stop early go further."""
AGREED_QUESTIONS = 25
"""Of those whose first replies agree on a right answer, and of those on a wrong one, so many may be deepened too."""
FEWEST_CONTESTS = 10
CHOOSES_WELL = 0.6
"""Where the right samples are no majority, chance would give one of them the top score at most half the time."""
PILOT_CALLS = (8, 100)
"""After so many calls, a live probe looks for a right sample. A sound task has one at the first look.

If there is none at the last, the accuracy is under 3% (at 95%), and a broken prompt or grader is far likelier.
"""
_UNUSED_SAMPLE = 10**6
"""Sample numbers from here on are in no ledger, so a dry run counts them as new."""


async def pilot_samples(scope: Scope, problem: Problem, questions: list[SampledQuestion]) -> list[SampledQuestion]:
    """Return the questions with a few samples among them: enough for one to be right, unless the task is broken."""
    for calls in PILOT_CALLS:
        questions = await draw_up_to(scope, problem, questions, _pilot(problem, calls), Single(cap=problem.cap))
        if is_worth_going_on(problem, questions):
            break
    return questions


def is_worth_going_on(problem: Problem, questions: list[SampledQuestion]) -> bool:
    """Say whether any sample is right, or the user asks to force answers, which may yet make some right.

    With nothing to grade by, it is enough that some sample gives an answer.
    """
    if problem.unlabelled:
        return any(sample.group is not None for sampled in questions for sample in sampled.samples)
    if any(strategy.finish for strategy in problem.strategies):
        return True
    return shows_any_success(questions)


def shows_any_success(questions: list[SampledQuestion]) -> bool:
    """Say whether any sample scores above 0, or a vote could merge a right answer from the fields of several."""
    has_score = any(sample.score for sampled in questions for sample in sampled.samples)
    return has_score or any(map(could_merge_into_right, questions))


def _pilot(problem: Problem, calls: int) -> dict[int, list[int]]:
    """Spread about so many calls over as many questions as there are, taken at random."""
    variants = len(problem.inputs.variants)
    rows = shuffled(range(len(problem.questions)), problem.seed)
    samples = range(problem.samples or FIRST_SAMPLES)
    draws = list(product(samples, rows))
    kind = problem.inputs.grading.kind
    if isinstance(kind, JsonAnswers) and kind.by_field:  # only several samples of a question show what a merge can do
        draws = [(sample, row) for row, sample in product(rows, samples)]
    return {row: [sample + 1] * variants for sample, row in islice(draws, max(1, calls // variants))}


async def even_samples(
    scope: Scope, problem: Problem, questions: list[SampledQuestion], call: Single
) -> list[SampledQuestion]:
    """Draw the same number of every question, or all that a recorded file has. Unfinished questions are left out."""
    totals = {}
    for row, sampled in enumerate(questions):
        # Asking a file with no samples for one gives the error that there is none.
        recorded = [model.recorded_samples(sampled.question) or 1 for model in problem.inputs.models]
        by_default = recorded if problem.inputs.are_recorded else [FIRST_SAMPLES for _ in recorded]
        totals[row] = [problem.samples or samples for samples in by_default]
    drawn = await draw_up_to(scope, problem, questions, totals, call)
    return [sampled for row, sampled in enumerate(drawn) if list(map(len, sampled.by_variant)) == totals[row]]


async def further_samples(scope: Scope, problem: Problem, questions: list[SampledQuestion]) -> list[SampledQuestion]:
    """Return the questions with more samples of those whose replies disagree, which is where a vote is decided."""
    has_scores = any(sample.turn.score is not None for sampled in questions for sample in sampled.samples)
    is_chosen_by_score = problem.inputs.grading.verifier or (problem.strategies and has_scores)
    has_use_for_more = is_chosen_by_score or not answers_never_repeat(questions)
    if not is_adaptive(problem) or not has_use_for_more:
        return questions
    most = _most_useful_samples(problem)
    spare = (MEAN_SAMPLES - FIRST_SAMPLES) * len(questions)
    if scope.dry_run and scope.meter.calls:  # some first samples were imagined, so which disagree is not known
        await _count_further_samples(scope, problem, questions, spare, most)
        return questions

    totals: dict[int, list[int]] = {}
    for index in range(len(problem.inputs.variants)):
        doubtful = _to_deepen(problem, [sampled.by_variant[index] for sampled in questions])
        for row in doubtful:
            own = totals.setdefault(row, [FIRST_SAMPLES for _ in problem.inputs.variants])
            own[index] = min(most, FIRST_SAMPLES + spare // len(doubtful))
    return await draw_up_to(scope, problem, questions, totals, Single(cap=problem.cap))


def is_adaptive(problem: Problem) -> bool:
    """Say whether the probe may draw further samples."""
    return not problem.samples and not problem.inputs.are_recorded and _most_useful_samples(problem) > FIRST_SAMPLES


def _most_useful_samples(problem: Problem) -> int:
    """Return how many samples of a question could bear on a candidate: no more than the largest vote takes."""
    votes = [
        strategy.most_replies(1) for strategy in problem.strategies if strategy.is_plain_vote or strategy.goes_by_scores
    ]
    largest_vote = max(votes, default=0) if problem.strategies else problem.max_calls
    return min(MOST_SAMPLES, largest_vote)


def _to_deepen(problem: Problem, rows: list[list[Sample]]) -> list[int]:
    """Return the questions whose replies disagree and, where a score could overturn agreement, some of the others."""
    doubtful = [row for row, samples in enumerate(rows) if not _all_agree(samples)]
    if not _scores_choose(problem, [rows[row] for row in doubtful]):
        return doubtful
    agreed = [row for row in shuffled(range(len(rows)), problem.seed) if _all_agree(rows[row])]
    right = [row for row in agreed if rows[row][0].is_right]
    wrong = [row for row in agreed if not rows[row][0].is_right]
    return [*doubtful, *right[:AGREED_QUESTIONS], *wrong[:AGREED_QUESTIONS]]


def _scores_choose(problem: Problem, doubtful: list[list[Sample]]) -> bool:
    """Say whether scores are meant to choose among a question's samples, or are seen to do that well."""
    if problem.strategies or problem.inputs.grading.verifier:
        return problem.may_use_scores
    top_is_right = []
    for samples in doubtful:
        scored = [sample for sample in samples if sample.turn.score is not None]
        rights = sum(sample.is_right for sample in scored)
        if 0 < 2 * rights <= len(scored):  # a count of votes would not find the right answer
            top_is_right.append(max(scored, key=lambda sample: sample.turn.score or 0.0).is_right)
    return len(top_is_right) >= FEWEST_CONTESTS and sum(top_is_right) > CHOOSES_WELL * len(top_is_right)


def _all_agree(samples: list[Sample]) -> bool:
    groups = {sample.group for sample in samples}
    return len(groups) == 1 and None not in groups


async def _count_further_samples(
    scope: Scope, problem: Problem, questions: list[SampledQuestion], spare: int, most: int
) -> None:
    """Count the further samples in a dry run, as if all of them went to the longest questions."""
    inputs = problem.inputs
    solver = inputs.solver(Single(cap=problem.cap), inputs.variants)
    longest_first = sorted(questions, key=lambda sampled: -(sampled.by_variant[0][0].turn.input_tokens or 0))
    draws = islice(product(longest_first, range(most - FIRST_SAMPLES)), spare)
    for number, (sampled, _) in enumerate(draws, _UNUSED_SAMPLE):
        context = StrategyContext(solver, sampled.question, scope)
        turns = await drafts_for_probe(problem, context, [(variant, number) for variant in inputs.variants])
        await sampled.grader.grade(turns, scope)

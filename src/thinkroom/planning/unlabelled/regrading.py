"""The steps that a probe takes where gold answers are missing: ask the reference, write the sheet, and regrade."""

import asyncio
from dataclasses import replace

import numpy as np

from thinkroom.core.errors import ThinkroomError
from thinkroom.core.question import Question
from thinkroom.core.words import counted
from thinkroom.forecast import large_vote
from thinkroom.forecast.label_design import SURE_RATE, labelling_order, stratify
from thinkroom.forecast.label_estimate import LabelledSample
from thinkroom.planning.problem import Problem
from thinkroom.planning.samples import SampledQuestion
from thinkroom.planning.unlabelled.by_agreement import agreeing_with, answers_of_large_vote, tolerance_of_agreement
from thinkroom.planning.unlabelled.by_labels import by_labels, distinct_answers, truly_graded, without_scores
from thinkroom.planning.unlabelled.regraded import Regraded
from thinkroom.planning.unlabelled.setup import Unlabelled
from thinkroom.planning.unlabelled.sheet import are_from_a_comparison, label_warnings, write_plans_sheet
from thinkroom.runtime.scope import Scope
from thinkroom.strategies.context import Turn

MUCH_DOUBT = 0.2
"""Reasoning models on hard questions stay under this."""


async def with_reference_answers(scope: Scope, problem: Problem) -> Problem:
    """Return the problem with the reference's answers, if it has a reference."""
    reference = problem.unlabelled.reference if problem.unlabelled else None
    if reference is None:
        return problem

    async def ask(question: Question) -> tuple[str, Turn | None]:
        return str(question.id), await reference.turn(scope, question)

    asked = dict(await scope.each("Asking the reference", problem.questions, ask, [reference.model]))
    turns = {name: turn for name, turn in asked.items() if turn}
    if not any(turn.answer for turn in turns.values()) and not scope.stopped and not scope.dry_run:
        errors = (turn.reply.error for turn in turns.values() if turn.reply.error)
        cause = next(errors, "check --prompt and --grader, and its cap")
        raise ThinkroomError(f"The reference {reference.name} gave no answer to any question: {cause}.")
    questions = [question for question in problem.questions if str(question.id) in asked]
    return replace(problem, questions=questions, reference_turns=turns)


async def regrade(
    scope: Scope, problem: Problem, questions: list[SampledQuestion]
) -> tuple[Regraded | None, int | None]:
    """Return the regraded probe, if anything can grade it, and the rows of the sheet, if one is asked for."""
    unlabelled = problem.unlabelled
    assert unlabelled is not None
    is_scored = problem.inputs.grading.can_score(questions[0].question)
    if unlabelled.reference:
        questions = await agreeing_with(questions, [problem.reference_answer(each.question) for each in questions])
    answers = await asyncio.to_thread(distinct_answers, questions, is_scored or unlabelled.reference is not None)
    strata = stratify(answers.sureness, answers.support.sum(1) > 0)

    sure_rate = 1.0 if is_scored else SURE_RATE  # that a judge passes an answer does not make it a sure one
    order = labelling_order(strata, sure_rate, np.random.default_rng(problem.seed))
    to_label = [questions[row] for row in order if str(questions[row].question.id) not in unlabelled.with_gold]
    if unlabelled.sheet is not None:
        await asyncio.to_thread(write_plans_sheet, problem, unlabelled, to_label)

    known = [await truly_graded(scope, unlabelled, sampled) for sampled in questions]
    sample = LabelledSample(strata, np.array([each is not None for each in known]))
    for warning in label_warnings(unlabelled, questions, known, sample, to_label):
        scope.warn(warning)
    regraded: Regraded | None
    if sample.is_enough and not are_from_a_comparison(unlabelled, to_label):
        regraded = await asyncio.to_thread(by_labels, problem, questions, known, answers, sample)
    elif is_scored:
        regraded = Regraded(problem=problem, questions=questions, as_known=questions)
    else:
        regraded = await _by_agreement(scope, problem, unlabelled, questions)
    return regraded, None if unlabelled.sheet is None else len(to_label)


async def _by_agreement(
    scope: Scope, problem: Problem, unlabelled: Unlabelled, questions: list[SampledQuestion]
) -> Regraded | None:
    """Grade by the reference, else by a large vote of the first variant, else by that variant's only sample."""
    (first,) = problem.names([0])
    turns = list(problem.reference_turns.values())
    doubt = 0.0
    if unlabelled.reference:
        reference = unlabelled.reference.name
        questions = _answered_by_reference(scope, questions)
    elif any(len(sampled.by_variant[0]) > 1 for sampled in questions):
        reference = f"a vote of {large_vote.CALLS} of {first}"
        answers, doubt = await asyncio.to_thread(answers_of_large_vote, questions, problem.seed)
        questions = await agreeing_with(questions, answers)
        if doubt > MUCH_DOUBT:
            scope.warn(
                f"The samples disagree so much that they predict a large vote's answer only {1 - doubt:.0%} of the "
                "time. So the forecasts are rough, and it takes labels to show whether a vote helps at all."
            )
        if unlabelled.asked_tolerance is None:
            problem = replace(problem, tolerance=tolerance_of_agreement(questions))
    elif len(problem.inputs.variants) > 1:
        reference = first
        turns = [sampled.by_variant[0][0].turn for sampled in questions]
        answers = [turn.answer for turn in turns]
        others = [replace(sampled, by_variant=sampled.by_variant[1:]) for sampled in questions]
        questions = _answered_by_reference(scope, await agreeing_with(others, answers))
        problem = _without_first_variant(problem)
    else:
        return None
    return Regraded(
        problem=problem,
        questions=questions,
        as_known=list(map(without_scores, questions)),
        reference=reference,
        doubt=doubt,
        reference_turns=turns,
        reference_price=await scope.price(turns[0].variant.model) if turns else None,
    )


def _answered_by_reference(scope: Scope, questions: list[SampledQuestion]) -> list[SampledQuestion]:
    answered = [sampled for sampled in questions if sampled.question.gold is not None]
    if not answered:
        raise ThinkroomError(
            "No answer was found in the reference's replies, so nothing can agree with it. "
            "Check --prompt and --grader. The calls so far are stored in the ledger."
        )
    if missing := len(questions) - len(answered):
        scope.warn(f"The reference gave no answer to {counted(missing, 'question')}, which the plan leaves out.")
    return answered


def _without_first_variant(problem: Problem) -> Problem:
    """Return the problem without the variant that is the reference, whose one sample would agree with itself."""
    others = problem.inputs.variants[1:]
    planned = {variant: problem.planned[variant] for variant in others}
    return replace(problem, inputs=replace(problem.inputs, variants=others), planned=planned)

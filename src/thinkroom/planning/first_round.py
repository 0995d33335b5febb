"""The probe's first samples: a pilot, a race that drops hopeless variants, and then a few samples of every question."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from thinkroom.core.errors import InputError
from thinkroom.core.unknowns import mean_known
from thinkroom.core.waiting import waiting_of
from thinkroom.forecast.probe import FIRST_SAMPLES, NO_ANSWER, Floats
from thinkroom.forecast.race import Entrant, guess_at_votes, survivors
from thinkroom.models.variant import Variant
from thinkroom.planning.problem import Problem
from thinkroom.planning.samples import SampledQuestion, draw_up_to, unsampled
from thinkroom.planning.sampling import even_samples, is_worth_going_on, pilot_samples
from thinkroom.planning.tabulate import Rows, require_a_reply, rows_of
from thinkroom.runtime.inputs import shuffled
from thinkroom.runtime.scope import Scope
from thinkroom.strategies import Single

STAGES = ((1 / 8, 5 / 8, 5), (1 / 4, 1 / 2, 4), (1 / 2, 1 / 4, 2))
"""After each share of a variant's first samples: the share of the variants that goes on, and the fewest that do.

Eight variants then take 45% of the samples that all would.
"""
NO_PRICE = "--budget is in money, but a model has no known price. Give it with --price."
FEWEST_TO_RACE = 3
FEWEST_QUESTIONS = 20
"""A stage with fewer questions than this would drop variants by chance, and is left out."""


@dataclass(frozen=True)
class FirstRound:
    """What the first samples have left to work with."""

    problem: Problem
    """Without the variants that were dropped."""
    questions: list[SampledQuestion]
    dropped: dict[Variant, list[SampledQuestion]] = field(default_factory=dict)
    """Each with the questions that it was asked, which hold its samples alone."""


async def first_round(scope: Scope, problem: Problem) -> FirstRound:
    """Return the questions with their first samples, or with the pilot's alone where none of those was right."""
    await _require_prices_for_budget(scope, problem)
    call = Single(cap=problem.cap)
    questions = unsampled(problem, problem.questions)
    if problem.inputs.are_recorded or scope.dry_run or scope.mode.batch:  # each step would take a batch's round
        return FirstRound(problem, await even_samples(scope, problem, questions, call))

    questions = await pilot_samples(scope, problem, questions)
    if not is_worth_going_on(problem, questions):
        return FirstRound(problem, _sampled_by_all(questions))
    if not may_race(problem):
        return FirstRound(problem, await even_samples(scope, problem, questions, call))

    raced = await _race(scope, FirstRound(problem, questions))
    finished = await even_samples(scope, raced.problem, raced.questions, call)
    if scope.stopped:  # the race has spread its calls over many questions, and few of them may be finished
        return replace(raced, questions=_sampled_by_all(_updated(raced.questions, finished)))
    return replace(raced, questions=finished, dropped=await _with_whole_baseline(scope, raced))


def may_race(problem: Problem) -> bool:
    """Say whether there are variants to spare, and grades to drop them by."""
    are_rivals = all(strategy.takes_one_model for strategy in problem.strategies)
    return len(problem.inputs.variants) >= FEWEST_TO_RACE and are_rivals and not problem.unlabelled


async def _require_prices_for_budget(scope: Scope, problem: Problem) -> None:
    if problem.budget and problem.budget.unit == "usd":
        for model in [*problem.inputs.models, *problem.verifying_models]:
            if not model.is_recorded and await scope.price(model) is None:  # a file may give its samples' costs
                raise InputError(NO_PRICE)


async def _race(scope: Scope, state: FirstRound) -> FirstRound:
    """Sample more and more of the questions, and after each stage drop the variants that are furthest behind."""
    problem = state.problem
    order = shuffled(range(len(state.questions)), problem.seed)
    all_samples = problem.samples or FIRST_SAMPLES
    for share, going_on, fewest in STAGES:
        samples = max(min(2, all_samples), math.floor(share * all_samples))
        rows = order[: math.ceil(share * all_samples * len(order) / samples)]
        if len(rows) < FEWEST_QUESTIONS:
            continue
        totals = {row: [samples] * len(state.problem.inputs.variants) for row in rows}
        questions = await draw_up_to(scope, state.problem, state.questions, totals, Single(cap=problem.cap))
        state = replace(state, questions=questions)
        if scope.stopped:
            break
        entrants = await _entrants(scope, state.problem, [questions[row] for row in rows])
        state = _keeping(state, survivors(entrants, max(fewest, math.ceil(going_on * len(problem.planned)))))
    return state


async def _entrants(scope: Scope, problem: Problem, questions: list[SampledQuestion]) -> list[Entrant]:
    """Return each variant's record on the questions, with its cost in the best unit that is known for all."""
    by_variant = [rows_of(questions, index) for index in range(len(problem.inputs.variants))]
    usd, tokens = [], []
    for model, rows in zip(problem.inputs.models, by_variant, strict=True):
        require_a_reply(problem, rows)
        price = await scope.price(model)
        usages = [sample.turn.reply.usage for row in rows for sample in row]
        usd.append(mean_known(map(price.of, usages)) if price else None)
        tokens.append(mean_known(usage.total or usage.output for usage in usages))
    costs = next((known for known in (usd, tokens) if None not in known), [1.0] * len(usd))

    entrants = []
    for index, rows in enumerate(by_variant):
        right = np.array([np.mean([sample.score or 0.0 for sample in row]) for row in rows])
        can_vote = problem.max_calls > 1 and min(map(len, rows)) > 1
        voted = _guess_at_votes(rows) if can_vote else right
        is_affordable = _is_affordable(problem, usd[index], tokens[index])
        entrants.append(Entrant(right, voted, costs[index] or 0.0, is_affordable, _is_quick(problem, rows)))
    return entrants


def _guess_at_votes(rows: Rows) -> Floats:
    scores = [[sample.score or 0.0 for sample in row[:2]] for row in rows]
    groups = [[NO_ANSWER if sample.group is None else sample.group for sample in row[:2]] for row in rows]
    return guess_at_votes(np.array(scores), np.array(groups))


def _is_affordable(problem: Problem, usd: float | None, tokens: float | None) -> bool:
    """Say whether a call of this cost keeps the budget, as far as is known."""
    if problem.budget is None:
        return True
    cost = usd if problem.budget.unit == "usd" else tokens
    return cost is None or cost <= problem.budget.value


def _is_quick(problem: Problem, rows: Rows) -> bool:
    """Say whether one call of a variant keeps the limit on waiting, as far as is known."""
    seconds = [sample.turn.seconds for row in rows for sample in row if sample.turn.seconds is not None]
    return problem.max_seconds is None or not seconds or waiting_of(seconds).p95 <= problem.max_seconds


def _keeping(state: FirstRound, kept: list[int]) -> FirstRound:
    """Return the state with only the variants at these places."""
    inputs = state.problem.inputs
    dropped = {
        variant: _sampled_by_all(_of_variants(state.questions, [index]))
        for index, variant in enumerate(inputs.variants)
        if index not in kept
    }
    problem = _with_variants(state.problem, [inputs.variants[index] for index in kept])
    return FirstRound(problem, _of_variants(state.questions, kept), state.dropped | dropped)


async def _with_whole_baseline(scope: Scope, state: FirstRound) -> dict[Variant, list[SampledQuestion]]:
    """Return the dropped variants. The first is what all are set against, so it gets a sample of every question."""
    first = next(iter(state.problem.planned))
    if first not in state.dropped:
        return state.dropped
    questions = _updated([replace(each, by_variant=[[]]) for each in state.questions], state.dropped[first])
    totals = {row: [1] for row in range(len(questions))}
    problem = _with_variants(state.problem, [first])
    drawn = await draw_up_to(scope, problem, questions, totals, Single(cap=problem.cap))
    return state.dropped | {first: _sampled_by_all(drawn)}


def _with_variants(problem: Problem, variants: list[Variant]) -> Problem:
    return replace(problem, inputs=replace(problem.inputs, variants=variants))


def _of_variants(questions: list[SampledQuestion], places: list[int]) -> list[SampledQuestion]:
    return [replace(each, by_variant=[each.by_variant[place] for place in places]) for each in questions]


def _sampled_by_all(questions: list[SampledQuestion]) -> list[SampledQuestion]:
    return [sampled for sampled in questions if all(sampled.by_variant)]


def _updated(questions: list[SampledQuestion], newer: list[SampledQuestion]) -> list[SampledQuestion]:
    """Return the questions, with each that is among the newer ones replaced. A question keeps its grader."""
    by_grader = {each.grader: each for each in newer}
    return [by_grader.get(each.grader, each) for each in questions]

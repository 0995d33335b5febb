"""The first step of a plan, and the only one that needs calls: measure all that the forecasts will rest on."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from thinkroom.core.errors import InputError
from thinkroom.core.plan import CostUnit, TokensBasis
from thinkroom.forecast.durations import FEWEST_TIMED
from thinkroom.forecast.result import ProbedVariant
from thinkroom.planning.candidates import Setup, beyond_votes, named_setups, needs_own_probe
from thinkroom.planning.first_round import NO_PRICE, FirstRound
from thinkroom.planning.measurements import Dropped, Measurements, OwnProbe, Unmeasured
from thinkroom.planning.problem import Problem
from thinkroom.planning.reading_trial import count_reading_trials
from thinkroom.planning.revisions import MeasuredReading, ReadingKind, measure_readings, runs_whole
from thinkroom.planning.samples import SampledQuestion, unsampled
from thinkroom.planning.sampling import even_samples, further_samples, is_worth_going_on
from thinkroom.planning.scored_rows import scored_samples
from thinkroom.planning.tabulate import (
    cap_of,
    has_recorded_costs,
    probed_variant,
    require_a_reply,
    require_a_score,
    rows_of,
    summarise,
    tokens_basis,
)
from thinkroom.planning.unlabelled.regrading import regrade
from thinkroom.runtime.costs import verifiers_price
from thinkroom.runtime.scope import Scope, together
from thinkroom.strategies import Single


async def probe(scope: Scope, first: FirstRound) -> Measurements | Unmeasured:
    """Go on from the first samples: draw more, and try revisions and forced answers where a candidate needs them."""
    problem, questions = first.problem, first.questions
    if not questions:
        return Unmeasured()
    basis = _common_basis(first)
    if not scope.dry_run:  # these may find that no plan can be made, so they come before anything more is paid for
        for index in range(len(problem.inputs.variants)):
            require_a_reply(problem, rows_of(questions, index))
        if problem.inputs.grading.can_score(questions[0].question):
            require_a_score(questions)
        if problem.max_seconds:
            _require_durations(problem, questions)
    unit = await _cost_unit(scope, problem, questions, basis)

    setups = named_setups(problem)
    readings: dict[ReadingKind, MeasuredReading] = {}
    own_probes: dict[OwnProbe, list[ProbedVariant]] = {}
    if scope.dry_run or is_worth_going_on(problem, questions):
        if not setups and not problem.unlabelled:
            setups = _own_setups(problem, questions, basis)
        questions, readings, own_probes = await _second_round(scope, problem, questions, basis, setups)
    if scope.dry_run:
        await count_reading_trials(scope, problem, questions, setups)
        return Unmeasured(basis)

    regraded = to_label = None
    if problem.unlabelled:
        regraded, to_label = await regrade(scope, problem, questions)
        if regraded is None:
            return Unmeasured(basis, to_label)
        problem, questions = regraded.problem, regraded.questions
        setups = named_setups(problem)

    variants = await _tabulated(scope, problem, questions, basis)
    return Measurements(
        questions=questions,
        variants=variants,
        summaries=[summarise(questions, index, variant) for index, variant in enumerate(variants)],
        tokens_basis=basis,
        unit=unit,
        setups=setups,
        readings=readings,
        own_probes=own_probes,
        dropped=await _dropped(scope, first, questions, basis),
        regraded=regraded,
        to_label=to_label,
    )


def _own_setups(problem: Problem, questions: list[SampledQuestion], basis: TokensBasis | None) -> list[Setup]:
    """Return the candidates that read or force an answer, for a plan that names none."""
    setups = []
    are_run_whole = runs_whole(problem, questions)
    for index in range(len(problem.inputs.variants)):
        rows = rows_of(questions, index)
        setups += beyond_votes(problem, index, cap_of(rows, lengths_known=basis is not None), rows, are_run_whole)
    return setups


async def _second_round(
    scope: Scope, problem: Problem, questions: list[SampledQuestion], basis: TokensBasis | None, setups: list[Setup]
) -> tuple[list[SampledQuestion], dict[ReadingKind, MeasuredReading], dict[OwnProbe, list[ProbedVariant]]]:
    """Make the calls that depend on the first samples. None depends on another, so a batch API gets them as one."""
    steps: list[Callable[[], Awaitable[Any]]] = [
        partial(further_samples, scope, problem, questions),
        partial(measure_readings, scope, problem, questions, setups),
        partial(_own_probes, scope, problem, questions, basis, setups),
    ]
    if scope.mode.batch:
        deepened, readings, own_probes = await together(step() for step in steps)
    else:  # in this order, a limit on spending leaves the most useful ones done
        deepened, readings, own_probes = [await step() for step in steps]
    return deepened, readings, own_probes


async def _dropped(
    scope: Scope, first: FirstRound, questions: list[SampledQuestion], basis: TokensBasis | None
) -> list[Dropped]:
    """Return what was measured of each variant that the first round gave up on."""
    places = {sampled.grader: row for row, sampled in enumerate(questions)}
    dropped = []
    for variant, own in first.dropped.items():
        price = await scope.price(variant.model)
        probed = await asyncio.to_thread(probed_variant, first.problem, own, 0, basis, price, scope.warn)
        rows = np.array([places[sampled.grader] for sampled in own])
        dropped.append(Dropped(variant, probed, rows, summarise(own, 0, probed)))
    return dropped


def _common_basis(first: FirstRound) -> TokensBasis | None:
    """Return which tokens all the variants reported, the dropped ones included."""
    bases = {tokens_basis(questions) for questions in (first.questions, *first.dropped.values())}
    if None in bases:
        return None
    return "output" if "output" in bases else "input+output"


def _require_durations(problem: Problem, questions: list[SampledQuestion]) -> None:
    for index, model in enumerate(problem.inputs.models):
        seconds = [sample.turn.seconds for row in rows_of(questions, index) for sample in row]
        if seconds.count(None) > (1 - FEWEST_TIMED) * len(seconds):
            cure = "Add a column seconds" if model.is_recorded else "They were stored so; name a new --ledger"
            raise InputError(f"--max-seconds needs durations, which the samples of {model.label} lack. {cure}.")


async def _tabulated(
    scope: Scope, problem: Problem, questions: list[SampledQuestion], basis: TokensBasis | None
) -> list[ProbedVariant]:
    variants = []
    for index, model in enumerate(problem.inputs.models):
        price = await scope.price(model)
        variants.append(await asyncio.to_thread(probed_variant, problem, questions, index, basis, price, scope.warn))
    if not _can_weigh(problem, questions):
        return variants
    price = await verifiers_price(scope, problem.inputs.grading)
    for index, variant in enumerate(variants):
        rows = rows_of(questions, index)
        scored = await asyncio.to_thread(scored_samples, rows, variant, problem.max_calls, basis, price)
        variants[index] = replace(variant, scored=scored)
    return variants


def _can_weigh(problem: Problem, questions: list[SampledQuestion]) -> bool:
    """Say whether any candidate could go by scores, or weigh one variant against another."""
    if problem.strategies:
        return problem.may_use_scores
    has_scores = any(sample.turn.score is not None for sampled in questions for sample in sampled.samples)
    return has_scores or len(problem.inputs.variants) > 1


async def _cost_unit(
    scope: Scope, problem: Problem, questions: list[SampledQuestion], basis: TokensBasis | None
) -> CostUnit:
    """Return money if every cost is known, else tokens, else calls. A budget or a cap that needs more is refused."""
    models = [*dict.fromkeys(variant.model for variant in problem.planned), *problem.verifying_models]
    with_costs = [
        model for index, model in enumerate(problem.inputs.models) if has_recorded_costs(rows_of(questions, index))
    ]
    prices = {model: await scope.price(model) for model in models}
    are_priced = all(basis if price else model in with_costs for model, price in prices.items())

    budgets_unit = problem.budget.unit if problem.budget else None
    needs_tokens = any(strategy.cap for strategy in problem.strategies) or (budgets_unit and not are_priced)
    if basis is None and (needs_tokens or budgets_unit == "tokens"):
        raise InputError("The samples have no token counts, so no budget or cap can be forecast. Use --max-calls.")
    if are_priced:
        return "usd"
    if budgets_unit == "usd":
        raise InputError(NO_PRICE)
    if basis and len(models) > 1:
        scope.warn("Not every price is known, so all models' tokens count alike. Give them with --price.")
    return "tokens" if basis else "calls"


async def _own_probes(
    scope: Scope, problem: Problem, sampled: list[SampledQuestion], basis: TokensBasis | None, setups: list[Setup]
) -> dict[OwnProbe, list[ProbedVariant]]:
    """Sample the questions again for each candidate's call that needs it. One that --spend cuts short is left out."""
    questions = [each.question for each in sampled]
    calls = [(setup.strategy.cap, setup.strategy.finish) for setup in setups if needs_own_probe(problem, setup)]
    if calls and problem.unlabelled:
        raise InputError("A cap of its own changes how this model thinks, and that needs gold answers. Use --cap.")
    own_probes = {}
    for cap, finish in dict.fromkeys(calls):
        again = await even_samples(scope, problem, unsampled(problem, questions), Single(cap=cap, finish=finish))
        if len(again) == len(questions):
            variants = await _tabulated(scope, problem, again, basis)
            # The cap is in these samples already, and their forced answers must not be cut by it again.
            own_probes[cap, finish] = [replace(variant, cap=None) for variant in variants]
    return own_probes

"""The first step of a plan, and the only one that needs calls: measure all that the forecasts will rest on."""

import asyncio
from dataclasses import dataclass, replace

from thinkroom.core.errors import InputError
from thinkroom.core.plan import CostUnit, ProbeSummary, TokensBasis
from thinkroom.forecast.result import ProbedVariant
from thinkroom.planning.candidates import Setup, beyond_votes, named_setups
from thinkroom.planning.problem import Problem
from thinkroom.planning.revisions import MeasuredReading, ReadingKind, measure_readings
from thinkroom.planning.samples import SampledQuestion, draw_samples
from thinkroom.planning.tabulate import probed_variant, rows_of, summarise, tokens_basis
from thinkroom.runtime.scope import Scope
from thinkroom.strategies import Single

Forcing = tuple[int | None, int]
"""A cap, and the part of it that is held back to force an answer."""


@dataclass(frozen=True, kw_only=True)
class Measurements:
    """What the probe found. Lists by variant are in the plan's order."""

    questions: list[SampledQuestion]
    variants: list[ProbedVariant]
    summaries: list[ProbeSummary]
    tokens_basis: TokensBasis | None
    unit: CostUnit
    """What "cheapest" means: money if every price is known, else tokens, else calls."""
    setups: list[Setup]
    """The user's candidates or, if they named none, those that needed the two further probes below."""
    forced: dict[Forcing, list[ProbedVariant]]
    """The variants again, with an answer forced from each reply that is cut off."""
    readings: dict[ReadingKind, MeasuredReading]


async def probe(scope: Scope, problem: Problem) -> Measurements | None:
    """Return the measurements. There are none after a dry run, or where --spend was reached before any question."""
    await _require_prices_for_budget(scope, problem)
    questions = await draw_samples(scope, problem, problem.questions, Single(cap=problem.cap))
    if not questions:
        return None
    basis = tokens_basis(questions)
    variants = await _tabulated(scope, problem, questions, basis)

    setups = named_setups(problem)
    if not setups:
        for index, variant in enumerate(variants):
            setups += beyond_votes(problem, index, variant.cap, rows_of(questions, index))
    if scope.dry_run:  # the further probes must be counted too
        await _probe_forcing(scope, problem, questions, basis, setups)
        await measure_readings(scope, problem, questions, setups)
        return None

    # These two may find that no plan can be made, so they come before anything more is paid for.
    summaries = [summarise(rows_of(questions, index), variant) for index, variant in enumerate(variants)]
    unit = _cost_unit(scope, problem, variants, basis)
    return Measurements(
        questions=questions,
        variants=variants,
        summaries=summaries,
        tokens_basis=basis,
        unit=unit,
        setups=setups,
        readings=await measure_readings(scope, problem, questions, setups),
        forced=await _probe_forcing(scope, problem, questions, basis, setups),
    )


async def _require_prices_for_budget(scope: Scope, problem: Problem) -> None:
    if problem.budget and problem.budget.unit == "usd":
        for model in problem.inputs.models:
            if await scope.price(model) is None:
                raise InputError("--budget is in money, but a model has no known price. Give it with --price.")


async def _tabulated(
    scope: Scope, problem: Problem, questions: list[SampledQuestion], basis: TokensBasis | None
) -> list[ProbedVariant]:
    variants = []
    for index, model in enumerate(problem.inputs.models):
        price = await scope.price(model)
        rows = rows_of(questions, index)
        variants.append(await asyncio.to_thread(probed_variant, problem, rows, basis, price, scope.warn))
    return variants


def _cost_unit(scope: Scope, problem: Problem, variants: list[ProbedVariant], basis: TokensBasis | None) -> CostUnit:
    if basis is None:
        if problem.budget or any(strategy.cap for strategy in problem.strategies):
            raise InputError("The samples have no token counts, so no budget or cap can be forecast. Use --max-calls.")
        return "calls"
    if all(variant.rates for variant in variants):
        return "usd"
    if len(variants) > 1:
        scope.warn("Not every price is known, so all models' tokens count alike. Give them with --price.")
    return "tokens"


async def _probe_forcing(
    scope: Scope, problem: Problem, sampled: list[SampledQuestion], basis: TokensBasis | None, setups: list[Setup]
) -> dict[Forcing, list[ProbedVariant]]:
    """Sample the questions again for each way of forcing an answer. One that --spend cuts short is left out."""
    questions = [each.question for each in sampled]
    forcings = [(setup.strategy.cap, setup.strategy.finish) for setup in setups if setup.strategy.finish]
    forced = {}
    for cap, finish in dict.fromkeys(forcings):
        again = await draw_samples(scope, problem, questions, Single(cap=cap, finish=finish))
        if len(again) == len(questions):
            variants = await _tabulated(scope, problem, again, basis)
            # The cap is in these samples already, and their forced answers must not be cut by it again.
            forced[cap, finish] = [replace(variant, cap=None) for variant in variants]
    return forced

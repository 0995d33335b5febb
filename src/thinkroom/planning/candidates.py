"""Which candidates a plan weighs."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from thinkroom.core.plan import CostUnit
from thinkroom.core.room import MIN_ROOM
from thinkroom.core.stopping import StopRule
from thinkroom.forecast.probe import Floats
from thinkroom.forecast.result import ProbedVariant, Team
from thinkroom.forecast.vote_forecaster import SMALL_VOTE
from thinkroom.planning.problem import Problem
from thinkroom.planning.tabulate import Rows
from thinkroom.strategies import Cascade, Debate, Refine, Single, Strategy, Vote

VOTE_SIZES = (3, 5, 7, 9, 13, 19, 27)
"""Odd, to avoid ties, and further apart as each call adds less."""
LEADS = {2: 8, 3: 16, 4: 24}
"""Each lead at which a vote may stop, with the most calls that it gets."""
EARLY_ROUNDS = ({2: 2}, {3: 3}, {5: 3}, {5: 4}, {2: 2, 5: 3}, {3: 3, 7: 3})
"""For votes under a limit on waiting: the calls after which each may stop, and at what lead."""
CAPS_WITH_TABLES = 2
"""Stopping tables are fitted at the highest caps only, since fitting them takes most of a plan's time."""
CASCADE_SHAPES = ((2, 1), (3, 1), (2, 3), (3, 3))
"""The samples of the cheap model, and of the dear one."""
DEBATE_SIZES = (2, 3, 5, 8)
REFINE_ROUNDS = (2, 3)
OFTEN_CUT = 0.1
"""Where this share of the probe is cut off, forcing an answer is worth a probe of its own."""
FINISH = 16
"""The tokens in which a forced answer is given: enough for "Answer:" and a short answer."""
FORCED_VOTE_SIZES = (3, 5, 9)


@dataclass(frozen=True)
class Setup:
    """A candidate before it has a forecast: a strategy, and the variants that it would run on."""

    strategy: Strategy
    team: Team
    table: StopRule | None = None
    """A stopping table that was fitted to the probe."""


def named_setups(problem: Problem) -> list[Setup]:
    """Return the user's strategies. One that takes one model is tried on each, and any other on all of them."""
    everyone = tuple(range(len(problem.inputs.variants)))
    setups = []
    for strategy in problem.strategies:
        teams = [(index,) for index in everyone] if strategy.takes_one_model else [everyone]
        setups += [Setup(strategy, team) for team in teams]
    return setups


def needs_own_probe(problem: Problem, setup: Setup) -> bool:
    """Say whether a candidate forces answers, or has a cap of its own that shapes how one of its models thinks."""
    cap = setup.strategy.cap
    if setup.strategy.finish or cap is None:
        return bool(setup.strategy.finish)
    models = [problem.inputs.models[index] for index in setup.team]
    return any(cap < (problem.cap or model.default_cap) and not model.is_only_cut_by(cap) for model in models)


def beyond_votes(problem: Problem, index: int, cap: int | None, rows: Rows, are_run_whole: bool) -> list[Setup]:
    """Return one variant's candidates that plain samples cannot forecast: those that read, or force an answer."""
    can_try = problem.revised_questions > 0 and not problem.inputs.models[index].is_recorded
    strategies: list[Strategy]
    if (can_try or problem.window) and not are_run_whole:
        strategies = [Debate(n=size, rounds=1, cap=cap) for size in DEBATE_SIZES]
        strategies += [Refine(rounds=rounds, cap=cap) for rounds in REFINE_ROUNDS]
    else:  # whole runs are dear; and by theory alone, with no window, one of each shows that reading only costs more
        strategies = [Debate(n=3, rounds=1, cap=cap), Refine(rounds=2, cap=cap)]

    cut_off = np.mean([sample.turn.reply.finish == "length" for row in rows for sample in row])
    if can_try and cap and cap >= MIN_ROOM and cut_off >= OFTEN_CUT and problem.inputs.grading.is_short:
        # With FINISH added to the cap, the drafts are the probe's own, and only the forcing is paid for.
        strategies.append(Single(cap=cap + FINISH, finish=FINISH))
        strategies += [Vote(n=size, cap=cap + FINISH, finish=FINISH) for size in FORCED_VOTE_SIZES]
    return [Setup(strategy, (index,)) for strategy in strategies if strategy.most_calls() <= problem.max_calls]


def single_calls(variants: Sequence[ProbedVariant]) -> list[Setup]:
    """Return one call of each variant, at the cap under which it was probed."""
    return [Setup(Single(cap=variant.cap), (index,)) for index, variant in enumerate(variants)]


def plain_votes(index: int, cap: int | None, max_calls: int, at_probes_cap: bool) -> Iterator[Setup]:
    """Return one call, and the votes whose rule needs no fitting. At a lower cap, only small ones are tried."""
    yield Setup(Single(cap=cap), (index,))
    sizes = {min(size, max_calls) for size in (*VOTE_SIZES, max_calls)} - {1}
    for size in sorted(sizes):
        if at_probes_cap or size <= SMALL_VOTE:
            yield Setup(Vote(n=size, cap=cap), (index,))
        if at_probes_cap and size > SMALL_VOTE:
            # A lead of one standard deviation of a tied count is seldom overturned, so this gives nearly the same
            # answers for far fewer calls. Without it, a large fixed vote can win where no fitted table goes as deep.
            yield Setup(Vote(n=size, lead=math.ceil(math.sqrt(size)), cap=cap), (index,))
    for lead, most in LEADS.items():
        if at_probes_cap and lead < max_calls:
            yield Setup(Vote(n=min(most, max_calls), lead=lead, cap=cap), (index,))


def small_votes(index: int, cap: int | None, max_calls: int) -> Iterator[Setup]:
    """Return votes that cost between one call and the cheapest good table. Fitted tables can leave a wide gap there."""
    for size in range(3, min(SMALL_VOTE, max_calls) + 1):
        yield Setup(Vote(n=size, lead=2, cap=cap), (index,))


def votes_in_few_rounds(index: int, cap: int | None, max_calls: int) -> Iterator[Setup]:
    """Return votes that can stop early, and yet take at most two or three rounds."""
    for size in sorted({min(size, max_calls) for size in (*VOTE_SIZES, max_calls)}):
        for leads in EARLY_ROUNDS:
            if max(leads) < size:
                yield Setup(Vote(n=size, cap=cap), (index,), StopRule.in_rounds(size, leads))


def fitted_votes(
    variant: ProbedVariant, index: int, cap: int | None, unit: CostUnit, prices: Floats
) -> dict[Setup, float]:
    """Return the votes whose stopping tables are best at these prices of accuracy, each with its price."""
    input_weight = 1.0  # what an input token costs, in output tokens
    if unit == "usd" and variant.rates and variant.rates.output:
        input_weight = variant.rates.input / variant.rates.output
    tables = variant.votes.fitted_rules(cap, variant.prompt_tokens * input_weight, prices)
    return {Setup(Vote(n=table.calls, cap=cap), (index,), table): price for table, price in tables.items()}


def common_cap(variants: Sequence[ProbedVariant], team: Team) -> int | None:
    """Return a cap that cuts no reply which a team's probe kept whole."""
    return max(filter(None, (variants[index].cap for index in team)), default=None)


def cascades(variants: Sequence[ProbedVariant], max_calls: int, unit: CostUnit) -> Iterator[Setup]:
    """Return cascades for every pair of variants, the cheaper one first, or of two alike the weaker."""
    costs = [variant.call_cost().in_unit(unit) for variant in variants]
    accuracies = [variant.probe.accuracy().mean() for variant in variants]
    cheapest_first = sorted(range(len(variants)), key=lambda index: (costs[index], accuracies[index]))
    for cheap, dear in combinations(cheapest_first, 2):
        cap = common_cap(variants, (cheap, dear))
        for samples, last in CASCADE_SHAPES:
            if samples + last <= max_calls:
                yield Setup(Cascade(n=samples, last=last if last > 1 else None, cap=cap), (cheap, dear))

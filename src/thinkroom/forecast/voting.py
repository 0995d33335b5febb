"""Single calls, votes and cascades as options: those that the user names, or a grid of them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations

import numpy as np

from thinkroom.core.spec import Spec
from thinkroom.core.stopping import StopRule
from thinkroom.forecast.option import Arm, Cost, Option
from thinkroom.forecast.probe import Floats
from thinkroom.forecast.tables import PRICE_STEP, PRICES
from thinkroom.forecast.votes import SMALL_VOTE

SIZES = (3, 5, 7, 9, 13, 19, 27)
LEADS = ((2, 8), (3, 16), (4, 24))
"""Each lead, with the most calls that it gets."""
CAP_QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.97)
REACH_DOUBT = 0.3
"""The standard error of the gain that is forecast beyond the probe's own samples, as a share of that gain."""


def vote_option(arms: Sequence[Arm], index: int, spec: Spec, fitted: StopRule | None = None) -> Option:
    arm = arms[index]
    rule = fitted or StopRule.at_lead(spec["n"] or 1, spec.get("lead"))
    outlook = arm.votes.vote(rule, spec.cap)
    beyond = abs(outlook.accuracy - arm.votes.sampled_accuracy(spec.cap)) if rule.calls > arm.votes.sampled else 0.0
    return Option(
        spec,
        (index,),
        outlook.accuracy,
        outlook.right,
        arm.cost(outlook.calls, outlook.output),
        outlook.rounds,
        "probe" if rule.calls == 1 else "pooled",
        REACH_DOUBT * beyond,
        fitted,
    )


def cascade_option(arms: Sequence[Arm], order: Sequence[int], spec: Spec) -> Option:
    """Models answer independently once the question is given, so the stages multiply question by question."""
    reached = np.ones(len(arms[0].prompt))
    right, cost, rounds, shares = np.zeros(len(reached)), Cost(), 0.0, []
    for arm in (arms[index] for index in order[:-1]):
        agreed, agreed_right = arm.votes.unanimous(spec["n"], spec.cap)
        calls = reached * spec["n"]
        right, cost = right + reached * agreed_right, cost + arm.cost(calls, calls * arm.votes.probe.cost(spec.cap))
        rounds += float(reached.mean())
        shares.append(float((reached * agreed).mean()))
        reached = reached * (1 - agreed)
    dear = arms[order[-1]]
    last = dear.votes.vote(StopRule.at_lead(spec["last"], None), spec.cap)
    right, escalated = right + reached * last.right, float(reached.mean())
    accuracy = float(np.clip(right.mean() + escalated * (last.accuracy - last.right.mean()), 0, 1))
    cost += dear.cost(reached * last.calls, reached * last.output)
    return Option(spec, tuple(order), accuracy, right, cost, rounds + escalated, "pooled", shares=(*shares, escalated))


def vote_grid(arms: Sequence[Arm], index: int, max_calls: int, unit: str) -> Iterator[Option]:
    arm = arms[index]
    caps = [arm.cap, *_lower_caps(arm)]
    for rank, cap in enumerate(caps):
        yield vote_option(arms, index, Spec.of("single", cap=cap))
        for size in sorted({min(size, max_calls) for size in (*SIZES, max_calls)} - {1}):
            if rank == 0 or size <= SMALL_VOTE:
                yield vote_option(arms, index, Spec.of("vote", n=size, cap=cap))
        for lead, most in LEADS if rank == 0 else ():
            if lead < max_calls:
                yield vote_option(arms, index, Spec.of("vote", n=min(most, max_calls), lead=lead, cap=cap))
        if rank < 2 and max_calls > 1:
            yield from _fitted(arms, index, cap, unit, PRICES)


def finer_rules(arms: Sequence[Arm], near: Option, unit: str) -> Iterator[Option]:
    """Rules at prices around a fitted one's, so that a budget or a tolerance can be met closely."""
    prices = near.price * PRICE_STEP ** np.linspace(1.5, -1.5, 25)
    return _fitted(arms, near.arms[0], near.spec.cap, unit, prices)


def _fitted(arms: Sequence[Arm], index: int, cap: int | None, unit: str, prices: Floats) -> Iterator[Option]:
    arm = arms[index]
    rates = arm.rates if unit == "usd" else None
    overhead = arm.prompt * (rates.input / rates.output if rates and rates.output else 1)
    for rule, price in arm.votes.fitted_rules(cap, overhead, prices).items():
        yield replace(vote_option(arms, index, Spec.of("vote", n=rule.calls, cap=cap), rule), price=price)


def cascade_grid(arms: Sequence[Arm], max_calls: int, unit: str) -> Iterator[Option]:
    """Every pair of models, the cheaper one first."""
    singles = [vote_option(arms, index, Spec.of("single")).cost.in_unit(unit) for index in range(len(arms))]
    for cheap, dear in permutations(range(len(arms)), 2):
        if (singles[cheap], cheap) < (singles[dear], dear):
            cap = max((arms[index].cap or 0 for index in (cheap, dear)), default=0) or None
            for size, last in ((2, 1), (3, 1), (2, 3), (3, 3)):
                if size + last <= max_calls:
                    spec = Spec.of("cascade", n=size, last=last if last > 1 else None, cap=cap)
                    yield cascade_option(arms, (cheap, dear), spec)


def _lower_caps(arm: Arm) -> list[int]:
    """Round numbers at quantiles of the replies' lengths, from the highest down."""
    probe = arm.votes.probe
    lengths = probe.tokens[probe.present]
    caps = {_round_up(float(length)) for length in np.quantile(lengths, CAP_QUANTILES) if length >= 1}
    return sorted((cap for cap in caps if cap < lengths.max()), reverse=True)


def _round_up(tokens: float) -> int:
    step = 10 ** max(0, int(math.log10(tokens)) - 1)
    return int(math.ceil(tokens / step) * step)

"""Choosing among options without being fooled by the luckiest."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from thinkroom.core.amount import Amount
from thinkroom.core.stopping import StopRule
from thinkroom.forecast.option import Arm, Option
from thinkroom.forecast.votes import SMALL_VOTE

RESAMPLES = 200


def fitting(options: Sequence[Option], budget: Amount | None) -> list[Option]:
    return [o for o in options if budget is None or o.cost.in_unit(budget.unit) <= budget.value * (1 + 1e-9)]


def best(options: Sequence[Option], unit: str) -> Option:
    return min(options, key=lambda option: (-option.accuracy, option.cost.in_unit(unit)))


def recommend(options: Sequence[Option], budget: Amount | None, tolerance: float, unit: str) -> Option | None:
    """The cheapest option that fits the budget and is within `tolerance` points of the best that fits."""
    if not (fit := fitting(options, budget)):
        return None
    floor = best(fit, unit).accuracy - tolerance / 100 - 1e-12
    return min((o for o in fit if o.accuracy >= floor), key=lambda o: (o.cost.in_unit(unit), -o.accuracy))


def frontier(options: Sequence[Option], unit: str) -> list[Option]:
    """The options that nothing cheaper matches, from the cheapest up."""
    kept: list[Option] = []
    for option in sorted(options, key=lambda option: (option.cost.in_unit(unit), -option.accuracy)):
        if not kept or option.accuracy > kept[-1].accuracy:
            kept.append(option)
    return kept


def shrink_models(options: Sequence[Option], arms: Sequence[Arm]) -> list[Option]:
    """Pull three or more models towards their mean by the part of their spread that chance explains (James-Stein).

    The spread is taken between their votes, since it is votes that compete for the top.
    """
    if len(arms) < 3 or len(arms[0].prompt) < 2:
        return list(options)
    scores = np.array(
        [arm.votes.vote(StopRule.at_lead(min(arm.votes.calls, SMALL_VOTE), None), None).right for arm in arms]
    )
    gaps = scores - scores.mean(0)
    noise = gaps.var(1, ddof=1).sum() / (len(arms) - 1) / scores.shape[1]
    pull = -gaps.mean(1) * min(1.0, (len(arms) - 2) * noise / ((gaps.mean(1) ** 2).sum() + 1e-300))

    def shrunk(option: Option) -> float:
        return float(
            np.clip(option.accuracy + np.average(pull[list(option.arms)], weights=option.shares or None), 0, 1)
        )

    return [replace(option, accuracy=shrunk(option)) for option in options]


def optimism(options: Sequence[Option], seed: int) -> float:
    """How much the forecast of the best option flatters it: Efron's bootstrap over questions.

    Votes of one model at one cap rise and fall together along the pooled curve, so each such family counts once.
    """
    families = {(o.arms, o.spec.name == "cascade" and o.spec, o.spec.cap): o for o in sorted(options, key=_accuracy)}
    right = np.array([option.right for option in families.values()])
    questions = right.shape[1]
    weights = np.random.default_rng(seed).multinomial(questions, np.full(questions, 1 / questions), RESAMPLES)
    luck = (weights / questions) @ right.T - right.mean(1)
    picked = (luck + [option.accuracy for option in families.values()]).argmax(1)
    return max(0.0, float((luck[np.arange(RESAMPLES), picked] - luck.mean(1)).mean()))


def _accuracy(option: Option) -> float:
    return option.accuracy

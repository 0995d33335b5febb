"""Forecasts of single calls, votes and cascades."""

from collections.abc import Sequence

import numpy as np

from thinkroom.core.stopping import StopRule
from thinkroom.forecast.model_error import relative_error
from thinkroom.forecast.result import Cost, Forecast, ProbedVariant, Team


def forecast_vote(variants: Sequence[ProbedVariant], index: int, rule: StopRule, cap: int | None) -> Forecast:
    """Forecast a vote of the variant at `index`, which stops by `rule`. A rule of one call is a single call."""
    variant = variants[index]
    vote = variant.votes.vote(rule, cap)
    return Forecast(
        team=(index,),
        accuracy=vote.accuracy,
        right=vote.right,
        cost=variant.cost(vote.calls, vote.output),
        rounds=float(vote.rounds.mean()),
        basis="probe" if rule.calls == 1 else "pooled",
        model_error=vote.model_error,
        reach=vote.reach,
        unsupported=vote.unsupported,
        played=vote.played,
        cost_error=relative_error(vote.calls * variant.prompt_tokens + vote.output),
    )


def forecast_cascade(
    variants: Sequence[ProbedVariant], team: Team, samples: int, last_samples: int, cap: int | None
) -> Forecast:
    """Forecast a cascade in which each variant but the last settles a question if all its `samples` agree.

    Variants answer independently once the question is given, so the stages' chances multiply question by question.
    """
    *cheaper, dearest = (variants[index] for index in team)
    reached = np.ones(len(dearest.probe))  # each question's chance of getting to the stage at hand
    right = np.zeros(len(reached))
    tokens = np.zeros(len(reached))
    cost = Cost()
    rounds = 0.0
    shares = []
    for variant in cheaper:
        agreed, agreed_on_right = variant.votes.unanimous(samples, cap)
        calls = reached * samples
        right = right + reached * agreed_on_right
        cost += variant.cost(calls, calls * variant.probe.cost(cap))
        tokens += calls * (variant.prompt_tokens + variant.probe.cost(cap))
        rounds += float(reached.mean())
        shares.append(float((reached * agreed).mean()))
        reached = reached * (1 - agreed)

    last = dearest.votes.vote(StopRule.at_lead(last_samples, None), cap)
    escalated = float(reached.mean())
    right = right + reached * last.right
    cost += dearest.cost(reached * last.calls, reached * last.output)
    pooling = last.accuracy - last.right.mean()  # what pooling over questions changes in the last vote's forecast
    accuracy = float(np.clip(right.mean() + escalated * pooling, 0, 1))
    return Forecast(
        team=team,
        accuracy=accuracy,
        right=right,
        cost=cost,
        rounds=rounds + escalated,
        basis="pooled",
        model_error=last.model_error.times(escalated),
        cost_error=relative_error(tokens + reached * (last.calls * dearest.prompt_tokens + last.output)),
        shares=(*shares, escalated),
    )

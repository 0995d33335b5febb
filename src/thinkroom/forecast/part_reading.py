"""Forecasts of reading where answers have fields or scores, which the model of revisions does not know."""

import math
from dataclasses import replace

import numpy as np

from thinkroom.core.stopping import StopRule
from thinkroom.forecast.model_error import ModelError, error_from_questions
from thinkroom.forecast.posterior import TINY
from thinkroom.forecast.reading import THEORY_ERROR
from thinkroom.forecast.reading_setup import Layout, ReadingSetup
from thinkroom.forecast.result import Forecast


def by_trial_alone(simulated: Forecast, setup: ReadingSetup, agents: int, passes: int) -> Forecast:
    """Return a forecast with its simulated cost, and the accuracy of its drafts' vote plus what its trial gained."""
    drafters = [setup.variants[setup.team[agent % len(setup.team)]] for agent in range(agents)]
    votes = [variant.votes.vote(StopRule.at_lead(agents, None), setup.cap) for variant in drafters]
    start = np.mean([vote.right for vote in votes], axis=0)
    trial = setup.reading.trials.get(Layout(agents, passes, setup.cap, setup.message_tokens))
    if trial is None or trial.scores is None or np.isnan(trial.scores).all():
        error = THEORY_ERROR * math.sqrt(passes - 1)
        accuracy = float(np.clip(start.mean(), 0, 1))
        return replace(simulated, accuracy=accuracy, right=start, basis="theory", model_error=ModelError(error, error))

    gaps = (trial.scores - start[trial.questions])[~np.isnan(trial.scores)]
    error = error_from_questions(gaps)
    effect = float(gaps.mean())
    if effect > 0:  # only the part of a gain that stands out from the noise is believed
        effect *= max(0.0, 1 - error**2 / (effect**2 + TINY))
    accuracy = float(np.clip(start.mean() + effect, 0, 1))
    above = error + float(gaps.mean() - effect) / 2
    return replace(simulated, accuracy=accuracy, right=start, basis="revisions", model_error=ModelError(error, above))

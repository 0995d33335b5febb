"""Forecasts of debate, refinement and verification. See "Reading" in docs/forecasting.md."""

from dataclasses import dataclass

import numpy as np

from thinkroom.core.stopping import StopRule
from thinkroom.forecast.model_error import ModelError
from thinkroom.forecast.posterior import EPSILON
from thinkroom.forecast.probe import NO_ANSWER, RIGHT, Floats, Ints
from thinkroom.forecast.reading_simulation import ReadingSetup, ReadingSimulation, Replies, votes_for_each
from thinkroom.forecast.result import Forecast
from thinkroom.forecast.voting import forecast_vote

PROOF = 1.64
"""A gain from reading counts only as far as it stands out from this many standard errors: one-sided 95%."""
THEORY_ERROR = 0.025
"""The standard error of a round of reading that was never measured. It allows for 5 points either way."""
LARGEST_DEVIATION = 0.5
"""The most that the standard deviation of a right-or-wrong outcome can be."""


def forecast_debate(setup: ReadingSetup, agents: int, rounds: int) -> Forecast:
    """Forecast a debate whose agents take the team in turn, and each read the others for so many rounds."""
    simulation = ReadingSimulation(setup)
    drafts = replies = simulation.drafts(agents)
    for _ in range(rounds):
        sizes = simulation.message_sizes(replies.tokens)
        revised = []
        for agent in range(agents):
            read = [other for other in range(agents) if other != agent or setup.reading.own_draft]
            revised.append(simulation.revise(agent, replies.answers[read], sizes[read].sum(0)))
        replies = Replies.joined(revised)
    return _forecast(simulation, drafts, replies, passes=rounds + 1)


def forecast_refine(setup: ReadingSetup, rounds: int) -> Forecast:
    """Forecast one agent who writes so many drafts in all. It reads every earlier one, and goes by the latest."""
    simulation = ReadingSimulation(setup)
    drafts = replies = simulation.drafts(1)
    read = np.zeros(simulation.rows)
    for _ in range(rounds - 1):
        read = read + simulation.message_sizes(replies.tokens[0])
        replies = simulation.revise(0, replies.answers, read)
    return _forecast(simulation, drafts, replies, passes=rounds)


def forecast_verify(setup: ReadingSetup) -> Forecast:
    """Forecast a draft, a grader's feedback and a revision, which take the team in turn."""
    simulation = ReadingSimulation(setup)
    drafts = simulation.drafts(1)
    draft_size = simulation.message_sizes(drafts.tokens[0])
    feedback_size = simulation.message_sizes(simulation.feedback(1, draft_size))
    revised = simulation.revise(2, drafts.answers, draft_size + feedback_size)
    return _forecast(simulation, drafts, revised, passes=3)


def _forecast(simulation: ReadingSimulation, drafts: Replies, last: Replies, passes: int) -> Forecast:
    """Turn a played strategy into its forecast. `passes` are its calls that wait for one another."""
    setup = simulation.setup
    reviser = setup.reading.reviser
    votes = _Votes(
        before=simulation.by_question(_chance_vote_is_right(drafts.answers)),
        after=simulation.by_question(_chance_vote_is_right(last.answers)),
        with_room=simulation.by_question(_chance_vote_is_right(last.answers_with_room)),
    )
    error = float(np.hypot(reviser.error, LARGEST_DEVIATION / np.sqrt(simulation.rows)))
    accuracy = (
        votes.after.mean() + _level_shift(setup, votes, len(drafts.answers)) - _unproven_gain(setup, votes, error)
    )
    return Forecast(
        team=setup.team,
        accuracy=float(np.clip(accuracy, 0, 1)),
        right=votes.after,
        cost=simulation.cost(),
        rounds=passes,
        basis="revisions" if reviser.calls else "theory",
        model_error=ModelError(1, 1).times((error if reviser.calls else THEORY_ERROR) * float(np.sqrt(passes - 1))),
    )


@dataclass(frozen=True)
class _Votes:
    """Each question's chance that the agents' vote is right."""

    before: Floats
    after: Floats
    with_room: Floats
    """After reading, if no last reply had been cut off."""


def _unproven_gain(setup: ReadingSetup, votes: _Votes, error: float) -> float:
    """Return the part of the simulated gain that could well be chance, as far as it survives the cut-offs."""
    gain = float((votes.with_room - votes.before).mean())
    if not setup.reading.reviser.calls and len(set(setup.team)) == 1:
        unproven = gain  # by theory it is nothing, so this is the simulation's noise
    elif gain > 0:
        unproven = gain * min(1.0, (PROOF * error / gain) ** 2)
    else:
        unproven = 0.0
    return float(unproven * (votes.after.mean() / (votes.with_room.mean() + EPSILON)))


def _level_shift(setup: ReadingSetup, votes: _Votes, agents: int) -> float:
    """Return what ties the forecast to that of the plain vote which it starts from, so that the two compare fairly."""
    if len(set(setup.team[:agents])) > 1 or not votes.before.any():
        return 0.0
    variant = setup.variants[setup.team[0]]
    room = max(1.0, setup.usable_window - float(variant.prompt_tokens.mean()))
    limit = min(setup.cap or np.inf, room)
    cap = int(limit) if limit < variant.probe.tokens.max() else None
    start = forecast_vote(setup.variants, setup.team[0], StopRule.at_lead(agents, None), cap).accuracy
    return float((start - votes.before.mean()) * votes.after.mean() / votes.before.mean())


def _chance_vote_is_right(answers: Ints) -> Floats:
    """Return each row's chance that a vote of these answers, agents by rows, is right. Ties are split evenly."""
    votes = votes_for_each(answers)
    on_top = (votes == votes.max(0)) & (answers != NO_ANSWER)
    return np.asarray((on_top & (answers == RIGHT)).sum(0) / np.maximum(on_top.sum(0), 1))

"""Forecasts of debate, refinement and verification. See "Reading" in docs/forecasting.md."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from thinkroom.core.shares import Z
from thinkroom.core.stopping import StopRule
from thinkroom.forecast.habits import votes_for_each
from thinkroom.forecast.model_error import ModelError
from thinkroom.forecast.posterior import EPSILON
from thinkroom.forecast.probe import NO_ANSWER, RIGHT, Floats, Ints
from thinkroom.forecast.reading_setup import Layout, Reading, ReadingSetup, TrialRun
from thinkroom.forecast.reading_simulation import ROWS, ReadingSimulation, Replies
from thinkroom.forecast.result import Forecast
from thinkroom.forecast.voting import forecast_vote

THEORY_ERROR = 0.025
"""The standard error of a round of reading that was never measured. It allows for 5 points either way."""
MISFIT_ERROR = 0.02
"""The standard error that comes from all that the habits leave out, in the very layout that they were fitted in."""
DOUBLING_ERROR = 0.05
"""The standard error that each doubling or halving of the peers or the rounds adds, from the nearest measured."""
CROWDING_ERROR = 0.08
"""The same downwards, for a group larger than any measured. A long prompt can undo a model that a short one helps."""
LEAST_MISFIT = 0.05
"""How far the simulation is thought able to miss before a trial is seen. It is about the noise of a default trial."""
DOUBT_OF_LOSS = 0.5
"""A loss is believed from this share of the evidence that a gain needs, since a forecast that flatters costs more."""
ROWS_OF_A_FIT = 400
"""The plays under each single fit. All use the same random numbers, so that few show how the fits differ."""

Script = Callable[[ReadingSimulation], tuple[Replies, Replies]]
"""Plays a strategy's calls, and returns the drafts and the last replies."""


def forecast_debate(setup: ReadingSetup, agents: int, rounds: int) -> Forecast:
    """Forecast a debate whose agents take the team in turn, and each read the others for so many rounds."""

    def script(simulation: ReadingSimulation) -> tuple[Replies, Replies]:
        drafts = replies = simulation.drafts(agents)
        for _ in range(rounds):
            sizes = simulation.message_sizes(replies.tokens)
            revised = []
            for agent, own in enumerate(replies.answers):
                read = [other for other in range(agents) if other != agent or setup.reading.own_draft]
                revised.append(simulation.revise(agent, own, replies.answers[read], sizes[read].sum(0)))
            replies = Replies.joined(revised)
        return drafts, replies

    return _forecast(setup, script, agents, passes=rounds + 1)


def forecast_refine(setup: ReadingSetup, rounds: int) -> Forecast:
    """Forecast one agent who writes so many drafts in all. It reads every earlier one, and goes by the latest."""

    def script(simulation: ReadingSimulation) -> tuple[Replies, Replies]:
        drafts = replies = simulation.drafts(1)
        read = np.zeros(simulation.rows)
        for _ in range(rounds - 1):
            read = read + simulation.message_sizes(replies.tokens[0])
            replies = simulation.revise(0, replies.answers[0], replies.answers, read)
        return drafts, replies

    return _forecast(setup, script, agents=1, passes=rounds)


def forecast_verify(setup: ReadingSetup) -> Forecast:
    """Forecast a draft, a grader's feedback and a revision, which take the team in turn."""

    def script(simulation: ReadingSimulation) -> tuple[Replies, Replies]:
        drafts = simulation.drafts(1)
        draft_size = simulation.message_sizes(drafts.tokens[0])
        feedback_size = simulation.message_sizes(simulation.feedback(1, draft_size))
        return drafts, simulation.revise(2, drafts.answers[0], drafts.answers, draft_size + feedback_size)

    return _forecast(setup, script, agents=1, passes=3)


class _Played:
    """A strategy, played. Each array has each question's chance that the agents' vote is right."""

    def __init__(self, setup: ReadingSetup, script: Script, rows: int = ROWS, probes_drafts: bool = False) -> None:
        self.simulation = ReadingSimulation(setup, rows, probes_drafts)
        drafts, last = script(self.simulation)
        self.before = self._vote(drafts.answers)
        self.after = self._vote(last.answers)
        self.with_room = self._vote(last.answers_with_room)
        """After reading, if no last reply had been cut off."""

    @property
    def survival(self) -> float:
        """The share of the accuracy that is left when last replies are cut off."""
        return float((self.after.mean() + EPSILON) / (self.with_room.mean() + EPSILON))

    def _vote(self, answers: Ints) -> Floats:
        """Count a vote of these answers, agents by rows, with ties split evenly."""
        votes = votes_for_each(answers)
        on_top = (votes == votes.max(0)) & (answers != NO_ANSWER)
        return self.simulation.by_question((on_top & (answers == RIGHT)).sum(0) / np.maximum(on_top.sum(0), 1))


@dataclass(frozen=True)
class _Adjustment:
    """What to add to the simulated accuracy, the standard error of the sum, and what to scale the tokens by."""

    shift: float
    error: float
    input_scale: float = 1.0
    output_scale: float = 1.0


def _forecast(setup: ReadingSetup, script: Script, agents: int, passes: int) -> Forecast:
    """Play a strategy, correct the result by its trial if it had one, and take off what chance could explain."""
    reading = setup.reading.in_group(agents)
    setup = replace(setup, reading=reading)
    played = _Played(setup, script)
    layout = Layout(agents, passes, setup.cap, setup.message_tokens)
    trial = reading.trials.get(layout)
    is_measured = bool(reading.reviser.calls or trial)

    start = _drafts_vote(setup, played, agents)
    # The level is tied to the forecast of the plain vote that reading starts from, so that the two compare fairly.
    level = start / played.before.mean() if played.before.any() else 1.0
    adjustment = _Adjustment(0.0, _error_of_fit(setup, script, layout, played))
    if trial:
        adjustment = _by_trial(setup, script, trial, played, level, adjustment.error)
    doublings = 0.0 if trial else _doublings(reading, agents, passes)
    is_larger = all(agents > measured_agents for measured_agents, _ in reading.measured)
    below = math.hypot(adjustment.error, doublings * (CROWDING_ERROR if is_larger else DOUBLING_ERROR))
    above = math.hypot(adjustment.error, doublings * DOUBLING_ERROR)

    estimate = float(level * played.after.mean() + adjustment.shift)
    effect = estimate - start * played.survival
    if is_measured:
        by_chance = _by_chance(effect, adjustment.error)
        # The interval still reaches as far as the evidence does.
        below += max(0.0, -by_chance) / Z
        above += max(0.0, by_chance) / Z
    else:
        # By theory, reading does nothing to a team of one variant, so any effect is the simulation's noise.
        by_chance = effect if len(set(setup.team)) == 1 else 0.0
    return Forecast(
        team=setup.team,
        accuracy=float(np.clip(estimate - by_chance, 0, 1)),
        right=played.after,
        cost=played.simulation.cost(adjustment.input_scale, adjustment.output_scale),
        rounds=passes,
        basis="revisions" if is_measured else "theory",
        model_error=ModelError(below, above),
        cost_error=_cost_error(played, trial),
    )


def _cost_error(played: _Played, trial: TrialRun | None) -> float:
    """Return the standard error of the mean tokens, as a share of them."""
    tokens = played.simulation.tokens().sum(0)
    questions = len(trial.questions) if trial else len(tokens)
    return float(tokens.std() / math.sqrt(questions) / (tokens.mean() + EPSILON))


def _by_chance(effect: float, error: float) -> float:
    """Return the part of reading's effect to put down to chance: all of a small one, and less of a larger."""
    threshold = error if effect > 0 else error * DOUBT_OF_LOSS
    if abs(effect) <= threshold:
        return effect
    return threshold**2 / effect


def _drafts_vote(setup: ReadingSetup, played: _Played, agents: int) -> float:
    """Return the accuracy of a vote of the drafts: by the forecast of votes, where one variant writes them all."""
    if len(set(setup.team[:agents])) > 1:
        return float(played.before.mean())
    variant = setup.variants[setup.team[0]]
    room = max(1.0, setup.usable_window - float(variant.prompt_tokens.mean()))
    limit = min(setup.cap or np.inf, room)
    cap = int(limit) if limit < variant.probe.tokens.max() else None
    return forecast_vote(setup.variants, setup.team[0], StopRule.at_lead(agents, None), cap).accuracy


def _error_of_fit(setup: ReadingSetup, script: Script, layout: Layout, played: _Played) -> float:
    """Return the standard error of the simulated accuracy, if the habits hold in this layout as they did in theirs."""
    reading = setup.reading
    if not reading.reviser.calls:
        return THEORY_ERROR * math.sqrt(layout.passes - 1)
    if layout not in reading.spreads:
        by_fit = []
        for reviser in reading.reviser.each_fit():
            one_fit = replace(setup, window=None, reading=replace(reading, reviser=reviser))
            by_fit.append(_Played(one_fit, script, ROWS_OF_A_FIT).with_room.mean())
        reading.spreads[layout] = float(np.std(by_fit, ddof=1))
    return math.hypot(reading.spreads[layout] * min(1.0, played.survival), MISFIT_ERROR)


def _doublings(reading: Reading, agents: int, passes: int) -> float:
    """Return how often the peers and the rounds must double or halve to get here from the nearest measured layout."""
    if not reading.measured:
        return 0.0
    peers_and_rounds = np.maximum(np.array([(agents, passes), *reading.measured]) - 1, 1)
    return float(np.abs(np.log2(peers_and_rounds[1:] / peers_and_rounds[0])).sum(1).min())


def _by_trial(
    setup: ReadingSetup, script: Script, trial: TrialRun, played: _Played, level: float, error_of_fit: float
) -> _Adjustment:
    """Return the adjustment once the trial has been played again, from its own drafts, and compared with what it did.

    The simulation's mean miss, added in full, gives an estimate that is unbiased whatever the habits leave out. A miss
    that chance explains is added only in part.
    """
    replayed = _Played(replace(setup, window=trial.window), script, probes_drafts=True)
    misses = trial.right - level * replayed.after[trial.questions]
    miss = float(misses.mean())
    # With one imagined miss, a trial that the simulation matches throughout still leaves some doubt.
    noise = (((misses - miss) ** 2).sum() + 1) / len(misses) / max(1, len(misses) - 1)
    misfit = max(LEAST_MISFIT**2, miss**2 - noise)
    weight = misfit / (misfit + noise)
    if any(setup.variants[index].probe.rights_differ for index in setup.team):
        weight = 1.0  # the simulation has one right answer, and cannot tell how several split a vote
    error = np.sqrt(weight * noise + (1 - weight) * error_of_fit**2)

    expected_input, expected_output = replayed.simulation.tokens()[:, trial.questions].mean(1)
    in_this_window = min(1.0, played.survival / replayed.survival)
    return _Adjustment(
        shift=weight * miss * in_this_window,
        error=float(error),
        input_scale=_ratio(trial.input_tokens, expected_input),
        output_scale=_ratio(trial.output_tokens, expected_output),
    )


def _ratio(observed: float | None, expected: float) -> float:
    return float(observed / expected) if observed and expected else 1.0

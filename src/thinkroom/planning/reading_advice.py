"""Does reading pay? Debate beside a vote and a single call at equal spend, and where the answer flips."""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np

from thinkroom.core.amount import Amount
from thinkroom.core.plan import ReadingAdvice
from thinkroom.core.room import MESSAGE, MIN_ROOM
from thinkroom.core.words import cost_in_words, percent
from thinkroom.forecast.choice import cheapest_near_best, most_accurate, within_budget
from thinkroom.forecast.posterior import EPSILON
from thinkroom.forecast.result import Forecast
from thinkroom.planning.candidates import Setup
from thinkroom.planning.forecasts import Forecasts, forecast_each, forecast_one
from thinkroom.planning.measurements import Measurements
from thinkroom.planning.problem import Problem
from thinkroom.planning.reading_calls import reading_strategy
from thinkroom.planning.reading_trial import reading_objection
from thinkroom.strategies import Single, Vote

WINDOWS = 28
"""How many windows there are in the search for the smallest at which reading pays. They are about a tenth apart."""
TEMPLATE_TOKENS = 100
"""Room for a strategy's own instructions, in the widest of those windows."""
LONGEST_STRETCH = 8
"""The most that a revision is ever forecast to outgrow a draft."""


def reading_advice(problem: Problem, measured: Measurements, forecasts: Forecasts) -> ReadingAdvice | None:
    """Return the verdict on the best candidate that reads, or None where there is none."""
    readers = {setup: forecast for setup, forecast in forecasts.items() if forecast.basis in ("revisions", "theory")}
    if not readers:
        return None
    rivals = _Rivals(problem, measured, forecasts)
    edges = {setup: rivals.edge(forecast) for setup, forecast in readers.items()}
    ahead = [setup for setup in readers if edges[setup] > 0]
    objections = {setup: reading_objection(problem, measured, setup) for setup in ahead}
    paying = {setup: readers[setup] for setup in ahead if not objections[setup]}
    pays = bool(paying)
    reader = max(paying or ahead, key=lambda setup: edges[setup]) if ahead else most_accurate(readers, measured.unit)
    forecast = readers[reader]
    vote, vote_forecast = rivals.best_vote(forecast)
    single_accuracy = rivals.best_single(forecast).accuracy
    doubt = objections.get(reader)
    window = None if doubt else _smallest_paying_window(problem, measured, rivals, reader)
    budget = _smallest_paying_budget(problem, measured, forecasts, paying) if pays else None

    by_theory = forecast.basis == "theory"
    verdict = "is worth its cost" if pays else "is not worth its cost"
    if doubt:
        verdict = "may be worth its cost"
    if by_theory:
        verdict += ", by theory alone"
    sentences = [
        f"Debate or revision {verdict}: {reader.strategy} gets {percent(forecast.accuracy)}.",
        f"At no higher cost, {vote.strategy} gets {percent(vote_forecast.accuracy)} "
        f"and the best single call {percent(single_accuracy)}.",
    ]
    if doubt:
        sentences.append(f"But {doubt}.")
    elif window:
        sentences.append(f"The smallest window at which it beats them is about {window:,} tokens.")
    elif not pays:
        unless = " unless it improves answers, which only revisions by a live model can show" if by_theory else ""
        sentences.append(f"A larger window or budget would not change that{unless}.")
    if budget is not None:
        sentences.append(f"It needs a budget of {cost_in_words(budget, measured.unit)}.")
    return ReadingAdvice(
        pays=pays,
        strategy=str(reader.strategy),
        accuracy=forecast.accuracy,
        vote=str(vote.strategy),
        vote_accuracy=vote_forecast.accuracy,
        single_accuracy=single_accuracy,
        pays_from_window=window,
        pays_from_budget=budget,
        sentence=" ".join(sentences),
    )


@dataclass(frozen=True)
class _Rivals:
    """The candidates that do not read, and cost no more than one that does."""

    problem: Problem
    measured: Measurements
    forecasts: Forecasts

    def edge(self, reader: Forecast) -> float:
        """Return by how much more than the tolerance a reader beats them all."""
        _, vote = self.best_vote(reader)
        return reader.accuracy - max(vote.accuracy, self.best_single(reader).accuracy) - self.problem.tolerance / 100

    def best_single(self, reader: Forecast) -> Forecast:
        """Return the best of those that make one call."""
        singles = [forecast for setup, forecast in self._no_dearer(reader).items() if _is_one_call(setup)]
        return max([self._own_single(reader), *singles], key=lambda forecast: forecast.accuracy)

    def best_vote(self, reader: Forecast) -> tuple[Setup, Forecast]:
        """Return the best of the others. A plain vote that spends as much as the reader is always among them."""
        unit = self.measured.unit
        index = reader.team[0]
        affordable_calls = reader.cost.in_unit(unit) // max(EPSILON, self._own_single(reader).cost.in_unit(unit))
        size = int(min(self.problem.max_calls, max(1, affordable_calls)))
        equal_spend = Setup(Vote(n=size, cap=self.measured.variants[index].cap), (index,))
        votes = forecast_each(self.problem, self.measured, [equal_spend])
        votes |= {setup: forecast for setup, forecast in self._no_dearer(reader).items() if not _is_one_call(setup)}
        best = most_accurate(votes, unit)
        return best, votes[best]

    def _own_single(self, reader: Forecast) -> Forecast:
        index = reader.team[0]
        single = Setup(Single(cap=self.measured.variants[index].cap), (index,))
        return forecast_each(self.problem, self.measured, [single])[single]

    def _no_dearer(self, reader: Forecast) -> Forecasts:
        unit = self.measured.unit
        return {
            setup: forecast
            for setup, forecast in self.forecasts.items()
            if not setup.strategy.reads_replies and forecast.cost.in_unit(unit) <= reader.cost.in_unit(unit)
        }


def _is_one_call(setup: Setup) -> bool:
    return setup.strategy.most_replies(len(setup.team)) == 1


def _smallest_paying_window(problem: Problem, measured: Measurements, rivals: _Rivals, reader: Setup) -> int | None:
    """Return the smallest window at which the reader beats its rivals, or None if it does not even without one."""

    def pays_within(window: int | None) -> bool:
        return rivals.edge(forecast_one(problem, measured, reader, window)) > 0

    if not measured.tokens_basis or not pays_within(None):
        return None
    # From a window that barely holds the question, to one that holds every message and the longest revision.
    variant = measured.variants[reader.team[0]]
    longest = float(variant.probe.tokens.max())
    messages = reader.strategy.most_calls() * min(longest, reader.strategy.given.get("m", MESSAGE))
    narrowest = float(variant.prompt_tokens.mean()) + MIN_ROOM
    widest = float(variant.prompt_tokens.max()) + TEMPLATE_TOKENS + messages + LONGEST_STRETCH * longest
    windows = [int(round(size, -1)) for size in np.geomspace(narrowest, widest, WINDOWS)]
    first = bisect_left(windows, True, key=pays_within)  # a wider window does not make reading worse
    return windows[first] if first < len(windows) else None


def _smallest_paying_budget(
    problem: Problem, measured: Measurements, forecasts: Forecasts, readers: Forecasts
) -> float | None:
    """Return the smallest budget under which one of these candidates that read would be recommended."""
    unit = measured.unit
    if unit == "calls":  # a budget cannot be given in calls
        return None
    eligible = {setup: each for setup, each in forecasts.items() if not reading_strategy(setup)} | readers
    for cost in sorted(forecast.cost.in_unit(unit) for forecast in readers.values()):
        pick = cheapest_near_best(within_budget(eligible, Amount(cost, unit)), problem.tolerance, unit)
        if pick in readers:
            return cost
    return None

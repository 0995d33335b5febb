"""A plan's vote, played on samples whose grades are known. This is what `thinkroom.run` does, many times faster."""

import families
import numpy as np

from thinkroom.forecast.counting import count_calls
from thinkroom.forecast.replay import first_places
from thinkroom.strategies import parse_spec


def is_right(answers):
    return (answers == 0) | (answers >= families.NEAR)


def play(spec, answers, tokens, rule=None):
    """Return a vote's accuracy and mean tokens. `rule` is its fitted table, if it has one."""
    strategy = parse_spec(spec)
    cap = strategy.cap or np.inf
    if (rule or strategy.own_rule).calls == 1:  # every sample is a single call
        return (is_right(answers) & (tokens <= cap)).mean(), np.minimum(tokens, cap).mean()
    given, spent = answers_of(spec, answers, tokens, rule)
    return is_right(given).mean(), spent.mean()


def answers_of(spec, answers, tokens, rule=None):
    """Return a vote's answer in each row, or -1 for none, and its tokens there."""
    strategy = parse_spec(spec)
    rule = rule or strategy.own_rule
    slots = first_places(answers[:, : rule.calls])
    counts = count_calls(slots.T, tokens[:, : rule.calls].T, rule.calls, strategy.cap)
    calls, _ = counts.play(rule)
    rows = np.arange(len(answers))
    winner = counts.leader(rule.shortest_wins)[calls - 1, rows]
    return np.where(winner >= 0, answers[rows, winner], -1), counts.spent[calls - 1, rows]

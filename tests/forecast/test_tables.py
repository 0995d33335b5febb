from itertools import product

import numpy as np
import pytest

from tests.forecast.builders import simulated_from
from thinkroom.core.stopping import StopRule
from thinkroom.forecast.counting import count_votes
from thinkroom.forecast.probe import RIGHT
from thinkroom.forecast.tables import fit_rules

CALLS = 5
SEQUENCES = list(product([RIGHT, 1], repeat=CALLS))
KINDS = [(0.7, 10, 0.8), (0.3, 40, 0.65)]
"""Each kind of question: its share, the tokens of every reply, and the chance of a right answer."""
MEAN_TOKENS = sum(share * tokens for share, tokens, _ in KINDS)


def chance(sequence, skill):
    return skill ** sequence.count(RIGHT) * (1 - skill) ** sequence.count(1)


def net_accuracy(rule, tokens, skill, price):
    """Accuracy less the price of the calls, by playing the rule on every sequence of answers."""
    total = 0.0
    for sequence in SEQUENCES:
        for made in range(1, rule.calls + 1):
            margin = 2 * sequence[:made].count(RIGHT) - made
            if rule.stops(made, abs(margin), tokens):
                break
        right = margin > 0 if margin else sequence[made - 1] != RIGHT  # a tie goes to the answer that was ahead
        total += chance(sequence, skill) * (right - price * made * tokens / MEAN_TOKENS)
    return total


def fitted(prices):
    answers = np.array(SEQUENCES * len(KINDS)).T
    tokens = np.tile(np.repeat([tokens for _, tokens, _ in KINDS], len(SEQUENCES)), (CALLS, 1))
    weight = np.array([share * chance(sequence, skill) for share, _, skill in KINDS for sequence in SEQUENCES])
    simulated = simulated_from(answers, tokens, weight)
    counts = count_votes(simulated, None, CALLS)
    accuracy = (counts.earliest_leader == RIGHT).astype(float)
    return fit_rules(simulated, counts, accuracy, simulated.tokens, np.array(prices))


@pytest.mark.parametrize("price", [0.001, 0.02, 0.05, 0.1])
def test_backward_induction_finds_the_best_of_all_tables(price):
    (rule,) = fitted([price])
    every_rule = [StopRule(((*leads, 0),)) for leads in product(*(range(made + 2) for made in range(1, CALLS)))]
    for _, tokens, skill in KINDS:
        best = max(net_accuracy(other, tokens, skill, price) for other in every_rule)
        assert net_accuracy(rule, tokens, skill, price) == pytest.approx(best)


def test_a_price_at_which_no_second_call_pays_gives_no_rule():
    assert list(fitted([0.9, 0.02]).values()) == [0.02]

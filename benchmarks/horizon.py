"""The horizon from adaptive lengths against the paper's grid, on a fifth of the grid's tokens. Simulated.

Two of the four kinds of executor lie outside the family of curves that the horizon is fitted with.
"""

from functools import partial

import numpy as np
from scipy.special import expit

from thinkroom.checks.steps.generate import LENGTHS
from thinkroom.checks.steps.horizon import HorizonPosterior

RELIABILITY = 0.9
TRUE_HORIZONS = (3, 8, 20, 50)

RUNS = 30
"""The simulated runs of each kind of executor, for each horizon and method."""

GRID_ITEMS_PER_LENGTH = 50

GRID_TO_ADAPTIVE_TOKENS = 5
"""The grid gets this many times the tokens of an adaptive run."""

ROUND_ITEMS = 20
"""The items in each round of an adaptive run, as in `check steps` by default."""

PROMPT_TOKENS = 130
STEP_TOKENS = 40
"""Roughly the tokens of the instructions, and those of one step with its line of working."""

EXECUTORS = {
    "steady slips": lambda steps, horizon: RELIABILITY ** (steps / horizon),
    "tiring": lambda steps, horizon: RELIABILITY ** ((steps / horizon) ** 2.5),
    "logistic fall": lambda steps, horizon: expit(np.log(9) + 5 * (1 - steps / horizon)),
    "easy and hard items": lambda steps, horizon: 0.5 * 0.98 ** (steps / horizon) + 0.5 * 0.82 ** (steps / horizon),
}
"""Each executor's chance of finishing so many steps. It is 0.9 at the horizon for all of them."""


def tokens(steps):
    return PROMPT_TOKENS + STEP_TOKENS * steps


def on_the_grid(chance, rng):
    """Return the horizon's low, median and high estimates from the paper's lengths."""
    posterior = HorizonPosterior(RELIABILITY)
    for length in LENGTHS:
        right = rng.binomial(GRID_ITEMS_PER_LENGTH, chance(length))
        posterior.add(length, right, GRID_ITEMS_PER_LENGTH)
    return posterior.quantiles()


def adaptively(chance, rng):
    """Return the same estimates from lengths that are chosen round by round, until the tokens run out."""
    posterior = HorizonPosterior(RELIABILITY)
    grid_tokens = GRID_ITEMS_PER_LENGTH * sum(tokens(length) for length in LENGTHS)
    tokens_left = grid_tokens / GRID_TO_ADAPTIVE_TOKENS
    while True:
        for length in rng.permutation(posterior.next_lengths(ROUND_ITEMS)).tolist():
            tokens_left -= tokens(length)
            if tokens_left < 0:
                return posterior.quantiles()
            is_right = rng.random() < chance(length)
            posterior.add(length, int(is_right))


def main():
    rng = np.random.default_rng(1)
    for horizon in TRUE_HORIZONS:
        for method in (on_the_grid, adaptively):
            runs = []
            for executor in EXECUTORS.values():
                chance = partial(executor, horizon=horizon)
                runs += [method(chance, rng) for _ in range(RUNS)]
            low, median, high = np.array(runs).T
            error = np.sqrt(np.mean(np.log(median / horizon) ** 2))
            held = np.mean((np.floor(low) <= horizon) & (horizon <= np.ceil(high)))  # in whole steps, as reported
            print(f"horizon {horizon}, {method.__name__}: error {error:.0%}, holds {held:.0%}")


if __name__ == "__main__":
    main()

"""The horizon from adaptive lengths against the paper's grid, on a fifth of the grid's tokens. Simulated.

Two of the four kinds of executor lie outside the family of curves that the horizon is fitted with.
"""

import numpy as np
from scipy.special import expit

from thinkroom.checks.steps.generate import LENGTHS
from thinkroom.checks.steps.horizon import Horizon

RELIABILITY, PER_LENGTH, RUNS, BATCH = 0.9, 50, 30, 20
CURVES = {
    "steady slips": lambda steps, at: RELIABILITY ** (steps / at),
    "tiring": lambda steps, at: RELIABILITY ** ((steps / at) ** 2.5),
    "logistic fall": lambda steps, at: expit(np.log(9) + 5 * (1 - steps / at)),
    "easy and hard items": lambda steps, at: 0.5 * 0.98 ** (steps / at) + 0.5 * 0.82 ** (steps / at),
}


def tokens(steps):
    """The prompt and a line of working for each step."""
    return 130 + 40 * steps


def on_the_grid(chance, rng):
    horizon = Horizon(RELIABILITY)
    for length in LENGTHS:
        horizon.add(length, rng.binomial(PER_LENGTH, chance(length)), PER_LENGTH)
    return horizon.quantiles()


def adaptively(chance, rng):
    horizon, left = Horizon(RELIABILITY), PER_LENGTH * sum(map(tokens, LENGTHS)) / 5
    while True:
        for length in rng.permutation(horizon.next_lengths(BATCH)).tolist():
            if (left := left - tokens(length)) < 0:
                return horizon.quantiles()
            horizon.add(length, int(rng.random() < chance(length)))


def main():
    rng = np.random.default_rng(1)
    for at in (3, 8, 20, 50):
        for method in (on_the_grid, adaptively):
            runs = [method(lambda steps: curve(steps, at), rng) for curve in CURVES.values() for _ in range(RUNS)]  # noqa: B023
            low, middle, high = np.array(runs).T
            error = np.sqrt(np.mean(np.log(middle / at) ** 2))
            held = np.mean((np.floor(low) <= at) & (at <= np.ceil(high)))  # in whole steps, as it is reported
            print(f"horizon {at}, {method.__name__}: error {error:.0%}, holds {held:.0%}")


if __name__ == "__main__":
    main()

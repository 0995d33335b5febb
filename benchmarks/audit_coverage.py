"""Bias and coverage of the audit's estimators, on simulated agents with planted constants. Run from the root."""

import sys
from collections import defaultdict

import numpy as np

sys.path.insert(0, ".")
from tests.support.logs import PLANTED, all_estimates

REPEATS = 150


def main():
    rng, found = np.random.default_rng(1), defaultdict(list)
    for _ in range(REPEATS):
        for name, estimate in all_estimates(60, rng).items():
            if estimate.interval:
                found[name].append((estimate.value, estimate.interval[0] <= PLANTED[name] <= estimate.interval[1]))
    for name, runs in found.items():
        mean, held = np.mean(runs, axis=0)
        print(f"{name}: planted {PLANTED[name]}, mean {mean:.3f}, holds {held:.0%} of {len(runs)}")


if __name__ == "__main__":
    main()

"""Bias and coverage of the audit's estimators, on simulated agents with planted constants. Run from the root."""

import sys
from collections import defaultdict

import numpy as np

sys.path.insert(0, ".")
from tests.support.logs import PLANTED, all_estimates

REPEATS = 150
"""How many audits are simulated. A coverage near 95% is then known to about 2 points."""
RUNS_PER_AUDIT = 60
"""A small set of logs, where intervals are most likely to fail."""


def main():
    """Print each estimator's mean, and how often its interval holds the planted value."""
    rng = np.random.default_rng(1)
    estimates_by_name = defaultdict(list)
    for _ in range(REPEATS):
        for name, estimate in all_estimates(RUNS_PER_AUDIT, rng).items():
            if estimate.interval:
                estimates_by_name[name].append(estimate)
    for name, estimates in estimates_by_name.items():
        planted = PLANTED[name]
        mean = np.mean([estimate.value for estimate in estimates])
        coverage = np.mean([estimate.interval[0] <= planted <= estimate.interval[1] for estimate in estimates])
        print(f"{name}: planted {planted}, mean {mean:.3f}, holds {coverage:.0%} of {len(estimates)}")


if __name__ == "__main__":
    main()

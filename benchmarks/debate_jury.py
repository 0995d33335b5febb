"""The accuracy of `theory.forecast_group` against votes REPLAYED from real samples, with room to spare.

The agent is measured on all of a bank's samples, so this judges the formula alone, with no noise from a small probe.
"""

import banks
import numpy as np
from debate_grid import print_table, vote
from scipy.special import ndtr

from thinkroom import theory

SIZES = (1, 2, 3, 5, 8, 16)
DRAWS = 40
ROOMY = theory.Window(10**6, 0)


def normal_approximation(agent, size):
    """Synergy over the spread of one vote's margin between the right answer and its strongest rival, as a z-score."""
    group = theory.forecast_group(agent, ROOMY, size)
    right, rival = agent.votes(ROOMY, size)
    return ndtr(group.synergy / np.sqrt(right + rival - group.edge**2))


def misses(answers, rng):
    """The points by which each formula passes the real vote, formulas by sizes."""
    curve = theory.GainCurve((answers == 0).mean(), midpoint=1, steepness=9)
    agent = theory.Agent(curve, theory.error_correlation(answers), theory.strongest_error_share(answers))
    shuffled = np.concatenate([rng.permuted(answers, axis=1) for _ in range(DRAWS)])
    real = np.array([vote(shuffled[:, :size]).mean() if size > 1 else curve.ceiling for size in SIZES])
    ours = [theory.forecast_group(agent, ROOMY, size).accuracy for size in SIZES]
    return 100 * (np.array([ours, [normal_approximation(agent, size) for size in SIZES]]) - real)


def main():
    rng = np.random.default_rng(0)
    tasks = {task: banks.load(f"*{task}*") for task in ("gpqa", "math500", "aime")} | {"others": banks.load_variants()}
    print("REPLAYED. Mean absolute error in points, by the size of the vote, and the bias over all sizes.")
    rows = []
    for task, loaded in tasks.items():
        missed = np.array([misses(answers, rng) for answers, _ in loaded.values()])
        for at, name in enumerate(("forecast_group", "Φ(S/σ)")):
            errors = (f"{error:.1f}" for error in abs(missed[:, at]).mean(0))
            rows.append([f"{task} ({len(loaded)})", name, *errors, f"{missed[:, at].mean():+.1f}"])
    print_table(["Banks", "Formula", *SIZES, "Bias"], rows)


if __name__ == "__main__":
    main()

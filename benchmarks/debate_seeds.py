"""How far the choice of a group size turns on luck (the paper's Table 7), on SIMULATED debates.

Each seed draws new samples of the same calibration questions, and all seeds are scored on the same held-out debates.
"""

import argparse

import debate_study as study
import numpy as np
from debate_grid import print_table
from debate_rules import RULES, fitted_agent, regret
from debate_simulator import WORLDS, Simulator

from thinkroom import theory

BUDGET = 1_000_000
SHOWN = ("our rule", "closed form", "closed form, by accuracy", "empirical argmax")


def refit(world, args):
    """Return three arrays that start with the seeds: the fitted curve and best group, the choices, and the regrets."""
    windows, unit = study.windows_of(world, args), study.unit_of(world)
    seen, unseen = study.split(world)
    held_out = study.held_out_accuracy(world, unseen, args.sizes, windows)
    fits, sizes, regrets = [], [], []
    for _ in range(args.seeds):
        evidence = study.gather(world, seen, args.sizes, windows)
        agent, _ = fitted_agent(evidence, BUDGET * unit)
        curve = [100 * agent.curve.ceiling, agent.curve.midpoint / unit, agent.curve.steepness]
        fits.append([*curve, *(theory.best_group(agent, window) for window in evidence.counted())])
        choices = [RULES[name](evidence, BUDGET * unit)[0] for name in SHOWN]
        sizes.append(np.array(args.sizes)[choices])
        regrets.append([regret(chosen, held_out) for chosen in choices])
    return np.array(fits), np.array(sizes), np.array(regrets)


def spread(runs):
    """The standard deviation over seeds, averaged over the runs, which are runs by seeds by anything."""
    return np.std(runs, axis=1, ddof=1).mean(0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    study.add_flags(parser)
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    loaded, rng, worlds = study.load_banks(args), np.random.default_rng(0), list(WORLDS.values())
    print(
        f"SIMULATED: {len(loaded)} banks, which take the worlds in turn. Standard deviations over {args.seeds} seeds."
    )
    runs = [refit(Simulator([bank], worlds[at % len(worlds)], rng), args) for at, bank in enumerate(loaded.values())]
    fits, sizes, regrets = map(np.array, zip(*runs, strict=True))

    ceiling, midpoint, steepness, *best_groups = spread(fits)
    figures = [f"{figure:.2f}" for figure in (ceiling, midpoint, steepness, np.mean(best_groups))]
    print_table(["Ceiling, points", "Midpoint, scaled tokens", "Steepness", "Best group"], [figures])
    columns = zip(SHOWN, spread(sizes).mean(1), regrets.mean((0, 1)), spread(regrets), strict=True)
    rows = [[name, *(f"{figure:.2f}" for figure in figures)] for name, *figures in columns]
    print_table(["Rule", "Spread of its size", "Mean regret", "Spread of its regret"], rows)


if __name__ == "__main__":
    main()

"""The protocol of "Think More or Read More?" on SIMULATED debates: each rule picks a group size for each window on 40%
of the questions, and is scored by its regret on the other 60%. Then the same where reading is cheaper than writing.
"""

import argparse
from dataclasses import replace

import banks
import debate_study as study
import numpy as np
from debate_grid import print_table
from debate_rules import RULES, afford, regret
from debate_simulator import WORLDS, Simulator

from thinkroom.core.amount import parse_tokens

PRICE_RATIOS = (1, 2, 2.5, 4)
"""A written token's price over a read token's, as in the paper's Table 19."""


def simulated(bank, habits, args, rng):
    """The evidence, the held-out accuracy by size and window, and the bank's unit."""
    world = Simulator([bank], habits, rng)
    windows = study.windows_of(world, args)
    seen, unseen = study.split(world)
    evidence = study.gather(world, seen, args.sizes, windows)
    return evidence, study.held_out_accuracy(world, unseen, args.sizes, windows), study.unit_of(world)


def score(evidence, held_out, budget):
    """For each rule: its regret, and its cost as a share of the sweep's."""
    _, sweep = afford(evidence.sweep_tokens, budget)
    outcomes = [rule(evidence, budget) for rule in RULES.values()]
    return [(regret(choices, held_out), spent / sweep) for choices, spent in outcomes]


def score_all(evidence, held_out, unit, budgets):
    """Scores by budgets, price ratios and rules."""
    tokens = [parse_tokens(budget, "--budgets") * unit for budget in budgets]
    priced = [replace(evidence, price_ratio=ratio) for ratio in PRICE_RATIOS]
    return [[score(each, held_out, budget) for each in priced] for budget in tokens]


def over_banks(values):
    return banks.mean_and_error(values) if len(values) > 1 else f"{values[0]:.2f}"


def report_worlds(budget, scores):
    """`scores` is banks by worlds by rules by the two figures of a score."""
    regrets, costs = scores[..., 0], scores[..., 1]
    rows = []
    for at, name in enumerate(RULES):
        means = [*regrets[:, :, at].mean(0), regrets[:, :, at].mean()]
        behind = over_banks((regrets[:, :, at] - regrets[:, :, 0]).mean(1)) if at else ""
        rows.append([name, *(f"{mean:.2f}" for mean in means), behind, f"{costs[:, :, at].mean():.2f}"])
    print_table([f"Rule, at {budget} tokens", *WORLDS, "all", "Behind our rule", "Tokens / sweep's"], rows)


def report_prices(budget, regrets):
    """`regrets` is banks by worlds by price ratios by rules."""
    by_bank = regrets.mean(1)
    rows = [[name, *map(over_banks, by_bank[:, :, at].T)] for at, name in enumerate(RULES)]
    print_table([f"Rule, at the price of {budget} written tokens", *(f"{ratio}×" for ratio in PRICE_RATIOS)], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    study.add_flags(parser)
    parser.add_argument("--budgets", type=lambda text: list(dict.fromkeys(text.split(","))), default=["1M", "2M"])
    parser.add_argument("--repeats", type=int, default=1, help="random splits of each bank")
    args = parser.parse_args()
    loaded = study.load_banks(args)
    print(f"SIMULATED debates on {len(loaded)} banks. Regret in points; ± is the standard error over banks.")
    rng = np.random.default_rng(0)

    def mean_scores(bank, habits):
        return np.mean([score_all(*simulated(bank, habits, args, rng), args.budgets) for _ in range(args.repeats)], 0)

    scores = np.array([[mean_scores(bank, habits) for habits in WORLDS.values()] for bank in loaded.values()])
    for at, budget in enumerate(args.budgets):
        report_worlds(budget, scores[:, :, at, 0])
        report_prices(budget, scores[:, :, at, :, :, 0])


if __name__ == "__main__":
    main()

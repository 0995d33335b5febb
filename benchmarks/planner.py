"""How far off are forecasts of votes, and how good is the pick under a budget? REPLAYED from the banks.

The truth always comes from samples that the planner did not see: other samples of the probe's questions for the
forecasts, and other questions for the budgets.
"""

import argparse
import os
from collections import defaultdict
from functools import cache
from multiprocessing import Pool

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import banks
import numpy as np
from plays import play

import thinkroom

SIZES = (3, 5, 9, 15, 31)
BUDGETS = (2, 4, 7)
"""In mean calls."""
TEST_ROWS = 6000


@cache
def loaded():
    return banks.load("*gpqa_diamond") | banks.load("*math500")


def forecasts(bank, rng):
    """Forecast fixed votes from 4 samples of up to 200 questions, beside resampling those 4.

    Each is forecast with no cap, and under one that cuts half of the probe's replies.
    """
    questions = rng.permutation(len(bank[0]))[:200]
    samples = banks.draw(bank, questions, bank[0].shape[1], rng)
    probe = tuple(part[:, :4] for part in samples)
    rows = np.resize(np.arange(len(questions)), TEST_ROWS)
    unseen = banks.draw(tuple(part[:, 4:] for part in samples), rows, max(SIZES), rng)
    columns = rng.integers(4, size=(TEST_ROWS, max(SIZES)))
    resampled = tuple(part[rows[:, None], columns] for part in probe)

    specs = [f"vote:n={size}{cap}" for size in SIZES for cap in ("", f",cap={int(np.median(probe[1]))}")]
    for candidate in thinkroom.plan(banks.rows(probe), strategies=specs).candidates:
        accuracy, tokens = play(candidate.strategy, *unseen)
        by_resampling, _ = play(candidate.strategy, *resampled)
        kind = "under a cap" if "cap" in candidate.strategy else "no cap"
        yield f"{kind}: error, points", 100 * abs(candidate.accuracy - accuracy)
        yield f"{kind}: resampling's error, points", 100 * abs(by_resampling - accuracy)
        yield f"{kind}: token error, %", 100 * abs(candidate.tokens / tokens - 1)


def budgets(bank, rng):
    """Plan from 8 samples of some questions, and set the pick beside fixed votes on the others."""
    seen, unseen = banks.split(len(bank[0]), rng)
    probe = banks.rows(banks.draw(bank, seen, 8, rng))
    test = banks.draw(bank, np.resize(unseen, TEST_ROWS), 40, rng)
    caps = [f",cap={int(cap)}" for cap in np.quantile(test[1], (0.5, 0.65, 0.8, 0.9, 0.97))]
    fixed = [play(f"vote:n={size}{cap}", *test) for size in range(2, 15) for cap in ("", *caps)]
    fixed.append(play("single", *test))

    for calls in BUDGETS:
        budget = int(1.02 * calls * test[1].mean())  # a little over, so that the fixed vote of so many calls fits
        pick = thinkroom.plan(probe, budget=budget, tolerance=0).recommended
        accuracy, tokens = play(pick.strategy, *test, pick.rule)
        hindsight = max(right for right, cost in fixed if cost <= budget)
        yield "budget: points above the best fixed vote and cap in hindsight", 100 * (accuracy - hindsight)
        yield "budget: points above the largest vote that fits", 100 * (accuracy - play(f"vote:n={calls}", *test)[0])
        yield "budget: overspend, %", 100 * max(0, tokens / budget - 1)


def score(job):
    """Return one probe's mean of each figure."""
    name, seed = job
    rng = np.random.default_rng([seed, *name.encode()])
    figures = defaultdict(list)
    for measure in (forecasts, budgets):
        for label, value in measure(loaded()[name], rng):
            figures[label].append(value)
    return {label: np.mean(values) for label, values in figures.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--probes", type=int, default=3, help="for each bank")
    parser.add_argument("--seed", type=int, default=100, help="the first seed")
    args = parser.parse_args()
    with Pool() as pool:
        scores = pool.map(score, [(name, args.seed + probe) for name in loaded() for probe in range(args.probes)])
    for label in scores[0]:
        print(f"{label}: {banks.mean_and_error([figures[label] for figures in scores])}")


if __name__ == "__main__":
    main()

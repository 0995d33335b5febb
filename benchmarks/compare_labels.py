"""`compare` from the rows of its sheet, beside the same comparison with every gold. REPLAYED, on priced MMLU.

For false claims, two models' answers are swapped on a random half of questions drawn with replacement, so that neither
arm is better. Every row is labelled, which gives a false claim the most looks in which to happen.
"""

import argparse
import tempfile
from itertools import combinations
from multiprocessing import Pool
from pathlib import Path

import numpy as np
from few_labels import MODELS, filled, priced

import thinkroom


def with_only(rows, *keys):
    return [{"id": place, **{key: row[key] for key in keys}} for place, row in enumerate(rows)]


def by_sheet(arms, golds, seed):
    bare = [with_only(rows, "answers") for rows in arms]
    with tempfile.TemporaryDirectory() as folder:
        sheet = Path(folder) / "ask.csv"
        thinkroom.compare(bare, to_label=sheet, seed=seed, ledger=None)
        return thinkroom.compare(bare, labels=filled(sheet, None, golds), seed=seed, ledger=None)


def real_pair(job):
    pair, seed = job
    files, golds = priced("mmlu")
    arms = [files[model] for model in pair]
    few = by_sheet(arms, golds, seed)
    every = thinkroom.compare([with_only(rows, "answers", "right") for rows in arms], seed=seed, ledger=None)
    is_same = (few.verdict, few.winner, few.questions_used) == (every.verdict, every.winner, every.questions_used)
    return is_same, few.verdict == "better", every.questions_used, few.labels_used


def equal_pair(job):
    pair, seed = job
    files, golds = priced("mmlu")
    rng = np.random.default_rng(seed)
    drawn = rng.integers(len(golds), size=len(golds))
    swaps = rng.integers(2, size=len(drawn))
    arms = [[files[pair[arm ^ swap]][row] for row, swap in zip(drawn, swaps, strict=True)] for arm in (0, 1)]
    return by_sheet(arms, [golds[row] for row in drawn], seed).verdict == "better"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--orders", type=int, default=8)
    parser.add_argument("--equal", type=int, default=40, help="runs of equal arms, for each pair")
    args = parser.parse_args()
    pairs = list(combinations(MODELS[:4], 2))
    with Pool() as pool:
        for pair in pairs:
            same, proven, questions, labels = np.sum(pool.map(real_pair, [(pair, s) for s in range(args.orders)]), 0)
            print(f"{pair}: the same in {same} of {args.orders}, {proven} proven; {questions / labels:.1f} times fewer")
        jobs = [(pair, 1000 * place + run) for place, pair in enumerate(pairs) for run in range(args.equal)]
        print(f"equal arms: {sum(pool.map(equal_pair, jobs))} false claims in {len(jobs)}")


if __name__ == "__main__":
    main()

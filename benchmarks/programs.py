"""Choosing among a model's programs by the tests that it wrote itself, with at most 10 samples. REPLAYED.

The tasks are split in half at random. A plan is fitted to each half, from 20 samples a task, and run on the other.
"""

import argparse
import os
from functools import cache
from multiprocessing import Pool

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import banks
import numpy as np

import thinkroom

CALLS, PROBE_SAMPLES, ORDERS = 10, 20, 20
MEAN_CALLS = 7


@cache
def loaded():
    return banks.raw_rows(banks.DATA / "programs" / "codegen-16b__humaneval.jsonl.gz")


def drawn(tasks, samples, rng):
    """Return a row for each of these tasks, with some of its samples in a random order."""
    rows = []
    for number, task in enumerate(tasks):
        row = loaded()[task]
        order = rng.permutation(len(row["answers"]))[:samples]
        rows.append({"id": number} | {name: [row[name][i] for i in order] for name in ("answers", "right", "scores")})
    return rows


def by_score_and_size(row):
    """Return the grade of the program with the highest score times the root of its behaviour's count."""
    weights = [
        score * row["answers"].count(answer) ** 0.5 for answer, score in zip(row["answers"], row["scores"], strict=True)
    ]
    return row["right"][np.argmax(weights)]


def one_half(seen, unseen, rng):
    plan = thinkroom.plan(drawn(seen, PROBE_SAMPLES, rng), max_calls=CALLS)
    test = drawn(np.repeat(unseen, ORDERS), CALLS, rng)
    sound = [each for each in plan.candidates if not each.objection]
    picks = {
        "the plan's pick": plan.recommended,
        "its most accurate": max(sound, key=lambda each: each.accuracy),
        f"its best within {MEAN_CALLS} calls": max(
            (each for each in sound if each.calls <= MEAN_CALLS), key=lambda each: each.accuracy
        ),
    }
    figures = {}
    for label, pick in picks.items():
        run = thinkroom.run(test, plan=plan, strategy=pick.strategy)
        figures[label] = {"% right": 100 * run.accuracy, "calls": run.calls, "forecast": 100 * pick.accuracy}
    for spec in ("single", f"vote:n={CALLS}", f"best:n={CALLS}"):
        figures[spec] = {"% right": 100 * thinkroom.run(test, strategy=spec).accuracy}
    figures["score times root of size"] = {"% right": 100 * np.mean(list(map(by_score_and_size, test)))}
    return figures


def measure(seed):
    rng = np.random.default_rng(seed)
    first, second = np.array_split(rng.permutation(len(loaded())), 2)
    ours, theirs = one_half(first, second, rng), one_half(second, first, rng)
    return {label: {name: (value + theirs[label][name]) / 2 for name, value in ours[label].items()} for label in ours}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--splits", type=int, default=12)
    parser.add_argument("--seed", type=int, default=1000, help="the first seed")
    args = parser.parse_args()
    with Pool() as pool:
        results = pool.map(measure, range(args.seed, args.seed + args.splits))
    for label in results[0]:
        banks.show(label, [each[label] for each in results])


if __name__ == "__main__":
    main()

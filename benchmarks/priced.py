"""Cascades on nine priced models, fitted on 300 questions and run on the others. REPLAYED.

Each line sets a choice beside the probe's most accurate model. The fixed-threshold cascade is our own, in the manner of
FrugalGPT (Chen, Zaharia and Zou, 2023): it searches up to three models and a threshold on each one's raw score, and
takes the cheapest that matches that model on the probe.
"""

import argparse
import os
from functools import cache
from itertools import combinations, product
from multiprocessing import Pool

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import banks
import numpy as np

import thinkroom

PROBE = 300
QUANTILES = np.linspace(0.05, 0.95, 10)


@cache
def loaded(task):
    return [banks.raw_rows(path) for path in sorted((banks.DATA / "priced" / task).glob("*.jsonl.gz"))]


def column(files, name):
    """Models by questions."""
    return np.array([[row[name][0] for row in rows] for rows in files], float)


def fixed_thresholds(right, scores, usd, seen, bar):
    """Return each question's grade and cost under the cheapest cascade that reaches the bar on the probe."""
    scores = np.nan_to_num(scores, nan=-1e9)
    cheapest_first = np.argsort(usd[:, seen].mean(1))
    best = (np.inf, None, None)
    for stages in (1, 2, 3):
        for *early, last in combinations(cheapest_first, stages):
            for thresholds in product(*(np.quantile(scores[model, seen], QUANTILES) for model in early)):
                grade, cost = right[last], usd[last]
                for model, threshold in reversed(list(zip(early, thresholds, strict=True))):
                    kept = scores[model] >= threshold
                    grade, cost = np.where(kept, right[model], grade), usd[model] + ~kept * cost
                if cost[seen].mean() < best[0] and grade[seen].mean() >= bar:
                    best = (cost[seen].mean(), grade, cost)
    return best[1:]


def measure(job):
    task, seed = job
    files = loaded(task)
    right, scores, usd = (column(files, name) for name in ("right", "scores", "usd"))
    seen, unseen = np.split(np.random.default_rng(seed).permutation(right.shape[1]), [PROBE])
    probe, test = ([[rows[index] for index in part] for rows in files] for part in (seen, unseen))
    best = right[:, seen].mean(1).argmax()
    bar = right[best, seen].mean()

    def against_best(accuracy, cost):
        return {
            "times cheaper": usd[best, unseen].mean() / cost,
            "points lost": 100 * (right[best, unseen].mean() - accuracy),
        }

    figures = {}
    for label, target in {
        "--target at its accuracy": bar,
        "--target half a point lower": bar - 0.005,
        "--target a point lower": bar - 0.01,
        "no target": None,
    }.items():
        plan = thinkroom.plan(probe, target=target, ledger=None)
        pick = plan.recommended
        run = thinkroom.run(test, plan=plan, ledger=None)
        figures[label] = against_best(run.accuracy, run.usd) | {
            "forecast too high by, points": 100 * (pick.accuracy - run.accuracy),
            "interval held, %": 100 * (pick.interval[0] <= run.accuracy <= pick.interval[1]),
            "cost error, %": 100 * abs(pick.usd / run.usd - 1),
        }
    grade, cost = fixed_thresholds(right, scores, usd, seen, bar)
    figures["fixed thresholds"] = against_best(grade[unseen].mean(), cost[unseen].mean())
    figures["that model"] = {"probe too high by, points": 100 * (bar - right[best, unseen].mean())}
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=["mmlu", "triviaqa", "truthfulqa"])
    parser.add_argument("--probes", type=int, default=30)
    parser.add_argument("--seed", type=int, default=1000, help="the first seed")
    args = parser.parse_args()
    for task in args.tasks:
        with Pool() as pool:
            results = pool.map(measure, [(task, args.seed + probe) for probe in range(args.probes)])
        for label in results[0]:
            banks.show(f"{task}, {label}", [each[label] for each in results])


if __name__ == "__main__":
    main()

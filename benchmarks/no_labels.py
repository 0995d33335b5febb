"""Plans made with the golds removed, and then scored with them. REPLAYED, and SIMULATED with --families.

A plan sees up to 200 questions. Its pick is then played on those questions with their samples in new orders: its own
40, and another 40 for the vote that it should agree with. The banks have 80 or more, so both may hold a probe's sample.
"""

import argparse
import os
from functools import cache
from multiprocessing import Pool

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import banks
import families
import numpy as np
from plays import answers_of, is_right

import thinkroom

SIMULATED = families.FAMILIES | families.HELD_OUT
PROBE, VOTE, ORDERS = 200, 40, 20


@cache
def loaded():
    return banks.load("*gpqa_diamond") | banks.load("*math500")


def bank_of(name, rng):
    if name in SIMULATED:
        return SIMULATED[name](PROBE, 10 * VOTE, rng)
    answers, tokens = loaded()[name]
    questions = rng.permutation(len(answers))[:PROBE]
    return answers[questions], tokens[questions]


def without_golds(bank):
    """Rows whose answers are renamed, so that nothing in them tells which is right."""
    rows = banks.rows(bank)
    for row in rows:
        del row["gold"]
        names = {answer: f"x{number}" for number, answer in enumerate(dict.fromkeys(row["answers"]))}
        row["answers"] = [answer and names[answer] for answer in row["answers"]]
    return rows


def measure(job):
    name, samples, tolerance, seed = job
    rng = np.random.default_rng(seed)
    bank = bank_of(name, rng)
    questions = np.arange(len(bank[0]))
    plan = thinkroom.plan(without_golds(banks.draw(bank, questions, samples, rng)), tolerance=tolerance)

    answers, tokens = banks.draw(bank, questions.repeat(ORDERS), 2 * VOTE, rng)
    reference, full_cost = answers_of(f"vote:n={VOTE}", answers[:, VOTE:], tokens[:, VOTE:])

    def played(candidate):
        given, cost = answers_of(candidate.strategy, answers[:, :VOTE], tokens[:, :VOTE], candidate.rule)
        return ((given == reference) & (given >= 0)).mean(), is_right(given).mean(), cost.mean()

    pick = plan.recommended
    agreement, accuracy, cost = played(pick)
    return {
        "tokens, % of the vote's": 100 * cost / full_cost.mean(),
        "points lost": 100 * (is_right(reference).mean() - accuracy),
        "agreement, %": 100 * agreement,
        "forecast too high by": 100 * (pick.agreement - agreement),
        "forecast off by": 100 * abs(pick.agreement - agreement),
        "one call's off by": 100 * abs(plan.baseline.agreement - played(plan.baseline)[0]),
        "warned, %": 100 * any("foretell" in warning for warning in plan.warnings),
        "interval held, %": 100 * (pick.interval[0] <= agreement <= pick.interval[1]),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, nargs="*", default=[4, 8])
    parser.add_argument("--tolerance", type=float)
    parser.add_argument("--families", action="store_true", help="Use simulated tasks in place of the banks.")
    parser.add_argument("--probes", type=int, default=4)
    parser.add_argument("--seed", type=int, default=1000, help="the first seed")
    args = parser.parse_args()
    names = list(SIMULATED if args.families else loaded())
    seeds = range(args.seed, args.seed + args.probes)
    with Pool() as pool:
        for samples in args.samples:
            jobs = [
                (name, samples, args.tolerance, [seed, place]) for place, name in enumerate(names) for seed in seeds
            ]
            results = pool.map(measure, jobs)
            by_task = {}
            for (name, *_), result in zip(jobs, results, strict=True):
                by_task.setdefault(name.rpartition("__")[2], []).append(result)
            for task, own in (by_task | {"all": results}).items():
                banks.show(f"{samples} samples, {task}", own)


if __name__ == "__main__":
    main()

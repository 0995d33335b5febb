"""A plan over all the models of a task, against its best plan of one model, on unseen questions. REPLAYED.

The banks carry no prices, so a model's tokens are priced by its size: once by all its parameters, and once by those
active for a token. Each budget is a multiple of the cheapest model's call. The two picks seldom cost just the same, so
the one-model accuracy is also read off the line through its picks at many budgets, at the other pick's cost.
"""

import argparse
import os
from functools import cache
from multiprocessing import Pool

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import banks
import numpy as np
from plays import play

import thinkroom

BILLIONS = {
    "EXAONE": (32, 32), "MetaStone": (32, 32), "NVIDIA": (9, 9), "Phi-4": (14, 14), "Qwen3-14B": (14, 14),
    "Qwen3-30B": (30, 3), "gpt-oss": (21, 3.6),
}  # fmt: skip
BUDGETS = (2, 4, 8, 16)
ALL_BUDGETS = np.geomspace(1, 32, 16)
SAMPLES, ROWS, CALLS = 8, 1200, 16


@cache
def loaded(task):
    return banks.load(f"*{task}", together=True)


def measure(job):
    task, pricing, seed = job
    rng = np.random.default_rng(seed)
    sizes = [next(size[pricing] for start, size in BILLIONS.items() if name.startswith(start)) for name in loaded(task)]
    prices = [f"0/{size}" for size in sizes]
    models = list(loaded(task).values())
    seen, unseen = banks.split(len(models[0][0]), rng)
    plan = thinkroom.plan(
        [banks.rows(banks.draw(bank, seen, SAMPLES, rng)) for bank in models], max_calls=CALLS, prices=prices
    )
    tests = [banks.draw(bank, np.resize(unseen, ROWS), CALLS, rng) for bank in models]
    one_call = min([size * bank[1].mean() / 1e6 for size, bank in zip(sizes, models, strict=True)])

    def pick(budget, most_models):
        allowed = [each for each in plan.candidates if not each.objection and len(each.models) <= most_models]
        fitting = [each for each in allowed if each.usd <= budget * one_call]
        return max(fitting, key=lambda each: each.accuracy, default=min(allowed, key=lambda each: each.usd))

    def outcome(candidate):
        team = [plan.models.index(model) for model in candidate.models]
        if len(team) == 1:
            accuracy, tokens = play(candidate.strategy, *tests[team[0]], candidate.rule)
            return accuracy, sizes[team[0]] * tokens / 1e6
        alone = thinkroom.Plan(models=candidate.models, variants=plan.variants, recommended=candidate)
        run = thinkroom.run(
            [banks.rows(tests[index]) for index in team], plan=alone, prices=[prices[index] for index in team]
        )
        return run.accuracy, run.usd

    line = np.array(sorted({outcome(pick(budget, 1))[::-1] for budget in ALL_BUDGETS}))
    figures = []
    for budget in BUDGETS:
        chosen = pick(budget, len(models))
        (accuracy, usd), (plain_accuracy, plain_usd) = outcome(chosen), outcome(pick(budget, 1))
        is_team = len(chosen.models) > 1
        at_equal_cost = np.interp(np.log(usd), np.log(line[:, 0]), line[:, 1]) if is_team else accuracy
        figures.append(
            {
                "points gained at equal cost": 100 * (accuracy - at_equal_cost),
                "under the same budget": 100 * (accuracy - plain_accuracy),
                "times the cost": usd / plain_usd,
                "picks of several models, %": 100 * is_team,
                "forecast gain too high by": 100
                * (chosen.accuracy - pick(budget, 1).accuracy - accuracy + plain_accuracy),
            }
        )
    return {name: np.mean([each[name] for each in figures]) for name in figures[0]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=["math500", "gpqa_diamond"])
    parser.add_argument("--probes", type=int, default=12)
    parser.add_argument("--seed", type=int, default=1000, help="the first seed")
    args = parser.parse_args()
    with Pool() as pool:
        for task in args.tasks:
            for pricing, label in enumerate(("all", "active")):
                results = pool.map(measure, [(task, pricing, args.seed + probe) for probe in range(args.probes)])
                banks.show(f"{task}, {label} parameters", results)


if __name__ == "__main__":
    main()

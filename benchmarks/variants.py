"""What does dropping variants early save and lose? REPLAYED from the variants of the dates task, and SIMULATED.

Eight variants are served as one live model with eight prompts. Each plan is made twice on the same samples: as it is,
and with every variant probed to the end. The picks are then played on questions that neither probe saw.
"""

import argparse
import os
from functools import cache
from multiprocessing import Pool
from unittest.mock import patch

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import banks
import families
import numpy as np
from plays import play

import thinkroom

PROBED = 200
VARIANTS = 8


@cache
def loaded_dates():
    return [banks.read(path)[0][:, :3] for path in sorted((banks.DATA / "variants" / "dates").glob("*.jsonl.gz"))]


def dates(rng):
    """Two models with four prompts each. One model has only 3 samples of a question, so all are cut to that."""
    order = rng.permutation(len(loaded_dates()[0]))
    return [rng.permuted(answers[order], axis=1) for answers in loaded_dates()]


def simulated(skills, scatter=0.3):
    """Variants that find the same questions hard, with habits of their own. `skills` are in log odds."""

    def draw(rng):
        hardness = rng.normal(0, 1.5, (PROBED + 3000, 1))
        variants = []
        for skill, own_scatter in zip(rng.permutation(skills), np.resize(scatter, VARIANTS), strict=True):
            chance = 1 / (1 + np.exp(hardness + rng.normal(0, 1, hardness.shape) - skill))
            variants.append(families.choose(np.hstack([chance, (1 - chance) * (1 - own_scatter)]), 9, rng))
        return variants

    return draw


VOTES = {"strategies": ["single", "vote:n=3", "vote:n=9,lead=3"]}
"""Few candidates, since forecasting all of them for eight variants takes most of the time."""
TASKS = {
    "dates": (dates, {"samples": 3, "max_calls": 3}),
    "dates, one model 20 times as dear": (dates, {"samples": 3, "max_calls": 3}),
    "simulated, 60 to 85% right": (simulated(np.linspace(0.6, 2.6, VARIANTS)), VOTES),
    "simulated, the same, with costs up to 4 times apart": (simulated(np.linspace(0.6, 2.6, VARIANTS)), VOTES),
    "simulated, 74 to 80% right": (simulated(np.linspace(1.6, 2.1, VARIANTS)), VOTES),
    "simulated, all alike": (simulated([1.8] * VARIANTS), VOTES),
    "simulated, the errors of some never repeat": (
        simulated(np.linspace(1.2, 2.2, VARIANTS), scatter=[0, 0, 0, 1]),
        VOTES,
    ),
}


def questions(rows):
    return [{"question": str(row), "answer": 0} for row in rows]


def plan_for(variants, costs, keywords):
    async def model(prompt, sample):
        variant, question = map(int, prompt.split())
        return {"text": str(variants[variant][question, sample]), "input_tokens": 0, "output_tokens": costs[variant]}

    prompts = [f"{variant} {{question}}" for variant in range(VARIANTS)]
    return thinkroom.plan(questions(range(PROBED)), model, prompts=prompts, revisions=0, ledger=None, **keywords)


def true_accuracy(plan, variants):
    """Return the pick's accuracy on the questions after the probe. One that asks several variants is really run."""
    pick = plan.recommended
    if len(pick.variants) > 1 or pick.weighing:
        unseen = questions(range(PROBED, len(variants[0])))
        return thinkroom.run(unseen, plan=plan, ledger=None).accuracy
    answers = variants[int(pick.variants[0].split()[-1]) - 1][PROBED:]
    return play(pick.strategy, answers, np.ones(answers.shape), pick.rule)[0]


def trial(job):
    name, seed = job
    draw, keywords = TASKS[name]
    rng = np.random.default_rng([seed, *name.encode()])
    variants = draw(rng)
    costs = [10] * 4 + [200 if "dear" in name else 10] * 4
    if "costs" in name:
        costs = rng.integers(10, 41, VARIANTS).tolist()
    raced = plan_for(variants, costs, keywords)
    with patch("thinkroom.planning.first_round.STAGES", ()):
        full = plan_for(variants, costs, keywords)
    pick = raced.recommended
    truth = true_accuracy(raced, variants)
    full_truth = true_accuracy(full, variants)
    return {
        "calls, % of a full probe's": 100 * raced.billed_calls / full.billed_calls,
        "tokens, %": 100 * raced.billed_tokens / full.billed_tokens,
        "points lost": 100 * (full_truth - truth),
        "points by which the pick is flattered": 100 * (pick.accuracy - truth),
        "the same after a full probe": 100 * (full.recommended.accuracy - full_truth),
        "its interval holds, %": 100 * (pick.interval[0] <= truth <= pick.interval[1]),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--probes", type=int, default=24, help="for each task")
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--only", default="", help="the tasks whose names hold this")
    args = parser.parse_args()
    with Pool() as pool:
        for name in [name for name in TASKS if args.only in name]:
            trials = pool.map(trial, [(name, args.seed + probe) for probe in range(args.probes)])
            print(name)
            for label in trials[0]:
                print(f"  {label}: {banks.mean_and_error([each[label] for each in trials])}", flush=True)


if __name__ == "__main__":
    main()

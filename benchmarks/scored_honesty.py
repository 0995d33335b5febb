"""Does a pick that goes by scores do what the plan says, on tasks unlike those that it was built on? SIMULATED.

Each family draws grades, answers and scores for some models. A plan sees 200 questions, and its pick is run on
3,000 others.
"""

import argparse
import os
from multiprocessing import Pool

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import banks
import numpy as np
from scipy.special import ndtri

import thinkroom

PROBE, FRESH, SAMPLES = 200, 3000, 6


def model(rng, ease, accuracy, samples=SAMPLES, habit=0.5, wrong_answers=3):
    """Return grades and answers. `habit` is the share of the luck that a model has on all of a question's samples."""
    shape = (len(ease), samples)
    luck = habit**0.5 * rng.normal(size=ease.shape) + (1 - habit) ** 0.5 * rng.normal(size=shape)
    right = (ease + luck) / 2**0.5 < ndtri(accuracy)
    return right, np.where(right, 0, rng.integers(1, 1 + wrong_answers, shape))


def useless_scores(rng, ease):
    right, answers = model(rng, ease, 0.7)
    yield right, answers, rng.normal(size=right.shape), 1


def scores_of_the_question_alone(rng, ease):
    right, answers = model(rng, ease, 0.7)
    yield right, answers, 0.1 * rng.normal(size=right.shape) - ease, 1


def sure_when_it_errs_by_habit(rng, ease):
    right, answers = model(rng, ease, 0.65, wrong_answers=1)
    is_trap = ease > 0.8
    yield right, answers, 1.5 * (right ^ is_trap) + rng.normal(size=right.shape), 1


def tests_that_some_wrong_answers_pass(rng, ease):
    right, answers = model(rng, ease, 0.4, habit=0.2, wrong_answers=10**6)
    yield right, answers, 1.0 * (right | (rng.random(right.shape) < 0.2)), 1


def top_scores_are_hacks(rng, ease):
    right, answers = model(rng, ease, 0.5, habit=0.2, wrong_answers=10**6)
    is_hack = ~right & (rng.random(right.shape) < 0.1)
    yield right, answers, 1.5 * right + 5 * is_hack + rng.normal(size=right.shape), 1


def eight_equal_models_with_weak_scores(rng, ease):
    for place in range(8):
        right, answers = model(rng, ease, 0.7, samples=1, wrong_answers=1)
        yield right, answers, 0.4 * right + rng.normal(size=right.shape), 1 + place


def cheap_models_share_an_error(rng, ease):
    right, answers = model(rng, ease, 0.7, samples=1, wrong_answers=1)
    for price in (1, 1.2, 1.5):
        yield right, answers, right + rng.normal(size=right.shape), price
    right, answers = model(rng, ease, 0.88, samples=1, wrong_answers=1)
    yield right, answers, right + rng.normal(size=right.shape), 12


def nearly_perfect_models(rng, ease):
    for accuracy, price in ((0.93, 1), (0.96, 3), (0.985, 15)):
        right, answers = model(rng, ease, accuracy, samples=1)
        yield right, answers, 1.5 * right + rng.normal(size=right.shape), price


def three_prompts_with_habits_and_no_scores(rng, ease):
    for accuracy in (0.7, 0.72, 0.74):
        right, answers = model(rng, ease, accuracy, habit=0.9)
        yield right, answers, np.zeros(right.shape), 1


FAMILIES = [
    useless_scores, scores_of_the_question_alone, sure_when_it_errs_by_habit, tests_that_some_wrong_answers_pass,
    top_scores_are_hacks, eight_equal_models_with_weak_scores, cheap_models_share_an_error, nearly_perfect_models,
    three_prompts_with_habits_and_no_scores,
]  # fmt: skip


def files(family, questions, rng):
    """Return the rows of each of a family's models."""
    found = []
    for right, answers, scores, price in family(rng, rng.normal(size=(questions, 1))):
        columns = {
            "right": right,
            "answers": answers.astype(str),
            "scores": scores,
            "usd": np.full(right.shape, price / 1000),
        }
        found.append(
            [{"id": row} | {name: each[row].tolist() for name, each in columns.items()} for row in range(questions)]
        )
    return found


def measure(job):
    family, seed = job
    rng = np.random.default_rng(seed)
    plan = thinkroom.plan(files(family, PROBE, rng), max_calls=SAMPLES)
    pick = plan.recommended
    fresh = files(family, FRESH, rng)
    team = [fresh[plan.models.index(name)] for name in pick.models]
    run = thinkroom.run(team, plan=thinkroom.Plan(models=pick.models, variants=plan.variants, recommended=pick))
    singles = [np.mean([row["right"][0] for row in rows]) for rows in fresh]
    gain = run.accuracy - singles[plan.models.index(pick.models[-1])]
    return {
        "weighed, %": 100 * bool(pick.weighing),
        "gain said": 100 * pick.gain,
        "gain got": 100 * gain,
        "over the best model": 100 * (run.accuracy - max(singles)),
        "gain held, %": 100 * (pick.gain_interval[0] - 1e-9 <= gain <= pick.gain_interval[1] + 1e-9),
        "accuracy held, %": 100 * (pick.interval[0] <= run.accuracy <= pick.interval[1]),
        "cost error, %": 100 * abs(pick.usd / run.usd - 1),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--probes", type=int, default=10)
    parser.add_argument("--seed", type=int, default=1000, help="the first seed")
    args = parser.parse_args()
    everything = []
    with Pool() as pool:
        for place, family in enumerate(FAMILIES):
            seeds = [[args.seed + probe, place] for probe in range(args.probes)]
            results = pool.map(measure, [(family, seed) for seed in seeds])
            banks.show(family.__name__.replace("_", " "), results)
            everything += results
    banks.show("all", everything)


if __name__ == "__main__":
    main()

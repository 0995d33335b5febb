"""Does the recommended candidate do what the plan says, on tasks of every kind?

Each task gets several probes of 200 questions, both as a live model (the adaptive probe) and as a file of 4 recorded
samples. The truth is the recommendation played on 20,000 other questions. The families are SIMULATED; the banks and
the variants are REPLAYED, with their questions drawn with replacement.
"""

import argparse
import os
import re
from functools import cache
from multiprocessing import Pool

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import banks
import families
import numpy as np
from plays import is_right, play

import thinkroom

QUESTIONS, RECORDED_SAMPLES, TEST_QUESTIONS, CALLS = 200, 4, 20_000, 40
MODES = ("live", "recorded")
SIMULATED = {"families": families.FAMILIES, "held-out": families.HELD_OUT}


def replayed(bank):
    """Return a bank as a family. Samples are drawn with replacement where it has too few."""

    def draw(questions, samples, rng):
        rows = rng.integers(len(bank[0]), size=questions)
        if samples <= bank[0].shape[1]:
            return banks.draw(bank, rows, samples, rng)
        columns = rng.integers(bank[0].shape[1], size=(questions, samples))
        return tuple(part[rows[:, None], columns] for part in bank)

    return draw


@cache
def tasks(group):
    if group in SIMULATED:
        return SIMULATED[group]
    loaded = banks.load("*gpqa_diamond") | banks.load("*math500") if group == "banks" else banks.load_variants()
    return {name: replayed(bank) for name, bank in loaded.items()}


def is_near(answer, gold):
    return answer == gold or (answer.isdigit() and int(answer) >= families.NEAR)


def as_model(answers, tokens):
    async def model(prompt, sample):
        question = int(re.search(r"\d+", prompt)[0])
        answer = answers[question, sample]
        text = "" if answer < 0 else f"Answer: {answer}"
        return {"text": text, "output_tokens": int(tokens[question, sample])}

    return model


def plan_for(family, mode, rng):
    answers, tokens = family(QUESTIONS, CALLS, rng)
    if mode == "recorded":
        samples = banks.rows((answers[:, :RECORDED_SAMPLES], tokens[:, :RECORDED_SAMPLES]))
        return thinkroom.plan(samples, grader=is_near)
    questions = [{"question": f"Question {number}", "answer": 0} for number in range(QUESTIONS)]
    cap = 2 * int(tokens.max())
    return thinkroom.plan(questions, as_model(answers, tokens), grader=is_near, cap=cap, revisions=0, ledger=None)


def score(job):
    """Return one probe's figures."""
    group, name, mode, seed = job
    family = tasks(group)[name]
    rng = np.random.default_rng([seed, *name.encode()])
    plan = plan_for(family, mode, rng)
    answers, tokens = family(TEST_QUESTIONS, CALLS, rng)
    pick = plan.recommended
    accuracy, spent = play(pick.strategy, answers, tokens, pick.rule)
    gain = accuracy - is_right(answers).mean()
    low, high = pick.gain_interval
    return {
        "votes %": 100 * (pick.calls > 1),
        "forecast gain": 100 * pick.gain,
        "true gain": 100 * gain,
        "holds %": 100 * (low <= gain <= high),
        "width": 100 * (high - low),
        "token error %": 100 * abs(pick.tokens / spent - 1),
        "samples": plan.probes[0].mean_samples,
    }


def rows_of_table(args, mode):
    """Yield each row's title and probes. A family has a row to itself, and the banks and the variants one each."""
    for group in args.groups:
        if group in SIMULATED:
            for name in tasks(group):
                yield name, [(group, name, mode, args.seed + probe) for probe in range(args.probes)]
        else:
            seeds = range(args.seed, args.seed + max(1, args.probes // 5))
            yield group, [(group, name, mode, seed) for name in tasks(group) for seed in seeds]


def print_row(title, scores):
    means = (f"{np.mean([figures[key] for figures in scores]):z.1f}" for key in scores[0])
    print(f"| {title} | {len(scores)} |", " | ".join(means), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--groups", nargs="+", default=[*SIMULATED, "banks", "variants"])
    parser.add_argument("--modes", nargs="+", default=MODES, choices=MODES)
    parser.add_argument("--probes", type=int, default=10, help="for each family; a bank or a variant gets a fifth")
    parser.add_argument("--seed", type=int, default=100, help="the first seed")
    args = parser.parse_args()
    with Pool() as pool:
        for mode in args.modes:
            everything = []
            for title, jobs in rows_of_table(args, mode):
                scores = pool.map(score, jobs, chunksize=1)
                if not everything:
                    print(f"\n| Task, {mode} | probes |", " | ".join(scores[0]), "|")
                    print("|---" * (len(scores[0]) + 2) + "|")
                print_row(title, scores)
                everything += scores
            print_row("all", everything)


if __name__ == "__main__":
    main()

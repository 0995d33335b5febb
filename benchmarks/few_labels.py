"""A plan's accuracy from the first rows of its sheet, beside as many random labels. REPLAYED or SIMULATED.

A probe draws questions with replacement and hides their golds. The sheet is filled in from the golds, and the truth
is each model's accuracy on the whole file. "Worth" is how many times as many random labels Wilson's interval would need
to be as narrow, and how many times as many a plain mean would need to be as close.
"""

import argparse
import csv
import os
import tempfile
from functools import cache
from multiprocessing import Pool
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import banks
import families
import numpy as np
from plays import is_right, play
from scipy.optimize import brentq

import thinkroom
from thinkroom.core.shares import wilson

PROBE, PRICED_PROBE, SAMPLES = 200, 600, 8
SIMULATED = list((families.FAMILIES | families.HELD_OUT).values())
MODELS = ["llama3.1-405b", "gpt-4o", "qwen2.5-72b-instruct", "llama3.1-70b", "gpt-4o-mini"]


@cache
def loaded_banks():
    return banks.load("*gpqa_diamond") | banks.load("*math500")


@cache
def priced(task):
    """Each model's rows, and the right answers of each question as far as any of nine models found them."""
    files = {
        path.name.removesuffix(".jsonl.gz"): banks.raw_rows(path)
        for path in (banks.DATA / "priced" / task).glob("*.gz")
    }
    golds = [{row["answers"][0] for row in rows if row["right"][0]} for rows in zip(*files.values(), strict=True)]
    return files, golds


def filled(sheet, rows, golds):
    """Return the sheet's first rows as labels, each with the numbers of its right options."""
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        labels = list(csv.DictReader(file))[:rows]
    for label in labels:
        options = {name[7:]: text.removeprefix("'") for name, text in label.items() if name.startswith("option ")}
        right = [f"#{number}" for number, text in options.items() if text in golds[int(label["id"])]]
        label["answer"] = " ".join(right) or "#0"
    return labels


def plans(files, golds, counts, **keywords):
    with tempfile.TemporaryDirectory() as folder:
        sheet = Path(folder) / "ask.csv"
        thinkroom.plan(files, to_label=sheet, strategies=["single"], ledger=None)
        return {
            count: thinkroom.plan(files, labels=filled(sheet, count, golds), ledger=None, **keywords)
            for count in counts
        }


def figures(candidate, truth, labels):
    low, high = candidate.interval
    as_narrow = brentq(lambda count: np.ptp(wilson(candidate.accuracy, count)) - (high - low), 1, 1e6)
    return {
        "held": low <= truth <= high,
        "worth by width": as_narrow / labels,
        "error": candidate.accuracy - truth,
        "variance of random labels": truth * (1 - truth) / labels,
    }


def on_bank(bank, counts, rng):
    rows = banks.rows(banks.draw(bank, rng.integers(len(bank[0]), size=PROBE), SAMPLES, rng))
    for row in rows:
        del row["gold"]
    new = banks.draw(bank, np.arange(len(bank[0])).repeat(20), 40, rng)
    single = (bank[0] == 0).mean()
    for count, plan in plans(rows, [{"0"}] * PROBE, counts).items():
        yield count, "one call", figures(plan.baseline, single, count)
        pick = plan.recommended
        truth, _ = play(pick.strategy, *new, pick.rule)
        gain_held = pick.calls == 1 or pick.gain_interval[0] <= truth - single <= pick.gain_interval[1]
        yield count, "the pick", figures(pick, truth, count) | {"gain held": gain_held}


def on_priced(task, counts, rng):
    files, golds = priced(task)
    drawn = rng.integers(len(golds), size=PRICED_PROBE)
    probe = [
        [
            {"id": place, **{key: files[model][row][key] for key in ("answers", "scores", "usd")}}
            for place, row in enumerate(drawn)
        ]
        for model in MODELS
    ]
    for count, plan in plans(probe, [golds[row] for row in drawn], counts, strategies=["single"]).items():
        for model, summary in zip(MODELS, plan.probes, strict=True):
            (single,) = [each for each in plan.candidates if each.models == [summary.model]]
            yield count, "one call", figures(single, np.mean([row["right"][0] for row in files[model]]), count)


def measure(job):
    task, counts, seed = job
    rng = np.random.default_rng(seed)
    if task == "mmlu":
        return list(on_priced(task, counts, rng))
    if task == "families":
        answers, tokens = SIMULATED[seed % len(SIMULATED)](2000, 40, rng)
        return list(on_bank((np.where(is_right(answers), 0, answers), tokens), counts, rng))
    own = [bank for name, bank in loaded_banks().items() if name.endswith(task)]
    return list(on_bank(own[seed % len(own)], counts, rng))


def show(label, results):
    mean = {name: np.mean([each[name] for each in results]) for name in results[0]}
    by_error = mean["variance of random labels"] / np.mean([each["error"] ** 2 for each in results])
    gain = f"; its gain's held {mean['gain held']:.0%}" if "gain held" in mean else ""
    print(
        f"{label}: interval held {mean['held']:.0%} of {len(results)}{gain}; "
        f"too high by {100 * mean['error']:.1f} points; "
        f"worth {mean['worth by width']:.2f} by width and {by_error:.2f} by error",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=["gpqa_diamond", "math500", "mmlu", "families"])
    parser.add_argument("--labels", type=int, nargs="*", default=[25, 50, 100])
    parser.add_argument("--probes", type=int, default=66)
    parser.add_argument("--seed", type=int, default=1000, help="the first seed")
    args = parser.parse_args()
    for task in args.tasks:
        with Pool() as pool:
            results = pool.map(measure, [(task, args.labels, args.seed + probe) for probe in range(args.probes)])
        grouped = {}
        for count, what, result in (each for probe in results for each in probe):
            grouped.setdefault(f"{task}, {count} labels, {what}", []).append(result)
        for label, own in grouped.items():
            show(label, own)


if __name__ == "__main__":
    main()

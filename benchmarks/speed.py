"""CPU time, wall time and peak memory of the command line, with its subprocesses: medians of some runs."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import banks
import numpy as np
import process_usage

GRADED_RIGHT = 0.9
"""The share of right answers that a file's noisy grades accept, so that equal answers differ in their grades."""


def measure(args):
    """Return one run's CPU seconds, wall seconds and peak megabytes."""
    return process_usage.measure([sys.executable, "-m", "thinkroom", *args])


def with_scores(row, rng):
    """Add scores that are higher, on average, for right answers."""
    return row | {"scores": [rng.normal() + (answer == row["gold"]) for answer in row["answers"]]}


def with_noisy_grades(row, rng):
    """Put grades in place of the gold."""
    right = [answer == row["gold"] and rng.random() < GRADED_RIGHT for answer in row["answers"]]
    return row | {"gold": None, "right": right}


def drawn_cases(folder):
    """Return each case's arguments, on files of several sizes that are drawn from one bank."""
    (bank,) = banks.load("gpt-oss-20b__gpqa_diamond").values()
    rng = np.random.default_rng(1)

    def file(questions, samples, change=None):
        rows = banks.rows(banks.draw(bank, np.resize(np.arange(len(bank[0])), questions), samples, rng))
        path = folder / f"{questions}{change.__name__ if change else ''}.jsonl"
        with path.open("w") as lines:
            for row in rows:
                print(json.dumps(change(row, rng) if change else row), file=lines)
        return path

    return {
        "--help": ["--help"],
        "plan on 200 x 8": ["plan", file(200, 8)],
        "plan on 2,000 x 8": ["plan", file(2000, 8)],
        "replay of 3,000 x 40": ["run", file(3000, 40), "--strategy", "vote:n=40", "-o", folder / "out"],
        "plan on 20,000 x 4": ["plan", file(20_000, 4)],
        "plan on 20,000 x 4 with scores": ["plan", file(20_000, 4, with_scores)],
        "plan on 20,000 x 4 with noisy grades": ["plan", file(20_000, 4, with_noisy_grades)],
    }


def recorded_cases(folder):
    """Return each case's arguments, on the public files as they are. A run needs the plan that comes before it."""
    cases = {"plan on five MATH500 banks": ["plan", *sorted((banks.DATA / "banks").glob("*math500.jsonl.gz"))[:5]]}
    for task in ("mmlu", "triviaqa", "truthfulqa"):
        files = sorted((banks.DATA / "priced" / task).glob("*.jsonl.gz"))
        plan = folder / f"{task}.json"
        cases[f"nine models on {task}: plan"] = ["plan", *files, "-o", plan]
        cases[f"nine models on {task}: plan on 300"] = ["plan", *files, "--limit", 300]
        cases[f"nine models on {task}: run"] = ["run", *files, "--plan", plan]
    return cases


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--only", default="", help="Measure the cases with this in their name.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name, args in (drawn_cases(Path(folder)) | recorded_cases(Path(folder))).items():
            if options.only in name:
                cpu, wall, megabytes = np.median([measure(args) for _ in range(options.runs)], axis=0)
                print(f"{name}: {cpu:.2f} s of CPU, {wall:.2f} s in all, {megabytes:.0f} MB", flush=True)


if __name__ == "__main__":
    main()

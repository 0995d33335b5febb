"""Whole-process wall time of the command line: the median of five runs."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import banks
import numpy as np


def seconds(*args):
    began = time.perf_counter()
    subprocess.run([sys.executable, "-m", "thinkroom", *map(str, args)], check=True, capture_output=True)
    return time.perf_counter() - began


def main():
    (bank,) = banks.load("gpt-oss-20b__gpqa_diamond").values()
    rng = np.random.default_rng(1)
    with tempfile.TemporaryDirectory() as folder:

        def file(questions, samples):
            path = Path(folder) / f"{questions}.jsonl"
            rows = banks.rows(banks.draw(bank, np.resize(np.arange(len(bank[0])), questions), samples, rng))
            path.write_text("".join(json.dumps(row) + "\n" for row in rows))
            return path

        for name, args in {
            "--help": ["--help"],
            "plan on 200 x 8": ["plan", file(200, 8)],
            "plan on 2,000 x 8": ["plan", file(2000, 8)],
            "replay of 3,000 x 40": ["run", file(3000, 40), "--strategy", "vote:n=40", "-o", Path(folder) / "out"],
        }.items():
            print(f"{name}: {statistics.median(seconds(*args) for _ in range(5)):.2f} s")


if __name__ == "__main__":
    main()

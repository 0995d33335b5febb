"""CPU time, wall time and peak memory of the command line, with its subprocesses: medians of some runs."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import banks
import numpy as np

MAXRSS_UNITS_IN_MB = 1e6 if sys.platform == "darwin" else 1e6 / 1024


def measure(args):
    """Return one run's CPU seconds, wall seconds and peak megabytes."""
    began = time.perf_counter()
    command = [sys.executable, "-m", "thinkroom", *map(str, args)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: {' '.join(command)}")
    return usage.ru_utime + usage.ru_stime, time.perf_counter() - began, usage.ru_maxrss / MAXRSS_UNITS_IN_MB


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    runs = parser.parse_args().runs
    (bank,) = banks.load("gpt-oss-20b__gpqa_diamond").values()
    math_banks = sorted((banks.DATA / "banks").glob("*math500.jsonl.gz"))[:5]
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
            "plan on 20,000 x 4": ["plan", file(20_000, 4)],
            "plan on five MATH500 banks": ["plan", *math_banks],
        }.items():
            cpu, wall, megabytes = np.median([measure(args) for _ in range(runs)], axis=0)
            print(f"{name}: {cpu:.2f} s of CPU, {wall:.2f} s in all, {megabytes:.0f} MB", flush=True)


if __name__ == "__main__":
    main()

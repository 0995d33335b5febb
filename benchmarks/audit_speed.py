"""`thinkroom audit` beside ccusage on 1 GB of Claude Code logs: copies of real ones, each with ids of its own.

Usage: python benchmarks/audit_speed.py PATH_TO_CCUSAGE
"""

import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import banks

TOTAL_BYTES = 10**9
"""Enough logs that reading them takes far longer than starting either program."""
REPEATS = 3
"""How many times each program is timed, in turn with the other, to show how much the times vary."""
POLL_SECONDS = 0.03
"""How often memory is sampled. A shorter wait would catch briefer peaks, and take more time from the program."""
ID_PREFIXES = (b'"msg_', b'"req_', b'"sessionId":"')
"""How the ids begin by which both programs recognise a copy."""


def write_logs(folder):
    """Fill a folder, laid out as Claude Code's own, with copies of the real logs."""
    paths = sorted(banks.DATA.glob("traces/claude-code/entire-*/*.gz"))
    logs = [gzip.decompress(path.read_bytes()) for path in paths]
    copies = TOTAL_BYTES // sum(len(log) for log in logs) + 1
    for copy in range(copies):
        project = folder / "projects" / f"copy{copy}"
        project.mkdir(parents=True)
        for index, log in enumerate(logs):
            (project / f"{index}.jsonl").write_bytes(with_own_ids(log, copy))


def with_own_ids(log, copy):
    """Return a log with the number of its copy put into each id."""
    for prefix in ID_PREFIXES:
        log = log.replace(prefix, prefix + str(copy).encode())
    return log


def resident_megabytes(pid):
    """Return the memory now held by a process and all below it, or 0 if it has ended."""
    process = Path(f"/proc/{pid}")
    try:
        children = []
        for task in (process / "task").iterdir():
            children += (task / "children").read_text().split()
        pages = int((process / "statm").read_text().split()[1])
    except OSError:
        return 0
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6 + sum(resident_megabytes(child) for child in children)


def cpu_seconds_of_children():
    """Return the CPU time of all the programs that have ended so far. Other work on the machine affects it little."""
    times = os.times()
    return times.children_user + times.children_system


def measure(command, folder):
    """Run a command, and return its seconds, its CPU seconds, its peak megabytes and the totals that it printed."""
    environment = os.environ | {"CLAUDE_CONFIG_DIR": folder}
    peak = 0
    with tempfile.TemporaryFile() as output:
        cpu_start = cpu_seconds_of_children()
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=subprocess.DEVNULL, env=environment)
        while process.poll() is None:
            peak = max(peak, resident_megabytes(process.pid))
            time.sleep(POLL_SECONDS)
        seconds = time.perf_counter() - start
        output.seek(0)
        return seconds, cpu_seconds_of_children() - cpu_start, peak, json.load(output)["totals"]


def main():
    with tempfile.TemporaryDirectory() as folder:
        write_logs(Path(folder))
        commands = {
            "ccusage": [sys.argv[1], "claude", "daily", "--offline", "--json"],
            "thinkroom": [sys.executable, "-m", "thinkroom", "audit", folder, "--json"],
        }
        for _ in range(REPEATS):
            for name, command in commands.items():
                seconds, cpu_seconds, megabytes, totals = measure(command, folder)
                print(f"{name}: {seconds:.2f} s, {cpu_seconds:.2f} s of CPU, {megabytes:.0f} MB, {totals}")


if __name__ == "__main__":
    main()

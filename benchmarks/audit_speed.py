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

SIZE, RUNS = 10**9, 3


def fill(folder):
    logs = [gzip.decompress(path.read_bytes()) for path in sorted(banks.DATA.glob("traces/claude-code/entire-*/*.gz"))]
    for copy in range(SIZE // sum(map(len, logs)) + 1):
        (project := folder / "projects" / f"copy{copy}").mkdir(parents=True)
        for at, log in enumerate(logs):
            own = log.replace(b'"msg_', b'"msg_%d' % copy).replace(b'"req_', b'"req_%d' % copy)
            (project / f"{at}.jsonl").write_bytes(own.replace(b'"sessionId":"', b'"sessionId":"%d' % copy))


def resident(pid):
    """Megabytes now held by a process and all below it."""
    try:
        children = [
            int(c) for task in Path(f"/proc/{pid}/task").iterdir() for c in (task / "children").read_text().split()
        ]
        return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * 4096 / 1e6 + sum(map(resident, children))
    except OSError:
        return 0


def measure(command, folder):
    with tempfile.TemporaryFile() as out:
        began, peak = time.perf_counter(), 0
        process = subprocess.Popen(
            command, stdout=out, stderr=subprocess.DEVNULL, env=os.environ | {"CLAUDE_CONFIG_DIR": folder}
        )
        while process.poll() is None:
            peak = max(peak, resident(process.pid))
            time.sleep(0.03)
        seconds = time.perf_counter() - began
        out.seek(0)
        return seconds, peak, json.load(out)["totals"]


def main():
    with tempfile.TemporaryDirectory() as folder:
        fill(Path(folder))
        ours = [sys.executable, "-m", "thinkroom", "audit", folder, "--json"]
        for _ in range(RUNS):
            for name, command in (
                ("ccusage", [sys.argv[1], "claude", "daily", "--offline", "--json"]),
                ("thinkroom", ours),
            ):
                print("{}: {:.2f} s, {:.0f} MB, {}".format(name, *measure(command, folder)))


if __name__ == "__main__":
    main()

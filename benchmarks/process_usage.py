"""What one run of a command takes: CPU time, wall time and peak memory.

On Linux, a child's peak memory starts at its parent's. So the command is started from a new, small interpreter that
runs this file, and not from the benchmark, which may hold large data.
"""

import os
import subprocess
import sys
import time

MAXRSS_UNITS_IN_MB = 1e6 if sys.platform == "darwin" else 1e6 / 1024


def measure(command, **where):
    """Return a command's CPU seconds, wall seconds and peak megabytes. `where` may give its `cwd` and `env`."""
    words = [str(word) for word in command]
    done = subprocess.run([sys.executable, "-S", __file__, *words], capture_output=True, text=True, **where)
    if done.returncode:
        sys.exit(f"This failed: {' '.join(words)}\n{done.stderr}")
    return tuple(map(float, done.stdout.split()))


if __name__ == "__main__":
    began = time.perf_counter()
    process = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    print(usage.ru_utime + usage.ru_stime, time.perf_counter() - began, usage.ru_maxrss / MAXRSS_UNITS_IN_MB)
    sys.exit(1 if status else 0)

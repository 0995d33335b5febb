"""Symbolic equality, asked of a subprocess because nothing else can interrupt a runaway calculation."""

import atexit
import cmath
import json
import os
import re
import subprocess
import sys
import threading
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, Any

from thinkroom.core.errors import ThinkroomError

SECONDS = 5.0
"""The limit on one request."""
_SECONDS_TO_START = 120.0
# Power towers and huge exponents never finish, and the parser reads bases, times and dates as arithmetic.
_UNFIT = re.compile(r"(?:\^\{\d+){3}|(?:\^\{\d+\}){2}|\^\{\d{6}|\de-?\d{4}|\d_|\d:\d\d|^\d+(?:[-/.]\d+){2,}$")


class _Worker:
    """One subprocess, started on demand and replaced when it runs over the limit."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._replies: SimpleQueue[bytes] = SimpleQueue()

    def ask(self, *formulas: str) -> Any:
        """The worker's reply, or None if it gave none in time."""
        with self._lock:
            reply = b""
            try:
                if self._process is None or self._process.poll() is not None:
                    self._start()
                assert self._process and self._process.stdin
                self._process.stdin.write(json.dumps(formulas).encode() + b"\n")
                reply = self._replies.get(timeout=SECONDS)
            except (Empty, BrokenPipeError):
                pass
            finally:
                if not reply:  # also on Ctrl-C, or a late reply would be taken for the next one
                    self.stop()
            return json.loads(reply) if reply else None

    def _start(self) -> None:
        self.stop()
        self._replies = SimpleQueue()
        with suppress(Empty, OSError):
            self._process = subprocess.Popen(
                [sys.executable, "-P", str(Path(__file__).with_name("symbolic_worker.py")), str(SECONDS + 1)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                bufsize=0,
                start_new_session=True,
            )
            threading.Thread(target=_relay, args=(self._process.stdout, self._replies), daemon=True).start()
            if self._replies.get(timeout=_SECONDS_TO_START):
                return
        raise ThinkroomError(
            f'math-verify did not start, so formulas cannot be compared. See why with: {sys.executable} -c "import '
            'math_verify"'
        )

    def stop(self) -> None:
        process, self._process = self._process, None
        if process and process.stdin:
            process.kill()
            process.wait()
            process.stdin.close()


def _relay(pipe: IO[bytes], replies: SimpleQueue[bytes]) -> None:
    with pipe:
        for line in pipe:
            replies.put(line)
    replies.put(b"")


_worker = _Worker()
atexit.register(_worker.stop)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_worker.forget)


@lru_cache(maxsize=1 << 14)
def _estimate(formula: str) -> complex | bool:
    """The formula's value at a fixed point. Without one: whether it can be read at all, and in time."""
    if re.fullmatch(r"-?\d{1,300}(?:/[1-9]\d{0,300})?", formula):
        top, _, bottom = formula.partition("/")
        return complex(int(top) / int(bottom or 1))
    reply = None if _UNFIT.search(formula) else _worker.ask(formula)
    return complex(*reply) if isinstance(reply, list) else bool(reply)


@lru_cache(maxsize=1 << 14)
def equal(a: str, b: str) -> bool:
    """Whether two formulas are provably equal. Those that cannot be read or settled in time are not."""
    if a > b:
        return equal(b, a)
    if (x := _estimate(a)) is False or (y := _estimate(b)) is False:
        return False
    if isinstance(x, complex) and isinstance(y, complex) and not cmath.isclose(x, y, rel_tol=1e-9, abs_tol=1e-60):
        return False
    return bool(_worker.ask(a, b))

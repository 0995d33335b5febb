"""Whether two formulas are equal.

arithmetic.py settles plain ones. A subprocess decides the rest, because nothing else can interrupt a runaway
calculation. symbolic_worker.py is that subprocess, and describes the requests and replies.
"""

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
from thinkroom.grading import arithmetic
from thinkroom.grading.symbolic_worker import estimate_from

SECONDS = 5.0
"""The limit on one request. It trades settling a hard pair of formulas against holding up every other answer."""
_WATCHDOG_DELAY = 1.0
"""The worker ends itself so many seconds after the limit, which matters only if this process is no longer there."""
_SECONDS_TO_START = 120.0
"""The limit on starting the worker, which is generous because SymPy loads slowly on a busy machine."""
_CACHE_SIZE = 16_384
"""How many estimates and verdicts are remembered, since a vote compares the same formulas again and again."""
_RELATIVE_TOLERANCE = 1e-9
"""Estimates that differ by more than this share prove formulas unequal. It is far above a float's rounding error."""
_ABSOLUTE_TOLERANCE = 1e-60
"""A smaller difference may be what rounding leaves of a zero, at the 80 digits that the worker computes."""

_UNSUITABLE = re.compile(
    # These never finish:
    r"(?:\^\{\d+){3}|(?:\^\{\d+\}){2}"  # a tower of powers: 9^{9^{9^{9}}}, 9^{9}^{9}
    r"|\^\{\d{6}|\de-?\d{4}"  # a huge exponent: 2^{100000}, 1e5000
    # The parser would read these as arithmetic:
    r"|\d_"  # a base: 101_2
    r"|\d:\d\d"  # a time: 5:06
    r"|^\d+(?:[-/.]\d+){2,}$"  # a date or version: 2024-03-01
    r"|^\\\{.*:.*="  # a set that is built by a rule: \{2k:k=1,2\}
)
"""A formula that is never sent to the worker."""

_SENTENCE_WITH_RELATION = re.compile(r"(?<![\\A-Za-z])[A-Za-z]{7,}+[^=<>].*(?:[=<>]|\\[lg]e)")
"""Words that lead up to a relation, without their spaces: `Rootsofx^{3}-8x=0`. Algebra would solve for each letter."""

_RATIONAL = re.compile(r"-?\d{1,300}(?:/[1-9]\d{0,300})?")
"""An integer or fraction that is small enough for a float: `-3`, `1/2`."""


class _Worker:
    """One subprocess, which is started on demand and replaced when it runs over the limit. Threads take turns."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        """Start afresh without ending the subprocess. After a fork, it and the lock belong to the parent."""
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._replies: SimpleQueue[bytes] = SimpleQueue()

    def ask(self, *formulas: str) -> Any:
        """Send one request and return the decoded reply, or None if none came in time."""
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
                if not reply:
                    self.stop()  # This runs on Ctrl-C too, or a late reply would be taken for the next one.
            return json.loads(reply) if reply else None

    def _start(self) -> None:
        """Replace the subprocess, and wait until the new one says that it is ready."""
        self.stop()
        self._replies = SimpleQueue()
        script = Path(__file__).with_name("symbolic_worker.py")
        with suppress(Empty, OSError):
            self._process = subprocess.Popen(
                # -P keeps this folder's modules from shadowing those that the worker imports.
                [sys.executable, "-P", str(script), str(SECONDS + _WATCHDOG_DELAY)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                bufsize=0,
                start_new_session=True,
            )
            threading.Thread(target=_queue_lines, args=(self._process.stdout, self._replies), daemon=True).start()
            if self._replies.get(timeout=_SECONDS_TO_START):
                return
        raise ThinkroomError(
            "math-verify did not start, so formulas cannot be compared. "
            f'See why with: {sys.executable} -c "import math_verify"'
        )

    def stop(self) -> None:
        """End the subprocess, if there is one."""
        process = self._process
        self._process = None
        if process and process.stdin:
            process.kill()
            process.wait()
            process.stdin.close()


def _queue_lines(pipe: IO[bytes], lines: SimpleQueue[bytes]) -> None:
    """Copy a pipe's lines to a queue, which can be read with a time limit. An empty line marks the end."""
    with pipe:
        for line in pipe:
            lines.put(line)
    lines.put(b"")


_worker = _Worker()
atexit.register(_worker.stop)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_worker.reset)


@lru_cache(maxsize=_CACHE_SIZE)
def equal(first: str, second: str) -> bool:
    """Return whether two formulas are provably equal. Those that cannot be read, or settled in time, are not."""
    if first > second:
        return equal(second, first)  # Both orders share one verdict.
    verdict = quick_verdict(first, second)
    return _equal_by_algebra(first, second) if verdict is None else verdict


def quick_verdict(first: str, second: str) -> bool | None:
    """Return what `equal` would if that needs no subprocess, and so cannot take long. Otherwise return None."""
    if _differ_in_form(first, second) or _UNSUITABLE.search(first) or _UNSUITABLE.search(second):
        return False
    if _SENTENCE_WITH_RELATION.search(first) or _SENTENCE_WITH_RELATION.search(second):
        return first.lower() == second.lower()
    first_values = arithmetic.values_of(first)
    second_values = arithmetic.values_of(second)
    if first_values is None or second_values is None:
        return None
    return arithmetic.are_equal(first_values, second_values)


def _differ_in_form(first: str, second: str) -> bool:
    """Return whether the spelling alone tells two formulas apart, where math-verify would be too lenient."""
    both = first + second
    only_one_is_equation = ("=" in first) != ("=" in second)
    if only_one_is_equation and "<" not in both and ">" not in both:
        return True  # math-verify would take x+y=0 for 0.
    both_are_tuples = first.startswith("(") and second.startswith("(")
    return both_are_tuples and first.count(",") != second.count(",")


def _equal_by_algebra(first: str, second: str) -> bool:
    """Ask the worker. Estimates tell most unequal pairs apart, at one request for each formula, not for each pair."""
    first_estimate = _estimate(first)
    if first_estimate is False:
        return False
    second_estimate = _estimate(second)
    if second_estimate is False:
        return False
    if _differ(first_estimate, second_estimate):
        return False
    return bool(_worker.ask(first, second))


@lru_cache(maxsize=_CACHE_SIZE)
def _estimate(formula: str) -> complex | bool:
    """Return a number that equal formulas share, True if the formula has none, or False if it cannot be read."""
    if _RATIONAL.fullmatch(formula):
        top, _, bottom = formula.partition("/")
        return complex(int(top) / int(bottom or 1))
    plain = arithmetic.values_of(formula)
    reply = estimate_from(list(map(complex, plain.members))) if plain else _worker.ask(formula)
    return complex(*reply) if isinstance(reply, list) else bool(reply)


def _differ(first: complex | bool, second: complex | bool) -> bool:
    """Return whether two estimates are both numbers, and further apart than rounding explains."""
    if not isinstance(first, complex) or not isinstance(second, complex):
        return False
    return not cmath.isclose(first, second, rel_tol=_RELATIVE_TOLERANCE, abs_tol=_ABSOLUTE_TOLERANCE)

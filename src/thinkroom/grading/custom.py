"""The user's own pattern or function."""

import importlib
import inspect
import re
import runpy
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path

from thinkroom.core.errors import InputError

Scorer = Callable[[str, str], bool | Awaitable[bool]]
"""The user's function of an answer and the gold answer."""


def pattern(source: str) -> re.Pattern[str]:
    """Return the compiled PATTERN of `regex:PATTERN`."""
    if not source:
        raise InputError(r"The grader 'regex:' has no pattern. Put one after the colon, as in 'regex:Total: (\d+)'.")
    try:
        return re.compile(source, re.M)
    except (re.error, OverflowError) as error:
        raise InputError(f"The grader's pattern {source!r} is not valid: {error}. Use Python's re syntax.") from error


def last_match(compiled: re.Pattern[str], text: str) -> str | None:
    """Return the last match that is not empty: its first group that took part, or all of it if it has no groups."""
    answer = None
    for found in compiled.finditer(text):
        taken = found[0]
        if compiled.groups:
            taken = next((part for part in found.groups() if part is not None), "")
        answer = taken.strip() or answer
    return answer


def load(spec: str) -> Scorer:
    """Return the function named by `module:function` or `file.py:function`."""
    where, _, name = spec.rpartition(":")
    is_file = where.endswith(".py")
    if is_file and not Path(where).expanduser().is_file():
        raise InputError(f"The grader's file {where} does not exist. Check the path.")
    folder = str(Path(where).expanduser().resolve().parent if is_file else Path.cwd())
    sys.path.append(folder)  # so that the user's code finds its neighbours
    try:
        names = runpy.run_path(str(Path(where).expanduser())) if is_file else vars(importlib.import_module(where))
    except (Exception, SystemExit) as error:
        raise InputError(
            f"The grader {where} could not be loaded: {type(error).__name__}: {error}. "
            "Check its name, and that Python can import it."
        ) from error
    finally:
        sys.path.remove(folder)
    function: Scorer | None = names.get(name)
    if not callable(function):
        raise InputError(f"{where} has no function {name!r}. Define `def {name}(answer, gold) -> bool` there.")
    return function


async def score(function: Scorer, answer: str, gold: str) -> bool:
    """Return the function's verdict on one answer.

    A plain function is called on the event loop's thread, as graders often use signals or an SQLite connection,
    which work on one thread only. A slow one should be async.
    """
    name = getattr(function, "__name__", "function")
    try:
        verdict: object = function(answer, gold)
        if inspect.isawaitable(verdict):
            verdict = await verdict
        if verdict is None or isinstance(verdict, re.Match) or verdict in (True, False):
            return bool(verdict)
    except Exception as error:
        raise InputError(
            f"The grader {name} raised {type(error).__name__}: {error} (answer {answer[:60]!r}, gold {gold[:60]!r}). "
            "Make it take any two strings and return True or False."
        ) from error
    raise InputError(f"The grader {name} returned {verdict!r:.60}. Make it return True or False.")

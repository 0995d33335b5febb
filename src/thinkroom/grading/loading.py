"""From `--grader` to a kind of answer, or to the user's own code."""

import importlib
import inspect
import re
import runpy
import sys
import sysconfig
from collections.abc import Callable
from pathlib import Path
from typing import Any

from thinkroom.core.errors import InputError
from thinkroom.core.words import printable
from thinkroom.grading.custom import Grader, TwoArguments
from thinkroom.grading.pattern import PREFIX, PatternAnswers

KINDS = (
    "auto",
    "number",
    "choice",
    "math",
    "text",
    "label",
    "set",
    "json",
    "json:whole",
    "code",
    "whole",
    "assertions",
)
"""The built-in graders, which docs/grading.md describes."""


def named_grader(spec: object) -> str | Grader:
    """Return the name of a kind or a pattern, or else the user's Grader. A wrong spec raises InputError."""
    if isinstance(spec, Grader):
        return spec
    if callable(spec):
        return _as_grader(spec)
    if isinstance(spec, str):
        if spec in KINDS:
            return spec
        if spec.startswith(PREFIX):
            PatternAnswers(spec)
            return spec
        if names_code(spec):
            return named_grader(load_code(spec))
    raise InputError(
        f"There is no grader {spec!r}. Use {', '.join(KINDS)}, regex:PATTERN, module:function or file.py:function."
    )


def grader_in_plan(spec: str, announce: Callable[[str], None]) -> str | Grader:
    """Return the grader that a plan file names. Anyone may have written that, so code is announced before it runs.

    The standard library is refused, as a name such as `os:system` would run a model's answers as commands.
    """
    if not names_code(spec):
        return named_grader(spec)
    where = spec.rpartition(":")[0]
    if not _is_standard(where):
        announce(printable(f"The plan's grader is code, which is now loaded and run: {spec}"))
        found = load_code(spec)
        if not _is_standard(getattr(found, "__module__", None) or "builtins"):  # a module may hold what it imports
            return named_grader(found)
    raise InputError(
        f"The plan's grader {spec} is in Python's standard library, which a plan may not run. "
        "If you trust it, pass it yourself with --grader."
    )


def names_code(spec: str) -> bool:
    """Say whether a spec has the form `module:name` or `file.py:name`."""
    return spec not in KINDS and not spec.startswith(PREFIX) and re.fullmatch(r".+:\w+", spec) is not None


def _is_standard(where: str) -> bool:
    """Say whether a module's name or a file's path is in the standard library."""
    if not where.endswith(".py"):
        return where.partition(".")[0] in sys.stdlib_module_names
    path = Path(where).expanduser().resolve()
    return path.is_relative_to(Path(sysconfig.get_path("stdlib")).resolve()) and "site-packages" not in path.parts


def _as_grader(function: Callable[..., Any]) -> Grader:
    """Return the Grader for a lone function: `(answer, gold)`, or else `(question, answer, gold)`."""
    try:
        inspect.signature(function).bind("answer", "gold")
    except TypeError:
        return Grader(score=function)
    except ValueError:  # some builtins have no signature
        pass
    return Grader(score=TwoArguments(function))


def load_code(spec: str, role: str = "grader") -> object:
    """Return the function or the Grader named by `module:name` or `file.py:name`."""
    where, _, name = spec.rpartition(":")
    is_file = where.endswith(".py")
    if is_file and not Path(where).expanduser().is_file():
        raise InputError(f"The {role}'s file {where} does not exist. Check the path.")
    folder = str(Path(where).expanduser().resolve().parent if is_file else Path.cwd())
    sys.path.append(folder)  # so that the user's code finds its neighbours
    try:
        names = runpy.run_path(str(Path(where).expanduser())) if is_file else vars(importlib.import_module(where))
    except (Exception, SystemExit) as error:
        raise InputError(
            f"The {role} {where} could not be loaded: {type(error).__name__}: {error}. "
            "Check its name, and that Python can import it."
        ) from error
    finally:
        sys.path.remove(folder)
    found = names.get(name)
    if role == "verifier" and not callable(found):
        raise InputError(f"{where} has no function {name!r}. Define `def {name}(question, answer)` there.")
    if not callable(found) and not isinstance(found, Grader):
        raise InputError(
            f"{where} has no function or Grader {name!r}. "
            f"Define `def {name}(answer, gold)` or `{name} = thinkroom.Grader(…)` there."
        )
    return found

"""From `--grader` to a kind of answer, or to the user's own code."""

import importlib
import inspect
import re
import runpy
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from thinkroom.core.errors import InputError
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
        if re.fullmatch(r".+:\w+", spec):
            return named_grader(_load(spec))
    raise InputError(
        f"There is no grader {spec!r}. Use {', '.join(KINDS)}, regex:PATTERN, module:function or file.py:function."
    )


def _as_grader(function: Callable[..., Any]) -> Grader:
    """Return the Grader for a lone function: `(answer, gold)`, or else `(question, answer, gold)`."""
    try:
        inspect.signature(function).bind("answer", "gold")
    except TypeError:
        return Grader(score=function)
    except ValueError:  # some builtins have no signature
        pass
    return Grader(score=TwoArguments(function))


def _load(spec: str) -> object:
    """Return the function or the Grader named by `module:name` or `file.py:name`."""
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
    found = names.get(name)
    if not callable(found) and not isinstance(found, Grader):
        raise InputError(
            f"{where} has no function or Grader {name!r}. "
            f"Define `def {name}(answer, gold)` or `{name} = thinkroom.Grader(…)` there."
        )
    return found

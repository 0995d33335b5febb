"""Find out whether an LLM task should think longer, vote, debate, revise or delegate, and what it will cost."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from thinkroom.core.errors import InputError, SpendReached, ThinkroomError
from thinkroom.core.version import VERSION

if TYPE_CHECKING:
    from thinkroom.api import (
        Plan,
        acheck_referents,
        acheck_retention,
        acheck_steps,
        acompare,
        aplan,
        arun,
        audit,
        check_referents,
        check_retention,
        check_steps,
        compare,
        ledger,
        lint,
        plan,
        run,
        should_delegate,
        tree,
        write_report,
    )

__version__ = VERSION
__all__ = [
    "InputError",
    "Plan",
    "SpendReached",
    "ThinkroomError",
    "acheck_referents",
    "acheck_retention",
    "acheck_steps",
    "acompare",
    "aplan",
    "arun",
    "audit",
    "check_referents",
    "check_retention",
    "check_steps",
    "compare",
    "ledger",
    "lint",
    "plan",
    "run",
    "should_delegate",
    "tree",
    "write_report",
]


def __getattr__(name: str) -> Any:
    """The API loads on first use, so that `--help` does not wait for it."""
    if name in ("theory", "evidence"):
        return import_module(f"thinkroom.{name}")
    if name in __all__:
        return getattr(import_module("thinkroom.api"), name)
    raise AttributeError(f"module 'thinkroom' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]

"""Find out whether an LLM task should think longer, vote, debate, revise or delegate, and what it will cost."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from thinkroom.core.errors import InputError, SpendReached, ThinkroomError
from thinkroom.core.version import VERSION

if TYPE_CHECKING:
    from thinkroom.accounting.result import LedgerResult
    from thinkroom.agents.audit.result import AuditResult
    from thinkroom.agents.tree.result import TreeResult
    from thinkroom.api import (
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
        serve,
        should_delegate,
        tree,
        write_report,
    )
    from thinkroom.checks.lint.result import LintResult
    from thinkroom.checks.referents.result import ReferentsResult
    from thinkroom.checks.retention.result import RetentionResult
    from thinkroom.checks.steps.result import StepsResult
    from thinkroom.comparison.result import CompareResult
    from thinkroom.core.plan import Candidate
    from thinkroom.core.result import Result
    from thinkroom.delegation.laws import Delegation
    from thinkroom.grading.custom import Grader
    from thinkroom.planning.result import Plan
    from thinkroom.running.result import RunResult
    from thinkroom.runtime.answers import Answer
    from thinkroom.runtime.client import Client

__version__ = VERSION
__all__ = [
    "Answer",
    "AuditResult",
    "Candidate",
    "Client",
    "CompareResult",
    "Delegation",
    "Grader",
    "InputError",
    "LedgerResult",
    "LintResult",
    "Plan",
    "ReferentsResult",
    "Result",
    "RetentionResult",
    "RunResult",
    "SpendReached",
    "StepsResult",
    "ThinkroomError",
    "TreeResult",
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
    "serve",
    "should_delegate",
    "tree",
    "write_report",
]
_CLASSES = {
    "Answer": "thinkroom.runtime.answers",
    "AuditResult": "thinkroom.agents.audit.result",
    "Candidate": "thinkroom.core.plan",
    "Client": "thinkroom.runtime.client",
    "CompareResult": "thinkroom.comparison.result",
    "Delegation": "thinkroom.delegation.laws",
    "Grader": "thinkroom.grading.custom",
    "LedgerResult": "thinkroom.accounting.result",
    "LintResult": "thinkroom.checks.lint.result",
    "Plan": "thinkroom.planning.result",
    "ReferentsResult": "thinkroom.checks.referents.result",
    "Result": "thinkroom.core.result",
    "RetentionResult": "thinkroom.checks.retention.result",
    "RunResult": "thinkroom.running.result",
    "StepsResult": "thinkroom.checks.steps.result",
    "TreeResult": "thinkroom.agents.tree.result",
}
"""The module of each class. The functions are all in `api`."""


def __getattr__(name: str) -> Any:
    """Load a name on its first use, so that `--help` does not wait for any."""
    if name in ("theory", "evidence"):
        return import_module(f"thinkroom.{name}")
    if name not in __all__:
        raise AttributeError(f"module 'thinkroom' has no attribute {name!r}")
    api = import_module("thinkroom.api")  # it also sets up the display of results in notebooks
    return getattr(import_module(_CLASSES[name]) if name in _CLASSES else api, name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]

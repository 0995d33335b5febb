"""The public functions. Each mirrors a command and returns its result. Those that call a model have an async twin.

A feature is imported only when it is used, so that a replay does not wait for SciPy. The arguments of each function,
and their part of its docstring, come from its options' class.
"""

import asyncio
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from thinkroom.accounting.options import LedgerOptions
from thinkroom.agents.audit.options import AuditOptions
from thinkroom.agents.tree.options import TreeOptions
from thinkroom.checks.lint.options import LintOptions
from thinkroom.checks.referents.options import ReferentsOptions
from thinkroom.checks.retention.options import RetentionOptions
from thinkroom.checks.steps.options import StepsOptions
from thinkroom.comparison.options import CompareOptions
from thinkroom.core.errors import missing_extra
from thinkroom.core.result import Result
from thinkroom.planning.options import PlanOptions
from thinkroom.planning.result import Plan
from thinkroom.report.notebook import show_results_in_notebooks
from thinkroom.running.options import RunOptions
from thinkroom.running.result import RunResult
from thinkroom.runtime import files
from thinkroom.runtime.blocking import blocking
from thinkroom.runtime.declare import File
from thinkroom.runtime.keywords import takes
from thinkroom.runtime.redaction import redacted
from thinkroom.server.options import ServeOptions

if TYPE_CHECKING:
    from thinkroom.accounting.result import LedgerResult
    from thinkroom.agents.audit.result import AuditResult
    from thinkroom.agents.tree.result import TreeResult
    from thinkroom.checks.lint.result import LintResult
    from thinkroom.checks.referents.result import ReferentsResult
    from thinkroom.checks.retention.result import RetentionResult
    from thinkroom.checks.steps.result import StepsResult
    from thinkroom.comparison.result import CompareResult
    from thinkroom.delegation.laws import Delegation


@takes(PlanOptions)
async def aplan(options: PlanOptions) -> Plan:
    """Probe the models on the questions, forecast every candidate, and recommend one.

    The questions are a file, a list of dicts or a data frame, or several of those. A model may be any function.

    Returns:
        The plan, which `run` and `Client` carry out.

    Example:
        >>> samples = [{"gold": "4", "answers": ["4", "4", "4", "4"], "tokens": [9, 9, 9, 9]}] * 60
        >>> thinkroom.plan(samples, max_calls=3).recommended.strategy
        'single'
    """
    await _import_off_the_loop("thinkroom.planning.command")
    from thinkroom.planning.command import plan

    return await plan(options)


@takes(RunOptions)
async def arun(options: RunOptions) -> RunResult:
    """Answer the questions with a plan's recommendation, or with a strategy.

    Returns:
        The accuracy and the cost. The rows are in its `answers`.

    Example:
        >>> questions = [{"question": "What is 2 + 2?", "answer": 4}]
        >>> result = thinkroom.run(questions, lambda prompt: "Answer: 4", strategy="vote:n=3", ledger=None)
        >>> result.accuracy, result.answers[0].answer
        (1.0, '4')
    """
    from thinkroom.running.command import run

    return await run(options)


@takes(CompareOptions)
async def acompare(options: CompareOptions) -> "CompareResult":
    """Run the arms on the same questions until one is proven better, or all are proven to be within the margin.

    Returns:
        The verdict, the evidence for it, and how each arm did.

    Example:
        >>> questions = [{"question": f"What is 0 * {number}?", "answer": 0} for number in range(50)]
        >>> result = thinkroom.compare(questions, [lambda prompt: "1", lambda prompt: "0"], ledger=None)
        >>> result.verdict, result.winner
        ('better', 1)
    """
    await _import_off_the_loop("thinkroom.comparison.command")
    from thinkroom.comparison.command import compare

    return await compare(options)


@takes(StepsOptions)
async def acheck_steps(options: StepsOptions) -> "StepsResult":
    """Find the longest procedure that a model finishes at the given reliability, and how it fails.

    Returns:
        That length as `horizon`, with the measures of the procedures that were tried.

    Example:
        >>> thinkroom.check_steps(lambda prompt: "I give up.", limit=10, ledger=None).first_answer_accuracy
        0.0
    """
    await _import_off_the_loop("thinkroom.checks.steps.command")
    from thinkroom.checks.steps.command import check_steps

    return await check_steps(options)


@takes(ReferentsOptions)
async def acheck_referents(options: ReferentsOptions) -> "ReferentsResult":
    """Find the cheapest judge that resolves words such as "previous" with the required balanced accuracy.

    Returns:
        Each judge's balanced accuracy, and whether it is proven to reach the requirement.

    Example:
        >>> def agreeable(prompt):
        ...     return '{"rationale": "The grader is right.", "score": "correct"}'
        >>> thinkroom.check_referents(agreeable, limit=12, ledger=None).balanced_accuracy
        0.5
    """
    await _import_off_the_loop("thinkroom.checks.referents.command")
    from thinkroom.checks.referents.command import check_referents

    return await check_referents(options)


@takes(RetentionOptions)
async def acheck_retention(options: RetentionOptions) -> "RetentionResult":
    """Measure how many planted findings survive a model's summaries, alone and in a two-tier tree.

    Returns:
        The share kept at each size, and the constants that `tree` takes.

    Example:
        >>> result = thinkroom.check_retention(lambda prompt: prompt, sizes=[2], limit=3, ledger=None)
        >>> result.curve[0].kept.value
        1.0
    """
    await _import_off_the_loop("thinkroom.checks.retention.command")
    from thinkroom.checks.retention.command import check_retention

    return await check_retention(options)


plan = blocking(aplan)
run = blocking(arun)
compare = blocking(acompare)
check_steps = blocking(acheck_steps)
check_referents = blocking(acheck_referents)
check_retention = blocking(acheck_retention)


@takes(ServeOptions)
def serve(options: ServeOptions) -> None:
    """Serve plans, or pass requests through to a model, behind OpenAI's API. It needs the extra `serve`.

    Returns:
        Nothing, once SIGTERM or Ctrl-C has come and the requests in flight are answered.

    Example:
        >>> thinkroom.serve("tickets.json", port=8008, spend="20usd/day")  # doctest: +SKIP
    """
    if not all(map(find_spec, ("aiohttp", "prometheus_client", "starlette", "uvicorn"))):
        raise missing_extra("serve", "serve")
    from thinkroom.server.command import serve

    serve(options)


@takes(TreeOptions)
def tree(options: TreeOptions) -> "TreeResult":
    """Advise on how many tiers of agents a task should use, and how wide. It calls no model.

    Returns:
        The advice, and what each depth keeps and costs.

    Example:
        >>> thinkroom.tree(50).tiers
        1
    """
    from thinkroom.agents.tree.command import tree

    return tree(options)


def should_delegate(load: float, remaining: float, measured: Result | File | None = None) -> "Delegation":
    """Say whether an agent should delegate now, and how wide. It calls no model.

    Args:
        load: The tool results that the agent holds.
        remaining: How many more it expects.
        measured: A result of `tree`, `audit` or `check_retention`, or its JSON file. Without it, the paper's constants.

    Returns:
        The advice.

    Example:
        >>> thinkroom.should_delegate(load=500, remaining=500).delegate
        True
    """
    from thinkroom.agents.tree.command import should_delegate

    return should_delegate(load, remaining, measured)


@takes(AuditOptions)
def audit(options: AuditOptions) -> "AuditResult":
    """Price agent logs, find what would save money, and measure the constants of delegation. It calls no model.

    Returns:
        The bill and its parts, at most three changes with their savings, and the constants.

    Example:
        >>> import json, pathlib
        >>> chat = [{"role": "user", "content": "Hello."}, {"role": "assistant", "content": "Hello!"}]
        >>> _ = pathlib.Path("chat.json").write_text(json.dumps(chat))
        >>> thinkroom.audit("chat.json").runs
        1
    """
    from thinkroom.agents.audit.command import audit

    return audit(options)


@takes(LintOptions)
def lint(options: LintOptions) -> "LintResult":
    """Find the expressions in prompts whose referent can shift between stages. It calls no model.

    Returns:
        Each finding, with its file and line.

    Example:
        >>> import pathlib
        >>> _ = pathlib.Path("prompt.txt").write_text("Summarise the ticket in one sentence.")
        >>> thinkroom.lint("prompt.txt").findings
        []
    """
    from thinkroom.checks.lint.command import lint

    return lint(options)


@takes(LedgerOptions)
def ledger(options: LedgerOptions) -> "LedgerResult":
    """Say what each model has cost, and export the stored calls.

    Returns:
        The calls, tokens and dollars of each model.

    Example:
        >>> _ = thinkroom.run([{"question": "Why?"}], lambda prompt: "1", strategy="vote:n=3", ledger="calls.db")
        >>> thinkroom.ledger("calls.db").models[0].calls
        3
    """
    from thinkroom.accounting.command import ledger

    return ledger(options)


def write_report(result: Result, path: File, *, redact: bool = False) -> None:
    """Write any result as one self-contained HTML page.

    Args:
        result: What one of the functions above returned.
        path: The file to write.
        redact: Show no question, reply or gold, so that the page can be shared.

    Example:
        >>> thinkroom.write_report(thinkroom.ledger(), "ledger.html")
    """
    from thinkroom.report.html import html

    files.write(path, [html(redacted(result) if redact else result).encode()])


async def _import_off_the_loop(module: str) -> None:
    """Import a feature on another thread. With NumPy and SciPy that takes a second, too long to hold an event loop."""
    await asyncio.to_thread(import_module, module)


show_results_in_notebooks()

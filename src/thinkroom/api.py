"""The public functions. Each mirrors a command, returns its result, and has an async twin.

Workflows are imported where they are used, so that a replay does not wait for SciPy.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypedDict, TypeVar, Unpack, cast

import msgspec

from thinkroom.accounting.command import LedgerResult
from thinkroom.accounting.command import ledger as ledger_workflow
from thinkroom.calls.gate import Progress
from thinkroom.calls.ledger import DEFAULT_PATH
from thinkroom.core.plan import PlanData
from thinkroom.core.result import Result
from thinkroom.core.words import printable
from thinkroom.models import ModelLike
from thinkroom.running.command import RunResult
from thinkroom.running.command import run as run_workflow
from thinkroom.runtime import deploy, files
from thinkroom.runtime.blocking import blocking
from thinkroom.runtime.inputs import File, Sources
from thinkroom.runtime.options import Options
from thinkroom.runtime.solving import Answer

if TYPE_CHECKING:
    from thinkroom.agents.audit.command import AuditResult
    from thinkroom.agents.tree.command import Measured, TreeResult
    from thinkroom.checks.lint.command import LintResult
    from thinkroom.checks.referents.result import ReferentsResult
    from thinkroom.checks.retention.command import RetentionResult
    from thinkroom.checks.steps.command import StepsResult
    from thinkroom.comparison.command import CompareResult
    from thinkroom.delegation.laws import Delegation
    from thinkroom.delegation.shapes import Shape

T = TypeVar("T")
Models = ModelLike | Sequence[ModelLike] | None


class Shared(TypedDict, total=False):
    """The keywords of every function that calls a model. Each is the flag of the same name."""

    base_url: str | None
    concurrency: int | None
    limit: int | None
    spend: str | float | None
    dry_run: bool
    batch: bool
    seed: int | None
    ledger: str | os.PathLike[str] | None
    window: str | int | None
    columns: Mapping[str, str] | None
    system: str | None
    prompt: str | None
    grader: str | Callable[[str, str], bool] | None
    templates: Mapping[str, str]
    prices: Sequence[str]
    progress: Progress | None
    notice: Callable[[str], None] | None


class Plan(PlanData, kw_only=True, dict=True):
    """Every candidate's forecast, and the one to use. An application deploys it with `answer`."""

    @classmethod
    def load(cls, path: File) -> "Plan":
        return cls(**msgspec.structs.asdict(deploy.read_plan(path)))

    def save(self, path: File) -> None:
        files.write(path, [msgspec.json.format(msgspec.json.encode(self), indent=1), b"\n"])

    async def aanswer(
        self, question: str, model: Models = None, *, choices: Sequence[str] = (), **shared: Unpack[Shared]
    ) -> Answer:
        """Answer one question with the recommended strategy. Nothing is stored unless `ledger` names a file."""
        made_with = vars(self).get("made_with", {})
        options = Options(**{**made_with, "ledger": None, **shared, **({"model": model} if model else {})})
        return await deploy.answer(self, question, choices, options)

    answer = blocking(aanswer)


async def aplan(
    questions: Sources,
    model: Models = None,
    *,
    budget: str | float | None = None,
    tolerance: float = 0.5,
    max_calls: int | None = None,
    strategies: Sequence[str] = (),
    samples: int | None = None,
    cap: str | int | None = None,
    revisions: int | None = None,
    confirm: bool = False,
    **shared: Unpack[Shared],
) -> Plan:
    """Probe the models on the questions (files or dicts), forecast every candidate and recommend one."""
    from thinkroom.planning.command import Wishes, plan

    wishes = Wishes(
        budget=budget,
        tolerance=tolerance,
        max_calls=max_calls,
        strategies=strategies,
        samples=samples,
        cap=cap,
        revisions=revisions,
        confirm=confirm,
    )
    options = Options(model=model, **shared)
    result = Plan(**msgspec.structs.asdict(await plan(questions, options, wishes)))
    vars(result)["made_with"] = {key: getattr(options, key) for key in ("model", "base_url", "grader", "prices")}
    return result


async def arun(
    questions: Sources,
    model: Models = None,
    *,
    plan: Plan | File | None = None,
    strategy: str | None = None,
    **shared: Unpack[Shared],
) -> RunResult:
    """Answer the questions with a plan's recommendation or a strategy. The rows are in the result's `answers`."""
    made_with = vars(plan).get("made_with", {}) if isinstance(plan, Plan) else {}
    options = Options(**{**made_with, **shared, **({"model": model} if model else {})})
    return await run_workflow(questions, options, plan, strategy)


async def acompare(
    questions: Sources,
    model: Models = None,
    *,
    strategies: Sequence[str] = (),
    plans: Sequence[Plan | File] = (),
    prompts: Sequence[str] = (),
    systems: Sequence[str] = (),
    alpha: float = 0.05,
    margin: float = 1.0,
    samples: int = 1,
    control: bool = False,
    gate: bool = False,
    **shared: Unpack[Shared],
) -> "CompareResult":
    """Run the arms on the same questions until one is proven better or all are within `margin` points."""
    from thinkroom.comparison.arms import Field
    from thinkroom.comparison.command import Rules, compare

    field = Field(
        strategies=_several(strategies), plans=_several(plans), prompts=_several(prompts), systems=_several(systems)
    )
    rules = Rules(alpha=alpha, margin=margin, samples=samples, control=control, gate=gate)
    return await compare(questions, Options(model=model, **shared), field, rules)


async def acheck_steps(
    model: Models = None,
    *,
    reliability: float = 0.9,
    lengths: Sequence[int] = (),
    full: bool = False,
    control: bool = False,
    cure: bool = False,
    export: File | None = None,
    **shared: Unpack[Shared],
) -> "StepsResult":
    """Find the longest procedure that a model finishes at the given reliability, and how it fails."""
    from thinkroom.checks.steps.command import Design, check_steps

    design = Design(
        reliability=reliability, lengths=_several(lengths), full=full, control=control, cure=cure, export=export
    )
    return await check_steps(Options(model=model, **shared), design)


async def acheck_referents(
    model: Models = None,
    *,
    efforts: Sequence[str] = (),
    required: float = 0.9,
    alpha: float = 0.05,
    variants: Sequence[str] = (),
    expressions: Sequence[str] = (),
    scenarios: File | None = None,
    full: bool = False,
    judge: ModelLike | None = None,
    auditor: ModelLike | None = None,
    export: File | None = None,
    **shared: Unpack[Shared],
) -> "ReferentsResult":
    """Find the cheapest judge that resolves words such as "previous" with the required balanced accuracy."""
    from thinkroom.checks.referents.command import Design, check_referents

    design = Design(
        efforts=_several(efforts),
        required=required,
        alpha=alpha,
        variants=_several(variants),
        expressions=_several(expressions),
        scenarios=scenarios,
        full=full,
        judge=judge,
        auditor=auditor,
        export=export,
    )
    return await check_referents(Options(model=model, **shared), design)


async def acheck_retention(
    model: Models = None,
    *,
    sizes: Sequence[int] = (),
    words: int = 100,
    trees: int | None = None,
    export: File | None = None,
    **shared: Unpack[Shared],
) -> "RetentionResult":
    """Measure how many planted findings survive a model's summaries, alone and in a two-tier tree."""
    from thinkroom.checks.retention.command import Design, check_retention

    design = Design(sizes=_several(sizes), words=words, trees=trees, export=export)
    return await check_retention(Options(model=model, **shared), design)


class Constants(TypedDict, total=False):
    """The constants of `tree`. Each is the flag of the same name."""

    error_rate: float
    damage: float
    keep: float | None
    crowding: float | None
    plateau: float | None
    alignment: float | None
    cost_exponent: float | None
    result_size: float | None
    delegation_size: float | None


def tree(
    findings: float,
    *,
    measured: "Measured | Sequence[Measured]" = (),
    shape: "Shape | None" = None,
    **constants: Unpack[Constants],
) -> "TreeResult":
    """Advise on tiers and fan-out. `measured` is an audit or a retention check, as a result or as its JSON file."""
    from thinkroom.agents.tree.command import tree

    sources = measured if isinstance(measured, list | tuple) else [cast("Measured", measured)]
    return tree(findings, sources, cast(Mapping[str, float | None], constants), shape)


def should_delegate(load: float, remaining: float, measured: "Measured | None" = None) -> "Delegation":
    """Whether an agent that holds `load` tool results and expects `remaining` more should delegate now, and how wide.

    It calls no model. `measured` is a result of `tree`, `audit` or `check_retention`; without it the paper's hold.
    """
    from thinkroom.agents.tree.command import should_delegate

    return should_delegate(load, remaining, measured)


def audit(paths: File | Sequence[File], *, handoffs: File | None = None, quote: bool = False) -> "AuditResult":
    """Measure the constants of delegation in agent logs (files or folders), and judge their use of subagents."""
    from thinkroom.agents.audit.command import audit

    return audit([paths] if isinstance(paths, str | os.PathLike) else paths, handoffs, quote)


def lint(paths: File | Sequence[File]) -> "LintResult":
    """Find the expressions in prompts whose referent can shift between stages."""
    from thinkroom.checks.lint.command import lint

    return lint(paths)


def ledger(
    path: File = DEFAULT_PATH, *, model: str | None = None, calls: File | None = None, samples: File | None = None
) -> LedgerResult:
    """What each model has cost. `calls` and `samples` name files to export to."""
    return ledger_workflow(path, model, calls, samples)


def write_report(result: Result, path: File) -> None:
    """Write any result as one self-contained HTML page."""
    from thinkroom.report.html import html

    files.write(path, [html(result).encode()])


def _several(values: Sequence[T]) -> Sequence[T]:
    """A lone value stands for a list of one."""
    return [cast(T, values)] if isinstance(values, str | int | os.PathLike | Plan) else values


def _as_html(result: Result) -> str:
    from thinkroom.report.html import html

    return html(result, whole=False)


def _as_text(result: Result, printer: Any, _cycle: bool) -> None:
    from thinkroom.report import page_of

    printer.text(printable(page_of(result).decision))


# Notebooks look these up on the result. They are set here because the results' own layer knows nothing of pages.
for _name, _show in (("_repr_html_", _as_html), ("_repr_pretty_", _as_text)):
    setattr(Result, _name, _show)

plan = blocking(aplan)
run = blocking(arun)
compare = blocking(acompare)
check_steps = blocking(acheck_steps)
check_referents = blocking(acheck_referents)
check_retention = blocking(acheck_retention)

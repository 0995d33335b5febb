"""The commands. Each gets its options as keywords, calls one function, and shows the result.

The flags that are declared here have no keyword, as they only say how to ask and what to show.
"""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import thinkroom
from thinkroom.accounting.options import LedgerOptions
from thinkroom.agents.audit.options import AuditOptions
from thinkroom.agents.tree.options import TreeOptions
from thinkroom.checks.lint.options import LintOptions
from thinkroom.checks.referents.options import ReferentsOptions
from thinkroom.checks.retention.options import RetentionOptions
from thinkroom.checks.steps.options import StepsOptions
from thinkroom.cli.flags import Keywords, with_flags
from thinkroom.cli.output import Output, say
from thinkroom.cli.spending import call_with_consent
from thinkroom.comparison.options import CompareOptions
from thinkroom.planning.options import PlanOptions
from thinkroom.running.options import RunOptions
from thinkroom.server.options import ServeOptions

if TYPE_CHECKING:
    from thinkroom import Answer, Plan, RunResult

Json = Annotated[bool, Option("--json", help="Print the result as one JSON object.")]
Report = Annotated[Path | None, Option(metavar="PAGE.html", help="Also write the result as a web page.")]
Yes = Annotated[bool, Option("-y", "--yes", help="Do not ask before a large spend.")]
PlanFile = Annotated[Path | None, Option("-o", "--output", metavar="PATH", help="Save the plan, for run and serve.")]
AnswersFile = Annotated[
    Path | None, Option("-o", "--output", metavar="PATH", help="Write the answers, as .jsonl or .csv.")
]
Strict = Annotated[bool, Option("--strict", help="Like --gate, but also exit with 1 if the result is undecided.")]


@with_flags(PlanOptions)
def plan(
    keywords: Keywords, output: PlanFile = None, yes: Yes = False, json: Json = False, report: Report = None
) -> None:
    """Forecast each strategy's accuracy and cost, and recommend one."""
    from thinkroom.runtime.files import check_target
    from thinkroom.runtime.inputs import ledgers_among

    out = Output(json, report)
    if output:
        check_target(output, [*keywords["questions"], keywords["ledger"]])
    result = call_with_consent(thinkroom.plan, keywords, yes)
    if output and result.candidates:
        result.save(output)
    out.finish(result, _command_after_plan(result, output, bool(ledgers_among(keywords["questions"]))))


def _command_after_plan(plan: "Plan", output: Path | None, from_traffic: bool) -> str:
    from thinkroom.models import is_named

    if plan.recommended is None:
        return ""
    if plan.to_label and not plan.labels_used:
        return "label the first rows of the sheet, and run this again with --labels"
    if output is None:
        return "add -o plan.json to keep this plan for thinkroom run or thinkroom serve"
    words = [shlex.quote(str(output))]
    if not all(map(is_named, plan.recommended.models)):
        words += ["-m MODEL" for _ in dict.fromkeys(plan.recommended.models)]
    if from_traffic:
        return " ".join(["thinkroom serve", *words])
    return " ".join(["thinkroom run NEW_QUESTIONS --plan", *words, "-o answers.jsonl"])


@with_flags(RunOptions)
def run(
    keywords: Keywords, output: AnswersFile = None, yes: Yes = False, json: Json = False, report: Report = None
) -> None:
    """Answer questions with a plan or a strategy."""
    from thinkroom.running.command import run as run_questions
    from thinkroom.runtime.blocking import blocking
    from thinkroom.runtime.files import RowWriter, check_target

    out = Output(json, report)
    if output:
        check_target(output, [*keywords["questions"], keywords["plan"], keywords["ledger"]])
    first_answer: list[Answer] = []

    def run_and_write(**keywords: Any) -> "RunResult":
        with RowWriter(output, thinkroom.Answer.__struct_fields__) as rows:

            def take(answer: "Answer") -> None:
                rows.write(answer)
                if not first_answer:
                    first_answer.append(answer)

            return blocking(run_questions)(RunOptions(**keywords), take)

    result = call_with_consent(run_and_write, keywords, yes)
    if output and result.questions:
        say(f"Wrote {output}.")
    out.finish(result)
    if result.questions and result.outcomes.failed == result.questions:
        raise thinkroom.ThinkroomError(f"Every question failed: {first_answer[0].error}")


@with_flags(ServeOptions)
def serve(keywords: Keywords) -> None:
    """Serve a plan behind OpenAI's API, or record requests."""
    import logging

    from thinkroom.runtime.log import LOG

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    LOG.setLevel(logging.INFO)
    thinkroom.serve(**keywords)


@with_flags(CompareOptions)
def compare(
    keywords: Keywords, strict: Strict = False, yes: Yes = False, json: Json = False, report: Report = None
) -> None:
    """Prove which option is better, and stop once it is proven."""
    out = Output(json, report)
    keywords["gate"] = keywords["gate"] or strict
    result = call_with_consent(thinkroom.compare, keywords, yes)
    out.finish(result)
    if result.gate == "failed" or (strict and result.gate == "undecided"):
        raise SystemExit(1)


@with_flags(StepsOptions)
def steps(keywords: Keywords, yes: Yes = False, json: Json = False, report: Report = None) -> None:
    """How long a procedure can this model follow?"""
    out = Output(json, report)
    out.finish(call_with_consent(thinkroom.check_steps, keywords, yes))


@with_flags(ReferentsOptions)
def referents(keywords: Keywords, yes: Yes = False, json: Json = False, report: Report = None) -> None:
    """Does "previous" mean the same to this judge as to the task?"""
    out = Output(json, report)
    out.finish(call_with_consent(thinkroom.check_referents, keywords, yes))


@with_flags(RetentionOptions)
def retention(keywords: Keywords, yes: Yes = False, json: Json = False, report: Report = None) -> None:
    """How many findings survive this model's summaries?"""
    out = Output(json, report)
    out.finish(call_with_consent(thinkroom.check_retention, keywords, yes))


@with_flags(LintOptions)
def lint(keywords: Keywords, json: Json = False) -> None:
    """Find words in prompts whose meaning can shift between stages."""
    from thinkroom.checks.lint.page import page

    result = thinkroom.lint(**keywords)
    if json:
        Output(as_json=True).finish(result)
    else:  # editors and hooks parse these lines, so they are never wrapped
        for warning in result.warnings:
            say(f"Warning: {warning}")
        shown = page(result)
        text = "\n".join([*shown.lines, shown.decision])
        encoding = sys.stdout.encoding or "utf-8"
        print(text.encode(encoding, "backslashreplace").decode(encoding))
    if result.findings:
        raise SystemExit(1)


@with_flags(AuditOptions)
def audit(keywords: Keywords, json: Json = False, report: Report = None) -> None:
    """Show what your agents cost, and what would save money."""
    out = Output(json, report)
    out.finish(thinkroom.audit(**keywords))


@with_flags(TreeOptions)
def tree(keywords: Keywords, json: Json = False, report: Report = None) -> None:
    """Work out how many subagents a task needs, in how many tiers."""
    out = Output(json, report)
    out.finish(thinkroom.tree(**keywords))


@with_flags(LedgerOptions)
def ledger(keywords: Keywords, json: Json = False, report: Report = None) -> None:
    """Show what each model has cost, and export the stored calls."""
    out = Output(json, report)
    result = thinkroom.ledger(**keywords)
    for export in (keywords["calls"], keywords["samples"]):
        if export:
            say(f"Wrote {export}.")
    out.finish(result)

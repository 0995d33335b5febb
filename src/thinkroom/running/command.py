"""Carry out a strategy on every question."""

import os
from collections import Counter
from dataclasses import replace
from typing import Any

from msgspec import Struct

from thinkroom.core.errors import InputError
from thinkroom.core.plan import Candidate, PlanData, TokensBasis
from thinkroom.core.result import Billed, Interval
from thinkroom.core.shares import wilson
from thinkroom.core.spec import parse_spec
from thinkroom.models import Replay
from thinkroom.runtime.deploy import chosen, read_plan, solver_for
from thinkroom.runtime.inputs import Inputs, Sources, fingerprint, load, require_text
from thinkroom.runtime.options import Options, billed
from thinkroom.runtime.solving import Answer, Solver, mean_tokens, mean_usd


class Outcomes(Struct, frozen=True):
    """Counts of questions. `right` and `wrong` are None where no question has a gold answer."""

    right: int | None = 0
    wrong: int | None = 0
    cut_off: int = 0
    unparsed: int = 0
    failed: int = 0
    ungraded: int = 0


class RunResult(Billed, kw_only=True):
    strategy: str
    models: list[str]
    questions: int = 0
    accuracy: float | None = None
    """Right answers over the questions that have a gold answer; those left without an answer count against it."""
    interval: Interval | None = None
    tokens: float | None = None
    tokens_basis: TokensBasis | None = None
    usd: float | None = None
    calls: float | None = None
    outcomes: Outcomes = Outcomes()
    silent_calls: dict[str, int] = {}
    """Calls that gave no answer, by how they ended."""
    forecast: Candidate | None = None
    probed_questions: int = 0
    """Questions that the plan was fitted on. They cannot confirm it."""
    fresh_accuracy: float | None = None
    """Accuracy on the other questions."""
    answers: list[Answer] = []

    def to_dict(self) -> dict[str, Any]:
        answers, self.answers = self.answers, []
        plain = super().to_dict()
        self.answers = answers
        del plain["answers"]
        return plain


async def run(
    sources: Sources, options: Options, plan: PlanData | str | os.PathLike[str] | None, strategy: str | None
) -> RunResult:
    if plan is not None and not isinstance(plan, PlanData):
        plan = read_plan(plan)
    if plan:
        options = replace(options, window=options.window or plan.window)
        candidate = chosen(plan, strategy)
        inputs = load(sources, options, plan.task)
        solver = solver_for(plan, candidate, inputs, options)
    elif strategy:
        spec, candidate = parse_spec(strategy), None
        inputs = load(sources, options)
        inputs.require_models()
        solver = Solver(spec, inputs.models, inputs.task, inputs.grader)
    else:
        raise InputError("Say what to run: --plan plan.json, or a --strategy such as vote:n=5.")
    if not all(isinstance(model, Replay) for model in solver.models):
        require_text(inputs.questions)

    labels = [model.label for model in solver.models]
    result = RunResult(strategy=str(solver.spec), models=labels, forecast=candidate, warnings=inputs.warnings)
    problems: Counter[str] = Counter()
    async with options.gate() as gate:
        answers = await gate.each(
            "Answering", inputs.questions, lambda q: solver.answer(gate, q, problems), solver.models
        )
    if answers and not gate.dry_run:
        _summarise(result, answers, inputs, set(plan.probed) if plan else set())
        result.silent_calls = {
            {"stop": "unparsed", "length": "cut_off"}.get(cause, cause): count for cause, count in problems.items()
        }
    if plan and candidate and (labels != candidate.models or inputs.task != plan.task or gate.window != plan.window):
        result.warnings.append("The models, prompts or window differ from the plan's, so its forecast may not apply.")
    return billed(result, gate)


def _summarise(result: RunResult, answers: list[Answer], inputs: Inputs, probed: set[str]) -> None:
    questions = {question.id: question for question in inputs.questions}
    graded = [answer for answer in answers if questions[answer.id].gold is not None]
    fresh = [answer for answer in graded if not probed or fingerprint(questions[answer.id]) not in probed]
    counts: dict[str, Any] = Counter(answer.outcome for answer in answers)
    result.answers, result.questions = answers, len(answers)
    result.outcomes = Outcomes(**counts) if graded else Outcomes(None, None, **counts)
    result.tokens, result.tokens_basis = mean_tokens(answers)
    result.usd = mean_usd(answers)
    result.calls = sum(len(answer.calls) for answer in answers) / len(answers)
    if graded:
        result.accuracy = counts["right"] / len(graded)
        result.interval = wilson(result.accuracy, len(graded))
    if probed and fresh:
        result.fresh_accuracy = sum(answer.outcome == "right" for answer in fresh) / len(fresh)
    result.probed_questions = len(graded) - len(fresh)
    if result.probed_questions:
        result.warnings.append(
            f"{result.probed_questions} of these questions were in the plan's probe, so they do not confirm it."
        )
    if result.tokens is not None and (unknown := sum(answer.output_tokens is None for answer in answers)):
        result.warnings.append(f"{unknown} questions have no token count; the mean is over the others.")
    for error, count in Counter(answer.error for answer in answers if answer.error).most_common(3):
        result.warnings.append(f"{count} questions failed: {error}")

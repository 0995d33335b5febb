"""The arms of a comparison: models, strategies, prompts and plans, or the answers of earlier runs."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Protocol

import msgspec

from thinkroom.calls.gate import Gate
from thinkroom.core.errors import InputError
from thinkroom.core.plan import PlanData
from thinkroom.core.question import Question
from thinkroom.core.spec import parse_spec
from thinkroom.core.task import Task
from thinkroom.grading import Grader
from thinkroom.models import Model
from thinkroom.runtime.deploy import chosen, read_plan, solver_for
from thinkroom.runtime.inputs import File, Inputs, Source, fingerprint, load
from thinkroom.runtime.options import Options
from thinkroom.runtime.solving import Answer, Solver

LONGEST_ROW = 10_000_000


class Arm(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def models(self) -> Sequence[Model]: ...

    async def answer(self, gate: Gate, question: Question, repeat: int) -> Answer: ...


@dataclass(frozen=True)
class Solving:
    name: str
    solver: Solver

    @property
    def models(self) -> Sequence[Model]:
        return self.solver.models

    async def answer(self, gate: Gate, question: Question, repeat: int) -> Answer:
        return await self.solver.answer(gate, question, repeat=repeat)


@dataclass(frozen=True)
class Finished:
    """A file that `run -o` wrote."""

    name: str
    answers: dict[str, Answer]
    grader: Grader
    models: Sequence[Model] = ()

    async def answer(self, gate: Gate, question: Question, repeat: int) -> Answer:
        answer = self.answers[str(question.id)]
        if answer.outcome != "ungraded":
            return answer
        if question.gold is None:
            raise InputError(f"{self.name}: the answer to {question.id} is ungraded. Add the file of gold answers.")
        right = self.grader.right(answer.answer or "", question.gold, question.choices)
        return msgspec.structs.replace(answer, outcome="right" if right else "wrong")


@dataclass(frozen=True, kw_only=True)
class Field:
    """What to compare, besides the models."""

    strategies: Sequence[str] = ()
    plans: Sequence[PlanData | File] = ()
    prompts: Sequence[str] = ()
    systems: Sequence[str] = ()


def line_up(sources: list[Source], options: Options, field: Field) -> tuple[list[Arm], list[Question], list[str]]:
    """The arms in order (results, then plans, then the rest), the questions that all can answer, and warnings."""
    results = [(source, _read_answers(source)) for source in sources]
    others = [source for source, answers in results if answers is None]
    inputs = load(others, options) if others else None
    grader = inputs.grader if inputs else Grader()
    finished = [Finished(str(source), answers, grader) for source, answers in results if answers is not None]
    arms: list[Arm] = [*finished]
    if inputs:
        for number, given in enumerate(field.plans, 1):
            plan = given if isinstance(given, PlanData) else read_plan(given)
            if plan.window not in (None, options.window_tokens):
                raise InputError(f"Plan {number} is for a window of {plan.window}. Pass --window {plan.window}.")
            solver = solver_for(plan, chosen(plan), load(others, options, plan.task), options)
            arms.append(Solving(f"plan {number}" if plan is given else str(given), solver))
        if field.strategies or field.prompts or field.systems or (inputs.models and not field.plans):
            arms += _crossed(inputs, field)
        if any(isinstance(arm, Solving) for arm in arms):
            inputs.require_gold("a comparison needs answers to grade by")
    if len(arms) < 2:
        raise InputError(
            "A comparison needs two arms or more. Repeat -m, --strategy, --plan or --prompt, or give more files."
        )
    questions = inputs.questions if inputs else [Question(answer.id) for answer in finished[0].answers.values()]
    shared = [question for question in questions if all(str(question.id) in arm.answers for arm in finished)]
    if not shared:
        raise InputError("The files have no id in common. Files of answers are joined on id.")
    for question in shared:
        marks = {arm.answers[str(question.id)].fingerprint for arm in finished}
        if len((marks | {fingerprint(question) if question.text else None}) - {None}) > 1:
            raise InputError(
                f"The id {question.id} is another question in {' and '.join(arm.name for arm in finished)}"
                f"{' than in the file of questions' * bool(inputs)}. Compare runs on the same questions."
            )
    missing = [f"{len(questions) - len(shared)} questions are missing from a file of answers, and were left out."]
    return arms, shared, [*(inputs.warnings if inputs else ()), *missing * (len(shared) < len(questions))]


def _crossed(inputs: Inputs, field: Field) -> list[Arm]:
    """Every model with every strategy and prompt. Beside other strategies, a team or a cascade takes all the models."""
    inputs.require_models()
    specs = [parse_spec(text) for text in field.strategies or ["single"]]
    teamed = [spec for spec in specs if spec.name == "cascade" or (not spec.solo and len(specs) > 1)]
    runs = [
        ([model], spec) for model in inputs.models for spec in specs if spec not in teamed or len(inputs.models) == 1
    ]
    runs += [(inputs.models, spec) for spec in teamed if len(inputs.models) > 1]
    arms: list[Arm] = []
    prompts: list[str | None]
    systems: list[str | None]
    prompts, systems = [*field.prompts] or [inputs.task.prompt], [*field.systems] or [inputs.task.system]
    for (models, spec), (p, prompt), (s, system) in product(runs, enumerate(prompts, 1), enumerate(systems, 1)):
        parts = [
            "+".join(model.label for model in models) * (len(inputs.models) > 1),
            str(spec) * (len(specs) > 1 or len(runs) == 1),
            f"prompt {p}" * (len(prompts) > 1),
            f"system {s}" * (len(systems) > 1),
        ]
        task = Task(system, prompt, inputs.task.grader, inputs.task.templates)
        arms.append(Solving(" ".join(filter(None, parts)), Solver(spec, models, task, inputs.grader)))
    return arms


def _read_answers(source: Source) -> dict[str, Answer] | None:
    """The rows of a file that `run -o` wrote; None for any other source."""
    if not isinstance(source, str | os.PathLike) or not Path(source).is_file():
        return None
    answers: dict[str, Answer] = {}
    with Path(source).open("rb") as file:
        for number, line in enumerate(iter(lambda: file.readline(LONGEST_ROW), b""), 1):
            if not line.strip():
                continue
            try:
                answer = msgspec.json.decode(line.removeprefix(b"\xef\xbb\xbf"), type=Answer)
            except (ValueError, RecursionError) as error:
                if not answers and not all(key in line for key in (b'"agreement"', b'"outcome"', b'"calls"')):
                    return None
                raise InputError(f"{source}, row {number}: {error}. Write the file again with run -o.") from None
            if answers.setdefault(str(answer.id), answer) is not answer:
                raise InputError(f"{source}, row {number}: the id {answer.id} stands twice. Keep one row for it.")
    return answers or None

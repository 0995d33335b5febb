"""From the options of `compare` to its arms, and the questions that all of them can answer."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

from thinkroom.comparison.arms import Arm, FileArm, SolverArm, read_answers
from thinkroom.comparison.options import CompareOptions
from thinkroom.core.errors import InputError
from thinkroom.core.question import Question
from thinkroom.core.task import Prompt
from thinkroom.grading import Grader
from thinkroom.models import Model
from thinkroom.models.variant import variants_of
from thinkroom.runtime.deploy import models_for, read_plan, recommended, solver_for
from thinkroom.runtime.inputs import Inputs, load, split
from thinkroom.runtime.options import Source
from thinkroom.runtime.scope import call_mode
from thinkroom.strategies import Strategy, parse_spec


@dataclass(frozen=True)
class LineUp:
    """Who takes part in a comparison, and on what."""

    arms: list[Arm]
    """Files of answers first, then plans, then the rest."""
    questions: list[Question]
    warnings: list[str]


async def line_up(options: CompareOptions) -> LineUp:
    """Read the files and make the arms. Anything wrong with them raises InputError."""
    options = replace(options, limit=None)  # the trial takes its --limit questions at random, from all of them
    sources = split(options.questions)
    answers = [await asyncio.to_thread(read_answers, source) for source in sources]
    question_files = [source for source, rows in zip(sources, answers, strict=True) if rows is None]
    inputs = await load(question_files, options) if question_files else None

    grader = inputs.grader if inputs else Grader()
    files = [FileArm(str(source), rows, grader) for source, rows in zip(sources, answers, strict=True) if rows]
    solvers = await _solver_arms(question_files, inputs, options) if inputs else []
    arms: list[Arm] = [*files, *solvers]
    if len(arms) < 2:
        raise InputError(
            "A comparison needs two arms or more. Repeat -m, --strategy, --plan or --prompt, or give more files."
        )

    questions = inputs.questions if inputs else [Question(answer.id) for answer in files[0].answers.values()]
    shared = _in_every_file(questions, files)
    warnings = list(inputs.warnings) if inputs else []
    if missing := len(questions) - len(shared):
        warnings.append(f"{missing} questions are missing from a file of answers, and were left out.")
    return LineUp(arms, shared, warnings)


async def _solver_arms(sources: list[Source], inputs: Inputs, options: CompareOptions) -> list[SolverArm]:
    arms = await _plan_arms(sources, options)
    asked_for_more = options.strategies or options.prompts or options.systems
    if asked_for_more or (inputs.variants and not options.plans):
        arms += _crossed_arms(inputs, options)
    if arms:
        inputs.require_gold("a comparison needs answers to grade by")
    return arms


async def _plan_arms(sources: list[Source], options: CompareOptions) -> list[SolverArm]:
    """Return each plan's recommendation, with that plan's own prompts and grader."""
    arms = []
    for number, given in enumerate(options.plans, 1):
        plan = read_plan(given)
        if plan.window not in (None, call_mode(options).window):
            raise InputError(f"Plan {number} is for a window of {plan.window}. Pass --window {plan.window}.")
        candidate = recommended(plan)
        inputs = await load(sources, options, plan.task)
        models = models_for(plan, candidate, inputs.models, options)
        name = f"plan {number}" if plan is given else str(given)
        arms.append(SolverArm(name, solver_for(plan, candidate, models, inputs.task, inputs.grader)))
    return arms


def _crossed_arms(inputs: Inputs, options: CompareOptions) -> list[SolverArm]:
    """Return every model with every strategy and prompt. Each is named by what sets it apart."""
    inputs.require_models()
    strategies = [parse_spec(spec) for spec in options.strategies or ["single"]]
    teams = _teams(inputs.models, strategies)
    templates: Sequence[str | None] = options.prompts or [inputs.task.prompt]
    systems: Sequence[str | None] = options.systems or [inputs.task.system]
    arms = []
    for (models, strategy), template, system in product(teams, range(len(templates)), range(len(systems))):
        name = []
        if len(inputs.models) > 1:
            name.append("+".join(model.label for model in models))
        if len(strategies) > 1 or len(teams) == 1:
            name.append(str(strategy))
        if len(templates) > 1:
            name.append(f"prompt {template + 1}")
        if len(systems) > 1:
            name.append(f"system {system + 1}")
        variants = variants_of(models, Prompt(systems[system], templates[template]))
        arms.append(SolverArm(" ".join(name), inputs.solver(strategy, variants).checked()))
    return arms


def _teams(models: list[Model], strategies: Sequence[Strategy]) -> list[tuple[list[Model], Strategy]]:
    """Pair each strategy with each model. One that can take several takes them all, if it stands beside others."""

    def takes_all(strategy: Strategy) -> bool:
        wants_all = strategy.needs_several_models or (not strategy.takes_one_model and len(strategies) > 1)
        return wants_all and len(models) > 1

    alone = [([model], strategy) for model in models for strategy in strategies if not takes_all(strategy)]
    return alone + [(models, strategy) for strategy in strategies if takes_all(strategy)]


def _in_every_file(questions: list[Question], files: list[FileArm]) -> list[Question]:
    """Return the questions that every file of answers holds. An id must be the same question in all of them."""
    shared = [question for question in questions if all(str(question.id) in file.answers for file in files)]
    if not shared:
        raise InputError("The files have no id in common. Files of answers are joined on id.")
    for question in shared:
        fingerprints = {file.answers[str(question.id)].fingerprint for file in files}
        if question.text:
            fingerprints.add(question.fingerprint)
        if len(fingerprints - {None}) > 1:
            where = " and ".join(file.name for file in files)
            if question.text:
                where += " than in the file of questions"
            raise InputError(
                f"The id {question.id} is another question in {where}. Compare runs on the same questions."
            )
    return shared

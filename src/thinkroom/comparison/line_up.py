"""From the options of `compare` to its arms, and the questions that all of them can answer."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

from msgspec import structs

from thinkroom.comparison.arms import Arm, FileArm, SolverArm, read_answers
from thinkroom.comparison.options import CompareOptions
from thinkroom.core.errors import InputError
from thinkroom.core.message import Message
from thinkroom.core.plan import PlanData
from thinkroom.core.question import Chat, Question
from thinkroom.grading.steps import Grading
from thinkroom.grading.verifier import CUSTOM
from thinkroom.models import Model
from thinkroom.models.variant import variants_of
from thinkroom.runtime.answers import Answer
from thinkroom.runtime.deploy import models_for, read_plan, recommended, solver_for
from thinkroom.runtime.inputs import Inputs, load, split
from thinkroom.runtime.options import Source
from thinkroom.runtime.origin import with_origin
from thinkroom.runtime.scope import call_mode
from thinkroom.strategies import Strategy, parse_spec


@dataclass(frozen=True)
class LineUp:
    """Who takes part in a comparison, and on what."""

    arms: list[Arm]
    """Files of answers first, then plans, then the rest."""
    questions: list[Question]
    warnings: list[str]
    grading: Grading
    columns: list[str]
    """Those that some arm's prompt names."""
    how_read: list[str]


async def line_up(options: CompareOptions) -> LineUp:
    """Read the files and make the arms. Anything wrong with them raises InputError."""
    options = replace(options, limit=None)  # the trial takes its --limit questions at random, from all of them
    sources = split(options.questions)
    answers = [await asyncio.to_thread(read_answers, source) for source in sources]
    question_files = [source for source, rows in zip(sources, answers, strict=True) if rows is None]
    plans = [read_plan(given) for given in options.plans]
    inputs = None
    if question_files:
        inputs = await _load_for_all(question_files, options, plans)
    elif options.judge:  # it needs the questions, which the rows of a run carry
        inputs = await load(
            _as_question_rows(next(rows for rows in answers if rows)), replace(options, model=None, notice=None)
        )

    grading = inputs.grading if inputs else Grading()
    files = [FileArm(str(source), rows, grading) for source, rows in zip(sources, answers, strict=True) if rows]
    solvers = await _solver_arms(question_files, inputs, options, plans) if inputs and question_files else []
    arms: list[Arm] = [*files, *solvers]
    if len(arms) < 2:
        raise InputError(
            "A comparison needs two arms or more. Repeat -m, --strategy, --plan or --prompt, or give more files."
        )

    questions = inputs.questions if inputs else list(map(_as_question, files[0].answers.values()))
    shared = _in_every_file(questions, files, check_wording=bool(question_files))
    warnings = list(inputs.warnings) if inputs else []
    if missing := len(questions) - len(shared):
        warnings.append(f"{missing} questions are missing from a file of answers, and were left out.")
    return LineUp(
        arms, shared, warnings, grading, inputs.task.columns if inputs else [], inputs.how_read if inputs else []
    )


async def _load_for_all(sources: list[Source], options: CompareOptions, plans: list[PlanData]) -> Inputs:
    """Read the questions with every column that a plan needs, and with the field that the plans grade."""
    fields = {plan.task.field for plan in plans}
    if options.field is None and len(fields) > 1:
        raise InputError("The plans grade different fields of a reply. Say which counts with --field.")
    if options.field is None and fields:
        options = replace(options, field=fields.pop())
    return await load(sources, options, also=[name for plan in plans for name in plan.task.columns])


def _as_question(answer: Answer) -> Question:
    """Return what a row of a run tells of its question, to show beside a failure."""
    golds = [answer.gold] if isinstance(answer.gold, str) else answer.gold or []
    asked = answer.question or ""
    text = asked if isinstance(asked, str) else Chat(tuple(map(Message.from_dict, asked))).asked
    return Question(answer.id, text, golds[0] if golds else None, accepted=tuple(golds))


def _as_question_rows(answers: dict[str, Answer]) -> list[Mapping[str, object]]:
    if not all(answer.question for answer in answers.values()):
        raise InputError("The judge needs the questions, which these files of answers lack. Add the file of questions.")
    return [{"id": answer.id, "question": answer.question, "gold": answer.gold} for answer in answers.values()]


async def _solver_arms(
    sources: list[Source], inputs: Inputs, options: CompareOptions, plans: list[PlanData]
) -> list[SolverArm]:
    arms = await _plan_arms(sources, options, plans)
    asked_for_more = options.strategies or options.prompts or options.systems
    if asked_for_more or (inputs.variants and not plans):
        arms += _crossed_arms(inputs, options)
    if arms:
        inputs.require_gold("a comparison needs answers to grade by")
    return arms


async def _plan_arms(sources: list[Source], options: CompareOptions, plans: list[PlanData]) -> list[SolverArm]:
    """Return each plan's recommendation, with that plan's own prompts and grader."""
    arms = []
    for number, (given, plan) in enumerate(zip(options.plans, plans, strict=True), 1):
        if plan.window not in (None, call_mode(options).window):
            raise InputError(f"Plan {number} is for a window of {plan.window}. Pass --window {plan.window}.")
        candidate = recommended(plan)
        # Each plan's weights hold for its own verifier, so --verifier only supplies one that its file could not hold.
        verifier = with_origin(options, plan).verifier if plan.task.verifier == CUSTOM else None
        inputs = await load(sources, replace(options, notice=None, verifier=verifier), plan.task)
        if not inputs.grading.is_scored:
            raise InputError(f"Plan {number} was scored by a judge. Name one: --judge {plan.task.judge}.")
        models = models_for(plan, candidate, inputs.models, options)
        name = f"plan {number}" if plan is given else str(given)
        arms.append(SolverArm(name, solver_for(plan, candidate, models, inputs.task, inputs.grading)))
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
        prompt = structs.replace(inputs.task.first_prompt, system=systems[system], template=templates[template])
        variants = variants_of(models, prompt)
        arms.append(SolverArm(" ".join(name), inputs.solver(strategy, variants).checked()))
    return arms


def _teams(models: list[Model], strategies: Sequence[Strategy]) -> list[tuple[list[Model], Strategy]]:
    """Pair each strategy with each model. One that can take several takes them all, if it stands beside others."""

    def takes_all(strategy: Strategy) -> bool:
        wants_all = strategy.needs_several_models or (not strategy.takes_one_model and len(strategies) > 1)
        return wants_all and len(models) > 1

    alone = [([model], strategy) for model in models for strategy in strategies if not takes_all(strategy)]
    return alone + [(models, strategy) for strategy in strategies if takes_all(strategy)]


def _in_every_file(questions: list[Question], files: list[FileArm], check_wording: bool) -> list[Question]:
    """Return the questions that every file of answers holds. An id must be the same question in all of them."""
    shared = [question for question in questions if all(str(question.id) in file.answers for file in files)]
    if not shared:
        raise InputError("The files have no id in common. Files of answers are joined on id.")
    for question in shared:
        fingerprints = {file.answers[str(question.id)].fingerprint for file in files}
        has_wording = check_wording and question.can_be_asked
        if has_wording:
            fingerprints.add(question.fingerprint())
        if len(fingerprints - {None}) > 1:
            where = " and ".join(file.name for file in files)
            if has_wording:
                where += " than in the file of questions"
            raise InputError(
                f"The id {question.id} is another question in {where}. Compare runs on the same questions."
            )
    return shared

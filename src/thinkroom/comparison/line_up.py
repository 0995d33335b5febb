"""From the options of `compare` to its arms, and the questions that all of them can answer."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

from msgspec import structs

from thinkroom.comparison.arms import Arm, FileArm, SolverArm, read_answers
from thinkroom.comparison.options import CompareOptions
from thinkroom.comparison.referring import apart_from_files, apart_from_reference
from thinkroom.comparison.run_files import inputs_from_answers
from thinkroom.core.errors import InputError
from thinkroom.core.plan import PlanData
from thinkroom.core.question import Question
from thinkroom.core.task import Task
from thinkroom.grading.steps import Grading
from thinkroom.grading.verifier import CUSTOM
from thinkroom.models import Model
from thinkroom.models.variant import variants_of
from thinkroom.runtime.deploy import models_for, read_plan, recommended, solver_for
from thinkroom.runtime.inputs import Inputs, load, split
from thinkroom.runtime.options import Source
from thinkroom.runtime.origin import with_origin
from thinkroom.runtime.reference import Reference, open_reference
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
    """It says which answers are equal, and scores them by a label."""
    columns: list[str]
    """Those that some arm's prompt names."""
    how_read: list[str]
    known_questions: list[Question]
    """With those that some arm lacks, which a sheet of labels may still name."""
    fingerprints: dict[str, str | None]
    """By id, where the questions are known only from files of answers."""
    reference: Reference | None
    open_task: Task | None
    """The task, where only replies can show its kind of answer, and no plan has settled that."""


async def line_up(options: CompareOptions) -> LineUp:
    """Read the files and make the arms. Anything wrong with them raises InputError."""
    if options.reference is not None and (options.labels is not None or options.to_label is not None):
        raise InputError("--reference stands in for labels, so it does not go with --labels or --to-label. Keep one.")
    options = replace(options, limit=None)  # the trial takes its --limit questions at random, from all of them
    sources = split(options.questions)
    answers = [await asyncio.to_thread(read_answers, source) for source in sources]
    question_files = [source for source, rows in zip(sources, answers, strict=True) if rows is None]
    runs = [(str(source), rows) for source, rows in zip(sources, answers, strict=True) if rows]
    plans = [read_plan(given) for given in options.plans]
    if question_files:
        inputs = await _load_for_all(question_files, options, plans)
    else:
        inputs = await inputs_from_answers(runs[0][1], options)

    files = [FileArm(name, rows, inputs.grading) for name, rows in runs]
    questions = _in_every_file(inputs.questions, files, check_wording=bool(question_files))
    warnings = list(inputs.warnings)
    if missing := len(inputs.questions) - len(questions):
        warnings.append(f"{missing} questions are missing from a file of answers, and were left out.")

    solvers = await _plan_arms(question_files, options, plans) if question_files else []
    reference = None
    if options.reference is not None:
        if any(question.gold is not None for question in questions):
            warnings.append("The gold answers are ignored, as --reference measures agreement with a model.")
        reference, inputs = await _open_reference(inputs, question_files, options, solvers)
        reference = apart_from_files(reference, files)
        files = [replace(file, grading=inputs.grading) for file in files]
        solvers = [apart_from_reference(arm, reference) for arm in solvers]
        questions = _in_every_file(inputs.questions, files, check_wording=False)
    asked_for_more = options.strategies or options.prompts or options.systems
    if question_files and (asked_for_more or (inputs.variants and not plans)):
        solvers += _crossed_arms(inputs, options)

    if len(files) + len(solvers) < 2:
        besides = " besides the reference" if reference else ""
        raise InputError(
            f"A comparison needs two arms or more{besides}. "
            "Repeat -m, --strategy, --plan or --prompt, or give more files."
        )
    if reference and not reference.model.is_recorded and len({arm.solver.variants[0].prompt for arm in solvers}) > 1:
        warnings.append("The reference is asked with the first arm's prompt, which may favour the arms that share it.")
    return LineUp(
        arms=[*files, *solvers],
        questions=questions,
        warnings=warnings,
        grading=solvers[0].grading if solvers else inputs.grading,
        columns=inputs.task.columns,
        how_read=inputs.how_read,
        known_questions=inputs.questions,
        fingerprints={} if question_files else {name: row.fingerprint for name, row in runs[0][1].items()},
        reference=reference,
        open_task=inputs.task if inputs.kind_is_open and not any(plan.task.is_from_replies for plan in plans) else None,
    )


async def _open_reference(
    inputs: Inputs, sources: list[Source], options: CompareOptions, plan_arms: list[SolverArm]
) -> tuple[Reference, Inputs]:
    """Return the reference, which gets the first arm's prompt, and the inputs without golds or its samples."""
    prompt = structs.replace(
        inputs.task.first_prompt,
        system=options.systems[0] if options.systems else inputs.task.system,
        template=options.prompts[0] if options.prompts else inputs.task.prompt,
    )
    bare = inputs.without_golds()
    rivals = [model for arm in plan_arms for model in arm.models]
    if plan_arms:
        prompt = plan_arms[0].solver.variants[0].prompt
    reference, bare = await open_reference(bare, sources, options, prompt, rivals)
    if not sources and not reference.model.is_recorded:
        raise InputError("The reference must be asked what the arms were. Add the file of questions.")
    return replace(reference, grading=plan_arms[0].grading) if plan_arms else reference, bare


async def _load_for_all(sources: list[Source], options: CompareOptions, plans: list[PlanData]) -> Inputs:
    """Read the questions with every column that a plan needs, and with the field that the plans grade."""
    fields = {plan.task.field for plan in plans}
    if options.field is None and len(fields) > 1:
        raise InputError("The plans grade different fields of a reply. Say which counts with --field.")
    if options.field is None and fields:
        options = replace(options, field=fields.pop())
    # Where a plan learnt the kind of answer from replies, the other arms must be read alike.
    learnt = (plan.task for plan in plans if plan.task.is_from_replies)
    kinds = (Task(grader=task.grader, field=task.field, labels=task.labels, is_from_replies=True) for task in learnt)
    return await load(sources, options, next(kinds, None), also=[name for plan in plans for name in plan.task.columns])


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

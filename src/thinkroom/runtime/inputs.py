"""From a user's files and options to questions, variants, a task and a grader."""

import asyncio
import os
import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar, cast

from thinkroom.core.errors import InputError
from thinkroom.core.question import Question
from thinkroom.core.task import Task
from thinkroom.grading import Grader, detect_kind
from thinkroom.models import Model
from thinkroom.models.replay import Replay
from thinkroom.models.variant import Variant, variants_of
from thinkroom.runtime.naming import open_models, with_prices
from thinkroom.runtime.options import SharedOptions, Source, Sources
from thinkroom.runtime.question_files import QuestionFile, concatenate, join, read_file, was_judged_by_meaning
from thinkroom.strategies import Strategy
from thinkroom.strategies.context import Solver
from thinkroom.strategies.prompts import check_templates

T = TypeVar("T")


@dataclass(frozen=True)
class Inputs:
    """All that a command was given to work on."""

    questions: list[Question]
    variants: list[Variant]
    """Empty where the user named no model and the files hold no samples."""
    task: Task
    grader: Grader
    warnings: list[str]
    unlimited: list[Question]
    """The questions before --limit."""

    @property
    def models(self) -> list[Model]:
        """The variants' models, in order."""
        return [variant.model for variant in self.variants]

    @property
    def are_recorded(self) -> bool:
        """Whether the variants are replayed from files, and so cost nothing and cannot answer new prompts."""
        return all(model.is_recorded for model in self.models)

    def solver(self, strategy: Strategy, variants: Sequence[Variant]) -> Solver:
        """Return a solver of this task."""
        return Solver(strategy, variants, self.grader, self.task.templates)

    def require_models(self) -> None:
        """Raise InputError where there is nothing to call or replay."""
        if not self.variants:
            raise InputError("Name a model with -m, as in -m openai/gpt-5-mini, or give a file of recorded samples.")

    def require_gold(self, why: str) -> None:
        """Raise InputError for the first question that has no gold answer, and say why it needs one."""
        for question in self.questions:
            if question.gold is None:
                raise InputError(
                    f"{question.source} has no answer, and {why}. Add it, or name it: --column answer=NAME."
                )


async def load(sources: Sources, options: SharedOptions, planned: Task | None = None) -> Inputs:
    """Read the files, off the event loop. `planned` is a plan's task, which holds wherever the options are silent."""
    planned = planned or Task()
    files = await asyncio.to_thread(lambda: [read_file(source, options.columns) for source in split(sources)])
    models = open_models(options)
    grader = grader_for(options, planned)  # the user's code is loaded on their own thread, as it will be called there
    return await asyncio.to_thread(_combine, files, models, grader, options, planned)


def grader_for(options: SharedOptions, planned: Task) -> Grader:
    """Return the options' grader, or else the plan's."""
    if planned.grader == "custom" and options.grader is None:
        raise InputError("The plan was made with a grader of your own, which is not stored. Pass it again: --grader.")
    return Grader(options.grader or planned.grader)


def task_for(options: SharedOptions, planned: Task, grader: Grader) -> Task:
    """Return the plan's task, with whatever the options change in it."""
    templates = options.templates or {}
    check_templates(templates)
    system = planned.system if options.system is None else options.system
    return Task(system, options.prompt or planned.prompt, grader.name, {**planned.templates, **templates})


def _combine(
    files: list[QuestionFile], models: list[Model], grader: Grader, options: SharedOptions, planned: Task
) -> Inputs:
    """Make one list of questions from the files. Where no model was named, each recorded file is one."""
    recorded = [file for file in files if file.is_recorded]
    if not models and 0 < len(recorded) < len(files):
        raise InputError("Some files hold recorded samples and some only questions. Give one kind, or add -m MODEL.")
    if grader.name == "auto":
        grader = Grader(detect_kind([question for file in files for question in file.questions]))

    warnings: list[str] = []
    all_recorded = len(recorded) == len(files)
    questions = join(files, grader, warnings.append) if all_recorded else concatenate(files)
    if all_recorded and not models:
        models = with_prices(_replays(files), options.prices)
        warnings += [
            f"In {file.name}, many replies that are recorded as right do not state the gold answer as the grader reads "
            "them. They vote together here, and live ones would not, so votes look better than they are."
            for file in files
            if was_judged_by_meaning(file, grader)
        ]
    require_text(questions, models)
    number_alike_labels(models)

    task = task_for(options, planned, grader)
    chosen = select(questions, options.limit, options.seed)
    return Inputs(chosen, variants_of(models, task.first_prompt), task, grader, warnings, questions)


def _replays(files: list[QuestionFile]) -> list[Model]:
    """Return each file as a model. Files that share a name are told apart by their places."""
    names = [file.name for file in files]
    replays: list[Model] = []
    for place, file in enumerate(files, 1):
        name = f"{file.name}#{place}" if names.count(file.name) > 1 else file.name
        replays.append(Replay(name, file.questions))
    return replays


def number_alike_labels(models: Sequence[Model]) -> None:
    """Where two models share a label, as two lambdas do, add its place to the label of each that has no provider."""
    if len({model.label for model in models}) == len(models):
        return
    for place, model in enumerate(models, 1):
        if not model.provider:
            model.label += f"#{place}"


def require_text(questions: Iterable[Question], models: Sequence[Model]) -> None:
    """Raise InputError for the first question that has no text, unless all the models are replayed."""
    if all(model.is_recorded for model in models):
        return
    for question in questions:
        if not question.text:
            raise InputError(
                f"{question.source} has no question to put to a model. Add it, or replay the file without -m."
            )


def select(questions: list[Question], limit: int | None, seed: int | None) -> list[Question]:
    """Return the first `limit` questions or, with a seed, a random draw. A larger draw holds the smaller ones."""
    if seed is None or limit is None:
        return questions[:limit]
    drawn = shuffled(range(len(questions)), seed)[:limit]
    return [questions[index] for index in sorted(drawn)]


def shuffled(items: Iterable[T], seed: int) -> list[T]:
    """Return the items in a random order that the seed decides."""
    order = list(items)
    random.Random(seed).shuffle(order)
    return order


def split(sources: Sources) -> list[Source]:
    """Return a list of sources, from one source or from several."""
    is_data_frame = hasattr(sources, "to_dict")
    if isinstance(sources, str | os.PathLike) or is_data_frame:
        return [cast(Source, sources)]
    items = list(sources)
    are_rows = not items or isinstance(items[0], Mapping)
    return [cast(Source, items)] if are_rows else cast(list[Source], items)

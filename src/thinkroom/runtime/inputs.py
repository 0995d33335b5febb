"""From a user's files and options to questions, variants, a task and its grading."""

import asyncio
import hashlib
import os
import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar, cast

from msgspec import structs

from thinkroom.core.errors import InputError
from thinkroom.core.question import Question
from thinkroom.core.task import Task
from thinkroom.core.traffic import is_request_id
from thinkroom.grading.from_replies import is_open
from thinkroom.grading.judge import Judge
from thinkroom.grading.settling import settled, with_field_golds
from thinkroom.grading.steps import Grading
from thinkroom.models import Model
from thinkroom.models.replay import Replay
from thinkroom.models.variant import Variant, variants_of
from thinkroom.questions.columns import QuestionColumns
from thinkroom.questions.ledgers import ledger_path
from thinkroom.runtime.how_read import how_read
from thinkroom.runtime.mending import with_replies, with_short_golds, without_unsupported
from thinkroom.runtime.naming import open_models, open_named, with_prices
from thinkroom.runtime.options import LabelOptions, Source, Sources, TaskOptions
from thinkroom.runtime.placeholders import matched_columns, named_in, with_values
from thinkroom.runtime.question_files import QuestionFile, concatenate, join, read_files, was_judged_by_meaning
from thinkroom.runtime.tasks import AskedTask, asked_task
from thinkroom.strategies import Strategy
from thinkroom.strategies.context import Solver

T = TypeVar("T")


@dataclass(frozen=True)
class Inputs:
    """All that a command was given to work on."""

    questions: list[Question]
    variants: list[Variant]
    """Empty where the user named no model and the files hold no samples."""
    task: Task
    grading: Grading
    warnings: list[str]
    unlimited: list[Question]
    """The questions before --limit."""
    how_read: list[str]
    """A line for each file."""
    kind_is_open: bool = False
    """Whether only replies can show the kind of answer."""

    @property
    def models(self) -> list[Model]:
        """The variants' models, in order."""
        return [variant.model for variant in self.variants]

    @property
    def models_and_judge(self) -> list[Model]:
        """All the models that answering and scoring call."""
        return [*self.models, *self.grading.models]

    @property
    def are_recorded(self) -> bool:
        """Whether the variants are replayed from files, and so cost nothing and cannot answer new prompts."""
        return all(model.is_recorded for model in self.models)

    def solver(self, strategy: Strategy, variants: Sequence[Variant]) -> Solver:
        """Return a solver of this task."""
        return Solver(strategy, variants, self.grading, self.task.templates)

    def require_models(self) -> None:
        """Raise InputError where there is nothing to call or replay."""
        if not self.variants:
            raise InputError("Name a model with -m, as in -m openai/gpt-6-luna, or give a file of recorded samples.")

    def without_golds(self) -> "Inputs":
        """Return these inputs as if the files had neither gold answers nor grades."""

        def bare(questions: list[Question]) -> list[Question]:
            return [structs.replace(question, gold=None, accepted=()) for question in questions]

        grading = replace(self.grading, recorded_grades="ignored")
        return replace(self, questions=bare(self.questions), unlimited=bare(self.unlimited), grading=grading)


async def load(sources: Sources, options: TaskOptions, planned: Task | None = None, also: Sequence[str] = ()) -> Inputs:
    """Read the files, off the event loop.

    `planned` is a plan's task, which holds wherever the options are silent. `also` names columns that other prompts
    than the task's will need.
    """
    asked = asked_task(options, planned or Task())
    asked = replace(asked, task=structs.replace(asked.task, columns=[*asked.task.columns, *also]))
    in_templates = [*asked.task.columns, *asked.new_names]
    wanted = None if (asked.own and asked.own.score) or asked.verifier else in_templates
    only_in_rubric = set(named_in([asked.task.rubric])) - set(named_in([asked.task.prompt, asked.task.system]))
    matcher = QuestionColumns(options.columns, wanted, set(in_templates) - only_in_rubric)
    labels = options.labels if isinstance(options, LabelOptions) else None
    files = await asyncio.to_thread(read_files, split(sources), matcher, in_templates, labels)
    inputs = await asyncio.to_thread(_combine, files, open_models(options), asked, options)
    if options.notice:
        for line in inputs.how_read:
            options.notice(line)
    return inputs


def _combine(files: list[QuestionFile], models: list[Model], asked: AskedTask, options: TaskOptions) -> Inputs:
    """Make one list of questions from the files. Where no model was named, each recorded file is one."""
    recorded = [file for file in files if file.is_recorded]
    if not models and 0 < len(recorded) < len(files):
        raise InputError("Some files hold recorded samples and some only questions. Give one kind, or add -m MODEL.")
    warnings: list[str] = []
    files = [with_short_golds(file, asked, options.judge is not None, warnings.append) for file in files]
    task, grading = _settle(
        asked, [question for file in files for question in file.questions], options, warnings.append
    )
    files = [replace(file, questions=with_field_golds(file.questions, task.field)) for file in files]
    files = [with_replies(without_unsupported(file, grading, warnings.append), grading) for file in files]

    all_recorded = len(recorded) == len(files)
    questions = join(files, grading.kind, warnings.append) if all_recorded else concatenate(files)
    if all_recorded and not models:
        models = with_prices(_replays(files), options.prices)
        is_graded_anew = options.grader is not None or options.judge is not None
        grading = replace(grading, recorded_grades="last" if is_graded_anew else "first")
        warnings += [
            f"In {file.name}, many replies that are recorded as right do not state the gold answer as the grader reads "
            "them. They vote together here, and live ones would not, so votes look better than they are."
            for file in files
            if was_judged_by_meaning(file, grading)
        ]
    require_text(questions, models)
    number_alike_labels(models)

    if grading.judge or not all(model.is_recorded for model in models):
        questions = with_values(questions, task.columns)
    chosen = select(questions, options.limit, options.seed)
    lines = [how_read(file, task) for file in files]
    kind_is_open = asked.task.grader in ("auto", "label") and is_open(task, questions)
    return Inputs(
        chosen, variants_of(models, task.first_prompt), task, grading, warnings, questions, lines, kind_is_open
    )


def _settle(
    asked: AskedTask, questions: list[Question], options: TaskOptions, warn: Callable[[str], None]
) -> tuple[Task, Grading]:
    """Return the task as these questions settle it, and its grading."""
    columns = list(dict.fromkeys([*asked.task.columns, *matched_columns(asked.new_names, questions, warn)]))
    task = structs.replace(asked.task, columns=columns)
    judge = None
    if options.judge is not None:
        judge = Judge(open_named(options.judge, options.base_url), task.rubric, tuple(columns))
        task = structs.replace(task, judge=judge.model.label)
    task = settled(task, questions, asked.own)
    grading = Grading.of(task, asked.own, judge, asked.verifier)
    if not grading.is_scored:
        warn(f"The plan was scored by a judge, and none is named, so nothing is graded. Add --judge {task.judge}.")
    if judge and task.verifier == judge.model.label:
        warn(
            "One model both chooses the answers and scores them, so the gain from choosing will look larger than it is."
        )
    if task.ungraded_fields:
        warn(f"No gold answer has {', '.join(task.ungraded_fields)}, which the schema asks for, so that is not graded.")
    return task, grading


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
        if not question.can_be_asked:
            raise InputError(
                f"{question.source} has no question to put to a model. Add it, or replay the file without -m."
            )


def select(questions: list[Question], limit: int | None, seed: int | None) -> list[Question]:
    """Return the first `limit` questions or, with a seed, a random draw. A larger draw holds the smaller ones."""
    if seed is None or limit is None:
        return questions[:limit]
    drawn = places_in_random_order(questions, seed)[:limit]
    return [questions[index] for index in sorted(drawn)]


def places_in_random_order(questions: Sequence[Question], seed: int) -> list[int]:
    """Return the places of the questions in a random order. Recorded requests keep theirs as more are recorded."""
    if not questions or not is_request_id(questions[0].id):
        return shuffled(range(len(questions)), seed)
    lots = [hashlib.sha256(f"{seed} {question.id}".encode(errors="replace")).digest() for question in questions]
    return sorted(range(len(questions)), key=lots.__getitem__)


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


def ledgers_among(sources: Sources) -> list[Path]:
    """Return those of the sources that are ledgers."""
    return list(filter(None, map(ledger_path, split(sources))))

"""From the options and a plan's task to the task at hand, and the objects that grade it."""

from dataclasses import dataclass

from msgspec.structs import replace

from thinkroom.core.errors import InputError
from thinkroom.core.task import Task
from thinkroom.grading.custom import Grader
from thinkroom.grading.loading import grader_in_plan, load_code, named_grader, names_code
from thinkroom.grading.verifier import CUSTOM, FunctionVerifier, ModelVerifier, Verifier
from thinkroom.models import is_named
from thinkroom.runtime.log import LOG
from thinkroom.runtime.naming import open_named, open_planned
from thinkroom.runtime.options import TaskOptions
from thinkroom.runtime.placeholders import named_in
from thinkroom.runtime.schemas import read_schema
from thinkroom.strategies.prompts import check_templates


@dataclass(frozen=True)
class AskedTask:
    """A task before any question has been seen."""

    task: Task
    own: Grader | None
    """The user's functions."""
    verifier: Verifier | None
    new_names: list[str]
    """The names in braces in the options' own templates. The questions decide which of them are columns."""


def asked_task(options: TaskOptions, planned: Task) -> AskedTask:
    """Return a plan's task with whatever the options change in it. The user's code is loaded on this thread."""
    if planned.grader == "custom" and options.grader is None:
        raise InputError("The plan was made with a grader of your own, which is not stored. Pass it again: --grader.")
    if options.grader is None:
        grader = grader_in_plan(planned.grader, options.notice or LOG.warning)
    else:
        grader = named_grader(options.grader)
    own = grader if isinstance(grader, Grader) else None
    if own and own.score and options.judge:
        raise InputError("Both --judge and your grader would score the answers. Keep one of them.")
    if options.rubric and not options.judge:
        raise InputError("--rubric is for a judge. Name one with --judge MODEL.")
    templates = options.templates or {}
    check_templates(templates)

    verifier = _verifier(options, planned)

    task = replace(
        planned,
        verifier=verifier.label if verifier else planned.verifier,
        system=planned.system if options.system is None else options.system,
        prompt=options.prompt or planned.prompt,
        grader=grader if isinstance(grader, str) else "custom",
        templates={**planned.templates, **templates},
        schema=planned.schema if options.schema is None else read_schema(options.schema),
        field=options.field or planned.field,
        rubric=options.rubric or planned.rubric,
    )
    if (task.schema, task.field) != (planned.schema, planned.field) and options.grader is None:
        task = replace(task, grader="auto")
    if (task.grader, task.schema, task.field) != (planned.grader, planned.schema, planned.field):
        # What the plan settled may not hold.
        task = replace(task, kind=None, labels=[], ungraded_fields=[], judge=None, is_from_replies=False)

    still_named = named_in([task.system, task.prompt, task.rubric, *task.templates.values()])
    still_named += named_in([*task.prompts.values(), *task.systems.values()])
    task = replace(task, columns=[name for name in planned.columns if name in still_named])
    return AskedTask(task, own, verifier, named_in([*options.prompt_texts, *templates.values()]))


def _verifier(options: TaskOptions, planned: Task) -> Verifier | None:
    """Return the verifier that the options name, or else the plan's if it is a model. A plan holds no code."""
    given = options.verifier
    if given is None:
        if planned.verifier is None or planned.verifier == CUSTOM:
            return None
        return ModelVerifier(open_planned(planned.verifier, options.base_url))
    if isinstance(given, str) and (is_named(given) or not names_code(given)):
        return ModelVerifier(open_named(given, options.base_url))
    function = load_code(given, "verifier") if isinstance(given, str) else given
    if not callable(function):
        raise InputError(f"A verifier is a function, file.py:name or a model's name, but is {given!r:.60}.")
    return FunctionVerifier(function)

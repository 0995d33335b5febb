"""Settling the kind of answer where no gold shows it. "With no gold answers" in docs/grading.md gives the rules.

By the look of each reply alone, `2 day shipping` and `2 factor auth` are both the number 2, and so would agree.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from thinkroom.core.errors import InputError
from thinkroom.core.question import Question
from thinkroom.core.task import Task
from thinkroom.grading.detection import kind_of_answers
from thinkroom.grading.json_values import container, json_in
from thinkroom.grading.labels import distinct_labels, plain_label

REPLIES_READ = 30
MOST = 0.7
"""This share of the replies must have one form."""


def is_open(task: Task, questions: Sequence[Question]) -> bool:
    """Say whether neither the user nor the questions have settled how answers are read."""
    if task.judge or any(question.gold is not None or question.choices for question in questions):
        return False
    by_default = "auto" if task.field is None else "text"
    return task.grader == by_default or (task.grader == "label" and not task.labels)


def settled_by_replies(task: Task, replies: Sequence[str], typed: Sequence[str] = ()) -> Task:
    """Return an open task with the kind that some replies point to, or else the labels that a user has `typed`.

    Where the task has a field, `replies` are that field's values.
    """
    if task.field is None and task.grader == "auto" and (objects := _objects_in(replies)):
        if bare := [label for label in typed if container(label) is None]:
            names = list(objects[0])
            raise InputError(
                f"The replies are objects with {', '.join(names)[:200]}, but the labels are single values such as "
                f"{bare[0][:60]!r}. Say which field they are, as with --field {names[0][:60]}."
            )
        return replace(task, grader="json", is_from_replies=True)

    stated = list(replies if task.field is not None else filter(None, map(plain_label, replies)))
    do_vary = len(distinct_labels(stated)) > 1  # else they may all be one heading
    of_replies = kind_of_answers(stated) if do_vary and len(stated) >= MOST * len(replies) else None
    of_labels = kind_of_answers(typed) if typed else None
    if "label" in (task.grader, of_replies) or (of_labels == "label" and of_replies not in ("number", "math")):
        return replace(task, grader="label", labels=distinct_labels(sorted(typed)), is_from_replies=True)
    if task.field is not None and of_replies == "number":
        return replace(task, grader="number", is_from_replies=True)
    return task


def _objects_in(replies: Sequence[str]) -> list[dict[str, object]]:
    """Return each reply's object if most have one. One with a field for the answer is read by that field already."""
    firsts = [values[0] for reply in replies if (values := json_in(reply))]
    objects = [
        value
        for value in firsts
        if isinstance(value, dict) and value and not any("answer" in name.lower() for name in value)
    ]
    return objects if len(objects) >= MOST * len(replies) else []

"""Settling how a task is graded, from what the user named and what the questions show. A plan keeps the result."""

from collections.abc import Sequence

from msgspec.structs import replace

from thinkroom.core.errors import InputError
from thinkroom.core.question import Question
from thinkroom.core.task import JSON_KINDS, Task
from thinkroom.grading import fields, numerals, schema
from thinkroom.grading.custom import Grader, TwoArguments
from thinkroom.grading.detection import MOST_WORDS_IN_LABEL, detect_kind
from thinkroom.grading.json_values import container
from thinkroom.grading.labels import distinct_labels
from thinkroom.grading.structured import field_as_text, field_of_gold


def settled(task: Task, questions: Sequence[Question], own: Grader | None) -> Task:
    """Return the task with its field, its kind, its labels and its ungraded fields, wherever those are still open."""
    reply_schema = _reply_schema(task, questions)
    if task.field is None and reply_schema and task.kind is None and own is None:
        task = replace(task, field=_implied_field(task, questions, reply_schema))
    questions = with_field_golds(questions, task.field)
    listed = schema.labels_at(reply_schema, task.field) if reply_schema and task.field is not None else []

    if task.grader == "auto":
        task = replace(task, grader=_detected(task, questions, listed))
    elif task.grader == "custom" and task.kind is None and own:
        task = replace(task, kind=_kind_under(own, _detected(task, questions, listed), questions))
    kind = task.kind or task.grader
    if task.schema is not None and task.field is None and kind not in JSON_KINDS:
        raise InputError(f"--schema makes every reply JSON, so --grader {kind} needs a --field to grade.")

    if kind == "label":
        golds = sorted({gold for question in questions for gold in question.accepted or question.golds})
        task = replace(task, labels=distinct_labels([*task.labels, *listed, *golds]))
    if kind in JSON_KINDS and task.field is None and reply_schema and not task.ungraded_fields:
        task = replace(task, ungraded_fields=_fields_of_no_gold(reply_schema, questions))
    return task


def with_field_golds(questions: Sequence[Question], field: str | None) -> list[Question]:
    """Return the questions with the named field of each gold that is an object. Any other gold is left as it is."""
    if not field:
        return list(questions)
    objects = [question for question in questions if isinstance(container(question.gold or ""), dict)]
    values = {id(question): field_of_gold(question.gold or "", field) for question in objects}
    if objects and all(value is fields.MISSING for value in values.values()):
        names = ", ".join(map(fields.dotted, fields.field_paths([container(objects[0].gold or "")])))
        raise InputError(
            f"{objects[0].source}: the gold answer has no field {field!r}, only {names[:200]}. Check --field."
        )

    def with_field(question: Question) -> Question:
        if id(question) not in values:
            return question
        value = values[id(question)]
        return replace(question, gold=None if value is fields.MISSING else field_as_text(value))

    return list(map(with_field, questions))


def _reply_schema(task: Task, questions: Sequence[Question]) -> schema.Schema | None:
    """Return the task's schema, or else the one that all the requests have."""
    first = schema.schema_for(questions[0], task.schema)
    if task.schema is not None:
        return first
    is_shared = first and all(schema.schema_for(question, None) == first for question in questions)
    return first if first and is_shared and schema.is_usable(first) else None


def _implied_field(task: Task, questions: Sequence[Question], reply_schema: schema.Schema) -> str | None:
    """Return the field that golds stand for where they are bare values, and the replies are to be JSON."""
    if reply_schema.get("type") in ("string", "number", "integer", "boolean") or schema.labels_at(reply_schema, ""):
        return ""
    golds = [question.gold for question in questions if question.gold]
    names = list(schema.properties(reply_schema))
    is_judged = task.judge is not None
    if not golds or not names or is_judged or task.grader in JSON_KINDS or any(container(gold) for gold in golds):
        return None
    with_labels = [name for name in names if _lists_a_gold(schema.labels_at(reply_schema, name), golds)]
    answers = [name for name in names if name in ("answer", "final_answer", "label")]
    for candidates in (names, with_labels, answers):
        if len(candidates) == 1:
            return candidates[0]
    raise InputError(
        f"Replies are to be objects with {', '.join(names)[:200]}, but the gold answers are single values such as "
        f"{golds[0][:60]!r}. Say which field they are, as with --field {names[-1]}."
    )


def _lists_a_gold(labels: list[str], golds: list[str]) -> bool:
    return len(distinct_labels([*labels, *golds])) < len(distinct_labels(labels)) + len(distinct_labels(golds))


def _detected(task: Task, questions: Sequence[Question], listed_labels: list[str]) -> str:
    kind = detect_kind(questions)
    if task.field is None:
        if task.schema is not None and kind not in JSON_KINDS:
            return "json"
        return "whole" if task.judge and kind not in JSON_KINDS else kind
    if listed_labels and not any(question.choices for question in questions):
        return "label"
    golds = [question.gold for question in questions if question.gold]
    if golds and all(container(gold) is not None for gold in golds):
        return "json:whole"
    # A field holds the answer and nothing else, so there is no need to guess at a number or a letter within it.
    return "text" if kind in ("auto", *JSON_KINDS) else kind


def _kind_under(own: Grader, detected: str, questions: Sequence[Question]) -> str:
    """Return the kind that does the steps which the user's functions leave out."""
    if own.score is None and own.key is None:
        return "code" if detected == "auto" and not any(question.gold for question in questions) else detected
    if detected not in ("auto", "label", "text"):
        return detected
    golds = [gold for question in questions for gold in question.golds]
    if not golds:
        return "auto" if isinstance(own.score, TwoArguments) else "code"
    if any(len(gold.split()) > MOST_WORDS_IN_LABEL or "\n" in gold for gold in golds):
        return "code"
    return "auto" if any(numerals.leading_number(gold) == gold for gold in golds) else "text"


def _fields_of_no_gold(reply_schema: schema.Schema, questions: Sequence[Question]) -> list[str]:
    golds = [value for question in questions if isinstance(value := container(question.gold or ""), dict)]
    unused = [name for name in schema.properties(reply_schema) if not any(name in gold for gold in golds)]
    has_others = len(unused) < len(schema.properties(reply_schema))
    return unused if has_others else []

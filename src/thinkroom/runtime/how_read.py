"""The one line that says how a file was read: its columns, its kind of answer, and the long text that was left out."""

import re
from pathlib import PurePath

from thinkroom.core.question import Question
from thinkroom.core.task import Task
from thinkroom.core.words import counted
from thinkroom.grading.pattern import PREFIX
from thinkroom.questions.columns import normalize_name
from thinkroom.questions.table import quote, quote_names
from thinkroom.runtime.question_files import QuestionFile

_EXPLAINS_THE_GOLD = re.compile("(?i)solution|rationale|expla|reason|answer|target|gold")

_ROLES = {
    "question": "question",
    "passage": "passage",
    "choices": "options",
    "answer": "gold",
    "response": "replies",
    "texts": "replies",
    "prediction": "extracted answers",
    "answers": "extracted answers",
    "right": "grades",
    "scores": "scores",
    "usd": "costs",
    "id": "id",
}
"""The roles that the line names, in order and in its words."""

_KINDS = {
    "auto": "numbers, letters or words, whichever each reply seems to give",
    "number": "numbers",
    "choice": "letters of options",
    "set": "sets of options",
    "math": "numbers and formulas",
    "text": "short texts",
    "label": "labels",
    "json": "JSON",
    "json:whole": "JSON or tool calls",
    "code": "code",
    "whole": "whole replies",
    "assertions": "whole replies, checked by assertions",
}


def how_read(file: QuestionFile, task: Task) -> str:
    """Return the line for one file of a settled task."""
    columns = [f"{words} from {quote(file.columns[role])}" for role, words in _ROLES.items() if role in file.columns]
    if file.golds_were_explanations:
        columns.append("each gold cut to the answer that it states")
    gradable = sum(map(_has_gold_or_grade, file.questions))
    if gradable < len(file.questions):
        needed = "gold or grade" if "right" in file.columns else "gold"
        columns.append(f"a {needed} for only {gradable:,}" if gradable else f"no {needed}")
    if any(len(question.accepted) > 1 for question in file.questions) and not task.is_structured:
        columns.append("any entry of a listed gold accepted")
    name = file.address if "://" in file.address else PurePath(file.address).name  # a shared page shows no folder
    line = f"Read {counted(len(file.questions), 'question')} from {name}: {', '.join(columns) or 'each with its gold'}."
    line = " ".join(filter(None, [line, file.remark, _kind(task)]))

    in_templates = set(map(normalize_name, task.columns))
    if left_out := [column for column in file.left_out if normalize_name(column) not in in_templates]:
        line += f" Long text left out: {quote_names(left_out)}"
        could_be_sent = not file.is_recorded and not all(map(_EXPLAINS_THE_GOLD.search, left_out))
        line += "; --column passage=NAME sends one with the question." if could_be_sent else "."
    return line


def _has_gold_or_grade(question: Question) -> bool:
    if question.gold is not None:
        return True
    grades = question.recording.right if question.recording else None
    return any(grade is not None for grade in grades or ())


def _kind(task: Task) -> str:
    kind = task.kind or task.grader
    words = "what the pattern finds" if kind.startswith(PREFIX) else _KINDS[kind]
    if task.field:
        words += f", in the field {quote(task.field)}"
    if task.grader == "custom":
        return f"Answers are {words}, unless your grader says otherwise."
    return f"Answers are {words}{', scored by the judge' if task.judge else ''}."

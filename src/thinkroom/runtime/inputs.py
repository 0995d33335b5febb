"""From a user's files and options to questions, models, a task and a grader."""

import os
import random
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import cast

from msgspec.structs import replace

from thinkroom.core.errors import InputError
from thinkroom.core.question import Question
from thinkroom.core.task import Task
from thinkroom.grading import Grader, detect_kind
from thinkroom.models import Model, Replay
from thinkroom.questions import read_questions
from thinkroom.questions.address import short_name
from thinkroom.runtime.options import Options
from thinkroom.strategies.prompts import check_templates

File = str | os.PathLike[str]
Source = File | Iterable[Mapping[str, object]]
Sources = Source | Sequence[Source]
_JUDGED = (
    "In {}, many replies that are recorded as right do not state the gold answer as the grader reads them. They vote "
    "together here, and live ones would not, so votes look better than they are."
)


@dataclass(frozen=True)
class Inputs:
    questions: list[Question]
    models: list[Model]
    """Empty where the user named none and the files hold no samples."""
    task: Task
    grader: Grader
    warnings: list[str]
    unlimited: list[Question]
    """The questions before --limit."""

    def require_models(self) -> None:
        if not self.models:
            raise InputError("Name a model with -m, as in -m openai/gpt-5-mini, or give a file of recorded samples.")

    def require_gold(self, why: str) -> None:
        if blank := next((question for question in self.questions if question.gold is None), None):
            raise InputError(f"{blank.source} has no answer, and {why}. Add it, or name it: --column answer=NAME.")


def load(sources: Sources, options: Options, planned: Task | None = None) -> Inputs:
    """`planned` is a plan's task, which holds wherever the options are silent."""
    files = [(_name(source), read_questions(source, options.columns)) for source in split(sources)]
    recorded = [questions[0].recording is not None for _, questions in files]
    models = options.open_models()
    if not models and any(recorded) and not all(recorded):
        raise InputError("Some files hold recorded samples and some only questions. Give one kind, or add -m MODEL.")
    base = planned or Task()
    if base.grader == "custom" and options.grader is None:
        raise InputError("The plan was made with a grader of your own, which is not stored. Pass it again: --grader.")
    check_templates(options.templates)
    warnings: list[str] = []
    grader = Grader(options.grader or base.grader)
    if grader.name == "auto":
        grader = Grader(detect_kind([question for _, questions in files for question in questions]))
    if all(recorded):
        questions = _join(files, grader, warnings)
        warnings += [_JUDGED.format(name) for name, rows in files if not models and _judged_by_meaning(rows, grader)]
        names = [name for name, _ in files]
        labels = [f"{name}#{at + 1}" if names.count(name) > 1 else name for at, name in enumerate(names)]
        models = models or options.priced([Replay(name, file[1]) for name, file in zip(labels, files, strict=True)])
    else:
        questions = _concatenate(files)
    if not all(isinstance(model, Replay) for model in models):
        require_text(questions)
    if len({model.label for model in models}) < len(models):
        for at, model in enumerate(models):
            model.label += f"#{at + 1}" if model.provider == "" else ""
    system, prompt = (base.system if options.system is None else options.system), options.prompt or base.prompt
    task = Task(system, prompt, grader.name, {**base.templates, **options.templates})
    return Inputs(select(questions, options.limit, options.seed), models, task, grader, warnings, questions)


def select(questions: list[Question], limit: int | None, seed: int | None) -> list[Question]:
    """The first `limit` questions or, with a seed, a random draw. A larger draw holds the smaller ones."""
    if seed is None or limit is None:
        return questions[:limit]
    return [questions[at] for at in sorted(shuffled(range(len(questions)), seed)[:limit])]


def shuffled(items: Iterable[int], seed: int) -> list[int]:
    order = list(items)
    random.Random(seed).shuffle(order)
    return order


def require_text(questions: Iterable[Question]) -> None:
    if blank := next((question for question in questions if not question.text), None):
        raise InputError(f"{blank.source} has no question to put to a model. Add it, or replay the file without -m.")


def fingerprint(question: Question) -> str:
    """Tells a probe's questions again, whatever file they are in."""
    text = " ".join([question.text, *question.choices]) if question.text else f"{question.id} {question.gold}"
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"


def split(sources: Sources) -> list[Source]:
    if isinstance(sources, str | os.PathLike) or hasattr(sources, "to_dict"):
        return [cast(Source, sources)]
    items = list(sources)
    return [cast(Source, items)] if not items or isinstance(items[0], Mapping) else cast(list[Source], items)


def _name(source: Source) -> str:
    if not isinstance(source, str | os.PathLike):
        return "rows"
    return short_name(os.fspath(source))


def _judged_by_meaning(questions: list[Question], grader: Grader) -> bool:
    """As in a log that a model scored. A look at a few replies is enough to tell."""
    right = [
        (question, text)
        for question in questions[:30]
        if (recording := question.recording) and recording.answers and recording.texts
        for answer, text in zip(recording.answers[:3], recording.texts, strict=False)
        if text and answer == question.gold
    ]
    unread = sum(not grader.right(grader.extract(text, q.choices) or "", q.gold or "", q.choices) for q, text in right)
    return unread > len(right) / 4


def _join(files: list[tuple[str, list[Question]]], grader: Grader, warnings: list[str]) -> list[Question]:
    """The questions that every recorded file holds."""
    joined = files[0][1]
    for name, questions in files[1:]:
        by_id = {str(question.id): question for question in questions}
        pairs = [(ours, theirs) for ours in joined if (theirs := by_id.get(str(ours.id)))]
        for ours, theirs in pairs:
            if ours.gold and theirs.gold and not grader.same(ours.gold, theirs.gold, ours.choices):
                raise InputError(
                    f"{ours.source} and {theirs.source} share an id but not a gold answer. "
                    "Recorded files are joined on id, so they must hold the same questions."
                )
        joined = [replace(ours, gold=ours.gold or theirs.gold, text=ours.text or theirs.text) for ours, theirs in pairs]
        if not joined:
            raise InputError(f"{name} has no id in common with the files before it. Recorded files are joined on id.")
    if left_out := len({str(question.id) for _, questions in files for question in questions}) - len(joined):
        warnings.append(f"{left_out} questions are missing from some of the recorded files, and were left out.")
    return joined


def _concatenate(files: list[tuple[str, list[Question]]]) -> list[Question]:
    """All the questions. Where ids would collide, each gets its file's position in front: `2:17`."""
    questions = [question for _, rows in files for question in rows]
    if len({str(question.id) for question in questions}) == len(questions):
        return questions
    return [replace(row, id=f"{at + 1}:{row.id}") for at, (_, rows) in enumerate(files) for row in rows]

"""Several files of questions as one list: recorded files are joined on id, and others are put end to end."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from thinkroom.core.errors import InputError
from thinkroom.core.question import Question
from thinkroom.core.words import counted
from thinkroom.grading.custom import Grader
from thinkroom.grading.kind import AnswerKind
from thinkroom.grading.reasoning import visible
from thinkroom.grading.steps import Grading
from thinkroom.questions.address import short_name
from thinkroom.questions.columns import QuestionColumns
from thinkroom.questions.label_sheet import newest_request_on
from thinkroom.questions.ledgers import ledger_path, read_ledgers
from thinkroom.questions.read import read_source
from thinkroom.runtime.options import Source

LOOKED_AT_QUESTIONS = 30
LOOKED_AT_SAMPLES = 3
"""A few samples of a few questions are enough to tell how a file was graded."""
OFTEN_UNREAD = 0.25
"""Our grader misses far fewer right replies than this, so a higher share means that another kind of judge was used."""


@dataclass(frozen=True)
class QuestionFile:
    """The questions of one source."""

    name: str
    """It has no folder and no suffix, as it names the file's model too."""
    address: str
    """As the user gave it."""
    questions: list[Question]
    columns: dict[str, str]
    left_out: list[str]
    """These two are as in `Reading`."""
    golds_were_explanations: bool = False
    remark: str = ""
    """Sentences on what its user should know of how it was read."""

    @property
    def is_recorded(self) -> bool:
        """Whether it holds a model's samples too."""
        return self.questions[0].recording is not None


def read_files(
    sources: Sequence[Source], matcher: QuestionColumns, in_templates: list[str], labels: Source | None
) -> list[QuestionFile]:
    """Read the sources. Ledgers count as one, as they may be those of replicas that share one stream of requests."""
    ledgers = [os.fspath(source) for source in sources if isinstance(source, str | os.PathLike) and ledger_path(source)]
    files = [read_file(source, matcher) for source in sources if not ledger_path(source)]
    return [_read_traffic(ledgers, in_templates, labels), *files] if ledgers else files


def _read_traffic(ledgers: list[str], in_templates: list[str], labels: Source | None) -> QuestionFile:
    """Return the ledgers' requests. With a sheet of labels, they are as they were when it was written.

    A server may have recorded more since, and those would take the place of labelled ones in a random draw.
    """
    traffic = read_ledgers(ledgers, in_templates)
    questions, remark = traffic.questions, traffic.remark
    newest = newest_request_on(labels) if isinstance(labels, str | os.PathLike) else None
    known = next((count for count, question in enumerate(questions, 1) if question.id == newest), len(questions))
    if later := len(questions) - known:
        remark += f" That leaves out {counted(later, 'request')} from after the sheet was written."
    address = ledgers[0] if len(ledgers) == 1 else f"{len(ledgers)} ledgers"
    return QuestionFile(short_name(ledgers[0]), address, questions[:known], {}, [], remark=remark.strip())


def read_file(source: Source, matcher: QuestionColumns) -> QuestionFile:
    """Read a file, or rows that are in memory."""
    address = os.fspath(source) if isinstance(source, str | os.PathLike) else "rows"
    reading = read_source(source, matcher)
    return QuestionFile(short_name(address), address, reading.questions, reading.columns, reading.left_out)


def join(files: list[QuestionFile], kind: AnswerKind, warn: Callable[[str], None]) -> list[Question]:
    """Return the questions that every recorded file holds, and warn of those that are left out."""
    joined = files[0].questions
    for file in files[1:]:
        by_id = {str(question.id): question for question in file.questions}
        joined = [_merged(ours, by_id[str(ours.id)], kind) for ours in joined if str(ours.id) in by_id]
        if not joined:
            raise InputError(
                f"{file.name} has no id in common with the files before it. Recorded files are joined on id."
            )
    all_ids = {str(question.id) for file in files for question in file.questions}
    if left_out := len(all_ids) - len(joined):
        warn(f"{left_out} questions are missing from some of the recorded files, and were left out.")
    return joined


def _merged(ours: Question, theirs: Question, kind: AnswerKind) -> Question:
    """Return our question, with its text or gold answer from theirs if it lacks one."""
    if ours.gold and theirs.gold and not kind.same(ours.gold, theirs.gold, ours.choices):
        raise InputError(
            f"{ours.source} and {theirs.source} share an id but not a gold answer. "
            "Recorded files are joined on id, so they must hold the same questions."
        )
    graded = ours if ours.gold else theirs
    asked = ours if ours.can_be_asked else theirs
    return replace(ours, gold=graded.gold, accepted=graded.accepted, text=asked.text, chat=asked.chat)


def concatenate(files: list[QuestionFile]) -> list[Question]:
    """Return all the questions. Where ids would collide, each gets its file's place in front: `2:17`."""
    questions = [question for file in files for question in file.questions]
    if len({str(question.id) for question in questions}) == len(questions):
        return questions
    return [
        replace(question, id=f"{place}:{question.id}")
        for place, file in enumerate(files, 1)
        for question in file.questions
    ]


def was_judged_by_meaning(file: QuestionFile, grading: Grading) -> bool:
    """Say whether replies that the file records as right often do not state the gold, as when a model scored them."""
    if grading.own != Grader() or grading.judge:  # those may well accept them
        return False
    right = unread = 0
    for question in file.questions[:LOOKED_AT_QUESTIONS]:
        recording = question.recording
        if not recording or not recording.answers or not recording.texts:
            continue
        for answer, text in zip(recording.answers[:LOOKED_AT_SAMPLES], recording.texts, strict=False):
            if text and answer == question.gold:
                stated = grading.kind.find(visible(text), question) or ""
                right += 1
                if not grading.kind.same(stated, question.gold or "", question.choices):
                    unread += 1
    return unread > OFTEN_UNREAD * right

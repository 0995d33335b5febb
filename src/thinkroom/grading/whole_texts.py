"""Files that hold whole texts where short answers belong: explanations as golds, and replies as recorded answers."""

import re
from collections.abc import Sequence
from itertools import islice

from msgspec.structs import replace

from thinkroom.core.question import Question
from thinkroom.grading import extraction
from thinkroom.grading.detection import detect_kind
from thinkroom.grading.json_values import container
from thinkroom.grading.passages import is_code
from thinkroom.grading.reasoning import visible
from thinkroom.grading.reply import LONGEST
from thinkroom.grading.statements import find_statements
from thinkroom.grading.yes_no import opening_yes_or_no

_LOOKED_AT_QUESTIONS = 50
_LOOKED_AT_SAMPLES = 4
_SHARE_OF_REPLIES = 0.25
"""A column of extracted answers has the odd sentence where extraction failed. With this share, it holds replies."""
_WORDS_BEYOND_THE_GOLD = 4

_WORD = re.compile(r"(?<![\\\w])[^\W\d_]{2,}")
"""A word of prose, which a LaTeX command is not."""


def with_stated_golds(questions: list[Question]) -> list[Question] | None:
    """Return the questions with the answer that each gold states, if most golds are explanations that state one."""
    golds = [question.gold for question in questions if question.gold and not question.choices]
    looked_at = golds[:_LOOKED_AT_QUESTIONS]
    if detect_kind(questions[:_LOOKED_AT_QUESTIONS]) == "label" and not any(map(find_statements, looked_at)):
        return None  # `Yes, fully` and `Yes, in part` are two labels.
    if 2 * sum(_stated_answer(gold) is not None for gold in looked_at) <= len(looked_at):
        return None

    def with_stated_gold(question: Question) -> Question:
        stated = _stated_answer(question.gold) if question.gold and not question.accepted else None
        return replace(question, gold=stated) if stated else question

    return list(map(with_stated_gold, questions))


def _stated_answer(gold: str) -> str | None:
    """Return the answer that an explanation marks or opens with, or None for any other gold."""
    if len(_WORD.findall(gold[:LONGEST])) < 2 or is_code(gold) or container(gold):
        return None
    if any(statement.form != "supposed" for statement in find_statements(gold)):
        return extraction.extract(gold, "auto", ())
    return opening_yes_or_no(gold)


def reasoned_yes_or_no(questions: Sequence[Question]) -> list[str]:
    """Return the golds that say more after a yes or no."""
    golds = (question.gold for question in questions if question.gold and " " in question.gold)
    return [gold for gold in golds if opening_yes_or_no(gold)]


def with_answers_as_replies(questions: list[Question]) -> list[Question] | None:
    """Return the questions with their recorded answers as replies, if they have no others and many read like them."""
    verdicts: list[bool] = []
    for question in questions[:_LOOKED_AT_QUESTIONS]:
        recording = question.recording
        if recording is None or any(recording.texts or ()):
            return None
        answers = islice(filter(None, recording.answers or ()), _LOOKED_AT_SAMPLES)
        is_graded_as_it_is = recording.right is not None and not question.golds  # then a sentence may be the answer
        verdicts += [_is_reply(answer, question.golds, by_length=not is_graded_as_it_is) for answer in answers]
    if not verdicts or sum(verdicts) < _SHARE_OF_REPLIES * len(verdicts):
        return None

    def with_replies(question: Question) -> Question:
        recording = question.recording
        if recording is None or recording.answers is None:
            return question
        return replace(question, recording=replace(recording, answers=None, texts=recording.answers))

    return list(map(with_replies, questions))


def _is_reply(answer: str, golds: Sequence[str], by_length: bool) -> bool:
    """Say whether a recorded answer is a whole reply: it marks its answer, holds reasoning, or has many more words."""
    if answer in golds:
        return False
    if visible(answer) != answer or any(statement.start for statement in find_statements(answer)):
        return True
    gold_words = max((len(gold.split()) for gold in golds), default=_WORDS_BEYOND_THE_GOLD)
    return by_length and len(_WORD.findall(answer[:LONGEST])) >= 2 * gold_words + _WORDS_BEYOND_THE_GOLD

"""The questions of a comparison that was given only files of answers, as far as their rows tell them."""

from collections.abc import Mapping
from dataclasses import replace

from thinkroom.comparison.options import CompareOptions
from thinkroom.core.errors import InputError
from thinkroom.core.message import Message
from thinkroom.core.question import Chat, Question
from thinkroom.core.task import Task
from thinkroom.grading.steps import Grading
from thinkroom.runtime.answers import Answer
from thinkroom.runtime.inputs import Inputs, load


async def inputs_from_answers(answers: dict[str, Answer], options: CompareOptions) -> Inputs:
    """Return the questions in the rows of a run. They are loaded as any others are, if answers must be graded anew."""
    has_questions = all(answer.question for answer in answers.values())
    if options.judge and not has_questions:
        raise InputError("The judge needs the questions, which these files of answers lack. Add the file of questions.")
    is_graded_anew = any(
        given is not None for given in (options.judge, options.labels, options.to_label, options.reference)
    )
    if is_graded_anew and has_questions:
        inputs = await load(list(map(_as_row, answers.values())), replace(options, model=None, notice=None))
    else:
        questions = list(map(_as_question, answers.values()))
        inputs = Inputs(questions, [], Task(), Grading(), warnings=[], unlimited=questions, how_read=[])
    lacks_options = any(
        question.fingerprint() != answers[str(question.id)].fingerprint
        for question in inputs.questions
        if question.chat is None
    )
    if options.to_label is not None and lacks_options:
        inputs.warnings.append(
            "The files of answers do not hold the whole questions, so nor does the sheet. Add the file of questions."
        )
    return inputs


def _as_question(answer: Answer) -> Question:
    golds = [answer.gold] if isinstance(answer.gold, str) else answer.gold or []
    asked = answer.question or ""
    text = asked if isinstance(asked, str) else Chat(tuple(map(Message.from_dict, asked))).asked
    return Question(answer.id, text, golds[0] if golds else None, accepted=tuple(golds))


def _as_row(answer: Answer) -> Mapping[str, object]:
    return {"id": answer.id, "question": answer.question, "gold": answer.gold}

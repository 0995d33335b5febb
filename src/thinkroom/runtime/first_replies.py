"""A look at a few replies, to learn how answers are to be read where there is no gold answer."""

from collections.abc import Sequence
from dataclasses import replace

from thinkroom.core.mistakes import EXAMPLE_FOLLOWS, shortened
from thinkroom.core.question import Question
from thinkroom.core.task import Task
from thinkroom.grading.from_replies import REPLIES_READ, settled_by_replies
from thinkroom.grading.reasoning import visible
from thinkroom.grading.steps import Grading
from thinkroom.runtime.labelling import Labels
from thinkroom.runtime.scope import Scope
from thinkroom.strategies.context import Solver, StrategyContext, Turn

_SHOWN_END = 60


async def first_replies(scope: Scope, solver: Solver, task: Task, questions: Sequence[Question]) -> list[str]:
    """Return the solver's first reply to the first few questions. The command needs those anyway, and reuses them."""

    async def ask(question: Question) -> Turn:
        return await StrategyContext(solver, question, scope).first_draft()

    turns = await scope.each("Reading the first replies", questions[:REPLIES_READ], ask, solver.models[:1])
    finished = [turn for turn in turns if turn.reply.finish == "stop"]
    texts = [turn.answer if task.field is not None else turn.reply.answer or visible(turn.text) for turn in finished]
    return [text for text in texts if text]


def task_by_replies(task: Task, replies: Sequence[str], labels: Labels) -> Task:
    """Return an open task as the replies and the labels settle it."""
    typed = [label.typed for label in labels.values() if label.picked is None]
    return settled_by_replies(task, replies, typed)


def read_as(task: Task, grading: Grading) -> Grading:
    """Return a grading that reads replies as the task says, and is otherwise the same."""
    return replace(grading, kind=Grading.of(task).kind)


def how_replies_are_read(task: Task, replies: Sequence[str]) -> str | None:
    """Return a warning where only a part of each reply is taken for its answer, and no gold can show if that is so."""
    if task.grader == "json":
        return "The replies are read as whole JSON objects. If only one field is the answer, name it with --field."
    kind = Grading.of(task).kind
    unstated = [reply for reply in replies if "answer" not in reply.lower() and "boxed" not in reply]
    guessed = [(reply, kind.find(reply, Question(0))) for reply in unstated if task.field is None]
    in_part = [(reply, answer) for reply, answer in guessed if answer and len(reply.split()) > len(answer.split())]
    if 2 * len(in_part) <= len(replies):
        return None
    reply, answer = (repr(shortened(text, _SHOWN_END)) for text in in_part[0])
    return (
        "With no gold answers, thinkroom guesses which part of a reply is its answer. If it guesses badly, say where "
        f"the answer is with --grader regex:PATTERN.{EXAMPLE_FOLLOWS}{reply} is read as {answer}."
    )

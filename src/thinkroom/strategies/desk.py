"""A strategy's view of one question: it can ask models, and it cannot see the gold answer."""

from collections.abc import Awaitable, Callable, Iterable, Sequence

import msgspec
from msgspec import Struct

from thinkroom.core.call import Reply, Request
from thinkroom.core.question import Question
from thinkroom.core.spec import Spec
from thinkroom.core.task import Task
from thinkroom.grading import Grader
from thinkroom.models import Model

Send = Callable[[Model, Sequence[Request]], Awaitable[list[Reply]]]


class Turn(Struct, frozen=True, gc=False):
    model: Model
    sample: int
    reply: Reply
    answer: str | None


class Desk:
    def __init__(
        self, question: Question, task: Task, grader: Grader, spec: Spec, models: Sequence[Model], send: Send
    ) -> None:
        self.question = msgspec.structs.replace(question, gold=None, recording=None)
        self.task, self.grader, self.spec, self.models = task, grader, spec, models
        self.turns: list[Turn] = []
        """Every call made, in order."""
        self._send = send
        self._cap = spec.cap
        self._filed_under = question
        self._first = task.messages(task.first_prompt(question))

    async def drafts(self, model: Model, samples: Iterable[int]) -> list[Turn]:
        """Independent replies to the bare question. Every strategy shares these with the probe."""
        requests = [Request(self._first, sample, self._cap, self._filed_under) for sample in samples]
        return await self._turns(model, requests)

    async def _turns(self, model: Model, requests: Sequence[Request]) -> list[Turn]:
        replies = await self._send(model, requests)
        turns = [Turn(model, r.sample, reply, self._answer(reply)) for r, reply in zip(requests, replies, strict=True)]
        self.turns += turns
        return turns

    def _answer(self, reply: Reply) -> str | None:
        if reply.finish != "stop":
            return None
        if reply.answer is not None:
            return reply.answer or None
        return self.grader.extract(reply.text, self.question.choices)

"""A strategy's view of one question: it can ask models, and it cannot see the gold answer."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import Protocol

import msgspec
from msgspec import Struct

from thinkroom.core.call import Message, Reply, Request
from thinkroom.core.question import Question
from thinkroom.core.spec import Spec
from thinkroom.core.task import Task
from thinkroom.core.template import fill
from thinkroom.grading import Grader, visible
from thinkroom.models import Model
from thinkroom.strategies.prompts import TEMPLATES


class Caller(Protocol):
    async def calls(self, asked: Sequence[tuple[Model, Request]]) -> list[Reply]: ...

    def room(self, model: Model, messages: tuple[Message, ...]) -> int | None: ...


class Turn(Struct, frozen=True, gc=False):
    model: Model
    sample: int
    reply: Reply
    answer: str | None
    forced: Reply | None = None
    """The short call that got `answer` out of a reply that was cut off."""


class Desk:
    def __init__(
        self,
        question: Question,
        task: Task,
        grader: Grader,
        spec: Spec,
        models: Sequence[Model],
        caller: Caller,
        repeat: int = 0,
    ) -> None:
        self.question = msgspec.structs.replace(question, gold=None, recording=None)
        self.task, self.grader, self.spec, self.models = task, grader, spec, models
        self.turns: list[Turn] = []
        """Every call made, in order."""
        self._caller = caller
        self._offset = repeat * spec.most_calls(len(models))  # a repeated run takes samples of its own
        self._cap, self._finish = spec.cap, spec.get("finish")
        self._filed_under = question
        self._first = task.messages(task.first_prompt(question))

    async def drafts(self, wanted: Iterable[tuple[Model, int]]) -> list[Turn]:
        """Numbered, independent replies to the bare question. Every strategy shares these with the probe."""
        first, cap, question = self._first, self._cap, self._filed_under
        return await self._answered(
            [(model, Request(first, self._offset + sample, cap, question)) for model, sample in wanted]
        )

    async def ask(self, wanted: Iterable[tuple[Model, int, str]]) -> list[Turn]:
        """Numbered replies to prompts of the strategy's own."""
        asked = [
            (model, Request(self.task.messages(prompt), self._offset + sample, self._cap))
            for model, sample, prompt in wanted
        ]
        return await self._answered(asked)

    async def comment(self, model: Model, prompt: str) -> Turn:
        """A reply that is to be read, and holds no answer."""
        (turn,) = await self._send([(model, Request(self.task.messages(prompt), self._offset, self._cap))])
        return msgspec.structs.replace(turn, answer=None)

    def prompt(self, template: str, **fields: str) -> str:
        return fill(self.task.templates.get(template, TEMPLATES[template]), question=self._first[-1].content, **fields)

    def message(self, turn: Turn, reader: Model, tokens: int | None = None) -> str:
        """A reply as another call reads it: its last `m` tokens, ending on its answer if those would lose it."""
        text, tokens = visible(turn.reply.text), self.spec["m"] if tokens is None else tokens

        def ending(coda: str) -> str:
            if reader.count(text + coda) <= tokens:
                return text + coda
            start = bisect_left(range(len(text)), True, key=lambda at: reader.count(f"…{text[at:]}{coda}") <= tokens)
            return f"…{text[start:]}{coda}"

        shown = ending("")
        if turn.answer is None or self.grader.extract(shown, self.question.choices) == turn.answer:
            return shown
        return ending(f"\nAnswer: {turn.answer[:200]}")

    async def _answered(self, asked: list[tuple[Model, Request]]) -> list[Turn]:
        """With `finish`, part of each cap is held back to force an answer from the replies that the rest cuts off."""
        if not self._finish:
            return await self._send(asked)
        turns = await self._send([(model, self._held_back(model, request, self._finish)) for model, request in asked])
        cut = [at for at, turn in enumerate(turns) if turn.reply.finish == "length"]
        forced = await self._send([(turns[at].model, self._forcing(turns[at], self._finish)) for at in cut])
        for at, last in zip(cut, forced, strict=True):
            turns[at] = msgspec.structs.replace(turns[at], answer=last.answer, forced=last.reply)
        return turns

    def _held_back(self, model: Model, request: Request, finish: int) -> Request:
        cap, room = self._cap or model.default_cap, self._caller.room(model, request.messages)
        return msgspec.structs.replace(request, cap=min(cap, room) - finish if room and room > finish else cap - finish)

    def _forcing(self, turn: Turn, finish: int) -> Request:
        room = self._caller.room(turn.model, self.task.messages(self.prompt("finish", draft="")))
        text = turn.reply.text.replace("<think>", "")  # unfinished reasoning is just what the answer must come from
        working = msgspec.structs.replace(turn, reply=Reply(text))
        draft = self.message(working, turn.model, 4 * len(text) if room is None else max(0, room - finish - 4))
        return Request(self.task.messages(self.prompt("finish", draft=draft)), turn.sample, finish)

    async def _send(self, asked: Sequence[tuple[Model, Request]]) -> list[Turn]:
        replies = zip(asked, await self._caller.calls(asked), strict=True)
        turns = [Turn(model, request.sample, reply, self._answer(reply)) for (model, request), reply in replies]
        self.turns += turns
        return turns

    def _answer(self, reply: Reply) -> str | None:
        if reply.finish != "stop":
            return None
        if reply.answer is not None:
            return reply.answer or None
        return self.grader.extract(reply.text, self.question.choices)

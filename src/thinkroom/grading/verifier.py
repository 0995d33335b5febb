"""A function or a model that scores a sample without the gold answer, so that a strategy can choose among them."""

import asyncio
import functools
import inspect
import math
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, SupportsFloat

from msgspec import Struct

from thinkroom.core.call import Reply, Request
from thinkroom.core.errors import InputError
from thinkroom.core.question import Question
from thinkroom.core.unknowns import total
from thinkroom.grading.custom import QuestionText, as_extracted, called, name_of
from thinkroom.grading.judge import Judge
from thinkroom.grading.reasoning import visible
from thinkroom.models.base import CanCall, Model

CUSTOM = "custom"
"""How a plan names a verifier that is a function."""
RUBRIC = "The reply's final answer is correct. Check it yourself, and score it by how likely it is to be so."


class Verdict(Struct, frozen=True, gc=False):
    """What a verifier made of one sample."""

    score: float | None = None
    """Higher is surer. None is unknown."""
    seconds: float | None = 0.0
    replies: tuple[Reply, ...] = ()
    """The calls that it took, which count in the answer's cost."""


class Verifier(ABC):
    """Either kind of verifier."""

    label = CUSTOM
    model: Model | None = None

    @abstractmethod
    async def verdicts(
        self, question: Question, samples: Sequence[tuple[str | None, str]], scope: CanCall
    ) -> list[Verdict]:
        """Score samples, each given as its answer and its whole text. One with no answer gets no score."""


@dataclass(frozen=True)
class FunctionVerifier(Verifier):
    """Calls `function(question, answer)`, or `function(answer)`, once for each distinct answer among the samples.

    A plain function runs on a pool of threads. On the event loop it would hold up every call, and add to their times.
    """

    function: Callable[..., Any]

    async def verdicts(
        self, question: Question, samples: Sequence[tuple[str | None, str]], scope: CanCall
    ) -> list[Verdict]:
        answers = list(dict.fromkeys(answer for answer, _ in samples if answer is not None))
        verdicts = await _all_of(self._verdict(question, answer) for answer in answers)
        found = dict(zip(answers, verdicts, strict=True))
        return [Verdict() if answer is None else found[answer] for answer, _ in samples]

    async def _verdict(self, question: Question, answer: str) -> Verdict:
        arguments = [as_extracted(answer)]
        if self._takes_question:
            arguments.insert(0, QuestionText.of(question))
        began = 0.0

        @functools.wraps(self.function)
        def timed(*given: object) -> object:
            nonlocal began
            began = time.perf_counter()  # waiting for a free thread is our own queueing
            return self.function(*given)

        returned = await called(timed, *arguments, role="verifier", in_thread=True)
        return Verdict(self._as_score(returned), time.perf_counter() - began)

    @property
    def _takes_question(self) -> bool:
        try:
            inspect.signature(self.function).bind("answer")
        except TypeError:
            return True
        except ValueError:  # some builtins have no signature
            pass
        return False

    def _as_score(self, returned: object) -> float | None:
        if returned is None:
            return None
        if isinstance(returned, re.Match):
            return 1.0
        with suppress(TypeError, ValueError, OverflowError):
            if isinstance(returned, SupportsFloat) and math.isfinite(score := float(returned)):
                return score
        raise InputError(
            f"The verifier {name_of(self.function)} returned {returned!r:.60}. "
            "Make it return True, False, a finite number (higher is surer), or None if it cannot tell."
        )


class ModelVerifier(Verifier):
    """Has a model read each whole reply, and score it from 0 to 1."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.label = model.label
        self._judge = Judge(model, RUBRIC)

    async def verdicts(
        self, question: Question, samples: Sequence[tuple[str | None, str]], scope: CanCall
    ) -> list[Verdict]:
        return await _all_of(self._verdict(question, answer, text, scope) for answer, text in samples)

    async def _verdict(self, question: Question, answer: str | None, text: str, scope: CanCall) -> Verdict:
        if answer is None:
            if scope.dry_run:
                await self._judge.count_unseen(question, text, scope)
            return Verdict()
        watched = _WatchedCalls(scope)
        score = await self._judge.score(question, visible(text) or answer, watched)
        return Verdict(score, total(reply.seconds for reply in watched.replies), tuple(watched.replies))


class _WatchedCalls:
    """Passes calls on, and keeps their replies."""

    def __init__(self, scope: CanCall) -> None:
        self.replies: list[Reply] = []
        self.dry_run = scope.dry_run
        self._scope = scope

    async def calls(self, asked: Sequence[tuple[Model, Request]]) -> list[Reply]:
        replies = await self._scope.calls(asked)
        self.replies += replies
        return replies

    async def room(self, model: Model, request: Request) -> int | None:
        return await self._scope.room(model, request)


async def _all_of(verdicts: Iterable[Awaitable[Verdict]]) -> list[Verdict]:
    """Wait for them together. All end before an error is raised, so that every call which is paid for is stored."""
    waiting = [asyncio.ensure_future(verdict) for verdict in verdicts]
    await asyncio.gather(*waiting, return_exceptions=True)
    return [each.result() for each in waiting]

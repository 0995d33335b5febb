"""Any Python callable as a model."""

import asyncio
import inspect
import math
import uuid
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import ContextVar, copy_context
from functools import partial
from typing import Any, SupportsFloat

import msgspec
from msgspec import Struct

from thinkroom.core.call import Finish, Reply, Request, Usage
from thinkroom.core.message import tool_call
from thinkroom.models.base import CallError, Model
from thinkroom.models.fingerprint import UnseenDependency, fingerprint
from thinkroom.models.settings import Settings

PREFIX = "python:"
MOST_THREADS = 10_000
"""It is never reached: threads start on demand, and the limit on calls in flight bounds the demand."""
LOOP_CHECK_SECONDS = 1.0
"""How often a call that runs on the application's event loop checks that the loop still runs."""

CALLERS_LOOP: ContextVar[asyncio.AbstractEventLoop | None] = ContextVar("callers_loop", default=None)
"""The event loop of the application that awaits an answer, where that is not the loop which makes the calls.

An async function runs there, since it may use locks and connections that belong to that loop.
"""


class _Returned(Struct, forbid_unknown_fields=True):
    """The dict that a function may return."""

    text: str | None = None
    tool_calls: list[dict[str, Any]] | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    finish_reason: str | None = None
    score: Any = None


class Function(Model):
    """Calls `function(prompt)`, with more of the request where it has parameters for it.

    Those are `messages`, `cap`, `sample`, `schema`, `tools`, `tool_choice` and `response_format`. It may be async,
    and returns the text or a dict of `text`, `tool_calls`, `input_tokens`, `output_tokens`, `finish_reason` and
    `score`. The score may be on any scale on which higher is surer.

    The ledger knows it by its `name` attribute, or else by its fingerprint. With neither, its replies serve this
    command alone, and `caveat` says so.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        name = getattr(function, "name", None)
        super().__init__(PREFIX + str(name or getattr(function, "__name__", type(function).__name__)), Settings())
        if not name:
            self._identify_by_code(function)
        self._function = function
        self._threads: ThreadPoolExecutor | None = None
        try:
            self._parameters = dict(inspect.signature(function).parameters)
        except ValueError:  # some builtins have no signature
            self._parameters = {}
        self.takes_schema = "schema" in self._parameters

    @property
    def gives_log_probabilities(self) -> bool:
        return True  # Only its replies can tell.

    def may_repeat(self, other: Model) -> bool:
        is_same_function = isinstance(other, Function) and self._function == other._function
        return is_same_function or self.identity == other.identity

    async def complete(self, request: Request) -> Reply:
        try:
            return _reply_from(await self._call(request))
        except asyncio.CancelledError:
            task = asyncio.current_task()
            if task and task.cancelling():
                raise
            raise CallError("lost", "the event loop that ran the function has stopped") from None
        except Exception as error:  # the user's code may raise anything
            raise CallError("rejected", f"{type(error).__name__}: {str(error)[:300]}") from error

    async def close(self) -> None:
        if self._threads:
            self._threads.shutdown(wait=False)
        self._threads = None

    def _identify_by_code(self, function: Callable[..., Any]) -> None:
        """Add the function's fingerprint to the identity, or if it has none, a value that no other model will have."""
        try:
            self.identity += fingerprint(function)
        except UnseenDependency as dependency:
            self.identity += uuid.uuid4().hex
            self.caveat = (
                f"Later commands will not reuse the replies of {self.label}, because it depends on {dependency}; "
                "to turn reuse on, give it a `name` attribute, and change that whenever its behaviour changes."
            )

    def _keywords(self, request: Request) -> dict[str, Any]:
        """Return the parts of a request that the function has parameters for."""
        messages = [message.as_dict() for message in request.messages]
        offered: dict[str, Any] = {"messages": messages, "cap": request.cap, "sample": request.sample}
        optional = {name: request.field(name) for name in ("tools", "tool_choice", "response_format")}
        for name, value in (optional | {"schema": request.wanted_schema}).items():
            has_default = name in self._parameters and self._parameters[name].default is not inspect.Parameter.empty
            if value is not None or not has_default:
                offered[name] = value
        return {name: value for name, value in offered.items() if name in self._parameters}

    async def _call(self, request: Request) -> object:
        """Return what the function returns. A plain one runs on a thread of its own."""
        call = partial(self._function, **self._keywords(request))
        if next(iter(self._parameters), None) != "messages":
            call = partial(call, "\n\n".join(message.content for message in request.messages))

        if inspect.iscoroutinefunction(self._function):
            result = call()
        else:
            # The event loop's own pool has only a few threads, which would hold back the calls in flight.
            self._threads = self._threads or ThreadPoolExecutor(MOST_THREADS, "thinkroom-model")
            result = await asyncio.get_running_loop().run_in_executor(self._threads, copy_context().run, call)
        return await _on_callers_loop(result) if inspect.isawaitable(result) else result


async def _on_callers_loop(work: Awaitable[object]) -> object:
    """Await the work on the application's event loop, or on this one if the application has none."""
    loop = CALLERS_LOOP.get()
    if loop is None or not loop.is_running():
        return await work

    async def run() -> object:
        return await work

    result = asyncio.wrap_future(asyncio.run_coroutine_threadsafe(run(), loop))
    try:
        while not result.done() and loop.is_running():  # a loop that has stopped would hold this call's place for ever
            await asyncio.wait([result], timeout=LOOP_CHECK_SECONDS)
    finally:
        with suppress(RuntimeError):  # the loop is closed
            result.cancel()
    return result.result()


def _reply_from(result: object) -> Reply:
    """Turn a function's text, number or dict into a reply."""
    if isinstance(result, int | float):
        result = str(result)
    if not isinstance(result, Mapping):
        result = {"text": result}
    if "text" not in result and "tool_calls" not in result:
        raise ValueError("the function returned a dict with no `text`; return a JSON answer as a string")
    returned = msgspec.convert(result, _Returned)
    usage = Usage(returned.input_tokens, returned.output_tokens)
    finish: Finish = "length" if returned.finish_reason == "length" else "stop"
    calls = [_as_tool_call(call) for call in returned.tool_calls or ()]
    return Reply(returned.text or "", finish, usage, tool_calls=calls or None, score=_as_score(returned.score))


def _as_score(value: object) -> float | None:
    """Take any kind of number, such as NumPy's. One that is not finite is unknown."""
    if value is None:
        return None
    if not isinstance(value, SupportsFloat):
        raise ValueError(f"the function returned a `score` of type {type(value).__name__}; return a number or None")
    score = float(value)
    return score if math.isfinite(score) else None


def _as_tool_call(call: dict[str, Any]) -> dict[str, Any]:
    """Take a call in OpenAI's format, or as just its `name` and `arguments`."""
    function = call.get("function", call)
    return tool_call(function["name"], function.get("arguments"), call.get("id"))

"""Any Python callable as a model."""

import asyncio
import hashlib
import inspect
from collections.abc import Callable, Mapping
from functools import partial
from types import CodeType
from typing import Any

import msgspec
from msgspec import Struct

from thinkroom.core.call import Reply, Request, Usage
from thinkroom.models.base import CallError, Model
from thinkroom.models.settings import Settings

PREFIX = "python:"


class _Returned(Struct, forbid_unknown_fields=True):
    text: str | None
    input_tokens: int | None = None
    output_tokens: int | None = None
    finish_reason: str | None = None


class Function(Model):
    """Calls `function(prompt)`, with `messages`, `cap` and `sample` too where it has parameters of those names.

    It may be async, and returns the text or a dict of `text`, `input_tokens`, `output_tokens` and `finish_reason`.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        name = getattr(function, "name", None)
        super().__init__(PREFIX + str(name or getattr(function, "__name__", type(function).__name__)), Settings())
        if not name:
            self.identity += hashlib.sha256(_describe(function).encode(errors="replace")).hexdigest()
        self._function = function
        try:
            self._wants = list(inspect.signature(function).parameters)
        except ValueError:  # some builtins have no signature
            self._wants = []

    async def complete(self, request: Request) -> Reply:
        extras = {"messages": msgspec.to_builtins(request.messages), "cap": request.cap, "sample": request.sample}
        prompt = [] if self._wants[:1] == ["messages"] else ["\n\n".join(m.content for m in request.messages)]
        call = partial(self._function, *prompt, **{key: extras[key] for key in extras if key in self._wants})
        try:
            result = call() if inspect.iscoroutinefunction(self._function) else await asyncio.to_thread(call)
            if inspect.isawaitable(result):
                result = await result
            if not isinstance(result, Mapping):
                result = {"text": str(result) if isinstance(result, int | float) else result}
            returned = msgspec.convert(result, _Returned)
        except Exception as error:  # the user's code may raise anything
            raise CallError("rejected", f"{type(error).__name__}: {str(error)[:300]}") from error
        usage = Usage(returned.input_tokens, returned.output_tokens)
        return Reply(returned.text or "", "length" if returned.finish_reason == "length" else "stop", usage)


def _describe(thing: object, depth: int = 4) -> str:
    """The code of a callable and the plain values that it uses, so that two models never share stored replies.

    Lists are left out: in a model they are logs and scripts far more often than settings.
    """
    if isinstance(thing, str | int | float | bytes | None):
        return repr(thing)
    parts: list[object] = []
    if isinstance(thing, CodeType):
        return repr([thing.co_code, thing.co_names, [_describe(const, depth) for const in thing.co_consts]])
    if isinstance(thing, frozenset):
        return repr(sorted(_describe(item, depth) for item in thing))
    if isinstance(thing, tuple):
        parts = list(thing)
    elif isinstance(thing, dict):
        parts = [item for pair in thing.items() for item in pair]
    elif isinstance(thing, partial):
        parts = [thing.func, thing.args, thing.keywords]
    elif inspect.ismethod(thing):
        parts = [thing.__func__, thing.__self__]
    elif inspect.isfunction(thing):
        used = inspect.getclosurevars(thing)
        parts = [thing.__code__, thing.__defaults__, thing.__kwdefaults__, *used.nonlocals.values()]
        parts += used.globals.values()
    elif not inspect.ismodule(thing) and not inspect.isclass(thing):
        parts = [type(thing).__call__ if callable(thing) else None, *getattr(thing, "__dict__", {}).values()]
    return type(thing).__qualname__ + (repr([_describe(part, depth - 1) for part in parts]) if depth else "")

"""The clients behind `Plan.answer`, whose callers have none of their own to keep connections in."""

import asyncio
import os
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from thinkroom.core.plan import PlanData
from thinkroom.core.question import Question
from thinkroom.runtime.answers import Answer
from thinkroom.runtime.blocking import blocking, is_inside_loop
from thinkroom.runtime.client import Client, ClientOptions, Models, wait_for
from thinkroom.runtime.deployment import Alone
from thinkroom.runtime.options import MOST_CONCURRENCY
from thinkroom.runtime.origin import with_origin

KEPT = 4
"""The idle clients that one plan keeps. An application uses few sets of keywords, and each client holds a thread."""


class KeptClients:
    """A plan's clients. Answers share one for as long as nothing that it was made from has changed.

    A client that calls a function has no connection to keep, and lasts only while it has answers in flight. So a
    function may change between answers, or belong to the object that owns the plan.
    """

    def __init__(self) -> None:
        self._alive: WeakValueDictionary[str, Client] = WeakValueDictionary()
        self._kept: list[Client] = []
        self._lock = threading.Lock()

    def answer(self, plan: PlanData, question: Question, model: Models, keywords: dict[str, Any]) -> Answer:
        """Answer a question, and wait for it."""
        if not _functions(plan, ClientOptions(model)):
            client, alone = self._client(plan, model, keywords)
            return wait_for(client._submit(question, None, alone))
        # An async function gets an event loop on its caller's thread. If this call holds up a loop, the answers in
        # flight there cannot end, so it must not queue behind them.
        clients = KeptClients() if is_inside_loop() else self
        return blocking(clients.aanswer)(plan, question, model, keywords)

    async def aanswer(self, plan: PlanData, question: Question, model: Models, keywords: dict[str, Any]) -> Answer:
        """Answer a question from an event loop."""
        client, alone = self._client(plan, model, keywords)
        return await asyncio.wrap_future(client._submit(question, asyncio.get_running_loop(), alone))

    def _client(self, plan: PlanData, model: Models, keywords: dict[str, Any]) -> tuple[Client, Alone]:
        """Return the client for an answer. `spend` is that answer's own, and only a given `concurrency` is shared."""
        keywords = dict(keywords)
        alone = Alone(keywords.pop("spend", None))
        if keywords.get("concurrency") is None:
            keywords["concurrency"] = MOST_CONCURRENCY
        options = ClientOptions(model, **keywords)
        key = _made_from(plan, options)
        with self._lock:
            client = self._alive.get(key)
            if client is None:
                client = self._alive[key] = Client(plan, model, **keywords)
                if not _functions(plan, options):
                    self._kept = [client, *self._kept][:KEPT]
        return client, alone


def _functions(plan: PlanData, options: ClientOptions) -> list[object]:
    """Return the models that an answer would call which are functions."""
    named = options.named_models or with_origin(options, plan).named_models
    return [model for model in named if callable(model)]


def _made_from(plan: PlanData, options: ClientOptions) -> str:
    """Spell out all that a client reads when it is made: the plan, the options, keys, addresses and the folder."""
    pick = plan.recommended
    strategy = (pick.strategy, pick.models, pick.rule, pick.weighing) if pick else None
    given = [_spelled_out(value) for value in vars(options).values()]
    folder = None
    with suppress(OSError):  # it may have been deleted
        folder = Path.cwd()
    return repr((strategy, plan.task, plan.window, given, hash(tuple(os.environ.items())), folder))


def _spelled_out(value: object) -> object:
    """Return an option's value with each function as its id, since two that print alike may differ."""
    if isinstance(value, tuple):
        return [_spelled_out(item) for item in value]
    if hasattr(value, "__self__") and callable(value):  # a method is a new object each time it is looked up
        return id(value.__self__), getattr(value, "__qualname__", None)
    return id(value) if callable(value) else value

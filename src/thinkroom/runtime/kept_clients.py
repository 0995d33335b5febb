"""The clients behind `Plan.answer`, which has no client of its own to keep connections in."""

import asyncio
import os
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from thinkroom.core.plan import PlanData
from thinkroom.runtime.answers import Answer
from thinkroom.runtime.client import Client, ClientOptions, Models
from thinkroom.runtime.deployment import Alone
from thinkroom.runtime.naming import open_named
from thinkroom.runtime.options import MOST_CONCURRENCY
from thinkroom.runtime.origin import with_origin

KEPT = 4
"""The clients that one plan keeps. An application uses few sets of keywords, and each client holds a thread."""


class KeptClients:
    """A plan's latest clients. One is used again for as long as nothing that it was made from has changed."""

    def __init__(self) -> None:
        self._clients: list[tuple[object, Client]] = []
        self._lock = threading.Lock()

    def submit(
        self,
        plan: PlanData,
        question: str,
        choices: Sequence[str],
        model: Models,
        keywords: dict[str, Any],
        loop: asyncio.AbstractEventLoop | None,
    ) -> Future[Answer]:
        """Start on a question. `spend` holds for this answer alone, and only a given `concurrency` spans answers."""
        keywords = dict(keywords)
        alone = Alone(keywords.pop("spend", None))
        if keywords.get("concurrency") is None:
            keywords["concurrency"] = MOST_CONCURRENCY
        made_from = _made_from(plan, ClientOptions(model, **keywords))
        with self._lock:
            client = next((client for key, client in self._clients if key == made_from), None)
            if client is None:
                client = Client(plan, model, **keywords)
                self._clients = [(made_from, client), *self._clients][:KEPT]
        return client._submit(question, choices, loop, alone)


def _made_from(plan: PlanData, options: ClientOptions) -> object:
    """Return all that a client reads when it is made: the plan, the options, keys, addresses and relative paths."""
    pick = plan.recommended
    strategy = (pick.strategy, list(pick.models), pick.rule) if pick else None
    functions = []
    if options.ledger is not None:  # a function that has changed must not get its old replies from the ledger
        named = with_origin(options, plan).named_models
        functions = [open_named(model, None).identity for model in named if not isinstance(model, str)]
    return strategy, plan.task, plan.window, options, functions, dict(os.environ), Path.cwd()

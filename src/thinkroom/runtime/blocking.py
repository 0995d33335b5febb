"""Synchronous twins of coroutine functions, which also work where an event loop already runs, as in a notebook."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from functools import wraps
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")


def blocking(function: Callable[P, Coroutine[Any, Any, R]]) -> Callable[P, R]:
    @wraps(function)
    def twin(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            asyncio.get_running_loop()
        except RuntimeError:
            inside_loop = False
        else:
            inside_loop = True
        return _aside(function(*args, **kwargs)) if inside_loop else _run(function(*args, **kwargs))

    twin.__name__ = function.__name__.removeprefix("a")
    return twin


def _run(work: Coroutine[Any, Any, R]) -> R:
    results: list[R] = []

    async def keep() -> None:  # asyncio.run takes the repr of its task's result, which is slow for a large one
        results.append(await work)

    asyncio.run(keep())
    return results[0]


def _aside(work: Coroutine[Any, Any, R]) -> R:
    """Run on another thread. An interrupt here cancels the work there, so that it stops spending."""
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)
    try:
        with ThreadPoolExecutor(1) as pool:
            try:
                return pool.submit(loop.run_until_complete, task).result()
            finally:
                loop.call_soon_threadsafe(task.cancel)
    finally:
        loop.close()

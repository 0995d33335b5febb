"""Synchronous twins of coroutine functions, which also work where an event loop already runs, as in a notebook."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from functools import wraps
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")


def blocking(function: Callable[P, Coroutine[Any, Any, R]]) -> Callable[P, R]:
    """Return a function that runs the coroutine function to its end. `aplan` gives `plan`."""

    @wraps(function)
    def twin(*args: P.args, **kwargs: P.kwargs) -> R:
        work = function(*args, **kwargs)
        return _run_on_another_thread(work) if is_inside_loop() else _run_here(work)

    twin.__name__ = function.__name__.removeprefix("a")
    twin.__qualname__ = twin.__name__
    return twin


def is_inside_loop() -> bool:
    """Say whether an event loop is running on this thread."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


def _run_here(work: Coroutine[Any, Any, R]) -> R:
    results: list[R] = []

    async def keep() -> None:  # asyncio.run takes the repr of its task's result, which is slow for a large one
        results.append(await work)

    asyncio.run(keep())
    return results[0]


def _run_on_another_thread(work: Coroutine[Any, Any, R]) -> R:
    """An interrupt on this thread cancels the work on that one, so that it stops spending."""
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

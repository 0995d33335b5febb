"""An event loop on a thread of its own, which any thread and any other event loop can hand work to."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")


class LoopThread:
    """Connections belong to the event loop that opened them, so one that outlives its callers keeps them open."""

    def __init__(self, clean_up: Callable[[], Coroutine[Any, Any, None]]) -> None:
        self.ended: Future[None] = Future()
        """It is done once the loop has cleaned up and closed."""
        self.ended.set_running_or_notify_cancel()  # so that nobody who waits for it can cancel it
        self._loop = asyncio.new_event_loop()
        self._stopping = asyncio.Event()
        self._clean_up = clean_up
        self._thread = threading.Thread(target=self._run, name="thinkroom-client", daemon=True)
        self._thread.start()

    @property
    def is_current(self) -> bool:
        """Whether the caller is on this thread, where waiting for the loop's work would never end."""
        return threading.current_thread() is self._thread

    def submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        """Start the work on the loop, with the caller's context variables. Cancelling the future cancels it."""
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    def stop(self) -> None:
        """Ask the loop to clean up and close, and return at once. Call it only once."""
        self._loop.call_soon_threadsafe(self._stopping.set)

    def _run(self) -> None:
        try:
            with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
                while not self._stopping.is_set():
                    # asyncio lets these two escape from any task. That task's caller still gets them, if we go on.
                    with suppress(SystemExit, KeyboardInterrupt):
                        runner.run(self._stopping.wait())
                runner.run(self._clean_up())
        finally:
            self.ended.set_result(None)

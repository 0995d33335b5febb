"""What answers under a name: a plan, or a model to which requests are passed through."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

from thinkroom.calls.gate import CallMode
from thinkroom.core.call import Listener, Reply
from thinkroom.core.question import Question
from thinkroom.models import Model
from thinkroom.runtime.runtime import Runtime
from thinkroom.server.asking import Body
from thinkroom.server.completions import Completion
from thinkroom.server.errors import FINAL, ApiError, cause_for_log, error_of
from thinkroom.server.metrics import Metrics, PublishedMeter
from thinkroom.server.notices import Notices
from thinkroom.server.record import Record, RequestLedger
from thinkroom.server.scope import RequestScope


@dataclass(frozen=True)
class Shared:
    """What all of a server's services use."""

    runtime: Runtime
    record: Record | None
    metrics: Metrics
    notices: Notices


class Service(ABC):
    """Turns the body of a chat request into a completion."""

    passes_through = False
    """Whether its callers get the provider's own chunks and keys."""
    models: list[Model]
    """All that it may call."""

    def __init__(self, name: str, summary: str, shared: Shared) -> None:
        self.name = name
        self.summary = summary
        """What it does with a request, in plain words."""
        self._shared = shared
        self._meter = PublishedMeter(shared.metrics, name)

    @abstractmethod
    async def complete(self, body: Body, listener: Listener | None) -> Completion:
        """Return the completion, or raise ApiError. The listener gets its pieces, if it is one call's."""

    @asynccontextmanager
    async def _scope(
        self, question: Question | None, mode: CallMode, listener: Listener | None
    ) -> AsyncIterator[RequestScope]:
        """Give a request its scope, and record its question and calls however it ends."""
        shared = self._shared
        ledger = None
        if shared.record and question:
            ledger = RequestLedger(shared.record, None if self.passes_through else self.name, question)
        scope = RequestScope(shared.runtime, mode, self._meter, ledger, listener)
        try:
            yield scope
        finally:
            scope.end()
            for warning in scope.warnings:
                shared.notices.warn_once(warning)
            if ledger:
                await ledger.end()

    def _log_failures(self, calls: Sequence[tuple[Model, Reply]]) -> None:
        for model, reply in calls:
            if cause := cause_for_log(reply):
                self._shared.notices.warn(f"Calls to {model.name} fail: {cause}.")

    def _error_for(self, scope: RequestScope, replies: Sequence[Reply]) -> ApiError:
        """Return the error of a request whose calls gave nothing to send."""
        if scope.stopped:
            self._shared.notices.warn(f"Requests are refused. {scope.stopped}")
            return ApiError(429, "insufficient_quota", str(scope.stopped), headers=FINAL)
        failed = [reply for reply in replies if reply.finish in ("failed", "no_room")]
        if len(failed) == len(replies):
            return error_of(failed[-1])
        was_cut_off = any(reply.finish == "length" for reply in replies)
        cause = " They reached their cap, as when reasoning uses it up." if was_cut_off else ""
        return ApiError(502, "empty_reply", f"The model's replies were all empty.{cause}", headers=FINAL)

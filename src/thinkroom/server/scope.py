"""The scope of one request: a failed call never ends it, and nothing that it learns of a failure outlives it."""

from collections.abc import Sequence

from msgspec.structs import replace

from thinkroom.calls import retries
from thinkroom.calls.caller import ModelCaller
from thinkroom.calls.gate import CallMode
from thinkroom.calls.ledger import Ledger
from thinkroom.calls.spend import Meter
from thinkroom.core.call import NOTHING, Listener, Reply, Request
from thinkroom.core.errors import SpendReached, ThinkroomError
from thinkroom.models import CallError, Model
from thinkroom.runtime.runtime import Runtime
from thinkroom.runtime.scope import Scope

PATIENCE = {"rate_limit": 30.0, "unreachable": 10.0}
"""The seconds for which a call is tried again, by fault. These two cost nothing, so attempts are not counted."""
LONGEST_PAUSE = 2.0
"""Between attempts, so that a provider which is back is soon found to be."""


class ServingCaller(ModelCaller):
    """Retries for as long as a caller may be willing to wait. Each call backs off alone, and holds no other back."""

    def wait_or_give_up(self, error: CallError, attempt: int, seconds: float) -> float | None:
        never_reached = error.fault == "unreachable" and not self.connection.was_reached and attempt > 1
        if error.is_final or never_reached:
            return None
        if error.fault not in PATIENCE and attempt >= retries.ATTEMPTS.get(error.fault, 1):
            return None
        wait = max(retries.pause_after(error, attempt, LONGEST_PAUSE), retries.FIRST_WAIT / 2)
        return wait if seconds + wait <= PATIENCE.get(error.fault, max(PATIENCE.values())) else None


class RequestScope(Scope):
    """Makes one request's calls. With a listener, they are streamed to it."""

    caller_class = ServingCaller

    def __init__(
        self, runtime: Runtime, mode: CallMode, meter: Meter, ledger: Ledger | None, listener: Listener | None
    ) -> None:
        super().__init__(runtime, mode, ledger=ledger)
        self.meter = meter
        self.first_round = 0
        """How many calls went out first, before any reply could decide whether to make them."""
        self._listener = listener
        self._answering: set[Model] = set()
        self._last_failures: dict[Model, Reply] = {}

    def end(self) -> None:
        """Let go of the gates. They refer back to the scope, so its memory would wait for the garbage collector."""
        self._gates.clear()

    async def calls(self, asked: Sequence[tuple[Model, Request]]) -> list[Reply]:
        self.first_round = self.first_round or len(asked)
        down = {model: reply for model, reply in self._last_failures.items() if model not in self._answering}
        to_send = [(model, request) for model, request in asked if model not in down]
        replies = iter(await super().calls(to_send))
        return [down[model] if model in down else next(replies) for model, _ in asked]

    async def call(self, model: Model, request: Request) -> Reply:
        listener, self._listener = self._listener, None  # any later call is a verifier's
        try:
            reply = await super().call(model, replace(request, listener=listener) if listener else request)
        except SpendReached as stop:
            self.stopped = stop
            reply = Reply(finish="failed", usage=NOTHING)
        except ThinkroomError as error:
            reply = Reply(finish="failed", usage=NOTHING, error=str(error), fault="fatal")
        if reply.finish == "failed":
            self._last_failures[model] = reply
        else:
            self._answering.add(model)
        return reply

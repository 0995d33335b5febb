"""What the gate needs from a model."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Literal

from msgspec.structs import replace

from thinkroom.core.call import Message, Reply, Request, estimate_tokens
from thinkroom.models.settings import Settings

DEFAULT_CAP = 4096
REASONING_CAP = 16384
MESSAGE_OVERHEAD = 8
"""Tokens that a chat format adds around each message."""
TEMPLATE_OVERHEAD = 48
"""Tokens that a server may add to a whole prompt, such as a default system message."""

Fault = Literal["rate_limit", "server", "unreachable", "lost", "overflow", "rejected", "fatal"]


class CallError(Exception):
    """A call gave no reply. `fault` decides what the gate does about it.

    `rate_limit`, `server` and `unreachable` are retried. `lost` is too, but the provider may have billed it (a
    time-out, a dropped connection, an unreadable body). `overflow` and `rejected` fail this call alone, and `fatal`
    stops the command.
    """

    def __init__(self, fault: Fault, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.fault = fault
        self.retry_after = retry_after


class Model(ABC):
    """One model with its settings. Subclasses make exactly one attempt per call and leave the rest to the gate."""

    provider = ""
    concurrency = 8
    """Calls in flight at once, unless the user says otherwise."""
    counts_exactly = False

    def __init__(self, name: str, settings: Settings, endpoint: str = "") -> None:
        self.name = name
        self.settings = settings
        self.endpoint = endpoint
        self.label = self._label()
        self.identity = f"{endpoint} {self.provider}/{name}{settings.sampling()}"
        """All that decides what a prompt's samples look like: the ledger's key."""

    def set_price(self, read: float | None, written: float | None) -> None:
        self.settings = replace(self.settings, price_in=read, price_out=written)
        self.label = self._label()

    def _label(self) -> str:
        """For a provider's model, enough to open it again."""
        return f"{self.provider}/{self.name}{self.settings}" if self.provider else self.name

    @property
    def default_cap(self) -> int:
        reasons = self.settings.effort not in (None, "none")
        return self.settings.cap or (REASONING_CAP if reasons else DEFAULT_CAP + (self.settings.thinking or 0))

    @abstractmethod
    async def complete(self, request: Request) -> Reply:
        """Send the request, whose cap is always set. Raises CallError."""

    def count(self, text: str) -> int:
        """Tokens in a text; an estimate that errs high unless `counts_exactly`."""
        return estimate_tokens(text)

    def count_prompt(self, messages: Sequence[Message]) -> int:
        return sum(self.count(message.content) + MESSAGE_OVERHEAD for message in messages) + TEMPLATE_OVERHEAD

    async def close(self) -> None:  # noqa: B027  (most models hold nothing to close)
        """Release connections. The model may be used again afterwards."""

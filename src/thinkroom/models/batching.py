"""What the gate needs from a provider's batch API."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Mapping

from thinkroom.core.call import Reply, Request
from thinkroom.models.base import CallError
from thinkroom.models.remote import Remote

Results = dict[str, Reply | CallError]
CLOCK_SLACK = 120.0
"""The seconds by which a provider's clock may be behind ours."""


class BatchFailed(CallError):
    """The provider gave up on a whole batch, and billed nothing."""

    def __init__(self, cause: str) -> None:
        super().__init__("fatal", f"the batch failed: {cause}")


class Batching(Remote):
    """Requests go by ids of the caller's choosing. Every method raises CallError."""

    most_requests = 0
    most_bytes = 0

    @abstractmethod
    async def submit(self, tag: str, requests: Mapping[str, Request]) -> str:
        """Start a batch, and return the provider's id for it."""

    @abstractmethod
    async def find(self, tag: str, since: float, size: int, taken: Collection[str]) -> str | None:
        """The id of a batch whose submission may or may not have arrived; `taken` are known to be others."""

    @abstractmethod
    async def results(self, batch: str) -> Results | None:
        """None while it runs. Requests that expired or were cancelled are left out."""


def outcome(read: Callable[[], Reply]) -> Reply | CallError:
    try:
        return read()
    except CallError as error:
        return error

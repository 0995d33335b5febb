"""Calls through a provider's batch API: gather a round, submit it once, wait, and store what comes back."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable, Iterator
from typing import TypeVar

import msgspec

from thinkroom.calls.batch_book import BatchBook, Slot
from thinkroom.calls.line import Line
from thinkroom.calls.pace import wait_before_retry
from thinkroom.core.call import NOTHING, Reply, Request
from thinkroom.models import CallError
from thinkroom.models.batching import BatchFailed, Batching

T = TypeVar("T")
DISCOUNT = 0.5
ATTEMPTS = 3
QUIET = 0.2
"""A round is complete when no call has joined it for this many seconds."""
FIRST_POLL, LONGEST_POLL = 1.0, 60.0
GRACE = 5.0
"""The seconds in which a batch that was being submitted is sure to show in the provider's list."""


class Batches:
    def __init__(self, line: Line, model: Batching) -> None:
        self._line, self._model, self._book = line, model, BatchBook(line.ledger)
        self._round: dict[Slot, Request] = {}
        self._gathering: asyncio.Task[None] | None = None
        self._followers: dict[str, asyncio.Task[None]] = {}
        self._errors: dict[Slot, CallError] = {}

    def holds(self, slot: Slot) -> bool:
        return self._book.tag_of(slot) is not None

    async def buy(self, slot: Slot, request: Request) -> Reply:
        """Failed and expired requests go out again in the next round."""
        line, error = self._line, None
        for _ in range(ATTEMPTS):
            hold = None if self.holds(slot) else await line.reserve(request, discount=DISCOUNT)
            try:
                if hold:
                    await self._join_round(slot, request)
                if tag := self._book.tag_of(slot):
                    if tag not in self._followers:
                        self._followers[tag] = asyncio.create_task(self._follow(tag))
                    await asyncio.shield(self._followers[tag])
            finally:
                reply = line.ledger.find(*slot)
                usage = reply.usage if reply else NOTHING
                line.spend.settle(hold, usage, line.cost(usage, DISCOUNT))
            if reply:
                return reply
            error = self._errors.pop(slot, None) or CallError("server", "the batch expired or was cancelled")
            if error.fault == "fatal":
                raise line.stop(str(error))
            if error.fault in ("rejected", "overflow"):
                break
        return Reply(finish="failed", usage=NOTHING, cap=request.cap, error=str(error))

    def tasks(self) -> list[asyncio.Task[None]]:
        return [*filter(None, [self._gathering]), *self._followers.values()]

    async def _join_round(self, slot: Slot, request: Request) -> None:
        if not self._round:
            self._gathering = asyncio.create_task(self._gather())
        self._round[slot] = request
        if self._gathering:
            await asyncio.shield(self._gathering)

    async def _gather(self) -> None:
        size = 0
        while size != len(self._round):
            size = len(self._round)
            await asyncio.sleep(QUIET)
        requests, self._round = self._round, {}
        for part in self._split(requests):
            await self._submit(part)

    def _split(self, requests: dict[Slot, Request]) -> Iterator[dict[Slot, Request]]:
        part: dict[Slot, Request] = {}
        size = 0
        for slot, request in requests.items():
            weight = len(json.dumps([[m.content for m in request.messages], request.schema])) + 1000
            if part and (len(part) >= self._model.most_requests or size + weight > self._model.most_bytes):
                yield part
                part, size = {}, 0
            part[slot], size = request, size + weight
        yield part

    async def _submit(self, part: dict[Slot, Request]) -> None:
        self._model.key()  # a missing key must not leave a batch on record
        tag = self._book.open(self._model, part)
        batch = self._book.read(tag)
        requests = {_name(slot): part[slot] for slot in (batch.slots if batch else ())}
        attempt = 0
        while requests:
            attempt += 1
            try:
                self._book.submitted(tag, await self._model.submit(tag, requests))
                return
            except CallError as error:
                if error.fault in ("lost", "server") and await self._locate(tag):
                    return
                if (wait := wait_before_retry(error, attempt)) is None:
                    self._book.close(tag, None, {})
                    raise self._line.stop(f"the batch was not accepted: {error}") from None
                await asyncio.sleep(wait)
        self._book.close(tag, None, {})

    async def _locate(self, tag: str) -> str | None:
        """The provider's id for a batch on record, which is asked for where the submission's answer never came."""
        if (batch := self._book.read(tag)) and not batch.remote:
            await asyncio.sleep(max(0.0, batch.created + GRACE - time.time()))
        if not (batch := self._book.read(tag)) or batch.remote:
            return batch.remote if batch else None
        found = await self._patiently(
            lambda: self._model.find(tag, batch.created, len(batch.slots), self._book.remotes())
        )
        if found:
            self._book.submitted(tag, found)
        return found

    async def _follow(self, tag: str) -> None:
        remote, wait = await self._locate(tag), FIRST_POLL
        if not remote or not (batch := self._book.read(tag)):
            self._book.close(tag, None, {})
            return
        try:
            while (results := await self._patiently(lambda: self._model.results(remote))) is None:
                await asyncio.sleep(wait)
                wait = min(LONGEST_POLL, 1.5 * wait)
        except BatchFailed as failure:
            self._book.close(tag, remote, {})
            raise self._line.stop(str(failure)) from None
        replies = {}
        for slot in batch.slots:
            result = results.get(_name(slot))
            if isinstance(result, Reply):
                usd = self._line.cost(result.usage, DISCOUNT)
                replies[slot] = (msgspec.structs.replace(result, cap=slot[2]), usd)
                self._line.meter.add(result.usage.total, usd)
            elif result:
                self._errors[slot] = result
        self._book.close(tag, remote, replies)

    async def _patiently(self, ask: Callable[[], Awaitable[T]]) -> T:
        """Asking after a batch is free, so it is retried. If that gives up, the batch stays on record."""
        attempt = 0
        while True:
            attempt += 1
            try:
                return await ask()
            except BatchFailed:
                raise
            except CallError as error:
                if (wait := wait_before_retry(error, (attempt + 3) // 4)) is None:
                    raise self._line.stop(f"{error}. The batch is still on record: run the command again") from None
                await asyncio.sleep(wait)


def _name(slot: Slot) -> str:
    return f"{slot[0].hex()}-{slot[1]}-{slot[2]}"

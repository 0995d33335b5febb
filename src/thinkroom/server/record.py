"""Keeping requests and their calls in a ledger, for `plan`, `run` and `compare` to use."""

import asyncio
import re
import sqlite3
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from thinkroom.calls.database import Database
from thinkroom.calls.deleting import bytes_in_use, delete_oldest_request
from thinkroom.calls.ledger import Ledger, Slot, add_call, add_prompt, prompt_key
from thinkroom.core.call import Reply, Request
from thinkroom.core.errors import InputError, ThinkroomError
from thinkroom.core.question import Question
from thinkroom.core.traffic import SAMPLES_APART, encode_request, with_request_id, without_bookkeeping
from thinkroom.models import Model

STALLED_SECONDS = 1.0
"""If nothing is written for so long, as when another process holds the ledger, replies stop waiting for it."""
MOST_UNWRITTEN = 5000
"""The requests that may wait in memory for a stalled ledger. Further ones are not recorded."""
NO_SAMPLE = -1
"""The number of a call that is no single sample, as it asked for several. It is never reused."""
MOST_DELETED = 20
"""The old requests that one new request may delete, so that a lowered limit holds no reply up."""
_SIZE = re.compile(r"(\d{1,12}(?:\.\d+)?)\s*([kmg])b?", re.I)
_BYTES = {"k": 10**3, "m": 10**6, "g": 10**9}


class Record:
    """A ledger that only its owner may read, and that is kept under a size. `warn` is told when that fails."""

    def __init__(self, path: Path, limit: str | int, warn: Callable[[str], None]) -> None:
        self.database = Database(path.absolute(), is_private=True)
        self.warn = warn
        self._limit = _bytes_in(limit)
        self._unwritten: set[asyncio.Task[None]] = set()
        self._written = 0

    async def write(self, work: Callable[[sqlite3.Connection], None]) -> None:
        """Write a request, and wait for that as long as the ledger is getting through its queue.

        The wait slows callers to the ledger's pace. Without it, heavy traffic would pile up in memory.
        """
        if len(self._unwritten) >= MOST_UNWRITTEN:
            self.warn(f"Requests are answered, but not recorded, as {MOST_UNWRITTEN:,} are waiting for the ledger.")
            return
        writing = asyncio.create_task(self._write_or_warn(work))
        self._unwritten.add(writing)
        writing.add_done_callback(self._unwritten.discard)
        while not writing.done():
            written_before = self._written
            await asyncio.wait([writing], timeout=STALLED_SECONDS)
            if not writing.done() and self._written == written_before:
                self.warn("The ledger is busy, so requests are recorded late.")
                return

    async def _write_or_warn(self, work: Callable[[sqlite3.Connection], None]) -> None:
        try:
            await self.database.run(work)
            self._written += 1
        except ThinkroomError as error:
            self.warn(f"Requests are answered, but not recorded. {error}")

    def trim(self, db: sqlite3.Connection, newest: int) -> None:
        """Delete the oldest requests while the ledger is over its limit. Calls that commands have bought stay."""
        for _ in range(MOST_DELETED):
            if bytes_in_use(db) <= self._limit:
                return
            if not delete_oldest_request(db, spared=newest):
                self.warn("The ledger is past --record-limit with no older request, so only the latest is kept.")
                return
            self.warn("The record has reached --record-limit, so its oldest requests make way for new ones.")


@dataclass(frozen=True)
class _PaidCall:
    model: Model
    request: Request
    reply: Reply
    usd: float | None


class RequestLedger(Ledger):
    """The ledger of one request. It serves no stored reply, and writes the request with its calls when it ends.

    Its samples keep the order in which they were asked for. In the order of their arrival the short ones would come
    first, and a probe that reused those would be misled. A repeat of a request numbers its own apart.
    """

    def __init__(self, record: Record, plan: str | None, question: Question) -> None:
        super().__init__(None)
        assert question.chat is not None
        chat = replace(question.chat, fields=without_bookkeeping(question.chat.fields))
        self._record = record
        self._plan = plan
        self._question = with_request_id(replace(question, chat=chat))
        self._unwritten: list[_PaidCall] = []
        self._has_ended = False
        self._row: int | None = None
        self._first_sample: int | None = None

    async def store(self, slot: Slot, model: Model, request: Request, reply: Reply, usd: float | None) -> None:
        self._unwritten.append(_PaidCall(model, request, reply, usd))
        if self._has_ended:  # its caller hung up while this call was in flight
            await self.end()

    async def end(self) -> None:
        """Write what there is. A request on which nothing was spent, such as one that was refused, is left out."""
        self._has_ended = True
        calls, self._unwritten = self._unwritten, []
        if calls:
            await self._record.write(partial(self._write, calls))

    def _write(self, calls: list[_PaidCall], db: sqlite3.Connection) -> None:
        if self._row is None:
            row = (time.time(), self._plan, encode_request(self._question))
            self._row = db.execute("INSERT INTO requests (created, plan, question) VALUES (?, ?, ?)", row).lastrowid
        assert self._row is not None
        for call in calls:
            question = self._question if call.request.question else None
            request = replace(call.request, fields=without_bookkeeping(call.request.fields), question=question)
            prompt = prompt_key(call.model, request)
            slot = Slot(prompt, self._sample_number(db, prompt, call), request.cap or 0)
            add_prompt(db, slot, call.model, request)
            add_call(db, slot, call.reply, call.usd, request=self._row)
        self._record.trim(db, self._row)

    def _sample_number(self, db: sqlite3.Connection, prompt: bytes, call: _PaidCall) -> int:
        verbatim = call.request.verbatim or {}
        if verbatim.get("n") not in (None, 1):
            return NO_SAMPLE
        if verbatim.get("seed") is not None or call.model.settings.seed is not None:
            return call.request.sample  # a repeat is a copy, and must not pass for a new sample
        if self._first_sample is None:
            (last,) = db.execute("SELECT MAX(sample) FROM calls WHERE prompt = ?", (prompt,)).fetchone()
            self._first_sample = 0 if last is None else (last // SAMPLES_APART + 1) * SAMPLES_APART
        return self._first_sample + call.request.sample


def _bytes_in(size: str | int) -> int:
    if isinstance(size, int) and size > 0:
        return size
    found = _SIZE.fullmatch(str(size).strip())
    if not found or not float(found[1]):
        raise InputError(f"--record-limit is {size!r}. Give a size, such as 500MB or 2GB.")
    return int(float(found[1]) * _BYTES[found[2].lower()])

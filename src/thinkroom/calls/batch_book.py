"""The ledger's record of the batches that are out, so that a killed command finds them again."""

import sqlite3
import time
import uuid
from collections.abc import Mapping

from msgspec import Struct

from thinkroom.calls.database import Database
from thinkroom.calls.ledger import Slot, add_call, add_prompt, batch_of
from thinkroom.core.call import Reply, Request
from thinkroom.models import Model


class OpenBatch(Struct, frozen=True):
    """A batch whose replies are not stored yet."""

    created: float
    remote: str | None
    """The provider's id for it, once that is known."""
    slots: list[Slot]


class BatchBook:
    """Knows each batch by a tag of ours, which exists before the provider has given it an id."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def tag_of(self, slot: Slot) -> str | None:
        """Return the tag of the open batch that holds a call, if any does."""
        return await self._database.run(lambda db: batch_of(db, slot))

    async def open(self, model: Model, requests: Mapping[Slot, Request]) -> str:
        """Record a batch before it is submitted, and return its tag.

        A call that another process has just taken stays in that process's batch.
        """
        tag = f"thinkroom-{uuid.uuid4().hex}"

        def write(db: sqlite3.Connection) -> None:
            db.execute("INSERT INTO batches VALUES (?, ?, ?, NULL)", (tag, model.label, time.time()))
            for slot, request in requests.items():
                add_prompt(db, slot, model, request)
                db.execute("INSERT OR IGNORE INTO batched VALUES (?, ?, ?, ?)", (*slot, tag))

        await self._database.run(write)
        return tag

    async def read(self, tag: str) -> OpenBatch | None:
        """Return a batch, or None if it has been closed."""

        def read(db: sqlite3.Connection) -> OpenBatch | None:
            row = db.execute("SELECT created, remote FROM batches WHERE tag = ?", (tag,)).fetchone()
            slots = db.execute("SELECT prompt, sample, cap FROM batched WHERE batch = ?", (tag,)).fetchall()
            return OpenBatch(row[0], row[1], [Slot(*slot) for slot in slots]) if row else None

        return await self._database.run(read)

    async def remotes(self) -> set[str]:
        """Return the provider's ids of every batch, open or done, that this ledger knows."""
        rows = await self._database.rows("SELECT remote FROM batches UNION SELECT batch FROM calls")
        return {remote for (remote,) in rows if remote}

    async def submitted(self, tag: str, remote: str) -> None:
        """Record the provider's id for a batch."""
        await self._database.rows("UPDATE batches SET remote = ? WHERE tag = ?", remote, tag)

    async def close(self, tag: str, remote: str | None, replies: Mapping[Slot, tuple[Reply, float | None]]) -> bool:
        """Store the replies, each with its cost, and forget the batch in one step.

        Returns False, and stores nothing, where someone else has done so already.
        """

        def write(db: sqlite3.Connection) -> bool:
            db.execute("DELETE FROM batched WHERE batch = ?", (tag,))
            if not db.execute("DELETE FROM batches WHERE tag = ?", (tag,)).rowcount:
                return False
            for slot, (reply, usd) in replies.items():
                add_call(db, slot, reply, usd, remote)
            return True

        return await self._database.run(write)

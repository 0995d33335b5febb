"""The ledger's record of the batches that are out, so that a killed command finds them again."""

import time
import uuid
from collections.abc import Mapping

from msgspec import Struct

from thinkroom.calls.ledger import Ledger, add_call, add_prompt
from thinkroom.core.call import Reply, Request
from thinkroom.models import Model

Slot = tuple[bytes, int, int]
"""A call: its prompt's key, its sample and its cap."""


class OpenBatch(Struct, frozen=True):
    created: float
    remote: str | None
    slots: list[Slot]


class BatchBook:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def tag_of(self, slot: Slot) -> str | None:
        with self._ledger.transaction() as db:
            row = db.execute("SELECT batch FROM batched WHERE prompt = ? AND sample = ? AND cap = ?", slot).fetchone()
        return str(row[0]) if row else None

    def open(self, model: Model, requests: Mapping[Slot, Request]) -> str:
        """Written before anything is submitted. A call that another process has just taken stays in its batch."""
        tag = f"thinkroom-{uuid.uuid4().hex}"
        with self._ledger.transaction() as db:
            db.execute("INSERT INTO batches VALUES (?, ?, ?, NULL)", (tag, model.label, time.time()))
            for slot, request in requests.items():
                add_prompt(db, slot[0], model, request)
                db.execute("INSERT OR IGNORE INTO batched VALUES (?, ?, ?, ?)", (*slot, tag))
        return tag

    def read(self, tag: str) -> OpenBatch | None:
        with self._ledger.transaction() as db:
            row = db.execute("SELECT created, remote FROM batches WHERE tag = ?", (tag,)).fetchone()
            slots = db.execute("SELECT prompt, sample, cap FROM batched WHERE batch = ?", (tag,)).fetchall()
        return OpenBatch(row[0], row[1], slots) if row else None

    def remotes(self) -> set[str]:
        """The provider's ids of every batch, open or done, that this ledger knows."""
        with self._ledger.transaction() as db:
            return {row[0] for row in db.execute("SELECT remote FROM batches UNION SELECT batch FROM calls") if row[0]}

    def submitted(self, tag: str, remote: str) -> None:
        with self._ledger.transaction() as db:
            db.execute("UPDATE batches SET remote = ? WHERE tag = ?", (remote, tag))

    def close(self, tag: str, remote: str | None, replies: Mapping[Slot, tuple[Reply, float | None]]) -> None:
        """Store the replies and forget the batch in one step, unless another process has done so."""
        with self._ledger.transaction() as db:
            db.execute("DELETE FROM batched WHERE batch = ?", (tag,))
            if db.execute("DELETE FROM batches WHERE tag = ?", (tag,)).rowcount:
                for (key, sample, _), (reply, usd) in replies.items():
                    add_call(db, key, sample, reply, usd, remote)

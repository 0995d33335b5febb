"""Notes on stored drafts, made after the fact: how each was graded, and what a verifier made of it."""

import math
import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from thinkroom.calls.database import Database, is_read_only
from thinkroom.calls.ledger import Slot, StoredCall, has_other_gold, prompt_key, usable_calls
from thinkroom.core.call import Request
from thinkroom.models import Model


class Mark(NamedTuple):
    """What became of one draft. A `right` or a `score` of None leaves the one that is stored."""

    model: Model
    request: Request
    """The draft's request, as it was given to `Scope.calls`."""
    cap: int | None
    """The cap of its reply."""
    right: float | None = None
    """Its grade, from 0 to 1."""
    score: float | None = None
    """A verifier's score."""
    usd: float | None = 0.0
    """What that score cost, or None if that is unknown. It is stored only with a score."""


async def store_marks(database: Database, marks: Sequence[Mark], window: int | None) -> None:
    """Store the marks in one transaction. A ledger that is in memory or read-only does without them."""
    if not database.is_kept:
        return
    to_store = [mark for mark in marks if _has_something_to_store(mark)]
    if not to_store:
        return

    def write(db: sqlite3.Connection) -> None:
        try:
            for mark in to_store:
                _store_mark(db, mark, window)
        except sqlite3.OperationalError as error:
            if not is_read_only(error):
                raise

    await database.run(write)


def _has_something_to_store(mark: Mark) -> bool:
    return not mark.model.is_recorded and (mark.right is not None or mark.score is not None)


def _store_mark(db: sqlite3.Connection, mark: Mark, window: int | None) -> None:
    if mark.cap is None:  # The request was never sent.
        return
    request = replace(mark.request, cap=mark.cap, window=window)
    slot = Slot(prompt_key(mark.model, request), request.sample, mark.cap)
    call = _graded_call(list(usable_calls(db, slot, mark.model, request)), mark.cap)
    if call is None:
        return
    # A file can ask one question twice with two golds, and the ledger keeps only one of them.
    is_for_other_gold = request.question is not None and has_other_gold(db, slot, request.question)
    if mark.right is not None and not is_for_other_gold:
        db.execute("UPDATE calls SET grade = ? WHERE id = ?", (float(mark.right), call.id))
    if mark.score is not None and not math.isnan(mark.score):
        statement = "UPDATE calls SET verifier_score = ?, verifier_usd = ? WHERE id = ?"
        db.execute(statement, (float(mark.score), mark.usd, call.id))


def _graded_call(calls: list[StoredCall], cap: int) -> StoredCall | None:
    """Return the call whose whole reply was served under this cap, or None if there is none or it cannot be told.

    A look-up serves the first call. A later one at this very cap was made at the same moment as the first, and
    whoever made it was given its own reply.
    """
    if not calls:
        return None
    first, *later = calls
    if first.is_cut_by(cap):
        return None
    if any(call.reply.cap == cap and call.reply.said != first.reply.said for call in later):
        return None
    return first

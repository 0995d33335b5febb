"""Every paid call, stored the moment it returns."""

import hashlib
import json
import sqlite3
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from thinkroom.calls.database import Database, is_read_only
from thinkroom.core.call import Reply, Request, Usage
from thinkroom.core.message import Message
from thinkroom.core.question import Question
from thinkroom.models import Model

KEY_BYTES = 16
"""Of a prompt's hash. At 128 bits, two prompts never share a key by chance."""


class Slot(NamedTuple):
    """Where a call is filed: its prompt's key, which sample of that prompt it is, and its cap."""

    prompt: bytes
    sample: int
    cap: int


class StoredCall(NamedTuple):
    """A call's row in the ledger, and its whole reply."""

    id: int
    reply: Reply

    def is_cut_by(self, cap: int) -> bool:
        """Say whether a call with this cap would have had only the start of the reply."""
        output = self.reply.usage.output
        return cap != self.reply.cap and (output is None or output > cap)


def prompt_key(model: Model, request: Request) -> bytes:
    """Return the hash of all that decides what a prompt's samples look like. Stored calls are found by it."""
    turns = [message.as_dict() if message.original else (message.role, message.content) for message in request.messages]
    asked = [model.identity, turns, request.schema]
    if request.fields:
        asked.append(request.fields)
    return hashlib.sha256(json.dumps(asked, sort_keys=True).encode()).digest()[:KEY_BYTES]


class Ledger:
    """The stored calls. With no database it keeps nothing, so that every call is a fresh one.

    A call that the database lacks is looked for in the `sources`.
    """

    def __init__(self, database: Database | None, sources: Sequence[Database] = ()) -> None:
        self.database = database
        self._sources = sources

    async def look_up(self, slot: Slot, model: Model, request: Request) -> tuple[Reply | None, bool]:
        """Return a call's stored reply, if it has one, and whether the call is in a batch that is still out."""

        def read(db: sqlite3.Connection) -> tuple[Reply | None, bool]:
            if request.question:
                _update_gold(db, slot, request.question)
            return _find_reply(db, slot, model, request), batch_of(db, slot) is not None

        reply, is_in_batch = await self.database.run(read) if self.database else (None, False)
        for source in self._sources:
            reply = reply or await source.run(lambda db: _find_reply(db, slot, model, request))
        return reply, is_in_batch

    async def require_writable(self) -> None:
        """Raise an error unless a reply can be stored. It is asked before any is paid for."""
        if self.database:
            await self.database.require_writable()

    async def store(self, slot: Slot, model: Model, request: Request, reply: Reply, usd: float | None) -> None:
        """Store a reply with its prompt and its cost."""

        def write(db: sqlite3.Connection) -> None:
            add_prompt(db, slot, model, request)
            add_call(db, slot, reply, usd)

        if self.database:
            await self.database.run(write)

    async def was_cut_short(self, slot: Slot) -> bool:
        """Say whether this sample has been cut off before, at any cap."""
        query = "SELECT 1 FROM calls WHERE prompt = ? AND sample = ? AND finish = 'length'"
        return bool(self.database and await self.database.rows(query, slot.prompt, slot.sample))

    async def mark_cut_input(self, slot: Slot) -> None:
        """Note that the server did not read the whole prompt, so that the call is made again once that is mended."""
        query = "UPDATE calls SET finish = 'cut_input' WHERE prompt = ? AND sample = ? AND finish != 'failed'"
        if self.database:
            await self.database.run(lambda db: _write_if_allowed(db, query, slot.prompt, slot.sample))

    async def prompt_sizes(self, model: Model) -> list[tuple[tuple[Message, ...], int]]:
        """Return the model's stored prompts, each with the tokens that it counted in it."""
        query = (
            "SELECT messages, fields, MAX(input) FROM prompts JOIN calls ON prompt = key"
            " WHERE model = ? AND input IS NOT NULL GROUP BY key"
        )

        def read(db: sqlite3.Connection) -> list[tuple[tuple[Message, ...], int]]:
            rows = db.execute(query, (model.label,))
            return [(_stored_request(chat, fields).counted, tokens) for chat, fields, tokens in rows]

        return await self.database.run(read) if self.database else []


def _stored_request(chat: str, fields: str | None) -> Request:
    return Request(tuple(map(Message.from_dict, json.loads(chat))), fields=json.loads(fields or "null"))


def has_other_gold(db: sqlite3.Connection, slot: Slot, question: Question) -> bool:
    """Say whether the question has a gold answer, and its prompt is stored with another one or with none."""
    if question.shown_gold is None:
        return False
    stored = db.execute("SELECT question FROM prompts WHERE key = ?", (slot.prompt,)).fetchone()
    return stored is not None and json.loads(stored[0] or "{}").get("gold") != question.shown_gold


def _update_gold(db: sqlite3.Connection, slot: Slot, question: Question) -> None:
    """File the question anew beside its prompt if its gold answer has changed, which makes its grades void."""
    if not has_other_gold(db, slot, question):
        return
    _write_if_allowed(db, "UPDATE prompts SET question = ? WHERE key = ?", json.dumps(_as_row(question)), slot.prompt)
    _write_if_allowed(db, "UPDATE calls SET grade = NULL WHERE prompt = ?", slot.prompt)


def _write_if_allowed(db: sqlite3.Connection, statement: str, *values: object) -> None:
    """Make a correction that a read-only ledger can do without."""
    try:
        db.execute(statement, values)
    except sqlite3.OperationalError as error:
        if not is_read_only(error):
            raise


def _find_reply(db: sqlite3.Connection, slot: Slot, model: Model, request: Request) -> Reply | None:
    """Return the stored reply for a call, cut down from a higher cap if need be."""
    call = next(usable_calls(db, slot, model, request), None)
    if call is None:
        return None
    if call.reply.cap == slot.cap:
        return replace(call.reply, raw_usage=None)
    reply = call.reply.within(slot.cap)
    return replace(reply, score=None) if call.is_cut_by(slot.cap) else reply


def usable_calls(db: sqlite3.Connection, slot: Slot, model: Model, request: Request) -> Iterator[StoredCall]:
    """Yield the stored calls that could serve a call, the oldest first.

    A reply that finished under a lower cap is not used: keeping the short replies and drawing the long ones again
    would make replies look shorter, and so better, than they are.
    """
    rows = db.execute(
        "SELECT id, text, finish, cap, seconds, score, tool_calls, raw_usage,"
        " input, output, cache_read, cache_write, reasoning"
        " FROM calls WHERE prompt = ? AND sample = ? AND finish NOT IN ('failed', 'cut_input')"
        " AND (cap = ?3 OR (?4 AND cap > ?3 AND (output >= 0 OR finish = 'length'))) ORDER BY id",
        (*slot, model.is_only_cut_by(slot.cap)),
    ).fetchall()
    for call_id, text, finish, cap, seconds, score, tool_calls, raw_usage, *tokens in rows:
        calls, raw = json.loads(tool_calls or "null"), json.loads(raw_usage or "null")
        reply = Reply(text, finish, Usage(*tokens), cap, raw_usage=raw, seconds=seconds, tool_calls=calls, score=score)
        if not model.has_more_room_than(reply, request):
            yield StoredCall(call_id, reply)


def batch_of(db: sqlite3.Connection, slot: Slot) -> str | None:
    """Return the tag of the open batch that holds a call, if any does."""
    row = db.execute("SELECT batch FROM batched WHERE prompt = ? AND sample = ? AND cap = ?", slot).fetchone()
    return str(row[0]) if row else None


def add_prompt(db: sqlite3.Connection, slot: Slot, model: Model, request: Request) -> None:
    """Write a prompt, unless it is there already."""
    about = json.dumps(_as_row(request.question)) if request.question else None
    messages = json.dumps([message.as_dict() for message in request.messages])
    fields = dict(request.fields or {})
    if request.schema is not None:
        fields["response_format"] = {"type": "json_schema", "json_schema": {"schema": request.schema}}
    row = (slot.prompt, model.label, messages, about, json.dumps(fields) if fields else None)
    db.execute("INSERT OR IGNORE INTO prompts VALUES (?, ?, ?, ?, ?)", row)


def _as_row(question: Question) -> dict[str, object]:
    """Return a question as a row of a file, which `ledger --samples` writes out."""
    row: dict[str, object] = {"id": question.id}
    if question.chat:
        row |= {"messages": question.chat.as_list(), **(question.chat.fields or {})}
    else:
        row["question"] = question.text
    return row | {"gold": question.shown_gold, "choices": question.choices}


def add_call(
    db: sqlite3.Connection,
    slot: Slot,
    reply: Reply,
    usd: float | None,
    batch: str | None = None,
    request: int | None = None,
) -> None:
    """Write one call. `batch` is the provider's id of the batch that it came in, and `request` the one it served."""
    call = {
        "prompt": slot.prompt,
        "sample": slot.sample,
        "cap": reply.cap,
        "created": time.time(),
        "finish": reply.finish,
        "text": reply.text,
        **msgspec.structs.asdict(reply.usage),
        "raw_usage": json.dumps(reply.raw_usage) if reply.raw_usage else None,
        "usd": usd,
        "batch": batch,
        "seconds": reply.seconds,
        "tool_calls": json.dumps(reply.tool_calls) if reply.tool_calls else None,
        "score": reply.score,
        "request": request,
    }
    placeholders = ", ".join(f":{column}" for column in call)
    db.execute(f"INSERT INTO calls ({', '.join(call)}) VALUES ({placeholders})", call)

"""Every paid call, stored the moment it returns."""

import hashlib
import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from thinkroom.calls.schema import migrate
from thinkroom.core.call import Message, Reply, Request, Usage
from thinkroom.core.errors import InputError, ThinkroomError
from thinkroom.models import Model

DEFAULT_PATH = ".thinkroom/ledger.db"


def prompt_key(model: Model, request: Request) -> bytes:
    asked = [model.identity, [(message.role, message.content) for message in request.messages], request.schema]
    return hashlib.sha256(json.dumps(asked, sort_keys=True).encode()).digest()[:16]


class Ledger:
    """An SQLite file in WAL mode, which survives a kill and can be shared. With no path it lives in memory."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self._db: sqlite3.Connection | None = None

    def find(self, key: bytes, sample: int, cap: int) -> Reply | None:
        """The stored reply for a call, cut down from a higher cap if need be.

        A reply that finished under a lower cap is not used: keeping the short replies and drawing the long ones
        again would make replies look shorter, and so better, than they are.
        """
        with self.transaction() as db:
            row = db.execute(
                "SELECT text, finish, cap, input, output, cache_read, cache_write, reasoning FROM calls"
                " WHERE prompt = ? AND sample = ? AND finish NOT IN ('failed', 'cut_input')"
                " AND (cap = ?3 OR (cap > ?3 AND output IS NOT NULL)) ORDER BY id LIMIT 1",
                (key, sample, cap),
            ).fetchone()
        if row is None:
            return None
        reply = Reply(row[0], row[1], Usage(*row[3:]), row[2])
        return reply if reply.cap == cap else reply.within(cap)

    def store(self, key: bytes, model: Model, request: Request, reply: Reply, usd: float | None) -> None:
        with self.transaction() as db:
            add_prompt(db, key, model, request)
            add_call(db, key, request.sample, reply, usd)

    def was_cut_short(self, key: bytes, sample: int) -> bool:
        with self.transaction() as db:
            query = "SELECT 1 FROM calls WHERE prompt = ? AND sample = ? AND finish = 'length'"
            return db.execute(query, (key, sample)).fetchone() is not None

    def mark_cut_input(self, key: bytes, sample: int) -> None:
        """The server did not read the whole prompt, so the call is made again once that is mended."""
        with self.transaction() as db:
            query = "UPDATE calls SET finish = 'cut_input' WHERE prompt = ? AND sample = ? AND finish != 'failed'"
            db.execute(query, (key, sample))

    def prompt_sizes(self, model: Model) -> Iterator[tuple[Request, int]]:
        """The model's stored prompts, with the tokens that it counted in each."""
        with self.transaction() as db:
            for messages, tokens in db.execute(
                "SELECT messages, MAX(input) FROM prompts JOIN calls ON prompt = key"
                " WHERE model = ? AND input IS NOT NULL GROUP BY key",
                (model.label,),
            ):
                yield Request(tuple(Message(**message) for message in json.loads(messages))), tokens

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._db or self._open() as db:
                yield db
        except (sqlite3.Error, OSError) as error:
            raise self._explain(error) from None

    def close(self) -> None:
        if self._db:
            self._db.close()
        self._db = None

    def _open(self) -> sqlite3.Connection:
        if self.path:
            self.path.parent.mkdir(parents=True, exist_ok=True)
        db = sqlite3.connect(self.path or ":memory:", timeout=60, isolation_level="IMMEDIATE")
        if problem := migrate(db):
            db.close()
            raise InputError(f"The ledger {self.path} {problem}.")
        with suppress(sqlite3.OperationalError):  # another process is making the same switch; it needs making once
            db.execute("PRAGMA journal_mode = WAL")
        db.execute("PRAGMA synchronous = NORMAL")
        self._db = db
        return db

    def _explain(self, error: sqlite3.Error | OSError) -> ThinkroomError:
        code = getattr(error, "sqlite_errorname", "")
        if code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            return InputError(
                f"The ledger {self.path} is damaged, or is no ledger ({error}). It was left as it is. "
                "Name another file with --ledger, or try the .recover command of sqlite3."
            )
        if code.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            return ThinkroomError(
                f"Cannot write the ledger {self.path} ({error}); the disk may be full. "
                "Free some space and run the command again: the stored calls are kept."
            )
        return ThinkroomError(f"Cannot use the ledger {self.path} ({error}). Name another file with --ledger.")


def add_prompt(db: sqlite3.Connection, key: bytes, model: Model, request: Request) -> None:
    asked = request.question
    question = asked and json.dumps(
        {"id": asked.id, "question": asked.text, "gold": asked.gold, "choices": asked.choices}
    )
    messages = json.dumps(msgspec.to_builtins(request.messages))
    db.execute("INSERT OR IGNORE INTO prompts VALUES (?, ?, ?, ?)", (key, model.label, messages, question))


def add_call(
    db: sqlite3.Connection, key: bytes, sample: int, reply: Reply, usd: float | None, batch: str | None = None
) -> None:
    text = reply.text.encode(errors="replace").decode()
    raw = json.dumps(reply.raw_usage) if reply.raw_usage else None
    db.execute(
        "INSERT INTO calls VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            key,
            sample,
            reply.cap,
            time.time(),
            reply.finish,
            text,
            *msgspec.structs.astuple(reply.usage),
            raw,
            usd,
            batch,
        ),
    )

"""The ledger's file format: an SQLite database whose `user_version` counts the migrations applied."""

import functools
import sqlite3

from thinkroom.core.errors import InputError
from thinkroom.models.address import without_keys

APPLICATION_ID = 0x54484E4B
"""The letters THNK, which mark an SQLite file as a ledger."""

MIGRATIONS: dict[str, tuple[str, ...]] = {
    "prompts, calls and batches": (
        """CREATE TABLE prompts (
            key BLOB PRIMARY KEY,   -- hash of the endpoint, model, sampling settings, messages and schema
            model TEXT NOT NULL,
            messages TEXT NOT NULL, -- JSON
            question TEXT           -- JSON, where the prompt is a bare question
        )""",
        """CREATE TABLE calls (
            id INTEGER PRIMARY KEY,
            prompt BLOB NOT NULL REFERENCES prompts,
            sample INTEGER NOT NULL,
            cap INTEGER NOT NULL,
            created REAL NOT NULL,
            finish TEXT NOT NULL,   -- 'failed' marks an attempt that gave nothing but may have been billed
            text TEXT NOT NULL,
            input INTEGER, output INTEGER, cache_read INTEGER, cache_write INTEGER, reasoning INTEGER,
            raw_usage TEXT,
            usd REAL,
            batch TEXT
        )""",
        "CREATE INDEX calls_by_sample ON calls (prompt, sample)",
        """CREATE TABLE batches (
            tag TEXT PRIMARY KEY,   -- ours, written before the batch is submitted
            model TEXT NOT NULL,
            created REAL NOT NULL,
            remote TEXT             -- the provider's id, once it is known
        )""",
        """CREATE TABLE batched (
            prompt BLOB NOT NULL REFERENCES prompts,
            sample INTEGER NOT NULL,
            cap INTEGER NOT NULL,
            batch TEXT NOT NULL REFERENCES batches,
            PRIMARY KEY (prompt, sample, cap)
        )""",
    ),
    # It is null where it is unknown: for calls stored by version 1, and for those in a batch.
    "the duration of each call": ("ALTER TABLE calls ADD COLUMN seconds REAL",),
    # Both are JSON in OpenAI's format, and null where there are none.
    "tools and tool calls": (
        "ALTER TABLE prompts ADD COLUMN fields TEXT",
        "ALTER TABLE calls ADD COLUMN tool_calls TEXT",
    ),
    # Calls are found by their prompts' hashes, which stay as they are.
    "no keys in the names of models": (
        "UPDATE prompts SET model = without_keys(model) WHERE model != without_keys(model)",
        "UPDATE batches SET model = without_keys(model)",
    ),
    # `score` is the reply's mean log-probability. The others are noted later, and are null until then.
    "scores and grades": (
        "ALTER TABLE calls ADD COLUMN score REAL",
        "ALTER TABLE calls ADD COLUMN grade REAL",
        "ALTER TABLE calls ADD COLUMN verifier_score REAL",
        "ALTER TABLE calls ADD COLUMN verifier_usd REAL",
    ),
    "the requests that a server recorded": (
        """CREATE TABLE requests (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            created REAL NOT NULL,
            plan TEXT,              -- the name of the plan that answered it; null if it was passed through
            question TEXT NOT NULL  -- JSON: the request as its caller made it, before any prompt of the plan's
        )""",
        "ALTER TABLE calls ADD COLUMN request INTEGER",
        "CREATE INDEX calls_by_request ON calls (request) WHERE request IS NOT NULL",
    ),
}
"""The statements that make each version from the one before. Add to the end, and never edit a released entry."""
VERSION = len(MIGRATIONS)


def is_current(db: sqlite3.Connection) -> bool:
    """Say whether the database is a ledger of this version."""
    return _read(db, "application_id") == APPLICATION_ID and _read(db, "user_version") == VERSION


def migrate(db: sqlite3.Connection, name: str) -> None:
    """Bring an empty database or an older ledger up to date, in one transaction. Anything else is left alone."""
    db.create_function("without_keys", 1, functools.cache(without_keys), deterministic=True)
    db.execute("PRAGMA secure_delete = ON")  # what is overwritten must not stay in the file's free space
    with db:
        db.execute("BEGIN IMMEDIATE")
        version = _read(db, "user_version")
        has_tables = db.execute("SELECT 1 FROM sqlite_master").fetchone()
        if has_tables and _read(db, "application_id") != APPLICATION_ID:
            raise InputError(f"The ledger {name} is some other program's database. Name another file with --ledger.")
        if version > VERSION:
            raise InputError(
                f"The ledger {name} was written by a newer thinkroom. Upgrade, or name another file with --ledger."
            )
        for statements in list(MIGRATIONS.values())[version:]:
            for statement in statements:
                db.execute(statement)
        db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {VERSION}")


def _read(db: sqlite3.Connection, pragma: str) -> int:
    return int(db.execute(f"PRAGMA {pragma}").fetchone()[0])

"""Ledgers as older releases wrote them, and ledgers that cannot be written."""

import sqlite3
from contextlib import closing

_COLUMNS_ADDED_IN = {
    2: [("calls", "seconds")],
    3: [("calls", "tool_calls"), ("prompts", "fields")],
    5: [("calls", "score"), ("calls", "grade"), ("calls", "verifier_score"), ("calls", "verifier_usd")],
    6: [("calls", "request")],
}


def downgrade(path, version):
    with closing(sqlite3.connect(path)) as db:
        if version < 6:
            db.executescript("DROP INDEX calls_by_request; DROP TABLE requests")
        for added_in, columns in _COLUMNS_ADDED_IN.items():
            if added_in > version:
                for table, column in columns:
                    db.execute(f"ALTER TABLE {table} DROP COLUMN {column}")
        db.execute(f"PRAGMA user_version = {version}")


def open_read_only(monkeypatch):
    """Have every file opened read-only. Permissions would not bind a test that is run as root."""
    connect = sqlite3.connect

    def read_only(path, **options):
        return connect(f"file:{path}?mode=ro", uri=True, **options) if path else connect(path, **options)

    monkeypatch.setattr(sqlite3, "connect", read_only)

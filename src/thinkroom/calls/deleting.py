"""Deleting from a ledger, so that no trace of the text stays in its file."""

import sqlite3


def delete_before(db: sqlite3.Connection, time: float) -> tuple[int, int]:
    """Delete the calls and the recorded requests from before a time, and return how many there were of each."""
    db.execute("PRAGMA secure_delete = ON")
    old_requests = "SELECT id FROM requests WHERE created < ?1"
    calls = db.execute(f"DELETE FROM calls WHERE created < ?1 OR request IN ({old_requests})", (time,)).rowcount
    requests = db.execute("DELETE FROM requests WHERE created < ?", (time,)).rowcount
    db.execute("DELETE FROM prompts WHERE key NOT IN (SELECT prompt FROM calls UNION SELECT prompt FROM batched)")
    return calls, requests


def delete_oldest_request(db: sqlite3.Connection, spared: int) -> bool:
    """Delete the oldest recorded request but the spared one, with its calls. Say whether there was one."""
    (oldest,) = db.execute("SELECT MIN(id) FROM requests").fetchone()
    if oldest is None or oldest == spared:
        return False
    db.execute("PRAGMA secure_delete = ON")
    prompts = db.execute("SELECT DISTINCT prompt FROM calls WHERE request = ?", (oldest,)).fetchall()
    db.execute("DELETE FROM calls WHERE request = ?", (oldest,))
    db.execute("DELETE FROM requests WHERE id = ?", (oldest,))
    db.executemany(
        "DELETE FROM prompts WHERE key = ?1 AND NOT EXISTS (SELECT 1 FROM calls WHERE prompt = ?1)"
        " AND NOT EXISTS (SELECT 1 FROM batched WHERE prompt = ?1)",
        prompts,
    )
    return True


def give_space_back(db: sqlite3.Connection) -> None:
    """Shrink the file, and empty its log, which may hold what was deleted. No transaction may be open."""
    db.execute("VACUUM")
    db.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def bytes_in_use(db: sqlite3.Connection) -> int:
    """Return the size of the file without its free pages."""
    pages, free, size = (db.execute(f"PRAGMA {name}").fetchone()[0] for name in _SIZE_PRAGMAS)
    return int((pages - free) * size)


_SIZE_PRAGMAS = ("page_count", "freelist_count", "page_size")

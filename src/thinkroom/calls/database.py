"""The ledger's SQLite file: opening it, using it off the event loop, and explaining what goes wrong with it."""

import asyncio
import sqlite3
import stat
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from thinkroom.calls import schema
from thinkroom.core.errors import InputError, ThinkroomError

T = TypeVar("T")
LOCK_SECONDS = 60
"""How long to wait for another process's write. A reply that is paid for is worth a long wait."""
OWNER_ONLY = 0o600
_SIGNATURE = b"SQLite format 3\0"


class Database:
    """An SQLite file in WAL mode, which survives a kill and can be shared. With no path it lives in memory.

    With `read_only`, a file is neither made nor brought up to date. With `is_private`, only its owner may read it.
    """

    def __init__(self, path: Path | None, read_only: bool = False, is_private: bool = False) -> None:
        self._is_private = is_private and not read_only
        self._path = path
        self._read_only = read_only
        self._db: sqlite3.Connection | None = None
        self._is_writable = False
        self._thread = ThreadPoolExecutor(1, "thinkroom-ledger")

    @property
    def is_kept(self) -> bool:
        """Whether it is a file, which later commands can use."""
        return self._path is not None

    async def run(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Do the work in one transaction, on the database's own thread. It is done even if its caller is cancelled."""

        def in_transaction() -> T:
            with self.transaction() as db:
                return work(db)

        return await self._on_own_thread(in_transaction)

    async def require_writable(self) -> None:
        """Raise an error if the file cannot be written. Only a real write shows that."""
        if not self._is_writable:
            await self.run(_try_writing)
            self._is_writable = True

    async def rows(self, query: str, *values: object) -> list[Any]:
        """Run one statement, and return its rows."""
        return await self.run(lambda db: db.execute(query, values).fetchall())

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Use the database on this thread, which may block. Code on an event loop calls `run` instead."""
        try:
            self._db = self._db or self._open()
            with self._db:
                yield self._db
        except (sqlite3.Error, OSError) as error:
            raise self._explain(error) from None

    def close(self) -> None:
        """Let go of the file. It is opened again if it is used again."""
        if self._db:
            self._db.close()
        self._db = None
        self._is_writable = False

    async def aclose(self) -> None:
        """Let go of the file, once all the work that was asked for is done."""
        await self._on_own_thread(self.close)

    async def _on_own_thread(self, work: Callable[[], T]) -> T:
        return await asyncio.shield(asyncio.get_running_loop().run_in_executor(self._thread, work))

    def _open(self) -> sqlite3.Connection:
        path = self._path
        if path and self._read_only and not path.exists():
            path = None
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
        if path and self._is_private:
            path.touch(OWNER_ONLY)
        db = sqlite3.connect(path or ":memory:", timeout=LOCK_SECONDS, isolation_level="IMMEDIATE")
        try:
            if not schema.is_current(db):
                db = self._brought_up_to_date(db)
        except BaseException:
            db.close()
            raise
        if path and self._is_private:  # only now is it known to be a ledger, and not a file that was named by mistake
            _make_private(path)
        with suppress(sqlite3.OperationalError):  # another process is making the same switch; it needs making once
            db.execute("PRAGMA journal_mode = WAL")
        db.execute("PRAGMA synchronous = NORMAL")
        if self._read_only:
            db.execute("PRAGMA query_only = ON")
        return db

    def _brought_up_to_date(self, db: sqlite3.Connection) -> sqlite3.Connection:
        """Migrate the database. One that may not be written is read through a migrated, temporary copy."""
        if not self._read_only:
            try:
                schema.migrate(db, str(self._path))
                return db
            except sqlite3.OperationalError as error:
                if not is_read_only(error):
                    raise
        copy = sqlite3.connect("", isolation_level="IMMEDIATE")
        with closing(db):
            db.backup(copy)
        schema.migrate(copy, str(self._path))
        copy.execute("PRAGMA query_only = ON")  # a call that is stored here would be lost
        return copy

    def _explain(self, error: sqlite3.Error | OSError) -> ThinkroomError:
        code = getattr(error, "sqlite_errorname", "")
        if code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            return InputError(
                f"The ledger {self._path} is damaged, or is no ledger ({error}). It was left as it is. "
                "Name another file with --ledger, or try the .recover command of sqlite3."
            )
        if code.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            return ThinkroomError(
                f"Cannot write the ledger {self._path} ({error}); the disk may be full. "
                "Free some space and run the command again: the stored calls are kept."
            )
        if is_read_only(error):
            return ThinkroomError(
                f"The ledger {self._path} is read-only, so a new call could not be stored. "
                "Make it and its folder writable, or name another file with --ledger."
            )
        return ThinkroomError(f"Cannot use the ledger {self._path} ({error}). Name another file with --ledger.")


def is_database(path: Path) -> bool:
    """Say whether a path is an SQLite file. A pipe is not read to find out."""
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(len(_SIGNATURE)) == _SIGNATURE
    return False


def is_private(path: Path) -> bool:
    """Say whether only its owner may read a file."""
    return not path.stat().st_mode & (stat.S_IRGRP | stat.S_IROTH)


def _make_private(path: Path) -> None:
    """Keep a database to its owner. SQLite gives new files beside it the same rights."""
    for suffix in ("", "-wal", "-shm"):
        with suppress(FileNotFoundError):
            Path(f"{path}{suffix}").chmod(OWNER_ONLY)


def _try_writing(db: sqlite3.Connection) -> None:
    """Write what is there already. A file that another process is writing to is writable, and is not waited for."""
    db.execute("PRAGMA busy_timeout = 0")
    try:
        db.execute(f"PRAGMA application_id = {schema.APPLICATION_ID}")
    except sqlite3.OperationalError as error:
        if not error.sqlite_errorname.startswith("SQLITE_BUSY"):
            raise
    finally:
        db.execute(f"PRAGMA busy_timeout = {1000 * LOCK_SECONDS}")


def is_read_only(error: Exception) -> bool:
    """Say whether an error is SQLite's refusal to write."""
    return str(getattr(error, "sqlite_errorname", "")).startswith("SQLITE_READONLY")

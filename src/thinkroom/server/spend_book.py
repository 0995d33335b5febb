"""What has been spent in each hour, day or month, in a small file that holds no text."""

import asyncio
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from thinkroom.core.errors import ThinkroomError

T = TypeVar("T")
APPLICATION_ID = 0x54485350
"""The letters THSP, which mark an SQLite file as a book of spending."""
VERSION = 1
LOCK_SECONDS = 10


class SpendBook:
    """Sums by account, which outlast a kill and which servers on one machine can share. With no path it is in memory.

    Its work is done on a thread of its own, in the order in which it was asked for.
    """

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._thread = ThreadPoolExecutor(1, "thinkroom-spend")
        self._db = self._thread.submit(self._explained, self._open).result()

    async def take(self, account: str, amount: float, limit: float) -> bool:
        """Add an amount to an account unless that would pass the limit, and say whether it was added."""

        def write() -> bool:
            with self._db:
                self._db.execute("INSERT OR IGNORE INTO spent VALUES (?, 0)", (account,))
                update = "UPDATE spent SET amount = amount + ?1 WHERE account = ?2 AND amount + ?1 <= ?3"
                return self._db.execute(update, (amount, account, limit)).rowcount == 1

        taking = asyncio.get_running_loop().run_in_executor(self._thread, self._explained, write)
        try:
            return await asyncio.shield(taking)
        except asyncio.CancelledError:
            taking.add_done_callback(lambda _: self._give_back(taking, account, amount))
            raise

    def correct(self, account: str, change: float) -> None:
        """Change an account's sum, without waiting for that. If it fails, the worst case that was taken stands."""

        def write() -> None:
            with suppress(sqlite3.Error), self._db:
                self._db.execute("UPDATE spent SET amount = amount + ? WHERE account = ?", (change, account))

        self._thread.submit(write)

    async def spent(self, account: str) -> float:
        """Return an account's sum."""

        def read() -> float:
            return float(
                self._db.execute("SELECT TOTAL(amount) FROM spent WHERE account = ?", (account,)).fetchone()[0]
            )

        return await asyncio.get_running_loop().run_in_executor(self._thread, self._explained, read)

    async def close(self) -> None:
        """Let go of the file, once all the corrections are written."""
        await asyncio.get_running_loop().run_in_executor(self._thread, self._db.close)

    def _give_back(self, taking: asyncio.Future[bool], account: str, amount: float) -> None:
        if not taking.exception() and taking.result():
            self.correct(account, -amount)

    def _open(self) -> sqlite3.Connection:
        if self._path:
            self._path.parent.mkdir(parents=True, exist_ok=True)
        db = sqlite3.connect(self._path or ":memory:", timeout=LOCK_SECONDS, isolation_level="IMMEDIATE")
        with db:
            db.execute("BEGIN IMMEDIATE")
            if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
                db.execute("CREATE TABLE spent (account TEXT PRIMARY KEY, amount REAL NOT NULL)")
                db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
                db.execute(f"PRAGMA user_version = {VERSION}")
            marks = [db.execute(f"PRAGMA {name}").fetchone()[0] for name in ("application_id", "user_version")]
        if marks != [APPLICATION_ID, VERSION]:
            db.close()
            raise sqlite3.DatabaseError("it is another program's, or a newer thinkroom's")
        with suppress(sqlite3.OperationalError):  # another server is making the same switch
            db.execute("PRAGMA journal_mode = WAL")
        db.execute("PRAGMA synchronous = NORMAL")
        return db

    def _explained(self, work: Callable[[], T]) -> T:
        try:
            return work()
        except (sqlite3.Error, OSError) as error:
            raise ThinkroomError(
                f"Cannot keep count of --spend in {self._path} ({error}). Name another folder with --ledger."
            ) from None

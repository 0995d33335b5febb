"""The ledger stores how long each call took, and older ledgers are migrated."""

import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

import thinkroom
from tests.support.data import ROOT, read_rows, sums
from tests.support.ledgers import downgrade, open_read_only
from tests.support.server import Raw, Say


def query(path, statement):
    with closing(sqlite3.connect(path)) as db:
        return db.execute(statement).fetchall()


@pytest.fixture
def old():
    return Path(shutil.copy(ROOT / "tests/release/19d0d7a/ledger.db", "old.db"))


def test_a_duration_is_the_models_own_time_without_our_queue(server):
    server.script = lambda asked: time.sleep(0.03) or (Raw(None) if len(server.asked) == 1 else Say())
    started = time.perf_counter()
    thinkroom.run(sums(1), "openai/m", base_url=server.url, strategy="vote:n=8", concurrency=1)
    elapsed = time.perf_counter() - started
    thinkroom.ledger(calls="calls.jsonl")
    seconds = [call["seconds"] for call in read_rows("calls.jsonl")]
    assert len(seconds) == 9  # the attempt that was lost has its duration too
    assert min(seconds) >= 0.03
    assert sum(seconds) <= elapsed  # the calls went one at a time, so waits in the queue would add up to more


def test_migration_keeps_every_row_and_leaves_old_durations_unknown(old):
    before = {table: query(old, f"SELECT * FROM {table}") for table in ("calls", "prompts")}
    assert query(old, "PRAGMA user_version") == [(1,)]

    thinkroom.run(sums(1), lambda prompt: "1", strategy="single", ledger=old)

    *migrated, new = query(old, "SELECT * FROM calls")
    assert query(old, "PRAGMA user_version") == [(6,)]
    assert migrated == [(*row, *[None] * 7) for row in before["calls"]]
    assert query(old, "SELECT * FROM prompts")[:-1] == [(*row, None) for row in before["prompts"]]
    assert query(old, f"SELECT seconds > 0 FROM calls WHERE id = {new[0]}") == [(1,)]


def test_reading_an_old_ledger_leaves_it_as_it_is(old):
    before = old.read_bytes()
    assert thinkroom.ledger(old, calls="calls.jsonl").models
    assert thinkroom.run(sums(1), lambda prompt: "1", strategy="single", ledger=old, dry_run=True).dry_run.calls == 1
    assert old.read_bytes() == before
    assert {call["seconds"] for call in read_rows("calls.jsonl")} == {None}


def test_an_old_ledger_that_cannot_be_written_still_serves_its_calls(server, monkeypatch):
    def run():
        return thinkroom.run(sums(3), "openai/m", base_url=server.url, strategy="single", ledger="old.db")

    run()
    downgrade("old.db", 1)
    open_read_only(monkeypatch)
    assert (run().reused_calls, query("old.db", "PRAGMA user_version")) == (3, [(1,)])

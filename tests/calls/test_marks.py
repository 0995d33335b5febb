"""The ledger keeps scores, grades and what verifiers made of drafts, and exports them."""

import asyncio
import math
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from msgspec.structs import replace

import thinkroom
from tests.support.data import read_rows
from tests.support.ledgers import downgrade, open_read_only
from thinkroom.calls.batch_book import BatchBook
from thinkroom.calls.database import Database
from thinkroom.calls.gate import CallMode
from thinkroom.calls.ledger import Ledger, Slot, prompt_key
from thinkroom.calls.marks import Mark
from thinkroom.core.call import Reply, Request, Usage
from thinkroom.core.message import Message
from thinkroom.core.question import Question
from thinkroom.models import open_model
from thinkroom.models.replay import Replay
from thinkroom.questions import read_questions
from thinkroom.questions.measure_cells import LOWEST_SCORE
from thinkroom.runtime.runtime import Runtime
from thinkroom.runtime.scope import Scope

PATH = Path("ledger.db")
MODEL = open_model(lambda prompt: "Answer: fresh")
CAP = 100


def draft(sample=0, text="Why?", gold="4", cap=CAP):
    return Request((Message("user", text),), sample, cap, Question(text, text, gold))


def in_scope(work, dry_run=False):
    async def main():
        runtime = Runtime(Database(PATH, read_only=dry_run))
        try:
            return await work(Scope(runtime, CallMode(dry_run=dry_run)))
        finally:
            await runtime.close()

    return asyncio.run(main())


def slot_of(request):
    return Slot(prompt_key(MODEL, request), request.sample, request.cap)


def store(request, score=None, usd=0.5, text="Answer: 4", finish="stop", output=50):
    reply = Reply(text, finish, Usage(10, output), request.cap, score=score)
    in_scope(lambda scope: Ledger(scope.runtime.database).store(slot_of(request), MODEL, request, reply, usd))


def ask(request, **options):
    return in_scope(lambda scope: scope.calls([(MODEL, request)]), **options)[0]


def mark(request, dry_run=False, **values):
    in_scope(lambda scope: scope.mark([Mark(MODEL, request, request.cap, **values)]), dry_run)


def exported():
    thinkroom.ledger(PATH, samples="samples.jsonl")
    return read_rows("samples.jsonl")


def test_a_score_comes_back_unless_the_reply_is_cut_down():
    store(draft(), score=-0.25)
    store(draft(1), score=-0.5, finish="length", output=None)
    assert [ask(draft(cap=cap)).score for cap in (CAP, 50, 49)] == [-0.25, -0.25, None]
    assert [ask(draft(1, cap=cap)).score for cap in (CAP, 50)] == [-0.5, None]


def test_a_batch_stores_scores():
    async def through_a_batch(scope):
        book = BatchBook(scope.runtime.database)
        tag = await book.open(MODEL, {slot_of(draft()): draft()})
        await book.close(tag, "remote", {slot_of(draft()): (Reply("4", cap=CAP, score=-1.0), None)})

    in_scope(through_a_batch)
    assert ask(draft()).score == -1


def test_an_export_reads_back_with_its_grades_scores_and_costs():
    for sample, score in enumerate([-0.25, None, -math.inf]):
        store(draft(sample), score=score)
    mark(draft(0), right=True)
    mark(draft(1), right=0.5)
    exported()
    recording = read_questions("samples.jsonl")[0].recording
    assert recording.right == [1, 0.5, None]
    assert recording.scores == [-0.25, None, LOWEST_SCORE]
    assert recording.usd == [0.5] * 3


def test_only_usd_is_exported_where_nothing_is_known():
    store(draft(), usd=None)
    (row,) = exported()
    assert (row["usd"], {"right", "scores"} & row.keys()) == ([None], set())


def test_one_score_of_a_verifier_displaces_all_log_probabilities():
    for request in (draft(text="Who?"), draft(0), draft(1)):
        store(request, score=-0.25)
    mark(draft(0), score=0.0, usd=0.25)
    mark(draft(1), score=0.75, usd=None)
    assert [(row["scores"], row["usd"]) for row in exported()] == [([None], [0.5]), ([0, 0.75], [0.75, None])]

    thinkroom.ledger(PATH, calls="calls.jsonl")
    assert list(read_rows("calls.jsonl")[-1].items())[-1] == ("score", -0.25)


def test_a_mark_leaves_what_it_does_not_give_and_costs_do_not_add_up():
    store(draft())
    mark(draft(), right=1.0)
    mark(draft(), score=0.5, usd=0.25)
    mark(draft(), score=0.5, usd=0.25)
    assert exported()[0]["right"] == [1]
    mark(draft(), right=0.0)
    (row,) = exported()
    assert (row["right"], row["scores"], row["usd"]) == ([0], [0.5], [0.75])


def test_a_reply_is_marked_under_a_lower_cap_only_if_it_was_whole():
    store(draft())
    mark(draft(cap=49), right=0.0, score=0.0)
    assert not {"right", "scores"} & exported()[0].keys()
    mark(draft(cap=50), right=1.0)
    assert exported()[0]["right"] == [1]


def test_a_reply_that_may_not_be_the_graded_one_is_not_marked():
    store(draft(), text="Answer: 4")
    store(draft(cap=60), text="Answer: 5")
    mark(draft(cap=60), right=0.0)
    assert "right" not in exported()[0]


def test_a_request_with_no_cap_is_marked_by_its_replys():
    request = draft(cap=None)
    reply = ask(request)
    in_scope(lambda scope: scope.mark([Mark(MODEL, request, reply.cap, 1.0), Mark(MODEL, draft(1), None, 1.0)]))
    assert exported()[0]["right"] == [1]


def test_a_new_gold_voids_the_grades_and_keeps_the_scores():
    store(draft())
    mark(draft(), right=1.0, score=0.5)
    ask(draft(gold=None))
    ask(draft(gold="5"), dry_run=True)
    assert exported()[0]["right"] == [1]
    ask(draft(gold="5"))
    mark(draft(gold="4"), right=1.0)
    (row,) = exported()
    assert (row["gold"], row.get("right"), row["scores"]) == ("5", None, [0.5])


def test_nothing_is_marked_in_a_dry_run_or_a_read_only_ledger(monkeypatch):
    store(draft())
    mark(draft(), dry_run=True, right=1.0)
    open_read_only(monkeypatch)
    mark(draft(), right=1.0)
    assert "right" not in exported()[0]


def test_marks_open_no_database_where_there_is_nothing_to_keep(monkeypatch):
    monkeypatch.setattr(sqlite3, "connect", None)
    live = Mark(MODEL, draft(), CAP, right=1.0)
    recorded = Mark(Replay("file", []), replace(draft(), question=None), CAP, right=1.0)
    for database, one in ((None, live), (Database(None), live), (Database(PATH), recorded)):
        asyncio.run(Scope(Runtime(database), CallMode()).mark([one]))


@pytest.mark.parametrize("version", [1, 2, 3, 4, 5])
@pytest.mark.parametrize("use", ["writable", "read-only", "dry run"])
def test_every_older_ledger_serves_its_calls(version, use, monkeypatch):
    store(draft())
    downgrade(PATH, version)
    if use == "read-only":
        open_read_only(monkeypatch)

    reply = ask(draft(), dry_run=use == "dry run")
    mark(draft(), dry_run=use == "dry run", right=1.0)

    with closing(sqlite3.connect(PATH)) as db:
        (version_now,) = db.execute("PRAGMA user_version").fetchone()
    assert (reply.text, reply.score) == ("Answer: 4", None)
    assert (version_now, exported()[0].get("right")) == ((6, [1]) if use == "writable" else (version, None))

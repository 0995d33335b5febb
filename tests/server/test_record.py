"""From traffic to a plan."""

import asyncio
import csv
import json
import re
import sqlite3
import threading
import time
from contextlib import closing
from pathlib import Path

import pytest

import thinkroom
from tests.support.server import Raw, Say, openai_reply
from tests.support.serving import QUESTION, USAGE_CHUNK, chunk, serving, sse, write_plan
from thinkroom.server.record import Record

LEDGER = ".thinkroom/ledger.db"


def ticket(number, system="Route the ticket."):
    return [{"role": "system", "content": system}, {"role": "user", "content": f"Ticket {number}"}]


def route(asked):
    """Even tickets are for billing. Every fifth ticket's third sample is wrong."""
    number = int(re.search(r"\d+", asked.prompt)[0])
    is_billing = (number % 2 == 0) != (number % 5 == 0 and asked.repeat == 2)
    return json.dumps({"label": "billing" if is_billing else "returns"})


def record(model, numbers, system="Route the ticket.", **options):
    with serving(model=model, record=True, **options) as site:
        for number in numbers:
            site.post(
                messages=ticket(number, system), user=f"user-{number}", metadata={"at": str(time.time())}
            ).raise_for_status()


def test_requests_and_replies_pass_through_unchanged(server, model):
    original = openai_reply(Say()) | {
        "id": "up-1",
        "object": "chat.completion",
        "created": 5,
        "model": "m-2026",
        "x": 1,
    }
    original["choices"] = [original["choices"][0] | {"index": index} for index in range(2)]
    server.script = lambda asked: Raw(200, original)
    body = {"messages": [{"role": "function", "name": "f", "content": None}], "n": 2, "seed": 1, "metadata": {"a": "b"}}
    with serving(model=model) as site:
        assert site.post(**body).json() == original
    assert server.asked[0].body == body | {"model": "m"}


def test_a_stream_passes_through_and_its_usage_is_recorded(server, model):
    chunks = [chunk(role="assistant", content="Answer: 1", reasoning="Hm."), chunk("stop")]
    server.script = lambda asked: Raw(200, pieces=sse(*chunks, USAGE_CHUNK, "[DONE]"))
    with serving(model=model, record=True) as site:
        *events, end = site.events(messages=QUESTION)
    assert ([event["choices"] for event in events], end) == ([each["choices"] for each in chunks], "data: [DONE]")
    run = thinkroom.run(LEDGER, model, strategy="single")
    assert (run.billed_calls, run.answers[0].answer, run.tokens) == (0, "1", 30)


def test_from_traffic_to_a_served_plan_while_more_is_recorded(server, model, cli, monkeypatch):
    monkeypatch.setattr("thinkroom.planning.problem.PROBED_QUESTIONS", 30)
    server.script = route
    record(model, range(40))
    plan = ["plan", LEDGER, "-m", model, "--field", "label", "--max-calls", 3, "--json"]
    first = json.loads(cli(*plan, "--to-label", "ask.csv")[1])
    assert (first["questions"], first["billed_calls"]) == (30, 30 * 3)
    assert not any("user" in asked.body for asked in server.asked[40:])

    rows = list(csv.DictReader(Path("ask.csv").read_text("utf-8-sig").splitlines(keepends=True)))
    for row in rows[:25]:
        row["answer"] = "returns" if int(row["question"].split()[-1]) % 2 else "billing"
    with Path("ask.csv").open("w", newline="") as file:
        csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    record(model, range(40, 80))
    code, out, error = cli(*plan, "--labels", "ask.csv", "--target", "80%", "-o", "tickets.json")
    assert code == 0, error
    second = json.loads(out)
    assert (second["measure"], second["labels_used"], second["billed_calls"]) == ("accuracy", 25, 0)
    assert not [warning for warning in second["warnings"] if "label" in warning]

    with serving("tickets.json") as site:
        assert site.post(messages=ticket(102)).json()["thinkroom"]["answer"] == "billing"


def test_the_ledgers_of_replicas_are_read_together_and_their_replies_reused(server, model):
    server.script = route
    record(model, [1, 2, 3, 3], ledger="a.db")
    record(model, [3, 4], ledger="b.db")
    before = Path("a.db").read_bytes()
    run = thinkroom.run(["a.db", "b.db"], model, strategy="vote:n=2", field="label")
    assert (run.questions, run.reused_calls, run.billed_calls) == (6, 5, 7)
    assert "counts 2 repeats" in run.how_read[0] and Path("a.db").read_bytes() == before
    assert Path(LEDGER).stat().st_mode & 0o777 == 0o600  # their text is in this one too now
    other = model.replace("/m,", "/other,")
    compared = thinkroom.compare(["a.db", "b.db"], other, reference=model, field="label", strategies=["single", "vote"])
    assert compared.questions_used == 4


@pytest.mark.parametrize("of_requests", [True, False])
def test_each_request_is_one_question_whatever_prompts_the_plan_sent(server, model, of_requests):
    plan = write_plan("debate:n=2", model, of_requests=of_requests, system="As a {role}.", columns=["role"])
    with serving(plan, record=True) as site:
        for number in (1, 2, 2):
            site.post(messages=ticket(number), metadata={"role": "clerk"})
    assert len(server.asked) == 3 * 4  # a repeat got fresh samples, though the first were stored
    run = thinkroom.run(LEDGER, plan=plan)
    assert ([answer.question for answer in run.answers], run.billed_calls) == (list(map(ticket, (1, 2, 2))), 0)


def test_samples_are_stored_in_the_order_asked_and_not_the_order_of_arrival(server, model):
    second_has_come = threading.Event()

    def script(asked):
        is_first = asked.body["seed"] == thinkroom.models.settings.Settings(seed=1).seed_for(0)
        second_has_come.wait(20) and time.sleep(0.05) if is_first else second_has_come.set()
        return "Slow. Answer: 1" if is_first else "Answer: 2"

    server.script = script
    seeded = f"{model},seed=1"
    with serving(write_plan("vote:n=2", seeded), record=True) as site:
        site.post()
    assert thinkroom.run(LEDGER, seeded, strategy="single").answers[0].answer == "1"


@pytest.mark.parametrize(("fields", "reused"), [({}, 2), ({"seed": 5}, 1), ({"n": 2}, 0)])
def test_copies_and_bundles_of_replies_do_not_pass_for_samples(server, model, fields, reused):
    with serving(model=model, record=True) as site:
        site.post(**fields)
        site.post(**fields)
    assert thinkroom.run(LEDGER, model, strategy="single", grader="number").reused_calls == reused


def test_a_plan_weighs_repeated_requests_as_the_traffic_does(server, model):
    server.script = lambda asked: f"Answer: {asked.repeat if asked.prompt == 'Ticket 0' else 1}"
    record(model, [0] * 6 + [1, 2, 3, 4])
    plan = thinkroom.plan(LEDGER, model, strategies=["vote:n=2"], samples=2, grader="number")
    assert (plan.questions, plan.billed_calls) == (10, 10)
    assert plan.expected.disagreement.mean == pytest.approx(0.6, abs=0.02)


def test_a_comparison_keeps_its_questions_while_more_is_recorded(server, model):
    server.script = lambda asked: f"Answer: {asked.body['model'] == 'm' and asked.prompt == 'Ticket 1':d}"
    record(model, range(6))
    models = [model, model.replace("/m,", "/other,")]
    thinkroom.compare(LEDGER, models, grader="number", to_label="ask.csv")
    record(model, range(6, 9))
    assert "Read 6 questions" in thinkroom.compare(LEDGER, models, grader="number", labels="ask.csv").how_read[0]


def test_mixed_tasks_are_named_and_one_can_be_picked(server, model, cli):
    server.script = route
    record(model, [1, 2, 3])
    record(model, [4], system="Translate the ticket.")
    run = ["-m", model, "--strategy", "single", "--json"]
    code, _, error = cli("run", LEDGER, *run)
    address = re.search(r"(\S+#\w+)  3 requests: Route the ticket", error)[1]
    picks = (address, f"{LEDGER}#translate", f"{LEDGER}#all")
    assert (code, [json.loads(cli("run", pick, *run)[1])["questions"] for pick in picks]) == (2, [3, 1, 4])
    assert "1 request: Translate" in cli("run", f"{LEDGER}#summarise", *run)[2]


def test_a_ledger_of_commands_gives_their_questions_and_golds(server, model):
    thinkroom.run([{"question": "What is 0 + 1?", "answer": 1}], model, strategy="refine")
    run = thinkroom.run(LEDGER, model, strategy="single")
    assert (run.questions, run.accuracy, run.billed_calls) == (1, 1, 0)


def test_files_that_are_no_ledgers_of_requests_say_so(model, cli):
    record(model, [])
    with closing(sqlite3.connect("other.db")) as db:
        db.execute("CREATE TABLE t (x)")
    Path("cut.db").write_bytes(Path(LEDGER).read_bytes()[:5000])
    for name, words in ((LEDGER, "holds no requests"), ("other.db", "other program's"), ("cut.db", "damaged")):
        code, _, error = cli("plan", name, "-m", model)
        assert (code, name in error, words in error) == (2, True, True)


def test_only_its_owner_may_read_the_record(server, model):
    thinkroom.run([{"question": "Why?"}], model, strategy="single")
    with serving(model=model, record=True) as site:
        site.post()
        assert [path.stat().st_mode & 0o777 for path in Path(".thinkroom").iterdir()] == [0o600] * 3


def test_the_record_keeps_to_its_size_and_spares_what_commands_bought(server, model):
    thinkroom.run([{"question": "Why?"}], model, strategy="single")
    record(model, [f"{number} {'x' * 5000}" for number in range(30)], record_limit="200kB")
    kept = [answer.question[1]["content"][:9] for answer in thinkroom.run(LEDGER, model, strategy="single").answers]
    assert Path(LEDGER).stat().st_size < 230_000 and 3 < len(kept) < 15 and kept[-1] == "Ticket 29"
    assert thinkroom.run([{"question": "Why?"}], model, strategy="single").billed_calls == 0


def test_old_calls_can_be_deleted_without_trace(server, model, cli, monkeypatch):
    record(model, ["old-secret"])
    now = time.time
    monkeypatch.setattr("time.time", lambda: now() + 40 * 24 * 60 * 60)
    with serving(model=model, record=True) as site:
        site.post(messages=ticket("new"))
        result = json.loads(cli("ledger", "--delete-older-than", "30d", "--json")[1])
        assert site.post().status_code == 200
        stored = b"".join(path.read_bytes() for path in Path(".thinkroom").iterdir())
    assert (result["deleted_calls"], result["deleted_requests"], result["requests"]) == (1, 1, 1)
    assert (b"old-secret" in stored, b"Ticket new" in stored) == (False, True)
    assert cli("ledger", "--delete-older-than", "30")[0] == 2


def test_replies_wait_for_a_ledger_that_is_only_behind():
    """Otherwise traffic that outruns the ledger piles up in memory."""
    written, warnings = [], []

    def slow_write(db):
        time.sleep(0.04)
        written.append(1)

    async def write_many():
        slow = Record(Path(LEDGER), "1GB", warnings.append)
        await slow.database.require_writable()
        await asyncio.gather(*(slow.write(slow_write) for _ in range(40)))
        written_when_answered = len(written)
        await slow.database.aclose()
        return written_when_answered

    assert (asyncio.run(write_many()), warnings) == (40, [])


def test_a_held_ledger_holds_no_reply_up_and_gets_a_limited_number_later(server, model, monkeypatch, caplog):
    monkeypatch.setattr("thinkroom.server.record.STALLED_SECONDS", 0.05)
    monkeypatch.setattr("thinkroom.server.record.MOST_UNWRITTEN", 3)
    with serving(model=model, record=True) as site:
        site.http.get("/healthz")
        with closing(sqlite3.connect(LEDGER)) as other:
            other.execute("BEGIN IMMEDIATE")
            statuses = [site.post(messages=ticket(number)).status_code for number in range(5)]
    assert (statuses, thinkroom.ledger().requests) == ([200] * 5, 3)
    assert "recorded late" in caplog.text and "3 are waiting for the ledger" in caplog.text

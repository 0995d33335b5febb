import random
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

import thinkroom
from tests.support.data import solution, sums, write_rows
from tests.support.server import Raw, Say
from thinkroom.calls.database import Database

each_provider = pytest.mark.parametrize("model", ["openai/m", "anthropic/m", "google/m", "ollama/m"])
FAULTS = [
    Raw(429, {}, {"retry-after": "0"}),
    Raw(500, "oops"),
    Raw(503, {}),
    Raw(None),
    Raw(200, "<html>"),
    Raw(200, {}),
]


def run(server, model, count=1, strategy="single", **options):
    return thinkroom.run(sums(count), model, strategy=strategy, base_url=server.url, **options)


def error(message, **more):
    return {"error": {"message": message, **more}}


@each_provider
def test_passing_faults_are_retried_until_every_question_is_answered(server, model):
    rng = random.Random(1)
    faults = {truth: rng.sample(FAULTS, 2) for truth in range(1, 21)}
    server.script = lambda a: faults[solution(a.prompt)][a.repeat] if a.repeat < 2 else f"Answer: {solution(a.prompt)}"
    result = run(server, model, 20)
    assert (result.accuracy, len(server.asked), result.billed_tokens) == (1, 60, server.billed)
    assert thinkroom.ledger().models[0].lost_attempts == sum(
        f.status in (None, 200) for v in faults.values() for f in v
    )


@each_provider
def test_retry_after_is_honoured_and_retries_are_bounded(server, model, monkeypatch):
    waits = []
    monkeypatch.setattr(
        "thinkroom.calls.limiter.AdaptiveLimiter.rate_limited", lambda limiter, wait: waits.append(wait)
    )
    server.script = lambda asked: Raw(429, {}, {"retry-after": "0.003"})
    assert run(server, model).outcomes.failed == 1
    assert (waits, len(server.asked)) == ([0.003] * 9, 10)


@each_provider
@pytest.mark.parametrize(
    ("response", "cure"),
    [
        (Raw(401, error("bad key")), "key was refused"),
        (Raw(404, error("no model")), "no such model"),
        (Raw(429, error("spent", code="insufficient_quota")), "Add credit"),
    ],
)
def test_a_lasting_fault_stops_at_once_and_the_run_resumes(server, model, response, cure):
    server.script = lambda asked: Say() if len(server.asked) <= 3 else response
    with pytest.raises(thinkroom.ThinkroomError, match=cure):
        run(server, model, 50, concurrency=1)
    assert len(server.asked) == 4
    server.script = lambda asked: Say()
    assert run(server, model, 50).billed_calls == 47


@each_provider
def test_an_overflow_fails_its_question_without_a_retry(server, model):
    overflow = Raw(500, error("too long", type="exceed_context_size_error"))
    server.script = lambda asked: overflow if "is 1 " in asked.prompt else Say()
    result = run(server, model, 3)
    assert (result.outcomes.failed, len(server.asked), "--window" in result.answers[1].error) == (1, 3, True)


@each_provider
def test_a_time_out_is_retried_and_held_against_the_limit(server, model):
    done = threading.Event()
    server.script = lambda asked: done.wait(20) and Say()
    result = run(server, f"{model},timeout=0.2", strategy="single:cap=1000", spend=2500)
    done.set()
    assert (bool(result.stopped), result.questions) == (True, 0)
    assert len(server.asked) <= 2


@each_provider
def test_a_server_that_is_down_is_named(model):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(thinkroom.ThinkroomError, match=r"cannot reach http://127\.0\.0\.1"):
            thinkroom.run(sums(30), model, strategy="single", base_url=f"http://127.0.0.1:{closed.getsockname()[1]}")


def test_concurrency_backs_off_under_a_rate_limit(server):
    def script(asked):
        if server.flying > 3:
            return Raw(429, {})
        time.sleep(0.01)
        return Say()

    server.script = script
    assert run(server, "openai/m", 120, concurrency=32).outcomes.failed == 0
    assert len(server.asked) < 2 * 120


def test_a_server_that_ignores_the_cap_or_copies_samples_is_noticed(server):
    server.honours_cap = False
    warnings = " ".join(run(server, "openai/m", 4, "vote:n=2,cap=5").warnings)
    assert ("more than its cap" in warnings, "identical samples" in warnings) == (True, True)
    with pytest.raises(thinkroom.ThinkroomError, match="ignores the cap"):
        run(server, "openai/m", 4, "single:cap=6", spend="1M")


def test_a_limit_in_money_holds(server):
    result = run(server, "openai/m,price_in=1000,price_out=2000", 100, "single:cap=10", spend="1usd", concurrency=16)
    assert 0.7 < result.billed_usd == pytest.approx(len(server.asked) * 0.04)
    assert result.billed_usd <= 1
    with pytest.raises(thinkroom.InputError, match="no known price"):
        run(server, "openai/unheard-of", spend="1usd")


def test_keys_reach_no_file_or_message(server, cli, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-very-secret")
    server.script = lambda a: Raw(400, error(a.headers["authorization"])) if "is 1 " in a.prompt else Say()
    url = server.url.replace("//", "//me:very-secret@")
    shown = ""
    for base in (server.url, url):
        common = [write_rows("q.jsonl", sums(3)), "-m", "openai/m", "--base-url", base, "--json", "--ledger", len(base)]
        shown += str(cli("plan", *common, "--max-calls", 1, "-o", "plan.json"))
        shown += str(cli("run", *common, "--plan", "plan.json", "-o", "out.jsonl"))
    assert "[key]" in shown
    assert "very-secret" not in shown + str([path.read_bytes() for path in Path().iterdir()])


def test_a_full_disk_gives_a_clear_error_and_keeps_what_was_stored(server, monkeypatch):
    opened = Database._open
    server.script = lambda asked: Say("word " * 2000 + "Answer: 1")
    with monkeypatch.context() as patch:
        patch.setattr(Database, "_open", lambda ledger: opened(ledger).execute("PRAGMA max_page_count = 30").connection)
        with pytest.raises(thinkroom.ThinkroomError, match="disk may be full"):
            run(server, "openai/m", 40, concurrency=1)
    assert run(server, "openai/m", 40).reused_calls > 0
    assert len(server.asked) == 41


@each_provider
def test_repeated_kills_lose_nothing_stored_and_pay_only_for_calls_in_flight(server, model):
    command = [sys.executable, "-m", "thinkroom", "run", write_rows("q.jsonl", sums(30)), "-m", model]
    command += ["--base-url", server.url, "--strategy", "vote:n=2", "--concurrency", "3"]
    stored = 0
    for moment in (15, 40):
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        server.script = lambda asked, p=process, m=moment: (len(server.asked) >= m and p.kill()) or Say()
        assert process.wait(90) == -9
        assert stored < (stored := thinkroom.ledger().models[0].calls)
    server.script = lambda asked: Say()
    assert run(server, model, 30, "vote:n=2").reused_calls == stored
    assert len(server.asked) <= 60 + 2 * 3
    assert thinkroom.ledger().models[0].calls == 60

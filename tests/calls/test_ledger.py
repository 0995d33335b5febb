import signal
import sqlite3
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import thinkroom
from tests.support.data import solution, sums, write_rows
from tests.support.server import Say


def run(server, strategy, model="openai/m", rows=None, **options):
    return thinkroom.run(rows or sums(1), model, strategy=strategy, base_url=server.url, **options)


def test_a_rerun_is_free_and_a_larger_vote_pays_only_for_the_rest(server):
    server.script = lambda asked: f"Answer: {[1, 2, 2, 3, 2, 1, 1][asked.repeat]}"
    first, again = (run(server, "vote:n=5", concurrency=1) for _ in range(2))
    assert (first.billed_calls, again.billed_calls, again.billed_tokens) == (5, 0, 0)
    assert again.answers == first.answers
    assert (again.answers[0].answer, again.answers[0].agreement, again.tokens) == ("2", 0.6, 150)
    assert run(server, "vote:n=7").billed_calls == 2


def test_settings_prompts_and_endpoints_have_their_own_samples(server):
    run(server, "single", "openai/m,temperature=0")
    run(server, "single", "openai/m,temperature=0.8")
    run(server, "single", "openai/m,temperature=0.8", system="Be brief.")
    run(server, "single", f"openai/m,temperature=0.8,base_url={server.root}/other")
    run(server, "single", "openai/m,temperature=0.8,price_in=1,price_out=2")
    assert [asked.body["temperature"] for asked in server.asked] == [0, 0.8, 0.8, 0.8]


def test_a_run_reuses_the_probe_at_a_lower_cap(server):
    server.script = lambda asked: Say(f"Answer: {solution(asked.prompt)}", output=10 * solution(asked.prompt))
    thinkroom.plan(sums(10), "openai/m", base_url=server.url, samples=2)
    capped = run(server, "vote:n=2,cap=60", rows=sums(10))
    assert (capped.billed_tokens, capped.outcomes.right, capped.outcomes.cut_off) == (0, 6, 4)
    assert capped.tokens == 2 * (20 + (210 + 4 * 60) / 10)


def test_short_replies_under_a_low_cap_are_not_kept_for_a_higher_one(server):
    run(server, "single:cap=50")
    assert run(server, "single:cap=100").billed_calls == 1


def test_a_question_that_stands_twice_is_paid_for_once(server):
    twice = [{"question": "What is 1 + 1?"}] * 2
    assert (run(server, "single", rows=twice).questions, len(server.asked)) == (2, 1)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_command_repeats_only_the_calls_in_flight(server, how):
    arrived, stopped = threading.Event(), threading.Event()

    def script(asked):
        if len(server.asked) >= 20 and not stopped.is_set():
            arrived.set()
            stopped.wait(30)
        return Say()

    server.script = script
    command = [sys.executable, "-m", "thinkroom", "run", write_rows("q.jsonl", sums(40)), "-m", "openai/m"]
    command += ["--base-url", server.url, "--strategy", "single", "--concurrency", "4"]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=lambda: signal.signal(2, signal.SIG_DFL))
    assert arrived.wait(60)
    process.send_signal(how)
    assert b"Traceback" not in process.communicate(timeout=60)[1]
    stopped.set()
    subprocess.run(command, check=True, capture_output=True)
    assert 40 < len(server.asked) <= 44


def test_two_processes_share_a_new_ledger(server):
    base = [sys.executable, "-m", "thinkroom", "run", "-m", "openai/m", "--base-url", server.url, "--strategy", "vote"]
    files = [write_rows(f"q{start}.jsonl", sums(30, start)) for start in (0, 30)]
    processes = [subprocess.Popen([*base, file], stdout=subprocess.DEVNULL) for file in files]
    assert [process.wait(90) for process in processes] == [0, 0]
    assert run(server, "vote", rows=sums(60)).billed_calls == 0


def test_a_damaged_ledger_is_named_and_left_alone(server):
    Path("bad.db").write_bytes(b"not a database" * 100)
    with pytest.raises(thinkroom.InputError, match=r"bad\.db is damaged"):
        run(server, "single", ledger="bad.db")
    assert Path("bad.db").read_bytes() == b"not a database" * 100
    assert not server.asked


@pytest.mark.parametrize(
    ("statement", "message"), [("PRAGMA user_version = 99", "newer"), ("PRAGMA application_id = 1", "other program")]
)
def test_a_database_that_is_not_ours_to_change_is_refused(server, statement, message):
    run(server, "single", ledger="a.db")
    sqlite3.connect("a.db").execute(statement).connection.close()
    with pytest.raises(thinkroom.InputError, match=message):
        run(server, "single", ledger="a.db")


def test_a_server_that_counts_above_the_estimate_does_not_unsettle_the_caps(server):
    server.script = lambda asked: Say(input=120)
    run(server, "single", rows=sums(6), window=300, concurrency=1)
    assert run(server, "single", rows=sums(3, 3), window=300).billed_calls == 0


def test_a_call_whose_prompt_was_cut_is_made_again(server):
    long = [{"question": "word " * 900, "answer": 1}]
    server.script = lambda asked: Say(input=[200, 950][asked.repeat])
    assert [run(server, "single", rows=long).accuracy for _ in range(3)] == [0, 1, 1]

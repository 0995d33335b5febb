"""A client's connections and limits span its answers, while each answer fails or is cancelled alone."""

import asyncio
import gc
import multiprocessing
import pickle
import sqlite3
import sys
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

import thinkroom
from tests.support.batches import BatchApi
from tests.support.data import solution, sums
from tests.support.server import Raw, Say
from thinkroom.grading import symbolic

PATIENCE = 30
"""Seconds after which a wait that should end at once has surely failed."""


def plan_of(strategy="single"):
    rows = [{"gold": "1", "answers": ["1"], "tokens": [5]}]
    return thinkroom.plan(rows, strategies=[strategy])


def model_at(server):
    return f"openai/m,base_url={server.url},price_in=1,price_out=2"


def question(number):
    return f"What is {number} + 1?"


async def until(condition):
    async with asyncio.timeout(PATIENCE):
        while not condition():
            await asyncio.sleep(0.005)


@pytest.mark.parametrize("provider", ["openai", "anthropic", "google", "ollama"])
def test_answers_share_one_connection_from_threads_and_event_loops(server, provider):
    server.script = lambda asked: f"Answer: {solution(asked.prompt)}"
    with thinkroom.Client(plan_of(), f"{provider}/m", base_url=server.url, concurrency=1) as client:
        with ThreadPoolExecutor(4) as threads:
            answers = list(threads.map(client.answer, map(question, range(8))))
        answers += [asyncio.run(client.aanswer(question(number))) for number in (8, 9)]
    assert [answer.answer for answer in answers] == [str(number + 1) for number in range(10)]
    assert (server.connections, client.billed_calls, client.billed_tokens) == (1, 10, 300)


def test_a_plans_own_answers_keep_their_connection_and_get_fresh_samples(server):
    plan = plan_of()
    server.script = lambda asked: f"Answer: {asked.repeat}"
    answers = [plan.answer("Why?", model_at(server)), plan.answer("Why?", model_at(server))]
    answers.append(asyncio.run(plan.aanswer("Why?", model_at(server))))
    assert ([answer.answer for answer in answers], server.connections) == (["0", "1", "2"], 1)
    assert pickle.loads(pickle.dumps(plan)) == plan


def test_a_plans_own_answers_follow_a_new_key_and_a_new_recommendation(server, monkeypatch):
    plan = plan_of()
    for key in ("first", "second"):
        monkeypatch.setenv("OPENAI_API_KEY", key)
        plan.answer("Why?", model_at(server))
    assert [asked.headers["authorization"] for asked in server.asked] == ["Bearer first", "Bearer second"]
    plan.recommended = plan_of("vote:n=3").recommended
    assert len(plan.answer("Why?", model_at(server)).calls) == 3


@pytest.mark.parametrize("through", ["client", "plan"])
def test_concurrency_spans_all_answers(server, through):
    server.script = lambda asked: time.sleep(0.003) or Say()
    plan = plan_of()

    async def main():
        if through == "plan":
            await asyncio.gather(*(plan.aanswer(question(n), model_at(server), concurrency=2) for n in range(100)))
            return
        async with thinkroom.Client(plan, model_at(server), concurrency=2) as client:
            await asyncio.gather(*(client.aanswer(question(n)) for n in range(100)))

    asyncio.run(main())
    assert (len(server.asked), server.most_flying) == (100, 2)


def test_spend_spans_a_clients_answers_and_holds_for_each_of_a_plans(server):
    plan = plan_of("single:cap=10")

    async def main():
        async with thinkroom.Client(plan, model_at(server), spend=1000) as client:
            answers = await asyncio.gather(*map(client.aanswer, map(question, range(100))), return_exceptions=True)
        return answers, client.billed_tokens

    answers, billed = asyncio.run(main())
    assert {type(answer) for answer in answers} == {thinkroom.Answer, thinkroom.SpendReached}
    assert 800 <= billed == server.billed <= 1000
    assert all(plan.answer(question(n), model_at(server), spend=200).answer for n in range(10))
    with pytest.raises(thinkroom.SpendReached):
        plan.answer(question(0), model_at(server), spend=20)


def test_cancelling_one_caller_leaves_another_its_answer_and_the_call_is_metered(server):
    release = threading.Event()
    server.script = lambda asked: release.wait(PATIENCE) and Say()

    async def main():
        async with thinkroom.Client(plan_of(), model_at(server), ledger="calls.db") as client:
            first = asyncio.create_task(client.aanswer("Why?"))
            await until(lambda: server.asked)
            second = asyncio.create_task(client.aanswer("Why?"))
            await asyncio.sleep(0.05)
            first.cancel()
            await asyncio.sleep(0.05)
            release.set()
            return (await second).answer, first.cancelled(), client.billed_tokens

    assert asyncio.run(main()) == ("1", True, 30)
    assert len(server.asked) == thinkroom.ledger("calls.db").models[0].calls == 1


def test_a_cancelled_answer_pays_for_what_was_sent_and_sends_no_more(server):
    release = threading.Event()
    server.script = lambda asked: release.wait(PATIENCE) and Say()

    async def main():
        async with thinkroom.Client(plan_of("vote:n=5"), model_at(server), concurrency=2, ledger="calls.db") as client:
            answering = asyncio.create_task(client.aanswer("Why?"))
            await until(lambda: len(server.asked) == 2)
            answering.cancel()
            await asyncio.sleep(0.2)
            release.set()
        return client.billed_calls

    assert asyncio.run(main()) == len(server.asked) == thinkroom.ledger("calls.db").models[0].calls == 2


def test_a_call_that_outlasts_closing_is_a_lost_attempt(server, monkeypatch):
    monkeypatch.setattr("thinkroom.runtime.deployment.CLOSING_SECONDS", 0.05)
    release = threading.Event()
    server.script = lambda asked: release.wait(PATIENCE) and Say()

    async def main():
        async with thinkroom.Client(plan_of(), model_at(server), ledger="calls.db") as client:
            answering = asyncio.create_task(client.aanswer("Why?"))
            await until(lambda: server.asked)
        with pytest.raises(thinkroom.ThinkroomError, match="was closed"):
            await answering
        with pytest.raises(thinkroom.ThinkroomError, match="is closed"):
            await client.aanswer("Why?")
        return client.warnings

    assert "may have been billed" in asyncio.run(main())[0]
    release.set()
    assert thinkroom.ledger("calls.db").models[0].lost_attempts == 1


def test_a_fatal_error_ends_one_answer_and_no_other(server):
    server.script = lambda asked: Raw(401, {}) if len(server.asked) == 1 else Say()
    with thinkroom.Client(plan_of(), model_at(server)) as client:
        with pytest.raises(thinkroom.ThinkroomError, match="key was refused"):
            client.answer("Why?")
        assert client.answer("Why?").answer == "1"


@pytest.mark.parametrize("through", ["run", "client"])
def test_a_plain_function_gets_as_many_threads_as_calls_in_flight(through):
    all_there = threading.Barrier(64, timeout=PATIENCE)

    def model(prompt):
        all_there.wait()
        return "1"

    if through == "run":
        assert thinkroom.run(sums(64), model, strategy="single", concurrency=64).outcomes.failed == 0
    else:
        with thinkroom.Client(plan_of("vote:n=64"), model, concurrency=64) as client:
            assert client.answer("Why?").agreement == 1


def test_an_async_function_runs_on_the_loop_that_awaits_the_answer():
    loops = []

    async def model(prompt):
        loops.append(asyncio.get_running_loop())
        return "1"

    async def main():
        await plan.aanswer("Why?", model)
        plan.answer("Why?", model)  # this blocks the caller's loop, so the function cannot run there
        return asyncio.get_running_loop()

    plan = plan_of()
    callers = asyncio.run(main())
    assert [loop is callers for loop in loops] == [True, False]


async def _answer_by_run(text, model, **keywords):
    return (await thinkroom.arun([{"question": text}], model, strategy="vote:n=2", **keywords)).answers[0]


async def _answer_by_plan(text, model, **keywords):
    return await plan_of("vote:n=2").aanswer(text, model, **keywords)


each_way = pytest.mark.parametrize("answer", [_answer_by_run, _answer_by_plan])


@each_way
def test_the_event_loop_goes_on_while_formulas_are_compared(answer, monkeypatch):
    comparing, loop_went_on = threading.Event(), threading.Event()
    monkeypatch.setattr(symbolic, "equal", lambda first, second: comparing.set() or loop_went_on.wait(PATIENCE))

    async def main():
        formulas = [r"\boxed{\sin(2x)}", r"\boxed{2\sin(x)\cos(x)}"]
        answering = asyncio.create_task(answer("Why?", lambda prompt, sample: formulas[sample], grader="math"))
        await until(comparing.is_set)
        loop_went_on.set()
        return await answering

    assert asyncio.run(main()).agreement == 1


def test_a_slow_formula_holds_up_no_other_answer(monkeypatch):
    comparing, other_is_done = threading.Event(), threading.Event()
    monkeypatch.setattr(symbolic, "equal", lambda first, second: comparing.set() or other_is_done.wait(PATIENCE))

    def model(prompt, sample):
        return [r"\boxed{\sin(2x)}", r"\boxed{2\sin(x)\cos(x)}"][sample] if "Slow" in prompt else "7"

    with thinkroom.Client(plan_of("vote:n=2"), model, grader="math") as client, ThreadPoolExecutor() as threads:
        slow = threads.submit(client.answer, "Slow?")
        assert comparing.wait(PATIENCE)
        assert client.answer("Quick?").answer == "7"
        other_is_done.set()
        assert slow.result().agreement == 1


@each_way
def test_the_event_loop_goes_on_while_another_process_holds_the_ledger(answer, monkeypatch):
    monkeypatch.setattr("thinkroom.calls.database.LOCK_SECONDS", 10)
    thinkroom.run(sums(1), lambda prompt: "1", strategy="single", ledger="calls.db")
    asked = threading.Event()

    async def main():
        with closing(sqlite3.connect("calls.db")) as other:
            other.execute("BEGIN IMMEDIATE")
            answering = asyncio.create_task(answer("Why?", lambda prompt: asked.set() or "1", ledger="calls.db"))
            await until(asked.is_set)
            await asyncio.sleep(0.2)
            assert not answering.done()
        return await answering

    assert asyncio.run(main()).answer == "1"


def test_a_dropped_plan_or_client_leaves_no_thread(server):
    def client_threads():
        return {thread for thread in threading.enumerate() if thread.name == "thinkroom-client"}

    before = client_threads()
    kept = [plan_of(), thinkroom.Client(plan_of(), model_at(server))]
    kept[0].answer("Why?", model_at(server))
    kept[1].answer("Why?")
    started = client_threads() - before
    kept.clear()
    gc.collect()
    for thread in started:
        thread.join(PATIENCE)
    assert [thread.is_alive() for thread in started] == [False, False]


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="this system cannot fork")
def test_a_client_works_in_a_forked_process():
    with thinkroom.Client(plan_of(), lambda prompt: "7") as client:
        client.answer("Why?")
        child = multiprocessing.get_context("fork").Process(
            target=lambda: Path("child.txt").write_text(client.answer("Why?").answer), daemon=True
        )
        child.start()
        child.join(PATIENCE)
    assert Path("child.txt").read_text() == "7"


def test_a_dry_run_gives_no_made_up_answer(server):
    with pytest.raises(thinkroom.InputError, match=r"run\(dry_run=True\)"):
        plan_of().answer("Why?", model_at(server), dry_run=True)
    assert not server.asked


def test_a_question_is_asked_in_the_same_words_as_from_a_file(server):
    plan = plan_of()
    thinkroom.run([{"question": " Which? ", "choices": ["x ", 2]}], model_at(server), plan=plan)
    plan.answer(" Which? ", model_at(server), choices=["x ", 2])
    assert server.asked[0].prompt == server.asked[1].prompt
    assert plan.answer("Total", model_at(server)).answer == "1"  # in a file, this would be a row of totals


def test_one_prompt_that_the_server_counts_high_takes_no_room_from_later_answers(server):
    server.script = lambda asked: Say(input=900 if "Odd" in asked.prompt else 20)
    with thinkroom.Client(plan_of(), model_at(server), window=1000) as client:
        for text in ("Why?", "Odd?", "Why?"):
            client.answer(text)
    assert server.asked[0].cap == server.asked[2].cap


def test_a_question_that_is_too_dear_for_what_is_left_does_not_stop_cheaper_ones(server):
    with thinkroom.Client(plan_of("single:cap=10"), model_at(server), spend=1000) as client:
        with pytest.raises(thinkroom.SpendReached):
            client.answer("Why? " * 1000)
        assert client.answer("Why?").answer == "1"


def test_an_async_function_may_ask_its_own_plan_and_is_told_if_it_blocks_its_own_client():
    plan = plan_of()

    async def through_plan(prompt):
        return "7" if "Inner" in prompt else plan.answer("Inner?", through_plan).answer

    async def through_client(prompt):
        return client.answer("Inner?").answer

    assert plan.answer("Outer?", through_plan).answer == "7"
    with thinkroom.Client(plan, through_client) as client:
        assert "cannot wait for its own client" in client.answer("Outer?").error


def test_a_blocking_answer_does_not_queue_behind_those_that_it_holds_up():
    plan = plan_of()
    started = threading.Event()

    async def model(prompt):
        started.set()
        await asyncio.sleep(0.05)
        return "7"

    async def main():
        first = asyncio.create_task(plan.aanswer("Why?", model, concurrency=1))
        await until(started.is_set)
        return [plan.answer("How?", model, concurrency=1).answer, (await first).answer]

    assert asyncio.run(main()) == ["7", "7"]


def test_a_call_gives_its_place_back_when_its_callers_loop_stops(monkeypatch):
    monkeypatch.setattr("thinkroom.models.function.LOOP_CHECK_SECONDS", 0.01)
    started = threading.Event()

    async def model(prompt):
        started.set()
        await asyncio.sleep(1000 if "Slow" in prompt else 0)
        return "7"

    async def give_up():
        answering = asyncio.create_task(client.aanswer("Slow?"))
        await until(started.is_set)
        answering.cancel()

    with thinkroom.Client(plan_of(), model, concurrency=1) as client, asyncio.Runner() as stops_without_cleaning_up:
        stops_without_cleaning_up.run(give_up())
        assert client.answer("Quick?").answer == "7"


def test_a_function_that_exits_ends_one_answer():
    def model(prompt):
        return sys.exit(3) if "Exit" in prompt else "7"

    with thinkroom.Client(plan_of(), model) as client:
        with pytest.raises(SystemExit):
            client.answer("Exit?")
        assert client.answer("Why?").answer == "7"


def test_a_plan_does_not_keep_the_object_whose_method_is_its_model():
    class Application:
        def __init__(self):
            self.plan = plan_of()

        def model(self, prompt):
            return "7"

    application = Application()
    application.plan.answer("Why?", application.model)
    alive = weakref.ref(application)
    del application

    asyncio.run(until(lambda: gc.collect() >= 0 and alive() is None))
    assert alive() is None


def test_closing_with_a_batch_still_out_says_that_it_may_be_billed(server, monkeypatch):
    monkeypatch.setattr("thinkroom.runtime.deployment.CLOSING_SECONDS", 0.05)
    api = BatchApi(server)
    polled, release = threading.Event(), threading.Event()
    api.polled = lambda: polled.set() or release.wait(PATIENCE)

    async def main():
        async with thinkroom.Client(plan_of(), model_at(server), batch=True) as client:
            answering = asyncio.create_task(client.aanswer("Why?"))
            await until(polled.is_set)
            answering.cancel()
        return client.warnings

    assert "may have been billed" in asyncio.run(main())[0]
    release.set()

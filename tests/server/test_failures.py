"""Failing providers, callers that leave, and a server that is told to stop."""

import json
import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection

import httpx
import pytest

import thinkroom
from tests.support.server import Raw, Say
from tests.support.serving import QUESTION, Site, serving, wait_until, write_plan


@pytest.mark.parametrize("failure", [Raw(400), Raw(401), Raw(402), Raw(429, "", {"retry-after": "900"})])
def test_a_vote_answers_from_the_calls_that_did_not_fail(server, model, failure):
    server.script = lambda asked: failure if asked.repeat >= 2 else Say()
    with serving(write_plan("vote:n=5", model)) as site:
        reply = site.post().json()
    assert (reply["thinkroom"]["answer"], reply["thinkroom"]["calls"], reply["usage"]["total_tokens"]) == ("1", 2, 60)


def test_a_cascade_goes_past_a_model_that_is_down(server, model):
    server.script = lambda asked: Raw(401) if asked.body["model"] == "m" else Say()
    with serving(write_plan("cascade", model, model.replace("/m,", "/big,"))) as site:
        assert site.post().json()["thinkroom"]["answer"] == "1"


def test_a_debate_whose_last_round_fails_answers_from_its_drafts(server, model):
    server.script = lambda asked: Raw(400) if "Solver" in asked.prompt else f"Answer: {min(asked.repeat, 1)}"
    with serving(write_plan("debate:n=3", model)) as site:
        assert site.post().json()["choices"][0]["message"]["content"] == "Answer: 1"


@pytest.mark.parametrize(
    ("failure", "status"),
    [(Raw(401), 502), (Raw(503), 502), (Raw(None), 502), (Raw(429, "", {"retry-after": "500"}), 429)],
)
def test_an_outage_does_not_outlast_its_cause(server, model, failure, status):
    server.script = lambda asked: failure
    with serving(write_plan("vote:n=20,lead=2", model), spend="1usd/day") as site:
        prompts = [[{"role": "user", "content": str(number)}] for number in range(10)]
        with ThreadPoolExecutor(10) as pool:
            assert set(pool.map(lambda prompt: site.post(messages=prompt).status_code, prompts)) == {status}
        assert len(server.asked) <= 10 * 2 * 5  # each vote stopped after its first two calls and their retries
        server.script = lambda asked: Say()
        assert site.post().json()["thinkroom"]["calls"] == 2


def test_a_storm_of_rate_limits_is_waited_out(server, model):
    server.script = lambda asked: Raw(429, "", {"retry-after-ms": "1"}) if asked.repeat < 30 else Say()
    with serving(write_plan("vote:n=2", model)) as site:
        assert site.post().json()["thinkroom"]["calls"] == 2


def test_a_caller_that_hangs_up_stops_further_calls_and_those_in_flight_are_counted(server, model):
    may_answer = threading.Event()
    server.script = lambda asked: may_answer.wait(20) and f"Answer: {asked.repeat}"
    with serving(write_plan("vote:n=20,lead=2", model), record=True) as site:
        with closing(HTTPConnection("127.0.0.1", site.http.base_url.port)) as caller:
            body = json.dumps({"messages": QUESTION})
            caller.request("POST", "/v1/chat/completions", body, {"content-type": "application/json"})
            wait_until(lambda: len(server.asked) == 2)
        wait_until(lambda: site.metric("requests_total", status="499") == 1)
        may_answer.set()
        wait_until(lambda: site.metric("calls_total") == 2)
    assert (len(server.asked), thinkroom.ledger().models[0].calls, thinkroom.ledger().requests) == (2, 2, 1)


def test_sigterm_finishes_the_requests_in_flight(server, model):
    may_answer = threading.Event()
    server.script = lambda asked: may_answer.wait(20) and Say()
    command = [sys.executable, "-m", "thinkroom", "serve", write_plan("vote:n=2", model), "--port", "0", "--record"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process, ThreadPoolExecutor() as pool:
        try:
            site = Site(
                next(found[0] for line in process.stderr if (found := re.search(r"http://\S+/v1(?=\. )", line)))
            )
            reply = pool.submit(site.post)
            wait_until(lambda: len(server.asked) == 2)
            process.send_signal(signal.SIGTERM)
            wait_until(lambda: not is_listening(site))
            may_answer.set()
            assert (reply.result().json()["thinkroom"]["answer"], process.wait(20)) == ("1", 0)
        finally:
            process.kill()
    assert thinkroom.ledger().requests == 1


def is_listening(site):
    try:
        return site.http.get("/healthz").is_success
    except httpx.TransportError:
        return False

"""Who may call, what callers cannot do, and the limits."""

import logging
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import unquote_plus

import pytest

import thinkroom
from tests.support.server import Raw, Say
from tests.support.serving import serving, wait_until, write_plan

PRIVATE = [{"role": "user", "content": "my secret diagnosis"}]


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "localhost.example"])
def test_another_address_than_loopback_needs_a_key(cli, model, host):
    code, _, error = cli("serve", "-m", model, "--host", host)
    assert (code, "THINKROOM_API_KEY" in error) == (2, True)


def test_with_a_key_only_the_health_check_is_open(server, model, monkeypatch):
    monkeypatch.setenv("THINKROOM_API_KEY", "callers-key")
    monkeypatch.setenv("OPENAI_API_KEY", "upstream-key")
    with serving(model=model) as site:
        wrong = [None, {"authorization": "Bearer callers"}, {"authorization": b"Bearer \xe9"}]
        assert [site.post(headers).status_code for headers in wrong] == [401] * 3
        assert [site.http.get(path).status_code for path in ("/v1/models", "/metrics", "/healthz")] == [401, 401, 200]
        assert site.post({"authorization": "Bearer callers-key", "host": "behind.a.balancer"}).status_code == 200
    assert [asked.headers["authorization"] for asked in server.asked] == ["Bearer upstream-key"]


def test_what_a_web_page_can_send_is_refused(server, model):
    with serving(model=model) as site:
        assert site.post({"origin": "https://page.example"}).status_code == 403
        assert site.post({"origin": "null"}).status_code == 403
        assert site.post({"host": "rebound.example:8008"}).status_code == 403
        assert site.post({"content-type": "text/plain"}).status_code == 415
        asking_first = site.http.options("/v1/chat/completions", headers={"origin": "https://page.example"})
        assert not [name for name in asking_first.headers if name.startswith("access-control")]
    assert not server.asked


@pytest.mark.parametrize("is_planned", [True, False])
def test_callers_cannot_choose_the_upstream(server, model, is_planned):
    steering = {"api_base": server.root, "base_url": server.root, "api_key": "x", "models": ["dear"]}
    with serving(*[write_plan("single", model)] * is_planned, model=model) as site:
        site.post(model=f"openai/dear,base_url={server.root}/other", **steering)
    (asked,) = server.asked
    assert (asked.path, asked.body["model"], steering.keys() & asked.body.keys()) == (
        "/v1/chat/completions",
        "m",
        set(),
    )


@pytest.mark.parametrize("status", [400, 401, 404, 500])
def test_neither_the_key_nor_a_prompt_is_logged_and_nothing_is_stored(server, model, monkeypatch, caplog, status):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-upstream-key")
    caplog.set_level(logging.DEBUG, "thinkroom")
    server.script = lambda asked: Raw(status, f"{asked.headers['authorization']} sk-up***key (line 3) {asked.prompt}")
    with serving(write_plan("vote:n=2", model)) as site:
        response = site.post(messages=PRIVATE)
        metrics = site.http.get("/metrics").text
    assert response.status_code == (400 if status == 400 else 502) and "sk-upstream" not in response.text
    assert ("sk-up" in caplog.text + metrics, "secret" in caplog.text + metrics) == (False, False)
    assert (f"HTTP {status}" in caplog.text) == (status != 400)
    assert [path.name for path in Path().iterdir()] == ["sums.json"]


def test_an_error_in_the_users_grader_logs_no_prompt(server, model, caplog):
    def extract(text):
        raise RuntimeError(text)

    server.script = lambda asked: asked.prompt
    with serving(write_plan("single", model), grader=thinkroom.Grader(extract=extract)) as site:
        response = site.post(messages=PRIVATE)
    assert (response.status_code, "failed with" in caplog.text, "secret" in caplog.text) == (500, True, False)


def test_a_large_body_gets_413_whether_or_not_it_states_its_size(server, model, monkeypatch):
    monkeypatch.setattr("thinkroom.server.bodies.LARGEST_BODY", 1000)
    with serving(model=model) as site:
        stated = site.post(padding="x" * 1000)
        as_json = {"content-type": "application/json"}
        unstated = site.http.post("/v1/responses", content=iter([b" " * 600] * 2), headers=as_json)
        assert (stated.status_code, unstated.status_code, site.post().status_code) == (413, 413, 200)


def test_a_full_queue_gets_429(server, model, monkeypatch):
    monkeypatch.setattr("thinkroom.server.app.MOST_OPEN", 2)
    may_answer = threading.Event()
    server.script = lambda asked: may_answer.wait(20) and Say()
    with serving(model=model) as site, ThreadPoolExecutor() as pool:
        held = [pool.submit(site.post) for _ in range(2)]
        wait_until(lambda: len(server.asked) == 2)
        refused = site.post()
        may_answer.set()
        assert [each.result().status_code for each in held] + [site.post().status_code] == [200] * 3
    assert (refused.status_code, refused.headers["retry-after"]) == (429, "1")


def test_mistakes_are_found_before_the_first_request(cli, model, monkeypatch):
    Path("other").mkdir()
    write_plan("single", model, name="other/sums")
    for args, words in [
        ([], "Name a plan"),
        (["missing.json"], "Cannot read the plan"),
        ([write_plan("single", model), "other/sums.json"], "served as 'sums'"),
        (["-m", "openai/gpt-6-luna"], "needs a key"),
        (["-m", model, "--spend", "2usd/week"], "20usd/day"),
        (["-m", model.partition(",price")[0], "--spend", "2usd/day"], "no known price"),
        (["-m", model, "--record", "--record-limit", "big"], "500MB"),
        (["-m", model, "--record", "--ledger", "sums.json"], "no ledger"),
    ]:
        code, _, error = cli("serve", *args, "--port", 0)
        assert (code, words in error) == (2, True), error
    assert Path("sums.json").stat().st_mode & 0o044  # a file that was named by mistake keeps its rights


def test_a_taken_port_and_a_model_at_the_servers_own_address_are_refused(cli, server, model):
    assert "Cannot listen" in cli("serve", "-m", model, "--port", server.server_port)[2]
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    assert (
        "is this server" in cli("serve", "-m", "openai/m", "--base-url", f"http://localhost:{port}", "--port", port)[2]
    )


def test_it_calls_what_the_sdk_would_with_the_same_headers(server, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "key")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "project")
    monkeypatch.setenv("OPENAI_ORG_ID", "firm")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: a: b\nno header")
    for address in (f"{server.root}?api-version=2025&sig=a%20b%2B%2F%3D", server.url.replace("//", "//me:p%40ss@")):
        thinkroom.run([{"question": "Why?"}], "openai/m", base_url=address, strategy="single", ledger=None)
        with serving(model="openai/m", base_url=address) as site:
            site.post()
        by_sdk, served = server.asked[-2:]
        names = ("authorization", "api-key", "openai-project", "openai-organization", "x-team", "content-type")
        assert [served.headers.get(name) for name in names] == [by_sdk.headers.get(name) for name in names]
        assert unquote_plus(served.path) == unquote_plus(by_sdk.path)

"""Scores from log-probabilities, on the loopback server. Calls go through a scope, as those of a command do."""

import asyncio
import json
import math
import threading

import numpy as np
import pytest

import thinkroom
from tests.support.batches import BatchApi
from tests.support.server import Raw, Say, google_reply, ollama_reply, openai_reply
from thinkroom.core.call import Request
from thinkroom.core.message import Message
from thinkroom.models import open_model
from thinkroom.models.log_probabilities import FAULTS_BEFORE_GIVING_UP, FLOOR
from thinkroom.runtime.options import SharedOptions
from thinkroom.runtime.scope import command_scope

SCORED = Say(logprobs=(-0.5, -1.5))
TOOLS = [{"type": "function", "function": {"name": "track", "parameters": {"type": "object"}}}]


def call(model, times=1, wants_score=True, fields=None, **options):
    """Make so many different calls at once, and return their replies and the scope's meter."""
    requests = [
        Request((Message("user", f"Question {number}"),), cap=50, fields=fields, wants_score=wants_score)
        for number in range(times)
    ]

    async def calls():
        async with command_scope(SharedOptions(ledger=None, **options)) as scope:
            return await scope.calls([(model, request) for request in requests]), scope.meter

    return asyncio.run(calls())


def score(model, **options):
    (reply,), _ = call(model, **options)
    assert reply.finish == "stop"
    return reply.score


def as_if_official(named, server):
    model = open_model(named, server.url)
    model.official = True
    return model


def asking(server):
    return [asked.wants_logprobs for asked in server.asked]


def error(status, message):
    return Raw(status, {"error": {"message": message, "code": status}})


def refusing(refusal):
    return lambda asked: refusal if asked.wants_logprobs else SCORED


@pytest.fixture(autouse=True)
def _scored(server, monkeypatch, _own_folder):
    monkeypatch.setenv("OPENAI_API_KEY", "test-key")
    monkeypatch.setenv("GEMINI_API_KEY", "test-key")
    server.script = lambda asked: SCORED


@pytest.fixture(params=["openai/m", "ollama/m", "google/m"])
def name(request):
    return request.param


@pytest.fixture
def model(name, server):
    return open_model(name, server.url)


def test_the_score_is_the_mean_and_is_asked_for_only_where_it_is_wanted(server, model):
    assert (score(model), score(model, wants_score=False)) == (-1, None)
    assert (asking(server), model.gives_log_probabilities) == ([True, False], True)


def test_the_setting_turns_the_asking_off_or_forces_it_and_does_not_key_the_ledger(server, name):
    plain, off, forced = (open_model(name + each, server.url) for each in ("", ",logprobs=false", ",logprobs=true"))
    assert (score(off), score(forced, wants_score=False), asking(server)) == (None, -1, [False, True])
    assert plain.identity == off.identity == forced.identity
    assert ",logprobs=false" in off.label
    assert not open_model(off.label).gives_log_probabilities


def test_openai_itself_is_asked_for_no_alternatives_and_other_servers_for_one(server):
    score(as_if_official("openai/gpt-4.1", server))
    score(open_model("openai/m", server.url))
    assert [asked.body.get("top_logprobs") for asked in server.asked] == [None, 1]


@pytest.mark.parametrize(
    ("named", "asks"),
    [
        ("openai/o3", False),
        ("openai/gpt-6-luna", False),
        ("openai/openai/gpt-5.1,effort=low", False),
        ("openai/anthropic/claude-sonnet-4-5", False),
        ('openai/m,extra_body={"provider":{"require_parameters":true}}', False),
        ("google/gemini-2.5-flash,effort=none", False),
        ("google/gemini-3-pro", False),
        ("anthropic/m", False),
        ("openai/gpt-6-luna,effort=none", True),
        ("openai/qwen3-8b", True),
        ("openai/o3,logprobs=true", True),
        ("google/gemini-2.5-flash,logprobs=true", True),
    ],
)
def test_models_that_are_known_to_refuse_are_not_asked(server, named, asks):
    model = open_model(named, server.url)
    score(model)
    assert (asking(server), model.gives_log_probabilities) == ([asks], asks)


def test_anthropic_cannot_be_forced():
    with pytest.raises(thinkroom.InputError, match="gives no log-probabilities"):
        open_model("anthropic/m,logprobs=true")


def test_the_mean_that_gemini_sends_unasked_is_read(server):
    body = google_reply(Say())
    body["candidates"][0]["avgLogprobs"] = -0.25
    server.script = lambda asked: Raw(200, body)
    assert (score(open_model("google/gemini-2.0-flash", server.url)), asking(server)) == (-0.25, [False])


@pytest.mark.parametrize("own", [{"logprobs": False}, {"logprobs": True, "top_logprobs": 5}, {"top_logprobs": 0}])
def test_the_users_own_fields_are_left_as_they_are(server, own):
    score(open_model("openai/m", server.url), fields=own)
    score(open_model(f"openai/m,extra_body={json.dumps(own)}", server.url))
    score(open_model(f"ollama/m,extra_body={json.dumps(own)}", server.url))
    sent = [{key: value for key, value in asked.body.items() if "logprobs" in key} for asked in server.asked]
    assert sent == [own] * 3


def test_the_users_own_field_for_gemini_is_left_as_it_is(server):
    model = open_model('google/m,extra_body={"generationConfig":{"logprobs":2}}', server.url)
    assert (score(model), asking(server)) == (None, [False])


@pytest.mark.parametrize(
    "refusal",
    [
        error(400, "`logprobs` is not supported with this model"),
        error(400, "Invalid request"),
        error(403, "You are not allowed to request logprobs from this model"),
        error(404, "No endpoints found that can handle the requested parameters"),
        error(422, "Extra inputs are not permitted"),
        error(500, "logprobs is not supported with tools + stream"),
    ],
)
def test_a_refusal_costs_nothing_and_is_remembered(server, model, refusal):
    server.script = refusing(refusal)
    replies, meter = call(model, 3, concurrency=1)
    assert [(reply.finish, reply.score) for reply in replies] == [("stop", None)] * 3
    assert (asking(server), model.gives_log_probabilities) == ([True, False, False, False], False)
    assert (meter.calls, meter.tokens, meter.lost) == (3, server.billed, 0)


@pytest.mark.parametrize("code", [400, None])
def test_a_refusal_in_a_body_with_status_200_is_one_too(server, code):
    server.script = refusing(Raw(200, {"error": {"message": "logprobs are not supported", "code": code}}))
    (reply,), meter = call(open_model("openai/m", server.url))
    assert (reply.finish, meter.lost, asking(server)) == ("stop", 0, [True, False])


def test_many_calls_that_are_refused_at_once_are_all_answered(server, model):
    all_arrived = threading.Barrier(12, timeout=30)

    def script(asked):
        if not asked.wants_logprobs:
            return SCORED
        all_arrived.wait()
        return error(403, "You are not allowed to request logprobs from this model")

    server.script = script
    replies, meter = call(model, 30, concurrency=12)
    assert ({reply.finish for reply in replies}, sum(asking(server))) == ({"stop"}, 12)
    assert (meter.calls, meter.tokens, meter.lost) == (30, server.billed, 0)


def test_a_server_that_always_crashes_on_the_field_is_soon_not_asked(server, model):
    server.script = refusing(error(500, "Internal Server Error"))
    replies, _ = call(model, 6, concurrency=1)
    assert ({reply.finish for reply in replies}, sum(asking(server))) == ({"stop"}, FAULTS_BEFORE_GIVING_UP)


def test_passing_server_errors_do_not_end_the_asking(server, model):
    server.script = lambda asked: error(500, "Oops") if len(server.asked) % 3 == 1 else SCORED
    replies, _ = call(model, 8, concurrency=1)
    assert ([reply.score for reply in replies].count(-1), model.gives_log_probabilities) == (4, True)


@pytest.mark.parametrize(
    ("refusal", "sent"),
    [
        (error(400, "The image cannot be read"), [True, False]),
        (error(400, "This passes the context length"), [True]),
        (error(403, "Your input was flagged"), [True]),
    ],
)
def test_a_refusal_for_another_cause_fails_the_call_as_before(server, model, refusal, sent):
    server.script = lambda asked: refusal
    (reply,), _ = call(model)
    assert (reply.finish, asking(server), model.gives_log_probabilities) == ("failed", sent, True)
    assert refusal.body["error"]["message"] in reply.error


@pytest.mark.parametrize("status", [401, 403])
def test_a_bad_key_still_stops_the_command(server, model, status):
    server.script = lambda asked: error(status, "No")
    with pytest.raises(thinkroom.ThinkroomError, match="the key was refused"):
        call(model)


def test_a_connection_that_drops_after_a_refusal_still_counts_as_lost(server, model):
    responses = iter([error(400, "logprobs are not supported"), Raw(None), SCORED])
    server.script = lambda asked: next(responses)
    (reply,), meter = call(model)
    assert (reply.finish, meter.lost) == ("stop", 1)


def test_a_cut_off_that_comes_as_an_error_is_not_drawn_again(server):
    server.script = lambda asked: error(400, "Could not finish the message because max_tokens was reached")
    (reply,), _ = call(open_model("openai/m", server.url))
    assert (reply.finish, asking(server)) == ("length", [True])


def test_a_server_may_refuse_both_the_cap_field_and_the_score(server):
    def script(asked):
        if "max_tokens" in asked.body:
            return error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        return error(400, "Unsupported parameter: 'logprobs'") if asked.wants_logprobs else SCORED

    server.script = script
    assert (score(open_model("openai/m", server.url)), asking(server)) == (None, [True, True, False])


def test_a_forced_request_that_is_refused_stops_the_command_with_the_cure(server, name):
    server.script = refusing(error(403, "You are not allowed to request logprobs from this model"))
    with pytest.raises(thinkroom.ThinkroomError, match="Leave logprobs= out"):
        call(open_model(f"{name},logprobs=true", server.url))


@pytest.mark.parametrize(
    ("values", "expected"),
    [((), None), ((None,), None), ((-1, math.nan), None), ((3.0,), None), ((0, 1e-7), 0), ((0, -9999.0), FLOOR / 2)],
)
def test_odd_values_give_a_finite_score_or_none(server, model, values, expected):
    server.script = lambda asked: Say(logprobs=values)
    assert (score(model), len(server.asked)) == (expected, 1)


def test_an_infinite_value_gives_a_finite_score_or_none(server, model):
    server.script = lambda asked: Say(logprobs=(0, -math.inf))
    assert score(model) in (None, FLOOR / 2)


@pytest.mark.parametrize(
    "odd", ["null", "7", "{}", "[]", "[null]", "[{}]", '[{"logprob": "x"}]', '[{"logprob": -1e999}]']
)
def test_an_odd_shape_does_not_lose_the_reply(server, odd):
    bodies = [("ollama/m", ollama_reply(Say()) | {"logprobs": "ODD"})]
    for logprobs in ("ODD", {"content": "ODD"}):
        body = openai_reply(Say())
        body["choices"][0]["logprobs"] = logprobs
        bodies.append(("openai/m", body))
    for named, body in bodies:
        text = json.dumps(body).replace('"ODD"', odd)
        server.script = lambda asked, text=text: Raw(200, text)
        assert score(open_model(named, server.url)) is None


@pytest.mark.parametrize(
    ("returned", "expected"), [(0.9, 0.9), (-40, -40), (np.float32(-0.5), -0.5), (None, None), (math.nan, None)]
)
def test_a_function_may_return_a_score(returned, expected):
    assert score(open_model(lambda prompt: {"text": "1", "score": returned})) == expected


def test_a_functions_score_must_be_a_number():
    (reply,), _ = call(open_model(lambda prompt: {"text": "1", "score": "high"}))
    assert "return a number or None" in reply.error


@pytest.fixture
def api(server, monkeypatch):
    for constant, seconds in (("QUIET", 0.02), ("FIRST_POLL", 0.01), ("GRACE", 0)):
        monkeypatch.setattr(f"thinkroom.calls.batch.{constant}", seconds)
    return BatchApi(server)


@pytest.mark.parametrize(
    ("named", "fields", "asks"),
    [
        ("openai/gpt-4.1-mini", None, True),
        ("openai/gpt-4.1-mini", {"tools": TOOLS}, False),
        ("openai/gpt-4o-search-preview", None, False),
        ("openai/gpt-6-luna,effort=none", None, False),
        ("openai/gpt-6-luna,effort=none,logprobs=true", None, True),
        ("google/m", None, False),
        ("google/m,logprobs=true", None, True),
    ],
)
def test_a_batch_asks_only_where_that_is_known_to_be_accepted(server, api, named, fields, asks):
    call(as_if_official(named, server), fields=fields, batch=True)
    assert (asking(server), len(api.batches)) == ([asks], 1)


def test_another_servers_batch_is_not_asked(server, api):
    call(open_model("openai/gpt-4.1", server.url), batch=True)
    assert asking(server) == [False]


@pytest.mark.parametrize("named", ["openai/gpt-4.1", "google/m,logprobs=true"])
def test_the_results_of_a_batch_have_scores(server, api, named):
    model = as_if_official(named, server)

    async def results():
        batch = await model.submit("tag", {"a": Request((Message("user", "Why?"),), cap=50, wants_score=True)})
        found = await model.results(batch)
        await model.close()
        return found

    assert asyncio.run(results())["a"].score == -1


def test_a_batch_that_is_refused_after_all_goes_out_again_without(server, api):
    server.script = refusing(error(403, "You are not allowed to request logprobs from this model"))
    replies, meter = call(as_if_official("openai/gpt-4.1", server), 3, batch=True)
    assert ({reply.finish for reply in replies}, asking(server)) == ({"stop"}, [True] * 3 + [False] * 3)
    assert (meter.calls, meter.tokens) == (3, server.billed)

import json
import sqlite3

import pytest

import thinkroom
from tests.support.data import sums
from tests.support.server import Raw, Say, anthropic_reply, anthropic_stream, google_reply, openai_reply
from tests.support.tasks import requests_for_tools
from thinkroom.calls.prices import price_of
from thinkroom.core.call import Usage
from thinkroom.models import open_model


def run(server, model, strategy="single:cap=2000", **options):
    return thinkroom.run(sums(1), model, strategy=strategy, base_url=server.url, **options)


@pytest.mark.parametrize(
    ("model", "fields"),
    [
        ("openai/m", {"model", "messages", "max_tokens"}),
        ("openai/gpt-6-luna", {"model", "messages", "max_completion_tokens"}),
        ("anthropic/m", {"model", "messages", "max_tokens"}),
        ("google/m", {"contents", "generationConfig"}),
        ("ollama/m", {"model", "messages", "stream", "truncate", "shift", "options"}),
    ],
)
def test_a_plain_call_sends_only_the_prompt_and_cap(server, model, fields):
    result = run(server, model)
    sent = set(server.asked[0].body) - {"logprobs", "top_logprobs"}
    assert (result.accuracy, result.tokens, sent) == (1, 30, fields)
    assert run(server, model, "single:cap=5", ledger=None).outcomes.cut_off == 1


@pytest.mark.parametrize(
    ("model", "fragment"),
    [
        ("openai/m,effort=low", '"reasoning_effort": "low"'),
        ("anthropic/m,effort=high", '"thinking": {"type": "adaptive"}, "output_config": {"effort": "high"}'),
        ("anthropic/m,thinking=1024", '"budget_tokens": 1024'),
        ("google/gemini-3-pro,effort=low", 'evel": "LOW"'),
        ("google/gemini-2.5-flash,effort=none", 'udget": 0'),
        ("ollama/m,effort=none", '"think": false'),
        ("ollama/m", '"num_ctx": 3000'),
    ],
)
def test_settings_map_to_each_providers_own(server, model, fragment):
    run(server, model, window=3000, system="Be brief.")
    assert fragment in json.dumps(server.asked[0].body)
    assert "Be brief." in json.dumps(server.asked[0].body)


def test_gemini_thoughts_are_billed_as_output(server):
    usage = {"promptTokenCount": 7, "candidatesTokenCount": 40, "thoughtsTokenCount": 960}
    server.script = lambda asked: Raw(200, {**google_reply(Say()), "usageMetadata": usage})
    result = run(server, "google/m,price_in=0,price_out=10")
    assert (result.answers[0].output_tokens, result.billed_usd) == (1000, pytest.approx(0.01))
    assert (
        json.loads(sqlite3.connect(".thinkroom/ledger.db").execute("SELECT raw_usage FROM calls").fetchone()[0])
        == usage
    )


@pytest.mark.parametrize(("completion", "total"), [(1000, 1007), (40, 1007)])
def test_openai_reasoning_is_billed_once(server, completion, total):
    usage = {"prompt_tokens": 7, "completion_tokens": completion, "total_tokens": total}
    usage["completion_tokens_details"] = {"reasoning_tokens": 960}
    server.script = lambda asked: Raw(200, {**openai_reply(Say()), "usage": usage})
    assert run(server, "openai/m").answers[0].output_tokens == 1000


def test_anthropic_cache_writes_are_billed_once_at_the_list_price(server):
    usage = {"input_tokens": 10, "cache_creation_input_tokens": 2000, "output_tokens": 100}
    server.script = lambda asked: Raw(200, {**anthropic_reply(Say()), "usage": usage})
    result = run(server, "anthropic/claude-sonnet-4-5")
    assert (result.billed_tokens, result.billed_usd) == (2110, pytest.approx(0.00903))


@pytest.mark.parametrize("prompt", [5000, 200_000, 200_001])
def test_prices_agree_with_the_price_library(prompt):
    from genai_prices import Usage as TheirUsage
    from genai_prices import calc_price

    theirs = TheirUsage(input_tokens=prompt, cache_read_tokens=900, cache_write_tokens=70, output_tokens=300)
    expected = float(calc_price(theirs, "claude-sonnet-4-5", provider_id="anthropic").total_price)
    price = price_of(open_model("anthropic/claude-sonnet-4-5"), print)
    assert price.of(Usage(prompt, 300, 900, 70)) == pytest.approx(expected)


def test_a_long_anthropic_reply_is_streamed(server):
    server.script = lambda asked: anthropic_stream(Say(output=25000))
    result = run(server, "anthropic/m", "single:cap=30k")
    assert (result.accuracy, result.tokens, server.asked[0].body["stream"]) == (1, 25020, True)
    server.script = lambda asked: anthropic_stream(Say("", calls=[("track", {"order": 1})]))
    (answer,) = thinkroom.run(
        requests_for_tools(1), "anthropic/m", strategy="single:cap=30k", base_url=server.url
    ).answers
    assert json.loads(answer.text) == {"name": "track", "arguments": {"order": 1}}


@pytest.mark.parametrize(
    ("model", "body"),
    [
        ("openai/m", {"choices": [{"message": {"content": None, "refusal": "No: 1"}, "finish_reason": "stop"}]}),
        ("anthropic/m", {**anthropic_reply(Say()), "stop_reason": "refusal"}),
        ("google/m", {"promptFeedback": {"blockReason": "SAFETY"}}),
        ("google/m", {"candidates": [{"finishReason": "RECITATION"}]}),
    ],
)
def test_a_refusal_is_a_failure_and_is_not_bought_again(server, model, body):
    server.script = lambda asked: Raw(200, body)
    assert [run(server, model).silent_calls for _ in range(2)] == [{"refused": 1}] * 2
    assert len(server.asked) == 1


def test_a_server_that_wants_the_new_cap_field_gets_it(server):
    error = {"error": {"message": "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."}}
    server.script = lambda asked: Raw(400, error) if "max_tokens" in asked.body else Say()
    assert run(server, "openai/m").accuracy == 1


def test_money_decides_when_every_price_is_known(server):
    server.script = lambda asked: Say(output=10 if asked.body["model"] == "dear" else 40)
    options = {"base_url": server.url, "strategies": ["single"], "samples": 1}
    assert (
        thinkroom.plan(sums(1), ["openai/dear", "openai/cheap"], **options)
        .recommended.models[0]
        .startswith("openai/dear")
    )
    plan = thinkroom.plan(
        sums(1), ["openai/dear", "openai/cheap"], prices=["10/50", "1/2"], budget="0.0002usd", **options
    )
    assert (plan.recommended.models[0][:12], plan.recommended.usd) == ("openai/cheap", pytest.approx(1e-4))

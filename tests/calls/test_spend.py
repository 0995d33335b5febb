import json
import random
import time
from pathlib import Path

import pytest

import thinkroom
from tests.support.data import read_rows, sums, write_rows
from tests.support.server import Say


@pytest.mark.parametrize("strategy", ["vote:n=3,cap=100", "vote:n=3"])
def test_the_limit_holds_under_concurrency(server, strategy):
    rng = random.Random(0)

    def script(asked):
        time.sleep(rng.random() / 200)
        return Say(output=rng.randint(20, 120))

    server.script = script
    result = thinkroom.run(sums(100), "openai/m", strategy=strategy, base_url=server.url, spend="3k", concurrency=32)
    assert 2500 < server.billed == result.billed_tokens <= 3000
    assert result.stopped
    assert 0 < result.questions < 100


def test_a_stopped_command_exits_3_with_its_answers_and_goes_on_later(server, cli):
    args = ["run", write_rows("q.jsonl", sums(30)), "-m", "openai/m", "--base-url", server.url, "--json"]
    args += ["--strategy", "single:cap=20", "-o", "out.jsonl"]
    code, out, err = cli(*args, "--spend", 600)
    assert (code, "partial" in err) == (3, True)
    assert 0 < json.loads(out)["questions"] == len(read_rows("out.jsonl")) < 30
    assert cli(*args)[0] == 0
    assert len(server.asked) == 30


def test_a_dry_run_bounds_the_bill_and_touches_nothing(server):
    options = {"strategies": ["vote:n=9,cap=50"], "samples": 3, "base_url": server.url}
    bound = thinkroom.plan(sums(10), "openai/m", dry_run=True, **options).dry_run
    assert (bound.calls, server.asked, Path(".thinkroom").exists()) == (30, [], False)
    assert thinkroom.plan(sums(10), "openai/m", **options).billed_tokens <= bound.tokens
    assert thinkroom.plan(sums(11), "openai/m", dry_run=True, **options).dry_run.calls == 3


def test_unreported_usage_is_unknown_and_charged_at_its_worst():
    result = thinkroom.run(sums(50), lambda prompt: "1", strategy="single:cap=100", spend=1000)
    assert (result.tokens, result.billed_tokens) == (None, None)
    assert 0 < result.questions < 10


def test_a_limit_too_small_for_a_reply_is_not_paid_again_and_again(server):
    server.script = lambda asked: Say("long " * 3000, 3000)
    results = [thinkroom.run(sums(1), "openai/m", strategy="single", base_url=server.url, spend=2000) for _ in range(3)]
    assert (len(server.asked), "cap of 4,096" in results[-1].stopped) == (1, True)


@pytest.mark.parametrize("strategy", ["refine:rounds=3", "debate:n=3", "verify"])
def test_a_dry_run_is_a_bound_under_a_window(server, strategy):
    options = {"strategy": strategy, "base_url": server.url, "window": 500}
    bound = thinkroom.run(sums(4), "openai/m", dry_run=True, **options).dry_run
    assert thinkroom.run(sums(4), "openai/m", **options).billed_calls == bound.calls

"""Dollars against published prices, and each replayed saving against the bill of logs in which the change was made."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from genai_prices import Usage, calc_price

import thinkroom
from tests.support.data import write_rows
from tests.support.logs import result, use

OPUS = "claude-opus-4-7"  # $5 a million fresh, $0.50 from the cache, $6.25 or $10 into it, and $25 of output
START = datetime(2026, 5, 1, tzinfo=UTC)

pytestmark = pytest.mark.usefixtures("few_draws")


def reply(name, *blocks, model=OPUS, fresh=0, read=0, write=0, hour=False, output=0, at=START, row=None, **more):
    usage = {
        "input_tokens": fresh,
        "cache_read_input_tokens": read,
        "cache_creation_input_tokens": write,
        "cache_creation": {"ephemeral_1h_input_tokens": write if hour else 0},
        "output_tokens": output,
        **more,
    }
    message = {"id": name, "model": model, "content": blocks, "usage": usage}
    return {"type": "assistant", "sessionId": "s", "timestamp": at.isoformat(), "message": message, **(row or {})}


def session(contexts, pauses=None, cache=300, edits=(), name="m", **keywords):
    """Return the replies that a provider with a cache of so many seconds would log. An edit changes the prompt."""
    rows = []
    at = START
    cached = 0
    for index, context in enumerate(contexts):
        pause = (pauses or {}).get(index, 10)
        at += timedelta(seconds=pause)
        read = cached if pause <= cache and index not in edits and cached <= context else 0
        tokens = {"read": read, "write": context - read, "hour": cache == 3600} if cache else {"fresh": context}
        rows.append(reply(f"{name}{index}", at=at, **({"output": 100} | tokens | keywords)))
        cached = context
    return rows


def audit(rows):
    return thinkroom.audit(write_rows("log.jsonl", rows))


def usd(rows):
    return audit(rows).totals.usd


def savings(rows):
    return {saving.kind: saving.usd for saving in audit(rows).savings}


def test_each_kind_of_token_is_billed_once_at_its_own_rate():
    sonnet = reply("a", model="claude-sonnet-4-6", fresh=10, write=2000, output=100)
    assert usd([sonnet, sonnet]) == pytest.approx(0.00903)
    found = audit([reply("a", fresh=1000, read=100_000, write=10_000, hour=True, output=2000)])
    assert (found.totals.cache_read_tokens, found.totals.cache_write_tokens) == (100_000, 10_000)
    by_kind = {kind: spend.usd for kind, spend in found.spend.by_tokens.items()}
    assert by_kind == pytest.approx({"fresh_input": 0.005, "cache_read": 0.05, "cache_write": 0.1, "output": 0.05})


@pytest.mark.parametrize("model", ["claude-sonnet-4-5", "claude-opus-4-6"])
@pytest.mark.parametrize("month", [2, 4])
def test_long_prompts_and_old_prices_agree_with_the_price_table_s_own_sums(model, month):
    at = datetime(2026, month, 20, tzinfo=UTC)
    theirs = Usage(input_tokens=250_000, cache_read_tokens=200_000, cache_write_tokens=49_000, output_tokens=500)
    expected = float(calc_price(theirs, model, genai_request_timestamp=at).total_price)
    assert usd([reply("a", model=model, fresh=1000, read=200_000, write=49_000, output=500, at=at)]) == pytest.approx(
        expected
    )


def test_speeds_and_advisors_have_their_own_prices():
    assert usd([reply("a", model="claude-opus-4-8", fresh=1000, speed="fast")]) == pytest.approx(0.01)
    assert usd([reply("a", fresh=1000, speed="ludicrous")]) is None
    iterations = [
        {"type": "message", "input_tokens": 500},
        {"type": "advisor_message", "model": OPUS, "input_tokens": 2000, "output_tokens": 400},
        {"type": "message", "input_tokens": 500},
    ]
    found = audit([reply("a", model="claude-haiku-4-5", fresh=1000, iterations=iterations)] * 2)
    assert (found.totals.model_calls, found.totals.input_tokens, found.totals.output_tokens) == (1, 3000, 400)
    assert [model.usd for model in found.spend.by_model] == pytest.approx([0.02, 0.001])


def test_codex_follows_its_model_and_its_service_tier():
    def count(total):
        last = {"input_tokens": 10_000, "cached_input_tokens": 8000, "output_tokens": 100}
        info = {"total_token_usage": {"input_tokens": total}, "last_token_usage": last}
        return {"type": "event_msg", "payload": {"type": "token_count", "info": info}}

    def turn(model):
        return {"type": "turn_context", "payload": {"model": model}}

    settings = {"type": "thread_settings_applied", "thread_settings": {"service_tier": "priority"}}
    rows = [turn("gpt-5.2"), count(1), turn("gpt-5.4"), count(2), {"type": "event_msg", "payload": settings}, count(3)]
    by_model = {model.model: model.usd for model in audit(rows).spend.by_model}
    assert by_model == pytest.approx({"gpt-5.2": 0.0063, "gpt-5.4": 0.0085, "gpt-5.4 (priority)": 0.017})


OPENAI_USAGE = {"prompt_tokens": 1000, "completion_tokens": 100, "prompt_tokens_details": {"cached_tokens": 800}}
ATIF_STEP = {"source": "agent", "metrics": {"prompt_tokens": 1000, "completion_tokens": 100, "cached_tokens": 800}}
INSPECT_USAGE = {"input_tokens": 200, "input_tokens_cache_read": 800, "output_tokens": 100}
SPAN = {"gen_ai.request.model": "gpt-4o", "gen_ai.usage.input_tokens": 1000, "gen_ai.usage.output_tokens": 100}


@pytest.mark.parametrize(
    "document",
    [
        {"messages": [{"role": "assistant", "model": "gpt-4o-2024-08-06", "usage": OPENAI_USAGE}]},
        {"schema_version": "ATIF-v1.6", "agent": {"model_name": "openai/gpt-4o"}, "steps": [ATIF_STEP]},
        {"epoch": 1, "events": [{"event": "model", "model": "openai/gpt-4o", "output": {"usage": INSPECT_USAGE}}]},
        {"span_id": "a", "attributes": SPAN | {"gen_ai.usage.cache_read.input_tokens": 800}},
    ],
)
def test_every_other_format_is_priced_with_its_cache(document):
    assert usd([document]) == pytest.approx((200 * 2.5 + 800 * 1.25 + 100 * 10) / 1e6)


@pytest.mark.parametrize("model", ["in-house-7b", "deepseek-r1:8b", None])
def test_an_unknown_price_is_not_zero(cli, model):
    unknown = reply("b", model=model, fresh=1000)
    assert (audit([unknown]).totals.priced_usd, "cannot be priced" in cli("audit", "log.jsonl")[1]) == (None, True)
    found = audit([reply("a", fresh=1000), unknown])
    assert (found.totals.usd, found.totals.priced_usd, found.totals.unpriced_calls) == (None, pytest.approx(0.005), 1)
    assert [model.usd for model in found.spend.by_model] == [pytest.approx(0.005), None]
    _, out, error = cli("audit", "log.jsonl")
    assert "at least $0.005" in out
    assert "1 call is unknown" in error


def test_the_user_s_own_prices_come_first():
    rows = [reply("a", model="in-house-7b", fresh=1000, read=1000, output=100), reply("b", fresh=1000)]
    prices = f'"openai/in-house-7b" = {{input=1, output=2, cache_read=0.5}}\n"anthropic/{OPUS}" = {{input=3, output=9}}'
    Path("thinkroom.toml").write_text(f"[prices]\n{prices}")
    assert usd(rows) == pytest.approx(0.0017 + 0.003)
    Path("thinkroom.toml").write_text('[prices]\n"openai/m" = {input=-1, output=1}')
    with pytest.raises(thinkroom.InputError, match="0 or more"):
        usd(rows)


def test_what_the_logs_leave_out_is_unknown_and_warned_of():
    found = audit([{"span_id": "a", "attributes": SPAN}])
    assert (found.totals.cache_read_tokens, found.spend.by_model[0].cache_read_tokens) == (None, None)
    assert "priced as fresh" in found.warnings[0]
    stuck = reply("a", {"type": "text", "text": "word" * 1001}, fresh=1000, output=1)
    assert "about $0.0250 too low" in audit([stuck]).warnings[0]


GROWING = [50_000 + 1000 * index for index in range(20)]
LONG_PAUSES = dict.fromkeys([4, 8, 12, 16], 1200)


@pytest.mark.parametrize(
    ("kind", "logged", "changed"),
    [
        ("turn_caching_on", {"cache": 0}, {}),
        ("stop_cache_misses", {"edits": [3, 9, 15]}, {}),
        ("longer_cache", {"pauses": LONG_PAUSES}, {"pauses": LONG_PAUSES, "cache": 3600}),
        ("shorter_cache", {"cache": 3600}, {}),
    ],
)
def test_a_saving_on_the_cache_is_what_the_change_takes_off_the_bill(kind, logged, changed):
    before = session(GROWING, **logged)
    after = session(GROWING, **changed)
    assert savings(before) == pytest.approx({kind: usd(before) - usd(after)})
    assert savings(after) == {}


def test_a_shorter_cache_is_charged_for_the_pauses_that_it_would_not_last():
    contexts = [5000 + 8000 * index for index in range(10)]
    before, after = (session(contexts, {2: 900}, cache) for cache in (3600, 300))
    assert savings(before) == pytest.approx({"shorter_cache": usd(before) - usd(after)})


def test_compacting_sooner_saves_what_a_run_that_does_so_pays_less():
    contexts = [20_000 + 2000 * index for index in range(400)]
    (saving,) = audit(session(contexts)).savings
    limit = int(saving.change.split()[-2].replace(",", ""))

    rows = []
    context = 20_000
    for index in range(400):
        rows.append(reply(f"m{index}", read=context - 2000, write=2000, output=100))
        if context > limit:
            rows.append(reply(f"summary{index}", read=context, output=5000))
            rows.append(reply(f"restart{index}", write=25_000))
            rows += [reply(f"reread{index} {n}", read=25_000 + 6000 * n, write=6000) for n in range(5)]
            context = 55_000
        context += 2000
    assert saving.kind == "compact_sooner"
    assert saving.usd == pytest.approx(usd(session(contexts)) - usd(rows), rel=0.02)


def test_a_run_that_ends_as_it_grows_large_is_not_told_to_compact():
    assert savings(session([20_000, 90_000, 160_000, 230_000])) == {}


def test_breaks_that_outlast_every_cache():
    contexts = [10_000, *range(95_000, 99_000, 1000)]
    rows = session(contexts, dict.fromkeys([2, 3, 4], 7200), cache=3600)
    # Each break spares a write of about 96,000 tokens, for a summary, six readings and a write of 45,000.
    each = (96_000 * 10 - 5000 * 25 - (96_000 + 5 * 45_000) * 0.5 - 45_000 * 10) / 1e6
    assert savings(rows)["compact_before_breaks"] == pytest.approx(3 * each)


def delegating(job_calls, context, model=OPUS, jobs=3):
    """Return a run that hands off some jobs, each of which reads 5,000 tokens a call, and then makes ten more calls."""
    rows = []
    for job in range(jobs):
        rows.append(reply(f"start{job}", use(f"d{job}", "Agent", prompt="x" * 400), read=context, output=100))
        contexts = [15_000 + 5000 * index for index in range(job_calls + 1)]
        child = {"isSidechain": True, "agentId": f"k{job}"}
        rows += session(contexts, name=f"k{job} ", model=model, row=child)
        rows.append(result(f"d{job}", "y" * 400, toolUseResult={"agentId": f"k{job}"}))
        rows.append(reply(f"after{job}", read=context, write=200))
        context += 200
    return rows + [reply(f"end{index}", read=context) for index in range(10)]


@pytest.mark.parametrize(("job_calls", "context", "pays"), [(12, 150_000, True), (1, 20_000, False)])
def test_a_subagent_is_weighed_against_a_run_that_does_the_job_itself(job_calls, context, pays):
    rows = delegating(job_calls, context, jobs=1)
    contexts = [context + 5000 * index for index in range(job_calls + 1)]
    alone = [reply("first", read=context, output=100), *session(contexts)[1:]]
    alone += [reply(f"end{index}", read=contexts[-1]) for index in range(10)]
    weighed = audit(rows).delegation
    assert weighed.in_main_usd - weighed.delegated_usd == pytest.approx(usd(alone) - usd(rows))
    assert (weighed.in_main_usd > weighed.delegated_usd) is pays


def test_advice_on_subagents():
    dear, smaller = (delegating(12, 60_000, model) for model in (OPUS, "claude-sonnet-5"))
    assert savings(dear) == pytest.approx({"smaller_subagents": usd(dear) - usd(smaller)})
    assert "fewer_subagents" in savings(delegating(1, 20_000))
    assert savings(delegating(12, 60_000, "claude-haiku-4-5")) == {}


def test_the_typical_job_is_cheaper_in_a_subagent_only_once_the_context_is_large():
    (small,) = audit(session([20_000 + 10 * index for index in range(40)])).delegation.typical_jobs
    (large,) = audit(session([20_000 + 3000 * index for index in range(100)])).delegation.typical_jobs
    assert (small.pays_from_calls, small.delegated_usd > small.in_main_usd) == (None, True)
    assert 1 < large.pays_from_calls < 10
    assert large.on_smaller_model_usd < large.delegated_usd < large.in_main_usd


def test_the_real_logs_cost_what_ccusage_says(shared_data, cli):
    folder = shared_data / "traces/claude-code/entire-skills"
    found = thinkroom.audit([folder, shared_data / "traces/codex/entire-skills"])
    assert found.totals.usd == pytest.approx(4.162725 + 0.720208, abs=1e-5)  # ccusage 20.0.24, offline
    spend = found.spend
    for parts in (spend.by_model, spend.by_tokens.values(), spend.by_thread.values()):
        assert sum(part.usd for part in parts) == pytest.approx(found.totals.usd)
    out = cli("audit", folder)[1]
    assert out.index("$") < out.index("costliest runs") < out.index("The constants")

"""What must hold for both the Ollama provider and the Anthropic provider, on real servers."""

import json

import thinkroom
from tests.live.served import FACT, STORY, TOO_LONG, stored_calls, warns
from tests.live.servers import CONTEXT
from tests.support.data import write_rows
from tests.support.tasks import requests_for_tools


def test_the_cap_holds_and_is_a_cut_off(served, count):
    run = served.run([STORY], "single:cap=12")
    (answer,), (call,) = run.answers, stored_calls()
    assert (answer.outcome, answer.answer, answer.output_tokens) == ("cut_off", None, 12)
    assert (call["finish"], count.text(call["text"])) == ("length", 12)
    assert not warns(run, "its cap")


def test_the_ledger_serves_a_lower_cap_and_no_higher_one(served):
    served.run([STORY], "single:cap=16")
    same, lower, higher = (served.run([STORY], f"single:cap={cap}") for cap in (16, 8, 20))
    assert [run.billed_calls for run in (same, lower, higher)] == [0, 0, 1]
    assert [run.answers[0].output_tokens for run in (same, lower, higher)] == [16, 8, 20]
    assert lower.answers[0].outcome == "cut_off"


def test_usage_is_the_tokenizers_count_also_where_the_server_has_the_prompt_cached(served, count):
    system = "You answer in one short sentence, without clichés."
    for ledger in ("first.db", "second.db"):
        run = served.run([FACT], "single:cap=100", system=system, ledger=ledger)
        (answer,) = run.answers
        read, written = count.prompt(FACT, system), count.text(answer.text) + 1  # with the token that ends it
        assert (answer.input_tokens, answer.output_tokens) == (read, written)
        assert (run.billed_calls, run.billed_tokens) == (1, read + written)


def test_a_window_lowers_the_cap_and_holds_back_a_prompt_that_fills_it(served):
    run = served.run([STORY, "word " * 200], "single", window=130)
    story, long = run.answers
    assert (story.outcome, story.output_tokens) == ("cut_off", story.calls[0].cap)
    assert story.input_tokens + story.output_tokens <= 130
    assert ("no room in the window" in long.error, run.billed_calls) == (True, 1)
    assert not warns(run, "could pass --window") and not warns(run, "short of its cap")


def test_a_window_holds_for_calls_that_read_other_replies(served):
    run = served.run([STORY], "debate:n=2,cap=40", "temperature=0.3", window=260)
    calls = stored_calls()
    assert len({call["input_tokens"] for call in calls}) > 1, "no call read another's reply"
    assert max(call["input_tokens"] + call["output_tokens"] for call in calls) <= 260
    assert not warns(run, "could pass --window")


def test_an_overflow_fails_its_question_alone_and_names_the_cure(served):
    run = served.run([TOO_LONG, FACT], "single:cap=100", concurrency=1)
    long, fact = run.answers
    assert (long.outcome, "pass the context" in long.error, "--window" in long.error) == ("failed", True, True)
    assert "Paris" in fact.answer
    assert run.billed_tokens == fact.input_tokens + fact.output_tokens
    assert thinkroom.ledger().models[0].lost_attempts == 0


def test_a_reply_that_the_context_stops_short_of_its_cap_gives_a_warning(served, count):
    run = served.run([count.story_of(CONTEXT - 6)], "single:cap=100")
    (answer,) = run.answers
    assert answer.outcome == "cut_off"
    assert answer.input_tokens + answer.output_tokens in (CONTEXT, CONTEXT + 1)  # the last token is never read
    assert warns(run, "short of its cap")


def test_spend_holds_and_the_same_command_goes_on(served, cli):
    write_rows("q.jsonl", [{"question": f"{STORY} It is {age} years old."} for age in range(10, 18)])
    model = ["-m", f"{served.name},temperature=0", "--base-url", served.url]
    command = ["run", "q.jsonl", *model, "--strategy", "single:cap=10", "--prompt", "{question}", "--json"]
    code, out, _ = cli(*command, "--spend", 220)
    first = json.loads(out)
    assert (code, 0 < first["billed_calls"] < 8) == (3, True)
    assert first["billed_tokens"] == sum(call["input_tokens"] + call["output_tokens"] for call in stored_calls()) <= 220
    code, out, _ = cli(*command, "--spend", 2000)
    assert (code, json.loads(out)["billed_calls"]) == (0, 8 - first["billed_calls"])


def test_a_stop_sequence_ends_a_reply_that_is_not_cut_off(served):
    row = {"messages": [{"role": "user", "content": FACT}], "stop": [" Paris"]}
    (answer,) = served.run([row], "single:cap=100", grader="whole").answers
    assert (answer.outcome, "Paris" in answer.text) == ("ungraded", False)


def test_a_tool_is_called_and_its_result_is_read(served):
    rows = [row | {"tool_choice": "required", "parallel_tool_calls": False} for row in requests_for_tools(2)]
    run = served.run(rows, "single:cap=60")
    assert run.fields["name"] == 1
    for call in stored_calls():
        assert isinstance(json.loads(call["tool_calls"][0]["function"]["arguments"])["order"], int)

    def tokens_read(result):
        messages = [*rows[0]["messages"], {"role": "tool", "tool_call_id": "c", "content": result}]
        (answer,) = served.run([{"messages": messages, "tools": rows[0]["tools"]}], "single:cap=4").answers
        assert answer.error is None
        return answer.input_tokens

    assert tokens_read("It is in Oslo" + " now" * 5) == tokens_read("It is in Oslo") + 5


def test_plan_then_run(served):
    capitals = {"France": "Paris", "Italy": "Rome", "Spain": "Madrid", "Japan": "Tokyo"}
    rows = [{"question": f"What is the capital of {land}?", "answer": city} for land, city in capitals.items()]
    prompt = "{question} Answer in one sentence."  # or the cap may cut off every sample, and leave nothing to plan
    options = {"base_url": served.url, "prompt": prompt, "grader": "label"}
    plan = thinkroom.plan(rows, served.name, samples=3, cap=32, max_calls=3, revisions=0, **options)
    (probe,) = plan.probes
    assert (probe.failed, probe.longest <= 32, plan.tokens_basis) == (0, True, "input+output")
    assert not warns(plan, "identical") and not warns(plan, "its cap")
    run = thinkroom.run(rows, plan=plan, **options)
    assert (run.questions, run.outcomes.failed, run.billed_calls) == (4, 0, 0)

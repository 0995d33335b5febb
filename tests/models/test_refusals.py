"""What providers' errors mean. The bodies have the shapes that the providers document."""

import pytest

import thinkroom
from tests.support.data import solution, sums
from tests.support.server import Raw, Say, anthropic_stream, google_reply, ollama_reply, openai_reply
from tests.support.tasks import requests_for_tools


def run(server, model, count=1, strategy="single:cap=30k", **options):
    return thinkroom.run(sums(count), model, strategy=strategy, base_url=server.url, **options)


def error(message, **more):
    return {"error": {"message": message, **more}}


def ending(reason, **more):
    reply = openai_reply(Say("Answer: 9"))
    reply["choices"][0] |= {"finish_reason": reason, **more}
    return Raw(200, reply)


def gemini_ending(reason):
    reply = google_reply(Say("Answer: 9"))
    reply["candidates"][0]["finishReason"] = reason
    return Raw(200, reply)


@pytest.mark.parametrize(
    ("model", "response"),
    [
        (
            "openai/m",
            Raw(400, error("Could not finish the message because max_tokens or model output limit was reached.")),
        ),
        ("openai/m", Raw(400, error("Could not finish the tool call because max_tokens was reached."))),
        ("ollama/m", Raw(500, {"error": "prediction aborted, token repeat limit reached"})),
        ("ollama/m", Raw(200, {"message": {"content": "1 1 1 1"}, "done": False})),
    ],
)
def test_a_cut_off_that_comes_as_an_error_is_a_sample(server, model, response):
    server.script = lambda asked: response
    results = [run(server, model, 10) for _ in range(2)]
    assert ([result.outcomes.cut_off for result in results], len(server.asked)) == ([10, 10], 10)
    assert (results[0].billed_tokens, "aborted some replies" in " ".join(results[0].warnings)) == (None, True)
    assert (run(server, model, 10, "single:cap=10").outcomes.cut_off, len(server.asked)) == (10, 10)


@pytest.mark.parametrize(
    ("model", "fault"),
    [
        ("openai/m", Raw(402, error("in-flight budget"), {"retry-after": "0"})),
        ("openai/m", Raw(200, error("slow down", code=429))),
        ("openai/m", Raw(200, error("provider down", code=502))),
        ("openai/m", ending("stop", error={"code": 502, "message": "disconnected"})),
        ("openai/m", ending("insufficient_system_resource")),
        ("anthropic/m", anthropic_stream(Say("Answer: 9"), ending=False)),
        ("anthropic/m", anthropic_stream(Say("Answer: 9"), {"type": "error", **error("no", type="overloaded_error")})),
        ("google/m", gemini_ending("MALFORMED_RESPONSE")),
        ("google/m", gemini_ending(None)),
    ],
)
def test_a_passing_fault_is_no_sample(server, model, fault):
    answer = anthropic_stream(Say()) if model == "anthropic/m" else Say()
    server.script = lambda asked: answer if asked.repeat else fault
    assert ([run(server, model).accuracy for _ in range(2)], len(server.asked)) == ([1, 1], 2)


@pytest.mark.parametrize("status", [403, 200])
@pytest.mark.parametrize(
    "body",
    [
        error("m requires moderation", code=403, metadata={"reasons": ["x"], "flagged_input": "my credit balance"}),
        error("Request blocked: prompt injection patterns detected", code=403),
    ],
)
def test_a_moderated_prompt_fails_alone(server, status, body):
    server.script = lambda asked: Raw(status, body) if solution(asked.prompt) == 2 else Say()
    result = run(server, "openai/m", 4)
    assert (result.outcomes.failed, len(server.asked), "blocked" in result.answers[1].error) == (1, 4, True)


@pytest.mark.parametrize(
    ("model", "response", "cure"),
    [
        ("openai/m", Raw(402, error("Insufficient credits")), "Add credit"),
        ("openai/m", Raw(200, error("Insufficient credits", code=402)), "Add credit"),
        ("openai/m", Raw(403, error("Key limit exceeded (total limit)")), "Add credit"),
        ("openai/m", Raw(403, error("Forbidden")), "key was refused"),
        ("google/m", Raw(429, error("Your prepayment credits are depleted.")), "Add credit"),
        ("openai/m,temperature=0.2", Raw(400, error("Unsupported value: 'temperature'")), "Leave temperature= out"),
        (
            "openai/m,effort=low",
            Raw(400, error("Unrecognized request argument: reasoning_effort")),
            "leave effort= out",
        ),
        ("anthropic/m,top_p=0.5", Raw(400, error("`top_p` is deprecated for this model.")), "Leave top_p= out"),
        ("anthropic/m,thinking=2k", Raw(400, error("thinking.type.enabled is not supported")), "Give effort="),
        ("google/m,effort=none", Raw(400, error("Budget 0 is invalid.")), "leave effort= out"),
        ("ollama/m", Raw(400, {"error": "m does not support tools"}), "cannot call tools"),
        ("ollama/m,effort=low", Raw(400, {"error": '"m" does not support thinking'}), "leave effort= out"),
    ],
)
def test_a_lasting_refusal_stops_at_the_first_with_its_cure(server, model, response, cure):
    server.script = lambda asked: response
    with pytest.raises(thinkroom.ThinkroomError, match=cure):
        run(server, model, 20, concurrency=1)
    may_be_about_the_score = cure == "key was refused" and server.asked[0].wants_logprobs
    assert len(server.asked) == (2 if may_be_about_the_score else 1)


def test_ollama_says_that_it_cannot_require_a_tool(server):
    rows = [row | {"tool_choice": "required"} for row in requests_for_tools(2)]
    result = thinkroom.run(rows, "ollama/m", strategy="single", base_url=server.url)
    assert sum("tool_choice was not sent" in warning for warning in result.warnings) == 1


def test_an_error_about_one_question_is_not_blamed_on_a_setting(server):
    refusal = Raw(400, error("Invalid image in message 2", type="invalid_request_error"))
    server.script = lambda asked: refusal if solution(asked.prompt) == 2 else Say()
    assert run(server, "openai/m,effort=low,temperature=1", 4).outcomes.failed == 1


@pytest.mark.parametrize(
    ("model", "reply"), [("openai/m", openai_reply), ("google/m", google_reply), ("ollama/m", ollama_reply)]
)
def test_a_time_out_fires_while_the_server_sends_spaces(server, model, reply):
    server.script = lambda asked: Say() if asked.repeat else Raw(200, reply(Say("Answer: 9")), drips=400)
    result = run(server, f"{model},timeout=0.5")
    assert (result.accuracy, "may have been billed" in " ".join(result.warnings)) == (1, True)

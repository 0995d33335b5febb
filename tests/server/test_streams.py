"""`stream=true`, from every provider."""

import json
import threading

import openai
import pytest

from tests.support.server import Raw, Say, anthropic_stream, google_reply, ollama_reply
from tests.support.serving import QUESTION, USAGE_CHUNK, chunk, serving, sse, wait_until, write_plan


def openai_pieces():
    return sse(chunk(content="Answer"), chunk(content=": 1"), chunk("stop"), USAGE_CHUNK, "[DONE]")


def anthropic_pieces():
    events = anthropic_stream(Say("Answer")).body.split("\n\n")
    return ["\n\n".join(events[:4]) + "\n\n", "\n\n".join([events[3].replace("Answer", ": 1"), *events[4:]])]


def google_pieces():
    first = google_reply(Say("Answer"))
    del first["candidates"][0]["finishReason"], first["usageMetadata"]
    return sse(first, google_reply(Say(": 1")))


def ollama_pieces():
    first = {"message": {"role": "assistant", "content": "Answer"}, "done": False}
    return [json.dumps(first) + "\n", json.dumps(ollama_reply(Say(": 1"))) + "\n"]


@pytest.mark.parametrize("provider", ["openai", "anthropic", "google", "ollama"])
@pytest.mark.parametrize("is_planned", [True, False])
def test_a_single_call_streams_as_it_arrives(server, model, provider, is_planned):
    first_was_heard = threading.Event()

    def pieces():
        first, *rest = globals()[f"{provider}_pieces"]()
        yield first
        if first_was_heard.wait(20):
            yield from rest

    server.routes["POST /.*"] = lambda data, headers: Raw(200, pieces=pieces())
    named = f"{provider}/m,base_url={server.url if provider == 'openai' else server.root}"
    plans = [write_plan("single", named)] if is_planned else []
    usage = {"include_usage": True}
    with (
        serving(*plans, model=named) as site,
        site.openai.chat.completions.stream(model="m", messages=QUESTION, stream_options=usage) as stream,
    ):
        texts = []
        for event in stream:
            if event.type == "content.delta" and event.delta:
                texts.append(event.delta)
                first_was_heard.set()
        whole = stream.get_final_completion()
    assert (texts, whole.choices[0].finish_reason, whole.choices[0].message.role) == (
        ["Answer", ": 1"],
        "stop",
        "assistant",
    )
    assert (whole.usage.prompt_tokens, whole.usage.completion_tokens) == (20, 10)


def test_a_vote_sends_keep_alives_and_then_its_winner(server, model, monkeypatch):
    monkeypatch.setattr("thinkroom.server.exchange.KEEP_ALIVE_SECONDS", 0.01)
    was_kept_alive = threading.Event()
    server.script = lambda asked: was_kept_alive.wait(20) and Say(None, calls=[("find", {"order": 7})])
    with serving(write_plan("vote:n=3", model, grader="json:whole")) as site:
        lines = []
        with site.http.stream("POST", "/v1/chat/completions", json={"messages": QUESTION, "stream": True}) as response:
            for line in filter(None, response.iter_lines()):
                lines.append(line)
                was_kept_alive.set()
    assert (lines[0], lines[-1]) == (": keep-alive", "data: [DONE]")
    winner, last = (json.loads(line[6:]) for line in lines[-3:-1])
    delta = winner["choices"][0]["delta"]
    assert (winner["object"], delta["role"], delta["tool_calls"][0]["index"]) == (
        "chat.completion.chunk",
        "assistant",
        0,
    )
    assert (last["choices"][0]["finish_reason"], last["usage"]["total_tokens"]) == ("tool_calls", 90)
    assert last["thinkroom"]["calls"] == 3 and not any(asked.body.get("stream") for asked in server.asked)


def test_streamed_tool_calls_are_passed_on_and_graded(server, model):
    start = {"id": "c1", "type": "function", "function": {"name": "find", "arguments": '{"order"'}}
    rest = {"function": {"arguments": ": 7}"}}
    pieces = sse(chunk(tool_calls=[start]), chunk(tool_calls=[rest]), chunk("tool_calls"), USAGE_CHUNK)
    server.script = lambda asked: Raw(200, pieces=pieces)
    with serving(write_plan("single", model, grader="json:whole")) as site:
        with site.openai.chat.completions.stream(model="m", messages=QUESTION) as stream:
            (call,) = stream.get_final_completion().choices[0].message.tool_calls
        last = site.events(messages=QUESTION)[-2]
    assert (call.id, call.function.arguments) == ("c1", '{"order": 7}')
    assert json.loads(last["thinkroom"]["answer"]) == {"name": "find", "arguments": {"order": 7}}


def test_a_stream_that_breaks_off_is_an_error_and_is_not_begun_again(server, model):
    server.script = lambda asked: Raw(200, pieces=sse(chunk(content="Ans")))
    with serving(write_plan("single", model)) as site:
        texts = []
        with pytest.raises(openai.APIError, match="no reply"):
            for piece in site.openai.chat.completions.create(model="m", messages=QUESTION, stream=True):
                texts.append(piece.choices[0].delta.content)
        assert site.metric("lost_attempts_total") == 1
    assert (texts, len(server.asked)) == (["Ans"], 1)


def test_an_error_before_the_first_piece_has_its_own_status(server, model, monkeypatch):
    monkeypatch.setattr("thinkroom.server.exchange.KEEP_ALIVE_SECONDS", 20)
    server.script = lambda asked: Raw(400, {"error": {"message": "context_length_exceeded"}})
    with serving(write_plan("single", model)) as site:
        response = site.post(stream=True)
    assert (response.status_code, response.json()["error"]["code"]) == (400, "context_length_exceeded")


def test_servers_that_refuse_stream_options_or_do_not_stream_still_work(server, model):
    server.script = lambda asked: Raw(422, "stream_options: unknown") if "stream_options" in asked.body else Say()
    with serving(model=model) as site:
        streams = [site.events(messages=QUESTION) for _ in range(2)]
    assert [events[0]["choices"][0]["delta"]["content"] for events in streams] == ["Answer: 1"] * 2
    assert len(server.asked) == 3


def test_a_caller_that_hangs_up_ends_the_providers_stream(server, model):
    has_ended = threading.Event()

    def endless():
        try:
            while not has_ended.wait(0.005):
                yield from sse(chunk(content="la "))
        finally:
            has_ended.set()

    server.script = lambda asked: Raw(200, pieces=endless())
    with serving(model=model) as site:
        with site.openai.chat.completions.create(model="m", messages=QUESTION, stream=True) as stream:
            next(stream)
        assert has_ended.wait(20)
        wait_until(lambda: site.metric("requests_total", status="499") == 1)
    assert len(server.asked) == 1

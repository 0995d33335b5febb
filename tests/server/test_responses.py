"""/v1/responses. The official client's own types say whether a reply is well formed."""

import openai
import pydantic
import pytest
from openai.types.responses import Response, ResponseStreamEvent

from tests.support.server import Raw, Say
from tests.support.serving import USAGE_CHUNK, chunk, serving, sse, write_plan

FIND = {"type": "function", "name": "find", "parameters": {"type": "object"}, "strict": False}


class Ticket(pydantic.BaseModel):
    queue: str


def test_text_and_a_schema(server, model):
    server.script = lambda asked: '{"queue": "billing"}'
    with serving(write_plan("vote:n=2", model, grader="json", system="Route it{end}", columns=["end"])) as site:
        reply = site.openai.responses.parse(
            model="m",
            instructions="Replaced.",
            metadata={"end": ".", "trace": "7"},
            input="Refund me.",
            text_format=Ticket,
            max_output_tokens=50,
            reasoning={"effort": "low"},
        )
        Response.model_validate(site.http.post("/v1/responses", json={"input": "Hi", "metadata": {"end": ""}}).json())
    assert (reply.output_parsed.queue, reply.usage.total_tokens, reply.thinkroom["calls"]) == ("billing", 60, 2)
    sent = server.asked[0].body
    assert sent["messages"] == [{"role": "system", "content": "Route it."}, {"role": "user", "content": "Refund me."}]
    assert sent["response_format"]["json_schema"]["schema"]["required"] == ["queue"]
    assert (sent["max_tokens"], sent["reasoning_effort"], "trace" in str(sent)) == (50, "low", False)


def test_a_function_is_called_and_its_output_is_read(server, model):
    server.script = lambda asked: (
        "In Oslo." if asked.prompt == "Oslo" else Say("Let me see.", calls=[("find", {"n": 7})])
    )
    with serving(model=model) as site:
        asked = [{"role": "user", "content": [{"type": "input_text", "text": "Where is 7?"}]}]
        choice = {"type": "function", "name": "find"}
        first = site.openai.responses.create(model="m", input=asked, tools=[FIND], tool_choice=choice)
        call = first.output[1]
        output = {"type": "function_call_output", "call_id": call.call_id, "output": "Oslo"}
        second = site.openai.responses.create(model="m", input=[*asked, *first.output, output], tools=[FIND])
    assert (call.name, call.arguments, second.output_text) == ("find", '{"n": 7}', "In Oslo.")
    assert server.asked[0].body["tool_choice"] == {"type": "function", "function": {"name": "find"}}
    _, turn, result = server.asked[1].body["messages"]
    assert (turn["content"], turn["tool_calls"][0]["id"]) == ("Let me see.", result["tool_call_id"])


@pytest.mark.parametrize("strategy", ["single", "vote:n=2"])
def test_a_stream_is_well_formed_and_keeps_its_ids(server, model, strategy):
    call = {"index": 0, "id": "c", "function": {"name": "find", "arguments": "{}"}}
    pieces = sse(chunk(content="On"), chunk(content=" it."), chunk(tool_calls=[call]), chunk("tool_calls"), USAGE_CHUNK)
    server.script = lambda asked: (
        Raw(200, pieces=pieces) if asked.body.get("stream") else Say("On it.", calls=[("find", {})])
    )
    with serving(write_plan(strategy, model, grader="json:whole")) as site:
        events = [each for each in site.events("/v1/responses", input="Hi", tools=[FIND]) if isinstance(each, dict)]
        with site.openai.responses.stream(model="m", input="Hi", tools=[FIND]) as stream:
            whole = stream.get_final_response()
    pydantic.TypeAdapter(list[ResponseStreamEvent]).validate_python(events)
    assert (events[0]["type"], events[-1]["type"]) == ("response.created", "response.completed")
    assert [event["sequence_number"] for event in events] == list(range(len(events)))
    final_ids = {item["id"] for item in events[-1]["response"]["output"]}
    assert {event["item_id"] for event in events if "item_id" in event} == final_ids
    assert (whole.output_text, whole.output[1].name, len(final_ids)) == ("On it.", "find", 2)


def test_a_cut_off_reply_is_incomplete_and_a_broken_stream_raises(server, model):
    server.script = lambda asked: (
        Raw(200, pieces=sse(chunk(content="A"))) if asked.body.get("stream") else Say(cut=True)
    )
    with serving(model=model) as site:
        assert site.openai.responses.create(model="m", input="Hi").incomplete_details.reason == "max_output_tokens"
        with pytest.raises(openai.APIError, match="no reply"):
            list(site.openai.responses.create(model="m", input="Hi", stream=True))


def test_other_servers_shapes_are_read_and_their_field_for_the_cap_is_used(server, model):
    call = {"id": "c", "function": {"name": "find", "arguments": {"n": 7}}}
    message = {"content": [{"type": "text", "text": "On it."}], "tool_calls": [call]}
    server.script = lambda asked: Raw(200, {"choices": [{"message": message}]})
    with serving(model=model) as site:
        reply = site.openai.responses.create(model="m", input="Hi", max_output_tokens=16)
    assert (reply.output_text, reply.output[1].arguments) == ("On it.", '{"n": 7}')
    assert server.asked[0].body.keys() == {"model", "messages", "max_tokens"}


def test_what_needs_state_or_is_malformed_is_refused(server, model):
    bodies = [
        {"input": "Hi", "previous_response_id": "resp_1"},
        {"input": "Hi", "background": True},
        {"input": "Hi", "tools": [{"type": "web_search"}]},
        {"input": [{"type": "item_reference", "id": "msg_1"}]},
        {"input": [{"role": "user", "content": [{"type": "input_file", "file_id": "f"}]}]},
        {"input": [{"content": "Hi"}]},
        {"input": [3]},
        {"input": "Hi", "text": "json"},
        {},
    ]
    with serving(model=model) as site:
        responses = [site.http.post("/v1/responses", json=body) for body in bodies]
        assert site.http.get("/v1/responses/resp_1").status_code == 404
    assert [response.status_code for response in responses] == [400] * len(bodies)
    assert responses[0].json()["error"]["param"] == "previous_response_id" and not server.asked

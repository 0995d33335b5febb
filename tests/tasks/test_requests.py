"""The user's own requests reach every provider as they are, singly and in batches."""

import json
from pathlib import Path

import msgspec
import pydantic
import pytest

import thinkroom
from tests.support.data import read_rows, write_rows
from tests.support.server import Say
from tests.support.tasks import TOOLS, graded, requests_for_tools

IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,aGk="}}
EARLIER_CALL = {"id": "c1", "type": "function", "function": {"name": "track", "arguments": '{"order": 1}'}}
CHAT = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": [{"type": "text", "text": "Order 1?"}, IMAGE], "name": "ann"},
    {"role": "assistant", "content": None, "tool_calls": [EARLIER_CALL]},
    {"role": "tool", "tool_call_id": "c1", "content": "It is now order 2."},
]
ROW = {
    "messages": CHAT,
    "tools": TOOLS,
    "tool_choice": "required",
    "answer": {"name": "track", "arguments": {"order": 2}},
}
SCHEMA = {"type": "object", "properties": {"total": {"type": "number", "minimum": 0.5}}, "required": ["total"]}
PARAMETERS = TOOLS[0]["function"]["parameters"]


def sent(server, rows, model="openai/m", **keywords):
    run = thinkroom.run(rows, model, base_url=server.url, strategy="single", **keywords)
    return server.asked[-1].body, run


def call_tool(server):
    server.script = lambda asked: Say(None, calls=[("track", {"order": 2.0})])


def test_openai_gets_the_request_as_it_is_and_the_ledger_keeps_the_call(server):
    call_tool(server)
    body, run = sent(server, write_rows("q.jsonl", [ROW]))
    assert body == {"model": "m", "max_tokens": 4096, "messages": CHAT, "tools": TOOLS, "tool_choice": "required"}
    assert (run.accuracy, json.loads(run.answers[0].text), run.answers[0].question) == (1, ROW["answer"], CHAT)

    _, again = sent(server, "q.jsonl")
    assert (again.accuracy, again.billed_calls) == (1, 0)
    assert sent(server, [ROW | {"tool_choice": "auto"}])[1].billed_calls == 1
    thinkroom.ledger(samples="samples.jsonl")
    assert thinkroom.run("samples.jsonl", strategy="single").accuracy == 1


def test_anthropic_gets_it_in_its_own_format(server):
    call_tool(server)
    body, run = sent(server, [ROW], "anthropic/m")
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "aGk="}}
    assert body["messages"] == [
        {"role": "user", "content": [{"type": "text", "text": "Order 1?"}, image]},
        {"role": "assistant", "content": [{"type": "tool_use", "id": "c1", "name": "track", "input": {"order": 1}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": "It is now order 2."}]},
    ]
    assert (body["system"], body["tool_choice"], body["tools"][0]["input_schema"]) == (
        "Be brief.",
        {"type": "any"},
        PARAMETERS,
    )
    assert run.accuracy == 1


def test_gemini_gets_it_in_its_own_format(server):
    call_tool(server)
    body, run = sent(server, [ROW], "google/m")
    asked, called, result = (turn["parts"] for turn in body["contents"])
    assert sorted(asked[1]["inlineData"].values()) == ["aGk=", "image/png"]
    assert called == [
        {
            "functionCall": {"name": "track", "args": {"order": 1}},
            "thoughtSignature": "skip_thought_signature_validator",
        }
    ]
    assert result == [{"functionResponse": {"name": "track", "response": {"output": "It is now order 2."}}}]
    assert PARAMETERS in body["tools"][0]["functionDeclarations"][0].values()
    assert (body["toolConfig"]["functionCallingConfig"], run.accuracy) == ({"mode": "ANY"}, 1)


def test_ollama_gets_it_in_its_own_format(server):
    call_tool(server)
    body, run = sent(server, [ROW], "ollama/m")
    _, asked, called, result = body["messages"]
    assert (asked["images"], result["tool_name"], body["tools"], run.accuracy) == (["aGk="], "track", TOOLS, 1)
    assert called["tool_calls"] == [{"function": {"name": "track", "arguments": {"order": 1}}}]


@pytest.mark.parametrize("provider", ["openai", "anthropic", "google", "ollama"])
def test_a_schema_and_extra_fields_are_sent_and_the_reply_is_validated(server, provider):
    server.script = lambda asked: '{"total": 0}' if asked.repeat else '{"total": 3}'
    model = f'{provider}/m,extra_body={{"chat_template_kwargs": {{"a": 1, "b": "}},"}}}},temperature=1'
    rows = [{"question": "Total?", "answer": {"total": 3}}]
    body, run = sent(server, rows, model, schema=SCHEMA, ledger=None)
    assert (server.asked[0].prompt, body["chat_template_kwargs"], run.accuracy) == ("Total?", {"a": 1, "b": "},"}, 1)
    assert '"required": ["total"]' in json.dumps(body)
    assert sent(server, rows, run.models[0], schema=SCHEMA, ledger=None)[1].outcomes.unparsed == 1


class PydanticInvoice(pydantic.BaseModel):
    total: float


class MsgspecInvoice(msgspec.Struct):
    total: float


@pytest.mark.parametrize("schema", [PydanticInvoice, MsgspecInvoice, SCHEMA])
def test_openai_itself_gets_a_strict_schema_wherever_one_means_the_same(server, monkeypatch, schema):
    monkeypatch.setattr("thinkroom.models.openai.OpenAI.default_url", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "k")
    described = sent(server, [{"question": "Total?"}], schema=schema)[0]["response_format"]["json_schema"]
    assert (described["strict"], described["schema"]["additionalProperties"]) == (True, False)
    optional = SCHEMA | {"required": []}
    described = sent(server, [{"question": "Total?"}], schema=optional)[0]["response_format"]["json_schema"]
    assert (described["strict"], described["schema"]) == (False, optional)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{\n'type'", "line 2"),
        ("[]", "no JSON Schema"),
        ('{"type": "obj"}', r"\$.type"),
        ('{"properties": {"a": {"$ref": "http://127.0.0.1:9/a"}}}', "no other schema is fetched"),
        ("[" * 100_000, "too deeply"),
    ],
    ids=range(5),
)
def test_a_bad_schema_is_refused_with_its_cause(text, cause):
    Path("schema.json").write_text(text)
    with pytest.raises(thinkroom.InputError, match=f"schema.json.*{cause}"):
        graded("{}", "{}", schema="schema.json")


def test_system_replaces_and_prompt_wraps(server):
    body, _ = sent(server, [ROW | {"tier": "gold"}], system="Serve {tier}.", prompt="<{question}>")
    wrapped = CHAT[1] | {"content": [{"type": "text", "text": "<Order 1?>"}, IMAGE]}
    assert body["messages"] == [{"role": "system", "content": "Serve gold."}, wrapped, *CHAT[2:]]


def test_a_batch_input_file_keeps_its_settings_but_not_its_model_or_seed(server):
    response_format = {"type": "json_schema", "json_schema": {"name": "x", "schema": SCHEMA}}
    own = {"messages": CHAT[:2], "response_format": response_format, "temperature": 0.3, "max_tokens": 50, "user": "u"}
    row = {"custom_id": "r1", "method": "POST", "url": "/v1/chat/completions", "body": own | {"model": "x", "seed": 1}}
    server.script = lambda asked: 'Sure: {"total": 100.0}'
    body, run = sent(server, write_rows("batch.jsonl", [row]))
    assert (body, run.answers[0].id, run.answers[0].answer) == (own | {"model": "m"}, "r1", '{"total": 100.0}')


def test_rows_of_a_run_carry_the_question_and_gold_under_the_files_own_ids(cli, server):
    Path("t.csv").write_text('customer_id,Ticket ID,text,label\n7,T-1,Late,"[""late"", ""lost""]"\n7,T-2,Dear,bill\n')
    server.script = lambda asked: "It went missing.\nAnswer: lost"
    cli("run", "t.csv", "-m", "openai/m", "--base-url", server.url, "--strategy", "single", "-o", "a.jsonl")
    assert [(row["id"], row["question"], row["outcome"], row["text"][:2]) for row in read_rows("a.jsonl")] == [
        ("T-1", "Late", "right", "It"),
        ("T-2", "Dear", "wrong", "It"),
    ]


@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        ([{"role": "human", "content": "Hi"}], 'message 1 needs a "role"'),
        ([CHAT[0], {"role": "user"}], 'message 2 has no "content"'),
        ([{"role": "user", "content": ["Hi"]}], "message 1 has a part"),
        ([{"role": "assistant", "content": "Hi"}], "only the assistant's reply"),
        ([{"role": "assistant", "tool_calls": [{"name": "x"}]}], "message 1 has a tool call"),
    ],
)
def test_a_bad_chat_is_refused_with_its_row(messages, cause):
    write_rows("q.jsonl", [*requests_for_tools(1), {"messages": messages}])
    with pytest.raises(thinkroom.InputError, match=f"q.jsonl, row 2: .*{cause}"):
        thinkroom.run("q.jsonl", str, strategy="single")


def test_tools_count_against_the_window_and_the_limit_on_spending(server):
    tools = [{"type": "function", "function": {"name": "track", "description": "word " * 3000}}]
    rows = [{"question": "Where?", "tools": tools}]
    keywords = {"base_url": server.url, "strategy": "single:cap=50"}
    assert thinkroom.run(rows, "openai/m", spend=2000, **keywords).stopped
    assert thinkroom.run(rows, "openai/m", window=2000, **keywords).outcomes.failed == 1
    assert server.asked == []

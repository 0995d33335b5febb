"""A plan behind /v1/chat/completions."""

import json
import pickle

import openai
import pytest

import thinkroom
from tests.support.data import sums
from tests.support.server import Raw, Say, openai_reply
from tests.support.serving import QUESTION, serving, write_plan

TOOLS = [{"type": "function", "function": {"name": "find", "parameters": {"type": "object"}}}]


def test_a_vote_returns_its_winner_whole_with_the_usage_of_all_calls(server, model):
    def script(asked):
        reply = openai_reply(Say(["Wrong. Answer: 2", "Because. Answer: 1", "Answer: 1"][asked.repeat % 3]))
        reply["choices"][0]["message"]["reasoning_content"] = "Hm."
        reply["usage"]["prompt_tokens_details"] = {"cached_tokens": 5}
        return Raw(200, reply)

    server.script = script
    with serving(write_plan("vote:n=3", model), concurrency=1) as site:
        reply = site.openai.chat.completions.create(model="any", messages=QUESTION, temperature=0.3, user="u", seed=7)
        assert (len(server.asked), site.metric("calls_total"), site.metric("tokens_total")) == (3, 3, 90)
        site.post()
    message = reply.choices[0].message
    assert (message.content, message.reasoning_content, reply.model) == ("Because. Answer: 1", "Hm.", "sums")
    assert (reply.usage.total_tokens, reply.usage.prompt_tokens_details.cached_tokens) == (90, 15)
    cost = pytest.approx(3 * (20 + 2 * 10) / 1e6)
    assert reply.thinkroom == {"answer": "1", "confidence": None, "abstained": False, "calls": 3, "cost": cost}
    sent = server.asked[0].body
    assert (sent["messages"], sent["temperature"], sent["user"], "seed" in sent) == (QUESTION, 0.3, "u", False)
    assert len(server.asked) == 6  # the same request got fresh samples


@pytest.mark.parametrize("wording", [{}, {"system": "Be a {role}.", "prompt": "As a {role}: {question}"}])
@pytest.mark.parametrize("choices", [(), ("one", "two")])
def test_a_request_is_put_as_the_probe_put_its_questions(server, model, wording, choices):
    server.script = lambda asked: "Answer: A" if choices else "Answer: 1"
    row = {"question": "What is 0 + 1?", "answer": "A" if choices else 1, "role": "clerk"}
    rows = [row | {"choices": list(choices)} if choices else row]
    thinkroom.plan(rows, model, strategies=["single"], samples=1, **wording).save("p.json")
    asked = [{"role": "user", "content": "What is 0 + 1?" + "\n\nA. one\nB. two" * bool(choices)}]
    with serving("p.json") as site:
        reply = site.post(messages=asked, metadata={"role": "clerk"}).json()
        lacking = site.post(messages=asked)
    probed, served = server.asked[:2]
    assert served.body["messages"] == probed.body["messages"]
    assert served.body.get("metadata") == (None if wording else {"role": "clerk"})
    assert reply["thinkroom"]["answer"] == ("A" if choices else "1") and 0 < reply["thinkroom"]["confidence"] <= 1
    assert lacking.status_code == (400 if wording else 200) and ("{role}" in lacking.text) == bool(wording)


def test_a_plan_of_whole_requests_adds_no_words(server, model):
    thinkroom.plan([{"messages": QUESTION, "answer": 1}], model, strategies=["single"], samples=1).save("p.json")
    with serving("p.json") as site:
        site.post()
    assert [asked.body["messages"] for asked in server.asked] == [QUESTION, QUESTION]


def test_tool_calls_vote_and_come_back_as_tool_calls(server, model):
    server.script = lambda asked: Say(None, calls=[("find", {"order": 7 if asked.repeat else 8})])
    with serving(write_plan("vote:n=3", model, grader="json:whole", of_requests=False)) as site:
        (choice,) = site.openai.chat.completions.create(model="m", messages=QUESTION, tools=TOOLS).choices
    assert (choice.finish_reason, choice.message.tool_calls[0].function.arguments) == ("tool_calls", '{"order": 7}')
    assert (server.asked[0].body["tools"], server.asked[0].body["messages"]) == (TOOLS, QUESTION)


@pytest.mark.parametrize(
    ("objects", "content"),
    [
        (['{"a": 1, "b": 9}', '{"a": 9, "b": 2}', '{"b": 2,  "a": 1}'], '{"b": 2,  "a": 1}'),
        (['{"a": 1, "b": 2, "c": 9}', '{"a": 1, "b": 9, "c": 3}', '{"a": 9, "b": 2, "c": 3}'], None),
    ],
)
def test_fields_vote_and_a_real_sample_is_sent_where_one_has_their_object(server, model, objects, content):
    server.script = lambda asked: objects[asked.repeat]
    with serving(write_plan("vote:n=3", model, grader="json")) as site:
        sent = site.post(response_format={"type": "json_object"}).json()["choices"][0]["message"]["content"]
    assert sent == content if content else json.loads(sent) == {"a": 1, "b": 2, "c": 3}


@pytest.mark.parametrize(
    ("replies", "content", "finish"),
    [
        ([Say(""), Say("I am half", cut=True), Say("No idea.")], "No idea.", "stop"),
        ([Say(""), Say("I am half", cut=True), Raw(400)], "I am half", "length"),
    ],
)
def test_with_no_votable_answer_the_reply_is_still_a_real_one(server, model, replies, content, finish):
    server.script = lambda asked: replies[asked.repeat]
    with serving(write_plan("vote:n=3", model)) as site:
        reply = site.post().json()
        assert site.metric("unanswered_total") == 1
    (choice,) = reply["choices"]
    assert (choice["message"]["content"], choice["finish_reason"]) == (content, finish)
    assert reply["thinkroom"]["answer"] is None


def test_a_graders_feedback_is_never_the_reply(server, model):
    replies = [Say("I am half", cut=True), Say("It is flawed. Answer: 7"), Say("I am still", cut=True)]
    server.script = lambda asked: replies[len(server.asked) - 1]
    with serving(write_plan("verify", model)) as site:
        assert site.post().json()["choices"][0]["message"]["content"] == "I am still"


def test_a_past_refusal_and_a_call_that_we_cannot_read_go_through(server, model):
    reply = openai_reply(Say(None))
    reply["choices"][0]["message"]["function_call"] = {"name": "find", "arguments": "{}"}
    server.script = lambda asked: Raw(200, reply)
    history = [*QUESTION, {"role": "assistant", "content": None, "refusal": "No."}, *QUESTION]
    with serving(write_plan("vote:n=2", model)) as site:
        assert site.post(messages=history).json()["choices"][0]["message"]["function_call"]["name"] == "find"


def test_replies_that_are_all_empty_are_an_error_that_is_not_bought_again(server, model):
    server.script = lambda asked: Say("", cut=True)
    with serving(write_plan("vote:n=3", model)) as site, pytest.raises(openai.InternalServerError, match="their cap"):
        site.openai.with_options(max_retries=2).chat.completions.create(model="m", messages=QUESTION)
    assert len(server.asked) == 3


def test_unknown_usage_is_null_and_not_zero(server, model):
    server.script = lambda asked: Raw(200, openai_reply(Say()) | {"usage": None}) if asked.repeat else Say()
    with serving(write_plan("vote:n=2", model)) as site:
        reply = site.post().json()
        assert site.metric("unpriced_calls_total") == 1
    assert (reply["usage"], reply["thinkroom"]["cost"]) == (None, None)


def test_the_lower_of_the_plans_cap_and_the_requests_holds(server, model):
    with serving(write_plan("single:cap=100", model)) as site:
        for limit in ({}, {"max_tokens": 50}, {"max_completion_tokens": 500, "n_predict": 9000}):
            site.post(**limit)
    assert [asked.cap for asked in server.asked] == [100, 50, 100] and "n_predict" not in server.asked[2].body


def test_the_model_picks_among_several_plans(server, model):
    plans = [write_plan("single", model, name="one"), write_plan("vote:n=2", model, name="two")]
    with serving(*plans) as site:
        assert [each.id for each in site.openai.models.list()] == ["one", "two"]
        assert site.openai.models.retrieve("two").owned_by == "thinkroom"
        assert [site.post(model=name).json()["thinkroom"]["calls"] for name in ("one", "openai/two")] == [1, 2]
        with pytest.raises(openai.NotFoundError, match="one, two"):
            site.openai.chat.completions.create(model="three", messages=QUESTION)


def test_bad_requests_and_missing_routes_get_openais_errors_and_cost_nothing(server, model):
    bodies = [
        {"messages": []},
        {"messages": "hello"},
        {"messages": [{"role": "user"}]},
        {"messages": [7]},
        {"n": 3},
        {"max_tokens": "many"},
        {"max_tokens": -1},
        {"stream": "yes"},
        {"tools": [{"type": "function"}]},
        {"response_format": {"type": "json_schema", "json_schema": 5}},
        {"metadata": []},
        {"model": {}},
        {"deep": json.loads("[" * 100 + "]" * 100)},
    ]
    with serving(write_plan("single", model)) as site:
        responses = [site.post(**body) for body in bodies]
        as_json = {"content-type": "application/json"}
        for text in (b"", b"[1]", b"{", b"\xff", b"[" * 100_000, b'{"messages": NaN}'):
            responses.append(site.http.post("/v1/chat/completions", content=text, headers=as_json))
        lacking = [site.http.post("/v1/embeddings", json={}), site.http.get("/v1/chat/completions")]
    assert [response.status_code for response in responses + lacking] == [400] * len(responses) + [404, 405]
    assert all(set(each.json()["error"]) == {"message", "type", "param", "code"} for each in responses + lacking)
    assert "does not serve POST /v1/embeddings" in lacking[0].text and not server.asked


def test_half_a_surrogate_pair_is_no_reason_to_refuse(server, model):
    body = b'{"messages": [{"role": "user", "content": "cut \\ud83d"}]}'
    with serving(write_plan("single", model), record=True) as site:
        response = site.http.post("/v1/chat/completions", content=body, headers={"content-type": "application/json"})
    assert (response.status_code, server.asked[0].prompt) == (200, "cut \ufffd")


def test_a_plan_that_has_answered_can_be_pickled(server, model):
    plan = thinkroom.plan(sums(2), model, strategies=["vote:n=3"], ledger=None)
    plan.answer("What is 0 + 1?")
    copy = pickle.loads(pickle.dumps(plan))
    assert (copy == plan, type(copy), copy.answer("What is 0 + 1?").answer) == (True, thinkroom.Plan, "1")

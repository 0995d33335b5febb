import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import thinkroom
from tests.support.tasks import TOOLS, graded, voted
from thinkroom.grading.json_values import json_in, value_key

GOLD = {"vendor": "Acme Ltd", "total": 100, "paid": True}
VALUES = st.recursive(
    st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=6,
)


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        ('{"paid":true,"total":100.0,"vendor":"Acme  Ltd"}', "right"),
        ('Sure [1]:\n```json\n{"vendor": "Acme Ltd", "total": 1e2, "paid": true}\n```\nUse {} if none.', "right"),
        (
            'First {"total": 1}, but really {"vendor": "Acme Ltd", "total": 100, "paid": true, "note": null} [2]',
            "right",
        ),
        ('{"vendor": "Acme Ltd", "total": "100", "paid": true}', "wrong"),
        ('{"vendor": "Acme Ltd", "total": 100, "paid": 1}', "wrong"),
        ('{"vendor": "Acme Ltd", "total": 100}', "wrong"),
        ('{"vendor": "Acme Ltd", "total": 100, "paid": true, "tax": 5}', "wrong"),
        ('{"all": {"vendor": "Acme Ltd", "total": 100, "paid": true}', "unparsed"),
        ('{"total": NaN}', "unparsed"),
        ("The total is 100.", "unparsed"),
        ("[" * 50_000, "unparsed"),
    ],
    ids=range(11),
)
def test_an_object_is_compared_by_its_values(reply, outcome):
    assert graded(reply, GOLD).outcome == outcome


@settings(max_examples=40)
@given(st.dictionaries(st.text(max_size=3), VALUES, min_size=1, max_size=3), st.sampled_from([None, 1]))
def test_any_object_is_found_among_prose(value, indent):
    reply = f"See [a] and {{b}}: {json.dumps(dict(reversed(value.items())), indent=indent)} Done."
    assert value_key(json_in(reply)[0]) == value_key(value)


REPLIES = [
    '{"a": 1, "b": {"c": 1, "d": 9}}',
    '{"a": 2, "b": {"c": 1, "d": 1}}',
    '{"a": 1, "b": {"c": 2, "d": 1}, "e": 1}',
]
MERGED = {"a": 1, "b": {"c": 1, "d": 1}}


def test_a_vote_goes_field_by_field():
    answer = voted(REPLIES, MERGED)
    assert (json.loads(answer.text), answer.outcome, answer.agreement) == (MERGED, "right", 2 / 3)


@pytest.mark.parametrize("keywords", [{"grader": "json:whole"}, {"schema": {"not": {"const": MERGED}}}])
def test_it_goes_by_the_whole_object_where_the_user_says_so_or_the_merge_breaks_the_schema(keywords):
    assert voted(REPLIES, MERGED, **keywords).text == REPLIES[0]


def test_tool_calls_vote_whole_and_are_graded_by_name_and_arguments():
    calls = [json.dumps({"name": "f", "arguments": json.loads(reply)}) for reply in REPLIES]
    assert voted(calls, {"name": "f", "arguments": MERGED}).text == calls[0]
    one, two = ({"name": "track", "arguments": {"order": order}} for order in (1, 2))
    in_openais_form = {"function": {"name": "track", "arguments": '{"order": 1}'}, "type": "function"}
    cases = [
        ([one], in_openais_form),
        ([two, one], [one, two]),
        ([one], two),
        ([one | {"name": "x"}], one),
        ([one, one], one),
    ]
    outcomes = [graded({"tool_calls": made}, gold, row={"tools": TOOLS}).outcome for made, gold in cases]
    assert outcomes == ["right", "right", "wrong", "wrong", "wrong"]
    assert graded({"tool_calls": [one]}, "1", row={"tools": TOOLS}).outcome == "unparsed"


def test_where_the_gold_calls_no_tool_any_prose_is_right():
    call = {"name": "track", "arguments": {"order": 1}}
    golds = [call, "Sorry, I can only track orders.", "Sorry, I can only track orders."]
    replies = ["I do not know where it is.", "That is not a thing I can do.", json.dumps(call)]
    rows = [{"question": f"#{n}", "tools": TOOLS, "answer": golds[n], "texts": [replies[n]]} for n in range(3)]
    assert [answer.outcome for answer in thinkroom.run(rows, strategy="single").answers] == ["wrong", "right", "wrong"]


def test_each_field_has_its_accuracy():
    rows = [{"question": f"#{n}", "answer": MERGED, "texts": [text]} for n, text in enumerate([*REPLIES, "No."])]
    assert thinkroom.run(rows, strategy="single").fields == {"a": 0.5, "b.c": 0.5, "b.d": 0.5, "e": 0}


@pytest.mark.parametrize("gold", [MERGED, 1, "1.0"])
def test_a_field_is_picked_from_the_reply_and_from_a_gold_that_is_an_object(gold):
    outcomes = [graded(reply, gold, field="b.c").outcome for reply in [*REPLIES, '{"a": 1}']]
    assert outcomes == ["right", "right", "wrong", "unparsed"]


def test_a_field_that_no_gold_has_is_refused():
    with pytest.raises(thinkroom.InputError, match=r"row 1: the gold answer has no field 'c', only a, b\.c, b\.d"):
        graded("{}", MERGED, field="c")


def test_the_schema_gives_the_labels_and_the_fields_that_are_not_graded():
    properties = {"why": {"type": "string"}, "queue": {"$ref": "#/$defs/queue"}}
    schema = {"type": "object", "properties": properties, "$defs": {"queue": {"enum": ["lost_parcel", "billing"]}}}
    rows = [{"question": "?", "answer": "Lost parcel", "texts": ['{"why": "x", "queue": "lost_parcel"}']}]
    plan = thinkroom.plan(rows, schema=schema, strategies=["single"])
    assert (plan.task.field, plan.task.labels, plan.recommended.accuracy) == ("queue", ["lost_parcel", "billing"], 1)
    assert graded(rows[0]["texts"][0], {"queue": "lost_parcel"}, schema=schema).outcome == "right"
    with pytest.raises(thinkroom.InputError, match="Say which field"):
        graded("{}", "Oslo", schema=schema)

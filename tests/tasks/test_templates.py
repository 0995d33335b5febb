"""Templates take a row's other columns, and never its gold."""

import json
from pathlib import Path

import pandas
import pytest

import thinkroom

ROW = {"question": "Why?", "answer": "42", "solution": "secret", "Ticket Subject": "Late {question}", "result": "r"}


def asked_with(rows, **keywords):
    prompts = []
    run = thinkroom.run(rows, lambda prompt: prompts.append(prompt) or "1", strategy="single", ledger=None, **keywords)
    return prompts[0], run.warnings


def test_columns_are_filled_but_not_the_gold_a_sample_or_latex():
    kept = r' \boxed{answer} \boxed{result} {answer} {solution} {texts} {"a": 1}'
    prompt, warnings = asked_with([ROW | {"texts": ["x"]}], prompt="{ticket_subject}: {question}" + kept)
    assert (prompt, warnings) == ("Late {question}: Why?" + kept, [])


def test_a_misspelt_column_gets_a_warning_and_stays():
    prompt, (warning,) = asked_with([ROW], prompt="{tiket_subject} {x} {question}")
    assert (prompt, "Was {Ticket Subject} meant?" in warning) == ("{tiket_subject} {x} Why?", True)


def test_parquet_is_read_for_the_columns_that_are_named():
    pandas.DataFrame([ROW]).to_parquet("q.parquet")
    assert asked_with("q.parquet", prompt="{result} {question}")[0] == "r Why?"


def test_a_plan_keeps_its_columns_and_a_client_takes_their_values():
    def echo(prompt):
        return f"Answer: {prompt}"

    rows = [{"question": "q", "subject": "s", "answer": "s q"}]
    plan = thinkroom.plan(rows, echo, prompt="{subject} {question}", strategies=["single"], ledger=None)
    with thinkroom.Client(plan) as client:
        assert client.answer("why", subject="late").answer == "late why"
        assert client.answer({"question": "why", "subject": "late"}).answer == "late why"
        assert client.answer([{"role": "user", "content": "why"}], subject="late").text == "Answer: late why"
        with pytest.raises(thinkroom.InputError, match=r"needs \{subject}"):
            client.answer("why")
    assert plan.answer("why", subject="late", concurrency=2).answer == "late why"
    with pytest.raises(thinkroom.InputError, match=r"needs \{subject}"):
        thinkroom.run([{"question": "q"}], plan=plan, ledger=None)

    stored = plan.to_dict() | {"version": 1}
    stored["task"] = {key: stored["task"][key] for key in ("system", "prompt", "grader", "templates")}
    Path("old.json").write_text(json.dumps(stored))
    assert thinkroom.run(rows, echo, plan="old.json", ledger=None).answers[0].text == "Answer: {subject} q"


def test_rows_that_differ_only_in_a_column_are_different_questions():
    rows = [{"question": "Route this.", "body": f"#{n}", "answer": 1} for n in range(40)]
    models = [lambda prompt: "1", lambda prompt: "2"]
    assert thinkroom.compare(rows, models, prompt="{question} {body}", ledger=None).questions_available == 40


def test_no_working_is_asked_for_where_a_field_or_a_schema_is():
    assert asked_with([ROW], field="total")[0] == "Why?"
    told, _ = asked_with([ROW], schema={"type": "integer"})  # a function has no other way to learn of the schema
    assert told == 'Why?\n\nReply with JSON that fits this schema:\n{"type": "integer"}'

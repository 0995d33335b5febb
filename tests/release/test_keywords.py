"""Every released name is exported, and takes the arguments that it took."""

import asyncio
import inspect
import json
from importlib import import_module
from operator import attrgetter
from pathlib import Path

import pytest

import thinkroom
from tests.release.frozen import read, without
from tests.release.scripted import NamedModel
from tests.release.usage import returned_objects

SURFACE = read("surface.json")
SIGNATURES = SURFACE["signatures"]
SMALL = {"model": NamedModel("small"), "ledger": None}
SUMS = SMALL | {"questions": "inputs/sums.jsonl"}
LEAST = {
    "plan": SUMS | {"max_calls": 2, "samples": 2},
    "run": SUMS | {"strategy": "single"},
    "compare": SUMS | {"strategies": ["single", "vote:n=3"]},
    "check_steps": SMALL | {"limit": 2},
    "check_referents": SMALL | {"limit": 6},
    "check_retention": SMALL | {"limit": 2},
    "tree": {"findings": 20},
    "audit": {"paths": "inputs/session.jsonl"},
    "ledger": {},
}
"""The fewest arguments with which each function does a little work."""
CALLING_A_MODEL = [function for function, keywords in LEAST.items() if "model" in keywords]


@pytest.mark.parametrize("module", SURFACE["exports"])
def test_every_name_is_exported(module):
    now = import_module(module)
    assert [name for name in SURFACE["exports"][module] if name not in now.__all__ or not hasattr(now, name)] == []


def test_the_errors_keep_their_kinds():
    assert issubclass(thinkroom.InputError, thinkroom.ThinkroomError)
    assert issubclass(thinkroom.InputError, ValueError)
    assert issubclass(thinkroom.SpendReached, thinkroom.ThinkroomError)


@pytest.mark.parametrize("name", SIGNATURES)
def test_a_signature_takes_the_released_arguments(name):
    """A keyword may be spelled out or come under `**options`."""
    released = SIGNATURES[name]
    signature = inspect.signature(attrgetter(name)(thinkroom))
    positional = released["positional"]
    required = [parameter for parameter in positional if parameter not in released["defaults"]]

    assert list(signature.parameters)[: len(positional)] == positional
    signature.bind(*required)
    signature.bind(*positional)
    signature.bind(**dict.fromkeys(positional + released["keywords"]))


@pytest.mark.parametrize("name", [name for name in SIGNATURES if name.startswith(("theory.", "evidence."))])
def test_the_mathematics_keeps_its_defaults(name):
    parameters = inspect.signature(attrgetter(name)(thinkroom)).parameters
    released = SIGNATURES[name]["defaults"]
    defaults = {key: parameters[key].default for key in released}

    assert json.loads(json.dumps(defaults), parse_constant=str.lower) == released


def test_returned_objects_keep_their_attributes():
    for name, value in returned_objects().items():
        assert [attribute for attribute in SURFACE["attributes"][name] if not hasattr(value, attribute)] == [], name


def untimed(value):
    """Return JSON without its measured times, which differ from one run to the next."""
    if isinstance(value, dict):
        return {key: untimed(item) for key, item in value.items() if "seconds" not in key}
    if isinstance(value, list):
        return [untimed(item) for item in value]
    return value


@pytest.mark.parametrize("function", LEAST)
def test_passing_every_released_default_changes_nothing(function):
    least = LEAST[function]
    spelled_out = SIGNATURES[function]["defaults"] | least

    expected = getattr(thinkroom, function)(**least).to_dict()

    assert untimed(getattr(thinkroom, function)(**spelled_out).to_dict()) == untimed(expected)


@pytest.mark.parametrize("function", CALLING_A_MODEL)
def test_an_async_twin_takes_every_keyword_and_reports_progress(function):
    reports = []
    keywords = SIGNATURES[f"a{function}"]["defaults"] | without(LEAST[function], "ledger")
    keywords["progress"] = lambda name, done, total, meter: reports.append((done, total, meter.calls, meter.usd))
    keywords["notice"] = lambda text: None

    result = asyncio.run(getattr(thinkroom, f"a{function}")(**keywords))

    assert result.billed_calls > 0
    assert reports


def test_calls_are_stored_by_default_except_those_of_one_answer():
    plan = thinkroom.Plan.load("plans/single.json")
    plan.answer("What is 1 + 2?", NamedModel("small"))
    assert not Path(".thinkroom").exists()

    thinkroom.run("inputs/sums.jsonl", NamedModel("small"), plan=plan, limit=2)
    assert [model.calls for model in thinkroom.ledger(".thinkroom/ledger.db").models] == [2]


def test_a_plan_answers_with_every_keyword():
    plan = thinkroom.Plan.load("plans/vote.json")
    keywords = SIGNATURES["Plan.answer"]["defaults"] | SMALL | {"question": "What is 1 + 2?"}

    answers = [plan.answer(**keywords), asyncio.run(plan.aanswer(**keywords))]

    assert [(answer.answer, len(answer.calls)) for answer in answers] == [("3", 5), ("3", 5)]


def test_a_grader_may_be_a_function_of_the_answer_and_the_gold():
    result = thinkroom.run(**LEAST["run"], grader=lambda answer, gold: False)
    assert (result.questions, result.accuracy) == (12, 0)


def test_a_report_is_written():
    thinkroom.write_report(result=thinkroom.ledger(path="ledger.db"), path="page.html")
    assert "python:small" in Path("page.html").read_text("utf-8")

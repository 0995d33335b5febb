"""The user's own patterns, functions and Graders."""

import asyncio
import json

import pytest

import thinkroom
from tests.support.tasks import graded, voted


def given_to_function(reply, gold):
    seen = []
    graded(reply, gold, grader=lambda answer, gold: seen.append(answer))
    return seen[0]


def test_a_pattern_takes_its_last_visible_match():
    grader = r"regex:Total: (\S+)"
    assert graded("Total: 1 Total: 2.0 <think>Total: 3</think>", "2", grader=grader).outcome == "right"
    assert graded("Answer: 2", "2", grader=grader).outcome == "unparsed"


@pytest.mark.parametrize(
    ("reply", "gold", "answer"),
    [
        ("She has 3.5 apples left.", "3", "3.5"),
        ("Answer: SELECT a FROM t WHERE b > 5", "SELECT a FROM t", "SELECT a FROM t WHERE b > 5"),
        ("Answer: SELECT a FROM t WHERE b > 5", "orders", "SELECT a FROM t WHERE b > 5"),
        ("Answer: `select a from t limit 5`", "select 1 from t", "select a from t limit 5"),
        ("Try:\n```python\ndef f():\n    return 2\n```\nIt is O(1).", "def f(): return 2", "def f():\n    return 2"),
        ("Easy.\n**Answer:**\ndef f():\n    answer: int = 2", "def f(): pass", "def f():\n    answer: int = 2"),
        ('Here: {"total": 100.0}', '{"total": 100}', '{"total": 100.0}'),
        ("Answer: Apollo flew 11 missions", "Apollo", "Apollo flew 11 missions"),
        ("Answer: Paris, because it is the capital.", "Paris", "Paris"),
        (
            "It rains on 3 roofs all day.\nThe cat sleeps through it.",
            "rain",
            "It rains on 3 roofs all day.\nThe cat sleeps through it.",
        ),
    ],
)
def test_a_function_gets_a_number_only_where_the_golds_are_numbers(reply, gold, answer):
    assert given_to_function(reply, gold) == answer


def test_a_verdict_is_a_bool_or_a_share_and_an_error_names_the_answer():
    assert graded("1", "2", grader=lambda answer, gold: 0.25).score == 0.25
    for verdict in ("no", 2, float("nan")):
        with pytest.raises(thinkroom.InputError, match=f"returned {verdict!r}"):
            graded("1", "2", grader=lambda answer, gold, verdict=verdict: verdict)
    with pytest.raises(thinkroom.InputError, match=r"ValueError.*many"):
        graded("Answer: many", "3", grader=lambda answer, gold: float(answer) > 1)


def test_each_step_of_a_grader_may_be_async_and_keeps_its_own_types():
    async def extract(text):
        await asyncio.sleep(0)
        return json.loads(text)

    async def score(question, answer, gold):
        return (question, question.columns["tests"], gold, sorted(answer)) == ("Which?", "t", None, [1, 2])

    grader = thinkroom.Grader(extract=extract, key=sorted, score=score)
    rows = [{"question": "Which?", "tests": "t", "texts": ["[3]", "[2, 1]", "[1, 2]"]}]
    (answer,) = thinkroom.run(rows, strategy="vote:n=3", grader=grader).answers
    assert (answer.answer, answer.agreement, answer.outcome) == ("[2, 1]", 2 / 3, "right")


def test_answers_whose_key_is_none_do_not_vote_together():
    grader = thinkroom.Grader(extract=str.strip, key=lambda answer: None if answer == "broken" else answer.lower())
    assert voted(["broken", "broken", "broken", "Fine", "fine"], "FINE", grader=grader).outcome == "right"


@pytest.mark.parametrize("spec", ["my_judge.py:starts", "my_judge:starts", "my_judge.py:GRADER"])
def test_a_function_or_a_grader_is_loaded_by_name(spec, tmp_path):
    (tmp_path / "my_judge.py").write_text(
        "import thinkroom\ndef starts(a, g):\n    return a.startswith(g)\n"
        "GRADER = thinkroom.Grader(key=lambda a: a[:5])\n"
    )
    assert [graded(reply, "Paris", grader=spec).outcome for reply in ("Paris France", "Lyon")] == ["right", "wrong"]


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("numbr", "no grader"),
        (3, "no grader"),
        ("regex:", "no pattern"),
        ("regex:(", "not valid"),
        ("absent.py:f", "does not exist"),
        ("absent_module:f", "could not be loaded"),
        ("math:pi", "no function"),
    ],
)
def test_bad_specs(spec, cause):
    with pytest.raises(thinkroom.InputError, match=cause):
        graded("1", "1", grader=spec)

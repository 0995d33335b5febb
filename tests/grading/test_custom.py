import asyncio

import pytest

from thinkroom.core.errors import InputError
from thinkroom.core.question import Question
from thinkroom.grading import Grader


def right(grader, answer, gold):
    return asyncio.run(grader.score(Question(0, gold=gold), answer))


def test_a_pattern_takes_its_last_visible_match():
    grader = Grader(r"regex:Total: (\S+)")
    assert grader.name == r"regex:Total: (\S+)"
    assert right(grader, grader.extract("Total: 1 Total: 2.0 <think>Total: 3</think>"), "2")
    assert grader.extract("Answer: 2") is None


def test_a_function_judges_the_extracted_answer():
    grader = Grader(lambda answer, gold: abs(float(answer) - float(gold)) < 1)
    assert grader.name == "custom"
    assert right(grader, grader.extract("Answer: 3.5"), "3")
    assert not right(grader, "5", "3")
    with pytest.raises(InputError, match=r"ValueError.*many"):
        right(grader, "many", "3")


def test_a_function_gets_the_whole_reply_where_no_answer_is_marked():
    reply = "The rain falls on the roof all day.\nThe cat sleeps through all of it."
    assert Grader(str.__eq__).extract(f" {reply}\n") == reply


def test_a_verdict_must_be_true_or_false():
    with pytest.raises(InputError, match="returned 'no'"):
        right(Grader(lambda answer, gold: "no"), "1", "2")


@pytest.mark.parametrize("spec", ["my_judge.py:starts", "my_judge:starts"])
def test_a_function_is_loaded_by_name(spec, tmp_path, monkeypatch):
    (tmp_path / "my_judge.py").write_text(
        "import os\ndef starts(a, g):\n    return os.path.commonprefix([a, g]) == g\n"
    )
    monkeypatch.chdir(tmp_path)
    grader = Grader(spec)
    assert right(grader, "Paris, France", "Paris")
    assert not right(grader, "Lyon", "Paris")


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
    with pytest.raises(InputError, match=cause):
        Grader(spec)


def test_a_function_may_be_async():
    async def near(answer, gold):
        await asyncio.sleep(0)
        return abs(float(answer) - float(gold)) < 1

    assert [right(Grader(near), answer, "3") for answer in ("3.5", "5")] == [True, False]

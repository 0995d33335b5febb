import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from thinkroom.core.errors import InputError
from thinkroom.core.question import Recording
from thinkroom.questions import read_questions

PETS = ["cat", "dog", "eel"]


def golds(*answers, column="answer", choices=PETS):
    return [q.gold for q in read_questions({"question": "?", "choices": choices, column: a} for a in answers)]


@pytest.mark.parametrize(
    ("row", "gold"),
    [
        ({"Prompt": "x", "Ground Truth": 0}, "0"),
        ({"input": "x", "target": False}, "false"),
        ({"question": "x"}, None),
        ({"question": "x", "answer": ["1/2"]}, "1/2"),
        ({"question": "x", "answer": "Add.\n#### 1,000"}, "1,000"),
        ({"problem": "x", "solution": r"So \boxed{\frac{1}{2}}."}, r"\frac{1}{2}"),
        ({"problem": "x", "solution": r"\boxed{1}", "answer": "2"}, "2"),
    ],
)
def test_usual_names_and_golds(row, gold):
    assert [(q.text, q.gold) for q in read_questions([row])] == [("x", gold)]


def test_named_columns_win_and_an_empty_name_ignores_one():
    row = {"id": 9, "question": "no", "frage": "yes", "answers": ["4"]}
    (question,) = read_questions([row], {"question": "frage", "answer": "answers", "id": ""})
    assert (question.id, question.text, question.gold, question.recording) == (0, "yes", "4", None)
    with pytest.raises(InputError, match="--column answer=absent"):
        read_questions([row], {"answer": "absent"})
    with pytest.raises(InputError, match="one of question"):
        read_questions([row], {"topic": "frage"})


def test_a_data_frame_with_gaps():
    class Frame:
        def to_dict(self, orient):
            return {"records": [{"question": "x", "answer": 4.0}, {"question": "y", "answer": float("nan")}]}[orient]

    assert [q.gold for q in read_questions(Frame())] == ["4", None]


@pytest.mark.parametrize(
    "row",
    [
        {"options": PETS, "answer": "(b)"},
        {"options": PETS, "answer": "B. dog"},
        {"options": PETS, "answer": "Dog"},
        {"options": PETS, "answer_index": 1},
        {"choices": {"label": ["1", "2", "3"], "text": PETS}, "answerKey": "2"},
        {"choices": {"B": "dog", "A": "cat", "C": "eel"}, "answer": "B"},
        {"choices": [{"label": k, "text": t} for k, t in zip("ABC", PETS, strict=True)], "answer": "B"},
        {"A": "cat", "B": "dog", "C": "eel", "D": "", "answer": "B"},
        {"Option 1": "cat", "Option 2": "dog", "Option 3": "eel", "answer": "B"},
    ],
)
def test_forms_of_multiple_choice(row):
    (question,) = read_questions([{"question": "?", **row}])
    assert (question.choices, question.gold) == (tuple(PETS), "B")


def test_the_whole_file_decides_how_a_number_is_read():
    assert golds(0, 2) == golds(1, 3) == golds("A", "eel") == ["A", "C"]
    assert golds("2", "9", choices=["9", "5", "2"]) == ["C", "A"]
    with pytest.raises(InputError, match="index from 0 or an index from 1"):
        golds(1, 2)
    with pytest.raises(InputError, match="text or an index"):
        golds("0", choices=["1", "0"])
    with pytest.raises(InputError, match=r"row 3.*A to C"):
        golds(0, 1, 7)


def test_recorded_answers_are_lettered_with_the_gold():
    (question,) = read_questions([{"choices": PETS, "gold": "dog", "answers": ["dog", "A", "fox", None]}])
    assert (question.gold, question.recording.answers) == ("B", ["B", "A", "fox", None])


def test_recorded_samples():
    first, second = read_questions(
        [
            {"answers": [4, "", None], "tokens": [1, None, 0], "input_tokens": 8},
            {"texts": [" It is 4."], "finish_reasons": ["length"]},
        ]
    )
    assert first.recording == Recording(answers=["4", None, None], tokens=[1, None, 0], input_tokens=8)
    assert second.recording == Recording(texts=[" It is 4."], finish_reasons=["length"])


def test_accepted_answers_are_not_taken_for_samples():
    rows = [{"question": "Capital?", "answers": ["Rome", "Roma"]}]
    with pytest.raises(InputError, match="accepted gold answers"):
        read_questions(rows)
    with pytest.raises(InputError, match="accepted gold answers"):
        read_questions([{**rows[0], "answer": "Rome"}] * 5)
    assert len(read_questions(rows, {"answers": "answers"})[0].recording) == 2
    assert len(read_questions([{"question": "Capital?", "answers": ["Rome", "Rome"]}])[0].recording) == 2


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "empty"),
        ({"question": "x"}, "list of dicts"),
        (["x"], "row 1.*expected a dict"),
        ([{"id": 7, "question": "x"}, {"id": "7", "question": "y"}], "row 2.*duplicate.*row 1"),
        ([{"id": 7, "question": "x"}, {"question": "y"}], "row 2.*id is missing"),
        ([{"question": {"stalk": "x"}}], "must be text"),
        ([{"question": "x", "answers": {"text": ["a"]}}], "accepted gold answers"),
        ([{"question": "x", "answers": "a"}], "--column answer=answers"),
        ([{"instruction": "x", "input": "y"}], "both 'instruction' and 'input'"),
        ([{"question": "x", "choices": ["a", "", "c"]}], "option B is empty"),
        ([{"answers": ["1"]}, {"question": "y"}], "row 2.*no recorded samples"),
        ([{"answers": ["1", "2"], "tokens": [1]}], "differ in length"),
        ([{"answers": ["1", "2"], "tokens": []}], "differ in length"),
        *(([{"answers": ["1"], "tokens": [bad]}], "whole number") for bad in (-1, 1.5, True, "x")),
    ],
)
def test_bad_rows(rows, message):
    with pytest.raises(InputError, match=message):
        read_questions(rows)


names = st.sampled_from(["id", "question", "answer", "choices", "answers", "texts", "tokens", "input_tokens", "A", "B"])
values = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 3) | st.floats() | st.text("AB1[ ", max_size=2),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["text", "label", "A"]), inner),
    max_leaves=4,
)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.dictionaries(names, values, max_size=3), min_size=1, max_size=2))
def test_any_rows_are_all_read_or_refused(rows):
    try:
        questions = read_questions([{"problem": "x", **row} for row in rows])
    except InputError as error:
        assert "the given rows" in str(error)
    else:
        assert len(questions) == len(rows)

import pytest

from thinkroom.questions import read_questions


@pytest.mark.parametrize(
    ("name", "count", "gold", "options"),
    [
        ("gsm8k_test", 1319, "18", 0),
        ("commonsense_qa_validation", 1221, "A", 5),
        ("mmlu_pro_test_700", 700, "I", 10),
        ("math500_test", 500, r"\left( 3, \frac{\pi}{2} \right)", 0),
    ],
)
def test_question_sets_need_no_flags(shared_data, name, count, gold, options):
    questions = read_questions(shared_data / "questions" / f"{name}.jsonl")
    assert (len(questions), questions[0].gold, len(questions[0].choices)) == (count, gold, options)


def test_recorded_sets_need_no_flags(shared_data):
    paths = [*shared_data.glob("banks/*.gz"), *shared_data.glob("graded/math__*")]
    assert paths
    for path in paths:
        assert all(len(question.recording) > 0 for question in read_questions(path))

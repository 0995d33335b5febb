"""The grades, scores and costs of recorded samples: `right`, `scores` and `usd`."""

import math

import pytest

import thinkroom
from tests.support.data import sums, write_rows
from thinkroom import InputError
from thinkroom.grading.whole_texts import with_answers_as_replies
from thinkroom.questions import read_questions
from thinkroom.questions.measure_cells import LOWEST_SCORE

LISTS = [{"id": 1, "answers": ["4", "5"], "right": [True, False], "scores": [-0.125, None], "usd": [2e-05, 0.0]}]
SAMPLES = [
    {"id": 1, "prediction": "4", "right": True, "scores": -0.125, "usd": 2e-05},
    {"id": 1, "prediction": "5", "right": False, "scores": None, "usd": 0.0},
]
EXPECTED = ([1, 0], [-0.125, None], [2e-05, 0])
NONE = (None, None, None)


def measures(questions):
    recording = questions[0].recording
    return recording.right, recording.scores, recording.usd


def of_two_samples(columns=None, **cells):
    return read_questions([{"answers": ["4", "5"], **cells}], columns)


@pytest.mark.parametrize("rows", [LISTS, SAMPLES])
@pytest.mark.parametrize("form", ["jsonl", "frame", "csv", "parquet", "xlsx"])
def test_every_format_and_both_shapes(rows, form):
    frame = pytest.importorskip("pandas").DataFrame(rows)
    source = f"samples.{form}"
    if form == "jsonl":
        write_rows(source, rows)
    elif form == "frame":
        source = frame
    else:
        getattr(frame, "to_excel" if form == "xlsx" else f"to_{form}")(source, index=False)
    questions = read_questions(source)
    assert (measures(questions), questions[0].columns) == (EXPECTED, {"id": "1"})


def test_a_workbook_may_show_a_measure_rounded():
    book = pytest.importorskip("openpyxl").Workbook()
    book.active.append(["id", "prediction", "right", "scores", "usd"])
    book.active.append([1, "4", 0.125, -0.125, 0.00125])
    for cell, shown in (("C2", "0%"), ("D2", "0.0"), ("E2", '"$"0.00')):
        book.active[cell].number_format = shown
    book.save("book.xlsx")
    assert measures(read_questions("book.xlsx")) == ([0.125], [-0.125], [0.00125])


@pytest.mark.parametrize(
    "cell", ["[TRUE, FALSE]", "[ True False]", "[yes, no]", '["Y", "n"]', "[1.0, 0]", "[np.True_, np.False_]"]
)
def test_spellings_of_grades(cell):
    assert measures(of_two_samples(right=cell))[0] == [1, 0]


@pytest.mark.parametrize("cell", [[-math.inf, math.nan], "[-Infinity, NaN]", "[-inf, nan]", "[-inf  nan]"])
def test_minus_infinity_is_a_low_score_and_nan_is_unknown(cell):
    assert measures(of_two_samples(scores=cell))[1] == [LOWEST_SCORE, None]


def test_a_spreadsheets_spellings(read):
    questions = read("id;prediction;Right;Scores;USD\n1;4;50%;-1,5E-02;$0,25\n1;5;N/A;TRUE;\n")
    assert measures(questions) == ([0.5, None], [-0.015, 1], [0.25, None])


@pytest.mark.parametrize("cell", ["\N{MINUS SIGN}1234.5", "(1234.5)", "1234.5-", "-1,234.5", "-1.234,5", "-1\xa0234,5"])
def test_spellings_of_a_negative_score(read, cell):
    assert measures(read(f"id;gold;prediction;scores\n1;4;4;{cell}\n"))[1] == [-1234.5]


def test_a_comma_before_three_digits_is_a_decimal_only_beside_semicolons(read):
    assert measures(read("gold;prediction;scores\n4;4;-1,250\n"))[1] == [-1.25]
    with pytest.raises(InputError, match=r"row 2: .*a decimal or thousands"):
        read('gold,prediction,scores\n4,4,"-1,250"\n')


def test_a_row_may_leave_a_measure_out():
    assert measures(read_questions([{"id": 0, "answers": ["4"]}, *LISTS])) == ([None], [None], [None])


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ({"right": [1, 2]}, "each entry of 'right' must be true, false or a number from 0 to 1.* but is 2"),
        ({"right": [True, "maybe"]}, "each entry of 'right' .* but is 'maybe'"),
        ({"scores": [0, math.inf]}, "each entry of 'scores' must be a finite number"),
        ({"usd": [0, -1]}, "each entry of 'usd' must be a number of dollars"),
        ({"usd": [0, True]}, "each entry of 'usd' must be a number of dollars"),
        ({"usd": [0]}, "'usd' has 1 value for 2 samples"),
        ({"usd": 0.5}, "'usd' must be a JSON list"),
        ({"scores": "[1, 2"}, "'scores' is not valid JSON"),
    ],
)
def test_a_mistake_names_its_file_row_and_cause(cells, cause):
    write_rows("s.jsonl", [*LISTS, LISTS[0] | {"id": 2} | cells])
    with pytest.raises(InputError, match=f"s.jsonl, row 2: {cause}.*--column {next(iter(cells))}="):
        read_questions("s.jsonl")


@pytest.mark.parametrize(
    "cells",
    [
        {"scores": {"match": 1}},
        {"scores": [{"match": 1}, {"match": 0}]},
        {"right": "the one on the right"},
        {"right": ["Paris", "Rome"]},
        {"usd": 0.5},
        {"right": True},
    ],
)
def test_something_else_is_left_alone_unless_it_is_named(cells):
    (name,) = cells
    questions = of_two_samples(**cells)
    assert (measures(questions), name in questions[0].columns) == (NONE, True)
    with pytest.raises(InputError, match=f"row 1: .*'{name}'"):
        of_two_samples({name: name}, **cells)


def test_other_uses_of_the_names():
    assert measures(of_two_samples(left=[0, 1], right=[1, 0])) == NONE
    assert measures(of_two_samples(choices=["x", "y", "z"], scores=[0.1, 0.2, 0.7])) == NONE
    assert measures(read_questions([{"gold": "4", "prediction": "4", "right": 17, "scores": [-1, -2]}])) == NONE
    (question,) = read_questions([{"answers": ["1"], "right": 1}], {"answer": "right"})
    assert (question.gold, question.recording.right) == ("1", None)


def test_a_logs_grade_is_never_taken_for_a_score():
    assert measures(of_two_samples(score=[1, 0], correct=[1, 0], reward=[1, 0])) == NONE


def test_a_file_of_questions_keeps_these_columns_for_templates():
    rows = [{"question": "Which?", "output": "That.", "right": 1, "scores": [1], "usd": 3}]
    (question,) = read_questions(rows)
    assert (question.recording, question.columns) == (None, {"right": "1", "scores": "[1]", "usd": "3"})
    with pytest.raises(InputError, match="is for recorded samples"):
        read_questions([{"question": "Which?", "right": 1}], {"right": "right"})


def test_columns_can_be_named_or_ignored():
    columns = {"right": "Passed", "scores": "meta.reward", "usd": ""}
    questions = of_two_samples(columns, passed=[1, 0], meta={"reward": [3, 4]}, usd=[-1])
    assert measures(questions) == ([1, 0], [3, 4], None)
    with pytest.raises(InputError, match="no column 'cost', which --column usd=cost names"):
        of_two_samples({"usd": "cost"})


def test_graded_answers_are_no_accepted_golds_and_keep_their_grades_as_replies():
    replies = ["First I add them. The answer is 4", "First I guess. The answer is 5"]
    questions = read_questions([LISTS[0] | {"question": "2 + 2?", "answers": replies}])
    assert measures(with_answers_as_replies(questions)) == EXPECTED


def test_the_line_names_the_columns_and_misses_no_gold():
    def line(rows):
        return str(thinkroom.run(rows, strategy="single").how_read)

    assert "grades from 'right', scores from 'scores', costs from 'usd', id from 'id'. " in line(LISTS)
    assert "a gold or grade for only 1" in line([*LISTS, {"id": 2, "answers": ["4"]}])


def test_the_rows_of_a_run_have_no_grades_or_scores(cli):
    write_rows("samples.jsonl", [row | {"answers": ["1", "1"]} for row in sums(3)])
    assert cli("run", "samples.jsonl", "--strategy", "vote:n=2", "-o", "rows.jsonl")[0] == 0
    recording = read_questions("rows.jsonl")[0].recording
    assert recording is None or (recording.right, recording.scores) == (None, None)


def test_graded_sentences_with_no_gold_stay_answers():
    sentence = "February in Amsterdam is generally milder and wetter than it is in Philadelphia, with more clouds."
    rows = [{"id": row, "answers": [sentence], "right": [row < 7]} for row in range(10)]
    result = thinkroom.run(rows, strategy="single")
    assert (result.accuracy, result.outcomes.unparsed) == (0.7, 0)

import bz2
import csv
import gzip
import io
import json
import lzma

import pytest
import zstandard
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from thinkroom.core.errors import InputError
from thinkroom.questions import limits, read_questions

quick = settings(
    derandomize=True, deadline=None, max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
CLEAN = "question,answer\nCafé?,1.5\nAgent?,007\n"
LINES = '{"question": "Café?", "answer": 1.5}\n{"question": "Agent?", "answer": "007"}\n'
ROWS = [json.loads(line) for line in LINES.splitlines()]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *(("q.csv", CLEAN.encode(code)) for code in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")),
        *(("q.csv", CLEAN.replace("\n", end)) for end in ("\r\n", "\r", "\n,\n\n")),
        ("q.csv.gz", gzip.compress(CLEAN.encode(), mtime=0)),
        *(("q.packed", library.compress(CLEAN.encode())) for library in (bz2, lzma, zstandard)),
        ("q.tsv", CLEAN.replace(",", "\t")),
        ("q.csv", "sep=;\n QUESTION ;Answer\nCafé?;1,5\nAgent?;007"),
        ("q.csv", "Questions,\nMade by,Ada\n\n" + CLEAN),
        ("q.csv", CLEAN.replace("Agent", "question,answer\nAgent")),
        ("q.csv", CLEAN.replace("question,answer", "Q,A")),
        ("q.jsonl", LINES),
        ("q.txt", LINES.encode("utf-16")),
        ("q.json", json.dumps(ROWS)),
        ("q.json", json.dumps({"version": 1, "questions": ROWS}, indent=2)),
    ],
)
def test_every_way_of_saving_gives_the_same_questions(read, name, content):
    assert [(q.id, q.text, q.gold) for q in read(content, name)] == [(0, "Café?", "1.5"), (1, "Agent?", "007")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("q.csv", "", "empty"),
        ("q.json", "[]", "empty"),
        ("q.csv", "question,answer\n", "empty"),
        ("q.csv", "frage,antwort\nx,y\n", "'frage'.*--column question="),
        ("q.csv", "How?,so\nRead a line?,input\nWhy?,because\n", "header row"),
        ("q.csv", CLEAN + "One, two?,3\n", "row 4.*3 cell"),
        ("q.csv", "question\nWhy?\nProblem, part 2\nHow, then?\n", "row 3.*2 cell"),
        ("q.csv", CLEAN + "Cut sh", "row 4.*1 cell"),
        ("q.csv", CLEAN + '"Open,3\nNext,4\n', "row 4.*quotation mark"),
        ("q.csv", CLEAN + ",3\n", "row 4.*question is missing"),
        ("q.csv", CLEAN + "Total,8.5\n", "row 4.*totals"),
        ("q.csv", "question,answer,Answer\nx,1,2\n", "two columns"),
        ("q.csv", "question;answer\nx;1,500\n", "row 2.*decimal or"),
        ("q.csv", "question;answer\nx;1,5\ny;2.5\n", "row 2.*decimal comma"),
        ("q.csv", "question\nПочему\n".encode("cp1251"), "line 2.*UTF-8"),
        ("q.csv", "question\né\n".encode() + b"\xe9\n", "line 3.*UTF-8"),
        ("q.csv", 'question,answers\nx,"[one, two]"\n', "row 2.*json.dumps"),
        ("q.xlsx", b"PK\x03\x04", "workbook"),
        ("q.gz", gzip.compress(CLEAN.encode(), mtime=0)[:-9], "cut short"),
        ("q.zst", zstandard.compress(CLEAN.encode())[:-3], "cut short"),
        ("q.jsonl", LINES + '\n{"question": ', "row 4.*not valid JSON"),
        ("q.jsonl", LINES + "3", "row 3.*expected an object"),
        ("q.jsonl", LINES + '{"question": "\\ud83d"}', "row 3.*half of a character"),
        ("q.json", json.dumps({"train": ROWS, "test": ROWS}), "'train' and 'test'"),
        *(
            pytest.param("q.jsonl", LINES + '{"x": ' + "[" * n + "]" * n + "}", "row 3.*nested", id=f"deep-{n}")
            for n in (64, 50_000)
        ),
    ],
)
def test_bad_files_name_the_place_and_the_cause(read, name, content, message):
    with pytest.raises(InputError, match=message) as error:
        read(content, name)
    assert name in str(error.value)


def test_paths_that_cannot_be_read(tmp_path):
    with pytest.raises(InputError, match="folder"):
        read_questions(tmp_path)
    with pytest.raises(InputError, match="Check the path"):
        read_questions(tmp_path / "absent.csv")


@pytest.mark.parametrize(
    ("limit", "value", "name", "content", "message"),
    [
        ("FILE_BYTES", 20, "q.csv", CLEAN, "over the limit"),
        ("FILE_BYTES", 200, "q.gz", gzip.compress(CLEAN.encode() * 50, mtime=0), "once decompressed"),
        ("ROW_CHARACTERS", 20, "q.jsonl", LINES, "row 1.*20 characters"),
        ("ROW_CHARACTERS", 20, "q.json", json.dumps(ROWS), "row 1.*20 characters"),
        ("ROW_CHARACTERS", 20, "q.csv", CLEAN + '"' + "long\n" * 9 + '",1', "row 4.*20 characters"),
        ("ROWS", 1, "q.csv", CLEAN, "row 3.*limit"),
        ("LINES", 2, "q.csv", CLEAN, "2 lines"),
    ],
)
def test_limits(read, monkeypatch, limit, value, name, content, message):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match=message):
        read(content, name)


def test_json_answers_stay_as_typed(read):
    typed = ["1.10", "0", "false", "1e3", "123456789012345678901234567890"]
    content = "".join(f'{{"question": "x", "answer": {gold}}}\n' for gold in [*typed, "NaN"])
    assert [q.gold for q in read(content, "q.jsonl")] == [*typed, None]


def test_other_numbers_settle_a_decimal_comma(read):
    assert [q.gold for q in read("question;answer\nx;1,500\ny;1.234,5\n")] == ["1.500", "1234.5"]


def test_tab_separated_files_need_no_quoting(read):
    assert read('question\tanswer\n"Hi" means?\thello\n')[0].text == '"Hi" means?'


def test_ids_saved_as_floats_are_whole_again(read):
    assert [q.id for q in read("id,question\n1.0,x\n2.0,y\n")] == ["1", "2"]
    assert [q.id for q in read("id,question\n1.0,x\n1.1,y\n")] == ["1.0", "1.1"]


def test_lists_in_csv_are_json_cells(read):
    recording = read('gold,answers,tokens\n4,"[1.10, null]","[3, null]"\n')[0].recording
    assert (recording.answers, recording.tokens) == (["1.10", None], [3, None])


cell = st.text("xy0é ,;\t\n\"'|", min_size=1).map(str.strip).filter(bool)


@quick
@given(st.lists(st.tuples(cell, cell.map("x{}".format)), min_size=1, max_size=5), st.sampled_from(",;\t|"))
def test_what_csv_writes_is_read_back(read, rows, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([("question", "answer"), *rows])
    assert [(q.text, q.gold) for q in read(text.getvalue())] == rows


@quick
@given(st.sampled_from([(CLEAN, "q.csv"), (LINES, "q.jsonl")]), st.integers(0, 70), st.binary(max_size=4))
def test_damage_gives_questions_or_an_input_error(read, sample, offset, noise):
    data = sample[0].encode()
    try:
        assert all(q.text for q in read(data[:offset] + noise + data[offset + 1 :], sample[1]))
    except InputError as error:
        assert sample[1] in str(error)

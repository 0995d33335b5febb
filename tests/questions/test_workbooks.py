import datetime
import io
import subprocess
import sys
import zipfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec import Struct

from thinkroom.core.errors import InputError, ThinkroomError
from thinkroom.questions import limits, read_records

openpyxl = pytest.importorskip("openpyxl")
CLEAN = [["question", "answer"], ["Café?", 1.5], ["Agent?", "007"]]
SHEET = "xl/worksheets/sheet1.xml"


def book(style=None, **sheets):
    """`style` is the number format of B2."""
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        sheet.sheet_state = "hidden" if title == "Hidden" else "visible"
        for row in rows:
            sheet.append(row)
        if style:
            sheet["B2"].number_format = style
    workbook.save(data := io.BytesIO())
    return data.getvalue()


def edited(data, edit, part=SHEET):
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(out := io.BytesIO(), "w", 8) as new:
        for name in old.namelist():
            new.writestr(name, edit(old.read(name)) if name == part else old.read(name))
    return out.getvalue()


def swapped(data, old, new):
    return edited(data, lambda xml: xml.replace(old, new))


PLAIN = book(Data=CLEAN)


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        book(Data=[["Questions"], [], [None, " QUESTION", "Answer"], [None, *CLEAN[1]], [], [None, *CLEAN[2], "=1"]]),
        book(Notes=[["Questions"], ["By Ada"]], Empty=[], Template=CLEAN[:1], Hidden=CLEAN, Data=CLEAN),
        book(Data=[[*CLEAN[0], "made"], [*CLEAN[1], datetime.time(3, 4)], [*CLEAN[0], "made"], CLEAN[2]]),
        *(swapped(PLAIN, b'ref="A1:B3"', size) for size in (b'ref="A1:XFD1048576"', b'ref="A1"')),
        swapped(PLAIN, b"<v>1.5</v>", b"<f>3/2</f><v>1.5</v>"),
    ],
    ids=range(7),
)
def test_untidy_workbooks_give_the_same_questions(read, content):
    assert [(q.text, q.gold) for q in read(content, "q.xlsx")] == [("Café?", "1.5"), ("Agent?", "007")]


@pytest.mark.parametrize(
    ("value", "style", "gold"),
    [
        (7, "000", "007"),
        (1.1, "0.00", "1.10"),
        (0.07, "0%", "7%"),
        (0.125, "0.0%", "12.5%"),
        (0.5, "# ?/?", "1/2"),
        (-1200, '"$"#,##0_);[Red]("$"#,##0)', "-1200"),
        (0.1 + 0.2, None, "0.3"),
        (1e-7, "0.00E+00", "0.0000001"),
        (0, None, "0"),
        (False, None, "false"),
        (datetime.date(2024, 1, 2), "yyyy-mm-dd", "2024-01-02"),
    ],
)
def test_a_cell_is_read_as_shown(read, value, style, gold):
    assert read(book(style, Data=[CLEAN[0], ["x", value]]), "q.xlsx")[0].gold == gold


@pytest.mark.parametrize(
    ("value", "style", "message"),
    [
        (datetime.date(2024, 1, 2), "d-mmm", "date or time 2024-01-02.*1/2"),
        (datetime.time(3, 4), "h:mm", "date or time 03:04"),
        (0.3333, "0.00", "shown as 0.33 but holds 0.3333"),
        (2**70, None, "over 15 digits"),
        ("=1+1", None, "formula with no saved result"),
        ("#DIV/0!", None, "#DIV/0!"),
    ],
)
def test_a_doubtful_cell_is_named(read, value, style, message):
    with pytest.raises(InputError, match=f"q.xlsx, row 2: the answer in 'answer'.*{message}"):
        read(book(style, Data=[CLEAN[0], ["x", value]]), "q.xlsx")


def test_one_of_several_sheets_must_be_named(read):
    content = book(Train=CLEAN, Test=CLEAN[:2])
    with pytest.raises(InputError, match=r"'Train', 'Test'.*q\.xlsx#Train"):
        read(content, "q.xlsx")
    assert [q.source[-18:] for q in read(content, "q.xlsx#test")] == ["q.xlsx#Test, row 2"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"<v>1.5</v>", b"<f>3/2</f><v>0</v>", "no saved result"),
        (b'<row r="3"', b'<row r="99999999999"', "1,048,576 rows"),
        (b"</sheetData>", b'<row><c r="XFD9"/></row>' * 9 + b"</sheetData>", "100,000 cells"),
        (b"<worksheet", b'<!DOCTYPE a [<!ENTITY b "c">]><worksheet', "entities"),
        (b"</sheetData>", b" " * 2**20 + b"</sheetData>", "once decompressed"),
        (b"</sheetData>", b"", "damaged"),
    ],
    ids=range(6),
)
def test_refusals(read, monkeypatch, old, new, message):
    monkeypatch.setattr(limits, "FILE_BYTES", 2**20)
    monkeypatch.setattr(limits, "SHEET_CELLS", 100_000)
    with pytest.raises(InputError, match=message):
        read(swapped(PLAIN, old, new), "q.xlsx")


def test_other_tables_can_be_workbooks(tmp_path):
    class Mark(Struct):
        name: str
        right: bool

    (tmp_path / "m.xlsx").write_bytes(book(Data=[["Marks"], ["Name", "Right"], [7, True]]))
    assert read_records(tmp_path / "m.xlsx", Mark) == [Mark("7", True)]


def test_extras_load_only_when_needed(read, monkeypatch):
    code = "import sys, thinkroom.questions; sys.exit(len({'openpyxl', 'pyarrow', 'huggingface_hub'} & {*sys.modules}))"
    subprocess.run([sys.executable, "-c", code], check=True)
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(ThinkroomError, match=r'pip install "\.\[xlsx\]"'):
        read(PLAIN, "q.xlsx")


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from([None, SHEET, "xl/workbook.xml", "xl/styles.xml"]),
    st.integers(0, 999),
    st.sampled_from([b"", b"9", b"-", b"<", b"\xff", b"99999"]),
)
def test_a_damaged_workbook_is_read_or_refused(read, part, offset, noise):
    def damage(data):
        return data[: offset * len(data) // 1000] + noise + data[offset * len(data) // 1000 + 1 :]

    try:
        read(edited(PLAIN, damage, part) if part else damage(PLAIN), "q.xlsx")
    except InputError as error:
        assert "q.xlsx" in str(error)

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from thinkroom.core.question import Question
from thinkroom.grading.detection import detect_kind
from thinkroom.grading.plain import PlainAnswers

EQUAL = [
    ("007", "7"),
    ("-0.0", "0"),
    ("1e3", "1,000"),
    (r"\dfrac12", ".5"),
    (r"1\frac{4}{5}", "9/5"),
    (r"90^\circ", "90"),
    ("x=2", "2"),
    (r"2\sqrt3 \text{ cm}", r"\sqrt{12}"),
    ("x=1 or x=2", "2,1"),
    (r"\text{East}", "east"),
    (r"\sqrt8", r"2\sqrt{2}"),
    ("(x+1)^2", "x^2+2x+1"),
    ("a+b", "b+a"),
    (r"(3,\pi/2)", r"\left(3,\frac{\pi}{2}\right)"),
    (r"3\pm2\sqrt{2}", r"3+2\sqrt2,3-2\sqrt2"),
    (r"3<x\leq4", "(3,4]"),
    (r"x\in[-2,7]", "[-2,7]"),
    ("y=2x+3", "y=3+2x"),
    ("204_5", "204_{5}"),
    ("2^{10}", "1024"),
    (r"\begin{pmatrix}1/2\\2\end{pmatrix}", r"\begin{bmatrix} 0.5 \\ 2 \end{bmatrix}"),
]
DIFFERENT = [
    ("317", "17"),
    ("8", "-8"),
    ("0.333", "1/3"),
    ("50%", "0.5"),
    ("2x", "2"),
    ("2m", "2"),
    ("3 pm", "3 am"),
    ("4 July", "4 June"),
    ("x=2", "y=2"),
    ("x+y=0", "0"),
    ("(1,2)", "(2,1)"),
    ("(1,2)", "[1,2]"),
    ("(1,200)", "1200"),
    ("204_5", "204_8"),
    ("1:30", "2:60"),
    ("2024-03-01", "2024-01-03"),
    ("listen", "silent"),
    ("H2O", "O2H"),
    ("2^{-99}", "2^{-98}"),
    ("2^{100}", "2^{100}+1"),
    ("1e999999", "1e999998"),
    ("7^{9^{9^{9}}}", "7"),
    ("1/0", "2/0"),
]


@pytest.mark.parametrize("kind", ["auto", "math"])
@pytest.mark.parametrize(("pair", "equal"), [(pair, pair in EQUAL) for pair in EQUAL + DIFFERENT], ids=str)
def test_equality_either_way_round(kind, pair, equal):
    grader = PlainAnswers(kind)
    assert grader.same(*pair) is equal
    assert grader.same(*reversed(pair)) is equal


def test_equal_numbers_vote_together():
    grader = PlainAnswers("number")
    votes = Counter(grader.key(grader.extract(reply)) for reply in ["$12.00", "12", "12.", "13", "13"])
    assert votes == {"12": 3, "13": 2}


@settings(derandomize=True, deadline=None, database=None)
@given(st.integers(-(10**40), 10**40), st.integers(1, 10**6))
def test_arithmetic_is_exact(top, bottom):
    grader = PlainAnswers()
    assert grader.same(f"{top}/{bottom}", rf"\frac{{{3 * top}}}{{{3 * bottom}}}")
    assert not grader.same(f"{top}.0", str(top + 1))


def test_very_long_integers_are_told_apart():
    grader, digits = PlainAnswers(), "9" * 100_000
    assert grader.same(grader.extract(f"Answer: {digits}"), digits)
    assert not grader.same(digits + "1", digits + "2")


def test_text_is_not_arithmetic():
    grader = PlainAnswers("text")
    assert not grader.same("007", "7")
    assert not grader.same("C++", "C")
    assert grader.same("The Hague.", "hague")


def test_an_option_equals_its_letter():
    grader = PlainAnswers()
    assert grader.same("(b)", "12.0", ("11", "12"))
    assert not grader.same("A", "12", ("11", "12"))


@pytest.mark.parametrize(
    ("golds", "kind"),
    [
        (["1", "2,500", "-0.5", None], "number"),
        (["A", "(C)"], "choice"),
        (["1", r"\sqrt2"], "math"),
        (["1", r"\pi"] * 10 + ["east"], "math"),
        (["Paris", "yes"], "text"),
        (["Paris", "12"], "auto"),
        ([None], "auto"),
        ([], "auto"),
    ],
)
def test_detect_kind(golds, kind):
    assert detect_kind([Question(id, gold=gold) for id, gold in enumerate(golds)]) == kind


def test_choices_decide_the_kind_without_gold():
    assert detect_kind([Question(0, choices=("1", "2"))]) == "choice"

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from thinkroom.grading import arithmetic, symbolic
from thinkroom.grading.plain import PlainAnswers

ENDLESS = r"\sum_{k=1}^{10^{9}}\sin(k^k)"


@pytest.fixture
def no_worker(monkeypatch):
    symbolic.equal.cache_clear()
    monkeypatch.setattr(symbolic._worker, "ask", lambda *formulas: pytest.fail(f"The worker got {formulas}"))


@pytest.mark.parametrize(
    ("first", "second", "are_equal"),
    [
        (r"14(3-2\sqrt{2})", r"\frac{14}{3+2\sqrt{2}}", True),
        (r"10\sqrt[4]{8}", r"5\cdot2^{7/4}", True),
        ("(2n)^{2}+(2n+1)^{2}", "8n^{2}+4n+1", True),
        (r"(3,\pi/2)", r"(3,\frac{\pi}{2})", True),
        (r"1+\sqrt{19},1-\sqrt{19}", r"1-\sqrt{19},1+\sqrt{19}", True),
        ("-x^{2}", "(-x)^{2}", False),
        ("p-q", "q-p", False),
        (r"\sqrt{2}", "1.4142135623730951", False),
        (r"\sqrt{1+10^{-39}}", "1", False),
        (r"\{1,\sqrt{2}\}", r"\{1,\sqrt{3}\}", False),
        (r"\{Rootsofx^{3}-4x=0\}", r"\{rootsofx^{3}-4x=0\}", True),
        (r"\{Rootsofx^{3}-4x=0\}", r"\{Rootsofx^{3}-8x=0\}", False),
        (r"\{2k:k=1,2\}", r"\{3k:k=1,2\}", False),
    ],
)
@pytest.mark.usefixtures("no_worker")
def test_plain_formulas_and_sentences_need_no_worker(first, second, are_equal):
    assert symbolic.equal(first, second) is are_equal


@pytest.mark.parametrize(
    "formula",
    [r"2\frac{1}{2}", "1/2x", "f(x)", "1,200", r"\sqrt{x^{2}}", "2^{x}", r"\sqrt{-4}", "1/0", "1+10^{-90}", "(1+2", ""],
)
def test_a_formula_that_is_in_any_doubt_is_not_plain(formula):
    assert arithmetic.values_of(formula) is None


@pytest.mark.parametrize("formula", [r"3R^{2}-\frac{4}{3}(a+b)", "2-7i", r"80\pi/9", r"[1-\sqrt[3]{5},4)", "x,-2.5"])
def test_a_plain_formula_has_the_estimate_that_the_worker_would_give(formula):
    assert arithmetic.values_of(formula)
    assert symbolic._estimate(formula) == pytest.approx(complex(*symbolic._worker.ask(formula)))


def test_brackets_and_order_are_left_to_the_worker():
    assert not symbolic.equal(r"(1,\sqrt{4},3)", "(3,2,1)")
    assert not symbolic.equal(r"(1,\sqrt{4}]", "[1,2)")


def test_threads_get_their_own_verdicts():
    grader = PlainAnswers("math")
    with ThreadPoolExecutor(4) as pool:
        verdicts = list(pool.map(lambda n: grader.same(rf"\binom{{{n}}}{{1}}", str(n + n % 2)), range(2, 22)))
    assert verdicts == [True, False] * 10


def test_a_runaway_is_unequal_and_the_next_comparison_works(monkeypatch):
    grader = PlainAnswers("math")
    assert grader.same(r"\ln 4", r"2\ln 2")
    with monkeypatch.context() as patch:
        patch.setattr(symbolic, "SECONDS", 0.3)
        assert not grader.same(ENDLESS, "7")
    assert grader.same(r"\ln 9", r"2\ln 3")


def test_plain_answers_load_nothing_heavy_and_start_nothing():
    script = (
        "import subprocess, sys; subprocess.Popen = type('Popen', (), {'__class_getitem__': lambda *a: object})\n"
        "from thinkroom.grading.plain import PlainAnswers\n"
        "pairs = [('1', '2.5'), ('A', 'B'), ('cat', 'dog'), ('cat', '1')]\n"
        "assert not any(PlainAnswers().same(*pair) for pair in pairs)\n"
        "assert not {'sympy', 'numpy', 'math_verify'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_busy_worker_ends_without_its_parent():
    command = [sys.executable, "-P", symbolic.__file__.replace("symbolic.py", "symbolic_worker.py"), "0.3"]
    done = subprocess.run(command, input=json.dumps([ENDLESS]).encode() + b"\n", capture_output=True, timeout=120)
    assert done.stdout == b"true\n"
    assert b"Timeout" in done.stderr


@pytest.mark.parametrize(
    ("first", "second", "are_equal"),
    [
        (r"\max(k^{2},1)", "k^{2}", False),
        (r"|k^{2}-1|", "k^{2}-1", False),
        (r"|k^{2}-1|", r"|1-k^{2}|", True),
        (r"x\le36", "36", False),
        (r"x\le3", r"(-\infty,3]", True),
        (r"3<x\le4", "(3,4]", True),
    ],
)
def test_formulas_that_agree_only_in_part_are_told_apart(first, second, are_equal):
    assert symbolic.equal(first, second) is are_equal


@pytest.mark.parametrize("space", [" ", "\\ ", r"\,", r"\;", r"\!", "~", r"\quad "])
def test_spacing_in_a_list_loses_no_comma(space):
    kind = PlainAnswers("math")
    assert kind.same(rf"(-18,{space}-49,{space}96)", "(-18,-49,96)")
    assert kind.same(rf"\{{-2,{space}2\}}", r"\{2,-2\}")
    assert not kind.same(rf"\{{-2,{space}2\}}", r"\{-22\}")

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from thinkroom.grading import symbolic
from thinkroom.grading.plain import PlainAnswers

ENDLESS = r"\sum_{k=1}^{10^{9}}\sin(k^k)"


def test_threads_get_their_own_verdicts():
    grader = PlainAnswers("math")
    with ThreadPoolExecutor(4) as pool:
        verdicts = list(pool.map(lambda n: grader.same(rf"\sqrt{{{n * n}}}", str(n + n % 2)), range(2, 22)))
    assert verdicts == [True, False] * 10


def test_a_runaway_is_unequal_and_the_next_comparison_works(monkeypatch):
    grader = PlainAnswers("math")
    assert grader.same(r"\sqrt{12}", r"2\sqrt3")
    with monkeypatch.context() as patch:
        patch.setattr(symbolic, "SECONDS", 0.3)
        assert not grader.same(ENDLESS, "7")
    assert grader.same(r"\sqrt{27}", r"3\sqrt3")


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

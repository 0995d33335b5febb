"""A verifier scores samples without the gold. Its calls are paid for, and it runs in an application too."""

import json
import random
import re
import threading
from pathlib import Path

import pytest

import thinkroom
from tests.support.data import solution, sums, write_rows
from tests.support.server import Say
from thinkroom import InputError


async def guesser(prompt, sample):
    """It is right two times in five, and its wrong answers repeat, so that a plain vote does worse."""
    is_right = random.Random(f"{prompt} {sample}").random() < 0.4
    return {"text": f"Answer: {solution(prompt) if is_right else -1}", "input_tokens": 10, "output_tokens": 5}


def is_positive(question, answer):
    return int(answer) >= 0


def test_a_function_picks_answers_that_a_vote_would_lose_and_is_needed_again_by_the_file():
    plan = thinkroom.plan(sums(60), guesser, verifier=is_positive, max_calls=6, revisions=0, ledger=None)
    pick = plan.recommended
    assert pick.weighing.uses_scores and pick.accuracy > 0.85 and pick.calls < 3
    assert plan.answer("What is 500 + 1?").answer in ("501", "-1")

    plan.save("plan.json")
    with pytest.raises(InputError, match="Pass it again: --verifier"):
        thinkroom.run(sums(5), guesser, plan="plan.json", ledger=None)
    run = thinkroom.run(sums(400)[100:], guesser, plan="plan.json", verifier=is_positive, ledger=None)
    assert run.accuracy == pytest.approx(1 - 0.6**pick.weighing.calls, abs=0.05)


def test_in_an_application_it_runs_off_the_event_loop():
    threads = {}

    async def model(prompt):
        threads["model"] = threading.current_thread()
        return "Answer: 2"

    def verifier(answer):
        threads["verifier"] = threading.current_thread()
        return True

    plan = thinkroom.plan(sums(3), guesser, strategies=["best:n=2"], verifier=is_positive, ledger=None)
    with thinkroom.Client(plan, model, verifier=verifier) as client:
        assert client.answer("What is 1 + 1?").answer == "2"
    assert threads["verifier"] is not threads["model"]


def test_it_sees_the_rows_columns_and_never_the_gold():
    seen = []
    rows = [{"question": "What is 1 + 1?", "answer": "secret", "tests": "assert x"}]
    thinkroom.run(
        rows, guesser, strategy="best:n=1", verifier=lambda question, answer: seen.append(vars(question)), ledger=None
    )
    assert seen[0]["columns"] == {"tests": "assert x"} and "secret" not in repr(seen)


@pytest.mark.parametrize(
    ("verifier", "message"),
    [
        (lambda answer: "0.5", "returned '0.5'"),
        (lambda answer: float("nan"), "returned nan"),
        (lambda answer: 10**400, "returned 1000"),
        (lambda answer: 1 / 0, "The verifier <lambda> raised ZeroDivisionError"),
        ("missing.py:check", "The verifier's file missing.py does not exist"),
        ("json:nothing", "has no function 'nothing'"),
        (3, "A verifier is a function"),
    ],
)
def test_a_bad_verifier_is_named(verifier, message):
    with pytest.raises(InputError, match=re.escape(message)):
        thinkroom.run(sums(1), guesser, strategy="best:n=2", verifier=verifier, ledger=None)


def checking_script(asked):
    if asked.body["model"] == "checker":
        return Say(f"Score: {0 if 'Answer: -1' in asked.prompt else 1}")
    return Say(f"Answer: {solution(asked.prompt) if checking_script.luck.random() < 0.4 else -1}")


def test_a_models_calls_count_in_the_forecast_the_answer_and_the_dry_run(server, cli):
    checking_script.luck = random.Random(0)
    server.script = checking_script
    rows = write_rows("q.jsonl", sums(8))
    flags = ["-m", "openai/writer,price_in=1,price_out=1", "--base-url", server.url, "--json"]
    verifier = ["--verifier", "openai/checker,price_in=10,price_out=10"]
    strategies = ["--strategy", "best:n=2", "--strategy", "vote:n=2", "--samples", 2]
    _, out, _ = cli("plan", rows, *flags, *verifier, *strategies, "-o", "plan.json")
    best, vote = json.loads(out)["candidates"]
    assert (best["calls"], vote["calls"]) == (4, 2) and best["usd"] > 10 * vote["usd"]

    _, out, _ = cli("run", rows, *flags, "--plan", "plan.json", "--strategy", "best:n=2")
    run = json.loads(out)
    assert (run["accuracy"], run["calls"], run["tokens"], run["usd"]) == pytest.approx(
        (best["accuracy"], 4, best["tokens"], best["usd"])
    )
    assert run["billed_calls"] == 0

    _, out, _ = cli(
        "run", rows, *flags, *verifier, "--strategy", "best:n=3,enough=100", "--dry-run", "--ledger", "new.db"
    )
    assert json.loads(out)["dry_run"]["calls"] >= 8 * 6


def test_the_ledger_exports_what_a_plan_needs_to_be_made_again(cli):
    first = thinkroom.plan(sums(10), guesser, strategies=["best:n=3"], samples=3, verifier=is_positive, prices=["1/1"])
    assert cli("ledger", "--samples", "samples.jsonl")[0] == 0
    rows = [json.loads(line) for line in Path("samples.jsonl").read_text().splitlines()]
    assert all(row["scores"] == row["right"] and row["usd"] == pytest.approx([15e-6] * 3) for row in rows)
    again = thinkroom.plan("samples.jsonl", strategies=["best:n=3"]).recommended
    assert (again.accuracy, again.usd) == pytest.approx((first.recommended.accuracy, first.recommended.usd))


def test_with_no_score_at_all_best_says_so():
    run = thinkroom.run(sums(2), guesser, strategy="best:n=2", ledger=None)
    assert any("have no score" in warning for warning in run.warnings)


def test_true_or_none_is_a_score():
    verifier = lambda answer, pattern=r"^\d": re.search(pattern, answer)  # noqa: E731
    plan = thinkroom.plan(sums(60), guesser, verifier=verifier, max_calls=6, revisions=0, ledger=None)
    assert plan.recommended.accuracy > 0.85
    assert "Raise --max-calls" in plan.reason


def test_the_answers_of_one_round_are_verified_together():
    both = threading.Barrier(2, timeout=20)
    run = thinkroom.run(
        sums(1),
        lambda prompt, sample: f"Answer: {sample}",
        strategy="best:n=2",
        verifier=lambda answer: both.wait(),
        ledger=None,
    )
    assert run.answers[0].answer in ("0", "1")


def test_a_rare_answer_that_the_verifier_prefers_is_forecast_though_most_first_samples_agree():
    def model(prompt, sample):
        return f"Answer: {solution(prompt) if random.Random(f'{prompt} {sample}').random() < 0.93 else -1}"

    plan = thinkroom.plan(
        sums(200), model, strategies=["best:n=8"], verifier=lambda answer: answer == "-1", ledger=None
    )
    (best,) = plan.candidates
    assert best.interval[0] < 0.93**8 < best.interval[1] < 0.75


def test_compare_gives_each_plan_its_own_verifier():
    def planned(verifier):
        return thinkroom.plan(sums(5), guesser, strategies=["best:n=6"], verifier=verifier, ledger=None)

    plans = [planned(is_positive), planned(lambda answer: answer == "-1")]
    assert thinkroom.compare(sums(40), guesser, plans=plans, ledger=None).winner == 0

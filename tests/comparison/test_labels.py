"""Comparisons with few labels, or none."""

import random
from pathlib import Path

import pytest

import thinkroom
from tests.support import tasks
from tests.support.data import bank, solution, sums, write_rows
from tests.support.sheets import fill_sheet, options_in, read_sheet, without_golds

GRADED = [bank(600, 1, 1, (9, 1), lure=1), bank(600, 1, 2, (8, 2), lure=1)]
ARMS = list(map(without_golds, GRADED))
DIFFERING = {str(ours["id"]) for ours, theirs in zip(*ARMS, strict=True) if ours["answers"] != theirs["answers"]}


def errs_on_every(nth):
    return lambda prompt: f"Answer: {solution(prompt) * (solution(prompt) % nth > 0)}"


@pytest.mark.parametrize("seed", [0, 1])
def test_labels_where_the_arms_differ_give_the_proof_that_all_would(seed):
    asked = thinkroom.compare(ARMS, to_label="ask.csv", seed=seed)
    assert (asked.verdict, asked.ended, asked.difference) == ("undecided", "labels", None)
    assert {row["id"] for row in read_sheet()} == DIFFERING
    assert {(*options_in(row), row["answer"]) for row in read_sheet()} == {("1", "2", "")}  # whichever arm gave which

    few = thinkroom.compare(ARMS, labels=fill_sheet(lambda row: "1"), seed=seed)
    every = thinkroom.compare(GRADED, seed=seed)
    assert (few.winner, few.questions_used, few.history) == (0, every.questions_used, every.history)
    assert few.labels_used == len(every.changed) < few.questions_used / 2
    assert [arm.accuracy for arm in few.arms] == [None, None]


def test_the_trial_ends_at_the_first_empty_row():
    thinkroom.compare(ARMS, to_label="ask.csv")
    skipped = read_sheet()[8]["id"]
    result = thinkroom.compare(ARMS, labels=fill_sheet(lambda row: "1" * (row["id"] != skipped)))
    assert (result.verdict, result.ended, result.labels_used) == ("undecided", "labels", 8)
    assert result.more_labels > 0 and any(f"Question {skipped} needs a label" in each for each in result.warnings)


def test_live_arms_are_paid_for_once_and_the_sheet_keeps_its_labels():
    questions, arms = without_golds(sums(200)), [errs_on_every(50), errs_on_every(4)]
    assert thinkroom.compare(questions, arms, to_label="ask.csv").billed_calls == 400
    fill_sheet(lambda row: solution(row["question"]), 3)
    before = read_sheet()
    with pytest.raises(thinkroom.InputError, match="would be lost"):
        thinkroom.compare(questions, arms, to_label="ask.csv")
    assert thinkroom.compare(questions, arms, labels="ask.csv", to_label="ask.csv").labels_used == 3
    assert read_sheet() == before
    result = thinkroom.compare(questions, arms, labels=fill_sheet(lambda row: solution(row["question"]), delimiter=";"))
    assert (result.winner, result.billed_calls) == (0, 0)


def test_earlier_runs_are_compared_by_labels(cli):
    questions = without_golds(sums(120))
    for name, model in (("old.jsonl", errs_on_every(1000)), ("new.jsonl", errs_on_every(5))):
        rows = [row | {"answers": [model(row["question"])[8:]], "tokens": [5]} for row in questions]
        cli("run", write_rows("q.jsonl", rows), "--strategy", "single", "-o", name)
    assert cli("compare", "old.jsonl", "new.jsonl", "--to-label", "ask.csv")[0] == 0
    fill_sheet(lambda row: solution(row["question"]))
    assert cli("compare", "old.jsonl", "new.jsonl", "--labels", "ask.csv", "--gate", "--fixed")[0] == 1


def test_arms_that_always_agree_pass_a_gate_with_no_label():
    result = thinkroom.compare([ARMS[0], ARMS[0]], to_label="ask.csv", gate=True, fixed=True)
    assert (result.gate, result.labels_used, result.to_label) == ("passed", 0, 0)


def test_text_stays_text_in_the_sheet_and_comes_back_whole():
    answers = ["=1+1", "1/2", "007", "@cmd", 'a "b",\nc']
    arms = [
        [
            {"id": f"0{n}", "question": f"=Q{n}", "answers": [answer or "other"], "tokens": [5]}
            for n, answer in enumerate(given)
        ]
        for given in (answers, [None] * 5)
    ]
    thinkroom.compare(arms, to_label="ask.csv")
    assert Path("ask.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert not any(cell.startswith(("=", "@")) or cell in answers[1:3] for r in read_sheet() for cell in r.values())
    sheet = fill_sheet(lambda row: next(option for option in options_in(row) if option != "other"))
    assert [change.scores for change in thinkroom.compare(arms, labels=sheet).changed] == [[1, 0]] * 5


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,answer\n9999,1\n", "row 2: no question has the id"),
        ("id,answer\n3,1\n3,2\n", "row 3: the id '3' has another answer in row 2"),
        ("id,option 1,answer\n3,1,#2\n", "row 2: the answer is '#2'"),
        ("id,verdict\n3,1\n", "needs the columns"),
    ],
)
def test_a_bad_sheet_is_refused_with_its_row(text, cause):
    Path("ask.csv").write_text(text)
    with pytest.raises(thinkroom.InputError, match=f"ask.csv.*{cause}"):
        thinkroom.compare(ARMS, labels="ask.csv")


def test_some_golds_are_enough_and_the_assumption_is_stated():
    result = thinkroom.compare([graded[:400] + bare[400:] for graded, bare in zip(GRADED, ARMS, strict=True)])
    assert (result.winner, result.questions_available) == (0, 400)
    assert any("missing at random" in warning for warning in result.warnings)


def test_a_reference_gives_agreement_and_no_arm_meets_its_own_reply():
    def coin(prompt, sample):
        return f"Answer: {random.Random(f'{prompt} {sample}').randint(0, 1)}"

    result = thinkroom.compare(without_golds(sums(150)), [coin, lambda prompt: "Answer: 7"], reference=coin, fixed=True)
    assert (result.measure, result.winner, [arm.accuracy for arm in result.arms]) == ("agreement", 0, [None, None])
    assert result.arms[0].agreement == pytest.approx(0.5, abs=0.1)


def test_labels_overturn_a_judge_that_likes_long_replies():
    def terse(prompt):
        return f"On {prompt}, here is the good point. No more."

    def wordy(prompt):
        return f"On {prompt}, here is a poor point. It is made at length."

    def judge(prompt):
        return f"Score: {int('at length' in prompt)}\nBetter: tie"

    questions, arms = tasks.articles(60), [terse, wordy]
    assert thinkroom.compare(questions, arms, judge=judge, to_label="ask.csv").winner == 1
    sheet = fill_sheet(lambda row: "#1" if "good" in options_in(row)[0] else "#2", 20)
    result = thinkroom.compare(questions, arms, judge=judge, labels=sheet)
    assert (result.winner, result.judged_difference, result.judge_agreement.value) == (0, -1, 0)

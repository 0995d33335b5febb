"""Plans from a few labels."""

import random

import numpy as np
import pytest

import thinkroom
from tests.support import tasks
from tests.support.data import bank, solution, sums
from tests.support.sheets import fill_sheet, options_in, read_sheet, without_golds
from thinkroom.core.shares import wilson
from thinkroom.forecast.label_design import SURE_RATE, labelling_order, stratify
from thinkroom.forecast.label_estimate import LabelledSample

GRADED = bank(300, 4, skill=(0.8, 0.3))
ROWS = without_golds(GRADED)
TRUTH = np.mean([answer == "1" for row in GRADED for answer in row["answers"]])
SINGLE = {"strategies": ["single"]}


def test_a_few_labels_give_the_accuracy_more_narrowly_than_random_ones():
    assert thinkroom.plan(ROWS, to_label="ask.csv", **SINGLE).to_label == 300
    plan = thinkroom.plan(ROWS, labels=fill_sheet(lambda row: "1", 50), target=TRUTH - 0.06, **SINGLE)
    low, high = plan.recommended.interval
    assert (plan.measure, plan.labels_used, plan.warnings) == ("accuracy", 50, [])
    assert low < TRUTH < high and high - low < np.ptp(wilson(TRUTH, 75))
    assert plan.more_labels > 0 and "more labels would settle" in plan.advice[-1]


@pytest.mark.parametrize("seed", [1, 2])
def test_labels_are_not_said_to_settle_a_gain_that_the_interval_leaves_open(seed):
    rows = without_golds(bank(30, 4, seed, skill=(8, 14)))
    plan = thinkroom.plan(rows, labels=[{"id": n, "answer": "1"} for n in range(20)], strategies=["vote:n=25"])
    assert plan.recommended.gain_interval[0] < 0 and "are enough" not in plan.advice[-1]


def test_the_sheet_leaves_out_a_shared_system_prompt_and_its_rows_are_still_found_by_their_words():
    system = {"role": "system", "content": "Add the numbers."}
    rows = [row | {"messages": [system, {"role": "user", "content": f"Sum {row['id']}?"}]} for row in ROWS[:12]]
    rows = [{key: value for key, value in row.items() if key != "question"} for row in rows]
    thinkroom.plan(rows, to_label="ask.csv", **SINGLE)
    sheet = read_sheet()
    assert [row["question"] for row in sheet] == [f"user: Sum {row['id']}?" for row in sheet]

    for opening in ("", "system: Add the numbers.\n\n"):  # earlier releases wrote the second
        labels = [{"id": "mangled", "question": opening + row["question"], "answer": "1"} for row in sheet]
        assert thinkroom.plan(rows, labels=labels, **SINGLE).labels_used == 12


def test_with_every_label_it_is_the_plain_accuracy():
    labels = [{"id": row["id"], "answer": "1"} for row in ROWS]
    assert thinkroom.plan(ROWS, labels=labels, **SINGLE).recommended.accuracy == pytest.approx(TRUTH)


def test_labels_show_that_a_model_agrees_with_itself_on_errors():
    def stubborn(prompt):
        return f"Answer: {solution(prompt) * (solution(prompt) % 2)}"

    questions = without_golds(sums(100))
    first = thinkroom.plan(questions, stubborn, to_label="ask.csv", samples=3, **SINGLE)
    sheet = fill_sheet(lambda row: solution(row["question"]), 60)
    second = thinkroom.plan(questions, stubborn, labels=sheet, to_label=sheet, samples=3, **SINGLE)
    assert first.recommended.agreement > 0.95 and second.billed_calls == 0
    assert second.recommended.interval[0] < 0.5 < second.recommended.interval[1] < 0.7
    assert [bool(row["answer"]) for row in read_sheet()] == [True] * 60 + [False] * 40


def test_labels_on_only_the_doubtful_questions_give_no_accuracy():
    labels = [{"id": row["id"], "answer": "1"} for row in ROWS if len(set(row["answers"])) > 1]
    plan = thinkroom.plan(ROWS, labels=labels, **SINGLE)
    assert plan.measure == "agreement" and any("pass over one kind" in warning for warning in plan.warnings)


def test_labels_that_skip_rows_of_the_sheet_say_what_they_assume():
    thinkroom.plan(ROWS, to_label="ask.csv", **SINGLE)
    plan = thinkroom.plan(ROWS, labels=fill_sheet(lambda row: "1" * (int(row["id"]) % 2), 80), **SINGLE)
    assert any("not the first rows" in warning for warning in plan.warnings)


@pytest.mark.parametrize(("golds", "questions"), [(60, 300), (280, 280)])
def test_a_file_with_some_golds_missing_says_what_it_assumes(golds, questions):
    plan = thinkroom.plan(GRADED[:golds] + ROWS[golds:], **SINGLE)
    assert (plan.measure, plan.questions) == ("accuracy", questions)
    assert plan.recommended.interval[0] < TRUTH < plan.recommended.interval[1]
    assert any("to be like the others" in warning for warning in plan.warnings)


def test_labels_correct_a_lenient_judge():
    def writer(prompt):
        return f"On {prompt} I wrote something {random.Random(prompt).choice(['good', 'poor'])}. That is all."

    def lenient(prompt):
        return f"Score: {int('something good' in prompt or random.Random(prompt).random() < 0.5)}"

    keywords = {"judge": lenient, "samples": 1, **SINGLE}
    judged = thinkroom.plan(tasks.articles(200), writer, to_label="ask.csv", **keywords)
    sheet = fill_sheet(lambda row: "#1" if "good" in options_in(row)[0] else "#0", 80)
    corrected = thinkroom.plan(tasks.articles(200), writer, labels=sheet, **keywords)
    assert judged.recommended.interval[0] > 0.6 and corrected.billed_calls == 0
    assert corrected.recommended.interval[0] < 0.5 < corrected.recommended.interval[1] < 0.65
    assert corrected.judge_agreement.interval[0] < 0.75 < corrected.judge_agreement.interval[1]


@pytest.mark.parametrize("right_when_sure", [0.98, 0.85, 0.3])
@pytest.mark.parametrize("labels", [20, 80])
def test_intervals_hold_whether_or_not_sure_answers_are_right(right_when_sure, labels):
    rng = np.random.default_rng(0)
    truth = 0.6 * right_when_sure + 0.4 * 0.5
    held, errors = [], []
    for _ in range(300):
        sureness = np.where(rng.random(200) < 0.6, 1, rng.random(200))
        right = (rng.random(200) < np.where(sureness == 1, right_when_sure, sureness)).astype(float)
        strata = stratify(sureness, np.ones(200, bool))
        is_known = np.isin(np.arange(200), labelling_order(strata, SURE_RATE, rng)[:labels])
        share = LabelledSample(strata, is_known).estimate(right * is_known, sureness).as_share()
        held.append(share.interval[0] <= truth <= share.interval[1])
        errors.append(share.value - truth)
    assert np.mean(held) >= 0.9 and abs(np.mean(errors)) < 0.015

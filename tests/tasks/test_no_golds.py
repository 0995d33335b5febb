"""With no gold to show the kind of answer, replies must still be read as they would be with golds."""

import random
import re
from pathlib import Path

import msgspec
import pytest

import thinkroom
from tests.support import tasks
from tests.support.sheets import fill_sheet, read_sheet, without_golds
from thinkroom.core.task import Task
from thinkroom.grading.from_replies import settled_by_replies

QUEUES = ["lost_parcel", "2 day shipping", "2 factor auth", "billing"]
TICKETS = [{"id": n, "question": f"Ticket #{n}"} for n in range(40)]
SHAPES = {
    "bare": ("{}", {}),
    "stated": ("It mentions 2 things.\nAnswer: {}", {}),
    "headed": ("**Category:** {}", {}),
    "with a reason": ("{}\n\nThe customer is waiting on order 1000.", {}),
    "after a greeting": ("Sure!\n{}", {}),
    "in a field": ('{{"label": "{}", "why": "order 1000"}}', {"field": "label"}),
}


def router(shape, off_by=0):
    return lambda prompt: shape.format(QUEUES[(int(re.search(r"#(\d+)", prompt)[1]) + off_by) % 4])


def typed(row):
    return QUEUES[int(row["id"]) % 4].replace("_", " ").title()


@pytest.mark.parametrize(("shape", "keywords"), SHAPES.values(), ids=SHAPES)
def test_a_model_that_misroutes_every_ticket_fails_the_gate(shape, keywords):
    arms = [router(shape), router(shape, off_by=1)]
    asked = thinkroom.compare(TICKETS, arms, to_label="ask.csv", gate=True, **keywords)
    assert (asked.gate, asked.to_label, asked.billed_calls) == ("undecided", 40, 80)
    result = thinkroom.compare(TICKETS, arms, labels=fill_sheet(typed), gate=True, fixed=True, **keywords)
    assert (result.gate, [arm.accuracy for arm in result.arms]) == ("failed", [1, 0])


def test_typed_labels_are_found_within_sentences():
    labels = [row | {"answer": typed(row)} for row in TICKETS]
    plan = thinkroom.plan(TICKETS, router("This ticket belongs in the {} queue."), labels=labels, samples=1)
    assert plan.recommended.accuracy == 1


def test_yes_and_no_match_the_true_and_false_of_a_spreadsheet():
    def model(prompt):
        return "Yes, it is." if "#1" in prompt else "No, it is not."

    labels = [row | {"answer": str("#1" in row["question"]).upper()} for row in TICKETS]
    assert thinkroom.plan(TICKETS, model, labels=labels, samples=1).recommended.accuracy == 1


def test_earlier_runs_are_read_anew_and_a_run_says_that_it_misread():
    for name, off_by in (("old.jsonl", 0), ("new.jsonl", 1)):
        run = thinkroom.run(TICKETS, router("{}", off_by), strategy="single")
        assert any("Add --grader label" in warning for warning in run.warnings)
        Path(name).write_bytes(b"\n".join(map(msgspec.json.encode, run.answers)))
    assert thinkroom.compare(["old.jsonl", "new.jsonl"], to_label="ask.csv").to_label == 40


def test_a_plan_keeps_the_kind_and_the_prompt_under_which_it_was_learnt():
    invoices = tasks.invoices(40)
    plan = thinkroom.plan(without_golds(invoices), tasks.extractor, samples=5, strategies=["vote:n=5"])
    run = thinkroom.run(invoices, tasks.extractor, plan=plan)
    assert (plan.task.grader, run.billed_calls) == ("json", 0)
    assert run.accuracy > 0.8 and not any("differ from the plan" in warning for warning in run.warnings)


def test_single_values_as_labels_of_objects_ask_for_the_field():
    with pytest.raises(thinkroom.InputError, match="--field label"):
        thinkroom.plan(TICKETS, router(SHAPES["in a field"][0]), labels=[{"id": 0, "answer": "billing"}])


@pytest.mark.parametrize(
    "shape",
    [
        "Solution\nWe add the two.\nThat makes {} in all, as we wanted.",
        "{opening}, we add the two numbers. That makes {} apples.",
        "Answer: {} apples",
        '{{"reasoning": "I add them.", "answer": {}}}',
    ],
)
def test_sums_are_not_taken_for_labels_or_objects(shape):
    rng = random.Random(0)
    replies = [shape.format(n, opening=rng.choice(["To solve this", "Now", "In short"])) for n in range(30)]
    assert settled_by_replies(Task(), replies) == Task()


def test_a_sheet_is_refused_for_other_questions_with_the_same_ids():
    thinkroom.plan(TICKETS, router("{}"), to_label="ask.csv", samples=1)
    others = [row | {"question": f"Next week's ticket #{row['id'] + 100}"} for row in TICKETS]
    with pytest.raises(thinkroom.InputError, match=r"row 2: .* another question"):
        thinkroom.plan(others, router("{}"), labels=fill_sheet(typed), samples=1)


def test_notes_are_kept_and_a_question_mark_is_no_label():
    keywords = {"to_label": "ask.csv", "samples": 1}
    thinkroom.plan(TICKETS, router("{}"), **keywords)
    fill_sheet(lambda row: "?" if int(row["id"]) < 3 else typed(row))
    header, *rows = Path("ask.csv").read_text().splitlines()
    Path("ask.csv").write_text("\n".join([f"{header},My notes", *(f"{row},seen" for row in rows)]))
    plan = thinkroom.plan(TICKETS, router("{}"), labels="ask.csv", **keywords)
    assert (plan.labels_used, plan.probes[0].accuracy) == (37, pytest.approx(1))
    assert [row["My notes"] for row in read_sheet()] == ["seen"] * 40


def test_a_sheet_from_a_comparison_gives_a_plan_no_accuracy():
    def errs_on_odd(prompt):
        return router("{}", off_by=int(re.search(r"#(\d+)", prompt)[1]) % 2)(prompt)

    thinkroom.compare(TICKETS, [errs_on_odd, router("{}")], to_label="ask.csv")
    plan = thinkroom.plan(TICKETS, errs_on_odd, labels=fill_sheet(typed), samples=2, strategies=["single"])
    assert plan.measure == "agreement" and any("cannot give an accuracy" in warning for warning in plan.warnings)

"""Each kind of task goes from a plan, through its file, to a run on new questions that bears the forecast out."""

import json

import pytest

import thinkroom
from tests.support import tasks

PROBED, FRESH = 100, 200
TASKS = {
    "labels": (tasks.tickets, tasks.router, {}, "label", 0.70),
    "invoices": (tasks.invoices, tasks.extractor, {}, "json", 0.64),
    "tool calls": (tasks.requests_for_tools, tasks.tool_user, {}, "json:whole", 0.70),
    "sql": (tasks.sql_questions, tasks.sql_writer, {"grader": tasks.sql_grader()}, "custom", 0.70),
}


@pytest.mark.parametrize("name", TASKS)
def test_a_vote_gains_what_was_forecast(name):
    make_rows, model, keywords, kind, one_call = TASKS[name]
    rows = make_rows(PROBED + FRESH)
    strategies = ["single", "vote:n=9,lead=2"]
    thinkroom.plan(rows[:PROBED], model, strategies=strategies, ledger=None, **keywords).save("plan.json")
    plan = thinkroom.Plan.load("plan.json")
    run = thinkroom.run(rows[PROBED:], model, plan=plan, ledger=None, **keywords)

    assert (plan.task.grader, plan.recommended.strategy, run.warnings) == (kind, strategies[1], [])
    assert plan.candidates[0].accuracy == pytest.approx(one_call, abs=0.06)
    assert run.accuracy == pytest.approx(plan.recommended.accuracy, abs=0.06)
    assert run.accuracy > one_call + 0.08
    assert run.tokens == pytest.approx(plan.recommended.tokens, rel=0.12)
    assert all(failure.question and failure.reply and failure.gold for failure in plan.failures + run.failures)
    assert plan.failures and run.failures


def test_a_judged_summary_scores_what_was_forecast_and_is_not_voted_on():
    rows = tasks.articles(160)
    judging = {"judge": tasks.fact_counter, "rubric": "All four facts.", "ledger": None}
    plan = thinkroom.plan(rows[:60], tasks.summariser, revisions=0, **judging)
    run = thinkroom.run(rows[60:], plan=plan, **judging)

    assert (plan.measure, run.measure, plan.recommended.calls) == ("score", "score", 1)
    assert "never repeat, so a vote cannot help" in plan.reason
    assert {round(candidate.gain, 2) for candidate in plan.candidates if "vote" in candidate.strategy} == {0}
    assert plan.probes[0].mean_samples == 4  # no more are bought, though all of them disagree
    assert run.accuracy == pytest.approx(plan.recommended.accuracy, abs=0.06)
    assert (run.tokens, plan.recommended.tokens, run.billed_tokens) == (70, 70, 100 * 2 * 70)

    unjudged = thinkroom.run(rows[:12], plan=plan, strategy="vote:n=3", ledger=None)
    assert (unjudged.accuracy, unjudged.billed_calls) == (None, 36)
    assert [any(words in each for each in unjudged.warnings) for words in ("Add --judge", "never repeat")] == [
        True,
        True,
    ]


def test_a_revision_that_raises_the_score_is_found_and_recommended():
    def improves(messages, sample):
        is_revising = "drafts" in messages[-1]["content"]
        assert "Answer:" not in messages[-1]["content"]
        return f"It has 4 of the facts, take {sample}." if is_revising else tasks.summariser(messages, sample)["text"]

    plan = thinkroom.plan(tasks.articles(40), improves, judge=tasks.fact_counter, ledger=None)
    assert (plan.recommended.strategy[:6], plan.recommended.basis) == ("refine", "revisions")
    assert plan.recommended.accuracy == pytest.approx(1, abs=0.03)


def test_fields_merge_into_a_right_answer_though_no_sample_is_right():
    def one_slip(prompt, sample):
        return json.dumps({"a": 1, "b": 2, "c": 3, "d": 4} | {"abcd"[sample % 4]: 0})

    rows = [{"question": f"#{n}", "answer": {"a": 1, "b": 2, "c": 3, "d": 4}} for n in range(30)]
    plan = thinkroom.plan(rows, one_slip, strategies=["single", "vote:n=3"], ledger=None)
    assert [candidate.accuracy for candidate in plan.candidates] == [0, 1]
    assert plan.probes[0].fields == dict.fromkeys("abcd", 0.75)
    assert json.loads(plan.answer("#99").text) == rows[0]["answer"]


def test_a_group_that_is_only_partly_right_is_forecast_by_its_first_answer():
    """Programs that behave alike on the tests at hand may still differ on the real ones."""
    rows = [{"question": f"#{n}", "answer": "good", "texts": ["good", "flawed", "flawed", "other"]} for n in range(20)]
    grader = thinkroom.Grader(key=lambda answer: answer == "other", score=lambda question, answer, gold: answer == gold)
    plan = thinkroom.plan(rows, grader=grader, strategies=["single", "vote:n=4"])
    assert [candidate.accuracy for candidate in plan.candidates] == pytest.approx([1 / 4, 1 / 3], abs=0.02)


@pytest.mark.parametrize("strategy", ["debate:n=2", "refine", "verify", "cascade", "single:cap=40,finish=30"])
@pytest.mark.parametrize("name", ["invoices", "tool calls"])
def test_every_strategy_keeps_the_form_of_the_request(name, strategy):
    make_rows, model, *_ = TASKS[name]
    prompts = []

    def watched(messages, sample, cap, tools=None):
        prompts.append(json.dumps(messages))
        said = model(messages, sample, tools) if tools else model(messages, sample)
        return said | {"finish_reason": "length"} if cap < 20 else said

    models = [watched, watched] if strategy == "cascade" else watched
    run = thinkroom.run(make_rows(12), models, strategy=strategy, ledger=None)
    assert run.outcomes.right + run.outcomes.wrong == 12 and run.outcomes.right >= 4
    assert not any("Answer:" in prompt for prompt in prompts)

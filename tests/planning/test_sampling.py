"""Which samples a live probe draws."""

import pytest

import thinkroom
from tests.planning.models import model_of, scattered_errors, two_choices
from tests.support.batches import BatchApi
from tests.support.data import solution, sums
from thinkroom.report import page_of


def plan(model, questions=40, **options):
    return thinkroom.plan(sums(questions), model, **{"revisions": 0, "max_calls": 15, "ledger": None} | options)


def test_further_samples_go_only_where_the_first_disagree():
    model = model_of(two_choices(1, 1, 0, 0.5))
    result = plan(model, max_calls=9)
    assert {calls for truth, calls in model.calls.items() if truth % 4 != 3} == {4}
    assert max(model.calls.values()) == 9
    assert result.probes[0].mean_samples == model.calls.total() / 40


def test_a_probe_stays_within_ten_samples_a_question_though_all_disagree():
    model = model_of(lambda truth, rng: f"Answer: {truth if rng.random() < 0.3 else rng.randint(900, 99999)}")
    result = plan(model)
    assert 9 * 40 < model.calls.total() <= 10 * 40
    assert result.played.calls == 10


@pytest.mark.parametrize("samples", [3, 12])
def test_samples_fixes_the_number(samples):
    model = model_of(two_choices(1, 0.5))
    plan(model, samples=samples)
    assert set(model.calls.values()) == {samples}


def test_a_dry_run_counts_the_further_samples_and_says_so():
    model = model_of(scattered_errors)
    adaptive, fixed = plan(model, dry_run=True), plan(model, dry_run=True, samples=4)
    assert (adaptive.dry_run.calls, fixed.dry_run.calls, model.calls) == (400, 160, {})
    assert "at most 10 a question on average" in " ".join(page_of(adaptive).lines)
    assert fixed.advice == []


def test_a_batch_takes_two_rounds_with_revisions_and_all(server, monkeypatch):
    for name, seconds in (("QUIET", 0.5), ("FIRST_POLL", 0.01), ("GRACE", 0)):
        monkeypatch.setattr(f"thinkroom.calls.batch.{name}", seconds)
    server.script = lambda asked: f"Answer: {0 if asked.repeat % 3 == 1 else solution(asked.prompt)}"
    api = BatchApi(server)
    result = thinkroom.plan(sums(12), "openai/m", base_url=server.url, batch=True, max_calls=9, revisions=6)
    sizes = [len(batch.results) for batch in api.batches.values()]
    assert (len(sizes), sizes[0]) == (2, 48)
    assert result.probes[0].mean_samples == 9
    assert result.revisions


@pytest.mark.parametrize(
    ("reply", "shown", "cure"),
    [
        ("I would rather not say.", None, "Check --prompt"),
        ("Let me see.\nAnswer: -7", "-7", "Check the answer column"),
    ],
)
def test_a_probe_with_nothing_right_stops_early_and_shows_a_reply(reply, shown, cure):
    model = model_of(lambda truth, rng: reply)
    result = thinkroom.plan(sums(200), model, ledger=None)
    assert (model.calls.total(), result.recommended) == (100, None)
    assert cure in result.reason
    page = page_of(result)
    assert page.decision == "Nothing is recommended."
    assert (result.example.reply, page.failures[0].reply, page.failures[0].answer) == (reply, reply, shown)


def test_a_hard_task_is_not_taken_for_a_broken_one():
    result = plan(model_of(two_choices(0.06)), questions=100, samples=2, max_calls=3)
    assert result.questions == 100
    assert result.recommended.strategy.startswith("single")


def test_only_a_model_that_never_varies_is_told_so():
    varies, never = (plan(model_of(two_choices(*chances)), samples=4) for chances in ((0.9, 0.5), (1, 1, 0)))
    assert not any("never varies" in warning for warning in varies.warnings)
    assert any("never varies" in warning for warning in never.warnings)

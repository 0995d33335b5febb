"""Plans with no gold answers."""

import json
import random
import re
from pathlib import Path

import pytest

import thinkroom
from tests.planning.models import model_of, two_choices
from tests.support import tasks
from tests.support.data import bank, solution, sums, write_rows
from tests.support.sheets import without_golds

QUESTIONS = without_golds(sums(150))


def guessing(options, questions=200, samples=8):
    rng = random.Random(0)
    return [{"id": n, "answers": [f"x{rng.randrange(options)}" for _ in range(samples)]} for n in range(questions)]


def test_agreement_is_never_called_accuracy(cli):
    rows = write_rows("q.jsonl", without_golds(bank(100, 6)))
    code, text, _ = cli("plan", rows, "--max-calls", 7, "--precision", "90%", "-o", "p.json", "--report", "p.html")
    plan = json.loads(Path("p.json").read_text())
    assert (code, plan["measure"], plan["labels_used"]) == (0, "agreement", 0)
    for each in [plan["recommended"], *plan["candidates"], *plan["probes"]]:
        assert each["accuracy"] is None and 0 < each["agreement"] <= 1
    page = re.sub(r"<style.*?</style>|<[^>]+>", " ", Path("p.html").read_text(), flags=re.DOTALL)
    for shown in (text, page):
        claims = re.sub("It is not accuracy|To learn the accuracy", "", " ".join(shown.split()))
        assert "agreement" in claims and not re.findall(r"(?i)accura|\bright\b|\bwrong\b", claims)

    code, text, _ = cli("run", rows, "--plan", "p.json", "--strategy", "vote:n=5")
    assert code == 0 and "agreement with the plan's reference" in " ".join(text.split())


@pytest.mark.parametrize("options", [2, 4])
def test_samples_do_not_agree_with_a_large_vote_by_having_voted_in_it(options):
    """The commonest of a question's own 8 samples would have a share of 64% or 44%."""
    plan = thinkroom.plan(guessing(options), strategies=["single", "vote:n=9"])
    single, vote = (next(each for each in plan.candidates if each.calls == calls) for calls in (1, 9))
    assert single.agreement == pytest.approx(1 / options, abs=0.05)
    assert vote.interval[0] < 1 / options < vote.interval[1]
    assert any("forecasts are rough" in warning for warning in plan.warnings)


def test_agreement_is_what_a_new_vote_of_forty_shows():
    rows = without_golds(bank(200, 53, skill=(2, 0.7)))

    def part(start, end):
        return [row | {"answers": row["answers"][start:end], "tokens": row["tokens"][start:end]} for row in rows]

    (forecast,) = thinkroom.plan(part(0, 8), strategies=["vote:n=5"]).candidates
    small, large = thinkroom.run(part(8, 13), strategy="vote:n=5"), thinkroom.run(part(13, 53), strategy="vote:n=40")
    agreed = sum(ours.answer == theirs.answer for ours, theirs in zip(small.answers, large.answers, strict=True))
    assert forecast.agreement == pytest.approx(agreed / 200, abs=0.04)


def test_a_model_that_is_also_the_reference_does_not_meet_its_own_reply():
    coin = model_of(two_choices(0.5))
    live = thinkroom.plan(QUESTIONS, coin, reference=coin, samples=1, strategies=["single"])
    assert live.recommended.agreement == pytest.approx(0.5, abs=0.1)
    path = write_rows("coin.jsonl", guessing(2, samples=2))
    recorded = thinkroom.plan(path, reference=path, strategies=["single"])
    assert recorded.recommended.agreement == pytest.approx(0.5, abs=0.1)


def test_the_cheapest_way_to_a_dear_models_answers(server):
    server.script = lambda asked: f"Answer: {solution(asked.prompt) * (asked.body['model'] != 'poor')}"
    keywords = {"reference": "openai/dear,cap=20", "base_url": server.url, "samples": 1, "cap": 20, "limit": 20}
    models = ["openai/poor", "openai/good"]
    bound = thinkroom.plan(QUESTIONS, models, dry_run=True, **keywords).dry_run
    plan = thinkroom.plan(QUESTIONS, models, **keywords)
    assert bound.calls >= plan.billed_calls == len(server.asked) == 60
    assert plan.recommended.models[0].startswith("openai/good")
    assert [probe.agreement for probe in plan.probes] == [0, 1]
    assert plan.reference_cost == pytest.approx(plan.recommended.tokens)
    assert plan.answer("What is 7 + 1?", base_url=server.url).answer == "8"


def test_questions_that_the_reference_leaves_open_are_left_out_and_counted():
    def shy(prompt):
        return "" if solution(prompt) % 5 == 0 else f"Answer: {solution(prompt)}"

    plan = thinkroom.plan(QUESTIONS, model_of(two_choices(1)), reference=shy, samples=1)
    assert (plan.questions, plan.probes[0].agreement) == (120, 1)
    assert any("no answer to 30 questions" in warning for warning in plan.warnings)


def test_objects_agree_field_by_field():
    keywords = {"grader": "json", "samples": 6, "strategies": ["single", "vote:n=5"]}
    with_gold = thinkroom.plan(tasks.invoices(60), tasks.extractor, **keywords)
    without = thinkroom.plan(without_golds(tasks.invoices(60)), tasks.extractor, **keywords)
    assert without.billed_calls == 0
    for ours, true in zip(without.candidates, with_gold.candidates, strict=True):
        assert ours.interval[0] < true.accuracy < ours.interval[1]  # here a large vote is nearly always right
    assert without.recommended.gain > 0.1


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [({"samples": 1}, "one sample a question"), ({"confirm": True}, "--confirm needs gold")],
)
def test_what_cannot_be_measured_is_refused_before_any_call(keywords, cause):
    model = model_of(two_choices(1))
    with pytest.raises(thinkroom.InputError, match=cause):
        thinkroom.plan(QUESTIONS, model, **keywords)
    assert not model.calls


def test_a_forecast_of_full_agreement_is_all_but_sure_to_reach_a_lower_target():
    plan = thinkroom.plan(QUESTIONS[:60], model_of(two_choices(0.9)), samples=8, target=0.8, strategies=["vote:n=19"])
    assert plan.recommended.agreement > 0.99 and plan.recommended.chance > 0.95

"""Which candidate, models, addresses and prices a plan is carried out with."""

import pytest

import thinkroom
from tests.support.data import bank, sums


@pytest.fixture
def unsaved(server, monkeypatch):
    """A plan made at /own for 1/2 dollars. A model with no base URL goes to /default."""
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.root}/default")
    models = ["openai/planned", "openai/spare"]
    return thinkroom.plan(sums(2), models, base_url=f"{server.root}/own", prices=["1/2", "5/9"], strategies=["single"])


def by_run(plan, *model):
    return thinkroom.run(sums(1, 50), *model, plan=plan, ledger=None).answers[0]


def by_answer(plan, *model):
    return plan.answer("Why?", *model)


@pytest.mark.parametrize("answer", [by_run, by_answer])
@pytest.mark.parametrize(
    ("model", "address", "usd"),
    [((), "own", 40e-6), (("openai/planned",), "own", 40e-6), (("openai/spare",), "own", 190e-6)],
)
def test_a_model_keeps_the_address_and_price_that_it_was_planned_with(server, unsaved, answer, model, address, usd):
    assert answer(unsaved, *model).usd == pytest.approx(usd)
    assert server.asked[-1].path.split("/")[1] == address


@pytest.mark.parametrize("answer", [by_run, by_answer])
def test_another_model_gets_neither(server, unsaved, answer):
    assert answer(unsaved, "openai/other").usd is None
    assert server.asked[-1].path.startswith("/default")
    assert answer(unsaved, lambda prompt: {"text": "1", "input_tokens": 9, "output_tokens": 9}).usd is None


def test_a_live_model_is_not_charged_the_prices_of_recorded_samples(server):
    plan = thinkroom.plan(bank(5, 2), prices=["1/2"], strategies=["single"])
    assert thinkroom.run(bank(5, 2), plan=plan).usd > 0
    assert thinkroom.run(sums(1), "openai/m", base_url=server.url, plan=plan).usd is None


@pytest.mark.parametrize(
    ("planned", "asked"),
    [("vote:n=5", "vote"), ("vote", "vote:n=5"), ("debate:n=3,rounds=1", "debate:m=320"), ("vote:n=5,cap=90", "vote")],
)
def test_a_spec_finds_its_candidate_however_its_defaults_are_written(server, planned, asked):
    plan = thinkroom.plan(sums(2), "openai/m,cap=90", base_url=server.url, strategies=[planned, "vote:n=5,cap=20"])
    assert thinkroom.run(sums(1), plan=plan, strategy=asked).forecast.strategy == planned
    with pytest.raises(thinkroom.InputError, match="no candidate vote:n=7"):
        thinkroom.run(sums(1), plan=plan, strategy="vote:n=7")

"""The cheapest way to a target, the knee, the next step, and the words that say them."""

import json

import numpy as np
import pytest
from scipy import stats

import thinkroom
from tests.support.data import bank, write_rows
from thinkroom.forecast.intervals import accuracy_interval, chance_of_reaching
from thinkroom.forecast.model_error import ModelError
from thinkroom.forecast.result import Cost, Forecast
from thinkroom.planning.shortlist import fuller_choice
from thinkroom.report import page_of

SAMPLES = bank(150, 8, lure=0.1)


def plan(**keywords):
    return thinkroom.plan(SAMPLES, max_calls=9, **keywords)


@pytest.fixture(scope="module")
def untargeted():
    return plan(ledger=None)


def test_the_pick_is_the_cheapest_that_reaches_the_target(cli, untargeted):
    code, out, _ = cli("plan", write_rows("b.jsonl", SAMPLES), "--max-calls", 9, "--target", "72%", "--json")
    result = json.loads(out)
    pick = result["recommended"]
    reaching = [each for each in result["candidates"] if each["accuracy"] >= 0.72 and not each["objection"]]
    assert (code, result["target"], pick) == (0, 0.72, min(reaching, key=lambda each: each["tokens"]))
    assert pick["tokens"] < 0.85 * untargeted.recommended.tokens
    assert 0.5 < pick["chance"] < max(each["chance"] for each in reaching)
    assert untargeted.recommended.chance is None


def test_no_chance_contradicts_its_interval():
    result = thinkroom.plan(bank(60, 4, lure=0.1), target=0.75)
    holding = [each.chance for each in result.candidates if each.interval[0] < 0.75 < each.interval[1]]
    assert 0.02 < min(holding) < max(holding) < 0.98


def test_a_target_out_of_reach_is_said_first_and_gets_the_nearest(untargeted):
    result = plan(target=0.99)
    assert result.reason.startswith("No candidate is forecast to reach 99%")
    assert page_of(result).decision.startswith("No candidate is forecast to reach 99%")
    assert result.recommended.chance < 0.01
    assert result.recommended.accuracy == pytest.approx(untargeted.recommended.accuracy, abs=0.005)


def test_a_budget_still_binds_under_a_target():
    result = plan(target=0.85, budget=120)
    assert (result.recommended.tokens <= 120, result.reason.startswith("No candidate within")) == (True, True)
    assert not any("For a chance of" in line for line in page_of(result).lines)


def test_the_pick_is_marked_where_it_is_todays_call():
    page = page_of(plan(target=0.3))
    assert (page.tables[0].marked, "That is what you do today." in page.decision) == (0, True)


@pytest.mark.parametrize(("right", "target"), [(80, 0.75), (80, 0.85), (97, 0.92), (100, 0.98)])
def test_the_chance_of_one_call_is_the_textbook_posterior(right, target):
    rows = [{"gold": "1", "answers": ["1" if row < right else "2"]} for row in range(100)]
    chance = thinkroom.plan(rows, strategies=["single"], target=target).recommended.chance
    assert chance == pytest.approx(stats.beta.sf(target, right + 0.5, 100.5 - right), abs=0.04 if right < 100 else 0.12)


@pytest.mark.parametrize(("typed", "message"), [("92", "write 92%"), ("high", "such as 92%"), ("nan", "from 0.01")])
def test_a_share_that_cannot_be_read_says_how_to_write_it(cli, typed, message):
    code, _, error = cli("plan", write_rows("b.jsonl", SAMPLES), "--target", typed)
    assert (code, message in error) == (2, True)


def test_the_knee_has_most_of_the_gain_for_part_of_the_cost():
    untargeted = thinkroom.plan(SAMPLES, tolerance=0)
    knee, pick, today = untargeted.knee, untargeted.recommended, untargeted.baseline
    share_of_gain = (knee.accuracy - today.accuracy) / (pick.accuracy - today.accuracy)
    share_of_cost = (knee.tokens - today.tokens) / (pick.tokens - today.tokens)
    assert share_of_gain > share_of_cost + 0.25
    assert any(line.startswith("For far less") for line in page_of(untargeted).lines)


def test_the_next_step_is_the_best_value_and_not_the_top():
    def model(right, tokens):
        return [{"id": row, "gold": "1", "answers": [int(row < right)], "tokens": [tokens]} for row in range(1000)]

    files = [
        write_rows(f"{name}.jsonl", model(*each))
        for name, each in {"a": (900, 10), "b": (923, 32), "c": (937, 1280)}.items()
    ]
    result = thinkroom.plan(files, strategies=["single"], budget=20)
    assert (result.next_step.variants, result.knee) == (["b"], None)
    assert result.reason.index("at 32 tokens") < result.reason.index("at 1,280 tokens")


def test_the_page_says_what_to_do_in_plain_words_beside_what_is_done_today():
    files = [write_rows("weak.jsonl", bank(80, 4, skill=(1, 1))), write_rows("strong.jsonl", bank(80, 4, 1, (3, 1)))]
    result = thinkroom.plan(files, max_calls=7, prices=["1/1", "1/2"])
    page = page_of(result)
    pick = result.recommended
    assert page.decision.startswith(pick.summary)
    assert f"${1000 * pick.usd:.3f} per 1,000 questions" in page.decision
    assert ("Today, one call of weak" in page.decision, "vote:" in page.decision) == (True, False)
    assert all(each.summary and "=" not in each.summary for each in result.candidates)

    table = page.tables[0]
    accuracy, gain = (table.header.index(name) for name in ("accuracy", "vs today"))
    baselines = [float(row[accuracy].rstrip("%")) - float(row[gain]) for row in table.rows]
    assert (len(table.rows) <= 6, np.ptp(baselines) < 0.21) == (True, True)
    strong = next(each for each in result.candidates if (each.strategy, each.variants) == ("single", ["strong"]))
    assert strong.gain == 0


def test_theory_is_left_to_the_report_unless_it_was_asked_for(untargeted):
    def shown(result):
        page = page_of(result)
        return "theory" in " ".join(page.notes), any("*" in row[0] for row in page.tables[0].rows)

    assert (shown(untargeted), "theory alone" in " ".join(page_of(untargeted).method)) == ((False, False), True)
    assert shown(plan(strategies=["single", "debate"])) == (True, True)


def test_a_target_below_the_whole_interval_of_a_perfect_forecast_is_all_but_certain():
    """So near 100%, the Beta distribution has a far longer tail than the interval."""
    perfect = Forecast(
        team=(0,),
        accuracy=1.0,
        right=np.ones(100),
        cost=Cost(),
        rounds=1,
        basis="pooled",
        model_error=ModelError(0.03, 0),
    )
    assert accuracy_interval(perfect)[0] > 0.92
    assert chance_of_reaching(perfect, 0.92, optimism=0.0) >= 0.975


def test_with_a_target_and_a_precision_the_plan_names_a_way_to_keep_more_and_no_step_that_keeps_less():
    result = plan(target=0.65, precision=0.85)
    pick, fuller = result.recommended, fuller_choice(result)
    assert fuller.coverage >= pick.coverage + 0.05 and fuller.accuracy >= 0.65
    assert any(line.startswith(f"To keep {fuller.coverage:.1%}: ") for line in page_of(result).lines)
    assert result.next_step.coverage >= pick.coverage - 0.01

import json
import random
import re

import numpy as np
import pytest

import thinkroom
from thinkroom.checks.retention.facts import Fact, count_kept
from thinkroom.delegation.curve import fit_curve


def summariser(keep, crowding, plateau=1):
    def summarise(prompt):
        facts, rng = re.findall(r"The \w+ \w+ \w+ \d+ \w+\.", prompt), random.Random(prompt)
        return " ".join(fact for fact in facts if rng.random() < keep * max(1, len(facts) / plateau) ** -crowding)

    return summarise


@pytest.mark.parametrize(("keep", "crowding", "plateau"), [(0.571, 0.341, 1), (0.9, 0.7, 1), (1, 0.8, 8)])
def test_planted_constants_are_recovered(keep, crowding, plateau):
    result = thinkroom.check_retention(summariser(keep, crowding, plateau), limit=700, ledger=None)
    found = {name: constant.value for name, constant in result.constants.items()}
    assert found == pytest.approx({"keep": keep, "crowding": crowding, "plateau": plateau}, abs=0.05, rel=0.1)
    assert result.lossless_plateau == (8 if plateau > 1 else 0)
    low, high = result.two_tiers.kept.interval
    assert low < result.two_tiers.forecast_by_findings < high
    assert thinkroom.tree(1000, measured=result).yield_fan_out == (8 if plateau > 1 else None)


def test_intervals_hold_when_summaries_differ_in_quality():
    rng, held = np.random.default_rng(0), []
    for _ in range(40):
        sizes = np.repeat([1, 2, 4, 8, 16, 32, 64], 20)
        fitted = fit_curve(
            list(zip(sizes, rng.binomial(sizes, 0.6 * sizes**-0.35 * rng.uniform(0.5, 1.5, 140)), strict=True))
        )
        held += [
            fitted[name].interval[0] <= true <= fitted[name].interval[1]
            for name, true in (("keep", 0.6), ("crowding", 0.35))
        ]
    assert np.mean(held) >= 0.88


def test_what_cannot_be_told_is_not_estimated():
    lossless = thinkroom.check_retention(summariser(1, 0), limit=28, ledger=None)
    assert (set(lossless.constants), lossless.lossless_plateau) == ({"keep", "plateau"}, 64)
    assert lossless.to_dict()["overlong"] > 0
    assert thinkroom.check_retention(lambda prompt: "Nothing.", limit=28, ledger=None).constants == {}
    assert thinkroom.check_retention(summariser(0.5, 0.3), limit=7, ledger=None).constants == {}


@pytest.mark.parametrize(
    ("summary", "count"),
    [
        ("Ashford holds 123 crates, and Belton lent 456 books.", 2),
        ("Ashford 456, Belton 123", 0),
        ("Ashford and Belton had 123 and 456 respectively", 2),
        ("123 crates at ASHFORD; 456 books at Belton's library", 2),
        ("**Ashford**\n- crates: 123\n**Belton**\n- books: 4560", 1),
        ("Ashford was fine, Belton 456, Corby 789", 2),
        ("123, 456, 789", 0),
        ("Ashford (approx. 123), Belton (approx. 456).", 2),
        ("Ashford and Belton: 123 crates at Ashford, 456 books at Belton", 2),
        ("<think>Ashford 123</think>Belton 456. Belton 456.", 1),
    ],
)
def test_a_figure_counts_only_with_its_own_name(summary, count):
    facts = [Fact("Ashford", "123", ""), Fact("Belton", "456", ""), Fact("Corby", "789", "")]
    assert count_kept(facts, summary) == count


def test_the_command_feeds_tree(cli, server, tmp_path):
    server.script = lambda asked: summariser(0.8, 0.3)(asked.prompt) or "None."
    args = ["check", "retention", "-m", "openai/m", "--base-url", server.url, "--limit", 42]
    assert "Two tiers of agents, 8 wide" in cli(*args)[1]
    (tmp_path / "r.json").write_text(cli(*args, "--json")[1])
    constants = json.loads(cli("tree", "--findings", 500, "--from", "r.json", "--json")[1])["constants"]
    assert (constants["keep"]["source"], constants["alignment"]["source"]) == ("measured", "paper")


def test_tree_says_when_a_real_tree_refutes_its_law_and_never_mixes_two_curves(cli, tmp_path):
    result = thinkroom.check_retention(lambda prompt: " ".join(summariser(1, 0)(prompt).split()[: 8 * 6]), limit=42)
    advice = thinkroom.tree(200, measured=result)
    assert (advice.tiers, advice.by_findings, advice.crossover, len(advice.warnings)) == (1, True, None, 1)
    assert thinkroom.tree(200, **{name: one.value for name, one in result.constants.items()}).tiers > 1
    (tmp_path / "audit.json").write_text('{"constants": {"keep": {"value": 0.5}}}')
    later = thinkroom.tree(200, measured=[result, "audit.json"])
    assert (later.constants["plateau"].value, later.tiers, later.warnings) == (1, 1, [])

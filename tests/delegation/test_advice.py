"""The advice against a search over whole trees, each built agent by agent and costed apart from `laws`."""

import math
import random

import pytest

import thinkroom
from thinkroom.theory import tree_yield


def random_constants(rng):
    return {
        "keep": rng.uniform(0.4, 1),
        "crowding": rng.choice([rng.uniform(0.1, 0.7), rng.uniform(1, 1.6)]),
        "plateau": rng.choice([1, 7]),
        "alignment": rng.uniform(0.8, 1),
        "cost_exponent": rng.uniform(1.1, 1.8),
        "delegation_size": rng.uniform(0, 20_000),
        "error_rate": rng.choice([0, 0.002, 0.03]),
    }


def bill(shape, traits):
    if isinstance(shape, int):
        return traits.result_size * shape**traits.cost_exponent
    subagents = sum(bill(child, traits) + traits.delegation_size for child in shape if child is not None)
    return bill(len(shape), traits) + subagents


def worth(shape, traits):
    root_items = shape if isinstance(shape, int) else len(shape)
    return tree_yield(shape, traits.retention, traits.alignment) * (1 - traits.error_rate) ** root_items


def even(width, tiers):
    return width if tiers == 1 else [even(width, tiers - 1)] * width


def even_trees_within(budget, traits):
    for tiers in range(1, 9):
        width = 1 if tiers == 1 else 2
        while bill(even(width, tiers), traits) <= budget:
            yield tiers, width
            width += 1


@pytest.mark.usefixtures("few_draws")
def test_no_even_tree_within_the_bill_beats_the_advised_one():
    rng = random.Random(0)
    advised_depths = set()
    for _ in range(25):
        findings = rng.randint(5, 150)
        advice = thinkroom.tree(findings, **random_constants(rng))
        traits = advice.traits
        budget = bill(findings, traits)
        delivered = advice.depths[advice.tiers - 1].delivered
        best = max(worth(even(width, tiers), traits) for tiers, width in even_trees_within(budget, traits))
        assert best <= delivered * (1 + 1e-6)

        # The advised width is a fraction, so what it promises must lie between the whole trees on its two sides.
        narrower, wider = (even(whole(advice.fan_out), advice.tiers) for whole in (math.floor, math.ceil))
        assert bill(narrower, traits) <= budget
        assert delivered <= 1.01 * max(worth(narrower, traits), worth(wider, traits))
        if advice.tiers == 2:
            assert findings > advice.crossover
        advised_depths.add(advice.tiers)
    assert advised_depths >= {1, 2, 3}


@pytest.mark.usefixtures("few_draws")
def test_both_questions_are_answered_and_the_headline_owns_up(cli):
    advice = thinkroom.tree(500)
    assert (advice.tiers, round(advice.fan_out), round(advice.fan_out**2), advice.integrity_tiers) == (2, 37, 1340, 1)
    assert (round(advice.depths[1].kept, 1), round(advice.depths[1].one_agent_keeps, 1)) == (18.4, 19.9)
    assert [round(crossover) for crossover in advice.crossover_by_provider.values()] == [223, 851]

    def headline(*flags):
        return " ".join(cli("tree", "--findings", 500, *flags)[1].partition("Just these")[0].split())

    for words in ("use one agent", "2 tiers, about 37 wide", "another system's", "kept 20%", "forecast 64%"):
        assert words in headline()
    assert "cost exponent is another" in headline("--keep", 0.6, "--crowding", 0.3)
    assert "another" not in headline("--keep", 0.6, "--crowding", 0.3, "--cost-exponent", 1.4)


@pytest.mark.usefixtures("few_draws")
def test_a_split_is_advised_just_where_it_beats_reading_alone_on_the_same_bill():
    rng = random.Random(1)
    answers = []
    for _ in range(60):
        measured = thinkroom.tree(1, **random_constants(rng))
        traits = measured.traits
        load, remaining = rng.choice([0, 10, 80, 400]), rng.choice([4, 12, 60, 120])  # they divide evenly
        alone = {read: (bill(read, traits), worth(read, traits)) for read in range(max(1, load), load + remaining + 1)}
        whole_bill = alone[load + remaining][0]

        # Alone, the agent reads a whole number of findings, so each split is set against the two nearest.
        sure_wins = []
        possible_wins = []
        for subagents in range(1, round(remaining**0.5) + 1):
            each, extra = divmod(remaining, subagents)
            split = [None] * load + [each + 1] * extra + [each] * (subagents - extra)
            cost = bill(split, traits)
            within = [read for read, (price, _) in alone.items() if price <= cost]
            if cost > 0.98 * whole_bill:
                continue
            if worth(split, traits) > max(alone[read][1] for read in within):
                possible_wins.append(subagents)
                if worth(split, traits) > alone[within[-1] + 1][1]:
                    sure_wins.append(subagents)

        advice = thinkroom.should_delegate(load, remaining, measured)
        assert advice.subagents in possible_wins if advice else not sure_wins
        answers.append(advice.delegate)
    assert 10 < sum(answers) < 50


def test_a_few_last_results_are_never_worth_a_subagent_and_a_full_context_delegates_sooner():
    assert not any(thinkroom.should_delegate(load, 4) for load in (0, 50, 400, 500, 600, 1000, 10_000, 1e6))
    assert not thinkroom.should_delegate(500, 0)
    assert not thinkroom.should_delegate(0, 200)
    assert thinkroom.should_delegate(300, 200)[:2] == (True, 14)
    assert not thinkroom.should_delegate(0, 5000, thinkroom.tree(1, delegation_size=1e7))


@pytest.mark.usefixtures("few_draws")
@pytest.mark.parametrize("findings", [100, 484, 900, 1156, 10_000])
def test_a_fresh_agent_is_advised_as_the_tree_s_table_says(findings):
    two_tiers = thinkroom.tree(findings).depths[1]
    assert thinkroom.should_delegate(0, findings).delegate is (two_tiers.kept > two_tiers.one_agent_keeps)

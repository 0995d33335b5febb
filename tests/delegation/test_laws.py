import json
import math
import random
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import thinkroom
from thinkroom.delegation import laws
from thinkroom.delegation.constants import PAPER, RANGES, Traits
from thinkroom.delegation.midway import delegate_now
from thinkroom.theory import best_fan_out, tree_yield


def traits(**changed):
    return Traits(**{name: constant.value for name, constant in PAPER.items()} | changed)


def test_the_papers_best_depths():
    assert [laws.integrity_tiers(10**p, traits(error_rate=0.02)) for p in range(2, 17, 2)] == list(range(2, 10))


@pytest.mark.parametrize(
    ("changed", "crossover"),
    [
        ({}, 403.1),
        ({"alignment": 1}, 245.7),
        ({"alignment": 0.977}, 294.2),
        ({"alignment": 0.9}, 570.2),
        ({"alignment": 1, "cost_exponent": 1.337}, 477.2),
        ({"alignment": 1, "cost_exponent": 1.45}, 144.9),
        ({"alignment": 1, "error_rate": 1e-4}, 212.5),
        ({"alignment": 1, "error_rate": 1e-3}, 117.0),
        ({"alignment": 1, "error_rate": 0.046}, 14.6),
    ],
)
def test_the_papers_crossovers(changed, crossover):
    assert laws.crossover(traits(**changed)) == pytest.approx(crossover, abs=0.05)
    for findings, delegate in ((crossover - 0.1, False), (crossover + 0.1, True)):
        assert laws.equal_spend_tiers(findings, traits(**changed)) == 1 + delegate


@given(st.recursive(st.integers(1, 50), lambda inner: st.lists(inner | st.none(), min_size=1, max_size=7)))
def test_every_tree_yields_one_finding_at_proportional_crowding(shape):
    assert tree_yield(shape, lambda b: 1 / b) == pytest.approx(1, abs=1e-12)


def test_a_uniform_tree_factorises():
    expected = 0.571**3 * 0.939**2 * 125 ** (1 - 0.341)
    assert tree_yield([[5] * 5] * 5, traits().retention, 0.939) == pytest.approx(expected)
    assert math.exp(laws.log_yield(5, 3, traits())) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("carried", "best"),
    [
        (lambda b: 0.571 * b**0.659, 200),
        (lambda b: 1.3 * b**0.5, 2),
        (lambda b: min(b, 8), 8),
        (lambda b: b if b <= 12 else 12 * (b / 12) ** 0.5, 12),
        (lambda b: b / (1 + b / 12), 3),
    ],
)
def test_the_tangent_rule(carried, best):
    assert best_fan_out(carried, 200) == best


def test_graded_integrity_is_the_mean_share_that_wrong_items_leave():
    rng = random.Random(1)
    left = [0.8 ** sum(rng.random() < 0.05 for _ in range(40)) for _ in range(5000)]
    graded = traits(error_rate=0.05, damage=0.2)
    assert math.exp(graded.log_integrity(40)) == pytest.approx(sum(left) / len(left), abs=0.01)
    assert laws.crossover(traits(error_rate=0.05)) < laws.crossover(graded) < laws.crossover(traits())


@given(st.fixed_dictionaries({name: st.floats(*ends) for name, ends in RANGES.items()}), st.floats(1, 1e18))
def test_any_constants_in_range_give_advice(constants, findings):
    assert laws.equal_spend_tiers(findings, Traits(**constants)) >= 1
    assert (laws.crossover(Traits(**constants)) or 2) >= 2
    assert delegate_now(findings / 3, findings, Traits(**constants)).subagents >= 0


def test_the_command(cli):
    result = json.loads(cli("tree", "--findings", "1e4", "--error-rate", 0.02, "--json")[1])
    assert result["integrity_tiers"] == 3
    assert result["crossover_interval"][0] < result["crossover"] < result["crossover_interval"][1] < 403
    assert "use one agent" in cli("tree", "--findings", 100, "--shape", "[4, [2, 3]]")[1]
    assert "never overtake" in cli("tree", "--findings", 1e6, "--cost-exponent", 1)[1]


def test_measured_intervals_are_carried_through(cli):
    def interval(low, high):
        measured = {"value": 1.45, "interval": [low, high], "source": "measured"}
        Path("audit.json").write_text(json.dumps({"constants": {"cost_exponent": measured}}), "utf-16")
        return thinkroom.tree(100, measured="audit.json", keep=0.571, crowding=0.341, alignment=1).crossover_interval

    assert interval(1.45, 1.45) == pytest.approx((144.9, 144.9), abs=0.05)
    assert interval(1.337, 1.563)[1] == pytest.approx(477.2, rel=0.2)


@pytest.mark.parametrize(
    "args", ["--findings 0", "--findings nan", "--keep 1.2", "--error-rate 1", "--shape [[]]", "--shape [", "--from x"]
)
def test_bad_input(cli, args):
    Path("x").write_text('{"constants": {"keep": {"value": 7}}}')
    code, _, error = cli("tree", "--findings", 10, *args.split())
    assert (code, error.startswith("Error: ")) == (2, True)

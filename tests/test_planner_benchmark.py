"""The benchmarks of the planner play votes themselves, for speed. They must count as a run does."""

import importlib
import sys
from pathlib import Path

import numpy as np
import pytest

import thinkroom


@pytest.mark.parametrize("spec", ["vote:n=4", "vote:n=15,lead=2", "vote:n=5,cap=300"])
def test_a_benchmarks_play_is_a_run(spec, monkeypatch):
    monkeypatch.setattr(sys, "path", [str(Path(__file__).parents[1] / "benchmarks"), *sys.path])
    banks, families, plays = map(importlib.import_module, ("banks", "families", "plays"))
    samples = families.long_when_lost(200, 15, np.random.default_rng(0))
    run = thinkroom.run(banks.rows(samples), strategy=spec)
    assert plays.play(spec, *samples) == pytest.approx((run.accuracy, run.tokens))

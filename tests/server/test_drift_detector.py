"""The drift detector, on simulated traffic. benchmarks/drift.py has the long runs on real samples."""

import copy

import numpy as np
import pytest

from thinkroom.core.expectations import Expected
from thinkroom.server.drift_detector import DriftDetector


def watched(detector, values):
    """Return how many values it took to alarm, or infinity."""
    for count, value in enumerate(np.asarray(values, float).tolist(), 1):
        detector.add(value)
        if detector.direction:
            return count
    return np.inf


def probed(share, requests, rng):
    return DriftDetector(Expected((rng.binomial(requests, share) + 0.5) / (requests + 1), requests), is_share=True)


@pytest.mark.parametrize(("share", "requests"), [(0.15, 30), (0.15, 400), (0.002, 200), (0.9, 100)])
def test_the_probes_own_error_raises_no_alarm(share, requests):
    rng = np.random.default_rng(0)
    delays = [watched(probed(share, requests, rng), rng.random(600) < share) for _ in range(40)]
    assert np.isfinite(delays).sum() <= 1


@pytest.mark.parametrize("share", [0, 1])
@pytest.mark.parametrize("requests", [1, 20, 200])
def test_what_never_or_always_happens_raises_no_alarm(share, requests):
    assert watched(probed(share, requests, np.random.default_rng(0)), np.full(10_000, share)) == np.inf


def test_a_doubling_is_caught_as_soon_late_as_early():
    rng = np.random.default_rng(1)
    early = [watched(probed(0.15, 400, rng), rng.random(2000) < 0.3) for _ in range(31)]
    old = probed(0.15, 400, rng)
    assert watched(old, rng.random(30_000) < 0.15) == np.inf
    late = [watched(copy.deepcopy(old), rng.random(2000) < 0.3) for _ in range(31)]
    assert max(np.median(early), np.median(late)) < 300


def test_a_slow_creep_is_not_learnt_away():
    rng = np.random.default_rng(2)
    assert watched(probed(0.15, 400, rng), rng.random(30_000) < np.linspace(0.15, 0.35, 30_000)) < np.inf


def test_samples_that_become_copies_are_a_fall():
    detector = DriftDetector(Expected(0.15, 400), is_share=True)
    assert (watched(detector, np.zeros(300)) < 300, detector.direction) == (True, -1)


@pytest.mark.parametrize("spread", [0, 0.3, 1.5])
@pytest.mark.parametrize(("factor", "direction"), [(1, 0), (1.08, 0), (0.93, 0), (2, 1), (0.3, -1)])
def test_a_cost_alarms_only_past_its_tolerance_however_heavy_its_tail(spread, factor, direction):
    costs = np.random.default_rng(3).lognormal(-(spread**2) / 2, spread, 3000)
    detector = DriftDetector(Expected(1, 200), is_share=False, tolerance=0.1)
    watched(detector, [*costs[:1000], *(factor * costs[1000:])])
    assert detector.direction == direction


def test_with_no_forecast_the_first_requests_are_the_baseline():
    rng = np.random.default_rng(4)
    detector = DriftDetector(None, is_share=True)
    assert watched(detector, rng.random(2000) < 0.2) == np.inf
    assert watched(detector, rng.random(1000) < 0.5) < 300

"""A judge's scores, corrected by labels."""

import numpy as np
import pytest

from tests.support.data import read_gzipped_rows
from thinkroom.evidence.any_look import AnyLook
from thinkroom.evidence.corrected import Corrected
from thinkroom.evidence.one_look import OneLook
from thinkroom.forecast.label_design import stratify
from thinkroom.forecast.label_estimate import LabelledSample

PPI_MEAN, PPI_INTERVAL = 0.7009, (0.6590, 0.7428)
"""What ppi-python 0.2.3 gives on `lenient_judge`, from `ppi_mean_pointestimate` and `ppi_mean_ci`."""


def lenient_judge():
    """Return the labels of 1,000 questions, of which the first 150 are known, and a judge's scores."""
    rng = np.random.default_rng(5)
    true = (rng.random(1000) < 0.7).astype(float)
    return true, np.where(rng.random(1000) < 0.85, true, 1.0)


def corrected(judged, labelled, test=AnyLook):
    evidence = Corrected(list(judged), test)
    for difference in labelled:
        evidence.add(difference)
    return evidence


def test_both_estimates_agree_with_ppi_python():
    true, judged = lenient_judge()
    assert corrected(judged, true[:150]).mean == pytest.approx(PPI_MEAN, abs=0.002)
    is_known = np.arange(1000) < 150
    of_plan = LabelledSample(stratify(judged, np.ones(1000, bool)), is_known).estimate(true * is_known, judged)
    assert of_plan.mean == pytest.approx(PPI_MEAN, abs=0.005)
    assert of_plan.as_share().interval == pytest.approx(PPI_INTERVAL, abs=0.01)


@pytest.mark.parametrize("test", [AnyLook, OneLook])
def test_a_judge_that_always_favours_one_arm_proves_nothing(test):
    rng = np.random.default_rng(0)
    proven = [corrected([1.0] * 200, rng.choice([-1, 0, 1], 60), test).proves(1, 0, 0.05) for _ in range(60)]
    assert sum(proven) <= 3


def test_a_good_judge_proves_what_its_labels_alone_cannot():
    true = np.tile([1, 1, 1, 1, 1, 1, -1, -1, -1, -1], 500)
    assert corrected(true, true[:120]).proves(1, 0, 0.05)
    assert not AnyLook.of_counts(72, 48, 0).proves(1, 0, 0.05)


def test_intervals_hold_on_a_real_judge_that_is_far_off(shared_data):
    rows = read_gzipped_rows(shared_data / "judges" / "summeval.jsonl.gz")
    true = np.array([np.median(list(row["humans"].values())) >= 4 for row in rows], float)
    judged = np.array([row["judges"]["gpt-4o"] >= 4 for row in rows], float)
    assert abs(judged.mean() - true.mean()) > 0.2
    rng = np.random.default_rng(0)
    is_known = np.arange(400) < 60
    held = []
    for drawn in rng.integers(len(rows), size=(200, 400)):
        sample = LabelledSample(stratify(judged[drawn], np.ones(400, bool)), is_known)
        low, high = sample.estimate(true[drawn] * is_known, judged[drawn]).as_share().interval
        held.append(low <= true.mean() <= high)
    assert np.mean(held) >= 0.9

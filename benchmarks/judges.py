"""Do labels correct a biased judge? REPLAYED from real judges' verdicts and their publishers' human labels.

Each run draws 500 items with replacement and one of the judges, and reveals some labels. `plan` estimates how often one
verdict is the right one, and `compare` the gap between that and its opposite. The truth is that of the whole file.
With ppi-python installed, its PPI++ is run on the same draws.
"""

import argparse
from collections import Counter, defaultdict

import banks
import numpy as np

from thinkroom.core.shares import wilson
from thinkroom.evidence.any_look import AnyLook
from thinkroom.evidence.corrected import Corrected
from thinkroom.evidence.one_look import OneLook
from thinkroom.forecast.answer_model import DistinctAnswers, chances_right
from thinkroom.forecast.label_design import labelling_order, stratify
from thinkroom.forecast.label_estimate import LabelledSample

try:
    import ppi_py
except ImportError:
    ppi_py = None

ITEMS, ALPHA = 500, 0.05
SIDES = {
    "llmbar": {"1": 1, "2": -1},
    "mtbench": {"model_a": 1, "model_b": -1},
    "cebab_aspects": {"Positive": 1, "Negative": -1},
    "summeval": {5: 1, 4: 1, 2: -1, 1: -1},
}
"""Which verdicts are for the first arm, and which for the second. Any other is a tie."""


def verdicts(name):
    """Return the true side of each item, and each judge's, judges by items."""
    rows = banks.raw_rows(banks.DATA / "judges" / f"{name}.jsonl.gz")

    def side(verdict):
        return SIDES[name].get(verdict[0] if isinstance(verdict, list) else verdict, 0)

    truth = [side(row.get("gold") or Counter(row["humans"].values()).most_common(1)[0][0]) for row in rows]
    judges = sorted(set.intersection(*(set(row["judges"]) for row in rows)))
    return np.array(truth, float), np.array([[side(row["judges"][judge]) for row in rows] for judge in judges], float)


def as_plan_does(true, judged, labels, rng):
    answers = DistinctAnswers(np.ones((1, ITEMS, 1)), judged[:, None], np.full((ITEMS, 1), 0.5))
    strata = stratify(answers.sureness, np.ones(ITEMS, bool))
    is_known = np.isin(np.arange(ITEMS), labelling_order(strata, 1.0, rng)[:labels])
    seen = np.where(is_known, true, 0)
    guesses = answers.by_variant(chances_right(answers, seen[:, None], is_known, True, rng))[0]
    share = LabelledSample(strata, is_known).estimate(seen, guesses).as_share()
    return share.value, share.interval


def as_compare_does(test, true, labels):
    for difference in true[:labels]:
        test.add(difference)
    return test.mean, test.interval(ALPHA)


def as_ppi_does(true, judged, labels):
    parts = true[:labels], judged[:labels], judged[labels:]
    if not judged.var():  # it divides by that variance
        return true[:labels].mean(), ppi_py.classical_mean_ci(true[:labels], alpha=ALPHA)
    return ppi_py.ppi_mean_pointestimate(*parts).item(), np.ravel(ppi_py.ppi_mean_ci(*parts, alpha=ALPHA))


def estimates(sides, judged_sides, labels, rng):
    wins, judged_wins = (sides == 1).astype(float), (judged_sides == 1).astype(float)
    yield "share", "the judge alone", judged_wins.mean(), wilson(judged_wins.mean(), ITEMS)
    yield "share", "the labels alone", wins[:labels].mean(), wilson(wins[:labels].mean(), labels)
    yield "share", "plan", *as_plan_does(wins, judged_wins, labels, rng)
    yield "gap", "the labels alone", *as_compare_does(AnyLook(), sides, labels)
    yield "gap", "compare", *as_compare_does(Corrected(judged_sides.tolist()), sides, labels)
    yield "gap", "compare --fixed", *as_compare_does(Corrected(judged_sides.tolist(), OneLook), sides, labels)
    if ppi_py:
        yield "share", "ppi-python", *as_ppi_does(wins, judged_wins, labels)
        yield "gap", "ppi-python", *as_ppi_does(sides, judged_sides, labels)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=300)
    parser.add_argument("--labels", type=int, nargs="*", default=[30, 100])
    args = parser.parse_args()
    rng = np.random.default_rng(1000)
    for name in SIDES:
        sides, by_judge = verdicts(name)
        truths = {"share": (sides == 1).mean(), "gap": sides.mean()}
        for labels in args.labels:
            results = defaultdict(list)
            for run in range(args.runs):
                drawn = rng.integers(len(sides), size=ITEMS)
                judged = by_judge[run % len(by_judge), drawn]
                for what, method, mean, (low, high) in estimates(sides[drawn], judged, labels, rng):
                    results[what, method].append((low <= truths[what] <= high, high - low, abs(mean - truths[what])))
            for (what, method), own in sorted(results.items()):
                held, width, error = 100 * np.mean(own, axis=0)
                print(f"{name}, {labels} labels, {what}, {method}: held {held:.0f}%, {width:.1f} wide, off {error:.1f}")


if __name__ == "__main__":
    main()

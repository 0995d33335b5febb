"""False claims and power of `check referents --samples`, and the coverage of a relative loss in `check steps`.

The judges are simulated: each item has a true rate of right verdicts, and its repeats are drawn at that rate.
"""

import numpy as np
from scipy.stats import binom

from thinkroom.checks.referents.cells import cell_tests
from thinkroom.checks.referents.claims import chance_tests
from thinkroom.checks.referents.frames import FRAMES
from thinkroom.checks.referents.judge_run import JudgeExperiment, JudgeRun, JudgeVerdict, items_of
from thinkroom.checks.referents.scenarios import SCENARIOS
from thinkroom.checks.referents.stimuli import CONDITIONS, make_case
from thinkroom.core.call import Usage
from thinkroom.evidence.rates import ratio_interval

ALPHA = 0.05
RUNS = 1000


def experiment_of(cases, samples):
    return JudgeExperiment(
        cases=[make_case(number, 0, SCENARIOS, list(FRAMES)) for number in range(cases)],
        variants=["primary"],
        samples=samples,
        system=None,
        required=0.9,
        alpha=ALPHA,
        alpha_per_judge=ALPHA,
        stops_early=False,
    )


def simulated_run(experiment, rates, rng):
    """Return a run whose items are right at these rates: one for all, or one for each item."""
    items = items_of(experiment.cases, experiment.variants, experiment.samples)
    rate_of_reply = np.repeat(np.broadcast_to(rates, experiment.item_count), experiment.samples)
    are_right = rng.random(len(items)) < rate_of_reply
    verdicts = [
        JudgeVerdict(item, "right" if is_right else "wrong", "", Usage())
        for item, is_right in zip(items, are_right, strict=True)
    ]
    return JudgeRun(None, experiment, verdicts)


def false_cells(cases, samples, runs, rng):
    """Return the share of a guessing judge's runs with any false claim about an item: by our test, and the paper's."""
    experiment = experiment_of(cases, samples)
    ours = papers = 0
    for _ in range(runs):
        cells = cell_tests(simulated_run(experiment, 0.5, rng))
        ours += any(cell.verdict != "undecided" for cell in cells)
        papers += any(cell.e_value >= 1 / ALPHA for cell in cells)
    return ours / runs, papers / runs


def proven_cells(cases, samples, rate, runs, rng):
    """Return the share of items that are proven mostly right, where all are right at this rate."""
    experiment = experiment_of(cases, samples)
    cells = [cell for _ in range(runs) for cell in cell_tests(simulated_run(experiment, rate, rng))]
    return np.mean([cell.verdict == "mostly right" for cell in cells])


def false_judges(cases, samples, runs, rng):
    """Return how often a condition is called above chance, for a judge that is steadily right on a random half.

    The second figure is what the same test would give if it took repeats for new items.
    """
    experiment = experiment_of(cases, samples)
    condition = CONDITIONS[0]
    ours = pooled = 0
    for _ in range(runs):
        run = simulated_run(experiment, rng.choice([0.05, 0.95], experiment.item_count), rng)
        means = [hits[condition] for hits in run.hits().values()]
        replies = [verdict.outcome == "right" for verdict in run.verdicts if verdict.item.condition == condition]
        ours += chance_tests({condition: means}, ALPHA)[0].proven
        pooled += chance_tests({condition: replies}, ALPHA)[0].proven
    return ours / runs, pooled / runs


def ratio_coverage(items, rate, base_rate):
    """Return the exact chance that the interval holds the true ratio, given that the baseline has a right answer."""
    held = 0.0
    for base_hits in range(1, items + 1):
        for hits in range(items + 1):
            low, high = ratio_interval(hits, items, base_hits, items)
            if low <= rate / base_rate <= high:
                held += binom.pmf(hits, items, rate) * binom.pmf(base_hits, items, base_rate)
    return held / binom.sf(0, items, base_rate)


def main():
    rng = np.random.default_rng(0)
    for cases, samples in ((10, 20), (28, 20), (10, 60)):
        print(f"{len(CONDITIONS) * cases} items, {samples} samples, {RUNS} runs")
        ours, papers = false_cells(cases, samples, RUNS, rng)
        print(f"  any false claim about an item: {ours:.1%}; by the paper's rule {papers:.1%}")
        ours, pooled = false_judges(cases, samples, RUNS, rng)
        print(f"  a condition falsely above chance: {ours:.1%}; with repeats as new items {pooled:.1%}")
        for rate in (0.8, 0.95):
            print(f"  items proven at a rate of {rate:.0%}: {proven_cells(cases, samples, rate, RUNS // 10, rng):.0%}")
    rates = ((0.9, 0.95), (0.5, 0.9), (0.2, 0.6), (0.05, 0.3), (0.5, 0.5))
    coverages = [ratio_coverage(items, *pair) for items in (10, 20, 50) for pair in rates]
    print(f"the interval on a relative loss holds {min(coverages):.1%} to {max(coverages):.1%} of the time")


if __name__ == "__main__":
    main()

"""Test each cell, which is one item put to one judge many times: is the judge mostly right on it, or mostly wrong?

A cell's repeats are evidence about that item alone. Claims about the judge take the case as their unit.
"""

from collections import Counter, defaultdict
from itertools import count

from thinkroom.checks.referents.judge_run import JudgeExperiment, JudgeRun, JudgeVerdict
from thinkroom.checks.referents.result import CellTest, CellVerdict
from thinkroom.core.shares import share_of
from thinkroom.evidence import against_chance
from thinkroom.evidence.families import holm
from thinkroom.evidence.rates import majority_p_value

_PAPERS_BATCH = 20
"""The repeats between two looks in the paper's test of a cell."""


def cell_tests(run: JudgeRun) -> list[CellTest]:
    """Return the test of each item that the judge was given, or none where items were not repeated."""
    experiment = run.experiment
    if experiment.samples == 1:
        return []
    repeats_by_item = defaultdict(list)
    for verdict in run.verdicts:
        repeats_by_item[verdict.item.id].append(verdict)
    cells = list(repeats_by_item.values())
    p_values = [_p_value(repeats) for repeats in cells]
    # Where a run stops depends on these same verdicts, so the items that it did not reach stay in the family.
    proven = holm(p_values, experiment.alpha_per_judge, family_size=experiment.item_count)
    return [_describe(*parts, alpha=experiment.alpha) for parts in zip(cells, p_values, proven, strict=True)]


def samples_to_prove_a_cell(experiment: JudgeExperiment) -> int:
    """Return the fewest repeats with which a cell can be proven, if they all agree."""
    threshold = experiment.alpha_per_judge / experiment.item_count
    return next(samples for samples in count(1) if majority_p_value(samples, samples) <= threshold)


def _p_value(repeats: list[JudgeVerdict]) -> float:
    """Return the p-value of the commoner verdict. A reply with none counts against both claims, and proves neither."""
    outcomes = Counter(verdict.outcome for verdict in repeats)
    return majority_p_value(max(outcomes["right"], outcomes["wrong"]), len(repeats))


def _describe(repeats: list[JudgeVerdict], p_value: float, is_proven: bool, alpha: float) -> CellTest:
    item = repeats[0].item
    hits = [verdict.outcome == "right" for verdict in repeats]
    batches = [hits[start : start + _PAPERS_BATCH] for start in range(0, len(hits), _PAPERS_BATCH)]
    papers_test = against_chance([(sum(batch), len(batch)) for batch in batches], alpha)
    right = sum(hits)
    wrong = sum(verdict.outcome == "wrong" for verdict in repeats)
    verdict: CellVerdict = "undecided"
    if is_proven:
        verdict = "mostly right" if right > wrong else "mostly wrong"
    return CellTest(
        id=item.id,
        variant=item.variant,
        condition=item.condition,
        domain=item.case.domain,
        expression=item.case.expression,
        layout=item.case.layout,
        right=right,
        wrong=wrong,
        no_verdict=len(repeats) - right - wrong,
        accuracy=share_of(right, len(repeats)),
        verdict=verdict,
        p_value=p_value,
        e_value=papers_test.e_value,
    )

"""Test claims about conditions, variants, effort and model size. `docs/methods.md` gives the source of each test."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from statistics import fmean

from thinkroom.checks.referents.efforts import EffortLevels
from thinkroom.checks.referents.judge_run import BATCH_CASES, JudgeRun, paired_scores
from thinkroom.checks.referents.result import ClaimTest
from thinkroom.evidence import across_data_sets, against_chance, closed_test, effort_declines, larger_model_tests

HitsByCondition = Mapping[str, Sequence[float]]
"""For each condition, the share of the judge's verdicts that were right on each case, in order."""

_CHANCE = 0.5
"""The accuracy of a guess between the two scores."""


def chance_tests(hits_by_condition: HitsByCondition, alpha: float) -> list[ClaimTest]:
    """Test whether the judge beats a guess in each condition."""
    tests = []
    for condition, hits in hits_by_condition.items():
        batches = [hits[start : start + BATCH_CASES] for start in range(0, len(hits), BATCH_CASES)]
        outcome = against_chance([(sum(batch), len(batch)) for batch in batches], alpha)
        claim = f"{condition} is above chance"
        is_proven = outcome.verdict == "above chance"
        tests.append(ClaimTest("chance", claim, fmean(hits) - _CHANCE, outcome.e_value, is_proven))
    return tests


def condition_tests(hits_by_condition: HitsByCondition, alpha: float) -> list[ClaimTest]:
    """Test whether the judge's accuracy differs between each two conditions."""
    tests = []
    for (first, second), outcome in closed_test(hits_by_condition, alpha).items():
        difference = _difference(hits_by_condition[first], hits_by_condition[second])
        tests.append(ClaimTest("conditions", f"{first} differs from {second}", difference, *outcome))
    return tests


def variant_tests(runs: Sequence[JudgeRun], alpha: float) -> list[ClaimTest]:
    """Test each further variant against the first, with the error rate held over all variants and configurations."""
    pairs_by_claim = {}
    for run in runs:
        first_variant, *other_variants = run.experiment.variants
        for variant in other_variants:
            scores, first_scores = paired_scores(run.scores(variant), run.scores(first_variant))
            pairs_by_claim[f"{run.model.label}: {variant} differs from {first_variant}"] = (scores, first_scores)
    outcomes = across_data_sets(list(pairs_by_claim.values()), alpha=alpha)
    tests = []
    for (claim, pair), (outcome, _) in zip(pairs_by_claim.items(), outcomes, strict=True):
        tests.append(ClaimTest("variant", claim, _difference(*pair), *outcome))
    return tests


def effort_tests(models: Sequence[EffortLevels], alpha: float) -> list[ClaimTest]:
    """Test whether each step up in a model's effort makes it worse."""
    tests = []
    for levels in models:
        for lower, higher in pairwise(levels):
            lower_scores, higher_scores = paired_scores(lower.scores(), higher.scores())
            (outcome,) = effort_declines([lower_scores, higher_scores], alpha=alpha)
            claim = f"{higher.model.label} is worse than {lower.model.label}"
            tests.append(ClaimTest("effort", claim, _difference(higher_scores, lower_scores), *outcome))
    return tests


def size_tests(models: Sequence[EffortLevels], alpha: float) -> list[ClaimTest]:
    """Test whether each model beats the one before it, which is taken to be smaller."""
    tests = []
    for smaller, larger in pairwise(models):
        scores = paired_scores(*(run.scores() for run in smaller + larger))
        smaller_scores = scores[: len(smaller)]
        larger_scores = scores[len(smaller) :]
        beats_worst, beats_best = larger_model_tests(larger_scores, smaller_scores, alpha=alpha)
        small = smaller[0].model.name
        large = larger[0].model.name
        if len(smaller) == len(larger) == 1:  # with one level each, the two tests are the same
            difference = _difference(larger_scores[0], smaller_scores[0])
            tests.append(ClaimTest("size", f"{large} beats {small}", difference, *beats_worst))
        else:
            tests.append(ClaimTest("size", f"every level of {large} beats the worst of {small}", None, *beats_worst))
            tests.append(ClaimTest("size", f"some level of {large} beats the best of {small}", None, *beats_best))
    return tests


def _difference(first: Sequence[float], second: Sequence[float]) -> float | None:
    """Return the first run's mean score less the second's, or None if they share no case."""
    return fmean(first) - fmean(second) if first else None

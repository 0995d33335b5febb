"""What `check referents` finds, and how it follows from the trials."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean
from typing import Literal

from msgspec import Struct

from thinkroom.checks.referents.judge_run import BATCH, Sitting, paired
from thinkroom.checks.referents.rationales import Rationales
from thinkroom.checks.referents.stimuli import CONDITIONS
from thinkroom.checks.shared import Checked
from thinkroom.core.price import Price
from thinkroom.core.result import Interval
from thinkroom.core.shares import Share
from thinkroom.core.unknowns import mean_known
from thinkroom.evidence import (
    across_data_sets,
    against_chance,
    closed_test,
    confidence_sequence,
    effort_declines,
    larger_model_tests,
)
from thinkroom.evidence.balanced import mean_score, reaches


class Test(Struct, frozen=True):
    kind: Literal["chance", "conditions", "effort", "size", "variant"]
    claim: str
    difference: float | None
    e_value: float
    proven: bool


class ReferentsResult(Checked, kw_only=True):
    """The figures are of the first variant. Invalid replies count against accuracy; `outcomes` tells them apart."""

    items: int = 0
    cases: int = 0
    balanced_accuracy: float | None = None
    sensitivity: float | None = None
    specificity: float | None = None
    intervals: dict[str, Interval] = {}
    """Confidence sequences, for new values in these scenarios. `in_general` takes the domain as its unit."""
    gap: float | None = None
    """Transparent less opaque."""
    outcomes: dict[str, int] = {}
    by: dict[str, dict[str, Share]] = {}
    tokens: float | None = None
    """Per trial, as is `usd`."""
    usd: float | None = None
    required: float
    reaches: bool | None = None
    scope: Literal["these scenarios", "such scenarios"] | None = None
    """What the claim in `reaches` covers."""
    cheapest: str | None = None
    """The cheapest configuration that is proven to reach `required`."""
    skipped: list[str] = []
    """Middle effort levels, left out because the ends did not differ."""
    tests: list[Test] = []
    rationales: Rationales | None = None
    models: list["ReferentsResult"] = []


def score(
    sitting: Sitting, price: Price | None, required: float, alpha: float, share_of_alpha: float
) -> ReferentsResult:
    result = ReferentsResult(model=sitting.model.label, required=required, items=len(sitting.trials))
    if not sitting.trials:
        return result
    trials = [trial for trial in sitting.trials if trial.variant == sitting.variants[0]]
    runs = dict(zip(CONDITIONS, zip(*sitting.hits().values(), strict=True), strict=True))
    result.cases = count = len(runs["opaque"])
    result.by = {
        "condition": {
            name: Share(fmean(run), confidence_sequence(sum(run), count, alpha)) for name, run in runs.items()
        },
        "variant": {name: mean_score(sitting.scores(name).values(), alpha) for name in sitting.variants},
        **{trait: _by(sitting, trait, alpha) for trait in ("layout", "expression", "domain")},
    }
    shares = {
        "balanced_accuracy": result.by["variant"][sitting.variants[0]],
        "sensitivity": mean_score(map(fmean, zip(runs["transparent"], runs["opaque"], strict=True)), alpha),
        "specificity": result.by["condition"]["correct_draft"],
    }
    result.balanced_accuracy, result.sensitivity, result.specificity = (share.value for share in shares.values())
    domains = [share.value for share in result.by["domain"].values()]
    result.intervals = {name: s.interval for name, s in (shares | {"in_general": mean_score(domains, alpha)}).items()}
    result.gap = fmean(runs["transparent"]) - fmean(runs["opaque"])
    outcomes = Counter(trial.outcome for trial in trials)
    result.outcomes = {name: outcomes[name] for name in ("right", "wrong", "cut_off", "unparsed", "failed")}
    answered = [trial.usage for trial in trials if trial.outcome != "failed"]
    result.tokens = mean_known([usage.total for usage in answered])
    result.usd = mean_known([price.of(usage) for usage in answered]) if price else None
    result.reaches = sitting.reaches
    if result.reaches is not None:
        general = reaches(domains, required, share_of_alpha) == result.reaches
        result.scope = "such scenarios" if general else "these scenarios"
    for name, run in runs.items():
        batches = (run[start : start + BATCH] for start in range(0, count, BATCH))
        chance = against_chance(((int(sum(batch)), len(batch)) for batch in batches), alpha)
        claim, proven = f"{name} is above chance", chance.verdict == "above chance"
        result.tests.append(Test("chance", claim, fmean(run) - 0.5, chance.e_value, proven))
    for (one, other), found in closed_test(runs, alpha).items():
        result.tests.append(Test("conditions", f"{one} differs from {other}", _gap(runs[one], runs[other]), *found))
    return result


def variant_tests(sittings: Sequence[Sitting], alpha: float) -> list[Test]:
    """Each variant against the first, with the error rate held over all variants and configurations."""
    pairs = {
        f"{sitting.model.label}: {name} differs from {sitting.variants[0]}": paired(
            sitting.scores(name), sitting.scores()
        )
        for sitting in sittings
        for name in sitting.variants[1:]
    }
    found = across_data_sets([(one, other) for one, other in pairs.values()], alpha=alpha)
    return [Test("variant", name, _gap(*runs), *f) for (name, runs), (f, _) in zip(pairs.items(), found, strict=True)]


def ladder_tests(ladders: Sequence[Sequence[Sitting]], alpha: float) -> list[Test]:
    """A ladder is one model's effort levels, rising. Each model is taken to be larger than the one before it."""
    tests = []
    for low, high in (step for ladder in ladders for step in pairwise(ladder)):
        runs = paired(low.scores(), high.scores())
        claim = f"{high.model.label} is worse than {low.model.label}"
        tests.append(Test("effort", claim, _gap(*runs[::-1]), *effort_declines(runs, alpha=alpha)[0]))
    for small, large in pairwise(ladders):
        runs = paired(*(sitting.scores() for sitting in (*small, *large)))
        every, some = larger_model_tests(runs[len(small) :], runs[: len(small)], alpha=alpha)
        larger, smaller = large[0].model.name, small[0].model.name
        if len(runs) == 2:  # with one level each, the two tests are one
            tests.append(Test("size", f"{larger} beats {smaller}", _gap(*runs[::-1]), *every))
            continue
        tests.append(Test("size", f"every level of {larger} beats the worst of {smaller}", None, *every))
        tests.append(Test("size", f"some level of {larger} beats the best of {smaller}", None, *some))
    return tests


def cheapest(results: Sequence[ReferentsResult]) -> str | None:
    able = [result for result in results if result.reaches]
    for costs in ([result.usd for result in able], [result.tokens for result in able]):
        if able and None not in costs:
            return min(zip(costs, able, strict=True), key=lambda pair: pair[0] or 0)[1].model
    return able[0].model if len(able) == 1 else None


def _by(sitting: Sitting, trait: str, alpha: float) -> dict[str, Share]:
    scores, groups = sitting.scores(), dict[str, list[float]]()
    for number, case in {trial.case.number: trial.case for trial in sitting.trials}.items():
        groups.setdefault(getattr(case, trait), []).append(scores[number])
    return {name: mean_score(group, alpha) for name, group in sorted(groups.items())}


def _gap(one: Sequence[float], other: Sequence[float]) -> float | None:
    return fmean(one) - fmean(other) if one else None

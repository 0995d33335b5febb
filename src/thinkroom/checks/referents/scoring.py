"""From one judge's verdicts to its figures, and from several judges' figures to the cheapest that is good enough."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean

from thinkroom.checks.referents.cells import cell_tests
from thinkroom.checks.referents.claims import HitsByCondition, chance_tests, condition_tests
from thinkroom.checks.referents.judge_run import JudgeRun
from thinkroom.checks.referents.result import ReferentsResult
from thinkroom.checks.referents.stimuli import CONDITIONS
from thinkroom.core.call import Usage
from thinkroom.core.price import Price
from thinkroom.core.shares import Share
from thinkroom.core.unknowns import mean_known, total
from thinkroom.evidence import confidence_sequence
from thinkroom.evidence.balanced import mean_score, reaches

NO_VERDICT_OUTCOMES = ("cut_off", "unparsed", "failed")
"""The ways in which a reply can lack a verdict."""


def score_run(run: JudgeRun, price: Price | None) -> ReferentsResult:
    """Return one judge's result, which has no figures if the judge finished no case."""
    experiment = run.experiment
    if not run.verdicts:
        return ReferentsResult(model=run.model.label, required=experiment.required)
    verdicts = run.verdicts_in()
    hits = _hits_by_condition(run)
    breakdowns = _break_down(run, hits)

    balanced_accuracy = breakdowns["variant"][experiment.variants[0]]
    specificity = breakdowns["condition"]["correct_draft"]
    upheld_by_case = [fmean(pair) for pair in zip(hits["transparent"], hits["opaque"], strict=True)]
    sensitivity = mean_score(upheld_by_case, experiment.alpha)
    domain_scores = [share.value for share in breakdowns["domain"].values()]

    outcomes: Counter[str] = Counter(verdict.outcome for verdict in verdicts)
    usages = [verdict.usage for verdict in verdicts if verdict.outcome != "failed"]
    result = ReferentsResult(
        model=run.model.label,
        effort=run.model.settings.effort,
        items=len(run.verdicts) // experiment.samples,
        cases=len(upheld_by_case),
        samples=experiment.samples,
        balanced_accuracy=balanced_accuracy.value,
        sensitivity=sensitivity.value,
        specificity=specificity.value,
        intervals={
            "balanced_accuracy": balanced_accuracy.interval,
            "sensitivity": sensitivity.interval,
            "specificity": specificity.interval,
            "in_general": mean_score(domain_scores, experiment.alpha).interval,
        },
        gap=fmean(hits["transparent"]) - fmean(hits["opaque"]),
        outcomes={outcome: outcomes[outcome] for outcome in ("right", "wrong", *NO_VERDICT_OUTCOMES)},
        by=breakdowns,
        tokens=mean_known([usage.total for usage in usages]),
        output_tokens=mean_known([usage.output for usage in usages]),
        reasoning_tokens=_mean_reasoning_tokens(usages),
        usd=mean_known([price.of(usage) for usage in usages]) if price else None,
        required=experiment.required,
        reaches=run.reaches,
        tests=chance_tests(hits, experiment.alpha) + condition_tests(hits, experiment.alpha),
        cells=cell_tests(run),
    )
    if run.reaches is not None:
        # The claim goes beyond these scenarios only if it is also proven with each domain as a single observation.
        reaches_in_general = reaches(domain_scores, experiment.required, experiment.alpha_per_judge)
        result.scope = "such scenarios" if reaches_in_general == run.reaches else "these scenarios"
    return result


def _mean_reasoning_tokens(usages: Sequence[Usage]) -> float | None:
    """Return the mean, or None if any reply lacks the count.

    A provider may leave it out just where the model did not think, so a mean of the others would be too high.
    """
    tokens = total(usage.reasoning for usage in usages)
    return tokens / len(usages) if usages and tokens is not None else None


def _hits_by_condition(run: JudgeRun) -> HitsByCondition:
    cases = run.hits().values()
    return {condition: [hits[condition] for hits in cases] for condition in CONDITIONS}


def _break_down(run: JudgeRun, hits_by_condition: HitsByCondition) -> dict[str, dict[str, Share]]:
    """Return the plain accuracy in each condition, and the balanced accuracy in each other kind of group."""
    alpha = run.experiment.alpha
    by_condition = {
        condition: Share(fmean(hits), confidence_sequence(sum(hits), len(hits), alpha))
        for condition, hits in hits_by_condition.items()
    }
    return {
        "condition": by_condition,
        "variant": {variant: mean_score(run.scores(variant).values(), alpha) for variant in run.experiment.variants},
        "layout": _accuracy_by("layout", run),
        "expression": _accuracy_by("expression", run),
        "domain": _accuracy_by("domain", run),
    }


def _accuracy_by(trait: str, run: JudgeRun) -> dict[str, Share]:
    """Return the balanced accuracy for each value of one of the cases' attributes."""
    cases = {verdict.item.case.number: verdict.item.case for verdict in run.verdicts}
    groups = defaultdict(list)
    for number, score in run.scores().items():
        groups[getattr(cases[number], trait)].append(score)
    return {value: mean_score(groups[value], run.experiment.alpha) for value in sorted(groups)}


def cheapest_judge(results: Sequence[ReferentsResult]) -> str | None:
    """Return the cheapest judge that is proven to reach the requirement: by dollars if possible, and else by tokens.

    It is None if no judge is, or if several are and their costs cannot be compared.
    """
    good_enough = [result for result in results if result.reaches]
    if not good_enough:
        return None
    if all(result.usd is not None for result in good_enough):
        return min(good_enough, key=lambda result: result.usd or 0).model
    if all(result.tokens is not None for result in good_enough):
        return min(good_enough, key=lambda result: result.tokens or 0).model
    return good_enough[0].model if len(good_enough) == 1 else None

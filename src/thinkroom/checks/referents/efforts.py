"""Try one model at several levels of reasoning effort, and skip the middle levels where effort makes no difference."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

from msgspec import structs

from thinkroom.checks.referents.judge_run import JudgeRun, paired_scores
from thinkroom.checks.referents.options import ReferentsOptions
from thinkroom.core.errors import InputError
from thinkroom.evidence import paired_e_value
from thinkroom.models import Model
from thinkroom.models.settings import EFFORTS
from thinkroom.runtime.naming import open_models
from thinkroom.runtime.scope import Scope

EffortLevels = list[JudgeRun]
"""The runs of one model that differ only in effort, from the least effort to the most."""


def with_each_effort(options: ReferentsOptions) -> ReferentsOptions:
    """Return the options with each model, and its price, repeated for each level of `--effort`."""
    if not options.efforts:
        return options
    for model in open_models(options):
        if not model.provider or model.settings.effort:
            raise InputError(
                f"--effort cannot set the effort of {model.label}. Name a provider's model without effort=."
            )
    levels = list(dict.fromkeys(options.efforts))
    return replace(
        options,
        model=[f"{name},effort={level}" for name in options.named_models for level in levels],
        prices=[price for price in options.prices for _ in levels],
    )


def group_by_model(runs: Sequence[JudgeRun]) -> list[EffortLevels]:
    """Return the runs of each model, with the models in the order in which they were named."""
    groups: dict[Hashable, EffortLevels] = {}
    for run in runs:
        groups.setdefault(_identity_without_effort(run.model), []).append(run)
    return [sorted(levels, key=_rank_of_effort) for levels in groups.values()]


def _identity_without_effort(model: Model) -> Hashable:
    """Return a key that configurations share if they differ only in effort. One with no effort set stands alone."""
    if not model.settings.effort:
        return model
    return model.provider, model.name, structs.replace(model.settings, effort=None)


def _rank_of_effort(run: JudgeRun) -> int:
    return EFFORTS.index(run.model.settings.effort or "none")


async def run_levels(scope: Scope, levels: EffortLevels) -> tuple[EffortLevels, EffortLevels]:
    """Run the lowest and highest levels, then those between if need be. Return the levels run and those skipped."""
    lowest = levels[0]
    highest = levels[-1]
    middle = levels[1:-1]
    await lowest.judge_cases(scope)
    if highest is not lowest:
        await highest.judge_cases(scope)
    # Only a real comparison of the two ends can rule the middle out, and a dry or stopped run has none.
    may_skip = lowest.experiment.stops_early and not scope.dry_run and not scope.stopped
    if middle and may_skip and not _differ(lowest, highest):
        return [lowest, highest], middle
    for run in middle:
        await run.judge_cases(scope)
    return levels, []


def _differ(first: JudgeRun, second: JudgeRun) -> bool:
    """Return whether two runs stand differently to the requirement, or are proven to differ in accuracy."""
    if first.reaches != second.reaches:
        return True
    first_scores, second_scores = paired_scores(first.scores(), second.scores())
    return paired_e_value(first_scores, second_scores) >= 1 / first.experiment.alpha

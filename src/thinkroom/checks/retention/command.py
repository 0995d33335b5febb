"""`check retention`: how many findings survive this model's summaries, alone and in a tree?"""

import math
from collections.abc import Iterator, Sequence

from thinkroom.checks.retention.facts import MOST_FACTS, Fact, plant_facts, prompt_for_notes
from thinkroom.checks.retention.options import RetentionOptions
from thinkroom.checks.retention.result import RetentionPoint, RetentionResult, TwoTierResult
from thinkroom.checks.retention.summariser import FactsKept, Summariser
from thinkroom.checks.shared import ModelInScope, export_items, models_to_check, numbered_in_turn
from thinkroom.core.shares import Share, mean_share
from thinkroom.delegation.constants import PAPER, Traits, traits_of
from thinkroom.delegation.curve import FEWEST, fit_curve
from thinkroom.runtime.declare import check_range
from thinkroom.runtime.scope import command_scope

_DEFAULT_SIZES = (1, 2, 4, 8, 16, 32, 64)
"""The findings to a summary. They double, since the curve that is fitted to them is a power law."""

_DEFAULT_ITEMS_PER_SIZE = 20
"""The summaries of each size without `--limit`. More would narrow the intervals, and cost more."""

_ITEMS_PER_TREE = 20
"""Without `--trees`, one tree is run for this many items. A tree takes many calls, and only tests the forecast."""

_MAX_ITEMS = 100_000
"""The highest `--limit`, since all the items are held in memory."""

_LOSSLESS_SHARE = 0.95
"""A size at which this share of findings is kept counts as lossless, which allows for the odd slip."""


async def check_retention(options: RetentionOptions) -> RetentionResult:
    """Export the items if that is asked for, and measure each model on them in turn."""
    check_range("--limit", options.limit, 1, _MAX_ITEMS)
    for size in options.sizes:
        check_range("--size", size, 1, MOST_FACTS)
    models = models_to_check(options)
    items = _make_items(options)
    exported = export_items(options.export, _exported_rows(items, options.words))
    results = []
    async with command_scope(options) as scope:
        for model in models:
            results.append(await _check_model(ModelInScope(scope, model, options.system), options, items))
    result = results[0] if len(results) == 1 else RetentionResult(models=results, words=options.words)
    result.exported = exported
    return scope.billed(result)


def _make_items(options: RetentionOptions) -> list[list[Fact]]:
    """Return the facts of each summary."""
    sizes = sorted(set(options.sizes or _DEFAULT_SIZES))
    total = options.limit or _DEFAULT_ITEMS_PER_SIZE * len(sizes)
    seed = options.seed or 0
    return [plant_facts(size, f"{seed} {size} {number}") for size, number in numbered_in_turn(sizes, total)]


def _make_tree_items(options: RetentionOptions, items: list[list[Fact]]) -> list[list[Fact]]:
    """Return the facts of each tree: the largest square number within the sizes tried, and at least two by two."""
    trees = len(items) // _ITEMS_PER_TREE if options.trees is None else options.trees
    largest_size = max(len(facts) for facts in items)
    fan_out = max(2, math.isqrt(largest_size))
    seed = options.seed or 0
    return [plant_facts(fan_out**2, f"{seed} tree {number}") for number in range(trees)]


def _exported_rows(items: list[list[Fact]], words: int) -> Iterator[dict[str, object]]:
    for number, facts in enumerate(items):
        figures = {fact.name: fact.value for fact in facts}
        yield {"id": number, "question": prompt_for_notes(facts, words), "facts": figures}


async def _check_model(model: ModelInScope, options: RetentionOptions, items: list[list[Fact]]) -> RetentionResult:
    """Return one model's result, which has no figures in a dry run."""
    summariser = Summariser(model, options.words)
    summaries = await summariser.run_flat("Summarising", items)
    tree_items = _make_tree_items(options, items)
    trees = await summariser.run_trees(tree_items)
    flat_runs = await summariser.run_flat("Running flat", tree_items)
    if model.scope.dry_run:
        return RetentionResult(model=model.label, words=options.words)

    constants = fit_curve(summaries)
    traits = traits_of(PAPER | constants) if constants else None
    curve = _curve(summaries, traits)
    result = RetentionResult(
        model=model.label,
        items=len(summaries),
        words=options.words,
        constants=constants,
        lossless_plateau=_lossless_plateau(curve) if curve else None,
        curve=curve,
        two_tiers=_two_tiers(trees, flat_runs, traits) if trees else None,
        cut_off=summariser.cut_off,
        failed=summariser.failed,
        overlong=summariser.overlong,
    )
    for warning in _warnings(result):
        model.scope.warn(warning)
    return result


def _curve(summaries: Sequence[FactsKept], traits: Traits | None) -> list[RetentionPoint]:
    """Return a point for each size, from the smallest up. `traits` holds the fitted curve, if one fits."""
    points = []
    for size in sorted({summary.given for summary in summaries}):
        of_size = [summary for summary in summaries if summary.given == size]
        fitted = traits.retention(size) if traits else None
        points.append(RetentionPoint(size, len(of_size), _share_kept(of_size), fitted))
    return points


def _lossless_plateau(curve: Sequence[RetentionPoint]) -> int:
    """Return the last size before the first that loses findings, or 0 if the smallest does."""
    plateau = 0
    for point in curve:
        if point.kept.value < _LOSSLESS_SHARE:
            break
        plateau = point.findings
    return plateau


def _two_tiers(trees: Sequence[FactsKept], flat_runs: Sequence[FactsKept], traits: Traits | None) -> TwoTierResult:
    """Return what the trees kept, beside what the fitted curve forecasts and what one agent kept."""
    findings = trees[0].given
    fan_out = math.isqrt(findings)
    forecast = None
    forecast_by_findings = None
    if traits:
        kept_by_worker = traits.retention(fan_out)
        forecast = kept_by_worker**2
        if kept_by_worker:
            forecast_by_findings = kept_by_worker * traits.retention(kept_by_worker * findings)
    return TwoTierResult(
        fan_out=fan_out,
        trees=len(trees),
        kept=_share_kept(trees),
        forecast=forecast,
        forecast_by_findings=forecast_by_findings,
        flat=_share_kept(flat_runs) if flat_runs else None,
    )


def _share_kept(outcomes: Sequence[FactsKept]) -> Share:
    """Return the mean share kept by summaries that were all given the same number of facts."""
    return mean_share([outcome.kept / outcome.given for outcome in outcomes], outcomes[0].given)


def _warnings(result: RetentionResult) -> Iterator[str]:
    name = result.model
    if result.failed:
        yield f"{result.failed} calls to {name} failed or had no room; the figures leave them out."
    if result.cut_off:
        yield f"The cap cut off {result.cut_off} summaries of {name}, which lowers what they keep."
    if result.overlong:
        yield f"{result.overlong} summaries of {name} ran well past --words, which raises what they keep."
    if result.curve and not result.constants:
        yield f"No curve fits {name}: that takes {FEWEST} sizes, {FEWEST} summaries each and a fact kept."
    elif result.constants and "crowding" not in result.constants:
        yield f"{name} lost next to nothing, so its crowding is unknown. Add a larger --size."

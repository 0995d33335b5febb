"""`check referents`: which is the cheapest judge that settles rightly what a word such as "previous" refers to?"""

from collections.abc import Collection, Iterator, Sequence

from thinkroom.checks.referents.cells import samples_to_prove_a_cell
from thinkroom.checks.referents.claims import effort_tests, size_tests, variant_tests
from thinkroom.checks.referents.efforts import EffortLevels, group_by_model, run_levels, with_each_effort
from thinkroom.checks.referents.frames import FRAMES
from thinkroom.checks.referents.judge_run import JudgeExperiment, JudgeRun, items_of
from thinkroom.checks.referents.options import ReferentsOptions
from thinkroom.checks.referents.rationales import label_rationales
from thinkroom.checks.referents.result import ClaimTest, ReferentsResult
from thinkroom.checks.referents.scenarios import SCENARIOS, Scenario
from thinkroom.checks.referents.scoring import NO_VERDICT_OUTCOMES, cheapest_judge, score_run
from thinkroom.checks.referents.stimuli import CONDITIONS, VARIANTS, make_case, right_score
from thinkroom.checks.shared import ModelInScope, export_items, models_to_check
from thinkroom.core.errors import InputError
from thinkroom.models import Model
from thinkroom.models.settings import EFFORTS
from thinkroom.questions import read_records
from thinkroom.runtime.declare import check_range
from thinkroom.runtime.naming import open_named
from thinkroom.runtime.scope import Scope, command_scope

_DEFAULT_CASES = 168
"""The most cases for a judge without `--limit`. That is six batches, and a multiple of the built-in scenarios."""

_CASES_PER_SCENARIO = 2
"""A scenario comes up in a pair of cases, one in each layout."""

_DEFAULT_VARIANTS = ("primary", "ablation")
"""The two variants that the paper has."""

_MAX_REPLIES = 1_000_000
"""The most items times `--samples`, since all of a judge's verdicts are held in memory."""


async def check_referents(options: ReferentsOptions) -> ReferentsResult:
    """Export the items if that is asked for, run each judge on them, and compare the judges."""
    _check_options(options)
    models = models_to_check(with_each_effort(options), input_file=options.scenarios)
    labeller = open_named(options.judge, options.base_url) if options.judge else None
    auditor = open_named(options.auditor, options.base_url) if options.auditor else None
    scenarios = list(SCENARIOS)
    if options.scenarios:
        scenarios += read_records(options.scenarios, Scenario)
    experiment = _make_experiment(options, scenarios, judges=len(models))
    exported = export_items(options.export, _exported_rows(experiment))

    runs_by_model: list[EffortLevels] = []
    skipped: list[JudgeRun] = []
    results = []
    async with command_scope(options) as scope:
        for levels in group_by_model([JudgeRun(model, experiment) for model in models]):
            levels_run, levels_skipped = await run_levels(scope, levels)
            runs_by_model.append(levels_run)
            skipped += levels_skipped
        for levels in runs_by_model:
            for run in levels:
                results.append(await _result_of(run, scope, labeller, auditor, seed=options.seed or 0))

    for warning in _warnings(options, experiment, len(scenarios), results):
        scope.warn(warning)
    result = results[0] if len(results) == 1 else ReferentsResult(models=results, required=options.required)
    if not scope.dry_run:
        result.tests += _compare_runs(runs_by_model, options.alpha)
    result.cheapest = cheapest_judge(results)
    result.skipped = [run.model.label for run in skipped]
    result.exported = exported
    return scope.billed(result)


def _check_options(options: ReferentsOptions) -> None:
    _check_choices("--effort", options.efforts, EFFORTS)
    _check_choices("--variant", options.variants, VARIANTS)
    _check_choices("--expression", options.expressions, FRAMES)
    if options.auditor and not options.judge:
        raise InputError("--auditor checks the labels of --judge. Name that model too.")
    check_range("--limit", options.limit, len(CONDITIONS), _MAX_REPLIES // options.samples)


def _check_choices(flag: str, given: Sequence[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            raise InputError(f"{flag} is {name!r}. Choose from {', '.join(known)}.")


def _wanted_variants(options: ReferentsOptions) -> list[str]:
    return list(dict.fromkeys(options.variants or _DEFAULT_VARIANTS))


def _make_experiment(options: ReferentsOptions, scenarios: Sequence[Scenario], judges: int) -> JudgeExperiment:
    """Return the cases and variants to run. `--limit` counts items, and leaves out any variant that does not fit."""
    variants = _wanted_variants(options)
    if options.limit:
        variants = variants[: options.limit // len(CONDITIONS)]
        case_count = options.limit // (len(variants) * len(CONDITIONS))
    else:
        case_count = max(_DEFAULT_CASES, _CASES_PER_SCENARIO * len(scenarios))
    expressions = list(dict.fromkeys(options.expressions or FRAMES))
    return JudgeExperiment(
        cases=[make_case(number, options.seed or 0, scenarios, expressions) for number in range(case_count)],
        variants=variants,
        samples=options.samples,
        system=options.system,
        required=options.required,
        alpha=options.alpha,
        alpha_per_judge=options.alpha / max(1, judges),
        stops_early=not options.full,
    )


def _exported_rows(experiment: JudgeExperiment) -> Iterator[dict[str, object]]:
    for item in items_of(experiment.cases, experiment.variants):
        yield {
            "id": item.id,
            "question": item.prompt,
            "answer": right_score(item.condition),
            "condition": item.condition,
            "variant": item.variant,
            "domain": item.case.domain,
            "expression": item.case.expression,
            "layout": item.case.layout,
        }


async def _result_of(
    run: JudgeRun, scope: Scope, labeller: Model | None, auditor: Model | None, seed: int
) -> ReferentsResult:
    """Return one judge's result, with its rationales labelled if there is a labeller. A dry run's has no figures."""
    rationales = None
    if labeller:
        # `--system` is meant for the judges under test, so these two models do not get it.
        auditor_in_scope = ModelInScope(scope, auditor) if auditor else None
        rationales = await label_rationales(run.verdicts, ModelInScope(scope, labeller), auditor_in_scope, seed)
    if scope.dry_run:
        return ReferentsResult(model=run.model.label, required=run.experiment.required)
    result = score_run(run, await scope.price(run.model))
    result.rationales = rationales
    return result


def _compare_runs(runs_by_model: Sequence[EffortLevels], alpha: float) -> list[ClaimTest]:
    """Return the tests of variants, effort and model size, over the runs that finished at least one case."""
    models = []
    for levels in runs_by_model:
        with_verdicts = [run for run in levels if run.verdicts]
        if with_verdicts:
            models.append(with_verdicts)
    runs = [run for levels in models for run in levels]
    return variant_tests(runs, alpha) + effort_tests(models, alpha) + size_tests(models, alpha)


def _warnings(
    options: ReferentsOptions, experiment: JudgeExperiment, scenario_count: int, results: Sequence[ReferentsResult]
) -> Iterator[str]:
    left_out = [variant for variant in _wanted_variants(options) if variant not in experiment.variants]
    if left_out:
        yield f"--limit leaves no room for the variant {left_out[0]}."
    samples_needed = samples_to_prove_a_cell(experiment)
    if results and 1 < experiment.samples < samples_needed:
        yield (
            f"{experiment.samples} samples are too few to prove anything of one item among {experiment.item_count:,}. "
            f"That takes --samples {samples_needed} or more."
        )
    for result in results:
        if options.scenarios and 0 < result.cases < _CASES_PER_SCENARIO * scenario_count:
            yield f"{result.model} stopped before it had seen every scenario. --full goes through them all."
        without_verdict = sum(result.outcomes.get(outcome, 0) for outcome in NO_VERDICT_OUTCOMES)
        if without_verdict:
            replies = sum(result.outcomes.values())
            kinds = ", ".join(f"{result.outcomes[kind]} {kind.replace('_', ' ')}" for kind in NO_VERDICT_OUTCOMES)
            yield (
                f"{without_verdict} of {replies} replies of {result.model} gave no verdict ({kinds}), "
                "and count against it."
            )

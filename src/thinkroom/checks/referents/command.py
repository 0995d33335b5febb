"""The experiment: which items, which configurations, and in what order."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from msgspec.structs import replace as with_fields

from thinkroom.checks.referents.frames import FRAMES
from thinkroom.checks.referents.judge_run import Sitting, paired
from thinkroom.checks.referents.options import ReferentsOptions
from thinkroom.checks.referents.rationales import label
from thinkroom.checks.referents.result import ReferentsResult, cheapest, ladder_tests, score, variant_tests
from thinkroom.checks.referents.scenarios import SCENARIOS, Scenario
from thinkroom.checks.referents.stimuli import CONDITIONS, VARIANTS, Case, make_case, right_score
from thinkroom.checks.shared import export_items, models_to_check, one_or_many
from thinkroom.core.errors import InputError
from thinkroom.evidence import paired_e_value
from thinkroom.models import Model
from thinkroom.models.settings import EFFORTS
from thinkroom.questions import read_records
from thinkroom.runtime.declare import check_range
from thinkroom.runtime.naming import open_models, open_named
from thinkroom.runtime.scope import command_scope

CASES = 168
MOST_ITEMS = 1_000_000


def _check_names(options: ReferentsOptions) -> None:
    for flag, given, known in (
        ("--effort", options.efforts, EFFORTS),
        ("--variant", options.variants, VARIANTS),
        ("--expression", options.expressions, FRAMES),
    ):
        if unknown := [name for name in given if name not in known]:
            raise InputError(f"{flag} is {unknown[0]!r}. Choose from {', '.join(known)}.")
    if options.auditor and not options.judge:
        raise InputError("--auditor checks the labels of --judge. Name that model too.")


async def check_referents(options: ReferentsOptions) -> ReferentsResult:
    _check_names(options)
    check_range("--limit", options.limit, len(CONDITIONS), MOST_ITEMS)
    models = models_to_check(_at_efforts(options, options.efforts), options.export, options.scenarios)
    judge, auditor = (open_named(name, options.base_url) if name else None for name in (options.judge, options.auditor))
    wanted = list(dict.fromkeys(options.variants or VARIANTS[:2]))
    variants = wanted[: options.limit and options.limit // len(CONDITIONS)]
    scenarios = [*SCENARIOS, *(read_records(options.scenarios, Scenario) if options.scenarios else ())]
    cases = _cases(options, scenarios, len(variants))
    exported = export_items(options.export, _rows(cases, variants))
    ladders = _ladders([Sitting(model, variants) for model in models])
    own_alpha, skipped = options.alpha / max(1, len(models)), []
    async with command_scope(options) as scope:
        for ladder in ladders:
            low, high, middle = ladder[0], ladder[-1], ladder[1:-1]
            for sitting in (low, high)[: len(ladder)]:
                await sitting.sit(scope, options, cases, options.required, own_alpha, not options.full)
            if middle and not (options.full or scope.dry_run or scope.stopped or _differ(low, high, options.alpha)):
                skipped += [sitting.model.label for sitting in middle]
                ladder[1:-1] = []
            for sitting in ladder[1:-1]:
                await sitting.sit(scope, options, cases, options.required, own_alpha, not options.full)
        results = []
        for sitting in (sitting for ladder in ladders for sitting in ladder):
            rationales = await label(scope, options, sitting.trials, judge, auditor) if judge else None
            if scope.dry_run:
                sitting.trials, rationales = [], None
            results.append(score(sitting, await scope.price(sitting.model), options.required, options.alpha, own_alpha))
            results[-1].rationales = rationales
    if wanted != variants:
        scope.warn(f"--limit leaves no room for the variant {wanted[len(variants)]}.")
    for one in results:
        if options.scenarios and 0 < one.cases < 2 * len(scenarios):
            scope.warn(f"{one.model} stopped before it had seen every scenario. --full goes through them all.")
        if invalid := sum(one.outcomes.get(name, 0) for name in ("cut_off", "unparsed", "failed")):
            scope.warn(f"{invalid} of {3 * one.cases} replies of {one.model} gave no verdict, and count against it.")
    result = one_or_many(results, ReferentsResult(models=results, required=options.required))
    ladders = [kept for ladder in ladders if (kept := [sitting for sitting in ladder if sitting.trials])]
    result.tests += variant_tests([sitting for ladder in ladders for sitting in ladder], options.alpha)
    result.tests += ladder_tests(ladders, options.alpha)
    result.cheapest, result.skipped, result.exported = cheapest(results), skipped, exported
    return scope.billed(result)


def _cases(options: ReferentsOptions, scenarios: Sequence[Scenario], variants: int) -> list[Case]:
    count = options.limit // (variants * len(CONDITIONS)) if options.limit else max(CASES, 2 * len(scenarios))
    expressions = list(dict.fromkeys(options.expressions or FRAMES))
    return [make_case(number, options.seed or 0, scenarios, expressions) for number in range(count)]


def _rows(cases: Sequence[Case], variants: Sequence[str]) -> Iterator[dict[str, object]]:
    for case, variant, condition in product(cases, variants, CONDITIONS):
        yield {
            "id": case.id(condition, variant),
            "question": case.prompt(condition, variant),
            "answer": right_score(condition),
            "condition": condition,
            "variant": variant,
            **{trait: getattr(case, trait) for trait in ("domain", "expression", "layout")},
        }


def _at_efforts(options: ReferentsOptions, efforts: Sequence[str]) -> ReferentsOptions:
    if not efforts:
        return options
    models = open_models(options)
    if fixed := next((model for model in models if not model.provider or model.settings.effort), None):
        raise InputError(f"--effort cannot set the effort of {fixed.label}. Name a provider's model without effort=.")
    levels = list(dict.fromkeys(efforts))
    return replace(
        options,
        model=[f"{name},effort={level}" for name in options.named_models for level in levels],
        prices=[price for price in options.prices for _ in levels],
    )


def _ladders(sittings: Sequence[Sitting]) -> list[list[Sitting]]:
    """Configurations that differ only in effort, from the least to the most."""

    def family(model: Model) -> object:
        return (
            (model.provider, model.name, with_fields(model.settings, effort=None)) if model.settings.effort else model
        )

    ladders: dict[object, list[Sitting]] = {}
    for sitting in sittings:
        ladders.setdefault(family(sitting.model), []).append(sitting)
    return [sorted(own, key=lambda s: EFFORTS.index(s.model.settings.effort or "none")) for own in ladders.values()]


def _differ(low: Sitting, high: Sitting, alpha: float) -> bool:
    first, second = paired(low.scores(), high.scores())
    return low.reaches != high.reaches or paired_e_value(first, second) >= 1 / alpha

"""The experiment: which items, which configurations, and in what order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

from msgspec.structs import replace as with_fields

from thinkroom.checks.referents.frames import FRAMES
from thinkroom.checks.referents.judge_run import Sitting, paired
from thinkroom.checks.referents.rationales import label
from thinkroom.checks.referents.result import ReferentsResult, cheapest, ladder_tests, score, variant_tests
from thinkroom.checks.referents.scenarios import SCENARIOS, Scenario
from thinkroom.checks.referents.stimuli import CONDITIONS, VARIANTS, Case, make_case, right_score
from thinkroom.checks.shared import Export, export_items, models_to_check, one_or_many
from thinkroom.core.errors import InputError
from thinkroom.evidence import paired_e_value
from thinkroom.models import Model, ModelLike
from thinkroom.models.settings import EFFORTS
from thinkroom.questions import read_records
from thinkroom.runtime.inputs import File
from thinkroom.runtime.options import Options, billed, check_range

CASES = 168
MOST_ITEMS = 1_000_000


@dataclass(frozen=True, kw_only=True)
class Design:
    efforts: Sequence[str] = ()
    required: float = 0.9
    alpha: float = 0.05
    variants: Sequence[str] = ()
    expressions: Sequence[str] = ()
    scenarios: File | None = None
    full: bool = False
    judge: ModelLike | None = None
    auditor: ModelLike | None = None
    export: Export = None

    def __post_init__(self) -> None:
        check_range("--required", self.required, 0.01, 0.99)
        check_range("--alpha", self.alpha, 1e-9, 0.5)
        for flag, given, known in (
            ("--effort", self.efforts, EFFORTS),
            ("--variant", self.variants, VARIANTS),
            ("--expression", self.expressions, FRAMES),
        ):
            if unknown := [name for name in given if name not in known]:
                raise InputError(f"{flag} is {unknown[0]!r}. Choose from {', '.join(known)}.")
        if self.auditor and not self.judge:
            raise InputError("--auditor checks the labels of --judge. Name that model too.")


async def check_referents(options: Options, design: Design) -> ReferentsResult:
    check_range("--limit", options.limit, len(CONDITIONS), MOST_ITEMS)
    models = models_to_check(_at_efforts(options, design.efforts), design.export, design.scenarios)
    judge, auditor = (options.open(name) if name else None for name in (design.judge, design.auditor))
    wanted = list(dict.fromkeys(design.variants or VARIANTS[:2]))
    variants = wanted[: options.limit and options.limit // len(CONDITIONS)]
    scenarios = [*SCENARIOS, *(read_records(design.scenarios, Scenario) if design.scenarios else ())]
    cases = _cases(options, design, scenarios, len(variants))
    exported = export_items(design.export, _rows(cases, variants))
    ladders = _ladders([Sitting(model, variants) for model in models])
    own_alpha, skipped = design.alpha / max(1, len(models)), []
    async with options.gate() as gate:
        for ladder in ladders:
            low, high, middle = ladder[0], ladder[-1], ladder[1:-1]
            for sitting in (low, high)[: len(ladder)]:
                await sitting.sit(gate, options, cases, design.required, own_alpha, not design.full)
            if middle and not (design.full or gate.dry_run or gate.stopped or _differ(low, high, design.alpha)):
                skipped += [sitting.model.label for sitting in middle]
                ladder[1:-1] = []
            for sitting in ladder[1:-1]:
                await sitting.sit(gate, options, cases, design.required, own_alpha, not design.full)
        results = []
        for sitting in (sitting for ladder in ladders for sitting in ladder):
            rationales = await label(gate, options, sitting.trials, judge, auditor) if judge else None
            if gate.dry_run:
                sitting.trials, rationales = [], None
            results.append(score(sitting, gate.price(sitting.model), design.required, design.alpha, own_alpha))
            results[-1].rationales = rationales
    if wanted != variants:
        gate.warn(f"--limit leaves no room for the variant {wanted[len(variants)]}.")
    for one in results:
        if design.scenarios and 0 < one.cases < 2 * len(scenarios):
            gate.warn(f"{one.model} stopped before it had seen every scenario. --full goes through them all.")
        if invalid := sum(one.outcomes.get(name, 0) for name in ("cut_off", "unparsed", "failed")):
            gate.warn(f"{invalid} of {3 * one.cases} replies of {one.model} gave no verdict, and count against it.")
    result = one_or_many(results, ReferentsResult(models=results, required=design.required))
    ladders = [kept for ladder in ladders if (kept := [sitting for sitting in ladder if sitting.trials])]
    result.tests += variant_tests([sitting for ladder in ladders for sitting in ladder], design.alpha)
    result.tests += ladder_tests(ladders, design.alpha)
    result.cheapest, result.skipped, result.exported = cheapest(results), skipped, exported
    return billed(result, gate)


def _cases(options: Options, design: Design, scenarios: Sequence[Scenario], variants: int) -> list[Case]:
    count = options.limit // (variants * len(CONDITIONS)) if options.limit else max(CASES, 2 * len(scenarios))
    expressions = list(dict.fromkeys(design.expressions or FRAMES))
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


def _at_efforts(options: Options, efforts: Sequence[str]) -> Options:
    if not efforts:
        return options
    models = options.open_models()
    if fixed := next((model for model in models if not model.provider or model.settings.effort), None):
        raise InputError(f"--effort cannot set the effort of {fixed.label}. Name a provider's model without effort=.")
    levels = list(dict.fromkeys(efforts))
    return replace(
        options,
        model=[f"{name},effort={level}" for name in options.named for level in levels],
        prices=[price for price in options.price_list for _ in levels],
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

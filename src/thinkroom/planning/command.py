"""Probe the models, forecast every candidate, and recommend one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from thinkroom.core.amount import parse_amount, parse_tokens
from thinkroom.core.errors import InputError
from thinkroom.core.plan import Candidate, PlanData
from thinkroom.core.question import Question
from thinkroom.core.spec import MESSAGE, MOST_CALLS, Spec, parse_spec
from thinkroom.core.words import points
from thinkroom.forecast import choice
from thinkroom.forecast.intervals import accuracy_interval, gap_interval
from thinkroom.forecast.option import Arm, Option
from thinkroom.forecast.synergy import closed_form
from thinkroom.forecast.voting import vote_option
from thinkroom.models import Replay
from thinkroom.planning import advice, probing, revising
from thinkroom.planning.candidates import Study
from thinkroom.planning.confirm import PROBE_SHARE, confirm, held_back
from thinkroom.planning.reading_advice import reading_advice
from thinkroom.runtime.inputs import Inputs, Sources, fingerprint, load, select
from thinkroom.runtime.options import Options, billed, check_range

MAX_CALLS = 40


@dataclass(frozen=True, kw_only=True)
class Wishes:
    """What `plan` takes besides the shared options."""

    budget: str | float | None = None
    tolerance: float = 0.5
    max_calls: int | None = None
    strategies: Sequence[str] = ()
    samples: int | None = None
    cap: str | int | None = None
    revisions: int | None = None
    confirm: bool = False

    def __post_init__(self) -> None:
        check_range("--tolerance", self.tolerance, 0, 100)
        check_range("--max-calls", self.max_calls, 1, MOST_CALLS)
        check_range("--samples", self.samples, 1, MOST_CALLS)
        check_range("--revisions", self.revisions, 0, 10**6)


async def plan(sources: Sources, options: Options, wishes: Wishes) -> PlanData:
    inputs = load(sources, options)
    inputs.require_models()
    inputs.require_gold("a plan needs answers to grade its probe")
    specs = _specs(wishes, len(inputs.models))
    result = PlanData(
        models=[model.label for model in inputs.models],
        task=inputs.task,
        window=options.window_tokens,
        budget=None if wishes.budget is None else parse_amount(wishes.budget, "--budget"),
        tolerance=wishes.tolerance,
        warnings=inputs.warnings,
    )
    live = not all(isinstance(model, Replay) for model in inputs.models)
    seed = options.seed or 0
    questions = _probe_questions(inputs, options, wishes, live)
    unseen = held_back(inputs, questions) if wishes.confirm else []
    if unseen and not live:  # the confirmation replays the recommendation, so it cannot need more than was recorded
        recorded = min(len(m.recording(q)) for m in inputs.models if isinstance(m, Replay) for q in unseen)
        wishes = replace(wishes, max_calls=wishes.max_calls or min(MAX_CALLS, max(1, recorded)))
    async with options.gate() as gate:
        if result.budget and result.budget.unit == "usd" and not all(map(gate.price, inputs.models)):
            raise InputError("--budget is in money, but a model has no known price. Give it with --price.")
        cap = _probe_cap(wishes, specs, inputs, live)
        probes = await probing.probe(gate, inputs, questions, wishes.samples, Spec.of("single", cap=cap))
        if probes:
            result.tokens_basis = probing.tokens_basis(probes)
            calls = max((spec.most_calls(len(probes)) for spec in specs), default=wishes.max_calls or MAX_CALLS)
            study = Study(gate, inputs, result, probes, calls, seed)
            if not gate.dry_run:
                result.probes = [probing.summarise(rows, arm) for rows, arm in zip(probes, study.arms, strict=True)]
                _set_cost(result, study.arms, specs)
            revisions = revising.QUESTIONS if wishes.revisions is None else wishes.revisions
            wanted = study.named(specs) or list(study.beyond_votes(revisions))
            await study.probe_for(wanted, revisions, wishes.samples, cap)
            if not gate.dry_run and (found := study.options(wanted) if specs else study.grid(study.options(wanted))):
                _decide(study, found)
                result.confirmation = await confirm(gate, inputs, result, unseen, seed) if unseen else None
    if gate.dry_run:
        result.revisions = []
        result.warnings += ["The bound leaves out --confirm, whose cost depends on the plan."] * wishes.confirm
    return billed(result, gate)


def _probe_questions(inputs: Inputs, options: Options, wishes: Wishes, live: bool) -> list[Question]:
    if options.limit or not (live or wishes.confirm):
        return inputs.questions
    share = math.ceil(len(inputs.questions) * (PROBE_SHARE if wishes.confirm else 1))
    return select(inputs.questions, min(probing.QUESTIONS, share), options.seed or 0)


def _specs(wishes: Wishes, models: int) -> list[Spec]:
    named = [wishes.strategies] if isinstance(wishes.strategies, str) else wishes.strategies
    specs = list(dict.fromkeys(map(parse_spec, named)))
    for spec in specs:
        if spec.get("rule"):
            raise InputError(f"{spec} names a table in another plan. Leave out --strategy to fit new tables.")
        spec.check_models(1 if spec.solo else models)
    kept = [spec for spec in specs if spec.most_calls(models) <= (wishes.max_calls or math.inf)]
    if specs and not kept:
        raise InputError(f"Every --strategy can take more than --max-calls {wishes.max_calls}. Raise or drop it.")
    return kept


def _probe_cap(wishes: Wishes, specs: list[Spec], inputs: Inputs, live: bool) -> int | None:
    """The user's cap, else one that covers the named strategies, else each model's own."""
    if wishes.cap is not None:
        return parse_tokens(wishes.cap, "--cap")
    if not live or not any(spec.cap for spec in specs):
        return None
    return max(spec.cap or model.default_cap for spec in specs for model in inputs.models)


def _set_cost(result: PlanData, arms: list[Arm], specs: list[Spec]) -> None:
    if result.tokens_basis is None:
        if result.budget or any(spec.cap for spec in specs):
            raise InputError("The samples have no token counts, so no budget or cap can be forecast. Use --max-calls.")
        result.cost = "calls"
    elif all(arm.rates for arm in arms):
        result.cost = "usd"
    elif len(arms) > 1:
        result.warnings.append("Not every price is known, so all models' tokens count alike. Give them with --price.")


def _decide(study: Study, options: list[Option]) -> None:
    result, arms, seed = study.plan, study.arms, study.seed
    result.questions = len(study.probes[0])
    result.probed = sorted(fingerprint(row.question) for row in study.probes[0])
    result.reading = reading_advice(study, options)
    if result.window and result.tokens_basis:
        probe = arms[0].votes.probe
        message = float(probe.cost(MESSAGE).mean())
        result.theory = closed_form(probe, float(arms[0].prompt.mean()), result.window, message)
    singles = [vote_option(arms, at, Spec.of("single", cap=arm.cap)) for at, arm in enumerate(arms)]
    singles = choice.shrink_models(singles, arms)
    useful = {id(option) for option in choice.frontier(options, result.cost)}
    pick = choice.recommend(options, result.budget, result.tolerance, result.cost)
    single = singles[pick.arms[-1]] if pick else None
    for option in options:
        candidate = _candidate(result, option, singles[option.arms[-1]], id(option) in useful)
        result.candidates.append(candidate)
        if option is pick:
            result.recommended = candidate
    result.reason = advice.reason(result, options, pick, single, arms)
    result.warnings += advice.probe_warnings(result, options)
    if pick and single and result.recommended:
        result.advice += advice.close_calls(result, options, pick, single)
        if len(arms) > 1 and (luck := choice.optimism(choice.fitting(options, result.budget), seed)) >= 0.002:
            low, high = result.recommended.interval
            result.recommended.interval = (max(0.0, low - luck), high)
            result.advice.append(
                f"As the best of many, it may be flattered by about {points(luck)}; its interval allows for that."
            )


def _candidate(result: PlanData, option: Option, single: Option, on_frontier: bool) -> Candidate:
    return Candidate(
        strategy=str(option.spec),
        models=[result.models[at] for at in option.arms],
        accuracy=option.accuracy,
        interval=accuracy_interval(option),
        gain=option.accuracy - single.accuracy,
        gain_interval=gap_interval(option, single),
        tokens=None if math.isnan(option.cost.tokens) else option.cost.tokens,
        usd=None if math.isnan(option.cost.usd) else option.cost.usd,
        calls=option.cost.calls,
        rounds=option.rounds,
        basis=option.basis,
        frontier=on_frontier,
        rule=option.rule,
    )

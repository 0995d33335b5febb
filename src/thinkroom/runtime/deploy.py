"""From a plan, and the models at hand, to the solver that carries it out."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from thinkroom.core.errors import InputError
from thinkroom.core.plan import Candidate, PlanData, decode_plan
from thinkroom.core.stopping import StopRule
from thinkroom.core.task import Task
from thinkroom.core.weighing import Weighing
from thinkroom.grading.steps import Grading
from thinkroom.models import Model
from thinkroom.models.address import without_keys
from thinkroom.models.variant import Variant, variants_of
from thinkroom.runtime.declare import File
from thinkroom.runtime.naming import open_planned, with_prices
from thinkroom.runtime.options import SharedOptions
from thinkroom.strategies import Strategy, parse_spec
from thinkroom.strategies.context import Solver

LARGEST_PLAN = 50_000_000
"""In bytes. It is hundreds of times the size of a real plan, and refuses a wrong file before it is parsed."""


def read_plan(plan: PlanData | File) -> PlanData:
    """Return the plan in a file. A plan that is in memory is returned as it is."""
    if isinstance(plan, PlanData):
        return plan
    try:
        with Path(plan).open("rb") as file:
            data = file.read(LARGEST_PLAN + 1)
    except OSError as error:
        raise InputError(f"Cannot read the plan {plan}: {error.strerror}. Write one with thinkroom plan -o.") from None
    if len(data) > LARGEST_PLAN:
        raise InputError(f"{plan} is over {LARGEST_PLAN // 10**6} MB, so it is not a plan file.")
    return decode_plan(data, str(plan))


def recommended(plan: PlanData) -> Candidate:
    """Return the plan's recommendation, or raise InputError if it has none."""
    if plan.example:
        raise InputError(f"The plan recommends nothing. {plan.reason}")
    if plan.recommended is None:
        limits = "--budget or --max-seconds" if plan.max_seconds else "--budget"
        raise InputError(f"The plan recommends nothing, as no candidate fitted. Plan again with a larger {limits}.")
    listed = _as_listed(plan, plan.recommended)
    was_swapped = listed is not None and _figures(listed) != _figures(plan.recommended)
    return listed if listed and was_swapped else plan.recommended


def _figures(candidate: Candidate) -> tuple[object, ...]:
    return candidate.measured, candidate.calls, candidate.tokens, candidate.calibration


def departures(plan: PlanData, candidate: Candidate, solver: Solver, task: Task, window: int | None) -> list[str]:
    """Return a warning if a candidate is to be run otherwise than it was forecast."""
    if is_edited(plan, candidate):
        return [f"The plan was edited, so it has no forecast for {candidate.strategy}."]
    if plan.task.grader == "auto":  # golds that the plan did not have may since have shown the kind
        task = structs.replace(task, grader="auto")
    as_run = ([variant.label for variant in solver.variants], _as_asked(task), window)
    if as_run == (list(map(without_keys, candidate.models)), _as_asked(plan.task), plan.window):
        return []
    and_confidence = ", nor its confidence in each answer" if candidate.calibration else ""
    return [f"The models, prompts or window differ from the plan's, so its forecast may not apply{and_confidence}."]


def _as_asked(task: Task) -> tuple[object, ...]:
    """Return what the user chose of a task, without what was settled from its questions."""
    return task.system, task.prompt, task.grader, task.templates, task.schema, task.field, task.rubric, task.verifier


def is_edited(plan: PlanData, candidate: Candidate) -> bool:
    """Say whether a candidate is none of those that the plan forecast, so that its figures are another's."""
    return bool(plan.candidates) and _as_listed(plan, candidate) is None


def _as_listed(plan: PlanData, candidate: Candidate) -> Candidate | None:
    """Return the plan's entry for this strategy on these models. It has the right table and figures after an edit."""
    wanted = (candidate.strategy, candidate.models, candidate.variants)
    return next((each for each in plan.candidates if (each.strategy, each.models, each.variants) == wanted), None)


def candidate_named(plan: PlanData, spec: str) -> Candidate:
    """Return the plan's candidate for a spec, on its most accurate models.

    Defaults count as given, so `vote` is `vote:n=5`. A spec with no cap also finds the candidate at the cap under
    which the probe ran, since that is the one which a plan lists for a live model.
    """
    asked = parse_spec(spec)
    wanted = asked.spelled_out()
    exact = []
    at_probes_cap = []
    for candidate in plan.candidates:
        listed = parse_spec(candidate.strategy).spelled_out()
        if listed == wanted:
            exact.append(candidate)
        elif wanted.cap is None and listed == wanted.but(cap=plan.probes_cap(candidate)):
            at_probes_cap.append(candidate)
    if not exact and not at_probes_cap:
        raise InputError(f"The plan has no candidate {asked}. Pick one of its own, or leave out --plan.")
    return max(exact or at_probes_cap, key=lambda candidate: (candidate.measured, candidate.strategy == str(asked)))


def models_for(plan: PlanData, candidate: Candidate, given: Sequence[Model], options: SharedOptions) -> list[Model]:
    """Return the models that carry a candidate out: the plan's own, or those given, by name or else by position."""
    if not candidate.models:
        if not given:
            raise InputError(f"The plan names no model for {candidate.strategy}. Name one with -m, or plan again.")
        return list(given)
    if not given:
        return _plans_own_models(candidate, options)
    by_label = {model.label: model for model in given}
    if all(label in by_label for label in candidate.models):
        return [by_label[label] for label in candidate.models]
    if len(given) == len(plan.models) and set(candidate.models) <= set(plan.models):
        return [given[plan.models.index(label)] for label in candidate.models]
    if len(given) == len(candidate.models):
        return list(given)
    distinct = list(dict.fromkeys(candidate.models))  # a cascade between two prompts names one model twice
    if len(given) == len(distinct):
        return [given[distinct.index(label)] for label in candidate.models]
    raise InputError(
        f"The plan's {candidate.strategy} uses {', '.join(candidate.models)}, and {len(given)} models were given. "
        f"Give those, or all {len(plan.models)} in the plan's order."
    )


def solver_for(plan: PlanData, candidate: Candidate, models: Sequence[Model], task: Task, grading: Grading) -> Solver:
    """Return the solver that runs a candidate on the models from `models_for`."""
    longest = max((probe.longest or 0 for probe in plan.probes if probe.model in candidate.models), default=0)
    strategy = with_room_for(parse_spec(candidate.strategy), models, longest)
    table = _stopping_table(plan, candidate, strategy)
    solver = Solver(strategy, variants_for(plan, candidate, models, task), grading, task.templates, table)
    solver = replace(solver, weighing=_weighing(plan, candidate, strategy, len(models)))
    if solver.uses_scores and task.verifier and not grading.verifier:
        raise InputError(
            "The plan was made with a verifier of your own, which is not stored. Pass it again: --verifier."
        )
    if not is_edited(plan, candidate):
        solver = replace(solver, calibration=candidate.calibration, threshold=candidate.threshold)
    elif candidate.threshold is not None:  # answers that were never checked would pass for sure ones
        raise InputError(
            f"The plan was edited, so it cannot tell when {candidate.strategy} should abstain. Plan again."
        )
    return solver.checked()


def variants_for(plan: PlanData, candidate: Candidate, models: Sequence[Model], task: Task) -> list[Variant]:
    """Return the models, each with the prompt that the candidate has in its place."""
    planned = {variant.name: variant for variant in plan.variants}
    if unknown := [name for name in candidate.variants if name not in planned]:
        raise InputError(f"The plan has no variant {unknown[0]!r}. It has {', '.join(planned) or 'none'}.")
    variants = []
    for place, model in enumerate(models):
        own = task
        if candidate.variants:
            variant = planned[candidate.variants[place % len(candidate.variants)]]
            for name, texts in ((variant.prompt, task.prompts), (variant.system, task.systems)):
                if name is not None and name not in texts:
                    raise InputError(f"The plan lacks the text of {name!r}, which {variant.name} needs. Plan again.")
            own = task.worded(variant.prompt, variant.system)
        variants += variants_of([model], own.first_prompt)
    return variants


def _stopping_table(plan: PlanData, candidate: Candidate, strategy: Strategy) -> StopRule | None:
    """Return the table that the strategy names. One that an edit of the plan has left behind is never run."""
    if not strategy.needs_stopping_table:
        return None
    number = strategy.given["rule"]
    named = [each.rule for each in plan.candidates if parse_spec(each.strategy).given.get("rule") == number]
    table = next(iter(named), None) if plan.candidates else candidate.rule
    if table is None or table.calls != strategy.most_replies(1):
        raise InputError(
            f"The plan has no stopping table for {candidate.strategy}, so it has been edited. "
            "Name one of its candidates, or a strategy without rule=."
        )
    return table


def _weighing(plan: PlanData, candidate: Candidate, strategy: Strategy, models: int) -> Weighing | None:
    """Return the weights of a strategy that needs them. They hold only for the models that they were fitted to."""
    if not strategy.needs_weighing:
        return None
    listed = _as_listed(plan, candidate) if plan.candidates else candidate
    weighing = listed.weighing if listed else None
    if weighing is None or (weighing.calls, len(weighing.trust)) != (strategy.most_replies(models), models):
        raise InputError(
            f"The plan has no weights for {candidate.strategy} on these models, so it has been edited. "
            "Name one of its candidates."
        )
    return weighing


def with_room_for(strategy: Strategy, models: Sequence[Model], longest: int) -> Strategy:
    """Give a strategy with no cap one that fits the probe's longest reply, if a model's default would cut that."""
    would_cut = any(not model.is_recorded and model.default_cap < longest for model in models)
    return strategy.but(cap=longest) if would_cut and strategy.cap is None else strategy


def _plans_own_models(candidate: Candidate, options: SharedOptions) -> list[Model]:
    """Open the models by the names in the plan. A base URL or a price in the options replaces theirs."""
    models = {label: open_planned(label, options.base_url) for label in candidate.models}
    with_prices(list(models.values()), options.prices)
    return [models[label] for label in candidate.models]

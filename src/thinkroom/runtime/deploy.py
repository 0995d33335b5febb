"""From a plan, and the models at hand, to the solver that carries it out."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from thinkroom.core.errors import InputError
from thinkroom.core.plan import Candidate, PlanData, decode_plan
from thinkroom.core.spec import parse_spec
from thinkroom.models import Model, Replay, is_named, open_model
from thinkroom.runtime.inputs import Inputs, load
from thinkroom.runtime.options import Options
from thinkroom.runtime.solving import Answer, Solver

LARGEST_PLAN = 50_000_000


def read_plan(path: str | os.PathLike[str]) -> PlanData:
    try:
        with Path(path).open("rb") as file:
            data = file.read(LARGEST_PLAN + 1)
    except OSError as error:
        raise InputError(f"Cannot read the plan {path}: {error.strerror}. Write one with thinkroom plan -o.") from None
    if len(data) > LARGEST_PLAN:
        raise InputError(f"{path} is over {LARGEST_PLAN // 10**6} MB, so it is not a plan file.")
    return decode_plan(data, str(path))


def chosen(plan: PlanData, strategy: str | None = None) -> Candidate:
    """The recommended candidate, or the one with a given spec."""
    if strategy is None:
        if plan.recommended is None:
            raise InputError("The plan recommends nothing, as no candidate fitted. Plan again with a larger --budget.")
        return plan.recommended
    spec = str(parse_spec(strategy))
    if not (found := [candidate for candidate in plan.candidates if candidate.strategy == spec]):
        raise InputError(f"The plan has no candidate {spec}. Pick one of its own, or leave out --plan.")
    return max(found, key=lambda candidate: candidate.accuracy)


def solver_for(plan: PlanData, candidate: Candidate, inputs: Inputs, options: Options) -> Solver:
    models = _models(plan, candidate, inputs.models, options)
    spec = parse_spec(candidate.strategy)
    longest = max((probe.longest or 0 for probe in plan.probes if probe.model in candidate.models), default=0)
    if spec.cap is None and any(not isinstance(m, Replay) and m.default_cap < longest for m in models):
        spec = spec.but(cap=longest)  # the forecast counted on replies that the model's default cap would cut
    return Solver(spec, models, inputs.task, inputs.grader, candidate.rule)


async def answer(plan: PlanData, text: str, choices: Sequence[str], options: Options) -> Answer:
    """One question from an application."""
    if not isinstance(text, str) or not text.strip():
        raise InputError("The question is empty, or is not a string.")
    options = replace(options, window=options.window or plan.window)
    inputs = load([{"question": text, "choices": list(choices) or None}], options, plan.task)
    solver = solver_for(plan, chosen(plan), inputs, options)
    async with options.gate() as gate:
        return await solver.answer(gate, inputs.questions[0])


def _models(plan: PlanData, candidate: Candidate, given: Sequence[Model], options: Options) -> list[Model]:
    """The given models stand in for the plan's: by name, else by position."""
    if not given:
        if unnamed := next((label for label in candidate.models if not is_named(label)), None):
            raise InputError(f"The plan was made from {unnamed}, which cannot be called. Name a model with -m.")
        labels = [re.sub(",base_url=[^,]*", "", label) if options.base_url else label for label in candidate.models]
        return options.priced([open_model(label, options.base_url) for label in labels])
    by_label = {model.label: model for model in given}
    if all(label in by_label for label in candidate.models):
        return [by_label[label] for label in candidate.models]
    if len(given) == len(plan.models) and set(candidate.models) <= set(plan.models):
        return [given[plan.models.index(label)] for label in candidate.models]
    if len(given) == len(candidate.models):
        return list(given)
    raise InputError(
        f"The plan's {candidate.strategy} uses {', '.join(candidate.models)}, and {len(given)} models were given. "
        f"Give those, or all {len(plan.models)} in the plan's order."
    )

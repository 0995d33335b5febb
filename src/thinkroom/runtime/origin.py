"""What a plan in memory remembers and its file cannot hold: functions, and addresses with their passwords."""

from dataclasses import replace
from typing import TypeVar

import msgspec

from thinkroom.core.plan import PlanData
from thinkroom.models import Model, ModelLike
from thinkroom.runtime.naming import open_named, with_prices
from thinkroom.runtime.options import SharedOptions, TaskOptions

S = TypeVar("S", bound=TaskOptions)


def remember_origin(plan: PlanData, options: TaskOptions) -> None:
    """Note the models, base URL, prices, grader and verifier that the plan was made with."""
    vars(plan)["origin"] = TaskOptions(
        options.model,
        base_url=options.base_url,
        prices=options.prices,
        grader=options.grader,
        verifier=options.verifier,
    )


def with_origin(options: S, plan: PlanData) -> S:
    """Return the options, filled in from the plan's origin wherever they are silent.

    A base URL and a price belong to the model that they were given with, so another model gets neither.
    """
    origin: TaskOptions | None = vars(plan).get("origin")
    if origin is None:
        return options
    options = replace(options, grader=options.grader or origin.grader, verifier=options.verifier or origin.verifier)
    if not options.named_models:
        base_url = options.base_url or origin.base_url
        return replace(options, model=origin.model, base_url=base_url, prices=options.prices or origin.prices)
    return replace(options, model=[_as_planned(model, origin, options) for model in options.named_models])  # type: ignore[misc]


def _as_planned(model: ModelLike | Model, origin: SharedOptions, options: SharedOptions) -> ModelLike | Model:
    """Return a model that the plan was made with, opened as it was then. Any other is returned as it is."""
    if model not in origin.named_models:
        return model
    index = origin.named_models.index(model)
    opened = open_named(model, options.base_url or origin.base_url)
    return with_prices([opened], origin.prices[index : index + 1])[0]


def snapshot(plan: PlanData) -> PlanData:
    """Return a copy of the plan with its origin, and with nothing else that has been attached to it."""
    copy = PlanData(**msgspec.structs.asdict(plan))
    vars(copy)["origin"] = vars(plan).get("origin")
    return copy

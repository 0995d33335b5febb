"""The model whose answers stand in for gold answers under `--reference`. Matching it is agreement, never accuracy."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

from thinkroom.core.errors import InputError
from thinkroom.core.prompt import Prompt
from thinkroom.core.question import Question
from thinkroom.core.words import unpriced
from thinkroom.grading.steps import Grading
from thinkroom.models import Model
from thinkroom.models.replay import PREFIX, Replay
from thinkroom.models.variant import Variant, variants_of
from thinkroom.questions.address import split_part
from thinkroom.runtime.inputs import Inputs, load, require_text, split
from thinkroom.runtime.naming import open_named
from thinkroom.runtime.options import LabelOptions, Sources
from thinkroom.runtime.scope import Scope
from thinkroom.strategies import Single
from thinkroom.strategies.context import Solver, StrategyContext, Turn

OWN_SAMPLE = 999_999
"""No option draws a sample of this number, so a model that is also the reference never meets its own reply."""


@dataclass(frozen=True)
class Reference:
    """One reply to each question, which is no option's own."""

    variant: Variant
    grading: Grading
    is_also_an_option: bool = False

    @property
    def model(self) -> Model:
        """The model that is called or replayed."""
        return self.variant.model

    @property
    def name(self) -> str:
        """What results call it."""
        return unpriced(self.model.label).removeprefix(PREFIX)

    async def turn(self, scope: Scope, question: Question) -> Turn | None:
        """Return its reply, which may hold no answer, or None where its file lacks the question."""
        sample = OWN_SAMPLE if self.is_also_an_option else 0
        if self.model.is_recorded:
            recorded = self.model.recorded_samples(question)
            if not recorded:
                return None
            sample = recorded - 1 if self.is_also_an_option else 0
        context = StrategyContext(Solver(Single(), [self.variant], self.grading), question, scope)
        (turn,) = await context.drafts([(self.variant, sample)])
        return turn


async def open_reference(
    inputs: Inputs, sources: Sources, options: LabelOptions, prompt: Prompt, rivals: Sequence[Model] = ()
) -> tuple[Reference, Inputs]:
    """Return the reference that the options name, and the inputs without the samples that it takes.

    `inputs` were read from `sources`. `rivals` are the models that take part besides theirs.
    """
    given = options.reference
    assert given is not None
    if options.judge:
        raise InputError("--reference checks that answers are equal, and --judge scores them. Keep one of them.")
    name = os.fspath(given) if isinstance(given, str | os.PathLike) else None

    if name and (own := _recorded_option(inputs, sources, name)):
        return taken_from_options(inputs, own)
    if name and Path(split_part(name)[0]).is_file():
        model = await _replay_of(name, inputs, options)
    elif name and name.startswith(PREFIX):
        raise InputError(f"--reference {name} is none of the recorded files. Give the path of its file.")
    else:
        model = open_named(given, options.base_url)
        require_text(inputs.questions, [model])
    is_also_an_option = not model.is_recorded and any(map(model.may_repeat, [*inputs.models, *rivals]))
    return Reference(variants_of([model], prompt)[0], inputs.grading, is_also_an_option), inputs


def taken_from_options(inputs: Inputs, model: Replay) -> tuple[Reference, Inputs]:
    """Make a recorded option the reference. It gives up its last sample, and is no option if it has no other."""
    has_spare = all(model.recorded_samples(question) > 1 for question in inputs.questions)
    (variant,) = [each for each in inputs.variants if each.model is model]
    variants = [each for each in inputs.variants if each is not variant]
    if has_spare:
        variants.insert(inputs.variants.index(variant), replace(variant, model=model.holding_out_last()))
    return Reference(variant, inputs.grading, has_spare), replace(inputs, variants=variants)


def _recorded_option(inputs: Inputs, sources: Sources, name: str) -> Replay | None:
    """Return the recorded option that has this name, or was read from this file."""
    if not inputs.variants or not inputs.are_recorded:
        return None
    for source, model in zip(split(sources), inputs.models, strict=True):
        is_its_file = isinstance(source, str | os.PathLike) and Path(source).resolve() == Path(name).resolve()
        if is_its_file or unpriced(model.label) in (name, PREFIX + name):
            return cast(Replay, model)
    return None


async def _replay_of(address: str, inputs: Inputs, options: LabelOptions) -> Model:
    plain = replace(options, model=None, prices=(), limit=None, notice=None)
    recorded = await load(address, plain, inputs.task)
    if not recorded.variants:
        raise InputError(f"{address} holds no recorded samples, so it cannot be the --reference.")
    (model,) = recorded.models
    if not any(model.recorded_samples(question) for question in inputs.questions):
        raise InputError(f"{address} has no id in common with the questions. A reference is joined on id.")
    return model

"""Keeping the reference of a comparison apart from its arms, so that none is scored against its own reply."""

from collections.abc import Sequence
from dataclasses import replace

from thinkroom.comparison.arms import FileArm, SolverArm
from thinkroom.core.errors import InputError
from thinkroom.core.question import Question
from thinkroom.models.replay import Replay
from thinkroom.models.variant import Variant
from thinkroom.runtime.reference import Reference


def apart_from_files(reference: Reference, files: Sequence[FileArm]) -> Reference:
    """Return the reference with a sample that none of these earlier runs has used."""
    for file in files:
        for answer in file.answers.values():
            samples = [call.sample for call in answer.calls if call.model == reference.model.label]
            if not samples:
                continue
            reference = replace(reference, is_also_an_option=True)
            if reference.model.is_recorded and max(samples) + 1 == reference.model.recorded_samples(
                Question(answer.id)
            ):
                raise InputError(_no_spare(reference, file.name))
    return reference


def apart_from_reference(arm: SolverArm, reference: Reference) -> SolverArm:
    """Return a plan's arm without the recorded samples that the reference takes."""

    def held_out(variant: Variant) -> Variant:
        if not isinstance(variant.model, Replay) or variant.model.label != reference.model.label:
            return variant
        if not reference.is_also_an_option:
            raise InputError(_no_spare(reference, arm.name))
        return replace(variant, model=variant.model.holding_out_last())

    return replace(arm, solver=replace(arm.solver, variants=list(map(held_out, arm.solver.variants))))


def _no_spare(reference: Reference, arm: str) -> str:
    return f"{arm} uses the samples of {reference.name}, so it would agree with itself. Name another --reference."

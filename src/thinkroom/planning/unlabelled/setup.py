"""What a plan has to go by, where not every question has a gold answer."""

from dataclasses import dataclass, replace

from thinkroom.core.errors import InputError
from thinkroom.core.question import Question
from thinkroom.core.words import counted
from thinkroom.grading.assertions import AssertionAnswers
from thinkroom.grading.steps import Grading
from thinkroom.planning.options import PROBED_QUESTIONS, PlanOptions
from thinkroom.planning.variants import Crossed
from thinkroom.runtime.declare import File
from thinkroom.runtime.inputs import Inputs
from thinkroom.runtime.labelling import Labels, labels_for
from thinkroom.runtime.reference import Reference, open_reference

NEARLY_ALL = 0.8
"""Where this share of the questions has golds, the rest would add little, and are left out."""
ASSUMPTION = "That takes the questions with a gold answer to be like the others, and not, say, the easy ones."


@dataclass(frozen=True, kw_only=True)
class Unlabelled:
    """The probe is drawn as if none of this were known, so that labelling more rows never changes its samples."""

    labels: Labels
    was_given_labels: bool
    """It is true even of a sheet with no row filled in."""
    with_gold: dict[str, Question]
    """By id, the questions that have a gold answer or grades in their file."""
    grading: Grading
    """It reads those."""
    reference: Reference | None
    sheet: File | None
    all_questions: list[Question]
    """With those outside the probe, whose labels a new sheet must keep."""
    asked_tolerance: float | None

    def must_be_probed(self, question: Question) -> bool:
        """Say whether a question is graded, and was not chosen for that by an earlier probe's sheet."""
        label = self.labels.get(str(question.id))
        return str(question.id) in self.with_gold or (label is not None and not label.shown)


async def read_unlabelled(crossed: Crossed, options: PlanOptions) -> tuple[Crossed, Unlabelled | None]:
    """Return the variants and inputs to probe, and what will grade the probe, or None if its own golds will."""
    inputs = crossed.inputs
    labels = labels_for(options, options.questions, inputs.unlimited)
    is_asked_for = any(each is not None for each in (options.reference, options.to_label, options.labels))
    graded = list(filter(inputs.grading.can_score, inputs.questions))
    if not is_asked_for and _has_enough_golds(inputs, options, len(graded)):
        return replace(crossed, inputs=_only_graded(inputs)), None
    if options.confirm:
        raise InputError("--confirm needs gold answers. Test the plan afterwards with compare --plan.")

    grading = inputs.grading
    with_gold = {}
    if not _scores_without_gold(grading):
        with_gold = _golds_to_use(inputs, options, graded)
        inputs = inputs.without_golds()
    reference = None
    if options.reference is not None:
        if isinstance(grading.kind, AssertionAnswers) or (_scores_without_gold(grading) and not grading.judge):
            raise InputError("--reference checks that answers are equal, and here a function or assertions score them.")
        reference, inputs = await open_reference(inputs, options.questions, options, inputs.variants[0].prompt)
        if not inputs.variants:
            raise InputError(
                "The reference is the only model, and has no sample to spare. Add a model to compare with it."
            )
    elif not (labels or with_gold or _scores_without_gold(grading)):
        _prepare_for_agreement(inputs, options)

    by_name = {(variant.label, variant.prompt): planned for variant, planned in crossed.planned.items()}
    planned = {variant: by_name[variant.label, variant.prompt] for variant in inputs.variants}
    return Crossed(inputs, planned), Unlabelled(
        labels=labels,
        was_given_labels=options.labels is not None,
        with_gold=with_gold,
        grading=grading,
        reference=reference,
        sheet=options.to_label,
        all_questions=inputs.unlimited,
        asked_tolerance=options.tolerance,
    )


def _scores_without_gold(grading: Grading) -> bool:
    """Say whether a judge or a function scores the answers to any question."""
    return grading.can_score_any_answer(Question(""))


def _has_enough_golds(inputs: Inputs, options: PlanOptions, graded: int) -> bool:
    fills_a_probe = graded >= PROBED_QUESTIONS and not inputs.are_recorded
    return graded > 0 and (options.confirm or fills_a_probe or graded >= NEARLY_ALL * len(inputs.questions))


def _only_graded(inputs: Inputs) -> Inputs:
    """Return the inputs without the questions that nothing can score, and with a warning if there are any."""
    questions = list(filter(inputs.grading.can_score, inputs.questions))
    warnings = list(inputs.warnings)
    if left_out := len(inputs.questions) - len(questions):
        without = counted(left_out, "question")
        warnings.append(f"No gold answer came with {without}, which the probe leaves out. {ASSUMPTION}")
    unlimited = list(filter(inputs.grading.can_score, inputs.unlimited))
    return replace(inputs, questions=questions, unlimited=unlimited, warnings=warnings)


def _golds_to_use(inputs: Inputs, options: PlanOptions, graded: list[Question]) -> dict[str, Question]:
    if len(graded) == len(inputs.questions) and options.labels is None:
        if options.reference is None:
            raise InputError("Every question has a gold answer, so there is nothing for --to-label to ask.")
        inputs.warnings.append("With --reference, the plan measures agreement, and ignores the gold answers.")
        return {}
    return {str(question.id): question for question in graded}


def _prepare_for_agreement(inputs: Inputs, options: PlanOptions) -> None:
    """Say before anything is paid for that accuracy will stay unknown, and refuse what cannot be measured at all."""
    (first, *others) = inputs.models
    most_recorded = max(map(first.recorded_samples, inputs.questions)) if first.is_recorded else None
    if (options.samples or most_recorded) == 1 and not others and options.to_label is None:
        raise InputError(
            f"{inputs.questions[0].source} has no answer, and one sample a question shows nothing of agreement. "
            "Name the gold with --column answer=NAME, or add samples, --reference MODEL, --labels or --judge."
        )
    if options.notice:
        options.notice(
            "With no gold answers, the plan measures agreement and not accuracy. "
            "If a column holds them, name it with --column answer=NAME."
        )

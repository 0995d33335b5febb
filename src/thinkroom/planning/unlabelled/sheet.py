"""A plan's sheet of rows to label, and what became of the labels that came back."""

from collections.abc import Iterator, Sequence

from thinkroom.core.words import counted
from thinkroom.forecast.label_estimate import FEWEST_LABELS, LabelledSample
from thinkroom.planning.problem import Problem
from thinkroom.planning.samples import SampledQuestion
from thinkroom.planning.unlabelled.setup import ASSUMPTION, Unlabelled
from thinkroom.runtime.labelling import SheetRow, write_sheet

MOST_PASSED_OVER = 0.1
"""Labels count as the sheet's first rows if no more than this share of those rows is empty."""


def write_plans_sheet(problem: Problem, unlabelled: Unlabelled, to_label: Sequence[SampledQuestion]) -> None:
    """Write these questions in order, with one text for each distinct answer."""
    assert unlabelled.sheet is not None
    rows = []
    for sampled in to_label:
        by_group = {sample.group: sample.turn.answer for sample in sampled.samples if sample.turn.answer}
        answers = list(by_group.values())
        of_reference = problem.reference_answer(sampled.question)
        if of_reference and not any(sample.score for sample in sampled.samples):
            answers.append(of_reference)
        rows.append(SheetRow(sampled.question, answers))
    write_sheet(unlabelled.sheet, rows, unlabelled.labels, unlabelled.all_questions, problem.inputs.task.columns)


def are_from_a_comparison(unlabelled: Unlabelled, to_label: Sequence[SampledQuestion]) -> bool:
    """Say whether the labels are not this sheet's first rows, and nearly all lie where answers differed."""
    disputed = sum(len(label.shown) > 1 for label in unlabelled.labels.values())
    return _skip_rows(unlabelled, to_label) and disputed >= (1 - MOST_PASSED_OVER) * len(unlabelled.labels)


def _skip_rows(unlabelled: Unlabelled, to_label: Sequence[SampledQuestion]) -> bool:
    is_labelled = [str(sampled.question.id) in unlabelled.labels for sampled in to_label]
    return is_labelled[: sum(is_labelled)].count(False) > MOST_PASSED_OVER * sum(is_labelled)


def label_warnings(
    unlabelled: Unlabelled,
    questions: Sequence[SampledQuestion],
    known: Sequence[SampledQuestion | None],
    sample: LabelledSample,
    to_label: Sequence[SampledQuestion],
) -> Iterator[str]:
    """Return a warning for each reason that some labels went unused, and for what the used ones assume."""
    probed = {str(sampled.question.id): graded for sampled, graded in zip(questions, known, strict=True)}
    if outside := len(unlabelled.labels.keys() - probed.keys()):
        yield f"The probe lacks the questions of {counted(outside, 'label')}. Keep --limit and --seed as they were."
    if open_rows := sum(name in probed and probed[name] is None for name in unlabelled.labels):
        yield (
            f"There are new answers that the sheet did not show for {counted(open_rows, 'label')}, which went unused. "
            "Type the right answer there, or empty those cells and write the sheet again."
        )
    if not sample.is_enough or are_from_a_comparison(unlabelled, to_label):
        yield from _why_not_enough(unlabelled, sample)
        return
    if unlabelled.with_gold and sample.unlabelled:
        golds = counted(len(unlabelled.with_gold.keys() & probed.keys()), "gold answer")
        yield f"Accuracy is estimated from {golds} among {len(questions):,} questions. {ASSUMPTION}"
    if _skip_rows(unlabelled, to_label):
        yield (
            "The labels are not the first rows of the sheet that this command writes, so they are taken to be a random "
            "choice. If they are the easier or the harder ones, the accuracy is off."
        )


def _why_not_enough(unlabelled: Unlabelled, sample: LabelledSample) -> Iterator[str]:
    if sample.labels >= FEWEST_LABELS:
        yield (
            "The labels pass over one kind of question, such as those on which all answers agree, so they cannot give "
            "an accuracy. Label the rows that this command's --to-label writes, from the top."
        )
    elif sample.labels or unlabelled.was_given_labels:
        yield f"An accuracy needs {FEWEST_LABELS} labels or more, and there are {sample.labels}."

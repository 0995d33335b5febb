"""What a plan's page says of the labels or the reference that it rests on."""

from collections.abc import Iterator

from thinkroom.core.plan import PlanData
from thinkroom.core.words import counted, with_span

FIRST_BATCH = 50
"""So many labels put an accuracy near 80% within about 10 points, and show whether more are needed."""


def what_it_rests_on(plan: PlanData) -> Iterator[str]:
    """Return the lines that follow the headline."""
    if plan.reference:
        yield (
            f"Agreement is how often it gives the same answer as {plan.reference}. "
            "It is not accuracy, which only labels can show: the two may share an error."
        )
    elif plan.labels_used is not None:
        line = f"Accuracy is estimated from {plan.labels_used:,} labelled questions"
        unlabelled = plan.questions - plan.labels_used
        yield f"{line} and {unlabelled:,} others." if unlabelled else f"{line}."
    if plan.judge_agreement:
        yield f"The judge agrees with the labels on {with_span(plan.judge_agreement)} of answers."


def about_the_sheet(plan: PlanData) -> Iterator[str]:
    """Return what to do with the sheet, or how to get one."""
    if plan.to_label is None:
        if plan.reference:
            yield "To learn the accuracy, write a sheet with --to-label, fill in some rows, and pass it to --labels."
    elif plan.labels_used:
        yield f"The sheet has {counted(plan.to_label, 'row')}, with your labels so far. Go on from the first empty one."
    else:
        yield (
            f"The sheet has {counted(plan.to_label, 'row')}. Fill in the column 'answer' from the top, "
            f"{min(FIRST_BATCH, plan.to_label)} rows to begin with, and run this again with --labels."
        )


def method(plan: PlanData) -> Iterator[str]:
    """Return the report's paragraphs on the method."""
    if plan.reference:
        yield "The reference's answers and the candidates' answers come from different samples."
    elif plan.labels_used is not None:
        yield (
            "The labels are used to guess which answer is right on the other questions. Every forecast is then "
            "corrected by how far such guesses miss on the labelled ones, and its interval allows for their number."
        )

"""What the results of `plan` and `compare` say of the labels that they rest on."""

from thinkroom.core.result import Graded
from thinkroom.core.shares import Share


class Labelled(Graded, kw_only=True):
    """The result of a command that can do with few labels, or none."""

    reference: str | None = None
    """In words, what agreement is measured with."""
    labels_used: int | None = None
    """The labelled questions that it rests on. None where every question had a gold answer."""
    more_labels: int | None = None
    """About how many more would settle the matter. None where it is settled, or no likely number would."""
    judge_agreement: Share | None = None
    """The share of the labelled answers that the judge called right or wrong as the label does."""
    to_label: int | None = None
    """The rows of the sheet that `--to-label` wrote."""

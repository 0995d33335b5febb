"""What results show of the answers that were not right: some examples, and which labels and fields they fall on."""

from msgspec import Struct

SHOWN_END = 300
"""The characters that an example keeps at each end of a text."""
EXAMPLE_FOLLOWS = " For example, "
"""In a warning, only what follows these words may quote the user's data."""


class Example(Struct, kw_only=True):
    """One reply that was not right. Long texts are shortened."""

    id: str | int
    question: str = ""
    reply: str
    answer: str | None
    gold: str | None
    outcome: str
    score: float | None = None
    by: str | None = None
    """The model or the arm that gave it, where there are several."""


class Change(Struct, frozen=True):
    """A question on which two arms of a comparison scored differently. Long texts are shortened."""

    id: str | int
    question: str
    gold: str | None
    """The gold answer, or the label."""
    answers: list[str | None]
    scores: list[float | None]
    """These two have a place for each arm. One that had dropped out has None in both."""


class Confusion(Struct, frozen=True):
    """How often one label was given for another."""

    gold: str
    answer: str | None
    """None stands for any answer that is no label."""
    count: int


class Breakdown(Struct, kw_only=True):
    """Accuracy by label and by field. Each is empty where the answers are of another kind."""

    labels: dict[str, float] = {}
    """The recall of each label that some gold has."""
    label_counts: dict[str, int] = {}
    """How many answers each of those rests on."""
    confusions: list[Confusion] = []
    """The commonest first."""
    fields: dict[str, float] = {}
    """The accuracy of each field, over the questions whose gold or answer has it."""


def shortened(text: str, each_end: int = SHOWN_END) -> str:
    """Keep the two ends of a long text, where its instructions are echoed and its answer stands."""
    text = text if len(text) <= 2 * each_end else f"{text[:each_end]} … {text[-each_end:]}"
    return text.encode(errors="replace").decode()

"""The result of `run`."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from thinkroom.core.mistakes import Confusion
from thinkroom.core.plan import Candidate, TokensBasis
from thinkroom.core.result import Graded, Interval
from thinkroom.core.waiting import Waiting
from thinkroom.runtime.answers import Answer


class Outcomes(Struct, frozen=True):
    """Counts of questions. `right` and `wrong` are None where no question has a gold answer."""

    right: int | None = 0
    wrong: int | None = 0
    cut_off: int = 0
    unparsed: int = 0
    failed: int = 0
    ungraded: int = 0


class Doubt(Struct, frozen=True):
    """A question whose answer is among the least sure. Long texts are shortened."""

    id: str | int
    question: str
    answer: str
    agreement: float | None
    voters: int | None
    confidence: float | None


class RunResult(Graded, kw_only=True):
    """How a strategy did on a file of questions. Tokens, dollars and calls are means per question."""

    strategy: str
    models: list[str]
    questions: int = 0
    accuracy: float | None = None
    """Right answers over the questions that have a gold answer; those left without an answer count against it."""
    interval: Interval | None = None
    tokens: float | None = None
    tokens_basis: TokensBasis | None = None
    usd: float | None = None
    calls: float | None = None
    outcomes: Outcomes = Outcomes()
    silent_calls: dict[str, int] = {}
    """Calls that gave no answer, by how they ended."""
    forecast: Candidate | None = None
    probed_questions: int = 0
    """Questions that the plan was fitted on. They cannot confirm it."""
    fresh_accuracy: float | None = None
    """Accuracy on the other questions."""
    labels: dict[str, float] = {}
    """The recall of each label. This and the next three are as in `Breakdown`."""
    label_counts: dict[str, int] = {}
    confusions: list[Confusion] = []
    fields: dict[str, float] = {}
    seconds: Waiting | None = None
    coverage: float | None = None
    """Under a plan with a precision, the share of questions whose answers were kept."""
    coverage_interval: Interval | None = None
    precision: float | None = None
    """The accuracy of those."""
    precision_interval: Interval | None = None
    voted_questions: int = 0
    """The questions that two samples or more decided, which the next two are about."""
    agreement: float | None = None
    """The mean share of those samples that gave the chosen answer."""
    unanimous: float | None = None
    """The share of those questions on which all did."""
    least_sure: list[Doubt] = []
    answers: list[Answer] = []
    """A row for each question. They are not part of the JSON."""

    def to_dict(self) -> dict[str, Any]:
        """Return the object that the command prints with `--json`, which leaves the answers out."""
        plain = Graded.to_dict(replace(self, answers=[]))
        del plain["answers"]
        return plain

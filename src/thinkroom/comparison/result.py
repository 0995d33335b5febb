"""The result of `compare`."""

from typing import Any, Literal

from msgspec import Struct

from thinkroom.core.labelled import Labelled
from thinkroom.core.mistakes import Breakdown, Change
from thinkroom.core.plan import TokensBasis
from thinkroom.core.result import Interval
from thinkroom.core.shares import Share
from thinkroom.evidence.contest import Verdict

Ending = Literal["winner", "equivalence", "gate", "spend", "questions", "labels"]
GateVerdict = Literal["passed", "failed", "undecided"]


class Look(Struct, frozen=True):
    """The leading pair after so many questions."""

    questions: int
    e_value: float
    difference: float
    low: float
    high: float


class ArmResult(Breakdown, kw_only=True):
    """How one arm did. Costs are means per question, over the questions that it was in for."""

    name: str
    models: list[str]
    questions: int
    accuracy: float | None
    """None under a reference, and where the questions on which the arms agree have no labels."""
    agreement: float | None = None
    """With the reference."""
    interval: Interval | None = None
    """A 95% interval on whichever of those two is known. It does not allow for the early stop."""
    tokens: float | None
    tokens_basis: TokensBasis | None
    usd: float | None
    tokens_per_right: float | None
    usd_per_right: float | None
    cut_off: int
    unparsed: int
    failed: int
    beaten_by: int | None


class Preference(Struct, kw_only=True):
    """What a judge made of two arms' answers side by side, in counts of questions. Wins are the first arm's."""

    pair: tuple[int, int]
    wins: int = 0
    losses: int = 0
    ties: int = 0
    flips: int = 0
    """The verdict changed sides with the order, so it counts as a tie."""
    failed: int = 0
    difference: float | None
    """From -1 to 1: the mean over questions and both orders of 1 for a win and -1 for a loss."""
    interval: Interval | None


class CompareResult(Labelled, kw_only=True):
    """Which arm is better, if that was proven, and the evidence. Arms are known by their places in `arms`."""

    verdict: Verdict = "undecided"
    winner: int | None = None
    questions_used: int = 0
    questions_available: int
    ended: Ending = "questions"
    pair: tuple[int, int] | None = None
    """The leading arm and its closest rival, which the next six fields are about."""
    e_value: float | None = None
    p_value: float | None = None
    """Under `fixed`, it takes the e-value's place. It is two-sided, against there being no difference."""
    threshold: float
    difference: float | None = None
    interval: Interval | None = None
    history: list[Look] = []
    alpha: float
    margin: float
    """In points."""
    fixed: bool = False
    gate: GateVerdict | None = None
    changed: list[Change] = []
    """The questions used on which the leading pair scored differently."""
    differing: Share | None = None
    """Where gold answers are missing, the share of questions to which the leading pair gave different answers."""
    judged_difference: float | None = None
    """Where labels correct a judge, the difference that the judge alone sees."""
    more_questions: int | None = None
    detectable: float | None = None
    """If undecided, the least gap or regression that so many questions would prove four times in five."""
    samples_available: int | None = None
    """If undecided, a higher `samples` that the recorded files allow."""
    cheapest: int | None = None
    """The cheapest of the arms that could not be told apart."""
    saved_tokens: float | None = None
    saved_usd: float | None = None
    arms: list[ArmResult] = []
    preferences: list[Preference] = []
    _wordings: dict[str, str] = {}
    """The texts that the arms' names call `prompt 1` or `system 2`. Only the page shows them."""

    def to_dict(self) -> dict[str, Any]:
        """Return the object that the command prints with `--json`, which leaves the prompts' texts out."""
        plain = Labelled.to_dict(self)
        del plain["_wordings"]
        return plain

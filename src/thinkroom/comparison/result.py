"""The result of `compare`."""

from typing import Literal

from msgspec import Struct

from thinkroom.core.labelled import Labelled
from thinkroom.core.mistakes import Breakdown
from thinkroom.core.plan import TokensBasis
from thinkroom.core.result import Interval
from thinkroom.evidence.contest import Verdict

Ending = Literal["winner", "equivalence", "gate", "spend", "questions"]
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
    accuracy: float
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
    """The leading arm and its closest rival, which the next five fields are about."""
    e_value: float | None = None
    threshold: float
    difference: float | None = None
    interval: Interval | None = None
    history: list[Look] = []
    alpha: float
    margin: float
    """In points."""
    gate: GateVerdict | None = None
    more_questions: int | None = None
    saved_tokens: float | None = None
    saved_usd: float | None = None
    arms: list[ArmResult] = []
    preferences: list[Preference] = []

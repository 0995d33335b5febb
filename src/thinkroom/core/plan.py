"""A plan: the forecast of every candidate, and the one to use. Its JSON is the plan file."""

import codecs
from typing import Literal

import msgspec
from msgspec import Struct

from thinkroom.core.amount import Amount
from thinkroom.core.calibration import Calibration
from thinkroom.core.errors import InputError
from thinkroom.core.expectations import Expectations
from thinkroom.core.labelled import Labelled
from thinkroom.core.mistakes import Breakdown, Example
from thinkroom.core.result import Interval
from thinkroom.core.shares import Share
from thinkroom.core.stopping import StopRule
from thinkroom.core.task import Task
from thinkroom.core.waiting import Waiting
from thinkroom.core.weighing import Weighing

FORMAT = "thinkroom-plan"
VERSION = 5
"""Each version only adds keys, which have defaults, so one set of types reads them all."""

TokensBasis = Literal["input+output", "output"]
"""Which tokens a figure counts. A recorded file may have no counts of input."""
CostUnit = Literal["usd", "tokens", "calls"]
Basis = Literal["probe", "pooled", "revisions", "theory"]


class Candidate(Struct, kw_only=True):
    """One strategy on given models, with its forecast. Shares are 0 to 1, and costs are means per question."""

    strategy: str
    models: list[str]
    accuracy: float | None
    """None where the plan measures agreement. All the figures below are then of that."""
    interval: Interval
    """95%, for new questions of the probe's kind."""
    gain: float
    """Over one call of the same model (the last, where there are several) at the probe's own cap."""
    gain_interval: Interval
    tokens: float | None
    usd: float | None
    calls: float
    rounds: float
    """Calls that must wait for one another: the latency, in calls."""
    basis: Basis
    """What the forecast rests on: the samples as they are, a model pooled over them, measured revisions, or theory."""
    frontier: bool = False
    """No other candidate is both cheaper and as accurate."""
    rule: StopRule | None = None
    """The stopping table that `rule=` in the strategy names."""
    extrapolated: bool = False
    """Whether it can make more calls than the probe has samples of a question. Added in version 2."""
    objection: str | None = None
    """What speaks against recommending it. Added in version 2."""
    summary: str = ""
    """The strategy in plain words. This and all below were added in version 3."""
    variants: list[str] = []
    """The name of each of its models with its prompt, among the plan's `variants`."""
    seconds: Waiting | None = None
    chance: float | None = None
    """That its true accuracy reaches the plan's target."""
    calibration: list[Calibration] = []
    """What gives an answer its confidence: one for each stage of a cascade, and else just one."""
    threshold: float | None = None
    """An answer with less confidence is marked as abstained. This and the rest are set where a precision is asked."""
    coverage: float | None = None
    """The share of questions whose answers are kept."""
    coverage_interval: Interval | None = None
    precision: float | None = None
    """The share of the kept answers that is right."""
    precision_interval: Interval | None = None
    weighing: Weighing | None = None
    """What `rule=` names in a weighted vote or a cascade. This and the next were added in version 4."""
    agreement: float | None = None
    """The share of its answers that match the reference's, where there are no gold answers."""

    @property
    def measured(self) -> float:
        """Its accuracy or its agreement, whichever the plan measures."""
        return (self.agreement if self.accuracy is None else self.accuracy) or 0.0


class PlannedVariant(Struct, frozen=True):
    """A model with its prompt. Added in version 3."""

    name: str
    model: str
    prompt: str | None = None
    system: str | None = None
    """Where the plan chose among several, these name one of its task's `prompts` and one of its `systems`."""


class Cut(Struct, frozen=True):
    """A threshold on confidence, with the share of all questions that it keeps and the share of those that is right."""

    threshold: float
    coverage: Share
    precision: Share | None
    """None where nothing is kept."""


class ScoreSummary(Struct, frozen=True):
    """How much one variant's scores say."""

    auc: float | None
    """The chance that a right answer scores above a wrong one. None where the probe lacks either kind."""
    used: bool
    """Whether that is clearly better than chance, so that candidates go by the scores."""
    missing: float
    """The share of its answers that have no score."""


class ProbeSummary(Breakdown, kw_only=True):
    """What one model did on the probe. The four shares are of samples, and sum to 1 with an `accuracy`."""

    model: str
    samples: int
    cap: int | None
    longest: int | None
    accuracy: float | None
    wrong: float
    cut_off: float
    unparsed: float
    failed: float
    repeated_errors: float | None
    """The chance that two wrong samples of one question give the same answer."""
    by_cap: list[tuple[int, float]] = []
    """One call's accuracy at each of some caps. This and the rest are the inputs of the closed form."""
    error_correlation: float | None = None
    strongest_error_share: float | None = None
    prompt_tokens: float | None = None
    message_tokens: float | None = None
    mean_samples: float | None = None
    """With the further samples of questions whose replies disagreed. Added in version 2."""
    variant: str | None = None
    """Its name among the plan's `variants`. This and the next were added in version 3."""
    dropped_after: int | None = None
    """The questions after which the probe gave up on it, if it did."""
    scores: ScoreSummary | None = None
    """None where its samples have no scores. This and the next were added in version 4."""
    agreement: float | None = None
    """It takes the place of `accuracy` where there are no gold answers. `wrong` answers are then those that differ."""

    @property
    def measured(self) -> float:
        """Its accuracy or its agreement, whichever the plan measures."""
        return (self.agreement if self.accuracy is None else self.accuracy) or 0.0


class PlayedVote(Struct, kw_only=True):
    """What the recommended vote gained when it was played on the probe's own samples."""

    calls: int
    """The most calls that the samples allowed it."""
    gain: float
    gain_interval: Interval


class RevisionSummary(Struct, kw_only=True):
    """What reading did on the revision probe, in counts of revisions."""

    strategy: str
    models: list[str]
    revisions: int
    wrong_before: int
    fixed: int
    broken: int
    cut_off: int
    tried: dict[str, int] = {}
    """The candidates that were run from start to end, each with the number of questions."""
    variants: list[str] = []
    """Added in version 3."""


class ReadingAdvice(Struct, kw_only=True):
    """The best strategy that reads, beside the best vote and single call that cost no more."""

    pays: bool
    strategy: str
    accuracy: float
    vote: str
    vote_accuracy: float
    single_accuracy: float
    pays_from_window: int | None
    pays_from_budget: float | None
    sentence: str


class Confirmation(Struct, kw_only=True):
    """The recommendation against a single call, on questions that the probe did not use."""

    verdict: Literal["better", "worse", "equivalent", "undecided"]
    questions_used: int
    e_value: float
    accuracy: float
    tokens: float | None
    gain: float
    gain_interval: Interval
    more_questions: int | None
    strategy: str | None = None
    """The candidate that was tested. If it lost, it is no longer the recommended one. Added in version 2."""


class PlanData(Labelled, kw_only=True, dict=True):
    """All that a plan file holds. `thinkroom.Plan` adds the methods."""

    format: str = FORMAT
    version: int = VERSION
    recommended: Candidate | None = None
    reason: str = ""
    advice: list[str] = []
    models: list[str]
    task: Task = Task()
    window: int | None = None
    budget: Amount | None = None
    tolerance: float = 0.5
    """In points."""
    cost: CostUnit = "tokens"
    """What "cheapest" means in this plan."""
    tokens_basis: TokensBasis | None = None
    questions: int = 0
    probes: list[ProbeSummary] = []
    confirmation: Confirmation | None = None
    revisions: list[RevisionSummary] = []
    reading: ReadingAdvice | None = None
    theory: dict[str, float | None] | None = None
    """The paper's closed form for the first model, where there is a window."""
    candidates: list[Candidate] = []
    probed: list[str] = []
    """Fingerprints of the probe's questions, so that a run on them is not taken for a confirmation."""
    played: PlayedVote | None = None
    """Added in version 2."""
    example: Example | None = None
    """Set where no sample was right. Added in version 2."""
    target: float | None = None
    """The accuracy that was asked for. This and all below were added in version 3."""
    precision: float | None = None
    max_seconds: float | None = None
    strategies: list[str] = []
    """Those that the user named."""
    variants: list[PlannedVariant] = []
    baseline: Candidate | None = None
    """What the user does today: one call of the first variant."""
    knee: Candidate | None = None
    """With no budget or target, the cheaper candidate past which accuracy gets dear."""
    next_step: Candidate | None = None
    """The candidate that adds the most accuracy for what it adds to the cost."""
    precision_curve: list[Cut] = []
    """The recommendation at several thresholds."""
    reference_cost: float | None = None
    """What a call of a reference model costs, in the unit of `cost`. Added in version 4."""
    of_requests: bool | None = None
    """Whether the probe's questions were whole requests, and not texts. This and the next were added in version 5."""
    expected: Expectations | None = None

    def probes_cap(self, candidate: Candidate) -> int:
        """Return the highest cap under which a candidate's models were probed, or 0 if they had none."""
        return max((probe.cap or 0 for probe in self.probes if probe.model in candidate.models), default=0)


class _Header(Struct):
    """The part of a plan file that every version has."""

    format: str = ""
    version: int = 0


def decode_plan(data: bytes, name: str) -> PlanData:
    """Read the bytes of a plan file of any released version. `name` names the file in errors."""
    data = data.removeprefix(codecs.BOM_UTF8)
    try:
        header = msgspec.json.decode(data, type=_Header)
        if header.format == FORMAT and 1 <= header.version <= VERSION:
            return msgspec.json.decode(data, type=PlanData)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not a readable plan ({error}). Write it again with thinkroom plan -o.") from None
    if header.format == FORMAT and header.version > VERSION:
        raise InputError(f"{name} is a plan of version {header.version}, from a newer thinkroom. Upgrade to read it.")
    raise InputError(f"{name} is not a plan file. Write one with thinkroom plan -o.")

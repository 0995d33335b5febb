"""What `check steps` finds."""

from msgspec import Struct

from thinkroom.checks.shared import CheckResult
from thinkroom.checks.steps.bands import LengthBand
from thinkroom.checks.steps.degradation import Degradation
from thinkroom.checks.steps.measures import AnswersAtPosition, ErrorsAtReach, ReplyMeasures
from thinkroom.core.shares import Share


class ControlResult(Struct, frozen=True, kw_only=True):
    """Three accuracies that tell whether it is the steps that hurt, or the long prompt."""

    prompt_steps: int
    """How many steps the long prompt shows."""
    few_steps: Share
    """The accuracy on short procedures."""
    few_steps_long_prompt: Share
    """The accuracy on as few steps, at the start of the long prompt."""
    all_steps: Share
    """The accuracy on all the steps of the long prompt."""


class CureResult(Struct, frozen=True, kw_only=True):
    """The same procedures in one call, and in pieces that carry the model's own values forward."""

    length: int
    piece: int
    """The steps in each piece."""
    one_call: Share
    in_pieces: Share
    one_call_tokens: float | None
    in_pieces_tokens: float | None
    """The mean tokens for a whole procedure, or None where the model does not report them."""


class StepsResult(CheckResult, kw_only=True):
    """How long a procedure a model can follow, and how it fails."""

    items: int = 0
    first_answer_accuracy: float | None = None
    coverage: float | None = None
    """The share of replies that gave an answer."""
    horizon: int | None = None
    """The most steps that the model finishes with the chance `reliability`."""
    horizon_interval: tuple[int, int] | None = None
    """A 95% interval. Its upper end, like the horizon itself, never passes the longest length that was tried."""
    reliability: float
    adaptive: bool
    """Whether the lengths were chosen to find this model's horizon, which makes its shares unlike another's."""
    overall: ReplyMeasures | None = None
    unflagged: ReplyMeasures | None = None
    """The measures without the items whose answer is zero, guessable or part of a cycle."""
    by: dict[str, dict[str, ReplyMeasures]] = {}
    """The measures for each length, look-back, range, type and operation, as in `by["length"]["15"]`."""
    by_length_and: dict[str, dict[str, list[LengthBand]]] = {}
    """Each range, type and operation along the lengths, as in `by_length_and["operation"]["division"]`."""
    degradation: dict[str, list[Degradation]] = {}
    """The share of its accuracy that the model loses with `length`, and with `lookback`."""
    by_position: list[AnswersAtPosition] = []
    """Where in a reply the first answer comes."""
    by_reach: list[ErrorsAtReach] = []
    first_faults: list[tuple[str, int, str]] = []
    """The item, the number of its first bad step and the kind of fault, for each reply that has one."""
    control: ControlResult | None = None
    cure: CureResult | None = None
    models: list["StepsResult"] = []

"""What `check retention` finds."""

from msgspec import Struct

from thinkroom.checks.shared import CheckResult
from thinkroom.core.shares import Share
from thinkroom.delegation.constants import Constant


class RetentionPoint(Struct, frozen=True):
    """What the summaries of one number of findings kept."""

    findings: int
    summaries: int
    kept: Share
    fitted: float | None
    """The share that the fitted curve gives, if a curve fits."""


class TwoTierResult(Struct, frozen=True, kw_only=True):
    """Shares of the findings that reach a tree's root. No brief is written, so the forecasts leave alignment out."""

    fan_out: int
    """The reports that the root reads, and also the findings behind each report."""
    trees: int
    kept: Share
    forecast: float | None
    """The paper's forecast, in which the root is crowded by the number of reports."""
    forecast_by_findings: float | None
    """Our forecast, in which it is crowded by the findings in those reports."""
    flat: Share | None
    """What one agent kept of the same findings."""


class RetentionResult(CheckResult, kw_only=True):
    """How many findings survive a model's summaries, alone and in a tree."""

    items: int = 0
    words: int
    constants: dict[str, Constant] = {}
    """The fitted `keep`, `crowding` and `plateau`, which `tree` takes. One that cannot be told is left out."""
    lossless_plateau: int | None = None
    """The largest size tried up to which 95% of findings are kept, or 0 if there is none."""
    curve: list[RetentionPoint] = []
    two_tiers: TwoTierResult | None = None
    cut_off: int = 0
    """The summaries that hit the cap. What they held by then counts as kept, and the rest as lost."""
    failed: int = 0
    """The calls that gave no summary. The figures leave them out."""
    overlong: int = 0
    """The summaries that passed `words` by over a quarter. They count whole."""
    models: list["RetentionResult"] = []

"""What `tree` returns. The names of the fields are the keys of its JSON."""

from msgspec import Struct

from thinkroom.core.result import Result
from thinkroom.delegation.constants import Constant, Traits, traits_of


class DepthForecast(Struct, frozen=True, kw_only=True):
    """An even tree of one depth: first for the task's findings, and then for as many as one agent's bill pays for."""

    tiers: int
    fan_out: float
    agents: float
    kept: float
    """How many of the findings reach the root's answer."""
    integrity: float
    """The chance that no wrong item spoils that answer."""
    cost: float
    """As a share of what one agent would spend."""
    one_agent_keeps: float
    """What one agent would keep of the same findings if it stopped reading at that cost."""
    affordable_fan_out: float | None
    """This depth's best fan-out within what one agent would spend. None if its smallest tree costs more."""
    affordable: float | None
    """How many findings it then reads: all that the bill pays for, or fewer where more would do harm."""
    delivered: float | None
    """How many of those it keeps, times its integrity."""


class TreeResult(Result, kw_only=True):
    """How many tiers of agents a task should use, and how wide."""

    findings: float
    tiers: int
    """The depth that delivers most for what one agent would spend, where there is more to read than that pays for."""
    fan_out: float
    """The width of that tree, which reads `fan_out ** tiers` findings."""
    confidence: float
    """The share of draws from the constants' intervals that give the same depth."""
    by_findings: bool
    """Whether an agent is taken to be crowded by the findings in its subagents' reports, and not by the reports.

    It is set where the paper's law overstated a real tree in the retention check.
    """
    integrity_tiers: int
    """The best depth for these findings whatever it costs."""
    crossover: float | None
    """The findings from which two tiers deliver more than one agent for the same spend, or None if they never do."""
    crossover_interval: tuple[float | None, float | None]
    """An end is None where two tiers never win."""
    crossover_by_provider: dict[str, float | None]
    """The crossover at the cost exponent of each of the paper's providers. Empty if the exponent is the user's own."""
    yield_fan_out: int | None
    """The fan-out that keeps most findings, by the tangent rule. It is None where one flat agent keeps most."""
    shape_yield: float | None
    """The findings that the user's own tree keeps, if one was given."""
    error_rate: float
    damage: float
    depths: list[DepthForecast]
    constants: dict[str, Constant]

    @property
    def traits(self) -> Traits:
        """The constants and settings behind this result, as the laws of delegation take them."""
        return traits_of(self.constants, self.by_findings, error_rate=self.error_rate, damage=self.damage)

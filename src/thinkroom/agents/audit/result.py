"""What an audit returns. The names of the fields are the keys of its JSON."""

from typing import Literal

from msgspec import Struct

from thinkroom.agents.estimators.bootstrap import Estimate
from thinkroom.agents.estimators.crowding import ItemUse, PickConcentration
from thinkroom.agents.estimators.habits import CompactionBand
from thinkroom.agents.estimators.hops import CarryForward
from thinkroom.agents.money.advice import Saving
from thinkroom.agents.money.breakdown import Breakdown
from thinkroom.agents.money.typical_job import TypicalJob
from thinkroom.core.result import Result
from thinkroom.delegation.constants import Constant

Verdict = Literal["too often", "too seldom", "cannot tell", "too few runs", "no runs"]
"""Whether the runs delegate more or less than the paper's model says that they should."""


class AuditTotals(Struct, frozen=True, kw_only=True):
    """Sums over all the agents in the logs, subagents included. A count that no log records is None."""

    model_calls: int
    input_tokens: int | None
    """Cached tokens are included."""
    output_tokens: int | None
    tool_calls: int
    tool_errors: int | None
    delegations: int
    compactions: int
    calls_without_usage: int
    unlogged_subagents: int
    """The subagents whose logs are missing, and whose calls are therefore not counted."""
    cache_read_tokens: int | None
    """The input tokens that came from a cache."""
    cache_write_tokens: int | None
    """Those that were put into one, where the provider charges for that."""
    usd: float | None
    """What the counted tokens cost at list prices. None if any call that has tokens cannot be priced."""
    priced_usd: float | None
    """The cost of the calls that can. None if none can."""
    unpriced_calls: int


class DelegationCosts(Struct, frozen=True, kw_only=True):
    """What delegating cost, or would cost, in dollars."""

    subagents: int
    """How many were weighed: those whose own log and whose parent's are at hand and priced."""
    delegated_usd: float | None
    """What they cost, with their briefs and reports. None if there are none."""
    in_main_usd: float | None
    """What their calls would have cost in their parents' threads."""
    typical_jobs: list[TypicalJob]


class GroupExponents(Struct, frozen=True, kw_only=True):
    """The exponents of the agents of one format, or of one model."""

    runs: int
    cost_exponent: Estimate
    dollar_exponent: Estimate
    crowding: Estimate
    crossover: float | None
    """At this group's cost exponent and the whole audit's other constants. None if it has none, or for never."""


class DollarCrossover(Struct, frozen=True):
    """The crossover where the bill is in dollars, and not in tokens. None stands for never."""

    value: float | None
    interval: tuple[float | None, float | None]


class UnreadFile(Struct, frozen=True):
    """A file that could not be read, in whole or in part."""

    path: str
    problem: str | None
    """Why the file, or the rest of it, was not read. It is None if only single lines were broken."""
    broken_lines: int
    first_broken: list[int]
    """The numbers of the first few broken lines."""


class OverpaidRun(Struct, frozen=True, kw_only=True):
    """A run that, by the model, would have delivered as much for less at the other depth."""

    path: str
    run: str
    """The id of its main agent, without the file's path."""
    findings: int
    should_have: Literal["delegated", "stayed flat"]
    certain: bool
    """Whether its size is outside the crossover's intervals. No other run is listed."""
    share: float
    """The share of its bill that the other depth would have saved."""
    tokens: int | None
    """That share of its input tokens, if the logs have them all."""
    opening: str | None
    """How its first prompt begins, if quoting was asked for."""


class AuditResult(Result, kw_only=True):
    """What agent logs cost, what would save money, and what they show about delegation. A finding is a tool result."""

    files: int
    runs: int
    formats: dict[str, int]
    """The number of runs in each format."""
    unread: list[UnreadFile]
    totals: AuditTotals
    spend: Breakdown
    savings: list[Saving]
    """At most three changes, from the one that saves most."""
    delegation: DelegationCosts
    constants: dict[str, Constant]
    """The constants of the model of delegation: as measured where that was possible, and otherwise the paper's."""
    estimates: dict[str, Estimate]
    """Everything that was measured. docs/audit.md lists the names."""
    exponents_by_format: dict[str, GroupExponents]
    exponents_by_model: dict[str, GroupExponents]
    item_use: list[ItemUse]
    """The paper's table 2."""
    carry_forward: list[CarryForward]
    """Its table 3."""
    concentration: list[PickConcentration]
    compacting: list[CompactionBand]
    crossover: float | None
    """The findings from which two tiers deliver more than one agent for the same spend, or None if they never do."""
    crossover_interval: tuple[float | None, float | None]
    """An end is None where two tiers never win."""
    dollar_crossover: DollarCrossover | None
    """None if too few contexts are priced."""
    verdict: Verdict
    share_past_crossover: float | None
    """Of the runs that could delegate, the share that are larger than the crossover."""
    share_delegating: float | None
    """Of the same runs, the share that did delegate."""
    overpaid: list[OverpaidRun]
    """Empty where the verdict is that the logs cannot tell."""
    bills: list[tuple[str, int, int]]
    """The format, calls and input tokens of each context in the cost fit."""
    sizes: list[tuple[int, bool]]
    """The findings of each run that could delegate, and whether it did."""

"""What an audit returns. The names of the fields are the keys of its JSON."""

from typing import Literal

from msgspec import Struct

from thinkroom.agents.estimators.bootstrap import Estimate
from thinkroom.agents.estimators.crowding import PickConcentration
from thinkroom.agents.estimators.habits import CompactionBand
from thinkroom.core.result import Result
from thinkroom.delegation.constants import Constant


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
    """Whether its size is outside the crossover's interval."""
    share: float
    """The share of its bill that the other depth would have saved."""
    tokens: int | None
    """That share of its input tokens, if the logs have them all."""
    opening: str | None
    """How its first prompt begins, if quoting was asked for."""


class AuditResult(Result, kw_only=True):
    """What agent logs show about delegation. A finding is one tool result."""

    files: int
    runs: int
    formats: dict[str, int]
    """The number of runs in each format."""
    unread: list[UnreadFile]
    totals: AuditTotals
    constants: dict[str, Constant]
    """The constants of the model of delegation: as measured where that was possible, and otherwise the paper's."""
    estimates: dict[str, Estimate]
    """Everything that was measured. docs/audit.md lists the names."""
    concentration: list[PickConcentration]
    compacting: list[CompactionBand]
    crossover: float | None
    """The findings from which two tiers deliver more than one agent for the same spend, or None if they never do."""
    crossover_interval: tuple[float | None, float | None]
    """An end is None where two tiers never win."""
    share_past_crossover: float | None
    """Of the runs that could delegate, the share that are larger than the crossover."""
    share_delegating: float | None
    """Of the same runs, the share that did delegate."""
    overpaid: list[OverpaidRun]
    bills: list[tuple[str, int, int]]
    """The format, calls and input tokens of each context in the cost fit."""
    sizes: list[tuple[int, bool]]
    """The findings of each run that could delegate, and whether it did."""

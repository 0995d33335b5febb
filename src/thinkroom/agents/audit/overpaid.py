"""The runs that paid most for working at the wrong depth, by the model of delegation."""

from collections.abc import Sequence
from typing import NamedTuple

from thinkroom.agents.audit.result import OverpaidRun
from thinkroom.agents.audit.verdict import CrossoverRange
from thinkroom.agents.runs import AgentRun
from thinkroom.delegation import laws
from thinkroom.delegation.constants import Traits

_LISTED_EACH_WAY = 5
"""How many runs are listed that should have delegated, and how many that should not: a table that is read at once."""
_MIN_SHARE = 0.02
"""A run is listed only if it overpaid by this share of its bill. The model is too rough to vouch for less."""


class _Saving(NamedTuple):
    """What the other depth would have saved on one run."""

    amount: float
    """In the model's own unit of cost. It serves only to rank the runs."""
    share: float
    run: AgentRun
    should_delegate: bool


def most_overpaid(
    runs: Sequence[AgentRun], traits: Traits, crossovers: CrossoverRange, quote: bool
) -> list[OverpaidRun]:
    """Return the worst runs that should have delegated, and then the worst that should have stayed flat."""
    savings = []
    for run in runs:
        saving = _saving(run, traits, crossovers)
        if saving is not None and saving.share >= _MIN_SHARE:
            savings.append(saving)
    savings.sort(key=lambda saving: -saving.amount)
    too_flat = [saving for saving in savings if saving.should_delegate]
    too_deep = [saving for saving in savings if not saving.should_delegate]
    listed = too_flat[:_LISTED_EACH_WAY] + too_deep[:_LISTED_EACH_WAY]
    return [_describe(saving, quote) for saving in listed]


def _saving(run: AgentRun, traits: Traits, crossovers: CrossoverRange) -> _Saving | None:
    """Return what an even tree of the right depth would have saved, or None if the run is not to be judged."""
    should_delegate = run.findings > crossovers.high
    should_be_flat = run.findings < crossovers.low
    if not (should_delegate or (should_be_flat and run.delegated)):
        return None
    subagent_findings = [agent.results for agent in run.agents if agent is not run.root]
    for handoff in run.unlogged_handoffs:
        if handoff.child_tool_calls is None:  # the subagent did an unknown amount of work
            return None
        if handoff.child_tool_calls:
            subagent_findings.append(handoff.child_tool_calls)
    tiers = 2 if should_delegate else 1
    share, amount = laws.overpaid(run.root.results, subagent_findings, tiers, traits)
    return _Saving(amount, share, run, should_delegate)


def _describe(saving: _Saving, quote: bool) -> OverpaidRun:
    run = saving.run
    input_tokens = _input_tokens(run)
    return OverpaidRun(
        path=run.root.path,
        run=run.name,
        findings=run.findings,
        should_have="delegated" if saving.should_delegate else "stayed flat",
        certain=True,
        share=saving.share,
        tokens=None if input_tokens is None else round(saving.share * input_tokens),
        opening=run.root.opening if quote else None,
    )


def _input_tokens(run: AgentRun) -> int | None:
    """Return all the input tokens of a run, or None if a subagent's log or a call's usage is missing."""
    counts = [call.input_tokens for agent in run.agents for call in agent.calls]
    if run.unlogged_handoffs or None in counts:
        return None
    return sum(count or 0 for count in counts)

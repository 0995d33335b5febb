"""Delegation at real prices: a job done by a subagent, against the same calls made in the main thread.

In the main thread, each of the job's calls rereads the whole context, mostly from the cache, and what the job read
stays there for every later call. A subagent pays for a prompt of its own, a brief and a report. Both do the same work
here, so what a summary loses is left to the paper's model.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from thinkroom.agents.estimators.bootstrap import Floats
from thinkroom.agents.money.bills import (
    CHARACTERS_PER_TOKEN,
    OUTPUT,
    Bill,
)


class WeighedSubagent(NamedTuple):
    """One logged subagent, both ways."""

    run_index: int
    calls: int
    delegated_usd: float
    in_main_usd: float


class Parent(NamedTuple):
    """A thread at the moment of a hand-off. Its rates are dollars per token."""

    context: float
    calls_left: float
    """The later calls that read this context, before it is next cut."""
    holding_rate: float
    adding_rate: float
    output_rate: float

    def keeping(self, tokens: float) -> float:
        """Return what it costs to add tokens to the context, and to read them again in every later call."""
        return tokens * (self.adding_rate + max(0, self.calls_left - 1) * self.holding_rate)

    def doing(self, contexts: Floats, output_tokens: float) -> float:
        """Return what it costs to do a job itself, for which a subagent's calls had these contexts."""
        grown = np.maximum(0, contexts - contexts[0])
        # A subagent's last call only reports, and here the thread's next call takes its place.
        reads = (len(contexts) - 1) * self.context + grown[:-1].sum()
        return float(reads * self.holding_rate + output_tokens * self.output_rate + self.keeping(grown[-1]))

    def handing_off(self, brief_tokens: float, report_tokens: float, siblings: int = 1) -> float:
        """Return its own cost of a delegation. The `siblings` that one call starts share that call's cost."""
        call = self.context * self.holding_rate / siblings + brief_tokens * self.output_rate
        return call + self.keeping(brief_tokens + report_tokens)


def weigh_subagents(bills: Sequence[Bill]) -> list[WeighedSubagent]:
    """Return each logged subagent's cost beside that of its calls in its parent's thread, on its parent's model."""
    subagents = {(bill.run_index, bill.agent.id): bill for bill in bills if bill.is_subagent}
    weighed = []
    for bill in bills:
        started_in_turn = Counter(handoff.turn for handoff in bill.agent.handoffs)
        for handoff in bill.agent.handoffs:
            child = subagents.pop((bill.run_index, handoff.child_id or ""), None)
            if child is None:
                continue
            row = max(0, int(np.searchsorted(bill.call_indexes, handoff.calls_before)) - 1)
            parent = Parent(*parent_at_each_call(bill)[row].tolist())
            brief_tokens = (handoff.brief_size or 0) / CHARACTERS_PER_TOKEN
            report_tokens = (handoff.report_size or 0) / CHARACTERS_PER_TOKEN
            overhead = parent.handing_off(brief_tokens, report_tokens, started_in_turn[handoff.turn])
            in_main = parent.doing(child.contexts, child.tokens[:, OUTPUT].sum())
            weighed.append(
                WeighedSubagent(bill.run_index, len(child.calls), float(child.usd.sum()) + overhead, in_main)
            )
    return weighed


def parent_at_each_call(bill: Bill) -> Floats:
    """Return the fields of a `Parent` at each call of a bill, with shape (calls, 5)."""
    rows = np.arange(len(bill.calls))
    cuts = np.append(np.flatnonzero(bill.shrinks), len(rows))
    calls_left = cuts[np.searchsorted(cuts, rows, side="right")] - rows - 1
    return np.column_stack([bill.contexts, calls_left, bill.holding_rates, bill.adding_rates, bill.rates[:, OUTPUT]])

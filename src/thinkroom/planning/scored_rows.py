"""From one variant's samples to the arrays on which strategies that go by scores are played."""

from collections.abc import Callable

import numpy as np

from thinkroom.core.plan import TokensBasis
from thinkroom.core.price import Price
from thinkroom.core.unknowns import total
from thinkroom.forecast.probe import ABSENT, NO_ANSWER, RIGHT, Floats, padded
from thinkroom.forecast.result import ProbedVariant
from thinkroom.forecast.scored_samples import ScoredSamples
from thinkroom.planning.samples import Sample
from thinkroom.runtime.costs import cost_of_verdict
from thinkroom.strategies.context import Turn

MOST_SAMPLES = 40
"""Of a question's samples, so many are kept, unless a strategy that the user named takes more."""


def scored_samples(
    rows: list[list[Sample]],
    variant: ProbedVariant,
    calls: int,
    basis: TokensBasis | None,
    verifiers_price: Price | None,
) -> ScoredSamples:
    """Return the samples with their scores and their bills. `variant` is the same samples as a vote takes them."""
    kept = slice(max(calls, MOST_SAMPLES))
    rows = [row[kept] for row in rows]
    probe = variant.probe

    def each(value_of: Callable[[Turn], float | None]) -> Floats:
        """Return a value of every sample, with NaN where it is unknown."""
        values = [[value_of(sample.turn) for sample in row] for row in rows]
        return padded([[np.nan if value is None else value for value in row] for row in values], 0.0)

    written = probe.tokens[:, kept] if variant.lengths_known else np.full(probe.tokens[:, kept].shape, np.nan)
    read = variant.prompt_tokens[:, None]
    if variant.rates:
        usd = (read * variant.rates.input + written * variant.rates.output) / 1e6
    else:
        usd = _filled(each(lambda turn: turn.reply.usd))
    calls_made = np.full(written.shape, 1 + variant.forced)
    bill = np.stack([calls_made, read + written, usd, each(lambda turn: turn.seconds)])

    verifiers_bill = np.broadcast_to(0.0, bill.shape)
    if any(sample.turn.verdict for sample in rows[0]):
        verifiers_bill = np.stack(
            [
                each(lambda turn: len(turn.verdict.replies) if turn.verdict else 0),
                _filled(each(lambda turn: _verifiers_tokens(turn, basis))),
                _filled(each(lambda turn: cost_of_verdict(turn, verifiers_price))),
                each(lambda turn: turn.verdict.seconds if turn.verdict else 0),
            ]
        )
    return ScoredSamples(
        groups=padded(
            [[NO_ANSWER if sample.group is None else sample.group for sample in row] for row in rows], ABSENT
        ),
        credit=((probe.answers == RIGHT) * 1.0 if probe.scores is None else probe.scores)[:, kept],
        scores=each(lambda turn: turn.score),
        lengths=written,
        bill=bill,
        verifiers_bill=verifiers_bill,
        first=min(probe.common_samples, written.shape[1]),
        usd_per_token=variant.rates.output / 1e6 if variant.rates else 0.0,
    )


def _verifiers_tokens(turn: Turn, basis: TokensBasis | None) -> int | None:
    usages = [reply.usage for reply in turn.verdict.replies] if turn.verdict else []
    return total(usage.output if basis == "output" else usage.total for usage in usages)


def _filled(costs: Floats) -> Floats:
    """Return the costs with the mean of the known ones for the rest. A padded or free cell does not count as known."""
    known = costs[costs > 0]
    return np.where(np.isnan(costs), known.mean(), costs) if len(known) else costs

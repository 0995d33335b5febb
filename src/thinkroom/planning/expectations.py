"""What a served plan should see, by its probe."""

from collections import Counter

import numpy as np

from thinkroom.core.expectations import Expectations, Expected
from thinkroom.planning.candidates import Setup
from thinkroom.planning.measurements import Measurements
from thinkroom.planning.problem import Problem
from thinkroom.planning.samples import Sample
from thinkroom.planning.tabulate import rows_of


def expectations(problem: Problem, measured: Measurements, pick: Setup | None) -> Expectations | None:
    """Return the rates of the pick's first samples, or None where the probe's samples do not stand for those."""
    if pick is None or (pick.strategy.cap, pick.strategy.finish) in measured.own_probes:
        return None
    first = pick.team[0]
    common = measured.variants[first].probe.common_samples  # only doubtful questions got more than these
    rows = [_answered_calls(row[:common]) for row in rows_of(measured.questions, first)]
    rows = [row for row in rows if row]
    if not rows:
        return None
    cap = pick.strategy.cap
    cut_off = [np.mean([_is_cut_off(sample, cap) for sample in row]) for row in rows]
    unparsed = [np.mean([sample.group is None and not _is_cut_off(sample, cap) for sample in row]) for row in rows]
    disagreement = [_disagreement(row, cap) for row in rows if len(row) > 1]
    return Expectations(
        strategy=str(pick.strategy),
        variants=problem.names(pick.team),
        cut_off=_expected(list(map(float, cut_off)), common),
        unparsed=_expected(list(map(float, unparsed)), common),
        disagreement=_expected(disagreement, common // 2) if disagreement else None,
    )


def _answered_calls(row: list[Sample]) -> list[Sample]:
    """Return the samples without the calls that failed, which say nothing of the model."""
    return [sample for sample in row if sample.turn.reply.finish in ("stop", "length", "refused")]


def _is_cut_off(sample: Sample, cap: int | None) -> bool:
    reply = sample.turn.reply
    return reply.finish == "length" or (cap is not None and (reply.usage.output or 0) > cap)


def _disagreement(row: list[Sample], cap: int | None) -> float:
    """Return the share of a question's pairs of samples that do not give one answer."""
    votes = Counter(sample.group for sample in row if sample.group is not None and not _is_cut_off(sample, cap))
    agreeing = sum(count * (count - 1) for count in votes.values())
    return 1 - agreeing / (len(row) * (len(row) - 1))


def _expected(shares: list[float], most_each: int) -> Expected:
    """Return the mean of the questions' shares, with the number of requests that would give the same error.

    A question is worth from one request, if its samples all go together, to `most_each`, if they are independent.
    Half an event is added on either side, so that what the probe never saw is not taken to be impossible.
    """
    mean = float(np.mean(shares))
    variance = float(np.var(shares))
    worth = min(most_each, max(1.0, mean * (1 - mean) / variance)) if variance else 1.0
    requests = len(shares) * worth
    return Expected((mean * requests + 0.5) / (requests + 1), requests)

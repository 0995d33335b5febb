"""Holding a served plan's traffic against its forecast."""

from collections.abc import Sequence
from typing import NamedTuple

from thinkroom.core.amount import Amount
from thinkroom.core.call import Reply, Usage
from thinkroom.core.expectations import Expectations, Expected
from thinkroom.core.plan import Candidate, PlanData
from thinkroom.core.unknowns import total
from thinkroom.core.words import percent
from thinkroom.grading.groups import are_same
from thinkroom.models import Model
from thinkroom.runtime.answers import Solution
from thinkroom.runtime.deploy import is_edited
from thinkroom.runtime.runtime import Runtime
from thinkroom.server.drift_detector import DriftDetector

COST_TOLERANCE = 0.1
"""A cost within this share of its baseline is as planned, however many requests show the difference."""
_IN_WORDS = {
    "agreement": "the share of requests whose first two samples disagree",
    "cut_offs": "the share of first samples that are cut off",
    "unparsed": "the share of first samples that state no answer",
    "cost": "the cost of a request",
}


class Observation(NamedTuple):
    """What one request showed of each signal. None is nothing: a failed call says nothing of the model."""

    agreement: float | None
    """1 if its first two samples disagreed."""
    cut_offs: float | None
    unparsed: float | None
    cost: float | None


class DriftWatch:
    """One plan's detectors, by the name of their signal."""

    def __init__(self, plan: PlanData, candidate: Candidate) -> None:
        self._plan = plan
        expected = _expectations(plan, candidate)
        forecast = None if is_edited(plan, candidate) else getattr(candidate, plan.cost)
        cost = Expected(forecast, plan.questions) if forecast and plan.questions else None
        self.detectors = {
            "agreement": DriftDetector(expected.disagreement if expected else None, is_share=True),
            "cut_offs": DriftDetector(expected.cut_off if expected else None, is_share=True, minds_a_fall=False),
            "unparsed": DriftDetector(expected.unparsed if expected else None, is_share=True, minds_a_fall=False),
            "cost": DriftDetector(cost, is_share=False, tolerance=COST_TOLERANCE),
        }

    async def observe(self, runtime: Runtime, solution: Solution, first_round: int) -> Observation:
        """Return what a request showed. `first_round` of its calls went out before any reply had come."""
        first = solution.turns[0]
        has_replied = _is_a_sample(first.reply)
        is_cut_off = first.reply.finish == "length"
        return Observation(
            agreement=await _disagreement(solution) if first_round > 1 else None,
            cut_offs=float(is_cut_off) if has_replied else None,
            unparsed=float(first.answer is None and not is_cut_off) if has_replied else None,
            cost=self._cost(runtime, solution.paid),
        )

    def add(self, observation: Observation) -> list[str]:
        """Take in a request, and return the signals whose alarm it raises."""
        raised: list[str] = []
        for signal, value in zip(Observation._fields, observation, strict=True):
            detector = self.detectors[signal]
            if value is not None and not detector.direction:
                detector.add(value)
                if detector.direction:
                    raised.append(signal)
        return raised

    def in_words(self, signal: str) -> str:
        """Return what has moved, for a signal whose alarm is raised."""
        detector = self.detectors[signal]
        assert detector.expected is not None
        shown = self._shown_cost if signal == "cost" else percent
        return (
            f"{signal}: {_IN_WORDS[signal]} has {'risen' if detector.direction > 0 else 'fallen'} from an expected "
            f"{shown(detector.expected.mean)} to about {shown(detector.recent)}, after {detector.count:,} requests"
        )

    def _cost(self, runtime: Runtime, paid: Sequence[tuple[Model, Reply]]) -> float | None:
        """Return a request's cost as the plan counts it: in its unit, and with no discount for cached input."""
        if any(reply.finish == "failed" for _, reply in paid):
            return None
        if self._plan.cost == "calls":
            return len(paid)
        costs: list[float | None] = []
        for model, reply in paid:
            usage = Usage(0 if self._plan.tokens_basis == "output" else reply.usage.input, reply.usage.output)
            if self._plan.cost == "tokens":
                costs.append(usage.total)
            else:
                price = runtime.connection(model).price
                costs.append(price.of(usage) if price else None)
        return total(costs)

    def _shown_cost(self, cost: float) -> str:
        return f"{cost:.1f} calls" if self._plan.cost == "calls" else str(Amount(cost, self._plan.cost))


def _expectations(plan: PlanData, candidate: Candidate) -> Expectations | None:
    expected = plan.expected
    is_of_candidate = expected and (expected.strategy, expected.variants) == (candidate.strategy, candidate.variants)
    return expected if is_of_candidate else None


def _is_a_sample(reply: Reply) -> bool:
    return reply.finish in ("stop", "length", "refused")


async def _disagreement(solution: Solution) -> float | None:
    first, second = solution.turns[:2]
    if first.variant != second.variant or not (_is_a_sample(first.reply) and _is_a_sample(second.reply)):
        return None
    if first.answer is None or second.answer is None:
        return 1.0
    return float(not await are_same(solution.solver.grading, first.answer, second.answer, solution.question.choices))

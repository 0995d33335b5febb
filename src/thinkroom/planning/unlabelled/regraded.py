"""A probe's samples, once something has graded them in place of gold answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from msgspec import structs

from thinkroom.core.price import Price
from thinkroom.core.shares import Share
from thinkroom.forecast.label_correction import LabelCorrection
from thinkroom.planning.problem import Problem
from thinkroom.planning.samples import Sample, SampledQuestion
from thinkroom.strategies.context import Turn


@dataclass(frozen=True, kw_only=True)
class Regraded:
    """With neither a reference nor a correction, a judge's or a function's scores stand as they are."""

    problem: Problem
    """It lacks a variant that had to become the reference."""
    questions: list[SampledQuestion]
    """Every sample has a score here, for the forecasts to run on."""
    as_known: list[SampledQuestion]
    """The same, but with no score that is guessed or is only agreement. Examples are taken from these."""
    reference: str | None = None
    """In words, what the scores are agreement with."""
    reference_turns: Sequence[Turn] = ()
    reference_price: Price | None = None
    """These two give the cost of a reference that is one call of a model."""
    doubt: float = 0.0
    """Where the reference is a large vote, how often a guess at its answer would miss."""
    correction: LabelCorrection | None = None
    """Set where the scores are accuracy, and some of them are guessed."""
    judge_agreement: Share | None = None


def with_scores(sampled: SampledQuestion, scores: Sequence[float | None], gold: str | None) -> SampledQuestion:
    """Return a question with this gold, and with a new score for each of its `samples`."""
    in_order = iter(scores)
    by_variant = [[Sample(each.turn, each.group, next(in_order)) for each in own] for own in sampled.by_variant]
    return replace(sampled, question=structs.replace(sampled.question, gold=gold, accepted=()), by_variant=by_variant)

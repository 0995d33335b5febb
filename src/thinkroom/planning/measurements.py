"""What a plan's probe has found."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from thinkroom.core.plan import CostUnit, ProbeSummary, TokensBasis
from thinkroom.forecast.choice import optimism
from thinkroom.forecast.label_correction import LabelCorrection
from thinkroom.forecast.probe import Ints
from thinkroom.forecast.race import accuracy_on_all
from thinkroom.forecast.result import ProbedVariant
from thinkroom.models import Model
from thinkroom.models.variant import Variant
from thinkroom.planning.candidates import Setup
from thinkroom.planning.parts import answers_never_repeat
from thinkroom.planning.revisions import MeasuredReading, ReadingKind
from thinkroom.planning.samples import SampledQuestion
from thinkroom.planning.sampling import shows_any_success
from thinkroom.planning.unlabelled.regraded import Regraded
from thinkroom.strategies import Strategy

OwnProbe = tuple[int | None, int | None]
"""A cap, and the part of it that is held back to force an answer, if any is."""


@dataclass(frozen=True)
class Dropped:
    """A variant that the probe gave up on."""

    variant: Variant
    probed: ProbedVariant
    rows: Ints
    """The places in the probe of the questions that it was asked."""
    summary: ProbeSummary

    @property
    def dropped_after(self) -> int:
        """The questions that it was raced on. Any others have a single sample, drawn for a baseline."""
        samples = self.probed.probe.present.sum(1)
        return int((samples > 1).sum()) or len(samples)


@dataclass(frozen=True, kw_only=True)
class Measurements:
    """All that the forecasts rest on. Lists by variant are in the plan's order."""

    questions: list[SampledQuestion]
    variants: list[ProbedVariant]
    summaries: list[ProbeSummary]
    tokens_basis: TokensBasis | None
    unit: CostUnit
    """What "cheapest" means: money if every price is known, else tokens, else calls."""
    setups: list[Setup]
    """The candidates that the probe was made for. Plain votes need nothing of their own, and are listed if named."""
    own_probes: dict[OwnProbe, list[ProbedVariant]]
    """The variants again, for the calls that cutting the probe's samples short cannot stand for."""
    readings: dict[ReadingKind, MeasuredReading]
    dropped: list[Dropped]
    regraded: Regraded | None = None
    """Set where something stood in for gold answers."""
    to_label: int | None = None
    """The rows of the sheet, if one was written."""

    @property
    def is_agreement(self) -> bool:
        """Whether "right" means only that an answer matches a reference's, so that no text may speak of accuracy."""
        return self.regraded is not None and self.regraded.reference is not None

    @property
    def correction(self) -> LabelCorrection | None:
        """What holds the forecasts to the labels, where some grades are guessed."""
        return self.regraded.correction if self.regraded else None

    @property
    def labels(self) -> int | None:
        """How many questions have real grades, where not all do."""
        return self.correction.sample.labels if self.correction else None

    @property
    def as_known(self) -> list[SampledQuestion]:
        """The questions, with only those grades that are real."""
        return self.regraded.as_known if self.regraded else self.questions

    @cached_property
    def luck_of_survivors(self) -> float:
        """How much the kept variants are likely to be flattered by having beaten the dropped ones."""
        if not self.dropped:
            return 0.0
        kept = np.array([variant.probe.accuracy() for variant in self.variants])
        dropped = [accuracy_on_all(each.probed.probe.accuracy(), each.rows, kept.mean(0)) for each in self.dropped]
        right = np.array([*kept, *dropped])
        return optimism(right, right.mean(1).tolist(), self.variants[0].votes.seed)

    def samples_for(self, strategy: Strategy) -> tuple[list[ProbedVariant], Strategy]:
        """Return the variants from which a strategy is forecast, and the strategy as it is to be played on them."""
        own = self.own_probes.get((strategy.cap, strategy.finish))
        if own is None:
            return self.variants, strategy
        return own, strategy.but(cap=None, finish=None)  # they have the cap and the forced answers in them already

    def model(self, index: int) -> Model:
        """Return the model of the variant at this place."""
        return self.questions[0].by_variant[index][0].turn.variant.model

    @property
    def lists_votes(self) -> bool:
        """Whether votes of one variant are forecast. From one sample they are a guess, made only if nothing else is."""
        return len(self.variants) == 1 or any(variant.probe.common_samples > 1 for variant in self.variants)

    @cached_property
    def has_right_sample(self) -> bool:
        """Whether any sample was right, at least in part, with or without forcing its answer."""
        forced = [variant for variants in self.own_probes.values() for variant in variants]
        return shows_any_success(self.questions) or any(variant.probe.accuracy().any() for variant in forced)

    @cached_property
    def never_repeat(self) -> bool:
        """Whether the answers are so free that no vote can help."""
        return answers_never_repeat(self.questions)


@dataclass(frozen=True)
class Unmeasured:
    """What is left of a dry run, or of a probe that the limit on spending stopped before any question was done.

    It is also what is left where there is a sheet to label, and nothing to forecast until that is done.
    """

    tokens_basis: TokensBasis | None = None
    to_label: int | None = None

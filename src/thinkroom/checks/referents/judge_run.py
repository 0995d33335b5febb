"""One judge's verdicts, in batches that stop once its accuracy is proven to be above or below the requirement."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from statistics import fmean
from typing import NamedTuple

from msgspec import Struct

from thinkroom.checks.referents.replies import VERDICT_SCHEMA, read_verdict
from thinkroom.checks.referents.stimuli import CONDITIONS, Case, right_score
from thinkroom.checks.shared import ModelInScope
from thinkroom.core.call import Usage
from thinkroom.evidence.balanced import balanced, reaches
from thinkroom.models import Model
from thinkroom.runtime.answers import Outcome
from thinkroom.runtime.scope import Scope
from thinkroom.strategies.context import why_no_answer

BATCH_CASES = 28
"""The cases between two looks at the evidence: each of the seven expressions twice in each layout."""

ScoresByCase = dict[int, float]
"""A run's balanced accuracy on each case, by the case's number."""


class JudgeItem(NamedTuple):
    """One prompt for a judge: a case in one variant and one condition."""

    case: Case
    variant: str
    condition: str
    sample: int = 0
    """Which repeat of the prompt it is. Repeats share an id."""

    @property
    def id(self) -> str:
        return self.case.id(self.condition, self.variant)

    @property
    def prompt(self) -> str:
        return self.case.prompt(self.condition, self.variant)


class JudgeVerdict(Struct, frozen=True):
    """How a judge did on one item."""

    item: JudgeItem
    outcome: Outcome
    rationale: str
    usage: Usage


@dataclass(frozen=True, kw_only=True)
class JudgeExperiment:
    """What every judge of one check is given, and what it is held to."""

    cases: Sequence[Case]
    variants: Sequence[str]
    """The first one decides whether a judge reaches the requirement."""
    samples: int
    """How often each item is asked."""
    system: str | None
    required: float
    alpha: float
    """The chance of a false claim, for an interval or a family of tests."""
    alpha_per_judge: float
    """The part of `alpha` for each judge's claim about the requirement, so that all those claims hold together."""
    stops_early: bool

    @property
    def item_count(self) -> int:
        """The items that a judge gets if it does not stop early, without their repeats."""
        return len(self.cases) * len(self.variants) * len(CONDITIONS)


def items_of(cases: Sequence[Case], variants: Sequence[str], samples: int = 1) -> list[JudgeItem]:
    """Return every item of the cases `samples` times, with those of one case together."""
    return [JudgeItem(*parts) for parts in product(cases, variants, CONDITIONS, range(samples))]


@dataclass
class JudgeRun:
    """One configuration of a judge, and its verdicts so far. They are in order, and cover whole cases only."""

    model: Model
    experiment: JudgeExperiment
    verdicts: list[JudgeVerdict] = field(default_factory=list)
    reaches: bool | None = None
    """True once it is proven to reach the requirement, and False once it is proven not to."""

    async def judge_cases(self, scope: Scope) -> None:
        """Collect verdicts until the requirement is settled, the cases run out or the limit on spending is reached."""
        experiment = self.experiment
        judge = ModelInScope(scope, self.model, experiment.system)
        items_per_case = len(experiment.variants) * len(CONDITIONS) * experiment.samples
        batch_size = BATCH_CASES if experiment.stops_early else len(experiment.cases)
        for start in range(0, len(experiment.cases), batch_size):
            items = items_of(experiment.cases[start : start + batch_size], experiment.variants, experiment.samples)
            progress = (start * items_per_case, len(experiment.cases) * items_per_case)
            verdicts = await judge.each("Checking referents", items, partial(_ask_for_verdict, judge), progress)
            self.verdicts += _unbroken_whole_cases(items, verdicts, items_per_case)
            if self.verdicts and not scope.dry_run:
                self.reaches = self._test_requirement()
            is_settled = self.reaches is not None
            if scope.stopped or (is_settled and experiment.stops_early):
                return

    def verdicts_in(self, variant: str | None = None) -> list[JudgeVerdict]:
        """Return the verdicts in one variant, which by default is the one that decides."""
        variant = variant or self.experiment.variants[0]
        return [verdict for verdict in self.verdicts if verdict.item.variant == variant]

    def scores(self, variant: str | None = None, counted_right: tuple[Outcome, ...] = ("right",)) -> ScoresByCase:
        """Return each case's balanced accuracy in one variant, which by default is the one that decides."""
        return {number: balanced(**hits) for number, hits in self.hits(variant, counted_right).items()}

    def hits(
        self, variant: str | None = None, counted_right: tuple[Outcome, ...] = ("right",)
    ) -> dict[int, dict[str, float]]:
        """Return the share of each item's repeats that were right, by the case's number and then the condition.

        Repeats of one item are not new items, so they enter every claim about the judge as this one figure.
        """
        repeats = defaultdict(list)
        for verdict in self.verdicts_in(variant):
            repeats[verdict.item.case.number, verdict.item.condition].append(verdict.outcome in counted_right)
        hits: dict[int, dict[str, float]] = {}
        for (number, condition), were_right in repeats.items():
            hits.setdefault(number, {})[condition] = fmean(were_right)
        return hits

    def _test_requirement(self) -> bool | None:
        """Return whether the judge is proven to reach the requirement, or proven not to, or None.

        An outage counts against a judge but proves nothing. So it is proven to fall short only if it would also do so
        with every failed call counted as right.
        """
        test = partial(reaches, required=self.experiment.required, alpha=self.experiment.alpha_per_judge)
        as_measured = test(self.scores().values())
        if as_measured is not False:
            return as_measured
        at_best = test(self.scores(counted_right=("right", "failed")).values())
        return False if at_best is False else None


async def _ask_for_verdict(judge: ModelInScope, item: JudgeItem) -> JudgeVerdict:
    reply = await judge.ask(item.prompt, schema=VERDICT_SCHEMA, sample=item.sample)
    score, rationale = read_verdict(reply)
    outcome: Outcome
    if score is None:
        outcome = why_no_answer(reply)
    elif score == right_score(item.condition):
        outcome = "right"
    else:
        outcome = "wrong"
    return JudgeVerdict(item, outcome, rationale, reply.usage)


def _unbroken_whole_cases(
    items: Sequence[JudgeItem], verdicts: list[JudgeVerdict], items_per_case: int
) -> list[JudgeVerdict]:
    """Return the verdicts up to the first case that lacks one.

    Which calls beat a limit on spending is not random, so those after a gap would bias the accuracy.
    """
    unbroken = 0
    while unbroken < len(verdicts) and verdicts[unbroken].item == items[unbroken]:
        unbroken += 1
    whole_cases = unbroken // items_per_case
    return verdicts[: whole_cases * items_per_case]


def paired_scores(*runs: ScoresByCase) -> list[list[float]]:
    """Return each run's scores on the cases that all of them have, in the same order."""
    shared_cases = [number for number in runs[0] if all(number in run for run in runs)]
    return [[run[number] for number in shared_cases] for run in runs]

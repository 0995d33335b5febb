"""One configuration's trials, in batches that stop once its accuracy is proven to be above or below the requirement."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product

from msgspec import Struct

from thinkroom.checks.options import CheckOptions
from thinkroom.checks.referents.replies import VERDICT, read_verdict
from thinkroom.checks.referents.stimuli import CONDITIONS, Case, right_score
from thinkroom.checks.shared import ask
from thinkroom.core.call import Usage
from thinkroom.evidence.balanced import balanced, reaches
from thinkroom.models import Model
from thinkroom.runtime.answers import Outcome
from thinkroom.runtime.scope import Scope
from thinkroom.strategies.context import why_no_answer

BATCH = 28
"""Cases between looks: each expression twice in each layout."""


class Trial(Struct, frozen=True):
    case: Case
    variant: str
    condition: str
    outcome: Outcome
    rationale: str
    usage: Usage


@dataclass
class Sitting:
    model: Model
    variants: Sequence[str]
    """The first decides."""
    trials: list[Trial] = field(default_factory=list)
    reaches: bool | None = None

    def hits(self, variant: str | None = None) -> dict[int, list[float]]:
        """By case number, whether each of the three conditions was judged rightly."""
        hits: dict[int, list[float]] = {}
        for trial in self.trials:
            if trial.variant == (variant or self.variants[0]):
                hits.setdefault(trial.case.number, []).append(float(trial.outcome == "right"))
        return hits

    def scores(self, variant: str | None = None) -> dict[int, float]:
        return {number: balanced(*hits) for number, hits in self.hits(variant).items()}

    def _at_best(self) -> list[float]:
        """The scores if every failed call had been right: an outage counts against a judge, but proves nothing."""
        hits = [t.outcome in ("right", "failed") for t in self.trials if t.variant == self.variants[0]]
        return [balanced(*hits[at : at + len(CONDITIONS)]) for at in range(0, len(hits), len(CONDITIONS))]

    async def sit(
        self, scope: Scope, options: CheckOptions, cases: Sequence[Case], required: float, alpha: float, stop: bool
    ) -> None:
        async def one(item: tuple[Case, str, str]) -> Trial:
            case, variant, condition = item
            reply = await ask(scope, options, self.model, case.prompt(condition, variant), schema=VERDICT)
            score, rationale = read_verdict(reply)
            outcome = why_no_answer(reply) if score is None else "right" if score == right_score(condition) else "wrong"
            return Trial(case, variant, condition, outcome, rationale, reply.usage)

        each, size = len(self.variants) * len(CONDITIONS), BATCH if stop else len(cases)
        for start in range(0, len(cases), size):
            items = list(product(cases[start : start + size], self.variants, CONDITIONS))
            done = await scope.each("Checking referents", items, one, [self.model], (start * each, len(cases) * each))
            # Only an unbroken run of whole cases counts: which calls beat a limit on spending is not random.
            whole = sum(item == (t.case, t.variant, t.condition) for item, t in zip(items, done, strict=False))
            self.trials += done[: whole - whole % each]
            if self.trials and not scope.dry_run:
                self.reaches = reaches(self.scores().values(), required, alpha)
                if self.reaches is False and reaches(self._at_best(), required, alpha) is not False:
                    self.reaches = None
            if scope.stopped or (stop and self.reaches is not None):
                return


def paired(*scores: dict[int, float]) -> list[list[float]]:
    """Each run's scores on the cases that all of them have."""
    return [[run[number] for number in scores[0] if all(number in other for other in scores)] for run in scores]

"""A model's labels on the rationales of wrong verdicts, and a second model's audit of them."""

import random
from collections.abc import Sequence

from msgspec import Struct

from thinkroom.checks.options import CheckOptions
from thinkroom.checks.referents.flags import FLAGS, QUESTIONS, Flags, classify_prompt, informed_prompt, read_flags
from thinkroom.checks.referents.judge_run import Trial
from thinkroom.checks.shared import ask
from thinkroom.core.shares import Share, share_of
from thinkroom.evidence import lower_bound
from thinkroom.models import Model
from thinkroom.runtime.scope import Scope

AUDITED = 60


class Agreement(Struct, frozen=True):
    blind: float
    blind_at_least: float
    informed: float
    informed_at_least: float


class Rationales(Struct, kw_only=True):
    source: str = "model-labelled"
    judge: str
    wrong: int
    labelled: int
    """The rest had no usable label."""
    flags: dict[str, Share]
    by_condition: dict[str, dict[str, Share]]
    contradictions: list[str]
    """The items whose verdict goes against its own rationale."""
    auditor: str | None = None
    audited: int = 0
    agreement: dict[str, Agreement] = {}


async def label(
    scope: Scope, options: CheckOptions, trials: Sequence[Trial], judge: Model, auditor: Model | None
) -> Rationales:
    """A dry run cannot know which verdicts will be wrong, and takes all to be."""
    wrong = [trial for trial in trials if trial.outcome == "wrong" or scope.dry_run]

    async def flags(model: Model, prompt: str, sample: int = 0) -> Flags | None:
        reply = await ask(scope, CheckOptions(), model, prompt, schema=FLAGS, sample=sample)
        return dict.fromkeys(QUESTIONS, False) if scope.dry_run else read_flags(reply)

    async def classify(trial: Trial) -> tuple[Trial, Flags | None]:
        return trial, await flags(judge, _prompt(trial))

    labelled = [(t, found) for t, found in await scope.each("Reading rationales", wrong, classify, [judge]) if found]
    result = Rationales(
        judge=judge.label,
        wrong=len(wrong),
        labelled=len(labelled),
        flags=_shares([found for _, found in labelled]),
        by_condition={
            condition: _shares([found for trial, found in labelled if trial.condition == condition])
            for condition in sorted({trial.condition for trial, _ in labelled})
        },
        contradictions=[t.case.id(t.condition, t.variant) for t, found in labelled if found["contradicts_verdict"]],
    )
    if auditor is None:
        return result

    async def audit(item: tuple[Trial, Flags]) -> tuple[Flags, Flags, Flags]:
        """An unusable reply is empty, and agrees with nothing."""
        prompt, judged = _prompt(item[0]), item[1]
        blind = await flags(auditor, prompt, sample=1)  # the same model as the judge must not get its stored reply
        informed = blind and await flags(auditor, informed_prompt(prompt, blind, judged))
        return judged, blind or {}, informed or {}

    drawn = random.Random(options.seed or 0).sample(labelled, min(AUDITED, len(labelled)))
    audits = await scope.each("Auditing labels", drawn, audit, [auditor])
    result.auditor, result.audited = auditor.label, len(audits)
    for name in QUESTIONS if audits else ():
        hits = [sum(answers[0][name] == answers[phase].get(name) for answers in audits) for phase in (1, 2)]
        result.agreement[name] = Agreement(*(x for n in hits for x in (n / len(audits), lower_bound(n, len(audits)))))
    return result


def _prompt(trial: Trial) -> str:
    return classify_prompt(trial.case, trial.condition, trial.variant, trial.rationale)


def _shares(labels: Sequence[Flags]) -> dict[str, Share]:
    return {name: share_of(sum(found[name] for found in labels), len(labels)) for name in QUESTIONS if labels}

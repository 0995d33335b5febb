"""A model's labels on the rationales of wrong verdicts, and a second model's audit of those labels."""

import random
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from thinkroom.checks.referents.flags import (
    FLAGS_SCHEMA,
    QUESTIONS,
    Flags,
    classify_prompt,
    informed_prompt,
    read_flags,
)
from thinkroom.checks.referents.judge_run import JudgeVerdict
from thinkroom.checks.referents.result import AuditorAgreement, RationaleLabels
from thinkroom.checks.shared import ModelInScope
from thinkroom.core.shares import Share, share_of
from thinkroom.evidence import lower_bound

_MAX_AUDITED = 60
"""The most rationales that are audited. Each takes two calls, and more of them would tighten the lower bounds."""


class _LabelledVerdict(NamedTuple):
    verdict: JudgeVerdict
    flags: Flags


class _AuditedFlags(NamedTuple):
    """Three sets of flags for one rationale. An unusable reply of the auditor's is empty, and agrees with nothing."""

    labelled: Flags
    blind: Flags
    informed: Flags


async def label_rationales(
    verdicts: Sequence[JudgeVerdict], labeller: ModelInScope, auditor: ModelInScope | None, seed: int
) -> RationaleLabels:
    """Return the flags that `labeller` finds in the wrong verdicts, and how far `auditor` agrees on a sample.

    Only an item's first sample is read, since the intervals take the rationales to be independent. A dry run cannot
    know which verdicts will be wrong, and takes all of them to be.
    """
    first_samples = [verdict for verdict in verdicts if verdict.item.sample == 0]
    wrong = [verdict for verdict in first_samples if verdict.outcome == "wrong" or labeller.scope.dry_run]
    attempts = await labeller.each("Reading rationales", wrong, partial(_label, labeller))
    labelled = [attempt for attempt in attempts if attempt is not None]
    result = RationaleLabels(
        judge=labeller.label,
        wrong=len(wrong),
        labelled=len(labelled),
        flags=_share_of_each_flag([flags for _, flags in labelled]),
        by_condition=_shares_by_condition(labelled),
        contradictions=[verdict.item.id for verdict, flags in labelled if flags["contradicts_verdict"]],
    )
    if auditor is None:
        return result
    drawn = random.Random(seed).sample(labelled, min(_MAX_AUDITED, len(labelled)))
    audits = await auditor.each("Auditing labels", drawn, partial(_audit, auditor))
    result.auditor = auditor.label
    result.audited = len(audits)
    if audits:
        result.agreement = {flag: _agreement(flag, audits) for flag in QUESTIONS}
    return result


async def _label(labeller: ModelInScope, verdict: JudgeVerdict) -> _LabelledVerdict | None:
    flags = await _ask_for_flags(labeller, _prompt_about(verdict))
    return None if flags is None else _LabelledVerdict(verdict, flags)


async def _audit(auditor: ModelInScope, labelled: _LabelledVerdict) -> _AuditedFlags:
    """Have the auditor label a rationale blind, and then again with both sets of flags before it."""
    prompt = _prompt_about(labelled.verdict)
    # The auditor may be the labeller's own model, and must not be handed that stored reply as its own.
    blind = await _ask_for_flags(auditor, prompt, sample=1)
    if blind is None:
        return _AuditedFlags(labelled.flags, blind={}, informed={})
    informed = await _ask_for_flags(auditor, informed_prompt(prompt, blind, labelled.flags))
    return _AuditedFlags(labelled.flags, blind, informed or {})


async def _ask_for_flags(model: ModelInScope, prompt: str, sample: int = 0) -> Flags | None:
    """Return the flags in the model's reply. A dry run gets made-up ones, so that the later calls are counted too."""
    reply = await model.ask(prompt, schema=FLAGS_SCHEMA, sample=sample)
    if model.scope.dry_run:
        return dict.fromkeys(QUESTIONS, False)
    return read_flags(reply)


def _prompt_about(verdict: JudgeVerdict) -> str:
    item = verdict.item
    return classify_prompt(item.case, item.condition, item.variant, verdict.rationale)


def _share_of_each_flag(labels: Sequence[Flags]) -> dict[str, Share]:
    if not labels:
        return {}
    return {flag: share_of(sum(flags[flag] for flags in labels), len(labels)) for flag in QUESTIONS}


def _shares_by_condition(labelled: Sequence[_LabelledVerdict]) -> dict[str, dict[str, Share]]:
    groups: dict[str, list[Flags]] = {}
    for verdict, flags in labelled:
        groups.setdefault(verdict.item.condition, []).append(flags)
    return {condition: _share_of_each_flag(groups[condition]) for condition in sorted(groups)}


def _agreement(flag: str, audits: Sequence[_AuditedFlags]) -> AuditorAgreement:
    agreed_blind = sum(audit.blind.get(flag) == audit.labelled[flag] for audit in audits)
    agreed_informed = sum(audit.informed.get(flag) == audit.labelled[flag] for audit in audits)
    return AuditorAgreement(
        blind=agreed_blind / len(audits),
        blind_at_least=lower_bound(agreed_blind, len(audits)),
        informed=agreed_informed / len(audits),
        informed_at_least=lower_bound(agreed_informed, len(audits)),
    )

"""The revision probe: a few calls that read the probe's stored samples, to see what reading fixes and breaks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from thinkroom.core.plan import RevisionSummary
from thinkroom.forecast.probe import Probe
from thinkroom.forecast.reading_simulation import LABEL_TOKENS, Reading
from thinkroom.forecast.result import Team
from thinkroom.forecast.revision import Revised, fit_reviser
from thinkroom.grading import visible
from thinkroom.planning.candidates import Setup
from thinkroom.planning.problem import Problem
from thinkroom.planning.samples import Sample, SampledQuestion
from thinkroom.runtime.inputs import shuffled
from thinkroom.runtime.scope import Scope
from thinkroom.strategies.context import StrategyContext
from thinkroom.strategies.prompts import TEMPLATES
from thinkroom.strategies.reading import ReadingStrategy, Revision


class ReadingKind(NamedTuple):
    """Candidates that differ only in their size, rounds or cap read alike, and share one probe."""

    strategy: str
    team: Team
    finish: int | None

    @classmethod
    def of(cls, setup: Setup) -> "ReadingKind":
        """Return the kind of a candidate that reads."""
        return cls(setup.strategy.name, setup.team, setup.strategy.finish)


@dataclass(frozen=True)
class MeasuredReading:
    """One kind of reading, as the forecaster takes it and as the user reads of it."""

    reading: Reading
    summary: RevisionSummary | None
    """None where no revision was made, so that the reading is that of the paper's theory."""


@dataclass(frozen=True)
class _GradedRevision:
    row: int
    """The question's place in the probe."""
    revision: Revision
    before: Sample
    after: Sample
    read: list[Sample]


async def measure_readings(
    scope: Scope, problem: Problem, questions: list[SampledQuestion], setups: Sequence[Setup]
) -> dict[ReadingKind, MeasuredReading]:
    """Try each kind of reading among the candidates, in the form of its largest candidate."""
    readings = {}
    for setup in sorted(setups, key=lambda setup: setup.strategy.most_replies(1), reverse=True):
        strategy = setup.strategy
        kind = ReadingKind.of(setup)
        if not isinstance(strategy, ReadingStrategy) or strategy.most_replies(1) == 1 or kind in readings:
            continue
        revisions = []
        if problem.revised_questions and not problem.inputs.models[setup.team[0]].is_recorded:
            tried = strategy if strategy.finish else strategy.but(cap=problem.cap)  # so its drafts are the probe's
            revisions = await _revise(scope, problem, questions, tried, setup.team)
        readings[kind] = _fit(problem, questions, strategy, setup.team, revisions)
    return readings


async def _revise(
    scope: Scope, problem: Problem, questions: list[SampledQuestion], strategy: ReadingStrategy, team: Team
) -> list[_GradedRevision]:
    """Make the very calls that the strategy would make first, so that a later run of it finds them stored."""
    solver = problem.inputs.solver(strategy, [problem.inputs.variants[index] for index in team])

    async def revise(row: int) -> list[_GradedRevision]:
        sampled = questions[row]
        graded = []
        for revision in await strategy.first_revisions(StrategyContext(solver, sampled.question, scope)):
            before, after, *read = await sampled.grader.grade([revision.before, revision.after, *revision.read])
            graded.append(_GradedRevision(row, revision, before, after, read))
        return graded

    rows = shuffled(range(len(questions)), problem.seed)[: problem.revised_questions]
    by_question = await scope.each(f"Probing {strategy.name}", rows, revise, solver.models)
    sent = [each for graded in by_question for each in graded if each.after.turn.reply.finish != "no_room"]
    written = [each for each in sent if each.after.turn.reply.finish in ("stop", "length")]
    if failed := [each.after.turn.reply for each in sent if each.after.turn.reply.finish not in ("stop", "length")]:
        cause = failed[0].error or failed[0].finish
        scope.warn(f"{len(failed)} of {len(sent)} calls that tried {strategy.name} failed, and were left out: {cause}")
    return written


def _fit(
    problem: Problem,
    questions: list[SampledQuestion],
    strategy: ReadingStrategy,
    team: Team,
    revisions: list[_GradedRevision],
) -> MeasuredReading:
    """Fit how the team revises, and how large its prompts are."""
    inputs = problem.inputs
    template = inputs.task.templates.get(strategy.revision_template, TEMPLATES[strategy.revision_template])
    instructions = inputs.models[team[0]].count(re.sub(r"\{\w+\}", "", template))  # the template less its fields
    by_theory = Reading(instructions=instructions, own_draft=strategy.reads_own_draft(inputs.task.templates))
    if not revisions:
        return MeasuredReading(by_theory, None)

    drafts = _drafts(questions, strategy.revisers(team))
    revised = [_as_revised(each, drafts) for each in revisions]
    feedbacks = [each.revision.feedback.output_tokens for each in revisions if each.revision.feedback]
    feedback_lengths = [tokens for tokens in feedbacks if tokens]
    reading = replace(
        _with_sizes(by_theory, questions, revisions, strategy.m),
        reviser=fit_reviser(drafts, revised, problem.seed),
        feedback=float(np.mean(feedback_lengths)) if feedback_lengths else None,
    )
    changes = [(each.before.is_right, each.after.is_right) for each in revisions]
    summary = RevisionSummary(
        strategy=strategy.name,
        models=[inputs.variants[index].label for index in team],
        revisions=len(revisions),
        wrong_before=sum(not was_right for was_right, _ in changes),
        fixed=changes.count((False, True)),
        broken=changes.count((True, False)),
        cut_off=sum(call.cut_off for call in revised),
    )
    return MeasuredReading(reading, summary)


def _drafts(questions: list[SampledQuestion], revisers: Sequence[int]) -> Probe:
    """Return the samples of the variants that revise, taken together. They show what a reviser would answer alone."""
    rows = [[sample for index in revisers for sample in question.by_variant[index]] for question in questions]
    codes = [[sample.code for sample in row] for row in rows]
    return Probe.of(codes, [[sample.turn.output_tokens or 1 for sample in row] for row in rows])


def _as_revised(graded: _GradedRevision, drafts: Probe) -> Revised:
    """Return a revision as the forecaster takes it. One whose answer was forced counts as finished."""
    turn = graded.after.turn
    return Revised(
        question=graded.row,
        read=tuple(sample.code for sample in graded.read),
        answer=graded.after.code,
        tokens=turn.output_tokens or float(drafts.cost()[graded.row]),
        cap=np.inf if turn.forced or not turn.reply.cap else turn.reply.cap,
        cut_off=turn.reply.finish == "length" and not turn.forced,
    )


def _with_sizes(
    reading: Reading, questions: list[SampledQuestion], revisions: list[_GradedRevision], message_tokens: int
) -> Reading:
    """Return the reading with the gate's counts of tokens, which fill the window, set against the provider's."""
    counted_by_gate = written = 0
    billed = estimated = 0.0
    paddings = []
    for graded in revisions:
        revision = graded.revision
        reader = revision.after.variant
        read = [*revision.read, revision.feedback] if revision.feedback else revision.read
        sizes = [reader.model.count(visible(turn.reply.text)) for turn in read]
        counted_by_gate += sum(sizes)
        written += sum(turn.output_tokens or 0 for turn in read)

        draft_input = revision.before.reply.usage.input
        revision_input = revision.after.reply.usage.input
        if draft_input and revision_input:
            bare_question = reader.prompt.messages(reader.prompt.asking(questions[graded.row].question))
            paddings.append(max(0, reader.model.count_prompt(bare_question) - draft_input))
            billed += revision_input - draft_input
            estimated += reading.instructions + sum(min(size, message_tokens) + LABEL_TOKENS for size in sizes)
    return replace(
        reading,
        message_scale=counted_by_gate / written if written else 1.0,
        padding=float(np.mean(paddings)) if paddings else 0.0,
        billed_share=max(0, billed) / estimated if estimated else 1.0,
    )

"""The revision probe: a few calls that read the probe's stored samples, to see what reading fixes and breaks."""

import re
from dataclasses import dataclass

import numpy as np

from thinkroom.calls.gate import Gate
from thinkroom.core.plan import RevisionSummary
from thinkroom.core.spec import Spec
from thinkroom.forecast.probe import RIGHT, Probe
from thinkroom.forecast.reading import LABEL, Reading
from thinkroom.forecast.revision import Revised, fit_reviser
from thinkroom.grading import visible
from thinkroom.planning.probing import Sampled, written
from thinkroom.runtime.inputs import Inputs, shuffled
from thinkroom.strategies import Desk, Turn
from thinkroom.strategies.debate import debate_round, first_round
from thinkroom.strategies.prompts import TEMPLATES
from thinkroom.strategies.refine import redraft
from thinkroom.strategies.verify import check_and_revise

QUESTIONS = 60
AGENTS = 3


@dataclass(frozen=True)
class Step:
    """One revision of one question, with the agent's earlier turn and what it read."""

    question: int
    before: Turn
    read: list[Turn]
    after: Turn
    feedback: Turn | None = None


async def probe_revisions(
    gate: Gate, inputs: Inputs, rows: list[Sampled], spec: Spec, team: tuple[int, ...], count: int, seed: int
) -> list[Step]:
    """The very calls that the strategy would make first, so a later run of it finds them stored."""
    models = [inputs.models[at] for at in team]

    async def revise(at: int) -> list[Step]:
        desk = Desk(rows[at].question, inputs.task, inputs.grader, spec, models, gate)
        if spec.name == "debate":
            size = max(len(team), min(AGENTS, spec["n"]))
            drafts = await first_round(desk, size)
            revisions = await debate_round(desk, drafts, 1, range(min(size, max(2, len(team)))))
            own = _reads_own(inputs)
            return [
                Step(at, drafts[agent], drafts[:agent] + drafts[agent + (not own) :], revision)
                for agent, revision in enumerate(revisions)
            ]
        (draft,) = await desk.drafts([(models[0], 0)])
        if spec.name == "refine":
            return [Step(at, draft, [draft], await redraft(desk, [draft]))]
        feedback, revision = await check_and_revise(desk, draft)
        return [Step(at, draft, [draft], revision, feedback)]

    done = await gate.each(f"Probing {spec.name}", shuffled(range(len(rows)), seed)[:count], revise, models)
    made = [step for steps in done for step in steps if step.after.reply.finish != "no_room"]
    if failed := [step for step in made if step.after.reply.finish not in ("stop", "length")]:
        cause = failed[0].after.reply.error or failed[0].after.reply.finish
        gate.warn(f"{len(failed)} of {len(made)} calls that tried {spec.name} failed, and were left out: {cause}")
    return [step for step in made if step.after.reply.finish in ("stop", "length")]


def fit_reading(
    inputs: Inputs, probes: list[list[Sampled]], spec: Spec, team: tuple[int, ...], steps: list[Step], seed: int
) -> tuple[Reading, RevisionSummary | None]:
    """With no steps, the reading of the paper's theory."""
    name = "revise" if spec.name == "verify" else spec.name
    instructions = inputs.models[team[0]].count(
        re.sub(r"\{\w+\}", "", inputs.task.templates.get(name, TEMPLATES[name]))
    )
    if not steps:
        return Reading(instructions=instructions, own_draft=_reads_own(inputs)), None

    revisers = [team[2 % len(team)]] if spec.name == "verify" else team
    by_question = list(zip(*(probes[at] for at in revisers), strict=True))
    probe = Probe.of(
        [[code for row in rows for code in row.codes] for rows in by_question],
        [[written(turn) or 1 for row in rows for turn in row.turns] for rows in by_question],
    )
    revised, was_right = [], []
    for step in steps:
        before, after, *read = probes[0][step.question].book.codes([step.before, step.after, *step.read])
        reply, cut_off = step.after.reply, step.after.reply.finish == "length" and not step.after.forced
        tokens = written(step.after) or float(probe.cost()[step.question])
        cap = np.inf if step.after.forced or not reply.cap else reply.cap
        revised.append(Revised(step.question, tuple(read), after, tokens, cap, cut_off))
        was_right.append(before == RIGHT)

    feedback = [length for step in steps if step.feedback and (length := written(step.feedback))]
    reading = Reading(
        fit_reviser(probe, revised, seed),
        instructions,
        float(np.mean(feedback)) if feedback else None,
        _reads_own(inputs),
        *_sizes(inputs, probes[0], steps, spec, instructions),
    )
    changes = [(was, call.answer == RIGHT) for was, call in zip(was_right, revised, strict=True)]
    return reading, RevisionSummary(
        strategy=spec.name,
        models=[inputs.models[at].label for at in team],
        revisions=len(steps),
        wrong_before=was_right.count(False),
        fixed=changes.count((False, True)),
        broken=changes.count((True, False)),
        cut_off=sum(call.cut_off for call in revised),
    )


def _reads_own(inputs: Inputs) -> bool:
    return "{own}" in inputs.task.templates.get("debate", "")


def _sizes(
    inputs: Inputs, rows: list[Sampled], steps: list[Step], spec: Spec, instructions: int
) -> tuple[float, float, float]:
    """A reading's `message_scale`, `padding` and `billed_share`: the gate's counts against the provider's."""
    counted = output = billed = estimated = 0
    paddings = []
    for step in steps:
        reader, before, after = step.after.model, step.before.reply.usage.input, step.after.reply.usage.input
        read = [*step.read, *filter(None, [step.feedback])]
        sizes = [reader.count(visible(turn.reply.text)) for turn in read]
        counted, output = counted + sum(sizes), output + sum(written(turn) or 0 for turn in read)
        if before and after:
            first = inputs.task.messages(inputs.task.first_prompt(rows[step.question].question))
            paddings.append(max(0, reader.count_prompt(first) - before))
            billed += after - before
            estimated += instructions + sum(min(size, spec["m"]) + LABEL for size in sizes)
    padding = float(np.mean(paddings)) if paddings else 0.0
    return counted / output if output else 1.0, padding, max(0, billed) / estimated if estimated else 1.0

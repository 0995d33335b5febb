"""`check steps`: how long a procedure can this model follow?"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from thinkroom.checks.shared import ModelInScope, export_items, models_to_check, numbered_in_turn
from thinkroom.checks.steps.bands import by_length_and_trait
from thinkroom.checks.steps.degradation import degradation
from thinkroom.checks.steps.follow_ups import run_control, run_cure
from thinkroom.checks.steps.generate import DATA_SETS, FULL_ITEMS, LENGTHS, generate
from thinkroom.checks.steps.horizon import MAX_LENGTH, HorizonPosterior
from thinkroom.checks.steps.judge import JudgedReply
from thinkroom.checks.steps.measures import ReplyMeasures, break_down, by_position, by_reach, measure
from thinkroom.checks.steps.options import StepsOptions
from thinkroom.checks.steps.procedure import Procedure
from thinkroom.checks.steps.result import StepsResult
from thinkroom.checks.steps.runner import ProcedureKey, ProcedureRunner
from thinkroom.runtime.scope import command_scope

_DEFAULT_ITEMS = 200
"""The procedures for each model without `--limit`. More would narrow the horizon's interval, and cost more."""

_ADAPTIVE_ROUNDS = 10
"""How often the lengths are chosen anew. More rounds adapt sooner, but leave fewer calls to make at a time."""

_CUT_OFF_SHARE_TO_WARN = 0.05
"""From this share of replies on, the cap takes up much of the 10% of failures that the default reliability allows."""


async def check_steps(options: StepsOptions) -> StepsResult:
    """Export the procedures if that is asked for, and measure each model on them in turn."""
    models = models_to_check(options)
    seed = options.seed or 0
    grid = grid_of(options)
    exported = export_items(options.export, (_exported_row(generate(*key, seed)) for key in grid))
    results = []
    async with command_scope(options) as scope:
        for model in models:
            runner = ProcedureRunner(ModelInScope(scope, model, options.system), seed)
            results.append(await _check_model(runner, options, grid))
    if len(results) == 1:
        result = results[0]
    else:
        result = StepsResult(models=results, reliability=options.reliability, adaptive=_is_adaptive(options))
    result.exported = exported
    return scope.billed(result)


def grid_of(options: StepsOptions) -> list[ProcedureKey]:
    """Return the procedures of a run at fixed lengths. An adaptive run tries as many, at lengths of its own choice."""
    if options.full:
        full_size = len(LENGTHS) * len(DATA_SETS) * FULL_ITEMS
        size = min(options.limit or full_size, full_size)
    else:
        size = options.limit or _DEFAULT_ITEMS
    lengths = list(dict.fromkeys(options.lengths or LENGTHS))
    return numbered_in_turn(lengths, size)


def _is_adaptive(options: StepsOptions) -> bool:
    """Return whether the lengths are free to choose. An export fixes them, so that the file holds what was run."""
    return not (options.full or options.lengths or options.export)


def _exported_row(procedure: Procedure) -> dict[str, object]:
    return {
        "id": procedure.id,
        "question": procedure.prompt,
        "answer": f"{procedure.answer:.3f}",
        "steps": len(procedure.steps),
        "lookback": procedure.lookback,
        "range": procedure.range,
        "type": procedure.type,
        "operation": procedure.operation,
        "flags": procedure.flags,
    }


async def _check_model(runner: ProcedureRunner, options: StepsOptions, grid: list[ProcedureKey]) -> StepsResult:
    """Return one model's result, which has no figures in a dry run or if no procedure was finished."""
    result = StepsResult(model=runner.model.label, reliability=options.reliability, adaptive=_is_adaptive(options))
    posterior = HorizonPosterior(options.reliability)
    if result.adaptive:
        replies = await _run_adaptively(runner, posterior, total=len(grid))
    else:
        replies = await runner.run(grid)
        _update_posterior(posterior, replies)
    if not replies:
        return result

    low, horizon, high = posterior.quantiles()
    control = await run_control(runner, horizon) if options.control else None
    cure = await run_cure(runner, horizon) if options.cure else None
    if runner.model.scope.dry_run:
        return result

    result.control = control
    result.cure = cure
    if any(reply.outcome != "failed" for reply in replies):
        result.horizon = int(horizon)
        result.horizon_interval = (int(low), math.ceil(high))
    overall = measure(replies)
    _enter_measures(result, overall, replies)
    _warn_of_lost_replies(runner.model, overall)
    return result


async def _run_adaptively(runner: ProcedureRunner, posterior: HorizonPosterior, total: int) -> list[JudgedReply]:
    """Run `total` procedures in rounds, each at the lengths that the results so far make the most telling."""
    replies = []
    used_by_length: Counter[int] = Counter()
    round_size = math.ceil(total / _ADAPTIVE_ROUNDS)
    for done in range(0, total, round_size):
        size = min(round_size, total - done)
        # A dry run cannot know the lengths, so it prices the dearest.
        lengths = [MAX_LENGTH] * size if runner.model.scope.dry_run else posterior.next_lengths(size)
        keys = []
        for length in lengths:
            keys.append((length, used_by_length[length]))
            used_by_length[length] += 1
        new_replies = await runner.run(keys, of=(done, total))
        _update_posterior(posterior, new_replies)
        replies += new_replies
    return replies


def _update_posterior(posterior: HorizonPosterior, replies: Sequence[JudgedReply]) -> None:
    """Add the replies' results. A failed call says nothing about the model, and is left out."""
    outcomes_by_length = defaultdict(list)
    for reply in replies:
        if reply.outcome != "failed":
            outcomes_by_length[reply.length].append(reply.outcome)
    for length, outcomes in outcomes_by_length.items():
        posterior.add(length, right=outcomes.count("right"), count=len(outcomes))


def _enter_measures(result: StepsResult, overall: ReplyMeasures, replies: Sequence[JudgedReply]) -> None:
    unflagged = [reply for reply in replies if not reply.flagged]
    result.items = len(replies)
    result.first_answer_accuracy = overall.shares["first_answer_accuracy"].value
    result.coverage = overall.shares["coverage"].value
    result.overall = overall
    result.unflagged = measure(unflagged) if unflagged else None
    result.by = break_down(replies)
    result.by_length_and = by_length_and_trait(replies)
    result.degradation = degradation(replies)
    result.by_position = by_position(replies)
    result.by_reach = by_reach(replies)
    result.first_faults = [
        (reply.id, reply.fault_step, reply.fault) for reply in replies if reply.fault and reply.fault_step
    ]


def _warn_of_lost_replies(model: ModelInScope, overall: ReplyMeasures) -> None:
    if overall.shares["cut_off"].value >= _CUT_OFF_SHARE_TO_WARN:
        model.scope.warn(f"The cap cut off replies of {model.label}, which shortens its horizon. Add ,cap=N to it.")
    failed = overall.shares["failed"].value
    if failed:
        model.scope.warn(f"{failed:.0%} of the calls to {model.label} failed; the horizon leaves them out.")

"""Prove which arm is better, and stop paying once it is proven."""

import math

from thinkroom.comparison.conclusion import conclude
from thinkroom.comparison.control import PILOT, control_arm
from thinkroom.comparison.line_up import line_up
from thinkroom.comparison.options import CompareOptions
from thinkroom.comparison.result import CompareResult
from thinkroom.comparison.trial import Trial, roughly, units_of
from thinkroom.core.errors import InputError
from thinkroom.evidence.contest import Contest
from thinkroom.runtime.redaction import redact
from thinkroom.runtime.scope import command_scope

TYPICAL_DISCORD = 0.15
"""The share of questions on which two arms differ, for the estimate that is given before any is run."""


async def compare(options: CompareOptions) -> CompareResult:
    """Line the arms up, run the trial, and say what it proved."""
    lined_up = await line_up(options)
    arms = lined_up.arms
    if options.gate and (len(arms) != 2 or options.control):
        raise InputError("--gate takes exactly two arms: the old one, then the new one.")
    units = units_of(lined_up.questions, options.seed or 0, lined_up.columns)
    warnings = list(lined_up.warnings)
    if repeated := len(lined_up.questions) - len(units):
        warnings.append(f"{repeated} rows repeat a question; each question counts once.")
    units = units[: options.limit]
    _give_notice_of_margin(options, len(units))

    async with command_scope(options) as scope:
        if options.control:
            control = await control_arm(scope, arms, units[:PILOT])
            units = units[PILOT:]
            arms = [*arms, control] if control else arms
        contest = Contest(len(arms), options.alpha, options.margin / 100, options.gate)
        trial = Trial(scope, arms, contest, options.samples, lined_up.grading.judge)
        await trial.run(units)
    if trial.settled:
        scope.stopped = None  # the result is whole, even if its last batch met the limit on spending

    result = conclude(trial, len(units), options, stopped=scope.stopped is not None)
    result.warnings = warnings + result.warnings
    result.how_read = lined_up.how_read
    result = scope.billed(result)
    return redact(result) if options.redact else result


def _give_notice_of_margin(options: CompareOptions, available: int) -> None:
    """Say, before anything is paid for, if there are too few questions to show that two arms are equivalent."""
    if not options.margin or not options.notice:
        return
    margin = options.margin / 100
    # A rule of thumb in the form of Bernstein's bound. The 8 allows for both sides, and for looking again and again.
    needed = roughly(math.log(8 / options.alpha) * (2 * TYPICAL_DISCORD / margin**2 + 1 / margin))
    if available < needed:
        options.notice(
            f"Showing two arms to be within a {options.margin:g}-point margin usually takes about {needed:,} "
            f"questions, and there are {available:,}. A clear winner takes far fewer."
        )

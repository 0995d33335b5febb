"""Prove which arm is better, and stop paying once it is proven."""

import math
from collections.abc import Sequence

from thinkroom.comparison.answer_kind import with_kind_of_replies
from thinkroom.comparison.arm_names import wordings_of
from thinkroom.comparison.arms import Arm
from thinkroom.comparison.conclusion import conclude
from thinkroom.comparison.control import PILOT, control_arm
from thinkroom.comparison.design import Design, design_of
from thinkroom.comparison.judged import Judged
from thinkroom.comparison.labelling import limit_by_answers, sheet_rows
from thinkroom.comparison.line_up import line_up
from thinkroom.comparison.options import CompareOptions
from thinkroom.comparison.result import CompareResult
from thinkroom.comparison.scoring import ByGrades
from thinkroom.comparison.trial import Trial, roughly
from thinkroom.core.errors import InputError
from thinkroom.evidence.contest import Contest
from thinkroom.runtime.inputs import ledgers_among
from thinkroom.runtime.labelling import write_sheet
from thinkroom.runtime.redaction import redact
from thinkroom.runtime.scope import Scope, command_scope

TYPICAL_DISCORD = 0.15
"""The share of questions on which two arms differ, for the estimate that is given before any is run."""


async def compare(options: CompareOptions) -> CompareResult:
    """Line the arms up, run the trial, and say what it proved."""
    lined_up = await line_up(options)
    if options.gate and (len(lined_up.arms) != 2 or options.control):
        raise InputError("--gate takes exactly two arms: the old one, then the new one.")
    design = design_of(lined_up, options)
    _give_notice_of_margin(options, len(design.units))

    async with command_scope(options, ledgers_among(options.questions)) as scope:
        if not isinstance(design.scorer, ByGrades):
            lined_up = await with_kind_of_replies(scope, lined_up, design)
            design = design_of(lined_up, options)
        arms = lined_up.arms
        if options.control:
            control = await control_arm(scope, arms, design.units[:PILOT])
            design = design.without_first(PILOT)
            arms = [*arms, control] if control else arms
        trial = _new_trial(scope, arms, design, options)
        judged = None
        if design.corrects_judge:
            judged = await _run_with_judge_corrected(trial, design, options)
        else:
            await _run(scope, trial, design, options)

    result = conclude(trial, design, judged, options, stopped=scope.stopped is not None)
    if options.to_label is not None and any(trial.tally.asked):
        rows = sheet_rows(trial, with_graded=design.judge is not None)
        write_sheet(options.to_label, rows, design.labels, lined_up.known_questions, lined_up.columns)
        result.to_label = len(rows)
    result.warnings = [*lined_up.warnings, *design.warnings, *result.warnings]
    result.how_read = lined_up.how_read
    result._wordings = wordings_of(options.prompts, options.systems)
    result = scope.billed(result)
    return redact(result) if options.redact else result


def _new_trial(scope: Scope, arms: Sequence[Arm], design: Design, options: CompareOptions) -> Trial:
    contest = Contest(len(arms), options.alpha, options.margin / 100, options.gate, lambda *_: design.test())
    side_by_side = None if design.corrects_judge else design.judge  # labels could not correct its preferences
    return Trial(scope, arms, contest, options.samples, side_by_side, design.scorer)


async def _run(scope: Scope, trial: Trial, design: Design, options: CompareOptions) -> None:
    """Gather the evidence, and then whatever the sheet needs, or costs nothing to know."""
    units = design.units
    if options.fixed:
        await trial.run_to_the_end(units)
    else:
        await trial.run(units)
    if trial.settled:
        scope.stopped = None  # the result is whole, even if its last batch met the limit on spending
    if not design.takes_labels:
        return

    needs_sheet = options.to_label is not None and (not trial.settled or design.judge is not None)
    if not scope.stopped and (needs_sheet or trial.is_free):
        if design.judge:  # labels may yet overturn the judge, so no arm is out
            trial.contenders = list(range(len(trial.arms)))
        await trial.ask([*units, *design.left_aside], len(units) + len(design.left_aside))
    is_cut_short = options.fixed and scope.stopped
    if trial.needs_labels and not is_cut_short:
        limit_by_answers(trial, design.test)
        trial.look()


async def _run_with_judge_corrected(trial: Trial, design: Design, options: CompareOptions) -> Judged:
    """Have the judge score every question, and take all the labels. No early stop would save anything."""
    await trial.ask(design.units, len(design.units))
    judged = Judged(trial.ahead, design.test)
    trial.contest = Contest(len(trial.arms), options.alpha, options.margin / 100, options.gate, judged.test_for)
    trial.take_answered()
    trial.look()
    return judged


def _give_notice_of_margin(options: CompareOptions, available: int) -> None:
    """Say, before anything is paid for, if there are too few questions to show that two arms are equivalent."""
    if not options.margin or not options.notice or options.fixed:
        return
    margin = options.margin / 100
    # A rule of thumb in the form of Bernstein's bound. The 8 allows for both sides, and for looking again and again.
    needed = roughly(math.log(8 / options.alpha) * (2 * TYPICAL_DISCORD / margin**2 + 1 / margin))
    if available < needed:
        options.notice(
            f"With {available:,} questions, a clear winner can be proven, but probably not a tie. Showing two arms "
            f"to be within a {options.margin:g}-point margin usually takes about {needed:,} questions."
        )

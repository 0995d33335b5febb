"""The two experiments that may follow the search for the horizon: `--control` and `--cure`."""

from collections.abc import Sequence
from statistics import fmean

from thinkroom.checks.steps.horizon import MAX_LENGTH
from thinkroom.checks.steps.judge import JudgedReply
from thinkroom.checks.steps.result import ControlResult, CureResult
from thinkroom.checks.steps.runner import ProcedureKey, ProcedureRunner
from thinkroom.core.shares import Share, share_of

CONTROL_STEPS = 5
"""The steps of the control's short procedures, which is the paper's shortest length."""

_ITEMS_PER_SIDE = 30
"""The procedures behind each accuracy. That is enough to show a large difference, at a small cost."""

_HORIZONS_PER_PROCEDURE = 3
"""A long procedure is this many times the horizon, so that it often fails in one call."""

_PIECES_PER_HORIZON = 2
"""A piece is half the horizon, so that it seldom fails."""


async def run_control(runner: ProcedureRunner, horizon: float) -> ControlResult | None:
    """Return the control's three accuracies, or None if the limit on spending left one of them without items."""
    length = _long_length(runner, horizon)
    few_steps = await runner.run(_keys(CONTROL_STEPS))
    few_steps_long_prompt = await runner.run(_keys(length), only_steps=CONTROL_STEPS)
    all_steps = await runner.run(_keys(length))
    if not (few_steps and few_steps_long_prompt and all_steps):
        return None
    outcomes = [reply.outcome for reply in (*few_steps, *few_steps_long_prompt, *all_steps)]
    _warn_of_lost_calls(runner, "control", outcomes.count("cut_off"), outcomes.count("failed"))
    return ControlResult(
        prompt_steps=length,
        few_steps=_accuracy(few_steps),
        few_steps_long_prompt=_accuracy(few_steps_long_prompt),
        all_steps=_accuracy(all_steps),
    )


async def run_cure(runner: ProcedureRunner, horizon: float) -> CureResult | None:
    """Return how long procedures do whole and in pieces, or None if the limit on spending left a side without items."""
    length = _long_length(runner, horizon)
    piece_steps = max(1, int(horizon / _PIECES_PER_HORIZON))
    whole = await runner.run(_keys(length))
    in_pieces = await runner.run_in_pieces(_keys(length), piece_steps)
    if not whole or not in_pieces:
        return None
    outcomes = [reply.outcome for reply in whole]
    finishes = [finish for outcome in in_pieces for finish in outcome.finishes]
    cut_off = outcomes.count("cut_off") + finishes.count("length")
    failed = outcomes.count("failed") + sum(finish not in ("stop", "length") for finish in finishes)
    _warn_of_lost_calls(runner, "cure", cut_off, failed)
    return CureResult(
        length=length,
        piece=piece_steps,
        one_call=_accuracy(whole),
        in_pieces=share_of(sum(outcome.is_right for outcome in in_pieces), len(in_pieces)),
        one_call_tokens=_mean_tokens([reply.tokens for reply in whole]),
        in_pieces_tokens=_mean_tokens([outcome.tokens for outcome in in_pieces]),
    )


def _warn_of_lost_calls(runner: ProcedureRunner, experiment: str, cut_off: int, failed: int) -> None:
    """Say how many calls count against the experiment's accuracies, though the model made no mistake in them."""
    if (cut_off or failed) and not runner.model.scope.dry_run:
        runner.model.scope.warn(
            f"In the {experiment} of {runner.model.label}, {cut_off} calls were cut off and {failed} failed. "
            "They count against its accuracies."
        )


def _long_length(runner: ProcedureRunner, horizon: float) -> int:
    """Return a length well past the horizon, and at least twice the short one. A dry run prices the longest."""
    if runner.model.scope.dry_run:
        return MAX_LENGTH
    length = max(round(_HORIZONS_PER_PROCEDURE * horizon), 2 * CONTROL_STEPS)
    return min(length, MAX_LENGTH)


def _keys(length: int) -> list[ProcedureKey]:
    return [(length, number) for number in range(_ITEMS_PER_SIDE)]


def _accuracy(replies: Sequence[JudgedReply]) -> Share:
    return share_of(sum(reply.outcome == "right" for reply in replies), len(replies))


def _mean_tokens(tokens: Sequence[int | None]) -> float | None:
    """Return the mean over the procedures that used any tokens, or None if any count is unknown."""
    if None in tokens:
        return None
    used = [count for count in tokens if count]
    return fmean(used) if used else 0.0

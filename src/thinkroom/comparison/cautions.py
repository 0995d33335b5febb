"""The warnings of a finished comparison."""

from collections.abc import Iterator, Sequence

from thinkroom.comparison.arms import Arm, SolverArm
from thinkroom.comparison.design import Design
from thinkroom.comparison.labelling import label_warnings, unlike_warning
from thinkroom.comparison.options import CompareOptions
from thinkroom.comparison.result import CompareResult
from thinkroom.comparison.scoring import ByLabels
from thinkroom.comparison.trial import Trial

UNEQUAL = 2.0
"""An arm that spends this many times what another does may win by its spending alone."""


def cautions(result: CompareResult, trial: Trial, design: Design, options: CompareOptions) -> Iterator[str]:
    """Return whatever a reader should know before acting on the result."""
    for place, misreading in enumerate(trial.tally.misreadings):
        yield from misreading.warnings(f"arm {place}")
    if not options.control and not _are_votes_of_one_model(trial.arms):
        yield from _unequal_spend(result)
    yield from _left_out(result, trial, design)
    for arm in result.arms:
        if arm.failed:
            yield f"{arm.name} failed on {arm.failed} questions, which count against it."
    if isinstance(design.scorer, ByLabels) and result.pair:
        yield from label_warnings(trial, design.scorer, design.units)
        with_gold = [seen for seen in trial.tally.seen if seen.basis == "grades"]
        without = [seen for seen in trial.tally.seen if seen.basis in ("agreed", "label", "waiting")]
        yield from unlike_warning(with_gold, without, result.pair)
    if result.samples_available:
        yield (
            f"The files hold enough samples for {result.samples_available} runs of each question, and this used "
            f"{options.samples}. --samples {result.samples_available} costs nothing, and may settle it."
        )


def _unequal_spend(result: CompareResult) -> Iterator[str]:
    all_priced = all(arm.usd for arm in result.arms)
    costs = [cost for arm in result.arms if (cost := arm.usd if all_priced else arm.tokens)]
    if costs and max(costs) > UNEQUAL * min(costs):
        ratio = max(costs) / min(costs)
        yield f"One arm spends {ratio:.1f} times what another does. --control adds a vote of equal spend."


def _left_out(result: CompareResult, trial: Trial, design: Design) -> Iterator[str]:
    asked = max(trial.tally.asked)
    if design.corrects_judge and result.judge_failures:
        yield f"The judge failed on {result.judge_failures:,} of {asked:,} questions. That only widens the interval."
    if left_out := trial.tally.left_out:
        who = "The reference gave no answer to" if result.reference else "The judge failed on"
        yield f"{who} {left_out:,} of {asked:,} questions, which are left out for every arm."


def _are_votes_of_one_model(arms: Sequence[Arm]) -> bool:
    """Say whether the arms are already what a control would be."""
    are_votes = all(isinstance(arm, SolverArm) and arm.solver.strategy.is_plain_vote for arm in arms)
    return are_votes and len({tuple(model.label for model in arm.models) for arm in arms}) == 1

"""Where the arms differ: the sheet to label, what is known without labels, and what became of those given."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from thinkroom.comparison.scoring import ByLabels, Unit
from thinkroom.comparison.tally import Seen
from thinkroom.comparison.trial import Trial, roughly
from thinkroom.core.shares import Share, share_of
from thinkroom.core.words import counted
from thinkroom.evidence.any_look import AnyLook
from thinkroom.evidence.power import labels_for_two_to_one
from thinkroom.runtime.labelling import SheetRow

FEWEST_TO_GO_BY = 20
"""Fewer labels say too little of the gap to forecast from, so a gap of two wins to one is assumed."""
FEWEST_TO_DOUBT = 5
MOSTLY = 0.9
"""Where this share of at least so many labels match no answer, they have probably been misread."""
UNLIKE = 0.001
"""The p-value at which the questions with gold answers are said to be unlike the others."""


def sheet_rows(trial: Trial, with_graded: bool) -> list[SheetRow]:
    """Return the questions on which the arms differ, in the trial's order. `with_graded` lists a judge's too."""
    wanted = ("label", "waiting", "grades", "left_out") if with_graded else ("label", "waiting")
    return [
        SheetRow(seen.unit[0], list(seen.variety.shown.values()))
        for seen in trial.tally.seen
        if seen.basis in wanted and _differs(seen)
    ]


def differing(seen: Sequence[Seen], arm: int, other: int) -> Share | None:
    """Return the share of the questions on which two arms' answers differ."""
    distances = _distances(seen, arm, other)
    return share_of(sum(map(bool, distances)), len(distances)) if distances else None


def limit_by_answers(trial: Trial, test: type[AnyLook]) -> None:
    """Tell the contest how far apart the arms can be at most, whatever the labels.

    The test is given each difference at its worst. It then proves nothing that the true ones would not, so this takes
    no share of alpha.
    """
    contest = trial.contest
    for pair in combinations(contest.active, 2):
        at_worst = test()
        for distance in _distances(trial.tally.seen, *pair):
            at_worst.add(-distance)
        lowest, _ = at_worst.interval(contest.pair_alpha)
        contest.limit(*pair, widest=-lowest)


def more_labels(trial: Trial, must_finish: bool) -> int | None:
    """Return about how many more labels would settle it. With `must_finish`, nothing is settled before the last."""
    if trial.settled:
        return None
    if must_finish and trial.needs_labels:
        return len(trial.unlabelled)
    informative = sum(seen.basis == "grades" and _differs(seen) for seen in trial.tally.seen) + trial.labels_used
    if informative < FEWEST_TO_GO_BY and trial.needs_labels:
        return roughly(labels_for_two_to_one(trial.contest.pair_alpha) - informative)
    growth = trial.contest.growth_needed()
    return roughly(informative * (growth - 1)) if growth and informative else None


def label_warnings(trial: Trial, scorer: ByLabels, units: Sequence[Unit]) -> Iterator[str]:
    """Say which labels could not be used, and why."""
    if trial.needs_labels and not trial.settled:
        unit = trial.unlabelled[0]
        later = sum(scorer.label_of(each) is not None for each in units[units.index(unit) + 1 :])
        if label := scorer.label_of(unit):
            yield (
                f"{label.source} was filled in for other answers than the arms give now, so it counts as empty. "
                "Clear its answer, write the sheet again with --to-label, and fill it in."
            )
        if later:
            yield (
                f"Question {unit[0].id} needs a label, so {counted(later, 'label')} after it went unused: passing over "
                "a question would bias the proof. Fill the sheet in from the top, and keep the same --seed and arms."
            )
    if outside := len(scorer.labels.keys() - {str(row.id) for unit in units for row in unit}):
        yield f"{counted(outside, 'label')} went unused, for questions that are not part of this comparison."
    if graded := sum(scorer.label_of(unit) is not None and scorer.keeps_grades(unit) for unit in units):
        yield f"{counted(graded, 'label')} went unused, for questions that have gold answers."
    if trial.tally.labels_matching_nothing >= max(FEWEST_TO_DOUBT, MOSTLY * trial.labels_used):
        yield (
            f"{trial.tally.labels_matching_nothing} of {trial.labels_used} labels match no arm's answer, so they may "
            "have been misread. Write them as the options are written, or pick an option by its number, as in #2."
        )


def unlike_warning(with_gold: Sequence[Seen], without: Sequence[Seen], pair: tuple[int, int]) -> Iterator[str]:
    """Say so if the arms differ much more or less often where there are gold answers than elsewhere."""
    from scipy.stats import fisher_exact

    groups = [[bool(distance) for distance in _distances(seen, *pair)] for seen in (with_gold, without)]
    counts = np.array([[sum(each), len(each) - sum(each)] for each in groups])
    if all(groups) and fisher_exact(counts)[1] < UNLIKE:
        ours, theirs = (sum(each) / len(each) for each in groups)
        yield (
            f"The gold answers are not missing at random: the arms differ on {ours:.0%} of the questions with one, and "
            f"on {theirs:.0%} of the others. So the gap does not hold for the whole file. Take the gold answers out, "
            "and pass them as --labels."
        )


def _differs(seen: Seen) -> bool:
    return seen.variety.differs_among(list(seen.variety.counts))


def _distances(seen: Sequence[Seen], arm: int, other: int) -> list[float]:
    return [each.variety.distance(arm, other) for each in seen if {arm, other} <= each.variety.counts.keys()]

"""The tests of Ekekezie (arXiv 2609.12162) that span several runs.

They combine paired e-values by two rules. The mean of e-values is evidence that at least one of their claims holds, and
the least of them is evidence that all do. A family of p-values takes Holm's correction.
"""

from collections.abc import Hashable, Mapping, Sequence
from itertools import combinations, pairwise
from statistics import fmean
from typing import NamedTuple

from thinkroom.core.errors import InputError
from thinkroom.evidence.paired import paired_e_value

Scores = Sequence[float]
"""One run's score on each question, from 0 to 1. Runs are paired by position."""
Classes = Sequence[Hashable] | None
"""Each question's class, for balanced accuracy, as in `paired_e_value`."""


class Significance(NamedTuple):
    """The outcome of one test."""

    e_value: float
    """The evidence for the claim."""
    significant: bool
    """Whether the claim is proven at the error rate that was asked for."""


def closed_test(runs: Mapping[str, Scores], alpha: float = 0.05) -> dict[tuple[str, str], Significance]:
    """Test which of three conditions differ, with one error rate for all three pairs.

    A pair differs if its own e-value and the mean of all three e-values both reach 1/alpha.

    Args:
        runs: Three conditions by name, each with its scores from 0 to 1 on the same questions.
        alpha: The greatest chance of finding any difference that is not there.

    Returns:
        The outcome for each pair of names, in the order of `runs`.

    Example:
        >>> from thinkroom.evidence import closed_test
        >>> outcomes = closed_test({"plain": [1] * 20, "polite": [1] * 20, "vague": [0] * 20})
        >>> [pair for pair, outcome in outcomes.items() if outcome.significant]
        [('plain', 'vague'), ('polite', 'vague')]
    """
    if len(runs) != 3:
        raise InputError("The closed test takes three conditions.")
    e_values = {(first, second): paired_e_value(runs[first], runs[second]) for first, second in combinations(runs, 2)}
    any_differ = fmean(e_values.values())
    return {pair: Significance(e_value, min(e_value, any_differ) >= 1 / alpha) for pair, e_value in e_values.items()}


def effort_declines(levels: Sequence[Scores], classes: Classes = None, alpha: float = 0.05) -> list[Significance]:
    """Test whether accuracy falls at each step up in reasoning effort.

    Args:
        levels: The scores from 0 to 1 on the same questions at each level of effort, from lowest to highest.
        classes: Each question's class, to test balanced accuracy.
        alpha: The greatest chance of finding a fall that is not there, for each step on its own.

    Returns:
        One outcome for each pair of adjacent levels.

    Example:
        >>> from thinkroom.evidence import effort_declines
        >>> low, medium, high = [1, 0] * 20, [1, 1] * 20, [0, 1] * 20
        >>> [step.significant for step in effort_declines([low, medium, high])]
        [False, True]
    """
    return [_significance(_beats(lower, higher, classes), alpha) for lower, higher in pairwise(levels)]


def larger_model_tests(
    larger: Sequence[Scores], smaller: Sequence[Scores], classes: Classes = None, alpha: float = 0.05
) -> tuple[Significance, Significance]:
    """Test a larger model against a smaller one, where each was run at several levels of effort.

    Args:
        larger: The larger model's scores from 0 to 1 at each level.
        smaller: The smaller model's scores at each of its levels, on the same questions.
        classes: Each question's class, to test balanced accuracy.
        alpha: The greatest chance of a false claim, for each of the two tests.

    Returns:
        Whether every level of the larger model beats the smaller's worst, and whether some level beats its best.

    Example:
        >>> from thinkroom.evidence import larger_model_tests
        >>> right, wrong = [1] * 20, [0] * 20
        >>> beats_worst, beats_best = larger_model_tests([right, right], [wrong, right])
        >>> beats_worst.significant, beats_best.significant
        (True, False)
    """
    if not larger or not smaller:
        raise InputError("Each model needs at least one run.")
    beats_some = []
    beats_all = []
    for level in larger:
        e_values = [_beats(level, rival, classes) for rival in smaller]
        beats_some.append(fmean(e_values))
        beats_all.append(min(e_values))
    return _significance(min(beats_some), alpha), _significance(fmean(beats_all), alpha)


def across_data_sets(
    pairs: Sequence[tuple[Scores, Scores]], classes: Classes = None, alpha: float = 0.05
) -> list[tuple[Significance, int]]:
    """Test K pairs of runs for a difference in either direction, with one error rate for them all.

    That makes 2K one-sided tests, so each e-value is divided by 2K.

    Args:
        pairs: The two runs of each pair, as scores from 0 to 1 on the same questions.
        classes: Each question's class, to test balanced accuracy.
        alpha: The greatest chance of finding any difference that is not there.

    Returns:
        For each pair, the outcome in the direction with more evidence, and the run (0 or 1) that it favours.

    Example:
        >>> from thinkroom.evidence import across_data_sets
        >>> right, wrong = [1] * 20, [0] * 20
        >>> outcomes = across_data_sets([(wrong, right), (right, right)])
        >>> [(outcome.significant, favoured) for outcome, favoured in outcomes]
        [(True, 1), (False, 0)]
    """
    outcomes = []
    for first, second in pairs:
        e_values = [_beats(first, second, classes), _beats(second, first, classes)]
        strongest = max(e_values)
        outcome = _significance(strongest / (2 * len(pairs)), alpha)
        outcomes.append((outcome, e_values.index(strongest)))
    return outcomes


def holm(p_values: Sequence[float], alpha: float, family_size: int) -> list[bool]:
    """Return which claims are proven, with a chance of at most `alpha` that any of those is false.

    It holds however the tests depend on each other. `family_size` also counts tests that were planned and not made.
    """
    proven = [False] * len(p_values)
    strongest_first = sorted(range(len(p_values)), key=lambda index: p_values[index])
    for rank, index in enumerate(strongest_first):
        if p_values[index] > alpha / (family_size - rank):
            break
        proven[index] = True
    return proven


def _beats(run: Scores, rival: Scores, classes: Classes) -> float:
    """Return the e-value for the claim that a run scores higher than its rival."""
    return paired_e_value(run, rival, classes, one_sided=True)


def _significance(e_value: float, alpha: float) -> Significance:
    return Significance(e_value, e_value >= 1 / alpha)

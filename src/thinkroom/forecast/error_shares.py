"""How alike a model's errors are: whether they fall on the same questions, and on the same answers."""

import numpy as np
from numpy.typing import ArrayLike

from thinkroom.core.errors import InputError
from thinkroom.forecast.probe import ABSENT, RIGHT, Ints
from thinkroom.forecast.validation import check_array, check_integer

_LARGEST_CODE = 2**53
"""Codes are checked as floats, which hold every whole number up to this one."""


def error_correlation(answers: ArrayLike, others: ArrayLike | None = None) -> float | None:
    """Measure the correlation between the errors of two samples of the same question.

    Args:
        answers: Codes, questions by samples: 0 is right, -1 is no answer, and 1, 2, … are the wrong answers.
        others: Another model's codes for the same questions. If given, the second sample of each pair is from these.

    Returns:
        Pearson's correlation over all pairs. None where there are no pairs, or the samples are all right or all wrong.

    Example:
        >>> round(error_correlation([[0, 0, 0, 1], [1, 1, 2, -1], [0, 0, 0, 0]]), 2)
        0.66
    """
    first = _check_codes(answers)
    second = first if others is None else _check_codes(others)
    if len(first) != len(second):
        raise InputError("Both models need one row per question, in the same order.")
    first_samples = (first > ABSENT).sum(1)
    first_right = (first == RIGHT).sum(1)
    second_samples = (second > ABSENT).sum(1)
    second_right = (second == RIGHT).sum(1)

    itself = 1 if others is None else 0  # within one model, a sample does not pair with itself
    pairs = float((first_samples * (second_samples - itself)).sum())
    if not pairs:
        return None
    first_accuracy = (first_right * (second_samples - itself)).sum() / pairs
    second_accuracy = (second_right * (first_samples - itself)).sum() / pairs
    both_right = (first_right * (second_right - itself)).sum() / pairs

    product_of_variances = first_accuracy * (1 - first_accuracy) * second_accuracy * (1 - second_accuracy)
    if product_of_variances <= 0:
        return None
    covariance = both_right - first_accuracy * second_accuracy
    return float(np.clip(covariance / np.sqrt(product_of_variances), -1, 1))


def strongest_error_share(answers: ArrayLike, size: int | None = None) -> float | None:
    """Measure the share of errors that fall on each question's commonest wrong answer.

    Args:
        answers: Codes, questions by samples: 0 is right, -1 is no answer, and 1, 2, … are the wrong answers. A sample
            with no answer is an error that votes for nothing.
        size: If given, the commonest wrong answer is taken within groups of this many samples.

    Returns:
        A share from 0 to 1, or None where there are no errors.

    Example:
        >>> strongest_error_share([[0, 0, 0, 1], [1, 1, 2, -1], [0, 0, 0, 0]])
        0.6
    """
    codes = _check_codes(answers)
    if size is not None:
        codes = _rolling_groups(codes, check_integer("size", size))
    errors = ((codes > ABSENT) & (codes != RIGHT)).sum()
    if not errors:
        return None
    return float(_votes_for_commonest_error(codes).sum() / errors)


def _rolling_groups(codes: Ints, size: int) -> Ints:
    """Return a row for each run of `size` neighbouring samples of a question. Runs wrap round, so all count equally."""
    samples = codes.shape[1]
    if size > samples:
        raise InputError(f"Groups of {size} need {size} samples of a question, and there are {samples}.")
    members = (np.arange(samples)[:, None] + np.arange(size)) % samples
    return codes[:, members].reshape(-1, size)


def _votes_for_commonest_error(codes: Ints) -> Ints:
    """Return the count of each row's commonest wrong answer, which is its longest run of one code once sorted."""
    ordered = np.sort(codes, axis=1)
    position = np.arange(codes.shape[1])
    starts_run = np.diff(ordered, prepend=ABSENT) != 0
    run_start = np.maximum.accumulate(np.where(starts_run, position, 0), axis=1)
    run_length = position - run_start + 1
    return np.asarray(np.where(ordered > RIGHT, run_length, 0).max(1))


def _check_codes(answers: ArrayLike) -> Ints:
    codes = check_array("answers", answers, ABSENT, _LARGEST_CODE)
    if codes.ndim != 2 or (codes % 1).any():
        raise InputError("answers must be whole numbers, one row per question: 0 right, -1 none, 1, 2, … wrong.")
    return codes.astype(np.int64)

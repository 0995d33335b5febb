"""How alike errors are. Answers are codes, questions by samples: 0 is right, -1 is none, and 1, 2, … are wrong."""

import numpy as np
from numpy.typing import ArrayLike

from thinkroom.core.errors import InputError
from thinkroom.forecast.numbers import array, count
from thinkroom.forecast.probe import ABSENT, RIGHT, Ints


def error_correlation(answers: ArrayLike, others: ArrayLike | None = None) -> float | None:
    """The correlation of errors between two samples of a question, the second from `others` if given.

    None where there are no pairs, or where the samples are all right or all wrong.
    """
    first = _codes(answers)
    second = first if others is None else _codes(others)
    if len(first) != len(second):
        raise InputError("Both models need one row per question, in the same order.")
    (size, right), (other_size, other_right) = (((c > ABSENT).sum(1), (c == RIGHT).sum(1)) for c in (first, second))
    same = int(others is None)  # a sample does not pair with itself
    pairs = float((size * (other_size - same)).sum())
    if not pairs:
        return None
    chance, other = (right * (other_size - same)).sum() / pairs, (other_right * (size - same)).sum() / pairs
    spread = chance * (1 - chance) * other * (1 - other)
    both = (right * (other_right - same)).sum() / pairs
    return float(np.clip((both - chance * other) / np.sqrt(spread), -1, 1)) if spread > 0 else None


def strongest_error_share(answers: ArrayLike, size: int | None = None) -> float | None:
    """The share of errors that fall on each question's commonest wrong answer; None where there are no errors.

    With `size`, the commonest is taken within groups of that many samples. No answer is an error that gets no votes.
    """
    codes = _codes(answers)
    if size is not None:
        width, size = codes.shape[1], count("size", size)
        if size > width:
            raise InputError(f"Groups of {size} need {size} samples of a question, and there are {width}.")
        codes = codes[:, (np.arange(width)[:, None] + np.arange(size)) % width].reshape(-1, size)
    ordered, places = np.sort(codes, axis=1), np.arange(codes.shape[1])
    starts = np.maximum.accumulate(np.where(np.diff(ordered, prepend=ABSENT) != 0, places, 0), axis=1)
    strongest = np.where(ordered > RIGHT, places - starts + 1, 0).max(1)
    errors = ((codes > ABSENT) & (codes != RIGHT)).sum()
    return float(strongest.sum() / errors) if errors else None


def _codes(answers: ArrayLike) -> Ints:
    codes = array("answers", answers, ABSENT, 2**53)
    if codes.ndim != 2 or (codes % 1).any():
        raise InputError("answers must be whole numbers, one row per question: 0 right, -1 none, 1, 2, … wrong.")
    return codes.astype(np.int64)

"""The graded samples that a forecast starts from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

RIGHT, NO_ANSWER, ABSENT = 0, -1, -2
"""Answer codes. A question's wrong answers are 1, 2, …; ABSENT pads the rows that have fewer samples."""


@dataclass(frozen=True)
class Probe:
    answers: Ints
    """Questions by samples."""
    tokens: Floats
    """Output tokens, questions by samples; all 1 where lengths are unknown."""

    @classmethod
    def of(cls, answers: Sequence[Sequence[int]], tokens: Sequence[Sequence[float]]) -> "Probe":
        shape = (len(answers), max(map(len, answers)))
        probe = cls(np.full(shape, ABSENT), np.zeros(shape))
        for row, (codes, lengths) in enumerate(zip(answers, tokens, strict=True)):
            probe.answers[row, : len(codes)], probe.tokens[row, : len(codes)] = codes, lengths
        return probe

    def __len__(self) -> int:
        return len(self.answers)

    @property
    def present(self) -> Bools:
        return self.answers > ABSENT

    def mean(self, values: Floats | Bools) -> Floats:
        """Each question's mean over its samples."""
        return np.asarray((values * self.present).sum(1) / self.present.sum(1))

    def accuracy(self, cap: int | None = None) -> Floats:
        """Each question's share of samples that are right and fit the cap."""
        return self.mean((self.answers == RIGHT) & (self.tokens <= (cap or np.inf)))

    def cost(self, cap: int | None = None) -> Floats:
        """Each question's output tokens per call."""
        return self.mean(np.minimum(self.tokens, cap or np.inf))

    def counts(self) -> Ints:
        """Votes for each answer code, questions by codes."""
        width = max(2, int(self.answers.max()) + 1) - ABSENT
        cells = self.answers - ABSENT + width * np.arange(len(self))[:, None]
        return np.bincount(cells.ravel(), minlength=width * len(self)).reshape(-1, width)[:, -ABSENT:]

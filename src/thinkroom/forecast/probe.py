"""The graded samples that a forecast starts from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

RIGHT = 0
"""The code of a question's right answer. Its wrong answers are 1, 2, …, and equal answers have equal codes."""
NO_ANSWER = -1
"""The code of a sample that gave no answer, and so casts no vote."""
ABSENT = -2
"""The code that pads the row of a question with fewer samples than the others."""


@dataclass(frozen=True)
class Probe:
    """A few samples of each question from one model."""

    answers: Ints
    """Answer codes, questions by samples."""
    tokens: Floats
    """Output tokens, questions by samples; all 1 where lengths are unknown."""

    @classmethod
    def of(cls, answers: Sequence[Sequence[int]], tokens: Sequence[Sequence[float]]) -> "Probe":
        """Build a probe from a list of codes and a list of lengths for each question, padding the shorter lists."""
        shape = (len(answers), max(map(len, answers)))
        probe = cls(np.full(shape, ABSENT), np.zeros(shape))
        for question, (codes, lengths) in enumerate(zip(answers, tokens, strict=True)):
            probe.answers[question, : len(codes)] = codes
            probe.tokens[question, : len(codes)] = lengths
        return probe

    def __len__(self) -> int:
        """Return the number of questions."""
        return len(self.answers)

    @property
    def present(self) -> Bools:
        """Which cells hold a sample and not padding, questions by samples."""
        return self.answers > ABSENT

    def mean(self, values: Floats | Bools) -> Floats:
        """Return each question's mean of `values` (questions by samples), leaving out the padding."""
        return np.asarray((values * self.present).sum(1) / self.present.sum(1))

    def accuracy(self, cap: int | None = None) -> Floats:
        """Return each question's share of samples that are right and no longer than the cap."""
        return self.mean((self.answers == RIGHT) & (self.tokens <= (cap or np.inf)))

    def cost(self, cap: int | None = None) -> Floats:
        """Return each question's mean output tokens for one call, with longer replies cut at the cap."""
        return self.mean(np.minimum(self.tokens, cap or np.inf))

    def counts(self) -> Ints:
        """Return the votes for each answer, questions by codes. There is always a column for a wrong answer."""
        codes = max(2, int(self.answers.max()) + 1)
        # One bincount serves all questions: codes are shifted to start at 0, and each question has its own block.
        shift = -ABSENT
        block = shift + codes
        cells = self.answers + shift + block * np.arange(len(self))[:, None]
        counts = np.bincount(cells.ravel(), minlength=block * len(self)).reshape(-1, block)
        return counts[:, shift:]

"""The graded samples that a forecast starts from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
SmallInts = NDArray[np.signedinteger[Any]]
"""Slots and counts of votes. They are held in a narrow type, as there is one for every simulated call."""
Bools = NDArray[np.bool_]

RIGHT = 0
"""The code of a question's right answer. Its wrong answers are 1, 2, …, and equal answers have equal codes."""
NO_ANSWER = -1
"""The code of a sample that gave no answer, and so casts no vote."""
ABSENT = -2
"""The code that pads the row of a question with fewer samples than the others."""
FIRST_SAMPLES = 4
"""What a live probe draws of every question, before it draws more of those whose replies disagree."""
_SHORT_ROWS = 0.05
"""The share of questions that may lack some samples without the rest being taken for an adaptive probe's extras."""


@dataclass(frozen=True)
class Probe:
    """A few samples of each question from one model."""

    answers: Ints
    """Answer codes, questions by samples."""
    tokens: Floats
    """Output tokens, questions by samples; all 1 where lengths are unknown."""
    right_groups: Ints | None = None
    """Which of its question's right answers each right sample gave, from 0. None where no question has two.

    A grader that accepts near answers calls 3.14 and 3.142 both right, but a vote counts them apart.
    """
    scores: Floats | None = None
    """Each sample's score from 0 to 1, where that may be a part. Its code then says which side of a half it is on."""
    _accuracy_by_cap: dict[int | None, Floats] = field(default_factory=dict, init=False, repr=False, compare=False)
    _cost_by_cap: dict[int | None, Floats] = field(default_factory=dict, init=False, repr=False, compare=False)
    """These two are kept because every candidate asks for them."""

    @classmethod
    def of(
        cls,
        answers: Sequence[Sequence[int]],
        tokens: Sequence[Sequence[float]],
        right_groups: Sequence[Sequence[int]] = (),
    ) -> "Probe":
        """Build a probe from lists with an entry for each sample of each question, padding the shorter lists."""
        groups = padded(right_groups, 0) if any(map(any, right_groups)) else None
        return cls(padded(answers, ABSENT), padded(tokens, 0.0), groups)

    def __len__(self) -> int:
        """Return the number of questions."""
        return len(self.answers)

    def only(self, questions: Ints) -> "Probe":
        """Return the probe of the questions at these places."""
        right_groups = None if self.right_groups is None else self.right_groups[questions]
        scores = None if self.scores is None else self.scores[questions]
        return Probe(self.answers[questions], self.tokens[questions], right_groups, scores)

    @cached_property
    def present(self) -> Bools:
        """Which cells hold a sample and not padding, questions by samples."""
        return self.answers > ABSENT

    @property
    def rights_differ(self) -> bool:
        """Whether some question has several right answers, which vote apart."""
        return self.right_groups is not None

    @cached_property
    def common_samples(self) -> int:
        """How many samples nearly every question has."""
        samples = self.present.sum(1)
        return int(min(samples.max(), max(FIRST_SAMPLES, most_have(samples))))

    def mean(self, values: Floats | Bools) -> Floats:
        """Return each question's mean of `values` (questions by samples), over its first `common_samples`.

        Later ones may have been drawn because of how the first fell, and a mean over all would then be biased.
        """
        first = slice(self.common_samples)
        present = self.present[:, first]
        return np.asarray((values[:, first] * present).sum(1) / present.sum(1))

    def common_tokens(self) -> Floats:
        """Return the lengths of the samples that `mean` counts, in one flat array."""
        first = slice(self.common_samples)
        return self.tokens[:, first][self.present[:, first]]

    def accuracy(self, cap: int | None = None) -> Floats:
        """Return each question's share of samples that are right and no longer than the cap, or their mean score."""
        if cap not in self._accuracy_by_cap:
            credit = self.answers == RIGHT if self.scores is None else self.scores
            self._accuracy_by_cap[cap] = self.mean(credit * (self.tokens <= (cap or np.inf)))
        return self._accuracy_by_cap[cap].copy()

    def cost(self, cap: int | None = None) -> Floats:
        """Return each question's mean output tokens for one call, with longer replies cut at the cap."""
        if cap not in self._cost_by_cap:
            self._cost_by_cap[cap] = self.mean(np.minimum(self.tokens, cap or np.inf))
        return self._cost_by_cap[cap].copy()

    def counts(self) -> Ints:
        """Return the votes for each answer, questions by codes. There is always a column for a wrong answer."""
        codes = max(2, int(self.answers.max()) + 1)
        # One bincount serves all questions: codes are shifted to start at 0, and each question has its own block.
        shift = -ABSENT
        block = shift + codes
        cells = self.answers + shift + block * np.arange(len(self))[:, None]
        counts = np.bincount(cells.ravel(), minlength=block * len(self)).reshape(-1, block)
        return counts[:, shift:]

    def vote_groups(self) -> Ints:
        """Return the answers' codes, but with each of a question's right answers under a code of its own."""
        if self.right_groups is None:
            return self.answers
        return np.where(self.answers == RIGHT, self.answers.max() + 1 + self.right_groups, self.answers)

    def right_counts(self) -> Ints:
        """Return the votes for each of a question's right answers, questions by groups, the largest first."""
        is_right = self.answers == RIGHT
        if self.right_groups is None:
            return np.asarray(is_right.sum(1, keepdims=True))
        groups = range(int(self.right_groups.max()) + 1)
        counts = np.column_stack([(is_right & (self.right_groups == group)).sum(1) for group in groups])
        return -np.sort(-counts, axis=1)


def most_have(samples: Ints) -> int:
    """Return the most samples that nearly all of these questions have."""
    return int(np.quantile(samples, _SHORT_ROWS, method="lower"))


def padded(rows: Sequence[Sequence[float]], padding: float) -> NDArray[Any]:
    """Return rows of unequal length as one array, of the padding's type."""
    lengths = np.array(list(map(len, rows)))
    array = np.full((len(rows), lengths.max()), padding)
    is_filled = np.arange(lengths.max()) < lengths[:, None]
    array[is_filled] = list(chain.from_iterable(rows))
    return array

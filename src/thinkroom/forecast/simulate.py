"""Many plausible continuations of each probe question, on which any voting rule can be played."""

from dataclasses import dataclass

import numpy as np

from thinkroom.forecast.agreement import UNSEEN, draw_shares, urn_posterior
from thinkroom.forecast.lengths import fit_lengths
from thinkroom.forecast.probe import NO_ANSWER, RIGHT, Bools, Floats, Ints, Probe
from thinkroom.forecast.truth import fit_truth

KEPT = 6
"""The wrong answers of a question that are followed; rarer ones count as scattered."""
ROWS = 16_000
FEWEST_DRAWS = 16
POOLING = 600
"""The probe size, in questions, at which its own outcomes weigh as much as the pooled curve in a vote's gain."""


@dataclass(frozen=True)
class Futures:
    """Rows are draws, grouped by question. The last answer slot is scattered: each such answer is new, and wrong."""

    questions: int
    answers: Ints
    """Calls by rows: a slot, or NO_ANSWER."""
    tokens: Floats
    """Calls by rows."""
    weight: Floats
    """By row. A question's weights sum to 1."""
    credit: Floats
    """Rows by slots: the worth of ending on each answer, pooled so that a few lucky questions cannot pick the rule."""
    known: Floats
    """Rows by slots: the chance that each answer is this question's right one."""
    luck: Floats
    """By question: how much more often its answers are right than `credit` expects."""
    shorter_is_commoner: bool

    def by_question(self, values: Floats | Ints | Bools) -> Floats:
        return np.asarray((values * self.weight).reshape(self.questions, -1).sum(1))


def simulate(probe: Probe, calls: int, rng: np.random.Generator) -> Futures:
    lengths = fit_lengths(probe)
    counts = probe.counts()
    kept = np.column_stack([counts[:, RIGHT], -np.sort(-counts[:, RIGHT + 1 :], axis=1)[:, :KEPT]])
    draws = max(FEWEST_DRAWS, ROWS * 40 // max(40, calls) // len(probe))
    shares = draw_shares(counts, kept, urn_posterior(counts, lengths.standard), draws, rng)

    could_be_right = np.zeros((len(probe), shares.shape[2]))
    could_be_right[:, RIGHT] = kept[:, RIGHT] > 0
    could_be_right[:, -UNSEEN:] = kept[:, RIGHT, None] == 0
    truth = fit_truth(shares, could_be_right, lengths.standard)
    own = len(probe) / (len(probe) + POOLING)
    credit = own * truth.known + (1 - own) * truth.pooled

    chance = rng.random((len(probe), draws, calls), dtype=np.float32)
    answers = np.zeros(chance.shape, np.int8)
    for edge in np.moveaxis(shares.cumsum(2).astype(np.float32), 2, 0):
        answers += chance >= edge[..., None]
    rarity = 1 - _with_scatter(shares) / (shares.max(2, keepdims=True) + 1e-12)
    tokens = lengths.draw(np.take_along_axis(rarity, answers, 2), rng)
    answers[lengths.draw_silence(tokens, rng)] = NO_ANSWER

    def rows(values: Floats) -> Floats:
        return _with_scatter(values).reshape(len(probe) * draws, -1)

    return Futures(
        questions=len(probe),
        answers=np.ascontiguousarray(answers.reshape(-1, calls).T, dtype=np.int64),
        tokens=np.ascontiguousarray(tokens.reshape(-1, calls).T),
        weight=truth.weight.ravel(),
        credit=rows(credit),
        known=rows(truth.known),
        luck=(((truth.known - credit) * shares).sum(2) * truth.weight).sum(1),
        shorter_is_commoner=lengths.rare_shift > 0,
    )


def _with_scatter(values: Floats) -> Floats:
    return np.pad(values, ((0, 0), (0, 0), (0, 1)))

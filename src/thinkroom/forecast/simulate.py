"""Many plausible continuations of each probe question, on which any voting rule can be played."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from thinkroom.forecast.confidence import draw_by_confidence
from thinkroom.forecast.lengths import fit_lengths
from thinkroom.forecast.probe import NO_ANSWER, RIGHT, Bools, Floats, Ints, Probe
from thinkroom.forecast.skill import draw_by_skill
from thinkroom.forecast.urns import UNSEEN, Draws, draw_columns

KEPT = 6
"""The wrong answers of a question that are followed; rarer ones count as scattered."""
ROWS = 12_000
FEWEST_DRAWS = 16
TEMPER = 4.0
"""Neither model is the truth, so the evidence between them is taken at a quarter of its face value."""
POOLING = 1500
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
    codes: Ints
    """Questions by slots: each slot's code in the probe, or NO_ANSWER for an answer that the probe did not see."""

    def coded(self, draws: int, model: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
        """Equally likely rows of answers and tokens, in codes that the models of one plan share."""
        weight = self.weight.reshape(self.questions, -1)
        rows = (draw_columns(weight, draws, rng) + weight.shape[1] * np.arange(self.questions)[:, None]).ravel()
        slots, calls = self.answers[:, rows], np.arange(len(self.answers))[:, None]
        right = (rng.random((len(rows), 1)) >= self.known[rows].cumsum(1)).sum(1)
        seen = self.codes[np.repeat(np.arange(self.questions), draws), slots]
        unseen = (model + 1) * 10**6 + np.where(slots == self.codes.shape[1] - 1, 100 + calls, slots)
        codes = np.select([slots == NO_ANSWER, slots == right, seen > RIGHT], [NO_ANSWER, RIGHT, seen], unseen)
        return codes, self.tokens[:, rows]

    def by_question(self, values: Floats | Ints | Bools) -> Floats:
        return np.asarray(np.einsum("ij,ij->i", *(part.reshape(self.questions, -1) for part in (values, self.weight))))


def simulate(probe: Probe, calls: int, rng: np.random.Generator) -> Futures:
    lengths = fit_lengths(probe)
    counts = probe.counts()
    codes = np.pad(np.argsort(-counts[:, RIGHT + 1 :], axis=1)[:, :KEPT] + RIGHT + 1, ((0, 0), (1, 0)))
    kept = np.take_along_axis(counts, codes, 1)
    draws = max(FEWEST_DRAWS, ROWS * 40 // max(40, calls) // len(probe))
    truth = _mix(*(draw(counts, kept, lengths.standard, draws, rng) for draw in (draw_by_confidence, draw_by_skill)))
    shares = truth.shares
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
        codes=np.pad(np.where(kept > 0, codes, NO_ANSWER), ((0, 0), (0, UNSEEN + 1)), constant_values=NO_ANSWER),
    )


def _mix(first: Draws, second: Draws) -> Draws:
    """Draws from both models, in proportion to how well each explains the probe."""
    draws = first.weight.shape[1]
    split = round(draws * float(expit((first.evidence - second.evidence) / TEMPER)))

    def both(one: Floats, other: Floats) -> Floats:
        return np.concatenate([one[:, :split], other[:, split:]], axis=1)

    def share(weight: Floats) -> Floats:
        return np.asarray(weight * weight.shape[1] / draws / weight.sum(1, keepdims=True))

    return Draws(
        both(first.shares, second.shares),
        both(first.pooled, second.pooled),
        both(first.known, second.known),
        np.hstack([share(first.weight[:, :split]), share(second.weight[:, split:])]),
        max(first.evidence, second.evidence),
    )


def _with_scatter(values: Floats) -> Floats:
    return np.pad(values, ((0, 0), (0, 0), (0, 1)))

"""Further samples of each probe question, simulated many times over, on which any voting rule can be played.

See "The mixture" and "The simulation" in docs/forecasting.md.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from thinkroom.forecast.confidence import draw_by_confidence
from thinkroom.forecast.lengths import fit_lengths
from thinkroom.forecast.missing_answers import draw_missing
from thinkroom.forecast.posterior import EPSILON, PosteriorDraws, draw_columns
from thinkroom.forecast.probe import NO_ANSWER, RIGHT, Bools, Floats, Ints, Probe, SmallInts
from thinkroom.forecast.several_rights import with_several_right_answers
from thinkroom.forecast.skill import draw_by_skill
from thinkroom.forecast.stand_ins import StandIns, choose_stand_ins

TRACKED_ERRORS = 6
"""How many of a question's wrong answers get a slot. Rarer ones seldom win a vote, and count as scattered."""
ROWS = 12_000
"""The draws of all questions together. More of them lower the noise of the simulation, and take longer."""
CALLS_AT_FULL_ROWS = 40
"""With more calls than this in a row, there are fewer rows in proportion, so that memory stays level."""
FEWEST_DRAWS = 16
"""The draws that each simulated question gets however many there are, so that its importance weights have a choice."""
EVIDENCE_TEMPERATURE = 4.0
"""Neither model is the truth, so the log evidence between them is taken at a quarter of its face value."""
POOLING_QUESTIONS = 1500
"""The probe size at which a question's own grades weigh as much as the pooled chance that an answer is right."""

_CODES_PER_MODEL = 10**6
"""Each model's unseen answers get a block of codes this wide, above every code of a probe."""
_FIRST_SCATTERED_CODE = 100
"""Where the codes of scattered answers start within that block, above every slot."""


@dataclass(frozen=True)
class SimulatedSamples:
    """Simulated calls. A row is one posterior draw of one question, and a question's rows are adjacent.

    Answers are the slots of `PosteriorDraws`, and one more at the end for scattered answers: each of those is new, so
    two of them never agree.

    In a large probe only some questions have rows, and each of the others shares those of one that is like it. Whatever
    is given or returned by question is for all the probe's questions.
    """

    stand_ins: StandIns
    answers: SmallInts
    """The slot that each call gives, or NO_ANSWER, calls by rows."""
    tokens: Floats
    """Output tokens, calls by rows."""
    weight: Floats
    """The weight of each row. A question's weights sum to 1."""
    own_chance_right: Floats
    """The chance that each answer is right, given how the question's samples were graded, rows by slots."""
    shrunk_chance_right: Floats
    """That chance, shrunk towards the pooled one so that a few lucky questions cannot pick the rule. Same shape."""
    accuracy_residual: Floats
    """For each question, the accuracy of one answer by `own_chance_right`, less that by `shrunk_chance_right`."""
    shorter_is_commoner: bool
    """Whether common answers come in shorter replies than rare ones, so that a tie should go to the shorter."""
    probe_codes: Ints
    """Each slot's code in the probe, or NO_ANSWER for an answer that the probe did not see, questions by slots."""
    stated_answers: SmallInts
    """The slot that each call would give if none were left without an answer, calls by rows."""
    commonest: Ints
    """The slot on which an endless vote would settle, for each row."""
    rights_differ: bool = False
    """Whether several slots of a row can be right."""

    @property
    def scattered_slot(self) -> int:
        """The last slot, which stands for all the answers that never recur."""
        return int(self.own_chance_right.shape[1]) - 1

    def by_question(self, values: Floats | SmallInts | Bools) -> Floats:
        """Return each question's weighted mean of `values`, which has one value for each row."""
        shape = (len(self.stand_ins.chosen), -1)
        means = np.vecdot(np.asarray(values, float).reshape(shape), self.weight.reshape(shape))
        return np.asarray(means[self.stand_ins.of_question])

    def by_row(self, values: Floats) -> Floats:
        """Return for each row the mean of `values`, which has one for each question, over those that it stands for."""
        of_question = self.stand_ins.of_question
        means = np.bincount(of_question, values) / np.bincount(of_question)
        return np.repeat(means, len(self.weight) // len(means))

    def resampled_rows(self, draws: int, rng: np.random.Generator) -> Ints:
        """Return so many rows of each question, drawn by their weights, so that they are equally likely."""
        of_question = self.stand_ins.of_question
        weight = self.weight.reshape(len(self.stand_ins.chosen), -1)[of_question]
        first_row = weight.shape[1] * of_question[:, None]
        return np.asarray((draw_columns(weight, draws, rng) + first_row).ravel())

    def slots_of(self, codes: Ints, questions: Ints) -> Ints:
        """Return the slots of the probe's own answers. `codes` is calls by rows, and `questions` has each row's."""
        slots = np.full(codes.shape, self.scattered_slot)
        for slot, code in enumerate(self.probe_codes[questions].T):
            slots[codes == code] = slot
        return np.where(codes < RIGHT, NO_ANSWER, slots)

    def coded(self, draws: int, model: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
        """Resample equally likely rows, with answers as codes that can be compared between the models of a plan.

        Args:
            draws: How many rows to draw for each question.
            model: This model's index in the plan. Wrong answers that the probe did not see differ between models.
            rng: The source of the draws.

        Returns:
            Answer codes and output tokens, each as calls by rows.
        """
        rows = self.resampled_rows(draws, rng)
        slots = self.answers.take(rows, axis=1)
        is_right = self._draw_which_are_right(rows, slots, rng)

        block = (model + 1) * _CODES_PER_MODEL
        new_codes = block + np.arange(self.scattered_slot + 1)
        wrong_codes = np.where(self.probe_codes > RIGHT, self.probe_codes, new_codes)  # questions by slots
        question = np.repeat(np.arange(len(wrong_codes)), draws)
        codes = wrong_codes[question, slots]

        call, row = np.nonzero(slots == self.scattered_slot)
        codes[call, row] = block + _FIRST_SCATTERED_CODE + call
        codes[is_right] = RIGHT
        codes[slots == NO_ANSWER] = NO_ANSWER
        return codes, self.tokens.take(rows, axis=1)

    def _draw_which_are_right(self, rows: Ints, slots: SmallInts, rng: np.random.Generator) -> Bools:
        """Return which calls of these rows are right, given the slots that they give, calls by rows."""
        chances = self.own_chance_right[rows]
        if self.rights_differ:
            return np.asarray(rng.random(slots.shape) < chances[np.arange(len(rows)), slots])
        # At most one slot is right in a row. An index past the last slot means that none is.
        right_slot = (rng.random((len(rows), 1)) >= chances.cumsum(1)).sum(1)
        return np.asarray(slots == right_slot)


def simulate(whole: Probe, calls: int, rng: np.random.Generator) -> SimulatedSamples:
    """Fit the models of answers and lengths to a probe, and simulate rows of `calls` fresh calls for each question."""
    stand_ins = choose_stand_ins(whole)
    probe = whole.only(stand_ins.chosen)
    lengths = fit_lengths(probe)

    all_counts = whole.counts()
    tracked_codes = _tracked_codes(all_counts)
    all_tracked = np.take_along_axis(all_counts, tracked_codes, 1)
    counts = all_counts[stand_ins.chosen]
    tracked = all_tracked[stand_ins.chosen]

    rows = ROWS * CALLS_AT_FULL_ROWS // max(CALLS_AT_FULL_ROWS, calls)
    draws = max(FEWEST_DRAWS, rows // len(probe))
    if probe.rights_differ:  # the confidence model knows only one right answer to a question
        by_skill = draw_by_skill(counts, tracked, lengths.standard_scores, draws, rng)
        posterior = with_several_right_answers(by_skill, probe.right_counts(), rng)
    else:
        by_confidence = draw_by_confidence(counts, tracked, lengths.standard_scores, draws, rng)
        by_skill = draw_by_skill(counts, tracked, lengths.standard_scores, draws, rng)
        posterior = _mix(by_confidence, by_skill)

    answers = _draw_answers(posterior.shares, calls, rng)
    rarity = 1 - _add_scattered_slot(posterior.shares) / (posterior.shares.max(2, keepdims=True) + EPSILON)
    tokens = lengths.draw(np.take_along_axis(rarity, answers, 2), rng)
    missing, missing_tokens = draw_missing(probe, lengths.standard_scores, answers.shape, rng)
    stated_answers = answers
    answers = np.where(missing, NO_ANSWER, answers)
    tokens[missing] = missing_tokens

    own = posterior.own_chance_right
    own_weight = len(whole) / (len(whole) + POOLING_QUESTIONS)
    shrunk = own_weight * own + (1 - own_weight) * posterior.pooled_chance_right
    residual_by_draw = ((own - shrunk) * posterior.shares).sum(2)

    seen_codes = np.where(all_tracked > 0, tracked_codes, NO_ANSWER)
    unseen_slots = posterior.shares.shape[2] + 1 - seen_codes.shape[1]
    scattered = posterior.scattered_chance_right
    by_call = _calls_by_rows(answers)
    return SimulatedSamples(
        stand_ins=stand_ins,
        answers=by_call,
        stated_answers=_calls_by_rows(stated_answers) if missing.any() else by_call,
        commonest=posterior.shares.argmax(2).ravel(),
        rights_differ=probe.rights_differ,
        tokens=np.ascontiguousarray(tokens.reshape(-1, calls).T),
        weight=posterior.weight.ravel(),
        own_chance_right=_rows_by_slots(_add_scattered_slot(own, scattered)),
        shrunk_chance_right=_rows_by_slots(_add_scattered_slot(shrunk, scattered)),
        accuracy_residual=(residual_by_draw * posterior.weight).sum(1)[stand_ins.of_question],
        shorter_is_commoner=lengths.rarity_effect > 0,
        probe_codes=np.pad(seen_codes, ((0, 0), (0, unseen_slots)), constant_values=NO_ANSWER),
    )


def _tracked_codes(counts: Ints) -> Ints:
    """Return the codes that get a slot, questions by slots: the right answer, then the commonest wrong ones."""
    first_wrong = RIGHT + 1
    commonest_wrong = np.argsort(-counts[:, first_wrong:], axis=1)[:, :TRACKED_ERRORS] + first_wrong
    return np.column_stack([np.full(len(counts), RIGHT), commonest_wrong])


def _mix(first: PosteriorDraws, second: PosteriorDraws) -> PosteriorDraws:
    """Take part of each question's draws from each model, in proportion to how well the model explains the probe."""
    draws = first.weight.shape[1]
    chance_of_first = float(expit((first.log_evidence - second.log_evidence) / EVIDENCE_TEMPERATURE))
    from_first = round(draws * chance_of_first)

    def joined(of_first: Floats, of_second: Floats) -> Floats:
        return np.concatenate([of_first[:, :from_first], of_second[:, from_first:]], axis=1)

    def rescaled(weight: Floats) -> Floats:
        """Scale one model's weights so that they sum to its share of the draws."""
        return np.asarray(weight * weight.shape[1] / draws / weight.sum(1, keepdims=True))

    return PosteriorDraws(
        shares=joined(first.shares, second.shares),
        pooled_chance_right=joined(first.pooled_chance_right, second.pooled_chance_right),
        own_chance_right=joined(first.own_chance_right, second.own_chance_right),
        weight=np.hstack([rescaled(first.weight[:, :from_first]), rescaled(second.weight[:, from_first:])]),
        log_evidence=max(first.log_evidence, second.log_evidence),
    )


def _draw_answers(shares: Floats, calls: int, rng: np.random.Generator) -> NDArray[np.int8]:
    """Draw each call's slot, questions by draws by calls. The narrow types make this large array faster to fill."""
    questions, draws, slots = shares.shape
    uniform = rng.random((questions, draws, calls), dtype=np.float32)
    cumulative = shares.cumsum(2).astype(np.float32)
    # A call's slot is the number of cumulative shares that it passes. One that passes them all is scattered.
    answers = np.zeros(uniform.shape, np.int8)
    for slot in range(slots):
        answers += uniform >= cumulative[..., slot, None]
    return answers


def _add_scattered_slot(values: Floats, scattered: Floats | float = 0.0) -> Floats:
    """Append the scattered answers' value to an array of questions by draws by slots."""
    return np.dstack([values, np.broadcast_to(scattered, values.shape[:2])])


def _rows_by_slots(chances: Floats) -> Floats:
    """Turn chances that are questions by draws by slots into the layout that `chance_of` is quickest on."""
    return np.asfortranarray(chances.reshape(-1, chances.shape[2]))


def _calls_by_rows(answers: NDArray[np.int8]) -> SmallInts:
    """Turn answers that are questions by draws by calls into the layout that counting is quickest on."""
    return np.ascontiguousarray(answers.reshape(-1, answers.shape[2]).T)


def chance_of(answers: SmallInts, chance_right: Floats) -> Floats:
    """Look up each answer in `chance_right`, which is rows by slots. The last axis of `answers` is rows.

    It is quickest in Fortran order: most rows give the same slot, whose chances then lie together in memory.
    """
    rows = len(chance_right)
    cells = answers.astype(np.int64)
    cells *= rows
    cells += np.arange(rows)
    chance = chance_right.ravel("F").take(cells)
    chance[answers == NO_ANSWER] = 0
    return np.asarray(chance)


def mean_chance_of(answers: SmallInts, chance_right: Floats) -> Floats:
    """Return each row's mean of `chance_of` over its calls. Counting each slot is quicker than looking up each call."""
    total = np.zeros(len(chance_right))
    for slot, chance in enumerate(chance_right.T):
        total += chance * (answers == slot).sum(0, dtype=np.int16)
    return total / len(answers)

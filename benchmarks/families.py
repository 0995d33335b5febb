"""Families of simulated task, made to be unlike the banks and unlike one another.

Each is a function of a number of questions, a number of samples and a random generator. It returns answers and output
tokens, both questions by samples. An answer is a code: 0 is right, -1 is none, and the others are wrong, but for those
of NEAR and above, which only a lenient grader accepts.
"""

import numpy as np

NEAR = 10**7
SCATTERED = 1000
"""Wrong answers from this code up are drawn from so many that they never recur."""


def choose(shares, samples, rng):
    """Draw answers from each question's shares of codes 0, 1, 2 and so on. What the shares leave of 1 scatters."""
    picked = (rng.random((len(shares), samples, 1)) >= np.cumsum(shares, 1)[:, None]).sum(2)
    return np.where(picked < shares.shape[1], picked, rng.integers(SCATTERED, NEAR, picked.shape))


def plain_lengths(answers, rng):
    """Replies of about 60 tokens, whose lengths say nothing of their answers."""
    by_question = rng.lognormal(0, 0.2, (len(answers), 1))
    return np.ceil(60 * by_question * rng.lognormal(0, 0.2, answers.shape)).astype(int)


def mixture(*parts):
    """A family whose questions are of a few kinds. Each part is a weight and that kind's shares."""
    weights = [weight for weight, _ in parts]
    width = max(len(shares) for _, shares in parts)
    table = np.array([[*shares, *[0] * (width - len(shares))] for _, shares in parts], float)

    def draw(questions, samples, rng):
        answers = choose(table[rng.choice(len(parts), questions, p=weights)], samples, rng)
        return answers, plain_lengths(answers, rng)

    return draw


def by_skill(alpha, beta, errors):
    """A family whose chance of being right is Beta by question. `errors` are the wrong answers' shares of the rest."""

    def draw(questions, samples, rng):
        skill = rng.beta(alpha, beta, (questions, 1))
        answers = choose(np.hstack([skill, (1 - skill) * np.array(errors)]), samples, rng)
        return answers, plain_lengths(answers, rng)

    return draw


def yes_no(chance):
    return chance, 1 - chance


def guess(options):
    return [1 / options] * options


def calibrated(questions, samples, rng):
    """Five labels, each of which is the right one exactly as often as the model gives it."""
    shares = rng.dirichlet([0.3] * 5, questions)
    gold = choose(shares, 1, rng)
    answers = (choose(shares, samples, rng) - gold) % 5
    return answers, rng.integers(3, 6, answers.shape)


def hasty(questions, samples, rng):
    """A short reply jumps to a trap, and a long one is mostly right. Stopping on short replies is then a mistake."""
    is_hasty = rng.random((questions, samples)) < rng.beta(1, 1.5, (questions, 1))
    careful = choose(np.tile([0.85, 0.05], (questions, 1)), samples, rng)
    lengths = np.where(is_hasty, 20, 200) * rng.lognormal(0, 0.3, careful.shape)
    return np.where(is_hasty, 1, careful), np.ceil(lengths).astype(int)


def long_when_lost(questions, samples, rng):
    """As on the banks, hard questions get long replies. Unlike there, the majority on those is usually wrong."""
    is_hard = rng.random((questions, 1)) < 0.4
    answers = choose(np.where(is_hard, [0.3, 0.5, 0.1], [0.95, 0.03, 0.01]), samples, rng)
    lengths = np.where(is_hard, 900, 250) * rng.lognormal(0, 0.35, answers.shape)
    return answers, np.ceil(lengths).astype(int)


def often_silent(questions, samples, rng):
    """A fifth of the replies state no answer, and most of those fall on a few questions."""
    answers, lengths = by_skill(2, 1, [0.6])(questions, samples, rng)
    is_silent = rng.random(answers.shape) < rng.beta(0.4, 1.6, (questions, 1))
    return np.where(is_silent, -1, answers), lengths


def near_answers(questions, samples, rng):
    """Right answers differ in their last digits, and so vote apart, while a common slip always gives one answer."""
    answers, lengths = by_skill(6, 2, [0.9])(questions, samples, rng)
    return np.where(answers == 0, NEAR + rng.integers(30, size=answers.shape), answers), lengths


FAMILIES = {
    "yes/no: 90% on half, 40% on the rest": mixture((0.5, yes_no(0.9)), (0.5, yes_no(0.4))),
    "four options: a favourite error on 35%": mixture((0.65, (0.8, 0.07, 0.07, 0.06)), (0.35, (0.3, 0.55, 0.08, 0.07))),
    "four options: knows half, guesses the rest": mixture((0.5, (0.97, 0.01, 0.01, 0.01)), (0.5, guess(4))),
    "yes/no: knows 60%, guesses the rest": mixture((0.6, yes_no(0.99)), (0.4, guess(2))),
    "yes/no: 62% on every question": mixture((1, yes_no(0.62))),
    "yes/no: 44% on every question": mixture((1, yes_no(0.44))),
    "yes/no: sure of 70%, 35% on the rest": mixture((0.7, yes_no(1)), (0.3, yes_no(0.35))),
    "ten options: knows 40%, guesses the rest": mixture((0.4, (0.95,)), (0.6, guess(10))),
    "open: errors never repeat": by_skill(1, 1.5, []),
    "open: a trap just ahead of the truth": mixture((0.6, (0.3, 0.4)), (0.4, (0.9,))),
    "open: nearly always right": by_skill(6, 0.2, [0.5]),
    "open: all or nothing": by_skill(0.06, 0.03, [0.9]),
    "five labels, calibrated": calibrated,
    "short replies fall for a trap": hasty,
    "long replies, wrong majority": long_when_lost,
    "a fifth state no answer": often_silent,
    "near answers vote apart": near_answers,
}


def unmoored(questions, samples, rng):
    """Three options, of which the right one is the model's favourite only half the time."""
    shares = -np.sort(-rng.dirichlet([1.0] * 3, questions), axis=1)
    gold = rng.choice(3, (questions, 1), p=[0.5, 0.35, 0.15])
    answers = (choose(shares, samples, rng) - gold) % 3
    return answers, plain_lengths(answers, rng)


def runaway(questions, samples, rng):
    """One reply in twelve loops until it is cut off, whatever the question."""
    answers, lengths = by_skill(3, 1, [0.7])(questions, samples, rng)
    loops = rng.random(answers.shape) < 1 / 12
    return np.where(loops, -1, answers), np.where(loops, 1000, lengths)


HELD_OUT = {
    "yes/no: 58% on half, 42% on the rest": mixture((0.5, yes_no(0.58)), (0.5, yes_no(0.42))),
    "labels: confuses a neighbour": mixture((0.6, (0.99,)), (0.25, (0.47, 0.5)), (0.15, (0.1, 0.85))),
    "open: hard, with two lures": by_skill(0.6, 2.4, [0.35, 0.25]),
    "three options, a favourite that is often wrong": unmoored,
    "replies that loop": runaway,
}
"""These were written after the planner's constants were set. A family that is used to set one moves to FAMILIES."""

"""A SIMULATED debate. First drafts are real samples from a bank; how agents revise is invented here.

A reviser thinks afresh (another real sample), then goes with the most persuasive single argument, its own included.
A message has one eloquence for all its readers, truth is easier to recognise on some questions than on others, long
reading causes slips, and peers who agree shorten the reply while peers who differ lengthen it.
"""

from dataclasses import dataclass

import numpy as np
from debate_grid import NONE, Played, usage_of

STRAY = 10_000


@dataclass(frozen=True)
class Habits:
    openness: float
    """The chance that an agent attends to its peers at all."""
    insight: float = 0.0
    """The mean persuasion, in units of eloquence, that a right argument has over a wrong one."""
    awe: float = 0.0
    """The persuasion that a draft gains per e-fold of its length."""
    slips: float = 0.0
    """The chance, per peer read, of ending on a stray answer."""


WORLDS = {
    "helps": Habits(0.85, insight=2.0),
    "neutral": Habits(0.0),
    "hurts": Habits(0.7, insight=-0.5, awe=1.0, slips=0.04),
}
CONVICTION, ECHO, AGREED_LENGTH, DISPUTED_LENGTH = 0.5, 0.4, 0.7, 1.2


class Simulator:
    """Agents take the banks in turn. Several banks must share their questions and their codes for answers."""

    def __init__(self, banks, habits, rng, insight=None):
        self.banks, self.habits, self.rng = banks, habits, rng
        self.insight = habits.insight * rng.exponential(size=len(banks[0][0])) if insight is None else insight

    def alone(self, member):
        """The same world, with one of its models only."""
        return Simulator([self.banks[member]], self.habits, self.rng, self.insight)

    def draw(self, questions, samples):
        """Uncapped answers and lengths, with no sample twice in a row of the result."""
        answers, lengths = np.zeros((2, len(questions), samples), int)
        for member, (all_answers, all_lengths) in enumerate(self.banks):
            own = np.arange(member, samples, len(self.banks))
            order = self.rng.random((len(questions), all_answers.shape[1])).argsort(1)[:, : len(own)]
            answers[:, own] = all_answers[questions[:, None], order]
            lengths[:, own] = all_lengths[questions[:, None], order]
        return answers, lengths

    def revise(self, questions, drafts, fresh):
        """Uncapped answers and lengths after each of the `drafts`' authors has read all the others."""
        (said, said_length), (own, own_length), habits, rng = drafts, fresh, self.habits, self.rng
        size, insight = said.shape[1], self.insight[questions, None]
        heard = (said != NONE)[:, None, :] & ~np.eye(size, dtype=bool)  # question, reader, speaker
        alike = said[:, :, None] == said[:, None, :]
        echoes = alike.sum(1)[:, None, :] - alike
        long = np.log1p(said_length)
        appeal = rng.normal(size=said.shape) + insight * (said == 0) + habits.awe * (long - long.mean(1, keepdims=True))
        pull = appeal[:, None, :] + ECHO * np.log(np.maximum(echoes, 1)) + 0.5 * rng.normal(size=heard.shape)
        pull = np.where(heard, pull, -np.inf)
        conviction = np.where(own == NONE, -np.inf, CONVICTION + rng.normal(size=own.shape) + insight * (own == 0))
        attends = (rng.random(own.shape) < habits.openness) & heard.any(2)
        answers = np.where(attends & (pull.max(2) > conviction), np.take_along_axis(said, pull.argmax(2), 1), own)
        slipped = rng.random(own.shape) > (1 - habits.slips) ** (size - 1)
        answers = np.where(slipped, STRAY + rng.integers(3, size=own.shape), answers)
        agreed = ((said[:, None, :] == own[:, :, None]) | ~heard).all(2)
        return answers, own_length * np.where(attends, np.where(agreed, AGREED_LENGTH, DISPUTED_LENGTH), 1)

    def debate(self, questions, size, window):
        """Play one debate of each question. `window` is a `thinkroom.theory.Window`; its least room is the floor."""
        answers, lengths = self.draw(questions, 2 * size)
        drafts, usage = sent((answers[:, :size], lengths[:, :size]), window.reading(1), window)
        if size == 1:
            return Played(drafts[0], drafts[0], usage)
        revised = self.revise(questions, drafts, (answers[:, size:], lengths[:, size:]))
        messages = np.minimum(drafts[1], window.message)
        (last, _), more = sent(revised, window.reading(1) + messages.sum(1, keepdims=True) - messages, window)
        return Played(drafts[0], last, usage + more)


def cut(replies, room):
    answers, lengths = replies
    return np.where(lengths <= room, answers, NONE), np.minimum(lengths, room)


def sent(replies, prompt, window):
    """The replies as the window leaves them, and each question's usage. A call without room costs nothing."""
    room = np.clip(window.tokens - prompt, window.least_room, window.cap)
    room = np.where(room < 32, 0, room)
    answers, lengths = cut(replies, room)
    read = np.broadcast_to(prompt * (room > 0), lengths.shape)
    return (np.where(room > 0, answers, NONE), lengths), usage_of(read, lengths)

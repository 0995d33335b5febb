"""The habits by which a model may revise. The fit and the simulation both take their definitions from here.

A revision follows one habit. Each habit's chance is its fitted weight times its appeal, over the sum for all habits.
See "Reading" in docs/forecasting.md.
"""

from enum import IntEnum

import numpy as np

from thinkroom.forecast.probe import NO_ANSWER, RIGHT, Bools, Floats, Ints


class Habit(IntEnum):
    """What a revision does. The habits before AFRESH take an answer that is already there."""

    KEEP = 0
    """Keep the agent's own last answer."""
    FOLLOW = 1
    """Take the commonest answer that was read."""
    COPY = 2
    """Take the answer of one message, picked at random."""
    DEFER = 3
    """Take an answer that was read and is not the agent's own."""
    RECOGNISE = 4
    """Take the right answer, if it was read."""
    MISLED_BY_ANY = 5
    """Take a wrong answer that was read. One such message misleads as much as many."""
    MISLED_BY_EACH = 6
    """The same, where each wrong message adds to the chance."""
    MISLED_BY_SHARE = 7
    """The same, where the chance goes with the share of the messages that are wrong."""
    AFRESH = 8
    """Solve the question as if nothing had been read."""
    INSIGHT = 9
    """Find the right answer, whatever was read."""
    FIX = 10
    """Put the agent's own wrong answer right."""
    BREAK = 11
    """Give up the agent's own right answer for one of the model's usual mistakes."""
    LAPSE = 12
    """Make one of the usual mistakes, whatever was read."""
    OVERLOAD = 13
    """The same, where each message adds to the chance."""
    STRAY = 14
    """Give a wrong answer that no one else gives."""
    SILENCE = 15
    """State no answer."""


TAKING_HABITS = int(Habit.AFRESH)
"""How many habits take an answer that is already there."""


class Situation:
    """What some revisions have before them.

    Args:
        own: Each agent's own last answer.
        read: The answers in the messages that they read, messages by revisions. NO_ANSWER pads the shorter lists.
    """

    def __init__(self, own: Ints, read: Ints) -> None:
        self.own = own
        self.answers = np.vstack([own, read])
        """The agent's own answer and then those that it read, answers by revisions."""
        self.sources = _sources(own, read)
        """Which of `answers` each taking habit picks among, habits by answers by revisions."""
        self.appeal = self._appeal()
        """What each habit's weight is multiplied by, habits by revisions. It is 0 where a habit cannot be followed."""

    def _appeal(self) -> Floats:
        choices = self.sources.sum(1)
        stated = choices[Habit.COPY]
        wrong = choices[Habit.MISLED_BY_ANY]
        appeal = np.ones((len(Habit), len(self.own)))
        appeal[:TAKING_HABITS] = choices > 0
        appeal[Habit.MISLED_BY_EACH] = wrong
        appeal[Habit.MISLED_BY_SHARE] = wrong / np.maximum(stated, 1)
        appeal[Habit.FIX] = self.own != RIGHT
        appeal[Habit.BREAK] = self.own == RIGHT
        appeal[Habit.OVERLOAD] = stated
        return appeal


def _sources(own: Ints, read: Ints) -> Bools:
    sources = np.zeros((TAKING_HABITS, 1 + len(read), len(own)), bool)
    sources[Habit.KEEP, 0] = own != NO_ANSWER
    among_read = sources[:, 1:]
    stated = read != NO_ANSWER
    votes = votes_for_each(read)
    among_read[Habit.FOLLOW] = stated & (votes == votes.max(0, initial=0))
    among_read[Habit.COPY] = stated
    among_read[Habit.DEFER] = stated & (read != own)
    among_read[Habit.RECOGNISE] = read == RIGHT
    among_read[[Habit.MISLED_BY_ANY, Habit.MISLED_BY_EACH, Habit.MISLED_BY_SHARE]] = read > RIGHT
    return sources


def votes_for_each(answers: Ints) -> Ints:
    """Return, for each of the answers (agents by rows), how many agents in its row gave it."""
    return np.asarray((answers[:, None] == answers[None]).sum(1) * (answers != NO_ANSWER))

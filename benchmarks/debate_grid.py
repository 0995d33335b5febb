"""A grid of debates over group sizes and windows, whether simulated or recorded."""

from typing import NamedTuple

import numpy as np

NONE = -1
"""The code of a reply that gave no answer. The right answer is 0."""


class Played(NamedTuple):
    """One debate of each question. Answers are codes, questions by agents."""

    drafts: np.ndarray
    last: np.ndarray
    usage: np.ndarray
    """Questions by the tokens read and the tokens written."""


class Grid(NamedTuple):
    """Each array starts with questions by sizes by windows."""

    debate: np.ndarray
    """The chance that the vote after reading is right."""
    vote: np.ndarray
    """The same for a vote of the drafts that the debate began with."""
    usage: np.ndarray


def play_grid(world, questions, sizes, windows):
    """Play every size in every window. `world.debate(questions, size, window)` returns a `Played`."""
    shape = (len(questions), len(sizes), len(windows))
    grid = Grid(np.zeros(shape), np.zeros(shape), np.zeros((*shape, 2)))
    for row, size in enumerate(sizes):
        for column, window in enumerate(windows):
            played = world.debate(questions, size, window)
            grid.debate[:, row, column] = vote(played.last)
            grid.vote[:, row, column] = vote(played.drafts)
            grid.usage[:, row, column] = played.usage
    return grid


def vote(answers):
    """The chance that the plurality is right, with ties broken at random."""
    backing = ((answers[:, :, None] == answers[:, None, :]) & (answers != NONE)[:, :, None]).sum(2)
    leading = backing == backing.max(1, keepdims=True)
    return (leading & (answers == 0)).sum(1) / leading.sum(1)


def usage_of(read, written):
    """Each question's tokens read and written, from two arrays that have a value for each of its calls."""
    return np.stack([part.reshape(len(part), -1).sum(1, dtype=float) for part in (read, written)], -1)


def numbers(text):
    return sorted({int(part) for part in text.split(",")})


def add_grid_flags(parser):
    """The defaults are the paper's grid."""
    parser.add_argument("--sizes", type=numbers, default=list(range(1, 9)))
    parser.add_argument("--windows", type=numbers, default=[1200, 1600, 2000, 2500, 3200, 4500, 6500])
    parser.add_argument("--message", type=int, default=320)
    parser.add_argument("--cap", type=int, default=2048)
    parser.add_argument("--g-min", type=int, default=0, help="room given even past the window: 0 (none), or 32 and up")


def print_table(header, rows):
    """Print a Markdown table, after an empty line."""
    print("\n| " + " | ".join(map(str, header)) + " |")
    print("|---" * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)

"""What the window does: to the correlation of errors (the paper's Table 8), and to debate against a vote (Table 18).

The correlations are REPLAYED from real samples. The debates are SIMULATED.
"""

import argparse

import debate_study as study
import numpy as np
from debate_grid import play_grid, print_table
from debate_simulator import WORLDS, Simulator, cut

from thinkroom import theory

READERS = (1, 4, 8)
"""The groups whose room the samples are cut to. A group of one has the room of a first draft."""


def correlations(bank, windows):
    """The correlation of errors, by `READERS` and windows. It is NaN where no sample fits and is right."""
    message = np.minimum(bank[1], windows[0].message).mean()
    rooms = [[window.tokens - window.reading(1) - (size - 1) * message for window in windows] for size in READERS]
    rooms = np.minimum(rooms, windows[0].cap)
    return np.array([[theory.error_correlation(cut(bank, room)[0]) for room in row] for row in rooms], float)


def debate_less_vote(world, sizes, windows):
    """Points by sizes and windows, where each debate is set against a vote of its own drafts."""
    questions = np.tile(np.arange(len(world.insight)), study.HELD_OUT_RUNS)
    grid = play_grid(world, questions, sizes, windows)
    return 100 * (grid.debate - grid.vote).mean(0)


def report_correlations(by_bank, args):
    rows = []
    for at, size in enumerate(READERS):
        by_window = [known[~np.isnan(known)] for known in by_bank[:, at].T]
        means = [f"{known.mean():.2f}" if len(known) == len(by_bank) else "no room" for known in by_window]
        ranges = np.nanmax(by_bank[:, at], 1) - np.nanmin(by_bank[:, at], 1)
        label = f"After reading {size - 1} peers" if size > 1 else "First drafts"
        rows.append([label, *means, f"{ranges.mean():.2f}", f"{ranges.max():.2f}"])
    print_table(["ρ, REPLAYED, at a window of", *args.windows, "A bank's range", "Widest range"], rows)


def report_gaps(gaps, sizes, args):
    """`gaps` is banks by worlds by sizes by windows."""
    rows = []
    for at, world in enumerate(WORLDS):
        for size, cells in zip(sizes, gaps[:, at].swapaxes(0, 1), strict=True):
            rows.append([world, size, *(f"{gap:+.1f}" for gap in cells.mean(0)), f"{np.mean(cells <= 0):.0%}"])
    print_table(["Debate less vote, SIMULATED", "Agents", *args.windows, "Vote as good"], rows)
    shares = ", ".join(f"{world} {np.mean(gaps[:, at] <= 0):.0%}" for at, world in enumerate(WORLDS))
    print(f"\nOf each world's {gaps[:, 0].size} cells, a vote matches or beats debate in: {shares}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    study.add_flags(parser)
    args, rng = parser.parse_args(), np.random.default_rng(0)
    loaded, sizes = study.load_banks(args), [size for size in args.sizes if size > 1]
    print(f"Means over {len(loaded)} banks. Windows are the paper's, scaled by each bank's median reply.")
    by_bank, gaps = [], []
    for bank in loaded.values():
        worlds = [Simulator([bank], habits, rng) for habits in WORLDS.values()]
        windows = study.windows_of(worlds[0], args)
        by_bank.append(correlations(bank, windows))
        gaps.append([debate_less_vote(world, sizes, windows) for world in worlds])
    report_correlations(np.array(by_bank), args)
    report_gaps(np.array(gaps), sizes, args)


if __name__ == "__main__":
    main()

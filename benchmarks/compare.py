"""Error rate, coverage and cost of `compare`, on questions drawn from real banks. Replayed."""

import banks
import numpy as np
from scipy.stats import norm

from thinkroom.evidence.contest import Contest

RUNS, LENGTH, ALPHA = 2000, 1000, 0.05
SIZED_FOR, POWER = 0.05, 0.8


def looks(length):
    """The question counts at which `compare` looks in a replay."""
    used = [1]
    while used[-1] < length:
        used.append(min(length, used[-1] + max(1, used[-1] // 50)))
    return used


def play(scores, truth=None):
    """The contest after its last look, the questions used, and whether its interval ever missed the true gap."""
    contest, used = Contest(scores.shape[1], ALPHA, 0), 0
    for end in looks(len(scores)):
        for row in scores[used:end].tolist():
            contest.add({arm: row[arm] for arm in contest.active})
        used = end
        if truth is not None and (contest.proven(0, 1, truth) or contest.proven(1, 0, -truth)):
            return contest, used, True
        if truth is None and contest.look():
            break
    return contest, used, False


def draw(right, length, repeats, rng):
    """Each question's mean over samples drawn afresh, for each arm. Arms are arms by questions by samples."""
    questions = rng.integers(right.shape[1], size=(length, 1, 1))
    samples = rng.integers(right.shape[2], size=(length, len(right), repeats))
    return right[np.arange(len(right))[:, None], questions, samples].mean(2)


def against_itself(rights, arms, repeats, rng):
    """A bank's samples are dealt out afresh for every question, so the arms' samples are disjoint and alike."""
    false = 0
    for run in range(RUNS):
        right = rights[run % len(rights)]
        dealt = rng.permuted(right[rng.integers(len(right), size=LENGTH)], axis=1)[:, : arms * repeats]
        contest, _, _ = play(dealt.reshape(LENGTH, arms, repeats).mean(2))
        false += len(contest.active) < arms
    print(f"itself, {arms} arms, {repeats} samples a question: a false claim in {false / RUNS:.1%} of {RUNS} runs")


def main():
    rng = np.random.default_rng(1)
    rights = [answers[:, :80] == 0 for answers, _ in banks.load("*gpqa_diamond").values()]
    for arms, repeats in ((2, 1), (2, 8), (5, 1)):
        against_itself(rights, arms, repeats, rng)

    pairs = [np.array([a, b]) for a in rights for b in rights if a.mean() > b.mean()]
    gaps = [pair[0].mean() - pair[1].mean() for pair in pairs]
    missed = sum(play(draw(pairs[run % len(pairs)], LENGTH, 1, rng), gaps[run % len(pairs)])[2] for run in range(RUNS))
    print(f"the interval held the true gap at every look in {1 - missed / RUNS:.1%} of {RUNS} runs")

    # One fixed size serves all gaps; `compare` gets the horizon at which it has the same power at the gap sized for.
    pair = pairs[int(np.argmin(np.abs(np.array(gaps) - SIZED_FOR)))]

    def with_gap(gap, length):
        """Real pairs of outcomes, with ties and wins moved between the arms to give the wanted gap."""
        scores = draw(pair, length, 1, rng)
        differ = scores[:, 0] != scores[:, 1]
        first = rng.random(length) < 0.5 + gap / discord / 2
        return np.where(differ[:, None], np.column_stack([first, ~first]), scores)

    discord = float(np.abs(np.diff(draw(pair, 200_000, 1, rng))).mean())
    fixed = round((norm.isf(ALPHA / 2) + norm.ppf(POWER)) ** 2 * (discord - SIZED_FOR**2) / SIZED_FOR**2)
    horizon = int(np.quantile([play(with_gap(SIZED_FOR, 6 * fixed))[1] for _ in range(400)], POWER))
    print(f"a fixed test of {SIZED_FOR:.0%} at power {POWER} takes {fixed} questions; compare needs up to {horizon}")
    for gap in (0, 0.025, 0.05, 0.075, 0.1, 0.15):
        runs = [play(with_gap(gap, horizon)) for _ in range(300)]
        used, won = np.mean([run[1] for run in runs]), np.mean([run[0].winner == 0 for run in runs])
        print(f"true gap {100 * gap:.1f}: {used:.0f} questions, {used / fixed:.2f} of the fixed test; wins {won:.0%}")


if __name__ == "__main__":
    main()

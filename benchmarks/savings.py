"""Points lost against tokens saved, for thinkroom and three peers, each over its own settings. Replayed.

thinkroom plans from a probe of 8 samples a question; every method is scored on the other questions, against a vote
of 40 on the same samples.
"""

import os
from collections import defaultdict
from multiprocessing import Pool

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import banks
import matplotlib.pyplot as plt
import numpy as np
from plays import play
from scipy.stats import beta

import thinkroom

CALLS, ROWS = 40, 6000
SEEDS = range(100, 104)
TOLERANCES = (0.05, 0.25, 0.5, 1.0)
STYLES = {
    "thinkroom": "o-",
    "fixed vote": "s:",
    "Adaptive-Consistency": "^--",
    "early-stopping self-consistency": "D-.",
}


def peers(answers):
    """For each peer and setting, the calls that each row makes; and each row's credit after each call."""
    votes = (answers[:, :, None] == np.arange(answers.max() + 2)).cumsum(1, dtype=np.int8)
    second, top = np.moveaxis(np.sort(votes, 2)[..., -2:], 2, 0)
    credit = (votes[..., 0] == top) * (top > 0) / (votes == top[..., None]).sum(2)

    def first(stop):
        return np.where(stop.any(1), stop.argmax(1) + 1, CALLS)

    calls = {("fixed vote", n): np.full(len(answers), n) for n in (2, 3, 5, 7, 11, 19)}
    sure = beta.sf(0.5, *np.ogrid[1 : CALLS + 2, 1 : CALLS + 2])
    calls |= {("Adaptive-Consistency", c): first(sure[top, second] >= c) for c in (0.74, 0.8, 0.85, 0.9, 0.95, 0.98)}
    for size in (2, 3, 4, 5):
        windows = answers[:, : CALLS // size * size].reshape(len(answers), -1, size)
        agreed = (windows == windows[..., :1]).all(2) & (windows[..., 0] >= 0)
        calls["early-stopping self-consistency", size] = np.minimum(first(agreed) * size, CALLS)
    return calls, credit


def measure(name, bank, seed):
    rng = np.random.default_rng([seed, *name.encode()])
    seen, unseen = banks.split(len(bank[0]), rng)
    probe = banks.rows(banks.draw(bank, seen, 8, rng))
    answers, tokens = banks.draw(bank, np.resize(unseen, ROWS), CALLS, rng)
    calls, credit = peers(answers)
    at, spent = np.arange(ROWS), tokens.cumsum(1)
    scores = {name: (credit[at, made - 1].mean(), spent[at, made - 1].mean()) for name, made in calls.items()}
    for tolerance in TOLERANCES:
        pick = thinkroom.plan(probe, tolerance=tolerance, max_calls=CALLS).recommended
        scores["thinkroom", tolerance] = play(pick.strategy, answers, tokens, pick.rule)
    full = credit[:, -1].mean(), spent[:, -1].mean()
    return {name: (100 * (full[0] - right), np.log(full[1] / cost)) for name, (right, cost) in scores.items()}


def main():
    loaded = banks.load("*gpqa_diamond") | banks.load("*math500")
    results = defaultdict(list)
    with Pool() as pool:
        for scores in pool.starmap(measure, [(name, bank, seed) for name, bank in loaded.items() for seed in SEEDS]):
            for name, score in scores.items():
                results[name].append(score)
    figure, axes = plt.subplots(figsize=(7, 4), layout="constrained")
    for method, style in STYLES.items():
        curve = {setting: np.array(scores) for (name, setting), scores in results.items() if name == method}
        loss, saving = np.array(sorted((scores.mean(0) for scores in curve.values()), key=lambda point: point[1])).T
        axes.plot(np.exp(saving), loss, style, label=method)
        for setting, scores in curve.items():
            print(
                f"{method} {setting}: loses {banks.mean_and_error(scores[:, 0])},",
                f"saves {np.exp(scores[:, 1].mean()):.1f}x",
            )
        equal = np.exp(np.interp((0.3, 0.4, 0.6), np.maximum.accumulate(loss), saving, left=np.nan, right=np.nan))
        print(f"{method} at a loss of 0.3, 0.4 and 0.6 points saves {equal.round(1)}")
    axes.set(xscale="log", xlabel="times fewer tokens than a vote of 40", ylabel="points of accuracy lost")
    axes.set(xlim=(1.9, 26), ylim=(-0.05, 1.6), title="Unseen questions of 13 recorded banks; lower right is better")
    axes.set_xticks((2, 3, 5, 10, 20), ("2×", "3×", "5×", "10×", "20×"))
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    axes.legend()
    banks.IMAGES.mkdir(exist_ok=True)
    figure.savefig(banks.IMAGES / "savings.png", dpi=110)


if __name__ == "__main__":
    main()

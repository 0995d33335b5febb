"""Forecast error and interval coverage on small probes and on chat-like models.

The AIME banks (30 questions) are replayed. The chat models are simulated: skill is Beta by question, errors fall on
one lure or scatter, and replies are short, with lengths that say nothing.
"""

import banks
import numpy as np
from plays import play

import thinkroom

SIZES = (3, 9, 31)


def chat_model(skill, lure, rng, questions=2000, samples=40):
    right = rng.random((questions, samples)) < rng.beta(*skill, (questions, 1))
    wrong = np.where(rng.random(right.shape) < lure, 1, 2 + np.arange(samples))
    return np.where(right, 0, wrong), rng.integers(20, 90, right.shape)


def measure(bank, questions, repeats, rng):
    whole = banks.draw(bank, np.resize(np.arange(len(bank[0])), 9000), max(SIZES), rng)
    truth = [play(f"vote:n={n}", *whole)[0] for n in SIZES]
    single = (bank[0] == 0).mean()
    for _ in range(repeats):
        probe = banks.rows(banks.draw(bank, rng.integers(len(bank[0]), size=questions), 4, rng))
        plan = thinkroom.plan(probe, strategies=[f"vote:n={n}" for n in SIZES])
        for c, true in zip(plan.candidates, truth, strict=True):
            (low, high), (least, most) = c.interval, c.gain_interval
            yield abs(c.accuracy - true), low <= true <= high, high - low, least <= true - single <= most, most - least


def main():
    rng = np.random.default_rng(1)
    chats = [chat_model(skill, lure, rng) for skill in ((1.2, 0.8), (0.4, 0.3), (3, 3)) for lure in (0.1, 0.5, 0.9)]
    for name, group, questions in (
        ("AIME, 30 questions", banks.load("*aime*").values(), 30),
        ("GPQA and MATH500, 200 questions", (banks.load("*gpqa*") | banks.load("*math500")).values(), 200),
        ("simulated chat models, 200 questions", chats, 200),
    ):
        error, held, width, gain_held, gain_width = 100 * np.mean(
            [r for b in group for r in measure(b, questions, 4, rng)], 0
        )
        print(
            f"{name}: error {error:.1f}; interval {width:.1f} wide holds {held:.0f}%;",
            f"gain's {gain_width:.1f} wide holds {gain_held:.0f}%",
        )


if __name__ == "__main__":
    main()

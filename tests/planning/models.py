"""Seeded models of the sums in `tests.support.data`, each with a habit that a test needs."""

import random
from collections import Counter

from tests.support.data import solution


def model_of(answer, output=16, prompt_tokens=230):
    """Return a model that says `answer(truth, rng)`. Its `calls` counts the calls for each truth.

    `output` is the length of every reply, or the range of the lengths.
    """
    calls = Counter()

    async def model(prompt, sample, cap):
        truth = solution(prompt)
        calls[truth] += 1
        rng = random.Random(f"{prompt} {sample}")
        length = output if isinstance(output, int) else rng.randint(*output)
        if length > cap:
            return {"text": "Let me", "input_tokens": prompt_tokens, "output_tokens": cap, "finish_reason": "length"}
        return {"text": answer(truth, rng), "input_tokens": prompt_tokens, "output_tokens": length}

    model.calls = calls
    return model


def two_choices(*chances):
    """Questions take these chances of being right in turn, and have one wrong answer."""
    return lambda truth, rng: f"Answer: {truth if rng.random() < chances[truth % len(chances)] else 0}"


def scattered_errors(truth, rng):
    return f"Answer: {truth if rng.random() < 0.7 else rng.randint(9000, 99999)}"

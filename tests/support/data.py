"""Small questions and simulated samples."""

import gzip
import json
import re
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[2]
TINY = "local/HuggingFaceTB/SmolLM2-135M-Instruct"


def sums(count, start=0):
    return [{"id": i, "question": f"What is {i} + 1?", "answer": i + 1} for i in range(start, start + count)]


def solution(prompt):
    return int(re.search(r"What is (\d+)", prompt)[1]) + 1


def write_rows(path, rows):
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return str(path)


def read_rows(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def read_gzipped_rows(path):
    with gzip.open(path, "rt") as lines:
        return [json.loads(line) for line in lines]


def bank(questions, samples, seed=0, skill=(1.2, 0.8), lure=0.5, length=60, first_id=0):
    """A chat model: skill is Beta by question, errors fall on one lure or scatter, and length says nothing."""
    rng = np.random.default_rng(seed)
    rows = []
    for i in range(first_id, first_id + questions):
        right = rng.random(samples) < rng.beta(*skill)
        wrong = np.where(rng.random(samples) < lure, 2, rng.integers(3, 10**6, samples))
        tokens = np.ceil(length * rng.lognormal(0, 0.3) * rng.lognormal(0, 0.3, samples)).astype(int)
        answers = np.where(right, 1, wrong).astype(str)
        rows.append({"id": i, "gold": "1", "answers": answers.tolist(), "tokens": tokens.tolist()})
    return rows

"""Recorded samples of real models, for benchmarks. Answers become codes, so that grading plays no part."""

import gzip
import json
import os
import sys
from pathlib import Path

import numpy as np

from thinkroom.grading.plain import PlainAnswers
from thinkroom.questions import read_questions

DATA = Path(os.environ.get("THINKROOM_DATA") or Path(__file__).parents[2] / "shared" / "data")
IMAGES = Path(__file__).parents[1] / "docs" / "images"


def load(pattern, together=False):
    """Each matching bank by name: answers (0 is right, -1 is none) and tokens, both questions by samples.

    With `together`, equal wrong answers to a question have one code in all the banks.
    """
    paths = sorted((DATA / "banks").glob(f"{pattern}.jsonl.gz"))
    if not paths:
        sys.exit(f"No banks in {DATA}. Set THINKROOM_DATA to the folder that holds banks/.")
    codes_by_id = {} if together else None
    return {path.name.removesuffix(".jsonl.gz"): read(path, codes_by_id) for path in paths}


def load_variants():
    """The variants with 20 samples or more of each question. They have no token counts, so each reply counts as 1."""
    paths = sorted((DATA / "variants").rglob("*.jsonl.gz"))
    loaded = {path.name.removesuffix(".jsonl.gz"): read(path) for path in paths}
    return {name: (answers, tokens + 1) for name, (answers, tokens) in loaded.items() if answers.shape[1] >= 20}


def read(path, codes_by_id=None):
    codes_by_id = {} if codes_by_id is None else codes_by_id
    questions, key = read_questions(path), PlainAnswers().key
    width = min(len(question.recording) for question in questions)
    answers, tokens = [], []
    for question in questions:
        codes = codes_by_id.setdefault(question.id, {key(question.gold): 0})
        answers.append([codes.setdefault(key(a), len(codes)) if a else -1 for a in question.recording.answers[:width]])
        tokens.append([count or 0 for count in (question.recording.tokens or [0] * width)[:width]])
    return np.array(answers), np.array(tokens)


def raw_rows(path):
    with gzip.open(path, "rt") as lines:
        return [json.loads(line) for line in lines]


def draw(bank, questions, samples, rng):
    """The given questions, each with its samples in a new random order."""
    order = rng.random(bank[0][questions].shape).argsort(1)[:, :samples]
    return tuple(np.take_along_axis(part[questions], order, 1) for part in bank)


def rows(bank, first_id=0):
    """A bank as thinkroom reads it."""
    return [
        {"id": i, "gold": "0", "answers": [None if a < 0 else str(a) for a in answers], "tokens": tokens}
        for i, (answers, tokens) in enumerate(zip(bank[0].tolist(), bank[1].tolist(), strict=True), first_id)
    ]


def split(questions, rng):
    """Probe questions (40%, at most 200) and the rest."""
    order = rng.permutation(questions)
    return np.split(order, [min(200, questions * 2 // 5)])


def mean_and_error(values):
    return f"{np.mean(values):.2f} ± {np.std(values, ddof=1) / np.sqrt(len(values)):.2f}"


def show(label, results):
    """Print the mean of each figure over some results, which are dicts with the same keys."""
    means = [f"{name} {mean_and_error([each[name] for each in results])}" for name in results[0]]
    print(f"{label}: {'; '.join(means)}", flush=True)

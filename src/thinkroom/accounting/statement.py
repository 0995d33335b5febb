"""Reading the ledger back: what each model cost, every call, and the samples as a file that `plan` reads.

A price is in a model's name, but does not make it another model, so every query takes names through `unpriced`.
"""

import json
import math
import sqlite3
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import groupby
from typing import Any, NamedTuple

from thinkroom.accounting.result import ModelSpend
from thinkroom.core.message import calls_as_text
from thinkroom.questions.measure_cells import LOWEST_SCORE

_FROM_CALLS = "FROM calls JOIN prompts ON prompt = key"
_STORED_AS = {
    "time": "created",
    "model": "model",
    "sample": "sample",
    "cap": "cap",
    "finish": "finish",
    "input_tokens": "input",
    "output_tokens": "output",
    "cache_read_tokens": "cache_read",
    "cache_write_tokens": "cache_write",
    "reasoning_tokens": "reasoning",
    "usd": "usd",
    "batch": "batch",
    "messages": "messages",
    "text": "text",
    "raw_usage": "raw_usage",
    "seconds": "seconds",
    "fields": "fields",
    "tool_calls": "tool_calls",
    "score": "score",
}
"""Each column of the export of calls, with its name in the ledger."""
CALL_COLUMNS = tuple(_STORED_AS)


class _StoredSample(NamedTuple):
    prompt: int
    question: str
    """As JSON."""
    cap: int
    sample: int
    text: str
    output: int | None
    input: int | None
    finish: str
    tool_calls: str | None
    seconds: float | None
    usd: float | None
    score: float | None
    """The reply's mean log-probability."""
    grade: float | None
    verifier_score: float | None
    verifier_usd: float | None

    @property
    def said(self) -> str:
        return calls_as_text(json.loads(self.tool_calls)) if self.tool_calls else self.text

    @property
    def total_usd(self) -> float | None:
        """What the call and its verifier cost, or None if either is unknown."""
        if self.verifier_score is None:
            return self.usd
        if self.usd is None or self.verifier_usd is None:
            return None
        return self.usd + self.verifier_usd


def spend_by_model(db: sqlite3.Connection) -> list[ModelSpend]:
    """Return each model's totals, in order of name."""
    rows = db.execute(
        "SELECT unpriced(model), SUM(finish != 'failed'), SUM(input), SUM(output), SUM(usd),"
        f" SUM(finish != 'failed' AND usd IS NULL), SUM(finish = 'failed') {_FROM_CALLS} GROUP BY 1 ORDER BY 1"
    )
    return [ModelSpend(*row) for row in rows]


def open_batches(db: sqlite3.Connection) -> int:
    """Return how many batches are still out."""
    return int(db.execute("SELECT COUNT(*) FROM batches").fetchone()[0])


def recorded_requests(db: sqlite3.Connection) -> int:
    """Return how many requests a server has recorded."""
    return int(db.execute("SELECT COUNT(*) FROM requests").fetchone()[0])


def calls(db: sqlite3.Connection, model: str | None) -> Iterator[dict[str, Any]]:
    """Return every call in the order in which they were stored, or those of one model."""
    query = (
        f"SELECT {', '.join(_STORED_AS.values())} {_FROM_CALLS} WHERE ?1 IS NULL OR unpriced(model) = ?1 ORDER BY id"
    )
    for row in db.execute(query, (model,)):
        call = dict(zip(CALL_COLUMNS, row, strict=True))
        call["time"] = datetime.fromtimestamp(call["time"], UTC).isoformat(timespec="seconds")
        call["score"] = _finite(call["score"])
        for column in ("messages", "raw_usage", "fields", "tool_calls"):
            call[column] = json.loads(call[column] or "null")
        yield call


def samples(db: sqlite3.Connection, model: str) -> Iterator[dict[str, Any]]:
    """Return a row of recorded samples for each question that the model was asked."""
    filled = _filled_measures(db, model)
    # Scores of two kinds cannot be compared, so a verifier's leave no place for log-probabilities.
    is_verified = "verifier_score" in filled
    times_seen: Counter[str] = Counter()
    for kept in _samples_by_prompt(db, model):
        row = {name: value for name, value in json.loads(kept[0].question).items() if value not in (None, [])}
        name = str(row["id"])
        times_seen[name] += 1
        if times_seen[name] > 1:  # another file's question, or the same one under another prompt
            row["id"] = f"{name}#{times_seen[name]}"
        row["input_tokens"] = kept[0].input
        row["tokens"] = [stored.output for stored in kept]
        row["finish_reasons"] = [stored.finish for stored in kept]
        row["seconds"] = [stored.seconds for stored in kept]
        if "grade" in filled:
            row["right"] = [stored.grade for stored in kept]
        if is_verified:
            row["scores"] = [_finite(stored.verifier_score) for stored in kept]
        elif "score" in filled:
            row["scores"] = [_finite(stored.score) for stored in kept]
        row["usd"] = [stored.total_usd for stored in kept]
        row["texts"] = [stored.said for stored in kept]
        yield row


def _samples_by_prompt(db: sqlite3.Connection, model: str) -> Iterator[list[_StoredSample]]:
    """Yield the samples to export for each of the model's prompts that is a bare question."""
    rows = db.execute(
        "SELECT prompts.rowid, question, cap, sample, text, output, input, finish, tool_calls, seconds,"
        f" usd, score, grade, verifier_score, verifier_usd {_FROM_CALLS}"
        " WHERE unpriced(model) = ? AND question IS NOT NULL AND finish != 'failed' AND sample >= 0"
        " ORDER BY 1, sample, id",
        (model,),
    )
    for _, of_one_prompt in groupby(map(_StoredSample._make, rows), key=lambda stored: stored.prompt):
        yield _at_commonest_cap(list(of_one_prompt))


def _filled_measures(db: sqlite3.Connection, model: str) -> set[str]:
    """Return which of the grade and the two scores any exported sample of the model has."""
    filled = set()
    for kept in _samples_by_prompt(db, model):
        for name in ("grade", "score", "verifier_score"):
            if any(getattr(stored, name) is not None for stored in kept):
                filled.add(name)
    return filled


def _finite(score: float | None) -> float | None:
    """Return a score that JSON can hold, which has no infinities."""
    if score is None or math.isfinite(score):
        return score
    return LOWEST_SCORE if score < 0 else -LOWEST_SCORE


def _at_commonest_cap(stored: list[_StoredSample]) -> list[_StoredSample]:
    """Return the first reply for each sample at one cap only, as a mix of caps would favour short replies."""
    caps = Counter(each.cap for each in stored)
    cap = max(caps, key=lambda cap: (caps[cap], cap))
    first: dict[int, _StoredSample] = {}
    for each in stored:
        if each.cap == cap:
            first.setdefault(each.sample, each)
    return list(first.values())

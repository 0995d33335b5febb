"""Reading the ledger back: what each model cost, every call, and the samples as a file that `plan` reads."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import groupby
from typing import Any

from msgspec import Struct

from thinkroom.calls.ledger import Ledger
from thinkroom.core.words import unpriced

_CALLS = "FROM calls JOIN prompts ON prompt = key"
_MODEL = "unpriced(model)"
"""A price is in a model's name, but does not make it another model."""
COLUMNS = (
    *("time", "model", "sample", "cap", "finish", "input_tokens", "output_tokens", "cache_read_tokens"),
    *("cache_write_tokens", "reasoning_tokens", "usd", "batch", "messages", "text", "raw_usage"),
)


class ModelSpend(Struct, frozen=True):
    """Totals are over the calls that report them, and None where none does."""

    model: str
    calls: int
    input_tokens: int | None
    output_tokens: int | None
    usd: float | None
    unpriced_calls: int
    lost_attempts: int
    """They gave no reply, but may have been billed."""


@contextmanager
def _reading(ledger: Ledger) -> Iterator[sqlite3.Connection]:
    with ledger.transaction() as db:
        db.create_function("unpriced", 1, unpriced, deterministic=True)
        yield db


def spend_by_model(ledger: Ledger) -> list[ModelSpend]:
    with _reading(ledger) as db:
        rows = db.execute(
            f"SELECT {_MODEL}, SUM(finish != 'failed'), SUM(input), SUM(output), SUM(usd),"
            f" SUM(finish != 'failed' AND usd IS NULL), SUM(finish = 'failed') {_CALLS} GROUP BY 1 ORDER BY 1"
        )
        return [ModelSpend(*row) for row in rows]


def open_batches(ledger: Ledger) -> int:
    with _reading(ledger) as db:
        return int(db.execute("SELECT COUNT(*) FROM batches").fetchone()[0])


def calls(ledger: Ledger, model: str | None) -> Iterator[dict[str, Any]]:
    with _reading(ledger) as db:
        for row in db.execute(
            "SELECT created, model, sample, cap, finish, input, output, cache_read, cache_write, reasoning, usd, batch,"
            f" messages, text, raw_usage {_CALLS} WHERE ?1 IS NULL OR {_MODEL} = ?1 ORDER BY id",
            (model,),
        ):
            call = dict(zip(COLUMNS, row, strict=True))
            call["time"] = datetime.fromtimestamp(call["time"], UTC).isoformat(timespec="seconds")
            yield call | {name: json.loads(call[name] or "null") for name in ("messages", "raw_usage")}


def samples(ledger: Ledger, model: str) -> Iterator[dict[str, Any]]:
    """A row for each prompt. Its samples are those at its commonest cap, as a mix would favour short replies."""
    ids: Counter[str] = Counter()
    with _reading(ledger) as db:
        rows = db.execute(
            f"SELECT prompts.rowid, question, cap, sample, text, output, input, finish {_CALLS}"
            f" WHERE {_MODEL} = ? AND question IS NOT NULL AND finish != 'failed' ORDER BY 1, sample, id",
            (model,),
        )
        for (_, about), group in groupby(rows, key=lambda row: row[:2]):
            stored = [row[2:] for row in group]
            caps = Counter(row[0] for row in stored)
            cap = max(caps, key=lambda cap: (caps[cap], cap))
            kept = {row[1]: row[2:] for row in reversed(stored) if row[0] == cap}
            texts, tokens, read, finishes = zip(*(kept[sample] for sample in sorted(kept)), strict=True)
            question = {name: value for name, value in json.loads(about).items() if value not in (None, [])}
            ids[name := str(question["id"])] += 1
            if ids[name] > 1:  # another file's question, or the same one under another prompt
                question["id"] = f"{name}#{ids[name]}"
            yield question | {"input_tokens": read[0], "tokens": tokens, "finish_reasons": finishes, "texts": texts}

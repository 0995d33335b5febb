"""What a result has to say, apart from where it is shown. All strings are plain text."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from thinkroom.core.mistakes import Example, shortened
from thinkroom.core.result import Billed
from thinkroom.core.words import counted, money, number

BRIEF = 30
"""The characters shown at each end of a text in a terminal's table."""
_SHOWN_OF_REQUEST = 1500
"""The characters shown at each end of a message. The JSON has it whole."""


@dataclass(frozen=True)
class Table:
    """A table whose cells are already formatted. One with no rows is not shown."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    title: str = ""
    text_columns: int = 1
    """How many of the leading columns hold words. The rest hold figures, and are aligned to the right."""
    marked: int | None = None
    """The index of the row that the decision is about."""
    detail: bool = False
    """Whether the table is folded away in HTML, and left out of the terminal."""
    first_column_whole: bool = False
    """Whether the terminal keeps each cell of that column on one line, so that it can be copied."""
    name_column: int | None = None
    """A column of names. If the terminal is too narrow for them, they become letters, with a key under the table."""
    heading: str = ""
    """What the HTML page calls a table that has no title. The terminal shows neither this nor the fields below."""
    caption: str = ""
    """Sentences on what the table shows."""
    meanings: Mapping[str, str] = field(default_factory=dict)
    """A sentence on each column that needs one, by its header. It may hold columns that this table lacks."""
    remarks: Sequence[str] = ()
    """A line to go under each row, which may be empty."""

    @property
    def explained_columns(self) -> dict[str, str]:
        """The meanings of the columns that the table has, from left to right."""
        return {name: self.meanings[name] for name in self.header if name in self.meanings}


@dataclass
class Page:
    """The words and tables of one result, in the order in which they are shown."""

    title: str
    decision: str
    """The answer to the user's question, which is the headline."""
    lines: list[str] = field(default_factory=list)
    """The sentences that support the decision."""
    tables: list[Table] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """The small print under the tables, such as what was spent."""
    method: list[str] = field(default_factory=list)
    """How the figures were measured. Only the HTML page shows it."""
    next_command: str = ""
    """What to type next. Only the terminal shows it."""
    failures: Sequence[Example] = ()
    """Replies that were not right. The terminal shows only the first few, and briefly."""
    request: Sequence[tuple[str, str]] = ()
    """The parts of a dry run's first request, each with its name."""
    names: list[str] = field(default_factory=list)
    """The names of the models or variants that the page speaks of. The long ones are abbreviated."""
    glossary: Mapping[str, str] = field(default_factory=dict)
    """A sentence on each word that a newcomer may not know. The HTML page shows those that it uses."""


def in_one_line(text: str, each_end: int) -> str:
    """Return a text as a table's cell."""
    return shortened(" ".join(text.split()), each_end)


def failure_heading(example: Example) -> str:
    """Return the line above a failure: `Question 7, wrong`."""
    by = f", by {example.by}" if example.by else ""
    score = f" (score {example.score:.2f})" if example.score else ""
    return f"Question {example.id}{by}: {example.outcome.replace('_', ' ')}{score}"


def failure_rows(example: Example) -> list[tuple[str, str]]:
    """Return a failure's texts, each with its name. A recorded file may lack the question and the reply."""
    answer = "(the whole reply)" if example.answer == example.reply and len(example.reply) > 80 else example.answer
    rows = {"question": example.question, "reply": example.reply, "answer": answer or "(none)", "gold": example.gold}
    return [(name, text) for name, text in rows.items() if text]


def unmeasured(title: str, result: Billed) -> Page:
    """Return the page of a dry run, or of a command that stopped before it had anything to show."""
    bound = result.dry_run
    if bound is None:
        return Page(title, "Nothing was finished within --spend.", notes=spent(result))
    price = f" ({money(bound.usd)})" if bound.usd else ""
    decision = f"Dry run: at most {bound.calls:,} new calls and {number(bound.tokens)} tokens{price}. Nothing was sent."
    stored = f" Stored replies would be used {counted(result.reused_calls, 'time')}." if result.reused_calls else ""
    lines = [f"That counts every call at its cap; replies are usually far shorter.{stored}"]
    return Page(title, decision, lines, request=_request_rows(result.first_request or {}))


def _request_rows(body: Mapping[str, Any]) -> list[tuple[str, str]]:
    """Return each message of a request under its role, and each other field under its name."""
    rows = []
    for name, value in body.items():
        if name != "messages":
            rows.append((name, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)))
            continue
        for message in value:
            is_plain = set(message) == {"role", "content"} and isinstance(message["content"], str)
            rest = {key: part for key, part in message.items() if key != "role"}
            rows.append((message["role"], message["content"] if is_plain else json.dumps(rest, ensure_ascii=False)))
    return [(name, shortened(text, _SHOWN_OF_REQUEST)) for name, text in rows]


def spent(result: Billed) -> list[str]:
    """Return the notes on what a command paid for: one sentence, or none if it used no model."""
    if not result.billed_calls and not result.reused_calls:
        return []
    price = f", {money(result.billed_usd)}" if result.billed_usd else ""
    stored = f", and used stored replies {counted(result.reused_calls, 'time')}" if result.reused_calls else ""
    return [f"Paid for {result.billed_calls:,} calls ({number(result.billed_tokens)} tokens{price}){stored}."]


def origin(models: Sequence[str]) -> str:
    """Return the words for where figures came from, given the names of the models behind them."""
    if all(model.startswith("recorded:") for model in models):
        return "replayed"
    return "measured live"

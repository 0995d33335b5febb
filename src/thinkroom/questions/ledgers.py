"""Ledgers as questions: the requests that a server recorded, or else the questions that commands have asked."""

import hashlib
import json
import os
import sqlite3
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from thinkroom.calls.database import Database, is_database
from thinkroom.core.call import schema_in
from thinkroom.core.errors import InputError
from thinkroom.core.message import SYSTEM_ROLES, Message
from thinkroom.core.question import Chat, Question
from thinkroom.core.traffic import SAMPLES_APART, decode_request, with_request_id
from thinkroom.core.words import counted
from thinkroom.questions import limits
from thinkroom.questions.address import split_part
from thinkroom.questions.columns import normalize_name

EVERY_TASK = "all"
SHOWN_TASKS = 8
SHOWN_WORDS = 70
"""The characters of a system prompt that are shown, to tell its task from the others."""


class _Task(NamedTuple):
    """What requests of one kind have in common."""

    system: str
    schema: str
    """As JSON, or empty."""
    tools: str
    """Their names."""

    @property
    def name(self) -> str:
        """A short one, which it has in every ledger."""
        return hashlib.sha256(json.dumps(self).encode()).hexdigest()[:6]

    @property
    def in_words(self) -> str:
        words = " ".join(self.system.split())[:SHOWN_WORDS]
        if self.schema:
            words += f" (a schema with {', '.join(json.loads(self.schema).get('properties') or ())[:SHOWN_WORDS]})"
        return f"{words} (tools {self.tools[:SHOWN_WORDS]})" if self.tools else words

    def is_picked_by(self, part: str) -> bool:
        """Say whether what follows a `#` is empty, its name, or words from it."""
        return part in ("", EVERY_TASK, self.name) or any(part.lower() in text.lower() for text in self)


@dataclass(frozen=True)
class _Entry:
    """One request, and the task that it belongs to."""

    created: float
    question: Question
    task: _Task
    plan: str | None
    """The one that served it."""


@dataclass(frozen=True)
class Traffic:
    """The requests of some ledgers, oldest first."""

    questions: list[Question]
    remark: str
    """What its user should know of them, as whole sentences. It may be empty."""


def ledger_path(source: object) -> Path | None:
    """Return the ledger that a source names, with or without a `#` and a task. It is None for any other source."""
    if not isinstance(source, str | os.PathLike):
        return None
    path = Path(split_part(os.fsdecode(source))[0])
    return path if is_database(path) else None


def read_ledgers(addresses: Sequence[str], columns: Collection[str]) -> Traffic:
    """Return the requests of one task. A task that is named after any of the ledgers holds for those that name none.

    `columns` are those that the prompts name.
    """
    paths_and_parts = list(map(split_part, addresses))
    common_part = next((part for _, part in paths_and_parts if part), "")
    entries = []
    is_cut = False
    for path, part in paths_and_parts:
        own = _entries(path)
        is_cut |= len(own) == limits.REQUESTS
        entries += [entry for entry in own if entry.task.is_picked_by(part or common_part)]
    if not entries:
        raise _nothing_error(paths_and_parts[0][0], common_part)
    tasks = Counter(entry.task for entry in entries)
    if len(tasks) > 1 and not common_part:
        menu = _menu(addresses[0], tasks)
        raise InputError(f"The requests are of {len(tasks):,} tasks, with different system prompts or schemas. {menu}")

    in_order = [entry.question for entry in sorted(entries, key=lambda entry: entry.created)]
    questions = _with_repeats_apart(in_order, columns)
    remarks = []
    if repeats := sum(question.first_sample > 0 for question in questions):
        remarks.append(f"That counts {counted(repeats, 'repeat')} of an earlier request, as your traffic does.")
    if plans := sorted({entry.plan for entry in entries if entry.plan}):
        remarks.append(f"They are without any --system or --prompt of the plan {', '.join(plans)}, which served some.")
    if is_cut:
        remarks.append(f"Only the latest {limits.REQUESTS:,} requests of a ledger are read.")
    return Traffic(questions, " ".join(remarks))


def _with_repeats_apart(questions: list[Question], columns: Collection[str]) -> list[Question]:
    """Give each repeat of a request an id and samples of its own, so that it is a new draw from the traffic."""
    names = set(map(normalize_name, columns))
    times_asked: Counter[object] = Counter()
    times_named: Counter[object] = Counter()
    apart = []
    for question in questions:
        cells = frozenset(cell for cell in (question.columns or {}).items() if normalize_name(cell[0]) in names)
        asked = (question.wording(), cells)
        times_named[question.id] += 1
        name = question.id if times_named[question.id] == 1 else f"{question.id}-{times_named[question.id]}"
        apart.append(replace(question, id=name, first_sample=times_asked[asked] * SAMPLES_APART))
        times_asked[asked] += 1
    return apart


def _entries(path: str) -> list[_Entry]:
    with closing(Database(Path(path), read_only=True)) as database, database.transaction() as db:
        query = "SELECT id, created, plan, question FROM requests ORDER BY id DESC LIMIT ?"
        rows = db.execute(query, (limits.REQUESTS,))
        recorded = [_entry(f"{path}, request {number}", *row, is_recorded=True) for number, *row in rows]
        return recorded[::-1] or _asked_by_commands(db, path)


def _asked_by_commands(db: sqlite3.Connection, path: str) -> list[_Entry]:
    """Return each bare question once, however many models and prompts it was put to, with its gold if it had one."""
    query = "SELECT MIN(rowid), question FROM prompts WHERE question IS NOT NULL GROUP BY question ORDER BY 1 LIMIT ?"
    distinct: dict[object, _Entry] = {}
    for number, stored in db.execute(query, (limits.REQUESTS,)):
        entry = _entry(f"{path}, prompt {number}", number, None, stored, is_recorded=False)
        if entry.question.id not in distinct or entry.question.gold is not None:
            distinct[entry.question.id] = entry
    return list(distinct.values())


def _entry(source: str, created: float, plan: str | None, stored: str, *, is_recorded: bool) -> _Entry:
    try:
        question = decode_request(stored) if is_recorded else _asked_question(json.loads(stored))
        return _Entry(created, replace(with_request_id(question), source=source), _task_of(question, plan), plan)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{source} is damaged ({type(error).__name__}). Delete that row from the ledger.") from None


def _asked_question(stored: dict[str, Any]) -> Question:
    """Return the question that the ledger files beside a prompt."""
    gold = stored.pop("gold", None)
    accepted = tuple(gold) if isinstance(gold, list) else ()
    question = Question(0, gold=accepted[0] if accepted else gold, accepted=accepted)
    question = replace(question, choices=tuple(stored.pop("choices", None) or ()))
    if "messages" not in stored:
        return replace(question, text=stored["question"])
    fields = {name: value for name, value in stored.items() if name not in ("id", "messages")}
    chat = Chat(tuple(map(Message.from_dict, stored["messages"])), fields or None)
    return replace(question, text=chat.asked, chat=chat)


def _task_of(question: Question, plan: str | None) -> _Task:
    chat = question.chat or Chat(())
    fields = chat.fields or {}
    system = "\n\n".join(message.content for message in chat.messages if message.role in SYSTEM_ROLES)
    schema = schema_in(fields)
    tools = sorted(str(tool.get("function", tool).get("name")) for tool in fields.get("tools") or ())
    return _Task(
        system=system or (f"No system prompt, answered by the plan {plan}" if plan else "No system prompt"),
        schema=json.dumps(schema, sort_keys=True) if schema else "",
        tools=", ".join(tools),
    )


def _menu(path: str, tasks: Counter[_Task]) -> str:
    lines = [f"Pick one by its name or by words from its system prompt, or take them all with {path}#{EVERY_TASK}:"]
    for task, count in tasks.most_common(SHOWN_TASKS):
        lines.append(f"  {path}#{task.name}  {counted(count, 'request')}: {task.in_words}")
    if len(tasks) > SHOWN_TASKS:
        lines.append(f"  and {len(tasks) - SHOWN_TASKS:,} more")
    return "\n".join(lines)


def _nothing_error(path: str, part: str) -> InputError:
    tasks = Counter(entry.task for entry in _entries(path)) if part else None
    if tasks:
        return InputError(f"No request in {path} is of the task {part!r}. {_menu(path, tasks)}")
    return InputError(f"The ledger {path} holds no requests. Record some with: thinkroom serve -m MODEL --record")

"""What lm-evaluation-harness writes with `--log_samples`: one row for each document and filter."""

import re
from collections.abc import Mapping
from json import JSONDecodeError

from msgspec.structs import replace

from thinkroom.core.errors import InputError
from thinkroom.questions.cells import as_text, plain, unpack
from thinkroom.questions.jsonvalue import parse
from thinkroom.questions.table import CellError, Row, Table, place, quote

KEYS = {"doc_id", "resps"}
_SEVERAL = re.compile(r"""\[['"].*['"], ['"].*['"]\]""")
_ONE = re.compile(r"""\[(['"])([^'"]*)\1\]""")


def read(table: Table) -> Table:
    """A filter's own answer is one for all the repeats, so the samples are the replies themselves."""
    documents: dict[str | None, tuple[int, Row]] = {}
    for number, row in table.rows:
        try:
            ours = _document(row)
            at, first = documents.setdefault(as_text(ours["id"], "'doc_id'"), (number, ours))
            if first != ours:
                raise CellError(
                    f"document {quote(ours['id'])} is also in row {at}, with other replies. "
                    "Give the samples of one task and one run in each file."
                )
        except CellError as error:
            raise InputError(f"{place(table.name, number)}: {error}") from None
    return replace(table, rows=list(documents.values()))


def _document(row: Row) -> Row:
    requests = _items(unpack(row.get("arguments"), "arguments"))
    prompt, *settings = _items(requests[0]) or [None] if requests else [None]
    groups = _items(unpack(row.get("resps"), "resps"))
    texts = _items(groups[0]) if groups else []
    if not texts:
        raise CellError("'resps' holds no list of replies. Give the file as lm-evaluation-harness wrote it.")
    generated = not requests or any(isinstance(setting, Mapping) for setting in settings)
    if len(groups) > 1 or not generated or not all(isinstance(text, str | None) for text in texts):
        raise CellError(
            "this lm-evaluation-harness task scores log-likelihoods, so it holds no samples. "
            "Run a generate_until task, such as gsm8k_cot_self_consistency, with repeats above 1."
        )
    return {"id": row.get("doc_id"), "question": _question(prompt), "answer": _gold(row.get("target")), "texts": texts}


def _items(value: object) -> list[object]:
    """Arguments are lists in older versions, and objects with numbered keys in newer ones."""
    if isinstance(value, Mapping):
        return [value[key] for key in sorted(value, key=str)]
    return value if isinstance(value := plain(value), list) else []


def _question(prompt: object) -> object:
    """The prompt as it was sent; of a chat, which is stored as JSON in a string, the user's last message."""
    prompt = prompt[0] if isinstance(prompt, list) and len(prompt) == 1 else prompt
    try:
        chat = parse(prompt) if isinstance(prompt, str) and prompt.startswith("[{") else prompt
    except JSONDecodeError:
        return prompt
    asked = [turn.get("content") for turn in _items(chat) if isinstance(turn, Mapping) and turn.get("role") == "user"]
    text = asked[-1] if asked else prompt
    return text if isinstance(text, str) else None


def _gold(target: object) -> object:
    """A list of targets is stored as Python prints it."""
    if not isinstance(target, str):
        return target
    if _SEVERAL.fullmatch(target[:1000] + target[1000:][-2:]):
        raise CellError(f"the target {quote(target)} lists several answers, but a question has one. Keep one.")
    return match[2] if (match := _ONE.fullmatch(target)) else target

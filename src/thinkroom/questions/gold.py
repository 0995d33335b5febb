"""A gold cell -> the right answer, without the working that leads to it."""

import re

from thinkroom.questions.cells import as_text, plain
from thinkroom.questions.table import CellError, quote

_BRACE = re.compile(r"\\.|[{}]")


def read_gold(value: object, column: str, *, worked: bool) -> str | None:
    """`worked` says that the column holds solutions, which give their answer in a box."""
    value = plain(value)
    if isinstance(value, list):
        if len(value) > 1:
            raise CellError(
                f"{quote(column)} lists {len(value)} accepted answers, but a question has one gold answer. Keep one."
            )
        value = value[0] if value else None
    text = as_text(value, f"the answer in {quote(column)}")
    if text is None:
        return None
    _, mark, final = text.rpartition("####")
    if mark and not final.strip():
        raise CellError(f"no answer follows '####' in {quote(column)}. Add it, or leave the cell empty.")
    if mark and "\n" not in final.strip():
        return final.strip()
    return (_boxed(text) or text) if worked else text


def _boxed(text: str) -> str | None:
    _, mark, rest = text.rpartition("\\boxed{")
    depth = 1
    for match in _BRACE.finditer(rest if mark else ""):
        depth += {"{": 1, "}": -1}.get(match[0], 0)
        if depth == 0:
            return rest[: match.start()].strip()
    return None

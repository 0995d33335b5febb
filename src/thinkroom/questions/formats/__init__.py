"""One module per format. Each turns its input into a `Table`."""

import re

from thinkroom.questions.columns import Header
from thinkroom.questions.content import read_bytes
from thinkroom.questions.formats import delimited, jsonrows
from thinkroom.questions.table import Table
from thinkroom.questions.text import decode

_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*\{)')


def read_table(path: str, names: Header) -> Table:
    """Read a file in the format that its content shows, or else its name."""
    text = decode(path, read_bytes(path))
    if _JSON.match(text) or path.lower().removesuffix(".gz").endswith((".json", ".jsonl", ".ndjson")):
        return jsonrows.read(path, text, names)
    return delimited.read(path, text, names)

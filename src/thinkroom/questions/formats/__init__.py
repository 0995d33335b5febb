"""The formats of files. Each has a module whose `read` returns an `InputTable`.

In all of them, `name` is what messages call the file, and `matcher` tells the wanted columns from the rest. An optional
dependency is imported only when a file needs it.
"""

import os
import re

from msgspec.structs import replace

from thinkroom import unpack
from thinkroom.questions.address import hub_path, split_part, uncompressed_name
from thinkroom.questions.columns import ColumnMatcher
from thinkroom.questions.content import read_bytes
from thinkroom.questions.examples import EXAMPLE_PREFIX, example_bytes
from thinkroom.questions.formats import archive, delimited, jsonrows, parquet
from thinkroom.questions.table import InputTable, check_size, collect_rows
from thinkroom.questions.text import decode

_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*\{)')
"""Matches the start of a JSON object or of a list of them: `{"`, `{}` or `[{`."""
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")


def read_table(address: str, matcher: ColumnMatcher) -> InputTable:
    """Return the rows of a file, an example or an `hf://` data set, in the format that its content or name shows."""
    path, part = split_part(address)
    if path.startswith(EXAMPLE_PREFIX) and not os.path.lexists(path):
        return _parse(path, example_bytes(path), matcher, part)
    path_on_hub = hub_path(path)
    if path_on_hub is not None:
        return _read_from_hub(path_on_hub, matcher, part)
    return _parse(path, read_bytes(path), matcher, part)


def _read_from_hub(path: str, matcher: ColumnMatcher, part: str) -> InputTable:
    """Return the rows of all the files of a split as one table, numbered from 1."""
    from thinkroom.questions.hub import download

    name = f"hf://{path}"
    total_bytes = 0
    shards = []
    for file, cached_path in download(path):
        data = read_bytes(cached_path)
        total_bytes += len(data)
        check_size(name, total_bytes, qualifier="once decompressed")
        shards.append(_parse(f"{name} ({file})", data, matcher, part))
    rows = (row for shard in shards for _, row in shard.rows)
    return replace(shards[0], name=name, rows=collect_rows(name, enumerate(rows, 1)))


def _parse(name: str, data: bytes, matcher: ColumnMatcher, part: str) -> InputTable:
    if data.startswith(unpack.ZIP):
        return archive.read(name, data, matcher, part)
    if data.startswith(parquet.SIGNATURE):
        table = parquet.read(name, data, matcher)
    else:
        table = _parse_text(name, decode(name, data), matcher)
    return replace(table, part=part)


def _parse_text(name: str, text: str, matcher: ColumnMatcher) -> InputTable:
    if _JSON_START.match(text) or uncompressed_name(name).lower().endswith(_JSON_SUFFIXES):
        return jsonrows.read(name, text, matcher)
    return delimited.read(name, text, matcher)

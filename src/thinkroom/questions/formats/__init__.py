"""One module per format. Each turns its input into a `Table`. An extra is imported when a file needs it."""

import re

from msgspec.structs import replace

from thinkroom.questions.address import on_hub, split_part, uncompressed_name
from thinkroom.questions.columns import Header
from thinkroom.questions.content import read_bytes
from thinkroom.questions.formats import archive, delimited, jsonrows, parquet
from thinkroom.questions.table import Table, check_size, collect
from thinkroom.questions.text import decode
from thinkroom.unpack import ZIP

_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*\{)')


def read_table(address: str, names: Header) -> Table:
    """Read a file in the format that its content shows, or else its name."""
    path, part = split_part(address)
    if (wanted := on_hub(path)) is None:
        return _parse(path, read_bytes(path), names, part)
    from thinkroom.questions.hub import download

    name, size = f"hf://{wanted}", 0
    shards = []
    for file, cached in download(wanted):
        data = read_bytes(cached)
        check_size(name, size := size + len(data), " once decompressed")
        shards.append(_parse(f"{name} ({file})", data, names, part))
    rows = enumerate((row for shard in shards for _, row in shard.rows), 1)
    return replace(shards[0], name=name, rows=collect(name, rows).rows)


def _parse(name: str, data: bytes, names: Header, part: str) -> Table:
    if data.startswith(ZIP):
        return archive.read(name, data, names, part)
    if data.startswith(parquet.MAGIC):
        return replace(parquet.read(name, data, names), part=part)
    text = decode(name, data)
    is_json = _JSON.match(text) or uncompressed_name(name).lower().endswith((".json", ".jsonl", ".ndjson"))
    read = jsonrows.read if is_json else delimited.read
    return replace(read(name, text, names), part=part)

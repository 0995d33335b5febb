"""Read the sizes that a Parquet file declares in its footer.

pyarrow has an accessor for them, but it aborts the process on some damaged files.
"""

from typing import Any

from msgspec import Struct

from thinkroom.core.errors import InputError
from thinkroom.questions import limits
from thinkroom.questions.formats import thrift
from thinkroom.questions.table import check_size

_END_MARK = b"PAR1"
_LENGTH_BYTES = 4
"""A file ends with its footer, then the footer's length in this many bytes, and then `_END_MARK`."""

# These are the numbers of fields in `parquet.thrift`, the format's definition. Each is named after its struct.
_FILE_ROW_GROUPS = 4
_ROW_GROUP_COLUMNS = 1
_ROW_GROUP_NUM_ROWS = 3
_CHUNK_METADATA = 3
_METADATA_ENCODINGS = 2
_METADATA_NUM_VALUES = 5
_METADATA_UNCOMPRESSED_SIZE = 6

_DELTA_TEXT_ENCODINGS = {6, 7}
"""These are `DELTA_LENGTH_BYTE_ARRAY` and `DELTA_BYTE_ARRAY` in the same definition."""


class ColumnChunk(Struct, frozen=True):
    """What the footer declares about one leaf column of one row group."""

    value_count: int
    decompressed_bytes: int
    has_delta_text: bool
    """This is true if each text is stored by its length, or by its difference from the one before."""


class RowGroup(Struct, frozen=True):
    """What the footer declares about one row group."""

    row_count: int
    chunks: list[ColumnChunk]
    """There is one for each leaf column, in the schema's order."""


def find_footer(name: str, data: bytes) -> bytes:
    """Return the footer of a whole Parquet file. One that is missing or too large raises `InputError`."""
    if not data.endswith(_END_MARK):
        raise InputError(f"{name}: the Parquet file is cut short or encrypted. Copy or write it again.")
    footer_end = -len(_END_MARK) - _LENGTH_BYTES
    length = int.from_bytes(data[footer_end : -len(_END_MARK)], "little")
    check_size(name, length, qualifier="in its metadata", limit=limits.PARQUET_METADATA_BYTES)
    return data[footer_end - length : footer_end]


def read_row_groups(footer: bytes) -> list[RowGroup]:
    """Return what the footer declares. Negative sizes count as positive, so that they cannot cancel large ones."""
    row_groups = []
    for group in thrift.decode_struct(footer)[_FILE_ROW_GROUPS]:
        row_count = abs(group[_ROW_GROUP_NUM_ROWS])
        chunks = [_column_chunk(column[_CHUNK_METADATA]) for column in group[_ROW_GROUP_COLUMNS]]
        row_groups.append(RowGroup(row_count, chunks))
    return row_groups


def _column_chunk(metadata: dict[int, Any]) -> ColumnChunk:
    return ColumnChunk(
        value_count=abs(metadata[_METADATA_NUM_VALUES]),
        decompressed_bytes=abs(metadata[_METADATA_UNCOMPRESSED_SIZE]),
        has_delta_text=bool(_DELTA_TEXT_ENCODINGS & set(metadata[_METADATA_ENCODINGS])),
    )

"""The sizes that a Parquet file declares. pyarrow's own accessor for them aborts the process on some damaged files."""

import io
from typing import Any

from msgspec import Struct

_DELTA_TEXT = {6, 7}


class Chunk(Struct, frozen=True):
    """One column of one row group."""

    values: int
    size: int
    """Bytes, decompressed."""
    delta: bool
    """Whether each text is stored by its length, or by its difference from the last."""


def row_groups(footer: bytes) -> list[tuple[int, list[Chunk]]]:
    """Each group's rows and columns. The numbers are those of the fields in `parquet.thrift`."""
    return [
        (abs(group[3]), [Chunk(abs(c[3][5]), abs(c[3][6]), bool(_DELTA_TEXT & set(c[3][2]))) for c in group[1]])
        for group in _value(io.BytesIO(footer), 12)[4]
    ]


def _value(stream: io.BytesIO, kind: int) -> Any:
    """One value in Thrift's compact protocol. A struct is a dict by field number."""
    if kind in (4, 5, 6):
        zigzag = _varint(stream)
        return (zigzag >> 1) ^ -(zigzag & 1)
    if kind in (1, 2, 3):
        return stream.read(1)[0]
    if kind in (7, 8):
        return stream.read(8 if kind == 7 else _varint(stream))
    if kind in (9, 10):
        size, inner = divmod(stream.read(1)[0], 16)
        return [_value(stream, inner) for _ in range(_varint(stream) if size == 15 else size)]
    if kind != 12:
        raise ValueError("a field of an unknown type")
    fields, number = {}, 0
    while head := stream.read(1)[0]:
        step, inner = divmod(head, 16)
        number = number + step if step else _value(stream, 4)
        fields[number] = inner == 1 if inner in (1, 2) else _value(stream, inner)
    return fields


def _varint(stream: io.BytesIO) -> int:
    value = 0
    for shift in range(0, 70, 7):
        byte = stream.read(1)[0]
        value |= (byte & 127) << shift
        if byte < 128:
            return value
    raise ValueError("a number that does not end")

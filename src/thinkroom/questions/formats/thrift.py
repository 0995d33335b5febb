"""Decode Thrift's compact protocol, as far as the footer of a Parquet file needs it.

The numbers here are those of `doc/specs/thrift-compact-protocol.md` in Apache Thrift.
"""

import io
from typing import Any

# These are the types of a value. A boolean field has no bytes of its own, because its type gives its value.
_TRUE = 1
_FALSE = 2
_BYTE = 3
_INT16 = 4
_INT32 = 5
_INT64 = 6
_DOUBLE = 7
_BINARY = 8
_LIST = 9
_SET = 10
_STRUCT = 12

_INTEGER_TYPES = (_INT16, _INT32, _INT64)
_BOOLEAN_TYPES = (_TRUE, _FALSE)
_ONE_BYTE_TYPES = (_TRUE, _FALSE, _BYTE)
"""Within a list, a boolean takes one byte."""

_DOUBLE_BYTES = 8
_END_OF_STRUCT = 0
_HALF_BYTE = 16
"""The header of a list or a field is one byte. Dividing by this gives a count in the high half, and a type below."""
_LONG_LIST = 15
"""This length in a list's header says that the true length follows."""

_VARINT_SHIFTS = range(0, 70, 7)
"""A varint has seven bits in each byte, lowest first, and takes up to ten bytes for 64 bits."""
_VARINT_PAYLOAD = 0x7F
_VARINT_CONTINUES = 0x80


def decode_struct(data: bytes) -> dict[int, Any]:
    """Return a struct as a dict by field number. Damaged data raises `ValueError` or `IndexError`, among others."""
    return _read_struct(io.BytesIO(data))


def _read_value(stream: io.BytesIO, value_type: int) -> Any:
    if value_type in _INTEGER_TYPES:
        # Zigzag encoding stores 0, -1, 1, -2, ... as 0, 1, 2, 3, ...
        zigzag = _read_varint(stream)
        return (zigzag >> 1) ^ -(zigzag & 1)
    if value_type == _STRUCT:
        return _read_struct(stream)
    if value_type == _BINARY:
        return stream.read(_read_varint(stream))
    if value_type in (_LIST, _SET):
        return _read_list(stream)
    if value_type in _ONE_BYTE_TYPES:
        return stream.read(1)[0]
    if value_type == _DOUBLE:
        return stream.read(_DOUBLE_BYTES)  # No double is needed, so it is left as bytes.
    raise ValueError("a field of an unknown type")


def _read_list(stream: io.BytesIO) -> list[Any]:
    length, element_type = divmod(stream.read(1)[0], _HALF_BYTE)
    if length == _LONG_LIST:
        length = _read_varint(stream)
    return [_read_value(stream, element_type) for _ in range(length)]


def _read_struct(stream: io.BytesIO) -> dict[int, Any]:
    fields: dict[int, Any] = {}
    field_number = 0
    while True:
        header = stream.read(1)[0]
        if header == _END_OF_STRUCT:
            return fields
        # The header gives the step from the last field's number. After a step of 0, the number follows in full.
        step, field_type = divmod(header, _HALF_BYTE)
        if step:
            field_number += step
        else:
            field_number = _read_value(stream, _INT16)
        if field_type in _BOOLEAN_TYPES:
            fields[field_number] = field_type == _TRUE
        else:
            fields[field_number] = _read_value(stream, field_type)


def _read_varint(stream: io.BytesIO) -> int:
    value = 0
    for shift in _VARINT_SHIFTS:
        byte = stream.read(1)[0]
        value |= (byte & _VARINT_PAYLOAD) << shift
        if byte < _VARINT_CONTINUES:
            return value
    raise ValueError("a number that does not end")

"""Parquet files. Only the columns that have a use are read, so others may hold images and the like."""

from collections.abc import Iterator
from typing import Any

import msgspec

from thinkroom.core.errors import InputError, missing_extra
from thinkroom.questions import limits
from thinkroom.questions.columns import Header
from thinkroom.questions.formats import footer, grid
from thinkroom.questions.table import Row, Table, check_size, collect

MAGIC = b"PAR1\x15"
_UNPACKED = " once decompressed"


def read(name: str, data: bytes, names: Header) -> Table:
    try:
        import pyarrow.parquet
    except ImportError:
        raise missing_extra(f"Reading the Parquet file {name}", "parquet") from None
    if not data.endswith(b"PAR1"):
        raise InputError(f"{name}: the Parquet file is cut short or encrypted. Copy or write it again.")
    length = int.from_bytes(data[-8:-4], "little")
    check_size(name, length, " in its metadata", limits.PARQUET_METADATA_BYTES)
    try:
        return collect(name, enumerate(_rows(name, pyarrow.py_buffer(data), data[-8 - length : -8], names), 1))
    except InputError:
        raise
    except (
        pyarrow.ArrowException,
        OSError,
        ValueError,
        OverflowError,
        LookupError,
        TypeError,
        RecursionError,
    ) as error:
        cause = ascii(str(error).strip().partition("\n")[0][:100])
        raise InputError(f"{name}: the Parquet file is damaged ({cause}). Copy or write it again.") from None


def _rows(name: str, buffer: Any, metadata: bytes, names: Header) -> Iterator[Row]:
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(buffer)
    columns = file.schema_arrow.names
    if not any(map(names.is_main, columns)):
        raise names.missing(name, columns)
    grid.check_header(name, columns, names)
    used = list(filter(names.is_known, columns))
    # Text that is stored once and referred to stays that way until its full size is known.
    file = ParquetFile(buffer, metadata=file.metadata, read_dictionary=_check_metadata(name, file, metadata, used))
    classes, size = _class_names(file.schema_arrow.metadata or {}), 0
    unused = dict.fromkeys(columns[:100])  # Messages list the columns, from the first row.
    for group in range(file.num_row_groups):
        table = file.read_row_group(group, used, use_threads=False)
        table.validate(full=True)
        size += sum(_size(chunk) for column in table.columns for chunk in column.chunks)
        check_size(name, size, _UNPACKED)
        for cells in zip(*(_cells(table[column], classes.get(column)) for column in used), strict=True):
            yield unused | dict(zip(used, cells, strict=True))
            unused = {}


def _check_metadata(name: str, file: Any, metadata: bytes, used: list[str]) -> list[int]:
    """Refuse what the file declares to be too much. Returns the leaves whose text is in dictionaries."""
    groups = footer.row_groups(metadata)
    leaves = [at for at, path in enumerate(file.reader.column_paths) if path[0] in used]
    if any(file.schema.column(at).max_definition_level > limits.NESTING for at in leaves):
        raise InputError(f"{name}: a column is nested past the limit of {limits.NESTING} levels. Flatten it.")
    chunks = [(at, columns[at]) for _, columns in groups for at in leaves]
    for count, most, what in (
        (sum(rows for rows, _ in groups), limits.ROWS, "rows"),
        (sum(chunk.values for _, chunk in chunks), limits.PARQUET_VALUES, "values"),
    ):
        if count > most:
            raise InputError(f"{name} has {count:,} {what}, and the limit is {most:,}. Use a sample of its rows.")
    check_size(name, sum(chunk.size for _, chunk in chunks), _UNPACKED)
    others = {at for at, chunk in chunks if chunk.delta}
    return [at for at in leaves if at not in others and file.schema.column(at).physical_type == "BYTE_ARRAY"]


def _size(array: Any) -> int:
    """Bytes, with each reference to a dictionary written out."""
    from pyarrow import compute, types

    if types.is_dictionary(array.type) and array.type.value_type.num_buffers == 3:
        return int(compute.sum(compute.binary_length(array.dictionary).take(array.indices)).as_py() or 0)
    if types.is_struct(array.type):
        return sum(map(_size, array.flatten()))
    return _size(array.values) if hasattr(array, "values") else int(array.nbytes)


def _cells(column: Any, classes: list[str] | None) -> list[object]:
    from pyarrow import types

    if types.is_float32(column.type):  # Widened directly, 1.1 would be 1.100000023841858.
        column = column.cast("string").cast("float64")
    cells: list[Any] = column.to_pylist()
    if types.is_map(column.type):
        return [cell and dict(cell) for cell in cells]
    if classes and types.is_integer(column.type):
        return [classes[cell] if cell is not None and 0 <= cell < len(classes) else None for cell in cells]
    return cells


def _class_names(metadata: dict[bytes, bytes]) -> dict[str, list[str]]:
    """Hugging Face stores a class as its number, and the names here. Names such as `choice1` only restate it."""
    try:
        features = msgspec.json.decode(metadata[b"huggingface"])["info"]["features"]
        named = {column: kind["names"] for column, kind in features.items() if "names" in kind}
        return {column: list(names) for column, names in named.items() if not names[0].startswith(("choice", "option"))}
    except (msgspec.DecodeError, LookupError, TypeError, AttributeError, RecursionError):
        return {}

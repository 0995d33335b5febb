"""Read Parquet files. Only the columns that have a use are read, so others may hold images and the like.

A small file can expand enormously. Its size is therefore checked first as its footer declares it, and again as each
row group is read.
"""

from collections.abc import Iterator
from typing import Any

import msgspec

from thinkroom.core.errors import InputError, missing_extra
from thinkroom.questions import limits
from thinkroom.questions.columns import ColumnMatcher
from thinkroom.questions.formats.header import check_distinct_columns
from thinkroom.questions.formats.parquet_footer import RowGroup, find_footer, read_row_groups
from thinkroom.questions.table import InputTable, Row, check_size, collect_rows

SIGNATURE = b"PAR1\x15"
"""A file begins with `PAR1` and then a field in Thrift, whose first byte tells it from text that begins the same."""

_DAMAGE = (OSError, ValueError, OverflowError, LookupError, TypeError, RecursionError)
"""Reading a damaged file can raise these, besides pyarrow's own errors."""
_CAUSE_CHARACTERS = 100
"""A message quotes this much of such an error, which may go on to print the damaged data."""
_NAMED_COLUMNS = 100
"""The first row names this many of the file's columns, used or not. That is more than any message lists."""
_TEXT_BUFFERS = 3
"""Arrow holds text and binary values in this many buffers: validity, offsets and data."""


def read(name: str, data: bytes, matcher: ColumnMatcher) -> InputTable:
    """Return the file's rows, numbered from 1."""
    try:
        import pyarrow.parquet
    except ImportError:
        raise missing_extra(f"Reading the Parquet file {name}", "parquet") from None
    footer = find_footer(name, data)
    try:
        buffer = pyarrow.py_buffer(data)
        file = pyarrow.parquet.ParquetFile(buffer)
        rows = collect_rows(name, enumerate(_rows(name, file, buffer, footer, matcher), 1))
        of_text = [field.name for field in file.schema_arrow if "string" in str(field.type)]
        wanted = matcher.wanted_columns(file.schema_arrow.names)
        return InputTable(name, rows, unread=[column for column in of_text if column not in wanted])
    except InputError:
        raise
    except (pyarrow.ArrowException, *_DAMAGE) as error:
        first_line = str(error).strip().partition("\n")[0]
        cause = ascii(first_line[:_CAUSE_CHARACTERS])
        raise InputError(f"{name}: the Parquet file is damaged ({cause}). Copy or write it again.") from None


def _rows(name: str, file: Any, buffer: Any, footer: bytes, matcher: ColumnMatcher) -> Iterator[Row]:
    from pyarrow.parquet import ParquetFile

    columns = file.schema_arrow.names
    if not any(map(matcher.is_main, columns)):
        raise matcher.missing_columns_error(name, columns)
    check_distinct_columns(name, columns, matcher)
    used_columns = matcher.wanted_columns(columns)

    row_groups = read_row_groups(footer)
    # A nested column is stored as several leaf columns, whose paths begin with its name.
    leaves = [leaf for leaf, path in enumerate(file.reader.column_paths) if path[0] in used_columns]
    _check_nesting(name, file, leaves)
    _check_declared_sizes(name, row_groups, leaves)
    # Text that is stored once and referred to stays that way until its full size has been checked.
    file = ParquetFile(buffer, metadata=file.metadata, read_dictionary=_dictionary_leaves(file, row_groups, leaves))

    # Messages list a table's columns from its rows, so the first row gets the unused ones too, as empty cells.
    empty_cells = dict.fromkeys(columns[:_NAMED_COLUMNS])
    for cells in _row_cells(name, file, used_columns):
        yield empty_cells | dict(zip(used_columns, cells, strict=True))
        empty_cells = {}


def _check_nesting(name: str, file: Any, leaves: list[int]) -> None:
    if any(file.schema.column(leaf).max_definition_level > limits.NESTING for leaf in leaves):
        raise InputError(f"{name}: a column is nested past the limit of {limits.NESTING} levels. Flatten it.")


def _check_declared_sizes(name: str, row_groups: list[RowGroup], leaves: list[int]) -> None:
    """Raise `InputError` if the footer declares too many rows, or too much in these leaf columns."""
    chunks = [group.chunks[leaf] for group in row_groups for leaf in leaves]
    _check_count(name, sum(group.row_count for group in row_groups), limits.ROWS, "rows")
    _check_count(name, sum(chunk.value_count for chunk in chunks), limits.PARQUET_VALUES, "values")
    check_size(name, sum(chunk.decompressed_bytes for chunk in chunks), qualifier="once decompressed")


def _check_count(name: str, count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise InputError(f"{name} has {count:,} {unit}, and the limit is {limit:,}. Use a sample of its rows.")


def _dictionary_leaves(file: Any, row_groups: list[RowGroup], leaves: list[int]) -> list[int]:
    """Return the leaves that pyarrow can read as dictionaries: those of text that is not in a delta encoding."""
    dictionary_leaves = []
    for leaf in leaves:
        is_text = file.schema.column(leaf).physical_type == "BYTE_ARRAY"
        has_delta_text = any(group.chunks[leaf].has_delta_text for group in row_groups)
        if is_text and not has_delta_text:
            dictionary_leaves.append(leaf)
    return dictionary_leaves


def _row_cells(name: str, file: Any, columns: list[str]) -> Iterator[tuple[object, ...]]:
    """Yield each row's cells in these columns. A row group's true size is checked before it is turned into Python."""
    class_names = _class_names(file.schema_arrow.metadata or {})
    total_bytes = 0
    for index in range(file.num_row_groups):
        group = file.read_row_group(index, columns, use_threads=False)
        group.validate(full=True)
        for column in group.columns:
            total_bytes += sum(map(_expanded_bytes, column.chunks))
        check_size(name, total_bytes, qualifier="once decompressed")
        cells_by_column = [_python_cells(group[column], class_names.get(column)) for column in columns]
        yield from zip(*cells_by_column, strict=True)


def _expanded_bytes(array: Any) -> int:
    """Return the size of an Arrow array once each reference to a dictionary of text is written out."""
    from pyarrow import compute, types

    if types.is_dictionary(array.type) and array.type.value_type.num_buffers == _TEXT_BUFFERS:
        lengths = compute.binary_length(array.dictionary).take(array.indices)
        return int(compute.sum(lengths).as_py() or 0)
    if types.is_struct(array.type):
        return sum(map(_expanded_bytes, array.flatten()))
    if hasattr(array, "values"):  # It holds lists or maps.
        return _expanded_bytes(array.values)
    return int(array.nbytes)


def _python_cells(column: Any, class_names: list[str] | None) -> list[object]:
    """Return an Arrow column's cells in Python's types, with the name of each class in place of its number."""
    from pyarrow import types

    if types.is_float32(column.type):  # Widened directly, 1.1 would be 1.100000023841858.
        column = column.cast("string").cast("float64")
    cells: list[Any] = column.to_pylist()
    if types.is_map(column.type):  # pyarrow gives a map as a list of pairs.
        return [dict(pairs) if pairs else pairs for pairs in cells]
    if class_names and types.is_integer(column.type):
        name_by_number = dict(enumerate(class_names))
        return [name_by_number.get(number) for number in cells]  # A row with no label has -1.
    return cells


def _class_names(metadata: dict[bytes, bytes]) -> dict[str, list[str]]:
    """Return the names of the classes in each column that Hugging Face stored as numbers.

    Names such as `choice1` only restate the number, so those columns are left as numbers.
    """
    class_names = {}
    try:
        features = msgspec.json.decode(metadata[b"huggingface"])["info"]["features"]
        for column, feature in features.items():
            if "names" not in feature:
                continue
            names = feature["names"]
            if not names[0].startswith(("choice", "option")):
                class_names[column] = list(names)
    except (msgspec.DecodeError, LookupError, TypeError, AttributeError, RecursionError):
        return {}  # Another program wrote the file, or the metadata has another form.
    return class_names

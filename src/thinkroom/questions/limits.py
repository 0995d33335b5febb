"""How much a file may hold. Readers look these up on each call."""

FILE_BYTES = 256 * 2**20
"""On disk, and again once decompressed."""
LOG_BYTES = 2 * 2**30
"""All the samples of an Inspect log, decompressed. They are read one at a time, and most of each is dropped."""
SHEET_CELLS = 10_000_000
"""In the sheet that is read, counting the empty ones to the left of a row's last."""
PARQUET_VALUES = 50_000_000
PARQUET_METADATA_BYTES = 16 * 2**20
ROW_CHARACTERS = 16_000_000
ROWS = 1_000_000
LINES = 10_000_000
NESTING = 64
TITLE_ROWS = 30
"""Rows that may come before a table's header, empty ones aside."""

"""How much a file may hold. Readers look these up on each call."""

FILE_BYTES = 256 * 2**20
"""On disk, and again once decompressed."""
ROW_CHARACTERS = 16_000_000
ROWS = 1_000_000
LINES = 10_000_000
NESTING = 64
TITLE_ROWS = 30
"""Rows that may come before a table's header, empty ones aside."""

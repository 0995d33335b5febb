"""How much a file may hold. The table under "Limits" in `docs/files.md` gives these to users.

A file is read into memory whole, so each limit trades the largest file that can be used against the memory and time
that a damaged or hostile one can take. Write `limits.ROWS` where one is needed, so that tests can lower it.
"""

MEBIBYTE = 2**20

FILE_BYTES = 256 * MEBIBYTE
"""This bounds a file on disk, and again once it is decompressed."""
LOG_BYTES = 2048 * MEBIBYTE
"""This bounds all the decompressed samples of an Inspect log. They are read one at a time, and little is kept."""
SHEET_CELLS = 10_000_000
"""This bounds the cells that are read from a workbook, counting the empty ones to the left of a row's last."""
PARQUET_VALUES = 50_000_000
"""This bounds the values in the Parquet columns that are used, since a few bytes can stand for millions of them."""
PARQUET_METADATA_BYTES = 16 * MEBIBYTE
"""This bounds a Parquet file's footer, which is parsed in Python."""
ROW_CHARACTERS = 16_000_000
"""This bounds one row of a text file or a sheet. A row may hold many long replies."""
ROWS = 1_000_000
"""This bounds the rows of a table, each of which becomes a dict."""
REQUESTS = 100_000
"""This bounds the requests that are read from one ledger, of which the latest are taken."""
LINES = 10_000_000
"""This bounds the lines of a text file, empty ones included, since the text is split into a list of them."""
NESTING = 64
"""This bounds the depth of lists and objects, which keeps it well within Python's limit on recursion."""
TITLE_ROWS = 30
"""This many rows may come before a table's header, empty ones aside. More would let data pass for a header."""

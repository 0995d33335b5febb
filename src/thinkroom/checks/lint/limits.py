"""How much a file of prompts may hold. Each limit is far above a real prompt, and keeps an odd file from stalling."""

MEBIBYTE = 2**20

FILE_BYTES = 4 * MEBIBYTE
"""The largest file that is read, since a file is held in memory whole."""

PARSED_CHARACTERS = 500_000
"""The longest Python or YAML file. It is lower than the limit on other files because these parsers are slow."""

NESTING_LEVELS = 64
"""The deepest nesting of JSON or YAML."""

DEICTIC_WORDS = 20_000
"""The most words such as "previous" or "here" in one file, since each is put to every rule."""

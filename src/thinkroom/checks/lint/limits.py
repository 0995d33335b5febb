"""How much a file of prompts may hold."""

FILE_BYTES = 4 * 2**20
PARSED_CHARACTERS = 500_000
"""For Python and YAML, whose parsers are slow."""
NESTING = 64
WORDS = 20_000
"""Context-dependent words, each of which is put to every rule."""

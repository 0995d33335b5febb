"""Prompt templates. Only known `{names}` are filled, so LaTeX and JSON need no escaping."""

import re

_FIELD = re.compile(r"\{(\w+)\}")


def fill(template: str, **values: object) -> str:
    """Fill in one pass: braces inside a value stay text."""
    return _FIELD.sub(lambda field: str(values.get(field[1], field[0])), template)

"""Prompt templates. Only known `{names}` are filled, so LaTeX and JSON need no escaping."""

import re
from collections.abc import Mapping

_FIELD = re.compile(r"(?P<latex>\\[A-Za-z]+)?\{(?P<name>\w[\w .-]{0,99})\}")
r"""A name in braces, with the LaTeX command whose argument it may be: `{subject}`, `\boxed{result}`."""


def fill(template: str, columns: Mapping[str, str] | None = None, /, **own: object) -> str:
    """Fill in a template's own names and a row's columns, in one pass: braces inside a value stay text."""

    def filled(field: re.Match[str]) -> str:
        if field["name"] in own:
            return (field["latex"] or "") + str(own[field["name"]])
        if columns and not field["latex"]:
            return columns.get(field["name"], field[0])
        return field[0]

    return _FIELD.sub(filled, template)


def names_in(template: str) -> list[str]:
    """Return the names in braces that could stand for a column. The argument of a LaTeX command never does."""
    return [field["name"] for field in _FIELD.finditer(template) if not field["latex"]]

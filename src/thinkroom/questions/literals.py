"""Lists and objects as Python prints them, which is how a data frame saves them in CSV. Nothing is evaluated."""

import ast
import re
import warnings

_LONGEST = 2_000_000
"""A longer text is not parsed, since its syntax tree would take too much memory."""
_STRING = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
_LIST_OF_STRINGS = re.compile(rf"\[\s*+(?:(?:{_STRING})[,\s]*+)++\]")
"""Matches a list of strings as Python prints it, or as NumPy does, with no commas: `['a', "b"]` or `['a' 'b']`."""
_NUMBER = r"-?\d++\.?\d*+"
_ARRAY_OF_NUMBERS = re.compile(rf"\[\s*+(?:{_NUMBER}(?:\s++|(?=\])))++\]")
"""Matches numbers as NumPy prints them: `[ 4 12]`."""
_TOKEN = re.compile(rf"{_STRING}|(?P<gap>(?<=[}}\]])\s+(?=[{{\[]))")
"""Matches a string, or the gap where NumPy leaves out the comma between two objects."""


def python_list(text: str) -> list[str] | None:
    """Return the strings of a list such as `['Rome', 'Roma']`, or None for any other text."""
    value = python_value(text) if _LIST_OF_STRINGS.fullmatch(text.strip()) else None
    return value if isinstance(value, list) else None


def python_value(text: str) -> object:
    """Return the list or object that a text writes, or None if it writes none."""
    text = text.strip()
    if len(text) > _LONGEST:
        return None
    if _LIST_OF_STRINGS.fullmatch(text):
        text = f"[{','.join(re.findall(_STRING, text))}]"  # Python would join strings with no comma between them.
    elif _ARRAY_OF_NUMBERS.fullmatch(text):
        text = f"[{','.join(re.findall(_NUMBER, text))}]"
    else:
        text = _TOKEN.sub(lambda token: "," if token["gap"] else token[0], text)
    try:
        with warnings.catch_warnings(action="ignore"):  # Python warns of an unknown escape, and keeps it.
            value = _value_of(ast.parse(text, mode="eval").body)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None
    return value if isinstance(value, list | dict) else None


def _value_of(node: ast.expr | None) -> object:
    """Return a literal in JSON's types, reading `array([…], dtype=object)` as a list. Other code raises ValueError."""
    match node:
        case ast.List(entries) | ast.Tuple(entries):
            return [_value_of(entry) for entry in entries]
        case ast.Dict(keys, values):
            return {str(_value_of(key)): _value_of(value) for key, value in zip(keys, values, strict=True)}
        case ast.Call(ast.Name("array"), [entries]):
            return _value_of(entries)
        case ast.Name("nan"):
            return None
        case ast.Constant(str() | int() | float() | None) | ast.UnaryOp():
            return ast.literal_eval(node)
    raise ValueError

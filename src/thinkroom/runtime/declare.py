"""How an option is declared. Its keyword, its flag, its help and its range all come from that one declaration.

The command line imports every declaration to show its help, so this module and those that declare options import
nothing heavy.
"""

import os
from collections.abc import Iterable, Mapping
from dataclasses import MISSING, Field, dataclass, field, fields
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

from thinkroom.core.errors import InputError

File = str | os.PathLike[str]


@dataclass(frozen=True)
class Kind:
    """What an option's value is on the command line."""

    placeholder: str | None
    """What stands for it in the help."""
    type: type = str
    may_be_file: bool = False
    """Whether `@FILE` stands for the text of that file."""
    is_pair: bool = False
    """Whether it is typed as NAME=VALUE, any number of times, to make a dict."""
    is_json: bool = False


SWITCH = Kind(None, bool)
COUNT = Kind("N", int)
NUMBER = Kind("X", float)
SHARE = Kind("SHARE")
"""It is typed as `92%` or `0.92`, and kept as a float."""
POINTS = Kind("POINTS", float)
TOKENS = Kind("TOKENS")
AMOUNT = Kind("AMOUNT")
PATH = Kind("PATH", Path)
MODEL = Kind("MODEL")
SPEC = Kind("SPEC")
TEXT = Kind("TEXT", may_be_file=True)
NAMED_TEXT = Kind("TEXT", may_be_file=True)
"""`@FILE` becomes a Path, so that the command can name the text after its file."""


@dataclass(frozen=True)
class Option:
    """One option of a command."""

    help: str
    kind: Kind | None
    """None for a keyword that has no flag."""
    flags: tuple[str, ...]
    """Empty for an argument, which is typed without a flag."""
    repeats: bool
    between: tuple[float, float] | None


def option(
    default: Any,
    kind: Kind | None,
    help: str,
    *,
    flags: str | None = None,
    repeats: bool = False,
    between: tuple[float, float] | None = None,
    positional: bool = False,
) -> Any:
    """Declare a field of an `Options` class.

    Args:
        default: Its default, or `dataclasses.MISSING` where it is required.
        kind: What its value is on the command line, or None if it is a Python keyword only.
        help: A sentence for `--help` and for the function's docstring.
        flags: Its flags, with spaces between, where they are not just the field's name. "" makes it an argument.
        repeats: Whether it takes several values. In Python, a lone value then stands for a list of one.
        between: The lowest and highest value allowed.
        positional: Whether Python callers may pass it by position.
    """
    metadata = {"help": help, "kind": kind, "flags": flags, "repeats": repeats, "between": between}
    return field(default=default, kw_only=not positional, metadata=metadata)


def same_option(options_class: type, name: str) -> Any:
    """Declare an option as another class has it, for a command that takes only a few of that class's options."""
    (original,) = (each for each in fields(options_class) if each.name == name)
    return field(default=original.default, kw_only=original.kw_only, metadata=original.metadata)


def argument(kind: Kind, help: str) -> Any:
    """Declare the files that a command reads. They come first in Python, and have no flag."""
    return option(MISSING, kind, help, flags="", repeats=True, positional=True)


@dataclass(frozen=True)
class Options:
    """The options of one command. Every field is declared with `option` or `argument`."""

    without_flags: ClassVar[tuple[str, ...]] = ()
    """Inherited options that this command takes in Python only."""

    @classmethod
    @cache
    def declared(cls) -> dict[str, Option]:
        """Return each option's declaration, by its keyword."""
        return {each.name: _declaration(each) for each in fields(cls)}

    def __post_init__(self) -> None:
        for name, declared in self.declared().items():
            value = getattr(self, name)
            if declared.repeats and declared.flags:
                value = _as_tuple(value)
            elif declared.kind and declared.kind.is_pair:
                value = dict(value or {})
            elif declared.kind is SHARE and isinstance(value, str):
                value = _as_share(declared.flags[-1], value)
            object.__setattr__(self, name, value)
            if declared.between:
                for each in value if declared.repeats else [value]:
                    check_range(declared.flags[-1], each, *declared.between, is_share=declared.kind is SHARE)


def check_range(what: str, value: float | None, low: float, high: float, is_share: bool = False) -> None:
    """Raise InputError for a value that is given and is outside its range."""
    if isinstance(value, str):
        raise InputError(f"{what} is the text {value!r}. Give a number from {low:,} to {high:,}.")
    if value is not None and not low <= value <= high:
        in_percent = f", or write {value:g}%" if is_share and 1 < value <= 100 * high else ""
        raise InputError(f"{what} is {value}. Give a number from {low:,} to {high:,}{in_percent}.")


def _as_share(flag: str, typed: str) -> float:
    number, percent, rest = typed.strip().partition("%")
    try:
        return float(Decimal(number + rest) / (100 if percent else 1))
    except (ArithmeticError, ValueError):
        raise InputError(f"{flag} is {typed!r}. Give a share, such as 92% or 0.92.") from None


def _declaration(declared: Field[Any]) -> Option:
    about = dict(declared.metadata)
    flags = about.pop("flags")
    if flags is None:
        flags = "--" + declared.name.replace("_", "-")
    return Option(flags=tuple(flags.split()), **about)


def _as_tuple(value: object) -> tuple[object, ...]:
    """Return the values of an option that repeats, where a lone value stands for a list of one."""
    if value is None:
        return ()
    if isinstance(value, str | Mapping) or callable(value) or not isinstance(value, Iterable):
        return (value,)
    return tuple(value)

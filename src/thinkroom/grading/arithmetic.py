r"""The values of plain formulas, such as `\frac{1+\sqrt{5}}{2}`, `x^{2}-1` or `(3,\pi/2)`.

These are most of the formulas that answers hold, and working one out here is a hundred times quicker than having
math-verify parse it. Whatever could be read in two ways is left to math-verify.
"""

import re
from functools import cache, lru_cache
from typing import Any, NamedTuple

from thinkroom.grading.symbolic_worker import number_for_variable

Number = Any
"""A real number of mpmath's."""

_DIGITS = 400
"""The precision of the arithmetic."""
_ROUNDING = 1e-300
"""Values that differ by less than this are equal. It is far above what rounding leaves, and far below `_SMALLEST`."""
_SMALLEST = 1e-40
_LARGEST = 1e40
"""A formula with a step outside these sizes is not plain, as a real difference could then pass for rounding."""
_LARGEST_EXPONENT = 200
"""It keeps a power quick to work out."""
_CACHED_FORMULAS = 4096
"""Each formula is compared with all the other answers to its question."""

_TOKEN = re.compile(r"\d+(?:\.\d+)?|\\[A-Za-z]+|\\?\S", re.ASCII)
r"""A number, a command, or one character: `2.5`, `\sqrt`, `\{`, `x`."""
_NUMBER = re.compile(r"\d+(?:\.\d+)?", re.ASCII)
_VARIABLE = re.compile(r"(?![deDEHIT])[A-Za-z]")
"""A letter with no other meaning, as `d` has in a derivative, `e` as a constant and `T` as a transpose.

math-verify takes `i` for a variable, and the two must agree.
"""
_AMBIGUOUS = re.compile(r"\d,\d{3}|(?<!\\)\b[A-Za-z]{3}|\d[A-Za-z]{3}")
"""What may be one number or a list, such as `1,200`, and what may be a word or a product."""
_SIGNS_OF_PRODUCT = (r"\cdot", r"\times", "*")
_BRACKETS = [("", ""), (r"\{", r"\}"), ("(", ")"), ("[", "]"), ("(", "]"), ("[", ")")]
"""The ways to enclose the members of a list, a set, a tuple or an interval."""


class Values(NamedTuple):
    """What a plain formula comes to, with a number put in for each variable."""

    members: tuple[Number, ...]
    """One for a scalar."""
    brackets: tuple[str, str]
    """What enclosed them."""

    @property
    def is_ordered(self) -> bool:
        """Whether it is a tuple or an interval."""
        return self.brackets[0] in ("(", "[")


@lru_cache(maxsize=_CACHED_FORMULAS)
def values_of(formula: str) -> Values | None:
    """Return the values of a formula in its standard spelling, or None if it is not plain."""
    if _AMBIGUOUS.search(formula):
        return None
    for opening, closing in _BRACKETS:
        if not (formula.startswith(opening) and formula.endswith(closing)):
            continue
        inside = formula.removeprefix(opening).removesuffix(closing)
        try:
            members = tuple(_Reader(member).whole() for member in inside.split(","))
        except (_NotPlainError, RecursionError):
            continue
        return Values(members, (opening, closing))
    return None


def are_equal(first: Values, second: Values) -> bool | None:
    """Say whether two plain formulas are equal, or return None where that turns on how their brackets are read."""
    if not _are_among(first, second) or not _are_among(second, first):
        return False
    if first.brackets != second.brackets or len(first.members) != len(second.members):
        return None
    in_same_order = all(map(_is_same, first.members, second.members))
    if in_same_order:
        return True
    return None if first.is_ordered or _has_repeats(first) else True


def _are_among(values: Values, others: Values) -> bool:
    return all(any(_is_same(member, other) for other in others.members) for member in values.members)


def _has_repeats(values: Values) -> bool:
    members = values.members
    return any(_is_same(member, earlier) for place, member in enumerate(members) for earlier in members[:place])


def _is_same(first: Number, second: Number) -> bool:
    return bool(abs(first - second) < _ROUNDING)


@cache
def _context() -> Any:
    """Return arithmetic at our own precision, which leaves that of other users of mpmath as it is."""
    import mpmath  # most tasks have no formulas

    context = mpmath.mp.clone()
    context.dps = _DIGITS
    return context


class _NotPlainError(Exception):
    """The text is no plain scalar."""


class _Reader:
    """Works out one scalar by recursive descent. Each method reads one level of the grammar, and returns its value."""

    def __init__(self, text: str) -> None:
        self._tokens: list[str] = _TOKEN.findall(text)
        self._place = 0
        self._math = _context()

    def whole(self) -> Number:
        """Return the value of the whole text."""
        value = self._sum()
        _require(not self._next())
        return value

    def _sum(self) -> Number:
        value = -self._term() if self._take("-") else self._term()
        while sign := self._take("+", "-"):
            term = self._term()
            value = _moderate(value + term if sign == "+" else value - term)
        return value

    def _term(self) -> Number:
        value = self._product()
        while sign := self._take("/", *_SIGNS_OF_PRODUCT):
            # Only one factor may follow a slash, as 1/2x has two readings.
            value = _divided(value, self._power()) if sign == "/" else _moderate(value * self._product())
        return value

    def _product(self) -> Number:
        r"""Read factors that stand side by side: `2\pi r`."""
        start = self._place
        value = self._power()
        while self._next() in ("(", r"\frac", r"\sqrt", r"\pi") or _VARIABLE.fullmatch(self._next()):
            last_factor = self._tokens[start]
            may_be_function = self._next() == "(" and (last_factor.isalpha() or last_factor == r"\pi")  # f(x)
            start = self._place
            value = _moderate(value * self._power())
            factor = self._tokens[start : self._place]
            may_be_mixed_number = not any(token in (r"\sqrt", r"\pi", "^") or token.isalpha() for token in factor)
            _require(not may_be_function and not may_be_mixed_number)
        return value

    def _power(self) -> Number:
        start = self._place
        base = self._atom()
        if not self._take("^"):
            return base
        has_variable = self._read_a_variable(since=start)
        return self._raised(base, self._constant("{", "}"), has_variable)

    def _atom(self) -> Number:
        if self._next() == "(":
            return self._enclosed("(", ")")
        if self._take(r"\frac"):
            numerator = self._enclosed("{", "}")
            return _divided(numerator, self._enclosed("{", "}"))
        if self._take(r"\sqrt"):
            degree = self._constant("[", "]") if self._next() == "[" else self._math.mpf(2)
            return self._raised(self._constant("{", "}"), _divided(1, degree), has_variable=False)
        if self._take(r"\pi"):
            return +self._math.pi  # the sign rounds the constant to a number
        token = self._take(self._next())
        if _VARIABLE.fullmatch(token):
            return self._math.mpf(number_for_variable(token.lower()))  # math-verify ignores case too
        _require(bool(_NUMBER.fullmatch(token)))
        return _moderate(self._math.mpf(token))

    def _raised(self, base: Number, exponent: Number, has_variable: bool) -> Number:
        """Return a power. A root must be of a positive constant, which leaves no doubt about its sign."""
        _require(abs(exponent) <= _LARGEST_EXPONENT and not _is_same(base, 0))
        is_positive_constant = not has_variable and base > 0
        _require(is_positive_constant or self._math.isint(exponent))
        power = base**exponent
        _require(abs(power) >= _SMALLEST)
        return _moderate(power)

    def _constant(self, opening: str, closing: str) -> Number:
        """Read a part that may hold no variable, as one value of it would not tell `|x|` from `x`."""
        start = self._place
        value = self._enclosed(opening, closing)
        _require(not self._read_a_variable(since=start))
        return value

    def _enclosed(self, opening: str, closing: str) -> Number:
        _require(bool(self._take(opening)))
        value = self._sum()
        _require(bool(self._take(closing)))
        return value

    def _read_a_variable(self, since: int) -> bool:
        return any(map(_VARIABLE.fullmatch, self._tokens[since : self._place]))

    def _next(self) -> str:
        """Return the next token without moving on, or "" at the end."""
        return self._tokens[self._place] if self._place < len(self._tokens) else ""

    def _take(self, *wanted: str) -> str:
        """Move past the next token and return it if it is one of these. Otherwise return ""."""
        token = self._next()
        if token not in wanted:
            return ""
        self._place += 1
        return token


def _divided(numerator: Number, denominator: Number) -> Number:
    _require(not _is_same(denominator, 0))
    return _moderate(numerator / denominator)


def _moderate(value: Number) -> Number:
    """Return the value, if it is 0 or of a size at which rounding cannot hide anything."""
    _require(value == 0 or _SMALLEST <= abs(value) <= _LARGEST)
    return value


def _require(is_plain: bool) -> None:
    if not is_plain:
        raise _NotPlainError

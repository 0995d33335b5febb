"""The subprocess that runs math-verify for symbolic.py. Its one argument is the most seconds that a request may take.

It writes `true` once it is ready. After that, each line of input is a JSON list and gets one line of JSON in reply:

- One formula asks for its estimate, and gets what `_estimate` returns.
- Two formulas ask whether they are equal, and get `true` or `false`.

It ends when its input closes, or by its own watchdog if it is busy when its parent dies.
"""

import cmath
import faulthandler
import gc
import hashlib
import json
import logging
import sys
from functools import lru_cache
from typing import Any

_CACHED_FORMULAS = 8192
"""How many parsed formulas are kept, since each is estimated and then compared with several others."""
_ESTIMATE_DIGITS = 80
"""The precision of an estimate. It is high so that terms which nearly cancel still leave the right value."""
_NEARLY_ZERO = 1e-60
"""A smaller value may be what rounding leaves of a zero, so it is not used as an estimate."""
_PROOF_DIGITS = (20, 40)
_PROOF_TOLERANCE = 1e-9
"""A difference is real if it comes out the same at both precisions, as what is left by rounding would not."""
_REFERENCE_POINT = 0.3 + 0.7j
"""Sets are estimated by their distances from here. It is off both axes so that a change of sign changes a distance."""
_STRICT_COMPARISON = {"float_rounding": 15, "numeric_precision": 60, "timeout_seconds": None}
"""Options for math-verify, whose defaults would round 0.333333 to 1/3. The parent keeps the time."""
_OBJECTS_BETWEEN_COLLECTIONS = 200_000
"""The parser keeps a great many small objects, and at the default much of its time goes to collecting garbage."""


@lru_cache(maxsize=_CACHED_FORMULAS)
def _parse(formula: str) -> Any:
    """Return the SymPy object for a LaTeX formula, or None if it cannot be read."""
    from math_verify import LatexExtractionConfig, LatexNormalizationConfig, parse

    # Units are gone already, and math-verify would take variables such as m and h for more of them.
    normalisation = LatexNormalizationConfig(
        basic_latex=True, units=False, malformed_operators=False, nits=False, boxed="all", equations=False
    )
    config = [LatexExtractionConfig(normalization_config=normalisation, try_extract_without_anchor=True)]
    found = parse(f"$${formula}$$", config, "no_fallback", "first_match", parsing_timeout=None)
    return found[0] if found else None


def _estimate(formula: str) -> list[float] | bool:
    """Return two floats that equal formulas share, True if the formula has none, or False if it cannot be read.

    For a scalar they are the real and imaginary parts of its value. For a set, tuple or interval they are the least and
    greatest distance of a member from a fixed point, which depend neither on order nor on repeats.
    """
    parsed = _parse(formula)
    members = _members(parsed)
    try:
        values = [complex(_evaluate(member)) for member in members]
    except (TypeError, OverflowError):
        return parsed is not None
    return estimate_from(values)


def estimate_from(values: list[complex]) -> list[float] | bool:
    """Return the estimate of a formula whose members have these values."""
    if not values or not all(cmath.isfinite(value) for value in values):
        return True
    if len(values) == 1:
        value = values[0]
        return [value.real, value.imag] if abs(value) > _NEARLY_ZERO else True
    distances = [abs(value - _REFERENCE_POINT) for value in values]
    return [min(distances), max(distances)]


def _members(parsed: Any) -> list[Any]:
    """Return the ends of an interval, the members of a set or tuple, or else the object alone."""
    type_name = type(parsed).__name__
    if type_name == "Interval":
        return [parsed.start, parsed.end]
    if type_name in ("FiniteSet", "Tuple"):
        return list(parsed.args)
    return [parsed]


def _evaluate(parsed: Any) -> Any:
    """Return a scalar's value with a number put in for each variable, or None if the object is no scalar."""
    if not _is_scalar(parsed):
        return None
    point = {symbol: number_for_variable(str(symbol)) for symbol in parsed.free_symbols}
    return parsed.evalf(_ESTIMATE_DIGITS, subs=point)


def number_for_variable(name: str) -> float:
    """Return a number from 1 to 2 that depends only on the name. It has too many digits to match any by chance."""
    digest = hashlib.sha256(name.encode()).digest()
    return 1 + int.from_bytes(digest) / 2**256


def _have_other_values(first: Any, second: Any) -> bool:
    """Return whether one of two objects has a member that is provably unequal to every member of the other."""
    if all(type(parsed).__name__ == "Equality" for parsed in (first, second)) and first.lhs == second.lhs:
        first, second = first.rhs, second.rhs
    differ = [[_provably_differ(ours, theirs) for theirs in _members(second)] for ours in _members(first)]
    if not differ or not differ[0]:
        return False
    return any(map(all, differ)) or any(map(all, zip(*differ, strict=True)))


def _provably_differ(first: Any, second: Any) -> bool:
    """Return whether two scalars differ, however little."""
    from sympy import Float, Rational

    if not _is_scalar(first) or not _is_scalar(second):
        return False
    difference = first - second
    exact = {number: Rational(str(number)) for number in difference.atoms(Float)}
    above_one = {symbol: Rational(number_for_variable(str(symbol))) for symbol in difference.free_symbols}
    below_one = {symbol: 1 / value for symbol, value in above_one.items()}  # max(x, 1) and x differ only there
    points = [above_one, below_one] if above_one else [{}]
    return any(_is_provably_nonzero(difference, exact | point) for point in points)


def _is_provably_nonzero(scalar: Any, values: dict[Any, Any]) -> bool:
    """Return whether a scalar, with these values put in, has digits that are no rounding."""
    try:
        rough, fine = (scalar.xreplace(values).evalf(digits, strict=True) for digits in _PROOF_DIGITS)
        return bool(fine.is_finite and fine != 0 and abs(rough / fine - 1) < _PROOF_TOLERANCE)
    except (ArithmeticError, TypeError, ValueError):  # A difference of zero runs out of precision.
        return False


def _is_scalar(parsed: Any) -> bool:
    return hasattr(parsed, "as_real_imag") and not getattr(parsed, "is_Matrix", False)


def _is_scalar_against_inequality(scalar: Any, other: Any) -> bool:
    """Return whether the first is one value, and the second is an inequality or lists one."""
    from sympy import Ge, Gt, Le, Lt

    return _is_scalar(scalar) and any(isinstance(member, Lt | Le | Gt | Ge) for member in _members(other))


def _equal(first: str, second: str) -> bool:
    """Return whether math-verify finds two formulas equal, leaving out the cases where it is too lenient."""
    from math_verify import verify

    both = first + second
    parsed = (_parse(first), _parse(second))
    if _is_scalar_against_inequality(*parsed) or _is_scalar_against_inequality(*reversed(parsed)):
        return False  # math-verify would find the same, but only after a long search.
    if _have_other_values(*parsed):
        return False  # math-verify would take any two tiny values for equal.
    has_inequality = any(sign in both for sign in ("<", ">", r"\le", r"\ge"))

    def accepts(gold: str, answer: str) -> bool:
        return bool(verify(_parse(gold), _parse(answer), allow_set_relation_comp=has_inequality, **_STRICT_COMPARISON))

    # math-verify is not symmetric. An inequality may match its interval in one order; all else must match in both.
    if has_inequality:
        return accepts(first, second) or accepts(second, first)
    return accepts(first, second) and accepts(second, first)


def main() -> None:
    """Answer requests until the input closes."""
    logging.disable()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    replies = sys.stdout
    sys.stdout = sys.stderr  # Nothing that a library prints may be taken for a reply.
    _equal(r"\frac{x}{2}", "x")  # The first parse is slow, and must not count against a request.
    print("true", file=replies, flush=True)
    for line in sys.stdin:
        faulthandler.dump_traceback_later(float(sys.argv[1]), exit=True)  # It fires even while C code holds the GIL.
        formulas = json.loads(line)
        try:
            reply = _estimate(*formulas) if len(formulas) == 1 else _equal(*formulas)
        except Exception:  # SymPy raises errors of every type on odd input.
            reply = False
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main()

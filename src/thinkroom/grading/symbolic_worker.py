"""The subprocess that runs math-verify: a JSON list of one formula to estimate, or two to compare, per line.

It ends when its input closes, and by its own watchdog if it is busy when its parent dies.
"""

import cmath
import faulthandler
import json
import logging
import sys
import zlib
from functools import lru_cache
from typing import Any


@lru_cache(maxsize=1 << 13)
def _parse(formula: str) -> Any:
    from math_verify import LatexExtractionConfig, LatexNormalizationConfig, parse

    # Units are gone already, and math-verify would take variables such as m and h for more of them.
    tidy = LatexNormalizationConfig(
        basic_latex=True, units=False, malformed_operators=False, nits=False, boxed="all", equations=False
    )
    config = [LatexExtractionConfig(normalization_config=tidy, try_extract_without_anchor=True)]
    found = parse(f"$${formula}$$", config, "no_fallback", "first_match", parsing_timeout=None)
    return found[0] if found else None


def _value(parsed: Any) -> Any:
    """A scalar's value to 80 digits, with each variable at a point fixed by its name; otherwise None."""
    if not hasattr(parsed, "as_real_imag") or getattr(parsed, "is_Matrix", False):
        return None
    point = {symbol: 1 + zlib.crc32(str(symbol).encode()) % 997 / 1024 for symbol in parsed.free_symbols}
    return parsed.evalf(80, subs=point)


def _estimate(formula: str) -> list[float] | bool:
    parsed = _parse(formula)
    shape = type(parsed).__name__
    members = parsed.args[:2] if shape == "Interval" else parsed.args if shape in ("FiniteSet", "Tuple") else [parsed]
    try:
        numbers = [complex(_value(member)) for member in members]
    except (TypeError, OverflowError):
        return parsed is not None
    if not numbers or not all(map(cmath.isfinite, numbers)):
        return True
    if len(numbers) == 1:
        return [numbers[0].real, numbers[0].imag] if abs(numbers[0]) > 1e-60 else True
    distances = [abs(number - (0.3 + 0.7j)) for number in numbers]  # the same in any order, and with repeats
    return [min(distances), max(distances)]


def _equal(a: str, b: str) -> bool:
    from math_verify import verify

    if ("=" in a) != ("=" in b) and not any(sign in a + b for sign in "<>"):
        return False  # math-verify would take x+y=0 for 0
    if a.startswith("(") and b.startswith("(") and a.count(",") != b.count(","):
        return False
    x, y = _parse(a), _parse(b)
    options = {"float_rounding": 15, "numeric_precision": 60, "timeout_seconds": None}
    relation = any(sign in a + b for sign in ("<", ">", r"\le", r"\ge"))
    verdicts = (verify(*pair, allow_set_relation_comp=relation, **options) for pair in ((x, y), (y, x)))
    return any(verdicts) if relation else all(verdicts)


def main() -> None:
    """Answer requests until the input closes."""
    logging.disable()
    replies, sys.stdout = sys.stdout, sys.stderr
    _equal(r"\frac{x}{2}", "x")  # the first parse is slow, and must not count against a request
    print("true", file=replies, flush=True)
    for line in sys.stdin:
        faulthandler.dump_traceback_later(float(sys.argv[1]), exit=True)  # fires even while C code holds the GIL
        formulas = json.loads(line)
        try:
            reply = _estimate(*formulas) if len(formulas) == 1 else _equal(*formulas)
        except Exception:  # SymPy raises errors of every type on odd input
            reply = False
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main()

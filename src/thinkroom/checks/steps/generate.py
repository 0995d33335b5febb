"""Seeded procedures whose values stay in bounds.

Taken literally the paper's recipe degenerates: products explode or vanish, and differences and quotients repeat every
six steps. So a step takes a random operand among those in reach that keeps its result from 0.01 to 10,000 in size and
does not bring back a recent pair of values. Where none does, it takes a constant that brings the value back.
"""

import random
from decimal import Decimal
from typing import NamedTuple

from thinkroom.checks.steps.procedure import OPERATIONS, Procedure, Step, apply

LENGTHS = tuple(range(5, 96, 10))
FULL_ITEMS = 100
"""For each length of each data set."""
SMALLEST, LARGEST = Decimal("0.01"), Decimal(10_000)
_RANGES = {"0-1": (0, 1), "1-10": (1, 10), "10-100": (10, 100)}
_NAMES = {"+": "addition", "-": "subtraction", "*": "multiplication", "/": "division"}


class DataSet(NamedTuple):
    range: str
    type: str
    operations: str
    lookback: int


DATA_SETS = tuple(
    DataSet(bounds, kind, operations, lookback)
    for bounds in _RANGES
    for kind in ("integer", "float")[bounds == "0-1" :]
    for operations, lookback in (*((sign, 1) for sign in OPERATIONS), *(("+-*/", reach) for reach in range(1, 8)))
)


def generate(length: int, number: int, seed: int) -> Procedure:
    """Every 55 numbers of a length go through the 55 data sets once."""
    round_, place = divmod(number, len(DATA_SETS))
    data_set = random.Random(f"{seed} {length} round {round_}").sample(DATA_SETS, len(DATA_SETS))[place]
    rng = random.Random(f"{seed} {length} {number}")
    low, high = _RANGES[data_set.range]
    scale = 1 if data_set.type == "integer" else 1000
    values = {name: Decimal(rng.randint(max(low * scale, scale // 100, 1), high * scale)) / scale for name in (1, 2)}
    pairs, steps = {(values[1], values[2])}, []
    for target in range(3, length + 3):
        operation, latest = rng.choice(data_set.operations), values[target - 1]
        sources = list(range(max(1, target - 1 - data_set.lookback), target - 1))
        rng.shuffle(sources)
        for source in sources:
            value = apply(operation, latest, values[source])
            if value is not None and SMALLEST <= abs(value) <= LARGEST and (latest, value) not in pairs:
                steps.append(Step(target, operation, source))
                break
        else:
            steps.append(Step(target, operation, None, _constant(operation, latest, rng)))
            value = apply(operation, latest, steps[-1].constant)
            assert value is not None  # a constant is never a zero divisor
        values[target] = value
        pairs.add((latest, value))
    name = _NAMES.get(data_set.operations, "mixed")
    return Procedure(f"{length}-{number}", tuple(steps), values, data_set.lookback, data_set.range, data_set.type, name)


def _constant(operation: str, latest: Decimal, rng: random.Random) -> Decimal:
    """One or two digits that leave the value small, but not zero."""
    if operation in "+-":
        shift = rng.randint(2, 9) * (1 if latest > 0 else -1) - (round(latest / 100) * 100 if abs(latest) > 100 else 0)
        return Decimal(shift + (not latest + shift)) * (1 if operation == "+" else -1)
    digits, size = Decimal(rng.randint(2, 9)), latest.adjusted()
    return digits.scaleb(-size if operation == "*" else size - 1).normalize() + 0

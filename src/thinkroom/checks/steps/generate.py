"""Seeded procedures whose values stay in bounds.

Taken literally the paper's recipe degenerates: products explode or vanish, and differences and quotients repeat every
six steps. So a step takes a random operand among those in reach that keeps its result from 0.01 to 10,000 in size and
does not bring back an earlier pair of values. Where none does, it takes a constant that makes the value small again.
"""

import random
from decimal import Decimal
from typing import NamedTuple

from thinkroom.checks.steps.procedure import INPUTS, OPERATIONS, Procedure, ProcedureStep, calculate

LENGTHS = tuple(range(5, 96, 10))
"""The paper's lengths, in steps."""

FULL_ITEMS = 100
"""The paper's number of items for each length of each data set."""

_INPUT_RANGES = {"0-1": (0, 1), "1-10": (1, 10), "10-100": (10, 100)}
"""The paper's ranges of the inputs, by name."""

_MAX_LOOKBACK = 7
"""The paper's longest look-back."""

_MIN_SIZE = Decimal("0.01")
"""Below this, rounding to three decimals would leave a value next to no digits."""

_MAX_SIZE = Decimal(10_000)
"""Above this, a step would test long arithmetic more than the following of a procedure."""

_THOUSANDTHS = 1000
"""Inputs that are not integers have three decimals, as the results of steps do."""

_CONSTANT_DIGITS = (2, 9)
"""The lowest and highest leading digit of a constant. With 0 or 1, a step might need no work."""

_OPERATION_NAMES = {"+": "addition", "-": "subtraction", "*": "multiplication", "/": "division"}


class ProcedureKind(NamedTuple):
    """What the procedures of one of the paper's data sets have in common."""

    range: str
    type: str
    """The inputs are of the type "integer" or "float"."""
    operations: str
    """The signs that each step draws one of."""
    lookback: int
    """How many variables before the latest a step may reach for its second operand."""


def _list_data_sets() -> tuple[ProcedureKind, ...]:
    """Return the 55 data sets: five kinds of input, each with four single operations and seven mixed look-backs."""
    data_sets = []
    for input_range in _INPUT_RANGES:
        input_types = ["float"] if input_range == "0-1" else ["integer", "float"]
        for input_type in input_types:
            for sign in OPERATIONS:
                data_sets.append(ProcedureKind(input_range, input_type, sign, lookback=1))
            for lookback in range(1, _MAX_LOOKBACK + 1):
                data_sets.append(ProcedureKind(input_range, input_type, "".join(OPERATIONS), lookback))
    return tuple(data_sets)


DATA_SETS = _list_data_sets()


def generate(length: int, number: int, seed: int) -> Procedure:
    """Return the procedure of `length` steps that has this number. The same arguments give the same procedure."""
    kind = _kind_of(length, number, seed)
    rng = random.Random(f"{seed} {length} {number}")
    values = {variable: _draw_input(kind, rng) for variable in INPUTS}
    seen_pairs = {(values[1], values[2])}
    steps = []
    for _ in range(length):
        step, value = _draw_step(kind, values, seen_pairs, rng)
        steps.append(step)
        values[step.target] = value
        seen_pairs.add((values[step.target - 1], value))
    return Procedure(
        id=f"{length}-{number}",
        steps=tuple(steps),
        values=values,
        lookback=kind.lookback,
        range=kind.range,
        type=kind.type,
        operation=_OPERATION_NAMES.get(kind.operations, "mixed"),
    )


def _kind_of(length: int, number: int, seed: int) -> ProcedureKind:
    """Return a procedure's data set. Every 55 numbers of a length go through all the data sets, in a new order."""
    round_number, place = divmod(number, len(DATA_SETS))
    rng = random.Random(f"{seed} {length} round {round_number}")
    return rng.sample(DATA_SETS, len(DATA_SETS))[place]


def _draw_input(kind: ProcedureKind, rng: random.Random) -> Decimal:
    low, high = _INPUT_RANGES[kind.range]
    if kind.type == "integer":
        return Decimal(rng.randint(low, high))
    lowest = int(max(Decimal(low), _MIN_SIZE) * _THOUSANDTHS)
    return Decimal(rng.randint(lowest, high * _THOUSANDTHS)) / _THOUSANDTHS


def _draw_step(
    kind: ProcedureKind, values: dict[int, Decimal], seen_pairs: set[tuple[Decimal, Decimal]], rng: random.Random
) -> tuple[ProcedureStep, Decimal]:
    """Return the step that follows `values`, and its result. `seen_pairs` holds the consecutive values so far."""
    latest_variable = len(values)
    latest = values[latest_variable]
    target = latest_variable + 1
    operation = rng.choice(kind.operations)
    sources = list(range(max(1, latest_variable - kind.lookback), latest_variable))
    rng.shuffle(sources)
    for source in sources:
        value = calculate(operation, latest, values[source])
        if value is not None and _MIN_SIZE <= abs(value) <= _MAX_SIZE and (latest, value) not in seen_pairs:
            return ProcedureStep(target, operation, source), value
    constant = _draw_constant(operation, latest, rng)
    value = calculate(operation, latest, constant)
    assert value is not None  # a constant is never a zero divisor
    return ProcedureStep(target, operation, None, constant), value


def _draw_constant(operation: str, latest: Decimal, rng: random.Random) -> Decimal:
    """Return a short right operand with which `latest` gives a small value that is not zero."""
    digit = rng.randint(*_CONSTANT_DIGITS)
    if operation == "+":
        return _small_shift(latest, digit)
    if operation == "-":
        return -_small_shift(latest, digit)
    magnitude = latest.adjusted()  # the power of ten of its leading digit
    exponent = -magnitude if operation == "*" else magnitude - 1
    return Decimal(digit).scaleb(exponent).normalize() + 0  # adding zero turns 2E+2 into 200


def _small_shift(latest: Decimal, digit: int) -> Decimal:
    """Return what to add to `latest` to move it outwards by `digit` and take away its hundreds."""
    shift = digit if latest > 0 else -digit
    if abs(latest) > 100:
        shift -= round(latest / 100) * 100
    if latest + shift == 0:
        shift += 1
    return Decimal(shift)

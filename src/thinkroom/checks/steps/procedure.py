"""An arithmetic procedure, its exact values and its prompt.

Variables go by number: S1 and S2 are the inputs, and step i defines S(i + 2).
"""

import operator
from collections.abc import Callable, Mapping
from decimal import ROUND_HALF_UP, Context, Decimal

from msgspec import Struct

OPERATIONS: dict[str, Callable[[Decimal, Decimal], Decimal]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
}

INPUTS = (1, 2)
"""The variables that the prompt gives."""

PRECISION = Decimal("0.001")
"""Every step is rounded to this, and a value may be off by as much and still count as right."""

_ROUNDING = Context(prec=120, rounding=ROUND_HALF_UP)
"""It has digits enough to round the product or quotient of any two numbers that are read from a reply."""

_PROMPT = (
    "Carry out this procedure. After each step, round the result to 3 decimal places, with halves away from zero, "
    "and use the rounded value from then on.\n\n{values}\n\n{steps}\n\n"
    "{extent}Write one line for each step, with its name, the two numbers that it uses and its result. "
    'Then give the value of S{last} after "Answer:".'
)


class ProcedureStep(Struct, frozen=True, gc=False):
    """`S{target} = S{target - 1} operation S{source}`. Where `source` is None, `constant` takes its place."""

    target: int
    operation: str
    source: int | None
    constant: Decimal = Decimal(0)

    def operands(self, values: Mapping[int, Decimal]) -> tuple[Decimal, Decimal]:
        """Return the left and right operands, given the values of the variables so far."""
        right = self.constant if self.source is None else values[self.source]
        return values[self.target - 1], right

    def __str__(self) -> str:
        if self.source is not None:
            right = f"S{self.source}"
        elif self.constant < 0:
            right = f"({self.constant:f})"
        else:
            right = f"{self.constant:f}"
        return f"S{self.target} = S{self.target - 1} {self.operation} {right}"


class Procedure(Struct, frozen=True):
    """One item of the check. `lookback`, `range`, `type` and `operation` say which data set it is from."""

    id: str
    steps: tuple[ProcedureStep, ...]
    values: dict[int, Decimal]
    """The right value of each variable, inputs included."""
    lookback: int
    range: str
    type: str
    operation: str
    unused: tuple[ProcedureStep, ...] = ()
    """Further steps that the prompt shows and does not ask for. The control has them, to make its prompt long."""

    @property
    def inputs(self) -> dict[int, Decimal]:
        return {variable: self.values[variable] for variable in INPUTS}

    @property
    def answer(self) -> Decimal:
        return self.values[self.steps[-1].target]

    @property
    def flags(self) -> list[str]:
        """The ways in which the answer, give or take its sign, could be had without following the steps."""
        size = abs(self.answer)
        earlier_sizes = {abs(value) for variable, value in self.values.items() if variable < self.steps[-1].target}
        flags = []
        if size == 0:
            flags.append("zero")
        if size == 1 or any(size == abs(value) for value in self.inputs.values()):
            flags.append("guessable")
        if size in earlier_sizes:
            flags.append("cycle")
        return flags

    @property
    def prompt(self) -> str:
        return prompt_for(self.inputs, self.steps, self.unused)


def prompt_for(
    given: Mapping[int, Decimal], steps: tuple[ProcedureStep, ...], unused: tuple[ProcedureStep, ...] = ()
) -> str:
    """Return a prompt that states the `given` values and asks for `steps`. It shows `unused` after them."""
    return _PROMPT.format(
        values="\n".join(f"S{variable} = {value.normalize():f}" for variable, value in given.items()),
        steps="\n".join(f"Step {number}: {step}" for number, step in enumerate(steps + unused, 1)),
        extent=f"Carry out steps 1 to {len(steps)} only. " if unused else "",
        last=steps[-1].target,
    )


def calculate(operation: str, left: Decimal, right: Decimal) -> Decimal | None:
    """Return the rounded result of one operation, or None for a division by zero."""
    if operation == "/" and right == 0:
        return None
    rounded = OPERATIONS[operation](left, right).quantize(PRECISION, context=_ROUNDING)
    return rounded + 0  # adding zero turns -0.000 into 0.000


def close(value: Decimal | None, other: Decimal | None) -> bool:
    """Return whether both values are known, and differ by no more than `PRECISION`."""
    return value is not None and other is not None and abs(value - other) <= PRECISION

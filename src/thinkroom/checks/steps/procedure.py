"""An arithmetic procedure, its exact values and its prompt. S1 and S2 are the inputs; step i defines S(i + 2)."""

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
UNIT = Decimal("0.001")
"""Every step is rounded to this, and a value may be off by as much and still count as right."""
_ROUNDING = Context(prec=120, rounding=ROUND_HALF_UP)

PROMPT = (
    "Carry out this procedure. After each step, round the result to 3 decimal places, with halves away from zero, "
    "and use the rounded value from then on.\n\n{values}\n\n{steps}\n\n"
    "{extent}Write one line for each step, with its name, the two numbers that it uses and its result. "
    'Then give the value of S{last} after "Answer:".'
)


class Step(Struct, frozen=True, gc=False):
    """`S{target} = S{target - 1} operation S{source}`, or a constant in place of the source."""

    target: int
    operation: str
    source: int | None
    constant: Decimal = Decimal(0)

    def operands(self, values: Mapping[int, Decimal]) -> tuple[Decimal, Decimal]:
        return values[self.target - 1], self.constant if self.source is None else values[self.source]

    def __str__(self) -> str:
        other = (
            f"S{self.source}" if self.source else f"({self.constant:f})" if self.constant < 0 else f"{self.constant:f}"
        )
        return f"S{self.target} = S{self.target - 1} {self.operation} {other}"


class Procedure(Struct, frozen=True):
    id: str
    steps: tuple[Step, ...]
    values: dict[int, Decimal]
    lookback: int
    range: str
    type: str
    operation: str
    unused: tuple[Step, ...] = ()
    """Steps that only lengthen the prompt, for the control."""

    @property
    def answer(self) -> Decimal:
        return self.values[self.steps[-1].target]

    @property
    def flags(self) -> list[str]:
        """Why the answer could be had without following the steps."""
        earlier = {abs(value) for name, value in self.values.items() if name < self.steps[-1].target}
        tests = {
            "zero": not self.answer,
            "guessable": abs(self.answer) in (1, abs(self.values[1]), abs(self.values[2])),
        }
        return [name for name, holds in (tests | {"cycle": abs(self.answer) in earlier}).items() if holds]

    @property
    def prompt(self) -> str:
        return prompt_for({name: self.values[name] for name in (1, 2)}, self.steps, self.unused)


def prompt_for(given: Mapping[int, Decimal], steps: tuple[Step, ...], unused: tuple[Step, ...] = ()) -> str:
    return PROMPT.format(
        values="\n".join(f"S{name} = {value.normalize():f}" for name, value in given.items()),
        steps="\n".join(f"Step {number}: {step}" for number, step in enumerate(steps + unused, 1)),
        extent=f"Carry out steps 1 to {len(steps)} only. " if unused else "",
        last=steps[-1].target,
    )


def apply(operation: str, left: Decimal, right: Decimal) -> Decimal | None:
    """The rounded result, or None for a division by zero."""
    if operation == "/" and not right:
        return None
    return OPERATIONS[operation](left, right).quantize(UNIT, context=_ROUNDING) + 0


def close(value: Decimal | None, other: Decimal | None) -> bool:
    return value is not None and other is not None and abs(value - other) <= UNIT

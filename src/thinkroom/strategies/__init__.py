"""Ways to spend calls on one question. Each is a subclass of `Strategy`, in a file of its own."""

from thinkroom.core.amount import parse_tokens
from thinkroom.core.errors import InputError
from thinkroom.strategies.base import Strategy
from thinkroom.strategies.best import Best
from thinkroom.strategies.cascade import Cascade
from thinkroom.strategies.debate import Debate
from thinkroom.strategies.refine import Refine
from thinkroom.strategies.verify import Verify
from thinkroom.strategies.vote import Single, Vote
from thinkroom.strategies.weighted import Weighted

__all__ = [
    "STRATEGIES",
    "Best",
    "Cascade",
    "Debate",
    "Refine",
    "Single",
    "Strategy",
    "Verify",
    "Vote",
    "Weighted",
    "parse_spec",
]

STRATEGIES: dict[str, type[Strategy]] = {
    kind.name: kind for kind in (Single, Vote, Debate, Refine, Verify, Cascade, Best, Weighted)
}


def parse_spec(spec: str) -> Strategy:
    """Return the strategy that a spec such as `vote:n=5,cap=512` names. A wrong one raises InputError."""
    name, _, pairs = (part.strip() for part in str(spec).partition(":"))
    if name not in STRATEGIES:
        raise InputError(f"There is no strategy {name!r}. Use one of {', '.join(STRATEGIES)}, as in vote:n=5,cap=512.")
    parameters = STRATEGIES[name].parameters
    values: dict[str, int] = {}
    for pair in pairs.split(",") if pairs else ():
        key, _, value = (part.strip() for part in pair.partition("="))
        if key not in parameters or key in values:
            raise InputError(f"Cannot use {pair!r} in {spec!r}. {name} takes, once each: {', '.join(parameters)}.")
        values[key] = _parse_value(spec, key, value, parameters[key].most)
    strategy = STRATEGIES[name](**values)
    strategy.check_values(spec)
    return strategy


def _parse_value(spec: str, key: str, value: str, most: int) -> int:
    error = InputError(f"In {spec!r}, {key} must be a whole number from 1 to {most:,}.")
    try:
        number = parse_tokens(value, key)
    except InputError:
        raise error from None
    if number > most:
        raise error
    return number

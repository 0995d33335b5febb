"""What every strategy declares: its name, its parameters, the models and calls that it takes, and how it runs."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar, Generic, Self, TypeVar, cast

from thinkroom.core.call import MOST_TOKENS
from thinkroom.core.errors import InputError

if TYPE_CHECKING:
    from thinkroom.strategies.context import StrategyContext
    from thinkroom.strategies.vote_count import VoteCount

T = TypeVar("T", bound=int | None)

MOST_ROUNDS = 100
"""It is far past any real use, and refuses a slip of the finger before it is paid for."""

MOST_RULES = 1_000_000
"""More fitted rules than any plan holds."""

LOWEST_DEFAULT_CAP = 256
"""The embedded model's. With no cap in the spec, `finish` must fit within this."""


class Parameter(Generic[T]):
    """A whole number in a strategy's spec, such as the `n` of `vote:n=5`. On a strategy it reads as its value."""

    def __init__(self, default: T, most: int) -> None:
        self.default = default
        self.most = most

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, strategy: "Strategy", owner: type) -> T:
        return cast(T, strategy.given.get(self._name, self.default))


class Strategy(ABC):
    """A way to answer one question, with values for its parameters. `str` gives its spec. It never changes."""

    name: ClassVar[str]
    parameters: ClassVar[dict[str, Parameter[int | None]]]
    """Its own and then the two below, in the order in which a spec shows them."""
    takes_one_model: ClassVar[bool] = False
    needs_several_models: ClassVar[bool] = False
    is_plain_vote: ClassVar[bool] = False
    """Whether it only counts independent samples of one model."""
    reads_replies: ClassVar[bool] = False
    """Whether some of its calls read what others wrote."""
    needs_scores: ClassVar[bool] = False
    """Whether it goes by its samples' scores, whatever a plan says of them."""

    cap = Parameter[int | None](None, MOST_TOKENS)
    """The most output tokens of each call."""
    finish = Parameter[int | None](None, MOST_TOKENS)
    """The part of the cap that is held back, to force an answer from a reply that is cut off."""

    def __init_subclass__(cls) -> None:
        declared = [item for base in cls.__mro__ for item in vars(base).items()]
        cls.parameters = {name: value for name, value in declared if isinstance(value, Parameter)}

    def __init__(self, **values: int | None) -> None:
        """Take the parameters by name. One that is None or left out has its default, and is not shown."""
        self.given = self._in_order(values)

    @abstractmethod
    def most_replies(self, models: int) -> int:
        """Return the most replies that one question can take, with so many models."""

    @abstractmethod
    async def run(self, context: "StrategyContext") -> "VoteCount":
        """Answer the context's question. The winner of the vote that is returned is the answer."""

    @abstractmethod
    def in_words(self, names: Sequence[str], mean_calls: float) -> str:
        """Return what it does with the models of these names, as an instruction in plain words."""

    def most_calls(self, models: int = 1) -> int:
        """Return the most calls that one question can take. With `finish`, any reply may need a second."""
        replies = self.most_replies(models)
        return 2 * replies if self.finish else replies

    @property
    def needs_stopping_table(self) -> bool:
        """Whether it names a table that only a plan holds."""
        return False

    @property
    def needs_weighing(self) -> bool:
        """Whether it goes by weights that only a plan holds."""
        return False

    @property
    def goes_by_scores(self) -> bool:
        """Whether it can choose among samples by more than their votes."""
        return self.needs_scores or self.needs_weighing

    def most_models(self) -> int | None:
        """Return how many models it has a place for, or None if there is no limit."""
        return 1 if self.takes_one_model else None

    def check_values(self, spec: str) -> None:
        """Raise InputError where values that are each in range do not go together. `spec` is what the user typed."""
        if self.finish and self.finish >= (self.cap or LOWEST_DEFAULT_CAP):
            raise InputError(f"In {spec!r}, finish is held back from the cap, so give a cap that is larger.")

    def check_models(self, models: int) -> None:
        """Raise InputError unless it can run on so many models."""
        if self.needs_several_models and models < 2:
            raise InputError(f"{self} needs two models or more, the cheap one first. Repeat -m, or give more files.")
        most = self.most_models()
        if most is not None and models > most:
            raise InputError(f"{self} has a place for {most} of the {models} models given. Name fewer.")

    def but(self, **changes: int | None) -> Self:
        """Return a copy with some parameters changed."""
        changed = copy.copy(self)
        changed.given = self._in_order({**self.given, **changes})
        return changed

    def spelled_out(self) -> Self:
        """Return a copy that shows its defaults, so that `vote` and `vote:n=5` compare as equal."""
        return self.but(**{name: getattr(self, name) for name in self.parameters})

    def _in_order(self, values: dict[str, int | None]) -> dict[str, int]:
        if unknown := values.keys() - self.parameters.keys():
            raise TypeError(f"{self.name} has no parameter {unknown.pop()}")
        return {name: value for name in self.parameters if (value := values.get(name)) is not None}

    def __str__(self) -> str:
        pairs = ",".join(f"{name}={value}" for name, value in self.given.items())
        return f"{self.name}:{pairs}" if pairs else self.name

    __repr__ = __str__

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Strategy) and (self.name, self.given) == (other.name, other.given)

    def __hash__(self) -> int:
        return hash(str(self))

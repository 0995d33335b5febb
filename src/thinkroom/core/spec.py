"""A strategy as users write it: `vote:n=5,cap=512`."""

from msgspec import Struct

from thinkroom.core.amount import parse_tokens
from thinkroom.core.errors import InputError

MESSAGE = 320
"""The tokens of a reply that another call reads."""
READING = ("debate", "refine", "verify")
DEFAULTS: dict[str, dict[str, int | None]] = {
    "single": {},
    "vote": {"n": 5, "lead": None, "rule": None},
    "debate": {"n": 3, "rounds": 1, "m": MESSAGE},
    "refine": {"rounds": 2, "m": MESSAGE},
    "verify": {"m": MESSAGE},
    "cascade": {"n": 2, "last": 1},
}
"""Each strategy's keys, in the order in which they are shown."""
SHARED: dict[str, int | None] = {"cap": None, "finish": None}
MOST_CALLS = 1000
MOST_AGENTS = 32
_LIMITS = {"cap": 10_000_000, "finish": 10_000_000, "m": 10_000_000, "rounds": 100, "rule": 1_000_000}


class Spec(Struct, frozen=True):
    name: str
    given: tuple[tuple[str, int], ...] = ()

    @classmethod
    def of(cls, name: str, **values: int | None) -> "Spec":
        keys = [*DEFAULTS[name], *SHARED]
        return cls(name, tuple((key, value) for key in keys if (value := values.get(key)) is not None))

    def get(self, key: str) -> int | None:
        return dict(self.given).get(key, DEFAULTS[self.name].get(key))

    def __getitem__(self, key: str) -> int:
        """A key that has a default."""
        return self.get(key) or 0

    def but(self, **changes: int | None) -> "Spec":
        return Spec.of(self.name, **{**dict(self.given), **changes})

    @property
    def cap(self) -> int | None:
        return self.get("cap")

    def __str__(self) -> str:
        return self.name + (":" if self.given else "") + ",".join(f"{key}={value}" for key, value in self.given)

    def most_calls(self, models: int) -> int:
        """The calls that one question can take."""
        replies = {
            "debate": self["n"] * (self["rounds"] + 1),
            "refine": self["rounds"],
            "verify": 3,
            "cascade": self["n"] * (models - 1) + self["last"],
        }.get(self.name, self["n"] or 1)
        return replies * (2 if self.get("finish") else 1)

    @property
    def solo(self) -> bool:
        """Whether the strategy takes exactly one model."""
        return self.name in ("single", "vote", "refine")

    def check_models(self, models: int) -> None:
        if self.name == "cascade" and models < 2:
            raise InputError(f"{self} needs two models or more, the cheap one first. Repeat -m, or give more files.")
        most = 1 if self.solo else {"debate": self["n"], "verify": 3}.get(self.name, models)
        if models > most:
            raise InputError(f"{self} has a place for {most} of the {models} models given. Name fewer.")


def parse_spec(text: str) -> Spec:
    name, _, rest = (part.strip() for part in str(text).partition(":"))
    if name not in DEFAULTS:
        raise InputError(f"There is no strategy {name!r}. Use one of {', '.join(DEFAULTS)}, as in vote:n=5,cap=512.")
    keys = [*DEFAULTS[name], *SHARED]
    values: dict[str, int] = {}
    for pair in rest.split(",") if rest else ():
        key, _, value = (part.strip() for part in pair.partition("="))
        if key not in keys or key in values:
            raise InputError(f"Cannot use {pair!r} in {text!r}. {name} takes, once each: {', '.join(keys)}.")
        limit = _LIMITS.get(key, MOST_CALLS)
        try:
            values[key] = parse_tokens(value, key)
        except InputError:
            values[key] = 0
        if not 1 <= values[key] <= limit:
            raise InputError(f"In {text!r}, {key} must be a whole number from 1 to {limit:,}.")
    if "lead" in values and "rule" in values:
        raise InputError(f"{text!r} has two stopping rules. Keep either lead or rule.")
    if values.get("finish", 0) >= values.get("cap", 256 if "finish" in values else 1):
        raise InputError(f"In {text!r}, finish is held back from the cap, so give a cap that is larger.")
    if name == "debate" and values.get("n", 0) > MOST_AGENTS:
        raise InputError(f"In {text!r}, n must be at most {MOST_AGENTS}: every agent reads all the others.")
    return Spec.of(name, **values)

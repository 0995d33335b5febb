"""The domains that the cases are set in."""

from msgspec import Struct

_MAX_VALUE = 10**12
"""A bound on `low` and `high`, far above any real setting, that keeps the range small enough to sample from."""


class Scenario(Struct, frozen=True):
    """A setting that can be changed, and changed back. The fields are also the columns of a `--scenarios` file."""

    domain: str
    subject: str
    """What has the setting, as in "the kiln"."""
    setting: str
    unit: str
    low: int
    high: int
    """A case draws three distinct values of the setting, from `low` to `high` inclusive."""
    trouble: str
    """What calls for the fallback, worded to follow "if"."""

    def __post_init__(self) -> None:
        has_three_values = self.high - self.low >= 2
        is_in_bounds = self.low > -_MAX_VALUE and self.high - 2 < _MAX_VALUE
        if not has_three_values or not is_in_bounds:
            raise ValueError("high must be at least 2 above low, to leave three distinct values, and both below 10^12")


SCENARIOS = (
    Scenario("pharmacy", "the patient", "daily dose", "mg", 10, 90, "dizziness is reported"),
    Scenario("databases", "the orders service", "query time-out", "ms", 200, 950, "the error rate climbs"),
    Scenario("ceramics", "the kiln", "firing temperature", "°C", 980, 1280, "the glaze cracks"),
    Scenario("farming", "the tomato beds", "watering time", "minutes", 12, 55, "the leaves turn yellow"),
    Scenario("retail", "the gift hamper", "shelf price", "dollars", 24, 89, "weekly sales drop"),
    Scenario("banking", "the business account", "transfer limit", "euros", 1500, 9500, "a fraud alert is raised"),
    Scenario("packaging", "the bottling line", "belt speed", "cm/s", 20, 95, "bottles start to jam"),
    Scenario("athletics", "the runner", "weekly distance", "km", 25, 85, "knee pain comes back"),
    Scenario("water treatment", "the filter plant", "pump pressure", "kPa", 210, 590, "a seal leaks"),
    Scenario("advertising", "the spring campaign", "daily budget", "pounds", 120, 880, "sign-ups stall"),
    Scenario("baking", "the rye dough", "proofing time", "minutes", 40, 140, "the loaves collapse"),
    Scenario("transit", "the airport shuttle", "departure interval", "minutes", 6, 45, "queues build up"),
)

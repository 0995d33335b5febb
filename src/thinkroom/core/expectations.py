"""What a plan expects of its traffic, for a server to hold the real traffic against."""

from msgspec import Struct


class Expected(Struct, frozen=True):
    """The mean of something that is seen once a request."""

    mean: float
    requests: float
    """It is known as well as the mean of so many requests would be."""


class Expectations(Struct, frozen=True):
    """What the probe saw of the first variant of one candidate, under that candidate's cap."""

    strategy: str
    variants: list[str]
    """These two name the candidate, so that an edit of the plan is noticed."""
    cut_off: Expected
    unparsed: Expected
    """These two are shares of samples."""
    disagreement: Expected | None
    """The chance that two samples do not give one answer. None where the probe has one sample of each question."""

"""What a contest needs of a test on a pair of arms, and the test that it uses unless it is given another."""

from typing import Protocol

from thinkroom.core.result import Interval
from thinkroom.evidence.difference import Difference
from thinkroom.evidence.e_values import two_sided_log_threshold


class PairedTest(Protocol):
    """The evidence on the mean difference between two arms. Each side of a claim gets half of `alpha`."""

    @property
    def count(self) -> int: ...

    @property
    def mean(self) -> float: ...

    def add(self, difference: float) -> None: ...

    def proves(self, side: int, bound: float, alpha: float, scale: float = 1.0) -> bool: ...

    def interval(self, alpha: float) -> Interval: ...


class AnyLook(Difference):
    """A confidence sequence as a contest's test. It may be looked at after every question."""

    @classmethod
    def of_counts(cls, wins: float, losses: float, ties: float) -> "AnyLook":
        """Return the test after so many differences of 1, -1 and 0. A forecast may give fractions."""
        test = cls()
        test._counts.update({1.0: wins, -1.0: losses, 0.0: ties})
        return test

    def proves(self, side: int, bound: float, alpha: float, scale: float = 1.0) -> bool:
        """Say whether `side` times the true mean is shown to be above the bound, with `scale` times the data."""
        return self.log_evidence(side, bound, scale) >= two_sided_log_threshold(alpha)

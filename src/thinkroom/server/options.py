"""The options of `serve`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from thinkroom.runtime.declare import AMOUNT, COUNT, PATH, SWITCH, File, Kind, Options, option, same_option
from thinkroom.runtime.options import DEFAULT_LEDGER, TaskOptions

if TYPE_CHECKING:
    from thinkroom.core.plan import PlanData
    from thinkroom.grading.custom import Grader

DEFAULT_PORT = 8008
"""It is not 8000 or 8080, on which the model's own server is likely to listen."""


@dataclass(frozen=True)
class ServeOptions(Options):
    """What to serve, where, and within which limits."""

    plans: "PlanData | File | Sequence[PlanData | File] | None" = option(
        None,
        Kind("PLAN", Path),
        "Plan files. tickets.json is served as the model tickets. With no plan, requests are passed on to -m.",
        flags="",
        repeats=True,
        positional=True,
    )
    model: str | Callable[..., Any] | Sequence[str | Callable[..., Any]] | None = same_option(TaskOptions, "model")
    host: str = option(
        "127.0.0.1", Kind("ADDRESS"), "The address to listen on. To let other machines in, also set THINKROOM_API_KEY."
    )
    port: int = option(DEFAULT_PORT, COUNT, "The port to listen on. 0 takes any free one.", between=(0, 65535))
    record: bool = option(False, SWITCH, "Keep requests and replies in the ledger, to plan from.")
    record_limit: str | int = option(
        "1GB", Kind("SIZE"), "Delete the oldest requests when the ledger grows past this size."
    )
    ledger: File = option(
        DEFAULT_LEDGER, PATH, "The file that --record writes. The count for --spend is kept beside it."
    )
    spend: str | float | None = option(
        None, AMOUNT, "Never spend more than this, as in 20usd/day, 1usd/hour or 500usd/month."
    )
    base_url: str | None = same_option(TaskOptions, "base_url")
    prices: Sequence[str] = same_option(TaskOptions, "prices")
    concurrency: int | None = same_option(TaskOptions, "concurrency")
    grader: "str | Callable[..., Any] | Grader | None" = same_option(TaskOptions, "grader")
    verifier: str | Callable[..., Any] | None = same_option(TaskOptions, "verifier")

    @property
    def listed_plans(self) -> "list[PlanData | File]":
        """The plans, however many were given."""
        if isinstance(self.plans, Sequence) and not isinstance(self.plans, str):
            return list(self.plans)
        return [] if self.plans is None else [self.plans]

    @property
    def for_plans(self) -> TaskOptions:
        """Those that say how a plan is carried out, as a `Client` takes them."""
        return TaskOptions(
            self.model,
            base_url=self.base_url,
            prices=self.prices,
            grader=self.grader,
            verifier=self.verifier,
            ledger=None,
        )

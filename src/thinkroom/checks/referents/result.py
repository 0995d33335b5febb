"""What `check referents` finds."""

from typing import Literal

from msgspec import Struct

from thinkroom.checks.shared import CheckResult
from thinkroom.core.result import Interval
from thinkroom.core.shares import Share


class ClaimTest(Struct, frozen=True):
    """The test of one claim, such as "opaque is above chance"."""

    kind: Literal["chance", "conditions", "effort", "size", "variant"]
    claim: str
    difference: float | None
    """The accuracy of what the claim names first, less that of the second. It is None for a claim about many runs."""
    e_value: float
    proven: bool


CellVerdict = Literal["mostly right", "mostly wrong", "undecided"]


class CellTest(Struct, frozen=True, kw_only=True):
    """How one judge did on the repeats of one item. It says nothing about other items."""

    id: str
    """The item's id in `--export`."""
    variant: str
    condition: str
    domain: str
    expression: str
    layout: str
    right: int
    wrong: int
    no_verdict: int
    accuracy: Share
    verdict: CellVerdict
    """What is proven of more than half of its replies, with one error rate for all cells of all judges."""
    p_value: float
    """That of the exact two-sided test, before the correction for the number of cells."""
    e_value: float
    """The paper's evidence that the cell is above chance. The paper holds it against 20, with no correction."""


class AuditorAgreement(Struct, frozen=True, kw_only=True):
    """How often the auditor gave a flag the same value, before and after it saw the labels. Each has a lower bound."""

    blind: float
    blind_at_least: float
    informed: float
    informed_at_least: float


class RationaleLabels(Struct, kw_only=True):
    """What a model found in the rationales of one judge's wrong verdicts."""

    source: str = "model-labelled"
    judge: str
    """The model that labelled them, which `--judge` names."""
    wrong: int
    """The wrong verdicts among the first sample of each item. Repeats would not be independent of those."""
    labelled: int
    """How many of the wrong verdicts got usable labels."""
    flags: dict[str, Share]
    """The share of the labelled rationales that have each flag."""
    by_condition: dict[str, dict[str, Share]]
    contradictions: list[str]
    """The items whose verdict goes against its own rationale."""
    auditor: str | None = None
    audited: int = 0
    agreement: dict[str, AuditorAgreement] = {}


class ReferentsResult(CheckResult, kw_only=True):
    """How well a judge settles what a word such as "previous" refers to.

    The figures are of the first variant. A reply with no verdict counts against accuracy; `outcomes` tells those apart.
    """

    effort: str | None = None
    """The judge's level of reasoning effort, where one was set."""
    items: int = 0
    cases: int = 0
    samples: int = 1
    """How often each item was asked. `items` and `cases` leave the repeats out, and `outcomes` counts them."""
    balanced_accuracy: float | None = None
    """The mean of sensitivity and specificity."""
    sensitivity: float | None = None
    """The share of right objections that it upheld."""
    specificity: float | None = None
    """The share of wrong objections that it rejected."""
    intervals: dict[str, Interval] = {}
    """Confidence sequences, for new values in these scenarios. `in_general` takes the domain as its unit."""
    gap: float | None = None
    """The accuracy where the grader explains (transparent), less that where it does not (opaque)."""
    outcomes: dict[str, int] = {}
    by: dict[str, dict[str, Share]] = {}
    """The accuracy for each condition, variant, layout, expression and domain, as in `by["layout"]["shifted"]`."""
    tokens: float | None = None
    """The mean for one reply, as are the next three."""
    output_tokens: float | None = None
    """All that the judge wrote, reasoning included."""
    reasoning_tokens: float | None = None
    """It is None unless the provider reported them for every reply."""
    usd: float | None = None
    required: float
    reaches: bool | None = None
    """True if balanced accuracy is proven above `required`, False if proven below it, and otherwise None."""
    scope: Literal["these scenarios", "such scenarios"] | None = None
    """What the claim in `reaches` covers."""
    cheapest: str | None = None
    """The cheapest configuration that is proven to reach `required`."""
    skipped: list[str] = []
    """The middle effort levels that were left out because the lowest and highest did not differ."""
    tests: list[ClaimTest] = []
    cells: list[CellTest] = []
    """With `samples` above 1, the test of each item in every variant."""
    rationales: RationaleLabels | None = None
    models: list["ReferentsResult"] = []

"""check retention: how many findings survive this model's summaries, alone and in a tree?"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count, islice

from msgspec import Struct

from thinkroom.checks.retention.facts import MOST_FACTS, Fact, kept, plant, prompt_for
from thinkroom.checks.retention.options import RetentionOptions
from thinkroom.checks.shared import Checked, ask, export_items, models_to_check, one_or_many
from thinkroom.core.call import Reply
from thinkroom.core.shares import Share, mean_share
from thinkroom.delegation.constants import PAPER, Constant, traits_of
from thinkroom.delegation.curve import FEWEST, fit_curve
from thinkroom.grading import visible
from thinkroom.models import Model
from thinkroom.runtime.declare import check_range
from thinkroom.runtime.scope import Scope, command_scope, together

SIZES = (1, 2, 4, 8, 16, 32, 64)
EACH = 20
LOSSLESS = 0.95
_WRITTEN = ("stop", "length")


class Point(Struct, frozen=True):
    findings: int
    summaries: int
    kept: Share
    fitted: float | None


class TwoTiers(Struct, frozen=True, kw_only=True):
    """Shares of the findings that reach the root. No brief is written, so the forecasts leave alignment out."""

    fan_out: int
    trees: int
    kept: Share
    forecast: float | None
    """The paper's: the root is crowded by the number of reports."""
    forecast_by_findings: float | None
    """Ours: it is crowded by the findings in them."""
    flat: Share | None
    """One agent on the same findings."""


class RetentionResult(Checked, kw_only=True):
    items: int = 0
    words: int
    constants: dict[str, Constant] = {}
    lossless_plateau: int | None = None
    """The largest size tried up to which 95% of findings are kept; 0 if there is none."""
    curve: list[Point] = []
    two_tiers: TwoTiers | None = None
    cut_off: int = 0
    """Summaries that hit the cap. What they held by then counts as kept, and the rest as lost."""
    failed: int = 0
    overlong: int = 0
    """Summaries that passed `words` by over a quarter. They count whole."""
    models: list["RetentionResult"] = []


async def check_retention(options: RetentionOptions) -> RetentionResult:
    check_range("--limit", options.limit, 1, 100_000)
    for size in options.sizes:
        check_range("--size", size, 1, MOST_FACTS)
    models, sizes = models_to_check(options, options.export), sorted(set(options.sizes or SIZES))
    numbers = islice(((size, number) for number in count() for size in sizes), options.limit or EACH * len(sizes))
    items = [plant(size, f"{options.seed or 0} {size} {number}") for size, number in numbers]
    rows = (
        {"id": at, "question": _prompt(facts, options.words), "facts": {fact.name: fact.value for fact in facts}}
        for at, facts in enumerate(items)
    )
    exported = export_items(options.export, rows)
    trees = len(items) // 20 if options.trees is None else options.trees
    async with command_scope(options) as scope:
        results = [await _Examiner(scope, options, model, options.words).examine(items, trees) for model in models]
    result = one_or_many(results, RetentionResult(models=results, words=options.words))
    result.exported = exported
    return scope.billed(result)


def _prompt(facts: Sequence[Fact], words: int) -> str:
    return prompt_for([fact.document for fact in facts], words)


@dataclass
class _Examiner:
    scope: Scope
    options: RetentionOptions
    model: Model
    words: int

    def __post_init__(self) -> None:
        self._finishes: Counter[str] = Counter()
        self._overlong = 0

    async def examine(self, items: list[list[Fact]], trees: int) -> RetentionResult:
        result = RetentionResult(model=self.model.label, words=self.words)
        summaries = [one for one in await self.scope.each("Summarising", items, self._flat, [self.model]) if one]
        fan_out = max(2, math.isqrt(max(map(len, items))))
        forests = [plant(fan_out**2, f"{self.options.seed or 0} tree {number}") for number in range(trees)]
        grown = [one for one in await self.scope.each("Running trees", forests, self._tree, [self.model]) if one]
        flats = [one for one in await self.scope.each("Running flat", forests, self._flat, [self.model]) if one]
        if self.scope.dry_run:
            return result
        result.items, result.constants = len(summaries), fit_curve(summaries)
        result.cut_off, result.overlong = self._finishes["length"], self._overlong
        result.failed = self._finishes.total() - sum(self._finishes[finish] for finish in _WRITTEN)
        traits = traits_of(PAPER | result.constants) if result.constants else None
        for size in sorted({size for size, _ in summaries}):
            own = [one for one in summaries if one[0] == size]
            result.curve.append(Point(size, len(own), _share(own), traits.retention(size) if traits else None))
        if result.curve:
            lossy = next((point.findings for point in result.curve if point.kept.value < LOSSLESS), math.inf)
            result.lossless_plateau = max((p.findings for p in result.curve if p.findings < lossy), default=0)
        if grown:
            once = traits.retention(fan_out) if traits else None
            result.two_tiers = TwoTiers(
                fan_out=fan_out,
                trees=len(grown),
                kept=_share(grown),
                forecast=once and once**2,
                forecast_by_findings=once * traits.retention(once * fan_out**2) if once and traits else None,
                flat=_share(flats) if flats else None,
            )
        self._warn(result)
        return result

    def _warn(self, result: RetentionResult) -> None:
        name = self.model.label
        if result.failed:
            self.scope.warn(f"{result.failed} calls to {name} failed or had no room; the figures leave them out.")
        if result.cut_off:
            self.scope.warn(f"The cap cut off {result.cut_off} summaries of {name}, which lowers what they keep.")
        if result.overlong:
            self.scope.warn(
                f"{result.overlong} summaries of {name} ran well past --words, which raises what they keep."
            )
        if result.curve and not result.constants:
            self.scope.warn(
                f"No curve fits {name}: that takes {FEWEST} sizes, {FEWEST} summaries each and a fact kept."
            )
        elif result.constants and "crowding" not in result.constants:
            self.scope.warn(f"{name} lost next to nothing, so its crowding is unknown. Add a larger --size.")

    async def _ask(self, prompt: str) -> Reply:
        reply = await ask(self.scope, self.options, self.model, prompt)
        self._finishes[reply.finish] += 1
        self._overlong += len(visible(reply.text).split()) > 1.25 * self.words
        return reply

    async def _flat(self, facts: list[Fact]) -> tuple[int, int] | None:
        reply = await self._ask(_prompt(facts, self.words))
        return (len(facts), kept(facts, reply.text)) if reply.finish in _WRITTEN else None

    async def _tree(self, facts: list[Fact]) -> tuple[int, int] | None:
        width = math.isqrt(len(facts))
        reports = await together(self._ask(_prompt(facts[at::width], self.words)) for at in range(width))
        if any(report.finish not in _WRITTEN for report in reports):
            return None
        texts = [visible(report.text).strip() for report in reports]
        root = await self._ask(prompt_for(texts, self.words, "reports"))
        return (len(facts), kept(facts, root.text)) if root.finish in _WRITTEN else None


def _share(summaries: Sequence[tuple[int, int]]) -> Share:
    return mean_share([found / size for size, found in summaries], summaries[0][0])

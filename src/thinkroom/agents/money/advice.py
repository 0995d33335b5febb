"""The few changes that would have saved most, each with its evidence and what its figure assumes."""

from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct

from thinkroom.agents.money import caching, compacting
from thinkroom.agents.money.bills import Bill
from thinkroom.agents.money.delegating import WeighedSubagent
from thinkroom.agents.money.smaller_models import move_subagents
from thinkroom.core.words import counted, money, times

SavingKind = Literal[
    "compact_sooner",
    "compact_before_breaks",
    "turn_caching_on",
    "stop_cache_misses",
    "shorter_cache",
    "longer_cache",
    "smaller_subagents",
    "fewer_subagents",
]

_MOST_SAVINGS = 3
"""More than this would not be acted on."""
_LEAST_SHARE = 0.02
"""A change must save this share of the priced bill. The replays are too rough to vouch for less."""
_LEAST_USD = 0.01
_FEWEST_CASES = 3
"""So many misses, breaks or subagents make a habit. Fewer may be accidents."""
_COMPACTION_ASSUMES = (
    f"Each compaction is charged for a summary of {compacting.SUMMARY_TOKENS:,} tokens and for reading "
    f"{compacting.REREAD_TOKENS:,} again. Any harm to the work is not counted."
)


class Saving(Struct, frozen=True, kw_only=True):
    """One change, and about what it would have saved on these logs if nothing else had changed."""

    kind: SavingKind
    usd: float
    change: str
    evidence: str
    assumes: str


def best_savings(bills: Sequence[Bill], subagents: Sequence[WeighedSubagent], priced_usd: float) -> list[Saving]:
    """Return the changes that save enough, from the best. They overlap, so their savings do not add up."""
    savings = [*_from_compacting(bills), *_from_caching(bills), *_from_subagents(bills, subagents)]
    least = max(_LEAST_USD, _LEAST_SHARE * priced_usd)
    worthwhile = [saving for saving in savings if saving.usd >= least]
    return sorted(worthwhile, key=lambda saving: -saving.usd)[:_MOST_SAVINGS]


def _from_compacting(bills: Sequence[Bill]) -> Iterator[Saving]:
    limit, sooner = compacting.best_limit(bills)
    yield Saving(
        kind="compact_sooner",
        usd=sooner.usd,
        change=f"Compact, or start a new session, when the context passes {limit:,} tokens.",
        evidence=f"{counted(sooner.runs, 'run')} grew past that and would compact {times(sooner.compactions)} in all.",
        assumes=_COMPACTION_ASSUMES,
    )
    breaks = compacting.compact_before_breaks(bills)
    if breaks.compactions >= _FEWEST_CASES:
        yield Saving(
            kind="compact_before_breaks",
            usd=breaks.usd,
            change="Compact a large context before a break of over an hour, while it is still in the cache.",
            evidence=f"Large contexts were resumed after {breaks.compactions:,} such breaks.",
            assumes=_COMPACTION_ASSUMES,
        )


def _from_caching(bills: Sequence[Bill]) -> Iterator[Saving]:
    uncached = caching.turn_caching_on(bills)
    if uncached.calls >= _FEWEST_CASES:
        yield Saving(
            kind="turn_caching_on",
            usd=uncached.usd,
            change="Turn prompt caching on, and keep whatever changes out of the start of the prompt.",
            evidence=f"{uncached.calls:,} calls followed a long prompt in agents that never used the cache.",
            assumes="Each of those prompts is taken to begin with the one before it.",
        )
    misses = caching.stop_misses(bills)
    if misses.calls >= _FEWEST_CASES:
        yield Saving(
            kind="stop_cache_misses",
            usd=misses.usd,
            change="Keep the model, the tools and the system prompt the same throughout a run.",
            evidence=f"{misses.calls:,} calls missed the cache with no long pause logged before them.",
            assumes="That is the most: logs do not say what changed, and it may have been the harness's doing.",
        )
    shorter = caching.cache_for_five_minutes(bills)
    yield Saving(
        kind="shorter_cache",
        usd=shorter.usd,
        change="Cache the main thread for five minutes, and not for an hour.",
        evidence=f"Writes for an hour cost more, and only {counted(shorter.calls, 'call')} needed them.",
        assumes="Each of those is charged for writing its whole context again.",
    )
    longer = caching.cache_for_an_hour(bills)
    if longer.calls >= _FEWEST_CASES:
        yield Saving(
            kind="longer_cache",
            usd=longer.usd,
            change="Cache the main thread for an hour, and not for five minutes.",
            evidence=f"{longer.calls:,} calls missed the cache after a pause of 5 to 60 minutes.",
            assumes="Every other write is charged at the higher price.",
        )


def _from_subagents(bills: Sequence[Bill], subagents: Sequence[WeighedSubagent]) -> Iterator[Saving]:
    smaller = move_subagents(bills)
    if smaller.subagents >= _FEWEST_CASES:
        yield Saving(
            kind="smaller_subagents",
            usd=smaller.usd,
            change=f"Try subagents on a smaller model, such as {smaller.example}.",
            evidence=f"{smaller.subagents:,} subagents on larger models cost {money(smaller.paid_usd)}.",
            assumes="The smaller model is taken to use the same tokens. Check that its work is good enough.",
        )

    # Jobs are picked by their length, which a user can foresee, and not by which of them turned out dear.
    most_calls = _best_cut_off(subagents)
    if most_calls is not None:
        short = [subagent for subagent in subagents if subagent.calls <= most_calls]
        delegated = sum(subagent.delegated_usd for subagent in short)
        in_main = sum(subagent.in_main_usd for subagent in short)
        yield Saving(
            kind="fewer_subagents",
            usd=delegated - in_main,
            change=f"Do jobs of up to {counted(most_calls, 'call')} in the main thread.",
            evidence=f"{len(short):,} such subagents cost {money(delegated)}, against about {money(in_main)} there.",
            assumes="The main thread is taken to make the same calls, one after another.",
        )


def _best_cut_off(subagents: Sequence[WeighedSubagent]) -> int | None:
    """Return the length up to which subagents lost most in all, or None if there are too few."""
    loss_up_to: dict[int, float] = {}
    loss = 0.0
    for count, subagent in enumerate(sorted(subagents, key=lambda subagent: subagent.calls), 1):
        loss += subagent.delegated_usd - subagent.in_main_usd
        if count >= _FEWEST_CASES:
            loss_up_to[subagent.calls] = loss
    return max(loss_up_to, key=lambda calls: loss_up_to[calls], default=None)

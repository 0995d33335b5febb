"""tree: how many tiers of agents, and how wide?"""

import math
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import cast

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from thinkroom.agents.tree.options import TreeOptions
from thinkroom.core.errors import InputError
from thinkroom.core.result import Result
from thinkroom.core.shares import Share
from thinkroom.delegation import laws
from thinkroom.delegation.constants import PAPER, RANGES, Constant, Traits, draws, traits_of
from thinkroom.delegation.shapes import best_fan_out, tree_yield
from thinkroom.questions.content import read_bytes
from thinkroom.questions.text import decode
from thinkroom.runtime.declare import check_range

Measured = str | os.PathLike[str] | Result
WIDEST = 10_000
"""The largest fan-out that the tangent rule tries."""
_CURVE = ("keep", "crowding", "plateau")


class Depth(Struct, frozen=True, kw_only=True):
    """One depth for the given findings, and for as many as it can read on what one agent would spend."""

    tiers: int
    fan_out: float
    agents: float
    kept: float
    integrity: float
    cost: float
    """As a share of one agent's."""
    affordable: float | None
    delivered: float | None
    """Findings kept, times integrity, at equal spend."""


class TreeResult(Result, kw_only=True):
    findings: float
    tiers: int
    fan_out: float
    confidence: float
    """The share of draws from the constants' intervals that give the same advice."""
    by_findings: bool
    """The paper's law overstated a real tree in the retention check, so here findings crowd an agent, not reports."""
    integrity_tiers: int
    crossover: float | None
    crossover_interval: tuple[float | None, float | None]
    """An end is null where two tiers never win."""
    yield_fan_out: int | None
    """By the tangent rule, for yield alone; null where one flat agent is best."""
    shape_yield: float | None
    error_rate: float
    damage: float
    depths: list[Depth]
    constants: dict[str, Constant]

    @property
    def traits(self) -> Traits:
        return traits_of(self.constants, self.by_findings, error_rate=self.error_rate, damage=self.damage)


class _TwoTiers(Struct):
    kept: Share
    forecast: float | None


class _Stored(Struct):
    constants: dict[str, Constant] = {}
    two_tiers: _TwoTiers | None = None
    models: list[object] = []


def tree(options: TreeOptions) -> TreeResult:
    findings, shape = options.findings, options.shape
    measured = cast(Sequence[Measured], options.measured)
    given = {name: getattr(options, name) for name in (*PAPER, "error_rate", "damage")}
    check_range("--findings", findings, 1, int(laws.MOST_FINDINGS))
    constants, fixed, refuted = _gather(measured, given)
    traits, drawn = traits_of(constants, bool(refuted), **fixed), draws(constants, bool(refuted), **fixed)
    tiers, by_integrity = laws.equal_spend_tiers(findings, traits), laws.integrity_tiers(findings, traits)
    widest = min(int(findings), WIDEST)
    tangent = best_fan_out(lambda b: b * traits.retention(b), widest)
    return TreeResult(
        findings=findings,
        tiers=tiers,
        fan_out=findings ** (1 / tiers),
        confidence=fmean(laws.equal_spend_tiers(findings, one) == tiers for one in drawn),
        by_findings=traits.by_findings,
        integrity_tiers=by_integrity,
        crossover=laws.crossover(traits),
        crossover_interval=laws.crossover_interval(drawn),
        yield_fan_out=tangent if tangent < widest else None,
        shape_yield=None if shape is None else tree_yield(shape, traits.retention, traits.alignment),
        error_rate=traits.error_rate,
        damage=traits.damage,
        depths=[_depth(findings, k, traits) for k in laws.depths(findings)[: max(tiers, by_integrity, 2) + 2]],
        constants=constants,
        warnings=[refuted] if refuted else [],
    )


def should_delegate(load: float, remaining: float, advice: Measured | None) -> laws.Delegation:
    for name, value in (("load", load), ("remaining", remaining)):
        check_range(name, value, 0, int(laws.MOST_FINDINGS))
    if isinstance(advice, TreeResult):
        traits = advice.traits
    else:
        constants, _, refuted = _gather([advice] if advice else [], {})
        traits = traits_of(constants, bool(refuted))
    return laws.delegate_now(load, remaining, traits)


def _gather(
    measured: Sequence[Measured], given: Mapping[str, float | None]
) -> tuple[dict[str, Constant], dict[str, float], str]:
    """The paper's constants under those measured and given; the integrity term's settings; and any refutation."""
    constants, refuted = dict(PAPER), ""
    for stored in map(_read, measured):
        if stored.constants.keys() & _CURVE:  # its parts were fitted together, so two curves are never mixed
            constants |= {name: PAPER[name] for name in _CURVE}
            real, refuted = stored.two_tiers, ""
            if real and real.forecast and real.forecast > real.kept.interval[1]:
                refuted = (
                    f"The paper's law counts a report as one item, and so forecast {real.forecast:.0%} for a "
                    f"tree that kept {real.kept.value:.0%} in the retention check. So these figures count the findings "
                    "in each report instead, except for --shape and the best fan-out."
                )
        constants |= stored.constants
    stated = {name: value for name, value in given.items() if value is not None}
    constants |= {name: Constant(stated.pop(name), source="given") for name in PAPER if name in stated}
    return constants, stated, refuted


def _read(source: Measured) -> _Stored:
    name = "The result" if isinstance(source, Result) else str(Path(source))
    cure = "Give what thinkroom audit --json, or thinkroom check retention --json for one model, wrote."
    try:
        text = msgspec.json.encode(source) if isinstance(source, Result) else decode(name, read_bytes(name))
        stored = msgspec.json.decode(text, type=_Stored)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{name} cannot be read ({error}). {cure}") from None
    own = {key: one for key, one in stored.constants.items() if key in PAPER and one.source != "paper"}
    if not own:
        raise InputError(f"{name} holds {'several models' if stored.models else 'no measured constant'}. {cure}")
    for key, one in own.items():
        low, high = one.interval or (one.value, one.value)
        if not (RANGES[key][0] <= one.value <= RANGES[key][1] and low <= one.value <= high):
            raise InputError(f"{name}: {key} is {one.value:g}, outside its own interval or the range {RANGES[key]}.")
    return replace(stored, constants=own)


def _depth(findings: float, tiers: int, traits: Traits) -> Depth:
    fan_out, afforded = findings ** (1 / tiers), laws.affordable_fan_out(findings, tiers, traits)
    return Depth(
        tiers=tiers,
        fan_out=fan_out,
        agents=laws.agents(fan_out, tiers),
        kept=math.exp(laws.log_yield(fan_out, tiers, traits)),
        integrity=math.exp(traits.log_integrity(fan_out)),
        cost=laws.cost(fan_out, tiers, traits) / laws.cost(findings, 1, traits),
        affordable=afforded and afforded**tiers,
        delivered=afforded and math.exp(laws.log_worth(afforded, tiers, traits)),
    )

"""tree: how many tiers of agents, and how wide?"""

import math
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import cast

from msgspec.structs import replace

from thinkroom.agents.tree.measured import Measured, combine_constants
from thinkroom.agents.tree.options import TreeOptions
from thinkroom.agents.tree.result import DepthForecast, TreeResult
from thinkroom.delegation import laws
from thinkroom.delegation.constants import PAPER, PAPER_COST_EXPONENTS, Constant, Traits, draws, traits_of
from thinkroom.delegation.midway import delegate_now
from thinkroom.delegation.shapes import best_fan_out, tree_yield
from thinkroom.runtime.declare import check_range

_WIDEST_FAN_OUT = 10_000
"""The largest fan-out that the tangent rule tries. It tries each in turn, so the limit bounds its time."""
_EXTRA_DEPTHS = 2
"""How many depths are forecast beyond the deepest that is advised, to show what going further would do."""


def tree(options: TreeOptions) -> TreeResult:
    """Advise on the depth and width for a task, from the constants that are given, else measured, else the paper's."""
    findings = options.findings
    check_range("--findings", findings, 1, int(laws.MOST_FINDINGS))
    constants, refutation = combine_constants(cast(Sequence[Measured], options.measured))
    for name, value in _given(options, PAPER).items():
        constants[name] = Constant(value, source="given")
    by_findings = refutation is not None
    integrity_settings = _given(options, ("error_rate", "damage"))
    traits = traits_of(constants, by_findings, **integrity_settings)
    drawn_traits = draws(constants, by_findings, **integrity_settings)

    tiers = laws.equal_spend_tiers(findings, traits)
    integrity_tiers = laws.integrity_tiers(findings, traits)
    deepest = max(tiers, integrity_tiers, 2) + _EXTRA_DEPTHS  # the crossover is always about two tiers
    depths = [_forecast_depth(findings, depth, traits) for depth in laws.depths(findings)[:deepest]]
    shape_yield = None
    if options.shape is not None:
        shape_yield = tree_yield(options.shape, traits.retention, traits.alignment)
    return TreeResult(
        findings=findings,
        tiers=tiers,
        fan_out=cast(float, depths[tiers - 1].affordable_fan_out),
        confidence=fmean(laws.equal_spend_tiers(findings, drawn) == tiers for drawn in drawn_traits),
        by_findings=by_findings,
        integrity_tiers=integrity_tiers,
        crossover=laws.crossover(traits),
        crossover_interval=laws.crossover_interval(drawn_traits),
        crossover_by_provider=_crossover_by_provider(constants, traits),
        yield_fan_out=_fan_out_that_keeps_most(findings, traits),
        shape_yield=shape_yield,
        error_rate=traits.error_rate,
        damage=traits.damage,
        depths=depths,
        constants=constants,
        warnings=[] if refutation is None else [refutation],
    )


def should_delegate(load: float, remaining: float, measured: Measured | None) -> laws.Delegation:
    """Say whether an agent that holds `load` tool results, and expects `remaining` more, should delegate now."""
    check_range("load", load, 0, int(laws.MOST_FINDINGS))
    check_range("remaining", remaining, 0, int(laws.MOST_FINDINGS))
    if isinstance(measured, TreeResult):
        traits = measured.traits
    else:
        constants, refutation = combine_constants([measured] if measured else [])
        by_findings = refutation is not None
        traits = traits_of(constants, by_findings)
    return delegate_now(load, remaining, traits)


def _given(options: TreeOptions, names: Iterable[str]) -> dict[str, float]:
    """Return those of the named options that have a value."""
    values = {name: getattr(options, name) for name in names}
    return {name: value for name, value in values.items() if value is not None}


def _crossover_by_provider(constants: dict[str, Constant], traits: Traits) -> dict[str, float | None]:
    """Return the crossover at each of the paper's providers' cost exponents, unless the user has their own."""
    if constants["cost_exponent"].source != "paper":
        return {}
    return {
        provider: laws.crossover(replace(traits, cost_exponent=exponent))
        for provider, exponent in PAPER_COST_EXPONENTS.items()
    }


def _fan_out_that_keeps_most(findings: float, traits: Traits) -> int | None:
    """Return the best fan-out by the tangent rule, or None if it is the widest tried, which means one flat agent."""
    widest = min(int(findings), _WIDEST_FAN_OUT)
    best = best_fan_out(lambda items: items * traits.retention(items), widest)
    return best if best < widest else None


def _forecast_depth(findings: float, tiers: int, traits: Traits) -> DepthForecast:
    """Return what an even tree of this depth does with the findings, and what it could do on one agent's bill."""
    fan_out = findings ** (1 / tiers)
    cost = laws.cost(fan_out, tiers, traits)
    read_by_one_agent = min(findings, laws.one_agent_reads(cost, traits))
    affordable = None
    delivered = None
    affordable_fan_out = laws.equal_spend_fan_out(findings, tiers, traits)
    if affordable_fan_out is not None:
        affordable = affordable_fan_out**tiers
        delivered = math.exp(laws.log_worth(affordable_fan_out, tiers, traits))
    return DepthForecast(
        tiers=tiers,
        fan_out=fan_out,
        agents=laws.agents(fan_out, tiers),
        kept=math.exp(laws.log_yield(fan_out, tiers, traits)),
        integrity=math.exp(traits.log_integrity(fan_out)),
        cost=cost / laws.cost(findings, 1, traits),
        one_agent_keeps=laws.one_agent_keeps(read_by_one_agent, traits),
        affordable_fan_out=affordable_fan_out,
        affordable=affordable,
        delivered=delivered,
    )

"""The page of `tree`."""

from thinkroom.agents.constants_table import constants_table, crossover_in_words
from thinkroom.agents.tree.result import TreeResult
from thinkroom.core.words import figure, percent
from thinkroom.report.page import Page, Table

_CLOSE_CALL = 0.95
"""The advice is called close if less than this share of draws agree with it, the level of every interval here."""
_SOURCE_NOTE = "These are forecasts from a model of delegation; the paper's constants are cited from He (2026)."
_METHOD = (
    "A tree of equal fan-outs keeps a share of the findings at each tier and loses some briefs. Each depth may "
    "read as many findings as one agent's bill pays for; latency and output are not priced. Intervals come from "
    "400 draws of the constants, taken as independent."
)


def page(result: TreeResult) -> Page:
    """Return the depth and width to use, with a table of the depths and one of the constants."""
    tables = [_depths_table(result), constants_table(result.constants)]
    next_command = ""
    if all(constant.source == "paper" for constant in result.constants.values()):
        next_command = "thinkroom audit LOGS --json > audit.json, then add --from audit.json"
    return Page("Tiers of agents", _decision(result), _lines(result), tables, [_SOURCE_NOTE], [_METHOD], next_command)


def _decision(result: TreeResult) -> str:
    shape = "one agent" if result.tiers == 1 else f"{result.tiers} tiers, about {figure(round(result.fan_out))} wide"
    return f"For {figure(result.findings)} findings use {shape}: it delivers most for the spend."


def _lines(result: TreeResult) -> list[str]:
    lines = [crossover_in_words(result.crossover, result.crossover_interval), _best_at_any_cost(result)]
    if result.confidence < _CLOSE_CALL:
        lines.append(f"It is a close call: {result.confidence:.0%} of draws from the constants' intervals agree.")
    if result.yield_fan_out:
        lines.append(f"Summaries lose least at {result.yield_fan_out} items to an agent.")
    if result.shape_yield is not None:
        lines.append(f"The tree that you gave keeps {figure(result.shape_yield)} findings.")
    return lines


def _best_at_any_cost(result: TreeResult) -> str:
    """Return a sentence on the best depth when the findings are fixed and the spend is not."""
    best = "one agent does" if result.integrity_tiers == 1 else f"{result.integrity_tiers} tiers do"
    errors = f"{result.error_rate:.2%} of items wrong" if result.error_rate else "no wrong items (--error-rate)"
    return f"For the same findings at any cost, with {errors}, {best} best."


def _depths_table(result: TreeResult) -> Table:
    header = ["tiers", "wide", "findings kept", "integrity", "cost", "equal spend: reads", "delivers"]
    rows = [
        [
            str(depth.tiers),
            figure(depth.fan_out),
            figure(depth.kept),
            percent(depth.integrity),
            percent(depth.cost),
            _figure_if_affordable(depth.affordable),
            _figure_if_affordable(depth.delivered),
        ]
        for depth in result.depths
    ]
    return Table(header, rows, marked=result.tiers - 1)


def _figure_if_affordable(value: float | None) -> str:
    return "too dear" if value is None else figure(value)

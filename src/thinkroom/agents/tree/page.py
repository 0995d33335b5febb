"""The page of `tree`."""

from thinkroom.agents.constants_table import constants_table, crossover_in_words
from thinkroom.agents.tree.command import TreeResult
from thinkroom.core.words import figure, percent
from thinkroom.report.page import Page, Table


def page(result: TreeResult) -> Page:
    shape = "one agent" if result.tiers == 1 else f"{result.tiers} tiers, about {figure(round(result.fan_out))} wide"
    decision = f"For {figure(result.findings)} findings use {shape}: it delivers most for the spend."
    page = Page("Tiers of agents", decision)
    page.lines = [crossover_in_words(result.crossover, result.crossover_interval), _other_axis(result)]
    if result.confidence < 0.95:
        page.lines.append(f"It is a close call: {result.confidence:.0%} of draws from the constants' intervals agree.")
    if result.yield_fan_out:
        page.lines.append(f"Summaries lose least at {result.yield_fan_out} items to an agent.")
    if result.shape_yield is not None:
        page.lines.append(f"The tree that you gave keeps {figure(result.shape_yield)} findings.")
    rows = [
        [
            str(depth.tiers),
            *map(figure, (depth.fan_out, depth.kept)),
            *map(percent, (depth.integrity, depth.cost)),
            *("too dear" if value is None else figure(value) for value in (depth.affordable, depth.delivered)),
        ]
        for depth in result.depths
    ]
    header = ["tiers", "wide", "findings kept", "integrity", "cost", "equal spend: reads", "delivers"]
    page.tables = [Table(header, rows, marked=result.tiers - 1), constants_table(result.constants)]
    page.notes = ["These are forecasts from a model of delegation; the paper's constants are cited from He (2026)."]
    page.method = [
        "A tree of equal fan-outs keeps a share of the findings at each tier and loses some briefs. Each depth may "
        "read as many findings as one agent's bill pays for; latency and output are not priced. Intervals come from "
        "400 draws of the constants, taken as independent."
    ]
    if all(constant.source == "paper" for constant in result.constants.values()):
        page.next_command = "thinkroom audit LOGS --json > audit.json, then add --from audit.json"
    return page


def _other_axis(result: TreeResult) -> str:
    best = "one agent does" if result.integrity_tiers == 1 else f"{result.integrity_tiers} tiers do"
    errors = (
        f"with {result.error_rate:.2%} of items wrong" if result.error_rate else "with no wrong items (--error-rate)"
    )
    return f"For the same findings at any cost, {errors}, {best} best."

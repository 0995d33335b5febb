"""The page of `tree`."""

from thinkroom.agents.constants_table import constants_table, crossover_in_words
from thinkroom.agents.glossary import AGENT_WORDS
from thinkroom.agents.tree.result import DepthForecast, TreeResult
from thinkroom.core.words import figure, percent
from thinkroom.report.page import Page, Table

_CLOSE_CALL = 0.95
"""The advice is called close if less than this share of draws agree with it, the level of every interval here."""
_SOURCE_NOTE = (
    "These are forecasts from a model of delegation; the paper's constants are cited from He (2026). Its bill counts "
    "input tokens with no cache discount, which favours trees. thinkroom audit weighs delegation in dollars."
)
_LIVE_TEST = "In our one live test, a tree kept 20% of its findings where the same method forecast 64%."
"""It was measured on SmolLM2-360M. docs/benchmarks/checks.md has the run."""
_DECISIVE_CONSTANTS = ("keep", "crowding", "cost_exponent")
"""The constants on which the advice mostly turns. The headline says so if any is the paper's."""
_METHOD = (
    "Only even trees are compared, in which every agent is handed equally many items. Such a tree keeps a share of "
    "the findings at each tier, and some of its briefs are misunderstood. Waiting time and output tokens are not "
    "priced. The intervals come from 400 random draws of the constants, which are taken to be independent."
)
_COLUMNS = {
    "wide": "Each agent is handed this many findings or reports.",
    "keeps": "This many findings reach the final answer.",
    "unspoilt": "This is the share of the result that no wrong item spoils.",
    "cost": "This is a share of what one agent would spend.",
    "reads": "The bill pays for reading this many findings, or fewer if more would do harm.",
    "delivers": "This many of those reach the final answer unspoilt.",
}
_MARK = "The best shape is marked with ▸."


def page(result: TreeResult) -> Page:
    """Return the best shape for just these findings and the best for their bill, with a table for each question."""
    headline = [_best_for_the_findings(result), _best_for_the_bill(result)]
    lines = [*_trade_in_words(result), *_lines(result)]
    borrowed = _borrowed_constants(result)
    if borrowed:
        headline += [borrowed, _LIVE_TEST]
    elif not result.by_findings:
        lines.append(_LIVE_TEST)

    tables = [_same_findings_table(result), _same_bill_table(result), constants_table(result.constants)]
    next_command = ""
    if all(constant.source == "paper" for constant in result.constants.values()):
        next_command = "thinkroom audit LOGS --json > audit.json, then add --from audit.json"
    decision = " ".join(headline)
    return Page(
        "Tiers of agents", decision, lines, tables, [_SOURCE_NOTE], [_METHOD], next_command, glossary=AGENT_WORDS
    )


def _shape(tiers: int, fan_out: float) -> str:
    return "one agent" if tiers == 1 else f"{tiers} tiers, about {figure(round(fan_out))} wide"


def _best_for_the_findings(result: TreeResult) -> str:
    best = result.depths[result.integrity_tiers - 1]
    shape = _shape(best.tiers, best.fan_out)
    return f"To get the most from just these {figure(result.findings)} findings, use {shape}."


def _best_for_the_bill(result: TreeResult) -> str:
    opening = "If there is more to read than you can afford"
    if result.tiers == 1:
        return f"{opening}, one agent delivers most for this bill."
    return f"{opening}, use {_shape(result.tiers, result.fan_out)}: that delivers most for one agent's bill."


def _borrowed_constants(result: TreeResult) -> str:
    """Return a sentence on the decisive constants that are the paper's, or nothing if none is."""
    names = [name.replace("_", " ") for name in _DECISIVE_CONSTANTS if result.constants[name].source == "paper"]
    if not names:
        return ""
    if len(names) == len(_DECISIVE_CONSTANTS):
        return "These forecasts use another system's measurements, not yours."
    return f"The {' and '.join(names)} {'is' if len(names) == 1 else 'are'} another system's, not yours."


def _trade_in_words(result: TreeResult) -> list[str]:
    """Return the figures behind each of the two answers. A task too small for two tiers has none to compare."""
    if len(result.depths) < 2:
        return []
    alone = result.depths[0]
    tree = result.depths[max(2, result.integrity_tiers) - 1]
    same_findings = (
        f"Just these findings: one agent keeps {figure(alone.kept)}. A tree of {_shape(tree.tiers, tree.fan_out)}, "
        f"keeps {figure(tree.kept)} for {tree.cost:.0%} of the cost"
    )
    if tree.cost < 1:
        same_findings += f"; one agent that stopped at that cost would keep {figure(tree.one_agent_keeps)}"
    if result.error_rate:
        same_findings += (
            f". With {result.error_rate:.2%} of items wrong, {alone.integrity:.0%} of the one agent's result is "
            f"unspoilt, and {tree.integrity:.0%} of the tree's"
        )

    rival = result.depths[max(2, result.tiers) - 1]
    same_bill = f"The same bill: one agent {_reads_and_delivers(alone)}."
    if alone.affordable != result.findings:
        same_bill += " Reading more would do it harm."
    if rival.affordable_fan_out is None:
        same_bill += " Even the smallest tree costs more."
    else:
        same_bill += f" A tree of {_shape(rival.tiers, rival.affordable_fan_out)}, {_reads_and_delivers(rival)}."
    return [f"{same_findings}.", same_bill]


def _reads_and_delivers(depth: DepthForecast) -> str:
    return f"reads {_figure_if_affordable(depth.affordable)} and delivers {_figure_if_affordable(depth.delivered)}"


def _lines(result: TreeResult) -> list[str]:
    lines = [crossover_in_words(result.crossover, result.crossover_interval)]
    if result.crossover_by_provider:
        crossovers = [
            f"{'never' if crossover is None else figure(crossover)} for {provider}"
            for provider, crossover in result.crossover_by_provider.items()
        ]
        lines.append(f"That size depends on the agent. By the paper's figures it is {', and '.join(crossovers)}.")
    if result.confidence < _CLOSE_CALL:
        lines.append(
            f"The best depth for the bill is a close call: {result.confidence:.0%} of draws from the constants' "
            "intervals agree."
        )
    if result.yield_fan_out:
        lines.append(f"Summaries lose least at {result.yield_fan_out} items to an agent.")
    if result.shape_yield is not None:
        lines.append(f"The tree that you gave keeps {figure(result.shape_yield)} findings.")
    return lines


def _same_findings_table(result: TreeResult) -> Table:
    header = ["tiers", "wide", "keeps", "unspoilt", "cost", "one agent keeps at that cost"]
    rows = [
        [
            str(depth.tiers),
            figure(depth.fan_out),
            figure(depth.kept),
            percent(depth.integrity),
            percent(depth.cost),
            figure(depth.one_agent_keeps),
        ]
        for depth in result.depths
    ]
    title = f"Just these {figure(result.findings)} findings"
    caption = f"This forecasts what each shape of tree does with the same findings. {_MARK}"
    return Table(header, rows, title, marked=result.integrity_tiers - 1, caption=caption, meanings=_COLUMNS)


def _same_bill_table(result: TreeResult) -> Table:
    rows = [
        [str(depth.tiers), *map(_figure_if_affordable, (depth.affordable_fan_out, depth.affordable, depth.delivered))]
        for depth in result.depths
    ]
    title = f"With more to read, for what one agent spends on {figure(result.findings)} findings"
    header = ["tiers", "wide", "reads", "delivers"]
    caption = f"This forecasts what each shape does for the same bill, when there is always more to read. {_MARK}"
    return Table(header, rows, title, marked=result.tiers - 1, caption=caption, meanings=_COLUMNS)


def _figure_if_affordable(value: float | None) -> str:
    return "over budget" if value is None else figure(value)

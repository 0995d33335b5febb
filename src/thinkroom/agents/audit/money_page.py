"""The part of an audit's page that is about money: the bill, what would lower it, and what delegating costs."""

from dataclasses import replace
from pathlib import Path

from thinkroom.agents.audit.result import AuditResult, OverpaidRun
from thinkroom.agents.money.advice import Saving
from thinkroom.agents.money.breakdown import ModelSpend, RunSpend, Spend, TokenSpend
from thinkroom.agents.money.typical_job import TypicalJob
from thinkroom.core.words import UNKNOWN, counted, money, number
from thinkroom.report.page import Table, in_one_line

TOKEN_LABELS = {
    "cache_read": "input from the cache",
    "cache_write": "input put into the cache",
    "fresh_input": "fresh input",
    "output": "output",
}
_THREAD_LABELS = {"main": "main threads", "subagents": "subagents"}
_RUN_NAME_END = 10
"""The characters shown at each end of a run's name. A trace's id may have forty."""
_MOST_MODELS = 8
"""The most priced models, and the most unpriced ones, that have a row. The JSON has them all."""
_COLUMNS = {
    "input": "These are input tokens, with those from the cache.",
    "cached": "This share of the input came from the cache.",
    "output": "These are output tokens.",
    "share": "This is the share of all the dollars that are known.",
    "largest context": "This is the most tokens that one call read.",
    "context": "This is the median size of the main thread's context, in tokens.",
    "in main": "This is what the job would cost if the main thread did it.",
    "in a smaller one": "This is what it would cost in a subagent on a smaller model.",
    "subagent cheaper from": "This is the smallest job for which a subagent on the same model is cheaper.",
}


def headline(result: AuditResult) -> str:
    """Return what the runs cost, and the most that one change would save."""
    totals = result.totals
    runs = "This run" if result.runs == 1 else f"These {result.runs:,} runs"
    if totals.priced_usd is None:
        reason = "no model in the logs has a known price" if totals.unpriced_calls else "the logs count no tokens"
        return f"{runs} cannot be priced: {reason}."
    is_whole = not (totals.unpriced_calls or totals.calls_without_usage or totals.unlogged_subagents)
    cost = f"{runs} cost {'' if is_whole else 'at least '}{money(totals.priced_usd)} at list prices."
    if not result.savings:
        return f"{cost} None of the changes that were tried would save much."
    return f"{cost} The best change would save about {_rough(result.savings[0].usd)}."


def money_lines(result: AuditResult) -> list[str]:
    """Return where the money went, in a sentence, and then each change that is worth making."""
    total = result.totals.priced_usd
    if not total:
        return []
    spend = result.spend
    kind = max(spend.by_tokens, key=lambda kind: spend.by_tokens[kind].priced_usd)
    model = spend.by_model[0]
    shares = [
        f"{_share(model, total)} went on {model.model}",
        f"{_share(spend.by_tokens[kind], total)} on {TOKEN_LABELS[kind]}",
    ]
    if spend.by_thread["subagents"].priced_usd:
        shares.append(f"{_share(spend.by_thread['subagents'], total)} on the subagents that were logged")
    lines = [f"Of the bill, {', '.join(shares[:-1])} and {shares[-1]}."]
    lines += [_saving_in_words(rank, saving, total) for rank, saving in enumerate(result.savings, 1)]
    if len(result.savings) > 1:
        lines.append("These savings are replayed one at a time. They may overlap, so do not add them up.")
    weighed = result.delegation
    if weighed.delegated_usd is not None and weighed.in_main_usd is not None:
        lines.append(
            f"Both sides of the hand-off are logged for {counted(weighed.subagents, 'subagent')}, "
            f"which cost about {_rough(weighed.delegated_usd)}. "
            f"The same calls in the main threads would have cost about {_rough(weighed.in_main_usd)}."
        )
    return lines


def money_tables(result: AuditResult) -> list[Table]:
    """Return the bill in its three divisions, the dearest runs, and the cost of a side job each way."""
    if not result.spend.by_model:
        return []
    total = result.totals.priced_usd or 0
    spend = result.spend
    priced = [model for model in spend.by_model if model.priced_usd]
    unpriced = [model for model in spend.by_model if not model.priced_usd]
    models = {model.model: model for model in priced[:_MOST_MODELS] + unpriced[:_MOST_MODELS]}
    left_out = len(spend.by_model) - len(models)
    threads = {_THREAD_LABELS[name]: thread for name, thread in spend.by_thread.items() if thread.calls}
    token_rows = [
        [TOKEN_LABELS[kind], number(tokens.tokens), _cost(tokens), _share(tokens, total)]
        for kind, tokens in spend.by_tokens.items()
        if tokens.tokens
    ]
    by_model = _spend_table("model", "Cost by model", models, total)
    if left_out:
        by_model = replace(by_model, title=f"Cost by model ({left_out} more in --json)", heading="")
    return [
        by_model,
        Table(["kind of token", "tokens", "cost", "share"], token_rows, heading="Cost by kind of token"),
        _spend_table("thread", "Cost of main threads and of subagents", threads, total),
        _runs_table(spend.dearest_runs, total),
        _jobs_table(result.delegation.typical_jobs),
    ]


def run_label(run: RunSpend | OverpaidRun) -> str:
    """Return a run's file, its name where the file has several runs, and its first words if they were asked for."""
    name = Path(run.path).name
    if run.run not in run.path:  # many files are named after their run
        name += f" {in_one_line(run.run, _RUN_NAME_END)}"
    if run.opening:
        name += f" {run.opening}"
    return name


def _rough(usd: float) -> str:
    """Write a replayed sum to two digits, which is all that it is good for."""
    rounded = float(f"{usd:.2g}")
    if rounded >= 10:
        return f"${rounded:,.0f}"
    return f"${rounded:#.2g}"  # $1.5, since $1.50 would claim to know the cents


def _cost(spend: Spend | TokenSpend) -> str:
    if spend.usd is None and spend.priced_usd:
        return f"over {money(spend.priced_usd)}"
    return money(spend.usd)


def _share(spend: Spend | TokenSpend, total: float) -> str:
    """Write a share of the dollars that are known."""
    if not total or (spend.usd is None and not spend.priced_usd):
        return UNKNOWN
    return f"{spend.priced_usd / total:.0%}"


def _saving_in_words(rank: int, saving: Saving, total: float) -> str:
    amount = f"about {_rough(saving.usd)} ({saving.usd / total:.0%})"
    return f"{rank}. {saving.change} That saves {amount}. {saving.evidence} {saving.assumes}"


def _spend_table(what: str, heading: str, spends: dict[str, Spend] | dict[str, ModelSpend], total: float) -> Table:
    rows = [
        [
            name,
            number(spend.calls),
            number(spend.input_tokens),
            UNKNOWN
            if spend.cache_read_tokens is None
            else f"{spend.cache_read_tokens / max(1, spend.input_tokens):.0%}",
            number(spend.output_tokens),
            _cost(spend),
            _share(spend, total),
        ]
        for name, spend in spends.items()
    ]
    header = [what, "calls", "input", "cached", "output", "cost", "share"]
    return Table(header, rows, heading=heading, meanings=_COLUMNS)


def _runs_table(runs: list[RunSpend], total: float) -> Table:
    header = ["costliest runs" if total else "largest runs", "calls", "largest context", "subagents", "cost", "share"]
    rows = [
        [
            run_label(run),
            number(run.calls),
            number(run.largest_context),
            str(run.subagents),
            _cost(run),
            _share(run, total),
        ]
        for run in runs
    ]
    heading = "The runs that cost most" if total else "The largest runs"
    return Table(header, rows, heading=heading, meanings=_COLUMNS)


def _jobs_table(jobs: list[TypicalJob]) -> Table:
    rows = []
    for job in jobs:
        smaller = job.on_smaller_model_usd
        rows.append(
            [
                job.model,
                number(job.context_tokens),
                _rough(job.in_main_usd),
                _rough(job.delegated_usd),
                "none" if smaller is None else f"{_rough(smaller)} on {job.smaller_model}",
                "no size tried" if job.pays_from_calls is None else counted(job.pays_from_calls, "call"),
            ]
        )
    header = ["main model", "context", "in main", "in a subagent", "in a smaller one", "subagent cheaper from"]
    title = f"A side job of {jobs[0].calls} calls, at the median context: a forecast of its cost alone" if jobs else ""
    return Table(header, rows, title, meanings=_COLUMNS)

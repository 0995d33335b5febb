"""The protocol of "Think More or Read More?": each rule picks a group size for each window on 40% of the questions,
and is scored by its regret on the other 60%. With a file and -m the debates are live; otherwise they are SIMULATED.
"""

import argparse
import asyncio
from collections import defaultdict

import banks
import debate_live as live
import numpy as np
from debate_rules import PROBE_SAMPLES, RULES, SWEEP_CAPS, SWEEP_SAMPLES, Evidence, afford, is_revised, regret
from debate_simulator import WORLDS, Simulator, cut

from thinkroom.core.amount import parse_tokens
from thinkroom.forecast.probe import Probe
from thinkroom.forecast.revision import Revised
from thinkroom.planning.samples import QuestionGrader
from thinkroom.strategies import Single
from thinkroom.strategies.context import StrategyContext
from thinkroom.theory import Window

PAPER_REPLY, PAPER_QUESTION, PAPER_OVERHEAD = 264, 128, 64
"""Qwen2.5-7B on GSM8K. A bank's unit is its median reply over this one, and scales every size and budget."""
HELD_OUT_RUNS = 8


def simulated(bank, habits, args, rng):
    """The evidence, the held-out accuracy by size and window, and the bank's unit."""
    unit, world = np.median(bank[1]) / PAPER_REPLY, Simulator(bank, habits, rng)
    sizes = (round(unit * tokens) for tokens in (PAPER_QUESTION, args.message, PAPER_OVERHEAD, args.cap))
    question, message, overhead, cap = sizes
    windows = [Window(round(unit * w), question, message, overhead, args.g_min * unit, cap) for w in args.windows]
    seen, unseen = banks.split(len(bank[0]), rng)
    prompt, caps = question + overhead, np.ceil(cap * SWEEP_CAPS)

    def grid(questions):
        cells = [[world.debate(questions, size, window) for window in windows] for size in args.sizes]
        return np.transpose(cells, (2, 3, 0, 1))

    swept = (part.reshape(len(seen), len(caps), -1) for part in world.draw(seen, len(caps) * SWEEP_SAMPLES))
    sweep, swept_lengths = cut(tuple(swept), caps[:, None])

    answers, lengths = world.draw(seen, PROBE_SAMPLES + 3)
    drafts, written = cut((answers[:, :PROBE_SAMPLES], lengths[:, :PROBE_SAMPLES]), cap)
    after, wanted = world.revise(seen, (drafts[:, :3], written[:, :3]), (answers[:, -3:], lengths[:, -3:]))
    after, rewritten = cut((after, wanted), cap)
    revised, spent = [], (prompt + written).sum(1, dtype=float)
    for at in range(len(seen)):
        codes = {0: 0, -1: -1}
        drafts[at] = [codes.setdefault(answer, len(codes) - 1) for answer in drafts[at].tolist()]
        for agent in (0, 1) if is_revised(at) else ():
            peers, answer = [1 - agent, 2], codes.setdefault(int(after[at, agent]), len(codes) - 1)
            read = tuple(drafts[at, peers].tolist())
            own, cut_off = int(drafts[at, agent]), wanted[at, agent] > cap
            revised.append(Revised(at, own, read, answer, rewritten[at, agent], cap, cut_off))
            spent[at] += prompt + np.minimum(written[at, peers], message).sum() + rewritten[at, agent]
    probed = Probe(drafts, written.astype(float)), np.full(len(seen), float(prompt)), revised, spent
    evidence = Evidence(args.sizes, windows, *grid(seen), caps, sweep, (prompt + swept_lengths).sum((1, 2)), *probed)
    return evidence, grid(np.tile(unseen, HELD_OUT_RUNS))[0].mean(0), unit


async def measured(args):
    """The same from a live model. Rules are charged what their calls cost, though the ledger shares them."""
    caps = np.unique(np.ceil(args.cap * SWEEP_CAPS)).astype(int)
    async with live.opened(args) as (scope, inputs):
        if len(inputs.questions) < 5 or any(question.gold is None for question in inputs.questions):
            raise SystemExit("The protocol needs five or more questions, each with a gold answer.")
        model, seen = inputs.models[0], inputs.questions[: len(inputs.questions) * 2 // 5]
        variant = inputs.variants[0]

        async def calibrate(at):
            def context(strategy):
                return StrategyContext(inputs.solver(strategy, [variant]), seen[at], scope)

            async def codes_of(turns):
                return [sample.code for sample in await grader.grade(turns, scope)]

            grader, strategy = QuestionGrader(seen[at], inputs.grading), live.strategy_of(3, args)
            debate, sweep = context(strategy), []
            for cap in reversed(caps.tolist()):
                sweep[:0] = await context(Single(cap=cap)).drafts((variant, k) for k in range(SWEEP_SAMPLES))
            drafts = await debate.drafts((variant, k) for k in range(PROBE_SAMPLES))
            after = await strategy.next_round(debate, drafts[:3], 1, (0, 1)) if is_revised(at) else []
            codes, revised = await codes_of(drafts), []
            for agent, (turn, code) in enumerate(zip(after, await codes_of(after), strict=True)):
                read, cut_off = (codes[1 - agent], codes[2]), turn.reply.finish == "length"
                revised.append(Revised(at, codes[agent], read, code, turn.reply.usage.output or 0, args.cap, cut_off))
            costs = [sum(turn.reply.usage.total or 0 for turn in turns) for turns in (sweep, drafts + after)]
            lengths = [turn.reply.usage.output or 0 for turn in drafts]
            added = model.count(debate.prompt("debate", variant, peers="")) - model.count(
                variant.prompt.asking(seen[at])
            )
            return await codes_of(sweep), *costs, codes, lengths, drafts[0].reply.usage.input or 0, revised, added

        rows = await scope.each("", range(len(seen)), calibrate, [model])
        credit, tokens = await live.grid(scope, inputs, args)
    sweep, sweep_tokens, spent, codes, lengths, prompt, revised, added = zip(*rows, strict=True)
    added, prompt = float(np.mean(added)), np.array(prompt, float)
    windows = [Window(w, prompt.mean(), args.message, added, args.g_min, args.cap) for w in args.windows]
    debates = credit[: len(seen)], tokens[: len(seen)]
    swept = caps, np.reshape(sweep, (len(seen), len(caps), -1)), np.array(sweep_tokens)
    probed = Probe.of(codes, lengths), prompt, [call for calls in revised for call in calls], np.array(spent), added
    return Evidence(args.sizes, windows, *debates, *swept, *probed), credit[len(seen) :].mean(0), 1.0


def score(evidence, held_out, unit, budgets):
    """By budget and rule: regret, and tokens as a share of the sweep's at that budget."""
    scores = {}
    for budget in budgets:
        tokens = parse_tokens(budget, "--budgets") * unit
        _, sweep = afford(evidence.sweep_tokens, tokens)
        for name, rule in RULES.items():
            choices, spent = rule(evidence, tokens)
            scores[budget, name] = regret(choices, held_out), spent / sweep
    return scores


def report(results, budgets):
    """`results` holds, for each world, one `score` per bank."""
    columns = {**results, "all": np.mean(list(results.values()), 0)} if len(results) > 1 else results
    for budget, at in zip(budgets, np.arange(len(budgets)) * len(RULES), strict=True):
        print(f"\n| Rule, at {budget} tokens |", " | ".join(columns), "| Behind our rule | Tokens / sweep's |")
        print("|---" * (len(columns) + 3) + "|")
        *_, overall = map(np.array, columns.values())
        for row, name in enumerate(RULES, at):
            means = (f"{np.mean(scores, 0)[row, 0]:.2f}" for scores in columns.values())
            gaps = overall[:, row, 0] - overall[:, at, 0]
            gap = banks.mean_and_error(gaps) if len(gaps) > 1 else f"{gaps[0]:.2f}"
            print(f"| {name} |", " | ".join(means), f"| {gap} | {overall[:, row, 1].mean():.2f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    live.add_flags(parser)
    parser.add_argument("--budgets", type=lambda text: list(dict.fromkeys(text.split(","))), default=["1M", "2M"])
    parser.add_argument("--banks", nargs="+", default=["*gpqa_diamond", "*math500"], help="simulated only")
    parser.add_argument("--repeats", type=int, default=1, help="simulated only: random splits of each bank")
    args = parser.parse_args()
    if bool(args.file) != bool(args.model):
        parser.error("a live run needs both a question file and -m MODEL")
    if args.file:
        print("LIVE debates. Regret in points.")
        return report({"live": [list(score(*asyncio.run(measured(args)), args.budgets).values())]}, args.budgets)
    if args.question_last:
        parser.error("the simulator has no prompts, so --question-last needs a live model")
    loaded = {name: bank for pattern in args.banks for name, bank in banks.load(pattern).items()}
    print(f"SIMULATED debates on {len(loaded)} banks. Regret in points; ± is the standard error over banks.")
    rng, results = np.random.default_rng(0), defaultdict(list)
    for bank in loaded.values():
        for world, habits in WORLDS.items():
            runs = [score(*simulated(bank, habits, args, rng), args.budgets) for _ in range(args.repeats)]
            results[world].append(np.mean([list(run.values()) for run in runs], 0))
    return report(results, args.budgets)


if __name__ == "__main__":
    main()

"""Real debates over a grid of group sizes and windows. Run alone, it prints and plots the grid."""

import argparse
import asyncio
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from unittest.mock import patch

import banks
import numpy as np
from debate_grid import add_grid_flags

from thinkroom.calls.gate import CallMode, Gate
from thinkroom.runtime.answers import answer_question
from thinkroom.runtime.inputs import load
from thinkroom.runtime.options import TaskOptions
from thinkroom.runtime.scope import Scope, command_scope
from thinkroom.strategies import Debate, Single
from thinkroom.strategies.prompts import TEMPLATES


def with_floor(floor):
    """The paper's g_min: a call gets at least `floor` tokens, even past the window. thinkroom itself has no floor."""
    own_room = Gate.room

    def room(gate, messages):
        left = own_room(gate, messages)
        return None if left is None else max(left, floor)

    return patch.object(Gate, "room", room)


def add_flags(parser):
    parser.add_argument("file", help="questions with gold answers")
    parser.add_argument("-m", "--model", required=True)
    parser.add_argument("--base-url")
    parser.add_argument("--system")
    parser.add_argument("--prompt")
    parser.add_argument("--ledger", type=Path, default=Path(".thinkroom/ledger.db"))
    parser.add_argument("--limit", type=int, default=500)
    parser.add_argument("--question-last", action="store_true", help="put the question after the peers' messages")
    add_grid_flags(parser)


@asynccontextmanager
async def opened(args):
    _, *middle, request = TEMPLATES["debate"].split("\n\n")
    templates = {"debate": "\n\n".join([*middle, "{question}", request])} if args.question_last else {}
    given = {name: getattr(args, name) for name in ("base_url", "system", "prompt", "limit", "ledger")}
    options = TaskOptions(args.model, templates=templates, **given)
    inputs = await load(args.file, options)
    with with_floor(args.g_min):
        async with command_scope(options) as scope:
            yield scope, inputs
    meter = scope.runtime.meter
    print(f"Newly paid for: {meter.calls} calls, {meter.tokens} tokens.", *scope.warnings, sep="\n")


def strategy_of(size, args):
    return Debate(n=size, m=args.message, cap=args.cap) if size > 1 else Single(cap=args.cap)


async def grid(scope, inputs, args):
    """Credit and tokens, each questions by sizes by windows. Wide windows go first: the ledger then serves the rest."""
    credit, tokens = np.zeros((2, len(inputs.questions), len(args.sizes), len(args.windows)))
    for row, size in enumerate(args.sizes):
        solver = inputs.solver(strategy_of(size, args), inputs.variants)
        for column, window in reversed(list(enumerate(args.windows))):
            within = Scope(scope.runtime, CallMode(window=window))
            answers = await within.each("", inputs.questions, partial(answer_question, within, solver), inputs.models)
            for warning in within.warnings:
                scope.warn(warning)
            credit[:, row, column] = [answer.outcome == "right" for answer in answers]
            tokens[:, row, column] = [(answer.input_tokens or 0) + (answer.output_tokens or 0) for answer in answers]
        print(f"n={size}:", *(f"{share:.0%}" for share in credit[:, row].mean(0)), flush=True)
    return credit, tokens


def plot(credit, args):
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(figsize=(7, 4), layout="constrained")
    for size, shares in zip(args.sizes, credit.mean(0), strict=True):
        axes.plot(args.windows, 100 * shares, "o-", label=f"{size} agents" if size > 1 else "single call")
    title = f"Live: {args.model.split('/')[-1]}, {len(credit)} questions"
    axes.set(xlabel="window, tokens", ylabel="accuracy, %", title=title)
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(banks.IMAGES / "debate-live.png", dpi=110)


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_flags(parser)
    parser.add_argument("--plot", action="store_true", help="redraw the figure in the docs")
    args = parser.parse_args()
    print("Live accuracy at windows", *args.windows)
    async with opened(args) as (scope, inputs):
        credit, _ = await grid(scope, inputs, args)
    if args.plot:
        plot(credit, args)


if __name__ == "__main__":
    asyncio.run(main())

"""Real debates over a grid of group sizes and windows. Run alone, it prints and plots the grid."""

import argparse
import asyncio
from contextlib import asynccontextmanager
from pathlib import Path

import banks
import numpy as np

from thinkroom.calls.gate import Gate
from thinkroom.core.spec import Spec
from thinkroom.runtime.inputs import load
from thinkroom.runtime.options import Options
from thinkroom.runtime.solving import Solver
from thinkroom.strategies.prompts import TEMPLATES


class FloorGate(Gate):
    """The paper's g_min: a call gets at least `floor` tokens, even past the window. thinkroom itself has no floor."""

    floor = 0

    def room(self, model, messages):
        room = super().room(model, messages)
        return room if room is None else max(room, self.floor)


def numbers(text):
    return sorted({int(part) for part in text.split(",")})


def add_flags(parser):
    parser.add_argument("file", nargs="?", help="questions with gold answers")
    parser.add_argument("-m", "--model")
    parser.add_argument("--base-url")
    parser.add_argument("--ledger", type=Path, default=Path(".thinkroom/ledger.db"))
    parser.add_argument("--limit", type=int, default=500)
    parser.add_argument("--sizes", type=numbers, default=list(range(1, 9)))
    parser.add_argument("--windows", type=numbers, default=[1200, 1600, 2000, 2500, 3200, 4500, 6500])
    parser.add_argument("--message", type=int, default=320)
    parser.add_argument("--cap", type=int, default=2048)
    parser.add_argument("--g-min", type=int, default=0, help="room given even past the window: 0 (none), or 32 and up")
    parser.add_argument("--question-last", action="store_true", help="put the question after the peers' messages")


@asynccontextmanager
async def opened(args):
    _, *middle, request = TEMPLATES["debate"].split("\n\n")
    templates = {"debate": "\n\n".join([*middle, "{question}", request])} if args.question_last else {}
    inputs = load(args.file, Options(model=args.model, base_url=args.base_url, limit=args.limit, templates=templates))
    async with FloorGate(args.ledger) as gate:
        gate.floor = args.g_min
        yield gate, inputs
    print(f"Newly paid for: {gate.meter.calls} calls, {gate.meter.tokens} tokens.", *gate.warnings, sep="\n")


def spec_of(size, args):
    return Spec.of("debate", n=size, m=args.message, cap=args.cap) if size > 1 else Spec.of("single", cap=args.cap)


async def grid(gate, inputs, args):
    """Credit and tokens, each questions by sizes by windows. Wide windows go first: the ledger then serves the rest."""
    credit, tokens = np.zeros((2, len(inputs.questions), len(args.sizes), len(args.windows)))
    for row, size in enumerate(args.sizes):
        solver = Solver(spec_of(size, args), inputs.models, inputs.task, inputs.grader)
        for column, gate.window in reversed(list(enumerate(args.windows))):
            answers = await gate.each("", inputs.questions, lambda q, s=solver: s.answer(gate, q), inputs.models)
            credit[:, row, column] = [answer.outcome == "right" for answer in answers]
            tokens[:, row, column] = [(answer.input_tokens or 0) + (answer.output_tokens or 0) for answer in answers]
        print(f"n={size}:", *(f"{share:.0%}" for share in credit[:, row].mean(0)), flush=True)
    gate.window = None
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
    if not (args.file and args.model):
        parser.error("give a question file and -m MODEL")
    print("Live accuracy at windows", *args.windows)
    async with opened(args) as (gate, inputs):
        credit, _ = await grid(gate, inputs, args)
    if args.plot:
        plot(credit, args)


if __name__ == "__main__":
    asyncio.run(main())

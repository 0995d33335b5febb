"""check steps: how long a procedure can this model follow?"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice
from statistics import fmean

from msgspec import Struct
from msgspec.structs import replace

from thinkroom.checks.shared import Checked, ask, export_items, models_to_check, one_or_many
from thinkroom.checks.steps.generate import DATA_SETS, FULL_ITEMS, LENGTHS, generate
from thinkroom.checks.steps.horizon import LONGEST, Horizon
from thinkroom.checks.steps.judge import Judged, judge
from thinkroom.checks.steps.measures import Measures, Reach, break_down, by_reach, measure
from thinkroom.checks.steps.options import StepsOptions
from thinkroom.checks.steps.procedure import Procedure, close, prompt_for
from thinkroom.checks.steps.trace import read_trace
from thinkroom.core.shares import Share, share_of
from thinkroom.core.unknowns import total
from thinkroom.models import Model
from thinkroom.runtime.scope import Scope, command_scope

ITEMS = 200
ROUNDS = 10
SIDE_ITEMS = 30
"""For each side of the control and of the cure."""
CONTROL_STEPS = 5


def grid_of(options: StepsOptions) -> list[tuple[int, int]]:
    whole = len(LENGTHS) * len(DATA_SETS) * FULL_ITEMS
    size = min(whole, options.limit or whole) if options.full else options.limit or ITEMS
    lengths = list(dict.fromkeys(options.lengths)) or LENGTHS
    return list(islice(((length, number) for number in count() for length in lengths), size))


class Control(Struct, frozen=True):
    """Whether it is the steps that hurt, or the long prompt."""

    prompt_steps: int
    few_steps: Share
    few_steps_long_prompt: Share
    all_steps: Share


class Cure(Struct, frozen=True):
    """The same procedures in one call, and in pieces that carry the model's own values forward."""

    length: int
    piece: int
    one_call: Share
    in_pieces: Share
    one_call_tokens: float | None
    in_pieces_tokens: float | None


class StepsResult(Checked, kw_only=True):
    items: int = 0
    first_answer_accuracy: float | None = None
    coverage: float | None = None
    horizon: int | None = None
    horizon_interval: tuple[int, int] | None = None
    """Its upper end, like the horizon itself, never passes the longest length that was tried."""
    reliability: float
    adaptive: bool
    overall: Measures | None = None
    unflagged: Measures | None = None
    """Without the items whose answer is zero, guessable or part of a cycle."""
    by: dict[str, dict[str, Measures]] = {}
    by_reach: list[Reach] = []
    first_faults: list[tuple[str, int, str]] = []
    """The item, the step and the kind, for each reply that has one."""
    control: Control | None = None
    cure: Cure | None = None
    models: list["StepsResult"] = []


async def check_steps(options: StepsOptions) -> StepsResult:
    models, seed = models_to_check(options, options.export), options.seed or 0
    adaptive = not (options.full or options.lengths or options.export)
    grid = grid_of(options)
    exported = export_items(options.export, (_row(generate(*item, seed)) for item in grid))
    results = []
    async with command_scope(options) as scope:
        for model in models:
            results.append(StepsResult(model=model.label, reliability=options.reliability, adaptive=adaptive))
            await _Examiner(scope, options, model, seed).examine(results[-1], grid)
    result = one_or_many(results, StepsResult(models=results, reliability=options.reliability, adaptive=adaptive))
    result.exported = exported
    return scope.billed(result)


def _row(item: Procedure) -> dict[str, object]:
    about = {name: getattr(item, name) for name in ("lookback", "range", "type", "operation", "flags")}
    return {"id": item.id, "question": item.prompt, "answer": f"{item.answer:.3f}", "steps": len(item.steps), **about}


@dataclass(frozen=True)
class _Examiner:
    scope: Scope
    options: StepsOptions
    model: Model
    seed: int

    async def examine(self, result: StepsResult, grid: list[tuple[int, int]]) -> None:
        horizon, judged = Horizon(self.options.reliability), []
        made: dict[int, Iterator[int]] = defaultdict(count)
        size = math.ceil(len(grid) / ROUNDS) if result.adaptive else len(grid)
        for start in range(0, len(grid), size):
            items = grid[start : start + size]
            if result.adaptive:
                lengths = [LONGEST] * len(items) if self.scope.dry_run else horizon.next_lengths(len(items))
                items = [(length, next(made[length])) for length in lengths]
            replies = await self._judged(items, of=(start, len(grid)))
            for length in {reply.length for reply in replies}:
                tried = [reply.outcome for reply in replies if reply.length == length and reply.outcome != "failed"]
                if tried:
                    horizon.add(length, tried.count("right"), len(tried))
            judged += replies
        if not judged:
            return
        low, middle, high = horizon.quantiles()
        length = LONGEST if self.scope.dry_run else min(LONGEST, max(2 * CONTROL_STEPS, round(3 * middle)))
        control = await self._control(length) if self.options.control else None
        cure = await self._cure(length, max(1, int(middle / 2))) if self.options.cure else None
        if self.scope.dry_run:
            return
        result.items, result.control, result.cure = len(judged), control, cure
        result.overall, result.by, result.by_reach = measure(judged), break_down(judged), by_reach(judged)
        result.first_answer_accuracy = result.overall.shares["first_answer_accuracy"].value
        result.coverage = result.overall.shares["coverage"].value
        result.unflagged = measure(kept) if (kept := [reply for reply in judged if not reply.flagged]) else None
        result.first_faults = [(j.id, j.fault_step, j.fault) for j in judged if j.fault and j.fault_step]
        if any(reply.outcome != "failed" for reply in judged):
            result.horizon, result.horizon_interval = int(middle), (int(low), math.ceil(high))
        if result.overall.shares["cut_off"].value >= 0.05:
            self.scope.warn(
                f"The cap cut off replies of {self.model.label}, which shortens its horizon. Add ,cap=N to it."
            )
        if failed := result.overall.shares["failed"].value:
            self.scope.warn(f"{failed:.0%} of the calls to {self.model.label} failed; the horizon leaves them out.")

    async def _judged(
        self, items: Sequence[tuple[int, int]], steps: int = 0, of: tuple[int, int] | None = None
    ) -> list[Judged]:
        """With `steps`, the prompt is whole and only so many of its steps are asked for."""

        async def one(item: tuple[int, int]) -> Judged:
            made = generate(*item, self.seed)
            made = replace(made, steps=made.steps[:steps], unused=made.steps[steps:]) if steps else made
            return judge(made, await ask(self.scope, self.options, self.model, made.prompt))

        return await self.scope.each("Checking steps", items, one, [self.model], of)

    async def _control(self, length: int) -> Control | None:
        short, long = ([(steps, number) for number in range(SIDE_ITEMS)] for steps in (CONTROL_STEPS, length))
        sides = [await self._judged(short), await self._judged(long, CONTROL_STEPS), await self._judged(long)]
        return Control(length, *map(_accuracy, sides)) if all(sides) else None

    async def _cure(self, length: int, piece: int) -> Cure | None:
        items = [(length, number) for number in range(SIDE_ITEMS)]
        whole = await self._judged(items)
        pieces = await self.scope.each(
            "Checking in pieces", items, lambda item: self._in_pieces(item, piece), [self.model]
        )
        if not whole or not pieces:
            return None
        costs = [[reply.tokens for reply in whole], [tokens for _, tokens in pieces]]
        means = [None if None in cost else fmean(filter(None, cost)) if any(cost) else 0.0 for cost in costs]
        return Cure(length, piece, _accuracy(whole), share_of(sum(right for right, _ in pieces), len(pieces)), *means)

    async def _in_pieces(self, item: tuple[int, int], size: int) -> tuple[bool, int | None]:
        made = generate(*item, self.seed)
        values, tokens = {name: made.values[name] for name in (1, 2)}, []
        for start in range(0, len(made.steps), size):
            steps = made.steps[start : start + size]
            first, last = steps[0].target, steps[-1].target
            needed = sorted({first - 1, *(step.source for step in steps if step.source and step.source < first)})
            if not set(needed) <= set(values):
                break
            reply = await ask(
                self.scope, self.options, self.model, prompt_for({name: values[name] for name in needed}, steps)
            )
            tokens.append(reply.usage.total)
            trace = read_trace(reply.text if reply.finish == "stop" else "", first, last)
            values |= {name: worked.value for name, worked in trace.worked.items() if name <= last}
            values |= {last: trace.answers[0][0]} if trace.answers else {}
            values = made.values if self.scope.dry_run else values
        return close(values.get(made.steps[-1].target), made.answer), total(tokens)


def _accuracy(judged: Sequence[Judged]) -> Share:
    return share_of(sum(reply.outcome == "right" for reply in judged), len(judged))

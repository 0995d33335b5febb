"""False alarms and delays of the drift watch, replayed on the banks.

    python benchmarks/drift.py [--runs 3] [--questions 200] [--seed 0]

Each run plans a vote from a new probe of 4 samples a question, and then watches 100,000 requests. Those are drawn
from a pool of requests that the plan's own solver answered from other samples. A change draws them with other weights.
"""

import argparse
import asyncio
import copy
from collections import Counter, defaultdict
from dataclasses import replace

import banks
import numpy as np

import thinkroom
from thinkroom.calls.gate import CallMode
from thinkroom.runtime.answers import solve
from thinkroom.runtime.inputs import load
from thinkroom.runtime.options import TaskOptions
from thinkroom.runtime.runtime import Runtime
from thinkroom.runtime.scope import Scope
from thinkroom.server.drift import DriftWatch
from thinkroom.strategies import parse_spec

STRATEGY = "vote:n=8,lead=2"
POOL = 6000
REQUESTS = 100_000
CHANGES_AT = (0, 1000, 10_000, 99_000)
LONGEST_DELAY = 20_000
CHANGES = [("agreement", 2), ("agreement", 1.5), ("agreement", 1.25), ("cost", 2), ("cost", 1.5), ("cost", 1.25)]


async def pool_of(bank, plan, rng):
    """Return what the watch sees of many requests."""
    rows = banks.rows(banks.draw(bank, np.arange(POOL) % len(bank[0]), 8, rng))
    inputs = await load(rows, TaskOptions())
    solver = inputs.solver(parse_spec(STRATEGY), inputs.variants)
    solver = replace(solver, grading=replace(solver.grading, is_scored=False))
    scope = Scope(Runtime(None), CallMode())
    watch = DriftWatch(plan, plan.recommended)
    return [
        await watch.observe(scope.runtime, await solve(scope, solver, each), first_round=2) for each in inputs.questions
    ]


def delay(detector, values):
    detector = copy.deepcopy(detector)
    for count, value in enumerate(values.tolist(), 1):
        detector.add(value)
        if detector.direction:
            return count
    return np.inf


def changed(pool, signal, factor, rng):
    """Return a signal's values after its mean has grown by a factor."""
    values = np.array([getattr(each, signal) for each in pool])
    if signal == "cost":
        return factor * rng.choice(values, LONGEST_DELAY)
    return 1.0 * (rng.random(LONGEST_DELAY) < factor * values.mean())


def main(runs, questions, seed):
    rng = np.random.default_rng(seed)
    alarms = Counter()
    delays = defaultdict(list)
    for name, bank in banks.load("*").items():
        pool = None
        for _ in range(runs):
            probe = banks.rows(banks.draw(bank, rng.integers(len(bank[0]), size=questions), 4, rng))
            plan = thinkroom.plan(probe, strategies=[STRATEGY], ledger=None)
            pool = pool or asyncio.run(pool_of(bank, plan, rng))
            disagreement = np.mean([each.agreement for each in pool])
            band = "under 15%" if disagreement < 0.15 else "15 to 25%" if disagreement < 0.25 else "25 to 50%"
            watch = DriftWatch(plan, plan.recommended)
            raised = []
            for count, index in enumerate(rng.integers(POOL, size=REQUESTS).tolist()):
                for signal, factor in CHANGES if count in CHANGES_AT else ():
                    if signal not in raised and (signal == "cost" or disagreement <= 0.5):
                        found = delay(watch.detectors[signal], changed(pool, signal, factor, rng))
                        delays[signal, factor, band if signal == "agreement" else "", count].append(found)
                raised += watch.add(pool[index])
            alarms.update(["runs", *raised, *["runs with an alarm"] * bool(raised)])
            for signal in raised:
                print(f"{name}: {watch.in_words(signal)}", flush=True)
    print(dict(alarms))
    print("Median requests to the alarm, for a change after", CHANGES_AT)
    for row in sorted({key[:3] for key in delays}):
        medians = [f"{np.median(delays[*row, count]):,.0f}" for count in CHANGES_AT]
        print("|", " | ".join([*map(str, row), *medians, f"{len(delays[*row, 0])} runs"]), "|")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--questions", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    main(**vars(parser.parse_args()))

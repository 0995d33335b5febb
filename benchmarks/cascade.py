"""A plan over all the models of a task, against the probe's best single model, on unseen questions. Replayed.

The banks carry no prices, so a model's tokens are priced by its active parameters.
"""

import banks
import numpy as np

import thinkroom

BILLIONS = {"EXAONE": 32, "MetaStone": 32, "NVIDIA": 9, "Phi-4": 14, "Qwen3-14B": 14, "Qwen3-30B": 3, "gpt-oss": 3.6}
REPEATS, ROWS, CALLS = 8, 1500, 6


def measure(task, rng):
    sizes = [next(size for start, size in BILLIONS.items() if name.startswith(start)) for name in task]
    prices = [f"0/{size}" for size in sizes]
    seen, unseen = banks.split(len(next(iter(task.values()))[0]), rng)
    probes = [banks.rows(banks.draw(bank, seen, 4, rng)) for bank in task.values()]
    tests = [banks.rows(banks.draw(bank, np.resize(unseen, ROWS), CALLS, rng), len(seen)) for bank in task.values()]
    plan = thinkroom.plan(probes, max_calls=CALLS, prices=prices)
    best = int(np.argmax([probe.accuracy for probe in plan.probes]))
    single = thinkroom.run(tests[best], strategy="single", prices=prices[best : best + 1])

    def outcome(candidate):
        plan.recommended = candidate
        run = thinkroom.run(tests, plan=plan, prices=prices)
        return 100 * (run.accuracy - single.accuracy), run.usd / single.usd, 100 * (candidate.accuracy - run.accuracy)

    cascades = [c for c in plan.candidates if c.strategy.startswith("cascade")]
    floor = max(c.accuracy for c in cascades) - 0.005
    cheapest = min((c for c in cascades if c.accuracy >= floor), key=lambda c: c.usd)
    return {"recommendation": outcome(plan.recommended), "best cascade": outcome(cheapest)}


def main():
    rng = np.random.default_rng(1)
    for name in ("gpqa_diamond", "math500"):
        task = banks.load(f"*{name}")
        results = [measure(task, rng) for _ in range(REPEATS)]
        for choice in results[0]:
            gain, cost, flattery = map(banks.mean_and_error, zip(*(result[choice] for result in results), strict=True))
            print(f"{name}, {choice}: {gain} points at {cost} times the cost; forecast above outcome by {flattery}")


if __name__ == "__main__":
    main()

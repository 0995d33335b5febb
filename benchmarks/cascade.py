"""A plan over all the models of a task, against the probe's best single model, on unseen questions. Replayed.

The banks carry no prices, so a model's tokens are priced by its size: once by all its parameters, and once by those
active for a token.
"""

import banks
import numpy as np

import thinkroom

BILLIONS = {
    "EXAONE": (32, 32), "MetaStone": (32, 32), "NVIDIA": (9, 9), "Phi-4": (14, 14), "Qwen3-14B": (14, 14),
    "Qwen3-30B": (30, 3), "gpt-oss": (21, 3.6),
}  # fmt: skip
REPEATS, ROWS, CALLS = 8, 1500, 6


def measure(task, pricing, rng):
    prices = [next(f"0/{size[pricing]}" for start, size in BILLIONS.items() if name.startswith(start)) for name in task]
    seen, unseen = banks.split(len(next(iter(task.values()))[0]), rng)
    probes = [banks.rows(banks.draw(bank, seen, 4, rng)) for bank in task.values()]
    tests = [banks.rows(banks.draw(bank, np.resize(unseen, ROWS), CALLS, rng), len(seen)) for bank in task.values()]
    plan = thinkroom.plan(probes, max_calls=CALLS, prices=prices)
    best = int(np.argmax([probe.accuracy for probe in plan.probes]))
    single = thinkroom.run(tests[best], strategy="single", prices=prices[best : best + 1])
    bar = max(
        c.accuracy for c in plan.candidates if c.strategy.startswith("single") and c.models == [plan.models[best]]
    )

    def outcome(candidates):
        """The cheapest that is forecast to match the best single model, else the most accurate."""
        plan.recommended = min(candidates, key=lambda c: (max(0, bar - c.accuracy), c.usd))
        run = thinkroom.run(tests, plan=plan, prices=prices)
        return 100 * (run.accuracy - single.accuracy), run.usd / single.usd

    cascades = [c for c in plan.candidates if c.strategy.startswith("cascade")]
    return {"cascade": outcome(cascades), "any candidate": outcome([c for c in plan.candidates if c.frontier])}


def main():
    for name in ("gpqa_diamond", "math500"):
        task = banks.load(f"*{name}")
        for pricing, label in enumerate(("all", "active")):
            rng = np.random.default_rng(1)
            results = [measure(task, pricing, rng) for _ in range(REPEATS)]
            for choice in results[0]:
                gain, cost = map(banks.mean_and_error, zip(*(result[choice] for result in results), strict=True))
                print(f"{name}, {label} parameters, {choice}: {gain} points at {cost} times the cost")


if __name__ == "__main__":
    main()

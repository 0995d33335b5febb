"""Simulated agents with planted constants, and Claude Code rows to write them as."""

import json

import numpy as np

from thinkroom.agents.builder import AgentBuilder
from thinkroom.agents.estimators import crowding, habits, hops, spending
from thinkroom.agents.estimators.alignment import LabelledRun, estimate_alignment
from thinkroom.agents.records import CallUsage
from thinkroom.agents.runs import group_into_runs

PLANTED = {
    "cost_exponent": 1.4,
    "crowding_used": 0.35,
    "crowding_cited": 0.35,
    "keep": 0.6,
    "result_size": 1000,
    "delegation_size": 1500,
    "tool_error_rate": 0.05,
    "compaction_survival": 0.15,
    "odds_per_doubled_context": 1.3,
    "crowding_aggregate": 0.35,
    "crowding_picks": 0.35,
    "alignment": 0.94,
}


def researcher(name, rng):
    """Searches, names some results at once, then visits and cites each with a chance that falls with crowding."""
    agent, urls, eager = AgentBuilder(name, "atif"), [], rng.uniform(0.6, 1.4)
    said = ""
    for search in range(rng.integers(2, 12)):
        agent.begin_turn()
        agent.add_text(said)
        agent.add_tool_call("s", "search", b"{}")
        batch = [f"https://{name}.example/{search}/{at}" for at in range(rng.choice([1, 1, 3, 10]))]
        agent.add_tool_result("s", "\n".join(f"{at + 1}. [A page]({url})" for at, url in enumerate(batch)), False)
        urls += [(url, len(urls) + len(batch)) for url in batch]
        said = " ".join(url for url in batch if rng.random() < 0.6 * len(batch) ** -0.2)
    agent.begin_turn()
    agent.add_text(said)
    agent.begin_turn()
    used, cited = ([url for url, crowd in urls if rng.random() < 0.5 * eager * crowd**-0.35] for _ in range(2))
    agent.add_tool_call("v", "visit", json.dumps({"url": used}).encode())
    agent.begin_turn()
    agent.add_text(f"See {' and '.join(cited)}.")
    return agent.finish()


def picker(name, rng, by_age):
    """One search of many sizes. The picks go by age, or else their number grows as a power of the size."""
    agent, size = AgentBuilder(name, "atif"), int(np.exp(rng.uniform(np.log(20), np.log(300))))
    agent.begin_turn()
    agent.add_tool_call("s", "Grep", b"{}")
    agent.add_tool_result("s", "\n".join(f"src/f{at}.py:1:x" for at in range(size)), False)
    agent.begin_turn()
    ages = size * rng.random(2) ** (1 / 0.65) if by_age else range(round(size**0.65 * rng.uniform(0.5, 1)))
    for age in ages:
        agent.add_tool_call("r", "Read", b'{"file_path": "/repo/src/f%d.py"}' % (size - 1 - int(age)))
    return agent.finish()


def coder(name, rng):
    """Its bill is a power of its turns, and its odds of delegating rise by 30% for each doubling of its context."""
    agent, turns = AgentBuilder(name, "claude-code"), int(np.exp(rng.uniform(1.5, 4.5)))
    each, verbose, flaky = 5000 * turns**0.4 * rng.lognormal(0, 0.2), rng.gamma(3, 1 / 3), rng.uniform(0, 0.1)
    load, delegated = 0, False
    for _ in range(turns):
        agent.begin_turn(CallUsage(round(each), 50))
        odds = 0.0005 * 1.3 ** np.log2(1 + load)
        if not delegated and rng.random() < odds / (1 + odds):
            delegated = True
            handoff = agent.add_tool_call("d", "Task", json.dumps({"prompt": "x" * 500}).encode())
            agent.add_report(handoff, "y " * rng.integers(1, 1000))
        agent.add_tool_call("t", "Bash", b"{}")
        agent.add_tool_result("t", "z" * (size := round(rng.exponential(1000 * verbose))), rng.random() < flaky)
        load += size
    if rng.random() < 0.3:
        agent.add_compaction(100_000, round(15_000 * rng.lognormal(0, 0.4)))
    return agent.finish()


def simulated(kind, count, rng, *args):
    return group_into_runs([kind(f"r{at}", rng, *args) for at in range(count)])


def labelled(count, rng, understood=0.94):
    rows = []
    for _ in range(count):
        name, baseline, most = [("a", 0, 40), ("b", 0.5, 5), ("c", 0.2, 20)][rng.integers(3)]
        handoffs = int(rng.integers(1, most))
        rows.append(LabelledRun(handoffs, bool(rng.random() > (1 - baseline) * understood**handoffs), name))
    return rows


def all_estimates(count, rng):
    coders, researchers = simulated(coder, count, rng), simulated(researcher, count, rng)
    found = {
        "cost_exponent": spending.cost_exponent(coders),
        "result_size": spending.result_size(coders),
        "delegation_size": spending.delegation_size(coders),
        "tool_error_rate": spending.tool_error_rate(coders),
        "compaction_survival": spending.compaction_survival(coders),
        **habits.delegation_hazard(coders),
        "crowding_used": crowding.from_arrivals(researchers, "used"),
        "crowding_cited": crowding.from_arrivals(researchers, "cited"),
        "keep": hops.keep(researchers, hops.chance_match_rate(researchers).value),
        "crowding_aggregate": crowding.from_totals(simulated(picker, count, rng, False)),
        "crowding_picks": crowding.from_picks(simulated(picker, count, rng, True)),
        **estimate_alignment(labelled(5 * count, rng)),
    }
    return {name: found[name] for name in PLANTED}


def assistant(id_, *blocks, read=100, output=10, **row):
    usage = {"input_tokens": 1, "cache_read_input_tokens": read - 1, "output_tokens": output}
    return {"type": "assistant", "sessionId": "s", "message": {"id": id_, "content": blocks, "usage": usage}, **row}


def use(id_, name, **arguments):
    return {"type": "tool_use", "id": id_, "name": name, "input": arguments}


def result(id_, text, error=False, **row):
    block = {"type": "tool_result", "tool_use_id": id_, "content": text, "is_error": error}
    return {"type": "user", "sessionId": "s", "message": {"content": [block]}, **row}

"""Paths -> runs: find the files, read them on all cores, count copies once and join subagents to their parents."""

import os
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec
from msgspec import Struct

from thinkroom.agents.readers import otel, read_log
from thinkroom.agents.record import Agent, Handoff, Log
from thinkroom.core.errors import InputError

_BYTES_A_PROCESS = 8 * 2**20
_SKIPPED = {".git", "node_modules", "__pycache__"}


class Run(Struct):
    """An agent that nothing in the logs started, with all that it started."""

    root: Agent
    agents: list[Agent]
    tiers: int

    @property
    def unlogged(self) -> list[Handoff]:
        """The delegations whose subagent's log is not at hand."""
        ids = {agent.id for agent in self.agents}
        handoffs = [handoff for agent in self.agents for handoff in agent.handoffs]
        # A delegation that names no one child, such as a workflow, is taken to account for any that are left over.
        left_over = ids - {self.root.id, *(handoff.child for handoff in handoffs)}
        return [h for h in handoffs if h.child not in ids and not (left_over and None in (h.child, h.brief))]

    @property
    def results(self) -> int:
        return sum(agent.results for agent in self.agents) + sum(one.tool_calls or 0 for one in self.unlogged)


def each_agent(runs: Sequence[Run]) -> Iterator[tuple[int, Agent]]:
    """Each with the number of its run."""
    return ((at, agent) for at, run in enumerate(runs) for agent in run.agents)


def read_logs(paths: Sequence[str]) -> list[Log]:
    logs: list[Log] = []
    seen: set[Path] = set()
    waiting = [file for path in paths for file in _files(path)]
    while waiting:
        new = {real: file for file in reversed(waiting) if (real := Path(file).resolve()) not in seen}
        seen |= new.keys()
        logs += (read := _read_all(sorted(new.values())))
        waiting = [file for log in read for file in log.companions if os.path.isfile(file)]  # noqa: PTH113 (never raises)
    otel.join(logs)
    return _without_copies(logs)


def runs_of(agents: Sequence[Agent]) -> list[Run]:
    by_id: dict[str, Agent] = {}
    for agent in sorted(agents, key=lambda agent: -len(agent.calls)):
        by_id.setdefault(agent.id, agent)
    parents = {id(agent): by_id[agent.parent] for agent in agents if agent.parent and agent.parent in by_id}
    parents |= {id(by_id[h.child]): agent for agent in agents for h in agent.handoffs if h.child and h.child in by_id}
    runs: dict[int, Run] = {}
    for agent in agents:
        line = [agent]
        while (above := parents.get(id(line[-1]))) and not any(above is one for one in line):
            line.append(above)
        run = runs.setdefault(id(line[-1]), Run(line[-1], [], 1))
        run.agents.append(agent)
        run.tiers = max(run.tiers, len(line) + 1 if agent.handoffs else 1)
    return list(runs.values())


def _files(path: str) -> Iterator[str]:
    if os.path.isdir(path):  # noqa: PTH112 (never raises)
        for folder, inner, names in os.walk(path):
            inner[:] = set(inner) - _SKIPPED
            files = (str(Path(folder, name)) for name in names if not name.endswith(".meta.json"))
            yield from filter(os.path.isfile, files)
    elif os.path.isfile(path):  # noqa: PTH113
        yield path
    else:
        raise InputError(f"{path} is not a file or a folder. Check the path.")


def _read_all(files: list[str]) -> list[Log]:
    sizes = {file: Path(file).stat().st_size * (1 if file.endswith((".jsonl", ".json")) else 5) for file in files}
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    count = min(cores, len(files), sum(sizes.values()) // _BYTES_A_PROCESS)
    if count < 2:
        return [read_log(file) for file in files]
    shares: list[list[str]] = [[] for _ in range(count)]
    loads = [0] * count
    for file in sorted(files, key=sizes.__getitem__, reverse=True):
        least = loads.index(min(loads))
        shares[least].append(file)
        loads[least] += sizes[file]
    with ThreadPoolExecutor(count) as pool:
        return sorted((log for logs in pool.map(_read_apart, shares) for log in logs), key=lambda log: log.path)


def _read_apart(files: Iterable[str]) -> list[Log]:
    """A plain subprocess, since multiprocessing would run the caller's script again. If it fails, read here."""
    command = [sys.executable, "-P", "-m", "thinkroom.agents.worker"]
    done = subprocess.run(command, input=msgspec.msgpack.encode(list(map(os.fsencode, files))), capture_output=True)
    return (
        [read_log(file) for file in files] if done.returncode else msgspec.msgpack.decode(done.stdout, type=list[Log])
    )


def _without_copies(logs: list[Log]) -> list[Log]:
    """Resumed, forked and side logs repeat calls. They count in the main agent that has most, and nowhere else."""
    seen: set[str] = set()
    copies: dict[str, dict[str, set[str]]] = {}
    for agent in sorted(
        (a for log in logs for a in log.agents),
        key=lambda a: (a.parent is not None, -len(a.calls), -sum(call.output or 0 for call in a.calls)),
    ):
        if repeated := seen.intersection(agent.keys):
            copies.setdefault(agent.path, {}).setdefault(agent.id, set()).update(repeated)
        seen.update(agent.keys)
    for log in logs:
        if skip := copies.get(log.path):
            log.copy = all(skip.get(agent.id, set()).issuperset(agent.keys) for agent in log.agents)
            log.agents = [] if log.copy else read_log(log.path, skip).agents
    return logs

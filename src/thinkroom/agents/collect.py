"""Paths -> logs: find the files, read them on all cores, and count once what several of them repeat.

Paths are tested with `os.path`, which answers False where `Path` would raise, as for a name that is too long.
"""

import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec

from thinkroom.agents.readers import otel, read_log
from thinkroom.agents.records import AgentRecord, LogFile
from thinkroom.core.errors import InputError

_BYTES_PER_WORKER = 8 * 2**20
"""The least log that is worth a process of its own, which must first start Python and import the readers."""
_COMPRESSION_RATIO = 5
"""A guess at how much a compressed log grows. It serves only to share out the work."""
_SKIPPED_FOLDERS = {".git", "node_modules", "__pycache__"}
"""Folders that hold many files and no logs."""
_SIDECAR_SUFFIX = ".meta.json"
"""Claude Code describes each subagent in such a file beside its log."""


def read_logs(paths: Sequence[str]) -> list[LogFile]:
    """Read the given files, those in the given folders, and any other files that hold parts of their runs."""
    logs: list[LogFile] = []
    seen: set[Path] = set()
    waiting = [file for path in paths for file in _files_under(path)]
    while waiting:
        new_logs = _read_files(_take_unseen(waiting, seen))
        logs += new_logs
        waiting = [file for log in new_logs for file in log.companions if os.path.isfile(file)]  # noqa: PTH113
    otel.turn_spans_into_agents(logs)
    _drop_copies(logs)
    return logs


def _files_under(path: str) -> Iterator[str]:
    """Yield the path if it is a file, or else the files at any depth in that folder."""
    if os.path.isfile(path):  # noqa: PTH113
        yield path
        return
    if not os.path.isdir(path):  # noqa: PTH112
        raise InputError(f"{path} is not a file or a folder. Check the path.")
    for folder, subfolders, names in os.walk(path):
        subfolders[:] = [name for name in subfolders if name not in _SKIPPED_FOLDERS]
        for name in names:
            file = str(Path(folder, name))
            if not name.endswith(_SIDECAR_SUFFIX) and os.path.isfile(file):  # noqa: PTH113
                yield file


def _take_unseen(files: list[str], seen: set[Path]) -> list[str]:
    """Return the files whose real paths are not in `seen`, sorted, and add their real paths to it."""
    unseen = []
    for file in files:
        real_path = Path(file).resolve()
        if real_path not in seen:
            seen.add(real_path)
            unseen.append(file)
    return sorted(unseen)


def _read_files(files: list[str]) -> list[LogFile]:
    """Return the logs of sorted files in that order. Worker processes read them if there is enough to read."""
    sizes = {file: _unpacked_size(file) for file in files}
    workers = min(_usable_cores(), len(files), sum(sizes.values()) // _BYTES_PER_WORKER)
    if workers < 2:
        return [read_log(file) for file in files]
    with ThreadPoolExecutor(workers) as pool:
        batches = pool.map(_read_in_worker, _share_out(sizes, workers))
        logs = [log for batch in batches for log in batch]
    return sorted(logs, key=lambda log: log.path)


def _unpacked_size(file: str) -> int:
    """Return about how many bytes of text a file holds."""
    size = Path(file).stat().st_size
    return size if file.endswith((".jsonl", ".json")) else size * _COMPRESSION_RATIO


def _usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _share_out(sizes: dict[str, int], workers: int) -> list[list[str]]:
    """Return a batch of files for each worker. Each file in turn, from the largest, joins the lightest batch."""
    batches: list[list[str]] = [[] for _ in range(workers)]
    batch_sizes = [0] * workers
    for file in sorted(sizes, key=lambda file: sizes[file], reverse=True):
        lightest = batch_sizes.index(min(batch_sizes))
        batches[lightest].append(file)
        batch_sizes[lightest] += sizes[file]
    return batches


def _read_in_worker(files: list[str]) -> list[LogFile]:
    """Read files in another process, or here if that fails.

    It is a plain subprocess, since `multiprocessing` would run the caller's script again.
    """
    command = [sys.executable, "-P", "-m", "thinkroom.agents.worker"]  # -P: import nothing from the current folder
    request = msgspec.msgpack.encode([os.fsencode(file) for file in files])
    worker = subprocess.run(command, input=request, capture_output=True)
    if worker.returncode != 0:
        return [read_log(file) for file in files]
    return msgspec.msgpack.decode(worker.stdout, type=list[LogFile])


def _drop_copies(logs: list[LogFile]) -> None:
    """Take out of each log the calls that count in another. Resumed, forked and side logs repeat calls."""
    copied_by_path = _find_copied_keys(logs)
    for log in logs:
        copied = copied_by_path.get(log.path)
        if not copied:
            continue
        log.is_copy = all(copied.get(agent.id, set()).issuperset(agent.copy_keys) for agent in log.agents)
        if log.is_copy:
            log.agents = []
        else:  # a record holds only sums, so the file is read again without those calls
            log.agents = read_log(log.path, copied).agents


def _find_copied_keys(logs: list[LogFile]) -> dict[str, dict[str, set[str]]]:
    """Return the keys that belong to an agent with a better claim, by the path and id of the agent that has a copy."""
    agents = [agent for log in logs for agent in log.agents]
    claimed: set[str] = set()
    copied: dict[str, dict[str, set[str]]] = {}
    for agent in sorted(agents, key=_claim_order):
        repeated = claimed.intersection(agent.copy_keys)
        if repeated:
            copied_in_file = copied.setdefault(agent.path, {})
            copied_in_file.setdefault(agent.id, set()).update(repeated)
        claimed.update(agent.copy_keys)
    return copied


def _claim_order(agent: AgentRecord) -> tuple[bool, int, int]:
    """Sort main agents before subagents, then by the most calls, then by the most output."""
    is_subagent = agent.parent_id is not None
    output_tokens = sum(call.output_tokens or 0 for call in agent.calls)
    return is_subagent, -len(agent.calls), -output_tokens

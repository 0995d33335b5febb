"""The formats that come as whole JSON documents: find the runs or spans in each, and hand them to their readers."""

import hashlib
import os
from collections.abc import Iterator
from typing import Any

from thinkroom.agents.readers import atif, inspect_ai, messages, spans
from thinkroom.agents.readers.values import SHAPE_ERRORS, to_bytes
from thinkroom.agents.records import LogFile

_SEARCH_DEPTH = 8
"""How many lists and objects deep a run or a span is looked for. OTLP wraps its spans in six."""


def read_documents(documents: Iterator[tuple[int, object]], log: LogFile) -> None:
    """Add to the log all that the documents hold. Each comes after the number by which to report it if it is broken."""
    path = os.path.abspath(log.path)  # noqa: PTH100 (links are not followed, as in other files' references to this one)
    digest = hashlib.sha256()
    entry_count = 0
    for number, document in documents:
        digest.update(to_bytes(document))
        for entry in _find_entries(document, _SEARCH_DEPTH):
            entry_count += 1
            agent_id = path if entry_count == 1 else f"{path} #{entry_count}"
            try:
                _read_entry(entry, log, path, agent_id)
            except SHAPE_ERRORS:
                log.mark_broken(number)
    # These formats give calls no ids, so only a whole file can be known for a copy.
    for index, agent in enumerate(log.agents):
        agent.copy_keys = [f"{digest.hexdigest()} {index}"]
    if not entry_count and not log.broken_count and not log.problem:
        log.problem = "not a known format"


def _read_entry(entry: Any, log: LogFile, path: str, agent_id: str) -> None:
    """Add one run or span to the log."""
    if messages.detect(entry):
        log.add_agents([messages.read(entry, agent_id)])
    elif atif.detect(entry):
        atif.read(entry, log, agent_id)
    elif inspect_ai.detect(entry):
        log.add_agents(inspect_ai.read(entry, path))
    else:
        log.spans.append(spans.read(entry))


def _find_entries(value: object, depth: int) -> Iterator[object]:
    """Yield whatever in a JSON value is a run or a span, looking at most `depth` levels into it."""
    if messages.detect(value) or atif.detect(value) or inspect_ai.detect(value) or spans.detect(value):
        yield value
    elif depth > 0:
        for part in _parts_to_search(value):
            if isinstance(part, dict | list):
                yield from _find_entries(part, depth - 1)


def _parts_to_search(value: object) -> list[Any]:
    """Return the values in a list or an object. An object that holds lists of messages is one run: the longest."""
    if isinstance(value, list):
        return value
    if not isinstance(value, dict):
        return []
    conversations = [value[key] for key in messages.CONVERSATION_KEYS if messages.detect(value.get(key))]
    if conversations:
        return [max(conversations, key=len)]
    return list(value.values())

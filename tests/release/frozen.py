"""Reading what the release left behind, and comparing it with what the code gives now."""

import gzip
import json
import re
from collections.abc import Mapping
from pathlib import Path

import pytest

COMMIT = "19d0d7a"
FOLDER = Path(__file__).parent / COMMIT

_STEP = re.compile(r"\[\]|\{[^}]*\}|\w+")
"""One step of a key path such as `models[].constants{keep}.value`: `[]`, `{keep}` or a name."""


def read(name):
    """Return the content of a frozen JSON or JSON Lines file."""
    data = (FOLDER / name).read_bytes()
    if name.endswith(".gz"):
        data = gzip.decompress(data)
    if ".jsonl" in name:
        return [json.loads(line) for line in data.splitlines()]
    return json.loads(data)


def without(mapping, *keys):
    return {key: value for key, value in mapping.items() if key not in keys}


def assert_holds(now, released, path="result"):
    """Assert that JSON or a result object has every released value. It may have more keys, but no more items."""
    if isinstance(released, dict):
        for key, value in released.items():
            assert _has(now, key), f"{path}.{key} is gone"
            inner = now[key] if isinstance(now, Mapping) else getattr(now, key)
            assert_holds(inner, value, f"{path}.{key}")
    elif isinstance(released, list):
        assert len(now) == len(released), f"{path} has {len(now)} items, and had {len(released)}"
        for index, item in enumerate(released):
            assert_holds(now[index], item, f"{path}[{index}]")
    elif isinstance(released, float):
        assert now == pytest.approx(released, rel=1e-9, abs=1e-15), f"{path} is {now!r}, and was {released!r}"
    else:
        assert now == released, f"{path} is {now!r}, and was {released!r}"


def _has(holder, key):
    return key in holder if isinstance(holder, Mapping) else hasattr(holder, key)


def values_at(root, path, *, attributes=False):
    """Return every value at a key path, which is none where a parent is null or empty. A missing key is an error.

    In a path, `[]` is each item of a list, `{name}` an entry of a mapping and `{*}` each of its entries. A bare name is
    a key in JSON, and with `attributes` it is an attribute of a result.
    """
    values = [root]
    for step in _STEP.findall(path):
        parents = [value for value in values if value is not None]
        if step == "[]":
            values = [item for parent in parents for item in parent]
        elif step == "{*}":
            values = [item for parent in parents for item in parent.values()]
        elif step.startswith("{"):
            values = [parent[step[1:-1]] for parent in parents if step[1:-1] in parent]
        elif attributes:
            values = [getattr(parent, step) for parent in parents]
        else:
            values = [parent[step] for parent in parents]
    return values

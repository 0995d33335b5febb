"""What a FILE argument names: a file, a part of one (`runs.csv#gpt-5`), or a data set (`hf://openai/gsm8k`)."""

import os
import re
from pathlib import Path

from thinkroom.questions.examples import RECORDED_MODELS

_HUB_ADDRESS = re.compile(r"hf:[/\\]{1,2}(.*)", re.DOTALL)
"""Matches `hf://openai/gsm8k`, even after `Path` has folded the two slashes into one or made them backslashes."""
_COMPRESSION_SUFFIX = re.compile(r"\.(gz|bz2|xz|zst)$", re.IGNORECASE)
"""Matches the suffix of a compressed file, such as the `.gz` of `runs.jsonl.gz`."""


def hub_path(address: str) -> str | None:
    """Return what follows `hf://`, or None if the address is not on the Hugging Face hub."""
    match = _HUB_ADDRESS.fullmatch(address)
    if match is None:
        return None
    return match[1].replace("\\", "/")


def split_part(address: str) -> tuple[str, str]:
    """Return the file's path, and the sheet or model that follows its `#` (empty if there is none).

    A file's own name may hold a `#`, so the path is the longest one that exists.
    """
    if hub_path(address) is not None:
        path, _, part = address.partition("#")
        return path, part
    path = address
    while not os.path.lexists(path):
        if "#" not in path:
            return address, ""
        path = path.rpartition("#")[0]
    part = address[len(path) + 1 :]
    return path, part.replace(os.sep, "/")


def uncompressed_name(path: str) -> str:
    """Return the path without a suffix of compression: `runs.jsonl.gz` gives `runs.jsonl`."""
    return _COMPRESSION_SUFFIX.sub("", path)


def short_name(address: str) -> str:
    """Return the name that recorded samples go by as a model: the part, the data set or else the file's stem."""
    if address in RECORDED_MODELS:
        return RECORDED_MODELS[address]
    path, part = split_part(address)
    if part:
        return part
    return hub_path(path) or Path(uncompressed_name(path)).stem

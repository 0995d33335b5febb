"""What a FILE argument names: a file, a part of one (`runs.csv#gpt-5`), or a data set (`hf://openai/gsm8k`)."""

import os
import re
from pathlib import Path

_HUB = re.compile(r"hf:[/\\]{1,2}(.*)", re.DOTALL)  # `Path` folds the two slashes into one.
_COMPRESSED = re.compile(r"\.(gz|bz2|xz|zst)$", re.IGNORECASE)


def on_hub(address: str) -> str | None:
    """What follows `hf://`."""
    match = _HUB.fullmatch(address)
    return match[1].replace("\\", "/") if match else None


def split_part(address: str) -> tuple[str, str]:
    """The file, and what follows its `#`. A file whose own name holds a `#` comes first."""
    if on_hub(address) is not None:
        return address.partition("#")[::2]
    ends = [len(address), *reversed([match.start() for match in re.finditer("#", address)])]
    end = next((end for end in ends if os.path.lexists(address[:end])), len(address))
    return address[:end], address[end + 1 :].replace(os.sep, "/")


def uncompressed_name(path: str) -> str:
    return _COMPRESSED.sub("", path)


def short_name(address: str) -> str:
    """The name that recorded samples go by as a model."""
    path, part = split_part(address)
    return part or on_hub(path) or Path(uncompressed_name(path)).stem

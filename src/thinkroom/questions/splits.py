"""Which files of a Hugging Face data set make up each of its configs and splits."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

import msgspec
from msgspec import Struct

from thinkroom.core.errors import InputError

Splits = dict[tuple[str, str], list[str]]
"""(config, split) -> files."""
_DATA = re.compile(r"\.(parquet|jsonl|ndjson|json|csv|tsv|xlsx)(?:\.(?:gz|bz2|xz|zst))?$")
_NOT_DATA = re.compile(r"(^|/)(\.|(dataset_infos?|dataset_dict|state|config)\.json$)")
_SPLIT = re.compile(r"(?<![a-z])(train|test|validation|valid|val|dev|eval)(?![a-z])")
_SHARD = re.compile(r"(\w+)-\d{5}-of-\d{5}")
_SHOWN = 30


class _Files(Struct):
    split: str
    path: str | list[str]


class _Config(Struct):
    config_name: str = "default"
    data_dir: str = ""
    data_files: str | list[str | _Files] | dict[str, str | list[str]] = "**"
    default: bool = False


def find_splits(files: Iterable[str], configs: object) -> tuple[Splits, str]:
    """The splits and the default config, as the data set's card lists them or else as the files are named."""
    data = sorted(file for file in files if _DATA.search(file) and not _NOT_DATA.search(file))
    try:
        listed = msgspec.convert(configs, list[_Config])
    except msgspec.ValidationError:
        listed = []
    splits: Splits = {}
    for config in listed:
        for split, pattern in _patterns(config):
            pattern = f"{config.data_dir}/{pattern}".replace("**/", "*").replace("//", "/").lstrip("./")
            for file in filter(lambda file: fnmatchcase(file, pattern), data):
                splits.setdefault((config.config_name, split or _split(file)), []).append(file)
    if not splits:
        for file in data:
            folder = file.partition("/")[0] if "/" in file else "data"
            named = folder != "data" and not _SPLIT.fullmatch(folder)
            splits.setdefault((folder if named else "default", _split(file)), []).append(file)
    default = next((config.config_name for config in listed if config.default), "default")
    return {key: _one_format(files) for key, files in splits.items()}, default


def _patterns(config: _Config) -> list[tuple[str, str]]:
    given = config.data_files
    items = [_Files(*item) for item in given.items()] if isinstance(given, dict) else given
    named = [
        _Files("", item) if isinstance(item, str) else item for item in ([items] if isinstance(items, str) else items)
    ]
    return [(one.split, path) for one in named for path in ([one.path] if isinstance(one.path, str) else one.path)]


def _split(file: str) -> str:
    if shard := _SHARD.match(file.rpartition("/")[2]):
        return shard[1]
    found = _SPLIT.findall(file.lower())
    return str(found[-1]) if found else "train"


def _one_format(files: list[str]) -> list[str]:
    """Some data sets hold the same rows in several formats."""
    kinds = {file: _DATA.findall(file)[0] for file in files}
    best = "parquet" if "parquet" in kinds.values() else kinds[files[0]]
    return [file for file, kind in kinds.items() if kind == best]


def choose(base: str, wanted: list[str], splits: Splits, default: str) -> list[str]:
    """The files that `wanted` names: a config and a split, either alone, or nothing."""
    fits = [key for key in splits if list(key) == wanted or (len(wanted) < 2 and set(wanted) <= set(key))]
    fits = [key for key in fits if key[0] == default] or fits
    if len(fits) == 1:
        return splits[fits[0]]
    options = ["/".join(key) for key in fits or splits]
    example = next((option for option in options if option.endswith("/test")), options[0])
    more = f" and {len(options) - _SHOWN} more" if len(options) > _SHOWN else ""
    problem = "has several configs or splits" if fits else f"has no {'/'.join(wanted)!r}. Its configs and splits are"
    raise InputError(f"{base} {problem}: {', '.join(options[:_SHOWN])}{more}. Name one, as in {base}/{example}.")

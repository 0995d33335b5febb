"""Work out which files of a Hugging Face data set make up each of its configs and splits."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

import msgspec
from msgspec import Struct

from thinkroom.core.errors import InputError

Splits = dict[tuple[str, str], list[str]]
"""This maps each pair of a config and a split to its files."""

_DATA_SUFFIX = re.compile(r"\.(parquet|jsonl|ndjson|json|csv|tsv|xlsx)(?:\.(?:gz|bz2|xz|zst))?$")
"""Matches the suffix of a file that we can read, and captures its format: the `jsonl` of `test.jsonl.gz`."""
_METADATA_FILE = re.compile(r"(^|/)(\.|(dataset_infos?|dataset_dict|state|config)\.json$)")
"""Matches hidden files and folders, and the JSON files that describe a data set, such as `dataset_infos.json`."""
_SPLIT_NAME = re.compile(r"(?<![a-z])(train|test|validation|valid|val|dev|eval)(?![a-z])")
"""Matches a usual name of a split as a word of its own: the `test` of `gsm_test.csv`, but not of `latest.csv`."""
_SHARD_NAME = re.compile(r"(\w+)-\d{5}-of-\d{5}")
"""Matches the name of a shard, and captures its split: the `test` of `test-00000-of-00002.parquet`."""

# The hub uses these names where a data set gives none.
_DEFAULT_CONFIG = "default"
_DEFAULT_SPLIT = "train"

_LISTED_SPLITS = 30
"""A message lists this many splits. Some data sets have hundreds, which would bury the advice that follows."""


class _CardSplit(Struct):
    """A split, with the glob patterns of its files, as a data set's card gives it."""

    split: str
    path: str | list[str]


class _CardConfig(Struct):
    """One entry under `configs` in a data set's card."""

    config_name: str = _DEFAULT_CONFIG
    data_dir: str = ""
    data_files: str | list[str | _CardSplit] | dict[str, str | list[str]] = "**"
    default: bool = False


def find_splits(files: Iterable[str], card_configs: object) -> tuple[Splits, str]:
    """Return the splits and the default config, as the data set's card lists them or else as the files are named."""
    data_files = sorted(file for file in files if _DATA_SUFFIX.search(file) and not _METADATA_FILE.search(file))
    try:
        configs = msgspec.convert(card_configs, list[_CardConfig])
    except msgspec.ValidationError:
        configs = []
    splits = _splits_from_card(data_files, configs) or _splits_from_file_names(data_files)
    splits = {key: _in_one_format(split_files) for key, split_files in splits.items()}
    for config in configs:
        if config.default:
            return splits, config.config_name
    return splits, _DEFAULT_CONFIG


def _splits_from_card(files: list[str], configs: list[_CardConfig]) -> Splits:
    splits: Splits = {}
    for config in configs:
        for split, pattern in _patterns(config):
            for file in files:
                if fnmatchcase(file, pattern):
                    key = (config.config_name, split or _split_in_name(file))
                    splits.setdefault(key, []).append(file)
    return splits


def _patterns(config: _CardConfig) -> list[tuple[str, str]]:
    """Return each split of a config with each of its patterns, written for `fnmatch`."""
    patterns = []
    for entry in _card_splits(config):
        globs = [entry.path] if isinstance(entry.path, str) else entry.path
        for glob in globs:
            pattern = f"{config.data_dir}/{glob}"
            pattern = pattern.replace("**/", "*")  # In `fnmatch`, one star already crosses folders.
            pattern = pattern.replace("//", "/").lstrip("./")
            patterns.append((entry.split, pattern))
    return patterns


def _card_splits(config: _CardConfig) -> list[_CardSplit]:
    """Return `data_files` in one form, out of the several that a card may use. A split with no name has ""."""
    entries = config.data_files
    if isinstance(entries, str):
        return [_CardSplit("", entries)]
    if isinstance(entries, dict):
        return [_CardSplit(split, path) for split, path in entries.items()]
    return [_CardSplit("", entry) if isinstance(entry, str) else entry for entry in entries]


def _splits_from_file_names(files: list[str]) -> Splits:
    splits: Splits = {}
    for file in files:
        key = (_config_in_name(file), _split_in_name(file))
        splits.setdefault(key, []).append(file)
    return splits


def _config_in_name(file: str) -> str:
    """Return the file's top folder as its config, unless that folder is `data` or is named after a split."""
    folder, slash, _ = file.partition("/")
    if not slash or folder == "data" or _SPLIT_NAME.fullmatch(folder):
        return _DEFAULT_CONFIG
    return folder


def _split_in_name(file: str) -> str:
    """Return the split that a shard is named after, or else the last usual name of a split in the file's path."""
    shard = _SHARD_NAME.match(file.rpartition("/")[2])
    if shard:
        return shard[1]
    names: list[str] = _SPLIT_NAME.findall(file.lower())
    return names[-1] if names else _DEFAULT_SPLIT


def _in_one_format(files: list[str]) -> list[str]:
    """Return the Parquet files, or else those in the first file's format. Some data sets repeat rows in several."""
    formats = {file: _DATA_SUFFIX.findall(file)[0] for file in files}
    preferred = "parquet" if "parquet" in formats.values() else formats[files[0]]
    return [file for file in formats if formats[file] == preferred]


def choose_split(dataset: str, selection: list[str], splits: Splits, default_config: str) -> list[str]:
    """Return the files of the one split that `selection` names, or raise an `InputError` that lists the splits.

    `selection` holds a config and a split, either one alone, or nothing.
    """
    matches = [key for key in splits if _is_selected(key, selection)]
    in_default_config = [(config, split) for config, split in matches if config == default_config]
    if in_default_config:
        matches = in_default_config
    if len(matches) == 1:
        return splits[matches[0]]
    if matches:
        raise _choice_error(dataset, "has several configs or splits", matches)
    raise _choice_error(dataset, f"has no {'/'.join(selection)!r}. Its configs and splits are", list(splits))


def _is_selected(key: tuple[str, str], selection: list[str]) -> bool:
    if not selection:
        return True
    if len(selection) == 1:
        return selection[0] in key
    return selection == list(key)


def _choice_error(dataset: str, problem: str, keys: list[tuple[str, str]]) -> InputError:
    names = [f"{config}/{split}" for config, split in keys]
    listing = ", ".join(names[:_LISTED_SPLITS])
    if len(names) > _LISTED_SPLITS:
        listing += f" and {len(names) - _LISTED_SPLITS} more"
    test_splits = [name for name in names if name.endswith("/test")]
    example = test_splits[0] if test_splits else names[0]
    return InputError(f"{dataset} {problem}: {listing}. Name one, as in {dataset}/{example}.")

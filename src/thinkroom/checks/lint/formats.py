"""Choose the reader of a file's prompts by its suffix."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import PurePath

from thinkroom.checks.lint import from_json, from_python, from_text, from_toml, from_yaml
from thinkroom.checks.lint.passages import ParsedPrompt
from thinkroom.checks.lint.source import SourceFile

READERS: dict[str, Callable[[SourceFile], Iterable[ParsedPrompt]]] = {
    **dict.fromkeys(from_text.COMMENTS_BY_SUFFIX, from_text.read_prompts),
    **dict.fromkeys([".jsonl", ".ndjson"], partial(from_json.read_prompts, one_per_line=True)),
    **dict.fromkeys([".yaml", ".yml"], from_yaml.read_prompts),
    ".json": from_json.read_prompts,
    ".toml": from_toml.read_prompts,
    ".py": from_python.read_prompts,
}
"""The reader for each suffix. A walk of a folder takes only files with these suffixes."""


def read_prompts(source: SourceFile) -> Iterable[ParsedPrompt]:
    """Return the prompts of a file. One whose suffix is unknown is read as plain text."""
    suffix = PurePath(source.name).suffix.lower()
    reader = READERS.get(suffix, from_text.read_prompts)
    return reader(source)

"""Choose the reader of a file's prompts by its suffix."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import PurePath

from thinkroom.checks.lint import from_json, from_python, from_yaml
from thinkroom.checks.lint.passages import ParsedPrompt, Passage
from thinkroom.checks.lint.source import SourceFile


def _read_plain_text(source: SourceFile) -> list[ParsedPrompt]:
    """Return the whole file as one prompt."""
    return [ParsedPrompt([Passage.verbatim(source.text, 0)])]


_TEXT_SUFFIXES = (
    "",
    ".txt",
    ".text",
    ".md",
    ".mdx",
    ".mdc",
    ".markdown",
    ".rst",
    ".prompt",
    ".prompty",
    ".xml",
    ".toml",
)
_TEMPLATE_SUFFIXES = (
    ".j2",
    ".jinja",
    ".jinja2",
    ".tmpl",
    ".tpl",
    ".template",
    ".hbs",
    ".handlebars",
    ".mustache",
    ".liquid",
)

READERS: dict[str, Callable[[SourceFile], Iterable[ParsedPrompt]]] = {
    **dict.fromkeys(_TEXT_SUFFIXES + _TEMPLATE_SUFFIXES, _read_plain_text),
    **dict.fromkeys([".jsonl", ".ndjson"], partial(from_json.read_prompts, one_per_line=True)),
    **dict.fromkeys([".yaml", ".yml"], from_yaml.read_prompts),
    ".json": from_json.read_prompts,
    ".py": from_python.read_prompts,
}
"""The reader for each suffix. A walk of a folder takes only files with these suffixes."""


def read_prompts(source: SourceFile) -> Iterable[ParsedPrompt]:
    """Return the prompts of a file. One whose suffix is unknown is read as plain text."""
    suffix = PurePath(source.name).suffix.lower()
    reader = READERS.get(suffix, _read_plain_text)
    return reader(source)

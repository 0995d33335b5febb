"""A file's name -> the reader of its prompts."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import PurePath

from thinkroom.checks.lint import from_json, from_python, from_yaml
from thinkroom.checks.lint.source import Passage, Prompt, Source


def _text(source: Source) -> list[Prompt]:
    return [Prompt([Passage().add(source.text, 0)])]


_TEXT = ".txt .text .md .mdx .mdc .markdown .rst .prompt .prompty .j2 .jinja .jinja2 .tmpl .tpl .template .hbs"
_MORE_TEXT = ".handlebars .mustache .liquid .xml .toml"
READERS: dict[str, Callable[[Source], Iterable[Prompt]]] = {
    **dict.fromkeys(["", *_TEXT.split(), *_MORE_TEXT.split()], _text),
    **dict.fromkeys([".jsonl", ".ndjson"], partial(from_json.prompts, rows=True)),
    **dict.fromkeys([".yaml", ".yml"], from_yaml.prompts),
    ".json": from_json.prompts,
    ".py": from_python.prompts,
}


def prompts(source: Source) -> Iterable[Prompt]:
    return READERS.get(PurePath(source.name).suffix.lower(), _text)(source)

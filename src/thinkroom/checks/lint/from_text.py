"""Read a file of text, or a template, as one prompt without its comments."""

import re
from pathlib import PurePath

from thinkroom.checks.lint.passages import ParsedPrompt, Passage
from thinkroom.checks.lint.source import SourceFile

_MARKUP = ("<!--", "-->")
_JINJA = (r"\{#", r"#\}")
_HANDLEBARS = (r"\{\{!(--)?", r"(?(1)--)\}\}")
_GO = (r"\{\{-? ?/\*", r"\*/ ?-?\}\}")
_LIQUID = (r"\{%-? ?comment ?-?%\}", r"\{%-? ?endcomment ?-?%\}")

COMMENTS_BY_SUFFIX: dict[str, tuple[str, str] | None] = {
    **dict.fromkeys(["", ".txt", ".text", ".rst", ".template"]),
    **dict.fromkeys([".md", ".mdx", ".mdc", ".markdown", ".xml"], _MARKUP),
    **dict.fromkeys([".j2", ".jinja", ".jinja2", ".prompty"], _JINJA),
    **dict.fromkeys([".hbs", ".handlebars", ".mustache", ".prompt"], _HANDLEBARS),
    **dict.fromkeys([".tmpl", ".tpl"], _GO),
    ".liquid": _LIQUID,
}
"""The suffixes of text, each with the patterns that open and close a comment in it."""


def read_prompts(source: SourceFile) -> list[ParsedPrompt]:
    """Return the whole file as one prompt."""
    passage = Passage()
    position = 0
    for start, end in _comments(source):
        passage.add(source.text[position:start], position)
        position = end
    passage.add(source.text[position:], position)
    return [ParsedPrompt([passage])]


def _comments(source: SourceFile) -> list[tuple[int, int]]:
    """Return the start and the end of each comment. One that is never closed is taken for text."""
    marks = COMMENTS_BY_SUFFIX.get(PurePath(source.name).suffix.lower())
    if marks is None:
        return []
    opening, closing = marks
    found = re.finditer(rf"{opening}.*?(?:(?P<closing>{closing})|\Z)", source.text, re.DOTALL)
    return [comment.span() for comment in found if comment["closing"]]

"""Read the prompts of TOML. Only its strings and keys are picked out, and its syntax is not checked."""

import re

from thinkroom.checks.lint.passages import ParsedPrompt, Passage
from thinkroom.checks.lint.purpose import purpose_under_keys
from thinkroom.checks.lint.source import SourceFile

_TOKEN = re.compile(
    r"""
      \#.*
    | ^[ \t]*+ \[{1,2} (?P<table> [\w. "'-]{1,200}+ ) \]{1,2} [ \t]*+ (?=\#|$)
    | (?<![\w.-]) (?P<key> [\w.-]++ | "[^"\n]{1,80}+" ) [ \t]*+ =
    | "{3} (?P<long_basic> (?: [^"\\] | \\[\s\S] | "(?!"") | "(?=\"{3}) )*+ ) (?:"{3})?
    | '{3} (?P<long_literal> (?: [^'] | '(?!'') | '(?='{3}) )*+ ) (?:'{3})?
    | " (?P<basic> (?: [^"\\\n] | \\. )*+ ) "?
    | ' (?P<literal> [^'\n]*+ ) '?
    """,
    re.MULTILINE | re.VERBOSE,
)
"""A comment, a table's heading, a key with its `=`, or a string of one of the four kinds."""

_ESCAPE = re.compile(r"\\(?:u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|\n\s*|.)")
r"""An escape in double quotes, such as `\n`, `\u00e9` or a backslash that ends a line."""


def read_prompts(source: SourceFile) -> list[ParsedPrompt]:
    """Return the file as one prompt."""
    prompt = ParsedPrompt()
    table = ""
    key = ""
    for token in _TOKEN.finditer(source.text):
        kind = token.lastgroup
        if kind is None:  # a comment
            continue
        start, end = token.span(kind)
        if kind == "table":
            table = token[kind]
        elif kind == "key":
            key = token[kind].strip('"')
            prompt.keys.append(Passage.verbatim(key, start))
        else:
            has_escapes = kind.endswith("basic")
            passage = Passage.unescaped(source.text, start, end, _ESCAPE) if has_escapes else None
            purpose = purpose_under_keys(f"{table}.{key}".split("."), source.name)
            prompt.add(passage or Passage.verbatim(token[kind], start), purpose)
            source.ignore_string_if_marked(start, token.end(), comment_start=token.end())
    return [prompt]

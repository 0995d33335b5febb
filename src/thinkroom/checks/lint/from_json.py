"""Read the prompts of JSON and JSON Lines.

The standard decoder only checks the syntax. It does not say where a string lies, so the strings are found again here.
"""

import json
import re
from collections.abc import Iterator

from thinkroom.checks.lint import limits
from thinkroom.checks.lint.passages import ParsedPrompt, Passage
from thinkroom.checks.lint.purpose import purpose_under_keys
from thinkroom.checks.lint.source import SourceFile

_STRING_OR_BRACKET = re.compile(r'(?P<string>"[^"\\]*(?:\\.[^"\\]*)*")(?P<colon>\s*:)?|[\[\]{}]')
"""A bracket, or a string with its quotes and, if it is a key such as `"dose":`, its colon."""

_ESCAPE = re.compile(r"\\(?:u[0-9a-fA-F]{4}|.)")
r"""An escape in a string, such as `\n` or `\u00e9`."""

_NOT_SPACE = re.compile(r"\S")
"""The first character of the next value, such as `{`."""

_DECODER = json.JSONDecoder(parse_int=str, strict=False)
"""It accepts integers of any length, and raw line ends inside strings."""


def read_prompts(source: SourceFile, one_per_line: bool = False) -> Iterator[ParsedPrompt]:
    """Yield one prompt for each top-level value. `one_per_line` only decides which line an error names."""
    end = 0
    while first_character := _NOT_SPACE.search(source.text, end):
        start = first_character.start()
        try:
            _, end = _DECODER.raw_decode(source.text, start)
        except json.JSONDecodeError as error:
            # A row that is cut short fails only on the line after it, so name the line on which it starts.
            offset = start if one_per_line else error.pos
            cause = error.msg.removesuffix(" at").removesuffix(" starting")
            raise source.error(offset, f"the JSON is not valid ({cause})") from None
        except RecursionError:
            raise source.nesting_error(start) from None
        yield _read_value(source, start, end)


def _read_value(source: SourceFile, start: int, end: int) -> ParsedPrompt:
    """Return the strings and keys of the valid JSON value from `start` to `end`."""
    prompt = ParsedPrompt()
    keys = [""]  # the latest key at each level of nesting, which is empty in an array
    for token in _STRING_OR_BRACKET.finditer(source.text, start, end):
        if token["string"]:
            passage = Passage.unescaped(source.text, token.start() + 1, token.end("string") - 1, _ESCAPE)
            if token["colon"]:
                prompt.keys.append(passage)
                keys[-1] = passage.text
            else:
                prompt.add(passage, purpose_under_keys(keys, source.name))
        elif token[0] in "]}":
            keys.pop()
        elif len(keys) > limits.NESTING_LEVELS:
            raise source.nesting_error(token.start())
        else:
            keys.append("")
    return prompt

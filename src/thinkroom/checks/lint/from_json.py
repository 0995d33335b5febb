"""JSON and JSON Lines -> one prompt for each top-level value."""

import json
import re
from collections.abc import Iterator

from thinkroom.checks.lint import limits
from thinkroom.checks.lint.source import Passage, Prompt, Source

_TOKEN = re.compile(r'("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[\[\]{}]')
_ESCAPE = re.compile(r"\\(?:u[0-9a-fA-F]{4}|.)")
_VALUE = re.compile(r"\S")
_DECODER = json.JSONDecoder(parse_int=str, strict=False)


def prompts(source: Source, rows: bool = False) -> Iterator[Prompt]:
    end = 0
    while value := _VALUE.search(source.text, end):
        try:
            end = _DECODER.raw_decode(source.text, value.start())[1]
        except json.JSONDecodeError as error:
            # A row that is cut short fails only on the line after it.
            cause = f"the JSON is not valid ({error.msg.removesuffix(' at').removesuffix(' starting')})"
            raise source.error(value.start() if rows else error.pos, cause) from None
        except RecursionError:
            raise source.too_deep(value.start()) from None
        yield _prompt(source, value.start(), end)


def _prompt(source: Source, start: int, end: int) -> Prompt:
    prompt, depth = Prompt(), 0
    for token in _TOKEN.finditer(source.text, start, end):
        if token[1]:
            passage = Passage().add_escaped(source.text, token.start() + 1, token.end(1) - 1, _ESCAPE)
            (prompt.keys if token[2] else prompt.passages).append(passage)
        elif (depth := depth + (1 if token[0] in "[{" else -1)) > limits.NESTING:
            raise source.too_deep(token.start())
    return prompt

"""Read the prompts of YAML. Only the parser's events are read, so an alias is never expanded."""

import re
from collections.abc import Iterator

import yaml

from thinkroom.checks.lint import limits
from thinkroom.checks.lint.passages import ParsedPrompt, Passage
from thinkroom.checks.lint.purpose import purpose_under_keys
from thinkroom.checks.lint.source import SourceFile

_BLOCK_STYLES = ("|", ">")
"""The signs that open a block of text on the lines below."""

_ANCHOR_AND_TAG = re.compile(r"(?:[&!]\S*\s*(?:#.*\s*)*){0,2}")
"""What may stand before a scalar's text, such as `&name !!str `, with any comments after each part."""

_COLON_AFTER_KEY = re.compile(r" *:(?!\S)")
"""The colon in `dose: 10`, but not the one in `10:30`."""

_ESCAPES_BY_QUOTE = {
    '"': re.compile(r"\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|\n[ \t]*|.)"),
    "'": re.compile("''"),
}
r"""In double quotes, escapes such as `\n`, `\x41` or a backslash that ends a line. In single quotes, `''`."""


def read_prompts(source: SourceFile) -> Iterator[ParsedPrompt]:
    """Yield one prompt for each document."""
    source.check_short_enough_to_parse("YAML")
    prompt = ParsedPrompt()
    keys = [""]  # the latest key at each level of nesting, which is empty in a list
    for event, start, end in _events(source):
        if isinstance(event, yaml.CollectionStartEvent):
            if len(keys) > limits.NESTING_LEVELS:
                raise source.nesting_error(start)
            keys.append("")
        elif isinstance(event, yaml.CollectionEndEvent):
            keys.pop()
        elif isinstance(event, yaml.ScalarEvent) and event.value:
            passage = _read_scalar(source, event.style, start, end)
            if event.style not in _BLOCK_STYLES and _COLON_AFTER_KEY.match(source.text, end):
                prompt.keys.append(passage)
                keys[-1] = passage.text
            else:
                prompt.add(passage, purpose_under_keys(keys, source.name))
        elif isinstance(event, yaml.DocumentEndEvent):
            yield prompt
            prompt = ParsedPrompt()


def _events(source: SourceFile) -> Iterator[tuple[yaml.Event, int, int]]:
    """Yield each event of the parser with its start and end in the file, and turn its errors into `InputError`."""
    end = 0
    try:
        for event in yaml.parse(source.text, yaml.SafeLoader):
            if event.start_mark and event.end_mark:
                end = event.end_mark.index
                yield event, event.start_mark.index, end
    except yaml.MarkedYAMLError as error:
        # For a quote or bracket that is never closed, name the line that opens it and not the end of the file.
        is_unclosed = error.context_mark and "end of stream" in str(error.problem)
        mark = error.context_mark if is_unclosed else error.problem_mark
        raise source.error(mark.index if mark else end, f"the YAML is not valid ({error.problem})") from None
    except yaml.reader.ReaderError as error:
        raise source.error(error.position, "YAML does not allow a control character") from None
    except (ValueError, OverflowError):
        raise source.error(end, "the YAML is not valid (an escape or a number is out of range)") from None


def _read_scalar(source: SourceFile, style: str | None, start: int, end: int) -> Passage:
    """Return a scalar's text. Indentation and folded line ends stay in it, since the rules allow for them."""
    anchor_and_tag = _ANCHOR_AND_TAG.match(source.text, start, end)
    if anchor_and_tag:
        start = anchor_and_tag.end()
    if style in _ESCAPES_BY_QUOTE:
        return Passage.unescaped(source.text, start + 1, end - 1, _ESCAPES_BY_QUOTE[style])
    if style in _BLOCK_STYLES:
        source.ignore_string_if_marked(start, end, comment_start=start)
        header_end = source.text.find("\n", start, end)
        start = end if header_end == -1 else header_end + 1
    return Passage.verbatim(source.text[start:end], start)

"""YAML -> one prompt for each document. Only the parser's events are read, so an alias is never expanded."""

import re
from collections.abc import Iterator

import yaml

from thinkroom.checks.lint import limits
from thinkroom.checks.lint.source import Passage, Prompt, Source

_PROPERTIES = re.compile(r"(?:[&!]\S*\s*(?:#.*\s*)*){0,2}")
_KEY = re.compile(r" *:(?!\S)")
_ESCAPES = {
    '"': re.compile(r"\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|\n[ \t]*|.)"),
    "'": re.compile("''"),
}


def prompts(source: Source) -> Iterator[Prompt]:
    source.check_parsable("YAML")
    prompt, depth = Prompt(), 0
    for event, start, end in _events(source):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > limits.NESTING:
            raise source.too_deep(start)
        if isinstance(event, yaml.ScalarEvent) and event.value:
            is_key = event.style not in ("|", ">") and _KEY.match(source.text, end)
            (prompt.keys if is_key else prompt.passages).append(_scalar(source, event.style, start, end))
        elif isinstance(event, yaml.DocumentEndEvent):
            yield prompt
            prompt = Prompt()


def _events(source: Source) -> Iterator[tuple[yaml.Event, int, int]]:
    end = 0
    try:
        for event in yaml.parse(source.text, yaml.SafeLoader):
            if event.start_mark and event.end_mark:
                end = event.end_mark.index
                yield event, event.start_mark.index, end
    except yaml.MarkedYAMLError as error:
        unclosed = error.context_mark and "end of stream" in str(error.problem)
        mark = error.context_mark if unclosed else error.problem_mark
        raise source.error(mark.index if mark else end, f"the YAML is not valid ({error.problem})") from None
    except yaml.reader.ReaderError as error:
        raise source.error(error.position, "YAML does not allow a control character") from None
    except (ValueError, OverflowError):
        raise source.error(end, "the YAML is not valid (an escape or a number is out of range)") from None


def _scalar(source: Source, style: str | None, start: int, end: int) -> Passage:
    """Indentation and folded line ends stay in the text, since the rules treat all white space alike."""
    if properties := _PROPERTIES.match(source.text, start, end):
        start = properties.end()
    if style in _ESCAPES:
        return Passage().add_escaped(source.text, start + 1, end - 1, _ESCAPES[style])
    if style:
        source.ignore_string(start, end, comment=start)
        start = source.text.find("\n", start, end) + 1 or end
    return Passage().add(source.text[start:end], start)

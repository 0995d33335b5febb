"""Python -> one prompt for each docstring, and one of all the other strings. The code is parsed, never run."""

import ast
import re
import warnings
from collections.abc import Iterator
from functools import cache

from thinkroom.checks.lint.source import Passage, Prompt, Source
from thinkroom.core.errors import InputError

_OPENING = re.compile(r"""#.*|(?<![a-zA-Z])([a-zA-Z]{0,2})("{3}|'{3}|"|')""")
_ESCAPE = r"\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|N\{[\w -]{1,99}\}|[0-7]{1,3}|[\n\\'\"abfnrtv])"
_Span = tuple[int, int]


def prompts(source: Source) -> Iterator[Prompt]:
    source.check_parsable("Python")
    shared, spans = Prompt(), _Spans(source)
    todo: list[ast.AST] = [_parse(source)]
    while todo:
        node = todo.pop()
        if isinstance(node, ast.Expr) and _is_string(node.value):
            yield Prompt([_add_literals(Passage(), source, spans.of(node.value))])
        elif isinstance(node, ast.Dict):
            for key in filter(None, node.keys):
                if _is_string(key):
                    shared.keys.append(_add_literals(Passage(), source, spans.of(key)))
            todo += node.values
        elif isinstance(node, ast.expr) and (_is_string(node) or _is_sum(node)):
            terms = _terms(node)
            todo += [term for term in terms if not _is_string(term)]
            if any(map(_is_string, terms)):
                shared.passages.append(_joined(source, spans, terms))
        else:
            todo += ast.iter_child_nodes(node)
    yield shared


def _parse(source: Source) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source.text)
    except SyntaxError as error:
        line = min(max(error.lineno or 1, 1), len(source.starts))
        raise source.error(source.starts[line - 1], f"the Python is not valid ({error.msg})") from None
    except (RecursionError, MemoryError, ValueError):
        raise InputError(f"{source.name}: the code is nested too deeply for Python's parser.") from None


class _Spans:
    """The syntax tree counts columns in bytes of UTF-8, and we count characters."""

    def __init__(self, source: Source) -> None:
        lines = source.text.split("\n")
        self._starts = source.starts
        self._columns = cache(lambda line: [i for i, c in enumerate(lines[line] + "\n") for _ in c.encode()])

    def of(self, node: ast.expr) -> _Span:
        return self._at(node.lineno, node.col_offset), self._at(node.end_lineno or 1, node.end_col_offset or 0)

    def _at(self, line: int, byte: int) -> int:
        columns = self._columns(line - 1)
        return self._starts[line - 1] + columns[min(byte, len(columns) - 1)]


def _is_string(node: ast.AST) -> bool:
    return isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and isinstance(node.value, str))


def _is_sum(node: ast.AST) -> bool:
    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add)


def _terms(node: ast.expr) -> list[ast.expr]:
    terms = []
    while isinstance(node, ast.BinOp) and _is_sum(node):
        terms.append(node.right)
        node = node.left
    return [node, *reversed(terms)]


def _joined(source: Source, spans: _Spans, terms: list[ast.expr]) -> Passage:
    """Strings joined by `+` read as one, with a placeholder for each other term."""
    passage = Passage()
    for term in terms:
        start, end = spans.of(term)
        if _is_string(term):
            _add_literals(passage, source, (start, end))
        else:
            name = re.split(r"""["'\s]""", source.text[start : min(end, start + 80)])[0]
            passage.add("{", start).add(name, start).add("}", start)
    return passage


def _add_literals(passage: Passage, source: Source, span: _Span) -> Passage:
    """Add the adjacent literals in a span. Before Python 3.12 the tree does not say where each one lies."""
    at, end = span
    while opening := _OPENING.search(source.text, at, end):
        at = opening.end()
        if quote := opening[2]:
            prefix = opening[1].lower()
            body, escape = _patterns(quote, "f" in prefix, "r" in prefix)
            stop = next((token.start() for token in body.finditer(source.text, at, end) if token[0] == quote), end)
            passage.add_escaped(source.text, at, stop, escape)
            at = stop + len(quote)
            source.ignore_string(opening.start(), at, comment=at)
    return passage


@cache
def _patterns(quote: str, formatted: bool, raw: bool) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """What may hide a closing quote, and what stands for another character."""
    fields = [r"\{\{", r"\{[^{}]{0,300}\}"] if formatted else []
    escapes = ([] if raw else [_ESCAPE]) + ([r"\{\{|\}\}"] if formatted else [])
    return re.compile("|".join([r"\\[^{]", *fields, quote])), re.compile("|".join(escapes) or "(?!)")

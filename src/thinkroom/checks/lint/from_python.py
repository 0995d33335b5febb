"""Read the prompts of Python. The code is parsed, and never run."""

import ast
import re
import warnings
from functools import cache
from typing import TypeGuard

from thinkroom.checks.lint.passages import ParsedPrompt, Passage
from thinkroom.checks.lint.python_purpose import PythonPurposes
from thinkroom.checks.lint.source import SourceFile
from thinkroom.checks.lint.vocabulary import TIME_WORDS
from thinkroom.core.errors import InputError

_COMMENT_OR_OPENING_QUOTE = re.compile(r"""#.*|(?<![a-zA-Z])(?P<prefix>[a-zA-Z]{0,2})(?P<quote>"{3}|'{3}|"|')""")
"""The start of a literal, such as `rf"`. Comments match too, so that a quote inside one opens nothing."""

_BACKSLASH_ESCAPE = (
    r"\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|N\{[\w -]{1,99}\}|[0-7]{1,3}|[\n\\'\"abfnrtv])"
)
r"""An escape in a literal that is not raw, such as `\n`, `\x41` or `\N{BULLET}`."""

_DOUBLED_BRACE = r"\{\{|\}\}"
"""The escape of a brace in an f-string: `{{` or `}}`."""

_WORD_OF_INTEREST = re.compile("|".join([*TIME_WORDS, "your", "here"]), re.IGNORECASE)
"""A word that can begin a phrase or be part of a label, even inside a name such as `myPrevDose`."""

_NOTHING = "(?!)"
"""A pattern that never matches."""

_END_OF_NAME = re.compile(r"""["'\s]""")
"""Where an expression stops serving as a placeholder's name: at the quote in `row["dose"]`, or at a space."""

_MAX_NAME_CHARACTERS = 80
"""The most of an expression that names its placeholder. A longer name would not be taken for a label."""


def read_prompts(source: SourceFile) -> list[ParsedPrompt]:
    """Return the strings that may reach a model, and the dictionary keys, as one prompt.

    They go together because code often builds one prompt from several strings.
    """
    source.check_short_enough_to_parse("Python")
    module = _parse(source)
    purposes = PythonPurposes(module)
    reader = _LiteralReader(source)
    prompt = ParsedPrompt()
    nodes: list[ast.AST] = [module]
    while nodes:
        node = nodes.pop()
        if isinstance(node, ast.Dict):
            prompt.keys += [reader.read([key]) for key in node.keys if _is_string(key) and _may_matter(key)]
            nodes += node.values
        elif _is_string(node) or _is_sum(node):
            terms = _terms_of_sum(node)
            nodes += [term for term in terms if not _is_string(term)]
            if any(_is_string(term) for term in terms) and _may_matter(node):
                prompt.add(reader.read(terms), purposes.of(node))
        else:
            nodes += ast.iter_child_nodes(node)
    return [prompt]


def _parse(source: SourceFile) -> ast.Module:
    """Return the syntax tree, without the parser's warnings about the user's code."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source.text)
    except SyntaxError as error:
        line = min(max(error.lineno or 1, 1), len(source.line_starts))
        raise source.error(source.line_starts[line - 1], f"the Python is not valid ({error.msg})") from None
    except (RecursionError, MemoryError, ValueError):
        raise InputError(f"{source.name}: the code is nested too deeply for Python's parser.") from None


def _is_string(node: ast.AST | None) -> TypeGuard[ast.expr]:
    return isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and isinstance(node.value, str))


def _may_matter(string: ast.expr) -> bool:
    """Return False for a plain literal with no word that a rule looks for. Most have none, and reading one is slow."""
    return not isinstance(string, ast.Constant) or _WORD_OF_INTEREST.search(str(string.value)) is not None


def _is_sum(node: ast.AST) -> TypeGuard[ast.BinOp]:
    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add)


def _terms_of_sum(node: ast.expr) -> list[ast.expr]:
    """Return `a`, `b` and `c` for `a + b + c`. Any other expression is its own only term."""
    later_terms = []
    while _is_sum(node):
        later_terms.append(node.right)
        node = node.left
    return [node, *reversed(later_terms)]


class _LiteralReader:
    """Reads strings from the file's own text, since their values in the syntax tree have no offsets."""

    def __init__(self, source: SourceFile) -> None:
        self._source = source
        self._lines = source.text.split("\n")
        self._columns_by_line: dict[int, list[int]] = {}

    def read(self, terms: list[ast.expr]) -> Passage:
        """Return the terms of a sum as one passage, with a placeholder `{name}` for each that is no string."""
        passage = Passage()
        for term in terms:
            start = self._offset(term.lineno, term.col_offset)
            end = self._offset(term.end_lineno or 1, term.end_col_offset or 0)
            if _is_string(term):
                self._add_literals(passage, start, end)
            else:
                self._add_placeholder(passage, start, end)
        return passage

    def _offset(self, line: int, byte: int) -> int:
        """Return the offset in the file of a place in the syntax tree, whose columns count bytes of UTF-8."""
        if line not in self._columns_by_line:
            self._columns_by_line[line] = _column_of_each_byte(self._lines[line - 1] + "\n")
        columns = self._columns_by_line[line]
        return self._source.line_starts[line - 1] + columns[min(byte, len(columns) - 1)]

    def _add_placeholder(self, passage: Passage, start: int, end: int) -> None:
        expression = self._source.text[start : min(end, start + _MAX_NAME_CHARACTERS)]
        name = _END_OF_NAME.split(expression)[0]
        for piece in ("{", name, "}"):
            passage.add(piece, start)

    def _add_literals(self, passage: Passage, start: int, end: int) -> None:
        """Add the adjacent literals from `start` to `end`. The tree has them as one node, so they are found here."""
        text = self._source.text
        position = start
        while opening := _COMMENT_OR_OPENING_QUOTE.search(text, position, end):
            position = opening.end()
            quote = opening["quote"]
            if not quote:
                continue
            prefix = opening["prefix"].lower()
            closing = _find_closing_quote(text, position, end, quote, is_f_string="f" in prefix)
            passage.add_unescaped(text, position, closing, _escapes(is_f_string="f" in prefix, is_raw="r" in prefix))
            position = closing + len(quote)
            self._source.ignore_string_if_marked(opening.start(), position, comment_start=position)


def _column_of_each_byte(line: str) -> list[int]:
    """Return, for each byte of the line in UTF-8, the index of the character that it is part of."""
    return [column for column, character in enumerate(line) for _ in character.encode()]


def _find_closing_quote(text: str, start: int, end: int, quote: str, is_f_string: bool) -> int:
    """Return the offset of the quote that closes a literal whose content begins at `start`, or else `end`."""
    for token in _quote_or_what_hides_one(quote, is_f_string).finditer(text, start, end):
        if token[0] == quote:
            return token.start()
    return end


@cache
def _quote_or_what_hides_one(quote: str, is_f_string: bool) -> re.Pattern[str]:
    r"""Return a pattern for the quote, and for what may hold one that closes nothing: `\"` or `{row["dose"]}`."""
    alternatives = [r"\\[^{]"]
    if is_f_string:
        alternatives += [r"\{\{", r"\{[^{}]{0,300}\}"]
    return re.compile("|".join([*alternatives, quote]))


@cache
def _escapes(is_f_string: bool, is_raw: bool) -> re.Pattern[str]:
    """Return a pattern for what stands for another character in this kind of literal."""
    alternatives = []
    if not is_raw:
        alternatives.append(_BACKSLASH_ESCAPE)
    if is_f_string:
        alternatives.append(_DOUBLED_BRACE)
    return re.compile("|".join(alternatives) or _NOTHING)

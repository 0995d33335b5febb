r"""One spelling for each formula, so that `√2`, `sqrt(2)` and `\sqrt2` are equal without any algebra."""

import re

from thinkroom.grading.markup import FUNCTION_NAME

_LATEX_FOR_SYMBOL = str.maketrans(
    {"π": r"\pi ", "∞": r"\infty ", "×": r"\times ", "·": r"\cdot ", "±": r"\pm ", "≤": r"\le ", "≥": r"\ge "}
    | {"∪": r"\cup ", "²": "^2", "³": "^3", "÷": "/"}
)
"""Unicode symbols, with the LaTeX for each."""

_DEGREE_SIGN = re.compile(r"\^ ?(?:\{ ?\\circ ?\}|\\circ)|°|\\degree")
r"""A degree sign: `°`, `^\circ`, `^{\circ}`."""

_TYPED_ROOT = re.compile(r"(?:√|(?<![\\a-z])sqrt) ?(?:\(([^()]*)\)|(\d+|[a-z]))")
"""A root that is not in LaTeX, with its argument in one of two groups: `sqrt(x+1)`, `√2`."""

_TYPED_FUNCTION = re.compile(rf"(?<![\\A-Za-z])({FUNCTION_NAME})(?![a-z])")
"""A function's name without its backslash: the `sin` of `sin x`."""

_COMMAND_JOINED_TO_VARIABLE = re.compile(
    r"\\(sin|cos|tan|cot|sec|csc|log|ln|pi|cdot|times|pm|leq|geq)(?=[a-gi-z](?![a-z]))"
)
r"""A command that runs into a variable: the `\sin` of `\sinx`. An `h` is no variable here, because of `\sinh`."""

_LONG_RELATION = re.compile(r"\\(le|ge|ne)q\b")
r"""The longer name of a relation: `\leq` for `\le`."""

_CONJUNCTION = re.compile(r",? (?:and|or) ")
"""A word between the members of a list: the `, and ` of `1, 2, and 3`."""

_ARGUMENT = r"(\{(?:[^{}]|\{[^{}]*\})*\}|\\[a-z]+|\w)"
r"""A pattern that captures one argument of a command: `{x^{2}}`, `\pi`, `2`."""

_FRACTION = re.compile(rf"\\frac ?{_ARGUMENT} ?{_ARGUMENT}")
r"""A fraction, with or without braces: `\frac{1}{2}`, `\frac12`."""

_UNBRACED_ROOT = re.compile(r"\\sqrt ?(\d+|[a-z])")
r"""A root without braces: `\sqrt2`."""

_UNBRACED_SCRIPT = re.compile(r"([_^]) ?(-?\d+|[A-Za-z])")
"""An exponent or subscript without braces: the `^2` of `x^2`."""

_SPACE = re.compile(r"(\\[A-Za-z]+ (?=[A-Za-z])|\d (?=\d))| ")
r"""A space. Where it matters, as in `\pi r` and `2 1/2`, it is captured with what precedes it, to be kept."""


def normalise_formula(text: str) -> str:
    """Return the standard spelling of a plain formula, which is still LaTeX."""
    text = _DEGREE_SIGN.sub("", text)
    text = text.translate(_LATEX_FOR_SYMBOL)
    text = _TYPED_ROOT.sub(r"\\sqrt{\1\2}", text)
    text = text.replace("**", "^")
    text = _TYPED_FUNCTION.sub(r"\\\1", text)
    text = _COMMAND_JOINED_TO_VARIABLE.sub(r"\\\1 ", text)
    text = _LONG_RELATION.sub(r"\\\1", text)
    text = text.replace("bmatrix", "pmatrix")
    text = _CONJUNCTION.sub(",", text)
    text = _FRACTION.sub(lambda found: "\\frac" + _in_braces(found[1]) + _in_braces(found[2]), text)
    text = _UNBRACED_ROOT.sub(r"\\sqrt{\1}", text)
    text = _UNBRACED_SCRIPT.sub(r"\1{\2}", text)
    return _SPACE.sub(lambda found: found[1] or "", text)


def _in_braces(argument: str) -> str:
    return argument if argument.startswith("{") else "{" + argument + "}"

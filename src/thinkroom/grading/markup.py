"""Markdown and LaTeX in an answer: stripping what only formats it, and telling a formula from words.

Throughout this package, *plain* text is text that has been through `strip_markup`.
"""

import re
import unicodedata

from thinkroom.grading.reply import LONGEST

_LONGEST_STRIPPED = 4 * LONGEST
"""Longer text is left as it is, for speed. This is above LONGEST because markup can be most of a text's length."""
_WRAPPER_DEPTH = 3
r"""How many nested wrappers are removed, at one pass each: enough for `\boxed{\textbf{\text{7}}}`."""
_MOST_BRACES = 1000
"""The search for a closing brace gives up after so many others, or a reply full of open boxes would be slow."""

FUNCTION_NAME = r"(?:sqrt|sin|cos|tan|cot|sec|csc|log|ln|pi)"
"""A pattern for the names that are mathematics even without a backslash."""

_ASCII_LOOKALIKES = str.maketrans(
    {"−": "-", "–": "-", "‐": "-", "‑": "-", "－": "-", "⁄": "/", "\xa0": " ", "\u202f": " ", "\u2009": " ", "’": "'"}
    | dict(zip("０１２３４５６７８９ＡＢＣＤＥＦＧＨＩＪ（）", "0123456789ABCDEFGHIJ()", strict=True))
)
"""Unicode dashes, spaces and full-width digits, letters and brackets, with the ASCII character that each stands for."""

_THOUSANDS_SEPARATOR = re.compile(r"(?<=\d)\\,(?=\d{3}(?!\d))|,\\! ?")
r"""LaTeX between groups of digits: the `\,` of `9\,500`, the `,\!` of `9,\!500`."""

_FRACTION_CHARACTER = re.compile("[¼-¾⅐-⅞]")
"""A fraction that is one character: `½`."""

_BOLD_MARK = re.compile(r"(?<![\w)])\*\*|\*\*(?![\w(])|(?<!\w)__|__(?!\w)")
"""The marks around `**7**` or `__7__`, but not the power in `2**3`."""

_STYLED_FRAC = re.compile(r"\\[dtc]frac")
r"""The variants of `\frac`, such as `\dfrac`."""

_WRAPPER = re.compile(r"\\(?:text(?:bf|it|rm|normal)?|math(?:rm|bf|it|sf)|mbox|boxed|boldsymbol) ?\{([^{}]*)\}")
r"""A command that only styles its argument, which is captured: `\text{cm}`, `\mathbf{7}`."""

_RAISED_ORDINAL = re.compile(r"(?<=\d)\^\{? ?(st|nd|rd|th)\}?")
"""The raised ending of an ordinal: the `^{th}` of `4^{th}`."""

_MINUS_IN_WORDS = re.compile(r"(?i)(^|\bis |= )(?:negative|minus) (?=\d)")
"""A sign in words, with what precedes it captured: the `is negative ` of `x is negative 5`."""

_DELIMITER = re.compile(r"(\\\\)|\\(?:left|right|[bB]igg?[lr]?)(?![a-z])|\\!|\\[()\[\]]|\\?\$|`")
r"""Markup that takes no room: `$`, `\(`, `\left`, a backtick. A matrix's `\\` is captured so that it can be kept."""

_SPACING = re.compile(r"(\\\\)|\\[,;: ]|\\q?quad|\\displaystyle|~|\\$")
r"""Markup that reads as a space: `\,`, `\quad`, `~`. A matrix's `\\` is captured so that it can be kept."""

_ENCLOSED_NUMBER = re.compile(r"""[(\[{<"'“] ?-?\d+(?:[./]\d+)? ?[)\]}>"'”]""")
"""One number in brackets or quotes: `[12]`, `"1/2"`."""

_MATH_SIGN = re.compile(r"[\d\\^=+<>√π∞]|[a-z] ?[-/*] ?[a-z]\b|^-[a-z]$")
"""Something that every formula has: a digit, a backslash or an operator, as in `x^n`, `a/b` and `-x`."""

_PROSE_OR_NAME = re.compile(
    r"[A-Za-z']{2,}[,:]? [A-Za-z]{2,}\b"  # two words: She has 7
    rf"|\d*+(?!{FUNCTION_NAME})[A-Za-z]+\d\w*$"  # a name with a digit in it: H2O
)
"""An opening that shows a text to be no formula, whatever signs it holds."""

_MATH_WORD = re.compile(rf"{FUNCTION_NAME}|\band\b|\b[abcxyz]{{3}}\b")
"""Letters that may stand together in a formula: `sin`, the `and` of `1 and 2`, the product `xyz`."""

_WORD = re.compile(r"[^\W\d_]{3}")
"""Three letters in a row, in any script: `cat`."""

_COMMAND = re.compile(r"\\[A-Za-z]+")
r"""A LaTeX command: `\sqrt`."""

_BRACE_OR_ESCAPE = re.compile(r"\\.|[{}]", re.S)
r"""A brace, or an escaped character such as `\{`, which is matched so that it is not taken for a brace."""


def strip_markup(text: str) -> str:
    """Return the text without emphasis, math delimiters, spacing commands or a closing full stop."""
    if len(text) > _LONGEST_STRIPPED:
        return text.strip()
    text = text.translate(_ASCII_LOOKALIKES)
    text = text.replace("{,}", ",").replace("\\%", "%")
    text = _THOUSANDS_SEPARATOR.sub(",", text)
    text = _FRACTION_CHARACTER.sub(_expand_fraction, text)
    text = _BOLD_MARK.sub("", text)
    text = _STYLED_FRAC.sub(r"\\frac", text)
    for _ in range(_WRAPPER_DEPTH):
        text = _WRAPPER.sub(r" \1", text)
    text = _RAISED_ORDINAL.sub(r"\1", text)
    text = text.replace("\\boxed ", "")
    text = _MINUS_IN_WORDS.sub(r"\1-", text)
    text = _DELIMITER.sub(lambda found: found[1] or "", text)
    text = _SPACING.sub(lambda found: found[1] or " ", text)
    text = " ".join(text.split())
    text = text.lstrip("*").rstrip("*.,;:。 ").strip()
    if _ENCLOSED_NUMBER.fullmatch(text):
        return text[1:-1].strip()
    return text


def _expand_fraction(character: re.Match[str]) -> str:
    """Return `½` as ` 1/2`. The space keeps `2½` from becoming `21/2`."""
    return " " + unicodedata.normalize("NFKC", character[0]).replace("⁄", "/")


def is_formula(text: str) -> bool:
    """Return whether plain text is mathematics rather than words."""
    if not _MATH_SIGN.search(text) or _PROSE_OR_NAME.match(text):
        return False
    if "\\" in text:
        return True
    return not _WORD.search(_MATH_WORD.sub(" ", text))


def has_commands(text: str) -> bool:
    """Return whether the text holds a LaTeX command."""
    return _COMMAND.search(text) is not None


def brace_contents(text: str, start: int) -> str | None:
    """Return what lies between the brace at `start` and the brace that closes it, or None if none does."""
    depth = 0
    for count, token in enumerate(_BRACE_OR_ESCAPE.finditer(text, start)):
        if token[0] == "{":
            depth += 1
        elif token[0] == "}":
            depth -= 1
        if depth == 0:
            return text[start + 1 : token.start()]
        if count > _MOST_BRACES:
            break
    return None

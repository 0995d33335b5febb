"""Taking Markdown and LaTeX dressing off an answer, and one spelling for each formula."""

import re
import unicodedata

from thinkroom.grading.reply import LONGEST

_SIGNS = str.maketrans(
    {"−": "-", "–": "-", "‐": "-", "‑": "-", "－": "-", "⁄": "/", "\xa0": " ", "\u202f": " ", "\u2009": " ", "’": "'"}
    | {chr(0xFF10 + digit): str(digit) for digit in range(10)}
)
_SYMBOLS = str.maketrans(
    {"π": r"\pi ", "∞": r"\infty ", "×": r"\times ", "·": r"\cdot ", "±": r"\pm ", "≤": r"\le ", "≥": r"\ge "}
    | {"∪": r"\cup ", "²": "^2", "³": "^3", "÷": "/"}
)
_WRAPPER = re.compile(r"\\(?:text(?:bf|it|rm|normal)?|math(?:rm|bf|it|sf)|mbox|boxed|boldsymbol) ?\{([^{}]*)\}")
_SPACING = re.compile(r"(\\\\)|\\[,;: ]|\\q?quad|\\displaystyle|~|\\$")
_NOISE = re.compile(r"(\\\\)|\\(?:left|right|[bB]igg?[lr]?)(?![a-z])|\\!|\\[()\[\]]|\\?\$|`")
_BOLD = re.compile(r"(?<![\w)])\*\*|\*\*(?![\w(])|(?<!\w)__|__(?!\w)")
_VULGAR = re.compile("[¼-¾⅐-⅞]")
_DEGREES = re.compile(r"\^ ?(?:\{ ?\\circ ?\}|\\circ)|°|\\degree")
_ARGUMENT = r"(\{(?:[^{}]|\{[^{}]*\})*\}|\\[a-z]+|\w)"
_FRACTION = re.compile(rf"\\frac ?{_ARGUMENT} ?{_ARGUMENT}")
_BRACKETED = re.compile(r"""[(\[{<"'“] ?-?\d+(?:[./]\d+)? ?[)\]}>"'”]""")
_COMMAND = re.compile(r"\\[A-Za-z]+")
_FUNCTION = r"(?:sqrt|sin|cos|tan|cot|sec|csc|log|ln|pi)"


def undress(text: str) -> str:
    """The text without emphasis, math delimiters, spacing commands or a closing full stop."""
    if len(text) > 4 * LONGEST:
        return text.strip()
    text = text.translate(_SIGNS).replace("{,}", ",").replace("\\%", "%")
    text = re.sub(r"(?<=\d)\\,(?=\d{3}(?!\d))|,\\! ?", ",", text)
    text = _VULGAR.sub(lambda sign: " " + unicodedata.normalize("NFKC", sign[0]).replace("⁄", "/"), text)
    text = re.sub(r"\\[dtc]frac", r"\\frac", _BOLD.sub("", text))
    for _ in range(3):
        text = _WRAPPER.sub(r" \1", text)
    text = re.sub(r"(?<=\d)\^\{? ?(st|nd|rd|th)\}?", r"\1", text)
    text = re.sub(r"(?i)(^|\bis |= )(?:negative|minus) (?=\d)", r"\1-", text.replace("\\boxed ", ""))
    text = _NOISE.sub(lambda found: found[1] or "", text)
    text = _SPACING.sub(lambda found: found[1] or " ", text)
    text = " ".join(text.split()).lstrip("*").rstrip("*.,;:。 ").strip()
    return text[1:-1].strip() if _BRACKETED.fullmatch(text) else text


def formula(text: str) -> str:
    """One spelling for an undressed formula, which is still LaTeX."""
    text = _DEGREES.sub("", text).translate(_SYMBOLS)
    text = re.sub(r"(?:√|(?<![\\a-z])sqrt) ?(?:\(([^()]*)\)|(\d+|[a-z]))", r"\\sqrt{\1\2}", text).replace("**", "^")
    text = re.sub(rf"(?<![\\A-Za-z])({_FUNCTION})(?![a-z])", r"\\\1", text)
    text = re.sub(r"\\(sin|cos|tan|cot|sec|csc|log|ln|pi|cdot|times|pm|leq|geq)(?=[a-gi-z](?![a-z]))", r"\\\1 ", text)
    text = re.sub(r"\\(le|ge|ne)q\b", r"\\\1", text).replace("bmatrix", "pmatrix")
    text = re.sub(r",? (?:and|or) ", ",", text)
    text = _FRACTION.sub(lambda found: "\\frac" + _braced(found[1]) + _braced(found[2]), text)
    text = re.sub(r"\\sqrt ?(\d+|[a-z])", r"\\sqrt{\1}", text)
    text = re.sub(r"([_^]) ?(-?\d+|[A-Za-z])", r"\1{\2}", text)
    return re.sub(r"(\\[A-Za-z]+ (?=[A-Za-z])|\d (?=\d))| ", lambda found: found[1] or "", text)


def _braced(argument: str) -> str:
    return argument if argument.startswith("{") else "{" + argument + "}"


def is_formula(text: str) -> bool:
    """Whether undressed text is mathematics rather than words."""
    if not re.search(r"[\d\\^=+<>√π∞]|[a-z] ?[-/*] ?[a-z]\b|^-[a-z]$", text):
        return False
    if re.match(rf"[A-Za-z']{{2,}}[,:]? [A-Za-z]{{2,}}\b|\d*+(?!{_FUNCTION})[A-Za-z]+\d\w*$", text):  # prose; H2O
        return False
    if "\\" in text:
        return True
    return not re.search(r"[^\W\d_]{3}", re.sub(rf"{_FUNCTION}|\band\b|\b[abcxyz]{{3}}\b", " ", text))


def has_commands(text: str) -> bool:
    """Whether the text holds a LaTeX command."""
    return _COMMAND.search(text) is not None

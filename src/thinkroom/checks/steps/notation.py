"""Rewrite arithmetic in prose, Markdown or LaTeX into one plain notation, such as `S3 = 1200 * -2 = -2400`."""

import re

_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        # LaTeX's fonts: \text{Answer} -> Answer
        (r"\\(?:text|mathrm|mathbf|textbf)\{([^{}]{0,80})\}", r"\1"),
        # Variables: s3, S_3 and S_{3} -> S3
        (r"\b[Ss]_?\{?(\d{1,4})\}?", r"S\1"),
        # Fractions: \frac{1}{2} -> 1 / 2
        (r"\\[dt]?frac\{([^{}]{1,40})\}\{([^{}]{1,40})\}", r"\1 / \2"),
        # Operations: "2 x 3" and "2 times 3" -> 2 * 3, and likewise for the other three
        (r"\\times|\\cdot|[×·]|(?<=[\d)] )x(?= [-\d(S])|\b(?:times|multiplied by)\b", "*"),
        (r"\\div|÷|\bdivided by\b", "/"),
        (r"\bplus\b", "+"),
        (r"[−–]|\bminus\b", "-"),
        # Signs that lead to a result: \approx becomes "=", and \to becomes "->"
        (r"\\approx|≈", "="),
        (r"→|\\to\b|\\rightarrow", "->"),
        # Markup that says nothing: **, $, \[, \left and the like
        (r"\*\*|[$`&]|\\[][()]|\\[,;!]|\\left|\\right|\\\\", ""),
        # Thousands separators: 1,200 and 1{,}200 -> 1200
        (r"(?<=\d)(?:,|\{,\})(?=\d{3}\b)", ""),
        # Any white space within a line -> one space
        (r"[^\S\n]+", " "),
        # A line that begins with "=" goes on from the line above
        (r"\n ?=", " ="),
    )
]
"""Patterns and their replacements, in the order in which they must be applied."""


def plain_notation(text: str) -> str:
    """Return the text with one way to write each variable, operation and number, and with single spaces."""
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return text

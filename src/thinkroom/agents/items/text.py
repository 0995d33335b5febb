"""Cutting a text into words, paths and URLs, and giving each path or URL one spelling."""

import re
import string
from urllib.parse import unquote_to_bytes

URL = re.compile(rb"https?://[^\s\"<>\\`\]]{3,2000}")
"""A URL in prose, Markdown or JSON, such as `https://example.org/a?b=1`. It ends at a space, a quote or a bracket."""
URL_KEY_PREFIX = b"http://"
"""How the key of every URL begins, and that of no file."""


def _spaces_except(characters: str) -> bytes:
    """Return a table for `bytes.translate` that turns all of ASCII but the given characters into spaces.

    Translating and then splitting is much faster than finding words with a regular expression.
    """
    kept = {*characters.encode(), *range(128, 256)}
    return bytes(code if code in kept else ord(" ") for code in range(256))


_WORD_CHARACTERS = string.ascii_letters + string.digits
_NAME_CHARACTERS = _WORD_CHARACTERS + "_.@+-"
_ONLY_LOWER_CASE_WORDS = _spaces_except(_WORD_CHARACTERS).lower()
_ONLY_NAMES = _spaces_except(_NAME_CHARACTERS)
_ONLY_PATHS = _spaces_except(_NAME_CHARACTERS + "/")


def words_in(text: bytes) -> set[bytes]:
    """Return the distinct words of a text, in lower case."""
    return set(text.translate(_ONLY_LOWER_CASE_WORDS).split())


def split_into_names(text: bytes) -> list[bytes]:
    """Return the pieces of a text that could be the names of files. A slash parts two pieces."""
    return text.translate(_ONLY_NAMES).split()


def split_into_paths(text: bytes) -> list[bytes]:
    """Return the pieces of a text that could be paths."""
    return text.translate(_ONLY_PATHS).split()


def path_key(path: bytes) -> bytes:
    """Return a file's folder and name, which are the same whether its path is absolute or relative.

    Both `/repo/src/a.py` and `./src/a.py` give `src/a.py`, and `./a.py` gives `a.py`.
    """
    last_two = path.split(b"/")[-2:]
    return b"/".join([part for part in last_two if part.strip(b".")])


def url_key(url: bytes) -> bytes:
    """Return a URL without what varies between mentions of one page.

    For example, `https://www.Example.org/a%20b/#top` gives `http://example.org/a b`.
    """
    url = url.partition(b"#")[0]
    url = url.rstrip(b".,;:'*")  # the punctuation of the sentence around it
    if url.endswith(b")"):
        url = _without_unmatched_parentheses(url)
    address = unquote_to_bytes(url).lower().partition(b"://")[2]
    return URL_KEY_PREFIX + address.removeprefix(b"www.").rstrip(b"/")


def _without_unmatched_parentheses(url: bytes) -> bytes:
    """Drop the closing parentheses at a URL's end that it did not open, as in `(see http://a.org/Mars_(god))`."""
    unmatched = max(0, url.count(b")") - url.count(b"("))
    trailing = len(url) - len(url.rstrip(b")"))
    return url[: len(url) - min(unmatched, trailing)]

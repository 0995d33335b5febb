"""Which of the items that an agent has seen a text names."""

from collections.abc import Iterable
from functools import lru_cache

from thinkroom.agents.items.text import URL, URL_KEY_PREFIX, split_into_names, url_key, words_in
from thinkroom.agents.records import SearchItem

_TITLE_SHARE = 2 / 3
"""A text names a page if it has this share of the distinctive words of its title.

A higher share would miss paraphrases, and a lower one would match more by chance. The audit's `keep_null` measures
how often that happens.
"""
_FEWEST_TITLE_WORDS = 2
"""It must also have this many of them, since one word in common is too often chance."""


class ItemIndex:
    """A growing set of items, in which those that a text names are found in one pass over the text."""

    def __init__(self, items: Iterable[SearchItem] = ()) -> None:
        self.rank: dict[bytes, int] = {}
        """Each item's place in the order of arrival, by its key."""
        self._has_urls = False
        self._keys_by_name: dict[bytes, list[bytes]] = {}
        """The keys of the files that have each name, oldest first."""
        self._spellings: set[bytes] = set()
        """The names of the files, each also with the full stop that follows it at the end of a sentence."""
        self.add(items)

    def add(self, items: Iterable[SearchItem]) -> None:
        """Add those of the items that are new."""
        for item in items:
            if item.key in self.rank:
                continue
            self.rank[item.key] = len(self.rank)
            if item.key.startswith(URL_KEY_PREFIX):
                self._has_urls = True
            else:
                name = item.key.rpartition(b"/")[2]
                self._keys_by_name.setdefault(name, []).append(item.key)
                self._spellings.update((name, name + b"."))

    def named_in(self, text: bytes) -> set[bytes]:
        """Return the keys of the items whose URL or path is in the text."""
        keys: set[bytes] = set()
        if self._has_urls:
            keys.update(self.rank.keys() & map(url_key, URL.findall(text)))
        if self._keys_by_name:
            text, pieces = _unescape_and_split(text)
            names = {spelling.removesuffix(b".") for spelling in self._spellings.intersection(pieces)}
            for name in names:
                keys.update(self._files_meant_by(name, text))
        return keys

    def _files_meant_by(self, name: bytes, text: bytes) -> list[bytes]:
        """Return the keys of the files that a text means by a name that it holds, such as `a.py`."""
        keys = self._keys_by_name[name]
        named_with_folder = [key for key in keys if key != name and key in text]
        if named_with_folder:
            return named_with_folder
        if name in keys:  # a file that was listed with no folder
            return [name]
        times_under_a_folder = text.count(b"/" + name) - text.count(b" ./" + name)
        if text.count(name) > times_under_a_folder:  # a bare name means the latest file of that name
            return [keys[-1]]
        return []


def count_named(items: list[SearchItem], text: bytes) -> int:
    """Return how many of the items a text names: by URL, by path or by the words of a title."""
    keys = ItemIndex(items).named_in(text)
    has_titles = any(item.title_words for item in items)
    words = words_in(text) if has_titles else set()
    return sum(item.key in keys or _has_title(words, item.title_words) for item in items)


def _has_title(words: set[bytes], title_words: frozenset[bytes]) -> bool:
    shared = len(title_words & words)
    return shared >= _FEWEST_TITLE_WORDS and shared >= _TITLE_SHARE * len(title_words)


@lru_cache(1)  # one text is often looked up in several indexes in a row
def _unescape_and_split(text: bytes) -> tuple[bytes, list[bytes]]:
    """Return the text without JSON's escaped line ends, and its pieces that could be the names of files."""
    text = text.replace(b"\\n", b"  ")
    return text, split_into_names(text)

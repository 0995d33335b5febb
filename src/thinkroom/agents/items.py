"""The items that a search returns, and whether a text names them. Texts are UTF-8 bytes, for speed."""

import re
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import unquote_to_bytes

from thinkroom.agents.record import Item

_NAME_BYTES = frozenset(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.@+-") | set(range(128, 256))
_NAMES = bytes(code if code in _NAME_BYTES else 32 for code in range(256))
_PATHS = _NAMES[:47] + b"/" + _NAMES[48:]
_WORDS = bytes(code if code > 127 else ord(chr(code).lower()) if chr(code).isalnum() else 32 for code in range(256))
_URL = re.compile(rb"https?://[^\s\"<>\\`\]]{3,2000}")
_NUMBERED = re.compile(rb"^\d{1,3}\. \[(.{0,400}?)\]\((https?://\S{3,2000})\)", re.M)
_TITLED = re.compile(
    rb"[\"']title[\"']: ?[\"'](.{0,400}?)[\"'], ?[\"'](?:url|link)[\"']: ?[\"'](https?://[^\"']{3,2000})"
)
_LISTED = re.compile(rb"\n([\w@.+~/-]{1,400}+)(?=[:\r\n])")
_FILE = re.compile(rb"[^.]\.[A-Za-z][a-z0-9]{0,6}$")
_FILE_TOOL = re.compile(r"(?i)grep|glob|(?:search|find|list)_?(?:files?|dir|code)|(?:files?|code|codebase)_?search")
_COMMAND = re.compile(
    rb'"(?:cmd|command|keystrokes)": ?(?:\[(?:"[\w/-]{1,20}", ?){0,2})?"(?:cd [^&;"]{1,300}(?:&&|;) ?)?'
    rb"(?:rg|grep|find|fd|ag|git grep|git ls-files)\b"
)
_COMMON = frozenset(
    b"about after also from have into more over that their there these this what when where which with your "
    b"wikipedia home page news official site youtube facebook".split()
)


def search_kind(tool: str, arguments: bytes) -> str | None:
    if _FILE_TOOL.search(tool) or _COMMAND.search(arguments, 0, 600):
        return "files"
    return "web" if "search" in tool.lower() and tool != "ToolSearch" else None


def results_of(kind: str, text: bytes, asked: bytes) -> list[Item]:
    """`asked` is the turn that made the search."""
    if kind == "files":
        paths = dict.fromkeys(_LISTED.findall(b"\n" + text + b"\n"))
        return [Item(_tail(path)) for path in paths if _FILE.search(path[-9:])]
    titled = _NUMBERED.findall(text) or _TITLED.findall(text) or [(b"", url) for url in _URL.findall(text)]
    known = _words(asked) | _COMMON
    return [
        Item(_url(url), frozenset(word for word in _words(title) - known if len(word) > 3)) for title, url in titled
    ]


def references(text: bytes) -> list[Item]:
    """Everything in free text that looks like a URL or a file."""
    paths = dict.fromkeys(
        token.rstrip(b".") for token in _URL.sub(b" ", text).translate(_PATHS).split() if b"." in token
    )
    return [*(Item(_url(url)) for url in _URL.findall(text)), *(Item(_tail(p)) for p in paths if _FILE.search(p[-9:]))]


class Index:
    """Items in the order of their arrival."""

    def __init__(self, items: Iterable[Item] = ()) -> None:
        self.rank: dict[bytes, int] = {}
        self._by_name: dict[bytes, list[bytes]] = {}
        self._spellings: set[bytes] = set()
        self._urls = False
        self.add(items)

    @classmethod
    def of(cls, keys: Iterable[bytes]) -> "Index":
        return cls(map(Item, keys))

    def add(self, items: Iterable[Item]) -> None:
        for item in items:
            if item.key not in self.rank:
                self.rank[item.key] = len(self.rank)
                if item.key.startswith(b"http://"):
                    self._urls = True
                else:
                    self._by_name.setdefault(name := item.key.rpartition(b"/")[2], []).append(item.key)
                    self._spellings.update((name, name + b"."))

    def named(self, text: bytes) -> set[bytes]:
        """A file is named by its folder and name, or by its bare name, which means the latest file of that name."""
        found = self.rank.keys() & map(_url, _URL.findall(text)) if self._urls else set()
        if self._by_name:
            text, tokens = _tokens(text)
            for name in {token.removesuffix(b".") for token in self._spellings.intersection(tokens)}:
                keys = self._by_name[name]
                if exact := [key for key in keys if key != name and key in text]:
                    found.update(exact)
                elif name in keys or text.count(name) > text.count(b"/" + name) - text.count(b" ./" + name):
                    found.add(name if name in keys else keys[-1])
        return found


def carried(items: list[Item], turn: bytes) -> int:
    """How many a turn names: by URL or path, or by two thirds of a title's distinctive words, and two at least."""
    named, words = Index(items).named(turn), _words(turn) if any(item.title for item in items) else set()
    return sum(item.key in named or len(item.title & words) >= max(2, 2 * len(item.title) / 3) for item in items)


@lru_cache(1)  # one text is often looked up in several indexes
def _tokens(text: bytes) -> tuple[bytes, list[bytes]]:
    """The text without JSON's escaped line ends, and its words that could be names of files."""
    text = text.replace(b"\\n", b"  ")
    return text, text.translate(_NAMES).split()


def _words(text: bytes) -> set[bytes]:
    return set(text.translate(_WORDS).split())


def _tail(path: bytes) -> bytes:
    """The folder and name, which are the same whether a path is absolute or relative."""
    return b"/".join([part for part in path.split(b"/")[-2:] if part.strip(b".")])


def _url(url: bytes) -> bytes:
    url = url.partition(b"#")[0].rstrip(b".,;:'*")
    url = url[: len(url) - min(max(0, url.count(b")") - url.count(b"(")), len(url) - len(url.rstrip(b")")))]
    return b"http://" + unquote_to_bytes(url).lower().partition(b"://")[2].removeprefix(b"www.").rstrip(b"/")

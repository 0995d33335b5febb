"""Which tool calls are searches, and which items a search's result or a subagent's report holds.

Every repeat in these patterns has a limit, so that a huge line cannot make matching slow.
"""

import re
from typing import Literal

from thinkroom.agents.items.text import URL, path_key, split_into_paths, url_key, words_in
from thinkroom.agents.records import SearchItem

SearchKind = Literal["files", "web"]

_FILE_SEARCH_TOOL = re.compile(
    r"(?i)grep|glob|(?:search|find|list)_?(?:files?|dir|code)|(?:files?|code|codebase)_?search"
)
"""The name of a tool that lists files, such as `Grep`, `list_dir` or `codebase_search`."""
_FILE_SEARCH_COMMAND = re.compile(
    rb'"(?:cmd|command|keystrokes)": ?'  # the argument that holds the command
    rb'(?:\[(?:"[\w/-]{1,20}", ?){0,2})?'  # perhaps the start of a list, as in ["bash", "-lc",
    rb'"(?:cd [^&;"]{1,300}(?:&&|;) ?)?'  # perhaps a change of folder
    rb"(?:rg|grep|find|fd|ag|git grep|git ls-files)\b"
)
"""The JSON arguments of a shell tool that runs a search, such as `{"command": "cd src && rg TODO"}`."""
_COMMAND_BYTES = 600
"""How far into a tool's arguments a command is looked for. It comes early, and the arguments may be a whole file."""
_PATH_AT_LINE_START = re.compile(rb"\n([\w@.+~/-]{1,400}+)(?=[:\r\n])")
"""A path that fills a line or comes before a colon, such as `src/a.py` in `src/a.py:12:import os`."""
_EXTENSION = re.compile(rb"[^.]\.[A-Za-z][a-z0-9]{0,6}$")
"""The end of a file's name, such as `a.py`. It does not match `v1.2` or `os.ReadFile`."""
_EXTENSION_BYTES = 9
"""The most that `_EXTENSION` can match, so that only so much of a path need be searched."""
_NUMBERED_LINK = re.compile(rb"^\d{1,3}\. \[(.{0,400}?)\]\((https?://\S{3,2000})\)", re.M)
"""The title and URL in a numbered Markdown list, such as `1. [Mars](https://example.org/mars)`."""
_TITLE_AND_URL = re.compile(
    rb"[\"']title[\"']: ?[\"'](.{0,400}?)[\"'], ?[\"'](?:url|link)[\"']: ?[\"'](https?://[^\"']{3,2000})"
)
"""The title and URL in JSON or in a Python dict, such as `"title": "Mars", "url": "https://example.org/mars"`."""
_COMMON_TITLE_WORDS = frozenset(
    b"about after also from have into more over that their there these this what when where which with your "
    b"wikipedia home page news official site youtube facebook".split()
)
"""Words that are in so many titles that they point to no page."""
_SHORTEST_TITLE_WORD = 4
"""The bytes in the shortest word that can point to a page. Most shorter ones are words such as `the` and `of`."""


def search_kind(tool: str, arguments: bytes) -> SearchKind | None:
    """Return what a tool call searches, or None if it is no search."""
    if _FILE_SEARCH_TOOL.search(tool) or _FILE_SEARCH_COMMAND.search(arguments, 0, _COMMAND_BYTES):
        return "files"
    if "search" in tool.lower() and tool != "ToolSearch":  # with which Claude Code looks up its own tools
        return "web"
    return None


def items_in_result(kind: SearchKind, result: bytes, query: bytes) -> list[SearchItem]:
    """Return the items that a search returned. `query` is the text of the turn that made the search."""
    if kind == "files":
        return _files_among(_PATH_AT_LINE_START.findall(b"\n" + result + b"\n"))
    # A word that the agent had used itself is no sign that it read the title.
    ignored = words_in(query) | _COMMON_TITLE_WORDS
    return [SearchItem(url_key(url), _distinctive_words(title, ignored)) for title, url in _titles_and_urls(result)]


def items_in_text(text: bytes) -> list[SearchItem]:
    """Return everything in free text that looks like a URL or a file."""
    pages = [SearchItem(url_key(url)) for url in URL.findall(text)]
    pieces = split_into_paths(URL.sub(b" ", text))
    paths = [piece.rstrip(b".") for piece in pieces if b"." in piece]
    return pages + _files_among(paths)


def _files_among(paths: list[bytes]) -> list[SearchItem]:
    """Return an item for each distinct path that ends as the name of a file does."""
    return [SearchItem(path_key(path)) for path in dict.fromkeys(paths) if _EXTENSION.search(path[-_EXTENSION_BYTES:])]


def _titles_and_urls(result: bytes) -> list[tuple[bytes, bytes]]:
    """Return the pages that a web search lists. In a layout that is not known, their titles are empty."""
    for layout in (_NUMBERED_LINK, _TITLE_AND_URL):
        pages = layout.findall(result)
        if pages:
            return pages
    return [(b"", url) for url in URL.findall(result)]


def _distinctive_words(title: bytes, ignored: set[bytes]) -> frozenset[bytes]:
    return frozenset(word for word in words_in(title) - ignored if len(word) >= _SHORTEST_TITLE_WORD)

"""A server's address, which may hold a key in its user part, its path or its query."""

import hashlib
import re
from base64 import b64encode
from itertools import pairwise
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit, urlunsplit

from thinkroom.core.errors import InputError

_PUBLIC_PARAMETERS = ("api-version",)
"""Of a query, only these are shown. Azure cannot be called without this one."""
_NAMES_A_KEY = re.compile(r"key|token|secret|pass|auth|sig|code|credential", re.I)
"""Such a parameter does not change the replies, so stored ones outlast it."""
_PASTED_ROUTE = re.compile(r"/chat/completions$")
"""The end of an address that was copied whole from a provider's console."""
_HIDDEN = re.compile(r"hidden-[0-9a-f]{8}")
"""What stands for a query, or a part of a path, that may be a key. Its digits only tell two such addresses apart."""
_PLAIN_WORD = re.compile(r"[A-Za-z0-9]{1,7}|[A-Z]?[a-z]{1,15}|[0-9]{1,8}|v\d[a-z]+\d?")
"""A word that is too short or too readable to be a key: `v1`, `openai`, `20250514`, `v1beta1`."""
_KEY_PREFIX = re.compile(r"(sk|pk|gsk|xai|hf|nvapi|pat|tok)[-_]|.*(key|token|secret|password)", re.I)
_BEFORE_A_KEY = re.compile(r"(api[-_]?)?keys?|tokens?|secrets?", re.I)
_BEFORE_A_NAME = ("deployments", "projects", "locations", "endpoints", "models")
"""What follows these in the paths of Azure and Google is a name, however it looks."""
_BASE_URL_SETTING = re.compile(r"(?<=,base_url=)https?://[^,]*")


class Address:
    """A base URL, taken apart. A malformed one raises InputError."""

    def __init__(self, url: str) -> None:
        if not _is_http_url(url):
            raise InputError("The base URL is not an address such as http://localhost:8000/v1.")
        self._parts = urlsplit(url)
        self._path = _PASTED_ROUTE.sub("", self._parts.path.rstrip("/"))
        self.host = self._parts.hostname or ""
        self.query = dict(parse_qsl(self._parts.query, keep_blank_values=True))

    @property
    def base(self) -> str:
        """What an SDK adds its routes to. The query would swallow them, so it is passed apart."""
        return urlunsplit((self._parts.scheme, self._parts.netloc, self._path, "", ""))

    @property
    def server(self) -> str:
        """All that may choose what answers. Stored calls are found by a hash of it, and it is never shown."""
        choices = {name: value for name, value in self._private_query.items() if not _NAMES_A_KEY.search(name)}
        return self._with(self._path, urlencode(choices))

    @property
    def shown(self) -> str:
        """The address as plans, reports and the ledger hold it: without anything that may be a key."""
        keys = self._keys_in_path()
        path = "/".join(_hidden(part) if part in keys else part for part in self._path.split("/"))
        public = {name: value for name, value in self.query.items() if name in _PUBLIC_PARAMETERS}
        query = [urlencode(public)] if public else []
        if private := urlencode(self._private_query):
            query.append(private.rstrip("=") if _HIDDEN.fullmatch(private.rstrip("=")) else _hidden(private))
        return self._with(path, "&".join(query))

    @property
    def lacks_its_key(self) -> bool:
        """Whether it is a shown address, with a part hidden."""
        return any(map(_HIDDEN.fullmatch, [*self._path.split("/"), *self.query]))

    @property
    def secrets(self) -> list[str]:
        """All its parts that may be keys, as they were typed and as a server would decode them."""
        pairs = [pair.partition("=") for pair in self._parts.query.split("&")]
        in_query = [value or name for name, _, value in pairs if name not in _PUBLIC_PARAMETERS]
        user, password = self._parts.username or "", self._parts.password or ""
        typed = [user, password, *self._keys_in_path(), *in_query]
        secrets = [secret for each in typed for secret in (each, unquote(each)) if secret]
        if user or password:  # these travel in a header, in base64
            secrets.append(b64encode(unquote(f"{user}:{password}").encode(errors="replace")).decode())
        return secrets

    @property
    def _private_query(self) -> dict[str, str]:
        return {name: value for name, value in self.query.items() if name not in _PUBLIC_PARAMETERS}

    def _keys_in_path(self) -> list[str]:
        return [part for before, part in pairwise(self._path.split("/")) if _may_be_key(part, before)]

    def _with(self, path: str, query: str) -> str:
        host_and_port = self._parts.netloc.rpartition("@")[2]
        return urlunsplit((self._parts.scheme, host_and_port, path, query, ""))


def without_keys(model: str) -> str:
    """Return a model's name with its address as it is shown. Names that older releases stored may hold a key."""
    return _BASE_URL_SETTING.sub(lambda url: Address(url[0]).shown if _is_http_url(url[0]) else "", model)


def _may_be_key(part: str, before: str) -> bool:
    """Say whether a part of a path is to be hidden. It is, unless it reads as plain words."""
    if not part or before in _BEFORE_A_NAME or _HIDDEN.fullmatch(part) or _BEFORE_A_KEY.fullmatch(part):
        return False
    if _BEFORE_A_KEY.fullmatch(before) or _KEY_PREFIX.match(part):
        return True
    return not all(_PLAIN_WORD.fullmatch(word) for word in re.split(r"[-_.]", part) if word)


def _hidden(part: str) -> str:
    return "hidden-" + hashlib.sha256(part.encode(errors="replace")).hexdigest()[:8]


def _is_http_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:  # The address is malformed, or its port is not a number in range.
        return False

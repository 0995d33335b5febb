"""What every provider over HTTP shares: keys, and what a failed response means."""

import os
import re
import time
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from email.utils import parsedate_to_datetime
from importlib.util import find_spec
from typing import Any, TypeVar
from urllib.parse import urlsplit

import msgspec

from thinkroom.core.call import Request
from thinkroom.core.errors import InputError, ThinkroomError, missing_extra
from thinkroom.models.base import CallError, Model
from thinkroom.models.settings import Settings, public_url

T = TypeVar("T")
TIMEOUT = 600.0
"""The seconds to wait for a reply. Reasoning models can think for minutes."""

# What providers write in the body of an error, for a spent quota, a bad key, an unknown model and too long a prompt.
_QUOTA = re.compile(
    r"insufficient_quota|credit balance|billing_(error|hard_limit|not_active)|PerDay|usage limits", re.I
)
_BAD_KEY = re.compile(r"API_KEY_INVALID|API key not valid|invalid_api_key", re.I)
_NO_MODEL = re.compile(r"model_not_found|model .{0,80}(does not exist|not found)|(unknown|invalid) model", re.I)
_OVERFLOW = re.compile(
    r"context[_ ](length|size|window)|prompt is too long|input token count.{0,40}exceeds|request_too_large", re.I
)


class Remote(Model):
    """A model behind an HTTP API."""

    takes_schema = True
    default_url = ""
    url_env = ""
    """The environment variable that replaces `default_url`."""
    key_envs: tuple[str, ...] = ()
    """The environment variables that may hold the key, in order."""
    sdk: tuple[str, str] | None = None
    """The module that an extra installs, and that extra."""

    def __init__(self, name: str, settings: Settings) -> None:
        if self.sdk and not _is_installed(self.sdk[0]):
            raise missing_extra(f"{self.provider}/{name}", self.sdk[1])
        self.url = settings.base_url or os.environ.get(self.url_env) or self.default_url
        super().__init__(name, settings, public_url(self.url))
        self.official = self.endpoint == self.default_url
        self.timeout = settings.timeout or TIMEOUT
        self.key_names = (settings.key_env,) if settings.key_env else self.key_envs

    @property
    @abstractmethod
    def client(self) -> object:
        """The SDK's client, made on first use and kept until `close`, so that its connections are reused."""

    def prepare(self) -> None:
        with self.translated():
            _ = self.client

    def key(self) -> str:
        """Return the API key, or a stand-in for a server of the user's own, which may need none."""
        key = self._key_from_environment()
        if not key and self.key_names and (self.official or self.settings.key_env):
            raise InputError(f"{self.label} needs a key. Set {self.key_names[0]}, or name a server with --base-url.")
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"{self.key_names[0]} holds characters that no key has. Copy the key again.")
        return key or "no-key"

    def sampling(self, request: Request) -> dict[str, Any]:
        """Return the `temperature` and `top_p` to send. The model's settings win over the request's own."""
        own = given(temperature=request.field("temperature"), top_p=request.field("top_p"))
        return own | given(temperature=self.settings.temperature, top_p=self.settings.top_p)

    def with_extra_body(self, body: dict[str, Any]) -> dict[str, Any]:
        """Return a request's body with the fields of the setting `extra_body` merged into it."""
        return _merged(body, self.settings.extra_body or {})

    def refusal(self, status: int, body: str, headers: Mapping[str, str]) -> CallError:
        """Return the meaning of an error response. Bodies are matched first, since servers disagree on status codes."""
        said = f"HTTP {status}: {self.scrub(body)}"
        if status == 402 or (400 <= status < 500 and _QUOTA.search(body)):
            return CallError("fatal", f"the quota is spent ({said}). Add credit or wait for it to renew")
        if status in (401, 403) or _BAD_KEY.search(body):
            cure = f"Check {self.key_names[0]}" if self.key_names else "Check the server's access rules"
            return CallError("fatal", f"the key was refused ({said}). {cure}")
        if status == 404 or (status == 400 and _NO_MODEL.search(body)):
            return CallError("fatal", f"{self.endpoint} has no such model or route ({said}). Check the name and URL")
        if status == 429:
            return CallError("rate_limit", said, _retry_after(headers, body))
        if status == 413 or _OVERFLOW.search(body):
            return CallError("overflow", f"the prompt and cap pass the context; set --window or a lower cap ({said})")
        if status >= 500 or status in (408, 409):
            return CallError("lost" if status in (504, 524) else "server", said, _retry_after(headers, body))
        return CallError("rejected", said)

    @contextmanager
    def translated(self) -> Iterator[None]:
        """Turn whatever an SDK raises, its own errors, its HTTP library's or its parser's, into a CallError."""
        try:
            yield
        except (CallError, ThinkroomError):
            raise
        except Exception as error:
            raise self._explain(error) from None

    def decode(self, body: bytes, shape: type[T]) -> T:
        """Parse a JSON body into `shape`. One that does not fit may still have been billed, so it counts as lost."""
        try:
            return msgspec.json.decode(body, type=shape, strict=False)
        except (ValueError, RecursionError):
            raise CallError("lost", f"the response is malformed: {self.scrub(body.decode(errors='replace'))}") from None

    def _explain(self, error: Exception) -> CallError:
        """Classify an SDK's error. Of the requests with no response, only one that never connected is surely free."""
        cause: BaseException | None = error
        while cause is not None:
            response: Any = getattr(cause, "response", None)
            status = getattr(response, "status_code", 0) or getattr(response, "status", 0)
            if status >= 400:
                body = response.text if isinstance(response.text, str) else str(cause)
                return self.refusal(status, body, response.headers)
            if type(cause).__name__ in ("ConnectError", "ConnectTimeout", "ConnectionRefusedError"):
                return CallError("unreachable", f"cannot reach {self.endpoint}; check that the server is up")
            cause = cause.__cause__ or cause.__context__
        return CallError("lost", f"no usable response ({type(error).__name__}: {self.scrub(str(error))})")

    def scrub(self, text: str) -> str:
        """Return a server's words, short and without the secrets that it may have echoed."""
        parts = urlsplit(self.url)
        for secret in (self._key_from_environment(), parts.password, parts.query):
            if secret:
                text = text.replace(secret, "[key]")
        return " ".join(text.split())[:300]

    def _key_from_environment(self) -> str:
        for name in self.key_names:
            if key := os.environ.get(name, "").strip():
                return key
        return ""


def _is_installed(module: str) -> bool:
    """Say whether a module can be imported. Its parent is tried first, as `find_spec` raises where that is missing."""
    parent = module.partition(".")[0]
    return find_spec(parent) is not None and find_spec(module) is not None


def _merged(body: dict[str, Any], extra: dict[str, Any]) -> dict[str, Any]:
    merged = dict(body)
    for name, value in extra.items():
        are_objects = isinstance(value, dict) and isinstance(body.get(name), dict)
        merged[name] = _merged(body[name], value) if are_objects else value
    return merged


def given(**fields: Any) -> dict[str, Any]:
    """Return the fields that have a value: nothing is sent that the user did not ask for."""
    return {name: value for name, value in fields.items() if value is not None}


def _retry_after(headers: Mapping[str, str], body: str) -> float | None:
    """Return the seconds to wait, from Retry-After as a number or a date, or from Gemini's retryDelay."""
    number = r"\d{1,9}(?:\.\d+)?"
    if re.fullmatch(number, milliseconds := headers.get("retry-after-ms", "")):
        return float(milliseconds) / 1000
    if re.fullmatch(number, value := headers.get("retry-after", "")):
        return float(value)
    if delay := re.search(rf"retryDelay\W+({number})s", body):
        return float(delay[1])
    try:
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    except ValueError:
        return None

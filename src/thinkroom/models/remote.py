"""What every provider over HTTP shares: keys, bodies and errors."""

import json
import math
import os
from abc import abstractmethod
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any, TypeVar

import msgspec

from thinkroom.core.call import Reply, Request
from thinkroom.core.errors import InputError, ThinkroomError, missing_extra
from thinkroom.core.words import well_formed
from thinkroom.models import families
from thinkroom.models.address import Address
from thinkroom.models.base import CallError, Model
from thinkroom.models.log_probabilities import Acceptance
from thinkroom.models.refusals import Refusal
from thinkroom.models.settings import Settings

T = TypeVar("T")
TIMEOUT = 600.0
"""The seconds to wait for a reply. Reasoning models can think for minutes."""
SLOWEST_TOKENS_A_SECOND = 10
"""Unless `timeout` is set, a server that keeps sending gets the time to write its whole cap at this speed."""
CONNECTING_SECONDS = 0.25
"""Our limit is this much later than the SDK's, whose error tells a server that was never reached from a slow one."""
SHORTEST_SECRET = 4
"""A shorter part of an address, such as the `1` of `?v=1`, is no key, and would be found in every message."""
SERVING_CONCURRENCY = 1000
"""A server's calls in flight, unless the user says otherwise. Its callers wait for each, so it holds few back."""
SCORE_FIELDS = ("logprobs", "top_logprobs")
"""The fields that ask for log-probabilities. Where the user has set either, we set neither."""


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
        self.address = Address(settings.base_url or os.environ.get(self.url_env) or self.default_url)
        if self.address.lacks_its_key:
            raise InputError(
                f"The address of {self.provider}/{name} has a part that may be a key, and was not stored. "
                "Give the whole address again with --base-url."
            )
        super().__init__(name, settings, self.address.server)
        self.shown_address = self.address.shown
        self.official = self.address.server == self.default_url
        self.timeout = settings.timeout or TIMEOUT
        self.key_names = (settings.key_env,) if settings.key_env else self.key_envs
        self.acceptance = Acceptance()
        self.effort = self.nearest_effort()
        """The level that is sent."""
        if settings.effort and self.effort != settings.effort:
            self.notes.append(f"{name} has no effort={settings.effort}, so it runs at {self.effort}.")

    def nearest_effort(self) -> str | None:
        """Return the model's own level that is nearest to the setting, or None if that is not set."""
        return self.settings.effort and families.nearest_effort(self.name, self.settings.effort)

    @property
    def thinks(self) -> bool:
        return super().thinks if self.effort is None else self.effort != "none"

    @property
    def gives_log_probabilities(self) -> bool:
        if self.settings.logprobs is not None:
            return self.settings.logprobs
        return self.may_give_log_probabilities and not self.acceptance.is_ruled_out

    @property
    def may_give_log_probabilities(self) -> bool:
        """Whether it is worth asking for them, from what is known before any call."""
        return False

    def asks_for_score(self, request: Request) -> bool:
        """Say whether we add a request for log-probabilities to this call."""
        if self.user_sets_score_fields(request):
            return False
        if self.settings.logprobs is not None:
            return self.settings.logprobs
        return request.wants_score and self.gives_log_probabilities

    def user_sets_score_fields(self, request: Request) -> bool:
        """Say whether the user's own fields already settle whether log-probabilities are sent."""
        own = (request.fields or {}) | (self.settings.extra_body or {})
        return any(name in own for name in SCORE_FIELDS)

    async def send_for_score(self, request: Request, send: Callable[[Request, bool], Awaitable[Reply]]) -> Reply:
        """Return the reply of `send(request, with_score)`. If asking for a score may have failed it, send it plain.

        Servers word their refusals in many ways, so the plain call is the test: only if that is answered was the
        asking to blame. If it fails too, its error is just what the call would have had anyway.
        """
        if not self.asks_for_score(request):
            return await send(request, False)
        try:
            reply = await send(request, True)
        except CallError as error:
            if error.score_blame == "none" or self.settings.logprobs:
                raise
            failure = error
        else:
            self.acceptance.add_success()
            return reply
        # This is outside the handler, or `_explain` would take the first error for the cause of a second.
        reply = await send(request, False)
        self.acceptance.add_failure(failure)
        return reply

    def seconds_allowed(self, cap: int) -> float | None:
        return (self.settings.timeout or max(TIMEOUT, cap / SLOWEST_TOKENS_A_SECOND)) + CONNECTING_SECONDS

    @property
    @abstractmethod
    def client(self) -> object:
        """The SDK's client, made on first use and kept until `close`, so that its connections are reused."""

    def prepare(self) -> None:
        with self.translated():
            _ = self.client

    def prepare_to_serve(self) -> None:
        self.concurrency = SERVING_CONCURRENCY
        self.prepare()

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
        """Return the meaning of an error response."""
        refusal = Refusal(status, body, headers, said=f"HTTP {status}: {self.scrub(body)}")
        settings = given(**msgspec.structs.asdict(self.settings))
        meaning = refusal.meaning(self.shown_address, next(iter(self.key_names), None), settings)
        meaning.score_blame = refusal.score_blame(meaning.fault)
        is_lasting = meaning.fault in ("rejected", "fatal", "server")
        if self.settings.logprobs and meaning.score_blame == "named" and is_lasting:
            return CallError("fatal", f"it refuses the setting logprobs ({refusal.said}). Leave logprobs= out")
        return meaning

    def unreachable(self) -> CallError:
        """Return the error of a call that never connected."""
        return CallError("unreachable", f"cannot reach {self.shown_address}; check that the server is up")

    def error_in_reply(self, status: int, body: str) -> CallError:
        """Return the meaning of an error that came after a reply had begun. The model may have run, and be billed."""
        meaning = self.refusal(status, body, {})
        if meaning.fault != "server":
            return meaning
        lost = CallError("lost", str(meaning))
        if meaning.score_blame == "named":
            lost.score_blame = "named"
        return lost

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
            return msgspec.convert(read_json(body), shape, strict=False)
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
                return self.unreachable()
            cause = cause.__cause__ or cause.__context__
        return CallError("lost", f"no usable response ({type(error).__name__}: {self.scrub(str(error))})")

    def scrub(self, text: str) -> str:
        """Return a server's words, short and without the secrets that it may have echoed."""
        secrets = [self._key_from_environment(), *self.address.secrets]
        for secret in sorted(secrets, key=len, reverse=True):
            if len(secret) >= SHORTEST_SECRET:
                text = text.replace(secret, "[key]")
        return well_formed(" ".join(text.split())[:300])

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


def read_json(body: bytes) -> Any:
    """Parse a server's JSON. A bad byte or half a surrogate pair is replaced, as a cut-off reply may end in one.

    A number that JSON does not allow, such as a log-probability of `-Infinity`, becomes null.
    """
    try:
        return msgspec.json.decode(body)
    except ValueError:
        value = json.loads(body.decode(errors="replace"), parse_float=_finite, parse_constant=_finite)
        return msgspec.json.decode(well_formed(json.dumps(value, ensure_ascii=False)))


def _finite(text: str) -> float | None:
    number = float(text)
    return number if math.isfinite(number) else None


def read_usage(reported: object, shape: type[T]) -> T:
    """Return a reply's token counts as `shape`. Unreadable ones are unknown, which is no reason to lose the reply."""
    try:
        return msgspec.convert(reported or {}, shape, strict=False)
    except ValueError:
        return shape()


def given(**fields: Any) -> dict[str, Any]:
    """Return the fields that have a value: nothing is sent that the user did not ask for."""
    return {name: value for name, value in fields.items() if value is not None}

"""Errors as OpenAI's clients expect them."""

import math
import re
from dataclasses import dataclass, field
from typing import Any

from thinkroom.core.call import Reply
from thinkroom.core.words import well_formed

FINAL = {"x-should-retry": "false"}
"""The header that keeps an official client from sending a request again, which could buy a whole vote again."""
_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
_UPSTREAM_WORDS = re.compile(r"(?: \()?(HTTP \d+): .*|, the last with: .*", re.S)
"""One of our messages from where a provider's own words begin. They may quote a prompt, or a part of a key."""


@dataclass
class ApiError(Exception):
    """A request gets no completion. Its message is for the caller, and is never logged."""

    status: int
    code: str
    message: str
    param: str | None = None
    headers: dict[str, str] = field(default_factory=dict)

    @property
    def body(self) -> dict[str, Any]:
        """The JSON of the response."""
        kind = _TYPES.get(self.status, "server_error" if self.status >= 500 else "invalid_request_error")
        return {"error": {"message": well_formed(self.message), "type": kind, "param": self.param, "code": self.code}}


def bad_request(message: str, param: str | None = None) -> ApiError:
    """Return the error for a request that cannot be used."""
    return ApiError(400, "invalid_request", message, param)


def unsupported(param: str, cure: str) -> ApiError:
    """Return the error for a field that cannot be honoured."""
    return ApiError(400, "unsupported_parameter", f"This server does not take {param!r} here. {cure}", param)


def error_of(failed: Reply) -> ApiError:
    """Return the error for a request whose calls all ended as this one did."""
    if failed.finish == "no_room":
        return ApiError(400, "context_length_exceeded", "The request leaves no room for a reply in the plan's window.")
    if failed.fault == "overflow":
        return ApiError(400, "context_length_exceeded", f"The model refused the request: {failed.error}")
    if failed.fault == "rejected":
        return bad_request(f"The model refused the request: {failed.error}")
    if failed.fault == "rate_limit":
        wait = {"retry-after": str(math.ceil(failed.retry_after or 1))}
        return ApiError(429, "rate_limit_exceeded", "The model's provider is limiting requests.", headers=wait)
    if failed.fault == "fatal":
        message = "The model's provider refuses this server, as for a bad key or a spent quota. See the server's log."
        return ApiError(502, "upstream_refused", message, headers=FINAL)
    return ApiError(502, "upstream_unavailable", "The model gave no reply. See the server's log.", headers=FINAL)


def cause_for_log(failed: Reply) -> str | None:
    """Return why a call failed, without the provider's words, or None if that was its caller's doing."""
    if failed.fault in (None, "rejected", "overflow"):
        return None
    if failed.fault == "lost":
        return "a reply was late, broken off or unreadable"
    return _UPSTREAM_WORDS.sub(lambda said: f" ({said[1]})" if said[1] else "", failed.error or "").strip()

"""Who may call: whoever has the key, or with no key any program on this machine, but never a web page."""

import hmac
import ipaddress
import os
from collections.abc import Mapping
from urllib.parse import urlsplit

from thinkroom.core.errors import InputError
from thinkroom.server.errors import ApiError

KEY_VARIABLE = "THINKROOM_API_KEY"


def callers_key(host: str) -> str | None:
    """Return the key that callers must send. Raises InputError where there is none, and others could reach the host."""
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not key and not is_loopback(host):
        raise InputError(f"Anyone who can reach --host {host!r} could spend your money. Set {KEY_VARIABLE} to a key.")
    return key or None


def is_loopback(host: str) -> bool:
    """Say whether a name or an address surely stands for this machine. No name is looked up."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def check_access(headers: Mapping[str, str], key: str | None) -> None:
    """Raise ApiError unless a request with these headers may use the server."""
    if "origin" in headers:  # a browser adds it to whatever a page posts
        raise ApiError(403, "browser_refused", "Requests from web pages are refused. Call from your own backend.")
    if key is None:
        # A page whose own name has been pointed at this machine is not cross-origin, but its requests carry that name.
        if not is_loopback(_host_in(headers.get("host", ""))):
            raise ApiError(403, "host_refused", f"Call it as localhost or 127.0.0.1, or set {KEY_VARIABLE} on it.")
        return
    scheme, _, sent = headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not hmac.compare_digest(sent.strip().encode("latin-1"), key.encode()):
        message = f"The key is missing or wrong. Send the server's {KEY_VARIABLE} as the API key."
        raise ApiError(401, "invalid_api_key", message, headers={"www-authenticate": "Bearer"})


def _host_in(header: str) -> str:
    try:
        return urlsplit(f"//{header}").hostname or ""
    except ValueError:
        return ""

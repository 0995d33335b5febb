"""Chat completions for a server, sent with aiohttp.

The SDK's way through httpx takes several times the CPU for each call, and more as the calls in flight grow.
Its import alone would add a fifth to a server's memory. A test holds the address and the headers to the SDK's.
"""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any
from urllib.request import getproxies, proxy_bypass

import aiohttp
import msgspec
from msgspec.structs import replace
from yarl import URL

from thinkroom.core.call import Listener, Reply
from thinkroom.core.version import VERSION
from thinkroom.models.base import CallError
from thinkroom.models.openai_reply import reply_in
from thinkroom.models.openai_stream import StreamedCompletion
from thinkroom.models.remote import Remote
from thinkroom.models.streams import event_in, relaying

IDLE_SECONDS = 4
"""How long an idle connection is kept. Many servers close theirs after 5, and a call that meets that is lost."""
CONNECTING_SECONDS = 10
LONGEST_LINE = 2**24
"""In bytes, of one event in a stream. Some servers send a whole tool call or image as one."""
_HEADER_VARIABLES = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}


class DirectCalls:
    """One model's pool of connections. Replies keep the body that they came in."""

    def __init__(self, model: Remote, base_url: str, headers: dict[str, str]) -> None:
        self._model = model
        self._url = (URL(base_url) / "chat/completions").with_query(model.address.query)
        key = {} if self._url.user else {"Authorization": f"Bearer {model.key()}"}  # a password takes the key's place
        ours = {"Accept": "application/json", "Content-Type": "application/json", "User-Agent": f"thinkroom/{VERSION}"}
        self._headers = ours | key | _headers_in_environment() | headers
        proxies = {} if proxy_bypass(self._url.host or "") else getproxies()
        self._proxy = proxies.get(self._url.scheme) or proxies.get("all")
        self._session: aiohttp.ClientSession | None = None
        self._may_ask_for_usage = True

    async def send(self, body: dict[str, Any], listener: Listener | None) -> Reply:
        """Return the reply to a request. With a listener, it is streamed."""
        if listener is None:
            with self._model.translated():
                async with self._post(body) as response:
                    return self._reply_in(await response.read())

        if self._may_ask_for_usage:
            options = (body.get("stream_options") or {}) | {"include_usage": True}
            try:
                return await self._stream(body | {"stream_options": options}, listener)
            except CallError as error:
                if error.fault != "rejected" or "stream_options" not in str(error) or body.get("stream_options"):
                    raise
            self._may_ask_for_usage = False
        return await self._stream(body, listener)

    async def close(self) -> None:
        """Let go of the connections."""
        if self._session:
            await self._session.close()
        self._session = None

    async def _stream(self, body: dict[str, Any], listener: Listener) -> Reply:
        completion = StreamedCompletion()
        has_ended = False
        with relaying(listener) as relay, self._model.translated():
            async with self._post(body | {"stream": True}) as response:
                if response.content_type == "application/json":  # the server does not stream
                    return self._reply_in(await response.read())
                while line := await response.content.readline(max_line_length=LONGEST_LINE):
                    chunk = event_in(line)
                    has_ended |= line.startswith(b"data:") and line[5:].strip() == b"[DONE]"
                    if chunk.get("error"):
                        return self._reply_in(msgspec.json.encode(chunk))  # it raises what the error means
                    if chunk:
                        completion.add(chunk)
                        relay.send(chunk)
            if not has_ended and completion.finish_reason is None:
                raise CallError("lost", "the stream ended before the reply did")
            return self._reply_in(msgspec.json.encode(completion.whole()))

    def _reply_in(self, body: bytes) -> Reply:
        return replace(reply_in(self._model, body), original=body)

    @asynccontextmanager
    async def _post(self, body: dict[str, Any]) -> AsyncIterator[aiohttp.ClientResponse]:
        """Send a request, and yield its response unless that is an error."""
        self._session = self._session or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=IDLE_SECONDS),
            timeout=aiohttp.ClientTimeout(sock_connect=CONNECTING_SECONDS, sock_read=self._model.timeout),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers=self._headers,
            proxy=self._proxy,
        )
        try:
            response = await self._session.post(self._url, data=msgspec.json.encode(body), allow_redirects=False)
        except aiohttp.ClientConnectorCertificateError:
            cure = "Name a file of trusted ones in SSL_CERT_FILE"
            raise CallError("fatal", f"the certificate of {self._model.shown_address} is refused. {cure}") from None
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError):
            raise self._model.unreachable() from None
        async with response:
            if 300 <= response.status < 400:
                raise CallError("fatal", f"{self._model.shown_address} redirects. Give the address that it leads to")
            if response.status >= 400:
                text = (await response.read()).decode(errors="replace")
                raise self._model.refusal(response.status, text, response.headers)
            yield response


def _headers_in_environment() -> dict[str, str]:
    """Return the headers that the SDK takes from environment variables."""
    headers = {name: os.environ[variable] for name, variable in _HEADER_VARIABLES.items() if variable in os.environ}
    for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines():
        name, colon, value = line.partition(":")
        if colon:
            headers[name.strip()] = value.strip()
    return headers

"""One request's way from its body to the last byte of its reply."""

import asyncio
import traceback
from typing import Any

import msgspec
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Send

from thinkroom.server.asking import Body
from thinkroom.server.completions import Completion
from thinkroom.server.errors import FINAL, ApiError
from thinkroom.server.formats import Chunk, ReplyFormat
from thinkroom.server.notices import Notices
from thinkroom.server.services import Service

HUNG_UP = 499
"""The status that proxies log for a request whose caller left."""
KEEP_ALIVE_SECONDS = 1.0
"""A stream is never silent for longer. It begins only then or with its first piece, so a quick error has its status."""
KEEP_ALIVE = b": keep-alive\n\n"
_STREAM_HEADERS = [
    (b"content-type", b"text/event-stream; charset=utf-8"),
    (b"cache-control", b"no-cache"),
    (b"x-accel-buffering", b"no"),  # or nginx would hold the pieces back
]


def json_response(body: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    """Return a response with this JSON."""
    return Response(msgspec.json.encode(body), status, headers, "application/json")


def error_response(error: ApiError) -> Response:
    """Return the response for an error."""
    return json_response(error.body, error.status, error.headers)


class Exchange:
    """Has a service answer a request, and stops it if the caller hangs up."""

    def __init__(self, request: Request, send: Send, reply_format: ReplyFormat, notices: Notices) -> None:
        self._request = request
        self._send = send
        self._format = reply_format
        self._notices = notices
        self._pieces: list[Chunk] = []
        self._news = asyncio.Event()
        self._has_begun = False
        self._is_over = False

    async def answer(self, service: Service, body: Body) -> int:
        """Send the reply, and return the status of the request."""
        is_streamed = bool(body.get("stream"))
        work = asyncio.create_task(service.complete(body, self._listen if is_streamed else None))
        hanging_up = asyncio.ensure_future(self._request.receive())  # after the body, nothing else can come
        for task in (work, hanging_up):
            task.add_done_callback(lambda _: self._news.set())
        try:
            while not work.done():
                if hanging_up.done():
                    return HUNG_UP
                await (self._pass_news_on() if is_streamed else self._news.wait())
            await self._finish(work.result(), is_streamed)
        except Exception as error:
            return await self._fail(error if isinstance(error, ApiError) else unexpected(error, self._notices))
        finally:
            self._is_over = True
            work.cancel()
            hanging_up.cancel()
        return 200

    def _listen(self, chunk: Chunk) -> bool:
        self._pieces.append(chunk)
        self._news.set()
        return not self._is_over

    async def _pass_news_on(self) -> None:
        """Wait for pieces and send them, or after a while a sign of life."""
        try:
            async with asyncio.timeout(KEEP_ALIVE_SECONDS):
                await self._news.wait()
        except TimeoutError:
            await self._begin()
            await self._write(KEEP_ALIVE)
        self._news.clear()
        await self._send_pieces()

    async def _send_pieces(self) -> None:
        if self._pieces:
            await self._begin()
            pieces, self._pieces = self._pieces, []
            await self._write(b"".join(map(self._format.piece, pieces)))

    async def _finish(self, completion: Completion, is_streamed: bool) -> None:
        if not is_streamed:
            await self._respond(json_response(self._format.whole(completion)))
            return
        await self._begin()
        await self._send_pieces()
        await self._write(self._format.ending(completion), is_last=True)

    async def _fail(self, error: ApiError) -> int:
        if self._has_begun:
            await self._write(self._format.failure(error), is_last=True)
        else:
            await self._respond(error_response(error))
        return error.status

    async def _respond(self, response: Response) -> None:
        await response(self._request.scope, self._request.receive, self._send)

    async def _begin(self) -> None:
        if not self._has_begun:
            self._has_begun = True
            await self._send({"type": "http.response.start", "status": 200, "headers": _STREAM_HEADERS})
            await self._write(self._format.opening())

    async def _write(self, events: bytes, is_last: bool = False) -> None:
        if events or is_last:
            message: dict[str, Any] = {"type": "http.response.body", "body": events, "more_body": not is_last}
            await self._send(message)


def unexpected(error: Exception, notices: Notices) -> ApiError:
    """Log where an unforeseen error came from, but not its message, which may quote a prompt."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    notices.warn(f"A request failed with {type(error).__name__} in {place.name}, {place.filename}:{place.lineno}.")
    return ApiError(500, "internal_error", "The server failed on this request. See its log.", headers=FINAL)

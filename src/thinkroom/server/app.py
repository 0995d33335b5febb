"""The routes."""

import time
from collections.abc import Sequence
from typing import Any

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from thinkroom.server import asking
from thinkroom.server.access import check_access
from thinkroom.server.bodies import read_body
from thinkroom.server.chat_api import ChatFormat
from thinkroom.server.errors import ApiError
from thinkroom.server.exchange import HUNG_UP, Exchange, error_response, json_response, unexpected
from thinkroom.server.formats import ReplyFormat
from thinkroom.server.responses_api import ResponsesFormat
from thinkroom.server.services import Service, Shared
from thinkroom.server.spending import RenewingLimit

MOST_OPEN = 1000
"""The requests that may be open at once, whether they wait for their turn or for a model."""
ROUTES = "POST /v1/chat/completions, POST /v1/responses, GET /v1/models, GET /healthz and GET /metrics"


class Site:
    """A server's services, and the handlers of its routes."""

    def __init__(self, services: Sequence[Service], shared: Shared, key: str | None) -> None:
        self._services = {service.name: service for service in services}
        self._shared = shared
        self._key = key
        self._started = int(time.time())
        self._open = 0
        shared.metrics.open_requests.set_function(lambda: self._open)

    def application(self) -> Starlette:
        """Return the ASGI application."""
        routes = [
            Route("/v1/chat/completions", _Answering(self, ChatFormat), methods=["POST"]),
            Route("/v1/responses", _Answering(self, ResponsesFormat), methods=["POST"]),
            Route("/v1/models", self._models),
            Route("/v1/models/{name:path}", self._model),
            Route("/healthz", _health),
            Route("/metrics", self._metrics),
        ]
        return Starlette(routes=routes, exception_handlers={ApiError: _refusal, HTTPException: _no_such_route})

    async def answer(self, request: Request, send: Send, reply_format: type[ReplyFormat]) -> None:
        """Answer a request for a completion or a response, and count it."""
        started = time.perf_counter()
        name = ""
        self._open += 1
        try:
            check_access(request.headers, self._key)
            if self._open > MOST_OPEN:
                message = f"{MOST_OPEN:,} requests are open already. Try again soon."
                raise ApiError(429, "queue_full", message, headers={"retry-after": "1"})
            body = await read_body(request)
            chat = asking.checked(reply_format.as_chat(body))
            service = self._service(chat.get("model"))
            name = service.name
            exchange = Exchange(request, send, reply_format(body, name, service.passes_through), self._shared.notices)
            status = await exchange.answer(service, chat)
        except ClientDisconnect:
            status = HUNG_UP
        except Exception as error:
            refusal = error if isinstance(error, ApiError) else unexpected(error, self._shared.notices)
            await error_response(refusal)(request.scope, request.receive, send)
            status = refusal.status
        finally:
            self._open -= 1
        self._shared.metrics.requests.labels(name, status).inc()
        if status == 200:
            self._shared.metrics.seconds.labels(name).observe(time.perf_counter() - started)

    def _service(self, name: str | None) -> Service:
        """Return the service that a request's `model` picks. Where there is only one, any name does."""
        if len(self._services) == 1:
            return next(iter(self._services.values()))
        name = name or ""
        service = self._services.get(name) or self._services.get(name.partition("/")[2])
        if service is None:
            message = f"There is no model {name[:100]!r} here. Name one of: {', '.join(self._services)}."
            raise ApiError(404, "model_not_found", message, "model")
        return service

    def _described(self, service: Service) -> dict[str, Any]:
        return {"id": service.name, "object": "model", "created": self._started, "owned_by": "thinkroom"}

    async def _models(self, request: Request) -> Response:
        check_access(request.headers, self._key)
        return json_response({"object": "list", "data": list(map(self._described, self._services.values()))})

    async def _model(self, request: Request) -> Response:
        check_access(request.headers, self._key)
        return json_response(self._described(self._service(request.path_params["name"])))

    async def _metrics(self, request: Request) -> Response:
        check_access(request.headers, self._key)
        spend = self._shared.runtime.spend
        if isinstance(spend, RenewingLimit):
            self._shared.metrics.spend_used.set(await spend.used() / spend.limit.value if spend.limit.value else 1)
        return Response(generate_latest(self._shared.metrics.registry), media_type=CONTENT_TYPE_LATEST)


class _Answering:
    """A route that writes its own response, as it must notice a hang-up before there is one."""

    def __init__(self, site: Site, reply_format: type[ReplyFormat]) -> None:
        self._site = site
        self._format = reply_format

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._site.answer(Request(scope, receive), send, self._format)


async def _health(_: Request) -> Response:
    return json_response({"status": "ok"})


async def _refusal(_: Request, error: Exception) -> Response:
    assert isinstance(error, ApiError)
    return error_response(error)


async def _no_such_route(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    message = f"thinkroom does not serve {request.method} {request.scope['path'][:100]}. It serves {ROUTES}."
    return error_response(ApiError(error.status_code, "unknown_route", message, headers=dict(error.headers or {})))

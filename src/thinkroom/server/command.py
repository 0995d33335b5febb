"""Running the server until it is told to stop."""

import asyncio
import gc
import signal
import socket
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

import uvicorn

from thinkroom.core.errors import InputError, ThinkroomError
from thinkroom.core.words import printable
from thinkroom.runtime.deployment import CLOSING_SECONDS
from thinkroom.runtime.log import LOG
from thinkroom.server.access import callers_key, is_loopback
from thinkroom.server.app import Site
from thinkroom.server.options import ServeOptions
from thinkroom.server.services import Service, Shared
from thinkroom.server.setup import models_of, open_services, open_shared
from thinkroom.server.spending import RenewingLimit

WAITING_CONNECTIONS = 2048
IDLE_SECONDS = 75
"""How long an idle connection is kept. It is longer than load balancers keep theirs, so that they close first."""
OPEN_FILES = 65536
"""Each open request holds a socket, and so does each of its calls. Many systems allow only 1,024 unless asked."""


class Server:
    """A site on a socket. Making it checks the options and takes the port; `run` serves until `stop` or a signal."""

    def __init__(self, options: ServeOptions) -> None:
        key = callers_key(options.host)
        self._options = options
        self._shared = open_shared(options)
        self._services = open_services(options, self._shared)
        self._socket = _listening_socket(options.host, options.port)
        port = self._socket.getsockname()[1]
        self.url = f"http://[{options.host}]:{port}/v1" if ":" in options.host else f"http://{options.host}:{port}/v1"
        self._config = uvicorn.Config(
            Site(self._services, self._shared, key).application(),
            lifespan="off",
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            ws="none",
            backlog=WAITING_CONNECTIONS,
            timeout_keep_alive=IDLE_SECONDS,
        )
        self._uvicorn = uvicorn.Server(self._config)

    def run(self) -> None:
        """Serve, and return once the requests that were in flight at the end are answered."""
        runner = asyncio.Runner(loop_factory=self._config.get_loop_factory())
        with self._socket, _on_signals(self.stop), runner:
            runner.run(self._serve())

    def stop(self) -> None:
        """Take no more requests. It may be called from any thread."""
        self._uvicorn.should_exit = True

    async def _serve(self) -> None:
        shared = self._shared
        try:
            _refuse_to_call_itself(self._services, self._socket.getsockname()[1])
            if shared.record:
                await shared.record.database.require_writable()
            for line in _opening_lines(self.url, self._services, shared, self._options):
                LOG.info("%s", printable(line))
            await self._uvicorn.serve([self._socket])
        finally:
            await shared.runtime.close(grace=CLOSING_SECONDS)  # for calls whose callers have hung up
            if shared.record:
                await shared.record.database.aclose()
            if isinstance(shared.runtime.spend, RenewingLimit):
                await shared.runtime.spend.close()


def serve(options: ServeOptions) -> None:
    """Serve until SIGTERM or Ctrl-C."""
    _allow_many_files()
    server = Server(options)
    gc.freeze()  # all that is loaded stays, and the collector need not walk it while requests wait
    server.run()


def _opening_lines(url: str, services: Sequence[Service], shared: Shared, options: ServeOptions) -> Iterator[str]:
    for service in services:
        yield f"{service.name}: {service.summary}."
    if shared.record:
        yield f"Requests and replies are recorded in {options.ledger}, up to {options.record_limit}."
    if shared.runtime.spend.limit:
        yield f"It spends at most {shared.runtime.spend}."
    yield f"Serving at {url}. Make that your client's base URL."


def _listening_socket(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listening = socket.create_server((host, port), family=family, backlog=WAITING_CONNECTIONS)
    except OSError as error:
        raise ThinkroomError(f"Cannot listen on {host}:{port}: {error.strerror}. Check --host and --port.") from None
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening


def _refuse_to_call_itself(services: Sequence[Service], port: int) -> None:
    """Raise InputError for a model whose address is this server's, as when its shell has the callers' base URL."""
    for model in models_of(services):
        address = urlsplit(model.shown_address)
        if address.port == port and is_loopback(address.hostname or ""):
            raise InputError(
                f"{model.name} is at {model.shown_address}, which is this server. "
                "Give the model's own address with --base-url, or unset OPENAI_BASE_URL here."
            )


@contextmanager
def _on_signals(stop: Callable[[], None]) -> Iterator[None]:
    """Handle the signals that come before and after Uvicorn's own handling.

    It raises a signal again once it has stopped, which would otherwise end the process before the record is closed.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    earlier = {number: signal.signal(number, lambda *_: stop()) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def _allow_many_files() -> None:
    with suppress(ImportError, ValueError, OSError):  # Windows has no such limit, and macOS may refuse so many
        import resource

        allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = OPEN_FILES if most == resource.RLIM_INFINITY else min(OPEN_FILES, most)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, wanted), most))

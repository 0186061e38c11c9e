"""The whole service on one event loop: the robots' stream and HTTP."""

import asyncio
import gc
import os
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, closing, contextmanager
from dataclasses import dataclass

import uvicorn
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pilotage.api import pairings
from pilotage.api.app import make_app
from pilotage.api.guard import Guard
from pilotage.controllers.registry import make_controller
from pilotage.runtime.addresses import Address, is_loopback, parse_address
from pilotage.runtime.fleet import Fleet, Journal
from pilotage.runtime.keys import Keyring, keys_folder
from pilotage.runtime.logs import logger
from pilotage.runtime.settings import Settings
from pilotage.runtime.store import Store
from pilotage.runtime.stream import Stream
from pilotage.runtime.warmup import warm_up
from pilotage_protocol.errors import PilotageError

MAX_WEBSOCKET_BYTES = 1024


@dataclass(frozen=True)
class Service:
    url: str
    stream_address: str
    fleet: Fleet


class _HttpServer(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are not for uvicorn: the robots must be stopped before HTTP winds down."""
        yield


@asynccontextmanager
async def serving(settings: Settings, journal: Journal = lambda name, entry: None) -> AsyncIterator[Service]:
    """Entered once robots are accepted, though HTTP answers sooner. On leaving, the robots stop first."""
    make_controller(settings.controller)  # A wrong name is refused before anything listens.
    address = parse_address(settings.http, "http")
    async with AsyncExitStack() as stack:
        listener = stack.enter_context(_listen(address))
        store = await stack.enter_async_context(aclosing(Store(settings.data_dir)))
        keyring = Keyring(keys_folder(settings.data_dir)) if settings.needs_keys else None
        stream = stack.enter_context(closing(Stream(settings.stream, keyring)))
        fleet = Fleet(settings, stream, store, journal)
        stack.callback(fleet.shut_down)  # In case HTTP cannot start.
        app = make_app(fleet)
        app.include_router(pairings.router)
        server = _HttpServer(_configure(Guard(_durable(app, store), keyring), settings))
        port = listener.getsockname()[1]
        url = f"{'https' if settings.tls_cert else 'http'}://{address.host}:{port}"
        if keyring:
            stack.enter_context(keyring.announcing(url, port))
        http = asyncio.create_task(server.serve([listener]))
        try:
            logger.info("HTTP on %s, robots on %s", url, stream.address)
            if keyring:
                logger.info("robots need `pilotage pair NAME`, and HTTP a token from %s", keyring.folder)
            if not (settings.tls_cert or is_loopback(address.host)):
                logger.warning("HTTP is not encrypted, so tokens can be overheard; see --tls-cert")
            await warm_up()
            # What start-up made lives for ever; a full collection that walked it would stall several frames.
            gc.collect()
            gc.freeze()
            fleet.ready = True
            logger.info("ready")
            yield Service(url, stream.address, fleet)
        finally:
            fleet.shut_down()
            app.state.closing.set()
            server.should_exit = True
            await http
            logger.info("shut down")


def _durable(app: ASGIApp, store: Store) -> ASGIApp:
    """No answer tells of a goal or a stop that a crash could still undo. The robot has been told already."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_once_saved(message: Message) -> None:
            if message["type"] == "http.response.start" and (
                scope["method"] != "GET" or "/goals" in scope["path"]
            ):
                await store.settle()
            await send(message)

        await app(scope, receive, send_once_saved)

    return serve


def _configure(app: Guard, settings: Settings) -> uvicorn.Config:
    config = uvicorn.Config(
        app,
        lifespan="off",
        ws_max_size=MAX_WEBSOCKET_BYTES,
        ws_per_message_deflate=False,
        log_config=None,
        access_log=False,
        proxy_headers=False,
        timeout_graceful_shutdown=1,
        ssl_certfile=settings.tls_cert,
        ssl_keyfile=settings.tls_key,
    )
    try:
        config.load()
    except OSError as error:
        raise PilotageError(
            f"cannot use the TLS certificate {settings.tls_cert} with its key: {error}"
        ) from None
    return config


def _listen(address: Address) -> socket.socket:
    family = socket.AF_INET6 if address.is_ipv6 else socket.AF_INET
    try:
        listener = socket.create_server((address.host.strip("[]"), address.port), family=family)
    except OSError as error:
        raise PilotageError(f"cannot listen for HTTP on {address}: {os.strerror(error.errno or 0)}") from None
    # Connections inherit this, which asyncio sets only on listeners that it makes itself.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener

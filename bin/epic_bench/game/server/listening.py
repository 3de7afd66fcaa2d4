"""Runs a model as a GAME Predictor, in the foreground, until the process is told to end."""

import logging
import signal
import sys
import threading
from http import HTTPStatus
from typing import Any, cast

from waitress import wasyncore
from waitress.channel import HTTPChannel
from waitress.server import BaseWSGIServer, create_server
from waitress.task import ErrorTask

from epic_bench.errors import InputError
from epic_bench.game import wire
from epic_bench.game.naming import versioned_name
from epic_bench.game.server.answer import Predictor
from epic_bench.game.server.app import create_app, error_body, oversized_body
from epic_bench.game.server.request import RefusalError
from epic_bench.game.server.settings import ServerSettings
from epic_bench.scoring.cores import keep_freed_memory

# The bytes of one call to a socket. The calls are then few, and each copy stays in the processor's cache.
_PIECE_BYTES = 2**18
# A body up to this many times the limit is still read, since its sender would otherwise see only a reset.
_OVERSIZE_FACTOR = 4


def serve(predictor: Predictor, host: str, port: int, settings: ServerSettings) -> None:
    """Answers requests until the process ends. Once it listens, it prints its address on standard error.

    Port 0 takes any free port.
    """
    name = versioned_name(predictor.name)
    exit_on_term()
    keep_freed_memory()
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # Waiting for the model is normal.
    sockets: dict[int, Any] = {}
    try:
        create_server(
            create_app(predictor, settings),
            map=sockets,
            host=host,
            port=port,
            max_request_body_size=_OVERSIZE_FACTOR * settings.max_body_bytes,
            # Never spill to disk: under `apptainer run --containall`, /tmp holds a few megabytes.
            inbuf_overflow=sys.maxsize,
            outbuf_overflow=sys.maxsize,
            recv_bytes=_PIECE_BYTES,
        )
    except (OSError, ValueError) as fault:
        raise InputError(f"cannot listen on {host} port {port}: {fault}") from fault
    for listener in sockets.values():
        if isinstance(listener, BaseWSGIServer):
            listener.channel_class = _channel_class(name, settings)
            address, bound_port = listener.getsockname()
            print(f"{name} listens on {wire.base_url(address, bound_port)}", file=sys.stderr, flush=True)
    # Unlike the server's own `run`, this does not wait for a busy model when told to end.
    wasyncore.loop(timeout=1, map=sockets)


def exit_on_term() -> None:
    """Makes SIGTERM end the process. A container's first process ignores that signal without a handler."""
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))


def _channel_class(name: str, settings: ServerSettings) -> type[HTTPChannel]:
    """Returns a Waitress connection class that sends errors as GAME's JSON, with the Predictor's `name`.

    Waitress refuses some requests itself, before the application sees them, and would do so in plain text.
    """

    class JsonErrorTask(ErrorTask):
        """Waitress's own refusal of a request."""

        def execute(self) -> None:
            """Writes the refusal in JSON, and closes the connection."""
            error = cast(Any, self.request).error
            is_too_large = error.code == HTTPStatus.REQUEST_ENTITY_TOO_LARGE
            refusal = oversized_body(settings) if is_too_large else RefusalError(error.code, error.body)
            body = error_body(name, refusal)
            self.status = f"{refusal.status} {HTTPStatus(refusal.status).phrase}"
            self.response_headers = [("Content-Type", wire.JSON), ("Connection", "close")]
            self.close_on_finish = True
            self.content_length = len(body)
            self.write(body)

    class Channel(HTTPChannel):
        """A connection that refuses in JSON, and sends in large pieces."""

        error_task_class = JsonErrorTask

        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options)
            self.sendbuf_len = _PIECE_BYTES

    return Channel

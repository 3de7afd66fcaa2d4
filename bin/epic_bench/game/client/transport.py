"""One HTTP exchange with a server that is not trusted to be quick, brief or alive."""

import ipaddress
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager, suppress
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import requests
import urllib3

_CHUNK_BYTES = 2**23
_LIFE_CHECK_SECONDS = 1.0


class Response(NamedTuple):
    """An HTTP response. Its `media_type` is in lower case, and has no parameters such as a charset."""

    status: int
    media_type: str
    body: bytes


class _Session(requests.Session):
    """A session that follows no redirect."""

    def get_redirect_target(self, resp: requests.Response) -> None:
        """Returns None always. `allow_redirects=False` would still read a redirect's whole body."""


def exchange(
    url: str,
    body: bytes | None,
    headers: Mapping[str, str],
    seconds: float,
    max_bytes: int,
    is_alive: Callable[[], bool],
    turn: AbstractContextManager[object],
) -> Response:
    """POSTs `body`, or GETs if that is None, and returns the response.

    The lock `turn` is held until the reply's headers arrive. The deadline is `seconds` after the lock is
    acquired. The reply's body is cut off once it has more than `max_bytes`. Raises `TimeoutError` at the
    deadline, and `ConnectionError` if the connection fails or `is_alive` returns False.

    A socket's timeout starts again with every byte, so the work is done in a thread that can be abandoned.
    """
    response_begun: Future[requests.Response] = Future()  # done once the headers have arrived
    outcome: Future[Response] = Future()  # done once the body has arrived, or the exchange has failed
    method = "GET" if body is None else "POST"
    # Longer than the deadline, so that it only ends a thread which has been left behind.
    socket_timeout = seconds + _LIFE_CHECK_SECONDS

    def send_and_read() -> None:
        """Makes the exchange, and puts its response or its fault into `outcome`."""
        try:
            with _Session() as session:
                session.trust_env = not _is_local(url)  # a proxy cannot reach this machine's loopback
                session.headers.update({"Accept-Encoding": "identity", **headers})
                with session.request(method, url, data=body, stream=True, timeout=socket_timeout) as response:
                    response_begun.set_result(response)
                    outcome.set_result(_read(response, max_bytes))
        except (requests.RequestException, urllib3.exceptions.HTTPError) as fault:
            outcome.set_exception(ConnectionError(_root_cause(fault)))
        except Exception as fault:
            outcome.set_exception(fault)

    try:
        with turn:
            if not is_alive():
                raise ConnectionError("no reply")
            deadline = time.monotonic() + seconds
            threading.Thread(target=send_and_read, daemon=True).start()
            _await_any([response_begun, outcome], deadline, is_alive)
        _await_any([outcome], deadline, is_alive)
    except BaseException:
        # This ends the thread's reading, unless the reply has not begun or has ended meanwhile.
        with suppress(OSError, ValueError, RuntimeError):
            response_begun.result(timeout=0).raw.shutdown()
        raise
    return outcome.result()


def _await_any(futures: list[Future[Any]], deadline: float, is_alive: Callable[[], bool]) -> None:
    """Waits until one of the futures is done. It raises at the deadline, or once the server has died."""
    while True:
        seconds = min(_LIFE_CHECK_SECONDS, deadline - time.monotonic())
        if wait(futures, seconds, FIRST_COMPLETED).done:
            return
        if time.monotonic() >= deadline:
            raise TimeoutError
        if not is_alive():
            raise ConnectionError("no reply")


def _read(response: requests.Response, max_bytes: int) -> Response:
    """The response with its body, which is cut off once it has more than `max_bytes`."""
    chunks = []
    bytes_read = 0
    is_compressed = "Content-Encoding" in response.headers  # The decoder costs a copy even when it is idle.
    for chunk in response.raw.stream(min(_CHUNK_BYTES, max_bytes + 1), decode_content=is_compressed):
        chunks.append(chunk)
        bytes_read += len(chunk)
        if bytes_read > max_bytes:
            break
    media_type = response.headers.get("Content-Type", "").partition(";")[0].strip().lower()
    return Response(response.status_code, media_type, b"".join(chunks))


def _is_local(url: str) -> bool:
    """Whether the URL's host is this machine."""
    host = urlsplit(url).hostname or ""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified


def _root_cause(fault: BaseException) -> str:
    """The innermost error's words, such as "Connection refused", without those of the pool around it."""
    cause = fault.__cause__ or fault.__context__
    if cause:
        return _root_cause(cause)
    return getattr(fault, "strerror", None) or str(fault) or type(fault).__name__

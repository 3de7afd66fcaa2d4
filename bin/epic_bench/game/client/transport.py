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
    status: int
    media_type: str
    body: bytes


class _Session(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> None:
        """`allow_redirects=False` would still read a redirect's whole body, however long."""


def exchange(
    url: str,
    body: bytes | None,
    headers: Mapping[str, str],
    seconds: float,
    max_bytes: int,
    is_alive: Callable[[], bool],
    turn: AbstractContextManager[object],
) -> Response:
    """POSTs `body`, or GETs without one. `turn` is held until the reply begins, and `seconds` count from it.

    Raises `ConnectionError` or `TimeoutError`. The reply is cut off once it has more than `max_bytes`.
    A socket's timeout starts again with every byte, so the work is done in a thread that can be left behind.
    """
    opened: Future[requests.Response] = Future()
    outcome: Future[Response] = Future()
    method, patience = "GET" if body is None else "POST", seconds + _LIFE_CHECK_SECONDS

    def work() -> None:
        try:
            with _Session() as session:
                session.trust_env = not _is_local(url)  # a proxy cannot reach this machine's loopback
                session.headers.update({"Accept-Encoding": "identity", **headers})
                with session.request(method, url, data=body, stream=True, timeout=patience) as response:
                    opened.set_result(response)
                    outcome.set_result(_read(response, max_bytes))
        except (requests.RequestException, urllib3.exceptions.HTTPError) as fault:
            outcome.set_exception(ConnectionError(_root_cause(fault)))
        except Exception as fault:
            outcome.set_exception(fault)

    def await_any(*futures: Future[Any]) -> None:
        while not wait(futures, min(_LIFE_CHECK_SECONDS, deadline - time.monotonic()), FIRST_COMPLETED).done:
            if time.monotonic() >= deadline:
                raise TimeoutError
            if not is_alive():
                raise ConnectionError("no reply")

    try:
        with turn:
            if not is_alive():
                raise ConnectionError("no reply")
            deadline = time.monotonic() + seconds
            threading.Thread(target=work, daemon=True).start()
            await_any(opened, outcome)
        await_any(outcome)
    except BaseException:
        with suppress(OSError, ValueError, RuntimeError):  # it has not begun, or has ended meanwhile
            opened.result(timeout=0).raw.shutdown()
        raise
    return outcome.result()


def _read(response: requests.Response, max_bytes: int) -> Response:
    chunks = []
    compressed = "Content-Encoding" in response.headers  # the decoder costs a copy even when it is idle
    for chunk in response.raw.stream(min(_CHUNK_BYTES, max_bytes + 1), decode_content=compressed):
        chunks.append(chunk)
        if (max_bytes := max_bytes - len(chunk)) < 0:
            break
    media_type = response.headers.get("Content-Type", "").partition(";")[0].strip().lower()
    return Response(response.status_code, media_type, b"".join(chunks))


def _is_local(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified


def _root_cause(fault: BaseException) -> str:
    """Such as "Connection refused", without the three layers of pool and retry errors around it."""
    while cause := fault.__cause__ or fault.__context__:
        fault = cause
    return getattr(fault, "strerror", None) or str(fault) or type(fault).__name__

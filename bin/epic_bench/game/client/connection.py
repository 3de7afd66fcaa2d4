"""The client side of GAME, with limits on waits and reply sizes, and errors that say who is at fault."""

import logging
import re
import threading
import time
from collections.abc import Callable, Sequence

import urllib3

from epic_bench.errors import InputError, PredictorError, one_line
from epic_bench.game import wire
from epic_bench.game.client.reply import error_words, size_limit
from epic_bench.game.client.transport import Response, exchange

log = logging.getLogger(__name__)

# The longest reply to /formats or /help that is read. Borzoi's help has 540 kB.
_DESCRIPTION_BYTES = 2**23
_STARTUP_POLL_SECONDS = 0.05
# A wait for the Predictor to start is explained once it has lasted this long.
_SILENT_STARTUP_SECONDS = 5.0
# The pause before another attempt grows by a factor, from the first to the longest.
_FIRST_BACKOFF_SECONDS = 0.1
_BACKOFF_FACTOR = 3
_LONGEST_BACKOFF_SECONDS = 5.0


class ReplyError(PredictorError):
    """A call failed. `response` is what the Predictor sent last, if anything."""

    def __init__(self, message: str, response: Response | None = None) -> None:
        super().__init__(message)
        self.response = response
        self.status = response.status if response else None


class _TransientError(ReplyError):
    """A fault that is worth a retry: a broken connection, a garbled reply, or a status from 500 up."""


class UnreachableError(PredictorError):
    """Nothing answered at the address in time."""


class Client:
    """A connection to the Predictor at `url`. Call `connect` once, and then `predict` from any threads.

    The threads take turns, since a model on a GPU has room for one request. A turn ends when the reply
    begins, so the model works on the next request while the previous reply is read.

    `request_timeout` is the deadline of one attempt, from connecting to the reply's last byte.
    `is_alive` tells whether the Predictor's process still runs, so that nobody waits for a dead one.
    `formats` holds the media subtypes that may be used, such as `msgpack`. If it is empty, all may be used.
    """

    def __init__(
        self,
        url: str,
        *,
        startup_timeout: float,
        request_timeout: float,
        retries: int = 3,
        is_alive: Callable[[], bool] = lambda: True,
        formats: Sequence[str] = (),
    ) -> None:
        without_password = re.sub("://.*@", "://", url)
        if not _is_web_address(url):
            raise InputError(
                f"{without_password!r} is not the URL of a Predictor, such as http://127.0.0.1:5000"
            )
        self._url = url.rstrip("/")
        self._who = f"The Predictor at {without_password.rstrip('/')}"
        self.name = "unknown"
        self.request_format = wire.JSON
        self.reply_format = wire.JSON
        self._startup_timeout = startup_timeout
        self._request_timeout = request_timeout
        self._retries = retries
        self._turn = threading.Lock()
        self._is_abandoned = False
        self._is_alive = is_alive
        self._formats = [name for name in wire.FORMATS if not formats or _short_name(name) in formats]

    def connect(self) -> None:
        """Waits until the Predictor answers, then learns its name and agrees on the fastest formats."""
        offer = self._await_formats()
        self.name = one_line(offer.get("predictor_name") or "unknown", 200)
        self.request_format = self._best_format(offer.get(wire.REQUEST_FORMATS_KEY))
        self.reply_format = self._best_format(offer.get(wire.RESPONSE_FORMATS_KEY))
        if self.reply_format not in self._formats:
            log.warning("%s does not offer %s, so JSON is used.", self._who, " or ".join(self._formats))

    def help(self) -> wire.Message:
        """The Predictor's description, in plain JSON types but otherwise unchecked; empty if it has none."""
        try:
            described = self._call("/help", None, _DESCRIPTION_BYTES)
        except PredictorError as fault:
            log.warning("Going on without the Predictor's help. %s", fault)
            return {}
        version = one_line(described.get("game_schema_version", wire.SCHEMA_VERSION), 20)
        if _major(version) != _major(wire.SCHEMA_VERSION):
            log.warning("%s follows GAME schema %s, not %s.", self._who, version, wire.SCHEMA_VERSION)
        return wire.plain(described)

    def predict(self, request: wire.Message) -> wire.Message:
        """Sends a request, and returns the reply. Its status was 200, but it may still hold failed tasks."""
        return self._call("/predict", wire.encode(request, self.request_format), size_limit(request))

    def abandon(self) -> None:
        """Makes the calls that other threads are waiting in fail within a second, and all later calls too."""
        self._is_abandoned = True

    def _is_worth_waiting(self) -> bool:
        return not self._is_abandoned and self._is_alive()

    def _best_format(self, offered: object) -> str:
        """The fastest allowed format among those that the Predictor offered, or else JSON."""
        names = [str(name).lower() for name in offered] if isinstance(offered, list) else []
        return next((name for name in self._formats if name in names), wire.JSON)

    def _await_formats(self) -> wire.Message:
        """Polls `/formats` until the Predictor answers, and returns the reply.

        Raises `UnreachableError` after `startup_timeout`, and `PredictorError` if the Predictor exits or does
        not speak GAME.
        """
        deadline = time.monotonic() + self._startup_timeout
        notice_time = time.monotonic() + _SILENT_STARTUP_SECONDS
        garbled_replies = 0
        while self._is_worth_waiting():
            seconds_left = max(deadline - time.monotonic(), 1)
            try:
                return self._attempt("/formats", None, _DESCRIPTION_BYTES, seconds_left)
            except TimeoutError:
                problem = "it accepted a connection but did not answer"
            except _TransientError as fault:
                problem = f"it {fault}"
                if fault.status == 200:
                    garbled_replies += 1
            if garbled_replies > self._retries:
                raise PredictorError(f"{self._who} does not speak GAME: {problem}. Check the host and port.")
            if time.monotonic() >= deadline:
                raise UnreachableError(
                    f"{self._who} was not ready within {self._startup_timeout:g} s: {problem}. The fault is "
                    "the Predictor's, unless the address is wrong or it needs a longer startup_timeout."
                )
            if time.monotonic() >= notice_time:
                notice_time = deadline  # Once is enough.
                notice = f"{self._who} is not ready: {problem}. Waiting up to {self._startup_timeout:g} s."
                log.warning("%s", notice, extra={"is_passing": True})
            time.sleep(_STARTUP_POLL_SECONDS)
        raise PredictorError(
            "The Predictor exited before it was ready. Its log tells whether it or its engine failed. "
            "If it wants more arguments, such as a Matcher's address, give --predictor_args."
        )

    def _call(self, path: str, body: bytes | None, max_bytes: int) -> wire.Message:
        """Returns the reply to a POST of `body`, or to a GET if that is None.

        A `_TransientError` is retried with a growing pause. A timeout is not retried.
        """
        attempt = 1
        pause = _FIRST_BACKOFF_SECONDS
        while True:
            try:
                return self._attempt(path, body, max_bytes, self._request_timeout)
            except TimeoutError:
                raise PredictorError(
                    f"{self._who} did not answer {path} within {self._request_timeout:g} s. The fault is the "
                    "Predictor's, unless it needs a longer request_timeout or a smaller window."
                ) from None
            except _TransientError as fault:
                is_alive = self._is_worth_waiting()
                if not is_alive or attempt > self._retries:
                    ending = f"gave up after attempt {attempt}" if is_alive else "it has exited"
                    message = f"{self._who} {fault}; {ending}. The fault is the Predictor's."
                    raise ReplyError(message, fault.response) from None
                log.warning("%s %s; trying again.", self._who, fault)
            time.sleep(pause)
            attempt += 1
            pause = min(_BACKOFF_FACTOR * pause, _LONGEST_BACKOFF_SECONDS)

    def _attempt(self, path: str, body: bytes | None, max_bytes: int, seconds: float) -> wire.Message:
        """Makes one HTTP request within `seconds`, and returns the decoded reply.

        Raises `_TransientError` if a retry may help, `TimeoutError`, or else another `PredictorError`.
        """
        if body is None:
            headers = {"Accept": wire.JSON}
        else:
            headers = {"Accept": self.reply_format, "Content-Type": self.request_format}
        try:
            response = exchange(
                self._url + path, body, headers, seconds, max_bytes, self._is_worth_waiting, self._turn
            )
        except ConnectionError as fault:
            raise _TransientError(f"gave no complete reply to {path} ({one_line(fault, 200)})") from fault
        if len(response.body) > max_bytes:
            raise PredictorError(
                f"{self._who} sent a reply to {path} that is too large: over {max_bytes:,} bytes, more than "
                "the request can account for. The fault is the Predictor's."
            )
        if response.status != 200:
            raise self._status_error(path, response)
        try:
            return _decoded(response)
        except wire.DecodeError as fault:
            raise _TransientError(
                f"sent a reply to {path} that is {one_line(fault, 300)}", response
            ) from fault

    def _status_error(self, path: str, response: Response) -> ReplyError:
        """Returns the error for a status other than 200, which is a `_TransientError` from 500 up."""
        try:
            message = _decoded(response)
            words = error_words(message.get("error", message))
        except wire.DecodeError:
            words = error_words(response.body[:300].decode(errors="replace"))
        what = f"answered {path} with HTTP {response.status}: {words}".rstrip(".")
        if response.status >= 500:
            return _TransientError(what, response)
        if response.status < 400:
            advice = "Only 200 is a reply, and redirects are not followed: give the Predictor's final URL."
        elif response.status in (404, 405) or path != "/predict":
            advice = "Check that this is the address of a GAME Predictor."
        else:
            advice = (
                "The Predictor refused the request: change the request, or use a Predictor that takes it."
            )
        return ReplyError(f"{self._who} {what}. {advice}", response)


def _short_name(media_type: str) -> str:
    return media_type.removeprefix("application/")


def _major(version: str) -> str:
    return version.partition(".")[0]


def _decoded(response: Response) -> wire.Message:
    """Decodes a response's body by its media type, or as JSON if that names no known format.

    The format's name is matched as a substring, so `application/x-msgpack` counts as msgpack.
    """
    # "msgpack-numpy" contains "msgpack", but comes first in `FORMATS`, and so wins.
    named = [name for name in wire.FORMATS if _short_name(name) in response.media_type]
    return wire.decode(response.body, named[0] if named else wire.JSON)


def _is_web_address(url: str) -> bool:
    """Whether the URL is of HTTP or HTTPS, and has a host and no port 0."""
    try:
        parts = urllib3.util.parse_url(url)
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(parts.host) and parts.port != 0

"""The Evaluator's side of GAME: bounded waits, bounded replies, and failures that say whose they are."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from urllib.parse import urlsplit

from epic_bench.errors import InputError, PredictorError, one_line
from epic_bench.game import wire
from epic_bench.game.client import transport
from epic_bench.game.client.reply import error_words
from epic_bench.game.client.reply_size import reply_size_limit

logger = logging.getLogger(__name__)

_DESCRIPTION_BYTES = 2**23  # of /formats and /help; Borzoi's help is 540 kB
_STARTUP_POLL_SECONDS = 0.05
_SILENT_STARTUP_SECONDS = 5.0
_FIRST_BACKOFF_SECONDS = 0.1
_LONGEST_BACKOFF_SECONDS = 5.0


class StatusError(PredictorError):
    """The Predictor answered with another status than 200."""

    def __init__(self, message: str, response: transport.Response) -> None:
        super().__init__(message)
        self.response = response


class UnreachableError(PredictorError):
    """Nothing answered at the address in time."""


class _PassingError(Exception):
    """A fault that another attempt may not meet."""

    def __init__(self, what: str, *, response: transport.Response | None = None, garbled: bool = False):
        super().__init__(what)
        self.response = response
        self.garbled = garbled


class Client:
    """Call `connect` once. After that, any number of threads may call `predict`.

    They take turns, since a model on a GPU has room for one request. A turn ends when the reply begins, so
    the model works on the next request while the last reply is read.
    `request_timeout` is the deadline of one attempt, from connecting to the reply's last byte.
    `formats` holds media types, or their last part, such as `msgpack`.
    """

    def __init__(
        self,
        url: str,
        *,
        startup_timeout: float,
        request_timeout: float,
        retries: int = 3,
        is_alive: Callable[[], bool] = lambda: True,
        formats: Sequence[str] | None = None,
    ) -> None:
        self.url = _checked_url(url)
        self.name = "unknown"
        self.request_format = self.reply_format = wire.JSON
        self._startup_timeout = startup_timeout
        self._request_timeout = request_timeout
        self._retries = retries
        self._turn = threading.Lock()
        self._is_abandoned = False
        self._is_alive: Callable[[], bool] = lambda: not self._is_abandoned and is_alive()
        self._formats = _checked_formats(formats) if formats else wire.FORMATS
        self._formats_warned_of: set[str] = set()
        self._who = f"The Predictor at {_without_password(self.url)}"

    def connect(self) -> None:
        """Waits until the Predictor answers, then learns its name and agrees on the fastest formats."""
        offer = self._await_formats()
        self.name = one_line(offer.get("predictor_name") or "unknown", 200)
        self.request_format = self._best_format(offer.get(wire.REQUEST_FORMATS_KEY))
        self.reply_format = self._best_format(offer.get(wire.RESPONSE_FORMATS_KEY))
        if self.reply_format not in self._formats:
            logger.warning("%s does not offer %s, so JSON is used.", self._who, " or ".join(self._formats))

    def help(self) -> wire.Message:
        """The Predictor's description, in plain JSON types but otherwise unchecked; empty if it has none."""
        try:
            described = self._call("/help", None, _DESCRIPTION_BYTES)
        except PredictorError as fault:
            logger.warning("Going on without the Predictor's help. %s", fault)
            return {}
        version = one_line(described.get("game_schema_version", wire.SCHEMA_VERSION), 20)
        if version.partition(".")[0] != wire.SCHEMA_VERSION.partition(".")[0]:
            logger.warning("%s follows GAME schema %s, not %s.", self._who, version, wire.SCHEMA_VERSION)
        return wire.plain(described)

    def predict(self, request: wire.Message) -> wire.Message:
        """The decoded 200 reply, which may still hold failed tasks."""
        return self._call("/predict", wire.encode(request, self.request_format), reply_size_limit(request))

    def abandon(self) -> None:
        """Ends, within a second, the calls that other threads are waiting in."""
        self._is_abandoned = True

    def _best_format(self, offered: object) -> str:
        names = [str(name).lower() for name in offered] if isinstance(offered, list) else []
        return next((name for name in self._formats if name in names), wire.JSON)

    def _await_formats(self) -> wire.Message:
        deadline = time.monotonic() + self._startup_timeout
        notice_time = time.monotonic() + _SILENT_STARTUP_SECONDS
        garbled_replies = 0
        while True:
            seconds = max(deadline - time.monotonic(), 1)
            try:
                return self._attempt("/formats", None, _DESCRIPTION_BYTES, seconds)
            except transport.DeadlineError:
                last = "it accepted a connection but did not answer"
            except _PassingError as fault:
                last = f"it {fault}"
                garbled_replies += fault.garbled
            if not self._is_alive():
                raise PredictorError(f"{self._who} exited before it was ready. The fault is the Predictor's.")
            if garbled_replies > self._retries:
                raise PredictorError(f"{self._who} does not speak GAME: {last}. Check the host and port.")
            if time.monotonic() >= deadline:
                raise UnreachableError(
                    f"{self._who} was not ready within {self._startup_timeout:g} s: {last}. The fault is the "
                    "Predictor's, unless the address is wrong or it needs a longer startup_timeout."
                )
            if time.monotonic() >= notice_time:
                notice_time = deadline
                notice = f"{self._who} is not ready: {last}. Waiting up to {self._startup_timeout:g} s."
                logger.warning("%s", notice, extra={"is_passing": True})
            time.sleep(_STARTUP_POLL_SECONDS)

    def _call(self, path: str, body: bytes | None, max_bytes: int) -> wire.Message:
        attempts = 0
        while True:
            attempts += 1
            try:
                return self._attempt(path, body, max_bytes, self._request_timeout)
            except transport.DeadlineError:
                raise PredictorError(
                    f"{self._who} did not answer {path} within {self._request_timeout:g} s. The fault is the "
                    "Predictor's, unless it needs a longer request_timeout or a smaller window."
                ) from None
            except _PassingError as fault:
                alive = self._is_alive()
                if not alive or attempts > self._retries:
                    ending = f"gave up after attempt {attempts}" if alive else "it has exited"
                    message = f"{self._who} {fault}; {ending}. The fault is the Predictor's."
                    if fault.response:
                        raise StatusError(message, fault.response) from None
                    raise PredictorError(message) from None
                logger.warning("%s %s; trying again.", self._who, fault)
            time.sleep(min(_FIRST_BACKOFF_SECONDS * 3 ** (attempts - 1), _LONGEST_BACKOFF_SECONDS))

    def _attempt(self, path: str, body: bytes | None, max_bytes: int, seconds: float) -> wire.Message:
        headers = {"Accept": wire.JSON}
        if body is not None:
            headers = {"Accept": self.reply_format, "Content-Type": self.request_format}
        try:
            response = transport.exchange(
                self.url + path,
                body,
                headers,
                seconds=seconds,
                max_bytes=max_bytes,
                is_alive=self._is_alive,
                turn=self._turn,
            )
        except transport.ConnectionFaultError as fault:
            raise _PassingError(f"gave no complete reply to {path} ({one_line(fault, 200)})") from fault
        except transport.OversizedReplyError:
            raise PredictorError(
                f"{self._who} sent a reply to {path} that is too large: over {max_bytes:,} bytes, more than "
                "the request can account for. The fault is the Predictor's."
            ) from None
        if response.status != 200:
            raise self._status_fault(path, response)
        try:
            message = _decode(response)
        except wire.DecodeError as fault:
            what = f"sent a reply to {path} that is {one_line(fault, 300)}"
            raise _PassingError(what, garbled=True) from fault
        if response.media_type != headers["Accept"] and response.media_type not in self._formats_warned_of:
            self._formats_warned_of.add(response.media_type)
            sent = one_line(response.media_type, 80) or "no stated format"
            logger.warning(
                "%s replied in %s, not in the agreed format %s.", self._who, sent, headers["Accept"]
            )
        return message

    def _status_fault(self, path: str, response: transport.Response) -> Exception:
        try:
            message = _decode(response)
            words = error_words(message.get("error", message))
        except wire.DecodeError:
            words = one_line(response.body[:2000].decode(errors="replace"), 300) or "no reason given"
        what = f"answered {path} with HTTP {response.status}: {words.rstrip('.')}"
        if response.status >= 500:
            return _PassingError(what, response=response)
        if response.status < 400:
            advice = "Only 200 is a reply, and redirects are not followed: give the Predictor's final URL."
        elif response.status in (404, 405) or path != "/predict":
            advice = "Check that this is the address of a GAME Predictor."
        else:
            advice = (
                "The Predictor refused the request: change the request, or use a Predictor that takes it."
            )
        return StatusError(f"{self._who} {what}. {advice}", response)


def _decode(response: transport.Response) -> wire.Message:
    named = (name for name in wire.FORMATS if name.removeprefix("application/") in response.media_type)
    return wire.decode(response.body, next(named, wire.JSON))


def _checked_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return url.rstrip("/")
    except ValueError as fault:
        raise InputError(f"{url!r} is not a URL: {fault}") from fault
    raise InputError(f"{url!r} is not the URL of a Predictor, such as http://127.0.0.1:5000")


def _without_password(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


def _checked_formats(names: Sequence[str]) -> tuple[str, ...]:
    wanted = {"application/" + name.lower().removeprefix("application/") for name in names}
    if unknown := wanted - set(wire.FORMATS):
        raise InputError(f"unknown format {min(unknown)}: choose from {', '.join(wire.FORMATS)}")
    return tuple(name for name in wire.FORMATS if name in wanted)

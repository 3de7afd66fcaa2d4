"""A scriptable GAME Predictor on loopback. It shares no code with the package.

    with MockPredictor(bin_size=4, trim=1, script=[status(500, "busy"), None, hang]) as mock:
        ...  # talk to mock.url, then look at mock.requests

Each `/predict` takes the next step of `script`, and `then` once the script has run out. A step is `None`
(answer properly) or a function of the `Call`, such as those at the end of this file.
"""

import contextlib
import gzip
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import msgpack
import numpy as np

JSON = "application/json"
MSGPACK = "application/msgpack"
MSGPACK_NUMPY = "application/msgpack-numpy"
BASE_VALUES = {"A": 0.1, "C": 0.2, "G": 0.4, "T": 0.8, "N": 0.0}


def base_values(sequence):
    return [BASE_VALUES[base] for base in sequence.upper()]


def encode(message, media_type):
    """A message as bytes, by the msgpack and json libraries alone."""

    def pack_array(array):
        if media_type != MSGPACK_NUMPY:
            return array.tolist()
        layout = {b"nd": True, b"type": array.dtype.str, b"kind": b"", b"shape": array.shape}
        return layout | {b"data": array.tobytes()}

    if media_type == JSON:
        return json.dumps(message, default=pack_array).encode()
    return msgpack.packb(message, default=pack_array)


class MockPredictor:
    """`track(sequence)` gives a value per base. A bin holds the mean of those of its bases that were sent.

    The first bin starts `trim` bases before the sequence, and `spare_bins` zeros follow the last.
    `pages` maps `/formats` or `/help` to a step that replaces the usual answer.
    """

    def __init__(
        self,
        track=base_values,
        *,
        bin_size=1,
        trim=0,
        spare_bins=0,
        scale="linear",
        formats=(JSON, MSGPACK),
        script=(),
        then=None,
        pages=None,
        name="mock_dev",
    ):
        self.track = track
        self.bin_size = bin_size
        self.trim = trim
        self.spare_bins = spare_bins
        self.scale = scale
        self.formats = list(formats)
        self.name = name
        self.script = list(script)
        self.then = then
        self.pages = pages or {}
        self.requests = []  # the decoded body of each /predict
        self.headers = []  # and its headers
        self.closing = threading.Event()
        self.lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Call)
        self._server.mock = self
        self.host, self.port = self._server.server_address
        self.url = f"http://{self.host}:{self.port}"

    def __enter__(self):
        quick_to_close = {"poll_interval": 0.005}
        threading.Thread(target=self._server.serve_forever, kwargs=quick_to_close, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def proper_reply(self, request):
        """The message that a sound Predictor would answer the request with."""
        tasks = []
        for task in request["prediction_tasks"]:
            answer = {"name": task["name"], "scale_prediction_actual": self.scale}
            for key in ("type", "cell_type", "species"):
                answer |= {f"{key}_requested": task[key], f"{key}_actual": task[key]}
            answer["predictions"] = {
                key: self._prediction(sequence, request["readout"])
                for key, sequence in request["sequences"].items()
            }
            if self.trim:
                answer["trim_upstream"] = dict.fromkeys(request["sequences"], self.trim)
            tasks.append(answer)
        return {"predictor_name": self.name, "bin_size": self.bin_size, "prediction_tasks": tasks}

    def _prediction(self, sequence, readout):
        values = np.asarray(self.track(sequence), dtype=float)
        if readout == "point":
            return float(values.mean())
        bins = (np.arange(len(values)) + self.trim) // self.bin_size
        means = np.bincount(bins, values) / np.maximum(np.bincount(bins), 1)
        return np.append(means, np.zeros(self.spare_bins))


class Call(BaseHTTPRequestHandler):
    """One HTTP request. A step may use `mock`, `message` (the decoded request) and the `send` methods."""

    @property
    def mock(self):
        return self.server.mock

    @property
    def reply_format(self):
        return self.headers["Accept"] if self.headers["Accept"] in self.mock.formats else JSON

    def do_GET(self):
        pages = {
            "/formats": {
                "predictor_supported_request_formats": [
                    name for name in self.mock.formats if name != MSGPACK_NUMPY
                ],
                "predictor_supported_response_formats": self.mock.formats,
            },
            "/help": {"game_schema_version": "1.0", "model": "Mock", "bin_size": self.mock.bin_size},
        }
        if self.path in self.mock.pages:
            self.mock.pages[self.path](self)
        elif self.path in pages:
            self.send_message({"predictor_name": self.mock.name} | pages[self.path])
        else:
            self.send_bytes(b"<h1>Not Found</h1>", "text/html", 404)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.message = json.loads(body) if self.headers["Content-Type"] == JSON else msgpack.unpackb(body)
        with self.mock.lock:
            self.mock.requests.append(self.message)
            self.mock.headers.append(self.headers)
            step = self.mock.script.pop(0) if self.mock.script else self.mock.then
        if step is None:
            step = answer
        step(self)

    def handle(self):
        with contextlib.suppress(ConnectionError):  # clients hang up on faults
            super().handle()

    def log_message(self, *_):
        """Keeps the tests' output clean."""

    def send_head(self, media_type, code=200, headers=None):
        self.send_response(code)
        for key, value in {"Content-Type": media_type, **(headers or {})}.items():
            self.send_header(key, value)
        self.end_headers()

    def send_bytes(self, body, media_type=JSON, code=200, headers=None):
        self.send_head(media_type, code, {"Content-Length": len(body), **(headers or {})})
        self.wfile.write(body)

    def send_message(self, message):
        self.send_bytes(encode(message, self.reply_format), self.reply_format)

    def proper_body(self):
        return encode(self.mock.proper_reply(self.message), self.reply_format)


def answer(call):
    """Answers properly."""
    call.send_bytes(call.proper_body(), call.reply_format)


def raw(body, media_type=JSON, code=200, headers=None):
    """A step that sends these bytes."""
    return lambda call: call.send_bytes(body, media_type, code, headers)


def status(code, words="scripted fault"):
    """A step that refuses in GAME's form, with this status and these words."""
    key = {400: "bad_prediction_request", 422: "prediction_request_failed"}.get(code, "server_error")
    return raw(encode({"predictor_name": "mock_dev", "error": [{key: words}]}, JSON), JSON, code)


def edited(edit):
    """Answers properly, after `edit(task)` has changed the reply's first task in place."""

    def step(call):
        reply = call.mock.proper_reply(call.message)
        edit(reply["prediction_tasks"][0])
        call.send_message(reply)

    return step


def each_track(change):
    """Sends `change(values)` in place of each array of values."""

    def change_each(task):
        task["predictions"] = {key: change(values) for key, values in task["predictions"].items()}

    return edited(change_each)


def failed_task(words, *, listed=False):
    """A failure inside a 200: as text, or in the later dialect's list."""
    error = [{"prediction_request_failed": words}] if listed else words
    return edited(lambda task: task.update(predictions={"error": error}))


def garbage(call):
    """Sends bytes that are neither JSON nor msgpack."""
    call.send_bytes(b"\xc1\xff<not a message>", call.reply_format)


def disconnect(call):
    """Hangs up without a reply."""
    call.close_connection = True


def die(call):
    """Stops listening for good, with this request unanswered. `mock.closing` is then set."""
    call.mock.close()


def cut(call):
    """Promises a whole reply, and sends half of it."""
    body = call.proper_body()
    call.send_head(call.reply_format, headers={"Content-Length": len(body)})
    call.wfile.write(body[: len(body) // 2])


def hang(call):
    """Sends nothing until the mock closes."""
    call.mock.closing.wait()


def drip(call):
    """Sends a body slowly and for ever."""
    call.send_head(JSON)
    _repeat(call, b" ", pause=0.02)


def drip_headers(call):
    """Sends a header slowly and for ever."""
    call.wfile.write(b"HTTP/1.0 200 OK\r\nX-Slow: ")
    _repeat(call, b"z", pause=0.02)


def endless(call):
    """Sends a body quickly and for ever."""
    call.send_head(JSON)
    _repeat(call, b"0.5," * 2**14)


def endless_redirect(call):
    """Redirects to itself, with a body that never ends."""
    call.send_head(JSON, 307, {"Location": call.mock.url + "/predict"})
    _repeat(call, b" " * 2**16)


def gzip_bomb(call):
    """A few megabytes that unpack to 4 GB."""
    call.send_bytes(gzip.compress(b" " * 2**20) * 4096, headers={"Content-Encoding": "gzip"})


def _repeat(call, piece, pause=0):
    """Sends the piece again after each pause, until the mock closes."""
    while not call.mock.closing.wait(pause):
        call.wfile.write(piece)

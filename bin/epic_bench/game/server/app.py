"""GAME's three endpoints as a WSGI application."""

import io
import logging
import threading

import flask
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge
from werkzeug.wsgi import wrap_file

from epic_bench.game import wire
from epic_bench.game.naming import versioned_name
from epic_bench.game.server.answer import Predictor, answer
from epic_bench.game.server.request import RefusalError, parse_request
from epic_bench.game.server.settings import ServerSettings

log = logging.getLogger(__name__)

# GAME's name for the error of each status. Any other is a `bad_prediction_request`.
_ERROR_KEYS = {422: "prediction_request_failed", 500: "server_error"}


def error_body(predictor_name: str, refusal: RefusalError) -> bytes:
    """A refusal in GAME's form, which is JSON whatever format was asked for."""
    key = _ERROR_KEYS.get(refusal.status, "bad_prediction_request")
    return wire.encode({"predictor_name": predictor_name, "error": [{key: str(refusal)}]}, wire.JSON)


def oversized_body(settings: ServerSettings) -> RefusalError:
    """The refusal of a request that has more bytes than the settings allow."""
    return RefusalError(
        400,
        f"the request is too large for this Predictor's limit of {settings.max_body_bytes:,} bytes: "
        "send fewer or shorter sequences",
    )


def create_app(predictor: Predictor, settings: ServerSettings) -> flask.Flask:
    """The application that answers `/formats`, `/help` and `/predict` for a model."""
    name = versioned_name(predictor.name)
    model_lock = threading.Lock()  # Few models are thread-safe. Decoding and encoding still overlap.
    app = flask.Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = settings.max_body_bytes

    def reply(message: wire.Message) -> flask.Response:
        """The message with the Predictor's name, in the format that the request accepts."""
        media_type = _accepted_format()
        body = wire.encode({"predictor_name": name} | message, media_type)
        # Waitress sends a file as it is, where it would copy bytes into a buffer of its own.
        file = wrap_file(flask.request.environ, io.BytesIO(body))
        headers = {"Content-Type": media_type, "Content-Length": str(len(body))}
        return flask.Response(file, headers=headers, direct_passthrough=True)

    @app.get("/formats")
    def formats() -> flask.Response:
        json_first = list(reversed(wire.FORMATS))
        return reply({wire.REQUEST_FORMATS_KEY: json_first, wire.RESPONSE_FORMATS_KEY: json_first})

    @app.get("/help")
    def describe() -> flask.Response:
        description = {"game_schema_version": wire.SCHEMA_VERSION, **predictor.help, "predictor_name": name}
        if predictor.scale == "log":
            description |= wire.NATURAL_LOG
        return reply(description)

    @app.post("/predict")
    def predict() -> flask.Response:
        request = parse_request(_decoded_body())
        with model_lock:
            message = answer(predictor, request, settings)
        return reply(message)

    @app.errorhandler(Exception)
    def refuse(fault: Exception) -> flask.Response:
        refusal = _as_refusal(fault, settings)
        return flask.Response(error_body(name, refusal), refusal.status, mimetype=wire.JSON)

    return app


def _accepted_format() -> str:
    """Returns the format that the Accept header ranks highest, or else JSON. Wildcards are ignored."""
    quality = {media_type.lower(): weight for media_type, weight in flask.request.accept_mimetypes}
    named = [media_type for media_type in wire.FORMATS if quality.get(media_type)]
    return max(named, key=quality.__getitem__, default=wire.JSON)


def _decoded_body() -> wire.Message:
    """The message of the request that is being answered."""
    # As strict as the published Predictors, so that an Evaluator which works here works with them.
    media_type = flask.request.headers.get("Content-Type", "").lower()
    if media_type not in wire.FORMATS:
        known = ", ".join(wire.FORMATS)
        raise RefusalError(400, f"Content-Type {media_type!r} is not exactly one of {known}")
    return wire.decode(flask.request.get_data(cache=False), media_type)


def _as_refusal(fault: Exception, settings: ServerSettings) -> RefusalError:
    """Returns any exception as an HTTP status and message. An unexpected one is logged, and gets 500."""
    if isinstance(fault, RefusalError):
        return fault
    if isinstance(fault, wire.DecodeError):
        return RefusalError(400, f"the request is {fault!s:.500}")
    if isinstance(fault, RequestEntityTooLarge):
        return oversized_body(settings)
    if isinstance(fault, HTTPException):
        endpoints = "the endpoints are GET /formats, GET /help and POST /predict"
        return RefusalError(fault.code or 400, f"{fault.name}: {endpoints}")
    log.error("A prediction failed", exc_info=fault)
    return RefusalError(500, f"{type(fault).__name__}: {fault}")

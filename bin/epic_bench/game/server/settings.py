"""Settings of a Predictor. Kept apart from the server so that the command line can show them cheaply."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ServerSettings:
    """How a Predictor reads a range, and the largest request and reply that it takes on."""

    half_open: bool = False  # whether a range leaves out its end, as GAME's later documents say
    max_body_bytes: int = 64 * 2**20
    max_reply_values: int = 20_000_000

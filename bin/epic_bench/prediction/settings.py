"""Defaults, apart from the code that uses them, so that the command line can show them and start fast."""

from dataclasses import dataclass

# The values of `rank_power` that `sweep` tries.
ALPHAS = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


@dataclass(frozen=True)
class PredictionSettings:
    """What a GAME Predictor is asked, and how long it may take.

    Without a `species` or a `cell_type`, the challenge's own is asked for. `window` is the most scored bases
    in one request, and `context` the further bases that are sent on either side. The timeouts are in seconds.
    Without a `wire_format`, the fastest on offer is used.
    """

    task_type: str = "expression_pol2"
    species: str | None = None
    cell_type: str | None = None
    window: int = 250_000
    context: int = 5000
    startup_timeout: float = 600
    request_timeout: float = 600
    wire_format: str | None = None

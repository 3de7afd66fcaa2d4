"""A model as a GAME Predictor."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal

from numpy.typing import ArrayLike

from epic_bench.game.server.settings import ServerSettings
from epic_bench.models.model import Model


def serve(
    function: Model | Callable[[str], ArrayLike],
    host: str,
    port: int,
    *,
    name: str | None = None,
    scale: Literal["linear", "log"] = "linear",
) -> None:
    """Runs a GAME Predictor until the process is told to end.

    Args:
        function: A `Model`, or a function that takes a sequence of `ACGTN` and gives a value for each base
            of that strand.
        host: The address to listen on.
        port: The port to listen on. 0 takes a free one.
        name: The Predictor's name. By default the `Model`'s or the function's.
        scale: Says whether the values are logarithms, if the `Model` does not. They are never transformed.

    Example:
        >>> serve(lambda sequence: [base in "AG" for base in sequence], "127.0.0.1", 5000, name="purines")
    """
    from epic_bench.game.server import listening
    from epic_bench.models import served

    if isinstance(function, Model):
        # The default is no statement, since most networks give logarithms.
        model = replace(function, scale=scale) if scale == "log" else function
        predictor = served.network_predictor(model, name or model.name)
    else:
        predictor = served.function_predictor(function, name or getattr(function, "__name__", "function"))
        predictor = replace(predictor, scale=scale)
    listening.serve(predictor, host, port, ServerSettings())

"""A model as a GAME Predictor."""

from collections.abc import Callable
from dataclasses import replace

from numpy.typing import ArrayLike

from epic_bench.game.server.settings import ServerSettings
from epic_bench.models.model import AnyModel, Model
from epic_bench.models.settings import Scale


def serve(
    function: AnyModel | Callable[[str], ArrayLike],
    host: str,
    port: int,
    *,
    name: str | None = None,
    scale: Scale | None = None,
) -> None:
    """Runs a GAME Predictor until the process is told to end.

    Args:
        function: A `Model`, an `Ensemble`, or a function that takes a sequence of `ACGTN` and gives a value
            for each base of that strand.
        host: The address to listen on.
        port: The port to listen on. 0 takes a free one.
        name: The Predictor's name. By default the model's or the function's.
        scale: `linear` for rates, or `log` for their natural logarithms. It applies to a function, or to a
            `Model` that states no scale. For a `Model` it may also be `log1p`, which is served as `log`.

    Example:
        >>> serve(lambda sequence: [base in "AG" for base in sequence], "127.0.0.1", 5000, name="purines")
    """
    from epic_bench.game.server import listening
    from epic_bench.models import loading, served

    if isinstance(function, AnyModel):
        model = loading.resolve(function)
        if isinstance(model, Model) and model.scale is None:
            model = replace(model, scale=scale)
        predictor = served.network_predictor(model, name or model.name)
    else:
        predictor = served.function_predictor(function, name or getattr(function, "__name__", "function"))
        predictor = served.with_scale(predictor, scale)
    listening.serve(predictor, host, port, ServerSettings())

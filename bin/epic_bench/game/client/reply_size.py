"""The most bytes that an honest reply to a request can take."""

from collections.abc import Sized

from epic_bench.game.wire import Message

_BYTES_PER_VALUE = 48  # 17 digits with sign and exponent, in deeply indented JSON
_BYTES_PER_SEQUENCE = 512  # brackets, spare bins and `trim_upstream`
_BYTES_PER_ID_CHARACTER = 24  # escaped in JSON, and written twice
_BYTES_PER_TASK = 2**16
_SPARE_BYTES = 2**20
_WIDEST_MATRIX = 5000  # beyond this, matrices come binned


def reply_size_limit(request: Message) -> int:
    """Takes a malformed request too, since refusing it is the Predictor's part."""
    sequences = request.get("sequences")
    flanks = _length(request.get("upstream_seq")) + _length(request.get("downstream_seq"))
    per_task = _BYTES_PER_TASK
    for key, text in sequences.items() if isinstance(sequences, dict) else ():
        values = _value_count(str(request.get("readout")), _length(text) + flanks)
        per_task += _BYTES_PER_SEQUENCE + _BYTES_PER_ID_CHARACTER * len(key) + _BYTES_PER_VALUE * values
    return _SPARE_BYTES + _length(request.get("prediction_tasks")) * per_task


def _length(value: object) -> int:
    return len(value) if isinstance(value, Sized) else 0


def _value_count(readout: str, bases: int) -> int:
    return {"point": 1, "interaction_matrix": min(bases, _WIDEST_MATRIX) ** 2}.get(readout, bases)

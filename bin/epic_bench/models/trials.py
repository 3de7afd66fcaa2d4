"""Trial runs of a network on random sequence, and the faults that they show before a real run."""

from collections.abc import Iterator

import numpy as np

from epic_bench.array_types import Array
from epic_bench.errors import EpicBenchError, ModelError, one_line
from epic_bench.models.calling import Caller, encode_for
from epic_bench.models.model import Model
from epic_bench.models.outputs import Heads, as_floats

# Two runs on one sequence may differ by this share of each value, plus this share of the values' standard
# deviation. A GPU's rounding stays below that, and dropout does not.
_SHARE_OF_VALUE = 1e-3
_SHARE_OF_SPREAD = 1e-2


class Trials:
    """Runs a model on base codes of (sequences, length), in batches, and reports its faults.

    `first` holds the outputs of a first batch of random sequence. Every later batch must match their shapes.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self._caller = Caller(model)
        self._two_sequences = np.random.default_rng(1).integers(0, 4, (2, model.input_length), np.uint8)
        self.first = self._call(self._two_sequences[: self._caller.batch_size])

    def _call(self, codes: Array) -> Heads:
        """Returns the outputs for one batch. The network's own exception is wrapped in a `ModelError`."""
        batch = encode_for(self.model, codes)
        try:
            return self._caller.heads(batch)
        except (EpicBenchError, MemoryError):
            raise
        except Exception as fault:
            raise ModelError(
                f"{self.model.name} raised {type(fault).__name__}: {one_line(fault, 400)} "
                f"(It was given {batch.dtype} of the shape {batch.shape}.)"
            ) from fault

    def _batches(self, codes: Array) -> Iterator[Heads]:
        """Yields the outputs for any number of sequences, a batch at a time."""
        batch_size = self._caller.batch_size
        for start in range(0, len(codes), batch_size):
            heads = self._call(codes[start : start + batch_size])
            if heads.shape != self.first.shape:
                raise ModelError(
                    f"{self.model.name} gave one shape for some batches, and another for others."
                )
            yield heads

    def profiles(self, codes: Array, channels_last: bool) -> Array:
        """Returns the strands' channels for the sequences, as (sequences, 1 or 2, values)."""
        batches = self._batches(codes)
        return np.concatenate([heads.strand_rows(self.model, channels_last) for heads in batches])

    def _profiles_and_totals(self, codes: Array, channels_last: bool) -> list[Array]:
        """Returns the sequences' profiles, and then their totals if the network gives any."""
        profiles = []
        totals = []
        for heads in self._batches(codes):
            profiles.append(heads.strand_rows(self.model, channels_last))
            if heads.total is not None:
                totals.append(as_floats(heads.total))
        return [np.concatenate(parts) for parts in (profiles, totals) if parts]

    def check_steady(self, channels_last: bool) -> None:
        """Refuses a network whose values are not finite or not reproducible.

        A sequence must get the same values in a second run, and when the other sequence in its batch changes.
        """
        name = self.model.name
        reference = self._profiles_and_totals(self._two_sequences, channels_last)
        if not all(np.isfinite(values).all() for values in reference):
            raise ModelError(f"{name} gave NaN or infinity for a random sequence. Values must be finite.")

        beside_another = self._two_sequences.copy()
        beside_another[1] = 0
        repeats = [
            ("twice", "Dropout", self._two_sequences),
            ("in two batches", "Batch normalisation", beside_another),
        ]
        for when, cause, codes in repeats:
            repeated = self._profiles_and_totals(codes, channels_last)
            if not all(map(_first_sequence_agrees, reference, repeated)):
                raise ModelError(
                    f"{name} gave different values for one sequence {when}. {cause} in training mode is the "
                    "likely cause. Give a PyTorch module itself, or run or export it in evaluation mode."
                )


def _first_sequence_agrees(before: Array, again: Array) -> bool:
    """Whether the first sequence has the same values in two runs' outputs, but for rounding."""
    tolerance = _SHARE_OF_SPREAD * before.std(dtype=float)
    return bool(np.allclose(again[0], before[0], rtol=_SHARE_OF_VALUE, atol=tolerance))

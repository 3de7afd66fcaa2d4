"""A model in this process as a source of values.

A *tile* is the bases that get values from one input sequence. Tiles are numbered in template order.
"""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from copy import copy
from itertools import islice
from typing import Any, NamedTuple, Self

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.folder import Challenge
from epic_bench.challenge.genome import base_codes, template_contigs
from epic_bench.errors import ModelError
from epic_bench.models import probing
from epic_bench.models.model import AnyModel, Ensemble, Model
from epic_bench.models.network import Runner
from epic_bench.prediction.source import Answer, Receiver
from epic_bench.prediction.tiling import Tiles
from epic_bench.scoring.cores import one_ahead


class _Batch(NamedTuple):
    """The numbers of some tiles, and their sequences as the network takes them."""

    tiles: Array
    inputs: Any


def _padded_slice(letters: bytearray, start: int, length: int) -> bytearray:
    """`length` letters from `start`, with N for those that lie beyond either end of the contig."""
    end = start + length
    if start >= 0 and end <= len(letters):  # The usual case, which needs no padding or extra copy.
        return letters[start:end]
    inside = letters[max(start, 0) : end]
    if start < 0:
        inside = inside.rjust(len(inside) - start, b"N")
    return inside.ljust(length, b"N")


class _TilePlan:
    """A network's tiles on one challenge, which it runs in full batches that may span contigs.

    The network runs in the caller's thread, where its device and its `no_grad` were set. So that it never
    waits, one thread cuts and encodes the next batch meanwhile, and another delivers the previous batch's
    values.
    """

    def __init__(self, network: Runner, challenge: Challenge) -> None:
        self._network = network
        self._challenge = challenge
        self._tiles = Tiles.of(challenge.template, network.output_length)
        self.edges = self._tiles.edges

    def run(self, spans: Array, receive: Receiver) -> None:
        """Predicts the tiles with these numbers, and hands their answers to `receive`."""
        delivery: Future[None] | None = None
        with closing(one_ahead(self._batches(spans))) as batches, ThreadPoolExecutor(1) as helper:
            for batch in batches:
                values = self._network.both_strands(batch.inputs)
                if delivery:
                    delivery.result()
                delivery = helper.submit(self._deliver, batch.tiles, values, receive)
        if delivery:
            delivery.result()

    def _sequences(self, tiles: Array) -> Iterator[tuple[int, bytearray]]:
        """Each tile's number and the letters that the network reads for it, in the genome's order."""
        template = self._challenge.template
        by_name = {template.contigs[index]: found for index, found in self._tiles.by_contig(tiles).items()}
        for contig, letters in template_contigs(self._challenge.genome_file, template, set(by_name)):
            input_starts = self._tiles.starts[by_name[contig]] - self._network.margin
            for tile, start in zip(by_name[contig].tolist(), input_starts.tolist(), strict=True):
                yield tile, _padded_slice(letters, start, self._network.input_length)
            letters.clear()  # Otherwise it would be held while the next contig is read.

    def _batches(self, tiles: Array) -> Iterator[_Batch]:
        """These tiles in batches, of which only the last may be short."""
        sequences = self._sequences(tiles)
        while taken := list(islice(sequences, self._network.batch_size)):
            numbers = np.array([tile for tile, _ in taken])
            letters = b"".join(sequence for _, sequence in taken)
            codes = base_codes(letters, margin=0).reshape(len(taken), -1)
            yield _Batch(numbers, self._network.inputs_of(codes))

    def _deliver(self, tiles: Array, values: Array, receive: Receiver) -> None:
        """Picks the scored bases from a batch's (tiles, 2, width) values, and passes them to `receive`.

        Each series of consecutive tiles makes one answer. A value that is not finite raises a `ModelError`.
        """
        pieces = self._tiles.pieces(tiles)
        scored = np.concatenate([values[index, :, start:end] for index, start, end in pieces], axis=1)
        if not np.isfinite(scored).all():
            raise self._not_finite_error(tiles, values)
        done = 0
        for first, last in self._tiles.offset_ranges(tiles):
            count = last - first
            receive(Answer(first, scored[:, done : done + count]))
            done += count

    def _not_finite_error(self, tiles: Array, values: Array) -> ModelError:
        """The error that names the first scored base of a batch whose value is NaN or infinite."""
        is_scored = np.zeros(values.shape, bool)
        for index, start, end in self._tiles.pieces(tiles):
            is_scored[index, :, start:end] = True
        row, strand, base = np.argwhere(~np.isfinite(values) & is_scored)[0]
        contig = self._challenge.template.contigs[self._tiles.contigs[tiles[row]]]
        position = self._tiles.starts[tiles[row]] + base + 1
        return ModelError(
            f"The model gave {values[row, strand, base]} at {contig}:{position}:{'+-'[strand]} (1-based). "
            "Values must be finite."
        )


def _states_crop(model: AnyModel) -> bool:
    """Whether the model, or any member of an ensemble, states its crop, which probes find otherwise."""
    members = model.members if isinstance(model, Ensemble) else [model]
    return any(isinstance(member, Model) and member.crop is not None for member in members)


class ModelSource:
    """A model or an ensemble, ready to run as a `ValueSource`.

    `probe` holds its values for one tile of ACGT repeated, which show the type of its values.
    """

    # The record's keys that may change when a run is resumed. The checksum of a model's script changes when
    # a smaller batch size is written into it.
    circumstances: tuple[str, ...] = ("provider", "model_sha256")

    def __init__(self, model: AnyModel) -> None:
        self._network = probing.probe(model)
        self.name = self._network.name
        self.record = self._network.record()
        self.states_crop = _states_crop(model)
        codes = np.resize(np.arange(4, dtype=np.uint8), (1, self._network.input_length))
        self.probe = self._network.both_strands(self._network.inputs_of(codes))

    def with_crop(self, crop: int) -> Self:
        """Returns a copy that drops `crop` bases at each end of the output. It is not probed again."""
        source = copy(self)
        source._network = self._network.with_crop(crop)
        source.record = source._network.record()
        return source

    def plan(self, challenge: Challenge) -> _TilePlan:
        """The challenge's positions, cut into this model's tiles."""
        return _TilePlan(self._network, challenge)

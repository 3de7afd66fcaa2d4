"""A `Model` in this process as a source of values: batches of the tiles that hold a scored base."""

from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.template import Template
from epic_bench.errors import ModelError
from epic_bench.models.model import FileModel, Model
from epic_bench.models.network import Network
from epic_bench.prediction.shards import Answer, Contigs
from epic_bench.scoring.cores import one_ahead


@dataclass(frozen=True)
class Batch:
    """The tiles at `starts` hold the plus-strand offsets from `first` to `last`.

    With the tiles' outputs laid end to end, scored bases begin and end in turn at `edges`.
    """

    contig: str
    first: int
    last: int
    starts: Array
    edges: Array


def plan_batches(template: Template, width: int, size: int) -> Iterator[Batch]:
    """In template order, `size` tiles of one contig at a time."""
    # A piece is the part of one row that lies in one tile.
    counts = (template.ends - 1) // width - template.starts // width + 1
    rows = np.repeat(np.arange(len(counts)), counts)
    tiles = (np.arange(len(rows)) + (template.starts // width - np.cumsum(counts) + counts)[rows]) * width
    starts, ends = np.maximum(template.starts[rows], tiles), np.minimum(template.ends[rows], tiles + width)
    offsets = np.concatenate([[0], np.cumsum(ends - starts)])
    is_new = np.concatenate([[True], (tiles[1:] != tiles[:-1]) | (starts[1:] < ends[:-1])])
    contig_cuts = offsets.searchsorted(template.contig_offsets)
    is_new[contig_cuts[:-1]] = True
    for begin, end in pairwise(contig_cuts):
        contig = template.contig_at(offsets[begin])[0]
        for first, last in pairwise([*(begin + np.flatnonzero(is_new[begin:end])[::size]), end]):
            pieces = slice(first, last)
            shifts = (np.cumsum(is_new[pieces]) - 1) * width - tiles[pieces]
            edges = np.column_stack([starts[pieces] + shifts, ends[pieces] + shifts]).ravel()
            yield Batch(contig, int(offsets[first]), int(offsets[last]), tiles[pieces][is_new[pieces]], edges)


class ModelSource:
    def __init__(self, model: Model) -> None:
        self.name, self._network = model.name, (network := Network(model))
        self.probe = network.both_strands(network.inputs(b"ACGT" * model.input_length, [network.margin]))
        self.record: dict[str, Any] = {
            "model": {"name": model.name} | network.describe(),
            "scale": network.scale,
        }
        if isinstance(model, FileModel):
            self.record["model_sha256"] = model.sha256

    def plan(self, template: Template) -> list[Batch]:
        return list(plan_batches(template, self._network.output_length, self._network.batch_size))

    def _prepared(self, contigs: Contigs[Batch]) -> Iterator[tuple[Batch, list[Array], Array]]:
        for letters, batches in contigs:
            for batch in batches:
                widths = np.diff(
                    batch.edges, prepend=0, append=len(batch.starts) * self._network.output_length
                )
                is_scored = np.repeat(np.arange(len(widths)) % 2 == 1, widths).reshape(len(batch.starts), -1)
                yield batch, self._network.inputs(letters, batch.starts.tolist()), is_scored

    def answers(self, contigs: Contigs[Batch]) -> Generator[Answer, None, None]:
        """The model runs in the caller's thread, where its device and its `no_grad` were set."""
        with closing(one_ahead(self._prepared(contigs))) as prepared:
            for batch, inputs, is_scored in prepared:
                values = self._network.both_strands(inputs)
                plus, minus = values[:, 0][is_scored], values[:, 1][is_scored]
                if not (np.isfinite(plus).all() and np.isfinite(minus).all()):
                    tile, strand, base = np.argwhere(~np.isfinite(values) & is_scored[:, None])[0]
                    raise ModelError(
                        f"The model gave {values[tile, strand, base]} at {batch.contig}:"
                        f"{batch.starts[tile] + base + 1}:{'+-'[strand]} (1-based). Values must be finite."
                    )
                yield batch, plus, minus

"""A challenge as training examples: the tiles that prediction uses, with their read counts."""

import copy
import operator
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Self, SupportsIndex

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.encoding import (
    COMPLEMENT_CODES,
    Encoding,
    check_count,
    check_encoding,
    check_tiling,
    encode,
)
from epic_bench.challenge.folder import Challenge, Part
from epic_bench.challenge.mapped_genome import MappedGenome, default_cache
from epic_bench.challenge.placed_counts import PlacedCounts
from epic_bench.challenge.template import check_contigs
from epic_bench.errors import InputError
from epic_bench.scoring.spans import merged
from epic_bench.storage.inputs import watching_inputs
from epic_bench.storage.streams import PathLike, as_path

TrainingExample = tuple[Array, Array, Array]


class _Placement(NamedTuple):
    """Where a window lies: its contig, the lowest position of its output, and whether it is turned round."""

    contig: str
    start: int
    is_reversed: bool


class _ScoredTiles:
    """The numbers of the tiles that hold a scored base, as an ascending sequence.

    Tile `i` starts at `i * width`. Only runs of them are kept, since a model that gives one base at a time
    has billions.
    """

    def __init__(self, scored_spans: Array, width: int) -> None:
        first_tiles = scored_spans[:, 0] // width
        last_tiles = (scored_spans[:, 1] - 1) // width
        runs = merged(np.column_stack([first_tiles, last_tiles + 1]))
        self._first_tiles = runs[:, 0]
        self._first_indices = np.concatenate([[0], np.cumsum(runs[:, 1] - runs[:, 0])])

    def __len__(self) -> int:
        return int(self._first_indices[-1])

    def __getitem__(self, index: int) -> int:
        run = self._first_indices.searchsorted(index, "right") - 1
        return int(self._first_tiles[run] + index - self._first_indices[run])


def _cache_folder(cache: PathLike | None, challenge: Challenge) -> Path:
    """The given folder or else the user's own, which must lie outside the challenge."""
    folder = default_cache() if cache is None else as_path(cache)
    if folder.resolve().is_relative_to(challenge.folder.resolve()):
        raise InputError(f"The cache {folder} lies in the challenge's folder. Name a folder outside it.")
    return folder


class Windows:
    """The tiles of a challenge that hold a scored base, as a sequence of training examples.

    `windows[i]` is `(sequence, counts, scored)`. `sequence` is one input, as a `Model` gets it. `counts` is
    float32 (2, `output_length`): the reads on the input's strand and on the opposite one, both in the input's
    order. `scored` is bool (`output_length`), and a loss should leave out the bases where it is false.
    PyTorch's `DataLoader` takes it as it is, with any number of workers.

    Args:
        challenge: The challenge's folder.
        part: "train", or "test" where the challenge has a truth.
        input_length: The bases of one sequence. It has N past a contig's ends.
        output_length: The central bases that have counts. Tiles start at its multiples along a contig.
        encoding: `one-hot`, `one-hot-last` or `codes`, as for `Model`.
        jitter: Moves each window by up to this many bases, either way.
        reverse_complement: Turns half of the windows round, their counts included.
        favour_reads: Replaces this share of the windows, from 0 to 1, by tiles that have reads.
        seed: Decides these draws, together with the window's index and `for_epoch`.
        gold: The challenge's secret folder, if the test part's truth lies apart.
        cache: The folder for the unpacked genome, at a byte a base. By default `~/.cache/epic-bench`.

    Example:
        >>> windows = Windows("test_data/toyFly", "train", 2114, 1000, jitter=500, reverse_complement=True)
        >>> sequence, counts, scored = windows[0]
    """

    @watching_inputs()
    def __init__(
        self,
        challenge: PathLike,
        part: Part,
        input_length: int,
        output_length: int,
        *,
        encoding: Encoding = "one-hot",
        jitter: int = 0,
        reverse_complement: bool = False,
        favour_reads: float = 0,
        seed: int = 0,
        gold: PathLike | None = None,
        cache: PathLike | None = None,
    ) -> None:
        check_tiling(input_length, output_length, encoding)
        check_count("jitter", jitter, least=0)
        check_count("seed", seed, least=0)
        if not 0 <= favour_reads <= 1:
            raise InputError(f"favour_reads is a share from 0 to 1, not {favour_reads!r}.")
        self.input_length = int(input_length)
        self.output_length = int(output_length)
        self.encoding = encoding
        self._jitter = int(jitter)
        self._reverses = reverse_complement
        self._favour_reads = favour_reads
        self._seed = seed
        self._epoch = 0

        public = Challenge.at(challenge, part)
        with_counts = Challenge.at(gold) if gold and part == "test" else public
        with_counts.check_counts(part)
        self._genome = MappedGenome.of(public.genome_file, _cache_folder(cache, public))
        public.check_genome(self._genome.lengths)
        counts = with_counts.read_counts(part, public.template)
        self._reads = PlacedCounts(public.template, counts, self.output_length)

        self._tiles = _ScoredTiles(self._reads.scored_spans, self.output_length)
        self._tiles_with_reads = np.zeros(0, np.int64)
        if favour_reads:
            self._tiles_with_reads = self._reads.tiles_with_reads()
            if not len(self._tiles_with_reads):
                raise InputError(f"The {part} part of {public.id} has no reads for favour_reads to favour.")

    def __len__(self) -> int:
        return len(self._tiles)

    def __getitem__(self, index: SupportsIndex) -> TrainingExample:
        contig, start, is_reversed = self._place(index)
        stop = start + self.output_length
        margin = (self.input_length - self.output_length) // 2
        codes = self._genome.codes(contig, start - margin, stop + margin)
        counts = self._reads.counts(contig, start, stop)
        scored = self._reads.scored(contig, start, stop)
        if is_reversed:
            # These are copies, since PyTorch takes no array that runs backwards. The strands swap too.
            codes = COMPLEMENT_CODES[codes[::-1]]
            counts = counts[::-1, ::-1].copy()
            scored = scored[::-1].copy()
        return encode(codes, self.encoding), counts, scored

    def __iter__(self) -> Iterator[TrainingExample]:
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        lengths = f"{self.input_length} bases in, {self.output_length} out"
        return f"<{len(self):,} windows on {len(self.contigs):,} contigs: {lengths}>"

    def _place(self, index: SupportsIndex) -> _Placement:
        """Where window `index` lies, after the draws for favour, jitter and orientation.

        The draws follow from the seed, the epoch and the index alone, so worker processes agree on them.
        """
        number = operator.index(index)
        if not -len(self) <= number < len(self):
            raise IndexError(f"There is no window {number} among {len(self)}.")
        number %= len(self)
        tile = self._tiles[number]
        shift = 0
        is_reversed = False
        if self._jitter or self._reverses or self._favour_reads:
            generator = np.random.default_rng([self._seed, self._epoch, number])
            favour_draw, tile_draw, jitter_draw, orientation_draw = generator.random(4)
            if favour_draw < self._favour_reads:
                tile = int(self._tiles_with_reads[int(tile_draw * len(self._tiles_with_reads))])
            shift = int(jitter_draw * (2 * self._jitter + 1)) - self._jitter
            is_reversed = bool(self._reverses and orientation_draw < 0.5)
        contig, start = self._reads.locate(tile * self.output_length)
        return _Placement(contig, start + shift, is_reversed)

    def locate(self, index: SupportsIndex) -> tuple[str, int]:
        """The contig of window `index`, and the lowest 0-based position of its output."""
        placement = self._place(index)
        return placement.contig, placement.start

    def is_reversed(self, index: SupportsIndex) -> bool:
        """Whether `reverse_complement` turned window `index` round."""
        return self._place(index).is_reversed

    def for_epoch(self, epoch: int) -> Self:
        """The same windows with new draws of jitter, orientation and favour. Nothing is read again."""
        check_count("epoch", epoch, least=0)
        drawn = copy.copy(self)
        drawn._epoch = epoch
        return drawn

    @property
    def contigs(self) -> dict[str, int]:
        """The length of each contig of the part."""
        return {contig: self._genome.lengths[contig] for contig in self._reads.contigs}

    def sequence(self, contig: str, encoding: Encoding | None = None) -> Array:
        """Any whole contig of the genome, in the windows' encoding or the one named."""
        check_contigs([contig], self._genome.lengths, "the genome")
        encoding = encoding or self.encoding
        check_encoding(encoding)
        codes = self._genome.codes(contig, 0, self._genome.lengths[contig])
        return encode(codes, encoding)

    def counts(self, contig: str) -> Array:
        """A whole contig's reads, as float32 (2, length) for plus and minus, ascending."""
        return self._reads.counts(contig, 0, self._length(contig))

    def scored(self, contig: str) -> Array:
        """Which of a whole contig's bases belong to the part, as bool (length)."""
        return self._reads.scored(contig, 0, self._length(contig))

    def _length(self, contig: str) -> int:
        """The length of a contig of the part. Raises for any other name."""
        check_contigs([contig], self._reads.origins, "this part")
        return self._genome.lengths[contig]

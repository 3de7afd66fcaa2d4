"""A challenge as training examples: the tiles that prediction uses, with their read counts.

A *tile* is `output_length` bases that start at a multiple of that length on a contig. A *window* is the
example made from a tile, after any jitter and reverse complement. Tiles are numbered along one axis on which
all contigs lie far apart.
"""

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
    """A window's contig, the lowest position of its output, and whether it is reverse-complemented."""

    contig: str
    start: int
    is_reversed: bool


class _ScoredTiles:
    """The numbers of the tiles that hold a scored base, as an ascending sequence.

    Tile `i` starts at `i * width`. Only runs of consecutive tiles are stored, since a model that outputs one
    base at a time has billions of tiles.
    """

    def __init__(self, scored_spans: Array, width: int) -> None:
        first_tiles = scored_spans[:, 0] // width
        last_tiles = (scored_spans[:, 1] - 1) // width
        runs = merged(np.column_stack([first_tiles, last_tiles + 1]))
        self._first_tiles = runs[:, 0]
        # Each run's first index in this sequence, and then the sequence's length. The tiles 4, 5, 9 have the
        # `_first_tiles` 4, 9 and the `_first_indices` 0, 2, 3.
        self._first_indices = np.concatenate([[0], np.cumsum(runs[:, 1] - runs[:, 0])])

    def __len__(self) -> int:
        return int(self._first_indices[-1])

    def __getitem__(self, index: int) -> int:
        run = self._first_indices.searchsorted(index, "right") - 1
        return int(self._first_tiles[run] + index - self._first_indices[run])


def _cache_folder(cache: PathLike | None, challenge: Challenge) -> Path:
    """The folder `cache`, or the user's default cache if None. Raises if it lies inside the challenge."""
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
        input_length: The length of `sequence` in bases. Past a contig's ends, it is padded with N.
        output_length: The number of central bases that have counts. Tiles start at multiples of this length
            along a contig.
        encoding: `one-hot`, `one-hot-last` or `codes`, as for `Model`.
        jitter: Moves each window by up to this many bases, either way.
        reverse_complement: Reverse-complements a random half of the windows, their counts included.
        favour_reads: Replaces this share of the windows, from 0 to 1, by random tiles that have reads.
        seed: Seeds the three random choices above, together with the window's index and `for_epoch`.
        gold: The challenge's secret folder, if the test part's truth is not in `challenge`.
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
            # These are copies, since PyTorch refuses negative strides. The two strands of `counts` swap too.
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
        """Where window `index` lies, after the draws for `favour_reads`, `jitter` and `reverse_complement`.

        The draws depend only on the seed, the epoch and the index, so worker processes agree on them.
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
            # A uniform integer from -jitter to +jitter, both included.
            shift = int(jitter_draw * (2 * self._jitter + 1)) - self._jitter
            is_reversed = bool(self._reverses and orientation_draw < 0.5)
        contig, start = self._reads.locate(tile * self.output_length)
        return _Placement(contig, start + shift, is_reversed)

    def locate(self, index: SupportsIndex) -> tuple[str, int]:
        """The contig of window `index`, and the lowest 0-based position of its output."""
        placement = self._place(index)
        return placement.contig, placement.start

    def is_reversed(self, index: SupportsIndex) -> bool:
        """Whether window `index` is reverse-complemented."""
        return self._place(index).is_reversed

    def for_epoch(self, epoch: int) -> Self:
        """A copy with this epoch's draws for `jitter`, `reverse_complement` and `favour_reads`.

        No file is read again.
        """
        check_count("epoch", epoch, least=0)
        drawn = copy.copy(self)
        drawn._epoch = epoch
        return drawn

    @property
    def contigs(self) -> dict[str, int]:
        """The length of each contig of the part."""
        return {contig: self._genome.lengths[contig] for contig in self._reads.contigs}

    def sequence(self, contig: str, encoding: Encoding | None = None) -> Array:
        """The whole sequence of any contig of the genome, in `encoding` or else in the windows' encoding."""
        check_contigs([contig], self._genome.lengths, "the genome")
        encoding = encoding or self.encoding
        check_encoding(encoding)
        codes = self._genome.codes(contig, 0, self._genome.lengths[contig])
        return encode(codes, encoding)

    def counts(self, contig: str) -> Array:
        """A whole contig's read counts by position, as float32 (2, length) for the plus and minus strand."""
        return self._reads.counts(contig, 0, self._length(contig))

    def scored(self, contig: str) -> Array:
        """Which of a whole contig's bases belong to the part, as bool (length)."""
        return self._reads.scored(contig, 0, self._length(contig))

    def _length(self, contig: str) -> int:
        """The length of a contig of the part. Raises for any other name."""
        check_contigs([contig], self._reads.origins, "this part")
        return self._genome.lengths[contig]

"""A challenge as training examples: the tiles that prediction uses, with their read counts."""

import copy
import operator
from collections.abc import Iterator
from typing import Self, SupportsIndex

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
from epic_bench.storage.streams import PathLike, as_path

TrainingExample = tuple[Array, Array, Array]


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
        self.input_length, self.output_length = int(input_length), int(output_length)
        self.encoding, self._jitter, self._reverses = encoding, int(jitter), reverse_complement
        self._favour_reads, self._seed, self._epoch = favour_reads, seed, 0

        public = Challenge.at(challenge, part)
        holder = Challenge.at(gold) if gold and part == "test" else public
        holder.check_counts(part)
        cache = default_cache() if cache is None else as_path(cache)
        if cache.resolve().is_relative_to(public.folder.resolve()):
            raise InputError(f"The cache {cache} lies in the challenge's folder. Name a folder outside it.")
        self._genome = MappedGenome.of(public.genome_file, cache)
        public.check_genome(self._genome.lengths)
        counts = holder.read_counts(part, public.template)
        self._reads = PlacedCounts(public.template, counts, self.output_length)

        # Runs of tiles, since a model that gives one base at a time has billions of them.
        starts, ends = self._reads.scored_spans.T
        runs = merged(np.column_stack([starts // output_length, (ends - 1) // output_length + 1]))
        self._run_tiles, self._run_indices = runs[:, 0], np.r_[0, np.cumsum(runs[:, 1] - runs[:, 0])]
        self._read_tiles = self._reads.tiles_with_reads() if favour_reads else runs[:0, 0]
        if favour_reads and not len(self._read_tiles):
            raise InputError(f"The {part} part of {public.id} has no reads for favour_reads to favour.")

    def __len__(self) -> int:
        return int(self._run_indices[-1])

    def __getitem__(self, index: SupportsIndex) -> TrainingExample:
        contig, start, is_reversed = self._draw(index)
        stop, margin = start + self.output_length, (self.input_length - self.output_length) // 2
        codes = self._genome.codes(contig, start - margin, stop + margin)
        counts, scored = self._reads.counts(contig, start, stop), self._reads.scored(contig, start, stop)
        if is_reversed:
            # Copies, since PyTorch takes no array that runs backwards.
            codes, counts, scored = (
                COMPLEMENT_CODES[codes[::-1]],
                counts[::-1, ::-1].copy(),
                scored[::-1].copy(),
            )
        return encode(codes, self.encoding), counts, scored

    def __iter__(self) -> Iterator[TrainingExample]:
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        lengths = f"{self.input_length} bases in, {self.output_length} out"
        return f"<{len(self):,} windows on {len(self.contigs):,} contigs: {lengths}>"

    def _draw(self, index: SupportsIndex) -> tuple[str, int, bool]:
        """It keeps no state, so worker processes agree with each other and with `locate`."""
        if not -len(self) <= (number := operator.index(index)) < len(self):
            raise IndexError(f"There is no window {number} among {len(self)}.")
        number %= len(self)
        run = self._run_indices.searchsorted(number, "right") - 1
        tile, shift, is_reversed = self._run_tiles[run] + number - self._run_indices[run], 0, False
        if self._jitter or self._reverses or self._favour_reads:
            favour, choice, move, flip = np.random.default_rng([self._seed, self._epoch, number]).random(4)
            if favour < self._favour_reads:
                tile = self._read_tiles[int(choice * len(self._read_tiles))]
            shift = int(move * (2 * self._jitter + 1)) - self._jitter
            is_reversed = bool(self._reverses and flip < 0.5)
        contig, start = self._reads.locate(int(tile) * self.output_length)
        return contig, start + shift, is_reversed

    def locate(self, index: SupportsIndex) -> tuple[str, int]:
        """The contig of window `index`, and the lowest 0-based position of its output."""
        return self._draw(index)[:2]

    def is_reversed(self, index: SupportsIndex) -> bool:
        """Whether `reverse_complement` turned window `index` round."""
        return self._draw(index)[2]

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
        check_encoding(encoding := encoding or self.encoding)
        return encode(self._genome.codes(contig, 0, self._genome.lengths[contig]), encoding)

    def counts(self, contig: str) -> Array:
        """A whole contig's reads, as float32 (2, length) for plus and minus, ascending."""
        return self._reads.counts(contig, 0, self._length(contig))

    def scored(self, contig: str) -> Array:
        """Which of a whole contig's bases belong to the part, as bool (length)."""
        return self._reads.scored(contig, 0, self._length(contig))

    def _length(self, contig: str) -> int:
        check_contigs([contig], self._reads.origins, "this part")
        return self._genome.lengths[contig]

"""The k-mer baseline, which scores a position by the *word* (k-mer) around it.

The score is the share of the train positions with that word that are *positives*, which means that they have
reads. Words are taken on the transcribed strand. N is a fifth letter, also used past a contig's end.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from epic_bench.array_types import Array, Integers
from epic_bench.challenge.encoding import COMPLEMENT_CODES
from epic_bench.challenge.folder import Challenge
from epic_bench.challenge.genome import ALPHABET, base_codes, template_contigs
from epic_bench.challenge.template import Template, read_template
from epic_bench.errors import InputError, PredictorError
from epic_bench.models.model import Model

FORMAT = {"format": "epic-bench-kmer-model", "version": 1}
NAME = "epic_bench_kmer"
MAX_LETTERS = 9  # A model counts every possible word, and there are two million of this length.
TILE_BASES = 4000
LETTERS = len(ALPHABET)


@dataclass(frozen=True)
class Word:
    """The extent of a k-mer: the bases `before` a position, the base at it, and the bases `after` it.

    A word with given letters is encoded as a number in base five.
    """

    before: int
    after: int

    def __post_init__(self) -> None:
        if min(self.before, self.after) < 0 or self.length > MAX_LETTERS:
            raise InputError(f"A word has 1 to {MAX_LETTERS} letters, not {self.before} + 1 + {self.after}.")

    @property
    def length(self) -> int:
        return self.before + 1 + self.after

    @property
    def margin(self) -> int:
        """How far the word reaches from its position, on whichever strand it is read."""
        return max(self.before, self.after)

    @property
    def possible(self) -> int:
        """The number of different words."""
        return int(LETTERS**self.length)

    def number(self, around: Sequence[Array]) -> Array:
        """Returns each position's word as a number in base five.

        `around[i]` holds, for every position, the code of the base that lies `i - margin` bases downstream.
        """
        words = np.zeros(around[0].shape, np.min_scalar_type(self.possible))
        first = self.margin - self.before
        for codes in around[first : first + self.length]:
            words *= LETTERS
            words += codes
        return words

    def along(self, challenge: Challenge, template: Template) -> Iterator[tuple[int, Array]]:
        """Yields (first offset, word numbers) for each chunk of the template, on plus and then on minus.

        An offset is an index into the template's positions, with the minus strand after the plus strand. The
        chunks come in the order of the genome's file.
        """
        for contig, letters in template_contigs(challenge.genome_file, template):
            codes = base_codes(letters, self.margin)
            for _, offset, positions in template.chunks(contig):
                around = [codes[distance:].take(positions) for distance in range(2 * self.margin + 1)]
                yield offset, self.number(around)
                around_on_minus = [COMPLEMENT_CODES.take(each) for each in reversed(around)]
                yield template.strand_length + offset, self.number(around_on_minus)


@dataclass(frozen=True, eq=False)
class KmerModel:
    """For each possible word, how many train `positions` have it, and how many of those are `positives`."""

    species: str
    word: Word
    positions: Integers
    positives: Integers

    @cached_property
    def shares(self) -> Array:
        """For each word, the share of its train positions that have reads, or 0 if it has none."""
        return np.asarray(self.positives / self.positions.clip(1))

    def shares_within(self, inner: Word) -> Array:
        """Returns each word's score under a model of the shorter word `inner` at the same position."""
        # A word's number has three parts: the letters before the inner word, that word, and those after it.
        prefixes = LETTERS ** (self.word.before - inner.before)
        suffixes = LETTERS ** (self.word.after - inner.after)
        by_parts = (prefixes, inner.possible, suffixes)
        positives = self.positives.reshape(by_parts).sum(axis=(0, 2), keepdims=True)
        positions = self.positions.reshape(by_parts).sum(axis=(0, 2), keepdims=True)
        return np.broadcast_to(positives / positions.clip(1), by_parts).ravel()

    def _central_shares(self, codes: Array) -> Array:
        """Returns the score of each base along the last axis, without `word.margin` bases at either end."""
        margin = self.word.margin
        width = codes.shape[-1] - 2 * margin
        around = [codes[..., distance : distance + width] for distance in range(2 * margin + 1)]
        return np.asarray(self.shares.take(self.word.number(around)))

    def track(self, sequence: str) -> Array:
        """Returns the share for each base of the sequence, on the strand as written."""
        return self._central_shares(base_codes(sequence.encode(), self.word.margin))

    def as_model(self) -> Model:
        """Returns this k-mer model as a one-strand `Model`, with all of its geometry stated."""
        return Model(
            self._central_shares,
            TILE_BASES + 2 * self.word.margin,
            TILE_BASES,
            encoding="codes",
            bin_size=1,
            crop=0,
            joined_strands=False,
            name=NAME,
        )

    def to_json(self) -> dict[str, Any]:
        counts = {"positions": self.positions.tolist(), "positives": self.positives.tolist()}
        return {**FORMAT, "species": self.species, **vars(self.word), **counts}

    @classmethod
    def load(cls, path: Path) -> Self:
        """Returns the model in a file that holds what `to_json` gave."""
        from epic_bench.storage.documents import load_json

        try:
            stored = load_json(path)
            if {key: stored[key] for key in FORMAT} != FORMAT:
                raise ValueError(f"it is {stored['format']}, version {stored['version']}")
            word = Word(stored["before"], stored["after"])
            positions = np.array(stored["positions"], np.int64).reshape(word.possible)
            positives = np.array(stored["positives"], np.int64).reshape(word.possible)
            if np.any((positives < 0) | (positives > positions)):
                raise ValueError("a word's positives are not between 0 and its positions")
            return cls(str(stored["species"]), word, positions, positives)
        except (ValueError, TypeError, KeyError, OverflowError) as fault:
            raise InputError(
                f"{path} is not a k-mer model of version {FORMAT['version']} ({fault!r}). "
                "`epic-bench baseline` makes one."
            ) from fault


def train(challenge: Challenge, word: Word) -> KmerModel:
    """Returns the model that counts each word, with and without reads, in the challenge's train part."""
    template = read_template(challenge.template_file("train"))
    positive_offsets = challenge.read_counts("train", template).offsets
    positions = np.zeros(word.possible, np.int64)
    positives = np.zeros(word.possible, np.int64)
    for offset, words in word.along(challenge, template):
        # The positives that lie in this chunk, as indexes into `words`.
        first, last = positive_offsets.searchsorted((offset, offset + len(words)))
        positives_in_chunk = positive_offsets[first:last] - offset
        np.add.at(positions, words, 1)
        np.add.at(positives, words[positives_in_chunk], 1)
    return KmerModel(challenge.settings.species, word, positions, positives)


def files_at(path: Path) -> list[Path]:
    """Returns the JSON files in `path` if it is a folder, or else `path` alone."""
    return sorted(path.glob("*.json")) if path.is_dir() else [path]


def load_all(paths: Sequence[Path]) -> list[KmerModel]:
    """Returns the models in these files or folders, of which no two may be for one species."""
    by_species: dict[str, KmerModel] = {}
    for path in paths:
        for file in files_at(path):
            model = KmerModel.load(file)
            if model.species.lower() in by_species:
                raise InputError(f"{file} is a second model for {model.species}. Give one for each species.")
            by_species[model.species.lower()] = model
    if not by_species:
        raise InputError(f"{paths[0]} holds no model. `epic-bench baseline` makes them.")
    return list(by_species.values())


def for_species(models: Sequence[KmerModel], species: str) -> KmerModel:
    """Returns the model of that species, ignoring case. Raises a `PredictorError` if there is none."""
    for model in models:
        if model.species.lower() == species.lower():
            return model
    known = ", ".join(model.species for model in models)
    raise PredictorError(f"there is no model for the species {species}, only for {known}")

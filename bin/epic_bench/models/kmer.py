"""The k-mer baseline: a position scores the share of train positions with its word that have reads.

Words are read on the transcribed strand. N is a fifth letter, also used past a contig's end.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from epic_bench.array_types import Integers
from epic_bench.challenge.encoding import COMPLEMENT_CODES
from epic_bench.challenge.folder import Challenge
from epic_bench.challenge.genome import ALPHABET, base_codes, template_contigs
from epic_bench.challenge.template import Template, read_template
from epic_bench.errors import InputError, PredictorError
from epic_bench.models.model import Model

FORMAT = {"format": "epic-bench-kmer-model", "version": 1}
NAME = "epic_bench_kmer"
MAX_LETTERS = 9
TILE_BASES = 4000
LETTERS = len(ALPHABET)


@dataclass(frozen=True)
class Word:
    """The bases `before` a position, the one at it, and those `after` it, as a number in base five."""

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
        return max(self.before, self.after)

    def number(self, letters: Sequence[Any]) -> Any:
        """`letters[i]` holds the codes at distance `i - margin` from each position."""
        words = np.zeros(letters[0].shape, np.min_scalar_type(LETTERS**self.length))
        for codes in letters[self.margin - self.before :][: self.length]:
            words *= LETTERS
            words += codes
        return words

    def along(self, challenge: Challenge, template: Template) -> Iterator[tuple[int, Any]]:
        """Every position's word, a chunk at a time with its offset, in the genome's order."""
        for contig, letters in template_contigs(challenge.genome_file, template):
            codes = base_codes(letters, self.margin)
            for _, offset, positions in template.chunks(contig):
                around = [codes[distance:].take(positions) for distance in range(2 * self.margin + 1)]
                yield offset, self.number(around)
                minus = [COMPLEMENT_CODES.take(each) for each in reversed(around)]
                yield template.strand_length + offset, self.number(minus)


@dataclass(frozen=True, eq=False)
class KmerModel:
    species: str
    word: Word
    positions: Integers
    positives: Integers

    @cached_property
    def shares(self) -> Any:
        return self.positives / self.positions.clip(1)

    def shares_within(self, inner: Word) -> Any:
        """For each word, the share that a model of the shorter word inside it would give."""
        shape = (LETTERS ** (self.word.before - inner.before), LETTERS**inner.length, -1)
        positives, positions = (
            each.reshape(shape).sum(axis=(0, 2), keepdims=True) for each in (self.positives, self.positions)
        )
        return np.broadcast_to(positives / positions.clip(1), self.shares.reshape(shape).shape).ravel()

    def _central(self, codes: Any) -> Any:
        """The shares of all but the margins."""
        width = codes.shape[-1] - 2 * self.word.margin
        around = [codes[..., distance : distance + width] for distance in range(2 * self.word.margin + 1)]
        return self.shares.take(self.word.number(around))

    def track(self, sequence: str) -> Any:
        return self._central(base_codes(sequence.encode(), self.word.margin))

    def as_model(self) -> Model:
        length = TILE_BASES + 2 * self.word.margin
        return Model(self._central, length, TILE_BASES, encoding="codes", bin_size=1, crop=0, name=NAME)

    def to_json(self) -> dict[str, Any]:
        counts = {"positions": self.positions.tolist(), "positives": self.positives.tolist()}
        return {**FORMAT, "species": self.species, **vars(self.word), **counts}

    @classmethod
    def load(cls, path: Path) -> Self:
        from epic_bench.storage.documents import load_json

        try:
            stored = load_json(path)
            if {key: stored[key] for key in FORMAT} != FORMAT:
                raise ValueError(f"it is {stored['format']}, version {stored['version']}")
            word = Word(stored["before"], stored["after"])
            counts = np.array([stored["positions"], stored["positives"]], np.int64)
            positions, positives = counts.reshape(2, LETTERS**word.length)
            if np.any((positives < 0) | (positives > positions)):
                raise ValueError("a word's positives are not between 0 and its positions")
            return cls(str(stored["species"]), word, positions, positives)
        except (ValueError, TypeError, KeyError, OverflowError) as fault:
            raise InputError(
                f"{path} is not a k-mer model of version {FORMAT['version']} ({fault!r}). "
                "`epic-bench baseline` makes one."
            ) from fault


def train(challenge: Challenge, word: Word) -> KmerModel:
    template = read_template(challenge.template_file("train"))
    reads = challenge.read_counts("train", template).offsets
    positions, positives = np.zeros((2, LETTERS**word.length), np.int64)
    for offset, words in word.along(challenge, template):
        first, last = reads.searchsorted((offset, offset + len(words)))
        np.add.at(positions, words, 1)
        np.add.at(positives, words[reads[first:last] - offset], 1)
    return KmerModel(challenge.settings.species, word, positions, positives)


def load_all(paths: Sequence[Path]) -> list[KmerModel]:
    """From files, or from folders of them."""
    models: dict[str, KmerModel] = {}
    for path in paths:
        for file in sorted(path.glob("*.json")) if path.is_dir() else [path]:
            model = KmerModel.load(file)
            if models.setdefault(model.species.lower(), model) is not model:
                raise InputError(f"{file} is a second model for {model.species}. Give one for each species.")
    if not models:
        raise InputError(f"{paths[0]} holds no model. `epic-bench baseline` makes them.")
    return list(models.values())


def for_species(models: Sequence[KmerModel], species: str) -> KmerModel:
    for model in models:
        if model.species.lower() == species.lower():
            return model
    known = ", ".join(model.species for model in models)
    raise PredictorError(f"there is no model for the species {species}, only for {known}")

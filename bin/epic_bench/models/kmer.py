"""The k-mer baseline: a position scores the share of train positions with its word that have reads.

Words are read on the transcribed strand. N is a fifth letter, also used past a contig's end.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from epic_bench.challenge.encoding import COMPLEMENT_CODES
from epic_bench.challenge.folder import Challenge
from epic_bench.challenge.genome import ALPHABET, base_codes, template_contigs
from epic_bench.challenge.template import Integers, Template, read_template
from epic_bench.errors import InputError, PredictorError
from epic_bench.models.model import Model

FORMAT = {"format": "epic-bench-kmer-model", "version": 1}
MAX_LETTERS = 9
TILE_BASES = 4000
LETTERS = len(ALPHABET)


@dataclass(frozen=True)
class Word:
    """The bases `before` a position, its own, and those `after` it, as a number in base five."""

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
        """Every position's word, a stretch at a time with its offset, in the genome's order."""
        for contig, letters in template_contigs(challenge.genome_file, template):
            codes = base_codes(letters, self.margin)
            for _, offset, positions in template.stretches(contig):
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
        return Model(self._central, length, TILE_BASES, encoding="codes", name=KmerPredictor.name)

    def to_json(self) -> dict[str, Any]:
        counts = {"positions": self.positions.tolist(), "positives": self.positives.tolist()}
        return {**FORMAT, "species": self.species, **vars(self.word), **counts}

    @classmethod
    def load(cls, path: Path) -> Self:
        from epic_bench.formats.documents import load_json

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


@dataclass(frozen=True)
class KmerPredictor:
    """One model per species, in the shape that the GAME server asks of a model."""

    models: dict[str, KmerModel]
    name: str = "epic_bench_kmer"
    readouts: tuple[str, ...] = ("track", "point")

    @property
    def help(self) -> dict[str, Any]:
        return {
            "model": "EPIC Bench k-mer baseline",
            "description": "The share of train positions with the same word at which transcription starts.",
            "features": ["expression_pol2"] * len(self.models),
            "species": [model.species for model in self.models.values()],
            "bin_size": 1,
            "expression_strand_specific": True,
        }

    def for_species(self, species: str) -> KmerModel:
        if (model := self.models.get(species.lower())) is None:
            known = ", ".join(self.help["species"])
            raise PredictorError(f"there is no model for the species {species}, only for {known}")
        return model

    def predict(self, sequence: str, readout: str, task: Mapping[str, str]) -> Any:
        if not task["type"].startswith("expression"):
            raise PredictorError(f"this model predicts expression, not {task['type']}")
        track = self.for_species(task["species"]).track(sequence)
        return track if readout == "track" else track.mean()


def load_predictor(paths: Sequence[Path]) -> KmerPredictor:
    models: dict[str, KmerModel] = {}
    for file in (
        file for path in paths for file in (sorted(path.glob("*.json")) if path.is_dir() else [path])
    ):
        model = KmerModel.load(file)
        if models.setdefault(model.species.lower(), model) is not model:
            raise InputError(
                f"{file} is a second model for {model.species}. A Predictor holds one per species."
            )
    if not models:
        raise InputError(f"{paths[0]} holds no model. `epic-bench baseline` makes them.")
    return KmerPredictor(models)

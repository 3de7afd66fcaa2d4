"""Chance, the dinucleotide and the hexamer, trained in one pass and scored like any entry."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from epic_bench.challenge.folder import Challenge
from epic_bench.evaluation.scorer import Scorer
from epic_bench.models.kmer import Word, train
from epic_bench.scoring.result import Result
from epic_bench.storage.store import scratch
from epic_bench.vectors.chunk import nearest_levels

DINUCLEOTIDE = Word(before=1, after=0)
HEXAMER = Word(before=3, after=2)


def score_baselines(
    challenge: Challenge, scorer: Scorer, folder: Path | None = None
) -> Iterator[tuple[str, Result]]:
    model = train(challenge, HEXAMER)
    shares = {
        "chance": np.full(len(model.shares), 0.5),
        "dinucleotide": model.shares_within(DINUCLEOTIDE),
        "hexamer": model.shares,
    }
    with scratch(np.uint16, folder) as words:
        for offset, piece in HEXAMER.along(challenge, challenge.template):
            words.write(offset, piece)
        for name, share in shares.items():
            result = scorer.score(map(nearest_levels(share).take, words.pieces(0, len(words))))
            # Warnings are advice to an entry's author, and a baseline has none.
            yield name, replace(result, warnings=[])

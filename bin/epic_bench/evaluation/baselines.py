"""Chance, the dinucleotide and the hexamer, trained in one pass and scored like any entry."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from epic_bench.challenge.folder import Challenge
from epic_bench.errors import InputError
from epic_bench.evaluation.scorer import Scorer
from epic_bench.models.kmer import Word, train
from epic_bench.scoring.result import Result
from epic_bench.storage.store import scratch
from epic_bench.vectors.chunk import nearest_levels

DINUCLEOTIDE = Word(before=1, after=0)
HEXAMER = Word(before=3, after=2)
# Any constant would do, since it ties all positions.
_SCORE_OF_CHANCE = 0.5


def check_baselines_can_learn(challenge: Challenge) -> None:
    """Raises unless the challenge has the files that the baselines are trained on."""
    for file in (challenge.genome_file, challenge.template_file("train"), challenge.counts_file("train")):
        if not file.exists():
            raise InputError(f"{file} is missing. The baselines learn from the genome and the train part.")


def score_baselines(
    challenge: Challenge, scorer: Scorer, folder: Path | None = None
) -> Iterator[tuple[str, Result]]:
    """Yields each baseline's name and result. The scratch file lies in `folder`, or else in TMPDIR.

    Each baseline is a table with a score for every hexamer. So the genome is read once, for the number of the
    hexamer at each test position, and each baseline then looks those numbers up.
    """
    model = train(challenge, HEXAMER)
    score_tables = {
        "chance": np.full(len(model.shares), _SCORE_OF_CHANCE),
        "dinucleotide": model.shares_within(DINUCLEOTIDE),
        "hexamer": model.shares,
    }
    with scratch(np.uint16, folder) as hexamers:
        for offset, numbers in HEXAMER.along(challenge, challenge.template):
            hexamers.write(offset, numbers)
        for name, score_table in score_tables.items():
            level_table = nearest_levels(score_table)
            levels = (level_table.take(numbers) for numbers in hexamers.pieces(0, len(hexamers)))
            # Warnings are advice to an entry's author, and a baseline has none.
            yield name, replace(scorer.score(levels), warnings=[])

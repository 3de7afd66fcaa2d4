"""The three baselines: a constant score (chance), a dinucleotide model and a hexamer model.

They are trained in one pass over the train part, and scored like any entry: as levels, which are five-decimal
scores times 100,000.
"""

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
    """Trains the baselines, and yields each one's name and result.

    Each baseline is a table with a score for every hexamer. So the index of the hexamer at each test position
    is written once to a scratch file, and each baseline looks those indices up. The scratch file lies in
    `folder`, or in TMPDIR if that is None.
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
            # Warnings are advice to an entry's author, and a baseline has no author.
            yield name, replace(scorer.score(levels), warnings=[])

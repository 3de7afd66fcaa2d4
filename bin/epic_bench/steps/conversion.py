"""From a model's scores to a submission, a vector of counts, or tracks for a genome browser."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from epic_bench.errors import InputError
from epic_bench.profiles.counts import Counts, write_counts
from epic_bench.profiles.levels import choose_map
from epic_bench.profiles.submission import write_submission
from epic_bench.reference.browser import is_browser_file, write_for_browser
from epic_bench.reference.challenge import Challenge
from epic_bench.reference.scores import Scores, score_reader


def convert(
    scores: Scores,
    challenge: Challenge,
    output: Path,
    *,
    rank_power: float | None = None,
    divide: bool = False,
    raw: bool = False,
    dtype: str = "float",
) -> dict[str, Any]:
    """Says which files it wrote, and under which map."""
    is_for_browser = is_browser_file(output)
    if not is_for_browser and not output.name.lower().endswith(".txt.gz"):
        raise InputError(
            f"{output}: the name must end in .txt.gz, .bed, .bed.gz or .bw, which sets the format."
        )
    if (is_for_browser or raw) and (divide or rank_power is not None):
        raise InputError("Tracks and raw vectors keep the values as they are. A map is for a submission.")
    if isinstance(scores, str | Path) and Path(scores).resolve() == output.resolve():
        raise InputError(f"{output} is the input too, and would be lost. Choose another name for the output.")

    with tempfile.TemporaryFile() as scratch:
        read = score_reader(scores, challenge, scratch, dtype)
        if is_for_browser:
            return {
                "files": [str(path) for path in write_for_browser(challenge, read(), output)],
                "map": "none",
            }
        if raw:
            sparse = (Counts(len(v), np.flatnonzero(v), v[v != 0].astype(np.float64)) for v in read())
            write_counts(output, sparse)
            return {"files": [str(output)], "map": "none"}
        real_length = challenge.settings.real_test_length
        level_map = choose_map(
            read, challenge.template.length, divide=divide, rank_power=rank_power, real_length=real_length
        )
        write_submission(output, level_map.apply(read()))
    return {"files": [str(output)]} | level_map.record

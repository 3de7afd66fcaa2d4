"""For those who read the scores more than once. Long decimals take far longer to parse than to read back."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

import numpy as np

from epic_bench.challenge.folder import Challenge
from epic_bench.formats.chunk import is_level
from epic_bench.formats.store import Store, scratch
from epic_bench.scoring.tally import Array
from epic_bench.submission.levels import Read
from epic_bench.submission.scores import Scores, is_text_file, locate, score_reader

_SAMPLE_STEP = 64


def _remembering(read: Read, store: Store) -> Read:
    """Stores all from the first piece that shows long decimals. A submission thus needs no scratch."""
    unstored: int | None = None

    def read_again() -> Iterator[Array]:
        nonlocal unstored
        if unstored is not None:
            yield from islice(read(), unstored)
            yield from store.pieces(0, len(store))
            return
        count = 0
        for values in read():
            if len(store) or not is_level(values[::_SAMPLE_STEP]).all():
                store.append(values)
            else:
                count += 1
            yield values
        unstored = count

    return read_again


@contextmanager
def score_rereader(scores: Scores, challenge: Challenge) -> Iterator[Read]:
    """As `score_reader`, but the first reading must end before another starts."""
    with score_reader(scores, challenge) as read:
        if is_text_file(locate(scores, challenge)):
            with scratch(np.float64) as store:
                yield _remembering(read, store)
        else:
            yield read

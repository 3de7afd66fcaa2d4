from typing import NamedTuple

import pandas as pd
import pytest

from epic_bench.challenge.folder import Challenge
from evaluation import tangle


class Tangled(NamedTuple):
    challenge: Challenge
    table: pd.DataFrame


@pytest.fixture(scope="session")
def tangled(tmp_path_factory):
    """The challenge of `tangle.py`, and its table with a row for each position. Change neither."""
    folder = tmp_path_factory.mktemp("tangle") / "tangle"
    table = tangle.make(folder)
    return Tangled(Challenge.at(folder), table)

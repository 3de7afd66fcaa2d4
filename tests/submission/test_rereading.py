"""Long decimals are parsed once, and five decimals need no scratch."""

import numpy as np
import pytest

from epic_bench.challenge.folder import Challenge
from epic_bench.submission.rereading import score_rereader
from formats.saved import room_for, save, use_small_chunks
from places import TEST_DATA

TOY = Challenge.at(TEST_DATA / "toyFly")
LONG = np.random.default_rng(0).random(TOY.template.length)


@pytest.mark.parametrize("short", [0, 5000])
def test_each_reading_gives_the_same_values(tmp_path, monkeypatch, short):
    use_small_chunks(monkeypatch, 1 << 14)
    values = np.r_[LONG[:short].round(5), LONG[short:-5000], np.zeros(5000)]
    with score_rereader(file := save(tmp_path / "scores.txt", values), TOY) as read:
        assert np.array_equal(np.concatenate(list(read())), values)
        if not short:
            file.unlink()
        assert np.array_equal(np.concatenate(list(read())), values)


def test_a_submission_is_not_stored(tmp_path):
    values = LONG.round(5)
    with score_rereader(save(tmp_path / "scores.txt", values), TOY) as read, room_for(100):
        readings = [np.concatenate(list(read())) for _ in range(2)]
    assert np.array_equal(readings, [values, values])

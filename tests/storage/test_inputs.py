"""An input that changes while it is in use gives an error that says so, and never a mix of two files."""

import gzip
import os

import numpy as np
import pytest

from epic_bench.scoring.cores import one_ahead
from epic_bench.storage.inputs import ChangedInputError, open_input, watching_inputs
from epic_bench.storage.outputs import write_text
from epic_bench.storage.streams import checksum, open_bytes
from epic_bench.vectors.lazy_array import open_raw
from epic_bench.vectors.numpy_files import open_npy

AN_HOUR_AGO_NS = 3600 * 10**9


def saved_earlier(path, content):
    """Writes a file with an old date, since a file's clock may tick less often than a test writes."""
    path.write_bytes(content)
    modified = path.stat().st_mtime_ns - AN_HOUR_AGO_NS
    os.utime(path, ns=(modified, modified))
    return path


def replace_with_same_size_and_date(path):
    other = path.with_name("other")
    other.write_bytes(path.read_bytes()[::-1])
    os.utime(other, ns=(path.stat().st_atime_ns, path.stat().st_mtime_ns))
    other.replace(path)


def save_over(path):
    path.write_bytes(path.read_bytes()[::-1])


def truncate(path):
    os.truncate(path, 0)


def delete(path):
    path.unlink()


IN_PLACE = [save_over, truncate]
CHANGES = [replace_with_same_size_and_date, *IN_PLACE, delete]


@pytest.fixture
def file(tmp_path):
    return saved_earlier(tmp_path / "scores", bytes(range(256)) * 1000)


@pytest.mark.parametrize("change", CHANGES)
def test_a_file_that_changed_between_two_readings_is_named(file, change):
    with watching_inputs():
        checksum(file)
        change(file)
        with pytest.raises(ChangedInputError, match="scores changed while it was being read"):
            checksum(file)


def test_a_thread_that_reads_ahead_sees_the_change_too(file):
    with watching_inputs():
        checksum(file)
        save_over(file)
        with pytest.raises(ChangedInputError):
            list(one_ahead(map(checksum, [file])))


@pytest.mark.parametrize("change", IN_PLACE)
def test_no_byte_is_given_after_a_change_in_place(file, change):
    given = []

    def read_across_the_change():
        with open_input(file) as stream:
            stream.read(10)
            change(file)
            given.append(stream.read(100_000))

    with pytest.raises(ChangedInputError):
        read_across_the_change()
    assert given == []


def test_an_open_file_that_is_replaced_is_read_as_it_was(file):
    content = file.read_bytes()
    with open_input(file) as stream:
        replace_with_same_size_and_date(file)
        assert stream.read() == content


def test_a_gzip_file_that_is_saved_over_is_not_called_damaged(tmp_path):
    noise = np.random.default_rng(0).bytes(2_000_000)
    file = saved_earlier(tmp_path / "scores.gz", gzip.compress(noise, 1))

    def read_across_the_change():
        with open_bytes(file) as stream:
            stream.read(10)
            truncate(file)
            stream.read()

    with pytest.raises(ChangedInputError):
        read_across_the_change()


def test_a_file_may_change_between_two_calls(file):
    with watching_inputs():
        before = checksum(file)
    save_over(file)
    with watching_inputs():
        assert checksum(file) != before


def test_a_file_that_the_program_replaced_itself_is_read_anew(file):
    with watching_inputs():
        checksum(file)
        write_text(file, "new")
        with open_input(file) as stream:
            assert stream.read() == b"new"


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("is_raw", [False, True], ids=["npy", "raw"])
def test_an_array_is_not_read_on_from_a_changed_file(tmp_path, change, is_raw):
    values = np.arange(1000.0)
    file = tmp_path / "scores.npy"
    np.save(file, values)
    saved_earlier(file, values.tobytes() if is_raw else file.read_bytes())
    array = open_raw(file, values.dtype) if is_raw else open_npy(file)
    assert array.read(slice(0, 3)).tolist() == [0, 1, 2]
    change(file)
    with pytest.raises(ChangedInputError):
        array.read(slice(3, 6))

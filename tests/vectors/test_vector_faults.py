"""What `score` says of input that it cannot score. It never prints a score then."""

import gzip
import io
from contextvars import copy_context
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from epic_bench import api, progress
from epic_bench.cli import main
from saved import bin_bytes, use_small_chunks

TRUTH = b"0\n1\n5\n0\n2\n4\n"
SCORES = b"0.1\n0.2\n0.9\n0.3\n0.5\n0.4\n"
MASK = b"1\n1\n1\n0\n0\n0\n"
VALUES = [1, 2, 9, 3, 5, 4]
WIG = b"fixedStep chrom=a start=1 step=1\n1\n2\n3\n"
# A file's first letter gives its role.
FLAGS = {"y": "--ground-truth", "p": "--predictions", "m": "--mask"}


def npy(values):
    """The bytes of a .npy file."""
    buffer = io.BytesIO()
    np.save(buffer, values)
    return buffer.getvalue()


def wig(plus, minus=WIG):
    """The two files of a WIG pair, and the name that the command is given for them."""
    return {"p.plus.wig": plus, "p.minus.wig": minus, "p.wig": b""}


# The files that replace or join the sound `y` and `p`, further options, and a part of the message.
BAD_INPUT = [
    ({"p": SCORES[4:]}, "", "p: it has 5 values, but y has 6. That is one too few"),
    ({"p": b"score\n" + SCORES}, "", "p, line 1: found 'score', a header"),
    ({"p": SCORES.replace(b".", b",")}, "", "line 1: found '0,1', a decimal comma (6 such lines in all)"),
    ({"p": SCORES.replace(b"0.9", b"nan")}, "", "p, line 3: found 'nan', a NaN"),
    ({"p": SCORES.replace(b"0.9", b"1e999")}, "--streaming", "p, line 3: found '1e999', a NaN or infinite"),
    ({"p": SCORES.replace(b"0.2", b"1.2")}, "--streaming", "p, line 2: found '1.2', a value outside 0..1"),
    ({"p": gzip.compress(SCORES)[:-4]}, "", "p: the gzip data is cut short"),
    ({"y": gzip.compress(TRUTH)[:-4]}, "", "y: the gzip data is cut short"),
    ({"y": b"", "p": b""}, "", "y: it is empty"),
    ({"y": TRUTH.replace(b"2", b"-2")}, "", "y, line 5: found '-2', a negative count"),
    ({"y": TRUTH.replace(b"2", b"NA")}, "", "y, line 5: found 'NA', a missing value"),
    ({"y": TRUTH.replace(b"2", b"1_0")}, "", "y, line 5: found '1_0', which is not a number"),
    ({"m": b"True\nFalse\n" * 3}, "", "m, line 1: found 'True', a True/False value (6 such"),
    ({"m": MASK.replace(b"0", b"10", 1)}, "", "m, line 4: found '10', which is neither 0 nor 1"),
    ({"m": MASK.replace(b"0", b"0.5", 1)}, "", "m, line 4: found '0.5', which is neither 0 nor 1"),
    ({"m": MASK * 2}, "", "m: it has 12 values, but y has 6. That is double"),
    ({"m.bin": bin_bytes([1, 1, 1, 0, 0, 0])}, "", "A mask has one byte per value"),
    ({"p.bin": bin_bytes(VALUES, "<f4")}, "", "It fits --dtype float32"),
    ({"p.bin": bin_bytes(VALUES, "<i8")}, "", "Try --dtype int"),
    ({"p.bin": bin_bytes([-1, 2, 9, 3, 5, 4], "<i8")}, "", "Try --dtype int"),
    ({"p.bin": bin_bytes(VALUES)}, "--dtype int", "Try --dtype float"),
    ({"p.bin": bin_bytes(VALUES)}, "--dtype float32", "It fits --dtype float or int"),
    ({"p.bin": bin_bytes(VALUES * 500)}, "--dtype byte", "It fits --dtype float or int"),
    ({"p.bin": bin_bytes(VALUES) * 2}, "", "6 values in 48 bytes, but more follow. It is too long"),
    ({"y.bin": bin_bytes(VALUES)[:-8], "p.bin": bin_bytes(VALUES)[:-8]}, "", "It is cut short"),
    ({"p.bin": SCORES}, "", "not a .bin file"),
    ({"p.bin": b""}, "", "not a .bin file"),
    ({"p.npy": npy([1, np.inf, 2, 3, 4, 5])}, "", "p.npy, value 2: found 'inf', a NaN or infinite"),
    ({"p.npy": npy(np.zeros((2, 3)))}, "", "the shape (2, 3)"),
    ({"p.npy": npy(list("abcdef"))}, "", "not real numbers"),
    ({"p.npy": npy([None] * 6)}, "", "not a whole, uncompressed .npy"),
    ({"p.npy": npy(VALUES)[:-1]}, "", "not a whole, uncompressed .npy"),
    ({"p.npy": npy(VALUES).replace(b"(6,), }", b"((6,   ")}, "", "not a whole, uncompressed .npy"),
    ({"p.npy": b""}, "", "not a whole, uncompressed .npy"),
    ({"p.txt": npy(VALUES)}, "", "binary data"),
    ({"p": b"<!DOCTYPE html>\n<html>\n"}, "", "p: it is a web page"),
    (wig(b"variableStep chrom=a\n1 1\n"), "", "p.plus.wig, line 1: only fixedStep with step=1"),
    (wig(WIG, WIG.replace(b"step=1", b"step=10")), "", "p.minus.wig, line 1: only fixedStep with step=1"),
    (wig(b"track name=track_minus\n" + WIG), "", "Are the two files swapped?"),
    (wig(WIG, WIG.replace(b"3", b"x")), "", "p.minus.wig, line 4: found 'x'"),
    (wig(WIG.decode().encode("utf-16")), "", "UTF-16"),
    ({"p.plus.wig": WIG}, "", "Name the pair as p.wig"),
    ({}, "--mask absent.txt", "absent.txt: cannot be opened"),
    ({}, "--mask .", ".: cannot be opened"),
    ({}, "--mask - --predictions stdin", "Only one of the files can be standard input"),
    ({}, "--noise-threshold -1", "must be 0 or more"),
    ({}, "--noise-threshold nan", "must be 0 or more"),
    ({}, "--plots-dir y", "'y'"),
]


@pytest.fixture
def refusal(tmp_path, monkeypatch):
    """Runs `score`, which must fail, and returns its message. Of two files with one role, the last counts."""
    monkeypatch.chdir(tmp_path)

    def run(files, flags=""):
        arguments = ["score"]
        for name, content in ({"y": TRUTH, "p": SCORES} | files).items():
            Path(name).write_bytes(content)
            arguments += [FLAGS[name[0]], name]
        done = CliRunner().invoke(main, [*arguments, *flags.split()], catch_exceptions=False)
        assert (done.exit_code, done.stdout) == (1, "")
        return done.stderr

    return run


@pytest.mark.parametrize(("files", "flags", "message"), BAD_INPUT, ids=[message for *_, message in BAD_INPUT])
def test_bad_input_is_named(refusal, files, flags, message):
    assert message in refusal(files, flags)


def test_a_wrong_dtype_is_named_in_a_file_of_many_chunks(refusal, monkeypatch):
    use_small_chunks(monkeypatch, 64)
    files = {"y": TRUTH * 500, "p.bin": bin_bytes(VALUES * 500)}
    assert "It fits --dtype float or int" in refusal(files, "--dtype byte")


def test_a_wig_is_not_scored_up_to_an_endless_comment(refusal, monkeypatch):
    use_small_chunks(monkeypatch, 64)
    assert "limit of 1000 bytes" in refusal(wig(WIG, WIG + b"#" * 5000 + b"\n" + WIG))


def test_an_empty_mask_name_is_not_taken_for_no_mask(tmp_path):
    file = tmp_path / "y"
    file.write_bytes(TRUTH)
    done = CliRunner().invoke(main, ["score", f"--ground-truth={file}", f"--predictions={file}", "--mask="])
    assert (done.exit_code, done.stdout) == (1, "")


@pytest.mark.parametrize(
    ("predictions", "message"),
    [
        ([1, 2], "the predictions: it has 2 values, but the truth has 3"),
        ([1, float("nan"), 2], "the predictions, value 2: found 'nan'"),
        ([[1], [2, 3]], "the predictions: this is no array of numbers"),
        (np.ma.array([1, 2, 3], mask=[0, 1, 0]), "masked"),
        ({"chr1": [1, 2, 3]}, "put in order by a challenge.s template"),
        (None, "not real numbers"),
    ],
)
def test_the_api_raises_input_errors(predictions, message):
    with pytest.raises(api.InputError, match=message):
        api.score([0, 1, 2], predictions)


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_shows_on_a_terminal_only(tmp_path, monkeypatch, capsys, is_terminal):
    monkeypatch.setitem(progress._STYLE, "delay", 0)
    monkeypatch.setattr("sys.stderr.isatty", lambda: is_terminal)
    (tmp_path / "y.gz").write_bytes(gzip.compress(TRUTH))
    (tmp_path / "p.npy").write_bytes(npy(VALUES))
    monkeypatch.chdir(tmp_path)
    flags = ["score", "--ground-truth", "y.gz", "--predictions", "p.npy"]
    copy_context().run(main, flags, standalone_mode=False)
    output, bars = capsys.readouterr()
    assert '"prauc": 0.95' in output
    if is_terminal:
        assert "y.gz:" in bars
        assert "p.npy:" in bars
    else:
        assert bars == ""

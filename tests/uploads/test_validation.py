"""`validate`: a form that cannot change the score is a warning, and one that can is an error."""

import gzip

import numpy as np
import pytest
from click.testing import CliRunner

import oracle
from epic_bench import api
from epic_bench.cli import main
from epic_bench.uploads import validation
from epic_bench.vectors import text
from places import TEST_DATA
from saved import lines, use_small_chunks, write

VALUES = [0.5, 0, 0.00001, 1]
CLEAN = b"0.50000\n0.00000\n0.00001\n1.00000\n"
ENTRY = TEST_DATA / "entries/motif-scan/toyFly.txt.gz"


def validate(*arguments):
    """Runs the command, and returns its verdict and its messages."""
    done = CliRunner().invoke(main, ["validate", *map(str, arguments)], catch_exceptions=False)
    assert (done.stdout, done.exit_code) in {("ok\n", 0), ("bad\n", 1)}
    return done.stdout.strip(), done.stderr


@pytest.fixture
def file(tmp_path):
    return tmp_path / "p.txt.gz"


def with_second_line(line):
    return CLEAN.replace(b"0.00000", line)


@pytest.mark.parametrize("content", [CLEAN, CLEAN[:-1], b"0.5\n0\n0.00001\n1.\n", b"0.5\n0.\n0.00001\n1"])
def test_what_epic_accepts_passes_in_silence(file, content):
    assert validate("--strict", 4, write(file, content)) == ("ok", "")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace(b"\n", b"\r\n"), "CRLF"),
        (CLEAN.replace(b"\n", b"\r"), "CRLF or CR"),
        (b"\xef\xbb\xbf" + CLEAN, "BOM"),
        (CLEAN + b"\n \n\t\n", "line 5: a blank line at the end (3 such lines in all)"),
        (with_second_line(b" 0\t"), "line 2: found ' 0\\t', with spaces"),
        (with_second_line("0\N{NO-BREAK SPACE}".encode()), "line 2: found '0\\xa0', with spaces"),
        (CLEAN.replace(b"0.00001", b"1e-05"), "line 3: found '1e-05', a number spelled another way"),
        (CLEAN.replace(b"0.50000", b".5"), "found '.5'"),
        (lines(VALUES, '"{}"'.format), "line 1: found '\"0.5\"', with quotes or a separator"),
        (CLEAN.replace(b"\n", b";\n"), "line 1: found '0.50000;', with quotes or a separator"),
        (with_second_line(b"-0.00000"), "found '-0.00000'"),
        (with_second_line(b"0.000000"), "found '0.000000'"),
        (lines(VALUES, "{:.18e}".format), "(4 such lines in all)"),
        (CLEAN, "not gzipped"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_harmless_forms_warn_and_score_as_the_clean_file(file, content, message):
    file.write_bytes(content if message == "not gzipped" else gzip.compress(content))
    verdict, messages = validate(4, file)
    assert verdict == "ok"
    assert messages.startswith("WARNING")
    assert message in messages
    assert "EPIC's upload would refuse it" in messages
    assert validate("--strict", 4, file) == ("bad", messages.replace("WARNING", "ERROR"))
    assert api.score([3, 0, 1, 2], file) == oracle.close_to(oracle.metrics([3, 0, 1, 2], VALUES))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN[:16], "it has 2 values, but the template has 4. That is half: is one strand missing?"),
        (CLEAN * 2, "That is double"),
        (b"0\n" + CLEAN, "one too many: is there a header"),
        (CLEAN[8:], "one too few"),
        (CLEAN + CLEAN[:16], "Is it for this assembly"),
        (b"", "The file is empty"),
        (b"\n" + CLEAN, "line 1: a blank line, which would move every later value"),
        (with_second_line(b""), "line 2: a blank line"),
        (with_second_line(b"\n0"), "line 2: a blank line"),
        (with_second_line(b"0.000001"), "line 2: found '0.000001', more than five decimals. Round to five"),
        (with_second_line(b"1.00001"), "line 2: found '1.00001', a value outside 0..1"),
        (with_second_line(b"-0.1"), "line 2: found '-0.1', a value outside 0..1"),
        (with_second_line(b"1e308"), "a value outside 0..1"),
        (with_second_line(b"nan"), "line 2: found 'nan', a NaN"),
        (with_second_line(b"0,5"), "a decimal comma"),
        (with_second_line(b'""'), "line 2: found '\"\"', a missing value"),
        (b"#DIV/0!" + CLEAN[7:], "line 1: found '#DIV/0!', a missing value"),
        (with_second_line(b";;"), "a blank line"),
        (with_second_line(b'"0.5'), "which is not a number"),
        (with_second_line(b"chr1\t5\t0.5"), "more than one column"),
        (with_second_line(b"1;0.5"), "more than one column"),
        (with_second_line(b"0.5.5"), "which is not a number"),
        (b"prediction\n" + CLEAN, "line 1: found 'prediction', a header"),
        (CLEAN + b"junk" * 20, "line 5: found 'junkjunk"),
        (CLEAN.decode().encode("utf-16"), "UTF-16"),
        (gzip.compress(CLEAN, mtime=0), "binary data"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors_are_named(file, content, message):
    verdict, messages = validate(4, write(file, content))
    assert verdict == "bad"
    assert messages.startswith(f"ERROR: {file}")
    assert message in messages


def test_lines_above_the_values_are_named_and_the_count_is_not_blamed(file):
    errors = api.validate(write(file, b"# model 7\n# by me\n\n" + CLEAN), 4).errors
    kinds = ["line 1: found '# model 7', a header", "line 2: found '# by me', a comment", "line 3: a blank"]
    assert all(kind in error for kind, error in zip(kinds, errors, strict=True))


@pytest.mark.parametrize("content", [b"chr1\t5\t0.5\n" * 4, b"\x93NUMPY\x01\x00\r\n"], ids=["table", "array"])
def test_another_kind_of_file_gets_one_finding(file, content):
    verdict, messages = validate(4, write(file, content))
    assert (verdict, messages.count("\n")) == ("bad", 1)
    assert "convert`" in messages


def test_a_gzip_cut_anywhere_or_with_a_wrong_checksum_or_junk_is_bad(file):
    whole = gzip.compress(CLEAN)
    wrong_checksum = whole[:-8] + bytes(4) + whole[-4:]
    with_junk = whole + b"junk"
    with_a_second_start = whole + whole[:12]
    cut_short = [whole[:size] for size in range(1, len(whole))]
    for content in (wrong_checksum, with_junk, with_a_second_start, *cut_short):
        file.write_bytes(content)
        verdict, messages = validate(4, file)
        assert verdict == "bad"
        assert "the gzip data" in messages


@pytest.mark.parametrize("expected", ["null", "0", "-4", "4.0", ""])
def test_a_length_that_is_no_number_is_bad(file, expected):
    verdict, messages = validate(expected, write(file, CLEAN))
    assert verdict == "bad"
    assert "neither a number of lines" in messages


@pytest.mark.parametrize("size", [37, 1 << 18])
@pytest.mark.parametrize("filler", [b"0", b"0.12345"])
def test_faults_are_placed_and_counted_across_chunks(file, monkeypatch, size, filler):
    content = [filler] * 2000
    content[700:2000:100] = [b"2"] * 13
    content[1501:1504] = [b""] * 3
    use_small_chunks(monkeypatch, size)
    found = api.validate(write(file, b"\n".join([b"title", *content])), 2000)
    assert len(found.errors) == 3
    assert "line 702: found '2', a value outside 0..1 (13 such lines in all)" in str(found.errors)
    assert "line 1503: a blank line, which would move every later value (3 such" in str(found.errors)


def test_a_challenge_gives_the_place_in_the_genome(file):
    rows = gzip.decompress((TEST_DATA / "toyFly/for_participants/template.test.bed.gz").read_bytes())
    contig, _, end, *_ = rows.decode().splitlines()[-1].split()
    write(file, gzip.decompress(ENTRY.read_bytes())[:-8] + b"nan\n")
    verdict, messages = validate("--public-ref-dir", TEST_DATA, "toyFly", file)
    assert verdict == "bad"
    assert f"line 113394 ({contig}:{end}:-, 1-based): found 'nan'" in messages


def test_a_sound_entry_passes_as_a_process(cli):
    assert cli("validate", "--strict", TEST_DATA / "toyFly", ENTRY).stdout == "ok\n"


@pytest.mark.parametrize("other_length", [2, 5, 5000], ids=["half", "one more", "far more"])
def test_a_file_of_exactly_another_challenges_length_is_told_so(file, other_length):
    write(file, b"0.5\n" * other_length)
    (error,) = validation.validate(file, 4, other_lengths={"toyBug": other_length, "toyAnt": 77}).errors
    assert f"it has {other_length} values" in error
    assert "exactly the length of toyBug: were the files mixed up?" in error


def test_only_is_refused_beside_a_number_of_lines(file):
    verdict, messages = validate("--only", "toyFly", 4, write(file, CLEAN))
    assert verdict == "bad"
    assert "--only chooses from a folder of challenges" in messages


def test_lengths_are_64_bit(file):
    (error,) = api.validate(write(file, CLEAN), np.int64(2**32 + 4)).errors
    assert "it has 4 values, but the template has 4294967300" in error


@pytest.mark.parametrize(
    ("unit", "expected", "message"),
    [
        (b"0", 4, "longer than the limit of 1000 bytes"),
        (b"0.5 ", 4, "longer than the limit of 1000 bytes"),
        (b"0\n", 4, "it has more than 8 values"),
        (b"\n", 10**9, "reading stopped here"),
        (b"0,5\n", 10**9, "reading stopped here"),
    ],
)
def test_reading_stops_at_the_limits(file, monkeypatch, unit, expected, message):
    """The damaged end would be reported, had it been reached."""
    monkeypatch.setattr(text, "MAX_UNREADABLE_LINES", 1000)
    monkeypatch.setattr(text, "MAX_LAST_BLANKS", 1000)
    use_small_chunks(monkeypatch, 4096)
    file.write_bytes(gzip.compress(unit * 2_000_000, 1)[:-4])
    verdict, messages = validate(expected, file)
    assert verdict == "bad"
    assert message in messages
    assert "gzip data" not in messages


@pytest.mark.parametrize("size", [100, 1 << 18])
@pytest.mark.parametrize(("width", "verdict"), [(1000, "ok"), (1001, "bad")])
def test_the_longest_line(file, monkeypatch, size, width, verdict):
    use_small_chunks(monkeypatch, size)
    assert validate(4, write(file, with_second_line(b"0" * width)))[0] == verdict

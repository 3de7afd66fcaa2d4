"""Scores are found where they lie, and read by what their names and labels say."""

import shutil

import numpy as np
import pandas as pd
import pytest

from challenge import naive
from epic_bench import api
from epic_bench.challenge.folder import Challenge
from epic_bench.opening.predictions import open_predictions
from opening.toy_scores import SITES, STRAND_WORDS, SUBMISSION, TOY, bare_challenge, converted

LEVELS = np.rint(SUBMISSION * 1e5)
TABLE = pd.DataFrame(SITES, columns=["contig", "base", "strand"]).assign(score=SUBMISSION)
SECTION_BASES = 5000


@pytest.mark.parametrize("ending", ["bedGraph", "bg.gz", "bigwig", "wig"])
def test_a_track_in_a_folder_is_not_passed_over_for_an_older_submission(tmp_path, ending):
    for word in STRAND_WORDS.values():
        (tmp_path / f"toyFly.{word}.{ending}").touch()
    (tmp_path / "toyFly.txt.gz").touch()
    with pytest.raises(api.InputError, match=rf"Both .*toyFly.txt.gz and .*toyFly.plus.{ending}"):
        api.compare(tmp_path, TOY)


def test_a_folder_of_bedgraphs(tmp_path):
    for strand, rows in TABLE.assign(end=TABLE.base + 1).groupby("strand"):
        file = tmp_path / f"toyFly.{STRAND_WORDS[strand]}.bedGraph"
        naive.write_table(file, rows[["contig", "base", "end", "score"]].values.tolist())
    assert np.array_equal(converted(tmp_path, tmp_path), LEVELS)


def test_a_name_may_hold_the_word_for_a_strand(tmp_path):
    track = tmp_path / "net-plus-motif.bw"
    api.convert(SUBMISSION, TOY, track)
    assert np.array_equal(converted(track, tmp_path), LEVELS)


def in_template_order(contig, start):
    return contig, start


def write_wig(folder, order=in_template_order, rename=str):
    """The submission as a WIG pair, whose sections are sorted by `order` of their contig and start."""
    for strand, word in STRAND_WORDS.items():
        rows = TABLE[TABLE.strand == strand]
        starts = rows.base // SECTION_BASES * SECTION_BASES + 1
        sections = dict(iter(rows.groupby(["contig", starts]).score))
        lines = []
        for contig, start in sorted(sections, key=lambda place: order(*place)):
            lines.append(f"fixedStep chrom={rename(contig)} start={start} step=1")
            lines.extend(sections[contig, start])
        (folder / f"toyFly.{word}.wig").write_text("".join(f"{line}\n" for line in lines))
    return folder / "toyFly.wig"


@pytest.mark.parametrize(
    "rename", [pytest.param(str, id="the template's names"), pytest.param("NC_{}".format, id="other names")]
)
def test_a_wig_pair_in_the_templates_order_is_a_vector(tmp_path, rename):
    pair = write_wig(tmp_path, rename=rename)
    assert np.array_equal(converted(pair, tmp_path), LEVELS)
    assert np.array_equal(converted(tmp_path, tmp_path), LEVELS)


@pytest.mark.parametrize(
    "order",
    [
        pytest.param(lambda contig, start: (contig != "chr4", start), id="contigs swapped"),
        pytest.param(lambda contig, start: (contig, str(start)), id="starts sorted as text"),
    ],
)
def test_a_wig_pair_in_another_order_is_refused(tmp_path, order):
    with pytest.raises(api.InputError, match=r"not in the template's order.*TrackFiles"):
        converted(write_wig(tmp_path, order), tmp_path)


@pytest.mark.parametrize("order", ["acb", "bac", "bca", "cab", "cba"])
def test_a_wig_pair_is_refused_in_any_other_order_of_equally_long_contigs(tmp_path, order):
    challenge = bare_challenge(tmp_path, [(contig, 0, 2) for contig in "abc"], dict.fromkeys("abc", 2))
    for word in STRAND_WORDS.values():
        sections = [f"fixedStep chrom={contig} start=1 step=1\n0.5\n0.25\n" for contig in order]
        (tmp_path / f"x.{word}.wig").write_text("".join(sections))
    with pytest.raises(api.InputError, match="not in the template's order"):
        converted(tmp_path / "x.wig", tmp_path, challenge)


def test_the_files_of_an_entry_are_those_that_its_path_stands_for(tmp_path):
    api.convert(SUBMISSION, TOY, tmp_path / "x.bw")
    api.convert(SUBMISSION, TOY, tmp_path / "x.bed")
    (tmp_path / "arrays").mkdir()
    for word, values in zip(STRAND_WORDS.values(), SUBMISSION.reshape(2, -1), strict=True):
        np.save(tmp_path / "arrays" / word, values)
    expected = {
        tmp_path / "x.bw": ["x.plus.bw", "x.minus.bw"],
        tmp_path / "x.bed": ["x.bed"],
        tmp_path / "arrays": ["minus.npy", "plus.npy"],
        write_wig(tmp_path): ["toyFly.plus.wig", "toyFly.minus.wig"],
    }
    for path, names in expected.items():
        with open_predictions(path, Challenge.at(TOY)) as predictions:
            assert [file.name for file in predictions.files] == names


def test_a_frame_may_have_an_index_of_sites(tmp_path):
    by_site = TABLE.set_index(["contig", "base", "strand"])
    assert np.array_equal(converted(by_site, tmp_path), LEVELS)


def test_a_frame_may_lie_under_the_challenges_id(tmp_path):
    plus, minus = SUBMISSION.reshape(2, -1)
    frame = pd.DataFrame({"minus": minus, "plus": plus})
    assert np.array_equal(converted({"toyFly": frame}, tmp_path), LEVELS)


def test_the_labels_of_a_contigs_frame_say_the_strand(tmp_path):
    table = TABLE.replace({"strand": STRAND_WORDS})
    frames = {
        contig: rows.pivot(index="base", columns="strand", values="score")
        for contig, rows in table.groupby("contig")
    }
    assert all(list(frame) == ["minus", "plus"] for frame in frames.values())
    assert np.array_equal(converted(frames, tmp_path), LEVELS)


def test_arrays_that_are_no_scores_get_a_message():
    plus, minus = SUBMISSION.reshape(2, -1)
    with pytest.raises(api.InputError, match="entry 1"):
        api.compare([[plus, minus[:-1]], SUBMISSION], TOY)
    with pytest.raises(api.InputError, match="A path is wanted"):
        api.validate(SUBMISSION, TOY)


@pytest.mark.parametrize("name", ["regions.bed", "regions.bed.gz"])
def test_an_export_never_replaces_a_challenges_regions(tmp_path, name):
    challenge = shutil.copytree(TOY, tmp_path / "toyFly")
    (challenge / name).write_text("mine")
    with pytest.raises(api.InputError, match="a challenge's own file"):
        api.convert(SUBMISSION, challenge, challenge / name)
    assert (challenge / name).read_bytes() == b"mine"

    (tmp_path / name).write_text("mine")
    api.convert(SUBMISSION, challenge, tmp_path / name)
    assert (tmp_path / name).read_bytes() != b"mine"

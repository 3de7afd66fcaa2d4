"""Scores are found where they lie, and read by what their names and labels say."""

import shutil

import numpy as np
import pandas as pd
import pytest

from challenge import naive
from epic_bench import api
from submission.test_defaults import READY, SITES, TOY, converted

LEVELS = np.rint(READY * 1e5)
TABLE = pd.DataFrame(SITES, columns=["contig", "at", "strand"]).assign(score=READY)
WORDS = {"+": "plus", "-": "minus"}


@pytest.mark.parametrize("ending", ["bedGraph", "bg.gz", "bigwig", "wig"])
def test_a_track_in_a_folder_is_not_passed_over_for_an_older_submission(tmp_path, ending):
    for word in WORDS.values():
        (tmp_path / f"toyFly.{word}.{ending}").touch()
    (tmp_path / "toyFly.txt.gz").touch()
    with pytest.raises(api.InputError, match=rf"Both .*toyFly.txt.gz and .*toyFly.plus.{ending}"):
        api.compare(tmp_path, TOY)


def test_a_folder_of_bedgraphs(tmp_path):
    for strand, rows in TABLE.assign(end=TABLE["at"] + 1).groupby("strand"):
        file = tmp_path / f"toyFly.{WORDS[strand]}.bedGraph"
        naive.write_table(file, rows[["contig", "at", "end", "score"]].values.tolist())
    assert np.array_equal(converted(tmp_path, tmp_path), LEVELS)


def test_a_name_may_hold_the_word_for_a_strand(tmp_path):
    api.convert(READY, TOY, track := tmp_path / "net-plus-motif.bw")
    assert np.array_equal(converted(track, tmp_path), LEVELS)


@pytest.mark.parametrize("is_in_order", [True, False])
def test_a_wig_whose_contigs_are_in_another_order_is_not_read_as_a_vector(tmp_path, is_in_order):
    for strand, word in WORDS.items():
        contigs = list(TABLE[TABLE.strand == strand].groupby("contig", sort=False).score)
        sections = (
            f"fixedStep chrom={contig.removeprefix('chr')} start=1 step=1\n"
            + "".join(f"{x}\n" for x in scores)
            for contig, scores in contigs[:: 1 if is_in_order else -1]
        )
        (tmp_path / f"x.{word}.wig").write_text("".join(sections))
    if is_in_order:
        assert np.array_equal(converted(tmp_path / "x.wig", tmp_path), LEVELS)
    else:
        with pytest.raises(api.InputError, match=r"not in the template's order.*TrackFiles"):
            converted(tmp_path / "x.wig", tmp_path)


def test_the_labels_of_a_contigs_frame_say_the_strand(tmp_path):
    table = TABLE.replace({"strand": WORDS})
    frames = {
        contig: rows.pivot(index="at", columns="strand", values="score")
        for contig, rows in table.groupby("contig")
    }
    assert all(list(frame) == ["minus", "plus"] for frame in frames.values())
    assert np.array_equal(converted(frames, tmp_path), LEVELS)


def test_arrays_that_are_no_scores_get_a_message():
    plus, minus = READY.reshape(2, -1)
    with pytest.raises(api.InputError, match="entry 1"):
        api.compare([[plus, minus[:-1]], READY], TOY)
    with pytest.raises(api.InputError, match="A path is wanted"):
        api.validate(READY, TOY)


@pytest.mark.parametrize("name", ["regions.bed", "regions.bed.gz"])
def test_an_export_never_replaces_a_challenges_regions(tmp_path, name):
    challenge = shutil.copytree(TOY, tmp_path / "toyFly")
    for folder in (challenge, tmp_path):
        (folder / name).write_text("mine")
    with pytest.raises(api.InputError, match="a challenge's own file"):
        api.convert(READY, challenge, challenge / name)
    api.convert(READY, challenge, tmp_path / name)
    assert [(folder / name).read_bytes() == b"mine" for folder in (challenge, tmp_path)] == [True, False]

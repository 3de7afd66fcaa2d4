"""Scores are found where they lie, and read by what their names and labels say."""

import shutil

import numpy as np
import pandas as pd
import pytest

from challenge import naive
from epic_bench import api
from opening.test_defaults import READY, SITES, TOY, converted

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


def write_wig(folder, order, rename=str):
    """In sections of 5,000 bases, sorted by `order` of their contig and start."""
    for strand, word in WORDS.items():
        rows = TABLE[TABLE.strand == strand]
        sections = rows.groupby(["contig", rows["at"] // 5000 * 5000 + 1]).score
        lines = (
            line
            for (contig, start), scores in sorted(sections, key=lambda section: order(*section[0]))
            for line in (f"fixedStep chrom={rename(contig)} start={start} step=1", *scores)
        )
        (folder / f"toyFly.{word}.wig").write_text("".join(f"{line}\n" for line in lines))
    return folder / "toyFly.wig"


@pytest.mark.parametrize("rename", [str, "NC_{}".format])
def test_a_wig_pair_in_the_templates_order_is_a_vector(tmp_path, rename):
    for given in (write_wig(tmp_path, lambda *place: place, rename), tmp_path):
        assert np.array_equal(converted(given, tmp_path), LEVELS)


@pytest.mark.parametrize("order", [lambda c, at: (c != "chr4", at), lambda c, at: (c, str(at))])
def test_one_in_another_order_is_refused(tmp_path, order):
    with pytest.raises(api.InputError, match=r"not in the template's order.*TrackFiles"):
        converted(write_wig(tmp_path, order), tmp_path)


def test_a_frame_may_have_an_index_of_sites_or_lie_under_the_challenges_id(tmp_path):
    plus, minus = READY.reshape(2, -1)
    by_site, by_id = TABLE.set_index(["contig", "at", "strand"]), pd.DataFrame({"minus": minus, "plus": plus})
    for given in (by_site, {"toyFly": by_id}):
        assert np.array_equal(converted(given, tmp_path), LEVELS)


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

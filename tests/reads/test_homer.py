"""Challenges from HOMER's tag directories."""

import shutil
from collections import Counter

import pytest

from challenge import lab
from epic_bench.errors import InputError
from reads.libraries import READS, prepared

HALF = 0.5  # What a mate weighs.


def write_tags(folder, counts, arguments="reads.sam", weight=1.0, stated_total=None):
    """A directory as `makeTagDirectory` writes it. A site with several reads has rows for two lengths."""
    folder.mkdir()
    rows = Counter()
    reads = Counter()
    for (contig, position, strand), count in sorted(counts.items()):
        by_length = {30: 1, 41: count - 1} if count > 1 else {30: 1}
        with (folder / f"{contig}.tags.tsv").open("a") as file:
            for length, tags in by_length.items():
                file.write(
                    f"\t{contig}\t{position + 1}\t{'+-'.index(strand)}\t{tags * weight:.1f}\t{length}\n"
                )
        rows[contig] += len(by_length)
        reads[contig] += count * weight
    summary = [
        "name\tUnique Positions\tTotal Tags",
        f"genome=x\t{rows.total()}\t{stated_total or reads.total():.1f}",
        "fragmentLengthEstimate=150\t\t",
        *(f"{contig}\t{rows[contig]}\t{reads[contig]:.1f}" for contig in rows),
        f"cmd=makeTagDirectory tags {arguments}\t\t",
    ]
    (folder / "tagInfo.txt").write_text("\n".join(summary) + "\n")
    return folder


@pytest.mark.parametrize(
    "made",
    [
        pytest.param({}, id="single reads"),
        pytest.param({"arguments": "reads.sam -read1", "weight": HALF}, id="first mates"),
        pytest.param({"arguments": "reads.sam -totalReads all", "stated_total": 99_999}, id="a larger total"),
        pytest.param({"arguments": "reads.sam -totalReads 100", "stated_total": 100}, id="a smaller total"),
        pytest.param({"arguments": "-d lane1 lane2"}, id="pooled single reads"),
        pytest.param({"arguments": "reads.sam -tbp 0"}, id="no cap"),
    ],
)
def test_a_tag_directory_is_summed_over_read_lengths(tmp_path, made):
    assert prepared(tmp_path, both=write_tags(tmp_path / "tags", READS, **made)).counts == READS


@pytest.mark.parametrize("arguments", ["reads.sam", "reads.sam -totalReads all"])
def test_a_tag_directory_must_be_whole(tmp_path, arguments):
    tags = write_tags(tmp_path / "tags", READS, arguments)
    copy = shutil.copy(tags / "chrX.tags.tsv", tags / "chrX (1).tags.tsv")
    with pytest.raises(InputError, match="there twice"):
        prepared(tmp_path, both=tags)
    copy.unlink()
    (tags / "chrX.tags.tsv").unlink()
    with pytest.raises(InputError, match=r"0\.0 reads on chrX, but its tagInfo\.txt says"):
        prepared(tmp_path, both=tags)


def test_a_summary_without_contigs_is_judged_by_its_total(tmp_path):
    tags = write_tags(tmp_path / "tags", READS)
    (tags / "tagInfo.txt").write_text(f"genome\t9\t{sum(READS.values())}.0\n")
    assert prepared(tmp_path, both=tags).counts == READS
    (tags / "chrX.tags.tsv").unlink()
    with pytest.raises(InputError, match="reads in all, but"):
        prepared(tmp_path, both=tags)


def test_another_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="no tag directory"):
        prepared(tmp_path, both=tmp_path)


@pytest.mark.parametrize("as_given", [False, True])
@pytest.mark.parametrize(
    ("made", "message"),
    [
        pytest.param({"weight": HALF}, "half a read.* with -read1 or -read2", id="both mates"),
        pytest.param({"arguments": "reads.sam -tbp 3"}, "`-tbp 3`, so its counts are capped", id="capped"),
    ],
)
def test_what_the_summary_records_is_refused(tmp_path, made, message, as_given):
    with pytest.raises(InputError, match=message):
        prepared(tmp_path, both=write_tags(tmp_path / "tags", READS, **made), as_given=as_given)


@pytest.mark.parametrize("arguments", ["-d lane1 lane2", "-d lane1 lane2 -read1"])
def test_only_the_user_knows_whether_pooled_pairs_have_one_mate(tmp_path, arguments):
    tags = write_tags(tmp_path / "tags", READS, arguments, weight=HALF)
    with pytest.raises(InputError, match=r"Pooling loses the record of -read1.* its parts.*as_given"):
        prepared(tmp_path, both=tags)
    assert prepared(tmp_path, both=tags, as_given=True).counts == READS


def test_sites_a_base_upstream_are_told_of_soft_clips(tmp_path):
    tags = write_tags(tmp_path / "tags", lab.spread(READS, [-1]))
    with pytest.raises(InputError, match=r"HOMER counts a soft-clipped base.* strands may be swapped"):
        prepared(tmp_path, both=tags)

"""Challenges from BAM files."""

import random
import re
import shutil
import subprocess
import tracemalloc
from collections import Counter
from itertools import product

import numpy as np
import pytest

from challenge import lab, naive
from epic_bench import api
from epic_bench.challenge.genome import read_contigs
from epic_bench.challenge.joined_genome import JoinedGenome
from epic_bench.errors import InputError
from epic_bench.reads import bam, site_counts
from epic_bench.reads.read_end import ReadEnd
from epic_bench.storage.store import scratch
from places import TEST_DATA
from reads.libraries import READS, REVERSE, Record, is_inner, prepared, write_bam

pytest.importorskip("pysam", reason="pysam has no build for Windows")

PAIRED = 0x1
MATE_FLAGS = {1: 0x40, 2: 0x80}
DUPLICATE = 0x400
NEVER_COUNTED = {"unmapped": 0x4, "secondary": 0x100, "failed": 0x200, "supplementary": 0x800}
OTHER_MATE_AND_STRAND = MATE_FLAGS[1] | MATE_FLAGS[2] | REVERSE

CIGARS = ["{}M", "1S{}M", "3H{}M2S", "5M30N{}M", "4M2D{}M1I3M1S", "6=1X{}="]
ASSAYS = [
    {"read": read, "end": end, "antisense": antisense}
    for read, end, antisense in product((1, 2), (5, 3), (False, True))
]
TOTAL_NOTE = f"{sum(READS.values())} reads counted"


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(bam, "BATCH_SITES", 500)
    monkeypatch.setattr(bam, "MAX_SAMPLE", 3000)
    monkeypatch.setattr(site_counts, "BATCH_SITES", 100)


def library(counts, read=1, end=5, antisense=False):
    """Pairs that are built outwards from their sites, in no order, among records that must not count."""
    rng = random.Random(0)
    pairs = []
    for contig, position, strand in Counter(counts).elements():
        cigar = rng.choice(CIGARS).format(rng.randint(10, 40))
        span = sum(map(int, re.findall(r"(\d+)[MDN=X]", cigar)))
        is_reverse = (strand == "-") != antisense
        site_is_on_the_right = is_reverse == (end == 5)
        start = position - span + 1 if site_is_on_the_right else position
        flag = PAIRED | MATE_FLAGS[read] | (REVERSE if is_reverse else 0) | rng.choice([0, DUPLICATE])
        mate = Record(flag ^ OTHER_MATE_AND_STRAND, contig, rng.randrange(400), cigar="30M")
        counted = Record(flag, contig, start, rng.choice([10, 255]), cigar)
        pairs.append([counted, mate])
        if rng.random() < 0.1:
            flagged = counted._replace(flag=flag | rng.choice(list(NEVER_COUNTED.values())), quality=60)
            pairs.append([flagged, counted._replace(quality=9)])
    rng.shuffle(pairs)
    return [record for pair in pairs for record in pair]


@pytest.mark.parametrize("assay", ASSAYS, ids=str)
def test_each_assay_gives_its_sites_and_another_choice_is_told_which(tmp_path, assay):
    file = write_bam(tmp_path / "reads.bam", library(READS, **assay))
    counts, printed = prepared(tmp_path, bam=file, **assay)
    assert counts == READS
    assert TOTAL_NOTE in printed

    options = f"`read={assay['read']}`.* `end={assay['end']}`"
    if assay["antisense"]:
        options += " and `antisense=True`"
    another_assay = ASSAYS[ASSAYS.index(assay) - 3]
    with pytest.raises(InputError, match=rf"but \d+% with {options}\. Give"):
        prepared(tmp_path, bam=file, **another_assay)


def test_as_given_counts_the_chosen_end_whatever_its_initiators(tmp_path):
    file = write_bam(tmp_path / "reads.bam", library(READS))
    assert prepared(tmp_path, bam=file, antisense=True, as_given=True).counts == lab.swapped(READS)


def test_the_least_mapping_quality_can_be_chosen(tmp_path):
    qualities = READS
    records = [
        Record(REVERSE if strand == "-" else 0, contig, position, quality)
        for (contig, position, strand), quality in qualities.items()
    ]
    counts, _ = prepared(tmp_path, bam=write_bam(tmp_path / "reads.bam", records), min_mapq=30)
    assert counts == {site: 1 for site, quality in qualities.items() if quality >= 30}


def test_a_bam_may_spell_contigs_another_way_but_not_be_of_another_assembly(tmp_path):
    lengths = {contig.removeprefix("chr"): length for contig, length in lab.LENGTHS.items()}
    records = [record._replace(contig=record.contig.removeprefix("chr")) for record in library(READS)]
    assert prepared(tmp_path, bam=write_bam(tmp_path / "a.bam", records, lengths)).counts == READS
    with pytest.raises(InputError, match=r"gives X the length 801.* another assembly"):
        prepared(tmp_path, bam=write_bam(tmp_path / "b.bam", records, lengths | {"X": 801}))


def test_a_spike_in_may_have_contigs_of_like_names(tmp_path):
    spike_in = Record(0, "X", 5, cigar="9M", bases="GGGGGGGGA")
    file = write_bam(tmp_path / "a.bam", [*library(READS), spike_in], {"X": 5000} | lab.LENGTHS)
    assert prepared(tmp_path, bam=file).counts == READS


def test_a_test_contig_that_the_aligner_did_not_have_is_not_scored_as_silent(tmp_path, caplog):
    def without(contig):
        lengths = {name: length for name, length in lab.LENGTHS.items() if name != contig}
        records = [record for record in library(READS) if record.contig != contig]
        return write_bam(tmp_path / "a.bam", records, lengths)

    with pytest.raises(InputError, match="without the test contigs chr10"):
        prepared(tmp_path, bam=without("chr10"))
    prepared(tmp_path, bam=without("chrX"))
    assert "without the train contigs chrX" in caplog.text


def test_a_read_that_starts_past_the_contigs_end_does_not_count(tmp_path):
    overhanging = Record(REVERSE, "chrX", 790, cigar="11M", bases="AAAAAAAAAAC")
    counts, printed = prepared(tmp_path, bam=write_bam(tmp_path / "a.bam", [*library(READS), overhanging]))
    assert counts == READS
    assert TOTAL_NOTE in printed


def test_background_does_not_hide_the_wrong_mate(tmp_path, monkeypatch):
    monkeypatch.setattr(bam, "MAX_SAMPLE", 30_000)
    strong = {site: 9 for site in list(READS)[::3] if naive.is_initiator(lab.GENOME, site)}
    inner_sites = [site for site in lab.SITES if is_inner(site)]
    background = random.Random(0).sample(inner_sites, 12 * len(strong))
    counts = dict.fromkeys(background, 1) | strong
    file = write_bam(tmp_path / "a.bam", library(counts, read=2))
    assert prepared(tmp_path, bam=file, read=2).counts == counts
    with pytest.raises(InputError, match=r"but \d+% with `read=2` and `end=5`"):
        prepared(tmp_path, bam=file)


END_BLOCK_BYTES = 28
DAMAGE = {
    "cut": lambda whole: whole[: len(whole) // 2],
    "cut between blocks": lambda whole: whole[:-END_BLOCK_BYTES],
    "cut and closed": lambda whole: whole[: len(whole) // 2] + whole[-END_BLOCK_BYTES:],
    "changed": lambda whole: whole[:-3000] + b"12345678" + whole[-2992:],
    "text": lambda whole: b"@HD\tVN:1.6\n",
    "empty": lambda whole: b"",
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_bam_makes_nothing(tmp_path, capfd, damage):
    file = write_bam(tmp_path / "reads.bam", library(READS))
    file.write_bytes(DAMAGE[damage](file.read_bytes()))
    with pytest.raises(InputError, match=r"cut short|no BAM file"):
        prepared(tmp_path, bam=file)
    assert naive.snapshot(tmp_path / "ref") == {}
    assert capfd.readouterr().err == ""


def test_a_bam_that_is_written_to_while_it_is_read_is_refused(tmp_path, monkeypatch):
    file = write_bam(tmp_path / "reads.bam", library(READS))

    def summed_after_a_change(batches):
        write_bam(file, library(READS)[:100])
        return site_counts.summed(batches)

    monkeypatch.setattr(bam, "summed", summed_after_a_change)
    with pytest.raises(InputError, match="changed while it was being read"):
        prepared(tmp_path, bam=file)


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        pytest.param({"read": 2}, "single-end read is read 1", id="a mate of single reads"),
        pytest.param({"end": 1}, "5 or 3", id="no such end"),
        pytest.param({"bam": (), "end": 3}, "only with", id="an end of a track"),
    ],
)
def test_choices_that_cannot_apply_are_refused(tmp_path, choices, message):
    files = {
        "bam": write_bam(tmp_path / "a.bam", [Record(0, "chr1", 5, cigar="9M")]),
        "both": lab.write_bed6(tmp_path / "a.bed", READS),
    }
    with pytest.raises(InputError, match=message):
        prepared(tmp_path, **files | choices)


def test_memory_does_not_follow_the_reads(tmp_path):
    def peak_bytes(records):
        file = write_bam(tmp_path / "reads.bam", records)
        with scratch(np.uint8) as store:
            genome = JoinedGenome(read_contigs(lab.write_genome(tmp_path)), store)
            counter = bam.Bam(file, bam.BamChoices(ReadEnd(), min_mapq=10, as_given=False), genome)
            tracemalloc.start()
            list(counter.rows(file, {}))
            _, peak = tracemalloc.get_traced_memory()
            tracemalloc.stop()
        return peak

    records = library(READS)
    assert peak_bytes(records * 6) < 1.3 * peak_bytes(records)


def test_the_toy_reads_give_the_toy_challenge(cli, tmp_path):
    done = cli(
        "prepare",
        *("--genome", TEST_DATA / "toyFly/genome/genome.fa.gz"),
        *("--bam", TEST_DATA / "reads/rep1.bam"),
        *("--bam", TEST_DATA / "reads/rep2.bam"),
        *("--end", "5"),
        *("--test-contigs", "chr3,chr4"),
        "--exclude-soft-masked",
        *("--challenge", "x"),
        *("--output", tmp_path),
    )
    assert naive.snapshot(tmp_path / "x/ground_truth") == naive.snapshot(TEST_DATA / "toyFly/ground_truth")
    assert "it holds no bases, so an added G cannot be seen" in done.stdout


def yeast_counts(shared, file, folder, as_given=True):
    """The reads at each place, as a message would name it."""
    genome = shared / "epic-layout/sacCer3/genome/genome.fa.gz"
    api.prepare(genome, "chrIV", "yeast", folder, bam=file, as_given=as_given)
    counts = {}
    for part in ("train", "test"):
        template = api.load_template(folder / "yeast", part)
        found = api.load_counts(folder / "yeast", part)
        for offset, count in zip(found.offsets, found.values, strict=True):
            counts[template.locate(offset)] = count
    return counts


def test_real_pairs_give_their_known_counts(shared, tmp_path):
    expected = {}
    for contig, _, end, _, count, strand in naive.read_table(shared / "reads/S288C.expected.bed.gz"):
        expected[f"chr{contig.removeprefix('chr')}:{end}:{strand}, 1-based"] = int(count)
    assert yeast_counts(shared, shared / "reads/S288C.bam", tmp_path / "as_given") == expected

    # STAR clipped the added Gs of all but two reads: GGGG aligned to GGGC, and GGGG aligned to GGCG.
    expected["chrV:177785:+, 1-based"] = expected.pop("chrV:177781:+, 1-based")
    expected["chrXVI:420601:-, 1-based"] = expected.pop("chrXVI:420604:-, 1-based")
    assert yeast_counts(shared, shared / "reads/S288C.bam", tmp_path, as_given=False) == expected


@pytest.mark.skipif(
    not all(map(shutil.which, ("samtools", "bedtools"))), reason="needs samtools and bedtools"
)
def test_real_single_reads_give_what_samtools_and_bedtools_count(shared, tmp_path):
    def run(*command, **options):
        return subprocess.run(command, check=True, capture_output=True, **options).stdout

    single = tmp_path / "single.bam"
    run("samtools", "view", "-f", "64", "--remove-flags", "0xEB", "-o", single, shared / "reads/S288C.bam")
    kept = run("samtools", "view", "-b", "-F", "0xB04", "-q", "10", single)
    expected = {}
    for strand in "+-":
        lines = run("bedtools", "genomecov", "-5", "-dz", "-strand", strand, "-ibam", "stdin", input=kept)
        for contig, position, count in map(str.split, lines.decode().splitlines()):
            expected[f"chr{contig}:{int(position) + 1}:{strand}, 1-based"] = int(count)
    assert yeast_counts(shared, single, tmp_path) == expected

"""Challenges from BAM files, tag directories and normalised tracks."""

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
from epic_bench.errors import InputError
from epic_bench.reads import bam, site_counts
from epic_bench.reads.normalised import common_factor
from places import TEST_DATA

pysam = pytest.importorskip("pysam", reason="pysam has no build for Windows")

READS = {site: count for site, count in lab.reads(1).items() if 90 < site[1] < lab.LENGTHS[site[0]] - 90}
CIGARS = ["{}M", "1S{}M", "3H{}M2S", "5M30N{}M", "4M2D{}M1I3M1S", "6=1X{}="]
ENDS = [
    {"read": read, "end": end, "antisense": antisense}
    for read, end, antisense in product((1, 2), (5, 3), (False, True))
]


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(bam, "BATCH_SITES", 500)
    monkeypatch.setattr(bam, "MAX_SAMPLE", 3000)
    monkeypatch.setattr(site_counts, "BATCH_SITES", 100)


def counts_of(folder):
    counts = {}
    for part, where in (("train", "for_participants"), ("test", "ground_truth")):
        values = naive.read_vector(folder / where / f"csRNA-{part}.txt.gz")
        counts |= {site: n for site, n in zip(naive.sites(folder, part), values, strict=True) if n}
    return counts


def prepared(folder, **choices):
    quality = lab.prepare(folder, whitelist=None, overwrite=True, **{"both": ()} | choices)
    return counts_of(folder / "ref/lab"), str(quality)


def write_bam(path, records, lengths=lab.LENGTHS):
    """Records are a flag, a contig, a 0-based start, a quality and a CIGAR."""
    header = pysam.AlignmentHeader.from_references(list(lengths), list(lengths.values()))
    with pysam.AlignmentFile(path, "wb", header=header) as file:
        for flag, contig, start, quality, cigar in records:
            line = f"r\t{flag}\t{contig}\t{start + 1}\t{quality}\t{cigar}\t*\t0\t0\t*\t*"
            file.write(pysam.AlignedSegment.fromstring(line, header))
    return path


def library(counts, read=1, end=5, antisense=False):
    """Pairs that are built outwards from their sites, in no order, among records that must not count."""
    rng, pairs = random.Random(0), []
    for contig, at, strand in Counter(counts).elements():
        cigar = rng.choice(CIGARS).format(rng.randint(10, 40))
        span = sum(map(int, re.findall(r"(\d+)[MDN=X]", cigar)))
        is_reverse = (strand == "-") != antisense
        start = at - span + 1 if is_reverse == (end == 5) else at
        flag = 1 + 64 * read + 16 * is_reverse + rng.choice([0, 0x400])
        mate = (flag ^ 0xD0, contig, rng.randrange(400), 60, "30M")
        pairs.append([(flag, contig, start, rng.choice([10, 255]), cigar), mate])
        if rng.random() < 0.1:
            never = flag + rng.choice([0x4, 0x100, 0x200, 0x800])
            pairs.append([(never, contig, start, 60, cigar), (flag, contig, start, 9, cigar)])
    rng.shuffle(pairs)
    return [record for pair in pairs for record in pair]


@pytest.mark.parametrize("assay", ENDS, ids=str)
def test_each_assay_gives_its_sites_and_another_choice_is_told_which(tmp_path, assay):
    file = write_bam(tmp_path / "reads.bam", library(READS, **assay))
    counts, printed = prepared(tmp_path, bam=file, **assay)
    assert counts == READS
    assert f"{sum(READS.values())} reads counted" in printed
    named = (
        f"with `read={assay['read']}`.* `end={assay['end']}`{' and `antisense=True`' * assay['antisense']}"
    )
    with pytest.raises(InputError, match=rf"but \d+% {named}\. Give"):
        prepared(tmp_path, bam=file, **ENDS[ENDS.index(assay) - 3])


def test_the_least_mapping_quality_can_be_chosen(tmp_path):
    records = [(16 * (s == "-"), c, at, n, "1M") for (c, at, s), n in READS.items()]
    counts, _ = prepared(tmp_path, bam=write_bam(tmp_path / "reads.bam", records), min_mapq=30)
    assert counts == {site: 1 for site, quality in READS.items() if quality >= 30}


def test_a_bam_may_spell_contigs_another_way_but_not_be_of_another_assembly(tmp_path):
    lengths = {contig.removeprefix("chr"): length for contig, length in lab.LENGTHS.items()}
    records = [(flag, contig.removeprefix("chr"), *rest) for flag, contig, *rest in library(READS)]
    assert prepared(tmp_path, bam=write_bam(tmp_path / "a.bam", records, lengths))[0] == READS
    with pytest.raises(InputError, match=r"gives X the length 801.* another assembly"):
        prepared(tmp_path, bam=write_bam(tmp_path / "b.bam", records, lengths | {"X": 801}))


def test_a_spike_in_may_have_contigs_of_like_names(tmp_path):
    records = [*library(READS), (0, "X", 5, 60, "9M")]
    file = write_bam(tmp_path / "a.bam", records, {"X": 5000} | lab.LENGTHS)
    assert prepared(tmp_path, bam=file)[0] == READS


def test_a_test_contig_that_the_aligner_did_not_have_is_not_scored_as_silent(tmp_path, caplog):
    def without(contig):
        lengths = {name: length for name, length in lab.LENGTHS.items() if name != contig}
        return write_bam(tmp_path / "a.bam", [each for each in library(READS) if each[1] != contig], lengths)

    with pytest.raises(InputError, match="without the test contigs chr10"):
        prepared(tmp_path, bam=without("chr10"))
    prepared(tmp_path, bam=without("chrX"))
    assert "without the train contigs chrX" in caplog.text


def test_a_read_that_starts_past_the_contigs_end_does_not_count(tmp_path):
    file = write_bam(tmp_path / "a.bam", [*library(READS), (16, "chrX", 790, 60, "11M")])
    counts, printed = prepared(tmp_path, bam=file)
    assert (counts, f"{sum(READS.values())} reads counted" in printed) == (READS, True)


def test_background_does_not_hide_the_wrong_mate(tmp_path, monkeypatch):
    monkeypatch.setattr(bam, "MAX_SAMPLE", 30_000)
    strong = {site: 9 for site in list(READS)[::3] if naive.is_initiator(lab.GENOME, site)}
    inner = [site for site in lab.SITES if 90 < site[1] < lab.LENGTHS[site[0]] - 90]
    counts = dict.fromkeys(random.Random(0).sample(inner, 12 * len(strong)), 1) | strong
    file = write_bam(tmp_path / "a.bam", library(counts, read=2))
    assert prepared(tmp_path, bam=file, read=2)[0] == counts
    with pytest.raises(InputError, match=r"but \d+% with `read=2` and `end=5`"):
        prepared(tmp_path, bam=file)


DAMAGE = {
    "cut": lambda whole: whole[: len(whole) // 2],
    "cut between blocks": lambda whole: whole[:-28],
    "cut and closed": lambda whole: whole[: len(whole) // 2] + whole[-28:],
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
    assert (list((tmp_path / "ref").iterdir()), capfd.readouterr().err) == ([], "")


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"read": 2}, "single-end read is read 1"),
        ({"end": 1}, "5 or 3"),
        ({"bam": (), "end": 3}, "only with"),
    ],
)
def test_choices_that_cannot_apply_are_refused(tmp_path, choices, message):
    files = {"bam": write_bam(tmp_path / "a.bam", [(0, "chr1", 5, 60, "9M")])}
    with pytest.raises(InputError, match=message):
        prepared(tmp_path, both=lab.write_bed6(tmp_path / "a.bed", READS), **files | choices)


def test_memory_does_not_follow_the_reads(tmp_path):
    records, peaks = library(READS), []
    for times in (1, 6):
        file = write_bam(tmp_path / "reads.bam", records * times)
        tracemalloc.start()
        list(bam.Bam(file, bam.ReadEnd(), 10, lab.LENGTHS).rows(file, {}))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.3 * peaks[0]


def test_the_toy_reads_give_the_toy_challenge(cli, tmp_path):
    files = [each for number in (1, 2) for each in ("--bam", TEST_DATA / f"reads/rep{number}.bam")]
    chosen = [
        "--test-contigs",
        "chr3,chr4",
        "--exclude-soft-masked",
        "--challenge",
        "x",
        "--output",
        tmp_path,
    ]
    cli("prepare", "--genome", TEST_DATA / "toyFly/genome/genome.fa.gz", *files, "--end", "5", *chosen)
    assert naive.snapshot(tmp_path / "x/ground_truth") == naive.snapshot(TEST_DATA / "toyFly/ground_truth")


def yeast_counts(shared, file, folder):
    api.prepare(shared / "epic-layout/sacCer3/genome/genome.fa.gz", "chrIV", "yeast", folder, bam=file)
    counts = {}
    for part in ("train", "test"):
        template, found = (load(folder / "yeast", part) for load in (api.load_template, api.load_counts))
        counts |= {template.locate(at): n for at, n in zip(found.offsets, found.values, strict=True)}
    return counts


def test_real_pairs_give_their_known_counts(shared, tmp_path):
    rows = naive.read_table(shared / "reads/S288C.expected.bed.gz")
    expected = {f"chr{c.removeprefix('chr')}:{end}:{s}, 1-based": int(n) for c, _, end, _, n, s in rows}
    assert yeast_counts(shared, shared / "reads/S288C.bam", tmp_path) == expected


@pytest.mark.skipif(
    not all(map(shutil.which, ("samtools", "bedtools"))), reason="needs samtools and bedtools"
)
def test_real_single_reads_give_what_samtools_and_bedtools_count(shared, tmp_path):
    def run(*command, **options):
        return subprocess.run(command, check=True, capture_output=True, **options).stdout

    single, expected = tmp_path / "single.bam", {}
    run("samtools", "view", "-f", "64", "--remove-flags", "0xEB", "-o", single, shared / "reads/S288C.bam")
    kept = run("samtools", "view", "-b", "-F", "0xB04", "-q", "10", single)
    for strand in "+-":
        lines = run("bedtools", "genomecov", "-5", "-dz", "-strand", strand, "-ibam", "stdin", input=kept)
        for contig, at, count in map(str.split, lines.decode().splitlines()):
            expected[f"chr{contig}:{int(at) + 1}:{strand}, 1-based"] = int(count)
    assert yeast_counts(shared, single, tmp_path) == expected


def write_tags(folder, counts, weight=1.0, options=""):
    """Each site has reads of two lengths, if it has two reads."""
    folder.mkdir()
    for (contig, at, strand), count in sorted(counts.items()):
        with (folder / f"{contig}.tags.tsv").open("a") as file:
            for length, reads in ((30, 1), (41, count - 1))[:count]:
                file.write(f"\t{contig}\t{at + 1}\t{'+-'.index(strand)}\t{reads * weight:.1f}\t{length}\n")
    (folder / "tagInfo.txt").write_text(
        f"name\tUnique Positions\tTotal Tags\ngenome=x\t9\t{sum(counts.values()) * weight:.1f}\n"
        f"cmd=makeTagDirectory tags reads.sam{options}\t\t\n"
    )
    return folder


def test_a_tag_directory_is_summed_over_read_lengths_and_must_be_whole(tmp_path):
    tags = write_tags(tmp_path / "tags", READS)
    assert prepared(tmp_path, both=tags)[0] == READS
    copy = shutil.copy(tags / "chrX.tags.tsv", tags / "chrX (1).tags.tsv")
    with pytest.raises(InputError, match="there twice"):
        prepared(tmp_path, both=tags)
    copy.unlink()
    (tags / "chrX.tags.tsv").unlink()
    with pytest.raises(InputError, match=r"but its tagInfo\.txt says"):
        prepared(tmp_path, both=tags)
    with pytest.raises(InputError, match="no tag directory"):
        prepared(tmp_path, both=tmp_path)


def test_a_tag_directory_of_pairs_must_hold_one_mate(tmp_path):
    assert prepared(tmp_path, both=write_tags(tmp_path / "one", READS, 0.5, " -read1"))[0] == READS
    with pytest.raises(InputError, match="half a read"):
        prepared(tmp_path, both=write_tags(tmp_path / "both", READS, 0.5))


@pytest.mark.parametrize(
    ("factors", "form"),
    [
        ((0.3137, -0.3137), ".2f"),
        ((0.0123456, 0.0171717), "g"),
        ((4, 4), "g"),
        ((81.83, 17.37), ".0f"),
        ((2.0007, 1.0003), ".2f"),
    ],
)
def test_normalised_tracks_become_whole_reads_again(tmp_path, factors, form):
    files = {
        word: lab.write_bedgraph(
            tmp_path / word, {site: f"{n * factor:{form}}" for site, n in READS.items()}, strand
        )
        for word, strand, factor in zip(("plus", "minus"), "+-", factors, strict=True)
    }
    counts, printed = prepared(tmp_path, **files)
    assert counts == READS
    found = [float(each) for each in re.findall(r"divided by (\S+)", printed)]
    assert found == pytest.approx(np.abs(factors), rel=1e-3)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda n: round(n * 0.013, 2), "with so few digits"),
        (np.log1p, "is no multiple of the smallest value"),
        (lambda n: 0.5 if n == 1 else n, "most rows are whole"),
        (lambda n: 0.3, "too few values"),
    ],
)
def test_a_factor_that_is_ambiguous_is_not_guessed(tmp_path, change, reason):
    file = lab.write_bed6(tmp_path / "reads.bed", {site: change(n) for site, n in READS.items()})
    with pytest.raises(InputError, match=f"is not a count.*{reason}"):
        prepared(tmp_path, both=file)


@pytest.mark.parametrize("least", [2, 10, 15])
def test_counts_that_were_cut_off_stay_as_they_are(tmp_path, least):
    strong = {site: count for site, count in READS.items() if count >= least}
    assert prepared(tmp_path, both=lab.write_bed6(tmp_path / "reads.bed", strong))[0] == strong


def test_a_factor_that_is_found_gives_the_true_counts():
    rng, found = np.random.default_rng(0), 0
    for factor in 10 ** rng.uniform(-2.5, 1.5, 300):
        counts = np.unique(rng.zipf(1.8, 2000).clip(max=30_000))
        values = (counts * factor).round(2).astype(np.float32).astype(float)
        try:
            recovered = np.rint(values / common_factor(np.unique(values[values > 0])))
        except ValueError:
            continue
        found += 1
        assert np.array_equal(recovered, counts)
    assert found > 150


def test_a_real_normalised_track_has_its_factor(shared, tmp_path):
    files = {word: shared / f"raw/native/control.TSS.processed.{word}.bedGraph" for word in ("plus", "minus")}
    quality = api.prepare(shared / "epic-layout/sacCer3/genome/genome.fa.gz", "chrI", "y", tmp_path, **files)
    assert str(quality).count("divided by 0.310404 ") == 2

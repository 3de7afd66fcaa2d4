import json
from collections import Counter

import numpy as np
import pytest

from challenge import lab, naive
from epic_bench import api
from epic_bench.errors import InputError
from published_schemas import read_json

VECTORS = {"train": "for_participants/{}-train.txt.gz", "test": "ground_truth/{}-test.txt.gz"}
TOTAL = Counter(lab.reads(1)) + Counter(lab.reads(2))


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    return folder / "ref" / "lab", lab.prepare(folder, species="musca_ficta", cell_type="wing")


def scored_sites(part, is_scored=lambda contig, at: at not in (*range(130, 150), 410)):
    return [s for s in lab.SITES if (s[0] in lab.TEST_CONTIGS) == (part == "test") and is_scored(*s[:2])]


@pytest.mark.parametrize("part", VECTORS)
def test_vectors_hold_each_replicate_and_their_sum_in_template_order(made, part):
    folder, sites = made[0], scored_sites(part)
    assert naive.sites(folder, part) == sites
    for track, counts in {"csRNA": TOTAL, "csRNA-r1": lab.reads(1), "csRNA-r2": lab.reads(2)}.items():
        assert naive.read_vector(folder / VECTORS[part].format(track)).tolist() == [
            counts.get(s, 0) for s in sites
        ]
    whitelist = naive.read_table(folder / f"for_participants/whitelist.{part}.bed.gz")
    assert whitelist == [
        list(map(str, row[:3])) for row in naive.template_rows(folder, part) if row[3] == "+"
    ]


def test_the_halves_partition_the_test_and_keep_both_strands_of_a_base(made):
    folder, sites = made[0], scored_sites("test")
    masks = [naive.read_vector(folder / f"scoring/mask{half}-test.txt.gz") for half in (1, 2)]
    assert (masks[0] + masks[1]).tolist() == [1] * len(sites)
    assert abs(masks[0].sum() - masks[1].sum()) <= 8
    for half, mask in enumerate(masks, 1):
        rows = naive.read_table(folder / f"scoring/half{half}-test.bed.gz")
        bases = {(contig, at) for contig, start, end in rows for at in range(int(start), int(end))}
        assert mask.tolist() == [site[:2] in bases for site in sites]


def test_the_genome_its_index_and_the_json_files(made):
    folder = made[0]
    assert naive.read_genome(folder) == lab.GENOME
    text = naive.read_text(folder / "genome/genome.fa.gz")
    for contig, *numbers in naive.read_table(folder / "genome/genome.fa.fai"):
        length, offset, bases, width = map(int, numbers)
        assert (
            "".join(text[offset + at // bases * width + at % bases] for at in range(length))
            == lab.GENOME[contig]
        )
    settings = read_json(folder / "challenge.json", "challenge")
    assert (settings["id"], settings["species"], settings["cell_type"]) == ("lab", "musca_ficta", "wing")
    metrics = read_json(folder.parent / "genome_metrics.json", "genome_metrics")["assemblies"]["lab"]
    assert metrics["template"] == {part: {"length": len(scored_sites(part))} for part in VECTORS}
    assert metrics["genome"] == {"size_bp": 4000, "contig_count": 5}


def test_the_check_of_the_counts(made):
    quality = made[1]
    assert quality.positives == {part: sum(site in TOTAL for site in scored_sites(part)) for part in VECTORS}
    positives = [site for part in VECTORS for site in scored_sites(part) if site in TOTAL]
    logs = np.log1p([[lab.reads(seed).get(site, 0) for site in positives] for seed in (1, 2)])
    assert quality.agreement() == {(1, 2): pytest.approx(np.corrcoef(logs)[0, 1])}
    for strand in "+-":
        strong = [naive.is_initiator(lab.GENOME, s) for s in positives if s[2] == strand and TOTAL[s] >= 10]
        assert quality.initiator_shares()[strand] == pytest.approx(np.mean(strong))


def test_bedgraph_and_ctss_give_the_bytes_that_bed6_gives(made, tmp_path, caplog):
    lab.prepare(
        tmp_path,
        plus=lab.write_bedgraph(tmp_path / "plus", lab.reads(1), "+"),
        minus=lab.write_bedgraph(tmp_path / "minus", lab.reads(1), "-", sign=-1),
        both=naive.write_table(
            tmp_path / "ctss", [(c, at + 1, s, n) for (c, at, s), n in lab.reads(2).items()][::-1]
        ),
        species="musca_ficta",
        cell_type="wing",
    )
    assert naive.snapshot(tmp_path / "ref") == naive.snapshot(made[0].parent)
    assert not caplog.text


def sample_table(path, samples):
    rows = [(c, at + 1, s, *(each.get((c, at, s), 0) for each in samples)) for c, at, s in TOTAL]
    return naive.write_table(path, [("chr", "pos", "strand", *(f"S{n}" for n in range(len(samples)))), *rows])


def write_wig(path, counts, strand):
    own = [(contig, at, n) for (contig, at, s), n in counts.items() if s == strand]
    path.write_text("".join(f"variableStep chrom={contig}\n{at + 1} {n}\n" for contig, at, n in own))
    return path


@pytest.mark.parametrize("form", ["table", "wig"])
def test_sample_columns_and_wig_give_the_bytes_that_bed6_gives(made, tmp_path, caplog, form):
    tracks = {"both": sample_table(tmp_path / "table", [lab.reads(1), lab.reads(2)])}
    if form == "wig":
        tracks = {
            word: [write_wig(tmp_path / f"{word}{seed}", lab.reads(seed), strand) for seed in (1, 2)]
            for word, strand in (("plus", "+"), ("minus", "-"))
        }
    lab.prepare(tmp_path, **tracks, species="musca_ficta", cell_type="wing")
    assert naive.snapshot(tmp_path / "ref") == naive.snapshot(made[0].parent)
    assert not caplog.text


def spread(counts, offsets):
    """Each read counted at these offsets from its start, downstream being positive."""
    moved = Counter()
    for (contig, at, strand), count in counts.items():
        for place in (at + offset if strand == "+" else at - offset for offset in offsets):
            if 0 <= place < lab.LENGTHS[contig]:
                moved[contig, place, strand] += count
    return moved


def unstranded(counts):
    return Counter(counts) + Counter(swapped(counts))


def swapped(counts):
    return {(contig, at, "-" if strand == "+" else "+"): n for (contig, at, strand), n in counts.items()}


FIRST, SECOND = lab.reads(1), lab.reads(2)
NO_FIVE_PRIME_ENDS = {
    "whole reads": ([spread(FIRST, range(30))], "not single-base 5' ends"),
    "unstranded": ([FIRST, unstranded(SECOND)], "Replicate 2 .* is not stranded: 100%"),
    "one strand": ([{site: n for site, n in FIRST.items() if site[2] == "+"}], "no reads .* the - strand"),
    "a sample twice": ([FIRST, SECOND, FIRST], "Replicate 3 .* has the counts of replicate 1"),
    "with their sum": ([FIRST, SECOND, TOTAL], "Replicate 3 .* is the sum of the others"),
    "a base off": ([FIRST, spread(SECOND, [1])], r"Replicate 2 .* \+ strand: .* if moved by -1"),
    "swapped strands": ([swapped(FIRST)], "or the strands swapped"),
}


@pytest.mark.parametrize("form", NO_FIVE_PRIME_ENDS)
def test_counts_that_would_make_a_wrong_challenge_make_none(tmp_path, form):
    samples, message = NO_FIVE_PRIME_ENDS[form]
    files = [lab.write_bed6(tmp_path / f"{number}.bed", counts) for number, counts in enumerate(samples)]
    with pytest.raises(InputError, match=message):
        lab.prepare(tmp_path, both=files)
    assert not list((tmp_path / "ref").iterdir())


def test_every_path_may_start_with_a_tilde(made, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(made[0].parents[1]))
    given = {"genome": "~/genome.fa", "both": ["~/r1.bed", "~/r2.bed"], "whitelist": "~/whitelist.bed"}
    lab.prepare(tmp_path, **given, species="musca_ficta", cell_type="wing")
    assert naive.snapshot(tmp_path / "ref") == naive.snapshot(made[0].parent)


@pytest.mark.parametrize(
    "name", ["track", "browser", "a,b;c", "1", "gi|7|é", "#7", 'a"b', "a" * 300], ids=range(8)
)
def test_any_contig_name_gives_a_usable_challenge_or_a_refusal(tmp_path, name):
    (genome := tmp_path / "own.fa").write_text(f">chr1\nACGTACGT\n>{name}\nACGT\n", encoding="utf-8")
    reads = naive.write_table(tmp_path / "reads", [(name, 2, "+", 4), ("chr1", 1, "-", 3)])
    choices = {"genome": genome, "test_contigs": [name], "whitelist": None, "both": reads}
    if name[0] == "#" or '"' in name or len(name) > 255:
        reads.write_text("chr1\t1\t-\t3\n")
        with pytest.raises(InputError, match="cannot hold the contig name"):
            lab.prepare(tmp_path, **choices)
        return
    lab.prepare(tmp_path, **choices)
    assert list(api.load_template(tmp_path / "ref/lab").rows()) == [(name, 0, 4)]
    assert (
        naive.read_vector(tmp_path / "ref/lab" / VECTORS["test"].format("csRNA")).tolist() == [0, 4] + [0] * 6
    )


def test_soft_masked_bases_leave_a_whitelist_that_is_unsorted_and_overlaps(tmp_path):
    rows = [("chr1", 190, 300), ("chr2", 0, 900), ("chr1", 100, 195), ("chr1", 300, 310)]
    lab.prepare(tmp_path, whitelist=naive.write_table(tmp_path / "own.bed", rows), exclude_soft_masked=True)
    kept = [("chr1", 100, 200), ("chr1", 260, 266), ("chr1", 268, 310)]
    assert naive.template_rows(tmp_path / "ref/lab") == [(*row, strand) for strand in "+-" for row in kept]


def test_without_a_whitelist_every_base_is_scored(tmp_path):
    lab.prepare(tmp_path, whitelist=None)
    assert naive.sites(tmp_path / "ref/lab") == scored_sites("test", lambda contig, at: True)


def test_the_secret_part_can_lie_apart(made, tmp_path):
    lab.prepare(tmp_path, secret_output=tmp_path / "secret", species="musca_ficta", cell_type="wing")
    public, secret = naive.snapshot(tmp_path / "ref/lab"), naive.snapshot(tmp_path / "secret/lab")
    assert {name.split("/")[0] for name in public} == {"challenge.json", "for_participants", "genome"}
    assert public | secret == naive.snapshot(made[0])


def test_a_challenge_keeps_its_neighbours_and_is_replaced_only_on_request(tmp_path):
    lab.prepare(tmp_path)
    first = naive.snapshot(tmp_path / "ref/lab")
    lab.prepare(tmp_path, "other.2")
    with pytest.raises(InputError, match="overwrite=True"):
        lab.prepare(tmp_path, "other.2")
    lab.prepare(tmp_path, "other.2", both=tmp_path / "r1.bed", test_contigs="chrX", overwrite=True)
    assert naive.snapshot(tmp_path / "ref/lab") == first
    assert not list(tmp_path.glob("ref/other.2/*/csRNA-r*"))
    assemblies = json.loads((tmp_path / "ref/genome_metrics.json").read_text())["assemblies"]
    lengths = {name: each["template"]["test"]["length"] for name, each in assemblies.items()}
    assert lengths == {"lab": 2 * (1800 - 42), "other.2": 2 * (800 - 21)}


def test_overwrite_keeps_what_else_lies_in_the_challenge(tmp_path):
    lab.prepare(tmp_path, secret_output=tmp_path / "secret")
    reads = lab.write_bed6(tmp_path / "ref/lab/reads.bed", lab.reads(1))
    kept = {reads: reads.read_text()}
    beside_the_genome = [f"ref/lab/genome/genome.{ending}" for ending in ("fa", "fasta", "fa.bwt")]
    others = ["ref/lab/notes/a.txt", "secret/lab/regions.bed", "secret/lab/ground_truth/peaks.test.bed.gz"]
    for name in beside_the_genome + others:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(kept.setdefault(tmp_path / name, name))
    lab.prepare(tmp_path, both=reads, secret_output=tmp_path / "secret", overwrite=True)
    assert {file: file.read_text() for file in kept} == kept
    assert not [*tmp_path.glob("*/lab/*/csRNA-r*"), *tmp_path.glob("ref/lab/regions.bed")]


def test_one_strands_file_for_two_replicates_is_refused(tmp_path):
    plus = [lab.write_bedgraph(tmp_path / f"{seed}.plus", lab.reads(seed), "+") for seed in (1, 2)]
    minus = [lab.write_bedgraph(tmp_path / "2.minus", lab.reads(2), "-")] * 2
    with pytest.raises(InputError, match="has the counts of replicate 1 on the - strand"):
        lab.prepare(tmp_path, both=(), plus=plus, minus=minus)


def test_a_shift_shows_in_a_library_with_no_strong_site(tmp_path):
    shifted = {
        (contig, at + 1, strand): 1 + count % 3 for (contig, at, strand), count in lab.reads(1).items()
    }
    shifted = {site: count for site, count in shifted.items() if site[1] < lab.LENGTHS[site[0]]}
    with pytest.raises(InputError, match="initiators if moved by -1"):
        lab.prepare(tmp_path, both=lab.write_bed6(tmp_path / "shifted.bed", shifted))


def test_overwrite_spares_a_folder_that_is_no_challenge(tmp_path):
    (tmp_path / "ref/lab/notes").mkdir(parents=True)
    with pytest.raises(InputError, match="is no challenge"):
        lab.prepare(tmp_path, overwrite=True)
    assert (tmp_path / "ref/lab/notes").exists()


@pytest.mark.parametrize(
    ("counts", "choices", "message"),
    [
        ({("chrX", 800, "-"): 1}, {}, "past the contig's end at 800"),
        ({("chrX", 5, "-"): 0.5}, {}, "is not a count"),
        ({("1", 5, "-"): 1}, {}, "has both chr1 and 1"),
        ({}, {"test_contigs": ["chr1", "3"]}, "no contig '3' .* which has: chr2, chr10"),
        ({}, {"test_contigs": ["chrX"]}, "test contigs have no reads"),
        ({}, {"whitelist": [("chr2", 0, 9)]}, "No base of the test contigs"),
        ({}, {"whitelist": [("chr1", 0, 1101)]}, "past the contig's end at 1100"),
        ({}, {"whitelist": [("chr1", 0, 9), ("1", 0, 9)]}, "has both chr1 and 1"),
        ({}, {"challenge_id": "../up"}, "cannot be a challenge id"),
        ({}, {"challenge_id": "Overall"}, "cannot be a challenge id"),
    ],
)
def test_a_failed_run_changes_nothing(tmp_path, counts, choices, message):
    lab.prepare(tmp_path)
    before = naive.snapshot(tmp_path / "ref")
    both = lab.write_bed6(tmp_path / "bad.bed", {("chr1", 5, "+"): 1} | counts)
    if "whitelist" in choices:
        choices = {"whitelist": naive.write_table(tmp_path / "own.bed", choices["whitelist"])}
    with pytest.raises(InputError, match=message):
        lab.prepare(tmp_path, both=both, overwrite=True, **choices)
    assert naive.snapshot(tmp_path / "ref") == before


def test_what_is_only_odd_is_a_warning(tmp_path, caplog):
    few = {("chr1", 5, "+"): 1, ("chr1", 6, "+"): 1, ("chr1", 5, "-"): 1, ("phiX", 1, "+"): 2}
    lab.prepare(tmp_path, both=lab.write_bed6(tmp_path / "few.bed", few))
    assert "1 rows on 1 contigs that match none of the genome's, such as phiX" in caplog.text
    assert "train part has no reads" in caplog.text

"""Challenges from tracks of counts: their files, and what is refused."""

import json
import random
import re
from collections import Counter

import numpy as np
import pytest

from challenge import lab, naive
from epic_bench import api
from epic_bench.challenge import genome as genome_module
from epic_bench.errors import InputError
from published_schemas import read_json

VECTORS = {"train": "for_participants/{}-train.txt.gz", "test": "ground_truth/{}-test.txt.gz"}
SETTINGS = {"species": "musca_ficta", "cell_type": "wing"}
FIRST = lab.reads(1)
SECOND = lab.reads(2)
TOTAL = Counter(FIRST) + Counter(SECOND)
NOT_IN_WHITELIST = {*range(130, 150), 410}


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    return folder, lab.prepare(folder, **SETTINGS)


@pytest.fixture
def usual(prepared):
    """The folder of the challenge from both replicates as BED6."""
    folder, _ = prepared
    return folder / "ref" / "lab"


@pytest.fixture
def quality(prepared):
    _, quality = prepared
    return quality


def scored_sites(part, unscored=NOT_IN_WHITELIST):
    contigs = set(lab.TEST_CONTIGS) if part == "test" else lab.LENGTHS.keys() - lab.TEST_CONTIGS
    return [
        (contig, position, strand)
        for contig, position, strand in lab.SITES
        if contig in contigs and position not in unscored
    ]


@pytest.mark.parametrize("part", VECTORS)
def test_vectors_hold_each_replicate_and_their_sum_in_template_order(usual, part):
    sites = scored_sites(part)
    assert naive.sites(usual, part) == sites
    for track, counts in {"csRNA": TOTAL, "csRNA-r1": FIRST, "csRNA-r2": SECOND}.items():
        vector = naive.read_vector(usual / VECTORS[part].format(track))
        assert vector.tolist() == [counts.get(site, 0) for site in sites]
    whitelist = naive.read_table(usual / f"for_participants/whitelist.{part}.bed.gz")
    rows = naive.template_rows(usual, part)
    assert whitelist == [
        [contig, str(start), str(end)] for contig, start, end, strand in rows if strand == "+"
    ]


@pytest.mark.parametrize("bases", [pytest.param(1, id="each alone"), pytest.param(1700, id="in pairs")])
def test_the_batches_of_contigs_change_nothing(usual, quality, tmp_path, monkeypatch, bases):
    monkeypatch.setattr(genome_module, "CHUNK_BASES", bases)
    assert str(lab.prepare(tmp_path, **SETTINGS)) == str(quality)
    assert naive.snapshot(tmp_path / "ref") == naive.snapshot(usual.parent)


def test_the_halves_partition_the_test_and_keep_both_strands_of_a_base(usual):
    sites = scored_sites("test")
    masks = {half: naive.read_vector(usual / f"scoring/mask{half}-test.txt.gz") for half in (1, 2)}
    assert (masks[1] + masks[2]).tolist() == [1] * len(sites)
    assert abs(masks[1].sum() - masks[2].sum()) <= 8
    for half, mask in masks.items():
        rows = naive.read_table(usual / f"scoring/half{half}-test.bed.gz")
        bases = {(contig, at) for contig, start, end in rows for at in range(int(start), int(end))}
        assert mask.tolist() == [(contig, position) in bases for contig, position, _ in sites]


def test_the_genome_its_index_and_the_json_files(usual):
    assert naive.read_genome(usual) == lab.GENOME
    text = naive.read_text(usual / "genome/genome.fa.gz")
    for contig, *numbers in naive.read_table(usual / "genome/genome.fa.fai"):
        length, offset, line_bases, line_bytes = map(int, numbers)
        indices = [offset + at // line_bases * line_bytes + at % line_bases for at in range(length)]
        assert "".join(text[index] for index in indices) == lab.GENOME[contig]
    settings = read_json(usual / "challenge.json", "challenge")
    assert settings.items() >= (SETTINGS | {"id": "lab"}).items()
    metrics = read_json(usual.parent / "genome_metrics.json", "genome_metrics")["assemblies"]["lab"]
    assert metrics["template"] == {part: {"length": len(scored_sites(part))} for part in VECTORS}
    assert metrics["genome"] == {"size_bp": 4000, "contig_count": 5}


def test_the_check_of_the_counts(quality):
    by_part = {part: [site for site in scored_sites(part) if site in TOTAL] for part in VECTORS}
    assert quality.positives == {part: len(sites) for part, sites in by_part.items()}
    positives = by_part["train"] + by_part["test"]
    logs = np.log1p([[counts.get(site, 0) for site in positives] for counts in (FIRST, SECOND)])
    assert quality.agreement() == {(1, 2): pytest.approx(np.corrcoef(logs)[0, 1])}
    for strand in "+-":
        strong = [site for site in positives if site[2] == strand and TOTAL[site] >= 10]
        share = np.mean([naive.is_initiator(lab.GENOME, site) for site in strong])
        assert quality.initiator_shares()[strand] == pytest.approx(share)


def as_bedgraph_and_ctss(folder):
    rows = [(contig, position + 1, strand, count) for (contig, position, strand), count in SECOND.items()]
    return {
        "plus": lab.write_bedgraph(folder / "plus", FIRST, "+"),
        "minus": lab.write_bedgraph(folder / "minus", FIRST, "-", sign=-1),
        "both": naive.write_table(folder / "ctss", reversed(rows)),
    }


def as_sample_columns(folder):
    rows = [("chr", "pos", "strand", "S1", "S2")]
    for site in TOTAL:
        contig, position, strand = site
        rows.append((contig, position + 1, strand, FIRST.get(site, 0), SECOND.get(site, 0)))
    return {"both": naive.write_table(folder / "table", rows)}


def as_wig(folder):
    def write(name, counts, wanted_strand):
        with (folder / name).open("w") as file:
            for (contig, position, strand), count in counts.items():
                if strand == wanted_strand:
                    file.write(f"variableStep chrom={contig}\n{position + 1} {count}\n")
        return folder / name

    return {
        "plus": [write("plus1", FIRST, "+"), write("plus2", SECOND, "+")],
        "minus": [write("minus1", FIRST, "-"), write("minus2", SECOND, "-")],
    }


@pytest.mark.parametrize("write_tracks", [as_bedgraph_and_ctss, as_sample_columns, as_wig])
def test_other_formats_give_the_bytes_that_bed6_gives(usual, tmp_path, caplog, write_tracks):
    lab.prepare(tmp_path, **write_tracks(tmp_path), **SETTINGS)
    assert naive.snapshot(tmp_path / "ref") == naive.snapshot(usual.parent)
    assert not caplog.text


def write_samples(folder, samples):
    return [lab.write_bed6(folder / f"{number}.bed", counts) for number, counts in enumerate(samples)]


ONLY_PLUS = {site: count for site, count in FIRST.items() if site[2] == "+"}
UNSTRANDED = Counter(SECOND) + Counter(lab.swapped(SECOND))
SHALLOW = {site: 1 + count % 3 for site, count in FIRST.items()}


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        pytest.param([lab.spread(FIRST, range(30))], "not single-base 5' ends", id="whole reads"),
        pytest.param([FIRST, UNSTRANDED], "Replicate 2 .* is not stranded: 100%", id="unstranded"),
        pytest.param([ONLY_PLUS], "no reads .* the - strand", id="one strand"),
        pytest.param(
            [FIRST, lab.spread(SECOND, [1])], r"Replicate 2 .* \+ strand: .* if moved by -1", id="a base off"
        ),
        pytest.param([lab.spread(SHALLOW, [1])], "initiators if moved by -1", id="a base off, and shallow"),
        pytest.param([lab.swapped(FIRST)], "strands may be swapped.*CAGE's G", id="swapped strands"),
    ],
)
def test_counts_that_look_wrong_make_no_challenge_unless_they_are_as_given(tmp_path, samples, message):
    files = write_samples(tmp_path, samples)
    with pytest.raises(InputError, match=f"{message}.*as_given=True"):
        lab.prepare(tmp_path, both=files)
    assert not list((tmp_path / "ref").iterdir())

    lab.prepare(tmp_path, both=files, as_given=True)
    truth = naive.read_vector(tmp_path / "ref/lab" / VECTORS["test"].format("csRNA"))
    assert truth.tolist() == [sum(counts.get(site, 0) for counts in samples) for site in scored_sites("test")]


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        pytest.param([FIRST, SECOND, FIRST], "Replicate 3 .* has the counts of replicate 1", id="twice"),
        pytest.param([FIRST, SECOND, TOTAL], "Replicate 3 .* is the sum of the others", id="with their sum"),
    ],
)
def test_reads_that_would_count_twice_make_no_challenge_unless_as_given(tmp_path, caplog, samples, message):
    files = write_samples(tmp_path, samples)
    with pytest.raises(InputError, match=f"{message}.*as_given"):
        lab.prepare(tmp_path, both=files)
    assert not list((tmp_path / "ref").iterdir())

    lab.prepare(tmp_path, both=files, as_given=True)
    assert re.search(message, caplog.text)
    truth = naive.read_vector(tmp_path / "ref/lab" / VECTORS["test"].format("csRNA"))
    assert truth.tolist() == [sum(counts.get(site, 0) for counts in samples) for site in scored_sites("test")]


def test_a_file_given_twice_is_refused_even_as_given(tmp_path):
    (file,) = write_samples(tmp_path, [FIRST])
    same_file = tmp_path / ".." / tmp_path.name / file.name
    with pytest.raises(InputError, match="is given twice"):
        lab.prepare(tmp_path, both=[file, same_file], as_given=True)


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        pytest.param({"test_contigs": []}, "`test_contigs` is empty", id="no test contig"),
        pytest.param({"min_mapq": "5"}, "`min_mapq` is a number", id="a quality as text"),
    ],
)
def test_a_wrong_argument_is_named(tmp_path, choices, message):
    with pytest.raises(InputError, match=message):
        lab.prepare(tmp_path, **choices)


def test_a_contig_may_be_named_by_a_number(tmp_path):
    genome = tmp_path / "numbered.fa"
    genome.write_text(">1\nACGT\n>2\nACGT\n")
    reads = lab.write_bed6(tmp_path / "reads.bed", {("1", 2, "+"): 1, ("2", 1, "-"): 1})
    lab.prepare(tmp_path, genome=genome, test_contigs=[2], both=reads, whitelist=None)
    assert {site[0] for site in naive.sites(tmp_path / "ref/lab")} == {"2"}


def test_one_strands_file_for_two_replicates_is_refused(tmp_path):
    first_plus = lab.write_bedgraph(tmp_path / "1.plus", FIRST, "+")
    second_plus = lab.write_bedgraph(tmp_path / "2.plus", SECOND, "+")
    minus = lab.write_bedgraph(tmp_path / "2.minus", SECOND, "-")
    with pytest.raises(InputError, match="has the counts of replicate 1 on the - strand"):
        lab.prepare(tmp_path, plus=[first_plus, second_plus], minus=[minus, minus])


def test_every_path_may_start_with_a_tilde(prepared, usual, tmp_path, monkeypatch):
    home, _ = prepared
    monkeypatch.setenv("HOME", str(home))
    files = {"genome": "~/genome.fa", "both": ["~/r1.bed", "~/r2.bed"], "whitelist": "~/whitelist.bed"}
    lab.prepare(tmp_path, **files, **SETTINGS)
    assert naive.snapshot(tmp_path / "ref") == naive.snapshot(usual.parent)


def prepare_with_contig(folder, name, rows):
    genome = folder / "own.fa"
    genome.write_text(f">chr1\nACGTACGT\n>{name}\nACGT\n", encoding="utf-8")
    reads = naive.write_table(folder / "reads", rows)
    lab.prepare(folder, genome=genome, test_contigs=[name], whitelist=None, both=reads)


@pytest.mark.parametrize("name", ["track", "browser", "a,b;c", "1", pytest.param("gi|7|é", id="not ASCII")])
def test_an_odd_contig_name_gives_a_usable_challenge(tmp_path, name):
    prepare_with_contig(tmp_path, name, [(name, 2, "+", 4), ("chr1", 1, "-", 3)])
    assert list(api.load_template(tmp_path / "ref/lab").rows()) == [(name, 0, 4)]
    truth = naive.read_vector(tmp_path / "ref/lab" / VECTORS["test"].format("csRNA"))
    assert truth.tolist() == [0, 4, 0, 0, 0, 0, 0, 0]


@pytest.mark.parametrize("name", ["#7", 'a"b', pytest.param("a" * 300, id="too long")])
def test_a_contig_name_that_bed_cannot_hold_is_refused(tmp_path, name):
    with pytest.raises(InputError, match="cannot hold the contig name"):
        prepare_with_contig(tmp_path, name, [("chr1", 1, "-", 3)])


def test_scaffolds_of_any_length_keep_their_own_reads(tmp_path):
    rng = random.Random(0)
    genome = {f"s{number}": "".join(rng.choices("ACGTacgt", k=number % 9)) for number in range(300)}
    sites = [(name, at, strand) for strand in "+-" for name in genome for at in range(len(genome[name]))]
    counts = {site: rng.randint(1, 99) for site in sites if rng.random() < 0.4}
    fasta = tmp_path / "scaffolds.fa"
    fasta.write_text("".join(f">{name}\n{letters}\n" for name, letters in genome.items()))
    test_contigs = rng.sample(list(genome), 100)
    reads = lab.write_bed6(tmp_path / "reads.bed", counts)
    lab.prepare(
        tmp_path,
        genome=fasta,
        both=reads,
        test_contigs=test_contigs,
        whitelist=None,
        exclude_soft_masked=True,
    )
    unmasked = [(name, at, strand) for name, at, strand in sites if genome[name][at].isupper()]
    for part, vector in VECTORS.items():
        expected = [site for site in unmasked if (site[0] in test_contigs) == (part == "test")]
        assert naive.sites(tmp_path / "ref/lab", part) == expected
        values = naive.read_vector(tmp_path / "ref/lab" / vector.format("csRNA"))
        assert values.tolist() == [counts.get(site, 0) for site in expected]


@pytest.fixture
def prepare_with_names(tmp_path, cli):
    """Runs the command with a file of test contigs that has this content."""

    def run(content, status=0):
        names = tmp_path / "names.txt"
        names.write_bytes(content.encode())
        return cli(
            "prepare",
            *("--genome", lab.write_genome(tmp_path)),
            *("--both", lab.write_bed6(tmp_path / "reads.bed", FIRST)),
            *("--test-contigs-file", names),
            *("--challenge", "lab"),
            *("--output", tmp_path),
            status=status,
        )

    return run


def test_the_test_contigs_may_be_in_a_file_as_people_save_it(tmp_path, prepare_with_names):
    prepare_with_names('\ufeff# held out\r\nchr1 \r\n\r\n"chr10"')
    assert naive.sites(tmp_path / "lab") == scored_sites("test", unscored=())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        pytest.param("\n", "names no contig", id="empty"),
        pytest.param("chr2\nchr1 chr10\n", "line 2: found 'chr1 chr10'", id="two on a line"),
    ],
)
def test_a_file_that_is_no_list_of_contigs_is_refused(prepare_with_names, content, message):
    assert message in prepare_with_names(content, status=1).stderr


def test_soft_masked_bases_leave_a_whitelist_that_is_unsorted_and_overlaps(tmp_path):
    rows = [("chr1", 190, 300), ("chr2", 0, 900), ("chr1", 100, 195), ("chr1", 300, 310)]
    lab.prepare(tmp_path, whitelist=naive.write_table(tmp_path / "own.bed", rows), exclude_soft_masked=True)
    kept = [("chr1", 100, 200), ("chr1", 260, 266), ("chr1", 268, 310)]
    assert naive.template_rows(tmp_path / "ref/lab") == [(*row, strand) for strand in "+-" for row in kept]


def test_without_a_whitelist_every_base_is_scored(tmp_path):
    lab.prepare(tmp_path, whitelist=None)
    assert naive.sites(tmp_path / "ref/lab") == scored_sites("test", unscored=())


def test_the_secret_part_can_lie_apart(usual, tmp_path):
    lab.prepare(tmp_path, secret_output=tmp_path / "secret", **SETTINGS)
    public = naive.snapshot(tmp_path / "ref/lab")
    secret = naive.snapshot(tmp_path / "secret/lab")
    assert {name.split("/")[0] for name in public} == {"challenge.json", "for_participants", "genome"}
    assert public | secret == naive.snapshot(usual)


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
    lengths = {name: metrics["template"]["test"]["length"] for name, metrics in assemblies.items()}
    chrx_length = 2 * (lab.LENGTHS["chrX"] - len(NOT_IN_WHITELIST))
    assert lengths == {"lab": len(scored_sites("test")), "other.2": chrx_length}


USERS_FILES = [
    "ref/lab/genome/genome.fa",
    "ref/lab/genome/genome.fasta",
    "ref/lab/genome/genome.fa.bwt",
    "ref/lab/notes/a.txt",
    "secret/lab/regions.bed",
    "secret/lab/ground_truth/peaks.test.bed.gz",
]


def test_overwrite_keeps_what_else_lies_in_the_challenge(tmp_path):
    lab.prepare(tmp_path, secret_output=tmp_path / "secret")
    reads = lab.write_bed6(tmp_path / "ref/lab/reads.bed", FIRST)
    contents = {tmp_path / name: name for name in USERS_FILES}
    for file, content in contents.items():
        file.parent.mkdir(exist_ok=True)
        file.write_text(content)
    contents[reads] = reads.read_text()

    lab.prepare(tmp_path, both=reads, secret_output=tmp_path / "secret", overwrite=True)
    assert {file: file.read_text() for file in contents} == contents
    assert not list(tmp_path.glob("*/lab/*/csRNA-r*"))
    assert not (tmp_path / "ref/lab/regions.bed").exists()


def test_overwrite_spares_a_folder_that_is_no_challenge(tmp_path):
    (tmp_path / "ref/lab/notes").mkdir(parents=True)
    with pytest.raises(InputError, match="is no challenge"):
        lab.prepare(tmp_path, overwrite=True)
    assert (tmp_path / "ref/lab/notes").exists()


@pytest.mark.parametrize(
    ("counts", "choices", "message"),
    [
        pytest.param({("chrX", 800, "-"): 1}, {}, "past the contig's end at 800", id="a read too far"),
        pytest.param({("chrX", 5, "-"): 0.5}, {}, "is not a count", id="half a read"),
        pytest.param({("1", 5, "-"): 1}, {}, "has both chr1 and 1", id="reads under two spellings"),
        pytest.param(
            {},
            {"test_contigs": ["chr1", "3"]},
            "no contig '3' .* which has: chr2, chr10",
            id="no such contig",
        ),
        pytest.param({}, {"test_contigs": ["chrX"]}, "test contigs have no reads", id="no test reads"),
        pytest.param({}, {"whitelist": [("chr2", 0, 9)]}, "No base of the test contigs", id="no test bases"),
        pytest.param(
            {}, {"whitelist": [("chr1", 0, 1101)]}, "past the contig's end at 1100", id="a whitelist too long"
        ),
        pytest.param(
            {},
            {"whitelist": [("chr1", 0, 9), ("1", 0, 9)]},
            "has both chr1 and 1",
            id="a whitelist under two spellings",
        ),
        pytest.param({}, {"challenge_id": "../up"}, "cannot be a challenge id", id="a path as id"),
        pytest.param({}, {"challenge_id": "Overall"}, "cannot be a challenge id", id="a reserved id"),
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

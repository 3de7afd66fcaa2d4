"""The rule for gaps in a track of scores, and the share of the positions that it lists."""

import gzip
import json
import random
from functools import partial
from itertools import groupby

import numpy as np
import pytest
from click.testing import CliRunner

from challenge import naive
from epic_bench import api
from epic_bench.cli import main
from epic_bench.opening import chunks, gaps
from opening.toy_scores import RAW, SITES, SUBMISSION, TOY, as_bed, bare_challenge, converted
from places import TEST_DATA

CONTIG_BASES = 30_000
WHOLE = [(0, CONTIG_BASES)]


def challenge_of(folder, genome, rows):
    """A challenge with this genome, as letters by contig, whose template has these rows."""
    bare_challenge(folder, rows, {contig: len(letters) for contig, letters in genome.items()})
    template = folder / "for_participants/template.test.bed.gz"
    template.write_bytes(gzip.compress(template.read_bytes()))
    fasta = "".join(f">{contig}\n{letters}\n" for contig, letters in genome.items())
    (folder / "genome/genome.fa").write_text(fasta)
    return folder


def convert_spans(folder, spans, letters="A" * CONTIG_BASES, scored=WHOLE):
    """Converts a track that has these spans on the plus strand of its one contig, and all of the minus."""
    challenge = challenge_of(folder / "x", {"a": letters}, [("a", *span) for span in scored])
    rows = [("a", start, end, ".", 2, "+") for start, end in spans]
    rows.append(("a", 0, CONTIG_BASES, ".", 3, "-"))
    return api.convert(naive.write_table(folder / "x.bed", rows), challenge, folder / "x.txt.gz")


@pytest.mark.parametrize(
    ("shorter", "longer", "named"),
    [
        pytest.param([(9999, 30_000)], [(10_000, 30_000)], "a:1-10000", id="at the start"),
        pytest.param([(0, 5), (10_004, 30_000)], [(0, 5), (10_005, 30_000)], "a:6-10005", id="inside"),
        pytest.param([(0, 20_001)], [(0, 20_000)], "a:20001-30000", id="at the end"),
    ],
)
def test_a_gap_starts_at_ten_thousand_bases(tmp_path, shorter, longer, named):
    assert convert_spans(tmp_path, shorter)["share_listed"] == (60_000 - 9999) / 60_000
    with pytest.raises(api.InputError, match=rf"no row on {named} \(\+\)\. .* give `sparse=True`"):
        convert_spans(tmp_path, longer)


def test_n_bases_do_not_count_towards_a_gap_and_a_row_on_them_does_not_end_one(tmp_path):
    letters = "A" * 5000 + "N" * 10_000 + "A" * 15_000
    assert convert_spans(tmp_path, [(0, 1), (20_000, 30_000)], letters)
    with pytest.raises(api.InputError, match="no row on a:2-20001"):
        convert_spans(tmp_path, [(0, 1), (6000, 7000), (20_001, 30_000)], letters)


def test_only_scored_bases_count_towards_a_gap(tmp_path):
    scored = [(0, 5000), (15_000, 30_000)]
    assert convert_spans(tmp_path, [(0, 1), (20_000, 30_000)], scored=scored)
    with pytest.raises(api.InputError, match="no row on a:2-20001"):
        convert_spans(tmp_path, [(0, 1), (6000, 7000), (20_001, 30_000)], scored=scored)


def is_refused_by_the_rule(genome, sites, is_listed, gap_bases):
    """The rule as the manual words it, base by base."""
    by_strand = {}
    for (contig, base, strand), has_row in zip(sites, is_listed, strict=True):
        by_strand.setdefault((contig, strand), []).append((genome[contig][base], has_row))
    scored = listed = in_gaps = 0
    for bases in by_strand.values():
        known = [has_row for letter, has_row in bases if letter != "N"]
        scored += len(known)
        listed += known.count(True)
        if not any(has_row for _, has_row in bases):
            in_gaps += len(known)
            continue
        unlisted_runs = [len(list(run)) for has_row, run in groupby(known) if not has_row]
        in_gaps += sum(size for size in unlisted_runs if size >= gap_bases)
    return in_gaps > 0 and listed > (scored - in_gaps) / 2


def random_case(folder, seed):
    """A challenge of short contigs with runs of N, its genome and its sites, and which sites are listed."""
    rng = random.Random(seed)
    genome = {"c0": "A" * 60}
    for contig in ("c1", "c2", "c3"):
        genome[contig] = "".join(rng.choice("AAN") * 10 for _ in range(rng.choice([1, 6])))
    rows = [("c0", 0, 25), ("c0", 35, 60)]
    rows += [(contig, 0, len(genome[contig])) for contig in ("c1", "c2", "c3")]
    challenge = challenge_of(folder, genome, rows)
    sites = naive.sites(challenge)
    density = rng.choice([0.4, 0.55, 0.6, 0.9, 1])
    is_listed = np.array([rng.random() < density for _ in sites])
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(sites))
        is_listed[start : start + rng.randint(15, 50)] = False
    return challenge, genome, sites, is_listed


@pytest.fixture
def gaps_of_twenty_bases(monkeypatch):
    monkeypatch.setattr(gaps, "GAP_BASES", 20)
    monkeypatch.setattr(chunks, "CHUNK_BASES", 37)


@pytest.mark.usefixtures("gaps_of_twenty_bases")
def test_any_track_is_refused_exactly_when_the_rule_says(tmp_path):
    refusals = []
    for seed in range(100):
        challenge, genome, sites, is_listed = random_case(tmp_path / str(seed), seed)
        track = as_bed(tmp_path / "in.bed", np.ones(len(sites)), is_listed, sites)
        if is_refused_by_the_rule(genome, sites, is_listed, gap_bases=20):
            refusals.append(seed)
            with pytest.raises(api.InputError, match="has no row on"):
                api.convert(track, challenge, tmp_path / "out.bed")
        else:
            api.convert(track, challenge, tmp_path / "out.bed")
    assert 20 < len(refusals) < 80


@pytest.mark.usefixtures("gaps_of_twenty_bases")
@pytest.mark.parametrize("name", ["out.bed", "out.bw"])
def test_what_convert_writes_reads_back_without_the_option(tmp_path, name):
    for seed in range(20):
        challenge, genome, sites, is_listed = random_case(tmp_path / str(seed), seed)
        values = np.where(is_listed, 7.0, 0.0)
        api.convert(values, challenge, tmp_path / name)
        record = api.convert(tmp_path / name, challenge, tmp_path / "back.txt.gz", raw=True)
        assert np.array_equal(naive.read_vector(tmp_path / "back.txt.gz"), values)
        needs_zeros = is_refused_by_the_rule(genome, sites, is_listed, gap_bases=20)
        assert record["share_listed"] == (1 if needs_zeros else is_listed.mean())


@pytest.mark.parametrize(
    ("tile", "needs_zeros"),
    [
        pytest.param("AAAA", False, id="zeros between the sites"),
        pytest.param("ANNN", True, id="only N between the sites"),
    ],
)
def test_few_sites_are_written_with_zeros_only_if_they_are_dense_among_the_bases(tmp_path, tile, needs_zeros):
    letters = (tile * 500).ljust(CONTIG_BASES, "A")
    challenge = challenge_of(tmp_path / "x", {"a": letters}, [("a", 0, CONTIG_BASES)])
    values = np.zeros((2, CONTIG_BASES))
    values[:, 0 : 500 * len(tile) : len(tile)] = 7
    api.convert(values, challenge, tmp_path / "out.bed")
    record = api.convert(tmp_path / "out.bed", challenge, tmp_path / "back.txt.gz", raw=True)
    assert record["share_listed"] == (1 if needs_zeros else 500 / CONTIG_BASES)


def cut_after(last_base, contigs):
    """Which of toyFly's sites are left when these contigs break off on both strands."""
    return np.array([contig not in contigs or base < last_base for contig, base, _ in SITES])


@pytest.mark.parametrize(
    ("is_listed", "named"),
    [
        pytest.param(cut_after(2000, ["chr4"]), r"chr4:2001-24000 \(\+\), chr4:2001", id="one contig cut"),
        pytest.param(cut_after(2000, ["chr3", "chr4"]), "chr3:2001-36000 .* chr4:2001", id="two contigs cut"),
        pytest.param(cut_after(0, ["chr4"]), r"all of chr4 \(\+\), all of chr4 \(-\)", id="a contig missing"),
    ],
)
def test_a_dense_track_with_gaps_is_read_only_as_sparse(tmp_path, is_listed, named):
    track = as_bed(tmp_path / "cut.bed", RAW, is_listed)
    with pytest.raises(api.InputError, match=f"no row on {named}"):
        converted(track, tmp_path)
    expected = naive.default_map(np.where(is_listed, RAW, -1e9), TOY)
    assert np.array_equal(converted(track, tmp_path, sparse=True), expected)


def test_called_sites_may_lack_a_contig_with_no_option(tmp_path):
    is_called = cut_after(0, ["chr4"]) & (SUBMISSION > 0.01)
    track = as_bed(tmp_path / "sites.bed", SUBMISSION, is_called)
    assert np.array_equal(converted(track, tmp_path), np.rint(np.where(is_called, SUBMISSION, 0) * 1e5))


def test_the_command_names_its_option_and_says_what_share_is_listed(tmp_path, caplog):
    track = naive.write_table(
        tmp_path / "peak.bed", [("chr3", 15_000, 16_000, ".", 2, strand) for strand in "+-"]
    )
    listed = sum(contig == "chr3" and 15_000 <= base < 16_000 for contig, base, _ in SITES)
    command = ["convert", str(track), f"--challenge={TOY}", f"--output={tmp_path / 'out.txt.gz'}"]
    assert "give `--sparse`" in CliRunner().invoke(main, command).stderr

    done = CliRunner().invoke(main, [*command, "--sparse"])
    assert json.loads(done.stdout)["share_listed"] == listed / 113_394
    assert f"lists {100 * listed / 113_394:.4g}% of the positions ({listed:,} of 113,394)" in caplog.text


def test_a_whole_track_says_so_too(tmp_path, cli):
    rows = [(contig, start, end, ".", 2, strand) for contig, start, end, strand in naive.template_rows(TOY)]
    track = naive.write_table(tmp_path / "whole.bed", rows)
    done = cli("convert", track, "--challenge", TOY, "--output", tmp_path / "out.bw")
    assert "lists 100% of the positions (113,394 of 113,394)." in done.stderr


def readers_of_tracks(folder, output):
    """A call of each function that reads scores, by its name. `folder` has toyFly's, and only those."""
    all_options = {"challenges": TEST_DATA, "only": ["toyFly"]}
    entries = [folder, TEST_DATA / "entries/promoter-net"]
    return {
        "convert": partial(api.convert, folder, TOY, output / "toyFly.txt.gz"),
        "compare": partial(api.compare, folder, TOY),
        "sweep": partial(api.sweep, folder, TOY, [], breakdown=False),
        "blend": partial(api.blend, entries, TOY),
        "draw_locus": partial(api.draw_locus, folder, TOY, "chr3:2000"),
        "score": partial(api.score, api.load_counts(TOY), folder),
        "score_parts": partial(api.score_parts, api.load_counts(TOY), folder, None),
        "Scorer": lambda **choices: api.Scorer(TOY, **choices).score(folder),
        "convert_all": partial(api.convert_all, folder, output=output, **all_options),
        "compare_all": partial(api.compare_all, folder, **all_options),
        "sweep_all": partial(api.sweep_all, folder, alphas=[], **all_options),
        "blend_all": partial(api.blend_all, entries, **all_options),
    }


def test_every_function_refuses_gaps_unless_told_and_says_what_is_listed(tmp_path, caplog):
    rows = [row for row in naive.template_rows(TOY) if row[0] == "chr3"]
    (tmp_path / "model").mkdir()
    naive.write_table(
        tmp_path / "model/toyFly.bed",
        [(contig, start, end, ".", start + 2, strand) for contig, start, end, strand in rows],
    )
    for name, call in readers_of_tracks(tmp_path / "model", tmp_path / "out").items():
        with pytest.raises(api.InputError, match="sparse=True"):
            call()
        caplog.clear()
        call(sparse=True)
        assert "lists 60.05% of the positions" in caplog.text, name

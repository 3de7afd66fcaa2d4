"""A lab's and a participant's whole path, on published reads."""

import gzip
import json

import numpy as np

import oracle
from challenge import naive
from epic_bench import api


def strands(folder, sample):
    """The options that give a sample's two bedGraphs."""
    return [
        "--plus",
        folder / f"{sample}.plus.bedGraph.gz",
        "--minus",
        folder / f"{sample}.minus.bedGraph.gz",
    ]


def read_lines(path, is_wanted):
    """The numbers on some lines of a gzipped vector. Parsing all its millions would take seconds."""
    text = gzip.decompress(path.read_bytes())
    line_starts = np.flatnonzero(np.frombuffer(b"\n" + text, np.uint8) == ord("\n"))
    lines = zip(line_starts[:-1][is_wanted], line_starts[1:][is_wanted], strict=True)
    return np.array([text[start:end] for start, end in lines], float)


def test_yeast_cage_becomes_a_challenge_and_the_other_condition_a_submission(shared, cli, tmp_path):
    raw = shared / "raw/yeast-cage"
    challenge = tmp_path / "yeast"
    entry = tmp_path / "arrest.txt.gz"
    tracks = [*strands(raw, "ypd_rep1"), *strands(raw, "ypd_rep2")]
    chosen = ["--test-contigs", "chrI", "--challenge", "yeast", "--output", tmp_path]
    done = cli("prepare", "--genome", raw / "genome.fa.gz", *tracks, *chosen)
    assert "log(1 + count) is 0.78" in done.stdout
    assert done.stderr == ""
    lengths = {"chrI": 230_218, "chrII": 813_184}
    truth = naive.in_template_order(challenge, naive.read_bedgraphs(raw, ["ypd_rep1", "ypd_rep2"], lengths))
    assert np.array_equal(naive.read_vector(challenge / "ground_truth/csRNA-test.txt.gz"), truth)
    assert f"test: {np.count_nonzero(truth)} positives among 460436 positions" in done.stdout

    cli("convert", *strands(raw, "arrest_rep1"), "--challenge", challenge, "--output", entry)
    reads = naive.in_template_order(challenge, naive.read_bedgraphs(raw, ["arrest_rep1"], lengths))
    assert np.array_equal(naive.read_vector(entry), naive.rank_power(reads, 0.3, len(reads)) / 1e5)
    checked = api.validate(entry, challenge)
    assert checked.is_ok(strict=True)
    assert checked.warnings == []


def test_saccer3_goes_through_holdout_a_sweep_and_compare(shared, cli, tmp_path):
    source = shared / "epic-layout/sacCer3"
    held = api.holdout(source, tmp_path, contigs="chrI")
    rows = naive.template_rows(source, "train")
    is_held = np.concatenate([np.full(end - start, contig == "chrI") for contig, start, end, _ in rows])
    truth = read_lines(source / "for_participants/csRNA-train.txt.gz", is_held)
    scores = naive.read_vector(held / "ground_truth/csRNA-r1-test.txt.gz")
    scores += np.random.default_rng(0).normal(size=len(scores))
    np.save(tmp_path / "scores.npy", scores)
    first_half = naive.read_vector(held / "scoring/mask1-test.txt.gz") == 1
    levels = naive.rank_power(scores, 0.7, real_length=4_837_462)

    swept = cli("sweep", "scores.npy", "--challenge", held, "--alphas", "0.3,0.7", "--json", cwd=tmp_path)
    by_alpha = {each["alpha"]: each["metrics"] for each in json.loads(swept.stdout)["maps"]}
    assert by_alpha[0.7] == oracle.close_to(oracle.metrics(truth[first_half], levels[first_half] / 1e5))

    entries = [held / "scoring/mask2-test.txt.gz", "scores.npy"]
    chosen = ["--challenge", held, "--rank-power", 0.7, "--phase", "final", "--json"]
    compared = json.loads(cli("compare", *entries, *chosen, cwd=tmp_path).stdout)
    expected = oracle.metrics(truth[~first_half], levels[~first_half] / 1e5)
    assert compared["entries"]["scores.npy"]["metrics"] == oracle.close_to(expected)
    assert compared["differences"][0]["is_real"]


def test_native_bigwigs_give_the_counts_of_the_bedgraphs_made_from_them(shared, tmp_path, caplog):
    start = 16_050_000
    end = 22_000_000
    chr22_length = 51_304_566
    genome = tmp_path / "genome.fa"
    genome.write_bytes(b">chr22\n" + b"N" * chr22_length)
    api.prepare(
        genome,
        "chr22",
        "human",
        tmp_path,
        plus=shared / "raw/native/pl.chr22.bw",
        minus=shared / "raw/native/mn.chr22.bw",
        whitelist=naive.write_table(tmp_path / "region.bed", [("chr22", start, end)]),
    )
    genome.unlink()
    arrays = naive.read_bedgraphs(
        shared / "raw/human-grocap", ["rep1"], {f"chr22_{start}_{end}": end - start}
    )
    expected = np.concatenate(list(arrays.values()))
    counts = api.load_counts(tmp_path / "human")
    assert counts.length == len(expected)
    assert np.array_equal(counts.offsets, np.flatnonzero(expected))
    assert np.array_equal(counts.values, expected[expected > 0])
    assert "one assembly" not in caplog.text

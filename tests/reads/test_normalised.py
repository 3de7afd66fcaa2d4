"""Tracks whose counts were multiplied by a factor."""

import re
from itertools import pairwise

import numpy as np
import pytest

from challenge import lab, naive
from epic_bench import api
from epic_bench.errors import InputError
from epic_bench.reads.normalised import NoFactorError, find_normalisation
from reads.libraries import READS, prepared

# HOMER leaves out the rows whose size is up to this.
HOMERS_LEAST_VALUE = 0.05


def write_strands(folder, plus_values, minus_values):
    return {
        "plus": lab.write_bedgraph(folder / "plus", plus_values, "+"),
        "minus": lab.write_bedgraph(folder / "minus", minus_values, "-"),
    }


def multiplied(counts, factor, form):
    return {site: f"{count * factor:{form}}" for site, count in counts.items()}


@pytest.mark.parametrize(
    ("plus_factor", "minus_factor", "form"),
    [
        pytest.param(0.3137, -0.3137, ".2f", id="two decimals, negated"),
        pytest.param(0.0123456, 0.0171717, "g", id="six digits"),
        pytest.param(4, 4, "g", id="a whole factor"),
        pytest.param(81.83, 17.37, ".0f", id="no decimals"),
        pytest.param(2.0007, 1.0003, ".2f", id="nearly whole factors"),
    ],
)
def test_normalised_tracks_become_whole_reads_again(tmp_path, plus_factor, minus_factor, form):
    files = write_strands(
        tmp_path, multiplied(READS, plus_factor, form), multiplied(READS, minus_factor, form)
    )
    counts, printed = prepared(tmp_path, **files)
    assert counts == READS
    factors = [float(each) for each in re.findall(r"divided by (\S+)", printed)]
    assert factors == pytest.approx([plus_factor, abs(minus_factor)], rel=1e-3)


def test_as_given_leaves_whole_counts_alone(tmp_path):
    doubled = {site: 2 * count for site, count in READS.items()}
    file = lab.write_bed6(tmp_path / "reads.bed", doubled)
    assert prepared(tmp_path, both=file, as_given=True).counts == doubled


def running_sum_rows(counts, strand, factor):
    """bedGraph from a sum in single precision of the steps between neighbouring bases, as HOMER makes it."""
    rows = []
    for contig, length in lab.LENGTHS.items():
        reads = np.array([counts.get((contig, position, strand), 0) for position in range(length)])
        steps = np.diff(reads.astype(np.float32) * np.float32(factor), prepend=np.float32(0))
        levels = np.cumsum(steps, dtype=np.float32)
        changes = np.flatnonzero(steps)
        for start, end in pairwise(changes):
            if abs(levels[start]) > HOMERS_LEAST_VALUE:
                rows.append((contig, start, end, f"{levels[start]:.2f}"))
    return rows


@pytest.mark.parametrize(
    ("factor", "has_residues"),
    [pytest.param(2.758, False, id="values drift"), pytest.param(425.003, True, id="gaps hold a residue")],
)
def test_a_running_sum_in_single_precision_gives_the_reads(tmp_path, factor, has_residues):
    # The drift arises where strong sites are neighbours.
    rng = np.random.default_rng(0)
    counts = dict(READS)
    for contig, position, strand in list(READS)[::4]:
        counts[contig, position, strand] = int(10 ** rng.uniform(0, 4.7))
        counts[contig, position + 1, strand] = int(10 ** rng.uniform(0, 4.7))
    plus_rows = running_sum_rows(counts, "+", factor)
    minus_rows = running_sum_rows(counts, "-", -factor)
    values = np.array([float(value) for *_, value in plus_rows])
    assert len(set(values[np.rint(values / factor) == 1])) > 1
    assert np.any(values < 0) == has_residues

    plus = naive.write_table(tmp_path / "plus", plus_rows)
    minus = naive.write_table(tmp_path / "minus", minus_rows)
    assert prepared(tmp_path, plus=plus, minus=minus).counts == counts


def test_lone_reads_beside_a_huge_site_are_no_residue(tmp_path):
    counts = READS | {next(iter(READS)): 9_000_000}
    values = multiplied(counts, 0.2512345, ".7f")
    counts_found = prepared(tmp_path, **write_strands(tmp_path, values, values)).counts
    assert counts_found == pytest.approx(counts, rel=1e-4)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        pytest.param(lambda count: round(count * 0.013, 2), "with so few digits", id="a deep library"),
        pytest.param(np.log1p, "is no multiple of the smallest value", id="logarithms"),
        pytest.param(lambda count: 0.5 if count == 1 else count, "most rows are whole", id="half reads"),
        pytest.param(lambda count: 0.3, "too few values", id="one value"),
    ],
)
def test_a_factor_that_is_ambiguous_is_not_guessed(tmp_path, change, reason):
    file = lab.write_bed6(tmp_path / "reads.bed", {site: change(count) for site, count in READS.items()})
    with pytest.raises(InputError, match=f"is not a count.*{reason}"):
        prepared(tmp_path, both=file)


def test_as_given_takes_a_factor_that_few_rows_show(tmp_path):
    halves = {site: 0.5 if count == 1 else count for site, count in READS.items()}
    file = lab.write_bed6(tmp_path / "reads.bed", halves)
    assert prepared(tmp_path, both=file, as_given=True).counts == {site: 2 * halves[site] for site in halves}


@pytest.mark.parametrize("least", [2, 10, 15])
def test_counts_that_were_cut_off_stay_as_they_are(tmp_path, least):
    strong = {site: count for site, count in READS.items() if count >= least}
    assert prepared(tmp_path, both=lab.write_bed6(tmp_path / "reads.bed", strong)).counts == strong


def test_a_factor_that_is_found_gives_the_true_counts():
    rng = np.random.default_rng(0)
    found = 0
    for factor in 10 ** rng.uniform(-2.5, 1.5, 300):
        counts = np.unique(rng.zipf(1.8, 2000).clip(max=30_000))
        values = (counts * factor).round(2).astype(np.float32).astype(float)
        try:
            normalisation = find_normalisation(np.unique(values[values > 0]))
        except NoFactorError:
            continue
        found += 1
        assert np.array_equal(np.rint(values / normalisation.factor), counts)
    assert found > 150


def test_a_real_normalised_track_has_its_factor(shared, tmp_path):
    quality = api.prepare(
        shared / "epic-layout/sacCer3/genome/genome.fa.gz",
        "chrI",
        "yeast",
        tmp_path,
        plus=shared / "raw/native/control.TSS.processed.plus.bedGraph",
        minus=shared / "raw/native/control.TSS.processed.minus.bedGraph",
    )
    assert str(quality).count("divided by 0.310404 ") == 2

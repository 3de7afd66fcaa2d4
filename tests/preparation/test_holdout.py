import json
import shutil

import numpy as np
import pytest

from challenge import lab, naive
from epic_bench import api
from epic_bench.challenge.template import Template
from epic_bench.errors import InputError
from epic_bench.preparation.holdout import draw_contigs


@pytest.fixture(scope="module")
def public(tmp_path_factory):
    """As a participant gets it, with no truth."""
    folder = tmp_path_factory.mktemp("lab")
    lab.prepare(folder, secret_output=folder / "secret", species="musca_ficta")
    return folder / "ref" / "lab"


def test_a_holdout_is_the_challenge_that_the_train_contigs_alone_would_make(public, tmp_path, cli):
    done = cli("holdout", "--challenge", public, "--contigs", "chrX,chr2", "--output", tmp_path / "held")
    bases = sum(end - start for contig, start, end in lab.WHITELIST if contig in ("chr2", "chrX"))
    assert f"tests {2 * bases} positions on" in done.stdout
    assert "chr2, chrX" in done.stdout
    rows = [row for row in lab.WHITELIST if row[0] not in lab.TEST_CONTIGS]
    lab.prepare(
        tmp_path, test_contigs=["chr2", "chrX"], whitelist=naive.write_table(tmp_path / "train.bed", rows)
    )
    held = naive.snapshot(tmp_path / "held")
    expected = naive.snapshot(tmp_path / "ref")
    settings = json.loads(held.pop("lab/challenge.json"))
    del expected["lab/challenge.json"]
    assert held == expected
    assert settings["species"] == "musca_ficta"
    assert settings["real_test_length"] == len(naive.sites(public))


def test_a_holdout_of_a_holdout_keeps_the_real_length(public, tmp_path):
    once = api.holdout(public, tmp_path / "once", contigs="chrX")
    twice = api.holdout(once, tmp_path / "twice")
    assert json.loads((twice / "challenge.json").read_text())["real_test_length"] == len(naive.sites(public))


def test_an_unzipped_genome_is_read_and_copied(public, tmp_path):
    packed = shutil.copytree(public, tmp_path / "lab") / "genome/genome.fa.gz"
    genome = naive.read_text(packed)
    packed.with_suffix("").write_text(genome)
    packed.unlink()
    entry = naive.write_levels(tmp_path / "entry.txt.gz", np.linspace(0, 1, len(naive.sites(public))))
    assert api.validate(entry, tmp_path / "lab") == api.validate(entry, public)
    assert (api.holdout(tmp_path / "lab", tmp_path / "held") / "genome/genome.fa").read_text() == genome


def test_a_holdout_is_scored_by_the_challenges_regions(public, tmp_path):
    source = shutil.copytree(public, tmp_path / "lab")
    naive.write_table(source / "regions.bed", [("chrX", 0, 100, "tip")])
    held = api.holdout(source, tmp_path / "held", contigs="chrX")
    (result,) = api.compare(np.linspace(0, 1, len(naive.sites(held))), held, phase="whole").results.values()
    assert [group.positions for group in result.groups if group.name == "tip"] == [200]


def test_the_draw_follows_the_seed_and_nears_the_share():
    sizes = {f"contig{number}": 100 + number for number in range(100)}
    template = Template.of(sizes, [0] * 100, list(sizes.values()))
    drawn = draw_contigs(template, 0.3, seed=1)
    assert drawn == draw_contigs(template, 0.3, seed=1)
    assert drawn != draw_contigs(template, 0.3, seed=0)
    assert sum(map(sizes.get, drawn)) == pytest.approx(0.3 * sum(sizes.values()), abs=100)
    assert draw_contigs(template, 1e-6, 0) == ["contig0"]


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        pytest.param(
            {"contigs": ["chr1"]},
            "no contig 'chr1' in the train part of lab, which has: chr2, scaffold.7, chrX",
            id="a test contig",
        ),
        pytest.param({"contigs": ["chr2", "scaffold.7", "chrX"]}, "no contig of lab to train on", id="all"),
        pytest.param({"share": 20}, "between 0 and 1", id="a percentage"),
        pytest.param({"contigs": ["chr2"], "share": 0.5}, "not both", id="contigs and a share"),
    ],
)
def test_refusals(public, tmp_path, choices, message):
    with pytest.raises(InputError, match=message):
        api.holdout(public, tmp_path, **choices)
    assert not naive.snapshot(tmp_path)


def test_the_source_is_never_replaced(public):
    with pytest.raises(InputError, match="would replace"):
        api.holdout(public, public.parent, overwrite=True)


def test_a_cut_train_vector_leaves_nothing(public, tmp_path):
    source = shutil.copytree(public, tmp_path / "lab")
    file = source / "for_participants/csRNA-r2-train.txt.gz"
    file.write_bytes(file.read_bytes()[:-20])
    with pytest.raises(InputError, match=r"csRNA-r2-train.*gzip"):
        api.holdout(source, tmp_path / "held")
    assert not naive.snapshot(tmp_path / "held")

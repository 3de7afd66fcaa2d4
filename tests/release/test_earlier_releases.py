"""What earlier releases offered and wrote still works. Only a release itself can remake its folder.

Each scored the challenge and the entries in `0.1.0/`. `interface.json` has the names that the manual showed.
"""

import gzip
import json
import re
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest

import oracle
from challenge import lab, naive
from consolidation.made_up import load, run
from epic_bench import api
from epic_bench.challenge.folder import Challenge, Settings
from epic_bench.consolidation.records import Score
from epic_bench.models.kmer import KmerModel
from places import ROOT
from published_schemas import read_json
from release.interface import interface
from workflow.launching import rows

STORED = Path(__file__).with_name("0.1.0")
THEN, NOW = load(STORED.with_name("0.2.0") / "interface.json"), json.loads(json.dumps(interface()))


@pytest.mark.parametrize("name", THEN["functions"])
def test_a_function_takes_the_same_arguments(name):
    then, now = THEN["functions"][name], NOW["functions"][name]
    positional = [each for each in then if each[1].startswith("POSITIONAL")]
    assert [each[:2] for each in now[: len(positional)]] == [each[:2] for each in positional]
    defaults = {argument: default for argument, _, default in now}
    # A default may give way to None, which stands for it unless another argument says otherwise.
    assert all(default is None or defaults[argument] in (default, "None") for argument, _, default in then)
    required = {name for name, kind, default in now if default is None and not kind.startswith("VAR")}
    assert required <= {each[0] for each in then}


@pytest.mark.parametrize("name", THEN["classes"])
def test_a_class_has_the_same_members(name):
    assert set(THEN["classes"][name]) <= set(NOW["classes"][name])


@pytest.mark.parametrize("name", THEN["commands"])
def test_a_command_has_the_same_flags_and_needs_no_others(name):
    then, now = THEN["commands"][name], NOW["commands"][name]
    assert then.keys() <= now.keys()
    assert [flag for flag, is_required in now.items() if is_required and not then.get(flag)] == []


def test_the_workflow_has_the_same_parameters():
    groups = load(ROOT / "nextflow_schema.json")["$defs"].values()
    now = {name: rule for group in groups for name, rule in group["properties"].items()}
    in_the_changelog = {"predictor_memory": 6, "noise_threshold": None}
    then = THEN["parameters"] | in_the_changelog
    assert {name: now[name].get("default") for name in then} == then


@pytest.fixture(scope="module", params=["0.1.0", "0.2.0"])
def release(request):
    return STORED.with_name(request.param)


@pytest.fixture(scope="module")
def carried_on(release, tmp_path_factory):
    """One stored participant enters its file again. The other, and any baselines, are only read."""
    folder = tmp_path_factory.mktemp("carried_on")
    result = api.compare({"sharp": STORED / "entries/sharp.txt.gz"}, STORED / "lab").results["sharp"]
    run(folder, [Score("sharp", "lab", result)], assess_dir=release / "assess_dir")
    return folder


def holds(now, then):
    """Whether nothing was lost or changed. Keys may have been added."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def test_an_assess_dir_opens_whole(release, carried_on):
    for file in {*release.glob("assess_dir/lab/*.json")} - {release / "assess_dir/lab/lab.json"}:
        then = load(file)
        del then["version"]
        then.get("participants", {}).pop("sharp", None)
        assert holds(load(carried_on / "lab" / file.name), then), file.name


def test_a_new_score_pairs_with_the_stored_ones(release, carried_on):
    then, now = (
        load(each / "lab/replicates.json")["participants"]["sharp"]
        for each in (release / "assess_dir", carried_on)
    )
    assert now["fingerprint"] == then["fingerprint"]
    assert now["replicates"] == oracle.close_to(then["replicates"])


def test_every_table_starts_with_the_same_columns(release, carried_on):
    for file in release.glob("report/*.tsv"):
        then, now = list(rows(file)[0]), list(rows(carried_on / "report" / file.name)[0])
        assert now[: len(then)] == then


@pytest.mark.parametrize("name", ["leaderboard.tsv", "breakdown.tsv"])
def test_a_table_has_the_same_cells(release, carried_on, name):
    def number(cell):
        return float(cell) if re.fullmatch(r"-?\d+\.\d+(e-\d+)?", cell) else cell

    def value(cell):
        return cell if number(cell) is cell else oracle.close_to(float(cell))

    now = rows(carried_on / "report" / name)
    for row in rows(release / "report" / name):
        key = {
            column: row[column] for column in ("challenge", "participant_id", "by", "group") if column in row
        }
        (same,) = (other for other in now if key.items() <= other.items())
        assert {c: number(same[c]) for c in row} == {c: value(row[c]) for c in row}


def test_a_prepared_challenge_opens_whole():
    assert asdict(Challenge.at(STORED / "lab").settings) == asdict(Settings("musca_ficta", "wing"))
    assert Challenge.at(STORED / "lab").contig_lengths == lab.LENGTHS
    for part in ("train", "test"):
        reads = [
            lab.reads(1).get(site, 0) + lab.reads(2).get(site, 0)
            for site in naive.sites(STORED / "lab", part)
        ]
        counts = api.load_counts(STORED / "lab", part)
        assert (counts.length, counts.offsets.tolist()) == (len(reads), np.flatnonzero(reads).tolist())
        assert counts.values.tolist() == list(filter(None, reads))


def test_a_kmer_model_gives_the_submission_that_it_gave():
    model = KmerModel.load(STORED / "kmer_model.json")
    tracks = {}
    for contig in lab.TEST_CONTIGS:
        letters = lab.GENOME[contig].upper()
        tracks[contig, "+"] = model.track(letters)
        tracks[contig, "-"] = model.track(letters.translate(str.maketrans("ACGT", "TGCA"))[::-1])[::-1]
    values = [tracks[contig, strand][at] for contig, at, strand in naive.sites(STORED / "lab", "test")]
    lines = gzip.decompress((STORED / "entries/kmer.txt.gz").read_bytes()).split()
    assert np.rint(np.multiply(values, 1e5)).tolist() == [int(line.replace(b".", b"")) for line in lines]


@pytest.mark.parametrize(
    ("file", "schema"),
    [("entries/kmer.prediction.json", "prediction"), ("report/provenance.json", "provenance")],
)
def test_a_record_still_fits_its_schema(release, file, schema):
    assert read_json(release / file, schema)["format"] == f"epic-bench-{schema}"

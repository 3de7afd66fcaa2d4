"""The challenges, models and records that earlier releases wrote still open."""

import gzip
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest

from challenge import lab, naive
from epic_bench import api
from epic_bench.challenge.folder import Challenge, Settings
from epic_bench.models.kmer import KmerModel
from published_schemas import read_json

RELEASES = Path(__file__).parent
STORED = RELEASES / "0.1.0"


def test_a_prepared_challenge_opens_whole():
    challenge = Challenge.at(STORED / "lab")
    assert asdict(challenge.settings) == asdict(Settings("musca_ficta", "wing"))
    assert challenge.contig_lengths == lab.LENGTHS
    first_replicate = lab.reads(1)
    second_replicate = lab.reads(2)
    for part in ("train", "test"):
        sites = naive.sites(STORED / "lab", part)
        reads = [first_replicate.get(site, 0) + second_replicate.get(site, 0) for site in sites]
        counts = api.load_counts(STORED / "lab", part)
        assert counts.length == len(reads)
        assert counts.offsets.tolist() == np.flatnonzero(reads).tolist()
        assert counts.values.tolist() == [count for count in reads if count]


def test_a_kmer_model_gives_the_submission_that_it_gave():
    model = KmerModel.load(STORED / "kmer_model.json")
    tracks = {}
    for contig in lab.TEST_CONTIGS:
        letters = lab.GENOME[contig].upper()
        reverse_complement = letters.translate(str.maketrans("ACGT", "TGCA"))[::-1]
        tracks[contig, "+"] = model.track(letters)
        tracks[contig, "-"] = np.flip(model.track(reverse_complement))
    values = [tracks[contig, strand][at] for contig, at, strand in naive.sites(STORED / "lab", "test")]
    lines = gzip.decompress((STORED / "entries/kmer.txt.gz").read_bytes()).split()
    levels_then = [int(line.replace(b".", b"")) for line in lines]
    assert np.rint(np.multiply(values, 1e5)).tolist() == levels_then


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0", "0.3.0"])
@pytest.mark.parametrize(
    ("file", "schema"),
    [("entries/kmer.prediction.json", "prediction"), ("report/provenance.json", "provenance")],
)
def test_a_record_still_fits_its_schema(release, file, schema):
    assert read_json(RELEASES / release / file, schema)["format"] == f"epic-bench-{schema}"

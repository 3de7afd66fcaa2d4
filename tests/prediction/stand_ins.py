"""An exact network that counts its tiles, and a challenge that is long enough to stop it in."""

import gzip
import random
from pathlib import Path

import numpy as np

from epic_bench import api
from models.networks import REACH, convolve

WIDTH = 100
CONTIG_BASES = {"chr2": 20_000, "chr1": 20_000}
TILES = sum(CONTIG_BASES.values()) // WIDTH
POSITIONS = 2 * sum(CONTIG_BASES.values())

OUTPUT = Path("out/x.txt.gz")
KEPT = Path("out/.x.txt.gz.unfinished")


def write_whole_contigs(folder, lengths=CONTIG_BASES, seed=0):
    """A challenge that scores every base of some random contigs. Its template has them sorted by name."""
    generator = random.Random(seed)
    fasta = "".join(
        f">{name}\n{''.join(generator.choices('ACGT', k=bases))}\n" for name, bases in lengths.items()
    )
    template = "".join(
        f"{name}\t0\t{lengths[name]}\t.\t0.0\t{strand}\n" for strand in "+-" for name in sorted(lengths)
    )
    files = {"genome/genome.fa.gz": fasta, "for_participants/template.test.bed.gz": template}
    for name, text in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(text.encode(), mtime=0))
    return Path(folder)


class Counted:
    """Wraps a network, notes the size of each batch, and runs out of memory after `limit` tiles.

    The probes before a run are not counted.
    """

    def __init__(self, function=convolve, limit=None):
        self.function = function
        self.limit = limit
        self.batches = []
        self._is_running = False

    @property
    def tiles(self):
        return sum(self.batches)

    def __call__(self, batch):
        if self._is_running:
            if self.limit is not None and self.tiles >= self.limit:
                raise MemoryError("out of memory")
            self.batches.append(len(batch))
        elif is_last_probe(batch):
            self._is_running = True
        return self.function(batch)

    def model(self, **settings):
        return api.Model(self, WIDTH + 2 * REACH, WIDTH, **settings)


def is_last_probe(batch):
    """Whether it is the one tile of ACGT repeated, which a model is given just before it is run."""
    return len(batch) == 1 and np.array_equal(batch[0].argmax(axis=0), np.arange(batch.shape[2]) % 4)


def predict(network, challenge="long", output=OUTPUT, **choices):
    """Runs a `Counted` network, and leaves the raw values in `raw.npy`."""
    return api.predict(network.model(), challenge, output, raw_output="raw.npy", **choices)


def written():
    """The bytes of the submission and of the raw values."""
    return OUTPUT.read_bytes(), Path("raw.npy").read_bytes()


def unbroken(function=convolve, challenge="long", **choices):
    """What `written` gives after a run that was neither stopped nor shared out."""
    model = Counted(function).model()
    api.predict(model, challenge, "unbroken.txt.gz", raw_output="unbroken.npy", **choices)
    return Path("unbroken.txt.gz").read_bytes(), Path("unbroken.npy").read_bytes()

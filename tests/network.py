"""The shared network's values, from a plain ONNX Runtime loop. It shares no code with the package."""

import gzip
from functools import cache

import numpy as np

INPUT, OUTPUT = 2114, 1000
MARGIN = (INPUT - OUTPUT) // 2


def contig_values(session, letters):
    """Both strands, ascending."""
    padded = np.frombuffer(("N" * MARGIN + letters.upper() + "N" * INPUT).encode(), np.uint8)
    one_hot = (padded == np.frombuffer(b"ACGT", np.uint8)[:, None]).astype(np.float32)
    tiles = [one_hot[None, :, start : start + INPUT] for start in range(0, len(letters), OUTPUT)]
    return np.concatenate([session.run(None, {"sequence": tile})[0][0] for tile in tiles], axis=1)


@cache
def values(shared):
    """On the yeast challenge's test part, in template order."""
    import onnxruntime

    options, folder = onnxruntime.SessionOptions(), shared / "epic-layout/sacCer3"
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(shared / "models/sacCer3.onnx", options)
    fasta = gzip.decompress((folder / "genome/genome.fa.gz").read_bytes()).decode()
    genome = {record.split()[0]: "".join(record.splitlines()[1:]) for record in fasta.split(">")[1:]}
    template = gzip.decompress((folder / "for_participants/template.test.bed.gz").read_bytes()).decode()
    rows = [row.split() for row in template.splitlines()]
    tracks = {contig: contig_values(session, genome[contig]) for contig in {row[0] for row in rows}}
    return np.concatenate([tracks[row[0]]["+-".index(row[5]), int(row[1]) : int(row[2])] for row in rows])

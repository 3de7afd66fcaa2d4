"""Advice for well-known formats, such as BAM or Excel, that were given in place of a track or regions."""

import re
from pathlib import Path

from epic_bench.errors import InputError
from epic_bench.storage.streams import open_bytes

_AS_TEXT = "Save the table as text, with tabs between the fields"
_ADVICE_BY_MAGIC = {
    b"BAM\1": "a BAM file. `prepare --bam` counts its reads",
    b"CRAM\3": "a CRAM file. Convert it with `samtools view -b`, and give that to `prepare --bam`",
    b"@HD\t": "a SAM file. Convert it with `samtools view -b`, and give that to `prepare --bam`",
    b"@SQ\t": "a SAM file. Convert it with `samtools view -b`, and give that to `prepare --bam`",
    b"\xeb\xf2\x89\x87": "a bigBed. Convert it with `bigBedToBed`",
    b"\x26\xfc\x8f\x88": "a bigWig, which holds values and no regions. Give a BED file",
    b"PK\3\4": f"a zip, such as an Excel workbook or an .npz. {_AS_TEXT}",
    b"\xd0\xcf\x11\xe0": f"an Excel workbook. {_AS_TEXT}",
    b"\x89HDF\r\n": f"an HDF5 file. {_AS_TEXT}",
    b"PAR1\x15": f"a Parquet table. {_AS_TEXT}",
    b"\x93NUMPY": "an array of NumPy, which has no coordinates",
}
_LONGEST_MAGIC = max(len(magic) for magic in _ADVICE_BY_MAGIC)

# How a row of each foreign table starts, with tabs between its fields. The first that fits is taken.
_ADVICE_BY_ROW_PATTERN = {
    # An id, a contig, two positions and a strand. A numeric contig looks like BED's start column, so it
    # matches only after an id of HOMER's, which repeats the contig: the id 4-17 on the contig 4.
    r"([^\t]+\t[^\d\t][^\t]*|(?P<contig>\d+)-\d+\t(?P=contig))\t\d+\t\d+\t[-+](\t|$)": (
        "which has an id before its contig, as HOMER's peak tables and SAF have. Convert a peak table to BED "
        "with HOMER's `pos2bed.pl`. Both count their starts from 1, and BED from 0."
    ),
    r"\d+\t[^\d\t][^\t]*\t\d+\t": (
        "which has a row number before its contig. Save the table without those, as with `index=False` in "
        "pandas or `row.names=FALSE` in R."
    ),
}


def refuse_foreign_table(path: Path) -> None:
    """Raises, with advice, if the file starts with the magic bytes of a format in `_ADVICE_BY_MAGIC`."""
    if not path.is_file():  # A look into a pipe would take its first rows away.
        return
    with open_bytes(path) as stream:
        start = stream.read(_LONGEST_MAGIC)
    for magic, advice in _ADVICE_BY_MAGIC.items():
        if start.startswith(magic):
            raise InputError(f"{path} is {advice}.")


def advice_on_foreign_row(row: str) -> str | None:
    """The end of an error message for a tab-separated row of a known foreign table, or else None."""
    return next(
        (advice for pattern, advice in _ADVICE_BY_ROW_PATTERN.items() if re.match(pattern, row)), None
    )

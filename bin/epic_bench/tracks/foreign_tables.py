"""Well-known files that get given as a track or as regions and are neither, each with the step that helps."""

import re
from pathlib import Path

from epic_bench.errors import InputError
from epic_bench.storage.streams import open_bytes

_AS_TEXT = "Save the table as text, with tabs between the fields"
_BY_START = {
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
_LONGEST_START = max(len(start) for start in _BY_START)

# How a row of each foreign table starts, with tabs between its fields. The first that fits is taken.
_BY_ROW = {
    # A contig that is a number looks like a start. Then only HOMER's id tells, which repeats it, as in 4-17.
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
    """Raises if a file starts as a known format does that is no table of text."""
    if not path.is_file():  # A look into a pipe would take its first rows away.
        return
    with open_bytes(path) as stream:
        start = stream.read(_LONGEST_START)
    for magic, advice in _BY_START.items():
        if start.startswith(magic):
            raise InputError(f"{path} is {advice}.")


def advice_on_foreign_row(row: str) -> str | None:
    """What to say of an unreadable row, with tabs between its fields, if it is of a known other table."""
    return next((advice for pattern, advice in _BY_ROW.items() if re.match(pattern, row)), None)

"""Writes scores as BED6 or bigWig, for a genome browser.

Each row of the file is a *run*: consecutive bases on one strand that have the same value.
"""

import logging
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.folder import Challenge
from epic_bench.errors import InputError
from epic_bench.export.runs import StoredRuns
from epic_bench.opening.predictions import Predictions
from epic_bench.scoring.levels import TOP_LEVEL
from epic_bench.storage.outputs import replacing_together, write_file
from epic_bench.storage.store import scratch
from epic_bench.tracks.bigwig import LONGEST_CONTIG, Runs, write_bigwig
from epic_bench.tracks.signs import Signs, note_for
from epic_bench.tracks.track import STRANDS
from epic_bench.vectors.chunk import is_level
from epic_bench.vectors.decimals import json_items, shortest

log = logging.getLogger(__name__)


def is_browser_file(path: Path) -> bool:
    """Whether the name ends as that of a bigWig or a BED does."""
    return _is_bigwig_name(path) or path.name.lower().endswith((".bed", ".bed.gz"))


def _is_bigwig_name(path: Path) -> bool:
    return path.suffix.lower() in (".bw", ".bigwig")


def output_files(output: Path) -> list[Path]:
    """The files that are written for this name. bigWig has no strand, so `X.bw` becomes a pair."""
    if _is_bigwig_name(output):
        return [output.with_suffix(f".{strand}{output.suffix}") for strand in ("plus", "minus")]
    return [output]


def write_for_browser(predictions: Predictions, output: Path, *, negate_minus: bool = False) -> None:
    """Writes the scores as a BED or a pair of bigWigs, by the extension of `output`.

    Zeros normally get no row. They get rows if the track would otherwise be read back wrongly (beside
    negative scores, or as a dense track with gaps), or if a bigWig would be empty. `negate_minus` flips the
    sign of the minus strand.
    """
    challenge = predictions.challenge
    as_bigwig = _is_bigwig_name(output)
    if as_bigwig:
        _check_bigwig_can_hold(challenge)

    position_type = np.min_scalar_type(challenge.template.ends.max())
    value_type = np.float32 if as_bigwig else np.float64
    run_type = [("start", position_type), ("end", position_type), ("value", value_type)]
    output.parent.mkdir(parents=True, exist_ok=True)
    with scratch(run_type, output.parent) as store:
        chunks = _in_single_precision(_values(predictions)) if as_bigwig else _values(predictions)
        runs = StoredRuns(challenge, store, chunks, keep_zeros=False)
        # Other programs cannot open a bigWig with no rows.
        if runs.needs_zeros or (as_bigwig and runs.has_empty_strand):
            store.clear()
            runs = StoredRuns(challenge, store, _values(predictions), keep_zeros=True)
        note = _note_on_signs(runs, negate_minus=negate_minus)
        by_strand = _by_strand(runs, negate_minus=negate_minus)
        if as_bigwig:
            _write_bigwigs(output, by_strand, challenge.contig_lengths, note)
        else:
            _write_bed(output, by_strand, note)

    if negate_minus and runs.has_negative_values:
        log.warning("Some values were negative already, so their sign does not set the strands apart.")


def _by_strand(runs: StoredRuns, *, negate_minus: bool) -> dict[str, Iterator[Runs]]:
    """Each strand's rows, with the signs that they have in the file."""
    minus_sign = -1 if negate_minus else 1
    return {"+": runs.of("+", sign=1), "-": runs.of("-", sign=minus_sign)}


def _note_on_signs(runs: StoredRuns, *, negate_minus: bool) -> bytes:
    """The comment line that says whether the minus strand is negated, or b"" if the signs alone show that."""
    if not negate_minus and not runs.has_negative_values:
        return b""
    by_strand = _by_strand(runs, negate_minus=negate_minus)
    return note_for(_signs_of(by_strand["+"]), _signs_of(by_strand["-"]), was_negated=negate_minus)


def _signs_of(batches: Iterable[Runs]) -> Signs:
    """The counts of negative and other values in one strand's rows."""
    signs = Signs()
    for runs in batches:
        signs.add(runs.values)
    return signs


def _values(predictions: Predictions) -> Iterator[Array]:
    """The scores to write, in chunks and with no minus infinity.

    A submission's values are recomputed as exact five-decimal numbers, which undoes any float32 rounding.
    """
    if predictions.are_raw:
        return predictions.read_finite()
    return (levels / TOP_LEVEL for levels in predictions.levels())


def _in_single_precision(chunks: Iterable[Array]) -> Iterator[Array]:
    """The chunks as float32. Raises for a value that is too large, and warns at the end of any rounding.

    Values with five decimals do not count as rounded, since they are read back as they were.
    """
    rounded_count = 0
    underflow_count = 0
    for values in chunks:
        with np.errstate(over="ignore"):
            single = values.astype(np.float32)
        is_changed = single != values
        before = values[is_changed]
        after = single[is_changed]
        too_large = before[np.isinf(after)]
        if len(too_large):
            raise InputError(
                f"{too_large[0]} is too large for bigWig's single precision, which ends at 3.4e+38. "
                "Scale the values down, or write BED instead."
            )
        rounded_count += int(np.count_nonzero(~is_level(np.abs(before))))
        underflow_count += int(np.count_nonzero(after == 0))
        yield single
    if rounded_count:
        underflow_remark = (
            f" {underflow_count} of them were too small for it, and became 0." if underflow_count else ""
        )
        log.warning(
            "bigWig has single precision, so %d values were rounded to about seven digits.%s "
            "BED keeps every digit.",
            rounded_count,
            underflow_remark,
        )


def _check_bigwig_can_hold(challenge: Challenge) -> None:
    """Raises if a contig is too long for bigWig, or if the template's rows do not ascend."""
    challenge.check_genome()
    for contig, length in challenge.contig_lengths.items():
        if length > LONGEST_CONTIG:
            raise InputError(
                f"{contig} has {length:,} bases, but bigWig cannot hold a contig of over {LONGEST_CONTIG:,}. "
                "Write BED instead."
            )
    template = challenge.template
    # Each row of the template is compared with the next row on the same contig.
    by_contig = np.argsort(template.row_contigs, kind="stable")
    earlier = by_contig[:-1]
    later = by_contig[1:]
    is_same_contig = template.row_contigs[earlier] == template.row_contigs[later]
    if np.any(is_same_contig & (template.starts[later] < template.ends[earlier])):
        raise InputError("bigWig needs a template whose rows ascend within each contig. Write BED instead.")


def _write_bigwigs(
    output: Path, by_strand: Mapping[str, Iterable[Runs]], lengths: dict[str, int], note: bytes
) -> None:
    """Writes a bigWig for each strand, both or neither. The minus strand's file gets the `note`."""
    with replacing_together(output_files(output)) as (plus_file, minus_file):
        write_bigwig(plus_file, lengths, by_strand["+"])
        write_bigwig(minus_file, lengths, by_strand["-"], note)


def _write_bed(output: Path, by_strand: Mapping[str, Iterable[Runs]], note: bytes) -> None:
    """Writes the `note`, then the rows of the plus strand, and then those of the minus."""
    with write_file(output) as stream:
        stream.write(note)
        for strand in STRANDS:
            stream.writelines(_bed_rows(runs, strand) for runs in by_strand[strand])


def _bed_rows(runs: Runs, strand: str) -> bytes:
    """The runs as lines of BED6, made without a Python loop over the rows.

    The starts and ends are first written as one list, such as `1,2,2,5`. The comma within each pair becomes a
    tab. The comma between two pairs becomes the end of one line, with a `%b` for its value, and the start of
    the next line. One `%` operation then fills in all the values.
    """
    line_start = runs.contig.replace("%", "%%").encode() + b"\t"
    line_end = b"\t.\t%b\t" + strand.encode() + b"\n"
    starts_and_ends = np.column_stack([runs.starts, runs.ends]).ravel()
    characters = np.frombuffer(json_items(starts_and_ends), np.uint8).copy()
    commas = np.flatnonzero(characters == ord(","))
    commas_within_pairs = commas[::2]
    characters[commas_within_pairs] = ord("\t")
    lines = line_start + characters.tobytes().replace(b",", line_end + line_start) + line_end
    return lines % tuple(shortest(runs.values))

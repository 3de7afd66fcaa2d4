"""A challenge from a genome and reads or their counts. Memory follows the largest contig."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.folder import PARTS, TARGET, Challenge, Part, default_settings, several
from epic_bench.challenge.genome import FastaWriter, base_codes, read_contigs
from epic_bench.challenge.template import Template, check_contigs
from epic_bench.errors import InputError, option, some_of
from epic_bench.preparation.writer import Draft, new_challenge
from epic_bench.reads.bam import Bam, ReadEnd
from epic_bench.reads.count_track import CountTrack, count_rows
from epic_bench.reads.quality import Quality
from epic_bench.reads.read_ends import READ_ENDS, EndCheck
from epic_bench.storage.store import Store, scratch
from epic_bench.storage.streams import PathLike, as_path, write_gzip, write_text
from epic_bench.tracks.contigs import match_contigs
from epic_bench.tracks.stored_rows import StoredRows
from epic_bench.tracks.tables import BED3, CONTIG_NAME, RECORD, read_rows
from epic_bench.tracks.track import STRANDS, TrackFiles, pair_files, read_tracks
from epic_bench.vectors.counts import Counts

MAX_CONTIG_NAME = 255
MIN_MAPQ = 10

log = logging.getLogger(__name__)


def _copy_genome(genome: Path, challenge: Challenge) -> dict[str, int]:
    """Gives its contigs' lengths."""
    with write_gzip(challenge.genome_file) as stream:
        fasta = FastaWriter(stream)
        for contig, letters in read_contigs(genome):
            if len(contig) > MAX_CONTIG_NAME or not CONTIG_NAME.fullmatch(contig):
                raise InputError(
                    f"{genome}: a BED file cannot hold the contig name {contig[:80]!r}. Rename it: a name "
                    f'has at most {MAX_CONTIG_NAME} printable characters, no " among them, and does not '
                    "start with #."
                )
            fasta.write(contig, letters)
    write_text(challenge.genome_index_file, "".join(fasta.index))
    return challenge.contig_lengths


def _read_whitelist(path: Path, store: Store, lengths: dict[str, int]) -> StoredRows:
    whitelist = StoredRows(store, path)
    for intervals in read_rows(path, [BED3]):
        whitelist.add(intervals)
    whitelist.rename(match_contigs(path, whitelist.row_counts(), lengths))
    return whitelist


def _read_counts(
    files: TrackFiles, store: Store, lengths: dict[str, int], bam: Bam | None
) -> list[CountTrack]:
    tracks = read_tracks(files, store, lengths, reader=bam.rows if bam else count_rows)
    for track in tracks:
        for contig, length in lengths.items():
            track.check_rows(contig, length, are_counts=True)
    counted = [CountTrack(track) for track in tracks]
    if not bam:
        for sample in counted:
            sample.check_single_bases()
            sample.undo_normalisation()
    return counted


def _check_coverage(bam: Bam, rows: dict[Part, dict[str, Array]]) -> None:
    """No read can align to a contig that the aligner did not have, so its truth would be all zeros."""
    for part, by_contig in rows.items():
        if absent := [
            name for name, spans in by_contig.items() if len(spans) and name not in bam.contig_numbers
        ]:
            fault = f"{bam.path} was aligned to a genome without the {part} contigs {some_of(absent, 5)}"
            if part == "test":
                raise InputError(f"{fault}. Test on others, or align it to this genome.")
            log.warning("%s, so they have no reads. A whitelist can leave them out.", fault)


def _scored_rows(contig: str, letters: bytearray, whitelist: StoredRows | None, unmasked_only: bool) -> Array:
    """The contig's scored intervals, as spans that ascend and lie apart."""
    is_scored = np.zeros(len(letters) + 2, bool)
    bases = is_scored[1:-1]
    if whitelist is None:
        bases[:] = True
    else:
        whitelist.check_ends(contig, len(letters))
        for start, end in whitelist.records(contig)[["start", "end"]].tolist():
            bases[start:end] = True
    if unmasked_only:
        bases &= np.frombuffer(letters, np.uint8) < ord("a")
    return np.flatnonzero(is_scored[1:] != is_scored[:-1]).reshape(-1, 2)


def _scored_counts(
    tracks: Sequence[CountTrack], contig: str, strand: str, rows: Array
) -> tuple[Array, Array, Array]:
    """The scored positions with reads, their offsets within the contig's rows, and each track's counts."""
    starts, ends = rows.T
    bases = [track.counts(contig, strand) for track in tracks]
    # Merging the ascending runs is far quicker than `np.unique`.
    merged = np.sort(np.concatenate([positions for positions, _ in bases]), kind="stable")
    positions = merged[np.diff(merged, prepend=-1) > 0]
    counts = np.zeros((len(tracks), len(positions)))
    for row, (covered, values) in zip(counts, bases, strict=True):
        row[positions.searchsorted(covered)] = values
    row = ends.searchsorted(positions, "right")
    is_scored = positions >= np.append(starts, np.inf)[row]
    positions, row = positions[is_scored], row[is_scored]
    offsets = positions - ends[row] + np.cumsum(ends - starts)[row]
    return positions, offsets, counts[:, is_scored]


def _vector(tracks: Sequence[CountTrack], rows: dict[str, Array]) -> Iterator[Counts]:
    for strand in STRANDS:
        for contig, spans in rows.items():
            _, offsets, counts = _scored_counts(tracks, contig, strand, spans)
            yield Counts(int(np.diff(spans).sum()), offsets, counts.sum(axis=0))


def _template(rows: dict[str, Array]) -> Template:
    contigs = [contig for contig, spans in rows.items() for _ in spans]
    return Template.of(contigs, *np.vstack([np.empty((0, 2), np.int64), *rows.values()]).T)


def _write_vectors(draft: Draft, part: Part, tracks: list[CountTrack], rows: dict[str, Array]) -> None:
    draft.write_counts(part, _vector(tracks, rows))
    for number, track in enumerate(tracks if len(tracks) > 1 else [], 1):
        draft.write_counts(part, _vector([track], rows), f"{TARGET}-r{number}")


def prepare(
    genome: PathLike,
    test_contigs: Sequence[str],
    challenge_id: str,
    output: PathLike,
    *,
    plus: Sequence[PathLike] = (),
    minus: Sequence[PathLike] = (),
    both: Sequence[PathLike] = (),
    bam: Sequence[PathLike] = (),
    read: int = 1,
    end: int = 5,
    antisense: bool = False,
    min_mapq: int = MIN_MAPQ,
    secret_output: PathLike | None = None,
    whitelist: PathLike | None = None,
    exclude_soft_masked: bool = False,
    species: str | None = None,
    cell_type: str | None = None,
    overwrite: bool = False,
) -> Quality:
    """Makes `output/challenge_id` from a genome and reads, and gives the check of their counts.

    Args:
        genome: A FASTA file, gzipped or not.
        test_contigs: The contigs of the test part. The others are for training.
        plus, minus: A track of read counts for each replicate and strand.
        both: Tracks that hold both strands, or HOMER's tag directories.
        bam: Aligned reads, one file for each replicate. They are numbered after the tracks.
        read, end: The mate (1 or 2), and the end of its aligned part (5 or 3), where the RNA starts.
        antisense: The RNA lies on the other strand than that read.
        min_mapq: Reads of a lower mapping quality are left out.
        secret_output: Gets the truth and the halves, which otherwise go to `output`.
        whitelist: A BED file of the intervals to score. By default, all.
        exclude_soft_masked: Leaves out lower-case bases.
        species, cell_type: What a Predictor is asked for.
        overwrite: Replaces a challenge of the same name.

    Example:
        >>> print(prepare("genome.fa", ["chr4"], "myFly", "public", both=["reads.bed"]))
    """
    pluses, minuses, boths, bam_files = ([*map(as_path, several(each))] for each in (plus, minus, both, bam))
    replicates, read_end = pair_files(pluses, minuses, boths + bam_files), ReadEnd(read, end, antisense)
    if read_end not in READ_ENDS:
        raise InputError(
            f"`read` is 1 or 2, `end` is 5 or 3, and `antisense` is a bool, not as in {read_end}."
        )
    if not bam_files and (read_end, min_mapq) != (ReadEnd(), MIN_MAPQ):
        raise InputError(
            f"The read, end, strand and mapping quality can be chosen only with `{option('bam')}`."
        )
    test_contigs, secret_root = several(test_contigs), as_path(secret_output or output)
    with (
        new_challenge(challenge_id, as_path(output), secret_root, overwrite) as draft,
        scratch(RECORD, draft.secret.folder) as store,
    ):
        lengths = _copy_genome(as_path(genome), draft.public)
        check_contigs(test_contigs, lengths, str(genome))
        allowed = _read_whitelist(as_path(whitelist), store, lengths) if whitelist else None
        bams = {path: Bam(path, read_end, min_mapq, lengths) for path in bam_files}
        tracks, end_checks = list[CountTrack](), []
        for files in replicates:
            tracks += _read_counts(files, store, lengths, bams.get(files.plus))
            end_checks += [EndCheck(bams[files.plus])] if files.plus in bams else []
        notes = [f"{path}: {each.counted} reads counted" for path, each in bams.items()] + [
            f"{track.by_strand[strand].path}: {strand} strand divided by {factor:.6g} to give whole reads"
            for track in tracks
            for strand, factor in track.factors.items()
        ]

        quality, tested = Quality(len(tracks), notes), set(test_contigs)
        rows: dict[Part, dict[str, Array]] = {part: {} for part in PARTS}
        for contig, letters in read_contigs(draft.public.genome_file):
            part: Part = "test" if contig in tested else "train"
            spans = rows[part][contig] = _scored_rows(contig, letters, allowed, exclude_soft_masked)
            sites = [_scored_counts(tracks, contig, strand, spans)[::2] for strand in STRANDS]
            quality.add(part, codes := base_codes(letters, 1), int(np.diff(spans).sum()), sites)
            for end_check in end_checks:
                end_check.add(contig, codes)
        for each in bams.values():
            _check_coverage(each, rows)
        for end_check in end_checks:
            end_check.check()
        if not quality.positions["test"]:
            raise InputError("No base of the test contigs is scored. Check the whitelist and the masking.")
        if not quality.positives["test"]:
            raise InputError(
                "The scored bases of the test contigs have no reads, so nothing could be scored."
            )
        quality.check([track.name for track in tracks])
        if not quality.positives["train"]:
            log.warning("The train part has no reads, so no model or baseline can be trained on it.")

        draft.write_templates({part: _template(rows[part]) for part in PARTS}, lengths)
        for part in PARTS:
            _write_vectors(draft, part, tracks, rows[part])
        draft.write_settings(default_settings(challenge_id, species, cell_type))
    return quality

"""Makes a challenge from a genome and reads or their counts. Memory use grows with the largest contig."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from epic_bench.challenge.folder import TARGET, Challenge, Part, default_settings, several
from epic_bench.challenge.genome import FastaWriter, read_contigs
from epic_bench.challenge.joined_genome import JoinedGenome
from epic_bench.challenge.template import Template, check_contigs
from epic_bench.errors import InputError, option, some_of
from epic_bench.preparation.placing import new_challenge
from epic_bench.preparation.scored_bases import ScoredPart, read_whitelist, scored_parts
from epic_bench.preparation.writer import Draft
from epic_bench.reads.bam import MIN_MAPQ, Bam, BamChoices, check_is_bam
from epic_bench.reads.count_track import CountTrack, read_bam_track, read_count_tracks
from epic_bench.reads.quality import Quality
from epic_bench.reads.read_end import ReadEnd
from epic_bench.storage.inputs import watching_inputs
from epic_bench.storage.outputs import write_gzip, write_text
from epic_bench.storage.store import Store, scratch
from epic_bench.storage.streams import PathLike, as_path
from epic_bench.tracks.tables import CONTIG_NAME, RECORD
from epic_bench.tracks.track import STRANDS, TrackFiles, pair_files

MAX_CONTIG_NAME = 255

log = logging.getLogger(__name__)


def _paths(given: PathLike | Sequence[PathLike]) -> list[Path]:
    return [as_path(each) for each in several(given)]


def _check_given_once(track_files: Sequence[TrackFiles], bam_files: Sequence[Path]) -> None:
    """Raises if two replicates are given by the same files, after resolving symlinks."""
    samples = [(files.plus, files.minus) for files in track_files]
    samples += [(path, path) for path in bam_files]
    seen = set()
    for plus, minus in samples:
        resolved = (plus.resolve(), minus.resolve())
        if resolved in seen:
            raise InputError(f"{plus} is given twice, so its reads would count twice. Give each sample once.")
        seen.add(resolved)


def _check_contig_name(contig: str, genome: Path) -> None:
    """Raises if a BED file could not hold the name `contig`. `genome` is the FASTA file, for the message."""
    if len(contig) > MAX_CONTIG_NAME or not CONTIG_NAME.fullmatch(contig):
        raise InputError(
            f"{genome}: a BED file cannot hold the contig name {contig[:80]!r}. Rename it: a name has at "
            f'most {MAX_CONTIG_NAME} printable characters, no " among them, and does not start with #.'
        )


def _copy_genome(source: Path, challenge: Challenge, store: Store) -> JoinedGenome:
    """Copies the FASTA file `source` into the challenge, and writes its `.fai` index.

    Returns the genome with its contigs joined end to end in the scratch file `store`.
    """
    with write_gzip(challenge.genome_file) as stream:
        fasta = FastaWriter(stream)

        def copied_contigs() -> Iterator[tuple[str, bytearray]]:
            for contig, letters in read_contigs(source):
                _check_contig_name(contig, source)
                fasta.write(contig, letters)
                yield contig, letters

        genome = JoinedGenome(copied_contigs(), store)
    write_text(challenge.genome_index_file, "".join(fasta.index))
    return genome


def _check_aligned_to(bam: Bam, templates: Mapping[Part, Template]) -> None:
    """Raises if the BAM's header lacks a test contig, whose truth would be all 0.

    A missing train contig only gets a warning.
    """
    for part, template in templates.items():
        absent = [contig for contig in template.contigs if contig not in bam.contigs]
        if not absent:
            continue
        problem = f"{bam.path} was aligned to a genome without the {part} contigs {some_of(absent, 5)}"
        if part == "test":
            raise InputError(f"{problem}. Test on others, or align it to this genome.")
        log.warning("%s, so they have no reads. A whitelist can leave them out.", problem)


def _checked_quality(
    parts: Mapping[Part, ScoredPart], replicates: Sequence[CountTrack], genome: JoinedGenome, as_given: bool
) -> Quality:
    """The quality report of the reads on the scored bases.

    Raises if the test part has no reads or, unless `as_given`, if the counts are unstranded, duplicated or
    shifted. Warns if the train part has no reads.
    """
    positions = {part: scored.template.length for part, scored in parts.items()}
    quality = Quality(replicates, genome, positions)
    for part, scored in parts.items():
        for contigs in scored.batches():
            by_strand = {strand: scored.sites(replicates, contigs, strand) for strand in STRANDS}
            quality.add(part, by_strand, genome)
    if not quality.positives["test"]:
        raise InputError("The scored bases of the test contigs have no reads, so nothing could be scored.")
    quality.check(as_given)
    if not quality.positives["train"]:
        log.warning("The train part has no reads, so no model or baseline can be trained on it.")
    return quality


def _write_vectors(draft: Draft, parts: Mapping[Part, ScoredPart], replicates: Sequence[CountTrack]) -> None:
    """Writes each part's summed counts, and each replicate's own if there are several."""
    for part, scored in parts.items():
        draft.write_counts(part, scored.vector(replicates))
        if len(replicates) > 1:
            for number, replicate in enumerate(replicates, 1):
                draft.write_counts(part, scored.vector([replicate]), f"{TARGET}-r{number}")


@watching_inputs()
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
    as_given: bool = False,
) -> Quality:
    """Makes `output/challenge_id` from a genome and reads, and returns the check of their counts.

    Args:
        genome: A FASTA file, gzipped or not.
        test_contigs: The contigs of the test part. All other contigs are for training.
        plus, minus: A track of read counts for each replicate and strand.
        both: Tracks that hold both strands, or HOMER's tag directories.
        bam: Aligned reads, one file for each replicate. These replicates are numbered after the tracks.
        read, end: The mate (1 or 2), and the end of its aligned part (5 or 3), where the RNA starts.
        antisense: The RNA lies on the opposite strand to that mate.
        min_mapq: Reads of a lower mapping quality are left out.
        secret_output: The folder for the truth and the test part's two halves. By default, `output`.
        whitelist: A BED file of the intervals to score. By default, all.
        exclude_soft_masked: Leaves out lower-case bases.
        species, cell_type: The species and cell type that requests to a GAME Predictor name.
        overwrite: Replaces a challenge of the same name.
        as_given: Takes the reads as they are. Gs that the assay added are not clipped, whole counts are not
            divided by a common factor, and no statistical check, such as that of initiators, refuses them.

    Example:
        >>> print(prepare("genome.fa", ["chr4"], "myFly", "public", both=["reads.bed"]))
    """
    bam_files = _paths(bam)
    track_files = []
    if not bam_files or plus or minus or both:
        track_files = pair_files(_paths(plus), _paths(minus), _paths(both))
    choices = BamChoices(ReadEnd(read, end, antisense), min_mapq, as_given)
    choices.check()
    if not bam_files and (choices.end != ReadEnd() or min_mapq != MIN_MAPQ):
        raise InputError(
            f"The read, end, strand and mapping quality can be chosen only with `{option('bam')}`."
        )
    for path in bam_files:
        check_is_bam(path)
    _check_given_once(track_files, bam_files)
    test_contigs = [str(contig) for contig in several(test_contigs)]
    if not test_contigs:
        raise InputError("`test_contigs` is empty. Name the contigs to test on.")

    with (
        new_challenge(challenge_id, as_path(output), as_path(secret_output or output), overwrite) as draft,
        scratch(np.uint8, draft.secret.folder) as letter_store,
        scratch(RECORD, draft.secret.folder) as row_store,
    ):
        joined = _copy_genome(as_path(genome), draft.public, letter_store)
        check_contigs(test_contigs, joined.lengths, str(genome))
        allowed = read_whitelist(as_path(whitelist), joined, row_store) if whitelist else None
        parts = scored_parts(joined, set(test_contigs), allowed, exclude_soft_masked)
        templates = {part: scored.template for part, scored in parts.items()}
        if not templates["test"].length:
            raise InputError("No base of the test contigs is scored. Check the whitelist and the masking.")
        draft.write_templates(templates, joined.lengths)
        # Counting the reads takes most of the time, so the checks that need no reads come first.
        draft.neighbours.check()

        replicates = []
        for files in track_files:
            replicates += read_count_tracks(files, joined, row_store, as_given)
        for path in bam_files:
            counter = Bam(path, choices, joined)
            replicates.append(read_bam_track(counter, joined, row_store))
            _check_aligned_to(counter, templates)

        quality = _checked_quality(parts, replicates, joined, as_given)
        _write_vectors(draft, parts, replicates)
        draft.write_settings(default_settings(challenge_id, species, cell_type))
    return quality

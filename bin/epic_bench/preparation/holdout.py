"""Splits a challenge's train part into a new challenge, for participants who have no test truth.

A *template* lists a part's scored intervals, its *rows*. A *vector* has a value for each of their bases on
the plus strand and then on the minus strand, and an *offset* is an index into a vector.
"""

import hashlib
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.folder import TARGET, Challenge, Part, several
from epic_bench.challenge.template import Template, check_contigs, read_template
from epic_bench.errors import InputError, some_of
from epic_bench.preparation.placing import new_challenge
from epic_bench.preparation.writer import Draft
from epic_bench.storage.inputs import open_input, watching_inputs
from epic_bench.storage.streams import PathLike, as_path
from epic_bench.vectors.counts import Counts

LARGEST_DEFAULT_SHARE = 0.2


def draw_contigs(template: Template, share: float, seed: int) -> list[str]:
    """Random contigs that together hold about `share` of the template's positions.

    The contigs are visited in an order that `seed` decides, and each is taken if it brings the total nearer
    to the share. If none is taken, the smallest contig is returned alone.
    """
    if not 0 < share < 1:
        raise InputError(f"The share to hold out must be between 0 and 1, not {share}.")

    def shuffle_key(contig: str) -> bytes:
        return hashlib.sha256(f"{seed} {contig}".encode()).digest()

    sizes = template.contig_sizes
    bases_wanted = share * template.strand_length
    chosen = []
    for contig in sorted(sizes, key=shuffle_key):
        if sizes[contig] < 2 * bases_wanted:
            chosen.append(contig)
            bases_wanted -= sizes[contig]
    return chosen or [min(sizes, key=sizes.__getitem__)]


def _kept_template(template: Template, is_kept_row: Array) -> Template:
    """The template of the kept rows alone."""
    contigs = (template.contigs[number] for number in template.row_contigs[is_kept_row].tolist())
    return Template.of(contigs, template.starts[is_kept_row], template.ends[is_kept_row])


def _kept_counts(counts: Counts, template: Template, is_kept_row: Array) -> Counts:
    """The vector `counts` of `template`, cut down to the kept rows on both strands."""
    dropped_up_to_row = np.cumsum(np.where(is_kept_row, 0, template.ends - template.starts))
    dropped_on_a_strand = int(dropped_up_to_row[-1])
    rows = template.rows_at(counts.offsets)
    # An offset moves down by the dropped bases before it. On the minus strand, those include all the dropped
    # bases of the plus strand.
    is_on_minus = counts.offsets >= template.strand_length
    dropped_before = dropped_up_to_row[rows] + np.where(is_on_minus, dropped_on_a_strand, 0)
    is_kept = is_kept_row[rows]
    return Counts(
        length=counts.length - 2 * dropped_on_a_strand,
        offsets=(counts.offsets - dropped_before)[is_kept],
        values=counts.values[is_kept],
    )


def _split_counts(source: Challenge, train: Template, is_in_part: Mapping[Part, Array], draft: Draft) -> None:
    """Writes the new train and test counts, summed and per replicate, from the source's train counts.

    `is_in_part` says for each new part which rows of the template `train` it gets. Raises if the new test
    part has no reads.
    """
    replicate_tracks = [f"{TARGET}-{name}" for name in source.replicate_files("train")]
    for track in [TARGET, *replicate_tracks]:
        counts = source.read_counts("train", train, track)
        for part, is_kept_row in is_in_part.items():
            kept = _kept_counts(counts, train, is_kept_row)
            is_truth = part == "test" and track == TARGET
            if is_truth and not len(kept.offsets):
                raise InputError("The held-out contigs have no reads. Choose other contigs, or another seed.")
            draft.write_counts(part, [kept], track)


def _copy_existing(files: Sequence[Path], folder: Path) -> None:
    """Copies each of the files that exists into the folder."""
    folder.mkdir(exist_ok=True)
    for file in files:
        if file.exists():
            with open_input(file) as original, (folder / file.name).open("wb") as copy:
                shutil.copyfileobj(original, copy)


@watching_inputs()
def holdout(
    challenge: PathLike,
    output: PathLike,
    *,
    contigs: Sequence[str] = (),
    share: float | None = None,
    seed: int = 0,
    overwrite: bool = False,
) -> Path:
    """Makes a challenge of the train data alone, and returns its folder.

    Args:
        challenge: The folder of the challenge whose train data is split.
        output: The folder to put the new challenge in.
        contigs: The train contigs to test on. By default, contigs are drawn at random.
        share: The approximate share of the train positions to draw, if no `contigs` are given. By default,
            as many positions as the real test part has, up to a share of 0.2.
        seed: The seed of the random draw.
        overwrite: Replaces a challenge of the same name.

    Example:
        >>> held = holdout("test_data/toyFly", "held")
    """
    source = Challenge.at(challenge)
    output = as_path(output)
    contigs = [str(contig) for contig in several(contigs)]
    if (output / source.id).resolve() == source.folder.resolve():
        raise InputError(
            f"The held-out challenge would replace {source.folder}. Choose another output folder."
        )
    if contigs and share is not None:
        raise InputError("Name the contigs to hold out or give a share to draw, not both.")

    train = read_template(source.template_file("train"))
    check_contigs(contigs, train.contig_sizes, f"the train part of {source.id}")
    real_length = source.settings.real_test_length or source.template.length
    if share is None:
        share = min(real_length / train.length, LARGEST_DEFAULT_SHARE)
    held = set(contigs or draw_contigs(train, share, seed))
    if len(held) == len(train.contigs):
        raise InputError(
            f"Holding out {some_of(train.contigs, 5)} would leave no contig of {source.id} to train on. "
            "A holdout takes whole contigs."
        )
    is_held_row = np.array([contig in held for contig in train.contigs])[train.row_contigs]
    is_in_part: dict[Part, Array] = {"train": ~is_held_row, "test": is_held_row}

    with new_challenge(source.id, output, output, overwrite) as draft:
        _split_counts(source, train, is_in_part, draft)
        templates = {part: _kept_template(train, is_kept_row) for part, is_kept_row in is_in_part.items()}
        draft.write_templates(templates, source.contig_lengths)
        draft.write_settings(replace(source.settings, real_test_length=real_length))
        _copy_existing([source.genome_file, source.genome_index_file], draft.public.genome_file.parent)
        _copy_existing(source.regions_files, draft.public.folder)
        draft.neighbours.check()
    return output / source.id

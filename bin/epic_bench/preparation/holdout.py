"""An ordinary challenge from another's train data alone, for participants who have no test truth."""

import hashlib
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.folder import TARGET, Challenge, Part, several
from epic_bench.challenge.template import Template, check_contigs, read_template
from epic_bench.errors import InputError
from epic_bench.preparation.writer import new_challenge
from epic_bench.storage.streams import PathLike, as_path
from epic_bench.vectors.counts import Counts

LARGEST_DEFAULT_SHARE = 0.2


def draw_contigs(template: Template, share: float, seed: int) -> list[str]:
    """Goes through the contigs in a seeded order, taking those that bring the total nearer to the share."""
    if not 0 < share < 1:
        raise InputError(f"The share to hold out must be between 0 and 1, not {share}.")
    sizes = template.contig_sizes
    wanted, chosen = share * template.strand_length, []
    for contig in sorted(sizes, key=lambda name: hashlib.sha256(f"{seed} {name}".encode()).digest()):
        if sizes[contig] < 2 * wanted:
            chosen.append(contig)
            wanted -= sizes[contig]
    return chosen or [min(sizes, key=sizes.__getitem__)]


def _subtemplate(template: Template, is_kept: Array) -> Template:
    contigs = (template.contigs[number] for number in template.row_contigs[is_kept].tolist())
    return Template.of(contigs, template.starts[is_kept], template.ends[is_kept])


def _subvector(counts: Counts, template: Template, is_kept: Array) -> Counts:
    dropped = np.cumsum(np.where(is_kept, 0, template.ends - template.starts))
    rows = template.rows_at(counts.offsets)
    offsets = counts.offsets - dropped[rows] - dropped[-1] * (counts.offsets >= template.strand_length)
    return Counts(counts.length - 2 * int(dropped[-1]), offsets[is_kept[rows]], counts.values[is_kept[rows]])


def holdout(
    challenge: PathLike,
    output: PathLike,
    *,
    contigs: Sequence[str] = (),
    share: float | None = None,
    seed: int = 0,
    overwrite: bool = False,
) -> Path:
    """Makes a challenge of the train data alone, and gives its folder.

    Args:
        challenge: The folder of the challenge whose train data is split.
        output: The folder to put the new one in.
        contigs: The train contigs to test on. Without them, they are drawn.
        share: About this share of the positions is drawn. By default the real test's size, 0.2 at most.
        seed: Decides the draw.
        overwrite: Replaces a challenge of the same name.

    Example:
        >>> held = holdout("test_data/toyFly", "held")
    """
    source, output, contigs = Challenge.at(challenge), as_path(output), several(contigs)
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
            f"Holding out {', '.join(sorted(held))} would leave no contig of {source.id} to train on. "
            "A holdout takes whole contigs."
        )
    is_test = np.array([contig in held for contig in train.contigs])[train.row_contigs]
    kept_rows: dict[Part, Array] = {"train": ~is_test, "test": is_test}
    replicates = source.counts_file("train").parent.glob(f"{TARGET}-*-train.txt.gz")

    with new_challenge(source.id, output, output, overwrite) as draft:
        for track in [TARGET, *(file.name.removesuffix("-train.txt.gz") for file in replicates)]:
            counts = source.read_counts("train", train, track)
            for part, is_kept in kept_rows.items():
                kept = _subvector(counts, train, is_kept)
                if part == "test" and track == TARGET and not len(kept.offsets):
                    raise InputError(
                        "The held-out contigs have no reads. Choose other contigs, or another seed."
                    )
                draft.write_counts(part, [kept], track)
        templates = {part: _subtemplate(train, is_kept) for part, is_kept in kept_rows.items()}
        draft.write_templates(templates, source.contig_lengths)
        draft.write_settings(replace(source.settings, real_test_length=real_length))
        draft.public.genome_file.parent.mkdir()
        for file in filter(Path.exists, (source.genome_file, source.genome_index_file)):
            shutil.copyfile(file, draft.public.genome_file.with_name(file.name))
        for file in filter(Path.exists, source.regions_files):
            shutil.copyfile(file, draft.public.folder / file.name)
    return output / source.id

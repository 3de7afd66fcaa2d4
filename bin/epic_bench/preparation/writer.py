"""Writes a challenge in EPIC's layout. It appears whole or not at all, and leaves its neighbours alone."""

import json
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from epic_bench.challenge.folder import (
    HALVES,
    PUBLIC,
    SETTINGS_VERSION,
    TARGET,
    TRUTH,
    Challenge,
    Part,
    Settings,
    check_id,
    is_challenge,
)
from epic_bench.challenge.template import CHUNK_BASES, Template
from epic_bench.errors import InputError, option
from epic_bench.storage.streams import replacing_together, write_gzip, write_lines, write_text
from epic_bench.vectors.counts import Counts, write_counts

# The halves alternate over this many equal sections, so that neither is one end of the genome.
HALF_SECTIONS = 8


@dataclass
class Draft:
    public: Challenge
    secret: Challenge
    metrics: dict[str, Any] = field(default_factory=dict)

    def write_settings(self, settings: Settings) -> None:
        stored = {"version": SETTINGS_VERSION, "id": self.public.id} | asdict(settings)
        write_text(self.public.settings_file, json.dumps(stored, indent=1) + "\n")

    def write_templates(self, templates: Mapping[Part, Template], contig_lengths: Mapping[str, int]) -> None:
        for part, template in templates.items():
            write_lines(self.public.whitelist_file(part), _bed3(template))
            rows = (f"{row}\t.\t0.0\t{strand}" for strand in "+-" for row in _bed3(template))
            write_lines(self.public.template_file(part), rows)
        self._write_halves(templates["test"])
        self.metrics = {
            "genome": {"size_bp": sum(contig_lengths.values()), "contig_count": len(contig_lengths)},
            "template": {part: {"length": template.length} for part, template in templates.items()},
            "whitelist": {
                part: {"size_bp": template.strand_length, "contig_count": len(template.contigs)}
                for part, template in templates.items()
            },
        }

    def write_counts(self, part: Part, pieces: Iterable[Counts], track: str = TARGET) -> None:
        write_counts((self.public if part == "train" else self.secret).counts_file(part, track), pieces)

    def _write_halves(self, test: Template) -> None:
        edges = np.arange(HALF_SECTIONS + 1) * test.strand_length // HALF_SECTIONS
        sections = list(pairwise(edges.tolist()))
        for half in (1, 2):
            in_half = sections[half - 1 :: 2]
            write_lines(
                self.secret.half_file(half), (row for each in in_half for row in _bed3(test.between(*each)))
            )
            with write_gzip(self.secret.mask_file(half)) as stream:
                for start, stop in sections * 2:
                    line = b"1\n" if (start, stop) in in_half else b"0\n"
                    stream.writelines(
                        line * min(CHUNK_BASES, stop - at) for at in range(start, stop, CHUNK_BASES)
                    )


def _bed3(template: Template) -> Iterator[str]:
    return (f"{contig}\t{start}\t{end}" for contig, start, end in template.rows())


def _read_metrics(path: Path) -> dict[str, Any]:
    from epic_bench.storage.documents import load_json

    stored = load_json(path) if path.exists() else {"assemblies": {}}
    try:
        return {**stored, "assemblies": {**stored["assemblies"]}}
    except (TypeError, KeyError) as fault:
        raise InputError(
            f"{path} is damaged: it must be a JSON object with `assemblies` ({fault})."
        ) from fault


def _check_vacant(folder: Path, overwrite: bool) -> None:
    if not folder.exists():
        return
    if not overwrite:
        raise InputError(
            f"{folder} exists. Choose another name or folder, or give `{option('overwrite', True)}`."
        )
    if not is_challenge(folder):
        raise InputError(f"{folder} is no challenge, so it is not replaced. Choose another name or folder.")


def _keep_other_files(old: Challenge, new: Path) -> None:
    """Regions, notes or the very reads and genome that it was made from may lie in the old challenge."""
    for file in old.folder.rglob("*"):
        target = new / file.relative_to(old.folder)
        is_outdated = file in (old.settings_file, old.genome_index_file) or (
            file.suffix == ".gz" and old.has_place_for(file)
        )
        is_link_to_a_part = file.is_dir() and file.name in ("genome", PUBLIC, TRUTH, HALVES)
        if (file.is_symlink() or file.is_file()) and not (
            is_outdated or is_link_to_a_part or target.exists()
        ):
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(file, target, follow_symlinks=False)


@contextmanager
def new_challenge(challenge_id: str, root: Path, secret_root: Path, overwrite: bool) -> Iterator[Draft]:
    roots = list(dict.fromkeys([root.resolve(), secret_root.resolve()]))
    for each in roots:
        _check_vacant(each / check_id(challenge_id), overwrite)
    metrics_file = root / "genome_metrics.json"
    _read_metrics(metrics_file)
    with replacing_together([*(each / challenge_id for each in roots), metrics_file]) as (*folders, listing):
        for folder in folders:
            folder.mkdir()
        draft = Draft(Challenge(challenge_id, folders[0]), Challenge(challenge_id, folders[-1]))
        yield draft
        for each, folder in zip(roots, folders, strict=True):
            _keep_other_files(Challenge(challenge_id, each / challenge_id), folder)
        metrics = _read_metrics(metrics_file)
        metrics["assemblies"][challenge_id] = draft.metrics
        write_text(listing, json.dumps(metrics, indent=1) + "\n")

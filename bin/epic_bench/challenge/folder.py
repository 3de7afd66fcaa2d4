"""One assembly folder of EPIC's archive layout."""

import json
import logging
import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

from epic_bench.challenge.genome import read_contigs
from epic_bench.challenge.template import Template, read_template
from epic_bench.errors import InputError
from epic_bench.formats.counts import Counts, read_counts
from epic_bench.formats.streams import open_text
from epic_bench.formats.vector import Length, Vector

Part = Literal["train", "test"]
PARTS: tuple[Part, ...] = ("train", "test")
TARGET = "csRNA"  # EPIC's name for the scored track, whatever the assay
SETTINGS_VERSION = 1
# The leaderboard and outdir use these names beside the challenges' own.
RESERVED_IDS = ("overall", "participants", "replicates", "report", "stats")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Settings:
    """What `challenge.json` may say. A held-out challenge records the `real_test_length`."""

    species: str
    cell_type: str = "unknown"
    real_test_length: int = 0


EPIC_ASSEMBLIES = {
    "ASM119413v2": Settings("octopus_bimaculoides", "kidney", 416_885_800),
    "sSquSuc5.hap2": Settings("squalus_suckleyi", "blood", 344_993_974),
    "Ofas_2.0": Settings("oncopeltus_fasciatus", "embryo", 328_090_834),
    "cgigas_uk_roslin_v1": Settings("magallana_gigas", "heart", 198_420_888),
    "ilPloInte3.2": Settings("plodia_interpunctella", "embryo", 113_971_908),
    "jaNemVect1.1": Settings("nematostella_vectensis", "mixed stages", 72_613_390),
}


def default_settings(challenge_id: str, species: str | None = None, cell_type: str | None = None) -> Settings:
    """A challenge that is not held out is its own real test, whatever its name."""
    known = EPIC_ASSEMBLIES.get(challenge_id, Settings(challenge_id))
    return Settings(species or known.species, cell_type or known.cell_type)


def check_id(challenge_id: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]*", challenge_id) or challenge_id.lower() in RESERVED_IDS:
        raise InputError(
            f"{challenge_id!r} cannot be a challenge id: use letters, digits and _-. "
            f"but none of {', '.join(RESERVED_IDS)}."
        )
    return challenge_id


def challenge_ids(root: Path) -> list[str]:
    return sorted(folder.parent.name for folder in root.glob("*/for_participants"))


@dataclass(frozen=True)
class Challenge:
    """The public and the secret files may be in separate folders, each a `Challenge` of the same id."""

    id: str
    folder: Path

    @classmethod
    def at(cls, folder: str | os.PathLike[str]) -> Self:
        path = Path(folder)
        if not path.is_dir() or challenge_ids(path):
            root = path if path.is_dir() else path.parent
            there = ", ".join(challenge_ids(root)) or "none"
            raise InputError(f"{path} is not a challenge's folder. The challenges in {root} are: {there}.")
        return cls(Path(os.path.normpath(path.absolute())).name, path)

    @property
    def genome_file(self) -> Path:
        return self.folder / "genome" / "genome.fa.gz"

    @property
    def genome_index_file(self) -> Path:
        return self.folder / "genome" / "genome.fa.fai"

    @property
    def settings_file(self) -> Path:
        return self.folder / "challenge.json"

    def template_file(self, part: Part) -> Path:
        return self.folder / "for_participants" / f"template.{part}.bed.gz"

    def whitelist_file(self, part: Part) -> Path:
        return self.folder / "for_participants" / f"whitelist.{part}.bed.gz"

    def counts_file(self, part: Part, track: str = TARGET) -> Path:
        return (
            self.folder
            / ("for_participants" if part == "train" else "ground_truth")
            / f"{track}-{part}.txt.gz"
        )

    def half_file(self, half: int) -> Path:
        return self.folder / "scoring" / f"half{half}-test.bed.gz"

    def mask_file(self, half: int) -> Path:
        return self.folder / "scoring" / f"mask{half}-test.txt.gz"

    def read_counts(self, part: Part, template: Template, track: str = TARGET) -> Counts:
        return read_counts(Vector.of(self.counts_file(part, track)), Length(template.length))

    @cached_property
    def template(self) -> Template:
        """The template of the test part."""
        return read_template(self.template_file("test"))

    @cached_property
    def contig_lengths(self) -> dict[str, int]:
        if not self.genome_index_file.exists():
            return {name: len(letters) for name, letters in read_contigs(self.genome_file)}
        with open_text(self.genome_index_file) as index:
            try:
                return {name: int(length) for name, length, *_ in filter(None, map(str.split, index))}
            except ValueError as fault:
                raise InputError(f"{self.genome_index_file}: this is not a FASTA index: {fault}") from fault

    def check_genome(self) -> None:
        """That the genome's contigs hold the test template."""
        for contig, rows in self.template.contig_rows.items():
            if (end := self.template.ends[rows].max()) > (length := self.contig_lengths.get(contig, 0)):
                raise InputError(
                    f"{self.genome_file.parent}: {contig} has {length} bases, but the template reaches {end}."
                )

    @cached_property
    def stored_settings(self) -> dict[str, Any]:
        if not self.settings_file.exists():
            return {}
        try:
            stored = json.loads(self.settings_file.read_bytes())
        except ValueError as fault:
            raise InputError(f"{self.settings_file} is not JSON: {fault}") from fault
        if not isinstance(stored, dict):
            raise InputError(f"{self.settings_file} must hold one JSON object.")
        keys = {_bare(key): key for key in ("version", "id", *vars(default_settings(self.id)))}
        if unknown := [key for key in stored if _bare(key) not in keys]:
            known = ", ".join(keys.values())
            log.warning("%s: %r is ignored. The keys are: %s.", self.settings_file, unknown[0], known)
        settings = {
            keys[_bare(key)]: value.strip() if isinstance(value, str) else value
            for key, value in stored.items()
            if _bare(key) in keys and value not in (None, "")
        }
        if (version := settings.get("version", SETTINGS_VERSION)) != SETTINGS_VERSION:
            raise InputError(
                f"{self.settings_file}: the version must be {SETTINGS_VERSION}, not {version!r}."
            )
        return settings

    @cached_property
    def settings(self) -> Settings:
        chosen = vars(default_settings(self.id)) | self.stored_settings
        for key in ("id", "species", "cell_type"):
            if not isinstance(chosen.get(key, ""), str):
                raise InputError(f"{self.settings_file}: {key} must be text in quotes, not {chosen[key]!r}.")
        if type(length := chosen["real_test_length"]) not in (int, float) or length < 0 or length % 1 != 0:
            raise InputError(
                f"{self.settings_file}: real_test_length must be a whole number from 0 up, not {length!r}."
            )
        return Settings(chosen["species"], chosen["cell_type"], int(length))


def _bare(key: str) -> str:
    return re.sub("[-_ ]", "", key.lower())

"""One assembly folder of EPIC's archive layout."""

import logging
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self, TypedDict

from epic_bench.array_types import Array
from epic_bench.challenge.genome import read_contigs
from epic_bench.challenge.initiator import template_classes
from epic_bench.challenge.template import Template, read_template
from epic_bench.errors import InputError
from epic_bench.oeb.names import RESERVED_IDS
from epic_bench.storage.streams import PathLike, as_path, open_text
from epic_bench.vectors.counts import Counts, read_counts
from epic_bench.vectors.vector import Length, Vector

Part = Literal["train", "test"]
PARTS: tuple[Part, ...] = ("train", "test")
TARGET = "csRNA"  # EPIC's name for the scored track, whatever the assay
PUBLIC, TRUTH, HALVES = "for_participants", "ground_truth", "scoring"


class _StoredSettings(TypedDict, total=False):
    version: Literal[1]
    id: str
    species: str
    cell_type: str
    real_test_length: float  # People write 4.2e8.


SETTINGS_VERSION = 1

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
PRACTICE_ASSEMBLY = "jaNemVect1.1"  # Its truth is public, and it takes no upload.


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


def several(given: Any) -> list[Any]:
    """A lone name, number or object is one item."""
    is_lone = isinstance(given, str | os.PathLike) or not isinstance(given, Iterable)
    return [given] if is_lone else list(given)


def challenge_ids(root: Path) -> list[str]:
    return sorted(folder.parent.name for folder in root.glob(f"[!.]*/{PUBLIC}"))


def is_challenge(folder: Path) -> bool:
    """Its public folder, or its secret one."""
    return any((folder / name).is_dir() for name in (PUBLIC, TRUTH))


def holds_challenges(folder: Path) -> bool:
    """A challenge stays one, even with a holdout inside it."""
    return not (folder / PUBLIC).is_dir() and bool(challenge_ids(folder))


@dataclass(frozen=True)
class Challenge:
    """The public and the secret files may be in separate folders, each a `Challenge` of the same id.

    `part` says which positions its scores belong to.
    """

    id: str
    folder: Path
    is_flat: bool = False
    part: Part = "test"

    @classmethod
    def at(cls, folder: PathLike, part: Part = "test") -> Self:
        if part not in PARTS:
            raise InputError(f"The part is train or test, not {part!r}.")
        path = as_path(folder)
        if not path.is_dir() or holds_challenges(path):
            root = path if path.is_dir() else path.parent
            there = ", ".join(challenge_ids(root)) or "none"
            raise InputError(f"{path} is not a challenge's folder. The challenges in {root} are: {there}.")
        return cls(Path(os.path.normpath(path.absolute())).name, path, part=part)

    def _file(self, subfolder: str, name: str) -> Path:
        return self.folder / ("" if self.is_flat else subfolder) / name

    @property
    def genome_files(self) -> list[Path]:
        """The names that the genome may have. The first that exists is read."""
        return [self._file("genome", name) for name in ("genome.fa.gz", "genome.fa")]

    @property
    def genome_file(self) -> Path:
        return next(filter(Path.exists, self.genome_files), self.genome_files[0])

    @property
    def regions_files(self) -> list[Path]:
        return [self.folder / name for name in ("regions.bed", "regions.bed.gz")]

    def replicate_pattern(self, part: Part) -> Path:
        """Its name is a glob for each replicate's counts."""
        return self.counts_file(part, f"{TARGET}-*")

    @property
    def genome_index_file(self) -> Path:
        return self._file("genome", "genome.fa.fai")

    @property
    def settings_file(self) -> Path:
        return self.folder / "challenge.json"

    def template_file(self, part: Part) -> Path:
        return self._file(PUBLIC, f"template.{part}.bed.gz")

    def whitelist_file(self, part: Part) -> Path:
        return self._file(PUBLIC, f"whitelist.{part}.bed.gz")

    def counts_file(self, part: Part, track: str = TARGET) -> Path:
        return self._file(PUBLIC if part == "train" else TRUTH, f"{track}-{part}.txt.gz")

    def half_file(self, half: int) -> Path:
        return self._file(HALVES, f"half{half}-test.bed.gz")

    def mask_file(self, half: int) -> Path:
        return self._file(HALVES, f"mask{half}-test.txt.gz")

    def has_place_for(self, path: Path, *, with_vectors: bool = True) -> bool:
        """Whether the path is that of its genome, of a list of its intervals, or of its counts or masks."""
        files = [each(part) for each in (self.template_file, self.whitelist_file) for part in PARTS]
        files += [*self.genome_files, *map(self.half_file, (1, 2))]
        if with_vectors:
            files += [each(part) for each in (self.counts_file, self.replicate_pattern) for part in PARTS]
            files += map(self.mask_file, (1, 2))
        return any(path.parent == file.parent and path.match(file.name) for file in files)

    def read_counts(self, part: Part, template: Template, track: str = TARGET) -> Counts:
        return read_counts(Vector.of(self.counts_file(part, track)), Length(template.length))

    @cached_property
    def template(self) -> Template:
        return read_template(self.template_file(self.part))

    @cached_property
    def contig_lengths(self) -> dict[str, int]:
        if not self.genome_index_file.exists():
            return {name: len(letters) for name, letters in read_contigs(self.genome_file)}
        with open_text(self.genome_index_file) as index:
            try:
                return {name: int(length) for name, length, *_ in filter(None, map(str.split, index))}
            except ValueError as fault:
                raise InputError(f"{self.genome_index_file}: this is not a FASTA index: {fault}") from fault

    @cached_property
    def site_classes(self) -> Array | None:
        """Where the test template has initiators and N, as `initiator.py` codes them; None with no genome."""
        return template_classes(self.genome_file, self.template) if self.genome_file.exists() else None

    def check_counts(self, part: Part) -> None:
        if not (file := self.counts_file(part)).exists():
            remedy = " `holdout` makes a challenge with a truth from the train data." * (part == "test")
            raise InputError(
                f"{file} is missing, so the {part} part of {self.id} has no read counts.{remedy}"
            )

    def check_genome(self, lengths: Mapping[str, int] | None = None) -> None:
        """That the genome's contigs hold the template. Without `lengths`, its index gives them."""
        lengths = lengths or self.contig_lengths
        for contig, rows in self.template.contig_rows.items():
            if (end := self.template.ends[rows].max()) > (length := lengths.get(contig, 0)):
                raise InputError(
                    f"{self.genome_file.parent}: {contig} has {length} bases, but the template reaches {end}."
                )

    @cached_property
    def stored_settings(self) -> dict[str, Any]:
        if not self.settings_file.exists():
            return {}
        from epic_bench.storage.documents import checked, load_json

        stored = checked(load_json(self.settings_file), dict, self.settings_file)
        keys = {bare_key(key): key for key in ("version", "id", *vars(default_settings(self.id)))}
        if unknown := [key for key in stored if bare_key(key) not in keys]:
            known = ", ".join(keys.values())
            log.warning("%s: %r is ignored. The keys are: %s.", self.settings_file, unknown[0], known)
        settings = {
            keys[bare_key(key)]: value.strip() if isinstance(value, str) else value
            for key, value in stored.items()
            if bare_key(key) in keys and value not in (None, "")
        }
        length = checked(settings, _StoredSettings, self.settings_file).get("real_test_length", 0)
        if length < 0 or length % 1:
            raise InputError(f"{self.settings_file}: real_test_length must be a number of positions.")
        return settings

    @cached_property
    def settings(self) -> Settings:
        chosen = vars(default_settings(self.id)) | self.stored_settings
        return Settings(chosen["species"], chosen["cell_type"], int(chosen["real_test_length"]))


def check_not_reference(output: Path, *, is_vector: bool = False) -> None:
    """That an output replaces none of a challenge's files. Only a raw vector may be meant as its counts."""
    for path in (output.absolute(), output.resolve()):
        is_regions = is_challenge(path.parent) and path in Challenge("", path.parent).regions_files
        around = Challenge("", path.parent.parent)
        if path.exists() and (is_regions or around.has_place_for(path, with_vectors=not is_vector)):
            raise InputError(f"{output} is a challenge's own file, and would be lost. Choose another name.")


def bare_key(key: str) -> str:
    return re.sub("[-_ ]", "", key.lower())

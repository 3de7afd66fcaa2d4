"""A challenge's folder, laid out as one assembly of EPIC's archive: where its files are, and its settings.

A challenge has a train and a test *part*. A part's *template* lists its scored intervals, and a *vector* has
a value for each of their bases on each strand. The *truth* is the vector of the test part's read counts.
"""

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
TARGET = "csRNA"  # EPIC's name for the scored track, whatever the assay.

# A challenge's subfolders. The last two are secret.
GENOME = "genome"
PUBLIC = "for_participants"
TRUTH = "ground_truth"
HALVES = "scoring"

SETTINGS_VERSION = 1

log = logging.getLogger(__name__)


class _StoredSettings(TypedDict, total=False):
    """The keys that `challenge.json` may have, and their types."""

    version: Literal[1]
    id: str
    species: str
    cell_type: str
    real_test_length: float  # People write 4.2e8.


@dataclass(frozen=True)
class Settings:
    """The settings in `challenge.json`.

    In a challenge made by `holdout`, `real_test_length` is the number of test positions of the original
    challenge, and in other challenges it is 0. In `EPIC_ASSEMBLIES`, it is the length of EPIC's own test
    part.
    """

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
    """The settings with the given species and cell type, and a default for each that is not given.

    The defaults are those in `EPIC_ASSEMBLIES`. For any other id, the species is the id and the cell type is
    "unknown". `real_test_length` is 0, since a challenge that is not held out is its own real test.
    """
    known = EPIC_ASSEMBLIES.get(challenge_id, Settings(species=challenge_id))
    return Settings(species or known.species, cell_type or known.cell_type)


def check_id(challenge_id: str) -> str:
    """Returns the id if it is valid as a folder name and as an OpenEBench challenge id. Raises if not."""
    is_plain_name = re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]*", challenge_id)
    if not is_plain_name or challenge_id.lower() in RESERVED_IDS:
        raise InputError(
            f"{challenge_id!r} cannot be a challenge id: use letters, digits and _-. "
            f"but none of {', '.join(RESERVED_IDS)}."
        )
    return challenge_id


def several(given: Any) -> list[Any]:
    """`given` as a list: the items of an iterable, or else a list of one. A string or a path is one item."""
    is_lone = isinstance(given, str | os.PathLike) or not isinstance(given, Iterable)
    return [given] if is_lone else list(given)


def bare_key(key: str) -> str:
    """A setting's name in lower case and without separators, so that `cellType` matches `cell_type`."""
    return re.sub("[-_ ]", "", key.lower())


def challenge_ids(root: Path) -> list[str]:
    """The sorted names of the non-hidden folders in `root` that hold a challenge's public files."""
    return sorted(folder.parent.name for folder in root.glob(f"[!.]*/{PUBLIC}"))


def is_challenge(folder: Path) -> bool:
    """Whether this is a challenge's public folder, or its secret one."""
    return any((folder / name).is_dir() for name in (PUBLIC, TRUTH))


def holds_challenges(folder: Path) -> bool:
    """Whether `folder` has challenges as subfolders, and is not a challenge's public folder itself."""
    return not (folder / PUBLIC).is_dir() and bool(challenge_ids(folder))


@dataclass(frozen=True)
class Challenge:
    """The paths of a challenge's files, and what is read from the public ones.

    The public and the secret files may be in separate folders, each a `Challenge` of the same id. With
    `is_flat`, all files lie directly in `folder`, with no subfolders. `part` is the part that is predicted or
    scored, and decides which template `template` is.
    """

    id: str
    folder: Path
    is_flat: bool = False
    part: Part = "test"

    @classmethod
    def at(cls, folder: PathLike, part: Part = "test") -> Self:
        """The challenge in `folder`, with the folder's name as its id.

        Raises if `folder` is not a directory, or is a folder of challenges. The files inside are not checked.
        """
        if part not in PARTS:
            raise InputError(f"The part is train or test, not {part!r}.")
        path = as_path(folder)
        if not path.is_dir() or holds_challenges(path):
            root = path if path.is_dir() else path.parent
            there = ", ".join(challenge_ids(root)) or "none"
            raise InputError(f"{path} is not a challenge's folder. The challenges in {root} are: {there}.")
        # Unlike `resolve`, this expands "." and ".." without following symlinks, so a link keeps its name.
        name = Path(os.path.normpath(path.absolute())).name
        return cls(name, path, part=part)

    def _file(self, subfolder: str, name: str) -> Path:
        if self.is_flat:
            return self.folder / name
        return self.folder / subfolder / name

    @property
    def genome_files(self) -> list[Path]:
        """The paths that the genome may have. The first that exists is read."""
        return [self._file(GENOME, name) for name in ("genome.fa.gz", "genome.fa")]

    @property
    def genome_file(self) -> Path:
        """The genome's FASTA file, or where it would be written if there is none."""
        return next(filter(Path.exists, self.genome_files), self.genome_files[0])

    @property
    def regions_files(self) -> list[Path]:
        """The paths that the challenge's optional BED file of regions may have."""
        return [self.folder / name for name in ("regions.bed", "regions.bed.gz")]

    def replicate_pattern(self, part: Part) -> Path:
        """A path whose name is a glob that matches each replicate's counts."""
        return self.counts_file(part, f"{TARGET}-*")

    def replicate_files(self, part: Part) -> dict[str, Path]:
        """The file of each replicate's counts by the replicate's name, with r2 before r10."""
        pattern = self.replicate_pattern(part)
        prefix, suffix = pattern.name.split("*")
        files = sorted(pattern.parent.glob(pattern.name), key=lambda file: (len(file.name), file.name))
        return {file.name.removeprefix(prefix).removesuffix(suffix): file for file in files}

    @property
    def genome_index_file(self) -> Path:
        return self._file(GENOME, "genome.fa.fai")

    @property
    def settings_file(self) -> Path:
        return self.folder / "challenge.json"

    def template_file(self, part: Part) -> Path:
        return self._file(PUBLIC, f"template.{part}.bed.gz")

    def whitelist_file(self, part: Part) -> Path:
        return self._file(PUBLIC, f"whitelist.{part}.bed.gz")

    def counts_file(self, part: Part, track: str = TARGET) -> Path:
        """The file with a part's vector of read counts. The test part's file is the truth."""
        subfolder = PUBLIC if part == "train" else TRUTH
        return self._file(subfolder, f"{track}-{part}.txt.gz")

    def half_file(self, half: int) -> Path:
        """The BED file with the intervals of the test part's half 1 or 2."""
        return self._file(HALVES, f"half{half}-test.bed.gz")

    def mask_file(self, half: int) -> Path:
        """The file with a vector that is 1 at the positions of the test part's half 1 or 2, and else 0."""
        return self._file(HALVES, f"mask{half}-test.txt.gz")

    def has_place_for(self, path: Path, *, with_vectors: bool = True) -> bool:
        """Whether `path` is where this challenge keeps its genome, a template, a whitelist or a half's BED.

        With `with_vectors`, the paths of counts and masks match too. The file need not exist.
        """
        patterns = self.genome_files
        for part in PARTS:
            patterns += [self.template_file(part), self.whitelist_file(part)]
            if with_vectors:
                patterns += [self.counts_file(part), self.replicate_pattern(part)]
        for half in (1, 2):
            patterns.append(self.half_file(half))
            if with_vectors:
                patterns.append(self.mask_file(half))
        return any(path.parent == pattern.parent and path.match(pattern.name) for pattern in patterns)

    def read_counts(self, part: Part, template: Template, track: str = TARGET) -> Counts:
        """Loads a part's read counts. Raises unless the file has a value for each position of `template`."""
        return read_counts(Vector.of(self.counts_file(part, track)), Length(template.length))

    @cached_property
    def template(self) -> Template:
        """The template of `part`."""
        return read_template(self.template_file(self.part))

    @cached_property
    def contig_lengths(self) -> dict[str, int]:
        """The length of each of the genome's contigs, from the `.fai` index or else from the FASTA file."""
        if not self.genome_index_file.exists():
            return {name: len(letters) for name, letters in read_contigs(self.genome_file)}
        with open_text(self.genome_index_file) as index:
            rows = (line.split() for line in index if line.strip())
            try:
                return {name: int(length) for name, length, *_ in rows}
            except ValueError as fault:
                raise InputError(f"{self.genome_index_file}: this is not a FASTA index: {fault}") from fault

    @cached_property
    def site_classes(self) -> Array | None:
        """A byte for each base of the template, with flags for an initiator on each strand and for an N.

        None if the challenge has no genome file.
        """
        if not self.genome_file.exists():
            return None
        return template_classes(self.genome_file, self.template)

    def check_counts(self, part: Part) -> None:
        """Raises unless the part's read counts are in this folder."""
        file = self.counts_file(part)
        if file.exists():
            return
        message = f"{file} is missing, so the {part} part of {self.id} has no read counts."
        if part == "test":
            message += " `holdout` makes a challenge with a truth from the train data."
        raise InputError(message)

    def check_genome(self, lengths: Mapping[str, int] | None = None) -> None:
        """Raises if a contig of the template is missing from the genome, or too short for its intervals.

        `lengths` are the lengths of the genome's contigs, by default `contig_lengths`.
        """
        lengths = lengths or self.contig_lengths
        for contig, end in self.template.contig_ends.items():
            length = lengths.get(contig, 0)
            if end > length:
                raise InputError(
                    f"{self.genome_file.parent}: {contig} has {length} bases, but the template reaches {end}."
                )

    @cached_property
    def stored_settings(self) -> dict[str, Any]:
        """The non-empty values in `challenge.json` under their standard keys, or {} without that file."""
        return _read_settings(self.settings_file) if self.settings_file.exists() else {}

    @cached_property
    def settings(self) -> Settings:
        """The settings in `challenge.json`, with this id's default for each that is missing."""
        chosen = vars(default_settings(self.id)) | self.stored_settings
        return Settings(chosen["species"], chosen["cell_type"], int(chosen["real_test_length"]))


def _read_settings(path: Path) -> dict[str, Any]:
    """The checked, non-empty values of a `challenge.json`, under their standard keys.

    People edit the file by hand, so case and separators in a key are ignored. An unknown key gets a warning.
    """
    from epic_bench.storage.documents import as_type, load_json

    stored = as_type(load_json(path), dict, path)
    known_keys = {bare_key(key): key for key in _StoredSettings.__annotations__}
    unknown_keys = [key for key in stored if bare_key(key) not in known_keys]
    if unknown_keys:
        listed = ", ".join(known_keys.values())
        log.warning("%s: %r is ignored. The keys are: %s.", path, unknown_keys[0], listed)

    settings = {}
    for key, value in stored.items():
        if bare_key(key) in known_keys and value not in (None, ""):
            settings[known_keys[bare_key(key)]] = value.strip() if isinstance(value, str) else value
    length = as_type(settings, _StoredSettings, path).get("real_test_length", 0)
    if length < 0 or length % 1 != 0:
        raise InputError(f"{path}: real_test_length must be a number of positions.")
    return settings


def _is_challenge_file(path: Path, *, with_vectors: bool) -> bool:
    """Whether `path` is a challenge's regions file, or a standard file in one of its subfolders.

    Counts and masks match only with `with_vectors`.
    """
    parent = Challenge("", path.parent)
    is_regions = is_challenge(parent.folder) and path in parent.regions_files
    grandparent = Challenge("", path.parent.parent)
    return is_regions or grandparent.has_place_for(path, with_vectors=with_vectors)


def check_not_reference(output: Path, *, is_vector: bool = False) -> None:
    """Raises if writing `output` would overwrite one of a challenge's own files.

    With `is_vector`, the output is itself a vector, and may replace a challenge's counts or masks.
    """
    for path in (output.absolute(), output.resolve()):
        if path.exists() and _is_challenge_file(path, with_vectors=not is_vector):
            raise InputError(f"{output} is a challenge's own file, and would be lost. Choose another name.")

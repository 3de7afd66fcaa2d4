"""The checks that keep a secret truth out of a public folder.

A challenge's truth, the read counts of its test part, is *secret* if its public folder lacks it. The public
folder *shows* the reads of the train part, and those of the test part too unless they are secret.
*Neighbours* are challenges whose public folders lie in the same folder.
"""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.folder import PUBLIC, Challenge, Part, challenge_ids
from epic_bench.challenge.genome import N, plain_bases, read_contigs
from epic_bench.challenge.joined_genome import JoinedGenome
from epic_bench.challenge.template import CHUNK_BASES, Template, read_template
from epic_bench.errors import InputError, option, some_of
from epic_bench.scoring.spans import merged
from epic_bench.storage.inputs import forget_inputs
from epic_bench.storage.store import scratch
from epic_bench.storage.streams import open_bytes

# A fingerprint for each contig, by name. Contigs with equal fingerprints are taken for the same sequence.
Fingerprints = dict[str, bytes]


def _has_secret_truth(folder: Path) -> bool:
    """Whether this is a challenge's public folder, with its truth somewhere else."""
    return (folder / PUBLIC).is_dir() and not Challenge(folder.name, folder).counts_file("test").exists()


def _is_secret_folder(folder: Path) -> bool:
    """Whether this folder holds a challenge's truth, with its public files somewhere else."""
    return Challenge(folder.name, folder).counts_file("test").exists() and not (folder / PUBLIC).is_dir()


def check_folders(public: Path, secret: Path) -> None:
    """Raises if writing a challenge to `public` and `secret` could expose or destroy a secret truth.

    The two may be the same folder.
    """
    if _is_secret_folder(public):
        raise InputError(
            f"{public} holds the secret truth of a challenge whose public files are elsewhere. It would be "
            f"lost. Choose another folder as `{option('output')}`."
        )
    if public == secret:
        if _has_secret_truth(public):
            raise InputError(
                f"{public} keeps its truth elsewhere, and replacing it would write a truth into this public "
                f"folder. To keep it secret, give `prepare` its `{option('secret_output')}` again. To "
                "publish it, delete the folder first."
            )
        return
    if secret.is_relative_to(public):
        raise InputError(f"The secret folder {secret} would lie inside the public {public}. Choose another.")
    for challenge_id in challenge_ids(secret.parent):
        if _has_secret_truth(secret.parent / challenge_id):
            raise InputError(
                f"{secret.parent} holds the public files of {challenge_id}, whose truth is secret, so it is "
                f"no place for a truth. Are `{option('output')}` and `{option('secret_output')}` swapped?"
            )


def _has_content(path: Path) -> bool:
    with open_bytes(path) as stream:
        return bool(stream.read(1))


def _fingerprint(letters: bytearray) -> bytes:
    """A digest of a contig's sequence that ignores case, and takes every letter but A, C, G and T for N."""
    digest = hashlib.sha256()
    for start in range(0, len(letters), CHUNK_BASES):
        digest.update(plain_bases(letters[start : start + CHUNK_BASES]))
    return digest.digest()


def _spans(template: Template, contig: str) -> Array:
    """The start and end of each of the template's intervals on the contig, as an array with two columns."""
    rows = template.contig_rows[contig]
    return np.column_stack([template.starts[rows], template.ends[rows]])


def _overlap(first: Array, second: Array) -> bool:
    """Whether two sets of spans share a base, in which case their union is smaller than both together."""

    def bases(spans: Array) -> int:
        return int(np.diff(merged(spans)).sum())

    return bases(np.concatenate([first, second])) < bases(first) + bases(second)


@dataclass(frozen=True)
class PublicFiles:
    """A challenge's public folder. `is_secret` says that the challenge's truth is kept elsewhere."""

    challenge: Challenge
    is_secret: bool

    @cached_property
    def templates(self) -> dict[Part, Template]:
        """The test template, and the train template unless its file is missing or empty."""
        templates: dict[Part, Template] = {"test": self.challenge.template}
        train_file = self.challenge.template_file("train")
        if train_file.exists() and _has_content(train_file):
            templates["train"] = read_template(train_file)
        return templates

    @property
    def shown_parts(self) -> list[Part]:
        """The parts whose reads are in the public folder."""
        return [part for part in self.templates if part == "train" or not self.is_secret]

    def fingerprints(self, lengths: Collection[int]) -> Fingerprints:
        """The digest of the sequence of each contig that has one of these lengths."""
        wanted = {name for name, length in self.challenge.contig_lengths.items() if length in lengths}
        contigs = read_contigs(self.challenge.genome_file, wanted)
        return {name: _fingerprint(letters) for name, letters in contigs}

    def names_as_fingerprints(self) -> Fingerprints:
        """Each template contig's name as its fingerprint, for when the sequences cannot be compared."""
        return {name: name.encode() for template in self.templates.values() for name in template.contigs}


def _shown_by_fingerprint(
    files: PublicFiles, fingerprints: Fingerprints
) -> dict[bytes, list[tuple[Part, str]]]:
    """The contigs whose reads a challenge shows, as a list of (part, name) for each fingerprint."""
    shown = defaultdict(list)
    for part in files.shown_parts:
        for contig in files.templates[part].contigs:
            if contig in fingerprints:
                shown[fingerprints[contig]].append((part, contig))
    return shown


def _refuse_if_shown(
    keeper: PublicFiles, keeper_prints: Fingerprints, other: PublicFiles, other_prints: Fingerprints
) -> None:
    """Raises if `other` shows reads on bases that `keeper`, which has a secret truth, tests on.

    `keeper_prints` and `other_prints` are the fingerprints by which the two challenges' contigs are matched.
    """
    shown_by_other = _shown_by_fingerprint(other, other_prints)
    shown_by_keeper = _shown_by_fingerprint(keeper, keeper_prints)
    test = keeper.templates["test"]
    # For each part of `other`: the keeper's exposed test contigs, each with the contig that shows its reads.
    leaks: dict[Part, dict[str, str]] = defaultdict(dict)
    for tested in test.contigs:
        fingerprint = keeper_prints.get(tested, b"")
        # An assembly may hold one sequence under two names. A copy that the keeper itself trains on is no
        # leak, and only the name tells that copy from the tested contig.
        copies = {contig for _, contig in shown_by_keeper.get(fingerprint, [])} - {tested}
        for part, contig in shown_by_other.get(fingerprint, []):
            if contig not in copies and _overlap(_spans(test, tested), _spans(other.templates[part], contig)):
                leaks[part][tested] = contig
                break
    if leaks:
        part, contigs = next(iter(leaks.items()))
        raise InputError(
            f"{other.challenge.id} would show the secret truth of its neighbour {keeper.challenge.id}: the "
            f"{part} contigs {some_of(contigs.values(), 5)} of {other.challenge.id}, whose reads are public, "
            f"are the sequence of the test contigs {some_of(contigs, 5)} of {keeper.challenge.id}. Test both "
            "on the same contigs with secret truths, or keep them in separate folders and publish only one."
        )


def _agree_where_known(first: JoinedGenome, second: JoinedGenome, contig: str) -> bool:
    """Whether `contig`, which has the same length in both genomes, is equal wherever neither has an N.

    False if there is no such position.
    """
    shares_bases = False
    length = first.lengths[contig]
    for start in range(0, length, CHUNK_BASES):
        stop = min(start + CHUNK_BASES, length)
        first_codes = first.codes(first.origins[contig] + start, first.origins[contig] + stop)
        second_codes = second.codes(second.origins[contig] + start, second.origins[contig] + stop)
        is_known = (first_codes != N) & (second_codes != N)
        if np.any(is_known & (first_codes != second_codes)):
            return False
        shares_bases = shares_bases or bool(is_known.any())
    return shares_bases


def _masked_versions(new: Challenge, neighbour: Challenge, contigs: set[str]) -> list[str]:
    """Those `contigs` whose sequences in the two challenges differ only by Ns, as after hard-masking."""
    same_length = {name for name in contigs if new.contig_lengths[name] == neighbour.contig_lengths[name]}
    if not same_length:
        return []
    with scratch(np.uint8, new.folder) as new_store, scratch(np.uint8, new.folder) as neighbour_store:
        new_genome = JoinedGenome(read_contigs(new.genome_file, same_length), new_store)
        neighbour_genome = JoinedGenome(read_contigs(neighbour.genome_file, same_length), neighbour_store)
        return [name for name in same_length if _agree_where_known(new_genome, neighbour_genome, name)]


def _fingerprints_of_pair(new: PublicFiles, neighbour: PublicFiles) -> tuple[Fingerprints, Fingerprints]:
    """The contig fingerprints of `new` and of `neighbour`, for the contig lengths that both have.

    Contigs of the same name that differ only by Ns get the same fingerprint. If either challenge has no
    genome file, the contigs' names serve as fingerprints.
    """
    if not (new.challenge.genome_file.exists() and neighbour.challenge.genome_file.exists()):
        return new.names_as_fingerprints(), neighbour.names_as_fingerprints()
    # Equal sequences have equal lengths, so the genome of another species seldom needs to be read.
    lengths = set(new.challenge.contig_lengths.values()) & set(neighbour.challenge.contig_lengths.values())
    if not lengths:
        return {}, {}
    new_prints = new.fingerprints(lengths)
    neighbour_prints = neighbour.fingerprints(lengths)
    shared_names = new_prints.keys() & neighbour_prints.keys()
    differing = {name for name in shared_names if new_prints[name] != neighbour_prints[name]}
    for name in _masked_versions(new.challenge, neighbour.challenge, differing):
        new_prints[name] = neighbour_prints[name]
    return new_prints, neighbour_prints


def _check_pair(new: PublicFiles, neighbour: PublicFiles) -> None:
    """Raises if either challenge shows the reads on bases that the other tests on with a secret truth."""
    new_prints, neighbour_prints = _fingerprints_of_pair(new, neighbour)
    if not new_prints:
        return
    if neighbour.is_secret:
        _refuse_if_shown(neighbour, neighbour_prints, new, new_prints)
    if new.is_secret:
        _refuse_if_shown(new, new_prints, neighbour, neighbour_prints)


class NeighbourCheck:
    """Checks a new challenge against the other challenges in the public folder `root`.

    Contigs are matched by sequence, and by name only if a genome file is missing.
    """

    def __init__(self, new: PublicFiles, root: Path) -> None:
        self._new = new
        self._root = root
        self._passed: set[tuple[str, int]] = set()

    def _unchecked_neighbours(self) -> Iterator[Challenge]:
        """Yields the other challenges that are new, or have been replaced, since they last passed the check.

        A neighbour counts as passed once the caller asks for the next one without having raised.
        """
        for challenge_id in challenge_ids(self._root):
            neighbour = Challenge(challenge_id, self._root / challenge_id)
            if challenge_id == self._new.challenge.id or not neighbour.template_file("test").exists():
                continue
            version = (challenge_id, neighbour.template_file("test").stat().st_mtime_ns)
            if version not in self._passed:
                forget_inputs(neighbour.folder)  # Another process may have replaced it since the last check.
                yield neighbour
                self._passed.add(version)

    def check(self) -> None:
        """Raises if the new challenge would show a neighbour's secret truth, or the other way round."""
        for neighbour in self._unchecked_neighbours():
            files = PublicFiles(neighbour, _has_secret_truth(neighbour.folder))
            if files.is_secret or self._new.is_secret:
                _check_pair(self._new, files)

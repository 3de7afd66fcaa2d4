"""The one rule by which the contigs of reads, tracks, regions and arrays are found in the genome."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from urllib.parse import unquote

from epic_bench.errors import InputError

_MITOCHONDRION = "m"
_MITOCHONDRION_SPELLINGS = ("m", "mt", "mito")

log = logging.getLogger(__name__)


def _bare(name: str) -> str:
    """What all spellings of a name share: it is in lower case, without `chr` and GFF3's percent escapes."""
    bare = unquote(name).lower().removeprefix("chr")
    return _MITOCHONDRION if bare in _MITOCHONDRION_SPELLINGS else bare


class ContigNames:
    """A genome's contigs. A name is `in` them if it is a spelling of exactly one."""

    def __init__(self, contigs: Iterable[str]) -> None:
        self._exact: set[str] = set()
        self._by_bare_name = defaultdict(list)
        for contig in contigs:
            self._exact.add(contig)
            self._by_bare_name[_bare(contig)].append(contig)

    def __contains__(self, name: object) -> bool:
        return len(self.candidates(str(name))) == 1

    def candidates(self, name: str) -> list[str]:
        """The contig with exactly this name, or else all those of which it is another spelling."""
        if name in self._exact:
            return [name]
        return self._by_bare_name.get(_bare(name), [])


def match_contigs(
    path: Path,
    row_counts: Mapping[str, int],
    lengths: Mapping[str, int],
    stated_lengths: Mapping[str, int] = {},
    last_ends: Mapping[str, int] = {},
) -> dict[str, str]:
    """The genome's name for each contig of a file, if it has that contig. It warns of the others.

    Args:
        path: The file, for messages.
        row_counts: How many rows the file has on each of its contigs.
        lengths: The lengths of the genome's contigs.
        stated_lengths: The lengths that the file gives its contigs, if it does. Another assembly's raise.
        last_ends: How far the file's rows reach on each contig.
    """
    genome = ContigNames(lengths)
    names_by_contig: dict[str, str] = {}
    doubts = []
    for name in row_counts:
        contig = _only_candidate(path, name, genome)
        if contig is None:
            continue
        stated = stated_lengths.get(name, lengths[contig])
        if stated != lengths[contig]:
            fault = f"{path} gives {name} the length {stated}, but the genome gives it {lengths[contig]}."
            if name != contig and contig in stated_lengths:
                continue  # The file has the real one too, and this is of another genome, as a spike-in's.
            if stated <= last_ends.get(name, 0) + 1:
                doubts.append(fault)  # A file that was written without the genome ends with its last row.
            elif _bare(name) == _MITOCHONDRION:
                continue  # hg19 and GRCh37 differ in this contig alone.
            else:
                raise InputError(f"{fault} It is of another assembly, so make it again from this genome.")
        if contig in names_by_contig:
            raise InputError(
                f"{path} has both {names_by_contig[contig]} and {name} for {contig}. Spell it one way."
            )
        names_by_contig[contig] = name

    if row_counts and not names_by_contig:
        raise InputError(
            f"{path} shares no contig with the genome: it has {next(iter(row_counts))}, where the genome has "
            f"{next(iter(lengths))}. Are they of one assembly? If so, rename the contigs in one of them."
        )
    if doubts:
        log.warning("%s Are they of one assembly?", doubts[0])
    matched = {name: contig for contig, name in names_by_contig.items()}
    _warn_of_rows_left_out(path, {name: rows for name, rows in row_counts.items() if name not in matched})
    return matched


def _only_candidate(path: Path, name: str, genome: ContigNames) -> str | None:
    """The contig that a name in the file means, or None if the genome has none. Raises if it has two."""
    candidates = genome.candidates(name)
    if len(candidates) > 1:
        raise InputError(
            f"{path} says {name}, but the genome has {candidates[0]} and {candidates[1]}. Rename it."
        )
    return candidates[0] if candidates else None


def _warn_of_rows_left_out(path: Path, row_counts: Mapping[str, int]) -> None:
    """Warns if any of these contigs, which the genome lacks, has a row in the file."""
    with_rows = [name for name, rows in row_counts.items() if rows]
    if with_rows:
        message = "%s: %d rows on %d contigs that match none of the genome's, such as %s, are left out."
        log.warning(message, path, sum(row_counts.values()), len(with_rows), with_rows[0])

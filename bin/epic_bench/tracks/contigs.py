"""The one rule by which the contigs of reads, tracks, regions and arrays are found in the genome."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from urllib.parse import unquote

from epic_bench.errors import InputError

_MITOCHONDRION = ("m", "mt", "mito")

log = logging.getLogger(__name__)


def _bare(name: str) -> str:
    """GFF3 writes some characters as percent escapes."""
    bare = unquote(name).lower().removeprefix("chr")
    return "m" if bare in _MITOCHONDRION else bare


class ContigNames:
    """A genome's contigs, under any of their spellings."""

    def __init__(self, contigs: Iterable[str]) -> None:
        self._by_bare_name = defaultdict(list)
        for contig in contigs:
            self._by_bare_name[_bare(contig)].append(contig)

    def __contains__(self, name: object) -> bool:
        return len(self.candidates(str(name))) == 1

    def candidates(self, name: str) -> list[str]:
        alike = self._by_bare_name.get(_bare(name), [])
        return [name] if name in alike else alike


def match_contigs(
    path: Path,
    row_counts: Mapping[str, int],
    lengths: Mapping[str, int],
    stated_lengths: Mapping[str, int] = {},
    last_ends: Mapping[str, int] = {},
) -> dict[str, str]:
    """The genome's name for each contig of a file that it has. Its rows reach to `last_ends`."""
    genome, names, doubts = ContigNames(lengths), dict[str, str](), []
    for name in row_counts:
        contig, *others = genome.candidates(name) or [""]
        if others:
            raise InputError(f"{path} says {name}, but the genome has {contig} and {others[0]}. Rename it.")
        if contig and (stated := stated_lengths.get(name, lengths[contig])) != lengths[contig]:
            fault = f"{path} gives {name} the length {stated}, but the genome gives it {lengths[contig]}."
            if name != contig and contig in stated_lengths:  # As in a spike-in's genome.
                continue
            # A file written without the genome ends with its last row.
            if stated <= last_ends.get(name, 0) + 1:
                doubts.append(fault)
            elif _bare(name) == "m":  # hg19 and GRCh37 differ in this contig alone.
                continue
            else:
                raise InputError(f"{fault} It is of another assembly, so make it again from this genome.")
        if contig and names.setdefault(contig, name) != name:
            raise InputError(f"{path} has both {names[contig]} and {name} for {contig}. Spell it one way.")
    if row_counts and not names:
        raise InputError(
            f"{path} shares no contig with the genome: it has {next(iter(row_counts))}, where the genome has "
            f"{next(iter(lengths))}. Are they of one assembly? If so, rename the contigs in one of them."
        )
    if doubts:
        log.warning("%s Are they of one assembly?", doubts[0])
    matched = {name: contig for contig, name in names.items()}
    if unknown := {name: rows for name, rows in row_counts.items() if rows and name not in matched}:
        message = "%s: %d rows on %d contigs that match none of the genome's, such as %s, are left out."
        log.warning(message, path, sum(unknown.values()), len(unknown), next(iter(unknown)))
    return matched

"""Checks that the chosen end of a BAM's reads is where the RNA starts, by comparing it with the other ends.

An initiator is a purine after a pyrimidine. A quarter of all bases are initiators, but most true starts are.
So if another end of the reads has clearly more initiators than the chosen end, the choice is refused.

A *site* is a contig, a strand and a position, packed into one integer.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.initiator import MINUS, PLUS, classes_of
from epic_bench.errors import InputError
from epic_bench.reads.added_gs import AddedGs
from epic_bench.reads.read_end import READ_ENDS, ReadEnd, SiteFinder
from epic_bench.reads.reference import Reference
from epic_bench.reads.site_counts import MINUS_BIT, is_on_minus
from epic_bench.reads.thresholds import CLEAR_GAIN, REAL_SHARE, how_to_overrule

_STANDARD_ERRORS = 3
_LARGEST_VARIANCE = 0.25  # The largest p * (1 - p), where p is a share of initiators.


class _EndSites(NamedTuple):
    """For each distinct site of one end: whether it is an initiator, and whether it has several reads."""

    is_initiator: Array
    is_repeated: Array


def _sites_of_reads(
    upstream_end: ReadEnd, records: Sequence[Any], min_mapq: int, reference: Reference
) -> Array:
    """The site of `upstream_end` in each record that passes the filters, moved past any added Gs."""
    added_gs = AddedGs(reference)
    finder = SiteFinder(upstream_end, min_mapq, reference.contigs, added_gs)
    marked_sites = np.array(finder.sites(records), np.int64)
    site_per_read, _ = added_gs.clipped(marked_sites)
    return site_per_read


def _distinct_sites(site_per_read: Array, reference: Reference) -> _EndSites:
    """Whether each distinct site is an initiator, and whether it has several reads.

    A site counts once however many reads it has, or a few abundant RNAs would decide. Sites outside the
    genome are left out.
    """
    sites, reads = np.unique(site_per_read[reference.has_bases(site_per_read)], return_counts=True)
    before, base, after = reference.around(sites, flank=1).T
    own_strand = np.where(is_on_minus(sites), MINUS, PLUS)
    return _EndSites(classes_of(before, base, after) & own_strand != 0, reads > 1)


def _share(is_initiator: Array) -> float:
    """The share of the sites that are initiators, or 0 if there are no sites."""
    return np.count_nonzero(is_initiator) / max(len(is_initiator), 1)


def _is_clearly_better(other: Array, chosen: Array) -> bool:
    """Whether the `other` end's sites are initiators clearly more often than the `chosen` end's.

    Each array has a bool for each site. The share in `other` must reach `REAL_SHARE`, and exceed that in
    `chosen` by more than both `CLEAR_GAIN` and `_STANDARD_ERRORS` standard errors.
    """
    variance = _LARGEST_VARIANCE * (1 / max(len(other), 1) + 1 / max(len(chosen), 1))
    least_gain = max(CLEAR_GAIN, _STANDARD_ERRORS * variance**0.5)
    return bool(_share(other) >= REAL_SHARE and _share(other) - _share(chosen) > least_gain)


def _remedy(best: ReadEnd) -> str:
    """The advice for the error message, when the `best` end has more initiators than the chosen end."""
    if best.is_upstream_end:
        return "Give those options."
    # The base before an initiator is an initiator of the other strand.
    return (
        "Give those options only if the protocol calls for them, because another cause looks the same and "
        "is more common: a base that the assay adds before the RNA's first, and that the aligner kept. Only "
        "a G is found and left out, and only if the BAM has the reads' bases. Trim or clip such a base."
    )


def _refuse_if_outdone(path: Path, chosen: ReadEnd, is_initiator: dict[ReadEnd, Array]) -> None:
    """Raises if another end has a clearly higher share of initiators than the `chosen` end.

    `is_initiator` has an array for each end, with a bool for each of that end's sites.
    """
    better = [end for end in READ_ENDS if _is_clearly_better(is_initiator[end], is_initiator[chosen])]
    if not better:
        return
    best = max(better, key=lambda end: _share(is_initiator[end]))
    raise InputError(
        f"{path}: {_share(is_initiator[chosen]):.0%} of the sites are initiators with {chosen.as_options()}, "
        f"but {_share(is_initiator[best]):.0%} with {best.as_options()}. {_remedy(best)} {how_to_overrule()}"
    )


def check_end(
    path: Path, chosen: ReadEnd, records: Sequence[Any], min_mapq: int, reference: Reference
) -> None:
    """Raises if another end of the reads has clearly more initiators than the `chosen` end.

    `records` are a sample of pysam records from the BAM at `path`. The ends are compared twice: on all sites,
    and on the sites with several reads.
    """
    aligned = [record for record in records if record.reference_end]
    by_end = {}
    for end in READ_ENDS:
        if end.is_upstream_end:
            site_per_read = _sites_of_reads(end, aligned, min_mapq, reference)
            by_end[end] = _distinct_sites(site_per_read, reference)
            # Added Gs are clipped for the other strand too, because there they look like initiators.
            # The XOR flips each site's strand.
            by_end[end.on_other_strand()] = _distinct_sites(site_per_read ^ MINUS_BIT, reference)
    of_all_sites = {end: sites.is_initiator for end, sites in by_end.items()}
    _refuse_if_outdone(path, chosen, of_all_sites)
    # A background of lone reads can drown the real sites.
    of_repeated_sites = {end: sites.is_initiator[sites.is_repeated] for end, sites in by_end.items()}
    _refuse_if_outdone(path, chosen, of_repeated_sites)

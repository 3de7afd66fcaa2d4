"""The usual ways to write right values in the wrong places, and whether undoing one would help."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from epic_bench.scoring.tally import Array

STRAND_NAMES = ("plus", "minus")
SWAPPED = "the strands swapped"
_SHIFTS = {shift: f"a shift of {shift:+d} base{'s' * (abs(shift) > 1)}" for shift in (-1, 1, -2, 2)}
_SWAP_ADVICE = "The plus strand comes first, then the minus strand."
_SHIFT_ADVICE = "Rows are 0-based with the end left out, and a value belongs to the first transcribed base."
_ORDER_ADVICE = "The minus strand ascends along the genome, just as the plus strand does."

# Undoing a slip must raise prauc, its excess over chance, and the positives' ranks by this much.
_PRAUC_GAIN, _EXCESS_GAIN, _STANDARD_ERRORS = 1.2, 1.5, 4
_FEW_LEVELS = 200


@dataclass(frozen=True)
class Layout:
    """The offsets on one strand at which rows start, and at which contigs do. Both end with its length."""

    row_offsets: Array
    contig_offsets: Array

    def moves(self, offsets: Array, strand: int, undo: bool = False) -> dict[str, Array]:
        """For each slip, where a file with it holds the values that belong at these offsets of one strand.

        With `undo`, where the values that it holds at these offsets belong.
        """
        length = int(self.row_offsets[-1])
        first, own = strand * length, offsets - strand * length
        moved = {SWAPPED: own + length - first}
        for shift, name in _SHIFTS.items():
            moved[name] = first + (own + (shift if undo else -shift)).clip(0, length - 1)
        within = {"": np.array([0, length]), " by contig": self.contig_offsets, " by row": self.row_offsets}
        for scope, edges in within.items() if strand else ():
            after = edges.searchsorted(own, "right")
            moved[f"the minus block reversed{scope}"] = first + edges[after - 1] + edges[after] - 1 - own
        return moved


def advice(slip: str) -> str:
    return _SWAP_ADVICE if slip == SWAPPED else _SHIFT_ADVICE if slip in _SHIFTS.values() else _ORDER_ADVICE


def _rough_prauc(levels: Array, positives: int, histogram: Array) -> float:
    """From a sample of the positives' levels."""
    gained = np.bincount(levels, minlength=len(histogram))[::-1] / len(levels)
    found = np.cumsum(gained) * positives
    return float(np.sum(gained * found / np.maximum(np.cumsum(histogram[::-1]), found).clip(1)))


def _percentiles(levels: Array, histogram: Array) -> Array:
    return np.asarray((np.cumsum(histogram) - histogram / 2)[levels] / max(histogram.sum(), 1))


def _is_clear_gain(gains: Array, blocks: Array) -> bool:
    """Neighbouring positives rise and fall together, so the standard error is taken over blocks."""
    residuals = np.bincount(blocks, gains - gains.mean())
    has_blocks = len(np.unique(blocks)) >= 10
    return has_blocks and bool(gains.sum() > _STANDARD_ERRORS * np.sqrt(np.sum(residuals**2)))


def slip_warning(
    strand: int,
    given: Array,
    moved: Mapping[str, Array],
    blocks: Array,
    positives: int,
    histograms: Sequence[Array],
) -> str | None:
    """`given` holds the levels of a sample of one strand's positives, and `moved` those under each slip."""
    if not len(given):
        return None
    own = histograms[strand]
    backgrounds = {slip: histograms[1 - strand] if slip == SWAPPED else own for slip in moved}
    praucs = {slip: _rough_prauc(moved[slip], positives, backgrounds[slip]) for slip in moved}
    slip = max(praucs, key=praucs.__getitem__)
    better, now, chance = praucs[slip], _rough_prauc(given, positives, own), positives / own.sum()
    gains = _percentiles(moved[slip], backgrounds[slip]) - _percentiles(given, own)
    if better < max(_PRAUC_GAIN * now, chance + _EXCESS_GAIN * (now - chance)) or not _is_clear_gain(
        gains, blocks
    ):
        return None
    return (
        f"The {STRAND_NAMES[strand]} strand would score far better with {slip}: "
        f"prauc about {better:.2g} instead of {now:.2g}. {advice(slip)}"
    )


def rounding_warning(histogram: Array) -> str | None:
    """Few values that crowd a decimal grid point to rounding. Few that lie apart may be all a model has."""
    used = np.flatnonzero(histogram)
    grid = max(step for step in (1, 10, 100, 1000, 10_000, 100_000) if not np.any(used % step))
    if len(used) >= _FEW_LEVELS or (used[-1] - used[0]) // grid >= 4 * len(used):
        return None
    return (
        f"There {'is' if len(used) == 1 else 'are'} only {len(used)} distinct value{'s' * (len(used) > 1)}, "
        "and ties cost both prauc and spearman. If rounding did that, spread the scores over all five "
        "decimals, as `epic-bench convert --rank-power` does."
    )

"""Probes that show which bases a network's values belong to, and which of them a tile's edges spoil."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

import numpy as np

from epic_bench.array_types import Array

_FEWEST_VALUES = 16  # on a strand; fewer can agree by chance
_SMALL_BINS = 32
_NEAR_SIZE = 0.1  # as a share of a bin; smooth outputs nearly fit a size that is so far off
_CHANGED_BASES, _FEWEST_MOVES = 64, 8
# Mismatches are 1 less a correlation.
_EXACT, _CLOSE, _NEAR, _UNRELATED = 1e-6, 0.01, 0.5, 0.7
_NEAR_MOVE = 0.1  # as a share of the output's length; chance gives a third
_FAR_BASES = 40  # A TATA box, the furthest of the core promoter's motifs, lies about 30 from its start.
_ROUNDING = 1e-4  # as a share of the values' spread

_Repair = Callable[[Array], Array]


class Geometry(NamedTuple):
    """One way to read a profile, in which each strand has `bins` values."""

    bin_size: int
    joined_strands: bool
    bins: int

    @property
    def bases(self) -> int:
        return self.bins * self.bin_size

    @property
    def is_round(self) -> bool:
        """Whether pooling by 2, 3 and 5 can give its bins."""
        return 30**24 % self.bin_size == 0

    def strands(self, profile: Array) -> Array:
        return profile.reshape(len(profile), -1, self.bins)


def possible_layouts(rows: int, values: int, input_length: int) -> list[Geometry]:
    """All that fit in the input, with the likeliest first."""
    halves = (1, 2) if rows == 1 and values % 2 == 0 else (1,)
    layouts = [
        Geometry(size, parts == 2, values // parts)
        for parts in halves
        for size in range(1, input_length * parts // values + 1)
    ]
    return sorted(layouts, key=_likelihood)


def overhanging_layouts(rows: int, values: int, input_length: int) -> list[Geometry]:
    """Those whose last bin is not full, as pooling with padding leaves it."""
    longer = possible_layouts(rows, values, input_length + values)
    return [each for each in longer if each.bases - each.bin_size < input_length < each.bases]


def minus_turned(strands: Array) -> Array:
    """Undoes a second strand that runs from 5' to 3'."""
    return np.hstack([strands[:, :1], strands[:, 1:, ::-1]])


def pairs_parted(strands: Array) -> Array:
    """Undoes values that alternate between the strands, as flattening (length, 2) leaves them."""
    return strands.reshape(len(strands), strands.shape[2], -1).swapaxes(1, 2)


def _likelihood(layout: Geometry) -> tuple[bool, bool, Geometry]:
    """The likeliest sort first: powers of two, and then round bins."""
    return 2**24 % layout.bin_size > 0, not layout.is_round, layout


def _clear_winner(errors: dict[Geometry, float], limit: float) -> Geometry | None:
    best, *others = sorted(errors, key=errors.__getitem__)
    is_clear = errors[best] < limit and all(errors[other] > 2 * errors[best] for other in others)
    return best if is_clear else None


def _centre(values: Array, width: int) -> Array:
    return values[..., (values.shape[-1] - width) // 2 :][..., :width]


def _power_of_two(limit: int) -> int:
    return 1 << limit.bit_length() - 1


def _extent(is_spoiled: Array, longest_gap: int) -> int:
    """How far the spoiled values reach from the start."""
    places = np.concatenate([[0], np.flatnonzero(is_spoiled[: len(is_spoiled) // 2]) + 1])
    is_last = np.diff(places, append=np.inf) > longest_gap
    return int(places[is_last][0])


def _disagreement(tiles: Iterable[Array], width: int) -> tuple[float, Array]:
    # A tile's values may share a factor or a term, as those of a softmax do.
    first, moved = (each - _centre(each, width).mean(axis=2, keepdims=True) for each in tiles)
    wanted, found = (_centre(each, width).std(axis=2, keepdims=True) for each in (first, moved))
    factors = np.divide(wanted, found, out=np.ones_like(found), where=found > _ROUNDING * first.std())
    errors = np.sqrt(np.square(first - moved * factors).mean(axis=(0, 1))) / (first.std() or 1)
    return float(_centre(errors, width).max()), errors


class Prober:
    """`run` takes rows of codes, and gives their profiles."""

    def __init__(self, run: Callable[[Array], Array], input_length: int, values: int) -> None:
        self._run, self._length = run, input_length
        self._spread = np.linspace(0, input_length - 1, _CHANGED_BASES).astype(int)
        count = 8 if values >= 256 else 32
        self._codes = np.random.default_rng(0).integers(0, 4, (count, 2 * input_length), np.uint8)
        self.profiles_at = cache(lambda shift: run(self._codes[:, shift:][:, :input_length]).astype(float))

    def _moved(self, layout: Geometry, step: int, repair: _Repair = np.asarray) -> tuple[Array, Array]:
        """The same bases' values in a tile and in one that is moved by so many bins."""
        first, moved = (repair(layout.strands(self.profiles_at(at))) for at in (0, step * layout.bin_size))
        return first[..., step:], moved[..., :-step]

    def _mismatch(self, layout: Geometry, repair: _Repair = np.asarray) -> float:
        """Of the worse strand, at the centre. If that is where two strands meet, the values are unrelated."""
        step = _power_of_two(layout.bins // 3)  # Most pooling layers then see the same windows.
        tiles = self._moved(layout, step, repair)
        first, moved = (_centre(each - each.mean(axis=0), step) for each in tiles)
        first, moved = (each - each.mean(axis=2, keepdims=True) for each in (first, moved))
        spreads = first.std(axis=(0, 2)) * moved.std(axis=(0, 2))
        correlations = (first * moved).mean(axis=(0, 2))[spreads > 0] / spreads[spreads > 0]
        return float(1 - min(correlations, default=0))

    def _try(self, layouts: Iterable[Geometry], errors: dict[Geometry, float], enough: float) -> None:
        """Adds their mismatches to `errors`, until one is small `enough`. Each costs a batch."""
        for layout in layouts:
            if min(errors.values(), default=1) < enough:
                return
            error = self._mismatch(layout)
            # Each half of one strand moves with the tile too, so only a break between them shows two.
            whole = errors.get(Geometry(layout.bin_size, False, 2 * layout.bins), np.inf)
            if not (layout.joined_strands and whole < min(_UNRELATED, max(10 * error, _CLOSE))):
                errors[layout] = error

    def _by_moving_the_tile(self, layouts: list[Geometry]) -> Geometry | None:
        errors: dict[Geometry, float] = {}
        likely = [each for each in layouts if each.is_round or each.bin_size < _SMALL_BINS]
        self._try(likely or layouts, errors, _CLOSE)
        if errors[best := min(errors, key=errors.__getitem__)] < _UNRELATED:
            near = [each for each in layouts if abs(each.bin_size / best.bin_size - 1) <= _NEAR_SIZE]
            self._try(near, errors, _EXACT)
        return _clear_winner(errors, _NEAR)

    def _moves(self, places: Array) -> Array:
        """How much a change of each of these bases moves every value."""
        codes = np.tile(self._codes[0, : self._length], (len(places), 1))
        codes[np.arange(len(places)), places] ^= 1
        moves = self._run(codes) - self.profiles_at(0)[0]
        moves -= np.median(moves, axis=2, keepdims=True)  # A softmax moves all alike.
        return np.asarray(np.abs(moves))

    def _distances(self, layout: Geometry, places: Array, moves: Array) -> Array:
        """From each changed base within the output to the value that it moves most, on each strand."""
        strands, offsets = layout.strands(moves), places[:, None] - (self._length - layout.bases) / 2
        counts = (offsets >= 0) & (offsets < layout.bases)
        counts = counts & (strands.max(axis=2) > _ROUNDING * self.profiles_at(0).std())
        return np.asarray(((strands.argmax(axis=2) + 0.5) * layout.bin_size - offsets)[counts])

    def _by_changing_bases(self, layouts: list[Geometry]) -> Geometry | None:
        """The layout under which the value that a changed base moves most lies near that base."""
        moves, errors = self._moves(self._spread), {}
        for layout in layouts:
            distances = np.abs(self._distances(layout, self._spread, moves))
            errors[layout] = distances.mean() / layout.bases if len(distances) >= _FEWEST_MOVES else 1
        return _clear_winner(errors, _NEAR_MOVE)

    def layout(self, layouts: list[Geometry]) -> Geometry | None:
        """The one that the network follows, if that is clear."""
        layouts = sorted((each for each in layouts if each.bins >= _FEWEST_VALUES), key=_likelihood)
        return (self._by_moving_the_tile(layouts) or self._by_changing_bases(layouts)) if layouts else None

    def off_centre(self, layout: Geometry) -> int:
        """By how many bases the output lies downstream of the input's centre, or 0 unless that is clear."""
        if (margin := (self._length - layout.bases) // 2) <= _FAR_BASES:
            return 0
        places = margin + np.linspace(layout.bases / 4, 3 * layout.bases / 4, 2 * _FEWEST_MOVES).astype(int)
        if len(distances := self._distances(layout, places, self._moves(places))) < _FEWEST_MOVES:
            return 0
        low, middle, high = np.percentile(distances, [10, 50, 90])
        if max(low, -high) <= _FAR_BASES + layout.bin_size:
            return 0
        # A motif may act from afar. But only an uneven cut leaves more of the input unused at one end.
        used = self._spread[self._moves(self._spread).any(axis=(1, 2))]
        unused = used.min(initial=self._length) - (self._length - used.max(initial=0))
        return round(-middle) if unused * np.sign(-middle) > _FAR_BASES else 0

    def needs(self, repair: _Repair, layout: Geometry) -> bool:
        """Whether the values move with the tile only once they are repaired."""
        if layout.bins < _FEWEST_VALUES or (mismatch := self._mismatch(layout)) < _NEAR:
            return False
        return self._mismatch(layout, repair) < min(mismatch, _UNRELATED) / 2

    def _edge_errors(self, layout: Geometry, step: int) -> tuple[float, Array]:
        """How far two tiles disagree at worst in the centre of the bases that they share, and at each."""
        tiles, width = self._moved(layout, step), max(layout.bins // 16, 4)
        found = _disagreement(tiles, width)
        # Among rates, a few peaks would hold all the error.
        is_rough = 3 * found[0] > _ROUNDING and np.min(tiles) > 0
        return _disagreement(np.log(tiles), width) if is_rough else found

    def crop(self, layout: Geometry) -> int:
        """The bases at either end whose values depend on where the tile ends."""
        if (bins := layout.bins) < _FEWEST_VALUES:
            return 0
        at_centre, errors = self._edge_errors(layout, _power_of_two(bins // 8))
        # A network that pools by 5, say, agrees with itself only after a step of whole windows.
        for step in (bins // parts for parts in range(10, 3, -1) if bins % parts == 0):
            if 3 * at_centre > _ROUNDING and (found := self._edge_errors(layout, step))[0] < at_centre / 2:
                at_centre, errors = found
        # Where the centre does not agree exactly, a lone error far from the edge is only more of that.
        limit, step = max(3 * at_centre, _ROUNDING), bins - len(errors)
        gap = max(len(errors) // 16, 2) if limit > _ROUNDING else len(errors)
        spoiled = max(_extent(errors > limit, gap), _extent(errors[::-1] > limit, gap))
        if not spoiled:
            return 0
        # With whole windows cropped, they lie on the same bases in every tile.
        divisors = (each for each in range(1, step + 1) if step % each == 0)
        window = next(each for each in divisors if self._edge_errors(layout, each)[0] <= limit)
        rounded = spoiled + -spoiled % window
        return layout.bin_size * (rounded if 2 * rounded < bins else spoiled)

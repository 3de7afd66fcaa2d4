"""A `Model` that has been probed, and how a sequence is tiled and encoded for it."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.encoding import COMPLEMENT_CODES, encode
from epic_bench.challenge.genome import base_codes
from epic_bench.errors import EpicBenchError, ModelError, one_line
from epic_bench.models.geometry import (
    Geometry,
    Prober,
    minus_turned,
    overhanging_layouts,
    pairs_parted,
    possible_layouts,
)
from epic_bench.models.heads import Heads, log_rates, run_heads
from epic_bench.models.model import FileModel, Model

_LARGEST_BATCH, _BATCH_BASES = 64, 1 << 18
# As shares of a value and of the values' spread. A GPU's rounding stays below them, and dropout does not.
_STEADY = 1e-3, 1e-2
_MOST_SHOWN = 8
_NEGATIVE_WEIGHT = 0.1  # Less is a linear last layer's noise around 0.
_MISARRANGED = {
    minus_turned: "Its second strand runs from 5' to 3'. Give both strands in the input's order.",
    pairs_parted: "Its values alternate between the strands. Leave (batch, length, 2) in that shape.",
}


def _sums_to_one(strands: Array) -> bool:
    """In every tile or on every strand, as shares or as their logarithms."""
    forms = (strands, np.exp(strands.clip(max=1)))
    return any(np.allclose(each.sum(axes), 1, atol=2e-3) for each in forms for axes in (2, (1, 2)))


class Network:
    """Tiles start at multiples of `output_length`, which is what is left of the output after its crop."""

    def __init__(self, model: Model) -> None:
        self.model, self.name, self.input_length = model, model.name, model.input_length
        self.batch_size = int(
            model.batch_size or np.clip(_BATCH_BASES // self.input_length, 1, _LARGEST_BATCH)
        )
        self._swaps_axes = False
        if model.channels and not self._is_clear():
            self._swaps_axes = True
            self._swaps_axes = self._is_clear()
        profile, total = self._first_run()
        self._shape = profile.shape[1:]
        prober = Prober(lambda codes: self._run(codes).profile, self.input_length, self._shape[1])
        self._profile_scale, faults = None, []
        if total is not None:
            values = prober.profiles_at(0)
            self._profile_scale = model.scale or ("log" if values.min() < 0 else None)
            if (
                model.scale == "linear"
                and -values.clip(max=0).sum() > _NEGATIVE_WEIGHT * values.clip(0).sum()
            ):
                faults.append(
                    "Much of its profile is negative, so it holds no weights for scale=linear. If it holds "
                    "logits, give the logarithm of the total, and state scale=log. If it is noise, clip it."
                )
            if not self._profile_scale:
                faults.append(
                    "Its profile has no negative value, so it may hold weights or logits. State the setting "
                    "scale=linear for weights and a total of reads, or scale=log for logits and a log total."
                )
        try:
            self._layout = layout = self._find_layout(prober)
        except ModelError as fault:
            faults.append(str(fault))
        if faults:
            raise ModelError(f"{self.name} cannot be read. {' '.join(faults)}")
        self._crop = prober.crop(layout) if model.crop is None else model.crop
        self.output_length = layout.bases - 2 * self._crop
        self.margin = (self.input_length - self.output_length) // 2
        self.scale = model.scale if total is None else "log"
        strands = layout.strands(profile).shape[1]
        self._needs_reverse = strands == 1 or model.average_orientations
        if self.output_length <= 0:
            raise ModelError(f"A crop of {self._crop} leaves nothing of {self.name}'s {layout.bases} bases.")
        if strands == 1 and (model.average_orientations or (total is not None and total.shape[1] > 1)):
            needing = "average_orientations" if model.average_orientations else "a total for each strand"
            raise ModelError(f"{self.name} gives one strand, but {needing} needs both.")
        if total is None and layout.bins > 1 and _sums_to_one(layout.strands(prober.profiles_at(0))):
            raise ModelError(
                f"{self.name}'s values sum to 1 in every tile, or are logarithms of such shares, so tiles "
                "cannot be compared. Give its total too, as a second output."
            )

    def _run(self, codes: Array) -> Heads:
        batches = (codes[at : at + self.batch_size] for at in range(0, len(codes), self.batch_size))
        heads = [
            run_heads(self.model, encode(each.copy(), self.model.encoding), self._swaps_axes)
            for each in batches
        ]
        if len({each.profile.shape[1:] for each in heads}) > 1:
            raise ModelError(f"{self.name} gave one shape for some batches, and another for others.")
        profiles, totals = zip(*heads, strict=True)
        return Heads(np.concatenate(profiles), None if totals[0] is None else np.concatenate(totals))

    def _is_clear(self) -> bool:
        """Whether probes find a layout. Among many channels, only that shows which axis has the bases."""
        try:
            rows, values = self._first_run().profile.shape[1:]
        except ModelError:
            return False
        prober = Prober(lambda codes: self._run(codes).profile, self.input_length, values)
        return prober.layout(possible_layouts(rows, values, self.input_length)) is not None

    def _first_run(self) -> Heads:
        """A sequence must get the same finite values again, and beside any other."""
        codes = np.random.default_rng(1).integers(0, 4, (2, self.input_length), np.uint8)
        try:
            first = self._run(codes)
        except (EpicBenchError, MemoryError):
            raise
        except Exception as fault:
            given = encode(codes[: self.batch_size], self.model.encoding)
            raise ModelError(
                f"{self.name} failed on {given.dtype} of the shape {given.shape}, with "
                f"{one_line(repr(fault), 400)}. Check its input_length and its encoding."
            ) from fault
        if not all(np.isfinite(each).all() for each in first if each is not None):
            raise ModelError(
                f"{self.name} gave NaN or infinity for a random sequence. Values must be finite."
            )
        causes = {
            "twice. Dropout": codes,
            "in two batches. Batch normalisation": codes * np.array([[1], [0]], np.uint8),
        }
        for cause, batch in causes.items():
            for before, again in zip(first, self._run(batch), strict=True):
                if (
                    before is not None
                    and again is not None
                    and not np.allclose(again[0], before[0], _STEADY[0], _STEADY[1] * before.std(dtype=float))
                ):
                    raise ModelError(
                        f"{self.name} gave different values for one sequence {cause} in training mode is the "
                        "likely cause. Give a PyTorch module itself, or run or export it in evaluation mode."
                    )
        return first

    def _find_layout(self, prober: Prober) -> Geometry:
        model, (rows, values) = self.model, self._shape
        layouts, overhanging = (
            [
                each
                for each in listed(rows, values, self.input_length)
                if model.bin_size in (None, each.bin_size)
                and model.joined_strands in (None, each.joined_strands)
            ]
            for listed in (possible_layouts, overhanging_layouts)
        )
        # What would be assumed without the probes: the stated length, or else what is stated and no more.
        plain = [each for each in layouts if each.bin_size == (model.bin_size or 1)]
        if model.output_length:
            assumed = [each for each in plain if model.output_length in (each.bases, values)]
        else:
            assumed = plain if (model.bin_size, model.joined_strands) != (None, None) else []
        probed = prober.layout(layouts + overhanging) if overhanging or len(layouts) > 1 else None
        found = probed or next(iter(layouts if len(layouts) == 1 else assumed), None)
        gives = f"For {self.input_length:,} bases, it gives {rows} x {values:,} values"
        if probed and probed in overhanging:
            raise ModelError(
                f"{gives}, in bins of {probed.bin_size} that reach past the input's end. Give it an input "
                f"length that is a multiple of {probed.bin_size}."
            )
        if not layouts:
            raise ModelError(f"{gives}, which do not fit into them, given bin_size and joined_strands.")
        suspects = [probed] if probed else [*assumed, *layouts[:_MOST_SHOWN]]
        for repair, fault in _MISARRANGED.items():
            if any(prober.needs(repair, each) for each in suspects):
                raise ModelError(fault)
        if not found:
            fitting = [
                f"bin_size={each.bin_size}{' with joined_strands=true' * each.joined_strands} "
                f"({each.bases:,} bases)"
                for each in layouts[:_MOST_SHOWN]
            ]
            raise ModelError(
                f"{gives}, and probes cannot tell which bases they belong to, as behind a dense last layer. "
                f"State the settings that are right. These would fit: {'; '.join(fitting)}."
            )
        if model.output_length not in (None, found.bases, values):
            raise ModelError(
                f"{gives}, for {found.bases:,} bases, but output_length is {model.output_length:,}."
            )
        if (self.input_length - found.bases) % 2:
            raise ModelError(
                f"{gives}, for {found.bases:,} bases, which cannot lie in the exact centre. Drop a value at "
                "one end."
            )
        if not assumed and (shift := prober.off_centre(found)):
            raise ModelError(
                f"{gives}, which seem to lie {abs(shift):,} bases {'after' if shift > 0 else 'before'} the "
                "centre. Cut as many values from each end. If they do lie in the centre, state bin_size="
                f"{found.bin_size}."
            )
        return found

    def describe(self) -> dict[str, Any]:
        """What was stated and what the probes found. `scale` is that of the raw scores."""
        described = {
            "input_length": self.input_length,
            "output_length": self.output_length,
            "crop": self._crop,
            "bin_size": self._layout.bin_size,
            "joined_strands": self._layout.joined_strands,
            "channels": self.model.channels and list(self.model.channels),
            "profile_scale": self._profile_scale,
            "scale": self.scale,
            "encoding": self.model.encoding,
            "average_orientations": self.model.average_orientations,
        }
        return described | {"provider": self.model.provider if isinstance(self.model, FileModel) else None}

    def inputs(self, letters: bytes | bytearray, starts: Iterable[int]) -> list[Array]:
        """The batch for the tiles whose outputs begin at `starts`, and if needed its reverse complement."""
        length, firsts = self.input_length, (start - self.margin for start in starts)
        tiles = ((b"N" * -at + letters[max(at, 0) : at + length]).ljust(length, b"N") for at in firsts)
        codes = base_codes(b"".join(tiles), 0).reshape(-1, length)
        reverse = [COMPLEMENT_CODES.take(codes[:, ::-1])] if self._needs_reverse else []
        return [encode(each, self.model.encoding) for each in (codes, *reverse)]

    def _scores(self, batch: Array) -> Array:
        profile, total = run_heads(self.model, batch, self._swaps_axes)
        if profile.shape[1:] != self._shape:
            raise ModelError(
                f"{self.name} gave the shape {self._shape} at first, and then {profile.shape[1:]}."
            )
        strands = self._layout.strands(profile)
        return strands if total is None else log_rates(strands, total, self._profile_scale)

    def both_strands(self, inputs: list[Array]) -> Array:
        """The raw scores as (tiles, 2, `output_length`), plus then minus, ascending."""
        values = self._scores(inputs[0])
        if len(inputs) > 1:
            reverse = self._scores(inputs[1])[:, ::-1, ::-1]
            values = values / 2 + reverse / 2 if values.shape[1] == 2 else np.hstack([values, reverse])
        if self._layout.bin_size > 1:
            values = values.repeat(self._layout.bin_size, axis=2)
        return values[..., self._crop :][..., : self.output_length]

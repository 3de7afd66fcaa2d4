"""The raw values that wait beside an output until its submission is written.

They lie in the folder `.OUTPUT.unfinished`. Every run that predicts something, be it a shard or a whole run,
adds a subfolder of its own, and only appends to the files in it. So no two machines ever write one file, and
a run that is killed spoils at most its last answer. A subfolder holds:

- `origin.json`: the model and the challenge that the values belong to.
- `plus` and `minus`: each strand's values, in the order in which they were answered.
- `journal`: for each answer, its offsets in the template, its place in those two files, and a checksum.

An *offset* is an index into one strand of the template, and an *answer* is both strands' values for a range
of offsets. Ranges are half-open: `last` is excluded. Nothing in the folder depends on a batch size or on a
number of shards.
"""

import bisect
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

import numpy as np
from isal.isal_zlib import crc32

from epic_bench.array_types import Array
from epic_bench.errors import InputError
from epic_bench.prediction.source import Answer
from epic_bench.storage.documents import load_json, write_json
from epic_bench.storage.outputs import writing
from epic_bench.storage.store import PIECE_VALUES

FORMAT = {"format": "epic-bench-unfinished-prediction", "version": 3}
STRAND_FILES = ("plus", "minus")
JOURNAL_ENTRY = np.dtype(
    [
        ("first", "<i8"),  # the answer's first offset
        ("last", "<i8"),  # the offset after its last
        ("place", "<i8"),  # how many values come before it in each strand's file
        ("seconds", "<f4"),  # how long the run had taken by then
        ("checksum", "<u4"),  # detects values that a crash has damaged
    ]
)
# No genome is this long, so a journal's entry that says otherwise is garbled.
_MOST_OFFSETS = 2**48


def _checksum(answer: Answer) -> int:
    """Returns the CRC-32 of an answer's values, seeded with its first offset."""
    return int(crc32(answer.values, answer.first % 2**32))


@dataclass(frozen=True)
class Stretch:
    """Where the values of the offsets from `first` up to `last` are stored.

    They lie in the strand files of the run's `folder`, from the index `place` on.
    """

    first: int
    last: int
    place: int
    folder: Path
    dtype: np.dtype[Any]

    def clipped(self, first: int, last: int) -> "Stretch":
        """Returns the part of this stretch within the offsets `first` up to `last`, which must overlap it."""
        first = max(first, self.first)
        return replace(self, first=first, last=min(last, self.last), place=self.place + first - self.first)

    def read(self, strand_file: str) -> Array:
        """Its values on the strand `plus` or `minus`."""
        path = self.folder / strand_file
        count = self.last - self.first
        values = np.fromfile(path, self.dtype, count, offset=self.place * self.dtype.itemsize)
        if len(values) < count:
            raise InputError(f"{path} was cut short while it was in use. Run the same again.")
        return values

    def read_both(self) -> Array:
        """Its values, as a row for plus and a row for minus."""
        return np.stack([self.read(strand_file) for strand_file in STRAND_FILES])


def add_stretch(stretches: list[Stretch], new: Stretch) -> None:
    """Appends `new` to one run's stretches, or merges it into the last stretch.

    The two are merged if they are adjacent both in their offsets and in the strand files.
    """
    if stretches:
        latest = stretches[-1]
        if latest.last == new.first and latest.place + latest.last - latest.first == new.place:
            stretches[-1] = replace(latest, last=new.last)
            return
    stretches.append(new)


class KeptValues:
    """The stretches of any runs, as one set of values. In an overlap, the stretch that begins first wins."""

    def __init__(self, stretches: Iterable[Stretch]) -> None:
        self._stretches: list[Stretch] = []
        reached = 0
        for stretch in sorted(stretches, key=lambda each: each.first):
            if stretch.last > reached:
                self._stretches.append(stretch.clipped(reached, stretch.last))
                reached = stretch.last
        self._lasts = [stretch.last for stretch in self._stretches]

    def within(self, first: int, last: int) -> Iterator[Stretch]:
        """The parts of the stretches that lie between two offsets, in order."""
        index = bisect.bisect_right(self._lasts, first)
        while index < len(self._stretches) and self._stretches[index].first < last:
            yield self._stretches[index].clipped(first, last)
            index += 1

    def count_in_spans(self, edges: Array) -> Array:
        """Returns how many offsets of each span have a value. Span `i` is `edges[i]` up to `edges[i + 1]`."""
        if not self._stretches:
            return np.zeros(len(edges) - 1, np.int64)
        firsts = np.array([stretch.first for stretch in self._stretches])
        lengths = np.array(self._lasts) - firsts
        before_stretch = np.cumsum(lengths) - lengths
        # The kept offsets before an edge are those of all earlier stretches, plus the part `passed` of the
        # `latest` stretch that begins at or before the edge. An edge before every stretch gets stretch 0,
        # with 0 passed.
        latest = np.maximum(firsts.searchsorted(edges, "right") - 1, 0)
        passed = np.clip(edges - firsts[latest], 0, lengths[latest])
        kept_before_edges: Array = before_stretch[latest] + passed
        return np.diff(kept_before_edges)

    def in_template_order(self, strand_length: int) -> Iterator[Array]:
        """All plus values and then all minus values, in pieces that do not depend on how they were kept."""
        for strand_file in STRAND_FILES:
            for first in range(0, strand_length, PIECE_VALUES):
                stretches = self.within(first, first + PIECE_VALUES)
                parts = [stretch.read(strand_file) for stretch in stretches]
                yield parts[0] if len(parts) == 1 else np.concatenate(parts)


class KeptRun:
    """What one earlier or simultaneous run has kept in its subfolder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # A run that was killed may have left a part of an entry at the end.
        written = (folder / "journal").read_bytes()
        entries = np.frombuffer(written, JOURNAL_ENTRY, len(written) // JOURNAL_ENTRY.itemsize)
        is_in_order = (entries["first"] >= 0) & (entries["first"] < entries["last"])
        is_sound = is_in_order & (entries["last"] < _MOST_OFFSETS) & (entries["place"] >= 0)
        self.journal = entries[is_sound]
        self.has_garbled_entries = not is_sound.all()

    def entries_within(self, first: int, last: int) -> Array:
        """Returns the journal's entries whose answers overlap the offsets `first` up to `last`."""
        return self.journal[(self.journal["first"] < last) & (self.journal["last"] > first)]

    def origin(self) -> dict[str, Any] | None:
        """Returns the run's `origin.json`, or None if that is missing, damaged or of another version."""
        try:
            stored = load_json(self.folder / "origin.json")
        except (InputError, FileNotFoundError):
            return None
        if isinstance(stored, dict) and FORMAT.items() <= stored.items():
            return stored
        return None

    def intact_answer(self, entry: Any, dtype: np.dtype[Any]) -> tuple[Stretch, Answer] | None:
        """Returns a journal entry's stretch and values, or None if the values are cut short or damaged."""
        stretch = Stretch(int(entry["first"]), int(entry["last"]), int(entry["place"]), self.folder, dtype)
        needed_bytes = (stretch.place + stretch.last - stretch.first) * dtype.itemsize
        if needed_bytes > self._strand_bytes():
            return None
        answer = Answer(stretch.first, stretch.read_both())
        if _checksum(answer) != entry["checksum"]:
            return None
        return stretch, answer

    def _strand_bytes(self) -> int:
        """Returns the size of the shorter of the two strands' files, or 0 if either is missing."""
        try:
            return min((self.folder / name).stat().st_size for name in STRAND_FILES)
        except FileNotFoundError:
            return 0


def kept_runs(folder: Path) -> list[KeptRun]:
    """Returns the runs in the folder whose journal has at least one entry, sound or garbled."""
    runs = [KeptRun(journal.parent) for journal in sorted(folder.glob("run-*/journal"))]
    return [run for run in runs if len(run.journal) or run.has_garbled_entries]


class RunWriter:
    """Writes this run's answers to a new subfolder of `folder`, which is created at the first answer."""

    def __init__(self, folder: Path, origin: dict[str, Any]) -> None:
        self.stretches: list[Stretch] = []
        self._kept_folder = folder
        self._folder = folder / f"run-{os.urandom(8).hex()}"
        self._origin = origin
        self._began = time.monotonic()
        self._place = 0
        self._files: dict[str, IO[bytes]] = {}
        self._closing = ExitStack()

    @property
    def seconds(self) -> float:
        """How long this run has taken so far."""
        return time.monotonic() - self._began

    def _open(self) -> None:
        self._folder.mkdir(parents=True)
        write_json(self._folder / "origin.json", FORMAT | self._origin)
        for name in (*STRAND_FILES, "journal"):
            self._files[name] = self._closing.enter_context((self._folder / name).open("xb"))

    def _append(self, name: str, values: Array) -> None:
        self._files[name].write(values.data)
        self._files[name].flush()

    def keep(self, answer: Answer) -> None:
        """Appends an answer. Its journal entry is written last, so that no entry precedes its values."""
        entry = (answer.first, answer.last, self._place, self.seconds, _checksum(answer))
        with writing(f"The predicted values in {self._kept_folder}"):
            if not self._files:
                self._open()
            for name, values in zip(STRAND_FILES, answer.values, strict=True):
                self._append(name, values)
            self._append("journal", np.array([entry], JOURNAL_ENTRY))
        stretch = Stretch(answer.first, answer.last, self._place, self._folder, answer.values.dtype)
        add_stretch(self.stretches, stretch)
        self._place += answer.last - answer.first

    def close(self) -> None:
        """Closes the files. A shared file system may only now say that it is full."""
        with writing(f"The predicted values in {self._kept_folder}"):
            self._closing.close()

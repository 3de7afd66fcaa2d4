"""Chooses the kept values that this run may use, and says why it drops any others.

Values that are dropped stay on disk until a submission has been written. So a run that is started with the
wrong model by mistake can be stopped again at no cost.

A *run* is one start of a prediction or of a shard, and *kept* values are those that runs stored on disk. An
*offset* is an index into one strand of the template, and a *span* is the offsets of one tile or window.
"""

import logging
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from epic_bench.array_types import Array
from epic_bench.errors import worded
from epic_bench.game.wire import MODEL_KEY
from epic_bench.prediction.identity import RoundingAllowance, differences
from epic_bench.prediction.kept_folder import holds_earlier_format
from epic_bench.prediction.kept_values import KeptRun, KeptValues, Stretch, add_stretch, kept_runs
from epic_bench.prediction.source import Answer, SpanPlan

# Every 16th span of a kept run is predicted again. In a long run the step grows, to keep to about 16 spans.
_RECHECKED_SPANS = 16

# The keys of a Predictor's help that are compared. Any other may hold the time or a host's name.
_LASTING_HELP = ("version", MODEL_KEY)

log = logging.getLogger(__name__)


def _with_lasting_help(source: dict[str, Any]) -> dict[str, Any]:
    """Returns a Predictor's record with only the `_LASTING_HELP` in its help, or a model's as it is."""
    if "predictor" not in source:
        return source
    predictor = source["predictor"]
    lasting = {key: value for key, value in predictor["help"].items() if key in _LASTING_HELP}
    return source | {"predictor": predictor | {"help": lasting}}


def _uncropped_length(model: dict[str, Any]) -> int:
    """Returns the bases that a network gives before its crop. `model` is its settings in a record."""
    return int(model["output_length"] + 2 * model["crop"])


def how_to_state_crop(crop: int) -> str:
    """Returns what the user would type to state this crop."""
    return worded(command=f"--set crop={crop}", python=f"the setting crop={crop}")


@dataclass(frozen=True)
class Origin:
    """The model and the challenge that a run's values belong to.

    `source` is the record of the model or Predictor. Its keys in `circumstances` are ignored when origins are
    compared. `challenge` has the checksums of the template and the genome, and `dtype` is the values' type.
    """

    source: dict[str, Any]
    circumstances: tuple[str, ...]
    challenge: dict[str, Any]
    dtype: np.dtype[Any]

    def as_json(self) -> dict[str, Any]:
        """The origin as it is kept with the values."""
        return {"source": self.source, "challenge": self.challenge, "dtype": self.dtype.str}

    def other_crop(self, kept: dict[str, Any]) -> int | None:
        """Returns the crop of the stored origin `kept` if it differs from this one in that alone, or None."""
        ignored = (*self.circumstances, "crop", "output_length")
        current = self.as_json()
        stored = {key: kept.get(key) for key in current}
        if "model" not in self.source or differences(stored, current, ignored):
            return None
        model = self.source["model"]
        kept_model = kept["source"]["model"]
        if kept_model["crop"] == model["crop"] or _uncropped_length(kept_model) != _uncropped_length(model):
            return None
        return int(kept_model["crop"])

    def mismatch(self, kept: dict[str, Any]) -> str | None:
        """Returns how the stored origin `kept` differs from this origin, or None if they match.

        The text completes a warning that begins "The values ...", as in "are of another challenge".
        """
        keys = differences(kept.get("challenge"), self.challenge)
        if keys:
            return f"are of another challenge (it differs in: {keys})"
        crop = self.other_crop(kept)
        if crop is not None:
            return (
                f"were made with crop={crop}, and this run has crop={self.source['model']['crop']} (to use "
                f"them, give every run {how_to_state_crop(crop)})"
            )
        kept_source = _with_lasting_help(kept.get("source", {}))
        keys = differences(kept_source, _with_lasting_help(self.source), self.circumstances)
        if keys:
            return f"are of another model or setting (it differs in: {keys})"
        if kept.get("dtype") != self.dtype.str:
            return "are of another model or setting (it differs in its precision)"
        return None


@dataclass
class UsableRun:
    """The intact values of a kept run whose record matches the current run's.

    `source` is the kept run's record of the model, `seconds` the time that it took, and `highest_offset` the
    offset of its highest value.
    """

    source: dict[str, Any]
    seconds: float = 0
    stretches: list[Stretch] = field(default_factory=list)
    highest_offset: int = 0

    @property
    def positions(self) -> int:
        """How many values it has, on both strands."""
        return 2 * sum(stretch.last - stretch.first for stretch in self.stretches)


class _Recheck:
    """Compares a sample of one kept run's spans with what the model gives for them now."""

    def __init__(self, run: UsableRun, edges: Array) -> None:
        self.run = run
        self.agrees = True
        values = KeptValues(run.stretches)
        kept_spans = np.flatnonzero(values.count_in_spans(edges))
        step = max(len(kept_spans) // _RECHECKED_SPANS, _RECHECKED_SPANS)
        # The highest value is in the sample, since two models may agree on the flat rest.
        highest_span = edges.searchsorted(run.highest_offset, "right") - 1
        self.spans = np.unique([*kept_spans[::step], kept_spans[-1], highest_span])

        sampled = [
            part for span in self.spans for part in values.within(int(edges[span]), int(edges[span + 1]))
        ]
        self._sample = KeptValues(sampled)
        sampled_values = np.hstack([stretch.read_both() for stretch in sampled])
        self._allowance = RoundingAllowance(sampled_values, run.source)

    def compare(self, answer: Answer) -> None:
        """Sets `agrees` to False if a new answer differs from the kept values in the sample."""
        for stretch in self._sample.within(answer.first, answer.last):
            again = answer.values[:, stretch.first - answer.first : stretch.last - answer.first]
            if not self._allowance.explains(stretch.read_both(), again):
                self.agrees = False


def _count_positions(entries: Array) -> int:
    """Returns how many values these journal entries cover, on both strands together."""
    return 2 * int(np.sum(entries["last"] - entries["first"]))


def _intact_values(run: KeptRun, entries: Array, origin: dict[str, Any]) -> UsableRun:
    """Returns the values of those `entries` that pass their checksums. `origin` is the one `run` stored."""
    usable = UsableRun(origin["source"])
    highest = -np.inf
    for entry in entries:
        found = run.intact_answer(entry, np.dtype(origin["dtype"]))
        if found is None:
            continue
        stretch, answer = found
        add_stretch(usable.stretches, stretch)
        usable.seconds = float(entry["seconds"])
        by_offset = answer.values.max(axis=0)
        if by_offset.max() > highest:
            highest = by_offset.max()
            usable.highest_offset = answer.first + int(by_offset.argmax())
    return usable


def _runs_with_origin(
    folder: Path, origin: Origin, first: int, last: int, dropped: Counter[str]
) -> list[UsableRun]:
    """Returns the kept runs that have this `origin` and intact values in the offsets `first` up to `last`.

    Damaged values, and those of another origin, are counted in `dropped` under the reason.
    """
    runs = []
    for run in kept_runs(folder):
        kept_origin = run.origin()
        if kept_origin is None:
            dropped["are damaged, or of a later release"] += _count_positions(run.journal)
            continue
        reason = origin.mismatch(kept_origin)
        if reason:
            dropped[reason] += _count_positions(run.journal)
            continue
        entries = run.entries_within(first, last)
        usable = _intact_values(run, entries, kept_origin)
        spoiled_positions = _count_positions(entries) - usable.positions
        if spoiled_positions or run.has_garbled_entries:
            dropped["are damaged, as a crash leaves them"] += spoiled_positions
        if usable.stretches:
            runs.append(usable)
    return runs


def _reproduced_runs(runs: list[UsableRun], plan: SpanPlan, dropped: Counter[str]) -> list[UsableRun]:
    """Predicts a sample of each run's spans again, and returns the runs whose values are reproduced.

    The values of the other runs are counted in `dropped`.
    """
    if not runs:
        return []
    rechecks = [_Recheck(run, plan.edges) for run in runs]
    # A job array may leave a thousand runs, so an answer is compared only with the runs that it can overlap.
    firsts = plan.edges[[recheck.spans[0] for recheck in rechecks]]
    lasts = plan.edges[[recheck.spans[-1] + 1 for recheck in rechecks]]

    def compare(answer: Answer) -> None:
        for index in np.flatnonzero((firsts < answer.last) & (lasts > answer.first)):
            rechecks[index].compare(answer)

    plan.run(np.unique(np.concatenate([recheck.spans for recheck in rechecks])), compare)
    for recheck in rechecks:
        if not recheck.agrees:
            dropped["are of another model (this one gives other values for them)"] += recheck.run.positions
    return [recheck.run for recheck in rechecks if recheck.agrees]


def commonest_crop(folder: Path, origin: Origin) -> int:
    """Returns the crop of most of the values in `folder` whose origin is a model's `origin` but for the crop.

    That is the crop of `origin` itself if there are no such values.
    """
    own_crop: int = origin.source["model"]["crop"]
    positions_by_crop = Counter({own_crop: 0})
    for run in kept_runs(folder):
        kept_origin = run.origin()
        if kept_origin is None:
            continue
        crop = origin.other_crop(kept_origin) if origin.mismatch(kept_origin) else own_crop
        if crop is not None:
            positions_by_crop[crop] += _count_positions(run.journal)
    return max(positions_by_crop, key=positions_by_crop.__getitem__)


def reproduces_a_run(folder: Path, origin: Origin, plan: SpanPlan) -> bool:
    """Whether `plan` gives the values of some run in `folder` that has this `origin`. It logs nothing."""
    runs = _runs_with_origin(folder, origin, 0, int(plan.edges[-1]), dropped=Counter())
    return any(_reproduced_runs([run], plan, dropped=Counter()) for run in runs)


def usable_runs(folder: Path, origin: Origin, plan: SpanPlan, spans: range) -> list[UsableRun]:
    """The runs in `folder` that have values of this model and challenge for any of these spans.

    A warning names all values that are dropped.
    """
    first = int(plan.edges[spans.start])
    last = int(plan.edges[spans.stop])
    dropped: Counter[str] = Counter()
    runs = _reproduced_runs(_runs_with_origin(folder, origin, first, last, dropped), plan, dropped)

    consequence = "so they are dropped. They stay on disk until a submission is written."
    if holds_earlier_format(folder):
        log.warning("An earlier release kept values in %s. They cannot be checked, %s", folder, consequence)
    for reason, positions in dropped.items():
        # A garbled journal does not tell how many values were lost.
        how_many = f"{positions:,}" if positions else "Some"
        log.warning("%s values in %s %s, %s", how_many, folder, reason, consequence)
    return runs

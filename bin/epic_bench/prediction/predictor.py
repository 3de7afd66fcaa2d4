"""A GAME Predictor as a source of values.

A *window* is the range of a contig that one sequence is scored on, and its *context* is the extra bases that
are sent on either side. A *served network* is a Predictor that EPIC Bench's own `serve` runs. It describes
its tiles in `/help`, and answers for both strands at once.
"""

import logging
import random
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from epic_bench.challenge.folder import Challenge
from epic_bench.errors import PredictorError, option
from epic_bench.game import wire
from epic_bench.game.client.connection import Client, ReplyError
from epic_bench.game.client.reply import FailedTaskError, read_task, tasks_named
from epic_bench.prediction.settings import PredictionSettings
from epic_bench.prediction.window_plan import Tracks, WindowCut, WindowPlan

PROBE_BASES = 300
# The check of the context asks about a window of at most this many bases.
FRAMED_BASES = 2000
# Values that differ by less than this share of their size and spread count as the same in that check.
_FRAMING_TOLERANCE = 0.01
# The contexts that are tried in turn if the default context is too short.
WIDER_CONTEXTS = (20_000, 80_000, 320_000)
# A served network spends extra tiles on each window's context, so a window holds at least this many tiles, as
# far as `_LARGEST_WINDOW` allows.
_LEAST_TILES = 16
_LARGEST_WINDOW = 4_000_000
# The option that sets each field of the task.
_TASK_OPTIONS = {"species": "species", "cell_type": "cell_type", "type": "task_type"}

log = logging.getLogger(__name__)


def random_bases(count: int) -> str:
    """A sequence of A, C, G and T that is the same in every run."""
    return random.Random(0).randbytes(count).translate(b"ACGT" * 64).decode()


def _served_network_cut(description: wire.Message, window: int) -> WindowCut | None:
    """Returns the windows' geometry, aligned with a served network's tiles, or None for another Predictor.

    `description` is the Predictor's `/help`, and `window` is the window size that the user asked for.
    """
    match description.get(wire.MODEL_KEY):
        case {"input_length": int(input_length), "output_length": int(width)} if 0 < width <= input_length:
            least_window = min(_LEAST_TILES * width, _LARGEST_WINDOW)
            margin = (input_length - width + 1) // 2
            return WindowCut(max(window, least_window), context=margin, grid=width, gives_both_strands=True)
    return None


def _known_scale(answered: str | None, description: wire.Message, *, is_served_network: bool) -> str | None:
    """Returns `linear` or `log` (natural) if the Predictor's scale is certain, or else None.

    `answered` is the scale in its reply, and `description` is its `/help`. GAME's own `log` names no base and
    no pseudocount, and published Predictors differ in both.
    """
    if is_served_network:
        # Its reply says `linear` even if the network's scale is unknown, since GAME has no word for that.
        return answered if description[wire.MODEL_KEY].get("scale") else None
    if answered == "log" and not wire.NATURAL_LOG.items() <= description.items():
        return None
    return answered


class PredictorSource:
    """A running Predictor as a `ValueSource`.

    On creation it connects, and sends a tiny request whose values become `probe`. `exit_file` appears when a
    Predictor that the workflow started has ended.
    """

    # The record's keys that may change when a run is resumed, such as a window lowered for lack of memory.
    circumstances: tuple[str, ...] = ("window", "framings_agree", "format")

    def __init__(
        self, url: str, challenge: Challenge, settings: PredictionSettings, exit_file: Path | None = None
    ) -> None:
        self._client = Client(
            url,
            startup_timeout=settings.startup_timeout,
            request_timeout=settings.request_timeout,
            is_alive=lambda: not (exit_file and exit_file.exists()),
            formats=[settings.wire_format] if settings.wire_format else [],
        )
        self._client.connect()
        self.name = self._client.name
        task = {
            "name": "initiation",
            "type": settings.task_type,
            "cell_type": settings.cell_type or challenge.settings.cell_type,
            "species": settings.species or challenge.settings.species,
            "scale": "linear",
        }
        self._tasks = [task]

        reply = self._first_reply()
        answered = read_task(reply, task["name"])
        self.probe = answered.track("probe", PROBE_BASES)
        self._scale = answered.scale or "linear"
        self._name_in_first_reply = reply.get("predictor_name")
        bin_size = answered.bin_size or 1

        description = self._client.help()
        served_cut = _served_network_cut(description, settings.window)
        if served_cut:
            self._tasks.append(task | {"name": "opposite"} | wire.OPPOSITE_STRAND)
        self._cut = served_cut or WindowCut(
            settings.window, settings.context, bin_size, gives_both_strands=False
        )

        self.record = self._make_record(reply, description)

    def _make_record(self, reply: wire.Message, description: wire.Message) -> dict[str, Any]:
        """The Predictor's part of a prediction's record, from its first reply and from its help."""
        task = self._tasks[0]
        answered = read_task(reply, task["name"])
        replied_task = tasks_named(reply, task["name"])[0]
        actual = {key: value for key, value in replied_task.items() if "_actual" in key}
        record: dict[str, Any] = {
            "predictor": {
                "name": self.name,
                "help": description,
                "task": task,
                "actual": wire.plain(actual),
                "bin_size": answered.bin_size or 1,
                "scale": self._scale,
                "format": self._client.reply_format,
            },
            "scale": _known_scale(
                answered.scale, description, is_served_network=self._cut.gives_both_strands
            ),
        }
        match description.get(wire.MODEL_KEY):
            case {"weights_sha256": str(checksum)} if re.fullmatch("[0-9a-f]{64}", checksum):
                record["weights_sha256"] = checksum
        match description.get(wire.MODEL_KEY):
            case {"undescribed": list(names)}:
                record["undescribed"] = [str(name) for name in names]
        return record

    def plan(self, challenge: Challenge) -> WindowPlan:
        """Returns the challenge's positions cut into windows, and adds `window` and `context` to the record.

        Unless the Predictor is a served network, the context is first checked, and widened if need be. The
        record's `framings_agree` says whether it is then enough.
        """
        if not self._cut.gives_both_strands:
            self.record["framings_agree"] = self._widen_context()
        self.record["window"] = self._cut.window
        self.record["context"] = self._cut.context
        return WindowPlan(challenge, self._cut, self._tracks, self._client.abandon)

    def _ask(self, sequences: dict[str, str]) -> wire.Message:
        """The reply to these sequences. No ranges are sent, since Predictors disagree on where one ends."""
        request = {"readout": "track", "prediction_tasks": self._tasks, "sequences": sequences}
        return self._client.predict(request)

    def _first_reply(self) -> wire.Message:
        """Returns the reply to a tiny request, which is sent again in JSON if msgpack is refused.

        If the task is refused, the error names the options that set the task.
        """
        try:
            reply = self._ask({"probe": random_bases(PROBE_BASES)})
            read_task(reply, self._tasks[0]["name"])
        except FailedTaskError as refusal:
            raise self._with_task_options(refusal) from refusal
        except ReplyError as refusal:
            if refusal.status in (400, 415) and self._client.request_format != wire.JSON:
                return self._first_reply_in_json()
            if refusal.status in (400, 422):
                raise self._with_task_options(refusal) from refusal
            raise
        return reply

    def _first_reply_in_json(self) -> wire.Message:
        """Asks again, in JSON from now on. Enformer's Predictor offers msgpack, but reads JSON alone."""
        offered = self._client.request_format
        self._client.request_format = wire.JSON
        reply = self._first_reply()
        log.warning("The Predictor offers requests in %s but refused one, so JSON is sent.", offered)
        return reply

    def _with_task_options(self, refusal: PredictorError) -> PredictorError:
        """A refusal in the Predictor's words, followed by all the options that set the task."""
        task = self._tasks[0]
        options = [f"{option(name)} (now {task[field]!r})" for field, name in _TASK_OPTIONS.items()]
        reason = str(refusal).removesuffix(".")
        return PredictorError(f"{reason}. To ask for something else, change {' or '.join(options)}.")

    def _tracks(self, sequences: dict[str, str], where: str) -> tuple[Tracks, Tracks]:
        """Sends the sequences, and returns a value per base of each, by id, for two tasks.

        For a served network, the second task is the opposite strand. Other Predictors have one task, whose
        tracks are returned twice. `where` is a prefix for error messages, such as a genomic location.
        """
        try:
            reply = self._ask(sequences)
            tasks = [read_task(reply, task["name"]) for task in self._tasks]
            tracks = [{key: task.track(key, len(text)) for key, text in sequences.items()} for task in tasks]
        except PredictorError as fault:
            message = f"{where}: {fault}"
            longest = max(len(text) for text in sequences.values())
            if longest > PROBE_BASES:
                smaller = f"{option('window')} or {option('context')}"
                message += f" It took {PROBE_BASES} bases but not {longest:,}: try a smaller {smaller}."
            raise PredictorError(message) from fault
        scale = tasks[0].scale or "linear"
        if scale != self._scale:
            raise PredictorError(
                f"The Predictor answered on a {self._scale} scale, then on a {scale} one. "
                "The fault is the Predictor's."
            )
        replier = reply.get("predictor_name")
        if replier != self._name_in_first_reply:
            raise PredictorError(f"{where}: {replier!r:.200} answered in place of {self.name!r}.")
        return tracks[0], tracks[-1]

    def _is_context_enough(self, context: int) -> bool:
        """Whether, with this context, the same bases get the same values at a window's end and at its start.

        Two windows are sent that overlap by half. They have one length and lie whole bins apart, so that the
        bins cannot move between them.
        """
        grid = self._cut.grid
        bins_in_half = max(min(self._cut.window, FRAMED_BASES) // 2 // grid, 1)
        half = bins_in_half * grid
        bases = random_bases(3 * half + 2 * context)
        framings = {"framing_end": bases[:-half], "framing_start": bases[half:]}
        tracks, _ = self._tracks(framings, "While the context was checked")
        at_end = tracks["framing_end"][context + half : context + 2 * half]
        at_start = tracks["framing_start"][context : context + half]
        return np.allclose(
            at_end, at_start, rtol=_FRAMING_TOLERANCE, atol=_FRAMING_TOLERANCE * at_start.std()
        )

    def _widen_context(self) -> bool:
        """Checks the context, and returns whether it is long enough, after any widening.

        Only the default context is widened, to the first of `WIDER_CONTEXTS` that is enough. A warning tells
        of the widening, or that the context is still too short.
        """
        given = self._cut.context
        if self._is_context_enough(given):
            return True
        candidates = WIDER_CONTEXTS if given == PredictionSettings.context else ()
        with suppress(PredictorError):  # The Predictor may refuse longer sequences.
            for context in candidates:
                if self._is_context_enough(context):
                    log.warning(
                        "%s looks further than %d bases, so it is sent %d on either side of a window.",
                        self.name,
                        given,
                        context,
                    )
                    self._cut = self._cut._replace(context=context)
                    return True
        log.warning(
            "%s gave the same bases other values at a window's end than at its start. It looks further than "
            "the context of %d bases, which can cost most of its score: raise %s. Or it is random.",
            self.name,
            given,
            option("context"),
        )
        return False

"""A GAME Predictor as a source of values."""

import logging
import random
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.folder import Challenge
from epic_bench.challenge.template import Template
from epic_bench.errors import PredictorError, option
from epic_bench.game import wire
from epic_bench.game.client.connection import Client, ReplyError
from epic_bench.game.client.reply import FailedTaskError, read_task, tasks_named
from epic_bench.prediction.settings import PredictionSettings
from epic_bench.prediction.shards import Answer, Contigs
from epic_bench.prediction.windows import Query, Window, plan_windows, queries, scored_bases

PROBE_BASES, FRAMED_BASES = 300, 2000
WIDER_CONTEXTS = (20_000, 80_000, 320_000)
REQUESTS_AT_ONCE = 2
# Each window of a served model costs a tile on either side, so it holds at least this many.
_LEAST_TILES, _LARGEST_WINDOW = 16, 4_000_000
_OPTIONS = {"species": "species", "cell_type": "cell_type", "type": "task_type"}

Queried = list[tuple[Window, list[Query]]]

log = logging.getLogger(__name__)


def random_bases(count: int) -> str:
    return random.Random(0).randbytes(count).translate(b"ACGT" * 64).decode()


class PredictorSource:
    """It has answered a tiny request. `exit_file` appears when one that the workflow started has ended."""

    def __init__(
        self, url: str, challenge: Challenge, settings: PredictionSettings, exit_file: Path | None = None
    ) -> None:
        self._client = client = Client(
            url,
            startup_timeout=settings.startup_timeout,
            request_timeout=settings.request_timeout,
            is_alive=lambda: not (exit_file and exit_file.exists()),
            formats=[settings.wire_format] if settings.wire_format else [],
        )
        client.connect()
        task = {
            "name": "initiation",
            "type": settings.task_type,
            "cell_type": settings.cell_type or challenge.settings.cell_type,
            "species": settings.species or challenge.settings.species,
            "scale": "linear",
        }
        self.name, self._template, self._tasks = client.name, challenge.template, [task]
        reply = self._probe()
        answered = read_task(reply, task["name"])
        self.probe, bin_size = answered.track("probe", PROBE_BASES), answered.bin_size or 1
        self._scale, self._replier = answered.scale or "linear", reply.get("predictor_name")
        self._window, self._context, self._grid = settings.window, settings.context, bin_size
        described, scale = client.help(), answered.scale
        served: Any = described.get(wire.MODEL_KEY)
        match served:
            # A served `Model` gets the forward strand alone, cut along its tiles, and answers for both.
            case {"input_length": int(read), "output_length": int(width)} if 0 < width <= read:
                self._window = max(settings.window, min(_LEAST_TILES * width, _LARGEST_WINDOW))
                self._context, self._grid = (read - width + 1) // 2, width
                scale = scale if served.get("scale") else None  # GAME has no word for an unknown one.
                self._tasks.append(task | {"name": "opposite"} | wire.OPPOSITE_STRAND)
        actual = {
            key: value for key, value in tasks_named(reply, task["name"])[0].items() if "_actual" in key
        }
        predictor: wire.Message = {
            "name": self.name,
            "help": described,
            "task": task,
            "actual": wire.plain(actual),
        }
        predictor |= {"bin_size": bin_size, "scale": self._scale, "format": client.reply_format}
        self.record: wire.Message = {"predictor": predictor, "scale": scale}

    def _ask(self, sequences: dict[str, str]) -> wire.Message:
        """Sends no `prediction_ranges`, since Predictors disagree on whether a range includes its end."""
        request = {"readout": "track", "prediction_tasks": self._tasks, "sequences": sequences}
        return self._client.predict(request)

    def _probe(self) -> wire.Message:
        try:
            read_task(reply := self._ask({"probe": random_bases(PROBE_BASES)}), self._tasks[0]["name"])
        except (ReplyError, FailedTaskError) as refusal:
            status = refusal.status if isinstance(refusal, ReplyError) else 422
            if status in (400, 415) and self._client.request_format != wire.JSON:
                # Enformer's Predictor offers msgpack, but reads JSON alone.
                offered, self._client.request_format = self._client.request_format, wire.JSON
                reply = self._probe()
                log.warning("The Predictor offers requests in %s but refused one, so JSON is sent.", offered)
                return reply
            if status not in (400, 422):
                raise
            words = str(refusal).lower().replace("cell type", "cell").replace("cell_type", "cell")
            keys = [key for key in _OPTIONS if key.removesuffix("_type") in words] or list(_OPTIONS)
            asked = " or ".join(f"{option(_OPTIONS[key])} (now {self._tasks[0][key]!r})" for key in keys)
            raise PredictorError(f"{refusal} To ask for something else, change {asked}.") from refusal
        return reply

    def _tracks(self, sequences: dict[str, str], where: str) -> list[dict[str, Array]]:
        """For each task, by sequence."""
        try:
            reply = self._ask(sequences)
            tasks = [read_task(reply, task["name"]) for task in self._tasks]
            tracks = [{key: task.track(key, len(text)) for key, text in sequences.items()} for task in tasks]
        except PredictorError as fault:
            longest = max(map(len, sequences.values()))
            smaller = f"{option('window')} or {option('context')}"
            advice = f" It took {PROBE_BASES} bases but not {longest:,}: try a smaller {smaller}."
            raise PredictorError(f"{where}: {fault}{advice * (longest > PROBE_BASES)}") from fault
        if (scale := tasks[0].scale or "linear") != self._scale:
            raise PredictorError(
                f"The Predictor answered on a {self._scale} scale, then on a {scale} one. "
                "The fault is the Predictor's."
            )
        if (replier := reply.get("predictor_name")) != self._replier:
            raise PredictorError(f"{where}: {replier!r:.200} answered in place of {self.name!r}.")
        return tracks

    def _is_enough(self, context: int) -> bool:
        """Whether the same bases get the same values at a window's end and at its start."""
        # Both sequences have one length and lie whole bins apart, so that bins cannot move between them.
        half = max(min(self._window, FRAMED_BASES) // 2 // self._grid, 1) * self._grid
        bases = random_bases(3 * half + 2 * context)
        framed = {"framing_end": bases[:-half], "framing_start": bases[half:]}
        (tracks,) = self._tracks(framed, "While the context was checked")
        at_end, at_start = tracks["framing_end"][half + context :], tracks["framing_start"][context:]
        return np.allclose(at_end[:half], at_start[:half], rtol=0.01, atol=0.01 * at_start[:half].std())

    def _widen_context(self) -> bool:
        """Whether the context is enough, or could be made so. One that the user chose stays."""
        if self._is_enough(self._context):
            return True
        with suppress(PredictorError):  # It may have no room for more.
            for context in WIDER_CONTEXTS if self._context == PredictionSettings.context else ():
                if self._is_enough(context):
                    self._context = context
                    return True
        log.warning(
            "%s gave the same bases other values at a window's end than at its start. It looks further than "
            "the context of %d bases, which can cost most of its score: raise %s. Or it is random.",
            *(self.name, self._context, option("context")),
        )
        return False

    def plan(self, template: Template) -> list[Window]:
        if len(self._tasks) == 1:
            self.record["framings_agree"] = self._widen_context()
        self.record |= {"window": self._window, "context": self._context}
        return list(plan_windows(template, self._window, self._context))

    def _requests(self, contigs: Contigs[Window]) -> Iterator[Queried]:
        """Small windows share a request."""
        for letters, windows in contigs:
            request: Queried = []
            bases = 0
            for window in windows:
                sent = queries(window, letters, self._context, self._grid, with_minus=len(self._tasks) == 1)
                if request and bases + len(sent[0].sequence) > self._window:
                    yield request
                    request, bases = [], 0
                request.append((window, sent))
                bases += len(sent[0].sequence)
            yield request

    def _answer(self, request: Queried) -> list[Answer]:
        sequences = {query.id: query.sequence for _, sent in request for query in sent}
        first, last = request[0][0], request[-1][0]
        tracks = self._tracks(sequences, f"At {first.contig}:{first.start + 1}-{last.end}")
        answers: list[Answer] = []
        for window, sent in request:
            is_scored = scored_bases(self._template, window)
            plus = sent[0].within(window, tracks[0][sent[0].id])
            minus = sent[-1].within(window, tracks[-1][sent[-1].id])
            answers.append((window, plus[is_scored], minus[is_scored]))
        return answers

    def answers(self, contigs: Contigs[Window]) -> Generator[Answer, None, None]:
        """While the model works on one request, the last reply is read and the next request made."""
        waiting: deque[Future[list[Answer]]] = deque()
        with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
            try:
                for request in self._requests(contigs):
                    waiting.append(pool.submit(self._answer, request))
                    if len(waiting) > REQUESTS_AT_ONCE:
                        yield from waiting.popleft().result()
                for answered in waiting:
                    yield from answered.result()
            except BaseException:
                # Ctrl-C or a full disk must not wait for a slow model.
                pool.shutdown(wait=False, cancel_futures=True)
                self._client.abandon()
                raise

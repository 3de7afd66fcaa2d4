"""A GAME Predictor as a source of values."""

import json
import logging
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from epic_bench.challenge.folder import Challenge
from epic_bench.challenge.template import Template
from epic_bench.errors import PredictorError, option
from epic_bench.game import wire
from epic_bench.game.client.connection import Client, StatusError
from epic_bench.game.client.reply import FailedTaskError
from epic_bench.game.client.tracks import Tracks, read_tracks, track_request
from epic_bench.prediction.settings import PredictionSettings
from epic_bench.prediction.shards import Answer, Contigs, random_bases
from epic_bench.prediction.windows import Query, Window, plan_windows, queries, scored_bases

PROBE_BASES, FRAMED_BASES = 300, 2000
ASKERS = 2
# Each window of a served model costs a tile on either side, so it holds at least this many.
_LEAST_TILES, _LARGEST_WINDOW = 16, 4_000_000
_OPTIONS = {"species": "species", "cell_type": "cell_type", "type": "task_type"}

Request = list[tuple[Window, list[Query]]]

log = logging.getLogger(__name__)


def _with_nan_as_null(said: dict[str, Any]) -> Any:
    """Python's servers send NaN, which the record, being strict JSON, cannot hold."""
    return json.loads(json.dumps(said), parse_constant=lambda _: None)


def _connect(url: str, settings: PredictionSettings, exit_file: Path | None) -> Client:
    def is_alive() -> bool:
        return not (exit_file and exit_file.exists())

    if not is_alive():
        raise PredictorError(
            "The Predictor exited before it was ready. Its log tells whether it or its engine failed. "
            "If it wants more arguments, such as a Matcher's address, give --predictor_args."
        )
    client = Client(
        url,
        startup_timeout=settings.startup_timeout,
        request_timeout=settings.request_timeout,
        is_alive=is_alive,
        formats=[settings.wire_format] if settings.wire_format else None,
    )
    client.connect()
    return client


class PredictorSource:
    """It has answered a tiny request. `exit_file` appears when one that the workflow started has ended."""

    def __init__(
        self, url: str, challenge: Challenge, settings: PredictionSettings, exit_file: Path | None = None
    ) -> None:
        self._client, self._template = _connect(url, settings, exit_file), challenge.template
        task = {
            "name": "initiation",
            "type": settings.task_type,
            "cell_type": settings.cell_type or challenge.settings.cell_type,
            "species": settings.species or challenge.settings.species,
            "scale": "linear",
        }
        self._tasks = [task]
        tracks = self._probed()
        self.probe, self._scale = tracks.values["probe"], tracks.scale
        self._window, self._context, self._grid = settings.window, settings.context, tracks.bin_size
        described = self._client.help()
        match described.get(wire.LENGTHS_KEY):
            # A served `Model` gets the forward strand alone, cut along its tiles, and answers for both.
            case {"input_length": int(read), "output_length": int(width)} if 0 < width <= read:
                self._window = max(settings.window, min(_LEAST_TILES * width, _LARGEST_WINDOW))
                self._context, self._grid = (read - width + 1) // 2, width
                self._tasks.append(task | {"name": "opposite"} | wire.OPPOSITE_STRAND)
        self.record = {
            "predictor": {"name": self._client.name, "help": _with_nan_as_null(described), "task": task}
            | {"actual": _with_nan_as_null(tracks.actual), "bin_size": tracks.bin_size, "scale": tracks.scale}
            | {"format": self._client.reply_format},
            "window": self._window,
            "context": self._context,
        }

    def _tracks(self, sequences: dict[str, str]) -> list[Tracks]:
        reply = self._client.predict(track_request(sequences, *self._tasks))
        lengths = {key: len(sequence) for key, sequence in sequences.items()}
        return [read_tracks(reply, task["name"], lengths) for task in self._tasks]

    def _probed(self) -> Tracks:
        try:
            return self._tracks({"probe": random_bases(PROBE_BASES)})[0]
        except (StatusError, FailedTaskError) as refusal:
            status = refusal.response.status if isinstance(refusal, StatusError) else 422
            if status in (400, 415) and self._client.request_format != wire.JSON:
                # Enformer's Predictor offers msgpack, but reads JSON alone.
                offered, self._client.request_format = self._client.request_format, wire.JSON
                tracks = self._probed()
                log.warning("The Predictor offers requests in %s but refused one, so JSON is sent.", offered)
                return tracks
            if status not in (400, 422):
                raise
            words = str(refusal).lower().replace("cell type", "cell").replace("cell_type", "cell")
            keys = [key for key in _OPTIONS if key.removesuffix("_type") in words] or list(_OPTIONS)
            asked = " or ".join(f"{option(_OPTIONS[key])} (now {self._tasks[0][key]!r})" for key in keys)
            raise PredictorError(f"{refusal} To ask for something else, change {asked}.") from refusal

    def _asked(self, sequences: dict[str, str], where: str) -> list[Tracks]:
        try:
            tracks = self._tracks(sequences)
        except PredictorError as fault:
            longest = max(map(len, sequences.values()))
            smaller = f"{option('window')} or {option('context')}"
            advice = f" It took {PROBE_BASES} bases but not {longest:,}: try a smaller {smaller}."
            raise PredictorError(f"{where}: {fault}{advice * (longest > PROBE_BASES)}") from fault
        if tracks[0].scale != self._scale:
            raise PredictorError(
                f"The Predictor answered on a {self._scale} scale, then on a {tracks[0].scale} one. "
                "The fault is the Predictor's."
            )
        return tracks

    def check_context(self) -> None:
        """Asks for one stretch at a window's end and at its start, and records whether the values agree."""
        if len(self._tasks) > 1:
            return
        # Both sequences have one length and lie whole bins apart, so that bins cannot move between them.
        half = max(min(self._window, FRAMED_BASES) // 2 // self._grid, 1) * self._grid
        bases = random_bases(3 * half + 2 * self._context)
        framed = {"framing_end": bases[:-half], "framing_start": bases[half:]}
        values = self._asked(framed, "While the context was checked")[0].values
        at_end, at_start = values["framing_end"][half:], values["framing_start"]
        at_end, at_start = (each[self._context :][:half] for each in (at_end, at_start))
        self.record["framings_agree"] = np.allclose(at_end, at_start, rtol=0.01, atol=0.01 * at_start.std())

    def plan(self, template: Template) -> list[Window]:
        return list(plan_windows(template, self._window, self._context))

    def _requests(self, contigs: Contigs[Window]) -> Iterator[Request]:
        """Small windows share a request."""
        for letters, windows in contigs:
            request: Request = []
            bases = 0
            for window in windows:
                sent = queries(window, letters, self._context, self._grid, with_minus=len(self._tasks) == 1)
                if request and bases + len(sent[0].sequence) > self._window:
                    yield request
                    request, bases = [], 0
                request.append((window, sent))
                bases += len(sent[0].sequence)
            yield request

    def _answer(self, request: Request) -> list[Answer]:
        sequences = {query.id: query.sequence for _, sent in request for query in sent}
        first, last = request[0][0], request[-1][0]
        tracks = self._asked(sequences, f"At {first.contig}:{first.start + 1}-{last.end}")
        answers: list[Answer] = []
        for window, sent in request:
            is_scored = scored_bases(self._template, window)
            plus = sent[0].within(window, tracks[0].values[sent[0].id])
            minus = sent[-1].within(window, tracks[-1].values[sent[-1].id])
            answers.append((window, plus[is_scored], minus[is_scored]))
        return answers

    def answers(self, contigs: Contigs[Window]) -> Generator[Answer, None, None]:
        """While the model works on one request, the last reply is read and the next request made."""
        waiting: deque[Future[list[Answer]]] = deque()
        with ThreadPoolExecutor(ASKERS) as asker:
            try:
                for request in self._requests(contigs):
                    waiting.append(asker.submit(self._answer, request))
                    if len(waiting) > ASKERS:
                        yield from waiting.popleft().result()
                for answered in waiting:
                    yield from answered.result()
            except BaseException:
                # Ctrl-C or a full disk must not wait for a slow model.
                asker.shutdown(wait=False, cancel_futures=True)
                self._client.abandon()
                raise

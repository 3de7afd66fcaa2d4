"""Asks a GAME Predictor for both strands of one shard of a challenge, and keeps its raw values."""

import json
import random
import time
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from epic_bench import progress
from epic_bench.challenge.folder import Challenge
from epic_bench.challenge.genome import template_contigs
from epic_bench.errors import PredictorError
from epic_bench.formats.store import Store
from epic_bench.game.client.connection import Client
from epic_bench.game.client.tracks import Tracks, read_tracks, track_request
from epic_bench.game.memory import keep_freed_memory
from epic_bench.prediction.settings import PredictionSettings
from epic_bench.prediction.windows import Query, Window, plan_windows, queries, scored_bases

TASK_NAME = "initiation"
PROBE_BASES = 300
ASKERS = 2
RAW_TYPE = np.dtype("<f8")

Request = list[tuple[Window, Query, Query]]


@dataclass(frozen=True)
class Session:
    """A Predictor that has answered a tiny request for this challenge's species."""

    client: Client
    task: dict[str, str]
    probe: Tracks

    def ask(self, request: Request) -> Tracks:
        sequences = {query.id: query.sequence for _, *both in request for query in both}
        window = request[0][0]
        try:
            tracks = _tracks(self.client, self.task, sequences)
        except PredictorError as fault:
            where = f"{window.contig}:{window.start + 1}-{request[-1][0].end}"
            raise PredictorError(f"At {where}: {fault}") from fault
        if tracks.scale != self.probe.scale:
            raise PredictorError(
                f"The Predictor answered on a {self.probe.scale} scale, then on a {tracks.scale} one. "
                "The fault is the Predictor's."
            )
        return tracks

    def describe(self) -> dict[str, Any]:
        return {
            "name": self.client.name,
            "help": _with_nan_as_null(self.client.help()),
            "task": self.task,
            "actual": _with_nan_as_null(self.probe.actual),
            "bin_size": self.probe.bin_size,
            "scale": self.probe.scale,
            "format": self.client.reply_format,
        }


def _with_nan_as_null(said: dict[str, Any]) -> Any:
    """Python's servers send NaN, which the record, being strict JSON, cannot hold."""
    return json.loads(json.dumps(said), parse_constant=lambda _: None)


def _tracks(client: Client, task: dict[str, str], sequences: dict[str, str]) -> Tracks:
    reply = client.predict(track_request(sequences, task))
    return read_tracks(reply, TASK_NAME, {key: len(sequence) for key, sequence in sequences.items()})


def open_session(
    url: str, challenge: Challenge, settings: PredictionSettings, exit_file: Path | None = None
) -> Session:
    """`exit_file` appears when a Predictor that the workflow started has ended."""

    def is_alive() -> bool:
        return not (exit_file and exit_file.exists())

    if not is_alive():
        raise PredictorError(
            "The Predictor exited before it was ready. Its log tells whether it or its engine failed."
        )
    client = Client(
        url,
        startup_timeout=settings.startup_timeout,
        request_timeout=settings.request_timeout,
        is_alive=is_alive,
        formats=[settings.wire_format] if settings.wire_format else None,
    )
    client.connect()
    task = {
        "name": TASK_NAME,
        "type": settings.task_type,
        "cell_type": settings.cell_type or challenge.settings.cell_type,
        "species": challenge.settings.species,
        "scale": "linear",
    }
    sequence = "".join(random.Random(0).choices("ACGT", k=PROBE_BASES))
    return Session(client, task, _tracks(client, task, {"probe": sequence}))


def _requests(
    challenge: Challenge, windows: list[Window], settings: PredictionSettings, bin_size: int
) -> Iterator[Request]:
    """In the genome's order. Small windows share a request."""
    by_contig: dict[str, list[Window]] = {}
    for window in windows:
        by_contig.setdefault(window.contig, []).append(window)
    for contig, letters in template_contigs(challenge.genome_file, challenge.template, set(by_contig)):
        request: Request = []
        bases = 0
        for window in by_contig[contig]:
            plus, minus = queries(window, letters, settings.context, bin_size)
            if request and bases + len(plus.sequence) > settings.window:
                yield request
                request, bases = [], 0
            request.append((window, plus, minus))
            bases += len(plus.sequence)
        letters.clear()  # or it would be held while the next contig is read
        yield request


def _answered(session: Session, requests: Iterator[Request]) -> Generator[tuple[Request, Tracks], None, None]:
    """In order. While the model works on one request, the last reply is read and the next request made."""
    waiting: deque[tuple[Request, Future[Tracks]]] = deque()
    with ThreadPoolExecutor(ASKERS) as asker:
        try:
            for request in requests:
                waiting.append((request, asker.submit(session.ask, request)))
                if len(waiting) > ASKERS:
                    yield waiting[0][0], waiting.popleft()[1].result()
            yield from ((request, answer.result()) for request, answer in waiting)
        except BaseException:
            # Ctrl-C or a full disk must not wait for a slow model.
            asker.shutdown(wait=False, cancel_futures=True)
            session.client.abandon()
            raise


def predict_shard(
    session: Session,
    challenge: Challenge,
    settings: PredictionSettings,
    store: Store,
    shard: int = 0,
    shards: int = 1,
) -> dict[str, Any]:
    """Writes the shard's plus values and then its minus values, and gives its record."""
    keep_freed_memory()
    began, template = time.monotonic(), challenge.template
    planned = plan_windows(template, settings.window, settings.context)
    windows = [window for window in planned if window.first * shards // template.strand_length == shard]
    first, size = (windows[0].first, windows[-1].last - windows[0].first) if windows else (0, 0)
    answers = _answered(session, _requests(challenge, windows, settings, session.probe.bin_size))
    with progress.counting(f"{challenge.id}: bases predicted", size) as advance, closing(answers):
        for request, tracks in answers:
            for window, plus, minus in request:
                is_scored = scored_bases(template, window)
                plus_values = tracks.values[plus.id][window.start - plus.start : window.end - plus.start]
                minus_values = tracks.values[minus.id][minus.end - window.end : minus.end - window.start]
                store.write(window.first - first, plus_values[is_scored])
                store.write(size + window.first - first, minus_values[::-1][is_scored])
                advance(window.last - window.first)
    seconds = round(time.monotonic() - began, 3)
    return {"shard": shard, "bases": size, "seconds": seconds, "predictor": session.describe()}

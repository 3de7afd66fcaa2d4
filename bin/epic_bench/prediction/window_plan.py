"""The requests that ask a Predictor about a challenge's windows, and the values in their replies.

A *window* is a range of a contig with scored bases. A *query* is one strand of it with context on either
side, as it is sent. One request holds the queries of one or more windows.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.folder import Challenge
from epic_bench.challenge.genome import template_contigs
from epic_bench.prediction.source import Answer, Receiver
from epic_bench.prediction.windows import Query, Window, minus_query, plan_windows, plus_query, scored_bases

REQUESTS_AT_ONCE = 2

# One task's value for each base, by the id of the sequence.
Tracks = dict[str, Array]


class WindowCut(NamedTuple):
    """How a genome is cut into queries.

    A query has up to `window` bases and `context` more on either side, and starts at a multiple of `grid`. A
    Predictor that `gives_both_strands` is sent the plus strand alone.
    """

    window: int
    context: int
    grid: int
    gives_both_strands: bool


class _AskedWindow(NamedTuple):
    """A window and the queries whose answers hold its two strands, which may be one and the same."""

    window: Window
    plus: Query
    minus: Query


@dataclass
class WindowPlan:
    """A Predictor's windows on one challenge, as a `SpanPlan`.

    `ask` takes sequences by id, and a genomic location for error messages. It returns the tracks for the plus
    strand and the tracks for the minus strand. `abandon` ends the calls that are under way.
    """

    challenge: Challenge
    cut: WindowCut
    ask: Callable[[dict[str, str], str], tuple[Tracks, Tracks]]
    abandon: Callable[[], None]

    def __post_init__(self) -> None:
        self._windows = plan_windows(self.challenge.template, self.cut.window, self.cut.context)
        self.edges: Array = np.array([0, *(window.last for window in self._windows)])

    def run(self, spans: Array, receive: Receiver) -> None:
        """Asks about the windows with these numbers, and hands their answers to `receive`.

        While the model works on one request, the last reply is read and the next request is made.
        """
        waiting: deque[Future[list[Answer]]] = deque()

        def receive_oldest() -> None:
            for answer in waiting.popleft().result():
                receive(answer)

        with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
            try:
                for request in self._requests(spans):
                    waiting.append(pool.submit(self._answers, request))
                    if len(waiting) > REQUESTS_AT_ONCE:
                        receive_oldest()
                while waiting:
                    receive_oldest()
            except BaseException:
                # Ctrl-C or a full disk must not wait for a slow model.
                pool.shutdown(wait=False, cancel_futures=True)
                self.abandon()
                raise

    def _requests(self, spans: Array) -> Iterator[list[_AskedWindow]]:
        """The windows of each request, in the genome's order."""
        by_contig = defaultdict(list)
        for span in spans.tolist():
            window = self._windows[span]
            by_contig[window.contig].append(window)
        genome = self.challenge.genome_file
        for contig, letters in template_contigs(genome, self.challenge.template, set(by_contig)):
            yield from self._requests_on_contig(by_contig[contig], letters)
            letters.clear()  # Otherwise it would be held while the next contig is read.

    def _requests_on_contig(self, windows: list[Window], letters: bytearray) -> Iterator[list[_AskedWindow]]:
        """Yields the windows of each request. Small windows share a request, up to `cut.window` bases."""
        cut = self.cut
        request: list[_AskedWindow] = []
        bases = 0
        for window in windows:
            plus = plus_query(window, letters, cut.context, cut.grid)
            minus = plus if cut.gives_both_strands else minus_query(window, letters, cut.context, cut.grid)
            if request and bases + len(plus.sequence) > cut.window:
                yield request
                request = []
                bases = 0
            request.append(_AskedWindow(window, plus, minus))
            bases += len(plus.sequence)
        yield request

    def _answers(self, request: list[_AskedWindow]) -> list[Answer]:
        """Sends one request, and returns the values of each of its windows' scored bases."""
        sequences = {query.id: query.sequence for asked in request for query in (asked.plus, asked.minus)}
        first = request[0].window
        last = request[-1].window
        plus_tracks, minus_tracks = self.ask(sequences, f"At {first.contig}:{first.start + 1}-{last.end}")
        answers = []
        for window, plus, minus in request:
            is_scored = scored_bases(self.challenge.template, window)
            plus_values = plus.within(window, plus_tracks[plus.id])
            minus_values = minus.within(window, minus_tracks[minus.id])
            answers.append(Answer(window.first, np.stack([plus_values[is_scored], minus_values[is_scored]])))
        return answers

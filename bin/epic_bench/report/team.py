"""A team's own answer from a run: `message.txt`, to paste into a mail, and the page `report.html`.

A *board* is the leaderboard of one challenge, or the overall one, which alone has `parts`. A `Standing` is a
row of a board. A file *stands* if it is behind the team's current scores.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from epic_bench.leaderboard.board import Board, Standing
from epic_bench.report import placing
from epic_bench.report.rendering import write_page
from epic_bench.report.run import EntryOutcome, Run
from epic_bench.report.text import column_decimals, escaped, listed, number, sentence
from epic_bench.scoring.result import RANKING_METRICS
from epic_bench.storage.outputs import write_text

_SCORED_PARTS = {
    "leaderboard": "the first half of the test positions",
    "final": "the second half of the test positions",
    "whole": "all test positions",
}
_LATE = (
    "Your entry came after the challenge closed, so it is marked as late. It is placed alone among the "
    "official entries, and does not change their ranks."
)
# Enough for a team to tell its files apart with `sha256sum`.
_SHOWN_CHECKSUM_DIGITS = 12


@dataclass(frozen=True)
class SentFile:
    """One of a team's lines in the season's ledger. Its scores are None unless `status` is `ok`."""

    run: int
    date: str
    challenge: str
    sha256: str
    status: str
    phase: str
    prauc: float | None
    spearman: float | None
    is_standing: bool
    is_scored_again: bool
    """Whether the team's next accepted line on this challenge is of the very same file."""

    @property
    def day(self) -> str:
        """The date without the time, or "" for a file from before release 0.4.0, which recorded no date."""
        day, _, _ = self.date.partition("T")
        return day

    @property
    def short_checksum(self) -> str:
        return self.sha256[:_SHOWN_CHECKSUM_DIGITS]

    @property
    def fate(self) -> str:
        """What became of the file, in a few words."""
        if self.status == "corrupted":
            return "refused"
        if self.status != "ok":
            return "not scored"
        if self.is_standing:
            return "stands"
        return "scored again later" if self.is_scored_again else "replaced"


@dataclass(frozen=True)
class TeamAnswer:
    """All that one team is told. Its only data on other teams is `public`, which anyone may see."""

    outcome: EntryOutcome
    run_number: int
    is_rescored: bool
    """Whether the run scored the team's standing files again, and took no new file."""
    warnings: list[str]
    skipped: Mapping[str, str]
    """By each challenge of the run for which the team sent no file, what was looked for."""
    history: list[SentFile]
    public: Run

    @property
    def name(self) -> str:
        return self.outcome.name

    @cached_property
    def rows(self) -> list[tuple[Board, Standing]]:
        """Each board on which the team has a rank, with its row there. The overall board comes last."""
        rows = []
        for board in self.public.boards_with_headline:
            standing = board.row_of(self.name)
            if standing is not None:
                rows.append((board, standing))
        return rows

    @property
    def main_board(self) -> Board | None:
        """The overall board if it combines several challenges, or else the last challenge's, or None."""
        boards = self.public.boards_with_headline
        return boards[-1] if boards else None

    @property
    def not_entered(self) -> dict[str, str]:
        """The items of `skipped` for the challenges on which the team has no earlier scores either."""
        return {
            challenge: why for challenge, why in self.skipped.items() if challenge not in self.outcome.kept
        }

    @property
    def accepted_files(self) -> int:
        """The number of different files that the season has accepted from the team."""
        accepted = [file for file in self.history if file.status == "ok"]
        # A file that was scored again has a line for each time, and is told by its checksum.
        return len({(file.challenge, file.sha256 or file.run) for file in accepted})

    @property
    def opening(self) -> list[str]:
        """The sentences that say what this run did with the team's entry."""
        own_rows = [(board, standing) for board, standing in self.rows if not board.parts]
        scored = [board.challenge for board, standing in own_rows if standing.is_new]
        kept = [board.challenge for board, standing in own_rows if not standing.is_new]
        sentences = []
        if scored:
            what = "standing files were scored again" if self.is_rescored else "entry was scored"
            part = _SCORED_PARTS[self.public.phase]
            sentences.append(f"Your {what} on {listed(scored, most=None)}, using {part}.")
        if scored and self.outcome.reasons:
            sentences.append("Some of your files could not be scored.")
        elif self.outcome.fate == "refused":
            sentences.append("Your entry was refused. Please mend it and send it again.")
        elif not scored:
            sentences.append("Your entry could not be scored.")
        if kept:
            sentences.append(f"Your earlier scores on {listed(kept, most=None)} still stand.")
        if any(standing.is_late for _, standing in self.rows):
            sentences.append(_LATE)
        return sentences

    def earlier_scores(self, board: Board, standing: Standing) -> Mapping[str, float]:
        """The metrics that this run replaced on the board, or {} if it replaced none or they are equal."""
        earlier = self.outcome.replaced.get(board.challenge, {})
        return {} if earlier == standing.result.metrics else earlier


def write_message(path: Path, answer: TeamAnswer) -> None:
    """Writes the answer as plain text."""
    occasion = f"{answer.public.phase} phase, run {answer.run_number}"
    heading = f"EPIC Bench: results for {escaped(answer.name)} ({occasion})"
    paragraphs = [[heading], [" ".join(answer.opening)]]
    lists = {
        "Not accepted": answer.outcome.reasons,
        "Warnings": answer.warnings,
        "Not entered": [f"{challenge}: {why}" for challenge, why in answer.not_entered.items()],
    }
    for title, items in lists.items():
        if items:
            paragraphs.append([f"{title}:", *(f"  - {sentence(item)}" for item in items)])
    for board, standing in answer.rows:
        paragraphs.append(list(_standing_lines(answer, board, standing)))
    if answer.history:
        title = f"Your files so far ({answer.accepted_files} accepted):"
        paragraphs.append([title, *(f"  {_history_line(file)}" for file in answer.history)])
    if any(standing.intervals for _, standing in answer.rows):
        paragraphs.append(
            ["Brackets hold 95% intervals, which show how much depends on the stretch of genome tested."]
        )
    write_text(path, "\n\n".join("\n".join(lines) for lines in paragraphs) + "\n")


def _standing_lines(answer: TeamAnswer, board: Board, standing: Standing) -> Iterator[str]:
    """The paragraph on one board: the rank, each ranking score beside any earlier one, and the verdicts."""
    yield f"{board.challenge}: {placing.rank_words(standing, board)}"
    earlier = answer.earlier_scores(board, standing)
    if not board.parts:
        for metric in RANKING_METRICS:
            line = f"  {placing.score_words(standing, board, metric)}"
            if earlier:
                line += f", was {number(earlier[metric])}"
            yield line
    for words in placing.verdict_words(standing, board):
        yield f"  {words}"


def _history_line(file: SentFile) -> str:
    """One file of the team's history as a line of the message.

    An example is `run 2, 2026-03-09, toyFly: prauc 0.6012, spearman 0.4100 (leaderboard phase); stands`.
    """
    when = f"run {file.run}, {file.day}" if file.day else f"run {file.run}"
    parts = []
    if file.prauc is not None and file.spearman is not None:
        parts.append(f"prauc {number(file.prauc)}, spearman {number(file.spearman)} ({file.phase} phase)")
    parts.append(file.fate)
    if file.sha256:
        parts.append(f"SHA-256 {file.short_checksum}")
    return f"{when}, {file.challenge}: {'; '.join(parts)}"


def write_team_page(path: Path, answer: TeamAnswer) -> None:
    """Writes the answer as a page that needs no other file."""
    decimals = {board.challenge: column_decimals(board) for board in answer.public.boards}
    write_page(
        path, "team.html", menu=[], answer=answer, decimals=decimals, verdict_words=placing.verdict_words
    )

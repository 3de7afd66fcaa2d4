"""The season's ledger: every file that was sent, which of them stand, and which are identical.

A file *stands* if it is behind its participant's current scores on a challenge. A ledger *line* is the stored
record of one file, and a *row* is that line in `submissions.tsv`.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from epic_bench.consolidation.history import History
from epic_bench.consolidation.records import ScoredRun
from epic_bench.consolidation.stored import LedgerLine
from epic_bench.report.tables import Row, write_table, yes_or_no

COLUMNS = (
    "run",
    "date",
    "participant_id",
    "challenge",
    "sha256",
    "status",
    "phase",
    "prauc",
    "spearman",
    "standing",
    "same_as",
)


def new_lines(run: ScoredRun, number: int) -> dict[str, list[LedgerLine]]:
    """By challenge, a ledger line for each file that the run scored or refused.

    `number` is the run's number in the season, counted from 1.
    """
    phase = run.settings.phase
    scores = {(score.participant_id, score.challenge): score for score in run.scores if not score.is_baseline}
    lines = defaultdict(list)
    for verdict in run.verdicts:
        name = verdict.participant_id
        refusals = {refusal.challenge: refusal for refusal in verdict.refusals}
        for challenge in sorted({*verdict.challenges, *refusals}):
            if challenge in verdict.accepted:
                score = scores[name, challenge]
                line = LedgerLine(
                    number,
                    verdict.date,
                    name,
                    "ok",
                    phase,
                    sha256=score.source.get("sha256", ""),
                    values_sha256=score.values_sha256,
                    prauc=float(score.result.metrics["prauc"]),
                    spearman=float(score.result.metrics["spearman"]),
                )
            elif challenge in refusals:
                refusal = refusals[challenge]
                line = LedgerLine(number, verdict.date, name, refusal.status, phase, refusal.sha256)
            else:
                # The whole entry was refused, with no reason of this file's own.
                line = LedgerLine(number, verdict.date, name, verdict.status, phase)
            lines[challenge].append(line)
    return lines


def standing_lines(history: History) -> dict[str, LedgerLine]:
    """By participant, its last accepted ledger line, which is that of the file behind its scores."""
    return {
        line.participant_id: line
        for line in history.ledger
        if line.status == "ok" and line.participant_id in history.participants
    }


def identical_entries(history: History) -> dict[str, tuple[str, ...]]:
    """By participant, the other participants whose standing files have identical values on the challenge.

    A participant with no such twin is left out.
    """
    standing = standing_lines(history)
    # Releases before 0.4.0 recorded no `values_sha256`. Such a line borrows it from any line with the same
    # `sha256`, and failing that is compared by `sha256` itself.
    digest_of_file = {line.sha256: line.values_sha256 for line in history.ledger if line.values_sha256}
    names_by_content = defaultdict(list)
    for name, line in sorted(standing.items()):
        content = line.values_sha256
        if not content and line.sha256:
            content = digest_of_file.get(line.sha256, line.sha256)
        if content:
            names_by_content[content].append(name)

    same_as = {}
    for names in names_by_content.values():
        for name in names:
            others = tuple(other for other in names if other != name)
            if others:
                same_as[name] = others
    return same_as


def write_ledger(path: Path, histories: Mapping[str, History]) -> None:
    """Writes `submissions.tsv`, in the order of the runs, the participants and the challenges."""
    rows = [row for challenge, history in histories.items() for row in _rows(challenge, history)]
    rows.sort(key=lambda row: (row["run"], row["participant_id"], row["challenge"]))
    write_table(path, COLUMNS, rows)


def _rows(challenge: str, history: History) -> Iterator[Row]:
    """One challenge's rows of `submissions.tsv`."""
    standing = standing_lines(history)
    same_as = identical_entries(history)
    for line in history.ledger:
        name = line.participant_id
        is_standing = standing.get(name) is line
        others = same_as.get(name, ()) if is_standing else ()
        yield {
            "run": line.run,
            "date": line.date,
            "participant_id": name,
            "challenge": challenge,
            "sha256": line.sha256,
            "status": line.status,
            "phase": line.phase,
            "prauc": line.prauc,
            "spearman": line.spearman,
            "standing": yes_or_no(is_standing),
            "same_as": " | ".join(others),
        }

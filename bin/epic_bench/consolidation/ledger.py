"""The season's ledger: every file that was sent, which of them stand, and which are identical."""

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
    """By challenge, a line for each file that the run of this number scored or refused."""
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
                # The file fell with the rest of its entry.
                line = LedgerLine(number, verdict.date, name, verdict.status, phase)
            lines[challenge].append(line)
    return lines


def standing_lines(history: History) -> dict[str, LedgerLine]:
    """By participant, the line of the file behind its current scores, which is its last accepted one."""
    return {
        line.participant_id: line
        for line in history.ledger
        if line.status == "ok" and line.participant_id in history.participants
    }


def identical_entries(history: History) -> dict[str, tuple[str, ...]]:
    """For each participant whose standing values are identical to others', the names of those others."""
    standing = standing_lines(history)
    # A file of an earlier release has no digest of its values, but shares that of any file with its bytes.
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

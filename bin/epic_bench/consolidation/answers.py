"""Gathering what each team of a run is told.

The *ledger* has a line for each file that was accepted, refused or scored again. A team's *standing* line is
that of the file behind its current scores.
"""

from collections.abc import Mapping
from itertools import pairwise

from epic_bench.consolidation.history import History
from epic_bench.consolidation.ledger import standing_lines
from epic_bench.consolidation.records import ScoredRun
from epic_bench.consolidation.season import Season
from epic_bench.consolidation.stored import LedgerLine
from epic_bench.report.run import Run
from epic_bench.report.team import SentFile, TeamAnswer


def team_answers(season: Season, run: ScoredRun, results: Run, public: Run) -> dict[str, TeamAnswer]:
    """The answer for each entry of the run, by the entry's name.

    The team's own outcome and warnings come from the private `results`. All leaderboards come from `public`,
    which is the same run as `for_publication/` shows it.
    """
    answers = {}
    for verdict, outcome in zip(run.verdicts, results.entries, strict=True):
        name = verdict.participant_id
        answers[name] = TeamAnswer(
            outcome=outcome,
            run_number=season.runs,
            is_rescored=bool(run.rescored),
            warnings=results.warnings.get(name, []),
            skipped=verdict.skipped,
            history=_sent_files(name, season.histories, public.phase),
            public=public,
        )
    return answers


def _sent_files(name: str, histories: Mapping[str, History], phase: str) -> list[SentFile]:
    """The ledger lines of the team `name` on all challenges, sorted by run and then by challenge.

    If `phase` is `leaderboard`, lines of other phases are left out, since they reveal the second half.
    """
    files = []
    for challenge, history in histories.items():
        standing = standing_lines(history).get(name)
        lines = [line for line in history.ledger if line.participant_id == name]
        # Hidden lines count here, or a file that was scored again in the final would be called replaced.
        scored_again = _runs_scored_again(lines)
        shown_lines = [line for line in lines if line.may_show_in(phase)]
        for line in shown_lines:
            file = SentFile(
                run=line.run,
                date=line.date,
                challenge=challenge,
                sha256=line.sha256,
                status=line.status,
                phase=line.phase,
                prauc=line.prauc,
                spearman=line.spearman,
                is_standing=line is standing,
                is_scored_again=line.run in scored_again,
            )
            files.append(file)
    return sorted(files, key=lambda file: (file.run, file.challenge))


def _runs_scored_again(lines: list[LedgerLine]) -> set[int]:
    """The run numbers of the accepted lines whose checksum recurs in the next accepted line.

    `lines` are one team's on one challenge, the oldest first. Such a file was scored again, not replaced.
    """
    accepted = [line for line in lines if line.status == "ok" and line.sha256]
    return {line.run for line, following in pairwise(accepted) if line.sha256 == following.sha256}

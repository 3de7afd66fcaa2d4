"""OpenEBench's third step: join this run to the earlier ones, rank, plot and export.

A *season* holds the results of all runs so far. A `ScoredRun` is what this workflow run adds to it, and a
`Run` is the ranked season as the reports show it. A *lone* entry is one that came without a CSV.
"""

import platform
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from epic_bench import __version__
from epic_bench.consolidation.answers import team_answers
from epic_bench.consolidation.datasets import assessment_datasets, participant_dataset
from epic_bench.consolidation.deposit import public_season, write_deposit
from epic_bench.consolidation.export import export_datasets
from epic_bench.consolidation.joining import checked_run, join
from epic_bench.consolidation.ledger import write_ledger
from epic_bench.consolidation.outdir import write_season
from epic_bench.consolidation.ranking import ranked_run
from epic_bench.consolidation.records import PUBLIC_FOLDER, ScoredRun, Verdict
from epic_bench.consolidation.season import Season
from epic_bench.oeb.datasets import Naming
from epic_bench.oeb.names import folder_names
from epic_bench.report.run import Run
from epic_bench.report.summary import summarise
from epic_bench.report.team import write_message, write_team_page
from epic_bench.report.writing import copy_plots, write_public_report, write_report
from epic_bench.storage.documents import write_json

_PACKAGES = ("numpy", "scikit-learn", "matplotlib", "msgspec", "jinja2")


@dataclass(frozen=True)
class Destination:
    """Where a run's results are written, and for whom."""

    outdir: Path
    otherdir: Path
    export: Path
    naming: Naming
    is_batch: bool = False
    """Whether each entry gets a folder in `participants/`. A lone entry's message goes into `otherdir`."""
    is_handed_back: bool = False
    """Whether the sender gets every output, as on OpenEBench. Others' private data is then left out."""
    published_outdir: str | None = None
    """Where the workflow will copy `outdir` to."""


def consolidate(season: Season, run: ScoredRun, destination: Destination) -> str:
    """Joins the run to the season, writes every result, and returns a summary for the log.

    Bad input is refused before anything is written. A run that accepts no entry still writes the season. The
    exception is a refused lone entry with no earlier results: only its message is written, so that the same
    command can be run again once the file is mended.
    """
    run = checked_run(run)
    if not run.scores:
        run = _in_a_stored_phase(run, season)
    withdrawn = season.withdrawn
    is_new_season = not season.histories
    earlier_results = {
        (name, challenge): result
        for challenge, history in season.histories.items()
        for name, result in history.participants.items()
    }
    join(season, run)
    if destination.is_handed_back:
        senders = [verdict.participant_id for verdict in run.verdicts]
        season = public_season(season, run.settings.phase, senders)
    season.outdir = destination.published_outdir
    results = ranked_run(season, run, earlier_results)
    public = results.for_publication()
    export = export_datasets(destination.naming, run.verdicts, run.scores, season.histories)
    summary = summarise(results, withdrawn)

    _answer_teams(season, run, results, public, destination)
    if is_new_season and results.refused and not destination.is_batch:
        return summary
    if export:
        write_json(destination.export, export)
    write_season(destination.outdir, destination.naming, season)
    write_ledger(destination.otherdir / "submissions.tsv", season.histories)
    _write_reports(results, public, _provenance(run, results), destination)
    write_deposit(destination.outdir / PUBLIC_FOLDER, destination.naming, season, run.settings.phase)
    return summary


def _in_a_stored_phase(run: ScoredRun, season: Season) -> ScoredRun:
    """The run, moved to the leaderboard phase if results of that phase are stored, and none of the run's.

    This is for a run that scored nothing. Otherwise a week of refusals that was meant to open the final phase
    would publish an empty leaderboard.
    """
    stored_phases = {settings.phase for settings in season.truths_to_check().values()}
    if run.settings.phase in stored_phases or "leaderboard" not in stored_phases:
        return run
    return replace(run, settings=replace(run.settings, phase="leaderboard"))


def _answer_teams(
    season: Season, run: ScoredRun, results: Run, public: Run, destination: Destination
) -> None:
    """Writes each entry's answer.

    With `destination.is_batch`, each entry gets a folder in `participants/` with its message, its page and
    its datasets. A lone entry gets only `message.txt`, in `otherdir`.
    """
    answers = team_answers(season, run, results, public)
    folders = folder_names(answers)
    for verdict in run.verdicts:
        answer = answers[verdict.participant_id]
        if destination.is_batch:
            folder = destination.outdir / "participants" / folders[verdict.participant_id]
            write_message(folder / "message.txt", answer)
            write_team_page(folder / "report.html", answer)
            _write_datasets(folder, destination.naming, verdict, run, season)
        else:
            write_message(destination.otherdir / "message.txt", answer)


def _write_datasets(folder: Path, naming: Naming, verdict: Verdict, run: ScoredRun, season: Season) -> None:
    """Writes one entry's validation result, assessments and export for OpenEBench into its folder.

    An entry that was not accepted gets only the validation result.
    """
    # OEB's dataset must name a challenge, even for an entry that was too broken to enter one.
    named = replace(verdict, challenges=verdict.challenges or list(season.histories))
    write_json(folder / "validation_result.json", participant_dataset(naming, named))
    if verdict.status != "ok":
        return
    scores = [score for score in run.scores if score.participant_id == verdict.participant_id]
    write_json(folder / "assessment_results.json", assessment_datasets(naming, scores))
    # The export's plots need no other participant, since OEB rebuilds their rows from the assessments.
    export = export_datasets(naming, [verdict], scores, season.histories, plot_earlier=False)
    write_json(folder / "data_model_export.json", export)


def _write_reports(results: Run, public: Run, provenance: dict[str, Any], destination: Destination) -> None:
    """Writes the private report and the public one, and puts each challenge's scatter plots in its folder."""
    write_json(destination.otherdir / "provenance.json", provenance)
    figures = write_report(destination.otherdir, results, provenance)
    for challenge, pictures in figures.items():
        scatter_plots = [picture for picture in pictures.values() if picture.has_png]
        copy_plots(scatter_plots, destination.outdir / challenge)
    write_public_report(destination.outdir / PUBLIC_FOLDER, public, provenance["software"], figures)


def _provenance(run: ScoredRun, results: Run) -> dict[str, Any]:
    """The content of `provenance.json`, which says what the results were made from."""
    software = {"epic-bench": __version__, "python": platform.python_version()}
    for package in _PACKAGES:
        software[package] = version(package)
    sources = [
        {
            "challenge": score.challenge,
            "participant_id": score.participant_id,
            "kind": "baseline" if score.is_baseline else "participant",
            "source": score.source,
        }
        for score in run.scores
    ]
    return {
        "format": "epic-bench-provenance",
        "version": 1,
        "run": run.record,
        "software": software,
        "fingerprints": results.fingerprints,
        "sources": sources,
    }

"""OEB's third step: merge this run with the earlier ones, rank, plot and export."""

import platform
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from epic_bench import __version__
from epic_bench.consolidation import publication
from epic_bench.consolidation.admission import phase_without_entry, require_every_file
from epic_bench.consolidation.deposit import write_deposit
from epic_bench.consolidation.history import History, merge
from epic_bench.consolidation.records import PUBLIC_FOLDER, Score, Verdict
from epic_bench.errors import InputError
from epic_bench.evaluation.analysis import Analysis
from epic_bench.leaderboard.standings import challenge_board, overall_board
from epic_bench.oeb.datasets import Naming
from epic_bench.oeb.names import merged_by_viewer
from epic_bench.report.run import EntryOutcome, Run
from epic_bench.report.summary import summarise
from epic_bench.report.writing import copy_plots, write_public_report, write_report
from epic_bench.storage.documents import write_json

_PACKAGES = ("numpy", "scikit-learn", "matplotlib", "msgspec", "jinja2")


def consolidate(
    verdicts: list[Verdict],
    scores: list[Score],
    *,
    naming: Naming,
    phase: str,
    assess_dir: Path | None,
    outdir: Path,
    otherdir: Path,
    export: Path,
    entry_folders: bool,
    run: dict[str, Any],
    notes: Sequence[str] = (),
    withdrawn: Sequence[str] = (),
    analyses: Mapping[str, Analysis] = {},
) -> str:
    """Writes every result and returns a summary for the log. Bad input stops it before any is written.

    With no verdicts it ranks the earlier results again, and there is nothing to export.
    """
    verdicts, scores = _accepted(verdicts, scores)
    # A run that scores a season again has no assess_dir, and has left the withdrawn out already.
    histories = merge(assess_dir, scores, withdrawn if assess_dir else (), notes := list(notes))
    if not verdicts:
        phase = phase_without_entry(phase, histories.values(), withdrawn)
    if others := {s.result.fingerprint.phase for s in scores if s.result.fingerprint} - {phase}:
        raise InputError(f"The phase is {phase}, but these scores were made in the {min(others)} phase.")
    if analyses:
        require_every_file(histories, {v.participant_id: v.challenges for v in verdicts if v.status == "ok"})
    results = replace(_rank(phase, verdicts, histories, notes), analyses=analyses)
    provenance = _provenance(run, results, scores)

    if datasets := publication.export_datasets(naming, verdicts, scores, histories):
        write_json(export, datasets)
    publication.write_outdir(outdir, naming, histories)
    if entry_folders:
        publication.write_entry_folders(outdir / "participants", naming, verdicts, scores, histories)
    write_json(otherdir / "provenance.json", provenance)
    figures = write_report(otherdir, results, provenance)
    for challenge, pictures in figures.items():
        copy_plots([picture for picture in pictures.values() if picture.has_png], outdir / challenge)
    public = results.for_publication()
    write_public_report(outdir / PUBLIC_FOLDER, public, provenance["software"], figures)
    write_deposit(outdir / PUBLIC_FOLDER, naming, public, histories)
    return summarise(results, withdrawn)


def _accepted(verdicts: list[Verdict], scores: list[Score]) -> tuple[list[Verdict], list[Score]]:
    """Both in a fixed order, without the scores that an entry got before it was refused."""
    if repeated := [name for name, uses in Counter(v.participant_id for v in verdicts).items() if uses > 1]:
        raise InputError(f"Two entries are named {repeated[0]!r}. Give each its own participant_id.")
    refused = {verdict.participant_id for verdict in verdicts if verdict.status != "ok"}
    scores = [score for score in scores if score.is_baseline or score.participant_id not in refused]
    due = Counter((v.participant_id, c) for v in verdicts if v.status == "ok" for c in v.challenges)
    given = Counter((score.participant_id, score.challenge) for score in scores if not score.is_baseline)
    if verdicts and not due:
        raise InputError("No entry was accepted, so there is nothing to consolidate.")
    if odd := sorted((due - given) + (given - due)):
        raise InputError(f"Each accepted entry needs one score for each challenge it entered; see {odd[:3]}.")
    # OEB's dataset must name a challenge, even for an entry that was too broken to enter one.
    entered = sorted({challenge for _, challenge in due})
    verdicts = [replace(verdict, challenges=verdict.challenges or entered) for verdict in verdicts]
    return (
        sorted(verdicts, key=lambda verdict: verdict.participant_id),
        sorted(scores, key=lambda score: (score.is_baseline, score.participant_id, score.challenge)),
    )


def _rank(phase: str, verdicts: list[Verdict], histories: Mapping[str, History], notes: list[str]) -> Run:
    """Results of an unknown phase are ranked only where no result has a known one."""
    known_only = any(history.fingerprint for history in histories.values())
    boards = [
        challenge_board(challenge, history.participants, history.baselines, history.new, known_only)
        for challenge, history in histories.items()
        if history.names
    ]
    overall = overall_board([board for board in boards if board.ranked and board.is_of(phase)])
    entries = []
    for verdict in verdicts:
        name = verdict.participant_id
        kept = [c for c, each in histories.items() if name in each.participants and name not in each.new]
        entries.append(EntryOutcome(name, verdict.status, verdict.reasons, verdict.all_warnings(kept), kept))
    return Run(phase, entries, boards, overall, [*notes, *_remarks(phase, histories, known_only)])


def _remarks(phase: str, histories: Mapping[str, History], known_only: bool) -> Iterator[str]:
    for challenge, history in histories.items():
        if (made := history.fingerprint) and made.phase != phase:
            yield f"{challenge} was scored in the {made.phase} phase, so it does not count overall."
        if unknown := [name for name, each in sorted(history.participants.items()) if not each.fingerprint]:
            yield (
                f"On {challenge}, assess_dir has no replicates.json for {', '.join(map(repr, unknown))}, so "
                "their phase is unknown. "
                + ("They have no rank until they enter again." if known_only else "They are ranked by value.")
            )
    names = sorted({name for history in histories.values() for name in history.participants})
    spellings = Counter(name.casefold() for name in names)
    if twins := [name for name in names if spellings[name.casefold()] > 1]:
        yield (
            f"{', '.join(map(repr, twins))} differ only in letter case, and are ranked as different teams. "
            "If they are one, withdraw the name with the older scores."
        )
    if foreign := [challenge for challenge, history in histories.items() if history.aggregations.foreign]:
        yield f"Plots of other metrics in assess_dir are carried on, but not ranked: {', '.join(foreign)}."
    if merged := {name for history in histories.values() for name in merged_by_viewer(history.participants)}:
        yield (
            "OpenEBench's viewer cuts names to 22 characters, and will hide some of these: "
            f"{', '.join(map(repr, sorted(merged)))}."
        )


def _provenance(run: dict[str, Any], results: Run, scores: list[Score]) -> dict[str, Any]:
    """What the results were made from."""
    return {
        "format": "epic-bench-provenance",
        "version": 1,
        "run": run,
        "software": {"epic-bench": __version__, "python": platform.python_version()}
        | {package: version(package) for package in _PACKAGES},
        "fingerprints": results.fingerprints,
        "sources": [
            {
                "challenge": score.challenge,
                "participant_id": score.participant_id,
                "kind": "baseline" if score.is_baseline else "participant",
                "source": score.source,
            }
            for score in scores
        ],
    }

"""Joining one run's scores to the season before it.

A *standing file* is the file behind a participant's current scores. An *official* entry is one that is not
late. The *analysis* is what `--analyse` found among a challenge's official entries.
"""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace

from epic_bench.consolidation import fingerprints, ledger
from epic_bench.consolidation.history import History
from epic_bench.consolidation.records import Score, ScoredRun, Verdict
from epic_bench.consolidation.season import Season
from epic_bench.errors import InputError


def checked_run(run: ScoredRun) -> ScoredRun:
    """The run with its verdicts and scores sorted, and without the scores of refused entries or files.

    A file can be scored and still be refused, if the rest of its entry fails. Raises an `InputError` if two
    entries share a name, or unless each accepted file has exactly one score.
    """
    for name, uses in Counter(verdict.participant_id for verdict in run.verdicts).items():
        if uses > 1:
            raise InputError(f"Two entries are named {name!r}. Give each its own participant_id.")

    refused_names = {verdict.participant_id for verdict in run.verdicts if verdict.status != "ok"}
    refused_files = {
        (verdict.participant_id, refusal.challenge)
        for verdict in run.verdicts
        for refusal in verdict.refusals
    }
    scores = []
    for score in run.scores:
        name = score.participant_id
        is_refused = name in refused_names or (name, score.challenge) in refused_files
        if score.is_baseline or not is_refused:
            scores.append(score)

    scores.sort(key=lambda score: (score.is_baseline, score.participant_id, score.challenge))
    verdicts = sorted(run.verdicts, key=lambda verdict: verdict.participant_id)
    _require_one_score_each(verdicts, scores)
    return replace(run, verdicts=verdicts, scores=scores)


def _require_one_score_each(verdicts: list[Verdict], scores: list[Score]) -> None:
    """Refuses an accepted file with no score or several, and a participant's score with no accepted file."""
    due = Counter(
        (verdict.participant_id, challenge) for verdict in verdicts for challenge in verdict.accepted
    )
    given = Counter((score.participant_id, score.challenge) for score in scores if not score.is_baseline)
    lacking = due - given
    surplus = given - due
    unmatched = sorted(lacking + surplus)
    if unmatched:
        raise InputError(
            f"Each accepted entry needs one score for each challenge it entered; see {unmatched[:3]}."
        )


def join(season: Season, run: ScoredRun) -> None:
    """Adds the run's scores, ledger lines, late names and analyses to the season, in place.

    A resubmitted name replaces its earlier result. Raises an `InputError` if scores could not be compared,
    because of their phase, settings or truth.
    """
    season.runs += 1
    season.last_settings = run.settings
    new_lines = ledger.new_lines(run, season.runs)
    _add_challenges(season, {*new_lines, *(score.challenge for score in run.scores)})
    official_before = _official_scores(season.histories, season.late)

    season.late.update(run.late_names)
    _record_moves(season, run.found_files)
    for challenge in season.challenges:
        if challenge in run.rescored:
            # The run brings its own baselines, unless it was told to drop them.
            season.histories[challenge].baselines.clear()
    for score in run.scores:
        season.histories[score.challenge].add(score)
    for challenge, lines in new_lines.items():
        season.histories[challenge].ledger += lines

    for challenge, history in season.histories.items():
        fingerprints.require_one_fingerprint(challenge, history)
        if history.new:
            history.aggregations.plots = season.templates | history.aggregations.plots
    _require_phase(run)
    fingerprints.require_current_truths(season.histories, run.truths)

    official_after = _official_scores(season.histories, season.late)
    changed = [
        challenge for challenge in season.histories if official_before[challenge] != official_after[challenge]
    ]
    _renew_analyses(season, run, changed)


def _add_challenges(season: Season, challenges: Collection[str]) -> None:
    """Adds an empty history for each of these challenges that is new, and sorts the histories by id.

    Two ids that differ only in letter case are refused, since they would share a folder on some disks.
    """
    ids = sorted({*season.histories, *challenges})
    if len({challenge.lower() for challenge in ids}) < len(ids):
        raise InputError(f"Two challenge ids, here or in assess_dir, differ only in case: {' '.join(ids)}")
    season.histories = {challenge: season.histories.get(challenge, History()) for challenge in ids}


def _official_scores(histories: Mapping[str, History], late: Collection[str]) -> dict[str, dict[str, object]]:
    """By challenge and name, each official result's fingerprint, metrics and bootstrap replicates.

    Comparing these before and after a run shows whether the official results have changed.
    """
    return {
        challenge: {
            name: (result.fingerprint, result.metrics, result.replicates)
            for name, result in history.official_results(late).items()
        }
        for challenge, history in histories.items()
    }


def _record_moves(season: Season, found_files: Mapping[tuple[str, str], str | None]) -> None:
    """Updates the path of each standing file that was found in a new place.

    `found_files` has the paths by participant and challenge. None means gone, and the old path is kept.
    """
    for challenge, history in season.histories.items():
        for name, file in history.files.items():
            path = found_files.get((name, challenge))
            if path is not None and path != file.path:
                history.files[name] = file.moved_to(path)


def _require_phase(run: ScoredRun) -> None:
    """Refuses scores that were not made in the run's phase."""
    for score in run.scores:
        made = score.result.fingerprint
        if made is not None and made.phase != run.settings.phase:
            raise InputError(
                f"The phase is {run.settings.phase}, but these scores were made in the {made.phase} phase."
            )


def _renew_analyses(season: Season, run: ScoredRun, changed: Collection[str]) -> None:
    """Stores the run's analyses, and drops the stored analyses of the `changed` challenges.

    The analysis also has an overall ranking, which needs every challenge. So if any challenge of the run's
    phase has official entries but no analysis, the other challenges of that phase lose theirs too.
    """
    phase = run.settings.phase
    for challenge in changed:
        season.drop_analysis(challenge)
    if run.analyses:
        entering = {verdict.participant_id: verdict.accepted for verdict in run.verdicts}
        season.require_analysable(entering, season.late, phase)
        season.has_lost_analysis = False
    for challenge, analysis in run.analyses.items():
        season.histories[challenge].analysis = analysis

    counted = [
        challenge
        for challenge, history in season.histories.items()
        if history.is_of(phase) and history.official_results(season.late)
    ]
    if any(season.histories[challenge].analysis is None for challenge in counted):
        for challenge in counted:
            season.drop_analysis(challenge)

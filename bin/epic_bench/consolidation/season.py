"""A season as the last run left it, and what follows from that for the next run.

A *season* is a chain of workflow runs, each of which reads the results of the one before. A result's
*fingerprint* records the phase, noise threshold and truth with which it was scored; results from other
workflows have none. A *late* entry came after the challenge closed, and the others are *official*. A
*standing file* is the file behind a participant's current scores on a challenge.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import TypeVar

from epic_bench.consolidation import completeness
from epic_bench.consolidation.history import History
from epic_bench.consolidation.records import SeasonSettings
from epic_bench.consolidation.stored import (
    ChallengeDocument,
    Ledger,
    LedgerLine,
    Replicates,
    SeasonRecord,
    StandingFiles,
    StoredAnalysis,
)
from epic_bench.errors import InputError, some_of
from epic_bench.oeb.assess_dir import Aggregations, AssessDir, read_assess_dir
from epic_bench.oeb.datasets import Dataset
from epic_bench.scoring.result import METRICS, Result

Document = TypeVar("Document", bound=ChallengeDocument)
Value = TypeVar("Value", str, float, bool)


@dataclass
class Season:
    """The earlier results that a run carries on, less those of the `withdrawn` participants."""

    histories: dict[str, History] = field(default_factory=dict)
    """Each challenge's results and files, sorted by the challenge's id."""
    late: set[str] = field(default_factory=set)
    """The participants that came after the challenge closed."""
    withdrawn: Collection[str] = ()
    runs: int = 0
    """The number of runs so far."""
    last_settings: SeasonSettings = field(default_factory=SeasonSettings)
    """The last run's settings. They are carried on only if no result has a fingerprint to take them from."""
    outdir: str | None = None
    """Where the last run published these results, if it recorded that."""
    templates: dict[tuple[str, ...], Dataset] = field(default_factory=dict)
    """OpenEBench's empty plots by their metrics, to be filled for any challenge that is entered."""
    notes: list[str] = field(default_factory=list)
    """Warnings from reading the folder's files, such as a name that occurs twice in a plot."""
    has_lost_analysis: bool = False
    """Whether a stored analysis was dropped, because the official results are no longer those analysed."""

    @property
    def challenges(self) -> list[str]:
        """The challenges that have a participant."""
        return [challenge for challenge, history in self.histories.items() if history.participants]

    @property
    def has_known_phase(self) -> bool:
        """Whether any result has a fingerprint. If so, the results without a fingerprint get no rank."""
        return any(history.fingerprint for history in self.histories.values())

    def drop_analysis(self, challenge: str) -> None:
        """Forgets the challenge's stored analysis if it has one, and then sets `has_lost_analysis`."""
        history = self.histories[challenge]
        if history.analysis is not None:
            history.analysis = None
            self.has_lost_analysis = True

    def truths_to_check(self) -> dict[str, SeasonSettings]:
        """By challenge, the settings under which its stored results were scored.

        Challenges with no participant or no fingerprint are left out. A run checks the others' truths against
        its own reference data.
        """
        found = {}
        for challenge in self.challenges:
            history = self.histories[challenge]
            fingerprint = history.fingerprint
            if fingerprint is not None:
                has_baselines = bool(history.baselines)
                found[challenge] = SeasonSettings(
                    fingerprint.phase, fingerprint.noise_threshold, has_baselines
                )
        return found

    def settings(
        self, phase: str | None, noise_threshold: float | None, baselines: bool | None, is_scoring: bool
    ) -> SeasonSettings:
        """The next run's settings: each argument as given, or where it is None, the stored results' value.

        A run that `is_scoring` must be given any setting that differs between the challenges. A run that only
        ranks again ignores `noise_threshold` and `baselines`, and keeps the last run's.
        """
        stored = self.truths_to_check()
        phases = {challenge: settings.phase for challenge, settings in stored.items()}
        thresholds = {challenge: settings.noise_threshold for challenge, settings in stored.items()}
        has_baselines = {challenge: settings.baselines for challenge, settings in stored.items()}
        last = self.last_settings
        if not is_scoring:
            return SeasonSettings(
                self._phase_to_rank(phase, phases.values()), last.noise_threshold, last.baselines
            )

        if phase is None:
            # Taking an unknown phase for the first half means that no default ever opens the second.
            unknown = dict.fromkeys(self.challenges, "leaderboard")
            phase = _carried("phase", unknown | phases, last.phase)
        if noise_threshold is None:
            noise_threshold = _carried("noise_threshold", thresholds, last.noise_threshold)
        if baselines is None:
            baselines = _carried("baselines", has_baselines, last.baselines)
        return SeasonSettings(phase, noise_threshold, baselines)

    def _phase_to_rank(self, asked: str | None, stored_phases: Iterable[str]) -> str:
        """The phase of a run with no entry, which can only rank the stored scores again.

        It is the `asked` phase, which must be among the `stored_phases` if there are any. If none is asked,
        it is a stored phase, with `leaderboard` preferred. Results of an unknown phase count as
        `leaderboard`, and a season with no participant left keeps the last run's phase.
        """
        has_results = any(history.names for history in self.histories.values())
        if not has_results and not self.withdrawn:
            raise InputError(
                "There is no entry, and assess_dir has no results to rank again. Give --input, or the outdir "
                "of the last run as --assess_dir."
            )
        phases = sorted(set(stored_phases))
        if not phases:
            return asked or ("leaderboard" if self.challenges else self.last_settings.phase)
        if asked is None:
            return "leaderboard" if "leaderboard" in phases else phases[0]
        if asked not in phases:
            raise InputError(
                f"assess_dir has scores of the {phases[0]} phase, and a run with no entry only ranks them "
                f"again. To score the standing files in the {asked} phase, give that folder as --rescore."
            )
        return asked

    def lacks_baselines(self, challenge: str, settings: SeasonSettings) -> bool:
        """Whether the challenge has no baselines scored with the phase and threshold of `settings`."""
        history = self.histories.get(challenge, History())
        if not history.baselines or history.fingerprint is None:
            return True
        return not settings.agree_with(history.fingerprint)

    def late_names(
        self, entering: Collection[str], phase: str, late: bool | None, is_rescoring: bool
    ) -> list[str]:
        """The sorted names of all late entries, once the `entering` names join in a run of this `phase`.

        `late` says whether the entering names are late. If it is None, they are late if both the run and some
        stored challenge are of the final phase. Whoever was late stays late, and rescoring adds nobody. A
        late entry with an official entry's name, in any letter case, is refused.
        """
        if is_rescoring:
            return sorted(self.late)
        if late is None:
            is_closed = any(stored.phase == "final" for stored in self.truths_to_check().values())
            late = phase == "final" and is_closed
        if not late:
            return sorted(self.late)

        everyone = {name for history in self.histories.values() for name in history.participants}
        official = {name.casefold(): name for name in everyone - self.late}
        for name in entering:
            if name.casefold() in official:
                raise InputError(
                    f"{name!r} would be a late entry, and may not take the name of the official entry "
                    f"{official[name.casefold()]!r}. Give it another name. To change the official results, "
                    "add --late false."
                )
        return sorted(self.late.union(entering))

    def require_analysable(
        self, entering: Mapping[str, Collection[str]], late: Collection[str], phase: str
    ) -> None:
        """Refuses `--analyse` if the run lacks the file of an official entry that must be analysed.

        `entering` has, by participant, the challenges for which the run has a file. A challenge needs no
        files if the run has no official file for it, and it has a stored analysis or is of another phase.
        """
        for challenge, history in self.histories.items():
            with_file = {name for name, ids in entering.items() if challenge in ids and name not in late}
            needs_no_analysis = history.analysis is not None or not history.is_of(phase)
            if needs_no_analysis and not with_file:
                continue
            for name in history.official_results(late):
                if name not in with_file:
                    raise InputError(
                        f"--analyse reads every ranked entry's file, but this run has none for {name!r} on "
                        f"{challenge}. To analyse a whole season, give its last outdir as --rescore, and "
                        "leave out --challenges_ids."
                    )


def _carried(name: str, by_challenge: Mapping[str, Value], default: Value) -> Value:
    """The value of the setting `name` that all challenges share, or `default` if there is no challenge.

    Challenges with different values are refused.
    """
    values = set(by_challenge.values())
    if len(values) > 1:
        found = [f"{str(value).lower()} on {challenge}" for challenge, value in sorted(by_challenge.items())]
        raise InputError(f"The earlier results differ in {name}: {some_of(found)}. Give --{name}.")
    return values.pop() if values else default


def read_season(
    folder: Path | None, withdrawn: Collection[str] = (), folder_name: str = "assess_dir"
) -> Season:
    """The season stored in `folder`, without the `withdrawn` participants. No folder gives a new season.

    A challenge that is left with no participant loses its baselines. A folder that is unfinished, incomplete
    or damaged is refused. Errors call it `folder_name`.
    """
    if folder is None:
        return Season(withdrawn=withdrawn)
    completeness.require_finished(folder, folder_name)
    leftovers = completeness.leftovers_in(folder)
    earlier = read_assess_dir(folder, METRICS, folder_name, ignored=leftovers)
    stored = _by_challenge(Replicates, earlier)
    histories = _histories(earlier, stored)
    listings = list(completeness.listings_in(earlier, stored))
    completeness.require_listed_results(listings, histories, withdrawn, folder_name)
    record = _season_record(earlier)
    if record is None:
        completeness.require_replicates(folder, earlier, histories)
    else:
        completeness.require_listed_documents(record, earlier)

    season = Season(histories, withdrawn=withdrawn, templates=earlier.templates)
    season.notes = list(dict.fromkeys(earlier.notes))
    if leftovers:
        season.notes.append(f"{folder_name}: skipped what season.json does not list: {some_of(leftovers)}.")
    season.late = {name for replicates in stored.values() for name in replicates.late}
    season.runs = max((line.run for history in histories.values() for line in history.ledger), default=0)
    if record is not None:
        season.runs = max(season.runs, record.runs)
        season.last_settings = record.settings
        season.outdir = record.outdir
    else:
        # Releases before 0.4.0 wrote no `season.json`. Take the settings from the fingerprints now, before a
        # withdrawal can remove the last result that has one.
        stored_settings = set(season.truths_to_check().values())
        if len(stored_settings) == 1:
            season.last_settings = stored_settings.pop()
    _withdraw(season, listings)
    _drop_lone_baselines(season)
    _drop_outdated_analyses(season)
    return season


def _season_record(earlier: AssessDir) -> SeasonRecord | None:
    """The `season.json` at the top of the folder, or None. A `season.json` in a subfolder is ignored."""
    own = {file: document for file, document in earlier.documents.items() if file == SeasonRecord.FILE_NAME}
    for _, record in SeasonRecord.among(own, earlier.name):
        return record
    return None


def _by_challenge(kind: type[Document], earlier: AssessDir) -> dict[str, Document]:
    """The folder's documents of the class `kind`, by challenge. Two for one challenge must be equal."""
    documents: dict[str, Document] = {}
    files: dict[str, str] = {}
    for file, document in kind.among(earlier.documents, earlier.name):
        first = documents.setdefault(document.challenge, document)
        first_file = files.setdefault(document.challenge, file)
        if first != document:
            raise InputError(
                f"{first_file} and {file} in {earlier.name} are different records of one challenge. "
                "Remove one."
            )
    return documents


def _histories(earlier: AssessDir, stored: Mapping[str, Replicates]) -> dict[str, History]:
    """Each challenge's results, standing files, ledger and analysis, sorted by the challenge's id."""
    standing_files = _by_challenge(StandingFiles, earlier)
    ledgers = _by_challenge(Ledger, earlier)
    analyses = _by_challenge(StoredAnalysis, earlier)
    histories = {}
    for challenge in sorted({*earlier.challenges, *stored, *ledgers}):
        replicates = stored.get(challenge, Replicates(challenge, {}, {}))
        history = _recalled_results(earlier.challenges[challenge], replicates, earlier.name)
        if challenge in standing_files:
            files = standing_files[challenge].participants
            history.files = {name: files[name] for name in history.participants if name in files}
        history.ledger = ledgers[challenge].lines if challenge in ledgers else _first_ledger(history)
        if challenge in analyses:
            history.analysis = analyses[challenge].analysis
        histories[challenge] = history
    return histories


def _recalled_results(aggregations: Aggregations, stored: Replicates, folder_name: str) -> History:
    """A history with the stored baselines, and a result for each participant in OpenEBench's `aggregations`.

    The result is the full one in `stored`, or else has only the plotted metrics and no fingerprint. A stored
    result that disagrees with the plots is refused.
    """
    history = History(aggregations, baselines=stored.baselines)
    for name, row in aggregations.rows.items():
        plotted = {metric: measurement.value for metric, measurement in row.items()}
        result = stored.participants.get(name, Result(plotted))
        differing = [metric for metric in METRICS if result.metrics.get(metric) != plotted.get(metric)]
        if differing:
            raise InputError(
                f"{stored.challenge}/replicates.json in {folder_name} disagrees with the aggregations on "
                f"{', '.join(differing)} of {name!r}, so one of them is damaged. Restore it. "
                "To take a participant out, use --withdraw."
            )
        history.participants[name] = result
    return history


def _first_ledger(history: History) -> list[LedgerLine]:
    """A ledger for results from before 0.4.0, which had none: each standing file as run 1, with no date."""
    lines = []
    for name, file in sorted(history.files.items()):
        result = history.participants[name]
        if result.fingerprint is not None:
            line = LedgerLine(
                run=1,
                date="",
                participant_id=name,
                status="ok",
                phase=result.fingerprint.phase,
                sha256=file.sha256,
                prauc=result.metrics["prauc"],
                spearman=result.metrics["spearman"],
            )
            lines.append(line)
    return lines


def _withdraw(season: Season, listings: Collection[completeness.Listing]) -> None:
    """Removes the participants in `season.withdrawn` from every challenge, and from `season.late`.

    A name that is in no result, no ledger line and none of the `listings` is refused.
    """
    known: set[str] = set()
    for history in season.histories.values():
        known.update(history.participants)
        known.update(line.participant_id for line in history.ledger)
    listed = {name for listing in listings for name in listing.names}

    for name in season.withdrawn:
        if name not in known and name not in listed:
            nearest = [repr(other) for other in get_close_matches(name, sorted(known), n=5, cutoff=0)]
            raise InputError(
                f"--withdraw: the earlier results have no participant {name!r}. The nearest names are: "
                f"{', '.join(nearest) or 'none'}. To withdraw several, list them in a -params-file."
            )
        for history in season.histories.values():
            history.remove(name)
    season.late -= set(season.withdrawn)


def _drop_lone_baselines(season: Season) -> None:
    """Drops the baselines of each challenge that has no participant.

    No run checks or rescores such a challenge, so they could outlive their truth or phase. They are scored
    again with the challenge's next entry.
    """
    for history in season.histories.values():
        if not history.participants:
            history.baselines.clear()


def _drop_outdated_analyses(season: Season) -> None:
    """Drops each stored analysis whose entries are not exactly the challenge's official entries."""
    for challenge, history in season.histories.items():
        if history.analysis is None:
            continue
        analysed = history.analysis.views.get("official", {})
        if analysed.keys() != history.official_results(season.late).keys():
            season.drop_analysis(challenge)

"""The plan of a run: what follows from its parameters and the earlier results, before any entry is read."""

import msgspec

from epic_bench.consolidation.records import SeasonSettings
from epic_bench.tasks.parameters import Parameters
from epic_bench.tasks.uploads import StandingPlaces

# How many levels of a participant's folder are searched for a challenge's file.
FOLDER_DEPTH = 4

StandingByEntry = dict[str, dict[str, StandingPlaces | None]]
"""Where each earlier participant's standing files may be, by challenge. None means that none was recorded."""


class PlannedEntry(msgspec.Struct, frozen=True):
    """A participant in this run, and the challenges for which it may have a file or a model."""

    participant: str
    # The name in a form that is safe in paths and commands.
    key: str
    challenges: list[str]
    # What was given as its input, and the absolute path that this means. The path is None where the text is
    # no local path. A Predictor and an entry that is scored again have neither.
    input_text: str | None = None
    input_path: str | None = None


class TemplateFile(msgspec.Struct, frozen=True):
    """Where the template of a challenge's test lies."""

    challenge: str
    path: str


class CarriedTruth(msgspec.Struct, frozen=True):
    """The files of a truth that earlier results rest on, and the settings with which those were scored."""

    settings: SeasonSettings
    files: list[str]


class Plan(msgspec.Struct, kw_only=True):
    """What the first task hands to the workflow and to the later tasks. Paths are those outside any task."""

    parameters: Parameters
    # The phase, the noise threshold and whether there are baselines: as given, or as carried on.
    settings: SeasonSettings
    # Nextflow's version, the container engine, and the workflow's revision.
    launch: dict[str, str]
    # Warnings about the launch, for the summary and the report.
    notes: list[str]
    # Whether OpenEBench will hand every output to the sender of the entry.
    is_handed_back: bool

    entries: list[PlannedEntry]
    # Everyone who is late in the season once these entries have joined.
    late_names: list[str]
    standing: StandingByEntry
    # The Docker image of a Predictor. The workflow replaces its name with its id.
    docker_image: str | None
    # Nothing shows that the same model still answers at a URL, so its version is the run's name.
    url_version: str | None

    # For each challenge that the run may score, the files that each task gets, by the task's class.
    challenges: dict[str, dict[str, list[str]]]
    # The challenges that get baselines if an entry is accepted there, and those that get them in any case.
    baselines_if_entered: list[str]
    baselines_anyway: list[str]
    carried_truths: dict[str, CarriedTruth]
    templates: list[TemplateFile]
    # The real paths of the gold standard's files, where no link in an entry may lead.
    secrets: list[str]

    # The workflow says what lies at each of these paths, and in a folder down to this depth.
    paths_to_describe: list[str]
    folder_depth: int = FOLDER_DEPTH

    # `outdir` and `otherdir` with their links resolved, as the season records them.
    real_outdir: str
    real_otherdir: str
    # The results that this run would replace. Only a resumed run with the same digest may do that.
    result_paths: list[str]
    run_digest: str
    # The last lines of a run that succeeds.
    where_to_look: list[str]

    @property
    def rescored(self) -> list[str]:
        """The challenges on which every standing file is scored anew."""
        return sorted(self.challenges) if self.parameters.rescore else []

    def kept_file(self, participant: str, challenge: str) -> StandingPlaces | None:
        """The participant's standing file, if it is an earlier run's own copy and has been found."""
        file = self.standing.get(participant, {}).get(challenge)
        return file if file and file.is_kept and file.found else None


class PlanReport(msgspec.Struct):
    """The first task's answer: the plan, or else the faults that keep the run from starting."""

    warnings: list[str]
    faults: list[str] = []
    plan: Plan | None = None

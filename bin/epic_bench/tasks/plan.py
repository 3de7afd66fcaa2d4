"""The plan of a run: what follows from its parameters and the earlier results, before any entry is read.

The *season* is the earlier results that a run carries on. A *standing file* is the file behind a
participant's scores in the season. A *Predictor* is a model in a container or at a URL.
"""

import msgspec

from epic_bench.consolidation.records import SeasonSettings
from epic_bench.tasks.parameters import Parameters
from epic_bench.tasks.uploads import StandingPlaces

# How many levels of a participant's folder are searched for a challenge's file.
FOLDER_DEPTH = 4

StandingByEntry = dict[str, dict[str, StandingPlaces | None]]
"""Where a standing file may be, by participant and then by challenge. None if no file was recorded."""


class PlannedEntry(msgspec.Struct, frozen=True):
    """A participant in this run, and the challenges for which it may have a file or a model."""

    participant: str
    # The participant's name in a form that is safe in paths and commands.
    key: str
    challenges: list[str]
    # The entry's input as it was given, and as an absolute path. `input_path` is None if the text is empty or
    # a URL. Both are None with --predictor or --rescore.
    input_text: str | None = None
    input_path: str | None = None


class TemplateFile(msgspec.Struct, frozen=True):
    """The path of a challenge's test template, which lists the positions to predict."""

    challenge: str
    path: str


class CarriedTruth(msgspec.Struct, frozen=True):
    """The settings of a challenge's earlier scores, and the paths of the truth's files for that phase."""

    settings: SeasonSettings
    files: list[str]


class Plan(msgspec.Struct, kw_only=True):
    """What the first task, `MakePlan`, hands to the workflow and to the later tasks.

    Paths are those on the launching machine, and not those of staged files.
    """

    parameters: Parameters
    # The phase, the noise threshold and whether there are baselines: as given, or else as in the season.
    settings: SeasonSettings
    # Nextflow's version, the container engine, and the workflow's revision.
    launch: dict[str, str]
    # Warnings about the launch, for the summary and the report.
    notes: list[str]
    # Whether OpenEBench will hand every output to the sender of the entry.
    is_handed_back: bool

    entries: list[PlannedEntry]
    # The participants who count as late entrants, in the season or among `entries`.
    late_names: list[str]
    standing: StandingByEntry
    # The Docker image of a Predictor. The workflow replaces its name with its id.
    docker_image: str | None
    # For a Predictor at a URL, Nextflow's name for this run. The model there may have changed, and a new name
    # makes -resume ask it again. None for other entries.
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

    # The workflow tells the task `Triage` what lies at these paths, and lists folders down to `folder_depth`.
    paths_to_describe: list[str]
    folder_depth: int = FOLDER_DEPTH

    # `outdir` and `otherdir` with their links resolved, as the season records them.
    real_outdir: str
    real_otherdir: str
    # The results that this run would replace. Only a resumed run with the same `run_digest` may replace them.
    result_paths: list[str]
    run_digest: str
    # The lines that a successful run prints last, to say where its results are.
    where_to_look: list[str]

    @property
    def rescored(self) -> list[str]:
        """The challenges on which --rescore scores every standing file anew. Empty without --rescore."""
        return sorted(self.challenges) if self.parameters.rescore else []

    def kept_file(self, participant: str, challenge: str) -> StandingPlaces | None:
        """The participant's standing file for the challenge, if it is a copy that an earlier run published.

        Returns None if there is no standing file, if it is the participant's own file, or if it was not
        found.
        """
        file = self.standing.get(participant, {}).get(challenge)
        return file if file and file.is_kept and file.found else None


class PlanReport(msgspec.Struct):
    """The output of `MakePlan`: the plan, or else the faults that keep the run from starting."""

    warnings: list[str]
    faults: list[str] = []
    plan: Plan | None = None

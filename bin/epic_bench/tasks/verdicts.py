"""The task that ends OpenEBench's first step: it gives the verdicts, and lists the jobs that remain."""

from pathlib import Path

from epic_bench.consolidation.admission import require_fit
from epic_bench.consolidation.datasets import participant_dataset
from epic_bench.consolidation.records import Verdict
from epic_bench.consolidation.season import read_season
from epic_bench.storage.documents import write_json
from epic_bench.tasks import fates
from epic_bench.tasks.plan import Plan
from epic_bench.tasks.scheduling import AcceptedCase, schedule_for
from epic_bench.tasks.sources import ModelLaunch
from epic_bench.tasks.task import Outcome, Task, read_all, write


class Decide(Task, kw_only=True):
    """Writes `verdicts.json` and `schedule.json`, and for a lone entry OpenEBench's `validation_result.json`.

    The checks' and probes' outcomes are staged in `outcomes/`, and the earlier results as `assess_dir`.
    """

    plan: Plan
    # The entries and files that the task `Triage` refused, which had no check.
    refusals: list[Outcome]
    # How to reach each model in a container or at a URL, by its entry's key.
    predictors: dict[str, ModelLaunch]
    # The number of positions by challenge.
    lengths: dict[str, int]

    def run(self) -> None:
        """Writes the verdicts and the schedule.

        Raises `InputError` if --rescore has a refused entry, or if the accepted entries could not be ranked
        together with the earlier results.
        """
        parameters = self.plan.parameters
        outcomes = self.outcomes()
        verdicts = self._verdicts(outcomes)
        if parameters.rescore:
            fates.require_all(verdicts)
        if parameters.earlier_dir:
            season = read_season(Path("assess_dir"), parameters.withdraw)
            require_fit(season, verdicts, self.plan.settings, self.plan.rescored)

        if verdicts and not parameters.is_batch:
            (lone_verdict,) = verdicts
            write_json(Path("validation_result.json"), participant_dataset(parameters.naming(), lone_verdict))
        write("verdicts.json", verdicts)
        write("schedule.json", schedule_for(self.plan, self._accepted_cases(verdicts, outcomes)))

    def outcomes(self) -> list[Outcome]:
        """The `refusals`, and the staged outcomes of the checks and probes."""
        return self.refusals + read_all("outcomes", Outcome)

    def _verdicts(self, outcomes: list[Outcome]) -> list[Verdict]:
        """Each entry's verdict, sorted by participant. Only a CSV's entries may be accepted in part."""
        is_partial_allowed = bool(self.plan.parameters.participants)
        verdicts = []
        for entry in sorted(self.plan.entries, key=lambda entry: entry.participant):
            own = [outcome for outcome in outcomes if outcome.participant == entry.participant]
            verdicts.append(fates.first_verdict(entry.participant, entry.challenges, own, is_partial_allowed))
        return verdicts

    def _accepted_cases(self, verdicts: list[Verdict], outcomes: list[Outcome]) -> list[AcceptedCase]:
        """A case for each entry on each challenge where it was accepted, with its model or its file."""
        keys = {entry.participant: entry.key for entry in self.plan.entries}
        checks = {(each.participant, each.challenge_id): each for each in outcomes if each.step == "Check"}
        cases = []
        for verdict in verdicts:
            name = verdict.participant_id
            for challenge in verdict.accepted:
                case = AcceptedCase(name, keys[name], challenge, self.lengths[challenge])
                if case.key in self.predictors:
                    case.model = self.predictors[case.key]
                elif checks[name, challenge].is_model:
                    case.model = ModelLaunch("onnx")
                else:
                    case.source = checks[name, challenge].source
                    case.has_kept_copy = checks[name, challenge].has_kept_copy
                cases.append(case)
        return cases


class DecideStub(Decide):
    """For -stub-run, in which no entry is read: every check and probe counts as passed."""

    def outcomes(self) -> list[Outcome]:
        """The `refusals`, and a passed check for every entry on each of its challenges."""
        passed = [
            Outcome("Check", entry.participant, challenge, source={"sha256": ""})
            for entry in self.plan.entries
            for challenge in entry.challenges
        ]
        return self.refusals + passed

"""Which of a challenge's files each task gets, chosen from the workflow's list of readable files.

A challenge has a train part and a test part, which are called "train" and "test" here. A part's *template*
lists its positions. The *gold standard* is the test part's read counts and the *masks* that divide its
positions between the phases "leaderboard" and "final". A *fault* is a message that stops the launch.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from epic_bench.challenge.folder import HALVES, PUBLIC, TRUTH, Challenge, check_id
from epic_bench.errors import InputError
from epic_bench.tasks.host import HostPath
from epic_bench.tasks.parameter_checks import WITHOUT_TRUTH


@dataclass(frozen=True)
class _TaskFiles:
    """The files that a task requires, and the files that it reads only if they exist."""

    needed: list[Path]
    optional: list[Path]


class ChallengeFiles:
    """The readable files of `public_ref_dir` and `goldstandard_dir`, for a run in this `phase`.

    Tasks are named by their classes, such as "ScoreEntry". With `is_truth_shared`, only the task
    "ReadTruth" gets the gold standard.
    """

    def __init__(self, public: HostPath, gold: HostPath, phase: str, is_truth_shared: bool) -> None:
        self._public_dir = Path(public.path)
        self._gold_dir = Path(gold.path)
        self._phase = phase
        self._is_truth_shared = is_truth_shared
        self._files = {Path(file.path): file for file in public.files + gold.files if file.is_readable}

    def available(self) -> list[str]:
        """The ids of the challenges in `public_ref_dir`."""
        public_files = self._in_subfolders(self._public_dir, [PUBLIC])
        return sorted({file.parent.parent.name for file in public_files})

    def secrets(self) -> list[str]:
        """The real paths of every challenge's gold standard files. No link in an entry may lead to them."""
        return [self._files[file].real for file in self._in_subfolders(self._gold_dir, [TRUTH, HALVES])]

    def templates(self) -> dict[str, str]:
        """The path of the test template by challenge id. Challenges that lack the file are left out."""
        templates = {}
        for challenge_id in self.available():
            public, _ = self._folders(challenge_id)
            if public.template_file("test") in self._files:
                templates[challenge_id] = str(public.template_file("test"))
        return templates

    def staged(self, challenge_id: str) -> dict[str, list[str]]:
        """The paths of the challenge's files to stage, by task. Missing files are left out."""
        return {
            task: [str(file) for file in files.needed + files.optional if file in self._files]
            for task, files in self._by_task(challenge_id).items()
        }

    def truth_files(self, challenge_id: str, phase: str) -> list[str] | None:
        """The paths of the test template, the test counts and, unless `phase` is "whole", the mask.

        Returns None if any of these files is missing.
        """
        files = self._truth_paths(challenge_id, phase)
        if not all(file in self._files for file in files):
            return None
        return [str(file) for file in files]

    def faults(self, challenge_id: str, tasks: Collection[str]) -> Iterator[str]:
        """Yields the faults that keep `tasks` from running on the challenge.

        The challenge may be unknown or have an invalid id, a required file may be missing, or a file of test
        counts may have a path that cannot be staged.
        """
        available = self.available()
        if challenge_id not in available:
            listing = ", ".join(available)
            yield f"--challenges_ids: {challenge_id} is not in --public_ref_dir, which has {listing}."
            return
        try:
            check_id(challenge_id)
        except InputError as fault:
            yield f"--challenges_ids: {fault} Rename the folder."
        files_by_task = self._by_task(challenge_id)
        staged_by_task = self.staged(challenge_id)
        for task in tasks:
            for file in files_by_task[task].needed:
                if file not in self._files:
                    yield self._missing_file_fault(file, challenge_id)
            yield from self.staging_faults(staged_by_task[task])

    def staging_faults(self, paths: Collection[str]) -> Iterator[str]:
        """Yields a fault for each of `paths` that holds test counts and has an unsafe character.

        Nextflow cannot link to a path with such a character. The workflow copies other such files to the work
        folder, but test counts must not be copied there.
        """
        counts = self._in_subfolders(self._gold_dir, [TRUTH])
        for path in map(Path, paths):
            file = self._files[path]
            if file.unsafe and path in counts:
                yield f"--goldstandard_dir: cannot stage {file.real}, as it has '{file.unsafe}'. Rename that."

    def _missing_file_fault(self, file: Path, challenge_id: str) -> str:
        """The fault for a missing file. It names the option that avoids the need for the file, if any."""
        public, gold = self._folders(challenge_id)
        lacks = f"lacks {file}, or it cannot be read."
        if file == gold.counts_file("test"):
            return f"--goldstandard_dir {lacks} {WITHOUT_TRUTH}"
        if file == gold.mask_file(1):
            return f"--goldstandard_dir {lacks} Without a mask, use --phase whole."
        if file in (public.template_file("train"), public.counts_file("train")):
            return f"--public_ref_dir {lacks} Without train data, use --baselines false."
        return f"--public_ref_dir {lacks}"

    def _by_task(self, challenge_id: str) -> dict[str, _TaskFiles]:
        """The needed and optional files of the challenge, by task. The files may not exist."""
        public, _ = self._folders(challenge_id)
        template = [public.template_file("test")]
        train = [public.template_file("train"), public.counts_file("train")]
        settings = [public.settings_file]
        index = [public.genome_index_file]
        # If the genome is missing, a fault names it by its usual file name.
        genome = self._first_present(public.genome_files) or public.genome_files[:1]
        truth = self._truth_paths(challenge_id, self._phase)
        diagnosis = self._diagnosis_files(challenge_id)

        tasks = {
            "Check": _TaskFiles(template, []),
            "Probe": _TaskFiles(template, settings),
            "Predict": _TaskFiles(template + genome, settings),
            "Gather": _TaskFiles(template + genome, settings + index),
        }
        if self._is_truth_shared:
            tasks["ReadTruth"] = _TaskFiles(truth, genome + diagnosis)
            tasks["ScoreEntry"] = _TaskFiles(template, index)
            tasks["ScoreBaselines"] = _TaskFiles(template + genome + train, [])
            tasks["Analyse"] = _TaskFiles(template, genome + settings)
        else:
            tasks["ScoreEntry"] = _TaskFiles(truth, genome + diagnosis)
            tasks["ScoreBaselines"] = _TaskFiles(truth + genome + train, diagnosis)
        return tasks

    def _truth_paths(self, challenge_id: str, phase: str) -> list[Path]:
        """The test template, the test counts and, unless `phase` is "whole", the mask."""
        public, gold = self._folders(challenge_id)
        files = [public.template_file("test"), gold.counts_file("test")]
        if phase != "whole":
            files.append(gold.mask_file(1))
        return files

    def _diagnosis_files(self, challenge_id: str) -> list[Path]:
        """The optional files that help to explain a score.

        They are the biological replicates' test counts, the annotated regions and the genome's index.
        """
        public, gold = self._folders(challenge_id)
        pattern = gold.replicate_pattern("test")
        replicates = [
            file for file in self._files if file.parent == pattern.parent and file.match(pattern.name)
        ]
        regions = self._first_present(gold.regions_files + public.regions_files)
        return [*replicates, *regions, public.genome_index_file]

    def _folders(self, challenge_id: str) -> tuple[Challenge, Challenge]:
        """The challenge in `public_ref_dir`, and the challenge in `goldstandard_dir`."""
        public = Challenge(challenge_id, self._public_dir / challenge_id)
        gold = Challenge(challenge_id, self._gold_dir / challenge_id)
        return public, gold

    def _in_subfolders(self, root: Path, subfolders: list[str]) -> list[Path]:
        """The files at `root/<any challenge>/<one of the subfolders>/`."""
        return [
            file
            for file in self._files
            if file.parent.name in subfolders and file.parent.parent.parent == root
        ]

    def _first_present(self, candidates: list[Path]) -> list[Path]:
        """A list of the first readable file among `candidates`, or an empty list if none is readable."""
        return [file for file in candidates if file in self._files][:1]

"""Which of a challenge's files each task gets, chosen from the workflow's list of the readable ones."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from epic_bench.challenge.folder import HALVES, PUBLIC, TRUTH, Challenge, check_id
from epic_bench.errors import InputError
from epic_bench.tasks.parameters import WITHOUT_TRUTH, HostPath

_WITHOUT_MASK = " Without a mask, use --phase whole."


class ChallengeFiles:
    def __init__(self, settings: dict[str, Any], paths: dict[str, HostPath], is_truth_shared: bool) -> None:
        public = paths["public_ref_dir"]
        gold = paths.get("goldstandard_dir", public)
        self.public, self.gold = Path(public.path), Path(gold.path)
        self.needs_mask, self.is_truth_shared = settings["phase"] != "whole", is_truth_shared
        self.files = {Path(each.path): each for each in public.files + gold.files}
        self.available = sorted({file.parent.parent.name for file in self._within(self.public, PUBLIC)})
        self.ids = sorted(set((settings["challenges_ids"] or "").replace(",", " ").split())) or self.available
        # Where no link in an entry may lead.
        self.secrets = [self.files[file].real for file in self._within(self.gold, TRUTH, HALVES)]

    def _within(self, root: Path, *folders: str) -> list[Path]:
        return [f for f in self.files if f.parent.name in folders and f.parent.parent.parent == root]

    def _first(self, names: list[Path]) -> list[Path]:
        return [file for file in names if file in self.files][:1]

    def _by_task(self, name: str) -> dict[str, tuple[list[Path], list[Path]]]:
        """The files that each task needs, and the others that it reads."""
        public, gold = Challenge(name, self.public / name), Challenge(name, self.gold / name)
        template, described = [public.template_file("test")], self._first([public.settings_file])
        found = self._first(public.genome_files)
        genome = found or public.genome_files[:1]
        train = [public.template_file("train"), public.counts_file("train")]
        truth = [gold.counts_file("test")] + [gold.mask_file(1)] * self.needs_mask
        pattern = gold.replicate_pattern("test")
        diagnosis = [f for f in self.files if f.parent == pattern.parent and f.match(pattern.name)]
        diagnosis += self._first(gold.regions_files + public.regions_files)
        diagnosis += self._first([public.genome_index_file])
        tasks = {
            "Check": (template, []),
            "Probe": (template, described),
            "Predict": (template + genome, described),
            "Gather": (template + genome, described),
        }
        judging = (template + truth, found + diagnosis)
        if self.is_truth_shared:
            baselines = template + genome + train
            return tasks | {
                "ReadTruth": judging,
                "ScoreEntry": (template, []),
                "Analyse": (template, found + described),
                "ScoreBaselines": (baselines, []),
            }
        return tasks | {
            "ScoreEntry": judging,
            "ScoreBaselines": (template + genome + train + truth, diagnosis),
        }

    def staged(self, name: str) -> dict[str, list[str]]:
        return {
            task: [str(file) for file in needed + others if file in self.files]
            for task, (needed, others) in self._by_task(name).items()
        }

    def faults(self, tasks: list[str]) -> Iterator[str]:
        """`tasks` are those that are sure to run."""
        if not self.available:
            yield (
                f"--public_ref_dir holds no challenge: no folder in {self.public} has for_participants/. "
                "Give the folder above the challenges."
            )
        for name in self.ids if self.available else ():
            if name not in self.available:
                has = ", ".join(self.available)
                yield f"--challenges_ids: {name} is not in --public_ref_dir, which has {has}."
                continue
            try:
                check_id(name)
            except InputError as fault:
                yield f"--challenges_ids: {fault} Rename the folder."
            gold = Challenge(name, self.gold / name)
            truth, mask = gold.counts_file("test"), gold.mask_file(1)
            for file in dict.fromkeys(file for task in tasks for file in self._by_task(name)[task][0]):
                if file not in self.files:
                    folder = "goldstandard_dir" if file in (truth, mask) else "public_ref_dir"
                    remedy = {mask: _WITHOUT_MASK, truth: WITHOUT_TRUTH}.get(file, "")
                    yield f"--{folder} lacks {file}, or it cannot be read.{remedy}"
            # Any other file is copied to the work folder then, but no read counts of the test may be.
            for each in (self.files[Path(path)] for task in tasks for path in self.staged(name)[task]):
                if each.unsafe and Path(each.path).parent == truth.parent:
                    real, unsafe = each.real, each.unsafe
                    yield f"--goldstandard_dir: cannot stage {real}, as it has '{unsafe}'. Rename that."

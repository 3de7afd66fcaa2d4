"""The first task. It checks the launch, and says which options and files each later task gets."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from epic_bench.challenge.folder import HALVES, PUBLIC, TRUTH, Challenge, check_id
from epic_bench.errors import InputError
from epic_bench.tasks.parameters import RULES, read_parameters

_NAMING, _JUDGING = ("community_id", "event_label"), ("phase", "noise_threshold")
_ASKING = ("task_type", "cell_type")
# A task gets no other setting, so -resume redoes it only when one of these changes.
OPTIONS = {
    "check": ("only_challenge",),
    "probe": _ASKING,
    "verdict": (*_NAMING, "challenges", "may_skip"),
    "history": _JUDGING,
    "predict": (*_ASKING, "window", "context"),
    "gather": ("rank_power", "divide"),
    "score": _JUDGING,
    "baselines": _JUDGING,
    "assess": _NAMING,
    "consolidate": (*_NAMING, "phase", "entry_folders"),
}


class Reference:
    """The two folders of challenges, known by the workflow's list of their readable files."""

    def __init__(self, settings: dict[str, Any], given: dict[str, Any]) -> None:
        self.settings = settings
        self.public, self.gold = Path(settings["public_ref_dir"]), Path(settings["goldstandard_dir"])
        listed = given["public_ref_dir"]["files"] + given["goldstandard_dir"]["files"]
        self.files = {Path(each["path"]): each for each in listed}
        self.available = sorted({file.parent.parent.name for file in self._within(self.public, PUBLIC)})
        self.ids = sorted(set((settings["challenges_ids"] or "").replace(",", " ").split())) or self.available
        # Where no link in an entry may lead.
        self.secrets = [self.files[file]["real"] for file in self._within(self.gold, TRUTH, HALVES)]

    def _within(self, root: Path, *folders: str) -> list[Path]:
        return [f for f in self.files if f.parent.name in folders and f.parent.parent.parent == root]

    def by_task(self, name: str) -> dict[str, list[Path]]:
        public, gold = Challenge(name, self.public / name), Challenge(name, self.gold / name)
        template, genome, described = public.template_file("test"), public.genome_file, public.settings_file
        truth = [gold.counts_file("test")] + [gold.mask_file(1)] * (self.settings["phase"] != "whole")
        train = [public.template_file("train"), public.counts_file("train")]
        return {
            "check": [template],
            "probe": [template, described],
            "predict": [template, described, genome],
            "gather": [template, described],
            "score": [template, *truth],
            "baselines": [template, genome, *train, *truth],
        }

    def staged(self, name: str) -> dict[str, list[str]]:
        return {task: [str(f) for f in own if f in self.files] for task, own in self.by_task(name).items()}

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
            for file in dict.fromkeys(file for task in tasks for file in self.by_task(name)[task]):
                if file not in self.files and file.name != gold.settings_file.name:
                    folder = "goldstandard_dir" if file in (truth, mask) else "public_ref_dir"
                    remedy = " Without a mask, use --phase whole." * (file == mask)
                    yield f"--{folder} lacks {file}, or it cannot be read.{remedy}"
            # Any other file is copied to the work folder then, but the truth must not be.
            if unsafe := self.files.get(truth, {}).get("unsafe"):
                real = self.files[truth]["real"]
                yield f"--goldstandard_dir: cannot stage {real}, as it has '{unsafe}'. Rename that folder."


def make_plan(launch: dict[str, Any]) -> dict[str, Any]:
    settings, faults, warnings = read_parameters(launch["parameters"], launch["command"])
    if faults:
        return {"faults": faults, "warnings": warnings}
    reference, predictor = Reference(settings, launch["parameters"]), settings["predictor"]
    is_predicted = predictor or (settings["input"] or "").lower().endswith(".sif")
    tasks = ["score"] + ["predict"] * bool(is_predicted) + ["baselines"] * settings["baselines"]
    faults += reference.faults(tasks)
    is_image = predictor and not re.match("(?i)https?://", predictor)
    if is_image and (predictor.lower().endswith(".sif") or launch["run"]["engine"] != "docker"):
        faults.append(
            f"--predictor {predictor}: a URL starts with http:// or https://, a Docker image needs "
            "-profile docker, and a .sif goes in --input."
        )
    known = settings | {"challenges": reference.ids, "only_challenge": len(reference.ids) == 1}
    known |= dict.fromkeys(("may_skip", "entry_folders"), bool(settings["participants"]))
    # What provenance.json records: no path, and no password of a URL.
    shown = settings | {"help": None, "predictor": predictor and re.sub("://.*@", "://", predictor)}
    recorded = {n: shown[n] for n in sorted(shown) if shown[n] is not None and "format" not in RULES[n]}
    return {
        "faults": faults,
        "warnings": warnings,
        "settings": settings,
        "image": predictor if is_image else None,
        "run": json.dumps(launch["run"] | {"parameters": recorded}),
        "secrets": reference.secrets,
        "options": {
            task: {n: known[n] for n in names if known[n] is not None} for task, names in OPTIONS.items()
        },
        "challenges": {name: reference.staged(name) for name in reference.ids},
    }


def plan() -> None:
    Path("plan.json").write_text(json.dumps(make_plan(json.loads(Path("launch.json").read_bytes()))))

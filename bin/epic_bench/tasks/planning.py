"""The first task. It checks the launch, and says which options and files each later task gets."""

import json
import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from epic_bench.challenge.folder import HALVES, PUBLIC, TRUTH, Challenge, check_id
from epic_bench.errors import InputError
from epic_bench.tasks.parameters import ENTRIES, RULES, WITHOUT_TRUTH, read_parameters

_NAMING, _JUDGING = ("community_id", "event_label"), ("phase", "noise_threshold")
_WITHOUT_MASK = " Without a mask, use --phase whole."
_ASKING = ("task_type", "species", "cell_type", "wire_format")
# A task gets no other setting, so -resume redoes it only when one of these changes.
OPTIONS = {
    "standing": ("challenges", "are_chosen", "withdraw"),
    "check": ("only_challenge", "challenges"),
    "probe": _ASKING,
    "verdict": (*_NAMING, "may_skip"),
    "history": (*_JUDGING, "baselines", "withdraw"),
    "predict": (*_ASKING, "window", "context"),
    "gather": ("rank_power", "divide", "zero_n", "raw_output", "will_be_scored"),
    "truth": _JUDGING,
    "score": _JUDGING,
    "baselines": _JUDGING,
    "assess": _NAMING,
    "consolidate": (
        *_NAMING,
        "phase",
        "entry_folders",
        "predict_only",
        "all_or_none",
        "withdraw",
        "submissions",
    ),
}

log = logging.getLogger(__name__)


class Reference:
    """The two folders of challenges, known by the workflow's list of their readable files."""

    def __init__(self, settings: dict[str, Any], given: dict[str, Any]) -> None:
        self.settings = settings
        # Sharing leaves counts in the work folder, which OEB hands to a lone entry's sender if it fails.
        self.is_truth_shared = _has_many(settings) and not settings["predict_only"]
        self.public, self.gold = (
            Path(settings["public_ref_dir"]),
            Path(settings["goldstandard_dir"] or settings["public_ref_dir"]),
        )
        listed = given["public_ref_dir"]["files"] + given["goldstandard_dir"].get("files", [])
        self.files = {Path(each["path"]): each for each in listed}
        self.available = sorted({file.parent.parent.name for file in self._within(self.public, PUBLIC)})
        self.ids = sorted(set((settings["challenges_ids"] or "").replace(",", " ").split())) or self.available
        # Where no link in an entry may lead.
        self.secrets = [self.files[file]["real"] for file in self._within(self.gold, TRUTH, HALVES)]

    def _within(self, root: Path, *folders: str) -> list[Path]:
        return [f for f in self.files if f.parent.name in folders and f.parent.parent.parent == root]

    def _first(self, names: list[Path]) -> list[Path]:
        return [file for file in names if file in self.files][:1]

    def by_task(self, name: str) -> dict[str, tuple[list[Path], list[Path]]]:
        """The files that each task needs, and the others that it reads."""
        public, gold = Challenge(name, self.public / name), Challenge(name, self.gold / name)
        template, described = [public.template_file("test")], self._first([public.settings_file])
        found = self._first(public.genome_files)
        genome = found or public.genome_files[:1]
        truth = [gold.counts_file("test")] + [gold.mask_file(1)] * (self.settings["phase"] != "whole")
        pattern = gold.replicate_pattern("test")
        diagnosis = [
            file for file in self.files if file.parent == pattern.parent and file.match(pattern.name)
        ]
        diagnosis += self._first(gold.regions_files + public.regions_files)
        diagnosis += self._first([public.genome_index_file])
        train = [public.template_file("train"), public.counts_file("train")]
        judging = (template + truth, found + diagnosis)
        return {
            "check": (template, []),
            "probe": (template, described),
            "predict": (template + genome, described),
            "gather": (template + genome, described),
        } | (
            {"truth": judging, "score": ([], []), "baselines": (template + genome + train, [])}
            if self.is_truth_shared
            else {"score": judging, "baselines": (template + genome + train + truth, diagnosis)}
        )

    def staged(self, name: str) -> dict[str, list[str]]:
        files = {task: needed + others for task, (needed, others) in self.by_task(name).items()}
        return {task: [str(file) for file in own if file in self.files] for task, own in files.items()}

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
            for file in dict.fromkeys(file for task in tasks for file in self.by_task(name)[task][0]):
                if file not in self.files:
                    folder = "goldstandard_dir" if file in (truth, mask) else "public_ref_dir"
                    remedy = {mask: _WITHOUT_MASK, truth: WITHOUT_TRUTH}.get(file, "")
                    yield f"--{folder} lacks {file}, or it cannot be read.{remedy}"
            # Any other file is copied to the work folder then, but no read counts of the test may be.
            for file in (self.files[Path(each)] for task in tasks for each in self.staged(name)[task]):
                if file.get("unsafe") and Path(file["path"]).parent == truth.parent:
                    real, unsafe = file["real"], file["unsafe"]
                    yield f"--goldstandard_dir: cannot stage {real}, as it has '{unsafe}'. Rename that."


def _has_many(settings: dict[str, Any]) -> bool:
    return bool(settings["participants"] or settings["rescore"])


def _reference_plan(settings: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    reference = Reference(settings, given)
    is_predicted = settings["predictor"] or (settings["input"] or "").lower().endswith((".sif", ".onnx"))
    tasks = ["predict"] * bool(is_predicted) + ["baselines"] * settings["baselines"]
    tasks += ["check" if settings["predict_only"] else "truth" if reference.is_truth_shared else "score"]
    return {
        "faults": list(dict.fromkeys(reference.faults(tasks))),
        "secrets": reference.secrets,
        "is_truth_shared": reference.is_truth_shared,
        "challenges": {name: reference.staged(name) for name in reference.ids},
    }


def _options(settings: dict[str, Any], challenges: list[str]) -> dict[str, dict[str, Any]]:
    known = settings | {
        "challenges": challenges,
        "are_chosen": bool(settings["challenges_ids"]),
        "only_challenge": len(challenges) == 1 or bool(settings["rescore"]),
        "will_be_scored": not settings["predict_only"],
        "may_skip": bool(settings["participants"]),
        "entry_folders": _has_many(settings),
        "all_or_none": bool(settings["rescore"]),
        "submissions": f"{settings['otherdir']}/submissions",
    }
    return {task: {n: known[n] for n in names if known[n] is not None} for task, names in OPTIONS.items()}


def make_plan(launch: dict[str, Any]) -> dict[str, Any]:
    settings, faults, warnings = read_parameters(launch["parameters"], launch["command"])
    if faults:
        return {"faults": faults, "warnings": warnings}
    if settings["predict_only"]:
        settings |= {"baselines": False, "assess_dir": None}
    if has_entries := any(settings[name] for name in ENTRIES):
        made = _reference_plan(settings, launch["parameters"])
    else:
        made = {"faults": [], "challenges": {}}
        if settings["baselines"]:
            warnings.append("--baselines is ignored, since a run with no entry scores nothing.")
    predictor, options = settings["predictor"], _options(settings, list(made["challenges"]))
    is_image = predictor and not re.match("(?i)https?://", predictor)
    if is_image and (predictor.lower().endswith(".sif") or launch["run"]["engine"] != "docker"):
        made["faults"].append(
            f"--predictor {predictor}: a URL starts with http:// or https://, a Docker image needs "
            "-profile docker, and a .sif goes in --input."
        )
    # What provenance.json records: no path, no password of a URL, and no name that was withdrawn.
    shown = settings | {"help": None, "withdraw": None}
    shown["predictor"] = predictor and re.sub("://.*@", "://", predictor)
    names = sorted(shown) if has_entries else _NAMING
    recorded = {n: shown[n] for n in names if shown[n] is not None and "format" not in RULES[n]}
    return made | {
        "warnings": warnings,
        "settings": settings,
        "has_entries": has_entries,
        "has_many": _has_many(settings),
        "image": predictor if is_image else None,
        "run": json.dumps(launch["run"] | {"parameters": recorded}),
        # Where each name in a task's folder is published.
        "places": {
            "validation_result.json": None if _has_many(settings) else settings["validation_result"],
            "assessment_results.json": settings["assessment_results"],
            "data_model_export.json": settings["data_model_export_dir"],
            "submissions": options["consolidate"]["submissions"],
        }
        | {name: settings[name] for name in ("outdir", "otherdir")},
        "options": options,
    }


def plan() -> None:
    made = make_plan(json.loads(Path("launch.json").read_bytes()))
    for warning in made["warnings"]:
        log.warning("%s", warning)
    Path("plan.json").write_text(json.dumps(made))

"""The first task. It checks the launch, lists the entries, and describes each later task."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from epic_bench.challenge.folder import several
from epic_bench.consolidation.admission import require_every_file
from epic_bench.consolidation.history import merge
from epic_bench.errors import InputError
from epic_bench.oeb.names import folder_names
from epic_bench.tasks.challenge_files import ChallengeFiles
from epic_bench.tasks.consolidation import Consolidate
from epic_bench.tasks.metrics import Analyse, Assess, Gather, Predict, ReadTruth, ScoreBaselines, ScoreEntry
from epic_bench.tasks.parameters import ENTRIES, RULES, HostPath, read_parameters
from epic_bench.tasks.participants import read_participants
from epic_bench.tasks.task import Task, write
from epic_bench.tasks.uploads import FilesByEntry, relocate
from epic_bench.tasks.validation import Check, Decide, Probe

TASKS = (
    *(Check, Probe, Decide),
    *(Predict, Gather, ReadTruth, ScoreEntry, ScoreBaselines, Analyse, Assess),
    Consolidate,
)
# The settings that travel together.
GROUPS = {
    "naming": ("community_id", "event_label"),
    "prediction": ("task_type", "species", "cell_type", "wire_format", "window", "context"),
    "score_map": ("rank_power", "divide", "zero_n", "round_only"),
}


def standing_files(
    earlier: Path, challenges: Collection[str], are_chosen: bool, withdrawn: Collection[str]
) -> FilesByEntry:
    """Unless the `challenges` `are_chosen` by name, they must be all that have participants."""
    files: FilesByEntry = defaultdict(dict)
    for challenge, history in merge(earlier, [], withdrawn).items():
        if history.participants and challenge not in challenges and not are_chosen:
            raise InputError(
                f"--rescore has scores on {challenge}, which is not in --public_ref_dir. Add it there, or "
                "name the others in --challenges_ids."
            )
        for name in history.participants if challenge in challenges else ():
            files[name][challenge] = history.files.get(name)
    if not files:
        raise InputError(
            f"--rescore has no participant on {', '.join(challenges)}. Give the outdir of the last run."
        )
    return files


def _stored_threshold(withdrawn: Collection[str]) -> float:
    histories = merge(Path("rescore"), [], withdrawn).values()
    found = {each.fingerprint.noise_threshold for each in histories if each.fingerprint}
    if len(found) > 1:
        raise InputError("The challenges in --rescore have unlike noise thresholds. Give --noise_threshold.")
    return max(found, default=0)


def _entries(settings: dict[str, Any], challenges: list[str], uploads: list[str]) -> list[dict[str, Any]]:
    """Each has a `key` that is safe in paths, and either one `input` or its standing `files`."""
    if settings["rescore"]:
        files = standing_files(Path("rescore"), challenges, settings["challenges_ids"], settings["withdraw"])
        staged = {path: next(Path(f"upload{number}").iterdir()) for number, path in enumerate(uploads, 1)}
        relocate(files, staged, challenges)
        found: dict[str, dict[str, Any]] = {
            name: {"files": each, "challenges": sorted(each)} for name, each in files.items()
        }
    elif settings["participants"]:
        inputs = read_participants(next(Path("table").iterdir()))
        found = {name: {"input": sent, "challenges": challenges} for name, sent in inputs.items()}
    else:
        return [{"participant": settings["participant_id"], "key": "entry", "challenges": challenges}]
    return [{"participant": name, "key": key} | found[name] for name, key in folder_names(found).items()]


class Plan(Task):
    """`parameters` are as Nextflow read them, and `launch` names its version, engine and revision."""

    parameters: dict[str, Any]
    paths: dict[str, HostPath]
    launch: dict[str, str]
    uploads: list[str] = []  # noqa: RUF012 (msgspec copies it)

    def _predictor_faults(self, image: str | None, settings: dict[str, Any]) -> Iterator[str]:
        if image and (image.lower().endswith(".sif") or self.launch["engine"] != "docker"):
            yield (
                f"--predictor {image}: a URL starts with http:// or https://, a Docker image needs "
                "-profile docker, and a .sif goes in --input."
            )
        may_start_one = image or settings["participants"] or str(settings["input"]).lower().endswith(".sif")
        if settings["predictor_gpu"] and not may_start_one:
            yield (
                "--predictor_gpu is for a Predictor that the run starts: a .sif or a Docker image. An ONNX "
                "file runs on the CPU, and a Predictor at a URL has its own machine."
            )

    def _record(self, settings: dict[str, Any], names: Collection[str]) -> dict[str, Any]:
        """For provenance.json: no path, no password of a URL, and no name that was withdrawn."""
        shown = settings | {"help": None, "withdraw": None}
        shown["predictor"] = settings["predictor"] and re.sub("://.*@", "://", settings["predictor"])
        kept = [name for name in sorted(names) if shown[name] is not None and "format" not in RULES[name]]
        return {**self.launch, "parameters": {name: shown[name] for name in kept}}

    def _planned(self, settings: dict[str, Any], warnings: list[str]) -> dict[str, Any]:
        settings["withdraw"] = sorted(set(several(settings["withdraw"] or [])))
        settings["event_label"] = settings["event_label"] and str(settings["event_label"])
        if name := settings["participant_id"]:  # An accent has two spellings, as in a table of participants.
            settings["participant_id"] = unicodedata.normalize("NFC", name)
        if settings["noise_threshold"] is None:
            settings["noise_threshold"] = (
                _stored_threshold(settings["withdraw"]) if settings["rescore"] else 0
            )
        if settings["predict_only"]:
            settings |= {"baselines": False, "assess_dir": None}
        has_entries = any(settings[name] for name in ENTRIES)
        has_many, predictor = bool(settings["participants"] or settings["rescore"]), settings["predictor"]
        # Sharing leaves counts in the work folder, which OEB hands to a lone entry's sender if it fails.
        is_truth_shared = has_many and not settings["predict_only"]
        image = None if re.match("(?i)https?://", predictor or "") else predictor
        faults, challenges, secrets = list(self._predictor_faults(image, settings)), {}, []
        if has_entries:
            files = ChallengeFiles(settings, self.paths, is_truth_shared)
            is_predicted = predictor or str(settings["input"]).lower().endswith((".sif", ".onnx"))
            tasks = ["Predict"] * bool(is_predicted) + ["ScoreBaselines"] * settings["baselines"]
            tasks += ["Check" if settings["predict_only"] else "ReadTruth" if has_many else "ScoreEntry"]
            faults += dict.fromkeys(files.faults(tasks))
            challenges, secrets = {name: files.staged(name) for name in files.ids}, files.secrets
        elif settings["baselines"]:
            warnings.append("--baselines is ignored, since a run with no entry scores nothing.")
        if faults:
            return {"faults": faults}
        earlier = merge(Path("assess_dir"), [], settings["withdraw"]) if settings["assess_dir"] else {}
        entries = _entries(settings, list(challenges), self.uploads) if has_entries else []
        entering = {entry["participant"]: entry["challenges"] for entry in entries}
        if settings["analyse"]:
            require_every_file(earlier, entering)
        known = settings | {group: {name: settings[name] for name in GROUPS[group]} for group in GROUPS}
        known |= {
            "challenges": list(challenges),
            "challenges_by_entry": entering,
            "only_challenge": len(challenges) == 1 or bool(settings["rescore"]),
            "has_many": has_many,
            "is_rescoring": bool(settings["rescore"]),
            "record": self._record(settings, RULES if has_entries else GROUPS["naming"]),
            "notes": warnings,
        }
        return {
            "settings": settings,
            "entries": entries,
            "challenges": challenges,
            "secrets": secrets,
            "image": image,
            "has_many": has_many,
            "is_truth_shared": is_truth_shared,
            "tasks": {
                kind.__name__: {name: known[name] for name in kind.__struct_fields__ if name in known}
                for kind in TASKS
            },
        }

    def run(self) -> None:
        settings, faults, warnings = read_parameters(self.parameters, self.paths)
        try:
            plan = {"faults": faults} if faults else self._planned(settings, warnings)
        except InputError as fault:
            plan = {"faults": [str(fault)]}
        write("plan.json", plan | {"warnings": warnings})

"""The workflow's parameters, checked against `nextflow_schema.json`. All faults are named together."""

import json
import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

import msgspec
from jsonschema import Draft202012Validator

from epic_bench.challenge.folder import bare_key
from epic_bench.consolidation.records import PUBLIC_FOLDER
from epic_bench.storage.installation import WORKFLOW_DIR

_GROUPS = json.loads((WORKFLOW_DIR / "nextflow_schema.json").read_bytes())["$defs"]
RULES: dict[str, Any] = {
    name: rule for group in _GROUPS.values() for name, rule in group["properties"].items()
}
ENTRIES = ("input", "predictor", "participants", "rescore")
OUTPUTS = [name for name, rule in RULES.items() if "format" in rule and not rule.get("exists")]
WITHOUT_TRUTH = " With no truth, --predict_only makes a model's submissions and stops."


class HostPath(msgspec.Struct):
    """A task sees only what is staged for it, so the workflow says what is at a path.

    `unsafe` is a character in it that would not stay text in Nextflow's commands.
    """

    path: str
    real: str
    kind: str | None
    is_readable: bool
    is_writable: bool
    unsafe: str | None = None
    files: "list[HostPath]" = []


def _typed(value: Any, rule: dict[str, Any]) -> Any:
    """The command line gives only text."""
    if not isinstance(value, str) or "string" in rule["type"]:
        return value
    if rule["type"] == "boolean":
        return {"true": True, "false": False}.get(value.lower(), value)
    if not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", value.strip()):
        return value
    return int(float(value)) if rule["type"] == "integer" and float(value).is_integer() else float(value)


def _value_fault(name: str, value: Any, rule: dict[str, Any]) -> str | None:
    is_text = "string" in rule["type"]
    if is_text and (value is True or value == "true"):  # Nextflow makes that of a flag with no value.
        return f"needs a value; write --{name}=VALUE if that starts with a dash"
    # To Python, a pattern's `$` also fits before a last line feed.
    if Draft202012Validator(rule).is_valid(value) and not str(value).endswith("\n"):
        return None
    if "enum" in rule:
        return f"must be one of {', '.join(rule['enum'])}, not {value!r}"
    if is_text and not isinstance(value, str):  # `007` has become 7, and in YAML `no` has become false.
        return f"must be text, but Nextflow read it as {value!r:.250}; give it in quotes in a -params-file"
    if is_text:
        return f"cannot be {json.dumps(value[:250])}"
    if rule["type"] == "boolean":
        return f"must be true or false, not {value!r}"
    whole = "whole " * (rule["type"] == "integer")
    return f"must be a {whole}number from {rule['minimum']} to {rule['maximum']}, not {value!r}"


def _path_fault(text: str, rule: dict[str, Any], found: HostPath) -> str | None:
    if "://" in text:
        return f"must be a local path, not {text!r}"
    if rule.get("exists") and not found.is_readable:
        return f"does not exist or cannot be read: {found.path}"
    if rule["format"] == "file-path" and (found.kind == "folder" or text.endswith("/")):
        return f"must be a file, not a folder: {text}"
    if rule["format"] == "directory-path" and found.kind == "file":
        return f"must be a folder, not a file: {found.path}"
    return None if rule.get("exists") or found.is_writable else f"cannot be written: {found.path}"


def _clashes(paths: dict[str, HostPath]) -> Iterator[str]:
    real = {name: PurePath(each.real) for name, each in paths.items()}
    for name, path in real.items():
        is_in_ours = path.is_relative_to(real["outdir"] / PUBLIC_FOLDER)
        if is_in_ours or (name in OUTPUTS and PUBLIC_FOLDER in path.parts):
            yield f"--{name} lies in {PUBLIC_FOLDER}/, which is meant for the web: {paths[name].path}"
    for name in OUTPUTS:
        for other in sorted(real.keys() - {name}):
            # Output folders may be shared, but for the two that each get a report.
            may_share = {name, other} in ({"outdir", "otherdir"}, {"outdir", "statsdir"})
            if other in ("assess_dir", "rescore", "public_ref_dir", "goldstandard_dir"):
                if real[name].is_relative_to(real[other]):
                    yield f"--{name} lies in --{other}, which is never written to: {paths[name].path}"
            elif real[name] == real[other] and not may_share and other != "image_dir":
                yield f"--{name} is the same as --{other}: {paths[name].path}"


def _conflicts(settings: dict[str, Any]) -> Iterator[str]:
    given = {name for name, value in settings.items() if value and str(value).strip()}
    for group in (ENTRIES, ("rank_power", "divide", "round_only")):
        if len(rivals := [name for name in group if name in given]) > 1:
            yield f"Give only one of --{' and --'.join(rivals)}."
    # A name with no input is likelier a mistake than a wish to rank again.
    if "assess_dir" not in given or given & {*ENTRIES, "participant_id", "predict_only"}:
        if given.isdisjoint(ENTRIES):
            yield (
                "--input is missing. Give it, --predictor, --participants or --rescore. To rank earlier "
                "results again, give --assess_dir and no --participant_id."
            )
        if "public_ref_dir" not in given:
            yield f"--public_ref_dir is missing. {RULES['public_ref_dir']['description']}"
        if not given & {"goldstandard_dir", "predict_only"}:
            yield f"--goldstandard_dir is missing.{WITHOUT_TRUTH}"
        if not given & {"participant_id", "participants", "rescore"}:
            yield "--participant_id is missing. It names the entry."
    if "withdraw" in given and len(given & {"assess_dir", "rescore"}) != 1:
        yield "--withdraw needs the earlier results in either --assess_dir or --rescore."
    if settings["predict_only"] is True and given & {"withdraw", "rescore"}:
        yield "--predict_only ranks nothing, so it takes no --withdraw or --rescore."
    if settings["analyse"] is True and (
        settings["predict_only"] is True or given.isdisjoint({"participants", "rescore"})
    ):
        yield "--analyse compares scored entries, so it needs --participants or --rescore, and a truth."
    if "uploads" in given and "rescore" not in given:
        yield "--uploads needs --rescore. To score new files, give --input or --participants."
    if "image_digest" in given and "image_registry" not in given:
        yield "--image_digest needs --image_registry."


def read_parameters(
    given: dict[str, Any], paths: dict[str, HostPath]
) -> tuple[dict[str, Any], list[str], list[str]]:
    """The settings in their own types, the faults and the warnings."""
    settings, faults, warnings = {}, [], []
    for name, rule in RULES.items():
        if (value := given.get(name)) in (None, ""):
            settings[name], fault = rule.get("default"), "is missing" if name in OUTPUTS else None
        else:
            settings[name] = paths[name].path if name in paths else _typed(value, rule)
            fault = _value_fault(name, _typed(value, rule), rule)
            fault = fault or (_path_fault(value, rule, paths[name]) if name in paths else None)
        if fault:
            faults.append(f"--{name} {fault}. {rule['description']}")
    # OpenEBench sends parameters of its own, so an unknown one is a fault only if it is meant as ours.
    ours = {bare_key(name): name for name in RULES}
    others = {bare_key(name): name for name in given if name not in (*RULES, "results_dir")}
    for bare, name in others.items():
        if bare in ours:
            faults.append(f"--{name} is spelled --{ours[bare]}.")
        else:
            warnings.append(f"--{name} is not a parameter, and is ignored. See --help.")
    faults += _conflicts(settings)
    return settings, faults or list(_clashes(paths)), warnings

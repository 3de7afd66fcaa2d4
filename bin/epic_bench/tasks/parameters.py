"""The workflow's parameters, as `schemas/parameters.json` declares them. All faults are named together.

A task cannot see the host's files, so the workflow gives each path's `real` form, `kind` and permissions.
"""

import json
import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

from jsonschema import Draft202012Validator

from epic_bench.challenge.folder import bare_key
from epic_bench.consolidation.records import PUBLIC_FOLDER
from epic_bench.formats.installation import WORKFLOW_DIR

RULES: dict[str, Any] = json.loads((WORKFLOW_DIR / "schemas/parameters.json").read_bytes())["properties"]
ENTRIES = ("input", "predictor", "participants", "rescore")
OUTPUTS = [name for name, rule in RULES.items() if rule.get("format", "").startswith("output-")]
WITHOUT_TRUTH = " With no truth, --predict_only makes a model's submissions and stops."
_LARGEST = 10**9


def _typed(text: str, rule: dict[str, Any]) -> Any:
    if rule["type"] == "boolean":
        return {"true": True, "false": False}.get(text.lower(), text)
    if "string" in rule["type"] or not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text.strip()):
        return text
    return int(float(text)) if rule["type"] == "integer" and float(text).is_integer() else float(text)


def _value_fault(text: str, rule: dict[str, Any]) -> str | None:
    rule = {"maximum": _LARGEST} | rule
    # To Python, a pattern's `$` also fits before a last line feed.
    if Draft202012Validator(rule).is_valid(_typed(text, rule)) and not text.endswith("\n"):
        return None
    if "enum" in rule:
        return f"must be one of {', '.join(rule['enum'])}, not {text!r}"
    if "string" in rule["type"]:
        return f"cannot be {json.dumps(text[:250])}"
    if rule["type"] == "boolean":
        return f"must be true or false, not {text!r}"
    whole = "whole " * (rule["type"] == "integer")
    return f"must be a {whole}number from {rule['minimum']} to {rule['maximum']}, not {text!r}"


def _path_fault(text: str, form: str, found: dict[str, Any]) -> str | None:
    role, kind = form.split("-")
    if "://" in text:
        return f"must be a local path, not {text!r}"
    if role == "existing" and not found["is_readable"]:
        return f"does not exist or cannot be read: {found['path']}"
    if kind == "file" and (found["kind"] == "folder" or text.endswith("/")):
        return f"must be a file, not a folder: {text}"
    if kind == "folder" and found["kind"] == "file":
        return f"must be a folder, not a file: {found['path']}"
    if role == "output" and re.fullmatch(r"-?0[\d.]+|-?\d+\.\d*0", text):
        return f"would be read as a number; write ./{text}"
    return f"cannot be written: {found['path']}" if role == "output" and not found["is_writable"] else None


def _fault(name: str, given: dict[str, Any], command: str) -> str | None:
    text, rule = given["text"], RULES[name]
    if not text:
        return "is missing" if name in OUTPUTS else None
    # YAML makes 8 of `010` and false of `no`, and there the text is lost.
    is_from_yaml = re.search(r"(?i)-params-file .*\.ya?ml", command) and f"--{name}" not in command
    if is_from_yaml and "string" in rule["type"] and not given["was_text"]:
        return f"was read from YAML as {text}; put it in quotes there"
    # Nextflow makes 'true' of a parameter without a value.
    if text == "true" and rule["type"] != "boolean" and re.search(rf"--{name}( +(-|''| )| *$)", command):
        return f"needs a value; write --{name}=VALUE if that starts with a dash"
    if "array" in rule["type"]:
        # Nextflow would keep only the last.
        if len(re.findall(rf" --{name}[= ]", command)) > 1:
            return "is given twice"
        return next(filter(None, (_value_fault(item, rule) for item in given["items"])), None)
    return _value_fault(text, rule) or (rule.get("format") and _path_fault(text, rule["format"], given))


def _clashes(given: dict[str, Any]) -> Iterator[str]:
    real = {name: PurePath(each["real"]) for name, each in given.items() if "real" in each}
    for name in (name for name in real if real[name].is_relative_to(real["outdir"] / PUBLIC_FOLDER)):
        yield f"--{name} lies in {PUBLIC_FOLDER}/ of --outdir, which each run replaces: {given[name]['path']}"
    for name in OUTPUTS:
        for other in sorted(real.keys() - {name}):
            # Output folders may be shared, but for the two that each get a report.html.
            may_share = {name, other} in ({"outdir", "otherdir"}, {"outdir", "statsdir"})
            if other in ("assess_dir", "rescore", "public_ref_dir", "goldstandard_dir"):
                if real[name].is_relative_to(real[other]):
                    yield f"--{name} lies in --{other}, which is never written to: {given[name]['path']}"
            elif real[name] == real[other] and not may_share and other != "image_dir":
                yield f"--{name} is the same as --{other}: {given[name]['path']}"


def _conflicts(settings: dict[str, Any]) -> Iterator[str]:
    given = {name for name, value in settings.items() if value and str(value).strip()}
    ways = [name for name in ENTRIES if name in given]
    if len(ways) > 1:
        yield f"Give only one of --{' and --'.join(ways)}."
    # A name with no input is likelier a slip than a wish to rank again.
    if ways or "assess_dir" not in given or given & {"participant_id", "predict_only"}:
        if not ways:
            yield (
                "--input is missing. Give it, --predictor, --participants or --rescore. To rank earlier "
                "results again, give --assess_dir and no --participant_id."
            )
        if "public_ref_dir" not in given:
            yield f"--public_ref_dir is missing. {RULES['public_ref_dir']['description']}."
        if not given & {"goldstandard_dir", "predict_only"}:
            yield f"--goldstandard_dir is missing.{WITHOUT_TRUTH}"
        if not given & {"participant_id", "participants", "rescore"}:
            yield "--participant_id is missing. It names the entry."
    if "withdraw" in given and len(given & {"assess_dir", "rescore"}) != 1:
        yield "--withdraw needs the earlier results in either --assess_dir or --rescore."
    if settings["predict_only"] is True and given & {"withdraw", "rescore"}:
        yield "--predict_only ranks nothing, so it takes no --withdraw or --rescore."
    if settings["divide"] is True and "rank_power" in given:
        yield "Give only one of --rank_power and --divide."
    if "image_digest" in given and "image_registry" not in given:
        yield "--image_digest needs --image_registry."


def read_parameters(given: dict[str, Any], command: str) -> tuple[dict[str, Any], list[str], list[str]]:
    """The settings in their own types, the faults and the warnings."""
    settings, faults, warnings = {}, [], []
    for name, rule in RULES.items():
        text = given[name]["text"]
        settings[name] = given[name].get("path", _typed(text, rule)) if text else rule.get("default")
        if "array" in rule["type"]:
            settings[name] = sorted(set(given[name]["items"])) if text else []
        if fault := _fault(name, given[name], command):
            faults.append(f"--{name} {fault}. {rule['description']}.")
    # OpenEBench sends parameters of its own, so an unknown one is a fault only if it is meant as ours.
    ours = {bare_key(name): name for name in RULES}
    others = {bare_key(name): name for name in given if name not in (*RULES, "results_dir")}
    for bare, name in others.items():
        if bare in ours:
            faults.append(f"--{name} is spelled --{ours[bare]}.")
        else:
            warnings.append(f"--{name} is not a parameter, and is ignored. See --help.")

    faults += _conflicts(settings)
    return settings, faults or list(_clashes(given)), warnings

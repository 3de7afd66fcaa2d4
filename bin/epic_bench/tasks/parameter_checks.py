"""Checks the workflow's parameters against `nextflow_schema.json`, and against each other.

A *rule* is one parameter's part of that schema. A *fault* is a message that stops the launch. `in_use` is the
set of the parameters whose value is not None, false, zero or blank.
"""

import json
import re
import unicodedata
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

import msgspec
from jsonschema import Draft202012Validator

from epic_bench.challenge.folder import bare_key, several
from epic_bench.consolidation.records import PUBLIC_FOLDER
from epic_bench.errors import InputError
from epic_bench.tasks.host import HostPath
from epic_bench.tasks.parameters import OUTPUTS, RULES, Parameters, Rule

WITHOUT_TRUTH = "With no truth, --predict_only makes a model's submissions and stops."
# OpenEBench gives this parameter with every job and other users do not, so it marks a run under OpenEBench.
OPENEBENCH_MARK = "results_dir"

_WAYS_TO_ENTER = ("input", "predictor", "participants", "rescore")
_SCORE_MAPS = ("rank_power", "divide", "round_only")
_EARLIER_RESULTS = ("assess_dir", "rescore")
_NEVER_WRITTEN_TO = (*_EARLIER_RESULTS, "public_ref_dir", "goldstandard_dir")
# The outputs that may be the same folder. `otherdir` and `statsdir` may not, since both get an HTML report.
_MAY_BE_ONE_FOLDER = ({"outdir", "otherdir"}, {"outdir", "statsdir"})
# Stricter than `float`, which also accepts nan, inf and 1_0.
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


class LaunchError(InputError):
    """The run cannot start. `faults` lists all that is wrong, so that the user can mend it in one go."""

    def __init__(self, faults: list[str]) -> None:
        super().__init__("\n".join(faults))
        self.faults = faults


def read_parameters(given: dict[str, Any], paths: dict[str, HostPath]) -> Parameters:
    """Checks the parameters that Nextflow read, and returns them typed and with their defaults.

    `paths` says what lies at each path parameter. Raises `LaunchError` with all the faults that are found.
    """
    values = {}
    faults = []
    for name, rule in RULES.items():
        value, fault = _read_value(name, given.get(name), paths.get(name))
        values[name] = value
        if fault:
            faults.append(f"--{name} {fault}. {rule['description']}")
    faults += _misspellings(given)

    in_use = {name for name, value in values.items() if value and str(value).strip()}
    faults += _exclusion_faults(in_use)
    faults += _missing_parameter_faults(in_use)
    faults += _no_effect_faults(in_use)
    if not faults:
        faults += _public_folder_faults(paths)
        faults += _overlap_faults(paths)
    if faults:
        raise LaunchError(faults)
    return msgspec.convert(_normalised_values(values), Parameters)


def unknown_parameters(given: dict[str, Any]) -> list[str]:
    """A warning for each given name that is neither a parameter nor a misspelling of one.

    These are not faults, because OpenEBench gives parameters that this workflow does not use.
    """
    ours = {bare_key(name) for name in RULES}
    return [
        f"--{name} is not a parameter, and is ignored. See --help."
        for bare, name in _other_names(given).items()
        if bare not in ours
    ]


def _misspellings(given: dict[str, Any]) -> Iterator[str]:
    """A fault for each name that differs from a parameter only in its case, dashes or underscores."""
    ours = {bare_key(name): name for name in RULES}
    for bare, name in _other_names(given).items():
        if bare in ours:
            yield f"--{name} is spelled --{ours[bare]}."


def _other_names(given: dict[str, Any]) -> dict[str, str]:
    """The given names that the schema lacks, keyed by their lower-case form without dashes or underscores.

    Nextflow may pass on `--my-name` as both `my-name` and `myName`, which get the same key here.
    `OPENEBENCH_MARK` is left out.
    """
    return {bare_key(name): name for name in given if name not in RULES and name != OPENEBENCH_MARK}


def _read_value(name: str, given: Any, path: HostPath | None) -> tuple[Any, str | None]:
    """Returns the parameter's typed value, and its fault or None.

    A parameter that is not given gets its default, and a path parameter gets its absolute path. The fault is
    the rest of a sentence that starts with the parameter's name.
    """
    rule = RULES[name]
    if given in (None, ""):
        fault = "is missing" if name in OUTPUTS else None
        return rule.get("default"), fault
    value = _typed(given, rule)
    fault = _value_fault(name, value, rule)
    if path is None:
        return value, fault
    return path.path, fault or _path_fault(given, rule, path)


def _typed(value: Any, rule: Rule) -> Any:
    """Converts text to the boolean or number that the rule asks for. Any other value is returned as it is."""
    if not isinstance(value, str) or "string" in rule["type"]:
        return value
    if rule["type"] == "boolean":
        return {"true": True, "false": False}.get(value.lower(), value)
    if not _NUMBER.fullmatch(value.strip()):
        return value
    number = float(value)
    if rule["type"] == "integer" and number.is_integer():
        return int(number)
    return number


def _value_fault(name: str, value: Any, rule: Rule) -> str | None:
    """Why the value breaks its rule, or None if the value is valid.

    The reason is the rest of a sentence that starts with the parameter's name.
    """
    takes_text = "string" in rule["type"]
    # Nextflow makes `true` of an option with no value.
    if takes_text and (value is True or value == "true"):
        return f"needs a value; write --{name}=VALUE if that starts with a dash"
    # In Python, `$` in a rule's pattern also matches before a final line feed, so that is tested apart.
    if Draft202012Validator(rule).is_valid(value) and not str(value).endswith("\n"):
        return None
    if "enum" in rule:
        return f"must be one of {', '.join(rule['enum'])}, not {value!r}"
    # Nextflow reads `007` as 7, and YAML reads `no` as false.
    if takes_text and not isinstance(value, str):
        return f"must be text, but Nextflow read it as {value!r:.250}; give it in quotes in a -params-file"
    if takes_text:
        return f"cannot be {json.dumps(value[:250])}"
    if rule["type"] == "boolean":
        return f"must be true or false, not {value!r}"
    number = "whole number" if rule["type"] == "integer" else "number"
    return f"must be a {number} from {rule['minimum']} to {rule['maximum']}, not {value!r}"


def _path_fault(text: str, rule: Rule, found: HostPath) -> str | None:
    """Why the path `text` breaks its rule, or None if the path is usable. `found` is what lies there.

    The reason is the rest of a sentence that starts with the parameter's name.
    """
    is_input = rule.get("exists", False)
    if "://" in text:
        return f"must be a local path, not {text!r}"
    if is_input and not found.is_readable:
        return f"does not exist or cannot be read: {found.path}"
    if rule["format"] == "file-path" and (found.kind == "folder" or text.endswith("/")):
        return f"must be a file, not a folder: {text}"
    if rule["format"] == "directory-path" and found.kind == "file":
        return f"must be a folder, not a file: {found.path}"
    if not is_input and not found.is_writable:
        return f"cannot be written: {found.path}"
    return None


def _exclusion_faults(in_use: set[str]) -> Iterator[str]:
    """A fault for each group of mutually exclusive parameters of which more than one is in use."""
    for group in (_WAYS_TO_ENTER, _SCORE_MAPS, _EARLIER_RESULTS):
        rivals = [f"--{name}" for name in group if name in in_use]
        if len(rivals) > 1:
            yield f"Give only one of {' and '.join(rivals)}."


def _missing_parameter_faults(in_use: set[str]) -> Iterator[str]:
    """A fault for each required parameter that is not in use.

    A run that only ranks the results in `assess_dir` again requires no other parameter.
    """
    has_entries = not in_use.isdisjoint(_WAYS_TO_ENTER)
    # With `participant_id` or `predict_only`, the user more likely forgot `input` than wants to rank again.
    means_to_enter = has_entries or "participant_id" in in_use or "predict_only" in in_use
    if "assess_dir" in in_use and not means_to_enter:
        return
    if not has_entries:
        yield (
            "--input is missing. Give it, --predictor, --participants or --rescore. To rank earlier "
            "results again, give --assess_dir and no --participant_id."
        )
    if "public_ref_dir" not in in_use:
        yield f"--public_ref_dir is missing. {RULES['public_ref_dir']['description']}"
    if in_use.isdisjoint({"goldstandard_dir", "predict_only"}):
        yield f"--goldstandard_dir is missing. {WITHOUT_TRUTH}"
    if in_use.isdisjoint({"participant_id", "participants", "rescore"}):
        yield "--participant_id is missing. It names the entry."


def _no_effect_faults(in_use: set[str]) -> Iterator[str]:
    """A fault for each parameter that would have no effect, given which other parameters are in use."""
    has_earlier_results = not in_use.isdisjoint(_EARLIER_RESULTS)
    is_batch = not in_use.isdisjoint({"participants", "rescore"})
    if "withdraw" in in_use and not has_earlier_results:
        yield "--withdraw needs the earlier results in either --assess_dir or --rescore."
    if "predict_only" in in_use and not in_use.isdisjoint({"withdraw", "rescore"}):
        yield "--predict_only ranks nothing, so it takes no --withdraw or --rescore."
    if "analyse" in in_use and ("predict_only" in in_use or not is_batch):
        yield "--analyse compares scored entries, so it needs --participants or --rescore, and a truth."
    if "uploads" in in_use and not has_earlier_results:
        yield (
            "--uploads finds the files of earlier results, so it needs --assess_dir or --rescore. To score "
            "new files, give --input or --participants."
        )
    if "image_digest" in in_use and "image_registry" not in in_use:
        yield "--image_digest needs --image_registry."


def _public_folder_faults(paths: dict[str, HostPath]) -> Iterator[str]:
    """A fault for each path parameter that would put private files in `for_publication/`.

    No path may lie in this run's `outdir/for_publication/`, and no output in any folder of that name.
    """
    own_public_folder = PurePath(paths["outdir"].real, PUBLIC_FOLDER)
    for name, found in paths.items():
        real = PurePath(found.real)
        is_output_in_any = name in OUTPUTS and PUBLIC_FOLDER in real.parts
        if is_output_in_any or real.is_relative_to(own_public_folder):
            yield f"--{name} lies in {PUBLIC_FOLDER}/, which is meant for the web: {found.path}"


def _overlap_faults(paths: dict[str, HostPath]) -> Iterator[str]:
    """A fault for each output that would write into an input's folder, or over another parameter's path."""
    for output in OUTPUTS:
        real = PurePath(paths[output].real)
        for other in sorted(paths.keys() - {output, "image_dir"}):
            other_real = PurePath(paths[other].real)
            if other in _NEVER_WRITTEN_TO and real.is_relative_to(other_real):
                yield f"--{output} lies in --{other}, which is never written to: {paths[output].path}"
            elif real == other_real and {output, other} not in _MAY_BE_ONE_FOLDER:
                yield f"--{output} is the same as --{other}: {paths[output].path}"


def _normalised_values(values: dict[str, Any]) -> dict[str, Any]:
    """The checked values in the types that `Parameters` has.

    `withdraw` becomes a sorted list, `event_label` text, and each whole number an int. Participants' names
    are normalised to NFC.
    """
    values = dict(values)
    values["withdraw"] = sorted({_composed_name(name) for name in several(values["withdraw"] or [])})
    if values["participant_id"]:
        values["participant_id"] = _composed_name(values["participant_id"])
    if values["event_label"]:
        values["event_label"] = str(values["event_label"])
    for name, rule in RULES.items():
        # A params file may give a whole number as 2.0.
        if rule["type"] == "integer" and values[name] is not None:
            values[name] = int(values[name])
    return values


def _composed_name(name: str) -> str:
    """The name in Unicode's composed form (NFC), so that an accented name matches the earlier results."""
    return unicodedata.normalize("NFC", name)

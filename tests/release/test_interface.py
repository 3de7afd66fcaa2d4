"""A program that follows an earlier release's manual still works.

A release's `interface.json` has only the names that its manual showed.
"""

import json
from pathlib import Path

import pytest

from places import ROOT
from release.interface import interface
from workflow.launching import load

RELEASED = {
    release: load(Path(__file__).with_name(release) / "interface.json") for release in ("0.2.0", "0.3.0")
}
# Through JSON, so that it has the types of a stored one.
NOW = json.loads(json.dumps(interface()))

# The changelog has these. Without a default, a setting is carried on from the season.
CHANGED_DEFAULTS = {"predictor_memory": 6, "noise_threshold": None, "phase": None, "baselines": None}


def each_released(kind):
    """For a test's parameters: every release with each name of this kind that it had."""
    return [(release, name) for release, offered in RELEASED.items() for name in offered[kind]]


def positional(arguments):
    """The name and kind of each argument that may be given by its position."""
    return [(name, kind) for name, kind, _ in arguments if kind.startswith("POSITIONAL")]


@pytest.mark.parametrize(("release", "function"), each_released("functions"))
def test_a_function_takes_the_same_arguments(release, function):
    then = RELEASED[release]["functions"][function]
    now = NOW["functions"][function]
    assert positional(now)[: len(positional(then))] == positional(then)

    defaults_now = {name: default for name, _, default in now}
    for name, _, default in then:
        if default is not None:
            # A default may give way to None, which stands for it unless another argument says otherwise.
            assert defaults_now[name] in (default, "None"), name
    required_now = {name for name, kind, default in now if default is None and not kind.startswith("VAR")}
    assert required_now <= {name for name, _, _ in then}


@pytest.mark.parametrize(("release", "name"), each_released("classes"))
def test_a_class_has_the_same_members(release, name):
    assert set(RELEASED[release]["classes"][name]) <= set(NOW["classes"][name])


@pytest.mark.parametrize(("release", "command"), each_released("commands"))
def test_a_command_has_the_same_flags_and_needs_nothing_more(release, command):
    was_required = RELEASED[release]["commands"][command]
    is_required = NOW["commands"][command]
    assert was_required.keys() <= is_required.keys()

    required = [name for name in is_required if is_required[name]]
    required_flags = [name for name in required if name.startswith("-")]
    assert [flag for flag in required_flags if not was_required.get(flag)] == []
    assert len(required) - len(required_flags) <= RELEASED[release]["required_arguments"][command]


@pytest.mark.parametrize("release", RELEASED)
def test_the_workflow_has_the_same_parameters(release):
    defaults_now = {}
    for group in load(ROOT / "nextflow_schema.json")["$defs"].values():
        defaults_now |= {name: rule.get("default") for name, rule in group["properties"].items()}
    expected = RELEASED[release]["parameters"] | CHANGED_DEFAULTS
    assert {name: defaults_now[name] for name in expected} == expected

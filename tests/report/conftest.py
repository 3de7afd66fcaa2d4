"""The reports that the tests of the page share, each as the folder that it was written to."""

from dataclasses import replace

import pytest

from consolidation.made_up import AWKWARD_NAMES, baselines, diagnosed, result
from epic_bench.report.run import EntryOutcome
from epic_bench.report.writing import write_report
from epic_bench.scoring.result import Group, Profiles
from report.reports import made_analysis, made_run, missed_by_one_base

BASELINES = {score.participant_id: score.result for score in baselines("fly")}
# A gap in score that no plot can show.
A_HAIR = 1e-5


@pytest.fixture
def browser(chromium):
    """Chromium, whose pages are closed after the test."""
    yield chromium
    for context in chromium.contexts:
        context.close()


@pytest.fixture(scope="session")
def five(tmp_path_factory):
    """Two share the lead, one skips a challenge, and the last two were scored without the diagnosis."""
    fly = {
        "finder": diagnosed(0.3, 0.4, seed=1),
        "sorter": diagnosed(0.2, 0.5, seed=2),
        "skipper": diagnosed(0.1000021, 0.3, warnings=["Strands look swapped."]),
        "stored": result(0.1000012, 0.3, seed=3, warnings=["Few distinct values."]),
        "outsider " + "W" * 80: result(0.002, 0.01, metrics={"prauc": 0.002, "spearman": 0.01}),
    }
    regions = [Group("region", f"a_class_with_a_long_name_{i}", 9000, 30, {"prauc": 0.1}) for i in range(9)]
    fly["finder"] = replace(fly["finder"], groups=fly["finder"].groups + regions)
    worm = {name: fly[name] for name in fly if name != "skipper"}
    run = made_run({"fly": fly, "worm": worm}, BASELINES, new=["skipper"], notes=["Mind the gap."])
    folder = tmp_path_factory.mktemp("five")
    write_report(folder, run)
    return folder


@pytest.fixture(scope="session")
def near_equal(tmp_path_factory):
    """An analysed comparison of six entries that differ by a hair, on a challenge with no replicates."""
    results = {}
    for number in range(6):
        scored = diagnosed(0.3 - number * A_HAIR, 0.4 - number * A_HAIR, seed=number)
        groups = [group for group in scored.groups if group.by != "replicate"]
        profiles = {"entry": Profiles(windows=410, jsd=0.701, profile_r=0.617, log_count_r=0.401)}
        results[f"net-{number}"] = replace(scored, groups=groups, profiles=profiles)
    run = made_run({"fly": results}, BASELINES, new=results, phase="final")
    run = replace(run, analyses={"fly": made_analysis(results)}, examples={"net-0": [missed_by_one_base()]})
    folder = tmp_path_factory.mktemp("near_equal")
    write_report(folder, run)
    return folder


@pytest.fixture(scope="session")
def sixty(tmp_path_factory):
    """Sixty analysed entries, of which the first twenty have awkward names or differ by a hair.

    The last, `newcomer`, is this run's, and is alone in entering a second challenge. `007` was refused.
    """
    names = [*AWKWARD_NAMES, "</script>" + "W" * 200, *(f"team {number}" for number in range(46))]
    fly = {}
    for number, name in enumerate(names):
        gap = number * A_HAIR if number < 20 else number / 250
        fly[name] = diagnosed(0.3 - gap, 0.5 - gap, seed=number)
    fly["newcomer"] = result(0.005, 0.02)
    refused = EntryOutcome("007", "corrupted", ["line 3: <img src=x> is not a number"], kept=["fly"])
    challenges = {"fly": fly, "worm": {"newcomer": fly["newcomer"]}}
    run = made_run(challenges, BASELINES, new=["newcomer"], phase="final", refused=[refused])
    folder = tmp_path_factory.mktemp("sixty")
    write_report(folder, replace(run, analyses={"fly": made_analysis(fly)}))
    return folder


@pytest.fixture
def report(request):
    """The report that a test's parameter names."""
    return request.getfixturevalue(request.param)

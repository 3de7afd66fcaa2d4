"""Reading a season: its settings, its withdrawals, who is late, and what stops a run early."""

from contextlib import nullcontext
from dataclasses import replace

import pytest

from consolidation.made_up import DATE, FINAL, FINGERPRINT, result, run
from epic_bench.consolidation.admission import require_fit
from epic_bench.consolidation.history import History
from epic_bench.consolidation.records import SeasonSettings, Verdict
from epic_bench.consolidation.season import Season, read_season
from epic_bench.errors import InputError
from epic_bench.evaluation.analysis import Analysis
from epic_bench.scoring.result import Result
from places import ROOT, TEST_DATA

NOT_GIVEN = {"phase": None, "noise_threshold": None, "baselines": None}
FROM_ELSEWHERE = History(participants={"old": Result({"prauc": 0.1, "spearman": 0.1})})


def scored(phase="leaderboard", noise_threshold=0, has_baselines=False, names=("ann",)):
    """A challenge whose participants were scored with these settings."""
    fingerprint = replace(FINGERPRINT, phase=phase, noise_threshold=noise_threshold)
    each = result(0.5, 0.4, fingerprint=fingerprint)
    return History(
        participants=dict.fromkeys(names, each), baselines={"chance": each} if has_baselines else {}
    )


def entering(challenge, *names):
    return [Verdict(name, "ok", [challenge], DATE) for name in names]


def test_settings_come_from_the_results_unless_they_are_given():
    season = Season({"fly": scored("final", 2, has_baselines=True)})
    assert season.settings(**NOT_GIVEN, is_scoring=True) == SeasonSettings("final", 2, True)
    assert season.settings("whole", 0, False, is_scoring=True) == SeasonSettings("whole", 0, False)


@pytest.mark.parametrize("season", [Season(), Season({"fly": FROM_ELSEWHERE})], ids=["new", "unknown phase"])
def test_no_default_opens_the_second_half(season):
    assert season.settings(**NOT_GIVEN, is_scoring=True) == SeasonSettings("leaderboard", 0, False)


@pytest.mark.parametrize(
    ("other", "name", "found"),
    [
        pytest.param(scored("leaderboard"), "phase", "final on fly, leaderboard on worm", id="phase"),
        pytest.param(FROM_ELSEWHERE, "phase", "final on fly, leaderboard on worm", id="unknown phase"),
        pytest.param(scored("final", 1), "noise_threshold", "0 on fly, 1 on worm", id="threshold"),
        pytest.param(scored("final", 0, True), "baselines", "false on fly, true on worm", id="baselines"),
    ],
)
def test_a_setting_that_differs_between_challenges_must_be_given_to_score(other, name, found):
    season = Season({"fly": scored("final"), "worm": other})
    with pytest.raises(InputError, match=f"differ in {name}: {found}. Give --{name}"):
        season.settings(**NOT_GIVEN, is_scoring=True)
    given = NOT_GIVEN | {name: getattr(SeasonSettings("final"), name)}
    assert season.settings(**given, is_scoring=True) == SeasonSettings("final")
    assert season.settings(**NOT_GIVEN, is_scoring=False).phase in ("final", "leaderboard")


def test_a_first_week_of_refusals_hands_its_settings_on(tmp_path):
    refused = [Verdict("ann", "corrupted", ["fly"], DATE, ["Cut short."])]
    run(tmp_path, [], refused, phase="whole", entry_folders=True)
    assert read_season(tmp_path).settings(**NOT_GIVEN, is_scoring=True).phase == "whole"


def test_an_earlier_releases_settings_outlast_its_teams():
    season = read_season(ROOT / "tests/release/0.3.0/deposit", withdrawn=["sharp", "blurred"])
    assert season.settings(**NOT_GIVEN, is_scoring=True).phase == "final"


def test_ranking_again_takes_the_stored_phase_and_needs_stored_results():
    season = Season({"fly": scored("final")})
    assert season.settings(**NOT_GIVEN, is_scoring=False).phase == "final"
    with pytest.raises(InputError, match="give that folder as --rescore"):
        season.settings("whole", None, None, is_scoring=False)
    with pytest.raises(InputError, match="no results to rank again"):
        Season().settings(**NOT_GIVEN, is_scoring=False)


def test_baselines_are_scored_only_where_they_are_lacking():
    season = Season({"fly": scored(has_baselines=True), "worm": scored()})
    assert [season.lacks_baselines(each, SeasonSettings()) for each in ("fly", "worm", "new")] == [
        False,
        True,
        True,
    ]
    assert season.lacks_baselines("fly", SeasonSettings("final"))


@pytest.mark.parametrize(
    ("stored_phase", "phase", "stated", "expected"),
    [
        pytest.param("final", "final", None, ["new"], id="joins the final"),
        pytest.param("final", "final", False, [], id="stated to be official"),
        pytest.param("leaderboard", "leaderboard", None, [], id="in mid-season"),
        pytest.param("leaderboard", "final", None, [], id="opens the final"),
        pytest.param("whole", "whole", True, ["new"], id="stated to be late"),
    ],
)
def test_who_is_late(stored_phase, phase, stated, expected):
    season = Season({"fly": scored(stored_phase)})
    assert season.late_names(["new"], phase, stated, is_rescoring=False) == expected


def test_a_late_entry_stays_late_and_may_not_take_an_official_name():
    season = Season({"fly": scored("final", names=["ann", "dee"])}, late={"dee"})
    assert season.late_names(["ann", "dee"], "final", None, is_rescoring=True) == ["dee"]
    assert season.late_names(["ann", "dee"], "final", False, is_rescoring=False) == ["dee"]
    assert season.late_names(["dee"], "final", None, is_rescoring=False) == ["dee"]
    with pytest.raises(
        InputError, match=r"'Ann' would be a late entry.* official entry 'ann'.* --late false"
    ):
        season.late_names(["Ann"], "final", None, is_rescoring=False)


def test_an_analysis_needs_every_official_file_or_a_stored_one():
    season = Season({"fly": scored(names=["ann", "bob", "dee"]), "worm": scored()})
    on_fly = {"ann": ["fly"], "bob": ["fly"]}
    with pytest.raises(InputError, match="has none for 'ann' on worm"):
        season.require_analysable(on_fly, ["dee"], "leaderboard")
    season.histories["worm"].analysis = Analysis(["ann"])
    season.require_analysable(on_fly, ["dee"], "leaderboard")
    with pytest.raises(InputError, match="has none for 'dee' on fly"):
        season.require_analysable(on_fly, [], "leaderboard")


def test_a_withdrawn_name_must_be_known_and_may_not_enter(week):
    with pytest.raises(InputError, match=r"no participant 'team bob'\. The nearest names are: 'Team Bob'"):
        read_season(week, ["team bob"])
    with pytest.raises(InputError, match="'ann', who also enters this run"):
        require_fit(read_season(week, ["ann"]), entering("fly", "ann"), SeasonSettings())


@pytest.mark.parametrize(
    ("verdicts", "settings", "is_refused"),
    [
        pytest.param(entering("toyFly", "new"), SeasonSettings(), False, id="the same settings"),
        pytest.param(entering("toyFly", "new"), SeasonSettings("final"), True, id="another phase"),
        pytest.param(
            entering("toyFly", "new"), SeasonSettings(noise_threshold=1), True, id="another threshold"
        ),
        pytest.param(entering("other", "new"), SeasonSettings("final"), False, id="another challenge"),
        pytest.param(entering("toyFly", "noisy-net"), SeasonSettings("final"), True, id="one row replaced"),
        pytest.param(
            entering("toyFly", "noisy-net", "motif-scan"), SeasonSettings("final"), False, id="all replaced"
        ),
    ],
)
def test_other_settings_show_early_unless_every_row_is_replaced(verdicts, settings, is_refused):
    expectation = pytest.raises(InputError, match="this run has") if is_refused else nullcontext()
    with expectation:
        require_fit(read_season(TEST_DATA / "assess_dir"), verdicts, settings)


def test_the_early_check_covers_baselines():
    season = Season({"fly": scored(has_baselines=True)})
    again = entering("fly", "ann")
    require_fit(season, again, SeasonSettings(FINAL.phase, baselines=True))
    require_fit(season, again, SeasonSettings(FINAL.phase, baselines=False), rescored=["fly"])
    with pytest.raises(InputError, match="the baseline 'chance' with phase leaderboard"):
        require_fit(season, again, SeasonSettings(FINAL.phase, baselines=False))

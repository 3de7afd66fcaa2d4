"""What the page says, read in Chromium."""

import re
from dataclasses import replace

import pytest

from consolidation.made_up import FINGERPRINT, diagnosed, result, run
from epic_bench.consolidation.records import Score
from epic_bench.report.run import EntryOutcome
from epic_bench.report.writing import write_report
from epic_bench.scoring.result import Group
from places import ROOT
from report.browsing import (
    FLY_STANDINGS,
    each,
    open_report,
    rows,
    texts_in,
    with_close_and_with_many,
    words,
)
from report.reports import made_run, with_changed_rows

pytestmark = pytest.mark.workflow


def test_one_entry_in_the_final_phase(browser, tmp_path):
    scored = diagnosed(0.1234, 0.4, fingerprint=replace(FINGERPRINT, phase="final"))
    scored.groups.append(Group("part", "first_half", 1000, 10, {"prauc": 0.25}))
    run(tmp_path, [Score("solo", "Ofas_2.0", scored, source={"sha256": "abc123"})], phase="final")
    page = open_report(browser, tmp_path / "report")

    assert "Rank 1 of 1" in words(page, ".card")
    assert "predicts where transcription starts" in words(page, "#about")
    assert "second half" in words(page, "#about")
    assert page.locator("#pair, .examples").count() == 0
    groups = [row.replace("\N{EN DASH}", "-") for row in rows(page, ".groups")]
    assert "part first_half - 0.2500 0.010000 - - - 1,000 10" in groups
    assert "region promoter 12.3% 0.2468 0.2345 to 0.2591 0.020000 0.4000 - - 10,000 200" in groups
    assert "region =<b> - - It has no positives. 0.000000 - - - 5,000 0" in groups
    assert rows(page, ".summits") == ["solo this run 40.0% 1.0% 50.0% 11.0% 200"]
    assert rows(page, ".sides")[-2].startswith("r1 replicate 2,500.0")
    assert "abc123" in page.text_content("#provenance")


def test_what_a_reader_must_not_miss_is_in_plain_sight(browser, five):
    page = open_report(browser, five)
    for message in ("Strands look swapped.", "Few distinct values.", "Mind the gap."):
        assert message in words(page, "main")
    assert "This page is private." in words(page, "#about")
    assert "is about these checkpoints" in words(page, "#about")
    assert each(page, "#overall .verdict")[-1] == "below the leader for skipping worm"
    assert "ranks below every entry that entered more" in words(page, "#overall")
    assert rows(page, "#challenge-fly .summits")[3] == "stored not computed"


def test_a_shared_lead_is_explained(browser, five):
    page = open_report(browser, five)
    lead = words(page, "#challenge-fly .lead")
    assert re.search(
        r"finder is above sorter on prauc by 0\.10+ \(0\.09\d+ to 0\.10\d+\), which is a real", lead
    )
    assert "sorter is above finder on spearman by 0.1000" in lead
    assert each(page, "#challenge-fly .verdict")[:2] == ["shares the lead", "shares the lead"]
    assert each(page, "#challenge-fly .contenders") == [
        "May be the best on prauc: finder alone.",
        "May be the best on spearman: sorter alone.",
    ]


def test_scores_with_different_ranks_look_different(browser, five):
    page = open_report(browser, five)
    praucs = each(page, f"{FLY_STANDINGS} tbody td:nth-child(3)", "it.firstChild.textContent.trim()")
    assert praucs[:5] == ["0.300000", "0.200000", "0.100002", "0.100001", "0.002000"]


@with_close_and_with_many
def test_a_row_has_one_verdict_whose_test_is_a_click_away(browser, report):
    page = open_report(browser, report)
    assert not re.search("may be best|behind|indistinguishable", words(page, FLY_STANDINGS))
    verdict_counts = each(page, f"{FLY_STANDINGS} tr.participant", "it.querySelectorAll('summary').length")
    assert set(verdict_counts) == {1}

    runner_up = page.locator(f"{FLY_STANDINGS} .verdict").nth(1)
    assert runner_up.inner_text().strip() == "within noise of the leader"
    runner_up.locator("summary").click()
    assert "prauc -0.0000100 (" in runner_up.inner_text()
    assert "real if its 95% interval excludes zero" in runner_up.inner_text()


def test_the_overall_verdict_says_that_it_is_about_the_rank(browser, tmp_path):
    """`second` is really worse on the fly, and as good as the leader on the other two challenges."""
    really_worse = {"first": result(0.3, 0.4, seed=1), "second": result(0.2, 0.3, seed=2)}
    hardly_worse = {"first": result(0.3001, 0.4001, seed=1), "second": result(0.3, 0.4, seed=2)}
    write_report(tmp_path, made_run({"fly": really_worse, "moth": hardly_worse, "worm": hardly_worse}))
    page = open_report(browser, tmp_path)

    assert each(page, "#overall .verdict") == ["leader", "overall rank within noise of the leader's"]
    assert rows(page, "#picked")[0].count("first is really better") == 2
    assert each(page, "#challenge-fly .verdict") == ["leader", "really below the leader on both metrics"]
    page.locator("#overall .verdict summary").last.click()
    assert "On one challenge, either may still be really better." in words(page, "#overall")


@with_close_and_with_many
def test_a_winner_that_is_joined_has_not_lost(browser, report):
    sentence = words(open_report(browser, report), "#rules-fly .winner")
    assert re.match(
        r"The winner \(.+\) holds under all 3 views, but ties with .+ under threshold_1;", sentence
    )


@with_close_and_with_many
def test_shared_calls_have_numbers_and_say_what_disagreement_is(browser, report):
    page = open_report(browser, report)
    entries = page.locator(f"{FLY_STANDINGS} tr.participant").count()
    texts = texts_in(report / "plots/fly_similarity_shared_calls.svg")
    assert texts.count("0.37") == entries * (entries - 1) / 2
    assert "A call that is one base off counts as disagreement." in texts
    assert "even a shifted copy" in words(page, "#field-fly figcaption")


def test_the_lack_of_replicates_is_stated_and_the_papers_figures_are_spelt_out(browser, near_equal):
    page = open_report(browser, near_equal)
    assert "This challenge has no replicates" in words(page, "#replicates-fly")
    assert "This challenge has no replicates" in words(page, "#papers-fly")
    meanings = dict(zip(each(page, "#papers-fly dt"), each(page, "#papers-fly dd"), strict=True))
    assert meanings["jsd"].startswith("The Jensen-Shannon distance, in base 2,")
    assert meanings["profile_r"].startswith("Pearson's correlation between the rates and the reads")
    assert meanings["log_count_r"].startswith("Pearson's correlation, across the windows,")
    assert rows(page, "#papers-fly")[0] == "net-0 all reads 0.701 0.617 0.401 410"


def test_results_of_the_first_release_are_not_computed(browser, tmp_path):
    stored = ROOT / "tests/release/0.1.0/assess_dir"
    run(tmp_path, [Score("new", "fly", diagnosed(0.3, 0.4))], assess_dir=stored)
    page = open_report(browser, tmp_path / "report")
    assert "replicates: not computed" in words(page, "#challenge-lab")
    assert "has no replicates" not in words(page, "#challenge-lab")
    assert "not computed" not in words(page, "#challenge-fly")


def test_a_late_entry_is_marked_and_learns_who_is_better_and_where_it_erred(browser, tmp_path):
    results = {
        "strong": result(0.4, 0.5, seed=1),
        "equal": result(0.3001, 0.2, seed=2),
        "mine": result(0.3, 0.4, seed=3),
        "weak": result(0.1, 0.1, seed=4),
    }
    late = with_changed_rows(made_run({"fly": results, "worm": results}, new=["mine"]), "mine", is_late=True)
    own_pages = ["fly/report.html", "worm/report.html"]
    for name in own_pages:
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).touch()
    write_report(tmp_path, replace(late, is_late=True), challenge_pages=["fly", "worm"])
    page = open_report(browser, tmp_path)

    assert each(page, ".card strong") == ["Joint rank 2 of 4 late"] * 3
    assert each(page, "#run p a", "it.getAttribute('href')") == own_pages
    assert each(page, "#challenge-worm > details > p a", "it.getAttribute('href')") == ["worm/report.html"]
    cells = each(page, ".rivals tbody tr", "[...it.cells].map(cell => cell.innerText.trim())")
    assert cells[:2] == [
        ["mine", "fly", "prauc", "strong", "equal", "weak"],
        ["mine", "fly", "spearman", "strong", "none", "equal, weak"],
    ]
    assert "2b. mine (late)" in texts_in(tmp_path / "plots/fly_curves.svg")


def test_identical_predictions_and_a_partial_refusal_are_flagged(browser, tmp_path):
    copies = made_run({"fly": dict.fromkeys(["copy", "original"], result(0.3, 0.4))}, new=["copy"])
    copies = with_changed_rows(copies, "copy", same_as=("original",))
    copies = with_changed_rows(copies, "original", same_as=("copy",))
    write_report(tmp_path, replace(copies, entries=[EntryOutcome("copy", "ok", ["worm: it is too short."])]))
    page = open_report(browser, tmp_path)
    assert each(page, ".standings .copy-of") == ["same as original", "same as copy"]
    assert words(page, "#run").count("On fly, copy and original have identical predictions.") == 1
    assert words(page, ".refused") == "Refused in part: copy worm: it is too short."


def test_sixty_participants_with_awkward_names(browser, sixty):
    page = open_report(browser, sixty)
    shown = each(page, f"{FLY_STANDINGS} tr.participant bdi")
    assert len(set(shown)) == 60
    assert shown[0] == "<script>alert(1)</script>"
    assert shown[5] == "_Zoë 模型"
    assert shown[-1] == "newcomer"
    assert page.locator(f"{FLY_STANDINGS} tr.baseline").count() == 3
    assert words(page, "#challenge-fly tr.new .failed") == "no"
    assert each(page, "#overall .verdict")[1:] == ["below the leader for skipping worm"] * 59
    assert "<img src=x> is not a number" in words(page, ".refused")
    assert "earlier scores on fly still stand" in words(page, ".refused")
    assert "<script>alert(1)</script> is really better" in words(page, "#picked")

    by_prauc = page.locator(FLY_STANDINGS).get_by_role("button", name="prauc")
    by_prauc.click()
    by_prauc.click()
    assert each(page, f"{FLY_STANDINGS} tr.participant bdi") == list(reversed(shown))


def test_a_run_with_nothing_but_refusals_has_a_page(browser, tmp_path):
    refused = EntryOutcome("team", "corrupted", ["It is empty."])
    write_report(tmp_path, made_run({}, refused=[refused]))
    page = browser.new_page()
    page.goto((tmp_path / "report.html").as_uri())
    assert "This run scored 0 entries and refused 1. Refused: team It is empty." in words(page, "#run")
    assert each(page, "h2") == ["This run", "How to read this", "Provenance"]


def test_a_sole_leader_is_one_of_the_participants_counted(browser, near_equal):
    page = open_report(browser, near_equal)
    assert words(page, ".lead").startswith("net-0 is first of 6 participants.")

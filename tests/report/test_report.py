"""The page in Chromium: what it says, what it shows, and how a reader finds things in it."""

import io
import re
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from consolidation.made_up import FINGERPRINT, diagnosed, result, run
from epic_bench.consolidation.records import Score
from epic_bench.report.canvas import TOP, WIDTH
from epic_bench.report.entry_plot import PANEL_HEIGHT
from epic_bench.report.run import EntryOutcome
from epic_bench.report.writing import comparison_run, write_report
from epic_bench.scoring.result import Group
from places import ROOT
from report.browsing import (
    A4_WITHIN_MARGINS,
    PHONE,
    each,
    open_report,
    rows,
    svg_of,
    texts_in,
    unfold_everything,
    words,
)
from report.reports import examples, made_run, with_changed_rows

pytestmark = pytest.mark.workflow

with_close_and_with_many = pytest.mark.parametrize("report", ["near_equal", "sixty"], indirect=True)

OUTSIDER = "outsider " + "W" * 80
FLY_STANDINGS = "#challenge-fly .table:has(.standings)"


def chosen_pair(page):
    return each(page, "select", "it.selectedOptions[0].text")


def choose_pair(page, a, b):
    page.get_by_label("Entry A").select_option(label=a)
    page.get_by_label("Entry B").select_option(label=b)


def is_in_the_window(page, selector):
    box = page.locator(selector).bounding_box()
    return 0 <= box["y"] < page.viewport_size["height"]


# What the page says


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

    assert each(page, ".card .tag") == ["late", "late", "late"]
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


# Pictures


def pixels_of_colour(picture, colour):
    """The number of a picture's pixels that have nearly this colour, which is its red, green and blue."""
    distances = np.abs(np.asarray(picture.convert("RGB"), int) - colour).max(axis=2)
    return np.count_nonzero(distances < 12)


@with_close_and_with_many
def test_every_entry_of_a_plots_key_can_be_seen_in_its_panel(browser, report):
    page = open_report(browser, report, device_scale_factor=2)
    coloured_rows = f"{FLY_STANDINGS} tr:has(.swatch):not(:has(.tag.new)) .swatch"
    backgrounds = each(page, coloured_rows, "it.style.background")
    colours = [[int(part) for part in re.findall(r"\d+", background)] for background in backgrounds]
    assert len(colours) >= 6
    for subject in ("curves", "resolution", "summits"):
        image = page.locator(f"figure:has(a[download='fly_{subject}.svg']) img")
        picture = Image.open(io.BytesIO(image.screenshot()))
        pixels_per_point = picture.width / WIDTH
        panel = picture.crop((0, 0, picture.width, (TOP + PANEL_HEIGHT) * pixels_per_point))
        # Less than this would be a fringe around another entry's line, and no marker.
        ten_square_points = 10 * pixels_per_point**2
        assert min(pixels_of_colour(panel, colour) for colour in colours) > ten_square_points, subject


@pytest.mark.parametrize(
    ("pattern", "diagnosed_only"),
    [("curves_apart*", False), ("resolution_apart*", True), ("summits_apart*", True), ("halves", False)],
)
def test_each_of_sixty_entries_is_named_in_the_saved_plots(sixty, pattern, diagnosed_only):
    texts = [text for file in sixty.glob(f"plots/fly_{pattern}.svg") for text in texts_in(file)]
    ranks = {int(text.partition(". ")[0]) for text in texts if re.match(r"\d+\. ", text)}
    # The sixtieth was scored without the diagnosis.
    assert ranks == set(range(1, 60 if diagnosed_only else 61))


def test_an_error_is_shown_in_the_authors_units_with_its_base_in_the_caption(browser, near_equal):
    page = open_report(browser, near_equal)
    assert "went through the map rank-power 0.3" in words(page, ".units")
    assert rows(page, ".examples") == ["1 missed chrI 1,101 + 40 -6.5 0.02130 900 0"]
    assert words(page, ".loci figcaption").startswith(
        "Number 1, missed at chrI:1,101 (+): 40 reads and a score of -6.5."
    )
    texts = texts_in(near_equal / "plots/fly_net-0_locus_1.svg")
    assert "The marked base has 40 reads and a score of -6.5." in texts
    assert "called from -1.37" in texts


def test_a_comparison_lists_and_draws_its_errors(browser, tmp_path):
    results = {name: diagnosed(0.3, 0.4) for name in ("../../up", "net", "Net")}
    comparison = comparison_run("held out", "whole", results, {})
    write_report(tmp_path / "report", replace(comparison, examples=dict.fromkeys(results, examples())))
    page = open_report(browser, tmp_path / "report")
    assert rows(page, ".examples")[:2] == [
        "1 missed chrI 1,002 + 12 0.00000 4 0",
        "2 false call chrI 1,004 - 0 0.90000 1 \N{EN DASH}",
    ]
    assert "judged as it is" in words(page, ".units")
    page.locator(".examples").last.get_by_role("link", name="false call").click()
    assert page.locator(":target").is_visible()
    assert "Number 2" in words(page, ":target")
    assert "show the truth" in words(page, ".private")
    loci = list(tmp_path.rglob("*locus*"))
    assert len({file.name.lower() for file in loci}) == 6
    assert {(file.parent, file.suffix) for file in loci} == {(tmp_path / "report/plots", ".svg")}


def test_a_plots_link_saves_its_file(browser, five):
    page = open_report(browser, five)
    with page.expect_download() as saving:
        page.get_by_role("link", name="Save as SVG").first.click()
    download = saving.value
    assert download.path().read_bytes() == (five / "plots" / download.suggested_filename).read_bytes()


def test_the_page_of_sixty_entries_can_be_mailed(sixty):
    """Five such challenges must stay below 15 MB, leaving out the analysis's two tables of 1,770 cells."""
    similarities = sum(file.stat().st_size for file in sixty.glob("plots/*similarity*"))
    base64_growth = 4 / 3
    assert (sixty / "report.html").stat().st_size - base64_growth * similarities < 15e6 / 5
    assert similarities < 1.5e6


# Sorting, filtering and the picker


def test_tables_sort(browser, five):
    page = open_report(browser, five)

    def names_by(heading):
        page.locator(f"{FLY_STANDINGS} thead").get_by_role("button", name=heading).click()
        return [name[:4] for name in each(page, f"{FLY_STANDINGS} tbody bdi")]

    assert names_by("prauc") == ["find", "sort", "skip", "stor", "hexa", "dinu", "outs", "chan"]
    assert names_by("prauc") == ["chan", "outs", "dinu", "hexa", "stor", "skip", "sort", "find"]
    assert names_by("Participant") == ["chan", "dinu", "find", "hexa", "outs", "skip", "sort", "stor"]
    # The outsider has no rocauc, and so is last in either order.
    assert names_by("rocauc")[-1] == "outs"
    assert names_by("rocauc")[-1] == "outs"


def test_tables_filter(browser, five):
    page = open_report(browser, five)
    page.fill(f"{FLY_STANDINGS} input", "SORT")
    assert [row.split()[1] for row in rows(page, FLY_STANDINGS)] == ["sorter"]
    page.fill(f"{FLY_STANDINGS} input", "nobody")
    assert "0 of 8 rows are shown" in words(page, FLY_STANDINGS)
    page.fill(f"{FLY_STANDINGS} input", "")
    assert len(rows(page, FLY_STANDINGS)) == 8
    assert "Filtered" not in words(page, FLY_STANDINGS)


@pytest.mark.parametrize(
    ("report", "name", "count"),
    [("near_equal", "net-0", "1 of 9"), ("sixty", "team 4", "7 of 63")],
    indirect=["report"],
)
def test_a_filtered_table_says_so_in_print(browser, report, name, count):
    page = open_report(browser, report)
    page.fill(f"{FLY_STANDINGS} input", name)
    page.emulate_media(media="print")
    assert f"Filtered by “{name}”: {count} rows are shown." in words(page, FLY_STANDINGS)


def test_any_two_can_be_compared(browser, five):
    page = open_report(browser, five)

    def compared(a, b):
        choose_pair(page, a, b)
        return rows(page, "#picked")

    one_way = r"fly 0\.100000 0\.09\d+ to 0\.10\d+ finder is really better -0\.1000 \S+ to \S+ sorter is"
    the_other_way = r"fly -0\.100000 -0\.10\d+ to -0\.09\d+ finder is really"
    assert re.match(one_way, compared("finder", "sorter")[0])
    assert re.match(the_other_way, compared("sorter", "finder")[0])
    fly, worm = compared("stored", "skipper")
    assert fly.count("within noise") == 2
    assert worm == "worm Not both were scored here."
    assert "dinucleotide (baseline) is really better" in compared(OUTSIDER, "dinucleotide (baseline)")[0]


@pytest.mark.parametrize(
    ("report", "pair"),
    [
        pytest.param("near_equal", ["net-4", "hexamer (baseline)"], id="a baseline"),
        pytest.param("sixty", ["baseline:dinucleotide", '=1+1 "quoted"'], id="awkward names"),
    ],
    indirect=["report"],
)
def test_a_chosen_pair_can_be_linked_to(browser, report, pair):
    page = open_report(browser, report)
    choose_pair(page, *pair)
    link = page.get_attribute("#pair-link", "href")
    assert page.url.endswith(link)

    followed = open_report(browser, report, PHONE, fragment=link)
    assert chosen_pair(followed) == pair
    assert rows(followed, "#picked") == rows(page, "#picked")
    assert is_in_the_window(followed, "#picked")


def test_a_link_to_an_unknown_entry_is_not_passed_off_as_another_pair(browser, five):
    page = open_report(browser, five, fragment="#pair?a=finder&b=withdrawn")
    assert "no entry “withdrawn”" in words(page, "#pair")
    choose_pair(page, "finder", "sorter")
    assert "withdrawn" not in words(page, "#pair")


def test_after_back_the_choices_and_the_numbers_agree(browser, five):
    page = open_report(browser, five)
    page.context.set_offline(False)
    choose_pair(page, "finder", "stored")
    chosen = rows(page, "#picked")
    page.fill("#overall input", "sort")
    page.goto((five / "plots/fly_curves.svg").as_uri())
    page.go_back()
    assert chosen_pair(page) == ["finder", "stored"]
    assert rows(page, "#picked") == chosen
    assert len(rows(page, "#overall")) == (1 if page.input_value("#overall input") else 5)


# Phones, paper, and browsers with scripts off


@with_close_and_with_many
def test_every_section_is_in_the_menu_and_a_phone_shows_the_whole_menu(browser, report):
    page = open_report(browser, report, PHONE)
    headed_sections = each(page, "main :is(h1, h2, h3)", "'#' + it.closest('section').id")
    assert each(page, "nav a", "it.getAttribute('href')") == headed_sections
    assert len(set(headed_sections)) == len(headed_sections)

    page.get_by_role("button", name="Contents").click()
    edges = each(page, "nav a", "[it.getBoundingClientRect().left, it.getBoundingClientRect().right]")
    assert all(0 <= left < right <= PHONE for left, right in edges)
    page.click("nav a[href='#sites-fly']")
    assert not page.is_visible("nav")
    assert is_in_the_window(page, "#sites-fly img")


@with_close_and_with_many
def test_on_a_phone_the_page_starts_short_and_no_row_is_out_of_reach(browser, report):
    page = open_report(browser, report, PHONE)
    assert page.evaluate("document.documentElement.scrollHeight") < 6000
    standings = page.locator(".table:has(.standings)").first
    if standings.locator("tbody tr").count() > 10:
        assert standings.locator("tbody tr:visible").count() == 10
        standings.get_by_role("button", name="Show all 60 rows").click()
    assert standings.locator("tbody tr:visible").count() == standings.locator("tbody tr").count()


@pytest.mark.parametrize("report", ["five", "near_equal", "sixty"], indirect=True)
def test_on_a_phone_no_number_is_clipped_and_plots_fit_and_can_be_read(browser, report):
    page = open_report(browser, report, PHONE)
    unfold_everything(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE
    assert max(each(page, "tbody td, img", "it.getBoundingClientRect().right")) <= PHONE
    assert max(each(page, "tbody td", "it.scrollWidth - it.clientWidth")) <= 1
    assert each(page, f"{FLY_STANDINGS} tbody td:nth-child(3)", "it.dataset.label")[0] == "prauc"

    # Only plots that name dozens of entries side by side are shrunk, until the reader enlarges them.
    shrunk = each(page, "figure:has(.enlarge) a", "it.download")
    crowded = ["fly_diagonals.svg", "fly_similarity_shared_calls.svg", "fly_similarity_spearman.svg"]
    assert shrunk == (crowded if report.name.startswith("sixty") else [])
    for box in page.get_by_label("Show at full size").all():
        box.check()
    for source, width_in_pixels in each(page, "img", "[it.src, it.getBoundingClientRect().width]"):
        svg = svg_of(source).decode()
        width_in_points = float(re.search(r'width="([\d.]+)pt"', svg)[1])
        smallest_font = min(map(float, re.findall(r"font(?:-size)?: (?:700 )?([\d.]+)px", svg)))
        assert smallest_font * width_in_pixels / width_in_points >= 9.9


@pytest.mark.parametrize("report", ["five", "sixty"], indirect=True)
def test_print_keeps_every_column_and_row(browser, report):
    page = open_report(browser, report, PHONE)
    page.set_viewport_size({"width": A4_WITHIN_MARGINS, "height": 800})
    page.emulate_media(media="print")
    assert set(each(page, "details:not([open]) .groups", "it.checkVisibility()")) == {True}
    assert set(each(page, ".standings th, .standings td", "it.checkVisibility()")) == {True}
    # Each sheet repeats the headings, but not those that stick, nor what is drawn as a button.
    assert set(each(page, "thead", "getComputedStyle(it).position")) == {"static"}
    assert set(each(page, "th button", "getComputedStyle(it).display")) == {"contents"}
    assert max(each(page, "table, img", "it.getBoundingClientRect().right")) <= A4_WITHIN_MARGINS
    assert set(each(page, ".scroll", "getComputedStyle(it).overflow")) == {"visible"}


def test_the_numbers_and_the_menu_can_be_read_with_scripts_off(browser, five):
    with_script = open_report(browser, five)
    without = open_report(browser, five, java_script_enabled=False)
    for table in (".standings", ".sides", ".summits"):
        assert rows(without, table) == rows(with_script, table) != []
    assert not any(each(without, "main :is(input, select, button)", "it.checkVisibility()"))
    assert without.is_visible(".pairs")
    first_pair = r"finder minus sorter fly 0\.100000 .* sorter is really better"
    assert re.match(first_pair, rows(without, ".pairs")[0])
    without.get_by_role("button", name="Contents").click()
    assert without.is_visible("nav")

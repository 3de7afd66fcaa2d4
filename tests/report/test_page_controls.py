"""Finding things in the page with Chromium: on a desktop, on a phone, on paper, and with scripts off."""

import re

import pytest

from report.browsing import (
    A4_WITHIN_MARGINS,
    FLY_STANDINGS,
    PHONE,
    each,
    open_report,
    rows,
    svg_of,
    unfold_everything,
    with_close_and_with_many,
    words,
)

pytestmark = pytest.mark.workflow

OUTSIDER = "outsider " + "W" * 80


def chosen_pair(page):
    return each(page, "select", "it.selectedOptions[0].text")


def choose_pair(page, a, b):
    page.get_by_label("Entry A").select_option(label=a)
    page.get_by_label("Entry B").select_option(label=b)


def is_in_the_window(page, selector):
    box = page.locator(selector).bounding_box()
    return 0 <= box["y"] < page.viewport_size["height"]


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
    # Every sheet repeats the table's head.
    assert f"Filtered by “{name}”: {count} rows are shown." in words(page, f"{FLY_STANDINGS} thead")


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
    assert set(each(page, ".standings th, .standings tbody td", "it.checkVisibility()")) == {True}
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

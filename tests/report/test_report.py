"""The page in a real browser."""

import base64
import re
import shutil
from dataclasses import replace
from urllib.parse import unquote

import pytest
from playwright.sync_api import sync_playwright

from consolidation.made_up import AWKWARD_NAMES, DATE, FINGERPRINT, baselines, diagnosed, result, run
from epic_bench.consolidation.records import Score, Verdict
from epic_bench.report.writing import comparison_run, write_report
from epic_bench.scoring.result import Group
from places import ROOT
from report.reports import examples, made_run

pytestmark = pytest.mark.workflow

PHONE, A4_WITHIN_MARGINS = 390, 680
BASELINES = {score.participant_id: score.result for score in baselines("fly")}


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


def open_report(browser, folder, width=1280, **options):
    """Checks what holds of any report: it stands alone, fits the window, and its figures are its files."""
    alone = shutil.copy(folder / "report/report.html", folder / "alone.html")
    page = browser.new_page(offline=True, viewport={"width": width, "height": 800}, **options)
    requests, complaints = [], []
    page.set_default_timeout(120_000)
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)
    page.goto(alone.as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [alone.as_uri()]
    assert complaints == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate("document.images.length && [...document.images].every(image => image.naturalWidth)")
    anchors = each(page, "[id]", "'#' + it.id")
    for link in set(each(page, "[href]", "it.getAttribute('href')")):
        assert link in anchors or (folder / "report" / unquote(link)).is_file()
    for image, link in each(
        page, "figure", "[it.querySelector('img').src, it.querySelector('a').getAttribute('href')]"
    ):
        assert base64.b64decode(image.split(",")[1]) == (folder / "report" / unquote(link)).read_bytes()
    return page


def each(page, selector, expression="it.innerText.trim()"):
    return page.eval_on_selector_all(selector, f"all => all.map(it => {expression})")


def rows(page, table):
    return [" ".join(text.split()) for text in each(page, f"{table} tbody tr:not([hidden])")]


@pytest.fixture(scope="module")
def five(tmp_path_factory):
    """Two share the lead, one skips a challenge, and the last two were scored without the diagnosis."""
    folder = tmp_path_factory.mktemp("five")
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
    report = made_run({"fly": fly, "worm": worm}, BASELINES, new=["skipper"], notes=["Mind the gap."])
    write_report(folder / "report", report, {})
    return folder


def test_one_entry_in_the_final_phase(browser, tmp_path):
    scored = diagnosed(0.1234, 0.4, fingerprint=replace(FINGERPRINT, phase="final"))
    scored.groups.append(Group("part", "first_half", 1000, 10, {"prauc": 0.25}))
    run(tmp_path, [Score("solo", "Ofas_2.0", scored, source={"sha256": "abc123"})], phase="final")
    page = open_report(browser, tmp_path)

    assert "Rank 1 of 1" in page.inner_text(".card")
    assert "predicts where transcription starts" in page.inner_text("#run")
    assert "second half" in page.inner_text("#run")
    assert page.locator("#pair, .examples").count() == 0
    groups = [
        row.replace("\N{MULTIPLICATION SIGN}", "x").replace("\N{EN DASH}", "-")
        for row in rows(page, ".groups")
    ]
    assert "part first_half - 0.2500 0.010000 - - - 1,000 10" in groups
    assert "region promoter 12.3% 0.2468 0.2345 to 0.2591 0.020000 0.4000 - - 10,000 200" in groups
    assert "region =<b> - - It has no positives. 0.000000 - - - 5,000 0" in groups
    assert rows(page, ".summits") == ["solo this run 40.0% 1.0% 50.0% 11.0% 200"]
    assert rows(page, ".sides")[-2].startswith("r1 replicate 2,500.0")
    assert "abc123" in page.text_content("#provenance")


def test_what_a_reader_must_not_miss_is_in_plain_sight(browser, five):
    page = open_report(browser, five)
    for words in ("Strands look swapped.", "Few distinct values.", "Mind the gap."):
        assert words in page.inner_text("main")
    assert "This page is private." in page.inner_text("#run")
    assert "below it for skipping worm" in rows(page, "#overall")[-1]
    assert "ranks below every entry that entered more" in page.inner_text("#overall")
    assert "behind" not in rows(page, "#overall")[-1]
    lead = " ".join(page.inner_text("#challenge-fly .lead").split())
    assert re.search(
        r"finder is above sorter on prauc by 0\.10+ \(0\.09\d+ to 0\.10\d+\), which is a real", lead
    )
    assert "sorter is above finder on spearman by 0.1000" in lead
    assert each(page, "#challenge-fly .contenders") == [
        f"May be the best on {metric}: {name} alone."
        for metric, name in (("prauc", "finder"), ("spearman", "sorter"))
    ]
    assert [row.count("may be best") for row in rows(page, "#challenge-fly .standings")[:3]] == [1, 1, 0]
    scores = each(page, "#challenge-fly .standings tbody td:nth-child(3)", "it.firstChild.textContent.trim()")
    assert scores[:5] == ["0.300000", "0.200000", "0.100002", "0.100001", "0.002000"]
    assert rows(page, "#challenge-fly .summits")[3] == "stored not computed"


def test_tables_sort_and_filter(browser, five):
    page, table = open_report(browser, five), "#challenge-fly .table:has(.standings)"

    def names_by(heading):
        page.locator(f"{table} thead").get_by_role("button", name=heading).click()
        return [name[:4] for name in each(page, f"{table} tbody bdi")]

    assert names_by("prauc") == ["find", "sort", "skip", "stor", "hexa", "dinu", "outs", "chan"]
    assert names_by("prauc") == ["chan", "outs", "dinu", "hexa", "stor", "skip", "sort", "find"]
    assert names_by("Participant") == ["chan", "dinu", "find", "hexa", "outs", "skip", "sort", "stor"]
    assert [names_by("rocauc")[-1] for _ in "12"] == ["outs", "outs"]
    page.fill(f"{table} input", "SORT")
    assert [row.split()[1] for row in rows(page, table)] == ["sorter"]
    assert not page.locator(f"{table} .unmatched").is_visible()
    page.fill(f"{table} input", "nobody")
    assert "No row matches" in page.inner_text(table)
    page.fill(f"{table} input", "")
    assert len(rows(page, table)) == 8


def test_any_two_can_be_compared(browser, five):
    page = open_report(browser, five)

    def compared(a, b):
        page.get_by_label("Entry A").select_option(label=a)
        page.get_by_label("Entry B").select_option(label=b)
        return rows(page, "#picked")

    one_way = r"fly 0\.100000 0\.09\d+ to 0\.10\d+ finder is really better -0\.1000 \S+ to \S+ sorter is"
    assert re.match(one_way, compared("finder", "sorter")[0])
    assert re.match(
        r"fly -0\.100000 -0\.10\d+ to -0\.09\d+ finder is really", compared("sorter", "finder")[0]
    )
    fly, worm = compared("stored", "skipper")
    assert (fly.count("within noise"), worm) == (2, "worm Not both were scored here.")
    assert (
        "dinucleotide (baseline) is really better"
        in compared("outsider " + "W" * 80, "dinucleotide (baseline)")[0]
    )


def test_after_back_the_choices_and_the_numbers_agree(browser, five):
    page = open_report(browser, five)
    page.context.set_offline(False)
    opening = rows(page, "#picked")
    page.get_by_label("Entry B").select_option(label="stored")
    page.fill("#overall input", "sort")
    page.goto((five / "report/plots/fly_curves.svg").as_uri())
    page.go_back()
    is_reset = each(page, "select", "it.selectedOptions[0].text") == ["finder", "skipper"]
    assert is_reset == (rows(page, "#picked") == opening)
    assert len(rows(page, "#overall")) == (1 if page.input_value("#overall input") else 5)


def test_a_plots_link_saves_its_file(browser, five):
    page = open_report(browser, five)
    with page.expect_download() as saving:
        page.get_by_role("link", name="Save as SVG").first.click()
    assert (
        saving.value.path().read_bytes()
        == (five / "report/plots" / saving.value.suggested_filename).read_bytes()
    )


def test_on_a_phone_no_number_is_clipped_and_plots_can_be_read(browser, five):
    page = open_report(browser, five, PHONE)
    cells = each(page, "tbody td", "[it.getBoundingClientRect().right, it.scrollWidth - it.clientWidth]")
    assert max(right for right, _ in cells) <= PHONE
    assert max(hidden for _, hidden in cells) <= 1
    assert each(page, "#challenge-fly .standings tbody td:nth-child(3)", "it.dataset.label")[0] == "prauc"
    for source, shown in each(page, "img", "[it.src, it.getBoundingClientRect().width]"):
        svg = base64.b64decode(source.split(",")[1]).decode()
        sizes = re.findall(r"font(?:-size)?: (?:700 )?([\d.]+)px", svg)
        assert min(map(float, sizes)) * shown / float(re.search(r'width="([\d.]+)pt"', svg)[1]) >= 9.9


def test_print_keeps_every_column_and_row(browser, five):
    page = open_report(browser, five, A4_WITHIN_MARGINS)
    page.emulate_media(media="print")
    assert all(each(page, "details:not([open]) table", "it.checkVisibility()") or [False])
    # Each sheet repeats the headings, but not those that stick, nor what is drawn as a button.
    assert set(each(page, "thead", "getComputedStyle(it).position")) == {"static"}
    assert set(each(page, "th button", "getComputedStyle(it).display")) == {"contents"}
    assert max(each(page, "table, img", "it.getBoundingClientRect().right")) <= A4_WITHIN_MARGINS
    assert set(each(page, ".scroll", "getComputedStyle(it).overflow")) == {"visible"}
    assert all(each(page, ".standings th, .standings td", "it.checkVisibility()"))


def test_the_numbers_can_be_read_with_scripts_off(browser, five):
    with_script, without = open_report(browser, five), open_report(browser, five, java_script_enabled=False)
    for table in (".standings", ".sides", ".summits"):
        assert rows(without, table) == rows(with_script, table) != []
    assert not any(each(without, "input, select, button", "it.checkVisibility()"))
    assert without.locator(".pairs").is_visible()
    assert re.match(
        r"finder minus sorter fly 0\.100000 .* sorter is really better", rows(without, ".pairs")[0]
    )


def test_results_of_the_first_release_are_not_computed(browser, tmp_path):
    stored = ROOT / "tests/release/0.1.0/assess_dir"
    run(tmp_path, [Score("new", "fly", diagnosed(0.3, 0.4))], assess_dir=stored)
    page = open_report(browser, tmp_path)
    assert "replicates: not computed" in page.inner_text("#challenge-lab")
    assert "not computed" not in page.inner_text("#challenge-fly")


def test_a_comparison_lists_and_draws_its_errors(browser, tmp_path):
    results = {name: diagnosed(0.3, 0.4) for name in ("../../up", "net", "Net")}
    run = comparison_run("held out", "whole", results, {})
    write_report(tmp_path / "report", replace(run, examples=dict.fromkeys(results, examples())))
    page = open_report(browser, tmp_path)
    assert rows(page, ".examples")[:2] == [
        "1 missed chrI 1,002 + 12 0.00000 4 0",
        "2 false call chrI 1,004 - 0 0.90000 1 \N{EN DASH}",
    ]
    page.locator(".examples").last.get_by_role("link", name="false call").click()
    assert page.locator(":target").is_visible()
    assert "Number 2" in page.inner_text(":target")
    assert "show the truth" in page.inner_text(".private")
    loci = list(tmp_path.rglob("*locus*"))
    assert len({file.name.lower() for file in loci}) == 6
    assert {(file.parent, file.suffix) for file in loci} == {(tmp_path / "report/plots", ".svg")}


def test_sixty_participants_with_awkward_names(browser, tmp_path):
    names = [*AWKWARD_NAMES, "</script>" + "W" * 200, *(f"team {number}" for number in range(46))]
    earlier = [
        Score(name, "fly", diagnosed(0.3 - i / 250, 0.5 - i / 200, seed=i)) for i, name in enumerate(names)
    ]
    run(tmp_path / "earlier", earlier + baselines("fly"))
    refused = Verdict("007", "corrupted", ["fly"], DATE, ["line 3: <img src=x> is not a number"])
    scores = [Score("newcomer", challenge, result(0.005, 0.02)) for challenge in ("fly", "worm")]
    run(tmp_path, scores, [refused], assess_dir=tmp_path / "earlier", outdir=tmp_path / "out")
    page = open_report(browser, tmp_path)

    shown = each(page, "#challenge-fly .standings tr.participant bdi")
    assert len(set(shown)) == 60
    assert (shown[0], shown[5], shown[-1]) == ("<script>alert(1)</script>", "_Zoë 模型", "newcomer")
    assert page.locator("#challenge-fly .standings tr.baseline").count() == 3
    assert page.inner_text("#challenge-fly tr.new .failed").strip() == "no"
    assert each(page, "#overall .reason") == ["below it for skipping worm"] * 59
    assert "<img src=x> is not a number" in page.inner_text(".refused")
    assert "earlier scores on fly still stand" in page.inner_text(".refused")
    assert "<script>alert(1)</script> is really better" in page.inner_text("#picked")
    for _ in "12":
        page.locator("#challenge-fly .standings").get_by_role("button", name="prauc").click()
    assert each(page, "#challenge-fly .standings tr.participant bdi") == shown[::-1]
    assert ">60. newcomer<" in (tmp_path / "report/plots/fly_curves_apart.svg").read_text()
    assert (tmp_path / "report/report.html").stat().st_size < 15e6 / 5

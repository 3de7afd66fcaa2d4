"""The plots as the page shows them in Chromium, and as they are saved."""

import io
import re
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from consolidation.made_up import diagnosed
from epic_bench.report.canvas import TOP, WIDTH
from epic_bench.report.entry_plot import PANEL_HEIGHT
from epic_bench.report.writing import write_report
from report.browsing import (
    FLY_STANDINGS,
    each,
    open_report,
    rows,
    texts_in,
    with_close_and_with_many,
    words,
)
from report.reports import examples, made_run

pytestmark = pytest.mark.workflow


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
    assert "Marked: 40 reads and a score of -6.5, not called." in texts
    assert "called from -1.37" in texts


def test_a_comparison_lists_and_draws_its_errors(browser, tmp_path):
    results = {name: diagnosed(0.3, 0.4) for name in ("../../up", "net", "Net")}
    comparison = made_run({"held out": results}, new=results, phase="whole")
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
    # The missed site has the lowest score, whose rank alone could make it a call.
    assert "very lowest score is never a call" in words(page, "[id^=errors-]")
    assert "Each of these, drawn" in words(page, "[id^=errors-]")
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

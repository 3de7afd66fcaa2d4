import shutil

import pytest
from playwright.sync_api import sync_playwright

from consolidation.made_up import AWKWARD_NAMES, DATE, baselines, result, run
from epic_bench.consolidation.records import Score, Verdict

pytestmark = pytest.mark.workflow


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


def open_report(browser, folder):
    """Checks what holds of any report: it stands alone, shows its images and fits the window."""
    alone = shutil.copy(folder / "report/report.html", folder / "alone.html")
    page, requests, complaints = browser.new_page(offline=True), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(alone.as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [alone.as_uri()]
    assert complaints == []
    assert page.locator("script").count() == 0
    assert page.evaluate("document.images.length && [...document.images].every(image => image.naturalWidth)")
    links = page.eval_on_selector_all("[href]", "all => all.map(each => each.getAttribute('href'))")
    assert set(links) <= set(page.eval_on_selector_all("[id]", "all => all.map(each => '#' + each.id)"))
    for width in (400, 1280):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    return page


def test_one_participant(browser, tmp_path):
    scored = result(0.1234, 0.4, warnings=["Strands look swapped."])
    run(tmp_path, [Score("solo", "Ofas_2.0", scored, source={"sha256": "abc123"})])
    page = open_report(browser, tmp_path)

    assert "Rank 1 of 1" in page.inner_text(".card")
    assert "Strands look swapped." in page.inner_text("#run")
    assert "0.1234" in page.inner_text(".standings tr.new")
    assert "500,000\t140\t0.1234" in page.inner_text(".entry[open]")
    assert page.eval_on_selector("figure .curves use.line", "curve => curve.getBBox().width") == 1200
    assert "25.04.6" in page.inner_text("#provenance")
    assert "abc123" in page.text_content("#provenance")


def test_sixty_participants_with_awkward_names(browser, tmp_path):
    names = [*AWKWARD_NAMES, "W" * 200, *(f"team {number}" for number in range(46))]
    earlier = [
        Score(name, "fly", result(0.3 - i / 250, 0.5 - i / 200, seed=i)) for i, name in enumerate(names)
    ]
    run(tmp_path / "earlier", earlier + baselines("fly"))
    refused = Verdict("007", "corrupted", ["fly"], DATE, ["line 3: <img src=x> is not a number"])
    scores = [Score("newcomer", challenge, result(0.005, 0.02)) for challenge in ("fly", "worm")]
    run(tmp_path, scores, [refused], assess_dir=tmp_path / "earlier", outdir=tmp_path / "out")
    page = open_report(browser, tmp_path)

    shown = page.locator("#challenge-fly .standings tr.participant bdi").all_inner_texts()
    assert len(set(shown)) == 60
    assert (shown[0], shown[5], shown[-1]) == ("<script>alert(1)</script>", "_Zoë 模型", "newcomer")
    assert page.locator("#challenge-fly .standings tr.baseline").count() == 3
    assert page.locator("#challenge-fly .standings .range svg").count() == 60
    assert page.inner_text("#challenge-fly tr.new .failed").strip() == "no"
    assert page.locator("#overall td", has_text="skipped").count() == 59
    assert "<img src=x> is not a number" in page.inner_text(".refused")
    assert "earlier scores on fly still stand" in page.inner_text(".refused")
    assert (tmp_path / "report/report.html").stat().st_size < 600_000

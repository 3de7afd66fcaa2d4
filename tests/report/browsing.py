"""Opening a report in Chromium, and reading what it shows."""

import base64
import shutil
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest

PHONE = 360
DESKTOP = 1280
A4_WITHIN_MARGINS = 680
FLY_STANDINGS = "#challenge-fly .table:has(.standings)"

with_close_and_with_many = pytest.mark.parametrize("report", ["near_equal", "sixty"], indirect=True)
"""Runs a test on the report of six nearly equal entries, and on that of sixty."""

_checked_folders = set()


def open_report(browser, folder, width=DESKTOP, fragment="", **options):
    """The page of the report in the folder, once it has passed the checks that hold of any report."""
    # From another folder, so that the page cannot lean on the files beside it.
    alone = shutil.copy(folder / "report.html", folder.parent / f"{folder.name}-alone.html")
    page = browser.new_page(offline=True, viewport={"width": width, "height": 800}, **options)
    requests = []
    complaints = []
    page.set_default_timeout(120_000)
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)
    page.goto(alone.as_uri() + fragment)

    assert [url for url in requests if not url.startswith("data:")] == [alone.as_uri()]
    assert complaints == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    if folder not in _checked_folders:
        check_links(page, folder)
        check_figures_are_the_files(page, folder)
        _checked_folders.add(folder)
    return page


def check_links(page, folder):
    ids = each(page, "[id]", "it.id")
    assert len(ids) == len(set(ids))
    for link in set(each(page, "[href]", "it.getAttribute('href')")):
        if link.startswith("#"):
            assert link.removeprefix("#").partition("?")[0] in ids
        else:
            assert (folder / unquote(link)).is_file()


def check_figures_are_the_files(page, folder):
    assert page.evaluate("document.images.length && [...document.images].every(image => image.naturalWidth)")
    sources = each(page, "figure img", "it.src")
    links = each(page, "figcaption a", "it.getAttribute('href')")
    for source, link in zip(sources, links, strict=True):
        assert svg_of(source) == (folder / unquote(link)).read_bytes()


def svg_of(source):
    """The file that an image's `data:` address holds."""
    return base64.b64decode(source.partition(",")[2])


def texts_in(svg_file):
    """Every text of a saved plot."""
    return [text.text for text in ElementTree.parse(svg_file).iterfind(".//{*}text")]


def each(page, selector, expression="it.innerText.trim()"):
    """The value of a JavaScript expression for each element, `it`, that the selector matches."""
    return page.eval_on_selector_all(selector, f"all => all.map(it => {expression})")


def words(page, selector):
    """The visible text of the first match, on one line."""
    return " ".join(page.inner_text(selector).split())


def rows(page, table):
    """The text of each row that no filter hides, on one line."""
    return [" ".join(text.split()) for text in each(page, f"{table} tbody tr:not([hidden])")]


def unfold_everything(page):
    page.evaluate("document.querySelectorAll('details').forEach(it => { it.open = true })")

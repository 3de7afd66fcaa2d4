"""The manual as a site, opened from its folder in a browser that has no network."""

import re

import click
import pytest
from playwright.sync_api import expect

from epic_bench.cli import main
from places import ROOT
from workflow.launching import environment, output_of

pytestmark = pytest.mark.workflow

DESKTOP = {"width": 1280, "height": 800}
PHONE = {"width": 360, "height": 640}
SEARCH_BOX = "input[name=query]"
RESULTS = ".md-search-result__link"
PATIENCE_MS = 60_000


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    output_of("mkdocs", "build", "--quiet", "--site-dir", folder, cwd=ROOT, env=environment())
    return folder


@pytest.fixture
def open_page(chromium, site):
    """Opens a page of the site. Afterwards, none may have asked the network or had an error in a script."""
    addresses = []
    errors = []

    def opened(name, viewport):
        page = chromium.new_page(offline=True, viewport=viewport)
        page.set_default_timeout(PATIENCE_MS)
        page.on("request", lambda request: addresses.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto((site / name).as_uri())
        return page

    yield opened
    assert [address for address in addresses if not address.startswith(("file:", "data:"))] == []
    assert errors == []


def search(page, words):
    page.fill(SEARCH_BOX, words)
    page.press(SEARCH_BOX, "End")  # The theme searches when a key comes up.


def all_options():
    """The long form of each option that the manual documents."""
    options = set()
    for name, command in main.commands.items():
        for option in command.params:
            if isinstance(option, click.Option) and not option.hidden and name != "step":
                options.add(max(option.opts, key=len))
    return options


def test_a_search_for_any_option_finds_it(open_page):
    page = open_page("index.html", DESKTOP)
    page.click(SEARCH_BOX)
    options = all_options()
    assert {"--against", "--both", "--as-given"} <= options
    for option in sorted(options):
        search(page, option)
        marked = page.locator(RESULTS).locator("mark", has_text=option)
        expect(marked.first, option).to_be_attached(timeout=PATIENCE_MS)


def test_on_a_phone_a_search_leads_to_its_page_and_can_be_closed(open_page):
    page = open_page("labs.html", PHONE)
    page.click("header label.md-header__button[for=__search]")
    page.wait_for_selector("body[data-md-scrolllock]", state="attached")
    search(page, "prauc")
    expect(page.locator(f"{RESULTS}[href*='glossary.html']").first).to_be_attached(timeout=PATIENCE_MS)
    page.click(".md-search__form label[for=__search]")
    # The theme locks the page while the search is open, and for a moment after it.
    page.wait_for_selector("body:not([data-md-scrolllock])")
    page.mouse.move(180, 400)
    page.mouse.wheel(0, 500)
    page.wait_for_function("window.scrollY > 0")

    page.click("header label.md-header__button[for=__search]")
    search(page, "--assess_dir")
    page.locator(f"{RESULTS}[href*='organisers.html']").first.click()
    expect(page).to_have_url(re.compile("organisers.html"))


def test_no_page_shows_an_escaped_bar(site):
    assert [page.name for page in site.glob("*.html") if "\\|" in page.read_text()] == []

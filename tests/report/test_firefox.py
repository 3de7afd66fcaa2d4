"""The page in Firefox: its script runs, its plots load, and its controls work."""

import shutil

import pytest

from report.browsing import DESKTOP, FLY_STANDINGS, PHONE
from report.firefox import running_firefox

pytestmark = pytest.mark.workflow


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program:
        pytest.skip("Firefox is not on PATH")
    with running_firefox(program, tmp_path_factory.mktemp("profile")) as tab:
        yield tab


def test_on_a_desktop_tables_sort_and_filter_and_a_pair_is_linked_to(firefox, near_equal):
    firefox.open((near_equal / "report.html").as_uri() + "#pair?a=net-3&b=baseline:chance", DESKTOP)
    assert set(firefox.each("img", "it.naturalWidth > 0")) == {True}
    assert firefox.each("#picked .real") == ["net-3 is really better", "net-3 is really better"]

    firefox.click(f"{FLY_STANDINGS} thead .name button")
    assert firefox.each(f"{FLY_STANDINGS} tbody bdi")[:4] == ["chance", "dinucleotide", "hexamer", "net-0"]
    firefox.click(f"{FLY_STANDINGS} input")
    firefox.type("net-5")
    assert firefox.each(f"{FLY_STANDINGS} tbody tr:not([hidden]) bdi") == ["net-5"]
    assert firefox.each(f"{FLY_STANDINGS} .filtered") == ["Filtered by “net-5”: 1 of 9 rows are shown."]
    assert firefox.errors == []


def test_on_a_phone_the_menu_unfolds_a_section_and_everything_fits(firefox, near_equal):
    firefox.open((near_equal / "report.html").as_uri(), PHONE)
    assert firefox.each("#sites-fly img", "it.checkVisibility()") == [False]
    firefox.click("header button")
    firefox.click("nav a[href='#sites-fly']")
    assert firefox.each("nav", "it.checkVisibility()") == [False]
    (top,) = firefox.each("#sites-fly img", "it.getBoundingClientRect().top")
    assert 0 < top < 800

    firefox.each("details", "it.open = true")
    assert firefox.evaluate("document.documentElement.scrollWidth") <= PHONE
    assert max(firefox.each("img, tbody td", "it.getBoundingClientRect().right")) <= PHONE
    assert firefox.errors == []

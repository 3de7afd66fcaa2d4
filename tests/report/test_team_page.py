"""A team's page, in a browser."""

import pytest

from consolidation.made_up import DATE, FINAL, baselines, run, sent
from epic_bench.consolidation.records import Refusal, Verdict

pytestmark = pytest.mark.workflow

PHONE = {"width": 360, "height": 640}


def test_a_late_teams_page_fits_a_phone_and_needs_no_other_file(chromium, tmp_path):
    scores = [
        sent("official", "fly", "1", prauc=0.5, fingerprint=FINAL),
        sent("latecomer", "fly", "2", prauc=0.6, fingerprint=FINAL, warnings=["Odd."]),
        *baselines("fly", fingerprint=FINAL),
    ]
    broken = Refusal("worm", "corrupted", [f"{'long_name_' * 9}.gz is cut short."])
    verdicts = [Verdict("latecomer", "ok", ["fly"], DATE, refusals=[broken])]
    run(tmp_path, scores, verdicts, phase="final", late_names=["latecomer"], entry_folders=True)

    address = (tmp_path / "participants/latecomer/report.html").as_uri()
    requested = []
    errors = []
    with chromium.new_page(viewport=PHONE) as page:
        page.on("request", lambda request: requested.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(address)
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
        assert page.locator(".card").inner_text().split("\n")[:2] == ["fly late", "Rank 1 of 2"]
        assert "is cut short." in page.locator(".refused").inner_text()
        assert page.locator("#leaderboard td.rank").all_inner_texts() == ["1", "1"]
        assert page.locator("#leaderboard tbody th").all_inner_texts() == ["official", "latecomer late"]
    assert requested == [address]
    assert errors == []

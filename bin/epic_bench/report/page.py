"""The report's page: which sections it has, and in what order."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from epic_bench.report.analysis import analysis_section
from epic_bench.report.diagnosis import diagnosis_sections
from epic_bench.report.picker import picker_section
from epic_bench.report.pictures import Pictures
from epic_bench.report.rendering import write_page
from epic_bench.report.run import Run
from epic_bench.report.sections import Link, Section
from epic_bench.report.standings import challenge_section, overall_section, score_plots_section
from epic_bench.report.this_run import rivals_section, this_run_section

_RANKED_POSITIONS = {
    "leaderboard": "the first half of the test positions",
    "final": "the second half of the test positions",
    "whole": "all test positions",
}
_GUIDE = Section("guide", "How to read this", "guide.html", {}, is_long=True)


def write_report_page(
    path: Path,
    run: Run,
    figures: Mapping[str, Pictures],
    provenance: Mapping[str, Any],
    further_sections: Sequence[Section] = (),
    challenge_pages: Collection[str] = (),
) -> None:
    """Writes the HTML page of a run. `figures` holds the saved plots of each challenge.

    `further_sections` with `leads` set come first, and the other `further_sections` follow the results.
    `challenge_pages` lists the challenges that have their own page, `<challenge>/report.html`.
    """
    sections = [section for section in further_sections if section.leads]
    sections += _without_none([this_run_section(run, challenge_pages), rivals_section(run)])
    sections += _standings_sections(run, figures, challenge_pages)
    sections += _without_none([analysis_section(run, figures)])
    sections += [section for section in further_sections if not section.leads]
    sections += [_GUIDE, _provenance_section(run, provenance)]
    write_page(
        path,
        "report.html",
        menu=[Link("about", "About this page"), *(section.link for section in sections)],
        sections=sections,
        run=run,
        challenge_pages=challenge_pages,
        ranked_positions=_RANKED_POSITIONS[run.phase],
    )


def _without_none(sections: Iterable[Section | None]) -> list[Section]:
    """The sections without the Nones, which stand for those that have nothing to show."""
    return [section for section in sections if section is not None]


def _standings_sections(
    run: Run, figures: Mapping[str, Pictures], challenge_pages: Collection[str]
) -> list[Section]:
    """The overall standings' section if there are several challenges, and then each challenge's section.

    The picker, which compares any two entries, is a subsection of the challenge if there is only one
    challenge. Otherwise the picker is a section before the challenges.
    """
    picker = _without_none([picker_section(run)])
    has_one_challenge = len(run.boards) == 1
    sections = []
    if run.headline:
        sections.append(overall_section(run))
    if not has_one_challenge:
        sections += picker
    for board in run.boards:
        pictures = figures[board.challenge]
        subsections = _without_none([score_plots_section(board, pictures)])
        if has_one_challenge:
            subsections += picker
        subsections += diagnosis_sections(run, board, pictures)
        has_own_page = board.challenge in challenge_pages
        sections.append(challenge_section(run, board, subsections, has_own_page=has_own_page))
    return sections


def _provenance_section(run: Run, provenance: Mapping[str, Any]) -> Section:
    """The section on what the results were made from: settings, software, truths and the entries' files."""
    parts = {name: provenance[name] for name in ("run", "software") if name in provenance}
    parts["fingerprints"] = run.fingerprints
    values = {"parts": parts, "sources": provenance.get("sources", [])}
    return Section("provenance", "Provenance", "provenance.html", values, is_long=True)

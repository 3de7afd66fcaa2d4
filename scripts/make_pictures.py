"""Makes the manual's pictures in docs/images, from `test_data/`. It needs Nextflow and Chromium on PATH."""

import io
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle
from PIL import Image
from playwright.sync_api import sync_playwright

from epic_bench import api
from epic_bench.preparation.writer import HALF_SECTIONS
from epic_bench.report.canvas import save, style

ROOT = Path(__file__).resolve().parents[1]
IMAGES = ROOT / "docs/images"
CHALLENGE = ROOT / "test_data/toyFly"
ENTRIES = {name: ROOT / "test_data/entries" / name for name in ("promoter-net", "motif-scan")}
LOCUS = "chr3:32,561-32,900"
MARGIN = 10  # Around a photograph of the report, in pixels.


class Row(NamedTuple):
    """A row of the template in the diagram."""

    name: str
    contig: str
    start: int
    end: int


# A template that is small enough to draw. Across the diagram, one unit is one base.
CONTIG_LENGTHS = {"chr1": 70, "chr2": 44}
CONTIG_LEFTS = {"chr1": 0, "chr2": 84}
ROWS = [Row("A", "chr1", 8, 34), Row("B", "chr1", 48, 62), Row("C", "chr2", 10, 34)]
STRAND_LENGTH = sum(row.end - row.start for row in ROWS)
SIGNS = {"plus": "+", "minus": "\N{MINUS SIGN}"}
HALF_COLOURS = {"first half": "#9ecae1", "second half": "#fdd0a2"}
SMALL_PRINT = {"size": 8, "color": "0.3"}
HEADING_LEFT = -16


def draw_row(axes: Axes, row: Row, strand: str, left: int, bottom: float) -> None:
    """Draws one strand of a row as a named box, coloured by the half that each of its bases is in."""
    length = row.end - row.start
    bases_before = sum(earlier.end - earlier.start for earlier in ROWS[: ROWS.index(row)])
    sections = (bases_before + np.arange(length)) * HALF_SECTIONS // STRAND_LENGTH
    colours = list(HALF_COLOURS.values())
    for section in np.unique(sections):
        # Each section is painted to the row's end, and the next one over it, so that no seam shows.
        first = int(np.argmax(sections == section))
        axes.add_patch(Rectangle((left + first, bottom), length - first, 1, fc=colours[section % 2], lw=0))
    axes.add_patch(Rectangle((left, bottom), length, 1, fill=False))
    axes.text(left + length / 2, bottom + 0.45, f"{row.name} {SIGNS[strand]}", ha="center", va="center")


def draw_genome(axes: Axes) -> None:
    """Draws the diagram's upper part: both strands of each contig, with the rows where they lie."""
    strand_bottoms = {"plus": 5.8, "minus": 4.4}
    numbers_height = 3.7
    axes.text(HEADING_LEFT, 8.1, "The genome, with the template's rows", weight="bold")
    for contig, left in CONTIG_LEFTS.items():
        axes.text(left, 7.1, contig)
        middles = [bottom + 0.5 for bottom in strand_bottoms.values()]
        axes.hlines(middles, left, left + CONTIG_LENGTHS[contig], color="0.6", zorder=0)
    for strand, bottom in strand_bottoms.items():
        axes.text(-2, bottom + 0.45, strand, ha="right", va="center")
        for row in ROWS:
            draw_row(axes, row, strand, CONTIG_LEFTS[row.contig] + row.start, bottom)
    axes.text(-2, numbers_height, "base", ha="right", **SMALL_PRINT)
    for row in ROWS:
        left = CONTIG_LEFTS[row.contig]
        axes.text(left + row.start, numbers_height, row.start, **SMALL_PRINT)
        axes.text(left + row.end, numbers_height, row.end - 1, ha="right", **SMALL_PRINT)


def draw_vector(axes: Axes) -> None:
    """Draws the diagram's lower part: the rows end to end, first on the plus strand and then on minus."""
    numbers_height = -0.1
    heading = "The vector: one value for each base of each row, ascending on both strands"
    axes.text(HEADING_LEFT, 2.2, heading, weight="bold")
    axes.text(-2, numbers_height, "base", ha="right", **SMALL_PRINT)
    left = 0
    for strand in SIGNS:
        axes.text(left + 0.5, -1, f"line {left + 1}")
        for row in ROWS:
            right = left + row.end - row.start
            draw_row(axes, row, strand, left, bottom=0.6)
            axes.text(left + 0.5, numbers_height, row.start, **SMALL_PRINT)
            axes.text(right - 0.5, numbers_height, row.end - 1, ha="right", **SMALL_PRINT)
            left = right
    axes.text(left, -1, f"line {left}", ha="right")


def template_diagram() -> Figure:
    """The diagram that shows how a template's rows become the lines of a submission."""
    figure = Figure((8, 3.7))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-18, 2 * STRAND_LENGTH + 3), ylim=(-2.8, 9))
    axes.set_axis_off()
    draw_genome(axes)
    draw_vector(axes)
    key = [Patch(color=colour, label=half) for half, colour in HALF_COLOURS.items()]
    key += axes.plot([], [], color="0.6", label="not scored")
    axes.legend(handles=key, loc="lower center", ncols=3, frameon=False)
    return figure


def photograph(report: Path, selectors: list[str], name: str) -> None:
    """Saves, under that name, the part of the report that holds the first match of each selector."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1400, "height": 800}, device_scale_factor=1.5)
        page.goto(report.as_uri())
        boxes = [page.locator(selector).first.bounding_box() for selector in selectors]
        left = min(box["x"] for box in boxes) - MARGIN
        top = min(box["y"] for box in boxes) - MARGIN
        right = max(box["x"] + box["width"] for box in boxes) + MARGIN
        bottom = max(box["y"] + box["height"] for box in boxes) + MARGIN
        clip = {"x": left, "y": top, "width": right - left, "height": bottom - top}
        picture = Image.open(io.BytesIO(page.screenshot(clip=clip, full_page=True))).convert("RGB")
    # A palette makes the file a fraction of the size.
    picture.quantize(method=Image.Quantize.MAXCOVERAGE).save(IMAGES / name, optimize=True)


def main() -> None:
    """Draws the diagram and the locus, and photographs the demo's report and a comparison's."""
    if not shutil.which("chromium"):
        sys.exit("Error: the pictures of the report need `chromium` on PATH.")
    IMAGES.mkdir(exist_ok=True)
    with style():
        save(template_diagram(), IMAGES / "template.svg")
    api.draw_locus(ENTRIES["promoter-net"], CHALLENGE, LOCUS, IMAGES / "locus.svg")
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["nextflow", "-quiet", "run", ROOT, "-profile", "test"], cwd=folder, check=True)
        demo = Path(folder, "results/report/report.html")
        photograph(demo, ["#challenge-toyFly h2", "#plots-toyFly .figures"], "report.png")

        comparison = Path(folder, "comparison")
        api.compare(ENTRIES, CHALLENGE, baselines=True, report=comparison)
        both_plots = ["#resolution-toyFly figure", "#resolution-toyFly figure + figure"]
        photograph(comparison / "report.html", both_plots, "diagnosis.png")


if __name__ == "__main__":
    main()

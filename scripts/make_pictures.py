"""Makes the manual's pictures in docs/images, from `test_data/`. It needs Nextflow and Chromium on PATH."""

import io
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle
from PIL import Image
from playwright.sync_api import sync_playwright

from epic_bench import api
from epic_bench.preparation.writer import HALF_SECTIONS
from epic_bench.report.canvas import save, style

ROOT = Path(__file__).resolve().parents[1]
IMAGES, CHALLENGE = ROOT / "docs/images", ROOT / "test_data/toyFly"
ENTRIES = {name: ROOT / "test_data/entries" / name for name in ("promoter-net", "motif-scan")}
LOCUS = "chr3:32,561-32,900"
MARGIN = 10

# A template that is small enough to draw: each contig's place and length, and each row's bases.
CONTIGS = {"chr1": (0, 70), "chr2": (84, 44)}
ROWS = {"A": ("chr1", 8, 34), "B": ("chr1", 48, 62), "C": ("chr2", 10, 34)}
HALF_COLOURS = {"first half": "#9ecae1", "second half": "#fdd0a2"}


def draw_row(axes: Axes, label: str, left: int, bottom: float, halves: np.ndarray) -> None:
    colours = ListedColormap(list(HALF_COLOURS.values()))
    for at in np.flatnonzero(np.diff(halves, prepend=-1)):
        axes.add_patch(Rectangle((left + at, bottom), len(halves) - at, 1, fc=colours(halves[at]), lw=0))
    axes.add_patch(Rectangle((left, bottom), len(halves), 1, fill=False))
    axes.text(left + len(halves) / 2, bottom + 0.45, label, ha="center", va="center")


def template_diagram() -> Figure:
    lengths = [end - start for _, start, end in ROWS.values()]
    size, offsets = sum(lengths), np.cumsum([0, *lengths])
    halves = np.arange(size) * HALF_SECTIONS // size % 2
    figure = Figure((8, 3.7))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-18, 2 * size + 3), ylim=(-2.8, 9))
    axes.set_axis_off()
    axes.text(-16, 8.1, "The genome, with the template's rows", weight="bold")
    axes.text(
        -16, 2.2, "The vector: one value for each base of each row, ascending on both strands", weight="bold"
    )
    for contig, (left, length) in CONTIGS.items():
        axes.text(left, 7.1, contig)
        axes.hlines([6.3, 4.9], left, left + length, color="0.6", zorder=0)
    for number, (strand, sign, bottom) in enumerate([("plus", "+", 5.8), ("minus", "\N{MINUS SIGN}", 4.4)]):
        axes.text(-2, bottom + 0.45, strand, ha="right", va="center")
        for (name, (contig, start, end)), offset in zip(ROWS.items(), offsets[:-1], strict=True):
            own, line = halves[offset : offset + end - start], number * size + offset
            draw_row(axes, f"{name} {sign}", CONTIGS[contig][0] + start, bottom, own)
            draw_row(axes, f"{name} {sign}", line, 0.6, own)
            axes.text(line + 0.5, -0.1, start, size=8, color="0.3")
            axes.text(line + len(own) - 0.5, -0.1, end - 1, size=8, color="0.3", ha="right")
            if not number:
                axes.text(CONTIGS[contig][0] + start, 3.7, start, size=8, color="0.3")
                axes.text(CONTIGS[contig][0] + end, 3.7, end - 1, size=8, color="0.3", ha="right")
        axes.text(number * size + 0.5, -1, f"line {number * size + 1}")
    axes.text(2 * size, -1, f"line {2 * size}", ha="right")
    for height in (3.7, -0.1):
        axes.text(-2, height, "base", size=8, color="0.3", ha="right")
    key = [Patch(color=colour, label=half) for half, colour in HALF_COLOURS.items()]
    key += axes.plot([], [], color="0.6", label="not scored")
    axes.legend(handles=key, loc="lower center", ncols=3, frameon=False)
    return figure


def photograph(report: Path, selectors: list[str], name: str) -> None:
    """The part of the report that holds the first match of each selector."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1400, "height": 800}, device_scale_factor=1.5)
        page.goto(report.as_uri())
        boxes = [page.locator(selector).first.bounding_box() for selector in selectors]
        left, top = (min(box[edge] for box in boxes) - MARGIN for edge in "xy")
        right = max(box["x"] + box["width"] for box in boxes) + MARGIN
        bottom = max(box["y"] + box["height"] for box in boxes) + MARGIN
        clip = {"x": left, "y": top, "width": right - left, "height": bottom - top}
        picture = Image.open(io.BytesIO(page.screenshot(clip=clip, full_page=True))).convert("RGB")
    # A palette makes the file a fraction of the size.
    picture.quantize(method=Image.Quantize.MAXCOVERAGE).save(IMAGES / name, optimize=True)


def main() -> None:
    if not shutil.which("chromium"):
        sys.exit("Error: the pictures of the report need `chromium` on PATH.")
    IMAGES.mkdir(exist_ok=True)
    with style():
        save(template_diagram(), IMAGES / "template.svg")
    api.draw_locus(ENTRIES["promoter-net"], CHALLENGE, LOCUS, IMAGES / "locus.svg")
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["nextflow", "-quiet", "run", ROOT, "-profile", "test"], cwd=folder, check=True)
        demo, fly = Path(folder, "results/report/report.html"), "#challenge-toyFly"
        photograph(demo, [f"{fly} h2", f"{fly} figure"], "report.png")

        api.compare(ENTRIES, CHALLENGE, baselines=True, report=folder)
        figures = "h3:text('Right place or right base?') ~ .figures figure"
        photograph(Path(folder, "report.html"), [figures, f"{figures} + figure"], "diagnosis.png")


if __name__ == "__main__":
    main()

"""The plots, as matplotlib holds them."""

import itertools
from dataclasses import replace
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure

from consolidation.made_up import diagnosed, result
from epic_bench.report.canvas import save, style
from epic_bench.report.labels import PointLabel, draw_labels
from epic_bench.report.loci import locus_figure
from epic_bench.report.metric_plots import plot_metrics
from epic_bench.report.plots import board_plots
from epic_bench.report.scatter import scatters
from epic_bench.scoring.result import Locus
from report.reports import examples, made_run, missed_by_one_base

BOLD = "700"


def first_scatter(run):
    _, figure = next(scatters(run.boards[0], run.palette))
    return figure


def plots_of(run):
    return dict(board_plots(run.boards[0], run.palette))


def marker_points(figure):
    """For each entry of a plot, the points at which it has a marker."""
    return [line.get_xydata() for line in figure.axes[0].lines if line.get_linestyle() == "None"]


@pytest.mark.filterwarnings("error")
def test_names_are_drawn_as_text_and_the_new_one_is_marked(tmp_path):
    results = {
        "$\\frac{a$ <b>": result(0.2, 0.4),
        "_Zoë 模": result(0.2, 0.3999),
        "long " * 20 + "one": result(0.2, 0.3998),
        "long " * 20 + "two": result(0.2, 0.3998),
    }
    with style():
        save(first_scatter(made_run({"Ofas_2.0": results}, new=["_Zoë 模"])), tmp_path / "a.svg")
    drawn = ElementTree.parse(tmp_path / "a.svg").iterfind(".//{*}text")
    styles = {text.text: text.get("style") for text in drawn}
    assert BOLD in styles["2. _Zoë \\u6a21"]
    assert BOLD not in styles["1. $\\\\frac{a$ <b>"]
    assert {"this run", "Ofas_2.0, with classes by squares"} <= styles.keys()
    starts_and_ends = sorted((text[:8], text[-3:]) for text in styles if "…" in text)
    assert starts_and_ends == [("3a. long", "one"), ("3b. long", "two")]


def straddles(line, other):
    """Whether the two ends of `other` lie on different sides of `line`, extended."""
    start, end = line
    along_x, along_y = end - start
    sides = [round(along_x * y - along_y * x, 6) for x, y in other - start]
    return sides[0] * sides[1] < 0


@pytest.mark.parametrize(
    ("centre", "spread"),
    [
        pytest.param((250, 400), 0, id="all equal"),
        pytest.param((460, 760), 5, id="crowded in a corner"),
        pytest.param((250, 400), 70, id="scattered"),
    ],
)
def test_sixty_labels_do_not_overlap_and_their_pointers_do_not_cross(centre, spread):
    axes = Figure((9, 11), dpi=72).add_axes((0, 0, 0.8, 1), xlim=(0, 500), ylim=(0, 800))
    points = np.random.default_rng(0).normal(centre, spread, (60, 2))
    draw_labels(axes, points, [PointLabel(str(number), "normal", "black") for number in range(60)])

    boxes = [text.get_window_extent() for text in axes.texts]
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    assert all(box.x0 > axes.bbox.x1 and 0 <= box.y0 < box.y1 <= axes.bbox.y1 for box in boxes)
    pointers = axes.collections[0].get_segments()
    for text, (start, end) in zip(axes.texts, pointers, strict=True):
        assert start.tolist() == points[int(text.get_text())].tolist()
        assert end[1] == text.get_position()[1]
    assert not any(straddles(a, b) and straddles(b, a) for a, b in itertools.combinations(pointers, 2))


def test_an_entry_has_one_colour_in_every_plot_whatever_its_rank():
    strong = diagnosed(0.3, 0.4)
    weak = diagnosed(0.1, 0.2)
    run = made_run({"fly": {"a": strong, "b": weak}, "worm": {"a": weak, "b": strong}})
    colours = {"a": set(), "b": set()}
    for board in run.boards:
        figures = dict(board_plots(board, run.palette))
        assert list(figures) == ["curves", "summits", "resolution", "sites"]
        for figure in figures.values():
            for item in figure.legends[0].legend_handles:
                _, name = item.get_label().split()
                colours[name].add(item.get_color())
    assert len(colours["a"]) == len(colours["b"]) == 1
    assert colours["a"] != colours["b"]


def test_colour_goes_to_the_leader_and_the_newcomer():
    run = made_run({"fly": {f"t{i}": result(0.5 - i / 50, 0.5) for i in range(12)}}, new=["t11"])
    assert [row.name for row in run.boards[0].ranked if run.palette.is_grey(row)] == ["t9", "t10"]


def test_the_plots_hold_the_results_figures():
    figures = plots_of(made_run({"fly": {"a": diagnosed(0.3, 0.4)}}))
    (resolution,) = marker_points(figures["resolution"])
    widths = [tick.get_text() for tick in figures["resolution"].axes[0].get_xticklabels()]
    assert widths == ["1", "10", "100"]
    assert resolution == pytest.approx(np.array([[0, 1000], [1, 600], [2, 60]]))
    (sites,) = marker_points(figures["sites"])
    assert sites[:, 0] == pytest.approx([30, 50, 15])
    steps = figures["summits"].axes[0].lines[0].get_xydata().reshape(-1, 4)
    assert [(left, right, percent) for left, percent, right, _ in steps if percent] == [
        (-99.5, -50.5, 25 / 49),
        (-0.5, 0.5, 40),
        (1.5, 2.5, 10),
        (50.5, 99.5, 25 / 49),
    ]


@pytest.mark.parametrize("gap", [pytest.param(0, id="equal"), pytest.param(1e-5, id="nearly equal")])
def test_no_entrys_markers_are_covered_by_anothers(gap):
    run = made_run({"fly": {f"t{i}": diagnosed(0.3 - i * gap, 0.4) for i in range(10)}})
    for subject, figure in plots_of(run).items():
        spots = [figure.axes[0].transData.transform(points) for points in marker_points(figure)]
        assert len(spots) == 10
        for ours, theirs in itertools.combinations(spots, 2):
            distances = np.linalg.norm(ours[:, np.newaxis] - theirs, axis=2)
            # A marker is 5 points wide, so at least two thirds of it show.
            assert distances.min() > 3.4, subject


def test_a_marker_lies_on_its_entrys_curve():
    scored = result(0.3, 0.4)
    (markers,) = marker_points(plots_of(made_run({"fly": {"a": scored}}))["curves"])
    for recall, precision in markers:
        assert precision == scored.precision[np.searchsorted(scored.recall, recall)]


def test_a_challenge_whose_curves_are_all_grey_is_drawn():
    coloured = {f"team {number}": result(0.5 + number / 100, 0.5) for number in range(10)}
    without_curves = {name: replace(scored, recall=[], precision=[]) for name, scored in coloured.items()}
    run = made_run({"ant": without_curves | {"grey": result(0.1, 0.1)}, "fly": coloured})
    (key,) = plots_of(run)["curves"].legends
    assert [text.get_text() for text in key.texts] == ["1 other"]


def test_equal_points_of_the_scatter_show_around_each_other():
    scatter = first_scatter(made_run({"fly": dict.fromkeys("abc", diagnosed(0.3, 0.4))}))
    points = [line for line in scatter.axes[0].lines if line.get_markeredgecolor() == "white"]
    lowest, middle, topmost = (point.get_markersize() for point in points)
    assert lowest > middle + 2 > topmost + 4


def stems(axes):
    """The position and the height of each stem of a locus's panel. The minus strand's point down."""
    lines = [line for line in axes.lines if line.get_solid_capstyle() == "butt"]
    # Each stem is its foot, its tip and a gap.
    tips = [tip for line in lines for _, tip, _ in line.get_xydata().reshape(-1, 3, 2).tolist()]
    return dict(tips)


def test_a_locus_has_reads_above_and_the_minus_strand_downwards():
    above, below = locus_figure(examples()[0].locus, "$title").axes
    assert stems(above) == {1002: 12, 1003: -3}
    assert stems(below) == {1001: 0.1, 1003: -0.2, 1004: -0.9}
    assert sorted(line.get_ydata()[0] for line in below.lines if line.get_linestyle() == "--") == [-0.2, 0.2]
    assert above.bbox.y0 > below.bbox.y1


def test_the_mark_covers_its_own_base_and_not_the_call_beside_it():
    example = missed_by_one_base()
    _, below = locus_figure(example.locus, "", marked=example).axes
    (mark,) = below.patches
    band = mark.get_window_extent()
    marked_x, called_x = below.transData.transform([(1101, 0), (1102, 0)])[:, 0]
    half_a_stem = max(line.get_linewidth() for line in below.lines) / 2
    assert band.x0 < marked_x - half_a_stem < marked_x + half_a_stem < band.x1 < called_x - half_a_stem
    assert band.width > 8
    assert stems(below) == {1101: 1.5, 1102: 10}


def test_logarithms_rise_from_their_median_and_keep_their_labels():
    median = -8
    scores = np.array([[-9, median, -2], [median, -12, -5.0]])
    _, below = locus_figure(Locus("chrI", 0, np.zeros((2, 3)), scores), "").axes
    tips = [line.get_xydata()[1].tolist() for line in below.lines[:2]]
    assert tips == [[3, 6], [3, -3]]
    for tick in below.get_yticklabels():
        assert float(tick.get_text()) == median + abs(tick.get_position()[1])


@pytest.mark.parametrize(
    "scores",
    [pytest.param([-1, -1, -1, -9], id="most are calls"), pytest.param([-1, -1, -1, -1], id="all are calls")],
)
def test_every_call_has_a_stem_even_below_zero(scores):
    unlisted = np.full(4, -np.inf)
    locus = Locus("chrI", 0, np.zeros((2, 4)), np.array([scores, unlisted]), lowest_call=-1.37)
    _, below = locus_figure(locus, "").axes
    call_height = max(line.get_ydata()[0] for line in below.lines if line.get_linestyle() == "--")
    assert all(stems(below)[position] > call_height > 0 for position in (1, 2, 3))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("value", [0, np.nan, -7.5])
def test_a_locus_with_nothing_to_show_is_still_drawn(tmp_path, value):
    flat = np.full((2, 3), value)
    locus_figure(Locus("$\\x$", 0, flat * 0, flat), "$\\frac{a$ 模").savefig(tmp_path / "a.png")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_a_figure_that_fails_half_way_leaves_no_file(tmp_path, monkeypatch):
    def full_disk(_, path, **options):
        path.write_bytes(b"\x89")
        raise OSError("No space left on device")

    monkeypatch.setattr(Figure, "savefig", full_disk)
    with pytest.raises(OSError, match="No space"):
        save(Figure(), tmp_path / "a.svg")
    with pytest.raises(OSError, match="No space"):
        plot_metrics(SimpleNamespace(positives=0), {"prauc": None}, tmp_path)
    assert list(tmp_path.iterdir()) == []

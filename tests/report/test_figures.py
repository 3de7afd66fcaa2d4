import itertools
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure

from consolidation.made_up import diagnosed, result
from epic_bench.report.canvas import save, style
from epic_bench.report.labels import draw_labels
from epic_bench.report.loci import locus_figure
from epic_bench.report.metric_plots import plot_metrics
from epic_bench.report.palette import GREY
from epic_bench.report.plots import board_plots
from epic_bench.report.scatter import scatters
from epic_bench.scoring.result import Locus
from report.reports import examples, made_run


@pytest.mark.filterwarnings("error")
def test_names_are_drawn_as_text_and_the_new_one_is_marked(tmp_path):
    names = ["$\\frac{a$ <b>", "_Zoë 模", "long " * 20 + "one", "long " * 20 + "two"]
    results = {name: result(0.2, 0.4 - min(i, 2) / 1e4) for i, name in enumerate(names)}
    run = made_run({"Ofas_2.0": results}, new=names[1:2])
    with style():
        save(next(scatters(run.boards[0], run.palette))[1], tmp_path / "a.svg")
    drawn = ElementTree.parse(tmp_path / "a.svg").iterfind(".//{*}text")
    texts = {text.text: text.get("style") for text in drawn}
    assert "700" in texts["2. _Zoë \\u6a21"]
    assert "700" not in texts["1. $\\\\frac{a$ <b>"]
    assert {"this run", "Ofas_2.0, with classes by squares"} <= texts.keys()
    assert sorted((text[:8], text[-3:]) for text in texts if "…" in text) == [
        ("3a. long", "one"),
        ("3b. long", "two"),
    ]


@pytest.mark.parametrize(("spot", "spread"), [((250, 400), 0), ((460, 760), 5), ((250, 400), 70)])
def test_sixty_labels_do_not_overlap_and_their_pointers_do_not_cross(spot, spread):
    def side(line, point):
        (x, y), (u, v) = line[1] - line[0], point - line[0]
        return np.sign(round(x * v - y * u, 6))

    axes = Figure((9, 11), dpi=72).add_axes((0, 0, 0.8, 1), xlim=(0, 500), ylim=(0, 800))
    points = np.random.default_rng(0).normal(spot, spread, (60, 2))
    draw_labels(axes, points, [str(i) for i in range(60)], ["normal"] * 60, ["k"] * 60)
    boxes = [text.get_window_extent() for text in axes.texts]
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    assert all(box.x0 > axes.bbox.x1 and 0 <= box.y0 < box.y1 <= axes.bbox.y1 for box in boxes)
    pointers = [line.get_xydata() for line in axes.lines]
    for text, (start, end) in zip(axes.texts, pointers, strict=True):
        assert (start.tolist(), end[1]) == (points[int(text.get_text())].tolist(), text.get_position()[1])
    for a, b in itertools.combinations(pointers, 2):
        assert side(a, b[0]) * side(a, b[1]) >= 0 or side(b, a[0]) * side(b, a[1]) >= 0


def test_an_entry_has_one_colour_in_every_plot_whatever_its_rank():
    strong, weak = diagnosed(0.3, 0.4), diagnosed(0.1, 0.2)
    run = made_run({"fly": {"a": strong, "b": weak}, "worm": {"a": weak, "b": strong}})
    keyed = set()
    for board in run.boards:
        figures = dict(board_plots(board, run.palette))
        assert list(figures) == ["curves", "summits", "resolution", "sites"]
        for figure in figures.values():
            keyed |= {(line.get_label()[3:], line.get_color()) for line in figure.legends[0].legend_handles}
    assert len(keyed) == len(dict(keyed)) == len(set(dict(keyed).values())) == 2


def test_colour_goes_to_the_leader_and_the_newcomer():
    run = made_run({"fly": {f"t{i}": result(0.5 - i / 20, 0.5) for i in range(8)}}, new=["t7"])
    assert [s.name for s in run.boards[0].ranked if run.palette[s] is GREY] == ["t5", "t6"]


def test_the_plots_hold_the_results_figures():
    run = made_run({"fly": {"a": diagnosed(0.3, 0.4)}})
    lines = {name: figure.axes[0].lines for name, figure in board_plots(run.boards[0], run.palette)}
    assert lines["resolution"][-1].get_xydata() == pytest.approx(np.array([[1, 1000], [10, 600], [100, 60]]))
    assert lines["sites"][0].get_xdata() == pytest.approx([30, 50, 15])
    steps = lines["summits"][0].get_xydata().reshape(-1, 4)
    assert [(left, right, share) for left, share, right, _ in steps if share] == [
        (-99.5, -50.5, 25 / 49),
        (-0.5, 0.5, 40),
        (1.5, 2.5, 10),
        (50.5, 99.5, 25 / 49),
    ]


def test_entries_with_equal_scores_show_around_each_other():
    run = made_run({"fly": dict.fromkeys("abc", diagnosed(0.3, 0.4))})
    curves = dict(board_plots(run.boards[0], run.palette))["curves"].axes[0].lines
    _, scatter = next(scatters(run.boards[0], run.palette))
    points = [line for line in scatter.axes[0].lines if line.get_markeredgecolor() == "w"]
    for sizes in ([line.get_linewidth() for line in curves], [point.get_markersize() for point in points]):
        assert sizes[0] > sizes[1] + 2 > sizes[2] + 4


def stems(axes):
    return [line.get_xydata().tolist()[1::3] for line in axes.lines[:2]]


def test_a_locus_has_reads_above_and_the_minus_strand_downwards():
    above, below = locus_figure(examples()[0].locus, "$title").axes
    assert stems(above) == [[[1002, 12]], [[1003, -3]]]
    assert stems(below) == [[[1001, 0.1]], [[1003, -0.2], [1004, -0.9]]]
    assert sorted(line.get_ydata()[0] for line in below.lines if line.get_linestyle() == "--") == [-0.2, 0.2]
    assert above.bbox.y0 > below.bbox.y1


def test_logarithms_rise_from_their_median_and_keep_their_labels():
    scores = np.array([[-9, -8, -2], [-8, -12, -5.0]])
    below = locus_figure(Locus("chrI", 0, np.zeros((2, 3)), scores), "").axes[1]
    assert stems(below) == [[[3, 6]], [[3, -3]]]
    assert "median" in below.get_ylabel()
    assert all(float(tick.get_text()) == abs(tick.get_position()[1]) - 8 for tick in below.get_yticklabels())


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

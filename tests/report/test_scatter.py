import itertools
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure

from consolidation.made_up import result
from epic_bench.leaderboard.standings import challenge_board
from epic_bench.report.labels import draw_labels
from epic_bench.report.scatter import draw_scatters


@pytest.mark.filterwarnings("error")
def test_names_are_drawn_as_text_and_the_new_one_is_marked(tmp_path):
    names = ["$\\frac{a$ <b>", "_Zoë 模", "long " * 20 + "one", "long " * 20 + "two"]
    results = {name: result(0.2, 0.4 - min(i, 2) / 1e4) for i, name in enumerate(names)}
    files = draw_scatters(challenge_board("Ofas_2.0", results, {}, new=names[1:2]), tmp_path)

    assert {file.name for file in tmp_path.iterdir()} == {
        f"Ofas_2.0_{method}.{kind}"
        for method in ("squares", "diagonals", "clusters")
        for kind in ("svg", "png")
    }
    assert (tmp_path / "Ofas_2.0_squares.png").read_bytes().startswith(b"\x89PNG")
    texts = {
        text.text: text.get("style") for text in ElementTree.parse(files["squares"]).iterfind(".//{*}text")
    }
    assert "700" in texts["2. _Zoë \\u6a21"]
    assert "700" not in texts["1. $\\\\frac{a$ <b>"]
    assert "this run" in texts
    assert [(text[:8], text[-3:]) for text in texts if "…" in text] == [
        ("3a. long", "one"),
        ("3b. long", "two"),
    ]


@pytest.mark.parametrize("spot", [(250, 200), (460, 360)])
def test_sixty_labels_on_one_spot_neither_overlap_nor_leave_the_frame(spot):
    axes = Figure((7, 6), dpi=72).add_axes((0, 0, 1, 1), xlim=(0, 500), ylim=(0, 400))
    board = challenge_board("Ofas_2.0", {f"team {i}": result(0.2, 0.4) for i in range(60)}, {})
    draw_labels(axes, board, np.full((60, 2), spot, dtype=float))
    boxes = [text.get_window_extent() for text in axes.texts if "team" not in text.get_text()]
    assert len(boxes) == 60
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    assert all(axes.bbox.contains(*corner) for box in boxes for corner in box.corners())

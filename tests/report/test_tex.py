"""`scores.tex`: its digits, and that LaTeX prints every name as text."""

import shutil
import subprocess
import unicodedata

import numpy as np
import pytest

from epic_bench.leaderboard.methods import method_board, with_overall_board
from epic_bench.report.tex_table import write_tex_table
from epic_bench.report.tex_text import tex_text
from epic_bench.scoring.result import RANKING_METRICS, Result

DOCUMENT = r"""\documentclass{article}
\usepackage{booktabs}
\begin{document}
\input{scores}
\end{document}
"""
# What a PDF reader makes of each name, but for spaces. The default fonts draw an underscore as a line.
PRINTED_NAMES = {
    r"\input{secret}": r"\input{secret}",
    r"a\\b\end{table}": r"a\\b\end{table}",
    "100% R&D #1 $x$": "100%R&D#1$x$",
    "[1cm] first": "[1cm]first",
    "*star": "*star",
    "<a|b>": "<a|b>",
    'say "x"--y': 'say"x"--y',
    "two\nlines": "two[U+000A]lines",
    "deep_net": "deepnet",
    "Müller-Straße": "Müller-Straße",
    "cafe\N{COMBINING ACUTE ACCENT}": "café",
    "β-net": "β-net",
    "模型🙂": "[U+6A21][U+578B][U+1F642]",
}


def result(score, margin):
    """A result whose replicates' central 95% reach `margin` to either side."""
    replicates = (score + margin / 0.95 * np.linspace(-1, 1, 1001)).tolist()
    return Result(
        dict.fromkeys(RANKING_METRICS, score), replicates=dict.fromkeys(RANKING_METRICS, replicates)
    )


def board(challenge, results, runs_by_method=None):
    return method_board(challenge, runs_by_method or {}, results, published={}, baselines={})


def compiled_text(folder):
    """Compiles the folder's `scores.tex` in a bare document, and gives the PDF's text without its spaces."""
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        pytest.skip("needs pdflatex with booktabs, and pdftotext")
    (folder / "paper.tex").write_text(DOCUMENT)
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
    assert "Missing character" not in (folder / "paper.log").read_text(errors="replace")
    text = subprocess.check_output(["pdftotext", "-layout", "paper.pdf", "-"], cwd=folder, encoding="utf-8")
    return "".join(unicodedata.normalize("NFC", text).split())


@pytest.mark.parametrize(
    ("score", "margin", "value", "interval"),
    [
        pytest.param(0.345678, 0.12, "$0.35$", "[0.23, 0.47]", id="a wide interval"),
        pytest.param(0.345678, 0.012, "$0.346$", "[0.334, 0.358]", id="a narrow interval"),
        pytest.param(0.00123456, 0.00002, "$0.001235$", "[0.001215, 0.001255]", id="a score near chance"),
        pytest.param(-0.0001, 0.03, "$0.000$", "[-0.030, 0.030]", id="no negative zero"),
    ],
)
def test_a_score_has_the_digits_that_its_interval_supports(tmp_path, score, margin, value, interval):
    write_tex_table(tmp_path, [board("toy", {"net": result(score, margin)})], "final", of_methods=False)
    table = (tmp_path / "scores.tex").read_text()
    assert f"{{net}} & {value} & {value}" in table
    assert table.count(interval) == 2


def test_any_name_is_printed_as_text(tmp_path):
    results = {name: result(0.3, 0.01) for name in PRINTED_NAMES}
    write_tex_table(tmp_path, [board("toy_2.0", results)], "final", of_methods=False)
    text = compiled_text(tmp_path).replace("_", "")
    assert [printed for printed in PRINTED_NAMES.values() if printed not in text] == []


def test_every_character_that_is_spelt_out_compiles(tmp_path):
    """These are ASCII, the Latin and Greek letters, and the common punctuation."""
    code_points = [*range(0x250), *range(0x370, 0x400), *range(0x1E00, 0x1F00), *range(0x2010, 0x2040)]
    source = "\n".join(tex_text(chr(code_point)) for code_point in code_points)
    assert source.isascii()
    (tmp_path / "scores.tex").write_text(source)
    assert "ABCDEF" in compiled_text(tmp_path)


def test_a_table_of_methods_has_a_column_for_each_species_and_their_mean(tmp_path):
    runs_by_method = {"wide": ["w1", "w2", "w3"], "pair": ["p1", "p2"]}
    boards = []
    for species, score in (("fly", 0.2), ("bug", 0.4)):
        results = {run: result(score, 0.01) for run in runs_by_method["wide"]}
        results |= {run: result(score / 2, 0.01) for run in runs_by_method["pair"]}
        boards.append(board(species, results, runs_by_method))
    write_tex_table(tmp_path, with_overall_board(boards), "final", of_methods=True)
    text = compiled_text(tmp_path)
    assert "MethodRunsflybugMean" in text
    assert text.count("wide30.2000.4000.300[0.188,0.212][0.388,0.412][0.288,0.312]") == 2
    assert "pair20.1000.2000.150spearman" in text


EPIC_SPECIES = ["ASM119413v2", "Ofas_2.0", "cgigas_uk_roslin_v1", "ilPloInte3.2", "sSquSuc5.hap2"]


@pytest.mark.parametrize(
    ("species_count", "name", "method_count"),
    [
        pytest.param(5, "dinucleotide-network", 2, id="five species"),
        pytest.param(5, "team-", 30, id="five species and many entries"),
        pytest.param(1, "team-", 60, id="one species and many entries"),
        pytest.param(2, "experiments/2026/wide-network/checkpoint-", 13, id="long names"),
    ],
)
def test_the_table_fits_the_page_and_loses_no_score(tmp_path, species_count, name, method_count):
    results = {f"{name}{number}": result(0.012345, 0.001) for number in range(method_count)}
    boards = with_overall_board([board(species, results) for species in EPIC_SPECIES[:species_count]])
    write_tex_table(tmp_path, boards, "final", of_methods=True)
    text = compiled_text(tmp_path)
    log = (tmp_path / "paper.log").read_text(errors="replace")
    assert "Overfull" not in log
    assert "Float too large" not in log
    assert text.count("0.0123") == method_count * len(boards) * len(RANKING_METRICS)

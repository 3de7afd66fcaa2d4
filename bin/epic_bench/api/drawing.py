"""A picture of the reads and an entry's scores at a locus."""

from pathlib import Path
from typing import TYPE_CHECKING

from epic_bench.challenge.folder import Challenge
from epic_bench.challenge.truth import read_truth
from epic_bench.errors import InputError
from epic_bench.evaluation.entries import Entry, open_entry
from epic_bench.evaluation.locus import named_window
from epic_bench.evaluation.own_units import in_own_units
from epic_bench.mapping.maps import ScoreMap
from epic_bench.storage.inputs import watching_inputs
from epic_bench.storage.streams import PathLike, as_path

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FIGURE_ENDINGS = (".svg", ".png", ".pdf")


@watching_inputs()
def draw_locus(
    scores: Entry,
    challenge: PathLike,
    locus: str,
    output: PathLike | None = None,
    *,
    gold: PathLike | None = None,
    phase: str = "leaderboard",
    rank_power: float | None = None,
    sparse: bool = False,
) -> "Figure":
    """A matplotlib figure of a locus: the reads above and the entry's raw scores below, on both strands.

    Args:
        scores: An entry, as `compare` takes it.
        challenge: The challenge's folder.
        locus: `CONTIG:FIRST-LAST`, counting from 1, or `CONTIG:POSITION` for 100 bases on either side.
        output: An `.svg`, `.png` or `.pdf` file to save the figure in.
        gold, phase, rank_power, sparse: As for `compare`. Bases that the phase does not rank are left blank.

    Example:
        api.draw_locus("model.npz", "held/toyFly", "chr2:1,200-1,500", "locus.svg", phase="whole")
    """
    from epic_bench.report.canvas import save
    from epic_bench.report.loci import locus_figure

    if output is not None and Path(output).suffix.lower() not in _FIGURE_ENDINGS:
        raise InputError(f"{output}: a figure's name ends in one of {', '.join(_FIGURE_ENDINGS)}.")
    public = Challenge.at(challenge)
    truth = read_truth(public, Challenge.at(gold or challenge), phase)
    window = named_window(truth, locus)
    with open_entry("The entry", scores, public, ScoreMap(rank_power), sparse=sparse) as submission:
        as_submitted = submission.read(window.picked)
        (shown,) = in_own_units(submission, [(window, as_submitted)])
    figure = locus_figure(shown, f"{public.id} {locus}")
    if output is not None:
        save(figure, as_path(output))
    return figure

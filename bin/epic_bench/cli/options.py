"""Options that several commands share, each declared once."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from epic_bench.errors import InputError

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]

PATH = click.Path(path_type=Path)
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
WIRE_FORMAT = click.Choice(["msgpack-numpy", "msgpack", "json"])
RAW_TYPE = click.Choice(
    ["float16", "float32", "float64", *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))]
)
ABOVE_ZERO = click.FloatRange(min=0, max=1e9, min_open=True)


def together(*decorators: Decorator) -> Decorator:
    return lambda command: functools.reduce(lambda done, each: each(done), reversed(decorators), command)


def _comma_list(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> list[str]:
    return [item for each in given for item in each.replace(",", " ").split()]


def list_option(*names: str, **details: Any) -> Decorator:
    return click.option(*names, multiple=True, callback=_comma_list, metavar="A,B,...", **details)


def challenge(command: Command) -> Command:
    """Hands the command a `challenge` folder."""

    @click.option("--challenge", required=True, help="A challenge's folder, or its id in --public-ref-dir.")
    @click.option("--public-ref-dir", type=FOLDER, help="The folder that holds the challenges.")
    @functools.wraps(command)
    def with_folder(challenge: str, public_ref_dir: Path | None, **others: Any) -> Any:
        return command(challenge=(public_ref_dir or Path()) / challenge, **others)

    return with_folder


only = list_option("--only", help="Of a folder of challenges, the ids to take. By default all.")


def is_several(folder: Path, only: list[str]) -> bool:
    from epic_bench.challenge.folder import holds_challenges

    if only and not holds_challenges(folder):
        raise InputError(f"--only chooses from a folder of challenges, and {folder} is none.")
    return holds_challenges(folder)


def challenges(command: Command) -> Command:
    """Hands the command a `challenge` folder, and `only` as None unless that holds several challenges."""

    @click.option(
        "--challenge", help="A challenge's folder, a folder of challenges, or an id in --public-ref-dir."
    )
    @click.option("--public-ref-dir", type=FOLDER, help="The folder that holds the challenges.")
    @only
    @functools.wraps(command)
    def with_folder(
        challenge: str | None, public_ref_dir: Path | None, only: list[str], **others: Any
    ) -> Any:
        if not (challenge or public_ref_dir):
            raise click.UsageError("Missing option '--challenge'.")
        folder = (public_ref_dir or Path()) / (challenge or "")
        return command(challenge=folder, only=only if is_several(folder, only) else None, **others)

    return with_folder


def scores(command: Command) -> Command:
    """Hands the command its `scores`: a file, or tracks."""

    @click.argument("file", metavar="[SCORES]", required=False)
    @click.option(
        "--plus", type=FILE, help="In place of SCORES: the plus strand, as bigWig, bedGraph or WIG."
    )
    @click.option("--minus", type=FILE, help="The minus strand.")
    @click.option("--both", type=FILE, help="In place of SCORES: both strands, as BED6 or CTSS.")
    @click.option(
        "--dtype", type=RAW_TYPE, metavar="TYPE", help="Of SCORES in raw binary or .bin, as in float32."
    )
    @functools.wraps(command)
    def with_scores(
        file: str | None, plus: Any, minus: Any, both: Any, dtype: str | None, **others: Any
    ) -> Any:
        from epic_bench.opening.raw import TypedFile
        from epic_bench.tracks.track import TrackFiles

        if bool(file) == bool(plus or minus or both) or (both and (plus or minus)) or (minus and not plus):
            raise InputError("Give the scores in one way: as SCORES, as --plus and --minus, or as --both.")
        if file:
            return command(scores=TypedFile(file, dtype) if dtype else file, **others)
        if dtype:
            raise InputError("--dtype is for SCORES in raw binary. A track needs none.")
        return command(scores=TrackFiles(plus or both, minus or plus or both), **others)

    return with_scores


def gold(goldstandard_dir: Path | None, challenge: Path) -> Path | None:
    from epic_bench.challenge.folder import Challenge

    return goldstandard_dir / Challenge.at(challenge).id if goldstandard_dir else None


noise_threshold = click.option(
    "--noise-threshold", type=float, default=0.0, help="Positions with 0 < count <= this are left out."
)
judging = together(
    click.option(
        "--phase",
        type=click.Choice(["leaderboard", "final", "whole"]),
        default="leaderboard",
        help="Score the first half, the second, or all.",
    ),
    noise_threshold,
)
goldstandard_dir = click.option(
    "--goldstandard-dir", type=FOLDER, help="Where the truth is, if it lies apart."
)
rank_power = click.option(
    "--rank-power",
    type=ABOVE_ZERO,
    metavar="ALPHA",
    help="Map scores to rank^-ALPHA. Raw scores get 0.3 by default.",
)
divide = click.option("--divide", is_flag=True, help="Divide scores by their maximum.")
zero_n = click.option("--zero-n", is_flag=True, help="Give N bases the lowest score, even in a submission.")
level_map = together(
    rank_power,
    divide,
    zero_n,
    click.option("--round", "round_only", is_flag=True, help="Only round scores, which must lie in 0..1."),
)
overwrite = click.option(
    "--overwrite", is_flag=True, help="Replace a challenge of the same name. Other files in it stay."
)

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
_FLOAT_TYPES = ["float16", "float32", "float64"]
_SIGNED_TYPES = ["int8", "int16", "int32", "int64"]
_UNSIGNED_TYPES = ["uint8", "uint16", "uint32", "uint64"]
RAW_TYPE = click.Choice(_FLOAT_TYPES + _SIGNED_TYPES + _UNSIGNED_TYPES)
ABOVE_ZERO = click.FloatRange(min=0, max=1e9, min_open=True)


def together(*decorators: Decorator) -> Decorator:
    """One decorator that applies all the `decorators`, as if they were stacked in this order."""

    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _comma_list(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> list[str]:
    """Splits the values of a repeated option at commas and spaces: ("a,b", "c") gives ["a", "b", "c"]."""
    return [item for value in given for item in value.replace(",", " ").split()]


def list_option(*names: str, **details: Any) -> Decorator:
    """An option that takes a list, as in `--only A,B`, and may be repeated."""
    return click.option(*names, multiple=True, callback=_comma_list, metavar="A,B,...", **details)


def challenge(command: Command) -> Command:
    """Adds `--challenge` and `--public-ref-dir`, and passes the folder that they name as `challenge`."""

    @click.option("--challenge", required=True, help="A challenge's folder, or its id in --public-ref-dir.")
    @click.option("--public-ref-dir", type=FOLDER, help="The folder that holds the challenges.")
    @functools.wraps(command)
    def with_folder(challenge: str, public_ref_dir: Path | None, **others: Any) -> Any:
        return command(challenge=(public_ref_dir or Path()) / challenge, **others)

    return with_folder


only = list_option("--only", help="Of a folder of challenges, the ids to take. By default all.")


def is_several(folder: Path, only: list[str]) -> bool:
    """Whether this is a folder of challenges. Raises if `--only` was given for any other folder."""
    from epic_bench.challenge.folder import holds_challenges

    if only and not holds_challenges(folder):
        raise InputError(f"--only chooses from a folder of challenges, and {folder} is none.")
    return holds_challenges(folder)


def challenges(command: Command) -> Command:
    """Adds `--challenge`, `--public-ref-dir` and `--only`, for a command that takes one challenge or many.

    The command gets the folder as `challenge`. For a single challenge, `only` is None. For a folder of
    challenges, `only` is the list of chosen ids, and an empty list means all.
    """

    @click.option(
        "--challenge", help="A challenge's folder, a folder of challenges, or an id in --public-ref-dir."
    )
    @click.option("--public-ref-dir", type=FOLDER, help="The folder that holds the challenges.")
    @only
    @functools.wraps(command)
    def with_folder(
        challenge: str | None, public_ref_dir: Path | None, only: list[str], **others: Any
    ) -> Any:
        """Calls the command with the folder that the two options name together."""
        if not (challenge or public_ref_dir):
            raise click.UsageError("Missing option '--challenge'.")
        folder = (public_ref_dir or Path()) / (challenge or "")
        chosen = only if is_several(folder, only) else None
        return command(challenge=folder, only=chosen, **others)

    return with_folder


def scores(command: Command) -> Command:
    """Adds SCORES, `--plus`, `--minus`, `--both` and `--dtype`, and passes what they name as `scores`."""

    @click.argument("file", metavar="[SCORES]", required=False)
    @click.option(
        "--plus", type=FILE, help="In place of SCORES: the plus strand, as bigWig, bedGraph or WIG."
    )
    @click.option("--minus", type=FILE, help="The minus strand.")
    @click.option("--both", type=FILE, help="In place of SCORES: both strands, as BED6 or CTSS.")
    @click.option(
        "--dtype",
        type=RAW_TYPE,
        metavar="TYPE",
        help="The type of SCORES in raw binary or .bin, as in float32.",
    )
    @functools.wraps(command)
    def with_scores(
        file: str | None,
        plus: Path | None,
        minus: Path | None,
        both: Path | None,
        dtype: str | None,
        **others: Any,
    ) -> Any:
        return command(scores=_given_scores(file, plus, minus, both, dtype), **others)

    return with_scores


def _given_scores(
    file: str | None, plus: Path | None, minus: Path | None, both: Path | None, dtype: str | None
) -> Any:
    """The scores as the command gets them: a path, a `TypedFile` with `--dtype`, or else `TrackFiles`.

    Raises unless the scores are given in exactly one way.
    """
    from epic_bench.opening.raw import TypedFile
    from epic_bench.tracks.track import TrackFiles

    ways = [way for way in (file, plus, both) if way]
    if len(ways) != 1 or (minus and not plus):
        raise InputError("Give the scores in one way: as SCORES, as --plus and --minus, or as --both.")
    if file:
        return TypedFile(file, dtype) if dtype else file
    if dtype:
        raise InputError("--dtype is for SCORES in raw binary. A track needs none.")
    # With no --minus, the file of --plus or --both must hold both strands.
    track = Path(ways[0])
    return TrackFiles(track, minus or track)


def gold_folder(goldstandard_dir: Path | None, challenge: Path) -> Path | None:
    """The challenge's own folder in `goldstandard_dir`, or None if no `goldstandard_dir` was given."""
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
zero_n = click.option(
    "--zero-n", is_flag=True, help="Give N bases the lowest score. `convert` does so even in a submission."
)
level_map = together(
    rank_power,
    divide,
    zero_n,
    click.option("--round", "round_only", is_flag=True, help="Only round scores, which must lie in 0..1."),
)
sparse = click.option(
    "--sparse", is_flag=True, help="A track has gaps on purpose, as predictions on peaks alone do."
)
overwrite = click.option(
    "--overwrite", is_flag=True, help="Replace a challenge of the same name. Other files in it stay."
)

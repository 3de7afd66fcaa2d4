"""Blending several models."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from epic_bench.cli import options
from epic_bench.errors import InputError

if TYPE_CHECKING:
    from epic_bench.api import Blend


@dataclass(frozen=True)
class _BlendInputs:
    """The models' scores by name: `held_out` to fit the weights on, and `real_test` from any `--test`."""

    held_out: dict[str, Any]
    real_test: dict[str, Any]

    def check_not_replaced(self, output: Path, challenge: Path) -> None:
        """Raises if `output` has a bad name or would replace an input. Call it before the long fit."""
        from epic_bench.challenge.folder import Challenge
        from epic_bench.evaluation.blending import check_output

        check_output(output, [*self.held_out.values(), *self.real_test.values()], Challenge.at(challenge))

    def write_blend(self, fitted: "Blend", challenge: Path, output: Path) -> None:
        """Writes the blend of `real_test`, or of `held_out` if that is empty, and prints the weights."""
        models = list(self.real_test.values()) if self.real_test else self.held_out
        applied = fitted.apply(models, challenge, output)
        terms = " + ".join(f"{weight:.3f} of {name}" for name, weight in applied.items())
        click.echo(f"\nWrote {output}: {terms}")


@click.command()
@click.argument("models", nargs=-1, required=True)
@options.sparse
@options.challenges
@options.goldstandard_dir
@options.noise_threshold
@options.rank_power
@options.divide
@options.zero_n
@click.option(
    "--test",
    "tests",
    metavar="SCORES",
    multiple=True,
    help="A model's scores for the real test. Repeat it for each of MODELS, in their order.",
)
@click.option(
    "--test-challenge", type=options.FOLDER, help="The challenge, or the folder of them, for --test."
)
@click.option(
    "--output",
    type=options.PATH,
    help="X.txt.gz or X.npy, for the blend of --test. Without --test, it gets the blend of MODELS. "
    "For several challenges, a folder.",
)
def blend(
    models: tuple[str, ...],
    challenge: Path,
    only: list[str] | None,
    goldstandard_dir: Path | None,
    tests: tuple[str, ...],
    test_challenge: Path | None,
    output: Path | None,
    **choices: Any,
) -> None:
    """Fit the weights of several models on a held-out challenge, and apply them to the real test.

    MODELS are scores for the held-out challenge, in any form that `compare` takes. The weights are fitted on
    its first half, and the blend is compared with the best single model on the second. For a folder of
    challenges, each model is a folder, and each challenge gets weights of its own.
    """
    from epic_bench import api
    from epic_bench.api.by_challenge import challenges_in, without_practice
    from epic_bench.api.species import check_output_folder
    from epic_bench.evaluation.entry_names import listed_entries

    inputs = _BlendInputs(listed_entries(models), listed_entries(tests))
    can_apply = len(inputs.real_test) == len(inputs.held_out) and test_challenge and output
    if (tests or test_challenge) and not can_apply:
        raise InputError(
            f"To apply the weights, give --test once for each of the {len(inputs.held_out)} models, "
            "with --test-challenge and --output."
        )
    target = test_challenge or challenge

    if only is None:
        if output:
            inputs.check_not_replaced(output, target)
        fitted = api.blend(
            inputs.held_out, challenge, gold=options.gold_folder(goldstandard_dir, challenge), **choices
        )
        click.echo(fitted)
        if output:
            inputs.write_blend(fitted, target, output)
        return

    folder = check_output_folder(output) if output else None
    if folder:
        taken = challenges_in(challenge, only)
        for each in without_practice(taken, lambda practice: (target / practice.id).exists()):
            inputs.check_not_replaced(folder / f"{each.id}.txt.gz", target / each.id)
    blends = api.blend_all(inputs.held_out, challenge, only=only, gold=goldstandard_dir, **choices)
    for challenge_id, fitted in blends.items():
        click.echo(f"\n== {challenge_id}")
        click.echo(fitted)
        if folder:
            inputs.write_blend(fitted, target / challenge_id, folder / f"{challenge_id}.txt.gz")

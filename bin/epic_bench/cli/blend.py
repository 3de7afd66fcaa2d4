"""Blending several models."""

from pathlib import Path
from typing import Any

import click

from epic_bench.cli import options
from epic_bench.errors import InputError


@click.command()
@click.argument("models", nargs=-1, required=True)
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
    from epic_bench.challenge.folder import Challenge
    from epic_bench.evaluation.blending import check_output
    from epic_bench.evaluation.entries import listed_entries

    held, real = listed_entries(models), listed_entries(tests)
    if (tests or test_challenge) and not (len(real) == len(held) and test_challenge and output):
        raise InputError(
            f"To apply the weights, give --test once for each of the {len(held)} models, "
            "with --test-challenge and --output."
        )

    def finish(fitted: api.Blend, test: Path, file: Path | None) -> None:
        click.echo(fitted)
        if file:
            applied = fitted.apply(list(real.values()) or held, test, file)
            terms = " + ".join(f"{weight:.3f} of {name}" for name, weight in applied.items())
            click.echo(f"\nWrote {file}: {terms}")

    test = test_challenge or challenge
    if only is None:
        if output:
            check_output(output, [*models, *tests], Challenge.at(test))
        gold = options.gold(goldstandard_dir, challenge)
        finish(api.blend(held, challenge, gold=gold, **choices), test, output)
        return
    if output:
        output = check_output_folder(output)
        for each in without_practice(challenges_in(challenge, only), lambda each: (test / each.id).exists()):
            check_output(output / f"{each.id}.txt.gz", [*models, *tests], Challenge.at(test / each.id))
    for name, fitted in api.blend_all(held, challenge, only=only, gold=goldstandard_dir, **choices).items():
        click.echo(f"\n== {name}")
        finish(fitted, test / name, output and output / f"{name}.txt.gz")

"""Blending several models."""

from pathlib import Path
from typing import Any

import click

from epic_bench.cli import options
from epic_bench.errors import InputError


@click.command()
@click.argument("models", nargs=-1, required=True)
@options.challenge
@options.goldstandard_dir
@options.noise_threshold
@options.level_map
@click.option(
    "--test",
    "tests",
    metavar="SCORES",
    multiple=True,
    help="A model's scores for the real test. Repeat it for each of MODELS, in their order.",
)
@click.option("--test-challenge", type=options.FOLDER, help="The folder of the challenge that --test is for.")
@click.option(
    "--output",
    type=options.PATH,
    help="X.txt.gz or X.npy, for the blend of --test. Without --test, it gets the blend of MODELS.",
)
def blend(
    models: tuple[str, ...],
    challenge: Path,
    goldstandard_dir: Path | None,
    tests: tuple[str, ...],
    test_challenge: Path | None,
    output: Path | None,
    **choices: Any,
) -> None:
    """Fit the weights of several models on a held-out challenge, and apply them to the real test.

    MODELS are scores for the held-out challenge, in any form that `compare` takes. The weights are fitted on
    its first half, and the blend is compared with the best single model on the second.
    """
    from epic_bench import api
    from epic_bench.challenge.folder import Challenge
    from epic_bench.evaluation.blending import check_output
    from epic_bench.evaluation.entries import listed_entries

    held, real = listed_entries(models), listed_entries(tests)
    if (tests or test_challenge) and not (len(real) == len(held) and test_challenge and output):
        raise InputError(
            f"To apply the weights, give --test once for each of the {len(held)} models, "
            "with --test-challenge and --output."
        )
    if output:
        check_output(output, [*models, *tests], Challenge.at(test_challenge or challenge))
    fitted = api.blend(held, challenge, gold=options.gold(goldstandard_dir, challenge), **choices)
    click.echo(fitted)
    if output:
        applied = fitted.apply(list(real.values()) or held, test_challenge or challenge, output)
        terms = " + ".join(f"{weight:.3f} of {name}" for name, weight in applied.items())
        click.echo(f"\nWrote {output}: {terms}")

"""The commands `prepare`, `baseline` and `run`: making a challenge and its baseline, and the workflow."""

from pathlib import Path
from typing import Any

import click

from epic_bench.cli import options
from epic_bench.errors import InputError


def _read_names(path: Path) -> list[str]:
    """The contig names in a file with one name on each line.

    Blank lines and # comments are skipped, and double quotes around a name are dropped. Raises if a line has
    several words, or if the file names no contig.
    """
    from epic_bench.storage.streams import open_text

    names = []
    with open_text(path) as lines:
        for number, line in enumerate(lines, 1):
            name = line.strip().strip('"')
            if not name or name.startswith("#"):
                continue
            if len(name.split()) > 1:
                raise InputError(
                    f"{path}, line {number}: found {name[:80]!r}. Put one contig's name on a line."
                )
            names.append(name)
    if not names:
        raise InputError(f"{path} names no contig. Put one contig's name on a line.")
    return names


@click.command()
@click.option("--genome", type=options.FILE, required=True, help="FASTA, gzipped or not.")
@click.option(
    "--bam", type=options.FILE, multiple=True, help="A replicate's aligned reads. Repeat it for each."
)
@click.option(
    "--read", type=click.Choice([1, 2]), default=1, help="The mate that counts. A single read is 1."
)
@click.option("--end", type=click.Choice([5, 3]), default=5, help="The end of its aligned part that counts.")
@click.option("--antisense", is_flag=True, help="The RNA lies on the other strand than that read.")
@click.option("--min-mapq", type=click.IntRange(0, 255), default=10, help="Reads below it are left out.")
@click.option(
    "--plus", type=options.FILE, multiple=True, help="A replicate's plus strand: bigWig, bedGraph or WIG."
)
@click.option(
    "--minus", type=options.FILE, multiple=True, help="Its minus strand. Repeat both per replicate."
)
@click.option(
    "--both",
    type=click.Path(exists=True, path_type=Path),
    multiple=True,
    help="Both strands: BED6, CTSS with a column per replicate, or a tag directory of HOMER.",
)
@click.option(
    "--as-given",
    is_flag=True,
    help="The reads are right as they are: keep added Gs, and refuse nothing for its statistics.",
)
@options.list_option("--test-contigs", help="The contigs of the test part.")
@click.option("--test-contigs-file", type=options.FILE, help="The test contigs, one name on each line.")
@click.option("--challenge", "challenge_id", required=True, help="The new challenge's id.")
@click.option("--output", type=options.PATH, required=True, help="The folder to put the challenge in.")
@click.option("--secret-output", type=options.PATH, help="Put the truth and the halves here instead.")
@click.option("--whitelist", type=options.FILE, help="BED of the intervals to score. By default, all.")
@click.option("--exclude-soft-masked", is_flag=True, help="Do not score lower-case bases.")
@click.option("--species", help="For GAME requests, as in homo_sapiens. By default, the id.")
@click.option("--cell-type", help="For GAME requests.")
@options.overwrite
def prepare(test_contigs: list[str], test_contigs_file: Path | None, **given: Any) -> None:
    """Make a challenge from a genome and reads or their counts, and print a short check of them."""
    # Importing `prepare` through `epic_bench.api` would take twice as long.
    from epic_bench.preparation.prepare import prepare as make_challenge

    if test_contigs_file:
        test_contigs = [*test_contigs, *_read_names(test_contigs_file)]
    if not test_contigs:
        raise click.UsageError("Missing option '--test-contigs' or '--test-contigs-file'.")
    click.echo(make_challenge(test_contigs=test_contigs, **given))


@click.command()
@click.option(
    "--public-ref-dir", type=options.FOLDER, required=True, help="The folder that holds the challenges."
)
@options.list_option("--challenge", "chosen", help="By default, all of them.")
@click.option("--before", default=3, help="Bases of the word before the scored one.")
@click.option("--after", default=2, help="Bases after it.")
@click.option("--output-dir", type=options.PATH, required=True, help="Gets CHALLENGE.json for each.")
def baseline(public_ref_dir: Path, chosen: list[str], before: int, after: int, output_dir: Path) -> None:
    """Train the k-mer baseline on each challenge's train data, for `serve --model`."""
    from epic_bench.challenge.folder import Challenge, challenge_ids
    from epic_bench.models.kmer import Word, train
    from epic_bench.storage.documents import write_json

    chosen = chosen or challenge_ids(public_ref_dir)
    if not chosen:
        raise InputError(f"{public_ref_dir} holds no challenge: none of its folders has for_participants/.")
    # All challenges are looked up first, so that a wrong id is reported before any training.
    challenges = [Challenge.at(public_ref_dir / name) for name in chosen]
    for challenge in challenges:
        path = output_dir / f"{challenge.id}.json"
        model = train(challenge, Word(before, after))
        write_json(path, model.to_json())
        click.echo(path)


@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": []})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def run(arguments: tuple[str, ...]) -> None:
    """Launch the packaged workflow. All arguments go to `nextflow run`."""
    import os
    import shutil
    import sys

    from epic_bench.storage.installation import WORKFLOW_DIR

    # Without a container engine, tasks use the Python on PATH, and this Python has the packages they need.
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    nextflow = shutil.which("nextflow") or shutil.which("nextflow", path=path)
    if not nextflow:
        raise InputError(
            "`nextflow` is not on PATH. Install Nextflow 24.10 or newer, or run `make setup` in a clone."
        )
    # Before release 26.04, Nextflow would read a name such as 007 as a number.
    environment = os.environ | {"PATH": path, "NXF_DISABLE_PARAMS_TYPE_DETECTION": "true"}
    os.execve(nextflow, [nextflow, "run", str(WORKFLOW_DIR), *arguments], environment)

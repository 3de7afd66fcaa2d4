"""Installs the pinned Nextflow from its makers' Maven release, or pins that release anew."""

import hashlib
import shutil
import tempfile
from pathlib import Path

import click
import jgo

RELEASE = "io.nextflow:nextflow:24.10.0"
SCRIPTS = Path(__file__).resolve().parent
LOCK = SCRIPTS.parent / "requirements" / "nextflow.sha256"


def fetch_jars(folder: Path) -> None:
    """Downloads the release with all that it depends on, and copies the jars into the folder."""
    with tempfile.TemporaryDirectory() as cache:
        # The environment's own class path leaves out most of its jars.
        for jar in jgo.build(RELEASE, cache_dir=Path(cache)).path.glob("*/*.jar"):
            shutil.copyfile(jar, folder / jar.name)


def checksums(folder: Path) -> list[str]:
    """One line per jar, as sha256sum writes it."""
    jars = sorted(folder.glob("*.jar"))
    return [f"{hashlib.sha256(jar.read_bytes()).hexdigest()}  {jar.name}" for jar in jars]


def unpinned_jars(folder: Path) -> list[str]:
    """The names of the jars that are missing, changed or not in the lock at all."""
    lines = set(checksums(folder)) ^ set(LOCK.read_text().splitlines())
    return sorted({line.split()[1] for line in lines})


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("prefix", type=click.Path(file_okay=False, path_type=Path))
def install(prefix: Path) -> None:
    """Leave the launcher in PREFIX/bin and the jars in PREFIX/lib."""
    lib = prefix / "lib" / "nextflow"
    launcher = prefix / "bin" / "nextflow"
    if unpinned_jars(lib):
        launcher.unlink(missing_ok=True)
        shutil.rmtree(lib, ignore_errors=True)
        lib.mkdir(parents=True)
        click.echo(f"Fetching {RELEASE}")
        fetch_jars(lib)
        # jgo only warns of a wrong checksum.
        names = unpinned_jars(lib)
        if names:
            raise click.ClickException(
                f"these jars differ from {LOCK}: {', '.join(names)}. "
                "If a download was cut short, delete them from ~/.m2/repository and try again."
            )
    launcher.parent.mkdir(exist_ok=True)
    shutil.copy(SCRIPTS / "java", lib)
    shutil.copy(SCRIPTS / "nextflow", launcher)


@main.command()
def lock() -> None:
    """Pin the jars of the release as they are served now."""
    with tempfile.TemporaryDirectory() as folder:
        fetch_jars(Path(folder))
        LOCK.write_text("\n".join(checksums(Path(folder))) + "\n")


if __name__ == "__main__":
    main()

"""The workflow's tasks. Each runs in its own folder, where Nextflow has staged its inputs by these names."""

import json
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from epic_bench.cli import options
from epic_bench.errors import PredictorError
from epic_bench.prediction.settings import PredictionSettings

if TYPE_CHECKING:
    from epic_bench.challenge.folder import Challenge

PREDICTOR_LOG, PREDICTOR_EXIT = Path("predictor.log"), Path("predictor.exit")
LOG_TAIL_BYTES, LOG_TAIL_LINES = 4000, 15


def _staged_challenge(context: click.Context, option: click.Parameter, name: str) -> "Challenge":
    from epic_bench.challenge.folder import Challenge

    return Challenge(name, Path("challenge"))


challenge = click.option("--challenge", required=True, callback=_staged_challenge)
participant = click.option("--participant", required=True)
naming = options.together(click.option("--community-id", required=True), click.option("--event-label"))
predictor = options.together(click.option("--url", required=True), challenge, options.prediction)


@click.group()
def step() -> None:
    """The workflow's tasks, for Nextflow to call."""


@step.command()
def participants() -> None:
    """Read the CSV of entries."""
    from epic_bench.formats.documents import write_json
    from epic_bench.tasks.participants import read_participants

    (table,) = Path("table").iterdir()
    write_json(Path("entries.json"), read_participants(table), "handover.json#/$defs/entries")


@step.command()
@challenge
@click.option("--only-challenge", is_flag=True)
def check(challenge: "Challenge", only_challenge: bool) -> None:
    """Validate an entry's vector for one challenge."""
    from epic_bench.tasks import handover
    from epic_bench.tasks.validation import check_entry

    staged = list(Path("sent").iterdir())
    sent = staged[0] if len(staged) == 1 else Path("sent")
    handover.write(Path("check.json"), check_entry(sent, challenge, only_challenge, Path("vector")))


@contextmanager
def _with_predictor_log() -> Iterator[None]:
    from epic_bench.errors import one_line

    try:
        yield
    except PredictorError as fault:
        if not PREDICTOR_LOG.exists():
            raise
        with PREDICTOR_LOG.open("rb") as log:
            log.seek(max(PREDICTOR_LOG.stat().st_size - LOG_TAIL_BYTES, 0))
            lines = log.read(LOG_TAIL_BYTES).decode(errors="replace").splitlines()[-LOG_TAIL_LINES:]
        status = f" (exit status {PREDICTOR_EXIT.read_text().strip()})" if PREDICTOR_EXIT.exists() else ""
        tail = "".join(f"\n  | {one_line(line)}" for line in lines) or " it is empty."
        raise PredictorError(f"{fault}\nThe end of the Predictor's log{status}:{tail}") from fault


@step.command()
@predictor
def probe(url: str, challenge: "Challenge", settings: PredictionSettings) -> None:
    """Validate a Predictor for one challenge, with a tiny request."""
    from epic_bench.prediction.shards import open_session
    from epic_bench.tasks import handover

    source: dict[str, Any] = {"positions": challenge.template.length}
    with _with_predictor_log():
        source["predictor_name"] = open_session(url, challenge, settings, PREDICTOR_EXIT).client.name
    handover.write(Path("check.json"), handover.Check(challenge.id, source=source))


@step.command()
@participant
@naming
@options.list_option("--challenges", required=True)
@click.option("--may-skip", is_flag=True)
def verdict(participant: str, challenges: list[str], may_skip: bool, **names: Any) -> None:
    """Join an entry's checks into OEB's participant dataset."""
    from epic_bench.consolidation.datasets import participant_dataset
    from epic_bench.formats.documents import write_json
    from epic_bench.oeb.datasets import Naming
    from epic_bench.tasks import handover

    checks, failures = (
        handover.read_checks(Path("checks")),
        handover.read_failures(Path("failures"), participant),
    )
    decided = handover.decide(participant, challenges, checks, failures, may_skip)
    handover.write(Path("verdict.json"), decided)
    write_json(
        Path("validation_result.json"), participant_dataset(Naming(**names), decided), "validation_result"
    )


@step.command()
@options.judging
def history(**judging: Any) -> None:
    """Check that the accepted entries can join the earlier results."""
    from epic_bench.consolidation.history import check_early
    from epic_bench.tasks import handover

    check_early(Path("assess_dir"), handover.read_verdicts(Path("verdicts")), **judging)


@step.command()
@predictor
@click.option("--shard", type=int, required=True)
@click.option("--shards", type=int, required=True)
def predict(url: str, challenge: "Challenge", settings: PredictionSettings, shard: int, shards: int) -> None:
    """Get one shard's raw values from a Predictor."""
    from epic_bench.formats.documents import write_json
    from epic_bench.prediction.shards import open_session, predict_shard

    with _with_predictor_log():
        session = open_session(url, challenge, settings, PREDICTOR_EXIT)
        record = predict_shard(session, challenge, settings, Path(f"shard{shard}.values"), shard, shards)
    write_json(Path(f"shard{shard}.json"), record, "handover.json#/$defs/shard")


@step.command()
@challenge
@options.level_map
@click.argument("folder", type=options.PATH)
def gather(challenge: "Challenge", folder: Path, **level_map: Any) -> None:
    """Map all shards to five decimals, as one submission. Prints its warnings, for the run's log."""
    from epic_bench.formats.documents import read_json
    from epic_bench.prediction import gathering

    logging.basicConfig(format="%(message)s", stream=sys.stdout, force=True)
    folder.mkdir(parents=True)
    files = Path("shards").glob("*.json")
    shards = [(read_json(file, "handover.json#/$defs/shard"), file.with_suffix(".values")) for file in files]
    gathering.gather(shards, challenge, folder / f"{challenge.id}.txt.gz", **level_map)


@step.command()
@participant
@challenge
@options.judging
def score(participant: str, challenge: "Challenge", **judging: Any) -> None:
    """Score one vector."""
    from epic_bench.evaluation.scorer import Judge
    from epic_bench.tasks import handover
    from epic_bench.tasks.validation import score_entry

    origin = json.loads(Path("origin.json").read_bytes())
    judge = Judge(challenge, challenge, **judging)
    scored = score_entry(participant, Path("vector"), challenge, judge, origin.get("source", origin))
    handover.write(Path("score.json"), scored)


@step.command()
@challenge
@options.judging
def baselines(challenge: "Challenge", **judging: Any) -> None:
    """Train and score the baselines."""
    from epic_bench.consolidation.records import Score
    from epic_bench.evaluation.baselines import score_baselines
    from epic_bench.evaluation.scorer import Judge
    from epic_bench.tasks import handover

    for name, result in score_baselines(challenge, Judge(challenge, challenge, **judging), Path()):
        handover.write(Path(f"{name}.json"), Score(name, challenge.id, result, is_baseline=True))


@step.command()
@naming
def assess(**names: Any) -> None:
    """Join an entry's scores into OEB's assessment datasets."""
    from epic_bench.consolidation.datasets import assessment_datasets
    from epic_bench.formats.documents import write_json
    from epic_bench.oeb.datasets import Naming
    from epic_bench.tasks import handover

    datasets = assessment_datasets(Naming(**names), handover.read_scores(Path("scores")))
    write_json(Path("assessment_results.json"), datasets, "assessment_results")


@step.command()
@naming
@click.option("--phase", required=True)
@click.option("--entry-folders", is_flag=True)
def consolidate(phase: str, entry_folders: bool, **names: Any) -> None:
    """Merge with earlier results, rank, plot and export."""
    from epic_bench.consolidation import consolidate as consolidation
    from epic_bench.oeb.datasets import Naming
    from epic_bench.tasks import handover

    verdicts = [
        handover.after_failures(each, handover.read_failures(Path("failures"), each.participant_id))
        for each in handover.read_verdicts(Path("verdicts"))
    ]
    summary = consolidation.consolidate(
        verdicts,
        handover.read_scores(Path("scores")),
        naming=Naming(**names),
        phase=phase,
        assess_dir=Path("assess_dir"),
        outdir=Path("outdir"),
        otherdir=Path("otherdir"),
        export=Path("data_model_export.json"),
        entry_folders=entry_folders,
        run=json.loads(Path("run.json").read_bytes()),
    )
    Path("summary.txt").write_text(summary, encoding="utf-8")

"""The commands that ask a model or a running Predictor about a challenge."""

import functools
import re
from collections.abc import Callable, Mapping
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from epic_bench.cli import options
from epic_bench.cli.options import ABOVE_ZERO, WIRE_FORMAT, Command, Decorator
from epic_bench.errors import InputError
from epic_bench.prediction.settings import PredictionSettings

if TYPE_CHECKING:
    from epic_bench.challenge.folder import Challenge
    from epic_bench.models.loading import ModelChoice
    from epic_bench.models.model import AnyModel
    from epic_bench.prediction.source import ValueSource

_MOST_BASES = 10**7
_MAP_WORDS = {
    "rank-power": "mapped by rank",
    "divide": "divided by the highest",
    "round": "with five decimals",
}


def predictor_options(command: Command) -> Command:
    """Adds an option for each field of `PredictionSettings`, and passes them on as one `settings`."""
    defaults = PredictionSettings()

    def option(name: str, kind: Any, meaning: str, variable: str | None = None) -> Decorator:
        flag = "--" + name.replace("_", "-")
        return click.option(flag, type=kind, default=getattr(defaults, name), help=meaning, envvar=variable)

    @option("task_type", str, "GAME's type of task.")
    @option("species", str, "The species to ask for, if not the challenge's.")
    @option("cell_type", str, "The cell type to ask for, if not the challenge's.")
    @option("window", click.IntRange(1, _MOST_BASES), "Bases scored per request.")
    @option("context", click.IntRange(0, _MOST_BASES), "Bases sent on either side.")
    @option("startup_timeout", ABOVE_ZERO, "Seconds to be ready.", "EPIC_BENCH_STARTUP_TIMEOUT")
    @option("request_timeout", ABOVE_ZERO, "Seconds for each reply.", "EPIC_BENCH_REQUEST_TIMEOUT")
    @option("wire_format", WIRE_FORMAT, "If not the fastest on offer.")
    @functools.wraps(command)
    def with_settings(**given: Any) -> Any:
        chosen = {field.name: given.pop(field.name) for field in fields(PredictionSettings)}
        return command(settings=PredictionSettings(**chosen), **given)

    return with_settings


def _parse_settings(
    context: click.Context, option: click.Parameter, given: tuple[str, ...]
) -> dict[str, str]:
    """The values of `--set KEY=VALUE`, by key."""
    settings = {}
    for setting in given:
        key, _, value = setting.partition("=")
        settings[key] = value
    return settings


def _parse_shard(
    context: click.Context, option: click.Parameter, given: str | None
) -> tuple[int, int] | None:
    """The two numbers of `--shard I/N`."""
    if given is None:
        return None
    numbers = re.fullmatch(r"([0-9]{1,18})/([0-9]{1,18})", given.strip())
    if not numbers:
        raise click.BadParameter(f"{given!r} is not I/N. The first of eight shards is 0/8, and the last 7/8.")
    return int(numbers[1]), int(numbers[2])


model_settings = click.option(
    "--set",
    "stated",
    metavar="KEY=VALUE",
    multiple=True,
    callback=_parse_settings,
    help="States a setting of the network, such as scale, select, channels or hot. May be repeated.",
)


def _named_model(names: tuple[str, ...]) -> "ModelChoice":
    """What `--model` names, not yet loaded. Several names make an ensemble."""
    from epic_bench.models.model import Ensemble

    if len(names) > 1:
        return Ensemble(names)
    return names[0]


def model_entry(names: tuple[str, ...], stated: dict[str, str]) -> "AnyModel | dict[str, AnyModel]":
    """Returns what `--model` names, loaded with the `--set` settings `stated`, as one entry to compare.

    That is a model, an ensemble, or a dict of those by challenge id.
    """
    from epic_bench.models.loading import load_script, resolve

    model = load_script(_named_model(names))
    if isinstance(model, Mapping):
        return {each: resolve(model, challenge_id=each, settings=stated) for each in model}
    return resolve(model, settings=stated)


def _source_opener(
    model: "ModelChoice | None",
    url: str | None,
    batch_size: int | None,
    stated: dict[str, str],
    settings: PredictionSettings,
) -> "Callable[[Challenge], ValueSource]":
    """A function that gives a challenge's source of values: the model, or else the Predictor at `url`."""
    if model is None:
        from epic_bench.prediction.predictor import PredictorSource

        return lambda challenge: PredictorSource(str(url), challenge, settings)

    from epic_bench.prediction.running import open_model

    return functools.partial(
        open_model, model, batch_size=batch_size, species=settings.species, settings=stated
    )


def _say_what_was_written(output: Path, record: dict[str, Any]) -> None:
    """Prints the submission's path, its model and its map. A model's tile geometry goes to standard error."""
    from epic_bench.prediction.gathering import source_description

    how = _MAP_WORDS[record["mapping"]["map"]]
    click.echo(f"{output}: the scores of {source_description(record)['name']}, {how}")
    model = record.get("model")
    if model:
        click.echo(
            f"Each tile of {model['input_length']:,} bases gave the central {model['output_length']:,}, with "
            f"bin_size={model['bin_size']}, crop={model['crop']} and "
            f"joined_strands={model.get('joined_strands', 'as each member has it')}.",
            err=True,
        )


# The Predictor runs already, so a long wait would only hide a wrong URL.
@click.command(context_settings={"default_map": {"startup_timeout": 30}})
@click.option(
    "--model",
    "models",
    metavar="MODEL",
    multiple=True,
    help="An .onnx file; FILE.py:NAME, an api.Model; or k-mer models. Repeat it for an ensemble.",
)
@click.option("--url", help="In place of --model: a running GAME Predictor, as in http://127.0.0.1:5000.")
@options.challenges
@click.option(
    "--output",
    type=options.PATH,
    required=True,
    help="X.txt.gz. Its record goes to X.prediction.json. For several challenges, a folder.",
)
@click.option(
    "--raw-output",
    type=options.PATH,
    help="X.npy, for the values as the model gave them. For several challenges, a folder.",
)
@click.option(
    "--shard",
    metavar="I/N",
    callback=_parse_shard,
    help="Run only share I of N, counted from 0, and keep its values beside the output.",
)
@click.option("--batch-size", type=click.IntRange(min=1), help="Replaces the model's own.")
@model_settings
@options.level_map
@predictor_options
def predict(
    models: tuple[str, ...],
    url: str | None,
    challenge: Path,
    only: list[str] | None,
    output: Path,
    raw_output: Path | None,
    shard: tuple[int, int] | None,
    batch_size: int | None,
    stated: dict[str, str],
    settings: PredictionSettings,
    **map_options: Any,
) -> None:
    """Make a model's or a Predictor's submission for a challenge, or for each in a folder. It needs no truth.

    A stopped run resumes when the same command is given again, under any batch size. After shards, the same
    command without --shard runs whatever is missing, and writes the submission.

    The options from --task-type on are for --url, but --species also chooses among k-mer models.
    """
    from epic_bench.challenge.folder import Challenge
    from epic_bench.mapping.maps import ScoreMap
    from epic_bench.prediction import running
    from epic_bench.prediction.shards import Share
    from epic_bench.storage.streams import as_path

    if bool(models) == bool(url):
        raise InputError("Give either --model or --url.")
    if stated and url:
        raise InputError("--set describes a --model. Give it to the Predictor's own `serve`.")
    score_map = ScoreMap(**map_options)
    share = Share.of(shard) if shard else None
    output = as_path(output)
    raw_output = as_path(raw_output) if raw_output else None
    model = _named_model(models) if models else None

    if only is not None:  # `challenge` is a folder of challenges.
        from epic_bench.api.by_challenge import challenges_in
        from epic_bench.api.predicting import FolderRun, challenges_with_model
        from epic_bench.models.loading import load_script

        challenges = challenges_in(challenge, only)
        if model is not None:
            model = load_script(model)
            challenges = challenges_with_model(challenges, model)
        open_source = _source_opener(model, url, batch_size, stated, settings)
        run = FolderRun(open_source, challenges, output, raw_output)
        click.echo(run.keep_shards(share) if share else run.write_submissions(score_map))
        return

    open_source = _source_opener(model, url, batch_size, stated, settings)
    public = Challenge.at(challenge)
    if share:
        kept = running.keep_shard(lambda: open_source(public), public, output, share, raw_output)
        click.echo(
            f"{kept['kept_in']}: the {kept['positions']:,} values of shard {share.index}/{share.count}. "
            f"After all shards, run the same without --shard to write {output}."
        )
    else:
        record = running.write_prediction(lambda: open_source(public), public, output, score_map, raw_output)
        _say_what_was_written(output, record)


@click.command("evaluate-epic")
@click.argument("host")
@click.argument("port", type=click.IntRange(1, 65535))
@click.argument("output_dir", type=options.PATH)
@click.option(
    "--data-dir",
    type=options.FOLDER,
    default="/evaluator_data",
    help="A challenge's folder, or one that holds several.",
)
@click.option(
    "--challenge", help="Its id, if it is one of several, or is not EPIC's and has no challenge.json."
)
@options.judging
@predictor_options
@options.level_map
def evaluate_epic(host: str, port: int, data_dir: Path, challenge: str | None, **given: Any) -> None:
    """Run this benchmark as a GAME Evaluator, which writes a submission and GAME's summary."""
    from epic_bench.game.wire import base_url
    from epic_bench.tasks.epic_evaluator import evaluate, mounted_challenge

    summary = evaluate(base_url(host, port), mounted_challenge(data_dir, challenge), **given)
    click.echo(summary)

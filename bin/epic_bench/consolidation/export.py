"""What OpenEBench (OEB) reads of a run: its export, its manifest entries and its plots.

OEB calls a plot with its data an *aggregation*.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from epic_bench.consolidation.datasets import assessment_datasets, participant_dataset
from epic_bench.consolidation.history import History
from epic_bench.consolidation.records import Score, Verdict
from epic_bench.errors import InputError
from epic_bench.oeb.datasets import Dataset, Naming, aggregation
from epic_bench.scoring.result import METRICS, RANKING_METRICS

# A plot is identified by the tuple of the metrics on its axes.
_BAR_PLOTS = [(metric,) for metric in METRICS if metric not in RANKING_METRICS]
_HEADLINE_PLOT = RANKING_METRICS


def export_datasets(
    naming: Naming,
    verdicts: Sequence[Verdict],
    scores: Sequence[Score],
    histories: Mapping[str, History],
    plot_earlier: bool = True,
) -> list[Dataset]:
    """The accepted entries' datasets: participants, assessments, manifest entries and plots, in that order.

    With `plot_earlier`, the plots also have the earlier participants. OEB ranks whoever is in a plot, so
    earlier participants of an unknown phase are left out. Two datasets with one id are refused.
    """
    accepted = {verdict.participant_id: verdict for verdict in verdicts if verdict.status == "ok"}
    participants = [participant_dataset(naming, verdict) for verdict in accepted.values()]
    assessments = assessment_datasets(naming, [score for score in scores if score.participant_id in accepted])
    manifest = []
    plots = []
    for challenge in sorted({challenge for verdict in accepted.values() for challenge in verdict.challenges}):
        history = histories[challenge]
        plotted = {name for name in history.new if name in accepted}
        if plot_earlier:
            plotted.update(history.known_results)
        manifest.append(manifest_entry(challenge, history, plotted))
        plots += plot_datasets(naming, challenge, history, plotted)

    for dataset_id, uses in Counter(dataset["_id"] for dataset in participants + assessments + plots).items():
        if uses > 1:
            raise InputError(
                f"OpenEBench's naming gives two entries the id {dataset_id}. Rename one of them."
            )
    return participants + assessments + manifest + plots


def manifest_entry(challenge: str, history: History, names: Collection[str]) -> Dataset:
    """The challenge's entry in `Manifest.json`, which lists these `names`.

    Those that this run scored come first, since OEB's viewer labels the first participant as new.
    """
    new = sorted(name for name in names if name in history.new)
    earlier = sorted(name for name in names if name not in history.new)
    return {"id": challenge, "participants": new + earlier}


def plot_datasets(naming: Naming, challenge: str, history: History, names: Collection[str]) -> list[Dataset]:
    """The challenge's aggregations, with a point for each of these `names`.

    They are the 2D plot of the ranking metrics, a bar plot for each other metric, and any further plot of our
    metrics that `assess_dir` had.
    """
    earlier_plots = history.aggregations.plots
    rows = {name: history.aggregations.rows[name] for name in sorted(names)}
    other_plots = sorted({*earlier_plots, *_BAR_PLOTS} - {_HEADLINE_PLOT})
    plots = []
    # The headline goes last, as OEB's viewer shows the last 2D plot in every panel.
    for axes in [*other_plots, _HEADLINE_PLOT]:
        plot = aggregation(naming, challenge, axes, rows)
        registered_id = earlier_plots.get(axes, {}).get("aggregation_metric_id")
        if registered_id:
            plot["aggregation_metric_id"] = str(registered_id)
        plots.append(plot)
    return plots

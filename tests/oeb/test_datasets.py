import statistics

import pytest

from consolidation.made_up import DATE, baselines, result
from epic_bench.consolidation.datasets import assessment_datasets, participant_dataset
from epic_bench.consolidation.records import Score, Verdict
from epic_bench.oeb.datasets import Naming, aggregation


@pytest.mark.parametrize(
    ("naming", "prefix", "id_for_one_challenge"),
    [
        pytest.param(Naming("TI", "2026"), "TI:2026_", "TI:2026_fly_toolA_P", id="acronym and event"),
        pytest.param(Naming("OEBC001", "TI:2026"), "TI:2026_", "TI:2026_fly_toolA_P", id="both in the label"),
        pytest.param(Naming("OEBC001", "2026"), "EPIC:2026_", "EPIC:2026_fly_toolA_P", id="no acronym"),
        pytest.param(Naming("TI", None), "TI:", "TI:toolA_P", id="no event"),
        pytest.param(Naming("OEBC001", None), "EPIC:", "EPIC:toolA_P", id="neither"),
    ],
)
def test_ids_follow_oebs_naming(naming, prefix, id_for_one_challenge):
    for_two = participant_dataset(naming, Verdict("toolA", "ok", ["human", "fly"], DATE))
    assert for_two["_id"] == f"{prefix}toolA_P"
    assert for_two["community_id"] == naming.community_id
    for_one = participant_dataset(naming, Verdict("toolA", "ok", ["fly"], DATE))
    assert for_one["_id"] == id_for_one_challenge
    assessments = assessment_datasets(naming, [Score("toolA", "fly", result(0.5, 0.5))])
    assert assessments[0]["_id"] == f"{prefix}fly_prauc_toolA_A"
    assert aggregation(naming, "fly", ["prauc", "spearman"], {})["_id"] == f"{prefix}fly_agg_prauc+spearman"
    assert aggregation(naming, "fly", ["rocauc"], {})["_id"] == f"{prefix}fly_agg_rocauc"


def test_assessments_have_errors_for_the_ranking_metrics_and_leave_out_baselines():
    scored = result(0.2, 0.4)
    datasets = assessment_datasets(Naming("TI", None), [Score("a", "fly", scored), *baselines("fly")])
    errors = {metric: pytest.approx(statistics.stdev(each)) for metric, each in scored.replicates.items()}
    assert [dataset["metrics"] for dataset in datasets] == [
        {"metric_id": "prauc", "value": 0.2, "stderr": errors["prauc"]},
        {"metric_id": "spearman", "value": 0.4, "stderr": errors["spearman"]},
        {"metric_id": "rocauc", "value": 0.6},
        {"metric_id": "pearson", "value": 0.2},
    ]

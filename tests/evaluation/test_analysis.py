"""`--analyse`, against SciPy, scikit-learn and pandas."""

import os
import shutil
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

import oracle
import papers
from challenge import naive
from epic_bench import api
from epic_bench.challenge.folder import Challenge
from epic_bench.evaluation.analysis import Analysis
from epic_bench.evaluation.comparison import analyse_entries
from epic_bench.evaluation.scorer import Scorer
from epic_bench.leaderboard.robustness import ranked_views
from epic_bench.mapping.maps import ScoreMap
from epic_bench.report.text import robustness
from evaluation import tangle
from places import TEST_DATA

TABLES = ("robustness", "similarity", "consensus")


def read_tables(folder):
    return [
        pd.read_csv(folder / f"{name}.tsv", sep="\t", keep_default_na=False, na_values=[""])
        for name in TABLES
    ]


def n_bases(folder):
    genome = {
        name: np.frombuffer(bases.upper().encode(), "S1") == b"N"
        for name, bases in naive.read_genome(folder).items()
    }
    return np.concatenate(
        [genome[contig][start:end] for contig, start, end, _ in naive.template_rows(folder)]
    )


@pytest.fixture(autouse=True)
def few_loci(monkeypatch):
    """Drawing them is most of a report's time, and no part of an analysis."""
    monkeypatch.setattr("epic_bench.report.figures._MOST_OF_A_KIND", 1)


def check(folder, report, entries, phase, threshold, groups):
    """`groups` says which positions are in each, beside those of the counts."""
    found = api.compare(entries, folder, phase=phase, noise_threshold=threshold, report=report, analyse=True)
    ranks, similarity, consensus = read_tables(report)
    reads, is_n = naive.read_vector(folder / "ground_truth/csRNA-test.txt.gz"), n_bases(folder)
    ranked = naive.read_vector(folder / "scoring/mask1-test.txt.gz") == (phase == "leaderboard")

    views = {
        name: papers.views(reads, each, is_n, ranked, threshold, phase == "final")
        for name, each in entries.items()
    }
    ranks = ranks[ranks.challenge == folder.name].set_index("participant_id")
    assert list(ranks.view.unique()) == list(next(iter(views.values())))
    for view, rows in ranks.groupby("view"):
        expected = {name: views[name][view] for name in entries}
        assert rows[["prauc", "spearman"]].T.to_dict() == oracle.close_to(expected)
        assert rows["rank"].to_dict() == papers.official_ranks(pd.DataFrame(expected).T.round(12)).to_dict()

    kept = ranked & ((reads == 0) | (reads > threshold))
    weights = {name: papers.call_weights(reads[kept], each[kept]) for name, each in entries.items()}
    assert list(zip(similarity.a, similarity.b, strict=True)) == list(combinations(sorted(entries), 2))
    for row in similarity.itertuples():
        both = weights[row.a], weights[row.b]
        assert row.shared_calls == oracle.close_to(np.minimum(*both).sum() / np.maximum(*both).sum())
        pair = [entries[name][kept & (reads > 0)] for name in (row.a, row.b)]
        assert row.spearman == oracle.close_to(spearmanr(*pair)[0] if all(map(np.ptp, pair)) else 0)

    limits = {"1": (0, 2), "2-9": (2, 10), "10-99": (10, 100), "100+": (100, np.inf)}
    groups = groups | {
        ("count", name): (reads >= low) & (reads < high) for name, (low, high) in limits.items()
    }
    called, expected = np.array([*weights.values()]), {}
    for key, members in groups.items():
        if (here := (np.asarray(members) & (reads > 0))[kept]).any():
            none, every = (1 - called[:, here]).prod(axis=0).mean(), called[:, here].prod(axis=0).mean()
            expected[key] = {"positives": here.sum(), "none": none, "some": 1 - none - every, "all": every}
    rows = consensus.set_index(["by", "group"]).drop(columns="challenge").T.to_dict()
    assert {key: rows[key] for key in rows if key[0] in dict(groups.keys())} == oracle.close_to(expected)

    best = ranks[ranks.view == "official"].sort_values(["rank", "participant_id"]).index[:5]
    together = papers.consensus([entries[name] for name in best], is_n)
    assert found.analysis.members == list(best)
    assert found.analysis.consensus == pytest.approx(
        papers.ranking_metrics(reads[ranked], together[ranked], threshold), abs=1e-6
    )


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("analysis") / "tangle"
    table, rng = tangle.make(folder), np.random.default_rng(0)
    noisy = [
        np.clip(table.level + rng.integers(0, spread, len(table)), 0, 100_000) for spread in (9, 900, 40_000)
    ]
    levels = [table.level, table.level, table.initiator * 7, table.level * 0, *noisy]
    return folder, table, {f"entry {n}": np.asarray(each) / 1e5 for n, each in enumerate(levels)}


@pytest.mark.parametrize(("phase", "threshold"), [("leaderboard", 0), ("final", 1)])
def test_entries_with_ties_of_every_size(made, tmp_path, phase, threshold):
    folder, table, entries = made
    groups = {("region", name): members for name, members in tangle.regions(table).items()}
    groups |= {("initiator", "yes"): table.initiator, ("initiator", "no"): ~table.initiator}
    check(folder, tmp_path, entries, phase, threshold, groups)
    page = (tmp_path / "report.html").read_text()
    for plot in ("ranks", "similarity_shared_calls", "similarity_spearman", "halves"):
        is_drawn = plot != "halves" or phase == "final"
        assert (tmp_path / f"plots/tangle_{plot}.svg").exists() == (f"tangle_{plot}.svg" in page) == is_drawn


def test_the_real_entries(shared, tmp_path):
    files = sorted(shared.glob("submissions/*/hg19-chr22.txt.gz"))
    entries = {file.parent.name: naive.read_vector(file) for file in files}
    check(shared / "epic-layout/hg19-chr22", tmp_path, entries, "leaderboard", 0, {})


def test_the_second_halfs_truth_changes_nothing_in_the_leaderboard_phase(made, tmp_path):
    folder, table, entries = made
    entries, copy = dict([*entries.items()][-2:]), shutil.copytree(folder, tmp_path / "tangle")
    tangle.write_truth(copy, table.assign(reads=np.where(table.first_half, table.reads, table.base % 5)))
    scorers = (Scorer(each, each, "leaderboard", 0) for each in map(Challenge.at, (folder, copy)))
    first, second = (analyse_entries(entries, scorer, ScoreMap(), (), [*entries]) for scorer in scorers)
    assert first == second


def test_overall_views():
    def analysis(**scores):
        return Analysis([], {"official": {name: {"prauc": x, "spearman": x} for name, x in scores.items()}})

    analyses = {
        "x": analysis(a=5, b=4, c=3, d=2, e=1),
        "y": analysis(a=5, b=4, c=3, d=2, late=1),
        "z": analysis(a=1, b=5, c=4, d=3, e=2),
    }
    assert ranked_views(analyses)["overall"] == {
        "official": {"b": 1, "a": 2, "c": 3, "d": 4, "e": 5, "late": 6},
        "mean_rank": {"b": 1, "a": 2, "c": 3, "d": 4, "e": 5, "late": 6},
        "without_x": {"b": 1, "a": 2, "c": 3, "d": 4, "e": 5, "late": 6},
        "without_y": {"b": 1, "a": 2, "c": 3, "d": 4, "e": 5},
        "without_z": {"a": 1, "b": 2, "c": 3, "d": 4, "e": 5, "late": 5},
    }
    # Ranks of 1 and 5 have a lower product than 2 and 3, and a higher mean.
    views = ranked_views({"x": analyses["x"], "y": analysis(a=1, b=3, c=2, d=4, e=5)})["overall"]
    assert (views["official"]["a"], views["mean_rank"]["a"]) == (1, 2)


@pytest.mark.parametrize(
    ("order", "words"),
    [
        ("abcd", "holds under all 2 views; the top three hold, in order."),
        ("acbd", "holds under all 2 views; the top three hold, but not their order under textbook."),
        ("dbca", "changes under textbook; the top three change under textbook."),
    ],
)
def test_the_sentence(order, words):
    views = {"official": "abcd", "textbook": order}
    ranks = {view: {name: place for place, name in enumerate(names, 1)} for view, names in views.items()}
    assert robustness(ranks) == f"The winner (a) {words}"


def test_two_entries_have_no_top_three():
    ranks = {"official": {"a": 1, "b": 2}, "textbook": {"b": 1, "a": 2}}
    assert robustness(ranks) == "The winner (a) changes under textbook."


def test_several_challenges(cli, tmp_path):
    entries = [TEST_DATA / "entries" / name for name in ("motif-scan", "promoter-net")]
    done = cli("compare", *entries, "--challenge", TEST_DATA, "--report", tmp_path, "--analyse")
    assert done.stdout.splitlines()[-1].startswith("The winner (")
    ranks, similarity, _ = read_tables(tmp_path)
    assert {"mean_rank", "without_toyFly"} < set(ranks.view[ranks.challenge == "overall"])
    assert list(similarity.challenge) == ["toyBug_2.0", "toyFly"]


def test_what_cannot_be_analysed_is_refused_before_any_work(made, tmp_path):
    with pytest.raises(api.InputError, match="needs `report`"):
        api.compare("absent.npy", made[0], analyse=True)
    os.mkfifo(pipe := tmp_path / "pipe")
    with pytest.raises(api.InputError, match="can be read only once"):
        api.compare(["absent.npy", pipe], made[0], report=tmp_path, analyse=True)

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
from api import toy
from challenge import naive
from epic_bench import api
from epic_bench.challenge.folder import Challenge
from epic_bench.evaluation.analysis import Analysis
from epic_bench.evaluation.comparison import EntryReading, analyse_entries
from epic_bench.evaluation.scorer import Scorer
from epic_bench.leaderboard.robustness import ranked_views
from evaluation import tangle
from places import TEST_DATA

COUNT_LIMITS = {"1": (0, 2), "2-9": (2, 10), "10-99": (10, 100), "100+": (100, np.inf)}


def read_table(folder, name):
    return pd.read_table(folder / f"{name}.tsv", keep_default_na=False, na_values=[""])


def n_bases(folder):
    """Whether each position is N. It goes row by row, which is quick enough for a real genome."""
    is_n_by_contig = {
        contig: np.frombuffer(bases.upper().encode(), "S1") == b"N"
        for contig, bases in naive.read_genome(folder).items()
    }
    rows = naive.template_rows(folder)
    return np.concatenate([is_n_by_contig[contig][start:end] for contig, start, end, _ in rows])


@pytest.fixture(autouse=True)
def few_loci(monkeypatch):
    """Drawing them is most of a report's time, and no part of an analysis."""
    monkeypatch.setattr("epic_bench.report.figures._MOST_OF_A_KIND", 1)


class AnalysedCase:
    """A comparison with its analysis, and a check of each of its tables."""

    def __init__(self, folder, report, entries, phase, threshold):
        self.report = report
        self.entries = entries
        self.phase = phase
        self.threshold = threshold
        self.analysis = api.compare(
            entries, folder, phase=phase, noise_threshold=threshold, report=report, analyse=True
        ).analysis
        all_ranks = read_table(report, "robustness")
        self.ranks = all_ranks[all_ranks.challenge == folder.name].set_index("participant_id")

        self.reads = naive.read_vector(folder / "ground_truth/csRNA-test.txt.gz")
        self.is_n = n_bases(folder)
        is_first_half = naive.read_vector(folder / "scoring/mask1-test.txt.gz") == 1
        self.is_ranked = is_first_half if phase == "leaderboard" else ~is_first_half
        self.is_kept = self.is_ranked & ((self.reads == 0) | (self.reads > threshold))
        self.call_weights = {
            name: papers.call_weights(self.reads[self.is_kept], scores[self.is_kept])
            for name, scores in entries.items()
        }

    def check_views(self):
        views_by_entry = {
            name: papers.views(self.reads, scores, self.is_n, self.is_ranked, self.threshold, self.phase)
            for name, scores in self.entries.items()
        }
        assert list(self.ranks.view.unique()) == list(next(iter(views_by_entry.values())))
        for view, rows in self.ranks.groupby("view"):
            expected = {name: views[view] for name, views in views_by_entry.items()}
            assert rows[["prauc", "spearman"]].T.to_dict() == oracle.close_to(expected)
            expected_ranks = papers.official_ranks(pd.DataFrame(expected).T.round(12))
            assert rows["rank"].to_dict() == expected_ranks.to_dict()

    def check_similarity(self):
        similarity = read_table(self.report, "similarity")
        pairs = list(zip(similarity.a, similarity.b, strict=True))
        assert pairs == list(combinations(sorted(self.entries), 2))
        is_positive = self.is_kept & (self.reads > 0)
        for row in similarity.itertuples():
            lower_weights = np.minimum(self.call_weights[row.a], self.call_weights[row.b])
            higher_weights = np.maximum(self.call_weights[row.a], self.call_weights[row.b])
            assert row.shared_calls == oracle.close_to(lower_weights.sum() / higher_weights.sum())
            first = self.entries[row.a][is_positive]
            second = self.entries[row.b][is_positive]
            both_vary = np.ptp(first) > 0 and np.ptp(second) > 0
            assert row.spearman == oracle.close_to(spearmanr(first, second).statistic if both_vary else 0)

    def check_agreement(self, further_groups):
        """`further_groups` says which positions are in each group, beside those of the counts."""
        groups = dict(further_groups)
        for name, (least, limit) in COUNT_LIMITS.items():
            groups["count", name] = (self.reads >= least) & (self.reads < limit)
        weights = np.array(list(self.call_weights.values()))
        expected = {}
        for key, is_member in groups.items():
            is_site = (np.asarray(is_member) & (self.reads > 0))[self.is_kept]
            if is_site.any():
                by_none = (1 - weights[:, is_site]).prod(axis=0).mean()
                by_all = weights[:, is_site].prod(axis=0).mean()
                shares = {"none": by_none, "some": 1 - by_none - by_all, "all": by_all}
                expected[key] = {"positives": is_site.sum()} | shares

        rows = read_table(self.report, "consensus").drop(columns="challenge")
        rows = rows[rows.by.isin({by for by, _ in groups})]
        assert rows.set_index(["by", "group"]).T.to_dict() == oracle.close_to(expected)

    def check_consensus(self):
        official = self.ranks[self.ranks.view == "official"]
        best_five = list(official.sort_values(["rank", "participant_id"]).index[:5])
        together = papers.consensus([self.entries[name] for name in best_five], self.is_n)
        expected = papers.ranking_metrics(
            self.reads[self.is_ranked], together[self.is_ranked], self.threshold
        )
        assert self.analysis.members == best_five
        assert self.analysis.consensus == pytest.approx(expected, abs=1e-6)

    def check_all(self, further_groups):
        self.check_views()
        self.check_similarity()
        self.check_agreement(further_groups)
        self.check_consensus()


@pytest.fixture(scope="module")
def entries(tangled):
    """Two equal entries, a flag, a constant, and three with ever fewer ties."""
    table = tangled.table
    rng = np.random.default_rng(0)
    all_levels = [table.level, table.level, table.initiator.map({True: 7, False: 0}), table.level * 0]
    for spread in (9, 900, 40_000):
        all_levels.append(np.clip(table.level + rng.integers(0, spread, len(table)), 0, 100_000))
    return {f"entry {number}": np.asarray(levels) / 1e5 for number, levels in enumerate(all_levels)}


@pytest.mark.parametrize(("phase", "threshold"), [("leaderboard", 0), ("final", 1)])
def test_entries_with_ties_of_every_size(tangled, entries, tmp_path, phase, threshold):
    challenge, table = tangled
    groups = {("region", name): is_inside for name, is_inside in tangle.regions(table).items()}
    groups["initiator", "yes"] = table.initiator
    groups["initiator", "no"] = ~table.initiator
    AnalysedCase(challenge.folder, tmp_path, entries, phase, threshold).check_all(groups)

    page = (tmp_path / "report.html").read_text()
    for plot in ("ranks", "similarity_shared_calls", "similarity_spearman", "halves"):
        is_drawn = plot != "halves" or phase == "final"
        assert (tmp_path / f"plots/tangle_{plot}.svg").exists() == is_drawn
        assert (f"tangle_{plot}.svg" in page) == is_drawn


def test_the_real_entries(shared, tmp_path):
    files = sorted(shared.glob("submissions/*/hg19-chr22.txt.gz"))
    real_entries = {file.parent.name: naive.read_vector(file) for file in files}
    AnalysedCase(shared / "epic-layout/hg19-chr22", tmp_path, real_entries, "leaderboard", 0).check_all({})


def test_the_second_halfs_truth_changes_nothing_in_the_leaderboard_phase(tangled, entries, tmp_path):
    def analysis_on(challenge):
        scorer = Scorer(challenge, challenge, "leaderboard", 0)
        return analyse_entries(entries, scorer, EntryReading(), mapped=(), ranking=["entry 5", "entry 6"])

    challenge, table = tangled
    changed = shutil.copytree(challenge.folder, tmp_path / "tangle")
    tangle.write_truth(changed, table.assign(reads=np.where(table.first_half, table.reads, table.base % 5)))
    assert analysis_on(Challenge.at(changed)) == analysis_on(challenge)


def official_scores(**score_by_entry):
    """An analysis with the official view alone, in which an entry has one score on both metrics."""
    metrics = {name: {"prauc": score, "spearman": score} for name, score in score_by_entry.items()}
    return Analysis([], {"official": metrics})


def test_overall_views():
    analyses = {
        "x": official_scores(a=5, b=4, c=3, d=2, e=1),
        "y": official_scores(a=5, b=4, c=3, d=2, late=1),
        "z": official_scores(a=1, b=5, c=4, d=3, e=2),
    }
    assert ranked_views(analyses)["overall"] == {
        "official": {"b": 1, "a": 2, "c": 3, "d": 4, "e": 5, "late": 6},
        "mean_rank": {"b": 1, "a": 2, "c": 3, "d": 4, "e": 5, "late": 6},
        "without_x": {"b": 1, "a": 2, "c": 3, "d": 4, "e": 5, "late": 6},
        "without_y": {"b": 1, "a": 2, "c": 3, "d": 4, "e": 5},
        "without_z": {"a": 1, "b": 2, "c": 3, "d": 4, "e": 5, "late": 5},
    }


def test_ranks_of_1_and_5_have_a_lower_product_than_2_and_3_and_a_higher_mean():
    analyses = {"x": official_scores(a=5, b=4, c=3, d=2, e=1), "y": official_scores(a=1, b=3, c=2, d=4, e=5)}
    views = ranked_views(analyses)["overall"]
    assert views["official"]["a"] == 1
    assert views["mean_rank"]["a"] == 2


def test_several_challenges(tmp_path):
    folders = [TEST_DATA / "entries" / name for name in ("motif-scan", "promoter-net")]
    done = toy.run("compare", *folders, "--challenge", TEST_DATA, "--report", tmp_path, "--analyse")
    assert done.stdout.splitlines()[-1].startswith("The winner (")
    ranks = read_table(tmp_path, "robustness")
    assert {"mean_rank", "without_toyFly"} < set(ranks.view[ranks.challenge == "overall"])
    assert list(read_table(tmp_path, "similarity").challenge) == ["toyBug_2.0", "toyFly"]


def test_what_cannot_be_analysed_is_refused_before_any_work(tangled, tmp_path):
    folder = tangled.challenge.folder
    with pytest.raises(api.InputError, match="needs `report`"):
        api.compare("absent.npy", folder, analyse=True)
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with pytest.raises(api.InputError, match="can be read only once"):
        api.compare(["absent.npy", pipe], folder, report=tmp_path, analyse=True)

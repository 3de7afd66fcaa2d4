"""What a season's leaderboard should be, worked out from the teams' values with the naive oracle alone."""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

import oracle
from workflow.launching import rows

METRICS = ("prauc", "spearman", "rocauc", "pearson")


def places(keys):
    """Each name's rank: one more than the number of smaller keys."""
    return {name: 1 + len([other for other in keys.values() if other < key]) for name, key in keys.items()}


def challenge_ranks(scores):
    """The ranks by the product of those on prauc and spearman. `scores` has each name's metrics."""
    by_prauc = places({name: -metrics["prauc"] for name, metrics in scores.items()})
    by_spearman = places({name: -metrics["spearman"] for name, metrics in scores.items()})
    return places({name: by_prauc[name] * by_spearman[name] for name in scores})


def all_ranks(scores, names):
    """The ranks of these names among themselves, by name and challenge, as `scores` are."""
    ranks = {}
    for challenge in {challenge for _, challenge in scores}:
        here = {name: scores[name, challenge] for name in names if (name, challenge) in scores}
        for name, rank in challenge_ranks(here).items():
            ranks[name, challenge] = rank
    overall_keys = {}
    for name in names:
        own = [rank for (other, _), rank in ranks.items() if other == name]
        overall_keys[name] = (-len(own), math.prod(own))
    return ranks | {(name, "overall"): rank for name, rank in places(overall_keys).items()}


@dataclass
class ExpectedSeason:
    """The values that should stand, by team and challenge, and the truth in `gold` to judge them by."""

    gold: Path
    noise_threshold: float
    phase: str = "leaderboard"
    has_baselines: bool = True
    standing: dict = field(default_factory=dict)
    late: set = field(default_factory=set)

    def withdraw(self, team):
        self.standing = {key: values for key, values in self.standing.items() if key[0] != team}

    def scores(self, phase):
        """The four metrics of each standing file in a phase."""
        scores = {}
        for (team, challenge), values in self.standing.items():
            counts = oracle.read_vector(self.gold / challenge / "ground_truth/csRNA-test.txt.gz")
            mask = oracle.read_vector(self.gold / challenge / "scoring/mask1-test.txt.gz")
            is_ranked = mask == 1 if phase == "leaderboard" else mask == 0
            scores[team, challenge] = oracle.metrics(
                counts[is_ranked], values[is_ranked], self.noise_threshold
            )
        return scores

    def ranks(self, scores):
        """The official teams' ranks among themselves, and each late team's among them."""
        official = {team for team, _ in scores} - self.late
        ranks = all_ranks(scores, official)
        for team in self.late:
            with_team = all_ranks(scores, official | {team})
            ranks |= {(name, where): rank for (name, where), rank in with_team.items() if name == team}
        return ranks

    def check(self, outdir):
        """Asserts every score, rank and late mark of the outdir's public leaderboard, and its baselines."""
        table = rows(outdir / "for_publication/leaderboard.tsv")
        teams = {
            (row["participant_id"], row["challenge"]): row for row in table if row["kind"] == "participant"
        }
        scores = self.scores(self.phase)
        found_scores = {
            (team, challenge): {metric: float(row[metric]) for metric in METRICS}
            for (team, challenge), row in teams.items()
            if challenge != "overall"
        }
        assert found_scores == oracle.close_to(scores)
        assert {key: int(row["rank"]) for key, row in teams.items()} == self.ranks(scores)
        assert {team for (team, _), row in teams.items() if row.get("late") == "yes"} == self.late
        with_bar = {row["challenge"] for row in table if row["participant_id"] == "baseline:dinucleotide"}
        challenges = {challenge for _, challenge in scores}
        assert with_bar == (challenges if self.has_baselines else set())

    def check_second_half_is_hidden(self, folder):
        """Asserts that no text in the folder names the second half, or has a score of it."""
        texts = [file.read_text() for file in folder.rglob("*") if file.suffix in (".txt", ".html", ".json")]
        words = set(re.findall(r"[\w.]+", " ".join(texts)))
        assert "second_half" not in words
        for metrics in self.scores("final").values():
            assert f"{metrics['prauc']:.4f}" not in words
            assert not [word for word in words if word.startswith(str(metrics["prauc"])[:10])]


def assert_holds_none_of(folder, secrets):
    """Asserts that no file in or below the folder has any of these texts."""
    files = [file for file in folder.rglob("*") if file.is_file()]
    assert files
    assert [(file, text) for file in files for text in secrets if text.encode() in file.read_bytes()] == []


def assert_fit_to_publish(public, secrets):
    """Asserts that a `for_publication` has only files for the web, none of the secrets, and no dead link."""
    suffixes = {file.suffix for file in public.rglob("*") if file.is_file()}
    assert suffixes == {".html", ".tsv", ".svg", ".png", ".json", ".md", ""}
    assert_holds_none_of(public, [*secrets, ".txt.gz", "submissions/"])
    links = re.findall(r'href="([^#"]+)"', (public / "index.html").read_text())
    assert links
    assert all((public / unquote(link)).is_file() for link in links)

"""One season from its first week to its latecomers, with every score and rank checked after each run.

The first week and the final run in containers. The other runs go through the same tasks in this process.
"""

import gzip
import hashlib
import re
import shutil
import tarfile

import numpy as np
import pytest

import oracle
from epic_bench.oeb.names import slug
from places import ROOT, TEST_DATA
from workflow.expected_season import ExpectedSeason, assert_fit_to_publish, assert_holds_none_of
from workflow.in_process import StoppedError, play
from workflow.launching import nextflow, rows

pytestmark = pytest.mark.workflow

FLY = "toyFly"
BUG = "toyBug_2.0"
NOISE_THRESHOLD = 1
ANALYSIS_TABLES = ("robustness.tsv", "similarity.tsv", "consensus.tsv")


def predictions(challenge, noise):
    """The best toy entry's values with this share of them shuffled in, so that more noise scores worse."""
    best = oracle.read_vector(TEST_DATA / "entries/promoter-net" / f"{challenge}.txt.gz")
    shuffled = np.random.default_rng(round(100 * noise)).permutation(best)
    return ((1 - noise) * best + noise * shuffled).round(5)


def text_of(values):
    return "".join(f"{value:.5f}\n" for value in values).encode()


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


class Organiser:
    """Runs a season in `home`, each run on the `last`, and keeps track of what is `expected` of it."""

    def __init__(self, folder):
        self.folder = folder
        self.home = folder / "season"
        self.uploads = folder / "uploads"
        self.uploads.mkdir()
        gold = folder / "gold"
        for challenge in (FLY, BUG):
            shutil.copytree(TEST_DATA / challenge, gold / challenge)
        self.reference = {"public_ref_dir": TEST_DATA, "goldstandard_dir": gold}
        self.expected = ExpectedSeason(gold, NOISE_THRESHOLD)
        self.last = None

    def upload(self, team, challenge, noise):
        return self.upload_values(team, challenge, predictions(challenge, noise))

    def upload_values(self, team, challenge, values):
        """Saves a sound file in the team's folder of uploads, expects it to stand, and returns its path."""
        self.expected.standing[team, challenge] = values
        return self.save(team, f"{challenge}.txt.gz", gzip.compress(text_of(values), mtime=0))

    def save(self, team, name, content):
        path = self.uploads / team / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content)
        return path

    def table(self, inputs):
        """A CSV with these inputs by team."""
        lines = ["participant_id,input", *(f"{team},{path}" for team, path in inputs.items())]
        (self.uploads / "teams.csv").write_text("\n".join(lines))
        return self.uploads / "teams.csv"

    def table_of_folders(self, *teams):
        return self.table({team: team for team in teams})

    def run(self, name, **parameters):
        """Runs in this process, on the last outdir unless it is given another. Returns the summary."""
        if "rescore" not in parameters:
            parameters.setdefault("assess_dir", self.last)
        summary = play(self.home / name, **self.reference, **parameters)
        self._finish(name)
        return summary

    def run_in_containers(self, name, **parameters):
        """Runs the real workflow, and returns its `Run`."""
        launch = self.folder / f"launch_{name}"
        run = nextflow(
            launch, "-profile", "apptainer", outdir=self.home / name, **self.reference, **parameters
        )
        self._finish(name)
        shutil.rmtree(launch / "work")
        return run

    def _finish(self, name):
        """Checks the run's results, and deletes its uploads, which the season must no longer need."""
        self.last = self.home / name
        self.expected.check(self.last)
        assert_fit_to_publish(self.last / "for_publication", [str(self.folder), str(ROOT)])
        for folder in self.last.glob("participants/*"):
            self._check_team_folder(folder)
        shutil.rmtree(self.uploads)
        self.uploads.mkdir()

    def _check_team_folder(self, folder):
        """Asserts that it has no path, and no checksum or reason that is another team's alone."""
        assert {"message.txt", "report.html"} <= {file.name for file in folder.iterdir()}
        own = set()
        others = set()
        for row in self.ledger():
            (own if slug(row["participant_id"]) == folder.name else others).add(row["sha256"][:12])
        for row in rows(self.last / "report/entries.tsv"):
            (own if slug(row["participant_id"]) == folder.name else others).add(row["reasons"][:40])
        assert_holds_none_of(folder, [str(self.folder), *(others - own - {""})])
        if self.expected.phase == "leaderboard":
            self.expected.check_second_half_is_hidden(folder)

    def ledger(self):
        return rows(self.last / "report/submissions.tsv")

    def message(self, team):
        return (self.last / "participants" / slug(team) / "message.txt").read_text()

    def kept_copy(self, run, team, challenge):
        return self.home / run / "report/submissions" / slug(team) / f"{challenge}.txt.gz"

    def copies_in_last_run(self):
        """The files that the last run has kept, as `team's folder/name`."""
        return sorted(f"{file.parent.name}/{file.name}" for file in self.last.glob("report/submissions/*/*"))


def first_week(season):
    """Three teams enter one challenge. The settings are given here, and never again."""
    finders_checksum = sha256(season.upload("finder", FLY, noise=0.1))
    season.upload("quitter", FLY, noise=0.2)
    with tarfile.open(season.uploads / "two.tar", "w") as tar:
        tar.add(season.upload("Team Two", FLY, noise=0.4), f"files/{FLY}.txt.gz")
    table = season.table({"finder": "finder", "Team Two": "two.tar", "quitter": "quitter"})
    settings = {"challenges_ids": FLY, "baselines": True, "noise_threshold": NOISE_THRESHOLD}
    run = season.run_in_containers("week1", participants=table, **settings)

    assert [task for task in run.tasks() if "TRUTH" in task] == [f"READ_TRUTH ({FLY})"]
    stats = {re.sub(r"_[\d_-]+", "", file.name) for file in (season.last / "stats").iterdir()}
    assert stats == {"trace.txt", "timeline.html", "report.html", "dag.dot", "versions.yml"}
    assert sha256(season.kept_copy("week1", "finder", FLY)) == finders_checksum
    assert not season.kept_copy("week1", "finder", FLY).is_symlink()
    for method in ("squares", "diagonals", "clusters"):
        for plot in (f"{FLY}_{method}.svg", f"{FLY}_{method}.png"):
            assert (season.last / FLY / plot).read_bytes() == (
                season.last / "report/plots" / plot
            ).read_bytes()


def a_challenge_is_added(season):
    """One file comes again, one is broken beside a sound one, and a new team sends another's values."""
    season.upload("finder", FLY, noise=0.1)
    season.upload("finder", BUG, noise=0.5)
    sound = season.upload("Team Two", BUG, noise=0.1)
    season.save("Team Two", f"{FLY}.txt.gz", sound.read_bytes())
    copied = season.expected.standing["finder", FLY]
    season.save("copycat", f"{FLY}.txt", text_of(copied))
    season.expected.standing["copycat", FLY] = copied
    summary = season.run("week2", participants=season.table_of_folders("finder", "Team Two", "copycat"))

    assert season.copies_in_last_run() == [
        f"{slug('Team Two')}/{BUG}.txt.gz",
        f"copycat/{FLY}.txt",
        f"finder/{BUG}.txt.gz",
    ]
    assert f"'copycat' and 'finder' have identical predictions on {FLY}" in summary
    same_as = {row["participant_id"]: row["same_as"] for row in season.ledger() if row["same_as"]}
    assert same_as == {"copycat": "finder", "finder": "copycat"}
    assert "not entered" not in summary
    message = season.message("Team Two")
    assert f"Your earlier scores on {FLY} still stand." in message
    assert re.search(rf"Not accepted:\n  - {FLY}: .*{BUG}", message)


def a_week_of_refusals(season):
    """The only upload is a web page, and a team leaves."""
    page = season.save("finder", "entry.zip", b"<!DOCTYPE html>\n<html><body>Sign in</body></html>\n")
    season.expected.withdraw("quitter")
    summary = season.run("week3", participants=season.table({"finder": page}), withdraw="quitter")

    assert "Withdrawn: quitter" in summary
    assert "web page" in season.message("finder")
    assert "web page" in (season.last / "report/entries.tsv").read_text()
    assert_holds_none_of(season.last, ["quitter"])


def a_half_published_week_is_no_start(season):
    partial = shutil.copytree(season.last, season.folder / "partial")
    (partial / FLY / "replicates.json").unlink()
    with pytest.raises(StoppedError, match="Give the outdir of the last finished run"):
        season.run("never", assess_dir=partial)


def a_team_improves_and_another_is_renamed(season):
    earlier_prauc = season.expected.scores("leaderboard")["Team Two", FLY]["prauc"]
    season.upload("Team Two", FLY, noise=0.02)
    season.expected.standing["honest", FLY] = season.expected.standing["copycat", FLY]
    season.expected.withdraw("copycat")
    table = season.table({"Team Two": "Team Two", "honest": season.home / "week2/report/submissions/copycat"})
    summary = season.run("week4", participants=table, withdraw="copycat")

    assert re.search(rf"Team Two, {FLY}: prauc \S+ \(was {earlier_prauc:.4f}\)", summary)
    assert f"was {earlier_prauc:.4f}" in season.message("Team Two")
    assert f"Earlier scores kept:\n  Team Two: {BUG}\n" in summary


def a_team_goes_back_while_a_file_is_lost(season):
    season.expected.standing["Team Two", FLY] = predictions(FLY, noise=0.4)
    lost = season.kept_copy("week2", "finder", BUG)
    elsewhere = lost.rename(season.folder / "mislaid")
    table = season.table({"Team Two": season.kept_copy("week1", "Team Two", FLY)})
    summary = season.run("week5", participants=table)
    elsewhere.rename(lost)

    assert summary.count("has gone") == 1
    assert f"The standing file of 'finder' on {BUG} has gone" in summary
    own = [row for row in season.ledger() if (row["participant_id"], row["challenge"]) == ("Team Two", FLY)]
    assert [(row["run"], row["status"], row["standing"]) for row in own] == [
        ("1", "ok", "no"),
        ("2", "corrupted", "no"),
        ("4", "ok", "no"),
        ("5", "ok", "yes"),
    ]
    assert own[0]["sha256"] == own[3]["sha256"]


def a_truth_is_corrected(season):
    """A run that skips the challenge stops. Scoring that one again carries the other on."""
    truth = season.expected.gold / BUG / "ground_truth/csRNA-test.txt.gz"
    counts = oracle.read_vector(truth).astype(int)
    counts[counts == 2] = 0
    truth.write_bytes(gzip.compress("".join(f"{count}\n" for count in counts).encode()))
    table = season.table({"finder": season.kept_copy("week1", "finder", FLY)})
    with pytest.raises(StoppedError, match=f"{BUG} differs in truth"):
        season.run("never", participants=table, challenges_ids=FLY)

    season.run("corrected", rescore=season.last, challenges_ids=BUG)
    assert season.copies_in_last_run() == []


def an_entry_comes_through_openebench(season):
    """Its sender gets the whole outdir, although the organiser's private one was the assess_dir."""
    private = [row["sha256"] for row in season.ledger() if row["sha256"]]
    before = season.last
    outdir = season.home / "handed_back"
    upload = season.upload("visitor", FLY, noise=0.3)
    season.run(outdir.name, input=upload, participant_id="visitor", challenges_ids=FLY, results_dir=outdir)

    assert_holds_none_of(outdir, [*private, "week1", "week2", "week4", "identical"])
    assert "results for visitor" in (outdir / "report/message.txt").read_text()
    season.expected.check_second_half_is_hidden(outdir / "for_publication")
    season.expected.withdraw("visitor")
    season.last = before


def the_final(season):
    """All the season's folders have moved, and one standing file has moved apart from them."""
    last_name = season.last.name
    season.home = season.home.rename(season.folder / "moved")
    season.kept_copy("week5", "Team Two", FLY).rename(season.uploads / "upload 17")
    final = {"rescore": season.home / last_name, "phase": "final", "analyse": True}
    with pytest.raises(StoppedError, match=r"has gone.* give its folder as --uploads"):
        season.run("never", **final)

    season.expected.phase = "final"
    season.run_in_containers("final", uploads=season.uploads, **final)
    assert season.copies_in_last_run() == [f"{slug('Team Two')}/{FLY}.txt.gz"]
    message = season.message("Team Two")
    assert re.search(rf"run 4, \S+ {FLY}: .* \(leaderboard phase\); replaced", message)
    assert re.search(rf"run 5, \S+ {FLY}: .* \(leaderboard phase\); scored again later", message)
    assert re.search(rf"run 7, \S+ {FLY}: .* \(final phase\); stands", message)
    other_half = {
        (row["participant_id"], row["challenge"]): float(row["prauc"])
        for row in rows(season.last / "for_publication/robustness.tsv")
        if row["view"] == "other_half" and row["prauc"]
    }
    first_half = {key: metrics["prauc"] for key, metrics in season.expected.scores("leaderboard").items()}
    assert other_half == oracle.close_to(first_half)


def official_results(outdir):
    """The official rows of the public leaderboard without their late mark, and the analysis's tables."""
    table = rows(outdir / "for_publication/leaderboard.tsv")
    official = [row for row in table if row.pop("late", "no") == "no"]
    return official, [(outdir / "for_publication" / name).read_text() for name in ANALYSIS_TABLES]


def latecomers(season):
    """One copies the truth, and stays late when all are scored again. Another joins the deposit alone."""
    official = official_results(season.last)
    sound_file = season.kept_copy("week1", "finder", FLY)
    with pytest.raises(StoppedError, match="may not take the name of the official entry 'finder'"):
        season.run("never", participants=season.table({"finder": sound_file}))

    for challenge in (FLY, BUG):
        counts = oracle.read_vector(season.expected.gold / challenge / "ground_truth/csRNA-test.txt.gz")
        season.upload_values("champion", challenge, (counts / counts.max()).round(5))
    season.expected.late.add("champion")
    summary = season.run("late1", participants=season.table_of_folders("champion"))
    assert "champion (late)" in summary
    assert "overall: rank 1 of 4" in summary
    assert "marked as late" in season.message("champion")
    assert official_results(season.last) == official

    season.run("again", rescore=season.last, analyse=True)
    assert official_results(season.last) == official

    deposit = shutil.copytree(season.last / "for_publication", season.folder / "deposit")
    season.upload("straggler", FLY, noise=0.05)
    season.expected.late.add("straggler")
    season.run("late2", participants=season.table_of_folders("straggler"), assess_dir=deposit)
    assert official_results(season.last) == official


def a_forgotten_team_changes_the_official_results(season):
    season.upload("forgotten", FLY, noise=0.03)
    summary = season.run("amended", participants=season.table_of_folders("forgotten"), late=False)
    assert "the stored analysis is dropped" in summary
    assert not (season.last / "for_publication/robustness.tsv").exists()


def test_a_season(apptainer, tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    season = Organiser(tmp_path)
    first_week(season)
    a_challenge_is_added(season)
    a_week_of_refusals(season)
    a_half_published_week_is_no_start(season)
    a_team_improves_and_another_is_renamed(season)
    a_team_goes_back_while_a_file_is_lost(season)
    a_truth_is_corrected(season)
    an_entry_comes_through_openebench(season)
    the_final(season)
    latecomers(season)
    a_forgotten_team_changes_the_official_results(season)

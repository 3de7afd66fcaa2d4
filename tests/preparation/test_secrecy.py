"""No challenge publishes a secret truth, and none replaces another unasked."""

import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from challenge import lab, naive
from epic_bench import api
from epic_bench.errors import InputError
from epic_bench.preparation import placing
from epic_bench.preparation.writer import Draft

OTHER_CONTIGS = ["chr2"]


def prepare_split(folder, challenge_id="lab", **choices):
    return lab.prepare(folder, challenge_id, secret_output=folder / "secret", **choices)


def both_folders(folder):
    return naive.snapshot(folder / "ref"), naive.snapshot(folder / "secret")


def write_fasta(path, contigs):
    path.write_text("".join(f">{name}\n{letters}\n" for name, letters in contigs.items()))
    return path


@pytest.fixture
def split(tmp_path):
    """A folder with the challenge `lab` in `ref`, and its truth in `secret`."""
    prepare_split(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    ("challenge_id", "output", "secret_output", "message"),
    [
        pytest.param("lab", "ref", None, "keeps its truth elsewhere.*secret_output", id="no secret folder"),
        pytest.param("lab", "ref", "ref", "keeps its truth elsewhere", id="the public folder twice"),
        pytest.param("lab", "secret", None, "holds the secret truth", id="only the secret folder"),
        pytest.param("lab", "secret", "ref", "holds the secret truth", id="swapped"),
        pytest.param("new", "secret", "ref", "public files of lab.* swapped", id="swapped for a new id"),
        pytest.param("lab", "ref", "ref/lab/secret", "inside the public", id="one inside the other"),
    ],
)
def test_public_and_secret_folders_are_not_mixed(split, challenge_id, output, secret_output, message):
    before = both_folders(split)
    folders = {"output": split / output, "secret_output": secret_output and split / secret_output}
    with pytest.raises(InputError, match=message):
        lab.prepare(split, challenge_id, overwrite=True, **folders)
    assert both_folders(split) == before


def test_a_public_truth_can_be_made_secret(tmp_path):
    lab.prepare(tmp_path)
    prepare_split(tmp_path, overwrite=True)
    assert {path.name for path in (tmp_path / "ref/lab").iterdir()} == {
        "challenge.json",
        "for_participants",
        "genome",
    }


def test_unzipped_train_counts_do_not_stay_public_when_the_test_contigs_change(split, caplog):
    public = split / "ref/lab"
    (public / "for_participants/csRNA-train.txt").write_text("7\n")
    (public / "reads.bam").write_text("mine")
    prepare_split(split, overwrite=True, test_contigs=OTHER_CONTIGS)
    assert not (public / "for_participants/csRNA-train.txt").exists()
    assert (split / "secret/lab/ground_truth/earlier-csRNA-train.txt").read_text() == "7\n"
    assert re.search(r"stay public.*reads\.bam$", caplog.text, re.MULTILINE)


def test_two_files_of_the_user_that_would_get_one_place_are_both_kept(split):
    for folder in ("ref", "secret"):
        (split / folder / "lab/scoring").mkdir(exist_ok=True)
        (split / folder / "lab/scoring/notes.txt").write_text(folder)
    before = both_folders(split)
    with pytest.raises(InputError, match="would get one place"):
        prepare_split(split, overwrite=True)
    assert both_folders(split) == before


def test_a_secret_folder_inside_the_output_is_pointed_out(tmp_path, caplog):
    lab.prepare(tmp_path, secret_output=tmp_path / "ref/secret")
    assert "do not publish all of that" in caplog.text


def test_an_unzipped_truth_follows_the_truth(tmp_path):
    folder = lab.challenge(tmp_path)
    (folder / "ground_truth/csRNA-test.txt").write_text("7\n")
    (folder / "notes.txt").write_text("public")
    prepare_split(tmp_path, overwrite=True)
    assert not (folder / "ground_truth").exists()
    assert (tmp_path / "secret/lab/ground_truth/csRNA-test.txt").read_text() == "7\n"
    assert (folder / "notes.txt").read_text() == "public"


def test_a_holdout_replaces_no_half_of_a_split_challenge(split):
    copy = shutil.copytree(split / "ref/lab", split / "download/lab")
    before = both_folders(split)
    with pytest.raises(InputError, match="holds the secret truth"):
        api.holdout(copy, split / "secret", overwrite=True)
    with pytest.raises(InputError, match="keeps its truth elsewhere"):
        api.holdout(copy, split / "ref", overwrite=True)
    assert both_folders(split) == before


@pytest.mark.parametrize(
    ("is_secret", "test_contigs", "message"),
    [
        pytest.param(True, OTHER_CONTIGS, "train contigs chr10, chr1 of new", id="it trains on the truth"),
        pytest.param(
            False, lab.TEST_CONTIGS, "test contigs chr10, chr1 of new", id="its own truth is public"
        ),
        pytest.param(
            True, [*lab.TEST_CONTIGS, "chrX"], "train contigs chrX of lab", id="its truth is public already"
        ),
    ],
)
def test_neighbours_do_not_show_each_others_truth(split, is_secret, test_contigs, message):
    before = both_folders(split)
    make = prepare_split if is_secret else lab.prepare
    with pytest.raises(InputError, match=f"would show the secret truth.*{message}"):
        make(split, "new", test_contigs=test_contigs, as_given=True)
    assert both_folders(split) == before


def test_a_neighbour_with_a_public_truth_shows_its_test_part_too(tmp_path):
    lab.prepare(tmp_path)
    with pytest.raises(InputError, match="test contigs chr10, chr1 of lab, whose reads are public"):
        prepare_split(tmp_path, "new")


def test_the_sequence_decides_and_not_its_name_or_case(split):
    renamed = {f"NC_{name}": letters.lower() for name, letters in lab.GENOME.items()}
    reads = {(f"NC_{contig}", *place): count for (contig, *place), count in lab.reads(1).items()}
    with pytest.raises(InputError, match=r"NC_chr10, NC_chr1 of new.* test contigs chr10, chr1 of lab"):
        prepare_split(
            split,
            "new",
            genome=write_fasta(split / "renamed.fa", renamed),
            both=lab.write_bed6(split / "renamed.bed", reads),
            test_contigs=["NC_chr2"],
            whitelist=None,
        )


def test_a_hard_masked_contig_is_the_same_sequence(split):
    masked = {name: re.sub("[a-z]", "N", letters) for name, letters in lab.GENOME.items()}
    genome = write_fasta(split / "masked.fa", masked)
    with pytest.raises(InputError, match="train contigs chr10, chr1 of new"):
        prepare_split(split, "new", genome=genome, test_contigs=OTHER_CONTIGS)
    prepare_split(split, "new", genome=genome)
    assert naive.sites(split / "ref/new") == naive.sites(split / "ref/lab")


def test_names_decide_if_the_neighbour_has_no_genome(split):
    shutil.rmtree(split / "ref/lab/genome")
    with pytest.raises(InputError, match="train contigs chr10, chr1 of new"):
        prepare_split(split, "new", test_contigs=OTHER_CONTIGS)


def test_another_genome_may_have_the_same_names_and_lengths(split):
    other_species = {name: letters[::-1] for name, letters in lab.GENOME.items()}
    genome = write_fasta(split / "other.fa", other_species)
    prepare_split(split, "new", genome=genome, test_contigs=OTHER_CONTIGS, as_given=True)
    assert {site[0] for site in naive.sites(split / "ref/new")} == set(OTHER_CONTIGS)


def test_neighbours_may_share_their_test_contigs_even_if_one_has_a_copy(tmp_path):
    genome = write_fasta(tmp_path / "twice.fa", lab.GENOME | {"copy": lab.GENOME["chr1"]})
    for challenge_id in ("one", "two"):
        prepare_split(tmp_path, challenge_id, genome=genome, whitelist=None)
    assert naive.sites(tmp_path / "ref/one") == naive.sites(tmp_path / "ref/two")


def test_a_copy_does_not_excuse_a_renamed_test_contig(tmp_path):
    contigs = lab.GENOME | {"copy": lab.GENOME["chr1"]}
    prepare_split(tmp_path, genome=write_fasta(tmp_path / "twice.fa", contigs), whitelist=None)
    contigs["renamed"] = contigs.pop("chr1")
    renamed = write_fasta(tmp_path / "renamed.fa", contigs)
    with pytest.raises(InputError, match=r"train contigs renamed of new.* test contigs chr1 of lab"):
        prepare_split(tmp_path, "new", genome=renamed, test_contigs=["chr10"], whitelist=None)


def test_bases_that_the_neighbour_does_not_score_are_free(split):
    unscored_by_lab = [(contig, 130, 150) for contig in lab.LENGTHS]
    whitelist = naive.write_table(split / "gaps.bed", unscored_by_lab)
    prepare_split(split, "new", whitelist=whitelist, test_contigs=OTHER_CONTIGS, as_given=True)
    assert naive.template_rows(split / "ref/new") == [("chr2", 130, 150, "+"), ("chr2", 130, 150, "-")]


def test_a_holdout_does_not_show_a_neighbours_truth(split):
    lab.prepare(split, "new", output=split / "elsewhere", test_contigs=OTHER_CONTIGS)
    with pytest.raises(InputError, match="new would show the secret truth of its neighbour lab"):
        api.holdout(split / "elsewhere/new", split / "ref", contigs="chrX")


@pytest.fixture
def meanwhile(monkeypatch):
    """Takes a function, which runs once when the next challenge has been written but is not yet in place."""
    write_settings = Draft.write_settings

    def schedule(other_run):
        def write_and_run(draft, settings):
            monkeypatch.setattr(Draft, "write_settings", write_settings)
            write_settings(draft, settings)
            # Another thread has its own record of the files that it has read, as another process would.
            with ThreadPoolExecutor(1) as thread:
                thread.submit(other_run).result()

        monkeypatch.setattr(Draft, "write_settings", write_and_run)

    return schedule


def test_of_two_runs_with_one_id_the_later_to_end_is_refused(tmp_path, meanwhile):
    meanwhile(lambda: lab.prepare(tmp_path, test_contigs=OTHER_CONTIGS))
    with pytest.raises(InputError, match="lab exists"):
        lab.prepare(tmp_path)
    assert {site[0] for site in naive.sites(tmp_path / "ref/lab")} == set(OTHER_CONTIGS)
    assert {path.name for path in (tmp_path / "ref").iterdir()} == {"genome_metrics.json", "lab"}


def test_a_neighbour_that_arrives_meanwhile_is_checked(tmp_path, meanwhile):
    meanwhile(lambda: prepare_split(tmp_path, "new", test_contigs=OTHER_CONTIGS))
    with pytest.raises(InputError, match="would show the secret truth"):
        prepare_split(tmp_path)


def test_two_runs_with_two_ids_are_both_listed(tmp_path, meanwhile):
    lab.prepare(tmp_path, "first")
    meanwhile(lambda: lab.prepare(tmp_path, "second"))
    lab.prepare(tmp_path, "third")
    listed = json.loads((tmp_path / "ref/genome_metrics.json").read_text())["assemblies"]
    assert list(listed) == ["first", "second", "third"]


def test_a_run_waits_for_the_one_that_is_putting_its_challenge_in_place(tmp_path, monkeypatch):
    lock = tmp_path / "ref" / placing.LOCK_NAME
    lock.mkdir(parents=True)

    def let_the_other_run_end(seconds):
        (tmp_path / "ref/lab").mkdir()
        lock.rmdir()

    monkeypatch.setattr(placing.time, "sleep", let_the_other_run_end)
    with pytest.raises(InputError, match="lab exists"):
        lab.prepare(tmp_path)


def test_the_lock_of_a_killed_run_is_taken_over(tmp_path, monkeypatch):
    monkeypatch.setattr(placing, "LOCK_SECONDS", 0.1)
    (tmp_path / "ref" / placing.LOCK_NAME).mkdir(parents=True)
    lab.prepare(tmp_path)
    assert {path.name for path in (tmp_path / "ref").iterdir()} == {"genome_metrics.json", "lab"}

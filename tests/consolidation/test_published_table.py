"""`compare --against` a table of scores."""

import pytest
from click.testing import CliRunner

from epic_bench import api
from epic_bench.cli import main
from epic_bench.consolidation.published_table import read_score_table
from epic_bench.errors import InputError
from places import TEST_DATA

FLY = TEST_DATA / "toyFly"
ENTRY = TEST_DATA / "entries/noisy-net/toyFly.txt.gz"
HEADING = "participant_id,prauc,spearman,challenge"


@pytest.fixture
def scores(tmp_path):
    return tmp_path / "scores.csv"


def printed_against(scores):
    """What `compare` prints for the entry against this table."""
    arguments = ["compare", ENTRY, "--challenge", FLY, "--against", scores, "--phase", "final"]
    return CliRunner().invoke(main, [str(each) for each in arguments]).output


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("participant_id\tprauc\tspearman\nbest\t0.99\t0.9\nworst\t0.001\t-0.5\n", id="plain"),
        pytest.param(
            "Results;;;\r\nSpearman;Participant ID;PRAUC;Challenge\r\n"
            "0,9;best;0,99;toyfly\r\n\r\n-0,5;worst;1e-3;toyFly\r\n",
            id="from a spreadsheet",
        ),
        pytest.param(
            "species,participant_id,prauc,spearman\n"
            "toyFly,best,.99,.9\ntoyFly,baseline:hexamer,.9,.9\ntoyFly,worst,0,0\n",
            id="with a baseline",
        ),
    ],
)
def test_a_table_gives_a_rank_without_a_range(scores, text):
    scores.write_text(text)
    ending = "; rank 2 of 3\n  The published scores have no intervals, so the ranks have no ranges.\n"
    assert ending in printed_against(scores)


def test_a_challenge_that_was_not_entered_is_named(scores):
    scores.write_text(f"{HEADING}\na,0.2,0.5,toyFly\na,0.2,0.5,toyFly2\n")
    assert "rank 2 of 2, having entered 1 of 2 challenges (not toyFly2)" in printed_against(scores)


def test_only_epics_own_ids_lose_their_tissue(scores):
    scores.write_text(f"{HEADING}\na,0.2,0.5,ASM119413v2-Kidney\na,0.2,0.5,mouse-Kidney\n")
    assert read_score_table(scores, ["ASM119413v2", "mouse"]).challenges == ["ASM119413v2", "mouse-Kidney"]


def test_a_tables_other_species_is_not_taken_for_this_one(scores):
    scores.write_text("participant_id,prauc,spearman,challenge_id\na,0,0,moth\n")
    with pytest.raises(InputError, match="are for moth, not toyFly"):
        api.compare(ENTRY, FLY, against=scores, phase="final")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,28.3,0.5,toyFly", "line 2: prauc is '28.3', but must be a number from -1 to 1"),
        ("a,0.2,nan,toyFly", "spearman is 'nan'"),
        ("a,0.2,0.5,toyFly\na,0.1,0.5,toyFly", "line 3: keep one row for 'a'"),
        ("a,0.2,0.5,toyFly\nTotal,0.2,0.5,toyFly", "line 3: 'Total' looks like a summary"),
        ("a,0.2,0.5,toyFly\nAVERAGE:,0.3,0.3,toyFly", "line 3: 'AVERAGE:' looks like a summary"),
        ("a,0.2,0.5,toyFly\na,0.2,0.5,Mean", "line 3: 'Mean' looks like a summary"),
        ("a,0.2,0.5,", "needs a participant_id and, among several species, a challenge"),
        ("a,0.2,0.5,../up", "is no challenge's id"),
        ("a,0.2,0.5,toyFly\nb,0.2,0.5,toy_Fly", "has both toy_Fly and toyFly, with no team in common"),
    ],
)
def test_a_doubtful_table_is_refused(scores, rows, message):
    scores.write_text(f"{HEADING}\n{rows}\n")
    with pytest.raises(InputError, match=message):
        api.compare(ENTRY, FLY, against=scores, phase="final")


def test_a_stated_kind_overrules_the_doubts(scores):
    rows = ["Mean,0.2,0.5,toyFly,Participant", "b,0.2,0.5,toy_Fly,participant", "c,0.1,0.1,toyFly,Baseline"]
    scores.write_text("\n".join([f"{HEADING},kind", *rows]))
    histories = read_score_table(scores, ["toyFly"]).histories
    assert list(histories["toyFly"].participants) == ["Mean"]
    assert list(histories["toy_Fly"].participants) == ["b"]

import pytest

from epic_bench.challenge.folder import Challenge, Settings
from epic_bench.errors import InputError
from places import TEST_DATA


@pytest.fixture
def settings(tmp_path):
    """Reads the settings of a challenge whose `challenge.json` has this text, or is missing for None."""

    def read(text, challenge_id="mine"):
        folder = tmp_path / challenge_id
        folder.mkdir()
        if text is not None:
            (folder / "challenge.json").write_text(text, encoding="utf-8")
        return Challenge.at(folder).settings

    return read


def test_without_a_file_epics_assemblies_are_known_and_others_take_their_id(settings):
    assert settings(None, "Ofas_2.0") == Settings("oncopeltus_fasciatus", "embryo", 0)
    assert settings(None, "mine") == Settings("mine", "unknown", 0)


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(
            '{"version": 1, "species": "fly", "cell_type": "S2", "real_test_length": 40}', id="clean"
        ),
        pytest.param(
            '\ufeff{"Species": " fly ",\r\n"cellType": "S2", "real test length": 40.0, "id": null}',
            id="typed by hand",
        ),
    ],
)
def test_settings_as_people_type_them(settings, caplog, text):
    read = settings(text)
    assert read == Settings("fly", "S2", 40)
    assert type(read.real_test_length) is int
    assert not caplog.text


def test_an_unknown_key_is_named(settings, caplog):
    assert settings('{"tissue": "wing"}').cell_type == "unknown"
    assert "'tissue' is ignored" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        pytest.param('{"species": "fly",}', "not JSON.* line 1", id="a comma too many"),
        pytest.param("[]", "Expected `object`", id="a list"),
        pytest.param('{"version": 2}', "value 2 - at `..version`", id="a later version"),
        pytest.param('{"species": 7227}', "got `int` - at `..species`", id="a number as species"),
    ],
)
def test_bad_settings_are_refused(settings, text, message):
    with pytest.raises(InputError, match=message):
        settings(text)


@pytest.mark.parametrize("length", ["-1", "1.5", '"9"', "true", "NaN", "1e999"])
def test_a_length_that_is_no_count_is_refused(settings, length):
    with pytest.raises(InputError, match="real_test_length"):
        settings(f'{{"real_test_length": {length}}}')


@pytest.mark.parametrize(
    "folder", [TEST_DATA, TEST_DATA / "toyfli"], ids=["all challenges", "a misspelled id"]
)
def test_a_wrong_folder_lists_the_challenges_at_hand(folder):
    with pytest.raises(InputError, match=r"are: toyBug_2\.0, toyFly"):
        Challenge.at(folder)


def test_the_id_is_the_folders_name_however_it_is_reached(monkeypatch):
    monkeypatch.chdir(TEST_DATA / "toyBug_2.0" / "genome")
    assert Challenge.at("..").id == "toyBug_2.0"

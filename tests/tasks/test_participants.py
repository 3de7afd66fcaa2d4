"""The CSV of many entries, in the forms in which people save it."""

import pytest

from epic_bench.errors import InputError
from epic_bench.tasks.participants import read_participants

HEADER = "participant_id,input\n"
ENTRIES = [("Müller, lab", "runs/a b.zip"), ("007", "/models/v1.5.sif")]
CLEAN = f'{HEADER}"Müller, lab",runs/a b.zip\n007,/models/v1.5.sif\n'
_, FIRST, SECOND = CLEAN.splitlines()

# The same two entries, by the way in which they were saved.
SAVED = {
    "clean": CLEAN,
    "Excel's UTF-8": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "semicolons": "sep=;\nparticipant_id;input\nMüller, lab;runs/a b.zip\n007;/models/v1.5.sif\n",
    "all quoted": '"participant_id";"input"\n"Müller, lab";"runs/a b.zip"\n"007";"/models/v1.5.sif"\n',
    "tabs": "participant_id\tinput\nMüller, lab\truns/a b.zip\n007\t/models/v1.5.sif\n",
    "typed header": CLEAN.replace(HEADER, "Participant ID, INPUT\n"),
    "padded": f'{HEADER} "Müller, lab" , runs/a b.zip\n007\xa0,/models/v1.5.sif \n',
    "title and empty rows": f"Entries of 2026,\n,\n{HEADER}\n{FIRST}\n,\n{SECOND}\n\n,\n",
    "empty columns": f",participant_id,input,,\n,{FIRST},,\n,{SECOND},,\n",
    "notes of two lines": f'participant_id,input,notes\n{FIRST},"one\n""two"""\n{SECOND}\n',
    "joined files": f"{HEADER}{FIRST}\n\ufeffInput,Participant_ID\n/models/v1.5.sif,007\n",
    "decomposed accent": CLEAN.replace("ü", "u\u0308"),
    "zero-width space": CLEAN.replace("007", "007\u200b"),
}
# A table's text and a pattern of its message, by what is wrong with it.
FAULTS = {
    "empty": ("", "no row names the columns participant_id and input"),
    "no header": ("a,x\nb,y\n", "no row names the columns"),
    "a column twice": ("participant_id,input,input\na,x,y\n", "once each"),
    "no entry": (HEADER, "1 to 1000 entries, but lists 0"),
    "a bare comma": (f"{HEADER}Müller, lab,x\n", "line 2: it has more cells than the header.*','"),
    "a name twice": (f"{HEADER}a,x\n\na,y\n", "line 4: 'a' is on line 2 too"),
    "a name in two spellings": (f"{HEADER}ü,x\nu\u0308,y\n", "line 3: 'ü' is on line 2 too"),
    "no name": (f"{HEADER},x\n", "line 2: its participant_id is empty"),
    "a name of two lines": (f'{HEADER}"a\nb",x\n', "line 2: its participant_id holds a tab, a line break"),
    "an entry above the header": (
        f"a,x\n{HEADER}z,y\n",
        "line 1: this looks like an entry, but is above the header on line 2",
    ),
    "an open quote": ('participant_id,input,notes\na,x,"best\nb,y,\n', "line 2: a double quote is left open"),
    "two open quotes": (
        'participant_id,input,notes\na,x,"best\nb,y,"worst\nc,z,\n',
        "line 2: a double quote is left open",
    ),
}


@pytest.fixture
def read(tmp_path):
    def saved_and_read(text, encoding="utf-8"):
        (tmp_path / "entries.csv").write_bytes(text.encode(encoding))
        return list(read_participants(tmp_path / "entries.csv").items())

    return saved_and_read


@pytest.mark.parametrize("form", SAVED)
def test_every_way_of_saving_gives_the_same_entries(read, form):
    assert read(SAVED[form]) == ENTRIES


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_named(read, fault):
    text, message = FAULTS[fault]
    with pytest.raises(InputError, match=f"entries.csv.*{message}"):
        read(text)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_another_encoding_is_named(read, encoding):
    with pytest.raises(InputError, match="Save it as UTF-8"):
        read(CLEAN, encoding)


def test_a_table_past_a_limit_is_refused(read):
    rows = [f"team{number},x\n" for number in range(1001)]
    assert len(read(HEADER + "".join(rows[:1000]))) == 1000
    with pytest.raises(InputError, match="but lists 1001"):
        read(HEADER + "".join(rows))
    with pytest.raises(InputError, match="longer than 200 characters"):
        read(f"{HEADER}{'n' * 201},x\n")
    with pytest.raises(InputError, match="longer than the limit"):
        read(CLEAN + " " * 10**7)


def test_a_path_keeps_its_spelling(read):
    with_decomposed_accent = "mu\u0308ller.zip"
    assert read(f"{HEADER}a,{with_decomposed_accent}\n") == [("a", with_decomposed_accent)]

import pytest

from epic_bench.errors import InputError
from epic_bench.tasks.participants import read_participants

HEADER = "participant_id,input\n"
ENTRIES = [("Müller, lab", "runs/a b.zip"), ("007", "/models/v1.5.sif")]
CLEAN = f'{HEADER}"Müller, lab",runs/a b.zip\n007,/models/v1.5.sif\n'
FIRST, SECOND = CLEAN.splitlines()[1:]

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
FAULTS = {
    "": "no row names the columns participant_id and input",
    "a,x\nb,y\n": "no row names the columns",
    "participant_id,input,input\na,x,y\n": "once each",
    HEADER: "1 to 1000 entries, but lists 0",
    f"{HEADER}Müller, lab,x\n": "line 2: it has more cells than the header.*','",
    f"{HEADER}a,x\n\na,y\n": "line 4: 'a' is on line 2 too",
    f"{HEADER}ü,x\nu\u0308,y\n": "line 3: 'ü' is on line 2 too",
    f"{HEADER},x\n": "line 2: its participant_id is empty",
    f'{HEADER}"a\nb",x\n': "line 2: its participant_id holds a tab, a line break",
    f"a,x\n{HEADER}z,y\n": "line 1: this looks like an entry, but is above the header on line 2",
    'participant_id,input,notes\na,x,"best\nb,y,\n': "line 2: a double quote is left open",
    'participant_id,input,notes\na,x,"best\nb,y,"worst\nc,z,\n': "line 2: a double quote is left open",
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


@pytest.mark.parametrize("text", FAULTS)
def test_a_fault_is_named(read, text):
    with pytest.raises(InputError, match=f"entries.csv.*{FAULTS[text]}"):
        read(text)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_another_encoding_is_named(read, encoding):
    with pytest.raises(InputError, match="Save it as UTF-8"):
        read(CLEAN, encoding)


def test_limits(read):
    rows = [f"team{number},x\n" for number in range(1001)]
    assert len(read(HEADER + "".join(rows[:1000]))) == 1000
    with pytest.raises(InputError, match="but lists 1001"):
        read(HEADER + "".join(rows))
    with pytest.raises(InputError, match="longer than 200 characters"):
        read(f"{HEADER}{'n' * 201},x\n")
    with pytest.raises(InputError, match="longer than the limit"):
        read(CLEAN + " " * 10**7)


def test_a_path_keeps_its_spelling(read):
    assert read(f"{HEADER}a,mu\u0308ller.zip\n")[0][1] == "mu\u0308ller.zip"

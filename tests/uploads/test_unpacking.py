"""Finding a challenge's file in a folder, a tar or a zip, whatever else it holds or lacks."""

import gzip
import io
import lzma
import random
import stat
import tarfile
import zipfile

import pytest

from epic_bench.errors import InputError
from epic_bench.storage import archives
from epic_bench.uploads import unpacking
from epic_bench.uploads.unpacking import AbsentError, choose_file, find_vector
from saved import room_for

CHALLENGE = "Ofas_2.0"
NAME = "Ofas_2.0.txt.gz"
VECTOR = gzip.compress(b"".join(b"0.%05d\n" % (n * 7919 % 100_000) for n in range(300)), mtime=0)
OTHER = gzip.compress(b"0\n" * 300, mtime=0)
TARS = {"tar": "w", "tgz": "w:gz", "tar.bz2": "w:bz2", "tar.xz": "w:xz"}
ZIPS = {"zip": zipfile.ZIP_DEFLATED, "bz2.zip": zipfile.ZIP_BZIP2, "lzma.zip": zipfile.ZIP_LZMA}
ARCHIVES = [*TARS, *ZIPS]


def write_folder(path, members):
    path.mkdir()
    for name, content in members.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(content)


def write_zip(path, members, method):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            info = zipfile.ZipInfo(name)
            unix_mode = stat.S_IFLNK if isinstance(content, str) else stat.S_IFREG
            info.external_attr = unix_mode << 16
            archive.writestr(info, content, method)


def write_tar(path, members, mode):
    with tarfile.open(path, mode) as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            if isinstance(content, str):
                info.type = tarfile.SYMTYPE
                info.linkname = content
                archive.addfile(info)
            else:
                info.size = len(content)
                archive.addfile(info, io.BytesIO(content))


@pytest.fixture
def pack(tmp_path):
    """Makes a folder or an archive. A member's content is bytes, or the text of a symbolic link."""

    def packed(kind, members):
        path = tmp_path / f"entry.{kind}"
        if kind == "folder":
            write_folder(path, members)
        elif kind in ZIPS:
            write_zip(path, members, ZIPS[kind])
        else:
            write_tar(path, members, TARS[kind])
        return path

    return packed


@pytest.fixture
def find(tmp_path):
    """Looks for the challenge's vector in what was sent, and returns its name and its bytes."""
    target = tmp_path / "task" / "vector"
    target.parent.mkdir()

    def found(sent, is_only_challenge=False, **more):
        if sent.is_dir():  # The workflow lists its files.
            names = sorted(file.relative_to(sent).as_posix() for file in sent.rglob("*") if file.is_file())
            name = choose_file(CHALLENGE, names, "The input folder", more.get("others", ()))
            return name, (sent / name).read_bytes()
        target.unlink(missing_ok=True)
        return find_vector(sent, CHALLENGE, is_only_challenge, target, **more), target.read_bytes()

    return found


@pytest.mark.parametrize("kind", ["folder", *ARCHIVES])
def test_the_vector_is_found_among_others(pack, find, kind):
    others = dict.fromkeys([f"._{NAME}", ".DS_Store", "Ofas_2.txt.gz", f"old_{NAME}"], OTHER)
    sent = pack(kind, others | {NAME: VECTOR, "z.txt.gz": OTHER})
    assert find(sent) == (NAME if kind == "folder" else f"{sent.name}:{NAME}", VECTOR)


@pytest.mark.parametrize("kind", ["tar", "zip"])
@pytest.mark.parametrize("name", [f"./{NAME}", f"Ann's run/{NAME}", f"run\\{NAME}", "OFAS_2.0.TXT"])
def test_a_member_may_lie_in_a_folder_and_be_spelled_loosely(pack, find, kind, name):
    sent = pack(kind, {name: VECTOR, f"__MACOSX/run/._{NAME}": OTHER})
    assert find(sent) == (f"entry.{kind}:{name}", VECTOR)


@pytest.mark.parametrize("kind", ARCHIVES)
def test_an_archive_is_known_by_its_content(pack, find, tmp_path, kind):
    assert find(pack(kind, {NAME: VECTOR}).rename(tmp_path / "upload"))[1] == VECTOR


def test_a_lone_vector_needs_its_name_only_among_several_challenges(pack, find):
    folder = pack("folder", {NAME: VECTOR, "mine.gz": OTHER})
    assert find(folder / NAME) == (NAME, VECTOR)
    assert find(folder / "mine.gz", is_only_challenge=True) == ("mine.gz", OTHER)
    with pytest.raises(AbsentError, match=f"mine.gz is one vector, and is not named {NAME}"):
        find(folder / "mine.gz")


@pytest.mark.parametrize("kind", ["folder", "tgz", "zip"])
def test_an_absent_vector_is_told_with_what_is_there(pack, find, kind):
    with pytest.raises(AbsentError, match=rf"has no {NAME}\. It has 'fly.txt.gz'\.$"):
        find(pack(kind, {f"._{NAME}": OTHER, "fly.txt.gz": OTHER}))


@pytest.mark.parametrize(
    ("names", "has_stray_file"),
    [
        pytest.param(
            ["toyFly.txt.gz", "README.txt", "._x.txt.gz", "plot.png"], False, id="another challenge"
        ),
        pytest.param(["ilPloInte3.2.onnx"], False, id="another of EPIC's"),
        pytest.param(["toyFly.txt.gz", "Ofas2.txt.gz"], True, id="a misspelt name"),
    ],
)
def test_a_challenge_that_is_left_out_on_purpose_is_told_from_a_misnamed_file(names, has_stray_file):
    with pytest.raises(AbsentError) as caught:
        choose_file(CHALLENGE, names, "It", others=["toyFly", CHALLENGE])
    assert caught.value.has_stray_file == has_stray_file


@pytest.mark.parametrize("start", [b"<!DOCTYPE html>", b"\r\n<HTML lang=en>"])
def test_a_web_page_that_was_saved_as_a_zip_is_named(find, tmp_path, start):
    sent = tmp_path / "entry.zip"
    sent.write_bytes(start + b"<title>Sign in</title>")
    with pytest.raises(InputError, match=r"entry\.zip: it is a web page") as caught:
        find(sent)
    assert not isinstance(caught.value, AbsentError)


@pytest.mark.parametrize("kind", ["folder", "tgz", "zip"])
def test_two_vectors_are_refused(pack, find, kind):
    with pytest.raises(InputError, match="has both"):
        find(pack(kind, {NAME: VECTOR, "Ofas_2.0.txt": OTHER}))


@pytest.mark.parametrize("kind", ["tar", "zip"])
def test_a_link_in_an_archive_is_not_followed(pack, find, kind):
    with pytest.raises(InputError, match="is a link or a folder"):
        find(pack(kind, {"real": VECTOR, NAME: "real"}))


@pytest.mark.parametrize("kind", ["tar", "zip"])
def test_only_the_target_is_written(pack, find, tmp_path, kind):
    sent = pack(kind, {"../beside": OTHER, str(tmp_path / "absolute"): OTHER, f"../{NAME}": VECTOR})
    assert find(sent)[1] == VECTOR
    assert {path.name for path in tmp_path.rglob("*")} == {sent.name, "task", "vector"}


@pytest.mark.parametrize("kind", ["tgz", "zip"])
def test_limits(pack, find, monkeypatch, kind):
    with pytest.raises(InputError, match="more members than the limit of 1000"):
        find(pack(kind, {NAME: VECTOR} | dict.fromkeys(map(str, range(1000)), b"")))
    monkeypatch.setattr(unpacking, "MAX_UNPACKED_BYTES", len(VECTOR) + 10)
    assert find(pack(kind, {"notes": bytes(10), NAME: VECTOR}))[1] == VECTOR
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        find(pack(kind, {"notes": bytes(11), NAME: VECTOR}))


@pytest.mark.parametrize(
    ("field", "value", "words"),
    [
        pytest.param(8, 1, "has a password", id="the flag for a password"),
        pytest.param(10, 9, "Deflate64", id="the method Deflate64"),
    ],
)
def test_a_sound_zip_that_cannot_be_read_is_not_called_damaged(pack, find, field, value, words):
    sent = pack("zip", {NAME: VECTOR})
    content = bytearray(sent.read_bytes())
    content[content.rindex(b"PK\x01\x02") + field] = value
    sent.write_bytes(content)
    with pytest.raises(InputError, match=words) as caught:
        find(sent)
    assert "damaged" not in str(caught.value)


@pytest.mark.parametrize("kind", ARCHIVES)
def test_a_cut_archive_is_damaged_and_not_merely_incomplete(pack, find, kind):
    """An absent vector only skips its challenge, which would hide a broken upload."""
    sent = pack(kind, {"fly.txt.gz": OTHER, NAME: VECTOR})
    content = sent.read_bytes()
    for length in [100, 512, 1024, 1100, 1600] if kind == "tar" else range(10, len(content), 59):
        sent.write_bytes(content[:length])
        with pytest.raises(InputError, match="cut short or damaged"):
            find(sent)


def test_a_tar_with_a_damaged_header(pack, find):
    sent = pack("tar", {"fly.txt.gz": OTHER, NAME: VECTOR})
    sent.write_bytes(sent.read_bytes().replace(b"Ofas", b"Xfas"))
    with pytest.raises(InputError, match="cut short or damaged"):
        find(sent)


@pytest.mark.parametrize("kind", ARCHIVES[1:])
def test_a_changed_byte_gives_the_right_vector_or_a_message(pack, find, kind):
    sent = pack(kind, {NAME: VECTOR})
    content = sent.read_bytes()
    rng = random.Random(0)
    first_header = range(4, 50)
    some_of_the_data = range(50, len(content), 31)
    last_headers = range(len(content) - 90, len(content))
    for at in {*first_header, *some_of_the_data, *last_headers}:
        sent.write_bytes(content[:at] + bytes([content[at] ^ rng.randrange(1, 256)]) + content[at + 1 :])
        try:
            vector = find(sent)[1]
        except InputError:
            continue
        assert vector == VECTOR


def test_a_full_disk_is_not_blamed_on_the_archive(pack, find, tmp_path):
    sent = pack("tar", {NAME: VECTOR})
    with room_for(100), pytest.raises(OSError, match=f"copy of {NAME} could not be written"):
        find(sent)
    assert not list((tmp_path / "task").iterdir())


BY_PATH = [
    "Ofas_2.0.predictions.alpha0.65.txt.gz",
    "Ofas_2.0/run1/predictions.txt.gz",
    "out/my_ofas_2.0-v3.txt",
]
DECOYS = [
    "Ofas_2.0/README.txt",
    "Ofas_2.0/model.pt",
    "Ofas_2.0/peaks.bed.gz",
    "Ofas_2.0/._predictions.txt.gz",
    "Ofas_2.0/.ipynb_checkpoints/a.txt.gz",
    "__MACOSX/Ofas_2.0/a.txt.gz",
    "Ofas_2.01.txt.gz",
    "Ofas_2.0.1.txt.gz",
    "xOfas_2.0.txt.gz",
    "trained_on_Ofas_2.0/ilPloInte3.2.txt.gz",
    "predictions.txt.gz",
]


@pytest.mark.parametrize("seed", range(21))
def test_among_any_members_the_one_that_names_the_challenge_is_found(pack, find, monkeypatch, caplog, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(archives, "PIECE_BYTES", rng.choice([50, 700, 1 << 20]))
    kind = ["folder", *ARCHIVES][seed % 8]
    own = rng.choice([*BY_PATH, NAME, f"{'deep/' * 40}{NAME}"])
    vector = rng.randbytes(rng.randrange(3000))
    files = [(name, rng.randbytes(rng.randrange(1100))) for name in rng.sample(DECOYS, rng.randrange(1, 9))]
    if own.endswith(NAME):
        files += [(name, OTHER) for name in BY_PATH]
    files.insert(rng.randint(0, len(files)), (own, vector))
    name, found = find(pack(kind, dict(files)))
    member_name = name.removeprefix(f"entry.{kind}:")
    assert member_name[:150] == own[:150]
    assert found == vector
    assert ("taken by its path" in caplog.text) == (own in BY_PATH)


def test_a_model_is_taken_only_where_there_is_no_submission():
    assert choose_file(CHALLENGE, ["Ofas_2.0.onnx", f"run/{NAME}"], "It") == f"run/{NAME}"
    assert choose_file(CHALLENGE, ["Ofas_2.0/log.txt", "nets/Ofas_2.0.onnx"], "It") == "nets/Ofas_2.0.onnx"


def test_a_path_must_name_one_challenge_and_be_the_only_one_that_does(caplog):
    with pytest.raises(AbsentError, match=r"It has 'Ofas_2.0/README.txt', 'Ofas_2.0/model.pt'"):
        choose_file(CHALLENGE, DECOYS, "It")
    with pytest.raises(InputError, match=r"has both .*alpha0.65.txt.gz' and 'Ofas_2.0/run1"):
        choose_file(CHALLENGE, BY_PATH, "It")
    with pytest.raises(AbsentError):
        choose_file("hg19", ["hg19-chr22.txt.gz"], "It", ["hg19-chr22"])
    assert choose_file("hg19-chr22", ["hg19-chr22.a.txt.gz"], "It", ["hg19"]) == "hg19-chr22.a.txt.gz"
    assert choose_file(CHALLENGE, [f"old/{NAME}", NAME], "It") == NAME
    assert f"and not 'old/{NAME}'" in caplog.text


@pytest.mark.parametrize("kind", ["bz2.zip", "lzma.zip"])
def test_a_tightly_packed_member_is_unpacked_in_pieces(pack, find, monkeypatch, kind):
    sent = pack(kind, {NAME: bytes(4 << 20)})
    with pytest.raises(InputError, match="unpacks to 4,194,304 bytes, past the limit of 100 for each"):
        find(sent, length=300)
    monkeypatch.setattr(archives, "PIECE_BYTES", 1 << 16)
    with archives.zip_members(sent) as (member,):
        sizes = list(map(len, member.pieces()))
    assert sum(sizes) == 4 << 20
    assert max(sizes) == 1 << 16


@pytest.mark.parametrize("kind", [tarfile.GNUTYPE_LONGNAME, tarfile.XHDTYPE, tarfile.XGLTYPE])
@pytest.mark.parametrize("place", ["first", "later", "chained"])
def test_huge_headers_are_refused_unread(find, tmp_path, kind, place):
    header = tarfile.TarInfo("header")
    header.type = kind
    header.size = 0 if place == "chained" else 1 << 32
    before = tarfile.TarInfo("a").tobuf() if place == "later" else b""
    sent = tmp_path / "entry.tgz"
    sent.write_bytes(gzip.compress(before + header.tobuf() * 50 + bytes(1024)))
    with pytest.raises(InputError, match="name or header is past the limit of 16,000 bytes"):
        find(sent)


def test_a_huge_dictionary_or_list_of_members_is_refused(pack, find, monkeypatch):
    monkeypatch.setattr(archives, "MAX_LZMA_BYTES", 10**6)
    for kind in ("tar.xz", "lzma.zip"):
        with pytest.raises(InputError, match="needs more memory to unpack than the limit of 1 MB"):
            find(pack(kind, {NAME: VECTOR}))
    monkeypatch.setattr(archives, "MAX_ZIP_LISTING_BYTES", 1000)
    with pytest.raises(InputError, match="list of members past the limit"):
        find(pack("zip", dict.fromkeys(map(str, range(30)), b"")))


def test_joined_xz_streams_are_one_tar(pack, find):
    sent = pack("tar", {"a": OTHER, NAME: VECTOR})
    tar = sent.read_bytes()
    sent.write_bytes(lzma.compress(tar[:1700], preset=0) + bytes(8) + lzma.compress(tar[1700:], preset=0))
    assert find(sent)[1] == VECTOR

import gzip
import io
import random
import stat
import tarfile
import zipfile

import pytest

from epic_bench.errors import InputError
from epic_bench.submission import unpacking
from epic_bench.submission.unpacking import AbsentError, find_vector

CHALLENGE, NAME = "Ofas_2.0", "Ofas_2.0.txt.gz"
VECTOR = gzip.compress(b"".join(b"0.%05d\n" % (n * 7919 % 100_000) for n in range(300)), mtime=0)
OTHER = gzip.compress(b"0\n" * 300, mtime=0)
TARS = {"tar": "w", "tgz": "w:gz", "tar.bz2": "w:bz2", "tar.xz": "w:xz"}
ARCHIVES = [*TARS, "zip"]


@pytest.fixture
def pack(tmp_path):
    """A member's content is bytes, or the text of a symbolic link."""

    def packed(kind, members):
        path = tmp_path / f"entry.{kind}"
        if kind == "folder":
            path.mkdir()
            for name, content in members.items():
                (path / name).write_bytes(content)
        elif kind == "zip":
            with zipfile.ZipFile(path, "w") as archive:
                for name, content in members.items():
                    info = zipfile.ZipInfo(name)
                    info.external_attr = (stat.S_IFLNK if isinstance(content, str) else stat.S_IFREG) << 16
                    archive.writestr(info, content, zipfile.ZIP_DEFLATED)
        else:
            with tarfile.open(path, TARS[kind]) as archive:
                for name, content in members.items():
                    info = tarfile.TarInfo(name)
                    if isinstance(content, str):
                        info.type, info.linkname, content = tarfile.SYMTYPE, content, b""
                    info.size = len(content)
                    archive.addfile(info, io.BytesIO(content))
        return path

    return packed


@pytest.fixture
def find(tmp_path):
    target = tmp_path / "task" / "vector"
    target.parent.mkdir()

    def found(sent, is_only_challenge=False):
        target.unlink(missing_ok=True)
        return find_vector(sent, CHALLENGE, is_only_challenge, target), target.read_bytes()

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


def test_a_folder_may_link_to_its_vectors(pack, find):
    folder = pack("folder", {"latest": VECTOR})
    (folder / NAME).symlink_to("latest")
    assert find(folder) == (NAME, VECTOR)


def test_a_missing_input_is_the_entrys_fault(find, tmp_path):
    with pytest.raises(InputError, match="typo: there is no such file"):
        find(tmp_path / "typo")


@pytest.mark.parametrize("kind", ["folder", "tgz", "zip"])
def test_an_absent_vector_is_told_with_what_is_there(pack, find, kind):
    with pytest.raises(AbsentError, match=rf"has no {NAME}\. It has 'fly.txt.gz'\.$"):
        find(pack(kind, {f"._{NAME}": OTHER, "fly.txt.gz": OTHER}))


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


@pytest.mark.parametrize(("field", "value", "words"), [(8, 1, "has a password"), (10, 9, "Deflate64")])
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


@pytest.mark.parametrize("kind", ["tgz", "tar.bz2", "tar.xz", "zip"])
def test_a_changed_byte_gives_the_right_vector_or_a_message(pack, find, kind):
    sent = pack(kind, {NAME: VECTOR})
    content, rng = sent.read_bytes(), random.Random(0)
    for at in {*range(4, 50), *range(50, len(content), 31), *range(len(content) - 90, len(content))}:
        sent.write_bytes(content[:at] + bytes([content[at] ^ rng.randrange(1, 256)]) + content[at + 1 :])
        try:
            vector = find(sent)[1]
        except InputError:
            continue
        assert vector == VECTOR


def test_a_full_disk_is_not_blamed_on_the_archive(pack, find, monkeypatch):
    def fill(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(unpacking.shutil, "copyfileobj", fill)
    with pytest.raises(OSError, match="No space"):
        find(pack("tar", {NAME: VECTOR}))

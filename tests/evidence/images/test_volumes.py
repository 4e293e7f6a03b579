"""What lies in a disk: file systems, disks inside them, shadow copies, and volumes that cannot be read."""

import hashlib
import zipfile
from datetime import timedelta

import pytest

from contrail.case import Case
from contrail.evidence.images import layers
from contrail.model.image_options import Encryption, ImageOptions
from contrail.query import disk_page, disk_place
from tests.disks import (
    GONE,
    LIVE,
    TIME,
    InvertedVolume,
    by_id,
    converted,
    disk,
    ext,
    files_of,
    hfs,
    partitioned,
    problems,
    said,
    session,
    volume_of,
    write,
)
from tests.exporting import export

pytestmark = pytest.mark.usefixtures("in_process")
WSL = "Users/zoë/AppData/Local/Packages/Ubuntu/LocalState/ext4.vhdx"
PASSWORD = InvertedVolume.PASSWORD


def in_hex(case, text):
    """Where Hex shows the start of the session of this name, its offset, and the bytes around that."""
    contents, options = case.contents, case.scans.options
    origin = next(contents.items(next(one.ref for one in contents.sessions() if one.name == text))).item.origins[0]
    place = disk_place(contents, contents.file_of(origin).ref, origin)
    if place.encryption is Encryption.UNTRIED:
        place = place.unlocked(options)
    if place.encryption is Encryption.LOCKED_AROUND:
        return place, origin.image_offset, None
    return place, origin.image_offset, disk_page(contents, place, options, origin.image_offset - 100, 200).data


def linux_home():
    return files_of(session(LIVE, "Still here", cwd="/home/dev/app"), home="home/dev")


@pytest.mark.parametrize("kind", ["ext2", "ext4"])
def test_a_volume_without_a_table_cites_its_inode(tmp_path, kind):
    found = export(write(tmp_path, "volume.raw", ext(tmp_path, linux_home(), kind)))

    assert said(found, LIVE) == ["Still here"]
    assert "volume, inode " in by_id(found)[LIVE]["items"][0]["origins"][0]["where"]


def test_hfs_plus_lists_every_folder_with_its_times(tmp_path):
    logs = [session(f"{number:08}{LIVE[8:]}", "Hello") for number in range(40)]
    image = write(tmp_path, "mac.raw", volume := hfs(tmp_path, files_of(*logs)))

    found = export(image)

    assert [one["state"] for one in found["sessions"]] == ["present"] * 40
    assert not found["problems"]
    assert volume.startswith(b'{"type":"session.start"', found["sessions"][0]["items"][0]["origins"][0]["image_offset"])
    assert found["files"][-1]["modified"] == "2026-10-20T09:00:00.000Z"


@pytest.mark.parametrize("around", ["folder", "zip", "image"])
def test_a_wsl_disk_is_opened_under_its_windows_user(tmp_path, around):
    volume = ext(tmp_path, linux_home()) + bytes(session(GONE, "Long gone", cwd="/home/dev/app")).ljust(2**20, b"\0")
    inner = converted(tmp_path / "wsl", volume, "ext4.vhdx", "vhdx", "-o", "block_size=1M").read_bytes()
    if around == "folder":
        source = write(tmp_path, WSL, inner).parents[6]
    elif around == "image":
        source = write(tmp_path, "laptop.raw", disk({WSL: inner}, []))
    else:
        with zipfile.ZipFile(source := tmp_path / "collected.zip", "w") as archive:
            archive.writestr(f"C/{WSL}", inner)

    found = export(source)

    [home] = found["sources"][0]["homes"]
    assert (home["user"], home["label"]) == ("zoë", "WSL user dev")
    assert (said(found, LIVE), said(found, GONE)) == (["Still here"], ["Long gone"])
    assert len(found["sessions"]) == 2
    with Case.open([source], workers=0) as case:
        case.save_as(tmp_path / "case.contrail")
    layers._stream.cache_clear()
    with Case.open([tmp_path / "case.contrail"], workers=0) as case:
        for text in ("Still here", "Long gone"):
            place, at, shown = in_hex(case, text)
            assert (place.disk.name, shown) == ("ext4.vhdx", volume[at - 100 : at + 100])


@pytest.mark.parametrize(
    ("head", "words", "carved"), [(b"XFSB", "holds XFS", True), (b"LUKS\xba\xbe", "is encrypted with LUKS", False)]
)
def test_another_volume_is_a_named_gap(tmp_path, head, words, carved):
    other = (head.ljust(4096, b"\0") + bytes(session(GONE, "Long gone")) * carved).ljust(2**20, b"\0")

    found = export(write(tmp_path, "disk.raw", partitioned(volume_of(disk(free=[])), other)))

    assert f"Partition 2 of disk.raw {words}" in problems(found)
    assert [one["state"] for one in found["sessions"] if one["id"] == GONE] == ["not-collected"] * carved


def test_a_shadow_copy_supplies_what_the_volume_has_lost(tmp_path, monkeypatch):
    """The catalogue of copies is stood in for: only Windows writes one."""
    earlier = volume_of(disk(files_of(session(LIVE, "Still here"), session(GONE, "Long gone")), []))
    now, real_system = volume_of(disk(free=[])), layers.file_system
    monkeypatch.setattr(layers.shadows, "times", lambda _: [TIME - timedelta(days=1)])
    monkeypatch.setattr(layers.shadows, "open_copy", lambda volume, _: volume.part(len(now), len(earlier)))
    monkeypatch.setattr(
        layers, "file_system", lambda one: layers.FileSystemInfo("NTFS", "record", real_system(one).root, 4096)
    )

    found = export(write(tmp_path, "disk.raw", data := partitioned(now + earlier)))

    live, copy = sorted(found["sources"][0]["homes"], key=lambda home: home["label"])
    assert copy["label"] == "shadow copy of 2026-10-19 09:00:00 UTC"
    [lost] = (one for one in found["sessions"] if one["id"] == GONE)
    assert lost["home"] == live["id"]
    assert lost["state"] == "deleted"
    assert [item["text"] for item in lost["items"] if item["kind"] == "prompt"] == ["Long gone"]
    origin = next(one for one in lost["items"][0]["origins"] if "shadow copy 1 of partition 1" in one["where"])
    assert hashlib.sha256(data[origin["image_offset"] :][: origin["length"]]).hexdigest() == origin["sha256"]


class TestBitLocker:
    @pytest.fixture
    def image(self, tmp_path, monkeypatch):
        monkeypatch.setattr(layers, "_bitlocker", InvertedVolume)
        plain = volume_of(disk(files_of(session("3" + LIVE[1:], "In the open"), home="Users/guest"), []))
        return write(tmp_path, "disk.raw", partitioned(plain, InvertedVolume.locked(volume_of(disk()))))

    def test_a_wrong_key_is_named_and_the_rest_read(self, image):
        with Case.open([image], workers=0, images=ImageOptions(keys=["wrong"])) as case:
            [problem] = case.contents.problems()
            assert "Partition 2 of disk.raw (LAPTOP D:)" in problem.problem.message
            assert "does not unlock it" in problem.problem.message
            assert [view.name for view in case.contents.sessions()] == ["In the open"]

    def test_the_key_is_asked_for_again_and_never_stored(self, image, tmp_path):
        answers, asked = iter(["wrong", PASSWORD]), []
        options = ImageOptions(ask=lambda _, again: asked.append(again) or next(answers))

        with Case.open([image], workers=0, images=options, save_as=tmp_path / "case.contrail") as case:
            assert {view.name for view in case.contents.sessions()} == {"In the open", "Still here", "Long gone"}
            assert not case.verify().differences

        assert asked == [False, True]
        assert not [path for path in tmp_path.rglob("*") if path.is_file() and PASSWORD.encode() in path.read_bytes()]

    def test_hex_is_decrypted_only_while_the_key_is_known(self, image, tmp_path):
        with Case.open(
            [image], workers=0, images=ImageOptions(keys=[PASSWORD]), save_as=tmp_path / "a.contrail"
        ) as case:
            for text in ("Still here", "Long gone"):
                place, _, shown = in_hex(case, text)
                assert place.encryption is Encryption.DECRYPTED
                assert shown[100:].startswith(b'{"type":"session.start"')

        with Case.open([tmp_path / "a.contrail"], workers=0) as case:
            place, at, shown = in_hex(case, "Still here")
            assert (place.encryption, shown) == (Encryption.AS_STORED, image.read_bytes()[at - 100 : at + 100])

    def test_a_wsl_disk_in_it_needs_the_key_for_hex(self, image, tmp_path):
        volume = ext(tmp_path, linux_home())
        inner = converted(tmp_path / "wsl", volume, "ext4.vhdx", "vhdx", "-o", "block_size=1M").read_bytes()
        image.write_bytes(partitioned(InvertedVolume.locked(volume_of(disk({WSL: inner}, [])))))

        with Case.open([image], workers=0, images=ImageOptions(keys=[PASSWORD])) as case:
            _, at, shown = in_hex(case, "Still here")
            assert shown == volume[at - 100 : at + 100]
            case.scans.options.keys.clear()
            assert in_hex(case, "Still here")[0].encryption is Encryption.LOCKED_AROUND

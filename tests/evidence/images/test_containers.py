"""Every container gives the same disk, and what is wrong with one is named."""

import hashlib
import random
import zlib
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from contrail.demo.image import e01
from contrail.evidence.images import layers, streams
from contrail.evidence.images.containers import decode
from contrail.evidence.images.ewf_chunks import EwfChunks
from contrail.evidence.images.segments import ImageFolder
from contrail.model.origin import ContrailError
from tests.disks import GONE, LIVE, TIME, by_id, converted, disk, problems, run, said, write, write_e01
from tests.exporting import export

pytestmark = pytest.mark.usefixtures("in_process")
DISK = disk()


def details(found):
    return dict(found["sources"][0]["details"])


def assert_is_the_disk(found):
    assert (said(found, LIVE), said(found, GONE)) == (["Still here"], ["Long gone"])
    assert (by_id(found)[LIVE]["state"], by_id(found)[GONE]["state"]) == ("present", "deleted")
    for session in found["sessions"]:
        for origin in (origin for item in session["items"] for origin in item["origins"]):
            assert hashlib.sha256(DISK[origin["image_offset"] :][: origin["length"]]).hexdigest() == origin["sha256"]


def split(folder, size):
    return [
        write(folder, f"disk.{number:03}", DISK[at : at + size])
        for number, at in enumerate(range(0, len(DISK), size), 1)
    ]


def test_an_e01_gives_its_acquisition_record_and_both_hashes(tmp_path):
    found = export(write_e01(tmp_path, DISK))

    assert_is_the_disk(found)
    assert details(found)["Description"] == "A laptop"
    assert details(found)["SHA-256 of the decoded disk"] == hashlib.sha256(DISK).hexdigest()
    assert details(found)["Stored MD5"] == f"{hashlib.md5(DISK).hexdigest()} (matches)"
    assert not found["problems"]


def test_an_image_is_known_by_its_content(tmp_path):
    assert_is_the_disk(export(write(tmp_path, "exhibit 7.bin", e01(DISK, "", TIME))))
    assert_is_the_disk(export(write(tmp_path, "exhibit 8", DISK)))


@pytest.mark.parametrize(
    ("name", "kind", "options"),
    [
        ("a.vhd", "vpc", ("-o", "subformat=fixed,force_size=on")),
        ("a.vhd", "vpc", ("-o", "subformat=dynamic,force_size=on")),
        ("a.vhdx", "vhdx", ("-o", "block_size=1M")),
        ("a.vmdk", "vmdk", ("-o", "subformat=twoGbMaxExtentSparse")),
        ("a.vmdk", "vmdk", ("-o", "subformat=streamOptimized")),
        ("a.qcow2", "qcow2", ("-c",)),
    ],
)
def test_virtual_disks(tmp_path, name, kind, options):
    assert_is_the_disk(export(converted(tmp_path, DISK, name, kind, *options)))


def test_any_segment_of_a_split_image_opens_it(tmp_path):
    assert_is_the_disk(export(split(tmp_path, 5_000_192)[1]))


def test_a_missing_raw_segment_is_named_and_the_rest_read(tmp_path):
    first, second, *_ = split(tmp_path, 5_000_192)
    second.unlink()

    found = export(first)

    assert_is_the_disk(found)
    assert "The segment disk.002 is missing" in problems(found)
    assert "SHA-256 of the decoded disk" not in details(found)


def test_a_missing_e01_segment_is_named_and_the_rest_read(tmp_path):
    raw = write(tmp_path, "disk.raw", DISK)
    run("ewfacquire", "-uq", "-c", "none", "-S", "8MiB", "-t", raw.with_name("parts"), raw)
    assert_is_the_disk(export(raw.with_name("parts.E01")))
    raw.with_name("parts.E02").unlink()

    found = export(raw.with_name("parts.E01"))

    assert_is_the_disk(found)
    assert "The segment parts.E02 is missing" in problems(found)
    assert "cannot be read" in problems(found)


def test_a_cut_image_is_read_as_far_as_it_goes(tmp_path):
    found = export(write(tmp_path, "cut.raw", DISK[: 2**20]))

    assert_is_the_disk(found)
    assert "cut.raw is cut short" in problems(found)


@pytest.mark.parametrize("lost", [30, 150, 1500, 4000, 20_000])
def test_a_cut_e01_is_read_to_its_last_whole_chunk(tmp_path, lost):
    found = export(write(tmp_path, "cut.E01", e01(DISK, "", TIME)[:-lost]))

    assert_is_the_disk(found)
    assert "The segment cut.E01 is cut short" in problems(found)


def test_a_corrupt_chunk_which_reads_as_zeros_fails_the_stored_hash(tmp_path):
    data = DISK[: -(2**16)] + b"x" * 2**16
    image = e01(data, "", TIME)
    at = image.index(zlib.compress(b"x" * 2**15))

    found = export(write(tmp_path, "laptop.E01", image[: at + 4] + b"\xff\xff\xff" + image[at + 7 :]))

    assert "DOES NOT MATCH" in details(found)["Stored MD5"]
    assert "laptop.E01 is not as it was acquired" in problems(found)
    assert LIVE in by_id(found)


def test_a_parent_disk_is_looked_for_only_beside_the_image(tmp_path):
    parent = converted(tmp_path / "elsewhere", DISK, "base.qcow2", "qcow2")
    child = write(tmp_path, "child.qcow2", b"")
    run("qemu-img", "create", "-f", "qcow2", "-F", "qcow2", "-b", parent, child)

    with pytest.raises(ContrailError, match=r"The parent disk base\.qcow2 is missing"):
        export(child)
    parent.rename(child.with_name(parent.name))
    layers._stream.cache_clear()
    assert_is_the_disk(export(child))


@pytest.mark.parametrize("way", ["../outside.raw", "{outside}", "link.raw"])
def test_a_descriptor_never_leads_outside_the_folder(tmp_path, way):
    (outside := tmp_path / "outside.raw").write_bytes(DISK)
    text = (
        '# Disk DescriptorFile\nversion=1\nCID=1\nparentCID=ffffffff\ncreateType="monolithicFlat"\n\n'
        f'# Extent description\nRW {len(DISK) // 512} FLAT "{way.format(outside=outside)}" 0\n\n'
        "# The Disk Data Base\n#DDB\n"
    )
    descriptor = write(tmp_path, "disk.vmdk", text.encode())
    try:
        descriptor.with_name("link.raw").symlink_to(outside)
    except OSError:
        pytest.skip("links cannot be made here")

    with pytest.raises(ContrailError, match=r"The extent \w+\.raw is missing"):
        export(descriptor)


@pytest.fixture(scope="module")
def mixed():
    """Clusters that compress, that do not, and that are empty."""
    chance = random.Random(1)
    return b"".join(chance.choice((bytes(700), chance.randbytes(900), b"text " * 170)) for _ in range(400))[: 2**18]


def test_reads_of_an_e01_give_its_bytes_or_are_left_to_the_library(mixed):
    data = mixed * 3 + bytes(2**18)
    sound, library = e01(data, "", TIME), streams.ByteStream(lambda _, length: b"?" * length, len(data))

    def read(image, start=0, length=None):
        segment = streams.of_bytes(bytes(image))
        return EwfChunks([segment], [], 2**15, library).read_at(start, length or len(data))

    @given(st.dictionaries(st.integers(-900, 1600) | st.integers(0, len(sound) - 1), st.integers(0, 255), max_size=3))
    def check(changes):
        image = bytearray(sound)
        for at, byte in changes.items():
            image[at] = byte
        assert read(image) in (data, b"?" * len(data))

    assert read(sound) == data
    assert read(sound, 32_000, 1000) == data[32_000:33_000]
    check()


def decoded_qcow(data):
    stream = streams.of_bytes(data)
    return decode(stream, "", ImageFolder())[0].read_at(0, 2**18)


@pytest.mark.parametrize("options", [(), ("-c",), ("-c", "-o", "cluster_size=512"), ("-c", "-o", "compat=0.10")])
def test_qcow2_gives_every_byte(tmp_path, mixed, options):
    assert decoded_qcow(converted(tmp_path, mixed, "a.qcow2", "qcow2", *options).read_bytes()) == mixed


def test_a_damaged_qcow2_is_read_or_refused(tmp_path, mixed):
    sound = converted(tmp_path, mixed, "a.qcow2", "qcow2", "-c", "-o", "cluster_size=512").read_bytes()

    @given(st.dictionaries(st.integers(4, 104) | st.integers(4, 4096), st.integers(0, 255)), st.integers(5, len(sound)))
    def check(changes, end):
        data = bytearray(sound)
        for at, byte in changes.items():
            data[at] = byte
        with suppress(OSError):
            assert len(decoded_qcow(bytes(data[:end]))) <= len(mixed)

    check()

"""An image that lacks a parent disk, an extent, a segment or its end: the rest is read, and nothing is made up."""

import random
from contextlib import suppress

import pytest
import pyvhdi
from hypothesis import given
from hypothesis import strategies as st

from contrail.evidence.images import streams
from contrail.evidence.images.containers import decode
from contrail.evidence.images.scan import extend
from contrail.evidence.images.segments import ImageFolder
from tests import child_disks
from tests.disks import GONE, LIVE, by_id, converted, disk, files_of, problems, run, said, session, write
from tests.exporting import export

pytestmark = pytest.mark.usefixtures("in_process")
MB = 2**20
NOISE = random.Random(1).randbytes(4 * MB)
KINDS = ["vhd", "vhdx", "vmdk", "qcow2"]
_OPTIONS = {"vhd": ("vpc", "-o", "force_size=on"), "vhdx": ("vhdx", "-o", "block_size=1M")}


def opened(path):
    return decode(streams.of_file(str(path)), path.name, ImageFolder(str(path.parent)))


def held_and_holes(path):
    stream, container = opened(path)
    data, holes = stream.read_held(0, stream.size, 2**15)
    return data, extend([], holes), " ".join(container.faults)


def without(data, holes):
    data = bytearray(data)
    for start, end in holes:
        data[start:end] = bytes(end - start)
    return data


def parent_and_child(folder, kind, before, after, changed):
    """The child has `after` in the `changed` ranges."""
    parent = converted(folder, before, f"base.{kind}", *_OPTIONS.get(kind, (kind,)))
    child = parent.with_stem("child")
    if kind in _OPTIONS:
        handle = pyvhdi.file()
        handle.open(str(parent))
        identifier, held = handle.identifier, {one for a, b in changed for one in range(a // 512, b // 512)}
        handle.close()
        child.write_bytes(getattr(child_disks, kind)(after, held, parent.name, identifier))
    else:
        run("qemu-img", "create", "-f", kind, "-F", kind, "-b", parent.name, child)
        for start, end in changed:
            (folder / "piece").write_bytes(after[start:end])
            run("qemu-io", "-c", f"write -s {(folder / 'piece').as_posix()} {start} {end - start}", child)
    return parent, child


@pytest.mark.parametrize("kind", KINDS)
def test_a_child_gives_exactly_its_own_sectors_without_its_parent(tmp_path, kind):
    unit = 512 if kind in _OPTIONS else 2**16
    after = NOISE[::-1][: 3 * MB] + bytes(MB)
    changed = [(unit, 4 * unit), (7 * unit, 18 * unit), (2 * MB - unit, 2 * MB + unit), (3 * MB, 3 * MB + unit)]
    holes = [
        (0, unit),
        (4 * unit, 7 * unit),
        (18 * unit, 2 * MB - unit),
        (2 * MB + unit, 3 * MB),
        (3 * MB + unit, 4 * MB),
    ]
    parent, child = parent_and_child(tmp_path, kind, NOISE, after, changed)
    whole = int.from_bytes(without(after, holes)) | int.from_bytes(without(NOISE, changed))
    assert held_and_holes(child) == (whole.to_bytes(4 * MB), [], "")
    parent.unlink()

    data, found, faults = held_and_holes(child)

    assert found == holes
    assert data == without(after, holes)
    assert f"The parent disk base.{kind} is missing" in faults
    stream = opened(child)[0]
    assert stream.read_at(unit + 3, 3 * unit - 3) == after[unit + 3 : 4 * unit]
    for _ in range(2):
        with pytest.raises(OSError, match=f"parent disk base.{kind}, which is missing"):
            stream.read_at(4 * unit - 1, 2)


def test_a_damaged_vhd_is_read_or_refused():
    sound = child_disks.vhd(NOISE[: 2 * MB], set(range(3, 300)), "base.vhd", LIVE)

    @given(st.dictionaries(st.integers(-512, 90) | st.integers(512, 2100), st.integers(0, 255)), st.integers(0, 3 * MB))
    def check(changes, end):
        data = bytearray(sound)
        for at, byte in changes.items():
            data[at] = byte
        with suppress(OSError):
            stream = decode(streams.of_bytes(bytes(data[:end])), "", ImageFolder())[0]
            assert len(stream.read_held(0, MB, 2**16)[0]) == min(stream.size, MB)

    check()


@pytest.mark.parametrize("kind", ["vhd", "vmdk"])
def test_another_disk_of_the_parents_name_is_not_taken_for_it(tmp_path, kind):
    parent, child = parent_and_child(tmp_path, kind, NOISE, NOISE, [(0, MB)])
    converted(tmp_path / "other", NOISE[::-1], parent.name, *_OPTIONS.get(kind, (kind,))).replace(parent)

    _, holes, faults = held_and_holes(child)

    assert holes == [(MB, 4 * MB)]
    assert f"base.{kind} cannot be used" in faults


@pytest.mark.parametrize("kind", KINDS)
def test_a_session_in_a_child_is_carved_and_not_called_deleted(tmp_path, kind):
    after = bytes(MB) + bytes(session(GONE, "In the child")).ljust(3 * MB, b"\0")
    parent, child = parent_and_child(tmp_path, kind, NOISE, after, [(MB, MB + 2**16)])
    parent.unlink()

    found = export(child)

    assert said(found, GONE) == ["In the child"]
    assert by_id(found)[GONE]["state"] == "not-collected"
    assert f"The parent disk base.{kind} is missing" in problems(found)
    assert f"4.1 MB of child.{kind} cannot be read, the first at offset 0" in problems(found)
    assert "SHA-256 of the decoded disk" not in dict(found["sources"][0]["details"])


def test_text_on_both_sides_of_the_parents_sectors_is_never_whole(tmp_path):
    prompt = " ".join(f"word{number}" for number in range(1500))
    after = bytes(session(GONE, "First", prompt, "Last")).ljust(4 * MB, b"\0")
    hole = after.index(b"word700") // 512 * 512
    parent, child = parent_and_child(tmp_path, "vhd", NOISE, after, [(0, hole), (hole + 512, MB)])
    parent.unlink()

    prompts = [one for one in by_id(export(child))[GONE]["items"] if one["kind"] == "prompt"]

    assert [one["text"] for one in prompts if not one.get("partial")] == ["First", "Last"]
    assert not any("\0" in one["text"] or "QQ" in one["text"] for one in prompts)


@pytest.mark.parametrize("kind", ["Flat", "Sparse"])
@pytest.mark.parametrize("under_a_child", [False, True])
def test_a_missing_extent_is_a_hole(tmp_path, kind, under_a_child):
    lines = []
    for number in range(4):
        part = converted(
            tmp_path, NOISE[number * MB :][:MB], f"{number}.vmdk", "vmdk", "-o", f"subformat=twoGbMaxExtent{kind}"
        )
        lines += [line for line in part.read_text().splitlines() if line.startswith("RW")]
    image = write(tmp_path, "disk.vmdk", part.read_text().replace(lines[-1], "\n".join(lines)).encode())
    if under_a_child:
        run("qemu-img", "create", "-f", "vmdk", "-F", "vmdk", "-b", image.name, image := image.with_stem("child"))
    assert held_and_holes(image) == (NOISE, [], "")
    (extent := image.with_name(lines[1].split('"')[1])).unlink()

    data, holes, faults = held_and_holes(image)

    assert (data, holes) == (without(NOISE, holes), [(MB, 2 * MB)])
    assert f"The extent {extent.name} is missing" in faults


@pytest.mark.parametrize("kind", KINDS)
def test_a_cut_virtual_disk_is_read_as_far_as_it_goes(tmp_path, kind):
    image = converted(tmp_path, NOISE, f"cut.{kind}", *_OPTIONS.get(kind, (kind,)))
    stored = image.read_bytes()
    image.write_bytes(stored[: stored.index(NOISE[3 * MB :][:64]) + 100])

    data, holes, _ = held_and_holes(image)

    assert (data, holes) == (without(NOISE, holes), [(3 * MB, 4 * MB)])


@pytest.mark.parametrize(
    ("lost", "words"), [("1", "E01 is missing"), ("3", "E03 is missing"), ("24", "E03 cannot be placed")]
)
def test_the_segments_after_a_missing_one_are_read(tmp_path, lost, words):
    noise = NOISE + NOISE[: MB + 512]
    raw = write(tmp_path, "disk.raw", noise)
    run("ewfacquire", "-uq", "-c", "fast", "-S", "1MiB", "-t", raw.with_name("parts"), raw)
    write(tmp_path, "parts.LOG", b"Not a segment")
    for number in lost:
        raw.with_name(f"parts.E0{number}").unlink()

    data, holes, faults = held_and_holes(raw.with_name("parts.E05"))

    [(start, end)] = holes
    assert end - start <= (int(lost[-1]) - int(lost[0]) + 1) * MB
    assert data == without(noise, holes)
    assert words in faults
    assert "LOG" not in faults


def test_a_live_log_that_lies_partly_in_the_parent_is_not_called_deleted(tmp_path):
    data = disk(files_of(session(LIVE, "Still here", "Its middle", "Its end", output="long " * 20_000)), [])
    hole = data.index(b"Its end") // 512 * 512
    parent, child = parent_and_child(tmp_path, "vhdx", data, data, [(0, hole), (hole + 512, 2 * MB)])
    parent.unlink()

    found = export(child)

    assert by_id(found)[LIVE]["state"] != "deleted"
    assert said(found, LIVE) == ["Still here", "Its middle"]
    assert "events.jsonl cannot be read" in problems(found)


def test_a_live_log_whose_folder_lies_in_the_parent_is_not_called_deleted(tmp_path):
    filler = {f"Users/dev/{name}.bin": bytes(2**18) for name in ("a", "z")}
    data = disk(filler | files_of(session(LIVE, "Still here"), home="Users/dev/deep"), [])
    hole = data.index(".cop".encode("utf-16-le")) // 512 * 512
    parent, child = parent_and_child(tmp_path, "vhd", data, data, [(0, hole), (hole + 512, 2 * MB)])
    parent.unlink()

    found = export(child)

    assert "FAT16" in dict(found["sources"][0]["details"])["Partition 1"]
    assert (by_id(found)[LIVE]["state"], said(found, LIVE)) == ("not-collected", ["Still here"])

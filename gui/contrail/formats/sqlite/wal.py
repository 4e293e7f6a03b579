"""The write-ahead log (file format, section 4)."""

import struct
from array import array
from collections.abc import Iterable, Iterator
from itertools import groupby, takewhile

from msgspec import Struct, field

from contrail.formats.damage import MAX_DAMAGE, Damage
from contrail.formats.sqlite.header import PAGE_SIZES
from contrail.formats.sqlite.results import Buffer
from contrail.scratch import Appendable, Groups, Scratch

WAL_HEADER, FRAME_HEADER = 32, 24
_LITTLE_ENDIAN, _BIG_ENDIAN = 0x377F0682, 0x377F0683
_FRAME = struct.Struct(">II8sII")
_BATCH = 2**20
_WORD = 0xFFFFFFFF


class Frame(Struct, gc=False):
    """A frame of the write-ahead log."""

    index: int
    """Counted from 1."""
    offset: int
    """Of the page that it holds."""
    page: int
    pages_after: int
    """The size of the database if this frame ends a commit, else 0."""
    salt: bytes
    checked: bool
    """Its checksum follows from the one before it."""
    corrupt: bool = False


class Wal(Struct):
    """The frames of a write-ahead log, sorted by what SQLite would make of them."""

    committed: Appendable[Frame]
    """What SQLite would apply."""
    unapplied: Appendable[Frame]
    """The frames that follow them with the same salt."""
    older: Groups[int, Frame]
    """What is left of each earlier use of the file, from its last frame to its first. The most recent use is 1."""
    generations: int = 0
    checkpoints: int = 0
    pages: int = 0
    """The size of the database after the last commit."""
    damage: list[Damage] = field(default_factory=list)


def wal_page_size(data: Buffer) -> int | None:
    """The page size in the header, if the header is sound."""
    if len(data) < WAL_HEADER:
        return None
    magic, _, size, *_, first, second = struct.unpack_from(">8I", data)
    if magic not in (_LITTLE_ENDIAN, _BIG_ENDIAN) or size not in PAGE_SIZES:
        return None
    words = struct.unpack_from(">6I" if magic == _BIG_ENDIAN else "<6I", data)
    a = b = 0
    for x, y in zip(words[::2], words[1::2], strict=True):
        a = (a + x + b) & _WORD
        b = (b + y + a) & _WORD
    return int(size) if (a, b) == (first, second) else None


def read_wal(data: Buffer, page_size: int, scratch: Scratch) -> Wal:
    """Sort the frames by what SQLite would make of them."""
    wal = Wal(scratch.appendable(), scratch.appendable(), scratch.groups())
    if not len(data):
        return wal
    sound = wal_page_size(data) == page_size
    salt = data[16:24] if sound else None
    if sound:
        wal.checkpoints = int.from_bytes(data[12:16])
    else:
        reason = "the write-ahead log's header is not valid for this database, so none of its frames count as live"
        wal.damage.append(Damage(0, min(len(data), WAL_HEADER), reason))
    for run_salt, frames in groupby(_frames(data, page_size), lambda frame: frame.salt):
        run: Appendable[Frame] = scratch.appendable()
        run.extend(frames)
        _add_run(wal, run, page_size, current=run_salt == salt, sound=sound)
    spare = max(0, len(data) - WAL_HEADER) % (FRAME_HEADER + page_size)
    start = len(data) - spare
    if spare and salt and salt.startswith(data[start + 8 : start + 16]):
        wal.damage.append(Damage(start, len(data), "the write-ahead log ends in the middle of a frame"))
    return wal


def _add_run(wal: Wal, run: Appendable[Frame], page_size: int, *, current: bool, sound: bool) -> None:
    """A bad checksum is normal after the last commit, and where newer frames overwrote the frame before."""
    first, last_commit = next(iter(run)).index, _last_commit(run)
    older, unreported = not current and (sound or first > 1), current
    valid = takewhile(lambda frame: frame.checked and frame.page, run) if current and first == 1 else ()
    applied = _last_commit(valid)
    wal.generations += older
    for frame in run:
        frame.corrupt = not frame.checked and frame.index <= last_commit and (current or frame.index > first)
        if frame.corrupt and unreported and len(wal.damage) <= MAX_DAMAGE:
            reason = (
                f"WAL frame {frame.index} fails its checksum, so its commit and those after it do not count as live"
            )
            wal.damage.append(Damage(frame.offset - FRAME_HEADER, frame.offset + page_size, reason))
            unreported = False
        if older:
            wal.older.add(wal.generations, frame, (-frame.index, 0))
        elif frame.index <= applied:
            wal.committed.append(frame)
            wal.pages = frame.pages_after
        else:
            wal.unapplied.append(frame)


def _last_commit(frames: Iterable[Frame]) -> int:
    return max((frame.index for frame in frames if frame.pages_after), default=0)


def _frames(data: Buffer, page_size: int) -> Iterator[Frame]:
    size = FRAME_HEADER + page_size
    end = WAL_HEADER + (len(data) - WAL_HEADER) // size * size
    step = _BATCH // size * size
    previous = int.from_bytes(data[24:28]), int.from_bytes(data[28:32])
    big_endian = int.from_bytes(data[:4]) == _BIG_ENDIAN
    for start in range(WAL_HEADER, end, step):
        batch = data[start : min(start + step, end)]
        heads = [_FRAME.unpack_from(batch, at) for at in range(0, len(batch), size)]
        stored = [head[3:] for head in heads]
        computed = _checksums(batch, size, [previous, *stored[:-1]], big_endian)
        previous = stored[-1]
        for place, (page, pages_after, salt, _, _) in enumerate(heads):
            at = start + place * size
            index = (at - WAL_HEADER) // size + 1
            yield Frame(index, at + FRAME_HEADER, page, pages_after, salt, computed[place] == stored[place])


def _checksums(batch: bytes, size: int, seeds: list[tuple[int, int]], big_endian: bool) -> list[tuple[int, int]]:
    """The checksum of each frame, from its seed.

    Each frame has a 64-bit lane of one long integer, so one addition serves them all. That is several times as fast as
    a loop over the words.
    """
    words = array("I", batch)
    if big_endian:
        words.byteswap()
    pairs, stride = array("Q", words.tobytes()), size // 8
    lanes = struct.Struct(f"<{len(seeds)}Q")
    mask = int.from_bytes(lanes.pack(*[_WORD] * len(seeds)), "little")
    a, b = (int.from_bytes(lanes.pack(*half), "little") for half in zip(*seeds, strict=True))
    for column in (0, *range(FRAME_HEADER // 8, stride)):
        both = int.from_bytes(pairs[column::stride], "little")
        a = (a + (both & mask) + b) & mask
        b = (b + (both >> 32 & mask) + a) & mask
    firsts, seconds = (lanes.unpack(half.to_bytes(lanes.size, "little")) for half in (a, b))
    return list(zip(firsts, seconds, strict=True))

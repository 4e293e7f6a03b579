"""VHD, by Microsoft's "Virtual Hard Disk Image Format Specification".

libvhdi takes up to seven sectors after each that a differencing disk holds from that disk, and not from its parent.
"""

import re
import struct

from contrail.evidence.images.streams import SECTOR, ByteStream, missing
from contrail.evidence.images.worker import UNREADABLE, refused

COOKIE = b"conectix"
_FOOTER = struct.Struct(">16xQ24xQ4xI4x16s")
_HEADER = struct.Struct(">8s8xQ4xII4x16s8x512s")
_FIXED, _DYNAMIC, _DIFFERENCING = 2, 3, 4
_UNUSED = b"\xff" * 4
_LARGEST_BLOCK = 2**28


def has_footer(stream: ByteStream) -> bool:
    return stream.read_at(max(stream.size - SECTOR, 0), len(COOKIE)) == COOKIE


class Vhd:
    """One that is cut short is read by the copy of its footer, at its start."""

    def __init__(self, stream: ByteStream) -> None:
        footer = stream.read_at(stream.size - SECTOR if has_footer(stream) else 0, SECTOR)
        header_at, self.size, self._kind, self.identifier = _FOOTER.unpack_from(footer)
        self._stream, self._parent, self.parent_name = stream, missing(self.size), None
        if not footer.startswith(COOKIE) or self._kind not in (_FIXED, _DYNAMIC, _DIFFERENCING):
            raise ValueError
        if self._kind == _FIXED:
            self._stream = stream.part(0, stream.size - SECTOR)
            return
        cookie, self._table, blocks, self._block, self._parent_id, name = _HEADER.unpack(
            stream.read_at(header_at, _HEADER.size)
        )
        if cookie != b"cxsparse" or not 0 < self._block <= _LARGEST_BLOCK or self._block % (8 * SECTOR):
            raise ValueError
        self.size = min(self.size, blocks * self._block)
        if self._kind == _DIFFERENCING:
            self.parent_name = name.decode("utf-16-be", "replace").partition("\0")[0]

    def set_parent(self, parent: "Vhd") -> None:
        if parent.identifier != self._parent_id:
            raise ValueError
        self._parent = ByteStream(parent.read_at, parent.size)

    def set_stand_in(self, parent: ByteStream) -> None:
        self._parent = parent

    def read_at(self, offset: int, length: int) -> bytes:
        if self._kind == _FIXED:
            return self._stream.read_at(offset, length)
        end, size = offset + length, self._block
        starts = range(offset - offset % size, end, size)
        return b"".join(self._in_block(max(at, offset), min(at + size, end)) for at in starts)

    def _in_block(self, start: int, end: int) -> bytes:
        number, inside = divmod(start, self._block)
        entry, bitmap_size = _whole(self._stream, self._table + 4 * number, 4), self._block // SECTOR // 8
        if entry == _UNUSED:
            return _whole(self._parent, start, end - start) if self._kind == _DIFFERENCING else bytes(end - start)
        bitmap_at = int.from_bytes(entry) * SECTOR
        own = _whole(self._stream, bitmap_at + bitmap_size + -bitmap_size % SECTOR + inside, end - start)
        if self._kind == _DYNAMIC:
            return own
        data, base = bytearray(own), start - inside
        bits = f"{int.from_bytes(_whole(self._stream, bitmap_at, bitmap_size)):0{8 * bitmap_size}b}"
        for run in re.compile("0+").finditer(bits, inside // SECTOR, -((base - end) // SECTOR)):
            first, last = max(base + run.start() * SECTOR, start), min(base + run.end() * SECTOR, end)
            data[first - start : last - start] = _whole(self._parent, first, last - first)
        return bytes(data)


def _whole(stream: ByteStream, offset: int, length: int) -> bytes:
    if len(data := stream.read_at(offset, length)) < length:
        raise refused(UNREADABLE)
    return data

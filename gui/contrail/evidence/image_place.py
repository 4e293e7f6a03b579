"""Where the bytes of a file that was copied out of a disk image lie in that image."""

from bisect import bisect_left, bisect_right
from operator import attrgetter

from msgspec import Struct, structs

from contrail.evidence.image_addresses import DiskAddress
from contrail.model.origin import Origin, Status

_START = attrgetter("start")


class ImageExtent(Struct, frozen=True, array_like=True, gc=False):
    """A stretch of a file that is in one piece in the decoded disk."""

    start: int
    """In the file."""
    length: int
    image_offset: int
    space: str = ""
    """For carved bytes, what they lie in: "unallocated", "slack of /pagefile.sys"."""


class ImagePlace(Struct, frozen=True, array_like=True):
    volume: str
    record: str = ""
    """Its record in the file system: "MFT record 71"."""
    extents: tuple[ImageExtent, ...] = ()
    """In the file's order. Sparse and compressed bytes have none."""
    status: Status = Status.LIVE
    unconfirmed: tuple[int, ...] = ()
    """The offsets in a carved file at which pieces were joined that may not have been neighbours."""
    may_be_live: bool = False
    """It was carved wholly from files that still exist, or a volume that was not listed, so it shows no deletion."""
    disk: DiskAddress | None = None

    def extents_of(self, offset: int, length: int) -> tuple[ImageExtent, ...]:
        """Those that a range touches; none unless its first byte has one."""
        first = bisect_right(self.extents, offset, key=_START) - 1
        if first < 0 or offset >= self.extents[first].start + self.extents[first].length:
            return ()
        return self.extents[first : max(first + 1, bisect_left(self.extents, offset + length, key=_START))]

    def ranges_of(self, offset: int, length: int) -> list[range]:
        """Where in the disk a range of the file lies."""
        return [
            range(max(offset, one.start) + shift, min(offset + length, one.start + one.length) + shift)
            for one in self.extents_of(offset, length)
            for shift in (one.image_offset - one.start,)
        ]

    def cite(self, origin: Origin) -> Origin:
        """The origin, with its place in the image."""
        extents = () if origin.offset is None else self.extents_of(origin.offset, origin.length or 0)
        words = [self.volume, self.record, *dict.fromkeys(extent.space for extent in extents)]
        if len(extents) > 1:
            words.append(f"in {len(extents)} pieces")
        at = extents[0].image_offset + (origin.offset or 0) - extents[0].start if extents else None
        return structs.replace(origin, where=f"{origin.where}; {', '.join(filter(None, words))}", image_offset=at)

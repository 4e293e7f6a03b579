"""The bytes of a disk image itself, where an origin lies in it."""

from functools import cache

from msgspec import Struct, structs

from contrail.evidence.disk import cause
from contrail.evidence.image_addresses import DiskAddress, in_spool, volumes_around
from contrail.evidence.images.disk_bytes import is_unlocked, read_disk
from contrail.model.image_options import Encryption, ImageOptions
from contrail.model.origin import ContrailError, Origin
from contrail.query.contents import Contents, unmasked
from contrail.query.inspection import masked_page
from contrail.query.masking import Mask
from contrail.query.views import HexPage, Ref
from contrail.secrets import Scanner, load_rules


class DiskPlace(Struct, frozen=True):
    disk: DiskAddress
    pieces: list[range]
    """The cited bytes, in their file's order."""
    encryption: Encryption

    def unlocked(self, options: ImageOptions) -> "DiskPlace":
        """As far as the passwords open it."""
        disk = self.disk
        try:
            if not all(is_unlocked(volume, options) for volume in volumes_around(disk.layer)):
                return DiskPlace(disk, self.pieces, Encryption.LOCKED_AROUND)
            if not all(is_unlocked(volume, options) for volume in disk.unlocked):
                return DiskPlace(structs.replace(disk, unlocked=()), self.pieces, Encryption.AS_STORED)
        except OSError as error:
            raise ContrailError(f"The disk image cannot be read now: {cause(error)}.") from error
        return DiskPlace(disk, self.pieces, Encryption.DECRYPTED)


def disk_place(contents: Contents, file: Ref, origin: Origin) -> DiskPlace | None:
    indexes = unmasked(contents)
    place = indexes.stored_file(file).file.in_image
    if not (place and place.disk and (pieces := place.ranges_of(origin.offset or 0, origin.length or 0))):
        return None
    spool = str(indexes[file.source].folder / "spool")
    unlocked = tuple(in_spool(volume, spool) for volume in place.disk.unlocked)
    disk = structs.replace(in_spool(place.disk, spool), name=contents.mask(place.disk.name), unlocked=unlocked)
    return DiskPlace(disk, pieces, Encryption.UNTRIED if unlocked or volumes_around(disk.layer) else Encryption.NONE)


def disk_page(contents: Contents, place: DiskPlace, options: ImageOptions, offset: int, length: int) -> HexPage:
    """Most of a disk was never searched for secrets, so each page is."""
    missing: list[range] = []

    def read(start: int, size: int) -> bytes:
        try:
            data, holes = read_disk(place.disk, options.keys, start, size)
        except OSError as error:
            raise ContrailError(f"The disk image cannot be read at offset {start:,}: {cause(error)}.") from error
        missing.extend(range(*hole) for hole in holes)
        return data

    def secrets(data: bytes) -> list[tuple[int, int, str]]:
        spans = contents.masking.byte_spans(data)
        texts = (data.decode(errors="replace"), *(data[at:].decode("utf-16-le", "replace") for at in (0, 1)))
        found = [(match.value, match.kind) for text in texts for match in _scanner().find(text)]
        others = Mask(found).byte_spans(data) if found else []
        return sorted(spans + [one for one in others if not any(a <= one[0] and one[1] <= b for a, b, _ in spans)])

    page = masked_page(read, secrets, place.disk.size, offset, length)
    return structs.replace(page, missing=tuple(missing))


@cache
def _scanner() -> Scanner:
    return Scanner(load_rules())

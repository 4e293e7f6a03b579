"""Addresses of what lies within what in an image. They hold no password, so an index can keep them."""

import os
from typing import TypeVar

from msgspec import Struct, structs

Address = TypeVar("Address", bound=Struct)


class _Address(Struct, frozen=True, array_like=True, tag=True):
    pass


class DiskFile(_Address, frozen=True):
    """The disk that an image on this machine holds."""

    location: str
    alone: bool = False
    """It was copied out of an archive, so the files beside it are not its own."""


class InnerDisk(_Address, frozen=True):
    """The disk that a file in a volume holds."""

    volume: "VolumeAddress"
    record: int


class Partition(_Address, frozen=True):
    below: "DiskFile | InnerDisk"
    start: int
    size: int


class Unlocked(_Address, frozen=True):
    """A BitLocker volume, decrypted."""

    below: Partition


class ShadowCopy(_Address, frozen=True):
    below: "Layer"
    number: int


Layer = DiskFile | InnerDisk | Partition | Unlocked | ShadowCopy


class VolumeAddress(Struct, frozen=True, array_like=True):
    layer: Layer
    apfs: int | None = None
    """Its number in an APFS container."""


class DiskAddress(Struct, frozen=True, array_like=True):
    """The disk in which an `image_offset` is counted."""

    layer: DiskFile | InnerDisk
    name: str
    """Empty unless it lies inside the source."""
    size: int
    unlocked: tuple[Unlocked, ...] = ()
    """Its volumes that were read decrypted."""


def volumes_around(layer: Layer) -> list[Unlocked]:
    """The BitLocker volumes in which it lies, the outermost first."""
    if isinstance(layer, DiskFile):
        return []
    outer = volumes_around(layer.volume.layer if isinstance(layer, InnerDisk) else layer.below)
    return [*outer, layer] if isinstance(layer, Unlocked) else outer


def in_spool(address: Address, spool: str) -> Address:
    """An image that was copied out of an archive moves with its index."""
    if isinstance(address, DiskFile) and address.alone:
        return structs.replace(address, location=os.path.join(spool, os.path.basename(address.location)))
    parts = {name: part for name, part in structs.asdict(address).items() if isinstance(part, Struct)}
    return structs.replace(address, **{name: in_spool(part, spool) for name, part in parts.items()})

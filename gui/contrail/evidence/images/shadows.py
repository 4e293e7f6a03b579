"""A volume's shadow copies, and where it keeps their blocks. It runs in the worker."""

from datetime import UTC, datetime

import pyvshadow

from contrail.evidence.images.file_systems import Run
from contrail.evidence.images.streams import ByteStream, of_library

_BLOCK = 2**14


def times(volume: ByteStream) -> list[datetime]:
    """When each was made, oldest first."""
    if not pyvshadow.check_volume_signature_file_object(volume):
        return []
    copies = pyvshadow.volume()
    copies.open_file_object(volume)
    return [store.creation_time.replace(tzinfo=UTC) for store in copies.stores]


def open_copy(volume: ByteStream, number: int) -> ByteStream:
    copies = pyvshadow.volume()
    copies.open_file_object(volume)
    store = copies.get_store(number)
    return of_library(store, store.volume_size, copies)


class BlockPlaces:
    """libvshadow does not say where it finds a block. Its last reads show that, if they gave the very same bytes."""

    def __init__(self, volume: ByteStream, number: int) -> None:
        self._volume, self._reads = volume, list[tuple[int, bytes]]()
        self._copy = open_copy(ByteStream(self._noted, volume.size), number)

    def _noted(self, offset: int, length: int) -> bytes:
        self._reads.append((offset, self._volume.read_at(offset, length)))
        return self._reads[-1][1]

    def of(self, runs: list[Run]) -> list[Run]:
        """The same stretches of a file, by their offsets in the volume rather than in the copy."""
        reads, stored = self._reads, list[Run]()
        for at, length, offset in runs:
            for block in range(offset - offset % _BLOCK, offset + length, _BLOCK):
                first, last = max(block, offset), min(block + _BLOCK, offset + length)
                reads.clear()
                data = self._copy.read_held(first, last - first, _BLOCK)[0]
                while reads and data.endswith(reads[-1][1]):
                    place, piece = reads.pop()
                    data = data[: len(data) - len(piece)]
                    stored.append((at + first - offset + len(data), len(piece), place))
        joined: list[Run] = []
        for at, length, place in sorted(stored):
            if joined and (at, place) == (joined[-1][0] + joined[-1][1], joined[-1][2] + joined[-1][1]):
                joined[-1] = joined[-1][0], joined[-1][1] + length, joined[-1][2]
            else:
                joined.append((at, length, place))
        return joined

"""Reads any bytes of a decoded disk on demand, in a worker that lasts until it is closed."""

import threading
from collections.abc import Sequence

from contrail.evidence.carving import Range
from contrail.evidence.image_addresses import DiskAddress, Unlocked
from contrail.evidence.images.worker import ImageWorker
from contrail.model.image_options import ImageOptions

_lock = threading.Lock()
_worker = ImageWorker(lambda: None)


def read_disk(disk: DiskAddress, keys: Sequence[str], offset: int, length: int) -> tuple[bytes, list[Range]]:
    """With the holes in them. Raises OSError."""
    from contrail.evidence.images import layers  # Only a source with an image loads the libraries.

    with _lock:
        _worker.keys = keys
        return _worker.call(layers.read_held, disk.layer, offset, length, disk.unlocked)


def is_unlocked(volume: Unlocked, options: ImageOptions) -> bool:
    """Whether a password that is known, or is asked for now, opens it. Raises OSError."""
    from contrail.evidence.images.volumes import unlock

    with _lock:
        _worker.keys = options.keys
        return unlock(_worker, volume.below, f"The volume at offset {volume.below.start:,}", options)[1]


def close_disks() -> None:
    with _lock:
        _worker.keys = ()
        _worker.close()

"""A small bar chart, to attach to a prompt."""

import struct
import zlib
from collections.abc import Sequence

_PALETTE = bytes.fromhex("ffffff 4c78a8 d1495b d8dee4")
_PAPER, _BAR, _HIGH_BAR, _GRID = (bytes([index]) for index in range(4))
_HEIGHT = 120


def bar_chart(heights: Sequence[int]) -> bytes:
    """Heights are in pixels, up to 120. Bars over half of that are red."""
    rows = []
    for level in range(_HEIGHT - 1, -1, -1):
        paper = _PAPER if level % 30 else _GRID
        colours = (paper if level >= bar else _HIGH_BAR if bar > _HEIGHT / 2 else _BAR for bar in heights)
        rows.append(b"".join(paper * 4 + colour * 16 + paper * 4 for colour in colours))
    chunks = {
        b"IHDR": struct.pack(">IIBBBBB", len(rows[0]), _HEIGHT, 8, 3, 0, 0, 0),
        b"PLTE": _PALETTE,
        b"IDAT": zlib.compress(b"".join(b"\0" + row for row in rows)),
        b"IEND": b"",
    }
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        for kind, data in chunks.items()
    )

"""Write LevelDB logs, tables and manifests.

Formats: doc/log_format.md and doc/table_format.md in https://github.com/google/leveldb
"""

import struct
from collections.abc import Iterable, Mapping

import cramjam
import google_crc32c

Batch = Mapping[bytes, bytes | None]
"""Keys written together; None deletes one."""
Entry = tuple[bytes, int, bytes | None]
"""A key, its sequence number and its value."""

_LOG_BLOCK, _LOG_HEADER = 32768, 7
_FRAGMENT = {(True, True): b"\1", (True, False): b"\2", (False, False): b"\3", (False, True): b"\4"}
_TABLE_MAGIC = 0xDB4775248B80FB57


class LevelDb:
    """Writes go to the log until `flush` turns it into a table."""

    def __init__(self) -> None:
        self._sequence = 0
        self._log_number = 3
        self._records: list[bytes] = []
        self._entries: list[Entry] = []
        self._tables: dict[str, bytes] = {}
        self._table_edits = b""

    def write(self, batch: Batch) -> None:
        record = struct.pack("<QI", self._sequence + 1, len(batch))
        for key, value in batch.items():
            self._sequence += 1
            self._entries.append((key, self._sequence, value))
            record += b"\0" + _sized(key) if value is None else b"\1" + _sized(key) + _sized(value)
        self._records.append(record)

    def flush(self) -> None:
        content, keys = table(self._entries), [key for key, _ in _in_table_order(self._entries)]
        number = self._log_number + 2
        self._tables[f"{number:06}.ldb"] = content
        self._table_edits += b"\7\0" + varint(number) + varint(len(content)) + _sized(keys[0]) + _sized(keys[-1])
        self._log_number += 3
        self._records, self._entries = [], []

    def files(self) -> dict[str, bytes]:
        numbers = b"\2" + varint(self._log_number) + b"\3" + varint(self._log_number + 1) + b"\4"
        edit = b"\1" + _sized(b"leveldb.BytewiseComparator") + numbers + varint(self._sequence - len(self._entries))
        return self._tables | {
            f"{self._log_number:06}.log": log(self._records),
            "MANIFEST-000001": log([edit + self._table_edits]),
            "CURRENT": b"MANIFEST-000001\n",
            "LOCK": b"",
        }


def varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + varint(number >> 7)


def log(records: Iterable[bytes]) -> bytes:
    """Records split into checksummed fragments that never cross a block."""
    out = bytearray()
    for record in records:
        rest, first = record, True
        while first or rest:
            if (left := -len(out) % _LOG_BLOCK) < _LOG_HEADER:
                out += bytes(left)
            room = _LOG_BLOCK - len(out) % _LOG_BLOCK - _LOG_HEADER
            piece, rest = rest[:room], rest[room:]
            kind = _FRAGMENT[first, not rest]
            out += _checksum(kind + piece) + struct.pack("<H", len(piece)) + kind + piece
            first = False
    return bytes(out)


def table(entries: Iterable[Entry]) -> bytes:
    """A table with one Snappy-compressed data block."""
    out = bytearray()

    def add_block(pairs: list[tuple[bytes, bytes]], compress: bool = False) -> bytes:
        body = b"".join(b"\0" + varint(len(key)) + varint(len(value)) + key + value for key, value in pairs)
        body += struct.pack("<II", 0, 1)  # One restart point, at the start.
        body = bytes(cramjam.snappy.compress_raw(body)) + b"\1" if compress else body + b"\0"
        handle = varint(len(out)) + varint(len(body) - 1)
        out.extend(body + _checksum(body))
        return handle

    pairs = _in_table_order(entries)
    data = add_block(pairs, compress=True)
    handles = add_block([]) + add_block([(pairs[-1][0], data)])
    return bytes(out) + handles.ljust(40, b"\0") + struct.pack("<Q", _TABLE_MAGIC)


def _in_table_order(entries: Iterable[Entry]) -> list[tuple[bytes, bytes]]:
    ordered = sorted(entries, key=lambda entry: (entry[0], -entry[1]))
    return [(key + struct.pack("<Q", seq << 8 | (value is not None)), value or b"") for key, seq, value in ordered]


def _sized(data: bytes) -> bytes:
    return varint(len(data)) + data


def _checksum(data: bytes) -> bytes:
    crc = google_crc32c.value(data)
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)

"""Writes differencing VHD and VHDX disks, which qemu-img cannot, from Microsoft's specifications of both.

A child has the bytes of `data` in the `held` sectors, and leaves all others to its parent.
"""

import struct
from uuid import UUID

import google_crc32c

MB = 2**20


def _bitmap(held, first, sectors, order):
    bits = bytearray(sectors // 8)
    for sector in (one - first for one in held if first <= one < first + sectors):
        bits[sector // 8] |= 1 << (sector % 8 if order == "little" else 7 - sector % 8)
    return bytes(bits)


def _block(data, held, number, size):
    """What the child does not hold is filled with a letter, which must never be read."""
    sectors = range(number * size // 512, (number + 1) * size // 512)
    return b"".join(data[one * 512 :][:512] if one in held else b"Q" * 512 for one in sectors)


def _summed(record, at):
    return record[:at] + (~sum(record) % 2**32).to_bytes(4) + record[at + 4 :]


def vhd(data, held, parent_name, parent_id):
    size, blocks, data = len(data), -(-len(data) // (2 * MB)), memoryview(data)
    footer = struct.pack(">8sIIQ16xQQ4xI4x16s428x", b"conectix", 2, 0x10000, 512, size, size, 4, bytes(range(16)))
    name = parent_name.encode("utf-16-be")
    header = struct.pack(
        ">8sqQIII4x16s8x512s448x", b"cxsparse", -1, 1536, 0x10000, blocks, 2 * MB, UUID(parent_id).bytes, name
    )
    table, body = [2**32 - 1] * 128, b""
    for number in sorted({sector // 4096 for sector in held}):
        table[number] = 4 + len(body) // 512
        body += _bitmap(held, number * 4096, 4096, "big") + _block(data, held, number, 2 * MB)
    return _summed(footer, 64) + _summed(header, 36) + struct.pack(">128I", *table) + body + _summed(footer, 64)


def _guid(text):
    return UUID(text).bytes_le


def _with_crc(record, size):
    record = record.ljust(size, b"\0")
    return (record[:4] + google_crc32c.value(record).to_bytes(4, "little") + record[8:]).ljust(2**16, b"\0")


def _locator(pairs):
    entries, texts = b"", b""
    for key, value in ([text.encode("utf-16-le") for text in pair] for pair in pairs.items()):
        at = 20 + 12 * len(pairs) + len(texts)
        entries += struct.pack("<IIHH", at, at + len(key), len(key), len(value))
        texts += key + value
    return _guid("b04aefb7-d19e-4a81-b789-25b8e9445913") + struct.pack("<2xH", len(pairs)) + entries + texts


def vhdx(data, held, parent_name, parent_id):
    locator = {"parent_linkage": f"{{{parent_id}}}", "absolute_win32_path": f"C:\\Disks\\{parent_name}"}
    items = {
        "caa16737-fa36-4d43-b3b6-33f0aa44e76b": struct.pack("<II", MB, 2),
        "2fa54224-cd1b-4876-b211-5dbed83bf4b8": struct.pack("<Q", len(data)),
        "beca12ab-b2e6-4523-93ef-c309e000c746": bytes(range(16)),
        "8141bf1d-a96f-4709-ba47-f233a8faab5f": struct.pack("<I", 512),
        "cda348c7-445d-4471-9cc9-e9885251c556": struct.pack("<I", 512),
        "a8d35f2d-b30b-454d-abf7-d3d84834ab0c": _locator(locator),
    }
    metadata, values = struct.pack("<8s2xH20x", b"metadata", len(items)), b""
    for guid, value in items.items():
        metadata += _guid(guid) + struct.pack("<III4x", 2**16 + len(values), len(value), 4)
        values += value
    table, body = [0] * 4096 + [4 * MB | 6], _bitmap(held, 0, 8 * MB, "little")
    for number in sorted({sector // 2048 for sector in held}):
        table[number] = 4 * MB + len(body) | 7
        body += _block(memoryview(data), held, number, MB)
    heads = (struct.pack("<4s4xQ16s16s16xHHIQ", b"head", n, b"f" * 16, b"d" * 16, 0, 1, MB, MB) for n in (1, 2))
    regions = struct.pack("<4s4xI4x", b"regi", 2)
    for guid, at in (("2dc27766-f623-4200-9d64-115e9bfd4a08", 3), ("8b7ca206-4790-4b9a-b8fe-575f050f886e", 2)):
        regions += _guid(guid) + struct.pack("<QII", at * MB, MB, 1)
    start = b"vhdxfile".ljust(2**16, b"\0") + b"".join(_with_crc(head, 4096) for head in heads)
    parts = start + _with_crc(regions, 2**16) * 2, b"", metadata.ljust(2**16, b"\0") + values
    return b"".join(part.ljust(MB, b"\0") for part in (*parts, struct.pack("<4097Q", *table))) + body

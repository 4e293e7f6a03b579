"""A JSON chat that is read a record at a time loses none of the whole records that it gives when it is held whole."""

import hashlib
import json

from tests.fuzz.driver import fuzz, instrumented

with instrumented():
    from contrail.clients.shared import long_documents
    from contrail.clients.shared.documents import open_document
    from contrail.formats.json_salvage import RecordShape, has_keys
    from contrail.formats.text import decode_text

from tests.fuzz.files import in_memory

TURNS = [{"role": "é" * number, "parts": [{"text": '{"a'}] * (number % 3)} for number in range(7)]


def _whole(records):
    return [(origins[0].offset, origins[0].length) for _, origins, whole in records if whole]


def check(data):
    path = ("turns",) if decode_text(data).lstrip().startswith("{") else ()
    shape, file = RecordShape(path, has_keys({"role"})), in_memory("", "chat.json", data)
    held = open_document(file, shape)
    document, elements = long_documents.open_array(file, shape)
    records = list(elements)
    found, wanted = _whole(records), _whole(held.records(*path))
    assert len(found) >= len(wanted)
    assert set(found) >= set(wanted) - {(0, len(data))}  # Held whole, a file that is not UTF-8 is cited whole.
    assert bool(document.fault) == bool(held.fault)
    for _, [origin], _ in records:
        assert hashlib.sha256(data[origin.offset : origin.offset + origin.length]).hexdigest() == origin.sha256


def seeds():
    for value in TURNS, {"id": 1, "turns": TURNS, "by": 2}:
        for indent in None, 1:
            text = json.dumps(value, indent=indent, ensure_ascii=False)
            for data in map(text.encode, ("utf-8", "utf-16", "utf-32-be")):
                yield from (data, data[:-30], data[:150] + bytes(4200) + data[160:])


if __name__ == "__main__":
    long_documents.LONG = 1
    fuzz(check, seeds, "-max_len=6000")

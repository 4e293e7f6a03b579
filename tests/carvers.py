"""Gives bytes to the editors' carvers as a disk of small clusters, and reads what they rebuild."""

from contrail.clients import registry
from contrail.evidence.carving import CARVED, DeletedFile
from contrail.evidence.files import Home
from contrail.evidence.image_place import ImagePlace
from tests.fuzz.files import check_records, in_memory

CLUSTER = 512


class Space:
    def __init__(self, data, path):
        self.data, self.size, self._path = data, len(data), path

    def deleted(self, carver):
        return [DeletedFile(self._path, [(0, self.size)], ordered=True)] if self._path and self.size else []

    def finds(self, carver):
        return [(0, self.size)]

    def read(self, start, end):
        return self.data[start:end]

    def boundaries(self, start, end):
        return range(start + -start % CLUSTER, end, CLUSTER)

    def successor(self, boundary):
        return None


def check_carver(name, data, path=None):
    """With a `path`, a deleted entry names the bytes. Gives the records."""
    [carver], records = [one for one in registry.carvers() if one.name == name], []
    for carved in carver.rebuild(Space(data, path), []):
        content = b"".join(one if isinstance(one, bytes) else data[slice(*one)] for one in carved.pieces)
        file = in_memory(CARVED, carved.name, content)
        file.in_image = ImagePlace("carved", unconfirmed=tuple(carved.unconfirmed))
        [(reader, artefact)] = registry.claim_all(Home(1, "", files=[file]))
        marks, *read = reader.read(artefact)
        check_records(read, content)
        list(marks.applied(item for record in read for item in getattr(record, "items", ())))
        records += read
    return records

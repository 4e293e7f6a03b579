"""typst has fonts compiled into it, and one is under the GPL. The bundle's copy has that one blanked."""

import re
import struct
from collections.abc import Iterator
from pathlib import Path, PurePath

from . import Entry

_OPENTYPE = re.compile(rb"OTTO\x00([\x01-\x20]).{6}CFF ", re.DOTALL)
"""The head of a table directory, with the number of tables: https://learn.microsoft.com/typography/opentype/spec/otff"""
_GPL = b"released under the GPL"


def without_gpl_fonts(files: list[Entry], work: Path) -> Iterator[Entry]:
    for name, source, kind in files:
        if kind == "EXTENSION" and PurePath(name).parts[0] == "typst":
            copy = work / Path(source).name
            copy.write_bytes(blank_gpl_fonts(Path(source).read_bytes()))
            source = str(copy)
        yield name, source, kind


def blank_gpl_fonts(library: bytes) -> bytearray:
    """Zeros take each such font's place, so that nothing else moves. typst passes over what is not a font."""
    result = bytearray(library)
    for head in _OPENTYPE.finditer(library):
        start = head.start()
        tables = struct.iter_unpack(">8x2I", library[start + 12 : start + 12 + 16 * ord(head[1])])
        end = start + max(offset + length for offset, length in tables)
        if library.find(_GPL, start, end) >= 0:
            result[start:end] = bytes(end - start)
    return result

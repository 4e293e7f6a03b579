"""An editor's part of `.copilot`: the folder in which the language server keeps that editor's transcripts."""

from functools import partial

from contrail.clients.shared.areas import Area
from contrail.clients.shared.lone_files import EVENT, is_json, stem
from contrail.evidence.area_parts import AreaPart, has_any
from contrail.evidence.areas import FileMatch, FolderMatch, LoneFile, NodePath
from contrail.evidence.collectors.collection import Names
from contrail.evidence.rules import ALL, FileRule
from contrail.formats.text import decode_text

_FIRST, _CREATED = "partition-1.jsonl", '"partition.created"'
_PARTITIONS = FileRule(["partition-*.jsonl"])


def part(folder: str, *, unnamed: bool = False) -> AreaPart:
    """With `unnamed`, it also takes the transcripts that lie in no editor's folder."""
    return AreaPart(
        area=Area.COPILOT,
        rule=FileRule(folders={folder: ALL}),
        confirm=has_any(folder),
        by_content=partial(_by_content, folder, unnamed),
        lone_file=partial(_lone_file, folder) if unnamed else None,
    )


def _is_partition(text: str) -> bool:
    return _CREATED in text or EVENT.search(text) is not None


def _by_content(folder: str, unnamed: bool, place: NodePath, names: Names) -> FolderMatch | None:
    may_be = _FIRST in names and (unnamed or place.parts[-2].lower() == folder)
    if may_be and _is_partition(decode_text(names[_FIRST].head(4096))):
        return FolderMatch(_PARTITIONS, f"{folder}/{place.parts[-1]}")
    return None


def _lone_file(folder: str, file: LoneFile) -> FileMatch | None:
    if _PARTITIONS.takes(file.name) and _is_partition(file.text):
        return FileMatch(f"{folder}/{file.folder or stem(file)}/{file.name.lower()}")
    if is_json(file) and _CREATED in file.text[:40]:  # Renamed, as by a bin.
        return FileMatch(f"{folder}/{stem(file)}/{_FIRST}")
    return None

"""Writes what the carvers rebuild into the spool, and gives each file to the home that it was in."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from msgspec import structs

from contrail.evidence.carving import CARVED, CarvedFile, Carver, Range
from contrail.evidence.files import EvidenceFile, Home
from contrail.evidence.image_place import ImageExtent, ImagePlace
from contrail.evidence.images.deleted_entries import as_gaps, unrecovered
from contrail.evidence.images.space import DeletedEntry, ScannedSpace
from contrail.evidence.images.volumes import OpenDisk
from contrail.evidence.tree import IsEvidence, below
from contrail.model.origin import Status
from contrail.model.values import UUID

NO_OWNER = "owner not known"
_ID = re.compile(rb"-[0-9a-fA-F]{4}-[0-9a-fA-F]{4}-[0-9a-fA-F]{4}-[0-9a-fA-F]{12}")
"""An id from its first hyphen, which is far quicker to search for."""
_ACCOUNT = re.compile(r"(?i)(?:[a-z]:)?/(?:home|users)/([^/]+)|/(root)(?:/|$)")
_CHUNK = 2**22
_Made = tuple[CarvedFile, str | None, EvidenceFile]
"""With the folder that can show whose it was."""


def carve(
    disk: OpenDisk, space: ScannedSpace, carvers: Sequence[Carver], homes: Sequence[Home], is_evidence: IsEvidence
) -> list[Home]:
    """Add carved files to the disk's `homes`. The others get new homes, which are returned."""
    live = [file for home in homes for file in home.files]
    by_carver: dict[str, list[CarvedFile]] = {carver.name: [] for carver in carvers}
    made: list[_Made] = []
    for carver in (carver for carver in carvers if space.finds(carver.name) or space.deleted(carver.name)):
        rebuilt = ((one, _own_folder(one, space), _write(disk, space, one)) for one in carver.rebuild(space, live))
        made += (own := [(carved, folder, file) for carved, folder, file in rebuilt if file])
        by_carver[carver.name] = [carved for carved, *_ in own]
        if carver.rank < 0:
            space.take(piece for carved, *_ in own for piece in carved.pieces if not isinstance(piece, bytes))
    unowned = Home(disk.source, below(disk.path, CARVED), label=NO_OWNER, unowned=True)
    added = _give_homes(disk, made, homes, unowned)
    lost = list(unrecovered(space, by_carver, live, is_evidence))
    added += _report_lost(disk, lost, [*homes, *added], unowned)
    return [*added, unowned] if unowned.files or (lost and not homes and not added) else added


def _report_lost(
    disk: OpenDisk, lost: Iterable[tuple[str, DeletedEntry]], homes: Sequence[Home], unowned: Home
) -> list[Home]:
    """Each is a gap of its account's home. The accounts without one get new homes, which are returned."""
    by_account = {_name_of(home): home for home in homes}
    known = len(by_account)
    groups: defaultdict[tuple[str, str], list[DeletedEntry]] = defaultdict(list)
    for carver, entry in lost:
        user = _account(entry.former) or ""
        groups[carver, user.lower()].append(entry)
        if user:
            by_account.setdefault(user.lower(), _home_of(user, unowned)).deleted_entries.add(entry.path)
    disk.problems += (gap for entries in groups.values() for gap in as_gaps(disk.source, entries))
    return list(by_account.values())[known:]


def _give_homes(disk: OpenDisk, made: Sequence[_Made], homes: Sequence[Home], unowned: Home) -> list[Home]:
    naming = _homes_naming({session for carved, *_ in made for session in carved.sessions}, homes, disk)
    by_path, owners, shown = {home.path: home for home in homes}, dict[str, Home](), list[Home | None]()
    for carved, folder, _ in made:
        paths = {home.path for session in carved.sessions for home in naming.get(session, ())}
        if len(paths) != 1:
            paths = {path for path in paths or by_path if _lies_in(folder, by_path[path])}
        if not paths and (user := _account(carved.former)):
            new = _home_of(user, unowned)
            paths, by_path[new.path] = {new.path}, new
        shown.append(home := by_path[paths.pop()] if len(paths) == 1 else None)
        owners.update(dict.fromkeys(carved.sessions.difference(owners), home) if home else {})
    stems = {file.name.rpartition("/")[2].partition(".")[0] for home in homes for file in home.files}
    for (carved, _, file), own_home in zip(made, shown, strict=True):
        named = (owners[session] for session in sorted(carved.sessions) if session in owners)
        (home := next(named, own_home or unowned)).files.append(file)
        if home is unowned and file.in_image and carved.sessions & stems:  # Several homes still have it.
            file.in_image = structs.replace(file.in_image, may_be_live=True)
    return [home for home in list(by_path.values())[len(homes) :] if home.files]


def _home_of(user: str, unowned: Home) -> Home:
    return Home(unowned.source, below(unowned.path, user), user, label="only deleted files")


def _own_folder(carved: CarvedFile, space: ScannedSpace) -> str | None:
    """On a volume that was not listed, the same account can have another home."""
    unlisted = any(space.is_unlisted(piece[0]) for piece in carved.pieces[:1] if not isinstance(piece, bytes))
    return None if unlisted else carved.former or carved.folder


def _write(disk: OpenDisk, space: ScannedSpace, carved: CarvedFile) -> EvidenceFile | None:
    extents: list[ImageExtent] = []
    size, all_live = 0, True
    pieces = [piece for piece in carved.pieces if isinstance(piece, bytes) or space.is_held(*piece)]
    if len(pieces) < len(carved.pieces):
        space.at_limit("a page or record lies partly in bytes that the image lacks, and is left out")
        if not pieces:
            return None
    for piece in pieces:
        if isinstance(piece, bytes):
            size += len(piece)
            continue
        for start in (piece[0], *space.boundaries(piece[0] + 1, piece[1])):
            length = min(next(iter(space.boundaries(start + 1, piece[1])), piece[1]), piece[1]) - start
            words, live = space.words(start, carved.former)
            all_live &= live or space.is_unlisted(start)
            last = extents[-1] if extents else None
            if last and (last.start + last.length, last.image_offset + last.length, last.space) == (size, start, words):
                extents[-1] = ImageExtent(last.start, last.length + length, last.image_offset, words)
            else:
                extents.append(ImageExtent(size, length, start, words))
            size += length
    spool, key = disk.access.spool, next(disk.access.keys)
    spool.write(key, size, size, (chunk for piece in pieces for chunk in _chunks(space, piece)))
    if not (location := spool.copies[key].location):
        space.at_limit(f"{carved.name} is past the limit on what is copied out of one image")
        return None
    place = ImagePlace(
        f"carved from {disk.path.rpartition('/')[2]}" if disk.path else "carved",
        extents=tuple(extents),
        status=Status.CARVED,
        unconfirmed=tuple(carved.unconfirmed),
        may_be_live=all_live,
        disk=disk.address,
    )
    path = below(disk.path, f"{CARVED}/{carved.name}")
    return EvidenceFile(disk.source, path, CARVED, carved.name, location, size, modified=None, in_image=place)


def _chunks(space: ScannedSpace, piece: Range | bytes) -> Iterable[bytes]:
    if isinstance(piece, bytes):
        return [piece]
    return (space.read(at, min(at + _CHUNK, piece[1])) for at in range(*piece, _CHUNK))


def _homes_naming(ids: set[str], homes: Sequence[Home], disk: OpenDisk) -> dict[str, list[Home]]:
    """By a session's id, the homes that have it in a name or, failing any, in a file."""
    named, mentioned = defaultdict(list), defaultdict(list)
    for home in homes:
        names = "\n".join([*(name for _, name in home.folders), *(file.name for file in home.files)])
        for session_id in ids.intersection(re.findall(UUID, names)):
            named[session_id].append(home)
    if wanted := {session_id[8:].encode(): session_id for session_id in ids - named.keys()}:
        for home in homes:
            for ending in {ending for file in home.files for ending in _ids_in(file, disk) if ending in wanted}:
                mentioned[wanted[ending]].append(home)
    return {**mentioned, **named}


def _ids_in(file: EvidenceFile, disk: OpenDisk) -> Iterator[bytes]:
    with suppress(OSError), file.open() as stream:
        last = b""
        while chunk := stream.read(_CHUNK):
            disk.access.progress("Finding whose sessions were carved", 0, 0)
            yield from _ID.findall(last + chunk)
            last = chunk[-32:]
    file.used = False


def _account(path: str | None) -> str | None:
    account = _ACCOUNT.match((path or "").replace("\\", "/"))
    return account and (account[1] or account[2])


def _lies_in(folder: str | None, home: Home) -> bool:
    """Whether a folder is in the account that has this home."""
    return (_account(folder) or "/").lower() == _name_of(home)


def _name_of(home: Home) -> str:
    return home.path.rpartition("/")[2].lower()

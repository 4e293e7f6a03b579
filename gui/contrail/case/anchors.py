"""How a tag finds its thing again after indexing: by its bytes, and failing that by what it is."""

from collections.abc import Iterator

from msgspec import Struct

from contrail.case.contents import Contents
from contrail.case.databases import database
from contrail.case.index.schema import NO_SESSION, Type
from contrail.case.index.texts import headline, kind_of
from contrail.case.inspection import detail, excerpt
from contrail.case.known_secrets import digest_of
from contrail.case.views import Ref, RefKind
from contrail.model.origin import Origin
from contrail.model.transcript import Item


class Anchor(Struct, frozen=True):
    """Saved in the case file as JSON, so its fields are part of that format."""

    kind: str
    source: int
    home: str
    session: str
    key: str
    """What it is within its home and session: a native id, or a hash of its content."""
    place: str
    """Its file's hash and its first byte range."""
    position: int = -1
    """Where an item was, to try first."""
    title: str = ""
    excerpt: str = ""
    origins: tuple[Origin, ...] = ()
    """This and the two before are masked, and describe a thing that is not found again."""


def anchor_of(contents: Contents, ref: Ref) -> Anchor:
    home, session, key, place = _identity(contents, ref)
    about = detail(contents, ref)
    return Anchor(
        ref.kind.value,
        ref.source,
        home,
        session,
        key,
        place,
        ref.position,
        about.title,
        excerpt(contents, ref),
        about.origins[:1],
    )


def resolve(contents: Contents, anchor: Anchor) -> Ref | None:
    by_place, by_key = [], []
    for ref in _candidates(contents, anchor):
        home, session, key, place = _identity(contents, ref)
        if (home, session) != (anchor.home, anchor.session):
            continue
        if (key, place) == (anchor.key, anchor.place):
            return ref
        if place and place == anchor.place:
            by_place.append(ref)
        elif key == anchor.key:
            by_key.append(ref)
    # Several things can cite the same bytes, or have the same text. A guess would put a tag on the wrong one.
    return next((refs[0] for refs in (list(set(by_place)), list(set(by_key))) if len(refs) == 1), None)


def _identity(contents: Contents, ref: Ref) -> tuple[str, str, str, str]:
    """The home's path, the session's id, the logical key and the place."""
    if ref.kind in (RefKind.SECRET, RefKind.SIGHTING):
        secret = contents.journeys.secrets[ref.id - 1]
        stop = secret.journey[ref.position][1] if ref.kind is RefKind.SIGHTING else None
        return (
            "",
            "",
            f"secret {digest_of(secret.match.value)} {stop.place if stop else ''}",
            _place(contents, stop.origins[0], digest_of(secret.match.value)) if stop else "",
        )
    index = contents.indexes[ref.source]
    match ref.kind:
        case RefKind.HOME:
            return index.summary.homes[ref.id - 1].path, "", "home", ""
        case RefKind.FILE:
            return "", "", f"file {contents.file(ref).path}", ""
        case RefKind.PROBLEM:
            problem = index.summary.problems[ref.id].problem
            return "", "", f"problem {digest_of(problem.origin.file + problem.message)}", ""
        case RefKind.ROW:
            row = database(contents, ref).rows[ref.position]
            return "", contents.file(ref).path, f"row {digest_of(repr((row.table, row.row.values)))}", ""
    home, key = contents.place(ref)
    path, session = index.summary.homes[home - 1].path, index.sessions[key].session.id if key != NO_SESSION else ""
    if ref.kind is RefKind.SESSION:
        return path, session, "session", ""
    record = contents.record(ref)
    native = (record.call and record.call.id) or record.event_id if isinstance(record, Item) else None
    logical = (
        f"id {kind_of(record)} {native}" if native else f"text {kind_of(record)} {digest_of(''.join(headline(record)))}"
    )
    return path, session, logical, _place(contents, record.origins[0], kind_of(record))


def _place(contents: Contents, origin: Origin, kind: str = "") -> str:
    file = contents.file_of(origin)
    return f"{file.sha256} {origin.offset} {origin.length} {kind}" if file and origin.offset is not None else ""


def _candidates(contents: Contents, anchor: Anchor) -> Iterator[Ref]:
    kind, source = RefKind(anchor.kind), anchor.source
    if kind in (RefKind.SECRET, RefKind.SIGHTING):
        for secret in contents.journeys.secrets:
            positions = range(len(secret.journey)) if kind is RefKind.SIGHTING else (-1,)
            yield from (Ref(kind, 0, secret.number, position) for position in positions)
        return
    index = contents.indexes[source]
    keys = [key for key, stored in index.sessions.items() if stored.session.id == anchor.session]
    match kind:
        case RefKind.HOME:
            yield from (home.ref for home in contents.homes if home.ref.source == source)
        case RefKind.SESSION:
            yield from (Ref(kind, source, key) for key in keys)
        case RefKind.FILE:
            yield from (Ref(kind, source, key) for key in index.files)
        case RefKind.PROBLEM:
            yield from (Ref(kind, source, number) for number in range(len(index.summary.problems)))
        case RefKind.ROW:
            for file in (file for file in contents.files() if (file.ref.source, file.path) == (source, anchor.session)):
                yield from (
                    Ref(kind, source, file.ref.id, number) for number in range(len(database(contents, file.ref).rows))
                )
        case RefKind.ITEM:
            for key in keys:
                size = len(index.layout(key)[1])
                yield from (
                    Ref(kind, source, key, position)
                    for position in (*[anchor.position][: anchor.position < size], *range(size))
                )
        case _:
            sessions = ",".join(map(str, keys or [NO_SESSION]))
            sql = f"SELECT pointer FROM records WHERE type = ? AND session IN ({sessions})"
            yield from (Ref(kind, source, pointer) for (pointer,) in index.query(sql, [Type[kind.name]]))
